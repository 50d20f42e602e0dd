"""If-conversion: rewrites a block as stores and calls that all run in every scan. Branches become selectors.

    IF up THEN n := a; END_IF;      becomes      n := SEL(up, n, a);

A store in a branch that is not taken writes the variable's own value, so it changes nothing. A test goes into a
variable first if a store could change it before its last use. A call cannot be undone in that way, so a block is only
flattened if every branch makes the same calls. It works from the innermost branch out, and visits each once.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

from plcgen.frozen import replace
from plcgen.generator.diagrams.alignment import Row, Simple, Step, line_up, writes
from plcgen.generator.diagrams.gating import Gates
from plcgen.generator.diagrams.obstacles import NotDataFlow
from plcgen.generator.diagrams.simplifying import UNUSED, simplified
from plcgen.generator.ir import nodes as ir
from plcgen.generator.ir.build import any_of, compare, constant_value, is_place, number
from plcgen.generator.ir.effects import paths_in
from plcgen.generator.ir.names import Added, text_of
from plcgen.generator.ir.operators import COMPARISONS, Op
from plcgen.generator.ir.overlap import any_overlap, path_of
from plcgen.generator.ir.walk import map_own_expressions, own_expressions, rewrite, rewrite_statements, substitute
from plcgen.generator.lowering.jumps import remove_regions


def flatten(block: ir.Unit, units: ir.Units) -> ir.Body:
    """Returns the flat body, or raises NotDataFlow. Every expression gets the position of its statement."""
    gates = Gates(block, units)
    leaving = rewrite_statements(block.body, lambda each: [ir.Jump("leave") if isinstance(each, ir.Jump) else each])
    body: list[ir.Statement] = []
    assigned = {each.reference for each in block.variables if each.section != "temp"}
    for step in _Flattener(gates, units).steps(remove_regions((ir.Region("scan", leaving),)), is_conditional=False):
        statement = map_own_expressions(step.statement, gates.gated)
        if isinstance(statement, ir.Assign) and isinstance(local := statement.target, ir.Var) and local.is_local:
            if local not in assigned:  # it has no value yet that a branch not taken would have to keep
                statement = replace(statement, value=substitute(statement.value, {local.name: UNUSED}))
            assigned.add(local)
        body += [*map(ir.Comment, step.notes), map_own_expressions(statement, simplified)]
    return tuple(body)


class _Flattener:
    def __init__(self, gates: Gates, units: ir.Units) -> None:
        self._gates = gates
        self._units = units

    def steps(self, body: ir.Body, *, is_conditional: bool) -> list[Step]:
        done: list[Step] = []
        notes: tuple[str, ...] = ()
        for statement in body:
            if isinstance(statement, ir.Comment):
                notes += (statement.text,) if statement.text else ()
                continue
            made: list[Step] = []
            made += self._flat(_with_plain_indices(_placed(statement), made, is_conditional), made)
            if made:
                done += [replace(made[0], notes=notes + made[0].notes), *made[1:]]
                notes = ()
        return [*done[:-1], replace(done[-1], notes=done[-1].notes + notes)] if done else []

    def _flat(self, statement: ir.Statement, before: list[Step]) -> list[Step]:
        at = statement.position
        match statement:
            case ir.If():
                return self._choice([statement.test], [statement.then, statement.otherwise], at)
            case ir.Case():
                subject = statement.subject
                if not is_place(subject):
                    subject = _held("subject", subject, at, before)
                tests = [any_of(compare(Op.EQ, subject, label) for label in labels) for labels, _ in statement.arms]
                return self._choice(tests, [*(body for _, body in statement.arms), statement.otherwise], at)
            case ir.BlockCall():
                stores = (
                    ir.Assign(place, ir.Member(statement.instance, pin, type=place.type), position=at)
                    for pin, place in statement.outputs
                )
                return [Step(replace(statement, outputs=())), *map(Step, stores)]
        assert isinstance(statement, ir.Assign | ir.Evaluate)
        return [Step(statement)]

    def _choice(self, tests: list[ir.Expr], branches: list[ir.Body], at: ir.Position | None) -> list[Step]:
        """Joins branches. At most one of the tests is true, and the last branch has no test."""
        rows = line_up([self.steps(branch, is_conditional=True) for branch in branches], self._units)
        held: list[Step] = []
        tests = [test if self._can_repeat(test, rows) else _held(_name_for(test), test, at, held) for test in tests]
        return [*held, *(_joined(row, tests) for row in rows)]

    def _can_repeat(self, test: ir.Expr, rows: list[Row]) -> bool:
        """Says whether each selector can compute the test for itself."""
        earlier = (step.statement for row in rows[:-1] for step in row.values())
        if any_overlap(paths_in(test), (path for each in earlier for path in writes(each, self._units))):
            return False
        if _is_cheap(test):
            return True
        only = [step.statement for step in rows[0].values()] if len(rows) == 1 else []
        values = [test, *(each.value for each in only if isinstance(each, ir.Assign))]
        return (
            bool(only)
            and all(isinstance(each, ir.Assign) for each in only)
            and not any(map(self._gates.can_fault, values))
        )


def _placed(statement: ir.Statement) -> ir.Statement:
    """Gives every node the position of its statement, which it keeps when statements are joined."""
    place = partial(replace, position=statement.position)
    return map_own_expressions(statement, lambda value: rewrite(value, place))


def _held(name: str, value: ir.Expr, at: ir.Position | None, out: list[Step], idle: ir.Expr | None = None) -> ir.Var:
    local = ir.new_local(name, value.type)
    out.append(Step(ir.Assign(local, value, position=at), idle=idle))
    return replace(local, position=at)


def _with_plain_indices(statement: ir.Statement, out: list[Step], is_conditional: bool) -> ir.Statement:
    """Puts computed indices into variables, since a diagram has `a[i]` as text. In a branch not taken they are 0."""
    held: dict[ir.Expr, ir.Expr] = {}

    def plain(index: ir.Expr) -> ir.Expr:
        if isinstance(index, ir.Const) or (isinstance(index, ir.Var) and not is_conditional):
            return index
        if (value := constant_value(index)) is not None:
            return number(int(value), index.type)
        if index not in held:
            held[index] = _held("index", index, statement.position, out, number(0, index.type))
        return held[index]

    def element(node: ir.Expr) -> ir.Expr:
        return replace(node, indices=tuple(map(plain, node.indices))) if isinstance(node, ir.Index) else node

    return map_own_expressions(statement, lambda value: rewrite(value, element))


def _is_leaf(value: ir.Expr) -> bool:
    return is_place(value) or isinstance(value, ir.Const)


def _is_cheap(test: ir.Expr) -> bool:
    if isinstance(test, ir.Binary) and test.operator in COMPARISONS:
        return _is_leaf(test.left) and _is_leaf(test.right)
    return is_place(test.operand if isinstance(test, ir.Unary) else test)


def _name_for(test: ir.Expr) -> str:
    if isinstance(test, ir.Binary) and test.operator == Op.EQ and isinstance(test.right, ir.Const) and test.right.name:
        return f"is_{test.right.name}"
    return f"{text_of(path_of(test)[-1])}_before" if is_place(test) else "condition"


def _joined(row: Row, tests: list[ir.Expr]) -> Step:
    steps = [row[branch] for branch in sorted(row)]
    notes, first = tuple(dict.fromkeys(note for step in steps for note in step.notes)), steps[0].statement
    if isinstance(first, ir.Assign):
        values = {branch: own_expressions(step.statement)[0] for branch, step in row.items()}
        value = _selector(tests, values, steps[0].idle or first.target, first)
        return Step(replace(first, value=value), notes, steps[0].idle)
    if isinstance(first, ir.Evaluate):
        raise NotDataFlow("calls a method under a condition", first.position)
    if len(row) <= len(tests):
        at = next((step.statement.position for step in steps if step.statement.position), None)
        raise NotDataFlow(f"calls {_instance_name(first)} under a condition", at)
    return Step(_joined_calls(tests, [step.statement for step in steps]), notes)


def _instance_name(call: ir.BlockCall) -> str:
    """Returns the model's name for it. A block of an array is the first pin of the shared instance that runs it."""
    is_shared = bool(call.inputs) and call.inputs[0][0] == Added("me")
    return text_of(path_of(call.inputs[0][1] if is_shared else call.instance)[-1])


