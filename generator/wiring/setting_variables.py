"""Lets an HMI or an OPC UA client change the settings, by writing a structure of plain variables.

The logic never reads that structure. Its proofs rely on the limits, so it gets only values that have been checked:

    candidate := settings.delay;
    IF candidate <> retained.delay THEN
        ...                             check it, then take it, or put retained.delay back
    END_IF;
"""

from __future__ import annotations

from plcgen.datatypes import ArrayType, BlockType, DataType, Field, StructType, element_of
from plcgen.frozen import replace
from plcgen.generator.checked import CheckedModel
from plcgen.generator.ir import nodes as ir
from plcgen.generator.ir.build import compare, machine_type
from plcgen.generator.ir.names import Added, AddedStruct
from plcgen.generator.ir.operators import Op
from plcgen.generator.ir.walk import substitute
from plcgen.generator.wiring.retained_check import if_invalid
from plcgen.generator.wiring.settings import (
    COUNT_REFUSAL,
    IS_VALID,
    NOTE_CHANGE,
    Family,
    SettingsBlock,
    Way,
    families_of,
)
from plcgen.generator.wiring.splicing import Splicer
from plcgen.generator.wiring.word_coding import Address, each_scalar

SETTINGS = Added("settings")  # the wiring's variable that clients write
_DIFFERS = ir.Var("differs", type=ir.BOOL)
_IS_VALID = ir.Var(IS_VALID.name, type=ir.BOOL)


def setting_variables(splicer: Splicer, checked: CheckedModel, retained: StructType) -> tuple[Way, ir.Units]:
    """Adds the block that serves the structure. Returns how the wiring calls it, and the structure's types."""
    structures: dict[BlockType, ir.Unit] = {}
    datatype = _structure(checked.program, checked, structures)
    assert datatype is not None
    block = SettingsBlock(splicer, retained)
    for family in families_of(checked):
        written, setting = family.within(ir.Var("settings", type=datatype)), family.within(block.retained)
        block.add(family, (ir.Assign(written, setting),), _take(splicer, block, family, written))
    own = [IS_VALID, Field("differs", ir.BOOL)]
    instance = block.instance("SettingVariables", list(checked.settings), [Field("settings", datatype)], own)
    variable = ir.Variable(
        SETTINGS, datatype, "static", doc="Write a setting here. A value that is refused is put back"
    )
    way = Way(instance, (("settings", variable.reference),), (variable,))
    return way, {unit.key: unit for unit in structures.values()}


def _structure(block: BlockType, checked: CheckedModel, made: dict[BlockType, ir.Unit]) -> DataType | None:
    """Returns the type that holds the block's settings, and those of its instances, if there are any."""
    if block not in made:
        declared = {each.name: each for each in checked.units[block].variables} if block in checked.units else {}
        members = []
        for field in block.fields:
            held = element_of(field.type)
            if field.is_setting:
                members.append(replace(declared[field.name], retained=False))
            elif isinstance(held, BlockType) and (inner := _structure(held, checked, made)):
                datatype = replace(field.type, element=inner) if isinstance(field.type, ArrayType) else inner
                members.append(ir.Variable(field.name, datatype, "static"))
        if not members:
            return None
        name = "Settings" if block == checked.program else f"{block.name}_Settings"
        fields = tuple(Field(str(each.name), each.type, initial=each.initial) for each in members)
        key = AddedStruct(name, fields, made_for=block)
        made[block] = ir.Unit(key, name, "structure", tuple(members), (), "The settings, as clients write them.")
    found = made[block].key
    assert isinstance(found, StructType)
    return found


def _take(splicer: Splicer, block: SettingsBlock, family: Family, written: ir.Expr) -> ir.Body:
    candidate, setting = block.candidate(family), family.within(block.retained)

    def notice_change(scalar: ir.Expr, _: Address) -> ir.Body:
        old = substitute(scalar, {candidate.name: setting})
        return (ir.If(compare(Op.NE, _untrusted(scalar), _untrusted(old)), (ir.Assign(_DIFFERS, ir.TRUE),)),)

    decide = (
        ir.Assign(_IS_VALID, ir.TRUE),
        *if_invalid(candidate, (ir.Assign(_IS_VALID, ir.FALSE),), splicer),
        ir.If(_IS_VALID, (ir.Assign(setting, candidate), NOTE_CHANGE), (ir.Assign(written, setting), COUNT_REFUSAL)),
    )
    return (
        ir.Assign(_untrusted(candidate), _untrusted(written)),
        ir.Assign(_DIFFERS, ir.FALSE),
        *each_scalar(candidate, Address(0), notice_change),
        ir.If(_DIFFERS, decide),
    )


def _untrusted(place: ir.Expr) -> ir.Expr:
    """Returns the variable without its limits, which the proofs would take on trust."""
    return replace(place, type=machine_type(place.type))
