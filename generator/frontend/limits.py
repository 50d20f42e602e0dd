"""The limits on one function's text, which keep a build's time and depth of recursion small.

docs/language.md states them. Those on data are in declarations.py, because they hold under CPython too.
"""

from __future__ import annotations

import ast
from collections import Counter
from collections.abc import Iterator

from plcgen.generator.diagnostics import Code, Refusal
from plcgen.generator.frontend.sources import Definition, nodes_in
from plcgen.generator.ir import nodes as ir
from plcgen.generator.ir.operators import Op
from plcgen.generator.ir.walk import subexpressions

DEEPEST_STATEMENT = 100
DEEPEST_EXPRESSION = 150
DEEPEST_LOGIC = 10  # each level can double the work of the proofs
DEEPEST_CALL = 100
DEEPEST_AWAIT = 10
MOST_TERMS = 500
MOST_NODES = 10_000

_LEAVES = (ast.Name, ast.Constant)
_USE_LOCALS = "Put parts of it into locals, or loop over an array."


def _is_short(source: Definition) -> bool:
    """Tells whether a function has too few parts to reach a limit, however they are nested."""
    counts = Counter(map(type, nodes_in(source.node)))
    statements = sum(count for kind, count in counts.items() if issubclass(kind, ast.stmt))
    operations = sum(count for kind, count in counts.items() if issubclass(kind, ast.expr) and kind not in _LEAVES)
    is_shallow = statements <= DEEPEST_STATEMENT and operations < DEEPEST_EXPRESSION
    return is_shallow and counts[ast.BoolOp] <= DEEPEST_LOGIC and counts[ast.match_case] <= MOST_TERMS


def nested_too_deeply(source: Definition) -> Iterator[Refusal]:
    """Runs before the translation, which recurses where this does not."""
    if _is_short(source):
        return
    pending: list[tuple[ast.AST, int, int, int]] = [(node, 0, 0, 0) for node in source.node.body]
    while pending:
        node, statements, expressions, logic = pending.pop()
        statements += isinstance(node, ast.stmt)
        expressions += isinstance(node, ast.expr)
        logic += isinstance(node, ast.BoolOp)
        remedy = _USE_LOCALS
        if statements > DEEPEST_STATEMENT:
            message = f"more than {DEEPEST_STATEMENT} branches are nested, or chained by `elif`"
            remedy = "Use `match`, or a method."
        elif expressions > DEEPEST_EXPRESSION:
            message = f"more than {DEEPEST_EXPRESSION} operations are nested, or chained as in `a + b + c`"
        elif logic > DEEPEST_LOGIC:
            message = f"`and` and `or` are nested more than {DEEPEST_LOGIC} deep"
        elif isinstance(node, ast.Match) and len(node.cases) > MOST_TERMS and any(case.guard for case in node.cases):
            message, remedy = f"a `match` with guards has more than {MOST_TERMS} cases", "Test them inside the cases."
        else:
            pending += [(child, statements, expressions, logic) for child in ast.iter_child_nodes(node)]
            continue
        yield Refusal(Code.LIMIT, message, remedy, source.file.position(node))
        return


def within_size(value: ir.Expr) -> ir.Expr:
    """Refuses an expression that is too large once it is written out, as `x ** 4` is to `x * x * x * x`."""
    if isinstance(value, ir.Var | ir.Const):
        return value
    terms = 1
    for count, node in enumerate(subexpressions(value), start=1):
        terms += type(node) is ir.Binary and node.operator in (Op.AND, Op.OR)
        if terms > MOST_TERMS:
            message = f"the condition has more than {MOST_TERMS} terms, counting each choice after `in`"
            raise Refusal(Code.LIMIT, message, _USE_LOCALS)
        if count > MOST_NODES:
            message = f"written out, the expression has more than {MOST_NODES:,} operators and operands"
            raise Refusal(Code.LIMIT, message, _USE_LOCALS)
    return value
