"""Finds the common type of operands, and converts values from one type to another."""

from __future__ import annotations

import struct

from plcgen.sim import datatypes as dt
from plcgen.sim.checking import tree
from plcgen.sim.checking.features import FeatureCheck
from plcgen.sim.checking.tree import Const, Value
from plcgen.sim.datatypes import ANY_INT, ANY_REAL, Category, DataType, Elementary, Text
from plcgen.sim.diagnostics import Code, Position, Refusal
from plcgen.sim.dialects import Dialect
from plcgen.sim.running.addresses import AREAS_END
from plcgen.sim.running.characters import encode_text
from plcgen.sim.running.pointers import ADDRESS_MASK

_DAYS_TO_1990 = 7305
_DATES = (Category.DATE, Category.DATE_AND_TIME)


def can_stand_for(given: DataType, wanted: DataType) -> bool:
    """Tells whether a variable of one type can be passed by reference as one of the other."""
    if isinstance(wanted, Text) and isinstance(given, Text):
        return wanted.wide == given.wide
    if isinstance(wanted, Elementary) and isinstance(given, Elementary):
        return same_type(base_type(wanted), base_type(given))
    return same_type(given, wanted)


def same_type(first: DataType, second: DataType) -> bool:
    """Tells whether one can be copied onto the other byte by byte."""
    if isinstance(first, dt.Array) and isinstance(second, dt.Array):
        return first.shape == second.shape and same_type(first.element, second.element)
    if isinstance(first, dt.Record) and isinstance(second, dt.Record) and first is not second:
        one, other = first.fields.values(), second.fields.values()
        alike = "STRUCT" in (first.name, second.name) and len(one) == len(other) and first.size == second.size
        return alike and all(
            (a.offset, a.bit) == (b.offset, b.bit) and same_type(a.type, b.type)
            for a, b in zip(one, other, strict=True)
        )
    if isinstance(first, Elementary) and isinstance(second, Elementary) and first.is_pointer:
        are_pointers = first.category is second.category is Category.POINTER
        return are_pointers or first.name.upper() == second.name.upper()
    return first == second


def base_type(datatype: Elementary) -> Elementary:
    return datatype.base or datatype


def constant_int(value: Value) -> int | None:
    """Returns the value of an integer constant, and None for anything else."""
    return value.value if isinstance(value, Const) and isinstance(value.value, int) else None


def has_category(value: Value, *categories: Category) -> bool:
    return isinstance(value.type, Elementary) and value.type.category in categories


def address_of(place: Value, pointer: Elementary, variable: Value) -> Value:
    """Returns a pointer to a place that is inside a variable."""
    if isinstance(place, tree.Pointee):
        return tree.Reinterpret(pointer, place.pointer)
    if isinstance(variable.type, dt.OpenArray):  # it only says where its array is
        return tree.AddressOf(pointer, place, None)
    if isinstance(variable, tree.Static) and variable.offset >= AREAS_END:
        return tree.AddressOf(pointer, place, variable)
    # The running instance may be of a larger block, which extends this one.
    is_known = isinstance(variable, tree.Own) and not (variable.offset == 0 and dt.is_instance(variable.type))
    return tree.AddressOf(pointer, place, variable if is_known and isinstance(variable, tree.Own) else None)


def plain_address(value: Value, at: Position) -> Value:
    """Returns a pointer as the number that a program sees. Any other value stays as it is."""
    if not has_category(value, *dt.POINTING):
        return value
    if isinstance(value, Const):
        return Const(dt.UDINT, value.value)
    whole = tree.Reinterpret(dt.ULINT, value)
    return tree.Reinterpret(dt.UDINT, tree.Binary(dt.ULINT, "AND", whole, Const(dt.ULINT, ADDRESS_MASK), at, False))


def smallest(value: int, candidates: tuple[Elementary, ...] = (*dt.SIGNED_INTEGERS, dt.ULINT)) -> Elementary:
    return next((each for each in candidates if each.holds(value)), candidates[-1])


def _written_bits(value: Value) -> int:
    """Returns the width of the widest operand, which is the type that CODESYS gives an expression of mixed signs."""
    if isinstance(value, tree.Convert) and not value.written and value.operand.scalar.is_integral:
        return _written_bits(value.operand)
    if isinstance(value, tree.Binary):
        return max(_written_bits(value.left), _written_bits(value.right))
    return value.scalar.bits


