"""Turns source files into an Image: it reads, checks, plans the scan, writes LLVM IR and compiles that."""

from __future__ import annotations

import contextlib
import gc
import sys
import zlib
from collections.abc import Iterator
from pathlib import Path

from plcgen.errors import Diagnostic, SourceError
from plcgen.frozen import replace
from plcgen.sim.checking import tree
from plcgen.sim.checking.project import Project
from plcgen.sim.checking.schedule import Schedule, plan
from plcgen.sim.codegen.module import module_text
from plcgen.sim.datatypes import Field, Record, Text
from plcgen.sim.diagnostics import Code, Position, Refusal
from plcgen.sim.dialects import Options
from plcgen.sim.reading import syntax
from plcgen.sim.reading.files import read_file
from plcgen.sim.running import values, variables
from plcgen.sim.running.image import Image, Mention
from plcgen.sim.running.unit_tests import APPLICATION

PYTHON_STACK = 20_000
"""Enough for the deepest source that the limits allow."""

Sources = list[tuple[Path, bytes]]


@contextlib.contextmanager
def reading(sources: Sources, options: Options) -> Iterator[Project]:
    before, collecting = sys.getrecursionlimit(), gc.isenabled()
    gc.disable()  # the trees only grow, and looking through them again and again is wasted
    sys.setrecursionlimit(max(before, PYTHON_STACK))
    try:
        yield Project([read_file(path, content, options.dialect) for path, content in sources], options)
    except Refusal as refusal:
        raise SourceError([refusal.diagnostic()]) from None
    except RecursionError:
        message = "the declarations or diagrams are nested too deeply"
        raise SourceError([Diagnostic(Code.LIMIT.value, str(sources[0][0]), 1, 1, message, "Flatten them.")]) from None
    finally:
        sys.setrecursionlimit(before)
        if collecting:
            gc.enable()


def check_sources(sources: Sources, options: Options) -> list[Diagnostic]:
    with reading(sources, options) as project:
        refusals = [refusal for unit in project.all_units for refusal in project.check_unit(unit)]
        for source in {unit.at.source for unit in project.all_units}:
            if not project.features.is_own_form(source):
                project.features.use("another form", Position(source, 1))
        mistakes = project.diagnostics([*refusals, *project.refusals])
        return mistakes or _as_warnings(project.diagnostics(project.warnings))


def compile_sources(sources: Sources, options: Options) -> Image:
    from plcgen.sim.running.native import compile_module

    with reading(sources, options) as project:
        schedule = plan(project)
        image = Image(project.dialect_name, options.strict, cycle_us=schedule.cycle_us)
        image.warnings = _as_warnings(project.diagnostics([*schedule.skipped, *project.warnings]))
        name_roots(project, schedule, image)
        text = module_text(project, schedule, image)
        _note_mentions(schedule, image)
    image.memory = zlib.compress(project.memory.image + bytes(8), 1)
    image.code = compile_module(text, options.optimise)
    image.llvm_ir = b"" if options.optimise else zlib.compress(text.encode(), 1)
    return image


def _as_warnings(diagnostics: list[Diagnostic]) -> list[Diagnostic]:
    return [replace(each, is_warning=True) for each in diagnostics]


def name_roots(project: Project, schedule: Schedule, image: Image) -> None:
    """Says where paths begin. Globals that the simulator cannot hold are left out: nothing that runs uses them."""
    called = [each.block for each in schedule.routines if each.block and each.block.pou.keyword == "PROGRAM"]
    for instance in dict.fromkeys(
        [*(entry.instance for entry in schedule.entries), *map(project.globals.instance, called)]
    ):
        image.roots.append((variables.quoted(instance.name), replace(instance, section="static")))
        image.aliases[instance.name.upper()] = instance
    image.aliases = {entry.name.upper(): entry.instance for entry in schedule.entries} | image.aliases
    image.targets = project.declarations.followed
    image.main = schedule.entries[0].instance if len(schedule.entries) == 1 else None
    for unit in project.units.values():
        if isinstance(unit, syntax.DataBlock):
            with contextlib.suppress(Refusal):
                image.aliases[unit.name.upper()] = field = project.globals.data_block(unit)
                image.roots.append((variables.quoted(unit.name), field))
    lists: dict[str, Record] = {}
    for list_name, variable in project.globals.variables():
        with contextlib.suppress(Refusal):
            field = project.globals.field(variable)
            for name in (list_name, *project.globals.qualifiers.get(list_name.upper(), ())):
                lists.setdefault(name.upper(), Record(name)).fields[field.name.upper()] = field
            is_first = image.aliases.setdefault(field.name.upper(), field) is field
            shadowed = (
                image.main and isinstance(image.main.type, Record) and field.name.upper() in image.main.type.fields
            )
            image.roots.append((field.name if is_first and not shadowed else f"{list_name}.{field.name}", field))
    for key, record in lists.items():
        image.aliases.setdefault(key, Field(record.name, record, absolute=True))

    if any(each.shows_path for record in project.routine_of for each in record.fields.values()):
        for root in image.roots:
            _show_paths(project, *root)

    def is_server(field: Field) -> bool:
        return isinstance(field.type, Record) and "__SIZE" in field.type.fields

    found = [field for root in image.roots for _, field in variables.search(*root, is_server)]
    image.servers = [(field.type, field.offset) for field in found if isinstance(field.type, Record)]


def _show_paths(project: Project, path: str, field: Field) -> None:
    """Gives each string with the attribute `instance-path` the path of the instance that it is in."""
    if not variables.contains(field.type, lambda each: each.shows_path):
        return
    for text in field.type.fields.values() if isinstance(field.type, Record) else ():
        if text.shows_path and isinstance(text.type, Text):
            shown = (APPLICATION + path)[: text.type.capacity]
            values.apply(project.memory.image, values.patches(text, field.offset, shown, path))
    for part in variables.parts(path, field):
        _show_paths(project, *part)


def _note_mentions(schedule: Schedule, image: Image) -> None:
    for routine in schedule.routines:
        file = routine.pou.at.source.name
        for line, places in routine.mentions.items():
            if (file, line) in image.quotes:
                image.mentions[file, line, routine.name] = [
                    Mention(name, place.scalar, place.offset, isinstance(place, tree.Static), place.big_endian)
                    for name, place in places.items()
                    if not (routine.is_reentrant and isinstance(place, tree.Local))
                ]
