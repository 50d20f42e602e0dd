"""The functions of Python, of `math` and of plcgen that a model can call.

To add one, give it a row in `_FUNCTIONS`. That is all, if it can be written with the operators and functions that the
IR has, as `math.radians` is. docs/contributing.md lists the steps for one that needs a function of the targets.
"""

from __future__ import annotations

import ast
import math
from collections.abc import Callable, Sized
from enum import IntFlag
from functools import partial, reduce
from typing import get_args

from msgspec import Struct

from plcgen.bits import BitString
from plcgen.datatypes import BIT_STRINGS, ArrayType, BitsType, GridType, IntType, RealType
from plcgen.declarations import enum_type, flags_type, is_enumeration
from plcgen.frozen import replace
from plcgen.generator.diagnostics import Code, Refusal
from plcgen.generator.frontend import lists, operators, reductions, tables
from plcgen.generator.frontend.context import Context
from plcgen.generator.frontend.operators import NOT_NEGATIVE, POSITIVE, integer, real
from plcgen.generator.frontend.scope import Growing, Made, Meaning, Row, Several, Static
from plcgen.generator.ir import nodes as ir
from plcgen.generator.ir.build import constant_value, may_fault, negated, number, working_type
from plcgen.generator.ir.intervals import Interval, limits
from plcgen.generator.ir.operators import Intrinsic, Op
from plcgen.generator.support import primitives
from plcgen.scalars import wrap
from plcgen.special_methods import special_methods
from plcgen.timing import clock, clock_microseconds, clock_wraps, first_scan, scan_time
from plcgen.wall_clock import now


class BuiltinFunction(Struct, frozen=True):
    """Says how a call is translated. It takes `fewest` to `most` arguments; `remedy` is for a call with others.

    If it `keeps_class`, it gives an int for ints, even where the compiler has taken them for reals.
    """

    translate: Callable[[Context, ast.Call], Meaning]
    fewest: int = 1
    most: int = 1
    remedy: str = ""
    keeps_class: bool = False
    keywords: tuple[str, ...] = ()


def _on_scalars(make: Callable[..., ir.Expr], fewest: int = 1, most: int = 1, remedy: str = "") -> BuiltinFunction:
    """Describes a function of single values. `make` gets the position of the call, and then the values."""
    return BuiltinFunction(
        lambda context, call: make(context.position(call), *map(context.scalar, call.args)), fewest, most, remedy
    )


def _real_function(function: Intrinsic, domain: Interval | None = None, remedy: str = "") -> BuiltinFunction:
    """Describes a function of one real, which every target has. An argument outside `domain` is a fault."""

    def make(at: ir.Position, value: ir.Expr) -> ir.Expr:
        argument = real(value)
        if domain:
            argument = operators.checked(argument, domain, "argument", f"the argument of {function.value}", at)
        return ir.Builtin(function, (argument,), type=ir.LREAL, position=at)

    return _on_scalars(make, remedy=remedy)


def _extreme(function: Intrinsic, at: ir.Position, *values: ir.Expr) -> ir.Expr:
    def pair(left: ir.Expr, right: ir.Expr) -> ir.Expr:
        left, right, datatype = operators.common(left, right)
        if not isinstance(datatype, RealType):
            left, right, datatype = integer(left), integer(right), working_type(datatype)
        return ir.Builtin(function, (left, right), type=datatype, position=at)

    return reduce(pair, values)


def _absolute(at: ir.Position, value: ir.Expr) -> ir.Expr:
    if isinstance(value.type, RealType):
        return ir.Builtin(Intrinsic.ABS, (real(value),), type=ir.LREAL, position=at)
    return ir.Builtin(Intrinsic.ABS, (integer(value),), type=working_type(value.type), position=at)


def _rounding(function: Callable[[float], int], at: ir.Position, value: ir.Expr) -> ir.Expr:
    if not isinstance(value.type, RealType):
        return integer(value)
    if isinstance(value, ir.Const):
        return operators.constant(function(value.value)) or value
    return ir.Builtin(Intrinsic(function.__name__), (real(value),), type=ir.DINT, position=at)


def _to_int(at: ir.Position, value: ir.Expr) -> ir.Expr:
    if not isinstance(value.type, BitsType):
        return _rounding(math.trunc, at, value)
    if isinstance(value, ir.Const):
        return operators.constant(int(value.value), value.name) or value
    return operators.to_integer(value, signed=False)


def _scaled(factor: float, at: ir.Position, value: ir.Expr) -> ir.Expr:
    return operators.binary(Op.MULTIPLY, real(value), ir.Const(factor, type=ir.LREAL), at)


