"""A new value for a setting, as every kind of controller takes it."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from typing import Any

from msgspec import Struct

from plcgen.controller.codec import decode, encode
from plcgen.controller.interface import UnknownName
from plcgen.controller.paths import Steps, descend, path_of, steps_of
from plcgen.datatypes import ArrayType, DataType, StructType, register_count
from plcgen.errors import CommandRefused, suggestion
from plcgen.values import accept, non_finite_allowed


def setting_at(settings: Mapping[str, DataType], path: str) -> str | None:
    """Gives the name of the setting that the path is, or is a part of."""
    steps = steps_of(path)
    return next(filter(settings.__contains__, (path_of(steps[:end]) for end in range(1, len(steps) + 1))), None)


class Part(Struct, frozen=True):
    """A `setting`, or the part of it that `steps` lead to. That starts `offset` registers into it."""

    setting: str
    steps: Steps
    type: DataType
    offset: int

    @classmethod
    def at(cls, settings: Mapping[str, DataType], path: str, inputs: Collection[str] = ()) -> Part:
        """Raises UnknownName. It suggests one of the `inputs` too, for a controller that can set those."""
        if (name := setting_at(settings, path)) is None:
            kinds = "input or setting" if inputs else "setting"
            raise UnknownName(f"there is no {kinds} '{path}'. {suggestion(path, [*inputs, *settings])}")
        steps = steps_of(path)[len(steps_of(name)) :]
        datatype, offset = settings[name], 0
        for step in steps:
            if (found := _parts(datatype).get(step)) is None:
                raise UnknownName(f"there is no setting '{path}': {name} has no such part.")
            datatype, offset = found[0], offset + found[1]
        return cls(name, steps, datatype, offset)


def _parts(datatype: DataType) -> dict[str | int, tuple[DataType, int]]:
    """Gives the type and the offset of each member, element or row."""
    parts: dict[str | int, tuple[DataType, int]] = {}
    if isinstance(datatype, ArrayType):
        row = ArrayType(datatype.element, datatype.shape[1:]) if datatype.shape[1:] else datatype.element
        return {index: (row, index * register_count(row)) for index in range(datatype.shape[0])}
    offset = 0
    for field in datatype.fields if isinstance(datatype, StructType) else ():
        parts[field.name] = field.type, offset
        offset += register_count(field.type)
    return parts


class Change(Part, frozen=True):
    """A part of a setting, with the `registers` of a value that is within its limits."""

    registers: list[int]

    @classmethod
    def of(cls, settings: Mapping[str, DataType], path: str, given: object, inputs: Collection[str] = ()) -> Change:
        """Raises UnknownName, or CommandRefused unless the setting can take the value."""
        part = Part.at(settings, path, inputs)
        try:
            with non_finite_allowed(False):
                value = accept(part.type, given)
        except ValueError as error:
            raise CommandRefused(f"{path} was not changed: {error}") from None
        return cls(part.setting, part.steps, part.type, part.offset, encode(part.type, value))

    @property
    def path(self) -> str:
        return path_of((*steps_of(self.setting), *self.steps))

    @property
    def value(self) -> Any:
        return decode(self.type, self.registers)

    def applied_to(self, whole: Any) -> Any:
        """Gives the setting's new plain value. It alters `whole`, which is the old one."""
        if not self.steps:
            return self.value
        descend(whole, self.steps[:-1])[self.steps[-1]] = self.value
        return whole
