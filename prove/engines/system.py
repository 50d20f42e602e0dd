"""Defines a transition system, and unrolls it. A state is what one scan leaves behind."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property

from plcgen.frozen import replace
from plcgen.prove.formulas.logic import both, choose
from plcgen.prove.formulas.substitution import Substitution
from plcgen.prove.formulas.terms import FALSE, Op, Term, like, parts


@dataclass(frozen=True)
class Step:
    """Gives each state variable its new value. Every other variable in these terms is an input, new in each step."""

    values: Mapping[Term, Term]
    allowed: Term

    def mapped(self, change: Callable[[Term], Term]) -> Step:
        return Step({variable: change(value) for variable, value in self.values.items()}, change(self.allowed))


@dataclass(frozen=True)
class System:
    """A run begins with `boot`. Each later step is `scan`, or `boot` again if the input `power_cycle` is true.

    `boot` reads only the retained variables, and at first they have their `initial` values.
    """

    boot: Step
    scan: Step
    initial: Mapping[Term, Term]
    power_cycle: Term

    @property
    def state(self) -> list[Term]:
        return list(self.scan.values)

    @cached_property
    def retains(self) -> bool:
        """If not, a power cycle only leads back to the start of a run, and can be left out."""
        read = parts([*self.boot.values.values(), self.boot.allowed])
        return self.power_cycle is not FALSE and any(each in self.scan.values for each in read)

    @cached_property
    def first(self) -> Step:
        return self.boot.mapped(Substitution.by(self.initial).of)

    @cached_property
    def later(self) -> Step:
        if not self.retains:
            return self.scan
        boot, scan, cycled = self.boot, self.scan, self.power_cycle
        values = {variable: choose(cycled, boot.values[variable], value) for variable, value in scan.values.items()}
        return Step(values, choose(cycled, boot.allowed, scan.allowed))

    @cached_property
    def terms(self) -> list[Term]:
        return parts(each for step in (self.first, self.later) for each in (*step.values.values(), step.allowed))

    @cached_property
    def inputs(self) -> list[Term]:
        return [each for each in self.terms if each.op is Op.VARIABLE and each not in self.scan.values]

    def influences(self, roots: Iterable[Term], is_opened: Callable[[Term], bool] = lambda _: True) -> list[Term]:
        """Lists the state variables that the terms depend on, the most direct first."""
        seen: set[Term] = set()
        found: list[Term] = []
        waiting = list(roots)
        while waiting:
            new = [
                each for each in parts(waiting, lambda term: term not in seen and is_opened(term)) if each not in seen
            ]
            seen.update(new)
            found += (variables := [each for each in new if each in self.scan.values])
            waiting = [step.values[each] for each in variables for step in (self.boot, self.scan)]
        return found

    def sliced(self, roots: Iterable[Term]) -> System:
        """Keeps only what the terms and the assumptions depend on: the cone of influence."""
        kept = self.influences([*roots, self.boot.allowed, self.scan.allowed])
        boot, scan = (Step({each: step.values[each] for each in kept}, step.allowed) for step in (self.boot, self.scan))
        return replace(self, boot=boot, scan=scan)

    def allowing(self, condition: Term) -> System:
        """Lets a later scan happen only if the condition holds."""
        return replace(self, scan=Step(self.scan.values, both(self.scan.allowed, condition)))

    def replacing(self, terms: Mapping[Term, Term], at_boot: Mapping[Term, Term] | None = None) -> System:
        """Replaces terms wherever a step reads them. `at_boot` has exceptions for the first scan after power-up."""
        in_scan, in_boot = _following(terms), _following({**terms, **(at_boot or {})})
        return System(self.boot.mapped(in_boot), self.scan.mapped(in_scan), self.initial, in_scan(self.power_cycle))


def _following(terms: Mapping[Term, Term]) -> Callable[[Term], Term]:
    """Replaces terms, and also the variables in what replaces a variable."""
    whole = {old: new for old, new in terms.items() if old.op is not Op.VARIABLE}
    substitution = Substitution(lambda each: substitution.of(terms[each]) if each in terms else each, whole)
    return substitution.of


class Frame:
    """One scan of a run that is unrolled. It builds only the terms that are asked for."""

    def __init__(self, step: Step | None, previous: Frame | None, given: Mapping[Term, Term] | None = None) -> None:
        """Without a step, the state is arbitrary. `given` has terms for inputs, and the others get new variables."""
        self._step, self._previous = step, previous
        self.inputs = dict(given or {})
        self._during = Substitution(self._before)
        self._after = Substitution(self._left)

    def _before(self, variable: Term) -> Term:
        if self._previous and self._step and variable in self._step.values:
            return self._previous.of(variable)
        return self.input(variable)

    def _left(self, variable: Term) -> Term:
        return self._during.of(self._step.values[variable]) if self._step else like(variable)

    def input(self, variable: Term) -> Term:
        if variable not in self.inputs:
            self.inputs[variable] = like(variable)
        return self.inputs[variable]

    def of(self, term: Term) -> Term:
        """Returns a term over the state as this scan leaves it."""
        return self._after.of(term)

    @property
    def allowed(self) -> Term:
        assert self._step
        return self._during.of(self._step.allowed)
