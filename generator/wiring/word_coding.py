"""Builds the IR that turns a value of any type into 16-bit words, and back. docs/modbus.md gives the encoding.

Encoding `levels: Array[DINT] = Array(3)` at address 64 of `image` gives:

    FOR i := 0 TO 2 DO
        bits := DINT_TO_DWORD(levels[i]);
        image[64 + i * 2] := DWORD_TO_WORD(SHR(bits, 16));
        image[65 + i * 2] := DWORD_TO_WORD(bits);
    END_FOR;
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from functools import partial, reduce
from itertools import product

from msgspec import Struct

from plcgen import datatypes
from plcgen.datatypes import BitsType, DataType, EnumType, IntType, RealType, register_count
from plcgen.frozen import replace
from plcgen.generator.frontend import operators
from plcgen.generator.frontend.places import array_element
from plcgen.generator.frontend.scope import local_type
from plcgen.generator.ir.build import all_of, any_of, member, negated, number, words_of, working_type
from plcgen.generator.ir.intervals import limits
from plcgen.generator.ir.nodes import DINT, DWORD, FALSE, LWORD, TRUE, WORD, Assign, Body, Expr, For, If, Var, new_local
from plcgen.generator.ir.operators import Op
from plcgen.generator.support import reals
from plcgen.generator.wiring.splicing import SPLICED, Splicer

# The front end's own operators, so that every index and store gets the check that it would in a model.
binary = partial(operators.binary, at=SPLICED)
element_at = partial(array_element, at=SPLICED)
_wrapped = partial(operators.to_bits, at=SPLICED, wrapping=True)
_WIDE = {2: DWORD, 4: LWORD}


def word_at(array: Expr, index: Expr) -> Expr:
    return array_element(array, [index], SPLICED)


def _store(place: Expr, value: Expr) -> Assign:
    return Assign(place, operators.stored(value, place.type, "", SPLICED))


class Address(Struct, frozen=True):
    """The index of a word is a constant, plus a term for each loop around it."""

    constant: int
    terms: tuple[Expr, ...] = ()

    def __add__(self, offset: int) -> Address:
        return replace(self, constant=self.constant + offset)

    def within(self, array: Expr) -> Expr:
        """Returns the element of `array` at this address."""
        parts = (number(self.constant), *self.terms) if self.constant or not self.terms else self.terms
        return word_at(array, reduce(partial(binary, Op.ADD), parts))


def _address(first: int | Address) -> Address:
    return first if isinstance(first, Address) else Address(first)


Visit = Callable[[Expr, Address], Body]


def each_scalar(place: Expr, address: Address, visit: Visit, rows: range | None = None, depth: int = 0) -> Body:
    """Returns what `visit` gives for each scalar in `place`, inside the loops that reach it.

    `rows` limits an array or grid to those of its first dimension. `depth` counts the indices in `place`.
    """
    match place.type:
        case datatypes.TextType() | datatypes.GridType():
            return each_scalar(words_of(place), address, visit, rows, depth)
        case datatypes.ArrayType(shape=shape, element=element):
            indices: list[Expr] = []
            loops = []
            for axis, span in enumerate([rows or range(shape[0]), *map(range, shape[1:])]):
                stride = register_count(element) * math.prod(shape[axis + 1 :])
                if len(span) == 1:
                    indices.append(number(span.start))
                    address += span.start * stride
                else:
                    counter = new_local("ijkmn"[depth + axis] if depth + axis < 5 else f"i_{depth + axis}", DINT)
                    indices.append(counter)
                    loops.append((counter, span))
                    term = counter if stride == 1 else binary(Op.MULTIPLY, counter, number(stride))
                    address = replace(address, terms=(*address.terms, term))
            body = each_scalar(array_element(place, indices, SPLICED), address, visit, None, depth + len(shape))
            for counter, span in reversed(loops):
                body = (For(counter, number(span.start), number(span.stop), 1, body),)
            return body
        case datatypes.StructType(fields=fields):
            body = ()
            for field in fields:
                body += each_scalar(member(place, field), address, visit, None, depth)
                address += register_count(field.type)
            return body
    return visit(place, address)


def scalars_in(place: Expr) -> Iterator[Expr]:
    """Yields each scalar in `place`, with constant indices, in the order of their words."""
    match place.type:
        case datatypes.TextType() | datatypes.GridType():
            yield from scalars_in(words_of(place))
        case datatypes.ArrayType(shape=shape):
            for indices in product(*map(range, shape)):
                yield from scalars_in(element_at(place, [*map(number, indices)]))
        case datatypes.StructType(fields=fields):
            for field in fields:
                yield from scalars_in(member(place, field))
        case _:
            yield place


class Coder:
    """A coder encodes and decodes within one block, whose locals it shares between values.

    Where real_bits.py is going to copy a REAL's bits, `makes_canonical` adds the code that leaves one zero and one NaN.
    """

    def __init__(self, splicer: Splicer, *, makes_canonical: bool = False) -> None:
        self._splicer, self._makes_canonical = splicer, makes_canonical
        self._locals: dict[str, Var] = {}

    def local(self, name: str, datatype: DataType) -> Var:
        return self._locals.setdefault(name, new_local(name, local_type(datatype)))

    def encode_into(self, array: Expr, first: int | Address, place: Expr) -> Body:
        """Returns the statements that store the words of `place` in `array`, from the index `first`."""
        return self.encode(place, lambda word, at: (Assign(at.within(array), word),), first)

    def encode(self, place: Expr, put: Visit, first: int | Address = 0, rows: range | None = None) -> Body:
        """Returns the statements that hand each word of `place`, with its address, to those that `put` makes."""

        def visit(scalar: Expr, address: Address) -> Body:
            body: Body = ()
            if isinstance(scalar.type, EnumType):  # here a member of a plain Enum is a number too
                scalar = replace(scalar, type=replace(scalar.type, origin=None))
            for preparation, source, count in self._bit_patterns(scalar):
                body += preparation
                for shift in range(16 * (count - 1), -1, -16):
                    body += put(
                        _wrapped(binary(Op.SHIFT_RIGHT, source, number(shift)) if shift else source, WORD), address
                    )
                    address += 1
            return body

        return each_scalar(place, _address(first), visit, rows)

    def _bit_patterns(self, scalar: Expr) -> Iterator[tuple[Body, Expr, int]]:
        """Yields each part of a scalar: the statements that compute it, its bits, and how many words they fill."""
        count = register_count(scalar.type)
        bits = self.local("bits", DWORD)
        if isinstance(scalar.type, RealType) and count == 2:
            pattern = self._splicer.call(reals.real_bits, scalar)
            if self._makes_canonical:
                pattern = self._splicer.call(reals.canonical_real, pattern)
            yield (Assign(bits, pattern),), bits, 2
        elif isinstance(scalar.type, RealType):
            for is_high_half in (TRUE, FALSE):
                yield (Assign(bits, self._splicer.call(reals.lreal_bits, scalar, is_high_half)),), bits, 2
        elif count == 1 or isinstance(scalar.type, BitsType):
            yield (), scalar, count
        else:
            bits = bits if count == 2 else self.local("long_bits", LWORD)
            yield (Assign(bits, _wrapped(scalar, _WIDE[count])),), bits, count

    def decode(
        self, array: Expr, first: int | Address, place: Expr, otherwise: Body = (), *, is_strict: bool = False
    ) -> Body:
        """Returns the statements that read `place` from `array`, from the index `first`.

        They store only what the type allows, and run `otherwise` for any other value. If `is_strict`, a
        BOOL is only 0 or 1.
        """
        return each_scalar(place, _address(first), partial(self._decode_scalar, array, otherwise, is_strict))

    def _decode_scalar(self, array: Expr, otherwise: Body, is_strict: bool, place: Expr, address: Address) -> Body:
        datatype = place.type
        bits = _joined(array, address, register_count(datatype))

        def store_if(test: Expr, value: Expr) -> Body:
            return (If(test, (_store(place, value),), otherwise),)

        match datatype:
            case datatypes.BoolType() if is_strict:
                is_bit = operators.comparison(Op.EQ, binary(Op.BIT_AND, bits, number(0xFFFE)), number(0))
                return store_if(is_bit, operators.truth(bits))
            case datatypes.BoolType():
                return (_store(place, operators.truth(bits)),)
            case RealType():
                exponent = number(0x7F80 if datatype.bits == 32 else 0x7FF0)
                is_finite = operators.comparison(Op.NE, binary(Op.BIT_AND, address.within(array), exponent), exponent)
                halves = (_joined(array, address + offset, 2) for offset in range(0, datatype.bits // 16, 2))
                real = self._splicer.call(reals.real_from if datatype.bits == 32 else reals.lreal_from, *halves)
                if not datatype.ranged:
                    return store_if(is_finite, real)
                local = self.local("real_value", datatype)
                store = store_if(operators.is_within(local, limits(datatype)), local)
                return (If(is_finite, (Assign(local, real), *store), otherwise),)
            case BitsType(bits=8):
                fits = operators.comparison(Op.EQ, binary(Op.BIT_AND, bits, number(0xFF00)), number(0))
                return store_if(fits, _wrapped(bits, datatype))
            case BitsType():
                return (_store(place, bits),)
        assert isinstance(datatype, IntType | EnumType)
        value = operators.to_integer(bits, signed=True)
        if isinstance(datatype, IntType) and not datatype.signed:
            value = operators.convert(bits, working_type(datatype.whole))
        if isinstance(datatype, IntType) and not datatype.ranged and datatype.bits > 8:
            return (_store(place, value),)
        is_wide = isinstance(datatype, IntType) and datatype.bits > 16
        local = self.local(f"value_{datatype.name.lower()}" if is_wide else "value", value.type)
        held = (
            operators.to_member(local, datatype, "argument", "", SPLICED) if isinstance(datatype, EnumType) else local
        )
        if members := operators.gaps_of(datatype):
            tests = [operators.comparison(Op.EQ, local, number(each)) for each in members]
            no_member = (If(negated(any_of(tests)), otherwise),) if otherwise else ()
            return (Assign(local, value), *(If(test, (_store(place, held),)) for test in tests), *no_member)
        low, high = (_literal(int(end)) for end in (limits(datatype).low, limits(datatype).high))
        is_in_range = all_of([operators.comparison(Op.LE, low, local), operators.comparison(Op.LE, local, high)])
        return (Assign(local, value), *store_if(is_in_range, held))


def _literal(value: int) -> Expr:
    return operators.constant(value) or number(value)


def _joined(array: Expr, address: Address, count: int) -> Expr:
    """Returns `count` words as one bit string, the first in the highest bits."""
    words = [(address + offset).within(array) for offset in range(count)]
    if count == 1:
        return words[0]
    wide = [operators.to_bits(word, _WIDE[count], SPLICED, wrapping=False) for word in words]
    shifted = [binary(Op.SHIFT_LEFT, word, number(16 * (count - 1 - offset))) for offset, word in enumerate(wide[:-1])]
    return reduce(partial(binary, Op.BIT_OR), [*shifted, wide[-1]])
