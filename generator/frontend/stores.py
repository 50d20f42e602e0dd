"""Stores a value in a field or element, in the order in which Python does it.

Python computes a whole value before it stores any of it. ST stores a structure field by field. So where a store could
change what is still to be read, the value or the index is first computed into a local.
"""

from __future__ import annotations

import ast
from collections.abc import Sequence
from typing import Any

import msgspec

from plcgen.blocks import Struct
from plcgen.datatypes import ArrayType, BlockType, DataType, StructType, TextType, describe, element_of
from plcgen.declarations import declared_type
from plcgen.frozen import replace
from plcgen.generator.diagnostics import Code, Refusal
from plcgen.generator.frontend import operators, places, tables
from plcgen.generator.frontend.aliases import is_reference
from plcgen.generator.frontend.context import Context
from plcgen.generator.frontend.list_making import is_only_filled, with_other_stores
from plcgen.generator.frontend.scope import Made, Meaning, Row, Several, Static, local_type
from plcgen.generator.ir import nodes as ir
from plcgen.generator.ir.build import copy_into_local, element, for_each_element, may_fault, member, number, unchecked
from plcgen.generator.ir.constants import assign_plain
from plcgen.generator.ir.names import Local
from plcgen.generator.ir.overlap import any_overlap, path_of
from plcgen.generator.ir.walk import own_expressions, statements, subexpressions
from plcgen.storage import plain
from plcgen.values import initial_value


class NewStructure(msgspec.Struct, frozen=True):
    """A call such as `Point(x=1)`, with a value for each field that it names."""

    type: StructType
    values: dict[str, Source]


class Constant(msgspec.Struct, frozen=True):
    """A constant structure, or the structure or text that `index` picks from a table of them."""

    rows: tuple[Any, ...]
    index: ir.Expr
    type: StructType | TextType


Source = ir.Expr | str | NewStructure | Constant


def source_of(context: Context, node: ast.expr, *, at_once: bool = False) -> Source:
    """Translates the right side of a store, which can also be text, a constant or something new.

    It emits the statements that this needs. `at_once` says that nothing can change before the value is copied.
    """
    found = _source_or_made(context, node)
    with context.blaming(node):
        return as_source(context, context.run(found, at_once=at_once), node) if isinstance(found, Made) else found


def sources_of(context: Context, nodes: Sequence[ast.expr]) -> list[Source]:
    """Translates values that Python computes one after the other. If one needs statements, all are computed now."""
    found = [_source_or_made(context, node) for node in nodes]
    if not any(isinstance(each, Made) for each in found):
        return [each for each in found if not isinstance(each, Made)]
    sources = []
    for each, node in zip(found, nodes, strict=True):
        with context.blaming(node):
            sources.append(
                as_source(context, context.run(each), node) if isinstance(each, Made) else computed_now(context, each)
            )
    return sources


def parts_of(context: Context, node: ast.expr, count: int, *, at_once: bool = False) -> list[Source]:
    """Translates a tuple, list or array that is unpacked into `count` values."""
    parts: Sequence[Meaning]
    if isinstance(node, ast.Tuple):
        _check_length(len(node.elts), count)
        return sources_of(context, node.elts)
    meaning = context.meaning(node)
    meaning = context.run(meaning, at_once=at_once) if isinstance(meaning, Made) else meaning
    if table := tables.as_table(meaning):
        _check_length(tables.length(table), count)
        parts = tables.entries(context, table)
    elif isinstance(meaning, Several):
        _check_length(len(parts := meaning.parts), count)
    elif isinstance(meaning, ir.Expr) and isinstance(meaning.type, ArrayType) and len(meaning.type.shape) == 1:
        _check_length(meaning.type.count, count)
        array = with_fixed_indices(context, meaning)
        parts = [element(array, number(index)) for index in range(count)]
    else:
        remedy = "Assign each value on its own line. Of a structure, read the fields by name."
        raise Refusal(Code.UNSUPPORTED, "only a tuple, a list or an array can be unpacked", remedy)
    return [as_source(context, part, node) for part in parts]


