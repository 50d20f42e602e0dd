"""Checks what makes or follows a pointer: ADR, `^`, an index on a pointer, references, and ANY parameters."""

from __future__ import annotations

from plcgen.sim import datatypes as dt
from plcgen.sim.checking import tree
from plcgen.sim.checking.caller import Caller
from plcgen.sim.checking.coercion import (
    address_of,
    base_type,
    can_stand_for,
    constant_int,
    has_category,
    mismatch,
)
from plcgen.sim.checking.tree import Const, Place, Value
from plcgen.sim.datatypes import Category, DataType, Elementary, Field, Record, Text
from plcgen.sim.diagnostics import Code, Position, Refusal
from plcgen.sim.reading import syntax
from plcgen.sim.running.pointers import FIRST_ADDRESS

_CLASS_NAMES = {"DATE_AND_TIME": "DATEANDTIME", "TIME_OF_DAY": "TIMEOFDAY"}
"""These are the types that CODESYS's TYPE_CLASS spells in another way."""


def follow(scope: Caller, pointer: Value, name: str, at: Position) -> Place:
    """Returns what a pointer, a reference or an interface points to."""
    scope.project.has_pointers = True
    return tree.Pointee(scope.project.declarations.target_of(pointer.scalar, at), pointer, name, at)


def once_given(scope: Caller, place: tree.Referent, block: Record, in_out: Field, at: Position) -> Place:
    """Returns a block's in-out as a method sees it: it is null until the block's body has been called."""
    before = scope.project.declarations.blank(block)[in_out.offset : in_out.offset + dt.UDINT.size]
    offset = tree.Reinterpret(dt.LINT, tree.member(place.slot, dt.UDINT, 0))
    is_given = tree.Compare(dt.BOOL, "<>", offset, Const(dt.LINT, int.from_bytes(before, "little")))
    address = tree.Binary(dt.LINT, "+", offset, Const(dt.LINT, FIRST_ADDRESS), at, written=False)
    pointer = tree.Intrinsic(dt.LINT, "SEL", [is_given, Const(dt.LINT, 0), address], at)
    scope.project.has_pointers = True
    return tree.Pointee(place.type, tree.Reinterpret(dt.POINTER, pointer), in_out.name, at, read_only=place.read_only)


def dereference(scope: Caller, node: syntax.Dereference) -> Value:
    if instance := scope.own_instance(node.base):
        return instance
    if not has_category(pointer := scope.value(node.base), Category.POINTER):
        raise mismatch(pointer, "a pointer", node.at, "Remove the ^.")
    return follow(scope, pointer, syntax.spelling(node.base), node.at)


def element(scope: Caller, pointer: Value, node: syntax.Index) -> Value:
    """Checks `pointer[n]`, which is the value n places further on."""
    rules, at = scope.project.rules, node.at
    index = rules.give_type(scope.value(node.indices[0]), at)
    if len(node.indices) > 1 or not isinstance(index.type, Elementary) or not index.type.is_integral:
        raise mismatch(index, "one integer", at, "A pointer takes one index.")
    size = Const(dt.LINT, scope.project.declarations.target_of(pointer.scalar, at).size)
    distance = tree.Binary(dt.LINT, "*", rules.convert(index, dt.LINT, at, written=False), size, at, written=False)
    return follow(scope, rules.binary("+", pointer, distance, at), syntax.spelling(node.base), at)


def take_address(scope: Caller, node: syntax.Expression, hint: DataType | None) -> Value:
    """Checks the argument of ADR or REF."""
    place = _addressable(scope, node, scope.value(node))
    if hint is dt.ADDRESS:
        return tree.Intrinsic(dt.ADDRESS, "__ADDRESS", [place], node.at)
    scope.project.features.use("pointer", node.at)
    return address_of(place, scope.project.declarations.pointer_to(place.type), _variable_around(scope, node))


def _addressable(scope: Caller, node: syntax.Expression, value: Value) -> Value:
    if isinstance(value, Const) and isinstance(value.type, Text):
        return value
    if isinstance(value, Const) and isinstance(node, syntax.Name | syntax.Member):  # a named constant
        kept = scope.project.scratch(value.type, node.at)
        return tree.Then(value.type, [tree.Assign(node.at, kept, value)], kept)
    if isinstance(value, tree.Slice) or (isinstance(value.type, Elementary) and not isinstance(value, Place)):
        message = f"{syntax.spelling(node, 'this')} has no address"
        raise Refusal(Code.TYPE, node.at, message, "Only a variable of a byte or more has one.")
    if isinstance(array := value.type, dt.OpenArray):
        return tree.Referent(array.element, tree.member(value, dt.UDINT, 0))
    return value


def _variable_around(scope: Caller, node: syntax.Expression) -> Value:
    """Returns the whole array or structure that a place is in. A pointer to the place may move about in that."""
    value = scope.value(node)
    while isinstance(node, syntax.Member | syntax.Index):
        if isinstance(node.base, syntax.Name) and not scope.variable(node.base):
            break  # it is a global list
        base = scope.value(node.base)
        is_own_variable = isinstance(node, syntax.Member) and dt.is_instance(base.type)
        if isinstance(base.type, Elementary) or (is_own_variable and isinstance(value, tree.Static | tree.Own)):
            break
        node, value = node.base, base
    return value


def reference_to(scope: Caller, node: syntax.Expression, reference: Elementary) -> Value:
    """Checks what a reference is bound to."""
    wanted = scope.project.declarations.target_of(reference, node.at)
    value = scope.value(node, wanted)
    if isinstance(node, syntax.Constant) and constant_int(value) == 0:
        return Const(reference, 0)
    if not (can_stand_for(value.type, wanted) or (isinstance(value.type, Record) and value.type.extends(wanted))):
        raise mismatch(value, wanted.name, node.at, "A reference has the type of what it refers to.")
    return address_of(_addressable(scope, node, value), reference, _variable_around(scope, node))


def describe_any(scope: Caller, node: syntax.Expression, described: Record) -> Value:
    """Checks an argument for an ANY. The callee gets the variable's class of type, its address and its size."""
    at, value = node.at, scope.value(node)
    if value.type is described:
        return value
    kind, address, size = described.fields.values()
    steps: list[tree.Assign | tree.Evaluate] = []
    if not isinstance(value, Place) or isinstance(value, tree.Slice):
        value = scope.project.rules.give_type(value, at)
        steps.append(tree.Assign(at, around := scope.scratch(value.type, at), value))
        pointer = address_of(around, dt.POINTER, around)
    else:
        pointer = address_of(_addressable(scope, node, value), dt.POINTER, _variable_around(scope, node))
    assert isinstance(kind.type, Elementary)
    number = kind.type.members.get(f"TYPE_{_class_name(value.type)}", kind.type.members["TYPE_USERDEF"])
    result = scope.scratch(described, at)
    for part, given in (
        (address, pointer),
        (kind, Const(kind.type, number)),
        (size, Const(size.type, value.type.size)),
    ):
        steps.append(tree.Assign(at, tree.storage(result, part), given))
    return tree.Then(described, steps, result)


def _class_name(datatype: DataType) -> str:
    if isinstance(datatype, Elementary):
        name = base_type(datatype).name
        return "POINTER" if datatype.is_pointer else _CLASS_NAMES.get(name, name)
    return "USERDEF" if isinstance(datatype, Record) else datatype.name.partition("[")[0]
