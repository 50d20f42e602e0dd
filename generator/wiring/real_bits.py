"""Replaces the arithmetic of support/reals.py by the dialect's own conversion, where that copies a REAL's bits.

    real_from(bits := x)      ->      REAL_TO_LREAL(DWORD_TO_REAL(x))

This comes after the proofs, which take any conversion to keep the value.
"""

from __future__ import annotations

from plcgen.frozen import replace
from plcgen.generator.ir import nodes as ir
from plcgen.generator.ir.walk import rewrite_expressions
from plcgen.generator.support import reals


def with_copied_bits(units: ir.Units) -> ir.Units:
    """Takes a splicer's finished units. A NaN or a negative zero that they encode then keeps its own bits."""
    keys = {unit.name: key for key, unit in units.items()}
    decode, encode = keys.get(reals.real_from.__name__), keys.get(reals.real_bits.__name__)
    if not (decode or encode):
        return units

    def copied(node: ir.Expr) -> ir.Expr:
        match node:
            case ir.Call(arguments=((_, bits),)) if node.function == decode:
                return ir.Convert(ir.Convert(bits, ir.REAL, type=ir.REAL), ir.LREAL, type=ir.LREAL)
            case ir.Call(arguments=((_, ir.Convert(operand=single)),)) if node.function == encode:
                return ir.Convert(single, ir.DWORD, type=ir.DWORD)
        return node

    return {key: replace(unit, body=rewrite_expressions(unit.body, copied)) for key, unit in units.items()}
