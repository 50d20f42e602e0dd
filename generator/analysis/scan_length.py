"""Counts the statements that a scan runs, to refuse one that no controller could finish.

    for _ in range(2_000_000_000):       refused: once it is reached, it always runs them all
        self.on = not self.on
    for i in range(self.count):          a warning if `count` is any DINT: it may be short

Each body gets a lower and an upper bound, callees first, so the time grows with the text and not with the count.
cost/ has the much finer bound in milliseconds, for a given CPU.
"""

from __future__ import annotations

from msgspec import Struct

from plcgen.generator.analysis.loops import fewest_passes, most_passes
from plcgen.generator.diagnostics import Code, Problems, Refusal
from plcgen.generator.ir import nodes as ir
from plcgen.generator.ir.effects import calls_in
from plcgen.generator.ir.operators import Op
from plcgen.generator.ir.walk import bodies, operands, own_expressions

LONGEST_SCAN = 100_000_000


class Length(Struct, frozen=True):
    """Bounds a number of statements. `jumps` has the keywords by which they can be left early."""

    least: int = 0
    most: int = 0
    jumps: frozenset[str] = frozenset()

    def then(self, later: Length) -> Length:
        least = self.least if self.jumps else self.least + later.least
        return Length(least, self.most + later.most, self.jumps | later.jumps)


def check_scan_length(units: ir.Units, problems: Problems) -> None:
    """`units` have been analysed, and each comes after those that it calls."""
    counter = _Counter(problems)
    for key, unit in units.items():
        length = counter.body(unit.body)
        counter.lengths[key] = Length(length.least, length.most)


class _Counter:
    def __init__(self, problems: Problems) -> None:
        self._problems = problems
        self.lengths: dict[object, Length] = {}

    def body(self, body: ir.Body) -> Length:
        total = Length()
        for statement in body:
            total = self._within_limit(total.then(self._statement(statement)), statement)
        return total

    def _within_limit(self, length: Length, statement: ir.Statement) -> Length:
        """Reports the statement that passes the limit. It then counts as short, so that its callers are not blamed."""
        if length.most <= LONGEST_SCAN or statement.position is None:
            return length
        if length.least > LONGEST_SCAN:
            message = f"this takes a scan to {length.least:,} statements or more, and the limit is {LONGEST_SCAN:,}"
            refusal = Refusal(Code.LIMIT, message, "Spread the work over several scans.")
        else:
            message = f"this can take a scan to {length.most:,} statements, which a watchdog would stop"
            remedy = "Declare a range on what ends the loop, limit it with min(), or spread the work over scans."
            refusal = Refusal(Code.LONG_SCAN, message, remedy)
        self._problems.add(refusal, statement.position)
        least = 0 if length.least > LONGEST_SCAN else length.least
        return Length(least, least, length.jumps)

    def _statement(self, statement: ir.Statement) -> Length:
        if isinstance(statement, ir.Comment):
            return Length()
        own = Length(1, 1)
        for value in own_expressions(statement) if calls_in(statement) else ():
            own = own.then(self._calls(value))
        match statement:
            case ir.Jump():
                return Length(1, 1, frozenset([statement.keyword]))
            case ir.BlockCall():
                return own.then(self.lengths.get(statement.instance.type, Length()))
            case ir.For():
                return own.then(self._loop(statement))
            case ir.Region():
                inside = self.body(statement.body)
                return Length(inside.least, inside.most, inside.jumps - {"leave"})
            case ir.If() | ir.Case():
                branches = [self.body(branch) for branch in bodies(statement)]
                least, most = min(each.least for each in branches), max(each.most for each in branches)
                return own.then(Length(least, most, frozenset().union(*(each.jumps for each in branches))))
        return own

    def _loop(self, loop: ir.For) -> Length:
        one_pass = Length(1, 1).then(self.body(loop.body))
        fewest = min(fewest_passes(loop), 1) if one_pass.jumps - {"continue"} else fewest_passes(loop)
        return Length(
            one_pass.least * fewest, one_pass.most * most_passes(loop), one_pass.jumps - {"break", "continue"}
        )

    def _calls(self, value: ir.Expr) -> Length:
        length = self.lengths[value.function] if isinstance(value, ir.Call) else Length()
        is_lazy = isinstance(value, ir.Conditional) or (
            isinstance(value, ir.Binary) and value.operator in (Op.AND, Op.OR)
        )
        for position, operand in enumerate(operands(value)):
            part = self._calls(operand)
            length = length.then(Length(0, part.most) if is_lazy and position else part)
        return length
