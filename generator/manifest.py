"""Describes a build in its manifest. `plcgen.manifest` has the schema."""

from __future__ import annotations

import json
from bisect import bisect_right
from collections.abc import Iterator
from typing import Any

from msgspec import UNSET, Struct, UnsetType, structs

from plcgen import manifest as schema
from plcgen import protocol
from plcgen.datatypes import ArrayType, BlockType, DataType, Field, StructType, TextType
from plcgen.externs import existing_of
from plcgen.faults import isolated_paths
from plcgen.frozen import replace
from plcgen.generator.analysis.findings import Finding
from plcgen.generator.existing_text import ExistingText
from plcgen.generator.frontend.externs import pins_of
from plcgen.generator.frontend.isolation import fault_output
from plcgen.generator.frontend.published_blocks import copy_name, copy_type, is_published_block
from plcgen.generator.ir.names import ExistingType, Name, VendorType
from plcgen.generator.ir.nodes import BOOL, COMMAND, FAULT, REFUSAL, REFUSED, RETAINED, Assign, Const, Statement
from plcgen.generator.lowered import Lowered
from plcgen.generator.lowering import supervisor
from plcgen.generator.lowering.layout import WORDS, is_flattened
from plcgen.generator.lowering.timers import bound_output
from plcgen.generator.start_values import start_values
from plcgen.generator.tags import REFUSED_SETTINGS
from plcgen.generator.targets.description import File
from plcgen.generator.wiring.global_variables import global_inputs
from plcgen.generator.wiring.layers import LOGIC
from plcgen.generator.wiring.program import WIRING
from plcgen.generator.wiring.setting_variables import SETTINGS
from plcgen.generator.wiring.start_values import MARK, mark_of
from plcgen.placement import former_paths

NAME = schema.FILE_NAME


class Written(Struct, frozen=True):
    path: str
    file: File
    content: bytes
    statements: dict[int, Statement]


def describe(build: Lowered, written: list[Written], existing: ExistingText) -> dict[str, Any]:
    checked, registers = build.checked, build.registers
    program = checked.units[checked.program]
    inputs = {each.name: each for each in program.variables if each.section == "input" and isinstance(each.name, str)}
    return schema.Manifest(
        name=build.name,
        program=checked.program.name,
        doc=program.doc,
        target=build.target.name,
        dialect=build.target.dialect.name,
        cpu=build.options.cpu,
        layout_hash=registers.layout_hash,
        build_id=build.build_id,
        model_hash=build.model_hash,
        cycle_ms=build.options.cycle_ms,
        prefix=build.options.prefix,
        fbd=build.options.fbd,
        testbench=bool(build.options.testbench),
        persistent=_Variables(build).persistent() if build.options.persistent else UNSET,
        native=build.options.native or UNSET,
        opc_ua=build.options.opc_ua or UNSET,
        sources=tuple(build.source_names),
        files=tuple(described_file(each.path, each.file, each.content) for each in written),
        modbus=schema.ModbusMap(
            base=build.base,
            port=build.options.port,
            clients=build.options.clients,
            registers=registers.size,
            argument_registers=registers.argument_registers,
            reads_mid_scan=build.target.reads_mid_scan,
            pages=tuple(schema.Page(page.address, page.count) for page in registers.pages),
            refused_settings=next((tag.address for tag in registers.tags if tag.name == REFUSED_SETTINGS), UNSET),
        ),
        tag_list=tuple(_tags(build)),
        isolated=tuple(_isolated(build)) or UNSET,
        command_list=tuple(_commands(build)),
        refusals=tuple(schema.Refusal(number, text) for text, number in checked.refusals.items()) or UNSET,
        input_list=tuple(
            schema.Input(name, each.type, each.doc, tuple(build.io.get(name, ()))) for name, each in inputs.items()
        ),
        io_list=build.symbol_list if build.symbols else UNSET,
        io=tuple(_channels(build)) or UNSET,
        variables=tuple(_Variables(build).entries()),
        setting_variables=tuple(_Variables(build).settings()) or UNSET,
        retained_registers=tuple(_retained_registers(build)),
        guards=tuple(_guards(build, written)),
        overflows=tuple(_overflows(build, written)) or UNSET,
        lines={each.path: _lines(build, each) for each in written if each.statements},
        view=checked.view,
        pins=UNSET if build.options.modbus else _Variables(build).pins(),
        existing=_existing(build, existing),
        retained_records=build.words.records if build.words.records and checked.stored_lock else UNSET,
        fixed_registers={tag.name: tag.register for tag in checked.lock.tags if tag.register and tag.removed is None}
        or UNSET,
        history=_history(build) if checked.stored_lock else UNSET,
        start_values=_Variables(build).start_values() if build.options.start_values else UNSET,
    ).to_dict()


