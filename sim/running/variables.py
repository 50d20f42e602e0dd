"""Finds variables by their paths."""

from __future__ import annotations

import itertools
import re
from collections.abc import Callable, Iterator
from typing import Any

from plcgen.errors import PlcgenError, suggestion
from plcgen.frozen import replace
from plcgen.sim import datatypes as dt
from plcgen.sim.datatypes import DataType, Field, Record
from plcgen.sim.dialects import DIALECTS
from plcgen.sim.running import pointers, values
from plcgen.sim.running.addresses import AREA_SIZE, AREAS, locate
from plcgen.sim.running.image import Image

_STEP = re.compile(
    r'\s*(?:\.\s*#?(?:"(?P<quoted>[^"]+)"|(?P<name>[^.\[\]"^]+))|(?P<caret>\^)|\[(?P<indices>[-+0-9,\s]{1,200})\])\s*'
)
_BIT = re.compile(r"(?:%X)?([0-9]{1,2})", re.IGNORECASE)


class Variable:
    """A handle on one variable. Arrays are nested lists, structures and instances dicts, TIME is int ms."""

    def __init__(self, path: str, field: Field, memory: bytearray) -> None:
        self.path = path
        self.type_name = field.type.name
        self._field = field
        self._memory = memory
        self._read = values.reader(field.type, field.big_endian) if field.bit is None else values.field_reader(field)
        self._offset = field.offset

    def get(self) -> Any:
        return self._read(self._memory, self._offset)

    def set(self, value: Any) -> None:
        """Raises PlcgenError, and changes nothing, when the value does not fit. A dict may name only some fields."""
        values.apply(self._memory, self.patches(value))

    def patches(self, value: Any) -> list[values.Patch]:
        if self._field.constant:
            raise PlcgenError(f"{self.path} is a constant, and cannot be written.")
        return values.patches(self._field, 0, value, self.path)

    @property
    def holds_time(self) -> bool:
        """Whether it is a duration, or an array of them."""
        datatype = self._field.type
        while isinstance(datatype, dt.Array):
            datatype = datatype.element
        return isinstance(datatype, dt.Elementary) and datatype.category is dt.Category.DURATION

    @property
    def size(self) -> int:
        """In bytes."""
        return self._field.type.size

    @property
    def identity(self) -> tuple[int, int, int | None]:
        """Returns a key that is the same for every path to this variable."""
        return self._offset, self._field.type.size, self._field.bit


def placed(field: Field, base: int) -> Field:
    return field if field.absolute else replace(field, offset=base + field.offset, absolute=True)


def find(image: Image, memory: bytearray, path: str) -> tuple[Field, bool]:
    """Returns the variable at that path, and whether its place is fixed: an in-out's is not. Raises PlcgenError."""
    if path.strip().startswith("%"):
        try:
            return locate(path.strip(), DIALECTS[image.dialect]), True
        except ValueError as error:
            raise PlcgenError(f"{error}.") from None
    text, position, is_fixed = f".{path}", 0, True
    current: Field | None = None
    while position < len(text):
        if not (step := _STEP.match(text, position)):
            raise PlcgenError(f"'{path}' is not the path of a variable. Write it like a.b[3] or m[1,2].")
        before, position = text[1:position], step.end()
        if current is not None and step["caret"]:
            current, is_fixed = _pointee(image, memory, current, before), False
        elif current is not None and step["indices"]:
            current = _element(current, step["indices"], before)
        else:
            name = (step["quoted"] or step["name"]).strip()
            current = _root(image, name, text[position:]) if current is None else _member(current, name, before)
        if getattr(current.type, "category", None) is dt.Category.REFERENCE:
            is_fixed = False
            if _is_bound(memory, current):
                current = _pointee(image, memory, current, text[1:position])
        if isinstance(current.type, dt.OpenArray | dt.Variant):
            raise PlcgenError(f"{text[1:position]} only refers to another variable: name that one.")
        if current.by_reference:
            target = int.from_bytes(memory[current.offset : current.offset + 4], "little")
            current, is_fixed = replace(current, offset=target, by_reference=False), False
    assert current is not None
    return current, is_fixed


def _is_bound(memory: bytearray, reference: Field) -> bool:
    """A reference that refers to nothing reads as 0."""
    return any(memory[reference.offset : reference.offset + reference.type.size])


def _pointee(image: Image, memory: bytearray, holder: Field, path: str) -> Field:
    if not isinstance(holder.type, dt.Elementary) or holder.type not in image.targets:
        raise PlcgenError(f"{path} is {holder.type.name}, and no pointer that the program follows.")
    pointer, target = int.from_bytes(memory[holder.offset : holder.offset + 8], "little"), image.targets[holder.type]
    if not 0 <= (offset := pointers.offset_of(pointer)) <= len(memory) - target.size:
        raise PlcgenError(f"{path} is null or stray, so it has no value.")
    return Field(holder.name, target, offset, absolute=True)


def _root(image: Image, name: str, rest: str) -> Field:
    own = image.main.type.fields if image.main and isinstance(image.main.type, Record) else {}
    local, outer = own.get(name.upper()), image.aliases.get(name.upper())
    if image.main and local and not (outer and rest.startswith(".") and not isinstance(local.type, Record)):
        return placed(local, image.main.offset)
    if outer:
        return outer
    known = [each.name for each in (*own.values(), *image.aliases.values()) if not each.name.startswith("__")]
    raise PlcgenError(f"There is no variable '{name}'. {suggestion(name, dict.fromkeys(known))}")


