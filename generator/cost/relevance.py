"""The relevance of a variable: the most time that a test of it decides in the code ahead.

    mode := 2;                      here `mode` has the loop's time, and a variable that nothing tests has none
    IF mode = 1 THEN (a long loop) END_IF;

It is a backward pass like liveness analysis, with a time in place of "live". It visits each body once, and records only
the statements at which a relevance rises. It only chooses which paths are worth keeping apart, so a wrong figure can
make the bound looser but never too low.
"""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from heapq import nlargest

from plcgen.generator.analysis.loops import most_passes
from plcgen.generator.cost.tracking import MOST_TRACKED, Frame, Place
from plcgen.generator.ir import nodes as ir
from plcgen.generator.ir.build import is_place
from plcgen.generator.ir.effects import callee_of, calls_in, paths_in
from plcgen.generator.ir.overlap import Path, path_of
from plcgen.generator.ir.walk import bodies, own_expressions


@dataclass
class InBody:
    """Describes one body, which `can_leave` if it has a jump.

    `rises` holds, for each variable, the number of a statement and the relevance before it, from the last to the first.
    """

    rises: dict[Path, list[tuple[int, float]]] = field(default_factory=dict)
    time: float = 0
    can_leave: bool = False

    def of(self, path: Path, start: int = 0) -> float:
        """Returns a variable's relevance for the statements from `start` on."""
        rises = self.rises.get(path, [])
        ahead = bisect_right(rises, -start, key=lambda rise: -rise[0])
        return rises[ahead - 1][1] if ahead else 0

    @cached_property
    def most_relevant(self) -> list[Path]:
        """Lists what callers are told of. All that nested instances hold would grow exponentially with their depth."""
        return nlargest(MOST_TRACKED, self.rises, key=self.of)


@dataclass
class Ahead:
    """The code that a walk has still to pass: a body from statement `start` on, and then the `outer` ones."""

    body: InBody
    frame: Frame
    outer: Ahead | None
    start: int = 0
    _in_outer: dict[Place, float] = field(default_factory=dict)

    def relevance(self, place: Place) -> float:
        if place not in self._in_outer:
            self._in_outer[place] = self.outer.relevance(place) if self.outer else 0
        return max(self._in_outer[place], self.body.of(self.frame.path_to(place), self.start))


class Relevance:
    def __init__(self, units: ir.Units, time_of: Callable[[ir.Statement], float]) -> None:
        self._units, self._time_of = units, time_of
        self._bodies: dict[int, InBody] = {}

    def in_body(self, body: ir.Body) -> InBody:
        if id(body) not in self._bodies:
            rest = self._bodies[id(body)] = InBody()
            for number in reversed(range(len(body))):
                self._prepend(body[number], number, rest)
        return self._bodies[id(body)]

    def _prepend(self, statement: ir.Statement, number: int, rest: InBody) -> None:
        inner = [self.in_body(body) for body in bodies(statement)]
        passes = most_passes(statement) if isinstance(statement, ir.For) else 1
        longest = passes * max((each.time for each in inner), default=0)
        can_leave = isinstance(statement, ir.Jump) or any(each.can_leave for each in inner)
        found = [(path, each.of(path) * passes) for each in inner for path in each.rises]
        if isinstance(statement, ir.If | ir.Case | ir.For):
            # What even the quickest branch takes is paid whichever way the test goes.
            unavoidable = 0 if isinstance(statement, ir.For) or can_leave else min(each.time for each in inner)
            found += _named_in(own_expressions(statement), longest - unavoidable + rest.time * can_leave)
        elif isinstance(statement, ir.Assign):
            found += _named_in([statement.value], rest.of(path_of(statement.target)))

        rest.time += self._time_of(statement) + longest
        rest.can_leave |= can_leave
        calls: list[ir.Call | ir.BlockCall] = [statement] if isinstance(statement, ir.BlockCall) else []
        for call in (*calls, *calls_in(statement)):
            if (key := callee_of(call)[0]) in self._units:
                callee = self.in_body(self._units[key].body)
                rest.time += callee.time
                found += _seen_by_caller(call, callee)
        for path, time in found:
            if time > rest.of(path):
                rest.rises.setdefault(path, []).append((number, time))


def _named_in(values: Iterable[ir.Expr], time: float) -> list[tuple[Path, float]]:
    return [(path, time) for value in values for path in paths_in(value)] if time else []


def _seen_by_caller(call: ir.Call | ir.BlockCall, callee: InBody) -> Iterator[tuple[Path, float]]:
    """Yields the relevance that a callee gives to its arguments and to its instance."""
    given = dict(callee_of(call)[1])
    for pin, value in given.items():
        yield from _named_in([value], callee.of((pin,)))
    for path in callee.most_relevant:
        if path[0] in given and is_place(given[path[0]]):
            yield path_of(given[path[0]]) + path[1:], callee.of(path)
        elif isinstance(call, ir.BlockCall):
            yield path_of(call.instance) + path, callee.of(path)
