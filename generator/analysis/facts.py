"""The abstract state of the analysis: what is known at one point of a program, beyond the declared types.

    after `if self.xs[i] > 0:`  it holds `xs[i]` in 1..32767, until `xs` or `i` is written

A fact may always be dropped, since the declared type still holds. A store drops each fact that names what it writes,
and where paths meet only the facts of both are kept. So every fact holds in every run that reaches its point.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import reduce
from typing import TypeVar

from msgspec import Struct, field

from plcgen.generator.ir.build import unchecked
from plcgen.generator.ir.effects import paths_in
from plcgen.generator.ir.intervals import Interval
from plcgen.generator.ir.names import Name
from plcgen.generator.ir.nodes import Call, Const, Expr, Var
from plcgen.generator.ir.overlap import Path, any_overlap
from plcgen.generator.ir.walk import subexpressions

# Every store looks through these, so without a cap the time would grow with the square of a model's length.
_MOST_COMPOUND_FACTS = 64

_Key = TypeVar("_Key")
Merge = Callable[[Interval, Interval], Interval]


class Facts(Struct):
    """Holds intervals for `variables`, and for `compound` expressions such as members, elements and sums.

    `definitions` holds the test that was assigned to a BOOL variable, for as long as its operands are unchanged.
    """

    variables: dict[Name, Interval] = field(default_factory=dict)
    compound: dict[Expr, Interval] = field(default_factory=dict)
    definitions: dict[Var, Expr] = field(default_factory=dict)
    # What each expression reads, by its id, since hashing one walks all of it. The entry keeps that id in use.
    _paths: dict[int, tuple[Expr, dict[Name, list[Path]]]] = field(default_factory=dict)

    def copy(self) -> Facts:
        return Facts(self.variables.copy(), self.compound.copy(), self.definitions.copy(), self._paths)

    def of(self, expression: Expr) -> Interval | None:
        if isinstance(bare := unchecked(expression), Var):
            return self.variables.get(bare.name)
        return self.compound.get(bare) if self.compound else None

    def learn(self, expression: Expr, bounds: Interval) -> None:
        bare = unchecked(expression)
        if isinstance(bare, Var):
            self.variables[bare.name] = bounds
        elif not isinstance(bare, Const) and _is_repeatable(bare):
            self.compound.pop(bare, None)
            self.compound[bare] = bounds
            if len(self.compound) > _MOST_COMPOUND_FACTS:
                del self.compound[next(iter(self.compound))]

    def define(self, variable: Var, test: Expr) -> None:
        if not any(node == variable or isinstance(node, Call) for node in subexpressions(test)):
            self.definitions[variable] = test
            if len(self.definitions) > _MOST_COMPOUND_FACTS:
                del self.definitions[next(iter(self.definitions))]

    def _depends_on(self, expression: Expr, written: list[Path]) -> bool:
        if (known := self._paths.get(id(expression))) is None:
            known = self._paths[id(expression)] = expression, {}
            for path in paths_in(expression):
                known[1].setdefault(path[0], []).append(path)
        for path in written:
            if (read := known[1].get(path[0])) and any_overlap(read, [path]):
                return True
        return False

    def forget(self, paths: Iterable[Path]) -> None:
        written = list(paths)
        for path in written:
            self.variables.pop(path[0], None)
        for key in [key for key in self.compound if self._depends_on(key, written)]:
            del self.compound[key]
        for flag, test in list(self.definitions.items()):
            if (flag.name,) in written or self._depends_on(test, written):
                del self.definitions[flag]

    def about_fields(self, read: frozenset[Path]) -> Facts:
        """Returns the part that a method which reads those fields can use."""
        variables = {path[0]: self.variables[path[0]] for path in read if path[0] in self.variables}
        compound = {key: known for key, known in self.compound.items() if all(path in read for path in paths_in(key))}
        return Facts(variables, compound, {}, self._paths)

    def merged(self, other: Facts, merge: Merge = Interval.join) -> Facts:
        """Returns what holds on both paths."""
        definitions = {flag: test for flag, test in self.definitions.items() if other.definitions.get(flag) is test}
        variables, compound = _both(self.variables, other.variables, merge), _both(self.compound, other.compound, merge)
        return Facts(variables, compound, definitions, self._paths)


def _both(first: dict[_Key, Interval], second: dict[_Key, Interval], merge: Merge) -> dict[_Key, Interval]:
    return {
        key: known if known is other else merge(known, other)
        for key, known in first.items()
        if (other := second.get(key))
    }


def _is_repeatable(expression: Expr) -> bool:
    return not any(isinstance(node, Call) or node.overflow for node in subexpressions(expression))


def joined(states: Iterable[Facts | None]) -> Facts | None:
    """Returns what holds in all of the states. None stands for a point that no path reaches."""
    reached = [state for state in states if state]
    return reduce(Facts.merged, reached) if reached else None
