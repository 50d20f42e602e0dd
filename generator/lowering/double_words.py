"""Cuts a DWORD back to 32 bits where a dialect may compute it in 64, and the upper bits could change a result.

    is_lost = (word << 4) == 0      ->      is_lost = ((word << 4) & 0xFFFFFFFF) == 0
    is_full = ~word == 0            ->      is_full = (word ^ 0xFFFFFFFF) == 0
    word = word << 4 | 1                    stays, since a store cuts it

The pass `widths` does the same for a BYTE and a WORD on every target.
"""

from __future__ import annotations

from plcgen.datatypes import BitsType
from plcgen.frozen import replace
from plcgen.generator.ir import nodes as ir
from plcgen.generator.ir.build import number
from plcgen.generator.ir.operators import Op
from plcgen.generator.ir.walk import map_own_expressions, operands, rewrite_statements, with_operands

_ALL_BITS = number(ir.DWORD.mask, ir.DWORD)


def cut_double_words(unit: ir.Unit) -> ir.Unit:
    return replace(unit, body=rewrite_statements(unit.body, _statement))


def _statement(statement: ir.Statement) -> list[ir.Statement]:
    if isinstance(statement, ir.Assign) and statement.target.type == ir.DWORD:
        return [replace(statement, target=_exact(statement.target), value=_low_half(statement.value))]
    return [map_own_expressions(statement, _exact)]


def _exact(node: ir.Expr) -> ir.Expr:
    """Returns an expression with the same value in 32 bits and in 64."""
    if node.type == ir.DWORD:
        match node:
            case ir.Unary():
                return ir.Binary(Op.BIT_XOR, _exact(node.operand), _ALL_BITS, type=ir.DWORD)
            case ir.Binary(operator=Op.SHIFT_LEFT) if _may_spill(node):
                return ir.Binary(Op.BIT_AND, _low_half(node), _ALL_BITS, type=ir.DWORD)
            case ir.Binary(operator=Op.BIT_AND, right=ir.Const()):
                return with_operands(node, (_low_half(node.left), node.right))
            case ir.Binary(operator=Op.BIT_AND):
                return with_operands(node, (_exact(node.left), _low_half(node.right)))
    return with_operands(node, map(_exact, operands(node)))


def _low_half(node: ir.Expr) -> ir.Expr:
    """Returns an expression whose lower 32 bits are right. These operators move no upper bit into them."""
    match node:
        case ir.Unary() | ir.Binary(operator=Op.BIT_AND | Op.BIT_OR | Op.BIT_XOR) if node.type == ir.DWORD:
            return with_operands(node, map(_low_half, operands(node)))
        case ir.Binary(operator=Op.SHIFT_LEFT) if node.type == ir.DWORD:
            return with_operands(node, (_low_half(node.left), _exact(node.right)))
    return _exact(node)


def _may_spill(shift: ir.Binary) -> bool:
    """A constant 1 stays within 32 bits, since a guard or a proof keeps the count below 32.

    So does a WORD that is moved by 16.
    """
    match shift.left, shift.right:
        case ir.Convert(operand=operand), ir.Const(value=int(count)) if isinstance(operand.type, BitsType):
            return operand.type.bits + count > ir.DWORD.bits
    return not (isinstance(shift.left, ir.Const) and shift.left.value == 1)
