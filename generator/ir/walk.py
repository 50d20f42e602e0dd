"""Visits and rebuilds expressions, statements and units."""

from __future__ import annotations

import operator
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain
from typing import Any, TypeVar, assert_never

from plcgen.datatypes import BlockType, StructType, TextType, element_of
from plcgen.frozen import replace
from plcgen.generator.ir import nodes as ir
from plcgen.generator.ir.names import Name, NativeEnum

Rewrite = Callable[[ir.Expr], ir.Expr]

# These walks are much of a build. Looking a class up is quicker than `match`, so the common cases go first.
_LEAVES = frozenset({ir.Const, ir.Var})
_SIMPLE = frozenset({ir.Assign, ir.Evaluate, ir.BlockCall, ir.Jump, ir.Comment})
_SCALARS = frozenset(ir.SCALARS)
_UNIT_TYPES = (BlockType, StructType, TextType, NativeEnum)
_Kind = TypeVar("_Kind", bound=ir.Expr)


@contextmanager
def deep_recursion() -> Iterator[None]:
    """The passes recurse through trees whose depth the front end limits, but not to Python's 1,000 frames."""
    usual = sys.getrecursionlimit()
    sys.setrecursionlimit(max(usual, 6000))
    try:
        yield
    finally:
        sys.setrecursionlimit(usual)


_OPERANDS: dict[type[ir.Expr], Callable[[Any], tuple[ir.Expr, ...]]] = {
    ir.Const: lambda _: (),
    ir.Var: lambda _: (),
    ir.Binary: operator.attrgetter("left", "right"),
    ir.Member: lambda node: (node.base,),
    ir.Index: lambda node: (node.base, *node.indices),
    ir.Unary: lambda node: (node.operand,),
    ir.Convert: lambda node: (node.operand,),
    ir.Checked: lambda node: (node.operand,),
    ir.Conditional: operator.attrgetter("test", "then", "otherwise"),
    ir.Builtin: operator.attrgetter("arguments"),
    ir.Call: lambda node: tuple([value for _, value in node.arguments]),
}


def operands(expression: ir.Expr) -> tuple[ir.Expr, ...]:
    """In the order in which Python evaluates them."""
    return _OPERANDS[type(expression)](expression)


def _are_same(new: Sequence[object], old: Sequence[object]) -> bool:
    """Most passes change few nodes, and making one again is what costs."""
    return len(new) == len(old) and all(map(operator.is_, new, old))


def with_operands(expression: ir.Expr, given: Iterable[ir.Expr]) -> ir.Expr:
    if isinstance(expression, ir.Binary):  # the commonest
        left, right = given
        is_same = left is expression.left and right is expression.right
        return expression if is_same else replace(expression, left=left, right=right)
    new = tuple(given)
    if _are_same(new, operands(expression)):
        return expression
    match expression:
        case ir.Const() | ir.Var():
            return expression
        case ir.Member():
            return replace(expression, base=new[0])
        case ir.Index():
            return replace(expression, base=new[0], indices=new[1:])
        case ir.Unary() | ir.Convert() | ir.Checked():
            return replace(expression, operand=new[0])
        case ir.Conditional():
            return replace(expression, test=new[0], then=new[1], otherwise=new[2])
        case ir.Builtin():
            return replace(expression, arguments=new)
        case ir.Call():
            return replace(expression, arguments=tuple(zip(dict(expression.arguments), new, strict=True)))
        case _:
            assert_never(expression)


def subexpressions(*roots: ir.Expr) -> Iterator[ir.Expr]:
    """Yields each node ahead of its operands."""
    pending = list(roots[::-1])
    while pending:
        node = pending.pop()
        yield node
        if (kind := type(node)) not in _LEAVES:
            pending += _OPERANDS[kind](node)[::-1]


def rewrite(expression: ir.Expr, change: Rewrite) -> ir.Expr:
    """Applies `change` to every node, from the leaves up."""
    if type(expression) in _LEAVES:
        return change(expression)
    if type(expression) is ir.Binary:
        new = [rewrite(expression.left, change), rewrite(expression.right, change)]
    else:
        new = [rewrite(operand, change) for operand in operands(expression)]
    return change(with_operands(expression, new))


def substitute(expression: ir.Expr, values: dict[Name, ir.Expr]) -> ir.Expr:
    return rewrite(expression, lambda node: values.get(node.name, node) if isinstance(node, ir.Var) else node)


def own_expressions(statement: ir.Statement) -> tuple[ir.Expr, ...]:
    """Those of the statement itself, and not of the statements inside it."""
    match statement:
        case ir.Assign():
            return statement.value, statement.target
        case ir.If():
            return (statement.test,)
        case ir.Evaluate():
            return (statement.value,)
        case ir.BlockCall():
            return statement.instance, *(value for _, value in statement.inputs + statement.outputs)
        case ir.Case():
            return (statement.subject,)
        case ir.For():
            return statement.start, statement.stop, statement.variable
        case ir.Region() | ir.Jump() | ir.Comment() | ir.Snippet():
            return ()
        case _:
            assert_never(statement)


def own_nodes(statement: ir.Statement) -> tuple[ir.Expr, ...]:
    """Returns the subexpressions of all `own_expressions`."""
    if (nodes := statement.known_nodes) is None:
        nodes = vars(statement)["known_nodes"] = tuple(subexpressions(*own_expressions(statement)))
    return nodes


