"""Says what a loop or a comprehension runs over. Whatever that is, it becomes a count and the item at each position.

zip(self.a, reversed(self.b))      ->      4 items; item i is (a[i], b[3 - i])
"""

from __future__ import annotations

import ast
from collections.abc import Callable
from functools import reduce
from itertools import pairwise

from msgspec import Struct

from plcgen.datatypes import ArrayType, TextType
from plcgen.frozen import replace
from plcgen.generator.analysis.mixed_values import bounds_by_types
from plcgen.generator.diagnostics import Code, Refusal
from plcgen.generator.frontend import operators, stores, tables
from plcgen.generator.frontend.arguments import check_count, keyword_of, range_bounds
from plcgen.generator.frontend.context import Context
from plcgen.generator.frontend.list_making import new_list
from plcgen.generator.frontend.scope import Growing, Made, Meaning, Row, Several, Static
from plcgen.generator.frontend.sequences.waits import waits_in
from plcgen.generator.ir import nodes as ir
from plcgen.generator.ir.build import compare, constant_value, element, number
from plcgen.generator.ir.operators import Intrinsic, Op
from plcgen.generator.ir.overlap import any_overlap, path_of, root_of
from plcgen.generator.ir.walk import statements


class Items(Struct, frozen=True):
    """`count` items, of which `at` gives the one at a position from 0. A count below 0 is as good as 0.

    They are read from the `arrays` as the loop goes. Python has copied those that are `sliced`, before it begins.
    """

    count: ir.Expr
    at: Callable[[ir.Expr], Meaning]
    arrays: tuple[ir.Expr, ...] = ()
    sliced: tuple[ir.Expr, ...] = ()

    @property
    def length(self) -> int | None:
        """The count, if it is a constant."""
        known = constant_value(self.count)
        return None if known is None else max(int(known), 0)


def items_of(context: Context, node: ast.expr) -> Items:
    """Emits what Python does before the first pass."""
    with context.blaming(node):
        if bounds := range_bounds(context, node):
            return _range(context, *bounds)
        if isinstance(node, ast.Subscript) and isinstance(node.slice, ast.Slice):
            return _slice(context, node.value, node.slice)
        called = context.called_object(node)
        if isinstance(node, ast.Call) and (wrap := next((f for each, f in _WRAPPERS if each is called), None)):
            return wrap(context, node)
        return _sequence(context, context.meaning(node), node)


def check_unchanged(context: Context, items: Items, body: ir.Body) -> None:
    """Refuses a loop that changes an array, where Python would go on with the values from before."""
    if any_overlap(map(path_of, items.sliced), context.effects.writes(body)):
        message = "this loop changes the length of its list, or an array of which it runs over a slice"
        raise Refusal(Code.ALIAS, message, "Put a copy or the slice in a local first.")
    if any(isinstance(each.type, ArrayType) for each in items.sliced) and waits_in(body):
        message = "this loop runs over a copy of an array, which can change while the loop waits"
        raise Refusal(Code.SEQUENCE, message, "Put the copy or the slice in a local first.")
    lists = [root for root in map(root_of, items.arrays) if isinstance(root, ir.Var) and root.is_local]
    if any(isinstance(each, ir.Assign) and each.target in lists for each in statements(body)):
        message = "this loop gives the name of what it runs over to something else"
        raise Refusal(Code.ALIAS, message, "Use another name.")


def _sequence(context: Context, meaning: Meaning, node: ast.expr) -> Items:
    if isinstance(meaning, Made):
        meaning = context.run(meaning)
    if isinstance(meaning, Growing):
        return Items(meaning.count, meaning.at, meaning.columns, (meaning.count,))
    if isinstance(meaning, Several):
        meaning = context.run(new_list(context, meaning.parts, node))
    if isinstance(meaning, Static) and (isinstance(meaning.value, tuple) or hasattr(meaning.value, "__members__")):
        meaning = replace(meaning, value=tuple(meaning.value))
    if table := tables.as_table(meaning):
        fixed = replace(table, index=stores.fixed_index(context, table.index)) if isinstance(table, Row) else table
        return Items(number(tables.length(table)), lambda i: tables.entry(context, fixed, i, context.at))
    array = context.as_value(meaning, node)
    if not isinstance(array.type, ArrayType) or len(array.type.shape) != 1 or isinstance(array.type.element, TextType):
        message = "a loop runs over a range, a tuple, a list or an array of one dimension"
        raise Refusal(Code.LOOP, message, "Write `for i in range(...)`, and index it.", context.position(node))
    place = stores.with_fixed_indices(context, array)
    return Items(number(array.type.shape[0]), lambda i: element(place, i), (place,))


def _linear(context: Context, start: ir.Expr, step: int, position: ir.Expr) -> ir.Expr:
    """Gives `start + step * position`, without the parts that change nothing."""
    moved = position if abs(step) == 1 else operators.binary(Op.MULTIPLY, position, number(abs(step)), context.at)
    if step > 0 and start == number(0):
        return moved
    if step > 0:
        return start if moved == number(0) else operators.binary(Op.ADD, moved, start, context.at)
    return operators.binary(Op.SUBTRACT, start, moved, context.at)


def _held(context: Context, value: ir.Expr, name: str) -> ir.Expr:
    """Computes a number now. Its local keeps the bounds that the types show, which tell how long a list can get."""
    if constant_value(value) is not None:
        return value
    low, high = (bounds := bounds_by_types(value)).ends
    if not bounds.fits(ir.DINT):
        return stores.fixed_index(context, value, name)
    local = ir.new_local(name, ir.DINT.within(int(low), int(high)))
    context.emit(ir.Assign(local, value))
    return local


