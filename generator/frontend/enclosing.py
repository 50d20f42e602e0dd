"""Lets an expression need statements, as `sum(...)` needs a loop. They become a function that is always inlined.

    ok = ready and any(flags)      ->      ok = ready and any(flags=flags)

So the statements run exactly when Python would compute the expression, and not at all where `and` skips it.
"""

from __future__ import annotations

import ast
import textwrap

from plcgen.frozen import replace
from plcgen.generator.frontend.context import Context
from plcgen.generator.frontend.scope import Made, Meaning
from plcgen.generator.ir import nodes as ir
from plcgen.generator.ir.names import EnclosedKey, Name
from plcgen.generator.ir.overlap import path_of, root_of
from plcgen.generator.ir.walk import expressions_of, statements


def enclosed(context: Context, body: ir.Body, result: ir.Var | None, node: ast.expr) -> ir.Call:
    """Gives a call that runs `body`, and then has the value of the local `result`. It stands for `node`."""
    own = _own_locals(context, body) | ({result.name} if result else set())
    used = [each for each in expressions_of(ir.Var, body) if each.is_local and each.name not in own]
    # A store through a second name counts as one to the parameter that it lies within.
    used += [whole for whole in context.parameters if any(path_of(each)[0] == whole.name for each in used)]
    given = {each.name: ir.Var(each.name, type=each.type) for each in used}
    variables = tuple(
        ir.Variable(name, each.type, "input" if isinstance(each.type, ir.SCALARS) else "in_out")
        for name, each in given.items()
    )
    key, at = EnclosedKey("expression"), context.position(node)
    doc = textwrap.shorten(ast.unparse(node), 90, placeholder=" ...")
    context.translator.units[key] = ir.Unit(key, key.text, "function", variables, body, doc, result, context.owner, at)
    return ir.Call(key, tuple(given.items()), type=result.type if result else ir.BOOL, position=at)


def _own_locals(context: Context, body: ir.Body) -> set[Name]:
    """An expression assigns no name, so whatever local its statements store to is one of their own."""
    places: list[ir.Expr] = []
    for statement in statements(body):
        match statement:
            case ir.Assign(target=place) | ir.For(variable=place):
                places.append(place)
            case ir.Evaluate(value=ir.Call() as call):
                declared = context.translator.units[call.function].variables
                places += [dict(call.arguments)[each.name] for each in declared if each.section == "output"]
    return {root.name for root in map(root_of, places) if isinstance(root, ir.Var)}


def after(context: Context, made: Made, value: Meaning, node: ast.expr) -> Meaning:
    """Gives what `node` means, if it is `value` once the statements of `made` have run."""
    if isinstance(value, Made):
        return Made((*made.body, *value.body), value.value, made.is_borrowed or value.is_borrowed)
    if not isinstance(value, ir.Expr) or not isinstance(value.type, ir.SCALARS):
        return replace(made, value=value)
    if isinstance(value, ir.Call) and context.translator.units[value.function].result is None:
        return enclosed(context, (*made.body, ir.Evaluate(value, position=value.position)), None, node)
    fetch = context.fetch(value, "value")
    assert isinstance(fetch.target, ir.Var)
    return enclosed(context, (*made.body, fetch), fetch.target, node)