def map_own_expressions(statement: ir.Statement, change: Rewrite) -> ir.Statement:
    """In the order of `own_expressions`."""
    match statement:
        case ir.Assign():
            value, target = change(statement.value), change(statement.target)
            is_same = value is statement.value and target is statement.target
            return statement if is_same else ir.Assign(target, value, position=statement.position)
        case ir.If():
            test = change(statement.test)
            return statement if test is statement.test else replace(statement, test=test)
        case ir.Comment():
            return statement
        case ir.Evaluate():
            return replace(statement, value=change(statement.value))
        case ir.BlockCall():
            instance = change(statement.instance)
            inputs = tuple((pin, change(value)) for pin, value in statement.inputs)
            outputs = tuple((pin, change(value)) for pin, value in statement.outputs)
            return replace(statement, instance=instance, inputs=inputs, outputs=outputs)
        case ir.Case():
            return replace(statement, subject=change(statement.subject))
        case ir.For():
            start, stop, variable = map(change, own_expressions(statement))
            assert isinstance(variable, ir.Var)
            return replace(statement, variable=variable, start=start, stop=stop)
    return statement


def bodies(statement: ir.Statement) -> tuple[ir.Body, ...]:
    if type(statement) in _SIMPLE:
        return ()
    match statement:
        case ir.If():
            return statement.then, statement.otherwise
        case ir.Case():
            return *(body for _, body in statement.arms), statement.otherwise
        case ir.For() | ir.Region():
            return (statement.body,)
    return ()


def map_bodies(statement: ir.Statement, change: Callable[[ir.Body], ir.Body]) -> ir.Statement:
    if type(statement) in _SIMPLE:
        return statement
    match statement:
        case ir.If():
            then, otherwise = change(statement.then), change(statement.otherwise)
            is_same = then is statement.then and otherwise is statement.otherwise
            return statement if is_same else ir.If(statement.test, then, otherwise, position=statement.position)
        case ir.Case():
            arms = tuple((labels, change(body)) for labels, body in statement.arms)
            return replace(statement, arms=arms, otherwise=change(statement.otherwise))
        case ir.For() | ir.Region():
            return replace(statement, body=change(statement.body))
    return statement


def statements(body: ir.Body) -> Iterator[ir.Statement]:
    """Every statement, nested ones too, in the order of the text."""
    pending = list(reversed(body))
    while pending:
        statement = pending.pop()
        yield statement
        if type(statement) not in _SIMPLE:
            for inner in bodies(statement)[::-1]:
                pending += inner[::-1]


def expressions(body: ir.Body) -> Iterator[ir.Expr]:
    return chain.from_iterable(map(own_nodes, statements(body)))


def expressions_of(kind: type[_Kind], body: ir.Body) -> list[_Kind]:
    return [node for node in expressions(body) if type(node) is kind]


def rewrite_statements(body: ir.Body, change: Callable[[ir.Statement], Iterable[ir.Statement]]) -> ir.Body:
    """Replaces every statement by what `change` gives for it, from the inside out."""

    def rewritten(inner: ir.Body) -> ir.Body:
        out: list[ir.Statement] = []
        for statement in inner:
            out += change(map_bodies(statement, rewritten))
        return inner if _are_same(out, inner) else tuple(out)

    return rewritten(body)


def rewrite_expressions(body: ir.Body, change: Rewrite) -> ir.Body:
    def rewritten(value: ir.Expr) -> ir.Expr:
        return rewrite(value, change)

    return rewrite_statements(body, lambda statement: (map_own_expressions(statement, rewritten),))


def callees(unit: ir.Unit) -> list[ir.UnitKey]:
    """The types that a unit holds and the functions that it calls. Only in an array is text a structure."""
    if (known := unit.known_callees) is None:
        declared = (each.type for each in (*unit.variables, unit.result) if each)
        held = (element_of(datatype) for datatype in declared if not isinstance(datatype, TextType))
        types = [datatype for datatype in held if isinstance(datatype, _UNIT_TYPES)]
        nodes = expressions(unit.body)
        called = [_callee(node) for node in nodes if type(node) is ir.Call or type(node.type) not in _SCALARS]
        known = vars(unit)["known_callees"] = list(dict.fromkeys([*types, *filter(None, called)]))
    return known


def _callee(node: ir.Expr) -> ir.UnitKey | None:
    """A local is not declared yet, and its structure may be that of no field."""
    if type(node) is ir.Call:
        return node.function
    is_local = type(node) is ir.Var and node.is_local
    return held if is_local and isinstance(held := element_of(node.type), StructType) else None


def callees_first(units: ir.Units, roots: Iterable[ir.UnitKey]) -> ir.Units:
    """The units that `roots` need, each before its users."""
    ordered: ir.Units = {}

    def visit(key: ir.UnitKey) -> None:
        if key in units and key not in ordered:
            for callee in callees(units[key]):
                visit(callee)
            ordered[key] = units[key]

    for root in roots:
        visit(root)
    return ordered


def is_read_by(variable: ir.Var, units: ir.Units, root: ir.UnitKey) -> bool:
    """Tells whether `root`, or a unit that it needs, names a variable that the compiler supplies."""
    nodes = (node for unit in callees_first(units, [root]).values() for node in expressions(unit.body))
    return any(isinstance(node, ir.Var) and node.name == variable.name for node in nodes)