def mismatch(value: Value, wanted: str, at: Position, remedy: str = "Convert it, or use another variable.") -> Refusal:
    return Refusal(Code.TYPE, at, f"this is {value.type.name}, but {wanted} is needed", remedy)


class Coercion:
    def __init__(self, dialect: Dialect, strict: bool, features: FeatureCheck) -> None:
        self.dialect, self.strict, self.features = dialect, strict, features

    def give_type(self, value: Value, at: Position, hint: DataType | None = None) -> Value:
        """Gives a type to a literal that has none."""
        if value.type is not ANY_INT:
            return self.implicit(value, dt.LREAL, at) if value.type is ANY_REAL else value
        if (
            isinstance(hint, Elementary)
            and hint.is_integral
            and hint is not ANY_INT
            and hint.holds(constant_int(value) or 0)
        ):
            return self.implicit(value, base_type(hint), at)
        return self.implicit(value, smallest(constant_int(value) or 0, (dt.DINT, dt.LINT, dt.ULINT)), at)

    def unify(self, values: list[Value], at: Position) -> list[Value]:
        """Converts the values to the one type in which they are compared or computed."""
        if any(isinstance(each.type, Text) for each in values):
            wide = any(isinstance(each.type, Text) and each.type.wide for each in values)
            return [self.text(each, wide, at) for each in values]
        if pointer := next((each.scalar for each in values if has_category(each, *dt.POINTING)), None):
            return [self.implicit(each, pointer, at) for each in values]
        for each in values:
            if not isinstance(each.type, Elementary):
                raise mismatch(each, "an elementary value", at, "Work on its elements or members.")
        typed = [each.scalar for each in values if each.type not in (ANY_INT, ANY_REAL)]
        common = typed[0] if typed else ANY_INT
        for datatype in typed[1:]:
            common = self._wider(common, datatype, at)
        if common.category is Category.INTEGER:
            common = base_type(common)
        for each in values:
            if each.type is ANY_REAL and not common.is_real:
                common = dt.LREAL if typed else ANY_REAL
            elif each.type is ANY_INT and typed and common.is_integral and (number := constant_int(each)) is not None:
                common = self._with_literal(common, number, at)
        return [self.implicit(each, common, at) for each in values]

    def _with_literal(self, datatype: Elementary, number: int, at: Position) -> Elementary:
        datatype = datatype if datatype.holds(number) else base_type(datatype)
        if datatype.holds(number) or (self.dialect.literal_takes_operand_width and 0 <= number < 1 << datatype.bits):
            return datatype
        if datatype.signed or number < 0:
            return self._wider(datatype, smallest(number), at)
        return smallest(number, dt.BIT_STRINGS if datatype.category is Category.BITS else dt.UNSIGNED_INTEGERS)

    def _wider(self, first: Elementary, second: Elementary, at: Position) -> Elementary:
        if first is second:
            return first
        if first.category is second.category and first.category in (Category.REAL, Category.CHARACTER):
            return first if first.bits > second.bits else second
        if first.category is second.category and first.tick_ns:
            return first if first.tick_ns < second.tick_ns else second
        if not (first.is_number and second.is_number):
            message = f"{first.name} and {second.name} do not go together"
            raise Refusal(Code.TYPE, at, message, f"Convert one, as in {first.name}_TO_{second.name}(...).")
        if Category.REAL in (first.category, second.category):
            return first if first.is_real else second
        first, second = base_type(first), base_type(second)
        if first.covers(second) or second.covers(first):
            return first if first.covers(second) else second
        bits = max(first.bits, second.bits)
        if bits < (self.dialect.intermediate_bits or 64):
            bits *= 2
        return next(each for each in dt.SIGNED_INTEGERS if each.bits == bits)

    def text(self, value: Value, wide: bool, at: Position) -> Value:
        if isinstance(value.type, Text) and value.type.wide == wide:
            return value
        if isinstance(value, Const) and isinstance(value.value, str):
            return text_constant(value.value, wide)
        if has_category(value, Category.CHARACTER):
            return tree.Hosted(Text(1, wide), "CHARACTER", [value], at)
        raise mismatch(value, "WSTRING" if wide else "STRING", at)

    def implicit(self, value: Value, target: DataType, at: Position) -> Value:
        """Converts a value as an assignment or a parameter does, without being asked."""
        source = value.type
        if source is target:
            return value
        if isinstance(target, Text):
            return self.text(value, target.wide, at)
        if not isinstance(target, Elementary):
            if isinstance(source, dt.Record) and source.extends(target):
                return tree.member(value, target, 0)
            if not same_type(source, target):
                raise mismatch(value, target.name, at, "Declare both with the same type.")
            return value
        if target.is_pointer:
            return self._pointer(value, target, at)
        if has_category(value, Category.POINTER, Category.INTERFACE) and target.is_integral:
            return self.implicit(plain_address(value, at), target, at)
        if isinstance(value, Const) and source in (ANY_INT, ANY_REAL):
            return self._literal(value, target, at)
        if isinstance(value, Const) and isinstance(value.value, str) and target.category is Category.CHARACTER:
            if len(code := encode_text(value.value, target.bits == 16)) == target.size:
                return Const(target, int.from_bytes(code, "little"))
        if not isinstance(source, Elementary) or not self._passes(source, target):
            remedy = f"Convert it with {source.name.partition('[')[0]}_TO_{target.name}(...)."
            raise mismatch(value, target.name, at, remedy if isinstance(source, Elementary | Text) else "")
        if source not in (ANY_INT, ANY_REAL) and base_type(source) is not base_type(target):
            self.features.use("implicit conversion", at, f"{source.name} to {target.name}")
            if source.is_integral and target.is_integral and _written_bits(value) > target.bits:
                self.features.use("implicit narrowing", at, f"{source.name} to {target.name}")
        return self.convert(value, target, at, written=False)

    def _pointer(self, value: Value, target: Elementary, at: Position) -> Value:
        source = value.type
        if constant_int(value) == 0 and source is not dt.BOOL:
            return Const(target, 0)
        if target.category is Category.INTERFACE:
            if not isinstance(source, Elementary | dt.Record) or target.name.upper() not in source.interfaces:
                raise mismatch(value, target.name, at, f"Give an instance of a block that implements {target.name}.")
            if isinstance(source, dt.Record):
                return address_of(value, target, value)
        elif isinstance(source, Elementary) and source.is_integral:
            value = self.convert(self.give_type(value, at), dt.LWORD, at, written=False)
        elif not has_category(value, *dt.POINTING):
            raise mismatch(value, target.name, at, "Take its address with ADR(...).")
        return tree.Reinterpret(target, value)

    def _passes(self, source: Elementary, target: Elementary) -> bool:
        if source.category is target.category:
            return True
        if source.is_real:
            return target.is_integral and self.dialect.converts_loosely
        if source.is_integral and target.is_number:
            return True
        categories = {source.category, target.category}
        loose = categories in (
            {Category.CHARACTER, Category.BITS},
            {Category.CHARACTER, Category.INTEGER},
            {Category.DURATION, Category.INTEGER},
        )
        loose |= (source.category, target.category) == (Category.BITS, Category.BOOL)
        return loose and self.dialect.converts_loosely

    def _literal(self, literal: Const, target: Elementary, at: Position) -> Value:
        number = literal.value
        assert not isinstance(number, str)
        if target.is_real:
            if isinstance(number, int) and target is not ANY_REAL:
                self.features.use("integer literal as real", at)
            return real_constant(float(number), target, at)
        if isinstance(number, float) or not (target.category is Category.BOOL or self._passes(dt.DINT, target)):
            if isinstance(number, float) and self._passes(dt.LREAL, target):
                return self.convert(Const(dt.LREAL, number), target, at, written=False)
            raise mismatch(literal, target.name, at, f"Write a literal of type {target.name}.")
        if target.holds(number):
            return Const(target, number)
        wraps = self.dialect.literals_wrap and not self.strict
        if wraps and target.category in (Category.INTEGER, Category.BITS) and target.base is None:
            if -(1 << target.bits - 1) <= number < 1 << target.bits:
                return Const(target, target.wrap(number))
        message = f"{number} does not fit {target.name} ({target.low}..{target.high})"
        raise Refusal(Code.RANGE, at, message, "Use a wider type.")

    def convert(self, value: Value, target: DataType, at: Position, written: bool = True) -> Value:
        """Converts a value as X_TO_Y does."""
        value = plain_address(value, at)
        source = value.type
        if not isinstance(source, Elementary | Text) or not isinstance(target, Elementary | Text):
            raise mismatch(value, "an elementary value", at, "")
        if isinstance(source, Text) or isinstance(target, Text):
            return tree.Hosted(target, "CONVERT", [self.give_type(value, at)], at)
        if source.tick_ns or target.tick_ns:
            return self._convert_time(value, target, at, written)
        if written and self.dialect.bits_convert_to_real_unchanged and source.bits == target.bits:
            if {source.category, target.category} == {Category.BITS, Category.REAL}:
                return tree.Reinterpret(target, value)
        if isinstance(value, Const) and not isinstance(value.value, str):
            if target.is_real and abs(value.value) < 3e38:
                return real_constant(float(value.value), target, at)
            if isinstance(value.value, int) and not target.is_real and target.holds(value.value):
                return Const(target, value.value)
        return tree.Convert(target, value, at, written)

    def _convert_time(self, value: Value, target: Elementary, at: Position, written: bool) -> Value:
        source = value.scalar

        def step(operator: str, operand: Value, amount: int) -> Value:
            if amount == (1 if operator in "*/" else 0):
                return operand
            if operator == "*" and (number := constant_int(operand)) is not None and dt.LINT.holds(number * amount):
                return Const(operand.type, number * amount)
            constant = Const(operand.type, float(amount) if operand.scalar.is_real else amount)
            return tree.Binary(operand.type, operator, operand, constant, at, written=False)

        def rescale(operand: Value, old_ns: int, new_ns: int) -> Value:
            factor = max(old_ns, new_ns) // min(old_ns, new_ns)
            return step("*" if old_ns > new_ns else "/", operand, factor)

        working = dt.LREAL if Category.REAL in (source.category, target.category) else dt.LINT
        number: Value = value if source.is_real else tree.Reinterpret(dt.LINT, value)
        if (known := constant_int(value)) is not None and dt.LINT.holds(known):
            number = Const(dt.LINT, known)
        if source.category is Category.BOOL:
            number = tree.Convert(dt.LINT, value, at, written=False)
        number = self.convert(number, working, at, written=False) if number.type is not working else number
        if source.tick_ns and target.tick_ns:
            day = dt.DAY_MS * dt.MILLISECOND_NS // source.tick_ns
            if source.category in _DATES and target.category is Category.TIME_OF_DAY:
                number = step("MOD", number, day)
            elif source.category is Category.DATE_AND_TIME and target.category is Category.DATE:
                number = step("*", step("/", number, day), day)
            number = rescale(number, source.tick_ns, target.tick_ns)
        elif source.tick_ns:
            unit, epoch = self._unit(source)
            number = step("-", rescale(number, source.tick_ns, unit), epoch)
        else:
            unit, epoch = self._unit(target)
            number = rescale(step("+", number, epoch), unit, target.tick_ns)
        if (known := constant_int(number)) is not None and not target.is_real and target.holds(known):
            return Const(target, known)
        if Category.BITS in (source.category, target.category) and source.bits == target.bits:
            if self._unit(source if source.tick_ns else target) == (source.tick_ns or target.tick_ns, 0):
                number = value  # a copy of the bits, as between integers and bit strings
        return tree.Convert(target, number, at, written)

    def _unit(self, datatype: Elementary) -> tuple[int, int]:
        """Says how a time converts to a number: the nanoseconds in one unit, and the units from 1970 to its zero."""
        if datatype.tick_ns == 1:
            return 1, 0
        if datatype.category is Category.DATE and self.dialect.date_converts_as_days_since_1990:
            return dt.DAY_MS * dt.MILLISECOND_NS, _DAYS_TO_1990
        if datatype.category in _DATES or self.dialect.time_converts_as_seconds:
            return dt.SECOND_NS, 0
        return dt.MILLISECOND_NS, 0


def text_constant(text: str, wide: bool) -> Const:
    return Const(Text(len(encode_text(text, wide)) // (2 if wide else 1), wide), text)


def real_constant(number: float, datatype: Elementary, at: Position) -> Const:
    try:
        return Const(datatype, struct.unpack("<f", struct.pack("<f", number))[0] if datatype.bits == 32 else number)
    except OverflowError:
        raise Refusal(Code.RANGE, at, f"{number} does not fit REAL", "Use LREAL.") from None
