"""Translates `owner.name` by Python's rules: fields, properties, methods and constants, also through `super()`."""

from __future__ import annotations

import ast
from inspect import isfunction

from msgspec import Struct

from plcgen.datatypes import BlockType, EnumType, Field, GridType, StructType, describe
from plcgen.declarations import Declared
from plcgen.errors import suggestion
from plcgen.frozen import replace
from plcgen.generator.diagnostics import AlreadyReported, Code, Refusal
from plcgen.generator.frontend import calls, operators, places, tables
from plcgen.generator.frontend.context import Context
from plcgen.generator.frontend.published_blocks import copy_name, copy_type, is_published_block
from plcgen.generator.frontend.scope import Growing, Made, Meaning, Row, Self, Several, Static
from plcgen.generator.frontend.unsupported import unsupported_function, unsupported_value
from plcgen.generator.ir import nodes as ir
from plcgen.generator.ir.build import member, words_of
from plcgen.special_methods import class_attribute, special_methods


class Super(Struct, frozen=True):
    """What `super()` gives: a block or structure, and the classes in which its attributes are looked for."""

    receiver: ir.Expr | Self
    classes: tuple[type, ...]


def owner_of(context: Context, node: ast.Attribute) -> Meaning | Super:
    """Translates what stands before the dot."""
    call = node.value
    if not isinstance(call, ast.Call) or context.called_object(call) is not super:
        return context.meaning(call)
    start: Meaning | None = None
    receiver: Meaning | None = None
    if len(call.args) == 2:
        start, receiver = map(context.meaning, call.args)
    elif not call.args and context.source.parameters and not context.scope.is_in_comprehension:
        start = Static(context.scope.outer.get("__class__"), "")
        receiver = context.scope.look_up(context.source.parameters[0].arg)
    if isinstance(start, Static) and isinstance(receiver, ir.Expr | Self) and not call.keywords:
        origin = receiver.type.origin if isinstance(receiver.type, StructType | BlockType) else None
        if origin and start.value in origin.__mro__:
            return Super(receiver, origin.__mro__[origin.__mro__.index(start.value) + 1 :])
    remedy = "In a method, write `super()`, or `super(Base, self)` with a class that `self` derives from."
    raise Refusal(Code.ARGUMENTS, "super() does not have a class and an instance of it here", remedy)


def meaning_of(context: Context, owner: Meaning | Super, name: str, at: ir.Position) -> Meaning:
    match owner:
        case Static():
            return _of_constant(owner, name)
        case Row():
            if found := tables.column(context, owner, name, at):
                return found
            raise Refusal(Code.UNKNOWN_NAME, f"the rows of {owner.name} have no field '{name}'", "Check its name.")
        case Several() | Made() | Growing():
            raise unsupported_function(name)
        case Super():
            if (shared := class_attribute(owner.classes, name)) is None:
                raise Refusal(Code.UNKNOWN_NAME, f"no base class has a method '{name}'", "Check its name.")
            return _of_class(context, owner.receiver, shared, name, at)
    if isinstance(owner.type, StructType | BlockType):
        return _of_instance(context, owner, owner.type, name, at)
    assert not isinstance(owner, Self)
    if isinstance(owner.type, GridType) and name == "words":
        return words_of(owner)
    if isinstance(owner.type, EnumType) and name == "value":
        return operators.convert(owner, ir.DINT)
    if operators.flags_of(owner) and name == "value":
        return replace(operators.convert(owner, ir.DINT), in_python=ir.InPython.CONVERTED)
    raise Refusal(Code.UNKNOWN_NAME, f"{describe(owner.type)} has no '{name}'", unsupported_function(name).remedy)


def _of_constant(owner: Static, name: str) -> Static:
    """Reads the attribute now. It may be computed, so it is read twice, to notice a clock or a counter."""
    if isinstance(owner.value, list | dict | set):
        raise unsupported_value(owner.name, owner.value)
    try:
        first, second = getattr(owner.value, name), getattr(owner.value, name)
    except AttributeError:
        known = getattr(owner.value, "__members__", None) or (n for n in dir(owner.value) if n[0] != "_")
        remedy = f"Call it first: `{owner.name}().{name}`." if isfunction(owner.value) else suggestion(name, known)
        raise Refusal(Code.UNKNOWN_NAME, f"{owner.name} has no '{name}'", remedy) from None
    except Exception as error:
        message = f"reading {owner.name}.{name} failed: {type(error).__name__}: {error}"
        raise Refusal(Code.UNSUPPORTED, message, "Use a plain constant.") from None
    if first is not second and isinstance(first, int | float | str | tuple) and first != second:
        message = f"{owner.name}.{name} is computed anew at each use, so it is not a constant"
        raise Refusal(Code.UNSUPPORTED, message, "Keep what changes in a field.")
    return Static(first, name)


def _of_instance(
    context: Context, instance: ir.Expr | Self, owner: StructType | BlockType, name: str, at: ir.Position
) -> Meaning:
    if isinstance(instance, Self) and name in context.translator.refused_fields:
        raise AlreadyReported
    shared = class_attribute(owner.origin.__mro__, name) if owner.origin else None
    if shared is not None and all(field.name != name for field in owner.fields):
        return _of_class(context, instance, shared, name, at)
    field = places.field_named(owner, name)
    if isinstance(instance, Self):
        return ir.Var(name, type=field.type, position=at)
    if isinstance(owner, BlockType) and field.direction == "private" and not field.is_setting:
        raise Refusal(Code.ACCESS, f"'{name}' is private to {owner.name}", f"Declare it there as `{name}: Out[...]`.")
    if isinstance(owner, BlockType) and is_published_block(field):
        return _outputs_of(instance, field, at)
    return places.at_position(member(instance, field), at)


def _outputs_of(instance: ir.Expr, field: Field, at: ir.Position) -> ir.Expr:
    """Gives what is seen of a block that another publishes: the copies of its outputs."""
    if (datatype := copy_type(field)) is None:
        message = f"'{field.name}' has only retained outputs, which cannot be read from here"
        raise Refusal(Code.ACCESS, message, "Copy the value into an output of the block that holds it.")
    return ir.Member(instance, copy_name(field), type=datatype, position=at)


def _of_class(context: Context, instance: ir.Expr | Self, shared: object, name: str, at: ir.Position) -> Meaning:
    """Gives what an attribute of the class means when it is reached through an instance."""
    if "__get__" in special_methods(type(shared)):
        message = f"'{name}' is a descriptor of the class {type(shared).__name__}, which a controller cannot run"
        raise Refusal(Code.UNSUPPORTED, message, "Write it as a method, or as a plain @property.")
    if isinstance(shared, property) and shared.fget:
        return calls.user_call(context, shared.fget, instance, [], [], at)
    if isinstance(shared, Declared):
        remedy = f"Declare it as `{name}: {type(shared).__name__}`."
        raise Refusal(Code.DECLARATION, f"'{name}' has no type, so it is not a field", remedy)
    return Static(shared, name)
