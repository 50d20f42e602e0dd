"""Decides what one scan runs: the tasks' programs, the OBs, the one PROGRAM, or the block that was asked for."""

from __future__ import annotations

import contextlib
from collections.abc import Sequence

from msgspec import Struct, field

from plcgen.errors import PlcgenError, SourceError, suggestion
from plcgen.sim import datatypes as dt
from plcgen.sim.checking import organization_blocks, tasks
from plcgen.sim.checking.call_graph import mark_reentrant
from plcgen.sim.checking.configured import configure
from plcgen.sim.checking.project import Project
from plcgen.sim.checking.tree import Routine
from plcgen.sim.datatypes import Field, Record
from plcgen.sim.diagnostics import Code, Refusal
from plcgen.sim.reading import syntax


class Entry(Struct):
    routine: Routine
    instance: Field
    name: str
    interval_us: int | None
    starter: Routine
    sets_cycle: bool
    task: syntax.Task | None
    before: list[Routine] = field(default_factory=list)
    after: list[Routine] = field(default_factory=list)

    @property
    def steps(self) -> list[Routine]:
        """Lists what is called on the instance, in order."""
        return [*self.before, self.starter, *self.after]


class Schedule(Struct):
    entries: list[Entry] = field(default_factory=list)
    routines: list[Routine] = field(default_factory=list)
    power_up: list[Routine] = field(default_factory=list)
    """These run once, before any scan."""
    skipped: list[Refusal] = field(default_factory=list)
    """Why some programs do not run."""

    @property
    def cycle_us(self) -> int | None:
        return min(
            (entry.interval_us for entry in self.entries if entry.interval_us and entry.sets_cycle), default=None
        )


def plan(project: Project) -> Schedule:
    """Raises SourceError for mistakes in what would run, and for any that the chosen vendor would not overlook."""
    schedule, mistakes = Schedule(), _general_mistakes(project)
    seen: set[str] = set()
    notes: list[Refusal] = []
    for instance, task in [] if mistakes and not project.units else _instances(project, mistakes, schedule.skipped):
        try:
            routine = project.program_of(instance)
            place = project.globals.instance(routine, instance.name if routine.name in seen else None)
            starter = tasks.starter(project, instance, task, routine, place)
            refusals = [refusal for each in _run_by(project, [starter]) for refusal in each.refusals]
            if not refusals:
                interval, sets_cycle = tasks.interval_us(project, task), task is None or task.sets_cycle
                schedule.entries.append(Entry(routine, place, instance.name, interval, starter, sets_cycle, task))
                seen.add(routine.name)
        except Refusal as refusal:
            refusals = [refusal]
        if any(refusal.code is Code.UNSUPPORTED for refusal in refusals):
            schedule.skipped += refusals
        elif refusals and _needs_a_library(project, refusals):
            message = f"{instance.program} is left out, since it needs something that these files lack"
            notes.append(Refusal(Code.UNSUPPORTED, instance.at, message, "Add that, or do without it."))
            schedule.skipped += [*refusals, notes[-1]]
        else:
            mistakes += refusals
    if mistakes or project.refusals or not schedule.entries:
        causes = [each for each in schedule.skipped if each not in notes]
        raise SourceError(project.diagnostics([*mistakes, *project.refusals, *causes]))
    for entry in schedule.entries:
        _bind_in_outs(project, entry)
    _complete(project, schedule)
    if refusals := [*(refusal for each in schedule.routines for refusal in each.refusals), *project.refusals]:
        raise SourceError(project.diagnostics(refusals))
    mark_reentrant(schedule.routines)
    return schedule


def _needs_a_library(project: Project, refusals: list[Refusal]) -> bool:
    """Code with classes often rests on a closed library. That does not keep the other programs from running."""
    lacks_names = all(each.code is Code.UNKNOWN_NAME for each in refusals)
    return lacks_names and any(each.at.source in project.features.with_objects for each in refusals)


def _run_by(project: Project, roots: list[Routine]) -> list[Routine]:
    return project.call_graph.dispatched(
        roots, [each.type for each in project.globals.held if each in project.globals.used]
    )


def _complete(project: Project, schedule: Schedule) -> None:
    """Adds what runs at power-up and around each program, and finds all the routines."""
    running = {entry.name.upper(): entry.instance for entry in schedule.entries}
    exchange = configure(
        project, project.globals.configured, lambda name: running.get(name) or project.program_instances(name)
    )
    for entry in schedule.entries:
        entry.before, entry.after = list(exchange), list(exchange)
    for _, variable in project.globals.variables():  # one that nothing names may announce itself in its FB_init
        with contextlib.suppress(Refusal):
            project.globals.field(variable)
    starters, started = project.declarations.power_up, -1
    while started < len(starters):  # starting one variable may bring in another
        started = len(starters)
        chosen = [variable for variable in list(starters) if _is_started(project, variable)]
        project.globals.used.update(chosen)
        schedule.power_up = [starters[each] for each in sorted(chosen, key=lambda each: _is_program(project, each))]
        schedule.routines = _run_by(
            project, [*(step for each in schedule.entries for step in each.steps), *schedule.power_up]
        )
    if project.dialect.begins_tasks_with and project.globals.uses_library:
        numbers = {
            name: number for number, name in enumerate(dict.fromkeys(id(each.task) for each in schedule.entries), 1)
        }
        for entry in schedule.entries:
            entry.before.insert(0, tasks.beginning(project, entry.task, numbers[id(entry.task)], entry.routine.pou.at))
        schedule.routines = project.reachable([*schedule.routines, *(each.before[0] for each in schedule.entries)])