def described_file(path: str, file: File, content: bytes) -> schema.BuildFile:
    return schema.BuildFile(path, file.purpose, file.run, schema.content_hash(content), file.in_project or UNSET)


def _existing(build: Lowered, text: ExistingText) -> schema.ExistingCode | UnsetType:
    inputs = global_inputs(build.checked, build.target)
    code = schema.ExistingCode(tuple(text.names), tuple(text.missing), tuple(text.copies), inputs)
    return code if text.names or text.copies or inputs else UNSET


def encode(data: dict[str, Any]) -> bytes:
    """One line for each item of a list, so that a change reads well in a diff."""

    def dump(value: Any) -> str:
        return json.dumps(value, ensure_ascii=True)

    def entry(value: Any) -> str:
        if isinstance(value, list) and value:
            return "[\n" + ",\n".join(f"    {dump(item)}" for item in value) + "\n  ]"
        if isinstance(value, dict) and value:
            return "{\n" + ",\n".join(f"    {dump(key)}: {dump(item)}" for key, item in value.items()) + "\n  }"
        return dump(value)

    return ("{\n" + ",\n".join(f"  {dump(key)}: {entry(value)}" for key, value in data.items()) + "\n}\n").encode()


def _tags(build: Lowered) -> Iterator[schema.Tag]:
    for tag in build.registers.tags:
        if tag.name in build.checked.published:
            is_setting = tag.name in build.checked.settings
            yield schema.Tag(tag.name, tag.type, tag.address, tag.retained, tag.doc, is_setting or UNSET)


def _isolated(build: Lowered) -> Iterator[schema.Tag]:
    for tag in (each for each in build.registers.tags if each.name.endswith(protocol.FAULT_SUFFIX)):
        yield schema.Tag(tag.name, tag.type, tag.address, doc=tag.doc)


def _commands(build: Lowered) -> Iterator[schema.Command]:
    for command in build.commands:
        arguments = tuple(schema.Argument(each.name, each.type, offset) for each, offset in command.offsets)
        yield schema.Command(command.name, command.number, command.doc, arguments)


def _channels(build: Lowered) -> Iterator[schema.Channel]:
    for symbol in build.symbols:
        channel = symbol.channel
        yield schema.Channel(channel.name, build.name_of(symbol), channel.type_name, symbol.address, channel.comment)


def _lines(build: Lowered, written: Written) -> dict[int, tuple[int, int]]:
    numbers = {file: number for number, file in enumerate(build.checked.files)}
    positions = ((line, statement.position) for line, statement in written.statements.items())
    return {line: (numbers[at.file], at.line) for line, at in positions if at and at.file in numbers}


def _fault_at(build: Lowered, finding: Finding) -> int:
    return build.checked.files.index(finding.file) * protocol.FAULT_FILE + finding.line


def _overflows(build: Lowered, written: list[Written]) -> Iterator[schema.Overflow]:
    """The simulator reports the line on which a statement starts, also for an overflow in one of its later lines."""
    places = (place for each in written for place in _lines(build, each).values())
    starts = sorted({0, *(source * protocol.FAULT_FILE + line for source, line in places)})
    for overflow in build.checked.overflows:
        if start := starts[bisect_right(starts, _fault_at(build, overflow)) - 1]:
            yield schema.Overflow(start, overflow.cause)


