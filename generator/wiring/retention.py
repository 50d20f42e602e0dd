"""Keeps the logic's retained structure over a power cycle: as a RETAIN variable, or else in memory words."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from itertools import islice

from plcgen.datatypes import ArrayType, BlockType, Field, StructType
from plcgen.frozen import replace
from plcgen.generator.frontend.places import array_element
from plcgen.generator.ir import nodes as ir
from plcgen.generator.ir.build import member, negated, number
from plcgen.generator.ir.constants import assign_plain
from plcgen.generator.ir.names import Added
from plcgen.generator.ir.nodes import BOOL, RETAINED, TRUE, WORD, Assign, BlockCall, Body, Expr, If, Var, Variable
from plcgen.generator.ir.operators import Op
from plcgen.generator.support.retained_words import decode_retained, encode_retained, storage_models
from plcgen.generator.wiring.layers import Layer
from plcgen.generator.wiring.memory_words import MemoryWords
from plcgen.generator.wiring.splicing import SPLICED, Splicer, field_of
from plcgen.generator.wiring.word_coding import Address, Coder, binary
from plcgen.manifest import KeptValue, Record
from plcgen.placement import fields_along
from plcgen.values import default_value


def retention_layer(splicer: Splicer, structure: StructType, words: MemoryWords, *, is_locked: bool) -> Layer:
    """Returns the structure's variable, and where the target needs them, the calls that restore and save it."""
    values = Variable(RETAINED, structure, "static", retained=not words.retained)
    pins = ((RETAINED, values.reference),)
    if not words.retained:
        return Layer((values,), pins=pins)
    restored = Variable(Added("restored"), BOOL, "static")
    variables: tuple[Variable, ...] = ()
    instances: tuple[Variable, ...] = ()
    first_scan: Body = (Assign(restored.reference, TRUE),)
    every_scan: Body = ()
    for position, record in enumerate(words.records):
        if all(each.removed is not None for each in record.values):
            continue
        suffix, size = f"_{record.added}" if position else "", record.count + 1
        restore_type, save_type = _storage_blocks(splicer, structure, record, is_locked)
        restore = Variable(Added(f"restore{suffix}"), restore_type, "static")
        save = Variable(Added(f"save{suffix}"), save_type, "static")
        kept = Variable(
            Added(f"kept{suffix}"), ArrayType(WORD, (size,)), "static", doc="The retained values as registers"
        )
        mirror = words.mirror(kept, words.base + record.address, read=range(size), written=range(size))
        passed = (("kept", kept.reference), ("retained", values.reference))
        variables, instances = (*variables, *mirror.variables), (*instances, restore, save)
        first_scan += (*mirror.before, BlockCall(restore.reference, passed))
        every_scan += (BlockCall(save.reference, passed), *mirror.after)
    variables = (values, *variables, restored, *instances)
    return Layer(variables, (If(negated(restored.reference), first_scan),), every_scan, pins)


def with_cold_reset(commands: Layer, structure: StructType) -> Layer:
    """Returns the layer that takes commands, with the stores of a cold reset after it has taken one."""
    assert commands.is_cold_reset is not None
    stores = assign_plain(Var(RETAINED, type=structure), default_value(structure))
    return replace(commands, before=(*commands.before, If(commands.is_cold_reset, (ir.Comment("Cold reset"), *stores))))


def _storage_blocks(splicer: Splicer, structure: StructType, record: Record, is_locked: bool) -> list[BlockType]:
    """Returns the blocks that restore and save one record. Without a lock file, that is the whole structure."""
    restore_model, save_model = storage_models(record.count, record.check_start)
    kept, values = field_of(save_model, "kept"), Var("retained", type=structure)

    def for_each_value(code: Callable[[Expr, Address, Expr], Body]) -> Body:
        if not is_locked:
            return code(kept, Address(0), values)
        live = (each for each in record.values if each.removed is None)
        return tuple(step for each in live for step in _in_each_instance(values, each, partial(code, kept)))

    decoding, encoding = for_each_value(Coder(splicer).decode), for_each_value(Coder(splicer).encode_into)
    pins, in_outs = [Field("retained", structure)], {"kept", "retained"}
    return [
        splicer.block(restore_model, pins, in_outs=in_outs, hooks={decode_retained: decoding}),
        splicer.block(save_model, pins, in_outs=in_outs, hooks={encode_retained: encoding}),
    ]


def _in_each_instance(structure: Expr, value: KeptValue, code: Callable[[Address, Expr], Body]) -> Body:
    """Returns the code for a retained field, inside a loop for each array of blocks on the way to it."""
    counters = [ir.new_local(f"instance_{axis}" if axis else "instance", ir.DINT) for axis in range(len(value.shape))]
    place, unused = structure, iter(counters)
    for (_, field), step in zip(fields_along(structure.type, value.name), value.name.split("."), strict=True):
        place = member(place, field)
        if dimensions := step.count("{}"):
            place = array_element(place, list(islice(unused, dimensions)), SPLICED)
    terms = (binary(Op.MULTIPLY, each, number(stride)) for each, stride in zip(counters, value.strides, strict=True))
    body = code(Address(value.offset, tuple(terms)), place)
    for counter, length in reversed(list(zip(counters, value.shape, strict=True))):
        body = (ir.For(counter, number(0), number(length), 1, body),)
    return body