def _check_length(given: int, wanted: int) -> None:
    if given != wanted:
        raise Refusal(Code.ARGUMENTS, f"{given} values are assigned to {wanted} targets", "Give one value for each.")


def as_source(context: Context, meaning: Meaning, node: ast.AST) -> Source:
    if isinstance(meaning, Static) and isinstance(meaning.value, Struct):
        return Constant((meaning.value,), number(0), _structure_type(context, type(meaning.value)))
    if isinstance(meaning, Row) and isinstance(meaning.rows[0], Struct):
        return Constant(meaning.rows, meaning.index, _structure_type(context, type(meaning.rows[0])))
    if isinstance(meaning, Row) and isinstance(meaning.rows[0], str):
        texts = tuple(map(str.__str__, meaning.rows))
        return Constant(texts, meaning.index, TextType(max(1, *(len(each.encode(errors="replace")) for each in texts))))
    return context.as_text_or_value(meaning, node)


def _structure_type(context: Context, cls: type[Struct]) -> StructType:
    datatype = declared_type(cls)
    assert isinstance(datatype, StructType)
    context.translator.structure(datatype, context.at)
    return datatype


def _source_or_made(context: Context, node: ast.expr) -> Source | Made:
    cls = context.called_object(node)
    if not (isinstance(node, ast.Call) and isinstance(cls, type) and issubclass(cls, Struct)):
        meaning = context.meaning(node)
        return meaning if isinstance(meaning, Made) else as_source(context, meaning, node)
    with context.apart() as before:
        new = _new_structure(context, cls, node)
    return made_structure(context, cls, node) if before else new


def _new_structure(context: Context, cls: type[Struct], node: ast.Call) -> NewStructure:
    with context.blaming(node):
        datatype = _structure_type(context, cls)
        if len(node.args) > len(datatype.fields):
            message = f"{datatype.name} has {len(datatype.fields)} fields"
            raise Refusal(Code.ARGUMENTS, message, "Remove the extra values.")
        given = list(zip(datatype.fields, node.args, strict=False))
        given += [(places.field_named(datatype, str(keyword.arg)), keyword.value) for keyword in node.keywords]
        for field, value in given[: len(node.args)]:
            if any(keyword.arg == field.name for keyword in node.keywords) and not isinstance(value, ast.Constant):
                raise Refusal(Code.ARGUMENTS, f"'{field.name}' is given twice", "Remove one of the two values.")
    values = sources_of(context, [value for _, value in given])
    return NewStructure(datatype, {field.name: value for (field, _), value in zip(given, values, strict=True)})


def made_structure(context: Context, cls: type[Struct], node: ast.Call) -> Made:
    """Translates `Point(x=1)` where it is not stored at once, so that it needs a local."""
    outer, context.at = context.at, context.position(node)  # a value that does not fit is a fault on this line
    try:
        with context.apart() as body:
            local = as_variable(context, _new_structure(context, cls, node), cls.__name__.lower())
    finally:
        context.at = outer
    return Made(tuple(body), local)


def as_variable(context: Context, source: Source, name: str) -> ir.Expr:
    """Puts a new or constant structure into a local. Anything else is a variable already."""
    if isinstance(source, str):
        raise Refusal(Code.TYPE, "text cannot be used here", "Assign it to a text field, and use that.")
    if not isinstance(source, NewStructure | Constant):
        return source
    local = ir.new_local(name, source.type)
    if isinstance(source, NewStructure):
        is_ordered = has_side_effects(context, source) or _faults_on_another_line(expressions_in(source), context.at)
        _store_fields(context, local, _made_now(context, source, True) if is_ordered else source, context.at)
    else:
        store(context, local, source, context.at)
        context.inputs.add(local.name)
        context.constants.add(local.name)
    return local


