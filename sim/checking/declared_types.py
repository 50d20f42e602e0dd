"""Lays out types and variables in memory. Each is resolved once, when it is first needed."""

from __future__ import annotations

import functools
import re
from abc import ABC, abstractmethod
from collections.abc import Callable
from itertools import chain
from typing import Any, TypeVar

from plcgen.frozen import replace
from plcgen.sim import datatypes as dt
from plcgen.sim import library
from plcgen.sim.checking import vendor_rules
from plcgen.sim.checking.context import Context
from plcgen.sim.checking.expressions import Computed, Scope
from plcgen.sim.checking.initial_values import initial_bytes
from plcgen.sim.checking.memory import require_room
from plcgen.sim.checking.tree import Routine
from plcgen.sim.datatypes import Category, DataType, Elementary, Field, Record, Text
from plcgen.sim.diagnostics import Code, Position, Refusal, unsupported
from plcgen.sim.reading import syntax
from plcgen.sim.running.variables import contains

T = TypeVar("T")
LONGEST_STRING = 65535
MOST_DIMENSIONS = 16
MOST_BASES = 60
MOST_MEMBERS = 200_000
"""Of a structure or block, at all levels. An array counts as one of its elements."""
_SIEMENS_POINTERS = frozenset(("VARIANT", "ANY", "POINTER", "REMOTE", "BLOCK_FB", "BLOCK_FC", "BLOCK_DB"))
_ANY_TYPES = frozenset("ANY ANY_BIT ANY_DATE ANY_NUM ANY_REAL ANY_INT ANY_STRING".split())


