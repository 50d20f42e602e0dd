"""Finds a block's methods, its own and inherited, and chooses among those that override each other.

An instance of a block that extends, is extended or implements begins with the number of its class. A call that depends
on the class goes to a dispatcher: a routine whose body is a CASE over that number.
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterable, Iterator

from msgspec import Struct, field

from plcgen.frozen import replace
from plcgen.sim import datatypes as dt
from plcgen.sim.checking import tree
from plcgen.sim.checking.coercion import same_type
from plcgen.sim.checking.tree import Routine
from plcgen.sim.datatypes import Field, Record
from plcgen.sim.diagnostics import Code, Position, Refusal
from plcgen.sim.reading import syntax

CLASS_NUMBER = "__CLASS"
BODY = ""
"""Among a block's members, this is the key of its own body."""


class _Dispatch(Struct):
    """`declared` is the member as the caller knows it, from the type that it has."""

    routine: Routine
    static_type: str
    key: str
    declared: Routine
    case: tree.Case
    covered: set[Record] = field(default_factory=set)


class Classes:
    def __init__(self, units: dict[str, syntax.Unit], declare_method: Callable[[syntax.Pou, Routine], Routine]) -> None:
        self._units, self._declare_method = units, declare_method
        self._numbers: dict[str, int] = {}
        self._dispatches: dict[tuple[Routine, str], _Dispatch] = {}

    @functools.cached_property
    def _children(self) -> dict[str, list[syntax.Pou]]:
        """By upper-case name, these are the POUs that extend or implement it."""
        found: dict[str, list[syntax.Pou]] = {}
        for unit in self._units.values():
            for parent in (*unit.extends, *unit.implements) if isinstance(unit, syntax.Pou) else ():
                assert isinstance(unit, syntax.Pou)
                found.setdefault(parent.name.upper(), []).append(unit)
        return found

    @functools.cached_property
    def has_properties(self) -> bool:
        return any("." in key for unit in self._units.values() for key in getattr(unit, "methods", ()))

    def descendants(self, name: str) -> list[syntax.Pou]:
        found = {name.upper(): None}
        pous: list[syntax.Pou] = []
        for parent in (names := [name.upper()]):
            fresh = [each for each in self._children.get(parent, ()) if each.name.upper() not in found]
            found |= dict.fromkeys(each.name.upper() for each in fresh)
            names += [each.name.upper() for each in fresh]
            pous += fresh
        return pous

    def is_class(self, pou: syntax.Pou) -> bool:
        is_related = pou.extends or pou.implements or pou.name.upper() in self._children
        return pou.keyword == "FUNCTION_BLOCK" and bool(is_related)

    def number(self, name: str) -> int:
        return self._numbers.setdefault(name.upper(), len(self._numbers) + 1)

    def member(self, block: Routine, key: str) -> Routine | None:
        """Returns the body, action or method that an instance of exactly this block runs."""
        for each in block.lineage:
            if key == BODY:
                return each
            if key in each.actions:
                return each.actions[key]
            if key in each.pou.methods:
                return self._declare_method(each.pou.methods[key], each)
        return None

    def has_property(self, block: Routine, name: str) -> bool:
        keys = [syntax.accessor_key(name, accessor) for accessor in ("GET", "SET")]
        return any(key in each.pou.methods for each in block.lineage for key in keys)

    def virtual_member(self, block: Routine, key: str, at: Position) -> Routine | None:
        """Returns what to call on an instance of this block or of any that descends from it."""
        if (declared := self.member(block, key)) is None:
            return None
        overriding = (
            key == BODY or key in each.methods or key in each.actions for each in self.descendants(block.name)
        )
        if block.pou.keyword != "INTERFACE" and not any(overriding):
            return declared
        if (block, key) not in self._dispatches:
            self._dispatches[block, key] = self._dispatch(block, key, declared, at)
        return self._dispatches[block, key].routine

    def _dispatch(self, block: Routine, key: str, declared: Routine, at: Position) -> _Dispatch:
        if declared.is_function:  # it needs places of its own for the parameters, which it passes on
            variables = [each for each in declared.pou.variables if each.section in ("input", "in_out", "output")]
            routine = self._declare_method(replace(declared.pou, variables=variables), declared.block or block)
        else:
            routine = replace(declared)
        routine.temporaries, routine.starts, routine.ends, routine.refusals, routine.calls = [], [], [], [], {}
        routine.ending, routine.mentions, routine.has_labels = [], {}, False
        routine.is_dispatcher, routine.survives_faults = True, False
        hidden = at._replace(source=replace(at.source, is_library=True))  # a fault is shown at the call
        stop = tree.Stop(hidden, f"this is no instance of {block.name}")
        case = tree.Case(hidden, tree.Own(dt.DINT, 0), [], [stop])
        routine.body = [case]
        return _Dispatch(routine, block.name.upper(), key, declared, case)

    def cover(self, routines: Iterable[Routine], blocks: Iterable[Routine]) -> bool:
        """Gives the dispatchers among the routines an arm for each of these blocks. Tells whether any was new."""
        wanted, is_changed = set(routines), False
        dispatches = [each for each in self._dispatches.values() if each.routine in wanted]
        for block in blocks if dispatches else ():
            kinds = {*block.record.interfaces, *(each.name.upper() for each in block.lineage)}
            for dispatch in dispatches:
                if dispatch.static_type in kinds and block.record not in dispatch.covered:
                    dispatch.covered.add(block.record)
                    is_changed = True
                    try:
                        self._add_arm(dispatch, block)
                    except Refusal as refusal:
                        dispatch.routine.refusals.append(refusal)
        return is_changed

    def _add_arm(self, dispatch: _Dispatch, block: Routine) -> None:
        routine, at, number = dispatch.routine, dispatch.case.at, self.number(block.name)
        chosen = self.implementation(block, dispatch.key, dispatch.declared)
        call = tree.Call(chosen.result.type if chosen.result else tree.VOID, chosen, tree.Own(block.record, 0), at)
        statement: tree.Statement = tree.Evaluate(at, call)
        for own, theirs in zip(routine.parameters, chosen.parameters, strict=True) if routine.is_function else ():
            place = tree.local(own)
            if own.section == "output":
                call.after.append(tree.Assign(at, place, tree.storage(None, theirs)))
            else:
                call.inputs.append((theirs, tree.Referent(own.type, place) if own.by_reference else place))
        if routine.result:
            statement = tree.Assign(at, tree.local(routine.result), call)
        routine.calls.setdefault(chosen, at)
        dispatch.case.arms.append(([(number, number)], [statement]))

    def implementation(self, block: Routine, key: str, declared: Routine) -> Routine:
        """Returns the block's member that stands for one of its base or its interface. It must be called alike."""
        found = self.member(block, key)
        if found is None or (found.pou.is_abstract and found.is_method and not block.pou.is_abstract):
            message = f"{block.name} lacks {_described(key, declared)}"
            raise Refusal(Code.DECLARATION, block.pou.at, message, "Add it.")
        if (found.is_function or declared.is_function) and not _are_called_alike(found, declared):
            message = f"{found.name} has other parameters or another result than {declared.name}"
            raise Refusal(Code.DECLARATION, found.pou.at, message, "Declare them alike, in the same order.")
        return found

    def promised(self, block: Routine) -> Iterator[tuple[str, Routine]]:
        """Yields the methods that a block's interfaces and bases declare. FB_init is never overridden."""
        for parent in (each for own in block.lineage for first in own.parents for each in first.lineage):
            for key, method in parent.pou.methods.items():
                is_owed = not block.pou.is_abstract and (parent.pou.keyword == "INTERFACE" or method.is_abstract)
                if key != "FB_INIT" and (is_owed or key in block.pou.methods):
                    yield key, self._declare_method(method, parent)


def _described(key: str, declared: Routine) -> str:
    _, _, accessor = key.partition(".")
    return f"the {accessor} of the property {declared.name}" if accessor else f"the method {declared.name}"


def _are_called_alike(first: Routine, second: Routine) -> bool:
    def pins(routine: Routine) -> list[Field]:
        return [*routine.parameters, *([routine.result] if routine.result else [])]

    if first.is_function != second.is_function or len(pins(first)) != len(pins(second)):
        return False
    pairs = zip(pins(first), pins(second), strict=True)
    return all(one.section == other.section and same_type(one.type, other.type) for one, other in pairs)