def _guards(build: Lowered, written: list[Written]) -> Iterator[schema.Guard]:
    causes: dict[int, list[str]] = {}
    for guard in build.checked.guards:
        causes.setdefault(_fault_at(build, guard), []).append(guard.violation)
    for each in (each for each in written if each.file.run):
        for line, statement in each.statements.items():
            if isinstance(statement, Assign) and statement.target == FAULT and isinstance(statement.value, Const):
                if found := causes.pop(int(statement.value.value), None):
                    yield schema.Guard(int(statement.value.value), "; or ".join(dict.fromkeys(found)), each.path, line)


def _retained_registers(build: Lowered) -> Iterator[schema.LocatedValue]:
    own = {field.name: field.type for field in build.checked.program.fields if field.retained}
    for record in build.words.records:
        for each in (each for each in record.values if each.name in own and each.removed is None):
            yield schema.LocatedValue(each.name, own[each.name], record.address + each.offset)


def _history(build: Lowered) -> schema.History:
    lock = build.checked.lock
    return schema.History(
        lock.revisions,
        {each.name: each.added for each in lock.tags if each.added and each.removed is None},
        {each.name: each.added for each in lock.commands if each.added and each.removed is None},
        {each.name: r.added for r in lock.records for each in r.values if r.added and each.removed is None},
        tuple(
            schema.RemovedTag(tag.name, tag.type, address, tag.added, tag.removed or 0)
            for tag, address in build.registers.removed
        ),
        tuple(
            schema.RemovedValue(each.name, record.added, each.removed)
            for record in lock.records
            for each in record.values
            if each.removed is not None
        ),
    )


class _Place(Struct, frozen=True):
    """A generated variable. `type` is what names its members."""

    path: str
    shape: tuple[int, ...]
    type: DataType


