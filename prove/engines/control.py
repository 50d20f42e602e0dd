"""Reduces a system to its control: flags, modes and steps. Any test of other data can come out either way.

The result has every behaviour of the system, and more. Most interlocks hold in it all the same.
"""

from __future__ import annotations

from plcgen.frozen import replace
from plcgen.prove.engines.system import Step, System
from plcgen.prove.formulas.substitution import Substitution
from plcgen.prove.formulas.terms import Op, Sort, Term, like

_MOST_VALUES = 64
_KEPT = (Op.NOT, Op.AND, Op.CHOOSE, Op.EQUAL, Op.AT_MOST, Op.SUM, Op.MINIMUM, Op.MAXIMUM, Op.WRAP)


def _with_few_values(system: System) -> set[Term]:
    """Finds the terms with a narrow range, and those that are only ever one of some constants, as a fault's code is."""
    state = {each for each in system.state if not each.is_real}
    while True:
        found = set(state)
        for term in system.terms:
            is_narrow = term.sort is Sort.BOOL or (not term.is_real and term.high - term.low < _MOST_VALUES)
            if is_narrow or (term.op is Op.CHOOSE and found.issuperset(term.args)):
                found.add(term)
        steps = system.first, system.later
        if (kept := {each for each in state if all(step.values[each] in found for step in steps)}) == state:
            return found
        state = kept


def control_of(system: System, goal: Term) -> System:
    plain = _with_few_values(system)
    loose = {
        each: like(each)
        for each in system.terms
        if each in plain and each.args and not (each.op in _KEPT and plain.issuperset(each.args))
    }
    state = [each for each in system.state if each in plain]
    first, later = (
        Step({each: step.values[each] for each in state}, step.allowed).mapped(Substitution.by(loose).of)
        for step in (system.first, system.later)
    )
    # Power cycles are already in `later`, and `first` reads no state.
    return replace(system, boot=first, scan=later).sliced([goal])