def _range(context: Context, start: ir.Expr, stop: ir.Expr, step: int) -> Items:
    first, last = constant_value(start), constant_value(stop)
    if first is not None and last is not None:
        count: ir.Expr = number(max(-((int(first) - int(last)) // step), 0))
    elif first == 0 and step == 1:
        count = _held(context, stop, "count")
    else:
        remedy = "Write `range(n)`, or loop over the range alone."
        raise Refusal(Code.LOOP, "here a range has constant bounds, or is a plain `range(n)`", remedy)
    return Items(count, lambda i: _linear(context, start, step, i))


def _slice(context: Context, node: ast.expr, cut: ast.Slice) -> Items:
    if context.called_object(node) in ITERATORS:
        raise Refusal(Code.TYPE, "an iterator cannot be sliced", "Slice what it is given.")
    whole = items_of(context, node)
    given = [None if each is None else context.integer(each) for each in (cut.lower, cut.upper, cut.step)]
    known = [None if each is None else constant_value(each) for each in given]
    is_constant = [each is None or value is not None for each, value in zip(given, known, strict=True)]
    whole = replace(whole, sliced=(*whole.arrays, *whole.sliced))
    if whole.length is not None and all(is_constant) and known[2] != 0:
        picked = range(whole.length)[slice(*(None if each is None else int(each) for each in known))]
        first = number(picked.start)
        return replace(whole, count=number(len(picked)), at=lambda i: whole.at(_linear(context, first, picked.step, i)))
    if given[2] is not None:
        raise Refusal(Code.LOOP, "a slice with a step has constant bounds, and a step other than 0", "Use a range.")
    ends = [each and _end_of_slice(context, context.repeatable(each), whole.count) for each in given[:2]]
    start, stop = ends[0] or number(0), ends[1] or whole.count
    count = stop if start == number(0) else _held(context, _linear(context, stop, -1, start), "count")
    return replace(whole, count=count, at=lambda i: whole.at(_linear(context, start, 1, i)))


def _end_of_slice(context: Context, end: ir.Expr, count: ir.Expr) -> ir.Expr:
    """As in Python, it counts from the back if it is negative, and stops at either end."""
    known, length = constant_value(end), constant_value(count)
    if known is not None and length is not None:
        return number(slice(int(known)).indices(max(int(length), 0))[1])
    end = _held(context, end, "end")
    from_back = _extreme(Intrinsic.MAX, operators.binary(Op.ADD, end, count, context.at), number(0))
    most = bounds_by_types(count)
    within = ir.DINT.within(int(min(most.low, 0)), int(max(most.high, 0)))
    is_negative = compare(Op.LT, end, number(0))
    return _held(
        context, ir.Conditional(is_negative, from_back, _extreme(Intrinsic.MIN, end, count), type=within), "end"
    )


def _extreme(function: Intrinsic, left: ir.Expr, right: ir.Expr) -> ir.Expr:
    return ir.Builtin(function, (left, right), type=operators.common(left, right)[2])


def _reversed(context: Context, call: ast.Call) -> Items:
    check_count("reversed", call, 1, 1)
    if context.called_object(call.args[0]) in ITERATORS:
        raise Refusal(Code.TYPE, "an iterator cannot be reversed", "Reverse what it is given.")
    items = items_of(context, call.args[0])
    last = _linear(context, items.count, -1, number(1))
    return replace(items, at=lambda i: items.at(_linear(context, last, -1, i)))


def _enumerate(context: Context, call: ast.Call) -> Items:
    check_count("enumerate", call, 1, 2 - len(call.keywords), keywords=("start",))
    items = items_of(context, call.args[0])
    given = call.args[1] if len(call.args) == 2 else keyword_of(call, "start")
    start = _held(context, context.repeatable(context.integer(given)), "start") if given else number(0)
    return replace(items, at=lambda i: Several((_linear(context, start, 1, i), items.at(i))))


def _zip(context: Context, call: ast.Call) -> Items:
    check_count("zip", call, 1, 32, keywords=("strict",))
    parts: list[Items] = []
    for argument in call.args:
        with context.apart() as before:
            part = items_of(context, argument)
        for earlier in parts:
            check_unchanged(context, earlier, tuple(before))
        context.out += before
        parts.append(part)
    lengths = [part.length for part in parts]
    strict = keyword_of(call, "strict")
    if strict and context.condition(strict) != ir.FALSE and (None in lengths or len(set(lengths)) > 1):
        message = "with strict=True, zip() takes things of one constant length"
        raise Refusal(Code.ARGUMENTS, message, "Make them equally long, or write strict=False.")
    counts = [part.count for part in parts if part.length is None]
    counts += [number(length) for length in sorted(each for each in lengths if each is not None)[:1]]
    return Items(
        _held(context, reduce(lambda left, right: _extreme(Intrinsic.MIN, left, right), counts), "count"),
        lambda i: Several(tuple(part.at(i) for part in parts)),
        tuple(each for part in parts for each in part.arrays),
        tuple(each for part in parts for each in part.sliced),
    )


def _pairwise(context: Context, call: ast.Call) -> Items:
    """Python keeps the second of a pair for the next, so the array must not change meanwhile."""
    check_count("pairwise", call, 1, 1)
    items = items_of(context, call.args[0])
    return Items(
        _linear(context, items.count, -1, number(1)),
        lambda i: Several((items.at(i), items.at(_linear(context, number(1), 1, i)))),
        items.arrays,
        (*items.arrays, *items.sliced),
    )


ITERATORS = (zip, enumerate, reversed, pairwise)
_WRAPPERS = ((pairwise, _pairwise), (reversed, _reversed), (enumerate, _enumerate), (zip, _zip))
