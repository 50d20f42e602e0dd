"""The statements that a sequence has until it is split. Each is a region, so that walks reach what is inside it."""

from __future__ import annotations

from plcgen.generator.ir import nodes as ir
from plcgen.generator.ir.build import constant_value
from plcgen.generator.ir.walk import bodies, statements


class Wait(ir.Region, frozen=True):
    """Waits in the step `name`, for its `test` or else for its `time`. With both, that is a timeout.

    `body` runs ahead of each test. `texts` has the test and the time as the model spells them.
    """

    test: ir.Expr | None
    time: ir.Expr | None
    texts: tuple[str, str]

    @property
    def can_time_out(self) -> bool:
        return self.test is not None and self.time is not None


class While(ir.Region, frozen=True):
    """Repeats `body` until a jump leaves it. Each pass waits."""


class Awaited(ir.Region, frozen=True):
    """The body of an awaited method. A `leave` jumps to its end."""


class Raise(ir.Region, frozen=True):
    """Raises TimeoutError."""


class Try(ir.Region, frozen=True):
    """`body` holds one region for each part: `try`, `except TimeoutError`, `else` and `finally`."""

    catches: bool

    def part(self, name: str) -> ir.Body:
        return next(each.body for each in self.body if isinstance(each, ir.Region) and each.name == name)


def waits_in(body: ir.Body) -> list[Wait]:
    return [each for each in statements(body) if isinstance(each, Wait)]


def always_runs(loop: ir.For) -> bool:
    start, stop = constant_value(loop.start), constant_value(loop.stop)
    return start is not None and stop is not None and bool(range(int(start), int(stop), loop.step))


def every_pass_waits(loop: ir.For | While) -> bool:
    return not exits(loop.body) & {"end", "continue"}


def exits(body: ir.Body) -> set[str]:
    """Gives the ways out of `body` that pass no wait: "end", "raise", and the keywords of jumps."""
    found: set[str] = set()
    for statement in body:
        own = _exits_of(statement)
        found |= own - {"end"}
        if "end" not in own:
            return found
    return found | {"end"}


def _exits_of(statement: ir.Statement) -> set[str]:
    match statement:
        case Wait():
            return set()
        case Raise():
            return {"raise"}
        case ir.Jump():
            return {statement.keyword}
        case Try():
            tried = exits(statement.part("try"))
            found = tried - {"end"} - ({"raise"} if statement.catches else set())
            found |= exits(statement.part("else")) if "end" in tried else set()
            return found | (exits(statement.part("except")) if "raise" in tried and statement.catches else set())
        case While() | ir.For():
            found = {"end" if each in ("break", "continue") else each for each in exits(statement.body)}
            can_end = isinstance(statement, ir.For) and not (always_runs(statement) and waits_in(statement.body))
            return found | ({"end"} if can_end else set())
        case ir.Region():
            return {"end" if each == "leave" else each for each in exits(statement.body)}
        case ir.If() | ir.Case():
            return set().union(*map(exits, bodies(statement)))
    return {"end"}
