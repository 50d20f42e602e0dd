"""Gives the standard functions their parameters and types."""

from __future__ import annotations

import functools
import re
from collections.abc import Callable

from msgspec import Struct

from plcgen.frozen import replace
from plcgen.sim import datatypes as dt
from plcgen.sim.checking import tree
from plcgen.sim.checking.coercion import base_type, constant_int, has_category, mismatch
from plcgen.sim.checking.operators import Operators
from plcgen.sim.checking.tree import Const, Value
from plcgen.sim.datatypes import ANY_INT, BOOL, Category, DataType, Elementary, Text
from plcgen.sim.diagnostics import Code, Position, Refusal

LONGEST_RESULT = 1024
"""Of a string function, unless one of its arguments is longer."""


class Invocation(Struct, frozen=True):
    rules: Operators
    name: str
    arguments: list[Value]
    at: Position
    hint: DataType | None
    """The type that is wanted of the result, if that is known."""

    def intrinsic(self, datatype: DataType, *arguments: Value) -> Value:
        return tree.Intrinsic(datatype, self.name, list(arguments), self.at)

    def integer(self, value: Value) -> Value:
        if not isinstance(value.type, Elementary) or not value.type.is_integral:
            raise mismatch(value, "an integer", self.at)
        return self.rules.give_type(value, self.at)

    def number(self, value: Value) -> Value:
        if not isinstance(value.type, Elementary) or not value.type.is_number:
            raise mismatch(value, "a number", self.at)
        return value

    def unified(self, values: list[Value]) -> tuple[DataType, list[Value]]:
        values = self.rules.unify(values, self.at)
        return max((each.type for each in values), key=lambda datatype: datatype.size), values


class Function(Struct, frozen=True):
    parameters: tuple[str, ...]
    build: Callable[[Invocation], Value]
    extensible: bool = False
    """The last parameter is numbered, and more may follow."""
    takes: DataType | None = None
    """The type that its name gives to its argument, as in LINT_TO_DINT."""

    def names(self, count: int) -> list[str]:
        names = list(self.parameters)
        while self.extensible and len(names) < count:
            names.append(f"IN{int(names[-1][2:]) + 1}")
        return names


_FUNCTIONS: dict[str, Function] = {}
Builder = Callable[[Invocation], Value]


def _standard(names: str, parameters: str) -> Callable[[Builder], Builder]:
    def register(build: Builder) -> Builder:
        function = Function(tuple(parameters.removesuffix("...").split()), build, parameters.endswith("..."))
        _FUNCTIONS.update(dict.fromkeys(names.split(), function))
        return build

    return register


OPERATORS = {
    **{"ADD": "+", "MUL": "*", "SUB": "-", "DIV": "/", "MOD": "MOD", "AND": "AND", "OR": "OR", "XOR": "XOR"},
    **{"GT": ">", "GE": ">=", "EQ": "=", "LE": "<=", "LT": "<", "NE": "<>"},
}
_OTHER_OPERATORS = {
    **dict.fromkeys(("ADD_TIME", "ADD_TOD_TIME", "ADD_DT_TIME", "CONCAT_DATE_TOD", "T_ADD", "T_COMBINE"), "+"),
    **dict.fromkeys(("SUB_TIME", "SUB_TOD_TIME", "SUB_DT_TIME", "SUB_TOD_TOD", "SUB_DT_DT", "SUB_DATE_DATE"), "-"),
    **{"T_SUB": "-", "T_DIFF": "-", "MULTIME": "*", "MUL_TIME": "*", "DIVTIME": "/", "DIV_TIME": "/", "EXPT": "**"},
}


@_standard("ADD MUL AND OR XOR", "IN1 IN2...")
@_standard(f"SUB DIV MOD NE {' '.join(_OTHER_OPERATORS)}", "IN1 IN2")
def _operator(call: Invocation) -> Value:
    operator = (OPERATORS | _OTHER_OPERATORS)[call.name]
    return functools.reduce(lambda left, right: call.rules.binary(operator, left, right, call.at), call.arguments)


@_standard("GT GE EQ LE LT", "IN1 IN2...")
def _chain(call: Invocation) -> Value:
    pairs = zip(call.arguments, call.arguments[1:], strict=False)
    tests = [call.rules.binary(OPERATORS[call.name], left, right, call.at) for left, right in pairs]
    return functools.reduce(lambda left, right: call.rules.binary("AND", left, right, call.at), tests)


@_standard("NOT", "IN")
def _not(call: Invocation) -> Value:
    return call.rules.unary("NOT", call.arguments[0], call.at, call.hint)


@_standard("MOVE", "IN")
def _move(call: Invocation) -> Value:
    return call.arguments[0]


@_standard("ABS", "IN")
def _absolute(call: Invocation) -> Value:
    value = call.arguments[0] if has_category(call.arguments[0], Category.DURATION) else call.number(call.arguments[0])
    if isinstance(value, Const) and not isinstance(value.value, str) and value.type in (ANY_INT, dt.ANY_REAL):
        return Const(value.type, abs(value.value))
    return call.intrinsic(base_type(value.scalar), value)


