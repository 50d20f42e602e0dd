"""Results that are no scalar: tuples, structures and lists. The function stores them in outputs, and is inlined.

    low, high = limits(a)      ->      limits(a=a, result=%low1, result1=%high1)
                                       low, high = %low1, %high1

Python returns a structure itself, and no copy. The copy is as good if the function has made the structure. Otherwise
the result is `borrowed`, and the caller may only use it at once.
"""

from __future__ import annotations

import ast
from collections.abc import Callable
from typing import get_args, get_origin

from msgspec import Struct, field

from plcgen.datatypes import DataType, StructType, describe
from plcgen.declarations import split_annotation
from plcgen.generator.diagnostics import Code, Refusal
from plcgen.generator.frontend import operators, stores
from plcgen.generator.frontend.context import Context
from plcgen.generator.frontend.scope import Made, Several, local_type
from plcgen.generator.ir import nodes as ir
from plcgen.generator.ir.names import ListType, ResultsKey
from plcgen.generator.ir.overlap import root_of

REMEDY = "Return a number, BOOL, bit string, member, structure or list, or a tuple of those."


class Results(Struct):
    """The outputs of the function that is being translated. A list has the length 0, until a `return` gives it one."""

    outputs: list[ir.Var]
    is_tuple: bool
    is_borrowed: bool = field(default=False)

    def key(self, name: str) -> ResultsKey:
        return ResultsKey(name, self.is_tuple, self.is_borrowed)


def declared(annotation: object, type_of: Callable[[object], DataType]) -> Results | DataType:
    """Reads a result's annotation. For a scalar it gives the type."""

    def part_type(part: object) -> DataType:
        base = split_annotation(part)[0]
        is_list = get_origin(base) is list
        datatype = type_of(get_args(base)[0] if is_list else part)
        if not isinstance(datatype, (*ir.SCALARS, StructType)):
            raise Refusal(Code.SIGNATURE, f"a result cannot be {describe(datatype)}", REMEDY)
        return ListType(local_type(datatype), (0,)) if is_list else datatype

    base = split_annotation(annotation)[0]
    is_tuple = get_origin(base) is tuple
    if is_tuple and (... in get_args(base) or not get_args(base)):
        raise Refusal(Code.SIGNATURE, "a tuple has a fixed length", "Name each type: `tuple[int, int]`.")
    types = [part_type(part) for part in (get_args(base) if is_tuple else [annotation])]
    if not is_tuple and isinstance(types[0], ir.SCALARS):
        return types[0]
    return Results([ir.new_local("result", local_type(each)) for each in types], is_tuple)


def give(context: Context, results: Results, node: ast.expr) -> None:
    """Translates the value of a `return`."""
    meaning = None if isinstance(node, ast.Tuple) else context.meaning(node)
    if isinstance(meaning, Made) and meaning.is_borrowed:
        results.is_borrowed = True
    if results.is_tuple:
        sources = stores.parts_of(context, node, len(results.outputs), at_once=True)
    else:
        sources = [stores.source_of(context, node, at_once=True)]
    if len(sources) > 1 and not all(
        isinstance(each, ir.Expr) and isinstance(each.type, ir.SCALARS) for each in sources
    ):
        sources = [
            stores.computed_now(context, each, may_change=stores.has_side_effects(context, *sources))
            for each in sources
        ]
    roots: list[ir.Expr] = []
    for position, source in enumerate(sources):
        output = results.outputs[position]
        if isinstance(output.type, ir.SCALARS):
            context.emit(ir.Assign(output, operators.coerced(stores.as_scalar(source, output.type), output.type)))
            continue
        if isinstance(output.type, ListType):
            output = results.outputs[position] = _sized(output, source)
        if not isinstance(source, stores.NewStructure):
            root = root_of(source) if isinstance(source, ir.Expr) else None
            is_own = isinstance(root, ir.Var) and root.is_local and root not in (*context.parameters, *roots)
            results.is_borrowed |= not is_own or (isinstance(root, ir.Var) and root.name in context.constants)
            roots += [root] if root else []
        stores.store(context, output, source, context.at)


def _sized(output: ir.Var, source: stores.Source) -> ir.Var:
    assert isinstance(output.type, ListType)
    if not isinstance(source, ir.Expr) or not isinstance(source.type, ListType):
        raise Refusal(Code.TYPE, "this function must give a list", "Write `list(...)` around it.")
    if output.type.shape not in ((0,), source.type.shape):
        raise Refusal(Code.TYPE, "this function gives lists of different lengths", "Give them one length.")
    return ir.Var(output.name, type=ListType(output.type.element, source.type.shape))


def of_call(context: Context, call: ir.Call) -> Made:
    """Adds the outputs to a call of such a function."""
    key, unit = call.function, context.translator.units[call.function]
    assert isinstance(key, ResultsKey)
    outputs = {each.name: ir.new_local(unit.name, each.type) for each in unit.variables if each.section == "output"}
    whole = ir.Call(key, (*call.arguments, *outputs.items()), type=ir.BOOL, position=call.position)
    parts = tuple(outputs.values())
    body = (ir.Evaluate(whole, position=call.position),)
    return Made(body, Several(parts) if key.is_tuple else parts[0], key.is_borrowed)
