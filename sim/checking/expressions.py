"""Turns names, variables and literals into typed values."""

from __future__ import annotations

from functools import partial

from plcgen.frozen import replace
from plcgen.sim import datatypes as dt
from plcgen.sim import library
from plcgen.sim.checking import advice, calls, members, pointers, tree
from plcgen.sim.checking.coercion import constant_int, has_category, mismatch, real_constant, text_constant
from plcgen.sim.checking.context import Context
from plcgen.sim.checking.enable import kept_enable
from plcgen.sim.checking.operators import COMPARISONS
from plcgen.sim.checking.system_operators import check_any_call
from plcgen.sim.checking.tree import Const, Place, Routine, Value
from plcgen.sim.datatypes import BOOL, Category, DataType, Elementary, Field, Record, Text
from plcgen.sim.diagnostics import Code, Position, Refusal, unsupported
from plcgen.sim.reading import syntax
from plcgen.sim.running.addresses import locate

DEEPEST_EXPRESSION = 1000
_SLICE_TYPES = {1: BOOL, 8: dt.BYTE, 16: dt.WORD, 32: dt.DWORD, 64: dt.LWORD}


class DeadWire(Refusal):
    """A diagram reads a wire that nothing has written, most often because its box was refused."""


class Computed(Refusal):
    """A start value is not known before the program runs."""


def field_place(base: Value | None, variable: Field) -> Place:
    place = tree.storage(base, variable)
    return tree.Referent(variable.type, place, read_only=variable.constant) if variable.by_reference else place