@_standard("SQRT SQR LN LOG EXP SIN COS TAN ASIN ACOS ATAN FRAC", "IN")
def _real_function(call: Invocation) -> Value:
    value = call.rules.real(call.number(call.arguments[0]), call.at)
    return call.intrinsic(value.type, value)


@_standard("ATAN2", "Y X")
@_standard("NORM_X SCALE_X", "MIN VALUE MAX")
def _function_of_reals(call: Invocation) -> Value:
    values = [call.rules.convert(call.number(each), dt.LREAL, call.at, written=False) for each in call.arguments]
    return call.intrinsic(dt.ANY_REAL, *values)


@_standard("TRUNC ROUND CEIL FLOOR", "IN")
def _to_whole(call: Invocation) -> Value:
    value = call.rules.real(call.number(call.arguments[0]), call.at)
    rounded = call.intrinsic(value.type, value)
    wanted = call.hint if isinstance(call.hint, Elementary) and call.hint.is_number else dt.DINT
    if wanted.is_real and call.name != "TRUNC":
        return rounded
    generic = wanted.is_integral and wanted is not ANY_INT and not call.rules.dialect.truncates_to_dint
    return tree.Convert(base_type(wanted) if generic else dt.DINT, rounded, call.at, written=False)


@_standard("MIN MAX", "IN1 IN2...")
@_standard("LIMIT", "MN IN MX")
def _extreme(call: Invocation) -> Value:
    datatype, values = call.unified(call.arguments)
    numbers = [number for each in values if (number := constant_int(each)) is not None]
    if len(numbers) == len(values) and call.name != "LIMIT":
        return Const(datatype, min(numbers) if call.name == "MIN" else max(numbers))
    return call.intrinsic(datatype, *values)


@_standard("SEL", "G IN0 IN1")
@_standard("MUX", "K IN0 IN1...")
def _choice(call: Invocation) -> Value:
    selector, *values = call.arguments
    selector = call.rules.implicit(selector, BOOL, call.at) if call.name == "SEL" else call.integer(selector)
    if isinstance(datatype := values[0].type, dt.Record | dt.Array):
        return call.intrinsic(datatype, selector, *(call.rules.implicit(each, datatype, call.at) for each in values))
    if call.hint is BOOL:
        values = [call.rules.implicit(each, BOOL, call.at) if each.type is ANY_INT else each for each in values]
    common, values = call.unified(values)
    return call.intrinsic(common, selector, *values)


@_standard("SHL SHR ROL ROR", "IN N")
def _shift(call: Invocation) -> Value:
    value, count = call.arguments
    call.rules.require_bits(value, call.at)
    if value.type is ANY_INT:
        wanted = call.hint if isinstance(call.hint, Elementary) and call.hint.is_integral else dt.DWORD
        value = call.rules.give_type(value, call.at, wanted)
    if count.type is not ANY_INT and call.integer(count).scalar.signed:
        call.rules.features.use("signed shift count", call.at, count.type.name)
    datatype, number, places = base_type(value.scalar), constant_int(value), constant_int(count)
    if number is not None and places is not None and 0 <= places < datatype.bits and call.name in ("SHL", "SHR"):
        return Const(datatype, datatype.wrap(number << places if call.name == "SHL" else number >> places))
    return call.intrinsic(datatype, value, call.integer(count))


@_standard("SWAP", "IN")
def _swap(call: Invocation) -> Value:
    value = call.integer(call.arguments[0])
    return call.intrinsic(base_type(value.scalar), value) if value.scalar.bits > 8 else value


@_standard("LEN", "IN")
@_standard("LEFT RIGHT", "IN L")
@_standard("MID DELETE", "IN L P")
@_standard("CONCAT", "IN1 IN2...")
@_standard("FIND", "IN1 IN2")
@_standard("INSERT", "IN1 IN2 P")
@_standard("REPLACE", "IN1 IN2 L P")
def _string_function(call: Invocation) -> Value:
    named_wide = call.name.startswith("W")
    call = replace(call, name=call.name.removeprefix("W"))
    names = _FUNCTIONS[call.name].names(len(call.arguments))
    wide = any(isinstance(each.type, Text) and each.type.wide for each in call.arguments)
    if wide and not named_wide:
        call.rules.features.use("WSTRING in a STRING function", call.at)
    values = [
        call.rules.text(each, wide, call.at) if name.startswith("IN") else call.integer(each)
        for name, each in zip(names, call.arguments, strict=True)
    ]
    longest = Text(call.rules.dialect.longest_string_operand, wide)
    values = [
        tree.Hosted(longest, "CONVERT", [each], call.at)
        if isinstance(each.type, Text) and each.type.size > longest.size
        else each
        for each in values
    ]
    capacities = [each.type.capacity for each in values if isinstance(each.type, Text)]
    result = Text(min(sum(capacities), max(LONGEST_RESULT, *capacities), longest.capacity), wide)
    return tree.Hosted(dt.INT if call.name in ("LEN", "FIND") else result, call.name, values, call.at)