def _truncating(operator: Op, at: ir.Position, left: ir.Expr, right: ir.Expr) -> ir.Expr:
    return ir.Binary(operator, left, right, type=working_type(left.type, right.type), position=at)


def _length(context: Context, call: ast.Call) -> ir.Expr:
    if isinstance(call.args[0], ast.ListComp):
        return reductions.length(context, call)
    sized = context.meaning(call.args[0])
    if isinstance(sized, Growing):
        return sized.count
    if isinstance(sized, Several):
        return number(len(sized.parts))
    is_row = isinstance(sized, Row) and isinstance(sized.rows[0], tuple)
    if isinstance(sized, Row | Static) and (is_row or isinstance(getattr(sized, "value", None), Sized)):
        return number(tables.length(sized))
    value = context.as_value(sized, call.args[0])
    if isinstance(value.type, ArrayType | GridType) and not may_fault(value):
        return number(value.type.shape[0] if isinstance(value.type, ArrayType) else value.type.rows)
    remedy = 'Use the constant that sizes it; compare text with "".'
    raise Refusal(Code.TYPE, "len() takes an array, a grid or a constant, without a variable index", remedy)


def _wrap(context: Context, call: ast.Call) -> ir.Expr:
    named = context.meaning(call.args[0])
    parts = get_args(named.value) if isinstance(named, Static) else ()
    datatype = next((part for part in parts if isinstance(part, IntType)), None)
    if datatype is None:
        raise Refusal(Code.ARGUMENTS, "wrap() takes an integer type first", "Write `wrap(INT, n)`.")
    value = context.scalar(call.args[1])
    operators.require_number(value)
    if (known := constant_value(value)) is not None:
        return ir.Const((int(known) - datatype.low) % (1 << datatype.bits) + datatype.low, type=datatype)
    bits = next(each for each in BIT_STRINGS.values() if each.bits == datatype.bits)
    low_bits = operators.to_bits(operators.coerced(value, datatype), bits, context.position(call), wrapping=True)
    return operators.convert(low_bits, datatype, wrapping=True)


def _to_flags(cls: type[IntFlag], at: ir.Position, value: ir.Expr) -> ir.Expr:
    """Python takes any number for flags, so no guard can stand in for the proof that it names only the class's."""
    value = operators.checked(
        integer(value), limits(flags_type(cls)), "portable", f"the number of a {cls.__name__}", at
    )
    if isinstance(value, ir.Const):
        return operators.constant(cls(int(value.value))) or value
    return replace(operators.convert(value, ir.DINT), in_python=ir.InPython.FLAG)


def _min_or_max(function: Intrinsic) -> BuiltinFunction:
    def translate(context: Context, call: ast.Call) -> Meaning:
        if len(call.args) == 1 or call.keywords:
            return reductions.extreme(function, context, call)
        return _extreme(function, context.position(call), *map(context.scalar, call.args))

    remedy = "Pass an array, a generator expression or up to 32 values, and perhaps key= or default=."
    return BuiltinFunction(translate, 1, 32, remedy, keeps_class=True, keywords=("key", "default"))


def _divmod(context: Context, call: ast.Call) -> Made:
    fetches = [
        context.fetch(context.scalar(each), name) for each, name in zip(call.args, ("dividend", "divisor"), strict=True)
    ]
    at, given = context.position(call), [each.target for each in fetches]
    quotient = context.fetch(operators.binary(Op.FLOOR_DIVIDE, given[0], given[1], at), "quotient")
    remainder = context.fetch(operators.binary(Op.MODULO, given[0], given[1], at), "remainder")
    return Made((*fetches, quotient, remainder), Several((quotient.target, remainder.target)))