def _joined_calls(tests: list[ir.Expr], statements: Sequence[Simple]) -> ir.BlockCall:
    """Joins the calls of one instance. An input that a branch leaves out keeps its value, except in a restart."""
    calls = [each for each in statements if isinstance(each, ir.BlockCall)]
    given = [dict(call.inputs) for call in calls]
    inputs = []
    for pin, example in {pin: value for pins in reversed(given) for pin, value in pins.items()}.items():
        kept = ir.Member(calls[0].instance, pin, type=example.type)
        sides = (pins.get(pin, UNUSED if pins.get(ir.RESTART.name) == ir.TRUE else kept) for pins in given)
        inputs.append((pin, _selector(tests, dict(enumerate(sides)), kept, calls[-1])))
    return replace(calls[-1], inputs=tuple(inputs))


def _selector(tests: list[ir.Expr], values: dict[int, ir.Expr], idle: ir.Expr, statement: Simple) -> ir.Expr:
    last = len(tests)
    if not isinstance(idle.type, ir.SCALARS):  # also the preset of a vendor's timer, which is one constant
        used = {values.get(branch, idle) for branch in range(last + 1)} - {UNUSED}
        if len(used) > 1 or not all(map(_is_leaf, used)):
            raise NotDataFlow("copies an array, a text or a structure under a condition", statement.position)
        return used.pop()
    value = values.get(last, idle)
    for branch in reversed(range(last)):
        if branch in values or last in values:
            test, side = tests[branch], values.get(branch, idle)
            value = ir.Conditional(test, side, value, type=idle.type, position=test.position or statement.position)
    return value
