"""Loads sources as the simulator does, and names the places in their memory."""

from __future__ import annotations

import bisect
import functools
from collections.abc import Sequence
from pathlib import Path

from plcgen.errors import SourceError
from plcgen.frozen import replace
from plcgen.prove.encoding.memory import Shape
from plcgen.sim import datatypes as dt
from plcgen.sim.checking import tree
from plcgen.sim.checking.expressions import Scope
from plcgen.sim.checking.schedule import plan
from plcgen.sim.compiler import name_roots, reading
from plcgen.sim.datatypes import Field
from plcgen.sim.diagnostics import Position, Refusal, Source
from plcgen.sim.dialects import Options
from plcgen.sim.loading import read_sources
from plcgen.sim.machine import Machine
from plcgen.sim.reading.parser import parse_expression
from plcgen.sim.running import variables
from plcgen.sim.running.addresses import AREA_SIZE, AREAS, AREAS_END, TABLE_LENGTH, locate
from plcgen.sim.running.image import Image

_LETTERS = {1: "B", 2: "W", 4: "D", 8: "L"}


class Program:
    """Without a dialect the sources are checked as in strict mode, and what that would stop at gives any value."""

    def __init__(
        self,
        files: Sequence[Path],
        dialect: str | None,
        block: str | None = None,
        *,
        cpu: str | None = None,
        strict: bool = False,
    ) -> None:
        self.files, self.options = list(files), Options(dialect, strict or dialect is None, block, cpu=cpu)
        with reading(read_sources(files, self.options), self.options) as project:
            self.project, self.schedule = project, plan(project)
            self.image = Image(project.dialect_name, self.options.strict, cycle_us=self.schedule.cycle_us)
            name_roots(project, self.schedule, self.image)
        self.memory = project.memory.image
        if self.schedule.power_up:
            self.memory[:] = self.machine.memory[: len(self.memory)]

    @functools.cached_property
    def machine(self) -> Machine:
        """The same program as machine code. Its memory is laid out alike."""
        options = self.options
        return Machine.load(
            self.files, dialect=options.dialect, strict=options.strict, block=options.block, cpu=options.cpu
        )

    def condition(self, text: str, origin: str) -> tree.Value:
        """Checks an expression as if it stood in the program. Where several run, it sees only the globals."""
        at = Position(Source(origin, origin, text, is_scl=self.project.dialect.reads_scl), 1)
        routine = self.schedule.entries[0].routine if self.image.main else None
        known = len(self.project.refusals)
        try:
            value = Scope(self.project, routine).typed(parse_expression(text, at), dt.BOOL)
            for each in self.project.reachable(routine.calls if routine else ()):
                if each.refusals:
                    raise each.refusals[0]
        except Refusal as refusal:
            raise SourceError([refusal.diagnostic()]) from None
        del self.project.refusals[known:]  # no vendor has to compile it
        return value

    def find(self, path: str) -> Field:
        return variables.find(self.image, self.memory, path)[0]

    @functools.cached_property
    def pins(self) -> list[tuple[str, Field]]:
        """The inputs and in-outs of what a scan runs. Nothing in the sources gives them their values."""
        return [
            (name, replace(self.find(name), name=field.name, section=field.section))
            for entry in self.schedule.entries
            for field in entry.routine.record.fields.values()
            if field.section in ("input", "in_out")
            for name in [self._shortened(f"{variables.quoted(entry.instance.name)}.{variables.quoted(field.name)}")]
        ]

    def _shortened(self, path: str) -> str:
        main = self.image.main
        return path.removeprefix(f"{variables.quoted(main.name)}.") if main else path

    @functools.cached_property
    def _named(self) -> list[tuple[str, Field]]:
        roots = [*self.image.roots, *(pin for pin in self.pins if pin[1].section == "in_out")]
        found = [(self._shortened(path), field) for root in roots for path, field in variables.leaves(*root)]
        return sorted(found, key=lambda pair: pair[1].offset)

    def name_at(self, shape: Shape) -> tuple[str, Field] | None:
        """Returns the path and the place of the single value or string that is there, or else its address."""
        end = bisect.bisect_right(self._named, shape.offset, key=lambda pair: pair[1].offset)
        nearby = reversed(self._named[max(end - 16, 0) : end])  # several variables can share an address
        return next(filter(None, (_inside(*each, shape) for each in nearby)), None) or self._address_of(shape)

    def _address_of(self, shape: Shape) -> tuple[str, Field] | None:
        if shape.offset >= AREAS_END:
            return None
        dialect, area, offset = self.project.dialect, list(AREAS)[shape.offset // AREA_SIZE], shape.offset % AREA_SIZE
        offset %= 8 * TABLE_LENGTH if dialect.addressing == "tables" else AREA_SIZE
        number = offset if dialect.addressing == "bytes" else offset // shape.size
        text = f"%{area}{_LETTERS[shape.size]}{number}" if shape.bit is None else f"%{area}X{offset}.{shape.bit}"
        try:
            field = locate(text, dialect)
        except ValueError:
            return None
        return (text, field) if field.offset == shape.offset else None


def _inside(path: str, field: Field, shape: Shape) -> tuple[str, Field] | None:
    datatype, distance = field.type, shape.offset - field.offset
    if not 0 <= distance <= datatype.size - shape.size or field.bit not in (None, shape.bit):
        return None
    if isinstance(datatype, dt.Array):
        position = rest = distance // datatype.element.size
        index: list[str] = []
        for low, high in reversed(datatype.bounds):
            rest, step = divmod(rest, high - low + 1)
            index.insert(0, str(low + step))
        element = replace(field, type=datatype.element, offset=field.offset + position * datatype.element.size)
        return _inside(f"{path}[{','.join(index)}]", element, shape)
    if isinstance(datatype, dt.Record):
        return next(filter(None, (_inside(*part, shape) for part in variables.parts(path, field))), None)
    return path, field
