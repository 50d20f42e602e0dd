"""Writes out the bridge's simplest loops, for a target on which a pass costs more than the assignment in it.

for address in range(27, 29):                ->      registers[27] = image[27]
    registers[address] = image[address]              registers[28] = image[28]
"""

from __future__ import annotations

from plcgen.generator.ir.build import code_in, constant_value, number
from plcgen.generator.ir.nodes import Assign, Binary, Body, Const, Expr, For, If, Statement, Var
from plcgen.generator.ir.walk import rewrite_expressions, rewrite_statements
from plcgen.protocol import PAGE_SIZE


def unrolled(body: Body) -> Body:
    """Takes each loop that has constant bounds, one assignment, and no more passes than a page has registers."""
    return rewrite_statements(body, _written_out)


def _written_out(statement: Statement) -> Body:
    match statement:
        case If(test=Const(value=False), otherwise=()):
            return ()  # the proofs drop it too, but only after the loop around it has been judged
        case For(variable=counter, start=Const(value=int(start)), stop=Const(value=int(stop))):
            passes, code = range(start, stop, statement.step), code_in(statement.body)
            if len(passes) <= PAGE_SIZE and len(code) == 1 and isinstance(code[0], Assign):
                return tuple(each for value in passes for each in _one_pass(code, counter, value))
    return (statement,)


def _one_pass(code: Body, counter: Var, value: int) -> Body:
    def known(node: Expr) -> Expr:
        if isinstance(node, Binary) and isinstance(folded := constant_value(node), int):
            return number(folded)
        return number(value) if node == counter else node

    return rewrite_expressions(code, known)