def _member(owner: Field, name: str, path: str) -> Field:
    datatype = owner.type
    if isinstance(datatype, dt.Elementary) and datatype.is_integral and (bit := _BIT.fullmatch(name)):
        if (number := int(bit[1])) < datatype.bits:
            byte = datatype.size - 1 - number // 8 if owner.big_endian else number // 8
            return replace(owner, type=dt.BOOL, offset=owner.offset + byte, bit=number % 8)
    if not isinstance(datatype, Record):
        raise PlcgenError(f"{path} is {datatype.name}, which has no '{name}'.")
    if (found := datatype.fields.get(name.upper())) is None:
        raise PlcgenError(
            f"{path} has no '{name}'. {suggestion(name, [each.name for each in values.visible_fields(datatype)])}"
        )
    return replace(placed(found, owner.offset), constant=found.constant or owner.constant)


def _element(array: Field, indices: str, path: str) -> Field:
    datatype, offset = array.type, array.offset
    for text in indices.split(","):
        if not isinstance(datatype, dt.Array):
            raise PlcgenError(f"{path} is {array.type.name}, which does not take the index [{indices}].")
        low, high = datatype.bounds[0]
        if not re.fullmatch(r"[-+]?[0-9]+", text.strip()) or not low <= int(text) <= high:
            raise PlcgenError(f"{path} has no index '{text.strip()}': its bounds are {low}..{high}.")
        datatype = values.row(datatype)
        offset += (int(text) - low) * datatype.size
    return replace(array, type=datatype, offset=offset)


def parts(path: str, field: Field) -> Iterator[tuple[str, Field]]:
    """Yields the members of a structure or the elements of an array, each with its path and its place."""
    datatype = field.type
    if isinstance(datatype, Record):
        for member in values.visible_fields(datatype):
            yield f"{path}.{quoted(member.name)}".lstrip("."), placed(member, field.offset)
    elif isinstance(datatype, dt.Array):
        indices = itertools.product(*(range(low, high + 1) for low, high in datatype.bounds))
        for number, index in enumerate(indices):
            element = Field("", datatype.element, field.offset + number * datatype.element.size, absolute=True)
            yield f"{path}[{','.join(map(str, index))}]", element


def quoted(name: str) -> str:
    return f'"{name}"' if re.search(r"[.\[\]]", name) else name


def leaves(path: str, field: Field) -> Iterator[tuple[str, Field]]:
    """Structures and instances are opened; an array is one entry."""
    if isinstance(field.type, Record):
        for part in parts(path, field):
            yield from leaves(*part)
    else:
        yield path, field


def instances(path: str, field: Field) -> Iterator[tuple[str, str]]:
    """Yields the path and the type's name of each record at or under a path, also in arrays."""
    if isinstance(field.type, Record):
        yield path, field.type.name
    if isinstance(dt.innermost(field.type), Record):
        for part in parts(path, field):
            yield from instances(*part)


def inputs(image: Image) -> Iterator[str]:
    """Yields the inputs of the programs or of the block that is run, and their variables and the globals at %I."""
    area = range(AREAS["I"], AREAS["I"] + AREA_SIZE)
    for root, held in image.roots:
        for path, field in parts(root, held) if isinstance(held.type, Record) else [(root, held)]:
            if field.offset in area or (field.section == "input" and held.section == "static"):
                yield path
            else:
                yield from (name for name, _ in search(path, field, lambda each: each.is_unlinked_input))


def unlinked_inputs(image: Image) -> list[Field]:
    """Lists the variables that are declared AT %I*, in all instances."""
    return [field for root in image.roots for _, field in search(*root, lambda each: each.is_unlinked_input)]


def contains(datatype: DataType, test: Callable[[Field], bool]) -> bool:
    pending, seen = [datatype], set()
    while pending:
        if isinstance(inner := dt.innermost(pending.pop()), Record) and inner not in seen:
            seen.add(inner)
            if any(map(test, inner.fields.values())):
                return True
            pending += [each.type for each in inner.fields.values()]
    return False


def search(path: str, field: Field, test: Callable[[Field], bool]) -> Iterator[tuple[str, Field]]:
    """Yields the outermost variables that pass the test."""
    if test(field):
        yield path, field
    elif contains(field.type, test):
        for part in parts(path, field):
            yield from search(*part, test)


def _is_kind_of(datatype: DataType | None, name: str) -> bool:
    return datatype is not None and (datatype.name == name or _is_kind_of(getattr(datatype, "base", None), name))


def instance_at(image: Image, offset: int, type_name: str) -> str | None:
    """Returns the path of the instance of that block at that place."""
    pending = list(image.roots)
    while pending:
        path, field = pending.pop()
        if not field.offset <= offset < field.offset + max(field.type.size, 1):
            continue
        if field.offset == offset and _is_kind_of(field.type, type_name):
            return path
        if isinstance(dt.innermost(field.type), Record):
            pending += parts(path, field)
    return None
