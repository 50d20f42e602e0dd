"""Executes statements on terms. Each branch is followed, and the paths are joined again after it."""

from __future__ import annotations

from collections.abc import Callable

from plcgen.frozen import replace
from plcgen.prove.encoding import places
from plcgen.prove.encoding.arithmetic import compare, truncated
from plcgen.prove.encoding.expressions import assign, evaluate, scalar, store
from plcgen.prove.encoding.loops import repeat
from plcgen.prove.encoding.paths import Path, joined
from plcgen.prove.encoding.scan import Activation, Happening, NotModelled, Scan
from plcgen.prove.encoding.vocabulary import require_known
from plcgen.prove.formulas import integers
from plcgen.prove.formulas.logic import any_of, choose, negated
from plcgen.prove.formulas.terms import TRUE, Term
from plcgen.sim.checking import tree
from plcgen.sim.checking.coercion import base_type, constant_int

_MOST_JUMPS_BACK = 64


def run_routine(scan: Scan, routine: tree.Routine, instance: int) -> None:
    caller, conditions = scan.activation, scan.here.conditions
    if routine in scan.running:
        raise NotModelled(f"a call of {routine.name} while it is running")
    scan.activation = activation = Activation(instance)
    scan.running.add(routine)
    try:
        for field, start in routine.temporaries:
            places.store_bytes(scan, field.offset, field.type, start)
        _block(scan, routine.body or [])
        ends = [*activation.returned, scan.path]
        for path in (path for paths in activation.jumped.values() for path in paths):
            scan.path = path
            scan.note(Happening.NOT_MODELLED, "a jump into a branch, or a long loop of jumps", routine.pou.at)
            ends.append(path)
        end = joined(ends)
        assert end
        scan.path = replace(end, conditions=conditions)  # every path into a routine comes out of it
        _block(scan, routine.ending)
    finally:
        scan.running.remove(routine)
        scan.activation = caller


def _block(scan: Scan, nodes: list[tree.Statement]) -> None:
    """Runs the statements, and runs them again for the paths that have jumped back to one of their labels."""
    labels, jumped = [node.name for node in nodes if isinstance(node, tree.Label)], scan.activation.jumped
    ends = []
    for _ in range(_MOST_JUMPS_BACK):
        for node in nodes:
            if isinstance(node, tree.Label):
                scan.path = joined([*jumped.pop(node.name, ()), scan.path])
            elif scan.path:
                _statement(scan, node)
        ends.append(scan.path)
        scan.path = None
        if not any(label in jumped for label in labels):
            break
    scan.path = joined(ends)


def _statement(scan: Scan, node: tree.Statement) -> None:
    scan.check_time()
    scan.work += 1
    scan.statement_at = node.at
    start, depth = replace(scan.here), len(scan.activation.loops)
    try:
        require_known(node)
        _execute(scan, node)
    except NotModelled as reason:
        scan.path = Path(start.memory.copy(), start.conditions)
        del scan.activation.loops[depth:]
        scan.note(Happening.NOT_MODELLED, str(reason), node.at)


def _execute(scan: Scan, node: tree.Statement) -> None:
    match node:
        case tree.Assign():
            if (value := constant_int(node.value)) is not None and value in scan.watched:
                scan.note(Happening.ASSIGNMENT, value, node.at)
            assign(scan, node)
        case tree.Evaluate():
            evaluate(scan, node.value)
        case tree.If():
            _branch(scan, [(_evaluation(scan, test), body) for _, test, body in node.branches], node.otherwise)
        case tree.Case():
            selector = scalar(scan, node.selector)
            _branch(scan, [(_selection(selector, spans), body) for spans, body in node.arms], node.otherwise)
        case tree.For():
            _for(scan, node)
        case tree.Loop():
            _while(scan, node)
        case tree.Stop():
            scan.stop_if(TRUE, node.at, node.cause)
        case tree.Jump():
            _jump(scan, node)
        case _:
            raise NotModelled(type(node).__name__)


def _evaluation(scan: Scan, node: tree.Value) -> Callable[[], Term]:
    return lambda: scalar(scan, node)


def _selection(selector: Term, spans: list[tuple[int, int]]) -> Callable[[], Term]:
    return lambda: any_of([integers.within(selector, low, high) for low, high in spans])


def _branch(
    scan: Scan, arms: list[tuple[Callable[[], Term], list[tree.Statement]]], otherwise: list[tree.Statement]
) -> None:
    ends = []
    for test, body in arms:
        if not scan.path:
            break
        condition = test()
        scan.path, rest = scan.here.split(condition)
        _block(scan, body)
        ends.append(scan.path)
        scan.path = rest
    _block(scan, otherwise)
    scan.path = joined([*ends, scan.path])


def _for(scan: Scan, node: tree.For) -> None:
    datatype = base_type(node.counter.scalar)
    store(scan, node.counter, truncated(scalar(scan, node.first), datatype), datatype)
    last, step = scalar(scan, node.last), scalar(scan, node.step)
    rising = integers.at_most(integers.ZERO, step)

    def read_again(limit: tree.Value, before: Term) -> Term:
        if isinstance(limit, tree.Const) or (scan.dialect.reads_for_limit_once and not scan.is_portable):
            return before
        now = scalar(scan, limit)
        if scan.is_portable:
            reason = "a FOR whose end or step changes, without a dialect"
            scan.note(Happening.NOT_MODELLED, reason, node.at, negated(integers.equal(before, now)))
        return now

    def goes_on() -> Term:
        counter = scalar(scan, node.counter)
        end = read_again(node.last, last)
        return choose(rising, *(compare(each, datatype, counter, end) for each in ("<=", ">=")))

    def advance() -> Term:
        stride = read_again(node.step, step)
        store(scan, node.counter, integers.add(scalar(scan, node.counter), stride), datatype)
        return TRUE

    repeat(scan, goes_on, lambda: _block(scan, node.body), advance)


def _while(scan: Scan, node: tree.Loop) -> None:
    def test() -> Term:
        condition = scalar(scan, node.condition)
        return negated(condition) if node.is_repeat else condition

    before, after = (lambda: TRUE, test) if node.is_repeat else (test, lambda: TRUE)
    repeat(scan, before, lambda: _block(scan, node.body), after)


def _jump(scan: Scan, node: tree.Jump) -> None:
    activation = scan.activation
    if node.keyword == "GOTO":
        activation.jumped.setdefault(node.label, []).append(scan.here)
    else:
        (activation.returned if node.keyword == "RETURN" else activation.loops[-1][node.keyword]).append(scan.here)
    scan.path = None