class DeclaredTypes(ABC):
    def __init__(self, project: Context) -> None:
        self.project = project
        self.record_images: dict[Record, bytes] = {}
        self.started: set[Record] = set()
        self.ended: set[Record] = set()
        """These have an FB_init or an FB_exit, or members that need one."""
        self.starters: dict[Record, Routine] = {}
        self.enders: dict[Record, Routine] = {}
        """These start and end a record's members."""
        self.followed: dict[Elementary, DataType] = {}
        self._known: dict[object, Any] = {}
        self._open: set[object] = set()
        self._targets: dict[Elementary, Callable[[Position], DataType]] = {dt.POINTER: lambda _: dt.BYTE}
        self._computed: set[int] = set()
        self._starting: dict[Record, list[tuple[syntax.Variable, Field]]] = {}

    @abstractmethod
    def declare(self, pou: syntax.Pou, at: Position) -> Routine:
        """Lays out a POU. A block is a type, and its variables have types."""

    def once(self, key: object, name: str, at: Position, make: Callable[[], T]) -> T:
        """Calls `make` once for each key. Later calls return its result, or raise its refusal, again."""
        if key not in self._known:
            if key in self._open:
                raise Refusal(Code.DECLARATION, at, f"{name} is defined in terms of itself", "Break the circle.")
            self._open.add(key)
            try:
                self._known[key] = make()
            except Refusal as refusal:
                self._known[key] = refusal
            finally:
                self._open.remove(key)
        if isinstance(self._known[key], Refusal):
            raise self._known[key].with_traceback(None)
        result: T = self._known[key]
        return result

    def named_type(self, name: str, at: Position) -> DataType:
        return self._named(syntax.NamedType(at, name), Scope(self.project))

    def resolve(self, spec: syntax.TypeSpec, scope: Scope, name: str | None = None) -> DataType:
        match spec:
            case syntax.NamedType():
                return self._named(spec, scope)
            case syntax.ArrayType():
                return self._array(spec, scope)
            case syntax.StructType():
                return self._structure(spec, scope, name or "STRUCT")
            case syntax.EnumType():
                return self._enumeration(spec, scope, name or "an enumeration")
        self.project.features.use("pointer", spec.at)
        category = Category.REFERENCE if spec.is_reference else Category.POINTER
        pointer = replace(dt.POINTER, name=_spelling(spec), category=category)
        # A structure may point to its own kind, so the target waits until it is needed.
        self._targets[pointer] = lambda at: self.once(pointer, pointer.name, at, lambda: self._target(spec, scope))
        return pointer

    def _target(self, spec: syntax.PointerType, scope: Scope) -> DataType:
        target = self.resolve(spec.target, scope)
        if isinstance(target, dt.OpenArray) or getattr(target, "category", None) is Category.REFERENCE:
            raise Refusal(Code.DECLARATION, spec.at, f"nothing can point to {target.name}", "Name another type.")
        return target

    def pointer_to(self, target: DataType) -> Elementary:
        pointer = replace(dt.POINTER, name=f"POINTER TO {target.name}")
        self._targets[pointer] = lambda _: target
        return pointer

    def target_of(self, pointer: Elementary, at: Position) -> DataType:
        self.followed[pointer] = self._targets[pointer](at)
        return self.followed[pointer]

    def _interface(self, unit: syntax.Pou, at: Position) -> Elementary:
        def make() -> Elementary:
            record = self.declare(unit, at).record
            pointer = replace(dt.POINTER, name=unit.name, category=Category.INTERFACE, interfaces=record.interfaces)
            self._targets[pointer] = lambda _: record
            return pointer

        return self.once(("interface", id(unit)), unit.name, at, make)

    def _unit(self, name: str, at: Position) -> syntax.Unit | None:
        own = None if at.source.is_library else self.project.units.get(name)
        return own or library.find(name, self.project.dialect)

    def _named(self, spec: syntax.NamedType, scope: Scope) -> DataType:
        key, at = spec.name.upper(), spec.at
        # Not every vendor has BIT or LDT, so a type of the user's may have such a name. In SCL it is then quoted.
        own = None if at.source.is_library else self.project.units.get(key)
        is_own = own and getattr(own, "keyword", "") != "FUNCTION" and (spec.quoted or not at.source.is_scl)
        if (datatype := self.project.dialect.elementary(key)) and not is_own:
            self.project.features.use_type(datatype, at)
            return datatype if spec.size is None else self._refined(datatype, spec.size, scope)
        if key in ("VARIANT", "__ADDRESS") and at.source.is_library:
            return dt.Variant() if key == "VARIANT" else dt.ADDRESS
        if not at.source.is_scl and self._unit(key, at) is None and (key == "PVOID" or key in _ANY_TYPES):
            self.project.features.use("pointer", at)
            return dt.POINTER if key == "PVOID" else self.named_type("AnyType", at)
        unit = self.known_unit(spec)
        is_block = isinstance(unit, syntax.Pou) and unit.keyword == "FUNCTION_BLOCK"
        if isinstance(unit, syntax.TypeDeclaration):
            declared = self.declared_type(unit, at)[0]
            if dt.is_instance(declared) or not (spec.size or spec.arguments):
                return declared
        elif isinstance(unit, syntax.Pou) and (is_block or unit.keyword == "INTERFACE"):
            return self.declare(unit, at).record if is_block else self._interface(unit, at)
        raise Refusal(Code.TYPE, at, f"{spec.name} is not a type that a variable can have", "Name a type or a block.")

    def known_unit(self, spec: syntax.NamedType) -> syntax.Unit:
        key, at = spec.name.upper(), spec.at
        unit = self._unit(key, at)
        if unit is None and (key in _SIEMENS_POINTERS or key.startswith("ANY_")):
            raise unsupported(at, f"pointers ({key})")
        if unit is None:
            names = (each.name for each in self.project.units.values())
            remedy = self.project.nearest(spec.name, None, chain(dt.ELEMENTARY, ["TIME", "STRING"], names))
            remedy = remedy or "Add the file that has it. The simulator has few of the vendors' own."
            raise Refusal(Code.UNKNOWN_NAME, at, f"there is no type '{spec.name}'", remedy)
        self.project.features.use_unit(unit, at)
        if isinstance(unit, syntax.Unreadable):
            raise unit.refusal
        return unit

    def declared_type(self, unit: syntax.TypeDeclaration, at: Position) -> tuple[DataType, bytes]:
        def make() -> tuple[DataType, bytes]:
            scope = Scope(self.project)
            if isinstance(unit.type, syntax.StructType):
                datatype: DataType = self._structure(unit.type, scope, unit.name, unit.attributes.get("pack_mode"))
            elif isinstance(unit.type, syntax.EnumType):
                datatype = self._enumeration(unit.type, scope, unit.name, "to_string" in unit.attributes)
            else:
                datatype = self.resolve(unit.type, scope, unit.name)
            if isinstance(unit.type, syntax.NamedType) and isinstance(datatype, Record) and unit.initial:
                self.project.features.use("derived structure", unit.at)
            return datatype, self.start_value(unit.type, datatype, unit.initial, scope)

        return self.once(id(unit), unit.name, at, make)

    def blank(self, datatype: DataType) -> bytes:
        """Returns the bytes that a value of this type starts with."""
        if isinstance(datatype, dt.Array):
            return datatype.blank * datatype.count
        if isinstance(datatype, Record):
            return self.record_images[datatype]
        if isinstance(datatype, Elementary) and datatype.base:
            first = next(iter(datatype.members.values()), datatype.low)
            return first.to_bytes(datatype.size, "little", signed=datatype.signed)
        if isinstance(datatype, dt.OpenArray):
            return bytes(4) + (1).to_bytes(8, "little") * datatype.dimensions  # no elements: 1..0
        return bytes(datatype.size)

    def start_value(
        self, spec: syntax.TypeSpec, datatype: DataType, initial: syntax.Expression | None, scope: Scope
    ) -> bytes:
        unit = self._unit(spec.name.upper(), spec.at) if isinstance(spec, syntax.NamedType) else None
        if isinstance(unit, syntax.TypeDeclaration) and self.declared_type(unit, spec.at)[0] is datatype:
            default = self.declared_type(unit, spec.at)[1]
        else:
            default = self.blank(datatype)
        return default if initial is None else initial_bytes(scope, datatype, default, initial)

    def _refined(self, datatype: Elementary | Text, size: syntax.Expression, scope: Scope) -> DataType:
        if isinstance(datatype, Text):
            self.project.features.use("STRING[n]", size.at)
            if not 0 <= (capacity := scope.integer_constant(size)) <= LONGEST_STRING:
                raise Refusal(Code.LIMIT, size.at, f"a string holds 0 to {LONGEST_STRING} characters", "Use an array.")
            return Text(capacity, datatype.wide)
        if not isinstance(size, syntax.Range) or not datatype.is_integral:
            raise Refusal(Code.DECLARATION, size.at, f"{datatype.name} takes no size", "An array is ARRAY[0..9] OF ...")
        low, high = self._bounds(size, scope, datatype)
        return replace(datatype, name=f"{datatype.name}({low}..{high})", low=low, high=high, base=datatype)

    def _bounds(self, node: syntax.Range, scope: Scope, within: Elementary) -> tuple[int, int]:
        low, high = scope.integer_constant(node.low), scope.integer_constant(node.high)
        if not within.low <= low <= high <= within.high:
            message = f"the range {low}..{high} is empty or does not fit {within.name}"
            raise Refusal(Code.RANGE, node.at, message, "Put the lower bound first.")
        return low, high

    def _array(self, spec: syntax.ArrayType, scope: Scope) -> DataType:
        element = self.resolve(spec.element, scope)
        if isinstance(element, dt.OpenArray) or len(spec.dimensions) > MOST_DIMENSIONS:
            raise Refusal(Code.LIMIT, spec.at, "this array has too many dimensions", "Use fewer.")
        vendor_rules.array(self.project, spec, element, scope.routine)
        if None in spec.dimensions:
            return dt.OpenArray(element, len(spec.dimensions))
        array = dt.Array(element, tuple(self._bounds(each, scope, dt.DINT) for each in spec.dimensions if each))
        require_room(max(array.size, array.count), spec.at)
        return replace(array, blank=self.start_value(spec.element, element, None, scope))

    def _enumeration(self, spec: syntax.EnumType, scope: Scope, name: str, is_spelt: bool = False) -> Elementary:
        self.project.features.use("enumeration", spec.at)
        base = self.project.dialect.elementary((spec.base or "INT").upper())
        if not isinstance(base, Elementary) or not base.is_integral or not spec.members:
            raise Refusal(Code.DECLARATION, spec.at, "an enumeration needs members, and an integer type as its base")
        members: dict[str, int] = {}
        number = -1
        for member, value in spec.members:
            if value is None:
                number += 1
            elif isinstance(value, syntax.Name) and value.text.upper() in members:
                number = members[value.text.upper()]
            else:
                self.project.features.use("numbered enumeration", value.at)
                number = scope.integer_constant(value)
                if self.project.dialect.literals_wrap and 0 <= number < 1 << base.bits:
                    number = base.wrap(number)
            if member.upper() in members or not base.holds(number):
                raise Refusal(Code.DECLARATION, spec.at, f"{member} is there twice, or does not fit {base.name}")
            members[member.upper()] = number
        spellings = {members[member.upper()]: member for member, _ in reversed(spec.members) if is_spelt}
        return replace(base, name=name, category=Category.ENUMERATION, base=base, members=members, spellings=spellings)

    @functools.cached_property
    def _enumerations(self) -> dict[str, syntax.TypeDeclaration]:
        return {
            member.upper(): unit
            for unit in reversed(self.project.units.values())
            if isinstance(unit, syntax.TypeDeclaration) and isinstance(unit.type, syntax.EnumType)
            for member, _ in unit.type.members
        }

    def enumeration_with(self, member: str) -> Elementary | None:
        unit = self._enumerations.get(member)
        datatype = self.declared_type(unit, unit.at)[0] if unit else None
        return datatype if isinstance(datatype, Elementary) else None

    def _structure(self, spec: syntax.StructType, scope: Scope, name: str, pack_mode: str | None = None) -> Record:
        record, image = self._extension(spec.base, scope, name) if spec.base else (Record(name), bytearray())
        if pack_mode in ("0", "1", "2", "4", "8"):
            record.widest_alignment = int(pack_mode) or 1
        for variable in unique(spec.fields).values():
            if variable.name.upper() in record.fields:
                message = f"'{variable.name}' is already a member of the structure that {name} extends"
                raise Refusal(Code.DECLARATION, variable.at, message, "Rename one.")
            if variable.location and not variable.location.text.endswith("*"):
                raise unsupported(variable.at, "AT inside a structure")
            field, start = self.variable(variable, scope)
            vendor_rules.member(self.project, variable, field.type)
            if spec.is_union and contains(field.type, lambda inner: inner.section == "in_out"):
                raise unsupported(variable.at, "instances inside a union")
            if spec.is_union and record.fields:
                image += bytes(max(len(start) - len(image), 0))
                start = b""
            append_field(record, image, field, start, variable, at_start=spec.is_union)
            self.note_member(record, variable, field)
        self.finish(record, image)
        self.plan_members(record, lambda: self.routine_for(name, record, spec.at))
        return record

    def _extension(self, spec: syntax.TypeSpec, scope: Scope, name: str) -> tuple[Record, bytearray]:
        """Begins a structure with the members and the initial values of the one that it extends."""
        self.project.features.use("EXTENDS", spec.at)
        base = self.resolve(spec, scope)
        if not isinstance(base, Record) or base.is_block:
            raise Refusal(Code.TYPE, spec.at, f"{base.name} is not a structure", "Extend a structure.")
        require_shallow(base, spec.at)
        record = replace(base, name=name, fields=dict(base.fields), base=base)
        return record, bytearray(self.start_value(spec, base, None, scope))

    def finish(self, record: Record, image: bytearray) -> None:
        image += bytes(-len(image) % record.alignment)
        record.size = len(image)
        self.record_images[record] = bytes(image)

    def variable(self, variable: syntax.Variable, scope: Scope) -> tuple[Field, bytes]:
        """Returns a field that has no place yet, and its start value."""
        try:
            datatype = self.resolve(variable.type, scope)
        except Refusal as refusal:
            if not self.project.can_wait(refusal):
                raise
            self.project.missing[stand_in := Record(_spelling(variable.type))] = refusal
            self.finish(stand_in, bytearray(1))
            return Field(variable.name, stand_in, 0, variable.section), bytes(1)
        if isinstance(datatype, dt.OpenArray) and variable.section not in ("in_out", "input"):
            raise Refusal(Code.DECLARATION, variable.at, "only a parameter can be an ARRAY[*]", "Give it bounds.")
        vendor_rules.variable(self.project, variable, datatype, scope.routine)
        self._require_possible(variable, datatype, scope)
        field = Field(variable.name, datatype, 0, variable.section, retain=variable.retain)
        field.constant = variable.constant and variable.section != "input"
        field.is_unlinked_input = bool(variable.location and re.fullmatch(r"%I\w?\*", variable.location.text))
        field.shows_path = "instance-path" in variable.attributes and isinstance(datatype, Text)
        try:
            return field, self.start_value(variable.type, datatype, variable.initial, scope)
        except Refusal as refusal:
            is_computed = isinstance(refusal, Computed) and self.project.dialect.computes_start_values
            is_default = variable.section == "input" and scope.routine and scope.routine.is_function
            if is_default or not (is_computed or self.project.can_wait(refusal)):
                raise
        self._computed.add(id(variable))
        return field, self.start_value(variable.type, datatype, None, scope)

    def _require_possible(self, variable: syntax.Variable, datatype: DataType, scope: Scope) -> None:
        record, at = dt.innermost(datatype), variable.at
        block = self.project.routine_of.get(record) if isinstance(record, Record) else None
        if block and block.pou.is_abstract and variable.section != "in_out":
            raise Refusal(Code.DECLARATION, at, f"{block.name} is abstract", "Name a block that extends it.")
        if variable.kept_by == "instance" and not (scope.routine and scope.routine.is_method):
            raise Refusal(Code.DECLARATION, at, "only a method has VAR_INST", "Write VAR.")
        if getattr(variable.type, "arguments", None) and record not in self.started:
            raise Refusal(Code.CALL, at, f"{record.name} has no FB_init to take these arguments", "Remove them.")

    def needs_start(self, variable: syntax.Variable, field: Field) -> bool:
        """Tells whether a variable is not ready with its first bytes: a value must be computed, or FB_init called."""
        return not field.by_reference and (id(variable) in self._computed or _held(field) in self.started)

    def needs_end(self, field: Field) -> bool:
        return not field.by_reference and _held(field) in self.ended

    def note_member(self, record: Record, variable: syntax.Variable, field: Field) -> None:
        if self.needs_start(variable, field):
            self._starting.setdefault(record, []).append((variable, field))

    def plan_members(self, record: Record, new_routine: Callable[[], Routine]) -> None:
        """Makes the routines that start and end a record's members, if any of them needs that."""
        inherited = self._starting.get(record.base, []) if record.base else []
        if starts := [*inherited, *self._starting.get(record, [])]:
            self._starting[record] = starts
            self.starters[record] = replace(new_routine(), starts=starts, parameters=[])
            self.starters[record].survives_faults = self.project.options.unit_tests
            self.started.add(record)
        if ends := [each for each in record.fields.values() if self.needs_end(each) and not each.absolute]:
            self.enders[record] = replace(new_routine(), ends=ends, parameters=[])
            self.ended.add(record)

    def lifetime_of(self, record: Record) -> list[Routine]:
        return [routines[record] for routines in (self.starters, self.enders) if record in routines]

    def routine_for(self, name: str, record: Record, at: Position) -> Routine:
        """Returns a routine that is in no source, and has no statements yet."""
        return Routine(name, syntax.Pou(at, name, "TASK", None, [], list), list, record, {})


