"""Writes out the bridge's simplest loops, for a target on which a pass costs more than the assignment in it.

for address in range(27, 29):                ->      registers[27] = image[27]
    registers[address] = image[address]              registers[28] = image[28]
"""

from __future__ import annotations

from plcgen.generator.ir.build import code_in, constant_value, number
from plcgen.generator.ir.nodes import Assign, Binary, Body, Const, Expr, For, Statement, Var
from plcgen.generator.ir.walk import rewrite_expressions, rewrite_statements
from plcgen.protocol import PAGE_SIZE


def unrolled(body: Body) -> Body:
    """Takes each loop that has constant bounds, one assignment, and no more passes than a page has registers."""
    return rewrite_statements(body, _written_out)


def _written_out(loop: Statement) -> Body:
    match loop:
        case For(start=Const(value=int(start)), stop=Const(value=int(stop))):
            passes, code = range(start, stop, loop.step), code_in(loop.body)
            if len(passes) <= PAGE_SIZE and len(code) == 1 and isinstance(code[0], Assign):
                return tuple(statement for value in passes for statement in _one_pass(code, loop.variable, value))
    return (loop,)


def _one_pass(code: Body, counter: Var, value: int) -> Body:
    def known(node: Expr) -> Expr:
        if isinstance(node, Binary) and isinstance(folded := constant_value(node), int):
            return number(folded)
        return number(value) if node == counter else node

    return rewrite_expressions(code, known)