def _is_started(project: Project, variable: Field) -> bool:
    """A global variable that the simulator cannot start is left out, if nothing names it."""
    routines = project.reachable([project.declarations.power_up[variable]])
    is_needed = variable in project.globals.used or variable not in project.globals.held
    return is_needed or not any(each.refusals for each in routines)


def _is_program(project: Project, variable: Field) -> bool:
    block = project.routine_of.get(variable.type) if isinstance(variable.type, Record) else None
    return block is not None and block.pou.keyword == "PROGRAM"


def _general_mistakes(project: Project) -> list[Refusal]:
    options = project.options
    if options.dialect and project.dialect.compiles_unused_blocks and not options.block:
        refusals = [refusal for unit in project.all_units for refusal in project.check_unit(unit)]
    else:
        unreadable = [unit for unit in project.all_units if isinstance(unit, syntax.Unreadable)]
        refusals = [unit.refusal for unit in unreadable if not (unit.name and options.block)]
    if options.dialect and not options.block and not project.dialect.compiles_unused_blocks:
        for unit in project.all_units:
            project.check_unit(unit)  # for the vendor's rules, which it notes in the project
    return [refusal for refusal in refusals if refusal.code is not Code.UNSUPPORTED]


def _instances(
    project: Project, mistakes: list[Refusal], skipped: list[Refusal]
) -> Sequence[tuple[syntax.ProgramInstance, syntax.Task | None]]:
    pous = {key: unit for key, unit in project.units.items() if isinstance(unit, syntax.Pou | syntax.Unreadable)}
    if (block := project.options.block) is not None:
        if (chosen := pous.get(block.strip('"').upper())) is None:
            raise PlcgenError(f"There is no POU '{block}'. {suggestion(block, [unit.name for unit in pous.values()])}")
        return [(syntax.ProgramInstance(chosen.at, chosen.name, chosen.name, None), None)]
    scheduled = []
    for unit in project.all_units:
        if isinstance(unit, syntax.Unreadable) and unit.keyword in ("CONFIGURATION", "VAR_CONFIG"):
            mistakes.append(unit.refusal)  # without it the programs would run, but not as they are meant to
            return []
        if isinstance(unit, syntax.Configuration):
            for instance in unit.instances:
                if instance.task and not unit.task_of(instance):
                    message = f"there is no task '{instance.task}'"
                    mistakes.append(Refusal(Code.UNKNOWN_NAME, instance.at, message, "Declare it with TASK."))
                elif "." not in instance.program:  # CODESYS schedules programs of its own libraries
                    scheduled.append((instance, unit.task_of(instance)))
    if scheduled:
        # An event is answered at the start of the scan after it.
        return sorted(
            scheduled, key=lambda pair: (pair[1].event is None, pair[1].priority) if pair[1] else (True, 1 << 32)
        )
    if blocks := [unit for unit in pous.values() if unit.keyword == "ORGANIZATION_BLOCK"]:
        return organization_blocks.as_tasks(project, blocks, skipped)
    for keyword in ("PROGRAM", "FUNCTION_BLOCK", "FUNCTION"):
        candidates = [unit for unit in pous.values() if unit.keyword == keyword]
        if len(candidates) > 1:
            candidates = _outermost(project, candidates)
            if len(candidates) > 1 and not mistakes:
                names = ", ".join(unit.name for unit in candidates[:12]) + (", ..." if len(candidates) > 12 else "")
                raise PlcgenError(f"No task says which {keyword} to run. Name one as the block: {names}.")
        if candidates:
            return [(syntax.ProgramInstance(unit.at, unit.name, unit.name, None), None) for unit in candidates]
    mistakes += [unit.refusal for unit in project.all_units if isinstance(unit, syntax.Unreadable)]
    if not mistakes:
        raise PlcgenError("There is nothing to run: the files have no PROGRAM, OB, function block or function.")
    return []


def _outermost(project: Project, units: list[syntax.Pou | syntax.Unreadable]) -> list[syntax.Pou | syntax.Unreadable]:
    """Returns the units that no other calls. If the simulator can run some of them, it returns only those."""
    roots = []
    for unit in units:
        with contextlib.suppress(Refusal):
            roots.append(project.declarations.routine(unit.name.upper(), unit.at))
    routines = project.reachable(roots)
    callers: dict[Routine, list[Routine]] = {}
    for caller in routines:
        for callee in caller.calls:
            callers.setdefault(callee, []).append(caller)
    called = {each.name for each in callers if not each.is_library}
    stopped = [each for each in routines if any(refusal.code is Code.UNSUPPORTED for refusal in each.refusals)]
    for routine in stopped:
        stopped += callers.pop(routine, [])
    runnable = {each.name for each in set(roots).difference(stopped)}
    outermost = [unit for unit in units if unit.name not in called] or units
    return [unit for unit in outermost if unit.name in runnable] or outermost


def _bind_in_outs(project: Project, entry: Entry) -> None:
    """Nothing calls the outermost block, so its in-outs get memory of their own."""
    image, at = project.memory.image, entry.routine.pou.at
    for variable in entry.routine.record.fields.values():
        slot = variable.offset + (0 if variable.absolute else entry.instance.offset)
        if isinstance(variable.type, dt.OpenArray):
            message = f"{variable.name} is an ARRAY[*], so {entry.routine.name} cannot run alone"
            raise SourceError([Refusal(Code.CALL, at, message, "Call it from a PROGRAM.").diagnostic()])
        if variable.by_reference:
            start = project.declarations.record_images[variable.type] if isinstance(variable.type, Record) else b""
            offset = project.memory.allocate(start.ljust(variable.type.size, b"\0"), at)
            image[slot : slot + 4] = offset.to_bytes(4, "little")
            project.globals.held.append(given := Field(variable.name, variable.type, offset, absolute=True))
            project.globals.used.add(given)
