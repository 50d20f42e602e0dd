"""Takes a manifest apart into points: the single values that a SCADA system reads or writes."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from typing import Literal

from plcgen import protocol
from plcgen.datatypes import (
    BIT_STRINGS,
    INTEGERS,
    ArrayType,
    BlockType,
    BoolType,
    DataType,
    EnumType,
    GridType,
    IntType,
    RealType,
    ScalarType,
    StructType,
    TextType,
    describe_limits,
    register_count,
    unit_of,
)
from plcgen.frozen import replace
from plcgen.manifest import Manifest

Kind = Literal["status", "tag", "setting", "command", "argument"]
_INT, _UINT, _WORD = INTEGERS["INT"], INTEGERS["UINT"], BIT_STRINGS["WORD"]
_RESULTS = "1 done, 2 out of range, 3 no such command, 4 stopped by a fault, 5 an argument was not written"


@dataclass(frozen=True)
class Point:
    """`register` is as on the wire, counted from 0. A command's point has the `number` that is written to run it."""

    name: str
    kind: Kind
    register: int
    type: ScalarType
    doc: str = ""
    number: int | None = None

    @property
    def is_writable(self) -> bool:
        return self.kind in ("setting", "command", "argument")

    @property
    def count(self) -> int:
        return register_count(self.type)

    @property
    def is_signed(self) -> bool:
        return isinstance(self.type, EnumType) or (isinstance(self.type, IntType) and self.type.signed)

    @property
    def unit(self) -> str:
        return unit_of(self.type)

    @property
    def limits(self) -> tuple[float | None, float | None]:
        """The least and the greatest value, where the registers can hold more than the type allows."""
        match self.type:
            case IntType() if self.type.ranged or self.type.bits == 8:
                return self.type.low, self.type.high
            case RealType():
                low = None if self.type.low is None else self.type.shortest(self.type.least)
                return low, None if self.type.high is None else self.type.shortest(self.type.greatest)
            case EnumType():
                return self.type.values[0], self.type.values[-1]
            case BoolType():
                return 0, 1
        return (0, 255) if self.type == BIT_STRINGS["BYTE"] else (None, None)

    @property
    def members(self) -> str:
        members = self.type.members if isinstance(self.type, EnumType) else ()
        return ", ".join(f"{value} {name}" for name, value in members)

    @property
    def description(self) -> str:
        """All that is known of it, for a format that has no columns for limits and units."""
        limits = describe_limits(self.type) if isinstance(self.type, IntType | RealType) and self.type.ranged else ""
        action = "" if self.number is None else f"Write {self.number} to run it"
        return "; ".join(filter(None, [self.doc, action, f"{limits} {self.unit}".strip(), self.members]))


def points_of(manifest: Manifest) -> list[Point]:
    """Lists the controller's status, then the tags and settings, then the commands of the panel mailbox."""
    manifest.require_modbus("an export")
    tags = (
        point
        for tag in manifest.tag_list
        for point in _parts(Point(tag.name, "setting" if tag.setting else "tag", tag.address, _WORD, tag.doc), tag.type)
    )
    own = [*_status(manifest), *tags, *_commands(manifest)]
    return [
        replace(each, register=manifest.modbus.base + each.register, doc=" ".join(each.doc.split())) for each in own
    ]


def _status(manifest: Manifest) -> Iterator[Point]:
    yield Point("controller.heartbeat", "status", protocol.HEARTBEAT, _UINT, "Counts scans, and wraps")
    doc = "0, or the line of the model at which the program has stopped"
    yield Point("controller.fault", "status", protocol.FAULT, INTEGERS["DINT"], doc)
    for each in manifest.isolated or ():
        name = f"controller.{each.name.removesuffix(protocol.FAULT_SUFFIX)}.fault"
        doc = "0, or the line of the model at which this instance has stopped"
        yield Point(name, "status", each.address, INTEGERS["DINT"], doc)
    if isinstance(counter := manifest.modbus.refused_settings, int):
        yield Point("controller.refused_settings", "status", counter, _UINT, "Counts the values that were put back")
    reasons = "".join(f", {each.number} {each.text}" for each in manifest.refusals or ())
    yield Point("controller.command_result", "status", protocol.PANEL_RESULT, _INT, _RESULTS + reasons)


def _commands(manifest: Manifest) -> Iterator[Point]:
    doc = "Restarts the program after a fault"
    yield Point("controller.reset", "command", protocol.PANEL_COMMAND, _INT, doc, protocol.RESET_COMMAND)
    for command in manifest.command_list:
        yield Point(f"commands.{command.name}", "command", protocol.PANEL_COMMAND, _INT, command.doc, command.number)
        for each in command.arguments:
            name, register = f"arguments.{command.name}.{each.name}", protocol.PANEL_ARGUMENTS + each.offset
            doc = f"Write it before each run of {command.name}"
            yield from _parts(Point(name, "argument", register, _WORD, doc), each.type)


def _parts(whole: Point, datatype: DataType) -> Iterator[Point]:
    """Text and grids are packed, so their points are their words."""
    match datatype:
        case TextType():
            doc = "; ".join(filter(None, [whole.doc, "two bytes of UTF-8, the first in the high half"]))
            yield from _parts(replace(whole, doc=doc), ArrayType(_WORD, (datatype.words,)))
        case GridType():
            yield from _parts(replace(whole, name=f"{whole.name}.words"), datatype.storage)
        case ArrayType():
            size = register_count(datatype.element)
            for position, index in enumerate(product(*map(range, datatype.shape))):
                element = replace(whole, name=f"{whole.name}{list(index)}", register=whole.register + position * size)
                yield from _parts(element, datatype.element)
        case StructType() | BlockType():
            register = whole.register
            for member in datatype.fields:
                yield from _parts(replace(whole, name=f"{whole.name}.{member.name}", register=register), member.type)
                register += register_count(member.type)
        case _:
            yield replace(whole, type=datatype)