_FUNCTIONS: dict[object, BuiltinFunction] = {
    len: BuiltinFunction(_length),
    bool: BuiltinFunction(lambda context, call: context.condition(call.args[0])),
    int: _on_scalars(_to_int),
    float: _on_scalars(lambda at, value: real(value)),
    min: _min_or_max(Intrinsic.MIN),
    max: _min_or_max(Intrinsic.MAX),
    sum: BuiltinFunction(reductions.total, 1, 2, keeps_class=True, keywords=("start",)),
    any: BuiltinFunction(partial(reductions.quantifier, True)),
    all: BuiltinFunction(partial(reductions.quantifier, False)),
    next: BuiltinFunction(
        reductions.first, 2, 2, "Give it a default: `next((x for x in a if ...), -1)`.", keeps_class=True
    ),
    list: BuiltinFunction(lambda context, call: lists.copy_of(context, call.args[0]), remedy="Write `[0] * N`."),
    sorted: BuiltinFunction(lists.in_order, remedy="Take one item with `min(a, key=...)`.", keywords=("reverse",)),
    divmod: BuiltinFunction(_divmod, 2, 2),
    abs: replace(_on_scalars(_absolute), keeps_class=True),
    round: _on_scalars(partial(_rounding, round), remedy="For two decimals, write `round(x * 100) / 100`."),
    math.floor: _on_scalars(partial(_rounding, math.floor)),
    math.ceil: _on_scalars(partial(_rounding, math.ceil)),
    math.trunc: _on_scalars(partial(_rounding, math.trunc)),
    math.isfinite: _on_scalars(lambda at, value: operators.is_finite(value)),
    math.isinf: _on_scalars(lambda at, value: operators.compare_size(Op.GT, value)),
    math.isnan: _on_scalars(lambda at, value: negated(operators.compare_size(Op.GE, value, 0.0))),
    math.fabs: _on_scalars(lambda at, value: _absolute(at, real(value))),
    math.pow: _on_scalars(lambda at, base, exponent: operators.power(real(base), exponent, at), 2, 2),
    math.radians: _on_scalars(partial(_scaled, math.pi / 180)),
    math.degrees: _on_scalars(partial(_scaled, 180 / math.pi)),
    math.sqrt: _real_function(Intrinsic.SQRT, NOT_NEGATIVE),
    math.exp: _real_function(Intrinsic.EXP),
    math.log: _real_function(Intrinsic.LOG, POSITIVE, "For another base, write `math.log(x) / math.log(base)`."),
    math.sin: _real_function(Intrinsic.SIN),
    math.cos: _real_function(Intrinsic.COS),
    math.tan: _real_function(Intrinsic.TAN),
    math.asin: _real_function(Intrinsic.ASIN, Interval(-1.0, 1.0)),
    math.acos: _real_function(Intrinsic.ACOS, Interval(-1.0, 1.0)),
    math.atan: _real_function(Intrinsic.ATAN),
    wrap: BuiltinFunction(_wrap, 2, 2),
    clock: _on_scalars(lambda at: replace(ir.NOW, position=at), 0, 0),
    clock_microseconds: _on_scalars(lambda at: replace(ir.NOW_US, position=at), 0, 0),
    clock_wraps: _on_scalars(lambda at: replace(ir.NOW_WRAPS, position=at), 0, 0),
    scan_time: _on_scalars(lambda at: replace(ir.SCAN_TIME, position=at), 0, 0),
    first_scan: _on_scalars(lambda at: replace(ir.FIRST_SCAN, position=at), 0, 0),
    now: _on_scalars(lambda at: replace(ir.WALL_CLOCK, position=at), 0, 0),
    primitives.quotient: _on_scalars(partial(_truncating, Op.QUOTIENT), 2, 2),
    primitives.remainder: _on_scalars(partial(_truncating, Op.REMAINDER), 2, 2),
}


def find(function: object) -> BuiltinFunction | None:
    """Looks a function up. The conversions `WORD(n)`, `WORD.wrap(n)` and `State(n)` count as built in."""
    owner = getattr(function, "__self__", None)
    is_wrap = getattr(function, "__func__", None) is vars(BitString)["wrap"].__func__
    if is_wrap and isinstance(owner, type) and issubclass(owner, BitString) and not special_methods(owner):
        return _on_scalars(lambda at, value: operators.to_bits(value, owner.datatype, at, wrapping=True))
    if isinstance(function, type) and issubclass(function, BitString) and not special_methods(function):
        bits, zero = function.datatype, number(0)
        return _on_scalars(lambda at, value=zero: operators.to_bits(value, bits, at, wrapping=False), 0, 1)
    if isinstance(function, type) and issubclass(function, IntFlag):
        return replace(_on_scalars(partial(_to_flags, function)), keeps_class=True)
    if is_enumeration(function):
        datatype, subject = enum_type(function), f"the number of a {function.__name__}"
        # With `_missing_`, CPython does not stop at a number that no member has, so a guard cannot stand in.
        check: ir.CheckKind = "portable" if "_missing_" in special_methods(function) else "argument"
        return _on_scalars(lambda at, value: operators.to_member(integer(value), datatype, check, subject, at))
    return next((builtin for known, builtin in _FUNCTIONS.items() if known is function), None)
