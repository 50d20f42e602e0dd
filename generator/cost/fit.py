"""What a build needs, against what a CPU has."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from plcgen.datatypes import BitsType, DataType, IntType, element_of, register_count
from plcgen.errors import Diagnostic, SourceError
from plcgen.frozen import replace
from plcgen.generator.cost.cpus import Cpu
from plcgen.generator.cost.depth import deepest_calls, structure_warnings
from plcgen.generator.cost.memory import Sizes, written_operations
from plcgen.generator.cost.prices import Prices
from plcgen.generator.cost.worst_scan import WorstScan, worst_scan
from plcgen.generator.diagnostics import Code
from plcgen.generator.ir.nodes import Position, UnitKey, Variable
from plcgen.generator.ir.walk import deep_recursion, own_expressions, statements, subexpressions
from plcgen.generator.lowered import Lowered
from plcgen.generator.pipeline import Build
from plcgen.generator.targets.description import Syntax
from plcgen.generator.targets.operations import WORD

KB = 1024
_UNIT_BYTES = 100  # what a block or function takes before its first statement


@dataclass(frozen=True)
class Limit:
    """One thing that a CPU has a limited amount of. `position` is the line of the model that is blamed."""

    name: str
    label: str
    needed: float
    available: float | None
    unit: str
    code: Code
    remedy: str
    position: Position

    @property
    def fits(self) -> bool:
        return self.available is None or self.needed <= self.available


def amount(value: float | None, unit: str) -> str:
    """Returns a figure with its unit. A short time is in microseconds, so that it does not round to nothing."""
    if value is None:
        return "no limit"
    if unit == "ms" and 0 < value < 0.1:
        return f"{max(value * 1000, 0.01):.2f} µs"
    return f"{value:,.2f} ms" if unit == "ms" else f"{value:,.0f} {unit}".rstrip()


class Fit:
    """Measures a build, and compares it with a CPU. Where the controller runs diagrams, those are measured."""

    def __init__(self, made: Build, cpu: Cpu) -> None:
        build: Lowered = made.lowered
        drawn: list[UnitKey] = []
        if made.drawn and any(file.run and file.syntax == Syntax.PLCOPEN_XML for file in build.target.files):
            build, drawn = replace(build, units=made.drawn.units), list(made.drawn.diagrams)
        self.build, self.cpu = build, cpu
        self._sizes = Sizes(build)
        self._program = build.checked.units[build.checked.program]
        self._start = self._program.position or Position(build.checked.files[0], 1, 1)
        clients = build.served_clients
        with deep_recursion():
            self.scan: WorstScan = worst_scan(build, Prices(build, drawn), cpu.milliseconds)
            code = written_operations(build, drawn) * cpu.operation_bytes + len(build.units) * _UNIT_BYTES
            self.data_bytes = self._sizes.data() + clients * cpu.server_data_bytes
        self.code_bytes = code + (cpu.server_code_bytes if clients else 0)
        self.retained_bytes = self._sizes.retained()
        self.server_ms = cpu.milliseconds(WORD * cpu.server_operations * clients)
        self.worst_scan_ms = cpu.milliseconds(self.scan.operations) + self.server_ms

    @cached_property
    def limits(self) -> list[Limit]:
        return [self._time(), *self._memory(), *self._modbus(), self._depth()]

    @cached_property
    def problems(self) -> list[Diagnostic]:
        """Lists the reasons for which the build does not fit."""
        found = []
        for limit in (each for each in self.limits if not each.fits):
            needed, available = amount(limit.needed, limit.unit), amount(limit.available, limit.unit)
            message = f"{limit.label[0].lower()}{limit.label[1:]}: {needed}, and {self.cpu.name} allows {available}"
            found.append(self._diagnostic(limit.code, limit.position, message, limit.remedy))
        for position, type_name in () if self.cpu.has_64_bit else self._wide_places():
            remedy = "Use DINT, UDINT, DWORD or LREAL, or choose a CPU with 64-bit types."
            message = f"{type_name} has 64 bits, and {self.cpu.name} has no such type"
            found.append(self._diagnostic(Code.NO_64_BITS, position, message, remedy))
        return found

    @cached_property
    def warnings(self) -> list[Diagnostic]:
        """Lists what may not fit: it depends on how the build is called, or no vendor's compiler has confirmed it."""
        found, depth = structure_warnings(self.build.checked, self.build.target), self._depth()
        if depth.fits and (allowed := self.cpu.interrupt_call_depth) is not None and depth.needed > allowed:
            message = f"depth of calls: {depth.needed}, and from an interrupt {self.cpu.name} allows only {allowed}"
            remedy = "Call it from the program cycle, as the build does, or nest fewer blocks and functions."
            warning = self._diagnostic(Code.MAY_BE_TOO_DEEP, depth.position, message, remedy)
            found.append(replace(warning, is_warning=True))
        return found

    def require(self) -> None:
        if self.problems:
            raise SourceError(self.problems)

    def _diagnostic(self, code: Code, at: Position, message: str, remedy: str) -> Diagnostic:
        return Diagnostic(code, at.file, at.line, at.column, message, remedy, self.build.checked.sources.line(at))

    def _in_model(self, *positions: Position | None) -> Position:
        return next((at for at in positions if at and at.file in self.build.checked.files), self._start)

    def _time(self) -> Limit:
        lines = {at: self.cpu.milliseconds(count) for at, count in self.scan.origins.items() if isinstance(at, tuple)}
        position, remedy = self._start, "Publish less, or choose a faster CPU."
        if lines and sum(lines.values()) > self.worst_scan_ms / 4:
            file, line = max(lines, key=lambda at: lines[at])
            text = self.build.checked.sources.line(Position(file, line, 1))
            position = Position(file, line, len(text) - len(text.lstrip()) + 1)
            remedy = "This line costs most. Spread the work over several scans, or choose a faster CPU."
        share = self.cpu.communication_percent
        label = "Worst scan against the watchdog" + (f", with {share:g}% for communication" if share else "")
        cycle = self.worst_scan_ms / (1 - share / 100)
        return Limit("watchdog", label, cycle, self.cpu.watchdog_ms, "ms", Code.WATCHDOG, remedy, position)

    def _memory(self) -> Iterator[Limit]:
        def limit(name: str, label: str, needed: int, kilobytes: float | None, remedy: str, at: Position) -> Limit:
            available = None if kilobytes is None else int(kilobytes * KB)
            return Limit(name, label, needed, available, "bytes", Code.MEMORY, remedy, at)

        cpu, largest = self.cpu, self._largest_field()
        shrink = "This is the largest field. Use smaller arrays or types, or a Grid, or choose a larger CPU."
        shorten = "Put repeated code in a function or a loop, or choose a larger CPU."
        yield limit("data", "Data in work memory", self.data_bytes, cpu.memory_kb, shrink, largest)
        if cpu.code_kb is not None:
            yield limit("code", "Code in work memory, estimated", self.code_bytes, cpu.code_kb, shorten, self._start)
        else:
            blame = (shrink, largest) if self.data_bytes > self.code_bytes else (shorten, self._start)
            both = self.data_bytes + self.code_bytes
            yield limit("memory", "Data and estimated code in work memory", both, cpu.memory_kb, *blame)
        kept = [each for unit in self.build.checked.units.values() for each in unit.variables if each.retained]
        remedy = "Retain less, or choose a CPU or a firmware that retains more."
        yield limit("retained", "Retained data", self.retained_bytes, cpu.retain_kb, remedy, self._largest(kept))

    def _largest_field(self) -> Position:
        return self._largest([each for each in self._program.variables if each.section not in ("temp", "constant")])

    def _largest(self, variables: list[Variable]) -> Position:
        return self._in_model(*(each.position for each in sorted(variables, key=lambda v: -self._sizes.of(v.type))))

    def _modbus(self) -> Iterator[Limit]:
        build, available = self.build, self.cpu.registers
        in_a_block = build.target.registers == "global"  # the base is then only an offset in the requests
        first = 0 if in_a_block else build.base - build.target.first_word_register
        label = f"Modbus registers from {build.base}" if build.base else "Modbus registers"
        remedy = "Publish less, or pack cells into a Grid" + (", or choose a lower --base." if first else ".")
        tags = sorted(build.checked.tags, key=lambda tag: -register_count(tag.type))
        available = None if available is None else max(available - first, 0)
        position = self._in_model(*(tag.position for tag in tags))
        yield Limit("registers", label, build.words.count, available, "", Code.REGISTERS, remedy, position)
        clients, remedy = build.served_clients, "Give a lower --clients."
        yield Limit("clients", "Modbus clients", clients, self.cpu.clients, "", Code.REGISTERS, remedy, self._start)

    def _depth(self) -> Limit:
        chain = deepest_calls(self.build)
        position = self._in_model(*(unit.position for unit in reversed(chain) if unit))
        remedy = "This is the innermost call. Nest fewer blocks and functions."
        return Limit("call_depth", "Depth of calls", len(chain), self.cpu.call_depth, "", Code.DEPTH, remedy, position)

    def _wide_places(self) -> list[tuple[Position, str]]:
        """Lists the declarations of 64-bit fields; where there are none, the lines that compute with such values."""
        units = (*self.build.checked.units.values(), *self.build.units.values())
        declared = [(each.position, each.type) for unit in units for each in unit.variables if each.section != "temp"]
        values = ((each, value) for unit in units for each in statements(unit.body) for value in own_expressions(each))
        computed = [(node.position or each.position, node.type) for each, top in values for node in subexpressions(top)]
        wide = [
            [(at, name) for at, datatype in places if (name := _wide_name(datatype))] for places in (declared, computed)
        ]
        for places in wide:
            if own := [(at, name) for at, name in places if at and at.file in self.build.checked.files]:
                return sorted({(at.file, at.line): (at, name) for at, name in reversed(own)}.values())
        return [(self._start, name) for places in wide for _, name in places][:1]


def _wide_name(datatype: DataType) -> str | None:
    scalar = element_of(datatype)
    return scalar.name if isinstance(scalar, IntType | BitsType) and scalar.bits == 64 else None