def expressions_in(*sources: Source) -> list[ir.Expr]:
    found = []
    for source in sources:
        if isinstance(source, NewStructure):
            found += expressions_in(*source.values.values())
        elif not isinstance(source, str):
            found.append(source.index if isinstance(source, Constant) else source)
    return found


def has_side_effects(context: Context, *sources: Source) -> bool:
    return any(map(context.effects.call_writes, expressions_in(*sources)))


def reads_any(context: Context, source: Source, variables: list[ir.Expr]) -> bool:
    return any(any_overlap(map(path_of, variables), context.effects.reads(part)) for part in expressions_in(source))


def is_indexed_by_itself(context: Context, place: ir.Expr) -> bool:
    """Whether a store into `place` could change one of its own indices, as in `self.a[self.a[0].next]`."""
    return any(reads_any(context, index, [place]) for index in _indices_of(place))


def _indices_of(place: ir.Expr) -> list[ir.Expr]:
    if isinstance(place, ir.Index):
        return [*_indices_of(place.base), *place.indices]
    return _indices_of(place.base) if isinstance(place, ir.Member) else []


def into_local(value: ir.Expr, name: str, at: ir.Position) -> ir.Assign:
    local = ir.new_local(name, local_type(value.type))
    return ir.Assign(local, operators.coerced(value, local.type), position=at)


def computed_now(context: Context, source: Source, name: str = "value", *, may_change: bool = True) -> Source:
    """Evaluates `source` now, as Python does, so that its faults come first and later stores leave it alone.

    An array or structure stays the variable that it is, as in Python. Text and the parts of a new structure are values,
    so they are copied if they `may_change` before they are stored.
    """
    if isinstance(source, NewStructure):
        return _made_now(context, source, may_change)
    if isinstance(source, Constant):
        return replace(source, index=fixed_index(context, source.index))
    if isinstance(source, str | ir.Const):
        return source
    if isinstance(source.type, ir.SCALARS):
        context.emit(fetch := into_local(source, name, context.at))
        return fetch.target
    if may_change and isinstance(source.type, TextType):
        return _copied(context, source, name)
    return with_fixed_indices(context, source)


def _made_now(context: Context, new: NewStructure, may_change: bool) -> NewStructure:
    """Python evaluates every argument, and only then checks and copies each into the structure."""
    values = {key: computed_now(context, value, key, may_change=may_change) for key, value in new.values.items()}
    for field in (field for field in new.type.fields if field.name in values):
        value = values[field.name]
        if isinstance(field.type, ir.SCALARS):
            context.emit(ir.Evaluate(scalar_for(value, field.type, field.name, context.at)))
        elif (
            may_change
            and isinstance(value, ir.Expr)
            and (value.type == field.type or operators.is_list(value))
            and is_reference(value)
        ):
            values[field.name] = _copied(context, value, field.name)
    return NewStructure(new.type, values)


def _copied(context: Context, place: ir.Expr, name: str) -> ir.Var:
    copy, local = copy_into_local(place, name, context.at)
    context.emit(copy)
    return local


def with_fixed_indices(context: Context, place: ir.Expr, name: str = "index") -> ir.Expr:
    """Gives the same variable, with its indices computed and checked now."""
    if not isinstance(place, ir.Member | ir.Index):
        return place
    base = with_fixed_indices(context, place.base, name)
    if isinstance(place, ir.Member):
        return replace(place, base=base)
    return replace(place, base=base, indices=tuple(fixed_index(context, index, name) for index in place.indices))


def fixed_index(context: Context, index: ir.Expr, name: str = "index") -> ir.Expr:
    bare = unchecked(index)
    if isinstance(bare, ir.Const) or context.scope.is_loop_variable(bare):
        context.emit(ir.Evaluate(index))
        return index
    local = ir.new_local(name, local_type(index.type))
    context.emit(ir.Assign(local, index))
    return local


