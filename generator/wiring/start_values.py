"""Assigns the values of `--start-from`, once for as long as the controller keeps its retained memory.

    IF start_values <> 16#5A3C91E2 THEN
        start_values := 16#5A3C91E2;
        retained.starts := 1520;
    END_IF;

They cannot be declared instead: instances share a type, and not every target can give an array of structures values.
The mark is a hash of the values, so that other ones are taken even where a download has kept the memory.
"""

from __future__ import annotations

import re
from typing import Final

from plcgen.datatypes import DataType, type_to_json
from plcgen.frozen import replace
from plcgen.generator.checked import hash32
from plcgen.generator.ir import nodes as ir
from plcgen.generator.ir.build import compare, element, member, number
from plcgen.generator.ir.constants import assign_plain
from plcgen.generator.ir.names import Added
from plcgen.generator.ir.operators import Op
from plcgen.generator.start_values import StartValues
from plcgen.generator.wiring.layers import Layer
from plcgen.placement import fields_along

MARK: Final = Added("start_values")


def mark_of(start: StartValues, structure: DataType) -> int:
    """A download can reset a structure whose layout has changed and keep the mark, so the layout counts too."""
    return hash32([start.leaves, type_to_json(structure)])


def with_start_values(retention: Layer, start: StartValues) -> Layer:
    """Returns the layer of retention with these stores first, so that values restored from storage replace them."""
    if not start.fields:
        return retention
    values = next(each for each in retention.variables if each.name == ir.RETAINED)
    mark = replace(values, name=MARK, type=ir.DWORD, initial=None, doc="Which start values have been assigned")
    wanted = ir.Const(mark_of(start, values.type), type=ir.DWORD)
    stores = (
        store for path, value in start.fields.items() for store in assign_plain(_place(values.reference, path), value)
    )
    once = ir.If(compare(Op.NE, mark.reference, wanted), (ir.Assign(mark.reference, wanted), *stores))
    before = (ir.Comment("Start values"), once, *retention.before)
    return replace(retention, variables=(*retention.variables, mark), before=before)


def _place(structure: ir.Expr, path: str) -> ir.Expr:
    place = structure
    for (_, field), step in zip(fields_along(structure.type, path), path.split("."), strict=True):
        place = member(place, field)
        if indices := re.findall(r"\d+", step.removeprefix(field.name)):
            place = element(place, *(number(int(each)) for each in indices))
    return place
