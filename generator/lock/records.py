"""Lays out retained values for a controller that keeps only registers over a power cut.

A record is a run of values under one check word. It never changes once it is locked, so that what was stored stays
valid. Each revision that retains something new adds a record.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence

from msgspec import structs

from plcgen.datatypes import ArrayType, BlockType, DataType, StructType, element_of, register_count, type_to_json
from plcgen.frozen import replace
from plcgen.generator.checked import hash32
from plcgen.generator.ir.names import RetainedType
from plcgen.generator.lock.addresses import Allocator
from plcgen.generator.lock.entries import Lock
from plcgen.generator.lock.wire_types import difference, on_the_wire, wire_form
from plcgen.generator.targets import TARGETS
from plcgen.manifest import KeptValue, Record
from plcgen.placement import former_paths


def updated_records(
    records: Sequence[Record], structure: StructType | None, program: BlockType, revision: int, allocator: Allocator
) -> tuple[Record, ...]:
    """Renames and removes values in the locked records, and appends one for the rest of `structure`."""
    locked = {value.name: value for record in records for value in record.values if value.removed is None}
    declared = list(_values(structure)) if structure else []
    staying: dict[str, KeptValue] = {}
    successors: dict[str, KeptValue] = {}
    new = []
    for value in declared:
        old = next((locked[name] for name in (value.name, *former_paths(program, value.name)) if name in locked), None)
        if old:
            successors[old.name] = value
        if old and old.shape == value.shape and not difference(old.type, value.type, value.name):
            staying[old.name] = structs.replace(old, name=value.name, type=on_the_wire(value.type))
        else:
            new.append(structs.replace(value, type=on_the_wire(value.type)))

    def as_it_is_now(value: KeptValue) -> KeptValue:
        if value.removed is None and value.name in staying:
            return staying[value.name]
        # With more or fewer instances the tags stay, and an earlier revision's values are read by the tags' names.
        successor = successors.get(value.name)
        name = successor.name if successor and not difference(value.type, successor.type, value.name) else value.name
        return structs.replace(value, name=name, removed=revision if value.removed is None else value.removed)

    updated = tuple(structs.replace(each, values=tuple(map(as_it_is_now, each.values))) for each in records)
    if not new or not structure:
        return updated
    count = sum(math.prod(each.shape) * register_count(each.type) for each in new)
    if records:
        new = list(_packed(new))
        layout: object = [records[-1].check_start, [(each.name, wire_form(each.type), each.shape) for each in new]]
    else:
        layout = [[each.name, type_to_json(_as_released(each.type))] for each in structure.fields]
    # Not zero, so that wiped registers fail the check; from the layout, so that another program's do.
    check_start = hash32(layout) % 65520 + 1
    return (*updated, Record(allocator.large(count + 1), count, check_start, tuple(new), revision))


def _values(
    structure: StructType, prefix: str = "", offset: int = 0, shape: tuple[int, ...] = (), strides: tuple[int, ...] = ()
) -> Iterator[KeptValue]:
    """Yields each retained field, also those of blocks, where it lies when the whole structure is encoded."""
    for field in structure.fields:
        if isinstance(inner := element_of(field.type), RetainedType):
            lengths = field.type.shape if isinstance(field.type, ArrayType) else ()
            holes = f"[{', '.join('{}' for _ in lengths)}]" if lengths else ""
            steps = _strides(lengths, register_count(inner))
            yield from _values(inner, f"{prefix}{field.name}{holes}.", offset, shape + lengths, strides + steps)
        else:
            yield KeptValue(prefix + field.name, field.type, offset, shape, strides)
        offset += register_count(field.type)


def _packed(values: Sequence[KeptValue]) -> Iterator[KeptValue]:
    offset = 0
    for value in values:
        size = register_count(value.type)
        yield structs.replace(value, offset=offset, strides=_strides(value.shape, size))
        offset += math.prod(value.shape) * size


def _strides(shape: tuple[int, ...], size: int) -> tuple[int, ...]:
    return tuple(size * math.prod(shape[axis + 1 :]) for axis in range(len(shape)))


def _as_released(datatype: DataType) -> DataType:
    """Returns the type under the names that stored check words were made from. With others, values would be lost."""
    if isinstance(datatype, ArrayType):
        return replace(datatype, element=_as_released(datatype.element))
    if not isinstance(datatype, RetainedType):
        return datatype
    fields = tuple(replace(field, type=_as_released(field.type)) for field in datatype.fields)
    return StructType(f"{datatype.name}'{datatype.number}", fields)


def storable(lock: Lock) -> Lock:
    """Leaves out a last record that fits no controller's registers, so that it does not use up addresses."""
    room = max(each.register_range.stop - each.base for each in TARGETS.values() if each.retains_in_registers)
    return structs.replace(lock, records=tuple(each for each in lock.records if each.span.stop <= room))
