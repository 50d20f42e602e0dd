"""Gives wires a type, for an editor that declares a variable for each and must find its type from the operands' text.

    n := xs[1] + xs[2];      becomes      value := xs[1];  n := value + xs[2];

Beremiz knows the type of `name`, `name.member` and `INT#5`, but not of `name[1]`, `-INT#5` or the result of TRUNC.
Where a box would depend on one of those, it goes through a variable. Operands have no side effects by now, so computing
one earlier changes no value.
"""

from __future__ import annotations

from plcgen.datatypes import BitsType
from plcgen.frozen import replace
from plcgen.generator.ir import nodes as ir
from plcgen.generator.ir.operators import Intrinsic, Op, UnaryOp
from plcgen.generator.ir.walk import map_own_expressions, operands, rewrite, with_operands
from plcgen.generator.printing.literals import literal


def with_typed_wires(body: ir.Body) -> ir.Body:
    out: list[ir.Statement] = []
    for statement in body:
        out.append(_typed(statement, out))
    return tuple(out)


def _typed(statement: ir.Statement, out: list[ir.Statement]) -> ir.Statement:
    def held(value: ir.Expr) -> ir.Expr:
        local = ir.new_local("value", value.type)
        out.append(ir.Assign(local, value, position=statement.position))
        return local

    def typed(node: ir.Expr) -> ir.Expr:
        if isinstance(node, ir.Builtin) and node.function == Intrinsic.TRUNC:
            return held(with_operands(node, [held(each) if _is_untyped(each) else each for each in node.arguments]))
        if not isinstance(node, ir.Binary | ir.Unary | ir.Builtin | ir.Conditional):
            return node
        given = [held(each) if _misleads(each) else each for each in operands(node)]
        first = int(isinstance(node, ir.Conditional))
        operation = (
            node.operator if isinstance(node, ir.Binary) else node.function if isinstance(node, ir.Builtin) else None
        )
        alike = given[first : first + (1 if operation in (Op.SHIFT_LEFT, Op.SHIFT_RIGHT, Intrinsic.POW) else 2)]
        if all(map(_is_untyped, alike)):
            given[first] = held(given[first])
        elif any(
            isinstance(each, ir.Const) for each in alike
        ):  # beside an element, a literal is written without its type
            given = [held(each) if _is_untyped(each) and not isinstance(each, ir.Const) else each for each in given]
        if isinstance(node, ir.Binary) and node.operator == Op.BIT_XOR and isinstance(node.type, BitsType):
            # OpenPLC's matiec has the operator XOR for bit strings, but not the function that a box becomes.
            both = with_operands(node, [each if isinstance(each, ir.Const | ir.Var) else held(each) for each in given])
            assert isinstance(both, ir.Binary)
            not_both = ir.Unary(
                UnaryOp.INVERT, replace(both, operator=Op.BIT_AND), type=node.type, position=node.position
            )
            return replace(both, operator=Op.BIT_AND, left=replace(both, operator=Op.BIT_OR), right=not_both)
        return with_operands(node, given)

    return map_own_expressions(statement, lambda value: rewrite(value, typed))


def _misleads(value: ir.Expr) -> bool:
    """Says whether a constant is printed like `-INT#5`, from which Beremiz takes a wrong type."""
    text = literal(value.value, value.type, stands_alone=False) if isinstance(value, ir.Const) else ""
    return "#" in text and text.startswith(("-", "("))


def _is_untyped(value: ir.Expr) -> bool:
    while isinstance(value, ir.Member):
        value = value.base
    return isinstance(value, ir.Index) or is_negative(value)


def is_negative(value: ir.Expr) -> bool:
    return isinstance(value, ir.Const) and str(value.value).startswith("-")