def scalar_for(source: Source, datatype: DataType, name: str, at: ir.Position) -> ir.Expr:
    """Gives the value for the scalar variable `name`, with the check that it fits."""
    return operators.stored(as_scalar(source, datatype), datatype, name, at)


def as_scalar(source: Source, wanted: DataType) -> ir.Expr:
    if not isinstance(source, ir.Expr) or not isinstance(source.type, ir.SCALARS):
        raise _wrong_source(source, wanted)
    return source


def store(context: Context, place: ir.Expr, source: Source, at: ir.Position) -> None:
    if isinstance(place, ir.Index) and operators.is_list(place.base):
        if not isinstance(place.type, ir.SCALARS):
            message = "a list would hold this structure itself, and no copy"
            raise Refusal(Code.ALIAS, message, "Assign its fields, or keep the structures in an Array field.")
        context.emit(ir.Assign(place, operators.coerced(as_scalar(source, place.type), place.type)))
    elif isinstance(place.type, ir.SCALARS):
        context.emit(ir.Assign(place, scalar_for(source, place.type, places.name_of(place), at)))
    elif isinstance(element_of(place.type), BlockType):
        raise Refusal(Code.ALIAS, "a block cannot be assigned", "Give it an input that sets or resets it.")
    elif isinstance(source, Constant):
        _store_constant(context, place, source)
    elif isinstance(source, ir.Expr) and operators.is_list(source) and source.type != place.type:
        _store_list(context, place, source, at)
    elif isinstance(place.type, TextType) and not isinstance(source, NewStructure):
        for part in expressions_in(source, place):
            context.repeatable(part)
        # Text is stored word by word, and the first words must not change an index.
        if isinstance(source, ir.Expr) and any(reads_any(context, index, [place]) for index in _indices_of(source)):
            source = with_fixed_indices(context, source)
        if is_indexed_by_itself(context, place):
            place = with_fixed_indices(context, place)
        context.out += places.write_text(place, source, context.at)
    elif isinstance(source, str) or source.type != place.type:
        raise _wrong_source(source, place.type)
    elif isinstance(source, NewStructure):
        _store_structure(context, place, source, at)
    else:
        context.emit(ir.Assign(place, source))


def _store_structure(context: Context, place: ir.Expr, new: NewStructure, at: ir.Position) -> None:
    may_change = has_side_effects(context, new, place) or reads_any(context, new, [place])
    # A fault must not leave half of a structure in retained memory.
    is_kept_whole = _may_be_retained(context, place) and len(new.type.fields) > 1
    if may_change or is_kept_whole or _faults_on_another_line(expressions_in(new, place), at):
        new = _made_now(context, new, may_change)
    if is_indexed_by_itself(context, place) or has_side_effects(context, place):
        place = with_fixed_indices(context, place)
    _store_fields(context, place, new, at)


def _store_fields(context: Context, place: ir.Expr, new: NewStructure, at: ir.Position) -> None:
    for field in new.type.fields:
        if field.name in new.values:
            store(context, member(place, field), new.values[field.name], at)
        else:
            context.out += assign_plain(member(place, field), initial_value(field), context.at)


def _store_constant(context: Context, place: ir.Expr, constant: Constant) -> None:
    """Makes a CASE with one arm for each row. An arm also has its negative label, as a table's function has."""
    is_text = isinstance(constant.type, TextType) and isinstance(place.type, TextType)
    if not is_text and constant.type != place.type:
        raise _wrong_source(constant, place.type)
    rows, index = constant.rows, fixed_index(context, constant.index)
    place = with_fixed_indices(context, place)
    bodies = [
        places.write_text(place, row, context.at)
        if is_text
        else assign_plain(place, plain(place.type, row), context.at)
        for row in rows
    ]
    if isinstance(index, ir.Const):
        context.out += bodies[int(index.value)]
    else:
        labels = ((number(at), number(at - len(rows))) for at in range(len(rows)))
        context.emit(ir.Case(index, tuple(zip(labels, bodies, strict=True))))