_FUNCTIONS |= {
    f"W{name}": Function(_FUNCTIONS[name].parameters, _string_function)
    for name in ("LEN", "LEFT", "RIGHT", "MID", "DELETE", "CONCAT", "FIND", "INSERT", "REPLACE")
}


@_standard("LOWER_BOUND UPPER_BOUND", "ARR DIM")
def _bound(call: Invocation) -> Value:
    array, dimension = call.arguments[0], constant_int(call.arguments[1]) or 0
    upper = call.name == "UPPER_BOUND"
    if isinstance(array.type, dt.Array) and 1 <= dimension <= len(array.type.bounds):
        return Const(dt.DINT, array.type.bounds[dimension - 1][upper])
    if isinstance(array.type, dt.OpenArray) and 1 <= dimension <= array.type.dimensions:
        return tree.member(array, dt.DINT, 8 * dimension - 4 + 4 * upper, read_only=True)
    raise Refusal(Code.CALL, call.at, f"{call.name} takes an array and the number of one of its dimensions")


@_standard("__BITS", "IN")
def _bits(call: Invocation) -> Value:
    return tree.Reinterpret(dt.LINT, call.arguments[0])


@_standard("__FOLLOW", "ADDRESS LIKE")
def _follow(call: Invocation) -> Value:
    address, like = call.arguments
    assert isinstance(address, tree.Place)
    return tree.Referent(like.type, address)


@_standard("__PART", "VARIANT NUMBER")
def _part(call: Invocation) -> Value:
    return tree.member(call.arguments[0], dt.DINT, 4 * (constant_int(call.arguments[1]) or 0))


@_standard("__TEST __FILE", "IN1...")
def _request(call: Invocation) -> Value:
    """The library asks running/unit_tests.py or running/files.py for something."""
    return tree.Hosted(dt.DINT, call.name, [call.rules.give_type(each, call.at) for each in call.arguments], call.at)


@_standard("TIME LTIME __MICROSECONDS __WALL_CLOCK", "")
def _clock(call: Invocation) -> Value:
    if not call.name.startswith("__"):
        call.rules.features.use("TIME()", call.at)
    return call.intrinsic({"TIME": call.rules.dialect.time, "LTIME": dt.LTIME}.get(call.name, dt.LINT))


@_standard("__LONGEST_TIME", "")
def _longest_time(call: Invocation) -> Value:
    return Const(call.rules.dialect.time, call.rules.dialect.time.high)


_CONVERSION = re.compile(r"(?:(\w+?)_)?(BCD_TO|TO_BCD|TO|TRUNC)_(\w+)")
_TYPED = re.compile(r"(\w+)_([A-Z]+)")


def is_standard_name(rules: Operators, name: str) -> bool:
    """Typed forms such as MAX_TIME can be called, but no vendor keeps their names."""
    return (name in _FUNCTIONS or bool(_CONVERSION.fullmatch(name))) and standard_function(rules, name) is not None


def standard_function(rules: Operators, name: str) -> Function | None:
    if name in _FUNCTIONS:
        return _FUNCTIONS[name]
    named = rules.dialect.elementary
    if (match := _CONVERSION.fullmatch(name)) and (target := named(match[3])):
        source = named(match[1]) if match[1] else None
        if source or match[1] in (None, "ANY"):
            return Function(("IN",), functools.partial(_conversion, source, match[2], target), takes=source)
    if (match := _TYPED.fullmatch(name)) and match[1] in _FUNCTIONS and (result := named(match[2])):
        general = _FUNCTIONS[base := match[1]]
        if base == "CONCAT" and not isinstance(result, Text):
            return None  # CONCAT_DATE and its like are other functions

        def typed(call: Invocation) -> Value:
            value = general.build(replace(call, name=base, hint=result))
            return value if value.type is BOOL else rules.convert(value, result, call.at, written=False)

        return Function(general.parameters, typed, general.extensible)
    return None


def _conversion(source: DataType | None, how: str, target: DataType, call: Invocation) -> Value:
    rules, at, value = call.rules, call.at, call.arguments[0]
    for datatype in (source, target):
        rules.features.use_type(datatype, at)
    if source is None and how == "TO":
        rules.features.use("TO_ conversion", at)
    value = rules.implicit(value, source, at) if source else rules.give_type(value, at)
    if how == "TRUNC":
        value = rules.real(value, at)
        return rules.convert(tree.Intrinsic(value.type, "TRUNC", [value], at), target, at, written=False)
    if how != "TO":
        return rules.convert(tree.Hosted(dt.ULINT, how, [call.integer(value)], at), target, at, written=False)
    return rules.convert(value, target, at)


def standard_names() -> list[str]:
    return [name for name in _FUNCTIONS if not name.startswith("__")]