class _Variables:
    def __init__(self, build: Lowered) -> None:
        self._build = build
        self._wiring = _Place(build.target.wiring_instance.format(wiring=build.wiring), (), WIRING)

    def pins(self) -> dict[str, str]:
        """Returns the paths through which a build without Modbus takes commands and shows its fault."""
        logic = self._member(self._wiring, LOGIC)
        places = {
            "command": self._member(self._wiring, COMMAND.name),
            "refused": self._member(self._wiring, REFUSED.name),
        }
        if self._build.checked.refusals:
            places["refusal"] = self._member(self._wiring, REFUSAL.name)
        if self._build.checked.guards:
            places["fault"] = self._member(logic, FAULT.name)
        for path in isolated_paths(self._build.checked.program):
            places[path + protocol.FAULT_SUFFIX] = self._member(logic, fault_output(path))
        for command in self._build.commands:
            for parameter, pin in zip(command.parameters, command.pins, strict=True):
                places[f"{command.name}.{parameter.name}"] = self._member(logic, pin.name)
        return {name: place.path for name, place in places.items()}

    def start_values(self) -> schema.StartValues | UnsetType:
        start = start_values(self._build.checked.program, self._build.options.start_values)
        if not start.leaves:
            return UNSET
        mark = mark_of(start, self._member(self._wiring, RETAINED).type)
        return schema.StartValues(self._member(self._wiring, MARK).path, mark, start.leaves)

    def entries(self) -> Iterator[schema.Variable]:
        build, wiring = self._build, self._wiring
        outer = self._member(wiring, LOGIC)
        inner = self._member(outer, supervisor.LOGIC) if build.checked.is_wrapped else outer
        kept = self._member(wiring, RETAINED) if build.retained else None
        for field in build.checked.program.fields:
            if is_published_block(field):
                yield from self._published_block(field, outer, inner, kept)
                continue
            shown = self._field(field, "", (), outer if field.direction != "private" else inner, kept, False)
            if field.direction != "out" or inner is outer:
                yield from shown
                continue
            held = self._field(field, "", (), inner, kept, False)  # a supervisor's outputs are copies
            for entry, own in zip(shown, held, strict=True):
                yield entry if entry == own else structs.replace(entry, original=own.path)

    def _published_block(
        self, field: Field, outer: _Place, inner: _Place, kept: _Place | None
    ) -> Iterator[schema.Variable]:
        """Its outputs are shown from their copies."""
        copies = {}
        if datatype := copy_type(field):
            found = self._field(replace(field, type=datatype), "", (), outer, None, False, copy_name(field))
            copies = {each.name: each for each in found}
        for own in self._field(field, "", (), inner, kept, False):
            copy = copies.pop(own.name, None)
            yield structs.replace(copy, original=own.path) if copy else own

    def settings(self) -> Iterator[schema.Variable]:
        """Yields the variables that clients write to change the settings, if the build has such."""
        if any(each.name == SETTINGS for each in self._build.units[WIRING].variables):
            holder = self._member(self._wiring, SETTINGS)
            assert isinstance(holder.type, StructType)
            for field in holder.type.fields:
                yield from self._field(field, "", (), holder, None, False)

    def persistent(self) -> dict[str, str]:
        places = (self._member(self._wiring, each.name) for each in self._build.persistent)
        names = self._build.names
        return {at.path: names.unit(at.type) if isinstance(at.type, StructType) else "DWORD" for at in places}

    def _member(self, owner: _Place, name: Name) -> _Place:
        if owner.type == WIRING:
            for variable in (each for each in self._build.persistent if each.name == name and each.address):
                return _Place(variable.address.replace('"', ""), (), variable.type)
        assert isinstance(owner.type, BlockType | StructType | TextType)
        members = owner.type.fields if isinstance(owner.type, ExistingType) else self._build.units[owner.type].variables
        datatype = next(each.type for each in members if each.name == name)
        return _Place(f"{owner.path}.{self._build.names.variable(owner.type, name)}", owner.shape, datatype)

    def _element(self, array: _Place) -> _Place:
        datatype = array.type
        assert isinstance(datatype, ArrayType)
        shape = (datatype.count,) if is_flattened(datatype, self._build.target.dialect) else datatype.shape
        return _Place(f"{array.path}[{_holes(shape)}]", array.shape + shape, datatype.element)

    def _field(
        self,
        field: Field,
        prefix: str,
        shape: tuple[int, ...],
        owner: _Place,
        kept: _Place | None,
        retained: bool,
        held_as: Name | None = None,
    ) -> Iterator[schema.Variable]:
        """`kept` is the retained structure of the block `owner`, if it has one. `held_as` names the field's copy."""
        name, datatype, retained = prefix + field.name, field.type, retained or field.retained
        is_kept = (
            kept and isinstance(kept.type, StructType) and any(each.name == field.name for each in kept.type.fields)
        )
        kept = self._member(kept, field.name) if kept and is_kept else None
        place = kept if kept and field.retained else self._member(owner, held_as or field.name)
        if isinstance(place.type, VendorType) and not isinstance(place.type, ExistingType):
            bound = self._build.target.dialect.binds_timer_output
            place = self._member(owner, bound_output(field.name)) if bound else replace(place, path=f"{place.path}.Q")
            name, datatype = f"{name}.Q", BOOL
        if isinstance(datatype, ArrayType):
            name, shape, datatype = f"{name}[{_holes(datatype.shape)}]", shape + datatype.shape, datatype.element
            place, kept = self._element(place), kept and self._element(kept)
            place = self._member(place, WORDS) if isinstance(datatype, TextType) else place
        if isinstance(datatype, StructType | BlockType):
            for member in (
                pins_of(datatype) if isinstance(datatype, BlockType) and existing_of(datatype) else datatype.fields
            ):
                yield from self._field(member, f"{name}.", shape, place, None if retained else kept, retained)
        else:
            was = tuple(former_paths(self._build.checked.program, name)) if retained else ()
            yield schema.Variable(name, shape, datatype, retained, place.path, place.shape, was=was or UNSET)


def _holes(shape: tuple[int, ...]) -> str:
    return ", ".join("{}" for _ in shape)