class Scope:
    """Checks the expressions of one routine, or with none, those of global declarations."""

    def __init__(self, project: Context, routine: Routine | None = None) -> None:
        self.project = project
        self.rules = project.rules
        self.routine = routine
        self.wires: dict[str, Place] = {}
        self.written: list[Place] = []
        self.assigned: set[Field] = set()
        """While an argument of a block's call is checked, these are the inputs that may be assigned before it."""
        self.depth = 0

    def value(self, node: syntax.Expression, hint: DataType | None = None) -> Value:
        return self._followed(self.stored(node, hint), node)

    def _followed(self, value: Value, node: syntax.Expression) -> Value:
        """A reference stands for what it refers to."""
        if self.project.missing and (refusal := self.project.missing.get(dt.innermost(value.type))):
            raise Refusal(refusal.code, node.at, refusal.message, refusal.remedy)
        if isinstance(value.type, Elementary) and value.type.category is Category.REFERENCE:
            return pointers.follow(self, value, syntax.spelling(node), node.at)
        return value

    def stored(self, node: syntax.Expression, hint: DataType | None = None) -> Value:
        """Checks an expression, and leaves a reference as it is."""
        self.depth += 1
        try:
            if self.depth > DEEPEST_EXPRESSION:
                raise Refusal(Code.LIMIT, node.at, "this expression is too long", "Split it into steps.")
            value = self._value(node, hint)
        finally:
            self.depth -= 1
        if self.routine and isinstance(value, tree.Static | tree.Own) and isinstance(value.type, Elementary):
            if not (isinstance(node, syntax.Name) and node.scope == "wire") and not isinstance(node, syntax.Call):
                if ".__" not in "." + (name := syntax.spelling(node)):  # such variables are the simulator's own
                    self.routine.mentions.setdefault(node.at.line, {})[name] = value
        return value

    def typed(self, node: syntax.Expression, datatype: DataType) -> Value:
        return self.rules.implicit(self.value(node, datatype), datatype, node.at)

    def scratch(self, datatype: DataType, at: Position) -> Place:
        """Returns memory for a value on its way through one call of the routine."""
        return tree.Local(datatype, self.project.scratch(datatype, at).offset)

    def own_instance(self, node: syntax.Expression) -> Place | None:
        """Returns the running instance for the names THIS and SUPER, unless a variable has that name."""
        block = self.routine and self.routine.block
        key = node.text.upper() if isinstance(node, syntax.Name) else ""
        if not block or key not in ("THIS", "SUPER") or self.variable(syntax.Name(node.at, key)):
            return None
        self.project.features.use("class", node.at)
        if key == "SUPER" and not block.record.base:
            raise Refusal(Code.UNKNOWN_NAME, node.at, f"{block.name} extends no block", "Remove SUPER^.")
        return tree.Own(block.record.base if key == "SUPER" and block.record.base else block.record, 0)

    def constant(self, node: syntax.Expression, datatype: DataType) -> int | float | str:
        value = self.typed(node, datatype)
        if not isinstance(value, Const):
            raise Refusal(Code.DECLARATION, node.at, "this is not a constant", "Write a literal or a named constant.")
        return value.value

    def integer_constant(self, node: syntax.Expression) -> int:
        value = self.value(node)
        if (number := constant_int(value)) is None or not value.scalar.is_integral:
            message = "this is not a constant integer"
            raise Refusal(Code.DECLARATION, node.at, message, "Write a literal or a named constant.")
        return number

    def target(self, node: syntax.Expression, datatype: DataType | None = None) -> Place:
        """Resolves a place that is about to be written. A new wire takes `datatype`."""
        if isinstance(node, syntax.Name) and node.scope == "wire" and node.text not in self.wires and datatype:
            self.wires[node.text] = self.scratch(datatype, node.at)
        place = self._member(node, writing=True) if isinstance(node, syntax.Member) else self.stored(node)
        return self.writable(self._followed(place, node), node)

    def writable(self, place: Value, node: syntax.Expression) -> Place:
        if not isinstance(place, Place) or place.read_only:
            raise advice.not_writable(place, node)
        self.written.append(place)
        return place

    def _value(self, node: syntax.Expression, hint: DataType | None) -> Value:
        match node:
            case syntax.Name():
                return self._name(node, hint)
            case syntax.Constant():
                return self._literal(node)
            case syntax.Binary():
                passed = None if node.operator in COMPARISONS else hint
                left = self.value(node.left, passed)
                right = self.value(node.right, passed if left.type is dt.ANY_INT else left.type)
                compute = partial(self.rules.binary, node.operator, at=node.at)
                return calls.through_ldt(self, [left, right], node.at, lambda both: compute(*both))
            case syntax.Member():
                return self._member(node)
            case syntax.Index():
                return self._element(node)
            case syntax.Unary():
                return self.rules.unary(node.operator, self.value(node.operand, hint), node.at, hint)
            case syntax.Call():
                return check_any_call(self, node, hint, as_statement=False)
            case syntax.Dereference():
                return pointers.dereference(self, node)
            case syntax.Slice():
                return self._slice(self.value(node.base), node.bits, node.number, node.at)
            case syntax.Address():
                return field_place(None, self.located(node))
            case syntax.Zero():
                if isinstance(datatype := self.value(node.like).type, Elementary):
                    return Const(datatype, 0.0 if datatype.category is Category.REAL else 0)
                return self.project.scratch(datatype, node.at)
            case syntax.Unsupported():
                raise unsupported(node.at, node.what)
            case syntax.StructValue(items=[syntax.Argument(name=str(name), is_output=False) as assignment]):
                self.project.features.use("assignment in an expression", node.at)
                place = self.target(syntax.Name(assignment.at, name))
                return tree.Then(
                    place.type, [tree.Assign(node.at, place, self.typed(assignment.value, place.type))], place
                )
        raise Refusal(Code.SYNTAX, node.at, "a list or a range is not a value here", "Assign the elements one by one.")

    def located(self, node: syntax.Address, datatype: DataType | None = None) -> Field:
        try:
            return locate(node.text, self.project.dialect, datatype)
        except ValueError as error:
            raise Refusal(Code.DECLARATION, node.at, str(error), "Write an address like %IX0.1 or %MW2.") from None

    def _literal(self, node: syntax.Constant) -> Value:
        value, at = node.value, node.at
        if node.type_name is None:
            if isinstance(value, int) and value > dt.ULINT.high:
                raise Refusal(Code.RANGE, at, f"{value} does not fit any integer type", "Use LREAL.")
            return Const(dt.ANY_INT if isinstance(value, int) else dt.ANY_REAL, value)
        if node.type_name == "DTL":
            return calls.library_call(self, "LDT_TO_DTL", [Const(dt.LDT, value)], at)
        datatype = self.project.declarations.named_type(node.type_name, at)
        if isinstance(value, str) and (isinstance(datatype, Text) or node.type_name.endswith("CHAR")):
            return self.rules.implicit(text_constant(value, node.type_name.startswith("W")), datatype, at)
        if isinstance(datatype, Elementary) and not isinstance(value, str):
            if datatype.is_real:
                return real_constant(float(value), datatype, at)
            if isinstance(value, int) and datatype.holds(ticks := _ticks(value, datatype.tick_ns or 1)):
                return Const(datatype, ticks)
        if datatype is dt.LTIME and isinstance(value, int) and dt.ULINT.holds(value):
            raise unsupported(at, "an LTIME of more than 292 years")
        raise Refusal(Code.RANGE, at, f"this literal does not fit {datatype.name}", "Use a wider type.")

    def variable(self, node: syntax.Name) -> Value | None:
        key = node.text.upper()
        if node.scope == "wire":
            return self.wires.get(node.text)
        if node.scope == "global" and (found := self.project.globals.find(key, node.at)):
            return found
        routine = self.routine
        for holder in dict.fromkeys(
            (routine, routine.block or routine) if routine and routine.is_method else (routine,)
        ):
            if holder and (found := self._declared_in(holder, node)):
                return found
        if routine and routine.body is not None and (own := members.own_receiver(self)):
            if getter := own.accessor(self, node.text, "GET", node.at):
                return calls.instance_call(self, getter, own.instance, [], node.at)
        if node.scope == "local":
            return None
        if node.at.source.is_library:
            return self.project.globals.in_library(key)
        if (found := self.project.globals.find(key, node.at)) and routine and routine.body is not None:
            self.project.features.use("global without VAR_EXTERNAL", node.at, node.text)
        return found or (None if key.startswith("__") else self.project.globals.in_library(key))

    def _declared_in(self, routine: Routine, node: syntax.Name) -> Value | None:
        key = node.text.upper()
        declared = routine.declared.get(key)
        if declared and declared.section == "external":
            if (found := self.project.globals.find(key, node.at)) is None:
                message = f"there is no global variable '{declared.name}'"
                raise Refusal(Code.UNKNOWN_NAME, declared.at, message, "Declare it under VAR_GLOBAL.")
            return found
        if declared and declared.trigger and node.scope != "level" and self.routine and self.routine.body is not None:
            return self.value(syntax.Member(node.at, syntax.Name(node.at, declared.trigger.name), "Q"))
        if declared and (constant := self.project.declarations.constant(declared, routine)):
            return constant
        if key == "ENO" and key not in routine.record.fields:
            self.project.add_enable_output(routine)
        if key in routine.record.fields:
            return self.own_place(routine.record.fields[key], node.at)
        if declared:
            raise Computed(Code.DECLARATION, node.at, f"{node.text} is not a constant", "Declare it as one.")
        return None

    def own_place(self, variable: Field, at: Position | None = None) -> Place:
        """Returns a variable of the routine, or of the instance that it runs on."""
        routine = self.routine
        if routine and routine.has_local(variable):
            place = tree.local(variable)
            return tree.Referent(variable.type, place, read_only=variable.constant) if variable.by_reference else place
        place = field_place(tree.Own(routine.record if routine else tree.VOID, 0), variable)
        if isinstance(place, tree.Referent) and routine and routine.is_method and routine.block:
            return pointers.once_given(self, place, routine.block.record, variable, at or routine.pou.at)
        return place

    def _name(self, node: syntax.Name, hint: DataType | None) -> Value:
        if found := self.variable(node):
            return found
        key = node.text.upper()
        if isinstance(hint, Elementary) and key in hint.members:
            return Const(hint, hint.members[key])
        nearby = self.routine.enumerations.get(key) if self.routine else None
        if enumeration := nearby or self.project.declarations.enumeration_with(key):
            return Const(enumeration, enumeration.members[key])
        if instance := self.own_instance(node):
            return tree.AddressOf(self.project.declarations.pointer_to(instance.type), instance, None)
        if key == "NULL":
            return Const(dt.POINTER, 0)
        raise self.unknown(node)

    def unknown(self, node: syntax.Name) -> Refusal:
        if node.scope == "wire":
            return DeadWire(Code.UNKNOWN_NAME, node.at, "this box gives no value", "Mend the box first.")
        remedy = self.project.nearest(node.text, self.routine, self.project.globals.names())
        remedy = remedy or "Declare it, or add the file that does."
        return Refusal(Code.UNKNOWN_NAME, node.at, f"'{node.text}' is not declared", remedy)

    def _member(self, node: syntax.Member, writing: bool = False) -> Value:
        key = node.name.upper()
        if found := self._qualified(node):
            return found
        base = self.own_instance(node.base) or self.value(node.base)
        if (called := members.receiver(self, node.base, base)) and key not in called.block.record.fields:
            if getter := called.accessor(self, node.name, "GET", node.at):
                return calls.instance_call(self, getter, called.instance, [], node.at)
        base = called.instance if called else base
        if not isinstance(base.type, Record):
            if has_category(base, Category.INTEGER, Category.BITS) and (
                named := self.variable(syntax.Name(node.at, node.name))
            ):
                if (number := constant_int(named)) is not None:
                    return self._slice(base, 1, number, node.at)
            raise advice.has_no_members(base, node)
        if key == "ENO" and base.type.is_block:
            if kept := kept_enable(self.routine, node.base, self.project.routine_of[base.type]):
                return self.value(kept)
        variable = self.field(base.type, node.name, node.at)
        if self.own_instance(node.base.base if isinstance(node.base, syntax.Dereference) else node.base):
            return self.own_place(variable, node.at)
        if called and (declared := called.block.declared.get(key)) and declared.is_overlay:
            message = f"{variable.name} is an overlay, which only {base.type.name} itself can use"
            raise Refusal(Code.UNKNOWN_NAME, node.at, message, "Use the variable under it.")
        if base.type.is_block and writing and variable.section == "output":
            self.project.features.use("writing an output", node.at, node.name)
        reads_timer = not writing and base.type.name == "TON" and key in ("Q", "ET")
        if reads_timer and self.project.dialect.timers_refresh_on_read and self.routine and not self.routine.is_library:
            if self.project.routine_of[base.type].is_library:
                return calls.library_call(self, f"__TON_{key}", [base], node.at)
        if variable.by_reference:
            if writing or self.project.dialect.copies_in_outs == "none":
                message = f"{variable.name} is an in-out of {base.type.name}, and cannot be reached from outside"
                raise Refusal(Code.CALL, node.at, message, "Use the variable that the call passes.")
            return replace(field_place(base, variable), read_only=True)
        if variable in self.assigned:
            base = tree.NotCallee(base.type, base, variable.name, node.at, read_only=getattr(base, "read_only", True))
        return field_place(base, variable)

    def is_qualified(self, node: syntax.Member) -> bool:
        return self._qualified(node) is not None

    def _qualified(self, node: syntax.Member) -> Value | None:
        """Finds `List.variable` or `Enumeration.member`, which a library's namespace may come before."""
        key, base = node.name.upper(), node.base
        while isinstance(base, syntax.Member):
            base = base.base
        if not isinstance(base, syntax.Name) or self.variable(base) or self.own_instance(base):
            return None
        owner, is_first = syntax.spelling(node.base).rpartition(".")[2].upper(), base is node.base
        names = base.text.upper() in self.project.globals.lists or base.text.upper() in self.project.units
        is_namespace = not names and self.project.dialect.has_library_namespaces
        if not is_first and not is_namespace:
            return None
        if found := self.project.globals.find(key, node.at, list_name=owner):
            return found
        unit = self.project.units.get(owner) or library.find(owner, self.project.dialect)
        if isinstance(unit, syntax.TypeDeclaration):
            datatype = self.project.declarations.named_type(owner, node.at)
            if isinstance(datatype, Elementary) and key in datatype.members:
                return Const(datatype, datatype.members[key])
        if names:
            raise Refusal(Code.UNKNOWN_NAME, node.at, f"{base.text} has no '{node.name}'", "Declare it.")
        found = self.project.globals.in_unnamed_list(node) if is_first else None
        return found or (self.project.globals.in_library(key) if is_namespace and key[:2] != "__" else None)

    def field(self, record: Record, name: str, at: Position) -> Field:
        variable = record.fields.get(name.upper()) or self.project.synonym(record, name.upper())
        if variable is None or variable.section == "temp":
            raise advice.no_such_member(record, self.project.routine_of.get(record), name, at)
        return variable

    def _element(self, node: syntax.Index) -> Value:
        base = self.value(node.base)
        datatype, name = base.type, syntax.spelling(node.base)
        if has_category(base, Category.POINTER):
            return pointers.element(self, base, node)
        if isinstance(datatype, Text):
            self.project.features.use("index into a string", node.at)
            first = self.project.dialect.first_character
            character = (dt.WCHAR if datatype.wide else dt.CHAR) if first else (dt.WORD if datatype.wide else dt.BYTE)
            datatype = dt.Array(character, ((first, datatype.capacity - 1 + first),))
            base = tree.member(base, datatype, 0)
        if not isinstance(datatype, dt.Array | dt.OpenArray):
            raise mismatch(base, "an array", node.at, "Remove the index.")
        dimensions = len(datatype.bounds) if isinstance(datatype, dt.Array) else datatype.dimensions
        if len(node.indices) != dimensions:
            message = f"{name} has {dimensions} dimension(s), not {len(node.indices)}"
            raise Refusal(Code.TYPE, node.at, message, "Give one index for each dimension.")
        indices = [self.rules.give_type(self.value(each), each.at) for each in node.indices]
        for each, index in zip(node.indices, indices, strict=True):
            if not isinstance(index.type, Elementary) or not index.type.is_integral:
                raise mismatch(index, "an integer", each.at)
        if isinstance(datatype, dt.Array):
            position = 0
            for index, (low, high) in zip(indices, datatype.bounds, strict=True):
                if (number := constant_int(index)) is not None and not low <= number <= high:
                    message = f"index {number} is outside {name}[{low}..{high}]"
                    raise Refusal(Code.RANGE, node.at, message, "Use an index within the bounds.")
                position = position * (high - low + 1) + (number or 0) - low
            if all(isinstance(index, Const) for index in indices):
                return tree.member(base, datatype.element, position * datatype.element.size)
        array = tree.member(base, datatype, 0)
        element = tree.Element(datatype.element, base, indices, name, node.at)
        return replace(element, read_only=array.read_only, big_endian=array.big_endian)

    def _slice(self, base: Value, bits: int, number: int, at: Position) -> Value:
        self.project.features.use("bit access", at)
        if not has_category(base, Category.BITS, Category.INTEGER, Category.ENUMERATION):
            raise mismatch(base, "a bit string", at)
        if not 0 <= number < base.scalar.bits // bits:
            raise Refusal(Code.RANGE, at, f"{base.type.name} has no slice {number}", "Slices count from 0.")
        read_only = not isinstance(base, Place) or base.read_only
        return tree.Slice(_SLICE_TYPES[bits], base, number * bits, read_only=read_only)


def _ticks(nanoseconds: int, tick: int) -> int:
    return abs(nanoseconds) // tick * (-1 if nanoseconds < 0 else 1)
