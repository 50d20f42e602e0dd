"""Makes a check of each line that `plcgen check` lists with a guard or a possible overflow."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

from plcgen import protocol
from plcgen.controller.manifest import Manifest
from plcgen.generator.checked import CheckedModel
from plcgen.prove.encoding.scan import Event, Happening
from plcgen.prove.formulas.logic import any_of
from plcgen.prove.subjects.subject import Check
from plcgen.prove.transition import Transition
from plcgen.sim.checking import tree
from plcgen.sim.checking.coercion import constant_int
from plcgen.verify.simulated import overflow_places

Line = tuple[str, int]
_EDITED = "the generated text was edited, so its lines no longer lead to the model's"


def guard_codes(checked: CheckedModel) -> dict[int, Line]:
    """Gives the line of each fault that a guard assigns."""
    return {
        checked.files.index(each.file) * protocol.FAULT_FILE + each.line: (Path(each.file).name, each.line)
        for each in checked.guards
    }


def _assigned_numbers(statements: list[tree.Statement]) -> Iterator[int | None]:
    for each in statements:
        if isinstance(each, tree.Assign):
            yield constant_int(each.value)
        bodies = [getattr(each, name, []) for name in ("body", "otherwise")]
        for body in (*bodies, *(arm[-1] for name in ("branches", "arms") for arm in getattr(each, name, ()))):
            yield from _assigned_numbers(body)


def checks_of(checked: CheckedModel, manifest: Manifest, transition: Transition, is_edited: bool) -> list[Check]:
    def line_of(event: Event) -> Line | None:
        found = next(filter(None, (manifest.python_position(at.source.name, at.line) for at in event.stack)), None)
        return found and (Path(found[0]).name, found[1])

    at_line: dict[tuple[Happening, Line | None], list[Event]] = {}
    for event in transition.events:
        at_line.setdefault((event.happening, line_of(event)), []).append(event)
    assigned = {
        each for routine in transition.program.schedule.routines for each in _assigned_numbers(routine.body or [])
    }
    checks = []
    for code, line in guard_codes(checked).items():
        causes = (each.violation for each in checked.guards if (Path(each.file).name, each.line) == line)
        name = f"{line[0]}:{line[1]}: guard: {'; or '.join(dict.fromkeys(causes))}"
        events = [each for each in at_line.get((Happening.ASSIGNMENT, line), ()) if each.detail == code]
        obstacle = _EDITED if is_edited else "" if code in assigned else "the guard was not found in the generated text"
        happens = None if obstacle else any_of([each.condition for each in events])
        checks.append(Check(name, happens, ((*line, False),), obstacle))

    starts = sorted(
        {(Path(manifest.sources[n]).name, line) for lines in manifest.lines.values() for n, line in lines.values()}
    )
    listed: dict[Line, list[str]] = {}
    for each in checked.overflows:
        listed.setdefault((Path(each.file).name, each.line), []).append(each.violation)
    # The generated code knows a statement by its first line, and an inlined expression by the line that uses it.
    inlined = sorted(overflow_places(checked) - set(listed))
    for line, violations in listed.items():
        start = max((each for each in starts if each[0] == line[0] and each <= line), default=line)
        own = start == line or (Happening.OVERFLOW, start) in at_line
        others = [each for each in listed if start != line and (Happening.OVERFLOW, each) in at_line and not own]
        places = [start, *inlined, *others]
        happens = any_of([event.condition for each in places for event in at_line.get((Happening.OVERFLOW, each), ())])
        keys = tuple((*each, True) for each in ([start] if own else inlined))
        name = f"{line[0]}:{line[1]}: overflow: {'; or '.join(dict.fromkeys(violations))}"
        checks.append(Check(name, None if is_edited else happens, keys, _EDITED * is_edited, is_overflow=True))
    return checks
