"""What the analysis needs for loops: their number of passes, widening with thresholds, and bounds for counters.

    count = 0
    for i in range(8):
        count += xs[i] > 0      widening alone takes `count` to the limit of DINT; 8 passes of at most 1 give 0..8

A widened interval holds the old and the new one, and is one of finitely many, so the search for a fixed point ends.
"""

from __future__ import annotations

from collections import defaultdict

from plcgen.datatypes import LARGEST_REAL, IntType
from plcgen.frozen import replace
from plcgen.generator.analysis import transfer
from plcgen.generator.analysis.facts import Facts, Merge
from plcgen.generator.ir.build import bounds_of, number, unchecked
from plcgen.generator.ir.effects import Effects
from plcgen.generator.ir.intervals import Interval, limits
from plcgen.generator.ir.names import Name
from plcgen.generator.ir.nodes import DINT, LINT, UDINT, ULINT, Assign, Binary, Body, Builtin, Const, Expr, For, Var
from plcgen.generator.ir.operators import FOLD, Intrinsic, Op
from plcgen.generator.ir.walk import bodies, expressions_of, own_expressions

_TYPE_LIMITS = [0, *(end for datatype in (DINT, UDINT, LINT, ULINT) for end in limits(datatype).ends)]


def most_passes(loop: For) -> int:
    """Returns how often an analysed loop can run. Its limit is inclusive."""
    start, last = bounds_of(loop.start), bounds_of(loop.stop)
    distance = last.high - start.low if loop.step > 0 else start.high - last.low
    return max(int(distance) // abs(loop.step) + 1, 0)


def fewest_passes(loop: For) -> int:
    """Returns how often an analysed loop runs at least, if nothing jumps out of it."""
    start, last = bounds_of(loop.start), bounds_of(loop.stop)
    distance = last.low - start.high if loop.step > 0 else start.low - last.high
    return max(int(distance) // abs(loop.step) + 1, 0)


def inclusive_limit(stop: Expr, step: int) -> Expr:
    """Returns the last value that a range allows, from its analysed `stop`."""
    operator, sign = (Op.SUBTRACT, -1) if step > 0 else (Op.ADD, 1)
    if isinstance(stop, Const) and not stop.name:
        return number(int(stop.value) + sign)
    is_sum = isinstance(stop, Binary) and stop.operator in (Op.ADD, Op.SUBTRACT) and not stop.overflow
    if is_sum and isinstance(stop, Binary) and _is_literal(stop.right):
        offset = int(FOLD[stop.operator](0, bounds_of(stop.right).low)) + sign
        bounds = transfer.binary(Op.ADD, bounds_of(stop), Interval.of(sign))
        if offset == 0:
            return stop.left
        if bounds.fits(DINT) and abs(offset) <= DINT.high:
            operator = Op.ADD if offset > 0 else Op.SUBTRACT
            return replace(stop, operator=operator, right=number(abs(offset)), bounds=bounds)
    signed = LINT if isinstance(stop.type, IntType) and stop.type.bits == 64 else DINT
    bounds = bounds_of(stop)
    if (bounds.low if step > 0 else bounds.high) == (signed.low if step > 0 else signed.high):
        # Without this, the limit would wrap to the other end of the type.
        name, end = (Intrinsic.MAX, number(signed.low + 1)) if step > 0 else (Intrinsic.MIN, number(signed.high - 1))
        bounds = transfer.intrinsic(name, [bounds, bounds_of(end)], signed)
        stop = Builtin(name, (stop, end), type=signed, bounds=bounds)
    return Binary(operator, stop, number(1), type=signed, bounds=transfer.binary(operator, bounds, Interval.of(1)))


def _is_literal(value: Expr) -> bool:
    return isinstance(value, Const) and not value.name


def widening(body: Body | None) -> Merge:
    """Returns a join that moves a growing bound on to the next constant in `body`, or to the limit of a type."""
    constants = {node.value for node in expressions_of(Const, body or ())}
    stops = [*_TYPE_LIMITS, *(int(value) + near for value in constants for near in (-1, 0, 1))]

    def widen(old: Interval, new: Interval) -> Interval:
        both = old.join(new)
        is_real = isinstance(both.low, float) or isinstance(both.high, float)
        ends = [-LARGEST_REAL[64], *map(float, constants), LARGEST_REAL[64]] if is_real else stops
        low = old.low if both.low >= old.low else max((end for end in ends if end <= both.low), default=both.low)
        high = old.high if both.high <= old.high else min((end for end in ends if end >= both.high), default=both.high)
        return replace(both, low=low, high=high)

    return widen


def bound_counters(head: Facts, entry: Facts, body: Body, passes: int, effects: Effects) -> None:
    """Narrows `head`: a variable that the analysed `body` only adds to moves no further than its passes take it."""
    changes: dict[Name, Interval | None] = defaultdict(lambda: Interval(0, 0))
    types: dict[Name, IntType] = {}

    def visit(statements: Body, times: int) -> None:
        for statement in statements:
            for path in (path for value in own_expressions(statement) for path in effects.call_writes(value)):
                changes[path[0]] = None
            if isinstance(statement, Assign) and isinstance(target := statement.target, Var):
                step, so_far = _increment(target, unchecked(statement.value)), changes[target.name]
                if step and so_far and isinstance(target.type, IntType):
                    types[target.name] = target.type.whole
                    step = Interval(min(step.low, 0) * times, max(step.high, 0) * times)
                    changes[target.name] = transfer.binary(Op.ADD, so_far, step)
                else:
                    changes[target.name] = None
            for inner in bodies(statement):
                visit(inner, times * most_passes(statement) if isinstance(statement, For) else times)

    visit(body, 1)
    for name, change in changes.items():
        if change and (start := entry.variables.get(name)):
            moves = (Interval(change.low * count, change.high * count) for count in (passes - 1, passes))
            before_last, at_end = (transfer.binary(Op.ADD, start, move) for move in moves)
            if at_end.fits(types[name]):
                head.variables[name] = before_last.meet(head.variables.get(name, limits(types[name]))) or before_last


def _increment(variable: Var, value: Expr) -> Interval | None:
    """Returns by how much `value` differs from `variable`, if it is a sum of that and other terms."""
    if value == variable:
        return Interval(0, 0)
    if not (isinstance(value, Binary) and value.operator in (Op.ADD, Op.SUBTRACT)):
        return None
    if inner := _increment(variable, value.left):
        return transfer.binary(value.operator, inner, bounds_of(value.right))
    return bounds_of(value.left) if value.operator == Op.ADD and value.right == variable else None