def require_shallow(base: Record | None, at: Position) -> None:
    for _ in range(MOST_BASES):
        base = base and base.base
    if base:
        raise Refusal(Code.LIMIT, at, f"this has more than {MOST_BASES} bases above it", "Extend fewer.")


def _held(field: Field) -> DataType | None:
    return None if isinstance(field.type, dt.OpenArray) else dt.innermost(field.type)


def unique(variables: list[syntax.Variable]) -> dict[str, syntax.Variable]:
    by_name: dict[str, syntax.Variable] = {}
    for variable in variables:
        if (first := by_name.setdefault(variable.name.upper(), variable)) is not variable:
            message = f"'{variable.name}' is already declared, on line {first.at.line}"
            raise Refusal(Code.DECLARATION, variable.at, message, "Rename one. Names ignore case.")
    return by_name


def _spelling(spec: syntax.TypeSpec) -> str:
    if isinstance(spec, syntax.PointerType):
        return f"{'REFERENCE' if spec.is_reference else 'POINTER'} TO {_spelling(spec.target)}"
    return (
        f"ARRAY OF {_spelling(spec.element)}" if isinstance(spec, syntax.ArrayType) else getattr(spec, "name", "STRUCT")
    )


def append_field(
    record: Record, image: bytearray, field: Field, start: bytes, declared: syntax.Node, at_start: bool = False
) -> None:
    """Gives a field the next place in a structure or block, and adds its initial value to `image`."""
    at, before = declared.at, next((each for each in reversed(record.fields.values()) if not each.absolute), None)
    alignment = min(4 if field.by_reference else dt.alignment(field.type), record.widest_alignment)
    record.alignment = max(record.alignment, alignment)
    record.fields[field.name.upper()] = field
    record.members += 1 + (inner.members if isinstance(inner := dt.innermost(field.type), Record) else 0)
    if record.members > MOST_MEMBERS:
        raise Refusal(Code.LIMIT, at, f"{record.name} has more than {MOST_MEMBERS:,} members in all", "Use arrays.")
    is_bit = isinstance(declared, syntax.Variable) and getattr(declared.type, "name", "").upper() == "BIT"
    if field.type is dt.BOOL and is_bit and field.section != "in_out":
        field.bit = 0
        is_first = at_start or len(record.fields) == 1 + len(record.base.fields if record.base else ())
        if before and before.bit is not None and before.bit < 7 and not is_first:  # neighbours share a byte
            field.offset, field.bit = before.offset, before.bit + 1
            image[field.offset] |= start[0] << field.bit
            return
    if not at_start:
        image += bytes(-len(image) % alignment)
        field.offset = len(image)
    require_room(len(image) + len(start), at)
    image += start