def _store_list(context: Context, place: ir.Expr, source: ir.Expr, at: ir.Position) -> None:
    """Copies element by element. As under CPython, a fault leaves a retained array as it was."""
    assert isinstance(source.type, ArrayType)
    check_length(place, source.type)
    place = with_fixed_indices(context, place)
    held = element_of(place.type)
    if not isinstance(held, ir.SCALARS) and held != source.type.element:
        raise _wrong_source(source, place.type)

    def converted(each: ir.Expr) -> ir.Expr:
        if operators.is_list(place) or not isinstance(held, ir.SCALARS):
            return operators.coerced(each, held)
        return scalar_for(each, held, places.name_of(place), at)

    def copy(each: ir.Expr) -> ir.Body:
        assert isinstance(each, ir.Index)
        return (ir.Assign(element(place, *each.indices), converted(each), position=context.at),)

    loops = for_each_element(source, copy)
    if _may_be_retained(context, place) and may_fault(converted(element(source, number(0)))):
        loops = (*for_each_element(source, lambda each: (ir.Evaluate(converted(each), position=at),)), *loops)
    for loop in loops:
        context.emit(loop)


def check_length(place: ir.Expr, given: ArrayType) -> None:
    if not isinstance(place.type, ArrayType) or place.type.shape != given.shape:
        message = f"expected {describe(place.type)}, but this is a list of {given.count}"
        raise Refusal(Code.TYPE, message, "Assign a list to an array of one dimension, and of the same length.")


def store_as_made(context: Context, place: ir.Expr, made: Made, at: ir.Position) -> bool:
    """Makes a list in the array that it is assigned to, if nobody could tell. It says whether it has."""
    held = element_of(place.type)
    if not is_only_filled(made) or not isinstance(held, ir.SCALARS) or _indices_of(place):
        return False
    assert isinstance(made.value, ir.Var) and isinstance(made.value.type, ArrayType)
    check_length(place, made.value.type)
    parts = [part for statement in statements(made.body) for part in own_expressions(statement)]
    if any(has_side_effects(context, part) or reads_any(context, part, [place]) for part in parts):
        return False
    body = with_other_stores(
        made.body,
        made.value,
        lambda index, value: ir.Assign(element(place, index), scalar_for(value, held, places.name_of(place), at)),
    )
    can_fault = any(may_fault(part) for statement in statements(body) for part in own_expressions(statement))
    if can_fault and (_may_be_retained(context, place) or _faults_on_another_line(parts, at)):
        return False
    context.out += body
    return True


def _may_be_retained(context: Context, place: ir.Expr) -> bool:
    root, fields = path_of(place)[0], context.owner.fields if context.owner else ()
    return isinstance(root, Local) or any(field.retained and field.name == root for field in fields)


def _faults_on_another_line(parts: list[ir.Expr], at: ir.Position) -> bool:
    """Whether the order in which the parts are computed could decide which line a fault names."""
    nodes = (node for part in parts for node in subexpressions(part))
    return any(
        isinstance(node, ir.Call) or (isinstance(node, ir.Checked) and node.position and node.position.line != at.line)
        for node in nodes
    )


def _wrong_source(source: Source, datatype: DataType) -> Refusal:
    found = "text" if isinstance(source, str) else describe(source.type)
    remedy = "Assign a value of exactly that type, or copy the elements in a `for` loop."
    if not isinstance(source, str) and isinstance(source.type, BlockType):
        remedy = operators.READ_AN_OUTPUT
    elif isinstance(source, str) and isinstance(datatype, ir.SCALARS):
        remedy = "Write it without quotes. Times are milliseconds, such as `10 * SECOND`, and members `State.IDLE`."
    return Refusal(Code.TYPE, f"expected {describe(datatype)}, but this is {found}", remedy)
