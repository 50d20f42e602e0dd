"""Lays text, grids and arrays out as a target can declare them: as arrays of words, and with fewer dimensions.

    cells[y, x].mine      ->      cells[(y * 20) + x].mine       for 20 columns, where only scalars come in tables

Each index is already known to be within its dimension, so no two elements get the same place.
"""

from __future__ import annotations

from plcgen.datatypes import ArrayType, DataType, GridType, TextType
from plcgen.frozen import replace
from plcgen.generator.ir import nodes as ir
from plcgen.generator.ir.build import number
from plcgen.generator.ir.names import ExistingArray
from plcgen.generator.ir.operators import Op
from plcgen.generator.ir.walk import rewrite_expressions
from plcgen.generator.targets.description import Dialect

WORDS = "words"


def is_flattened(datatype: DataType, dialect: Dialect) -> bool:
    if not isinstance(datatype, ArrayType) or isinstance(datatype, ExistingArray):
        return False
    has_tables = dialect.has_tables_of_structures or isinstance(datatype.element, ir.SCALARS)
    return len(datatype.shape) > (dialect.most_dimensions if has_tables else 1)


def declared_as(datatype: DataType, dialect: Dialect) -> DataType:
    """Text is an array of words. There are no arrays of arrays, so in an array it is a structure that holds one."""
    if isinstance(datatype, TextType):
        return ArrayType(ir.WORD, (datatype.words,))
    if isinstance(datatype, GridType):
        return datatype.storage
    return (
        ArrayType(datatype.element, (datatype.count,))
        if is_flattened(datatype, dialect) and isinstance(datatype, ArrayType)
        else datatype
    )


def lay_out(units: ir.Units, dialect: Dialect) -> ir.Units:
    def placed(node: ir.Expr) -> ir.Expr:
        if type(node) is ir.Member and isinstance(node.base.type, TextType) and not isinstance(node.base, ir.Index):
            return node.base
        if type(node) is ir.Index and is_flattened(node.base.type, dialect):
            assert isinstance(node.base.type, ArrayType)
            return replace(node, indices=(_flat_index(node.base.type, node.indices),))
        return node

    done: ir.Units = {}
    for key, unit in units.items():
        for datatype in (variable.type for variable in unit.variables):
            if isinstance(datatype, ArrayType) and isinstance(text := datatype.element, TextType):
                words = ir.Variable(WORDS, text, "static", doc="Two bytes each, the first in the high half")
                done[text] = ir.Unit(
                    text, f"Text{text.size}", "structure", (words,), (), f"{text.size} bytes of UTF-8."
                )
        done[key] = replace(unit, body=rewrite_expressions(unit.body, placed))
    return done


def _flat_index(array: ArrayType, indices: tuple[ir.Expr, ...]) -> ir.Expr:
    is_narrow = array.count <= ir.INT.high and all(
        index.type == ir.INT or isinstance(index, ir.Const) for index in indices
    )
    datatype = ir.INT if is_narrow else ir.DINT

    def typed(index: ir.Expr) -> ir.Expr:
        if isinstance(index, ir.Const):
            return number(int(index.value), datatype)
        return index if index.type == datatype else ir.Convert(index, datatype, type=datatype)

    flat = typed(indices[0])
    for index, length in zip(indices[1:], array.shape[1:], strict=True):
        row = (
            number(int(flat.value) * length, datatype)
            if isinstance(flat, ir.Const)
            else ir.Binary(Op.MULTIPLY, flat, number(length, datatype), type=datatype)
        )
        flat = ir.Binary(Op.ADD, row, typed(index), type=datatype)
    return flat
