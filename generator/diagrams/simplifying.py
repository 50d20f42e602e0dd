"""Peephole rules: turn selectors into the gates that an engineer would draw, and remove those that choose nothing.

    SEL(start, running, TRUE)      becomes      start OR running

Each rule is an identity for both outcomes of the test, and gating has made both sides safe to compute. The rules are
applied in two passes over the tree, and not to a fixed point.
"""

from __future__ import annotations

from plcgen.datatypes import BoolType, IntType
from plcgen.frozen import replace
from plcgen.generator.diagrams.gating import NEUTRAL
from plcgen.generator.ir.build import negated
from plcgen.generator.ir.nodes import BOOL, Binary, Conditional, Const, Expr, Unary, Var
from plcgen.generator.ir.operators import Op
from plcgen.generator.ir.walk import rewrite

UNUSED = Var("unused'side", type=BOOL)
"""The side of a selector whose value nothing reads."""


def simplified(value: Expr) -> Expr:
    # Nested selectors are joined first: once one of them is a gate, its sides no longer show.
    return rewrite(rewrite(value, _joined), _as_gate)


def _gate(operator: Op, left: Expr, right: Expr) -> Expr:
    return left if left == right else Binary(operator, left, right, type=BOOL, position=left.position)


def _joined(node: Expr) -> Expr:
    if not isinstance(node, Conditional):
        return node
    if node.otherwise in (UNUSED, node.then):
        return node.then
    if node.then == UNUSED:
        return node.otherwise
    for test, inner, other in _readings(node):
        for inner_test, value, rest in _readings(inner) if isinstance(inner, Conditional) else ():
            if rest == other:
                return replace(node, test=_gate(Op.AND, test, inner_test), then=value, otherwise=other)
    return node


def _readings(node: Conditional) -> list[tuple[Expr, Expr, Expr]]:
    """Returns a selector as (test, chosen, other), and again with the test negated."""
    return [(node.test, node.then, node.otherwise), (negated(node.test), node.otherwise, node.then)]


def _as_gate(node: Expr) -> Expr:
    if not isinstance(node, Conditional):
        return node
    if node.then == node.otherwise:
        return node.then
    readings = _readings(node)
    if isinstance(node.type, BoolType):
        for test, chosen, other in readings:
            if isinstance(chosen, Const) and isinstance(other, Const):
                return test if chosen.value else negated(test)
            if isinstance(chosen, Const):
                return _gate(Op.OR, test, other) if chosen.value else _gate(Op.AND, other, negated(test))
            if chosen == node.test:
                return _gate(Op.OR if test is node.test else Op.AND, chosen, other)
    for test, chosen, other in readings:
        if _leaves_unchanged(chosen, other, test):
            return chosen
    if isinstance(node.test, Unary):
        return replace(node, test=node.test.operand, then=node.otherwise, otherwise=node.then)
    return node


def _leaves_unchanged(value: Expr, kept: Expr, test: Expr) -> bool:
    """Says whether `value` is `kept + SEL(test, 0, step)` or the like, which is `kept` while the test fails."""
    if not (isinstance(value, Binary) and isinstance(value.type, IntType) and value.operator != Op.REMAINDER):
        return False
    if value.left != kept or not isinstance(value.right, Conditional):
        return False
    neutral = Const(NEUTRAL[value.operator], type=value.type)
    return any(idle == neutral and _terms(when) >= _terms(test) for when, _, idle in _readings(value.right))


def _terms(test: Expr) -> set[Expr]:
    return _terms(test.left) | _terms(test.right) if isinstance(test, Binary) and test.operator == Op.AND else {test}
