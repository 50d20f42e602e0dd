"""Defines the types of IEC 61131-3 and their layout. Memory is little-endian, and a BOOL takes a byte."""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from enum import Enum
from typing import Literal, TypeAlias

import msgspec
from msgspec import Struct

MILLISECOND_NS = 1_000_000
DAY_MS = 86_400_000
SECOND_NS = 10**9
TIME_UNITS_NS = {"D": 86400 * 10**9, "H": 3600 * 10**9, "M": 60 * 10**9, "S": 10**9, "MS": 10**6, "US": 1000, "NS": 1}


class Category(Enum):
    BOOL = "bool"
    INTEGER = "integer"
    BITS = "bit string"
    REAL = "real"
    CHARACTER = "character"
    ENUMERATION = "enumeration"
    ADDRESS = "address"
    POINTER = "pointer"
    REFERENCE = "reference"
    INTERFACE = "interface"
    DURATION = "duration"
    DATE = "date"
    TIME_OF_DAY = "time of day"
    DATE_AND_TIME = "date and time"


POINTING = (Category.POINTER, Category.REFERENCE, Category.INTERFACE)
"""These hold a pointer, as running/pointers.py defines it. An interface's points to an instance."""


class Elementary(Struct, frozen=True, eq=False):
    name: str
    category: Category
    bits: int
    low: int = 0
    high: int = 0
    tick_ns: int = 0
    """What one unit of a time or date is worth. Dates count from 1970."""
    base: Elementary | None = None
    """The integer type under a subrange or an enumeration."""
    members: dict[str, int] = msgspec.field(default_factory=dict)
    spellings: dict[int, str] = msgspec.field(default_factory=dict)
    """What TO_STRING gives for the members of an enumeration with the attribute `to_string`."""
    interfaces: frozenset[str] = frozenset()
    """An interface has the upper-case names of itself and of all that it extends."""

    @property
    def size(self) -> int:
        return self.bits // 8

    @property
    def signed(self) -> bool:
        return (self.base or self).low < 0

    @property
    def is_integral(self) -> bool:
        return self.category in (Category.INTEGER, Category.BITS, Category.ENUMERATION)

    @property
    def is_real(self) -> bool:
        return self.category is Category.REAL

    @property
    def is_pointer(self) -> bool:
        return self.category in POINTING

    @property
    def is_number(self) -> bool:
        return self.is_integral or self.is_real

    @property
    def counts_microseconds(self) -> bool:
        """Python still reads and writes such a TIME in whole milliseconds, like any other."""
        return self.tick_ns == 1000

    def holds(self, value: int) -> bool:
        return self.low <= value <= self.high

    def covers(self, other: Elementary) -> bool:
        return self.low <= other.low and other.high <= self.high

    def wrap(self, value: int) -> int:
        value &= (1 << self.bits) - 1
        return value - (1 << self.bits) if self.signed and value >> (self.bits - 1) else value


class Text(Struct, frozen=True):
    """A STRING or WSTRING, ended by a zero character."""

    capacity: int
    wide: bool = False

    @property
    def name(self) -> str:
        return f"{'W' if self.wide else ''}STRING[{self.capacity}]"

    @property
    def unit(self) -> int:
        return 2 if self.wide else 1

    @property
    def size(self) -> int:
        return (self.capacity + 1) * self.unit


@dataclass(frozen=True)
class Array:
    element: DataType
    bounds: tuple[tuple[int, int], ...]
    blank: bytes = field(default=b"", compare=False, repr=False)
    """An element starts with these bytes, unless a list of initial values gives it others."""

    @property
    def name(self) -> str:
        return f"ARRAY[{', '.join(f'{low}..{high}' for low, high in self.bounds)}] OF {self.element.name}"

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(high - low + 1 for low, high in self.bounds)

    @property
    def count(self) -> int:
        return math.prod(self.shape)

    @property
    def size(self) -> int:
        return self.count * self.element.size


class OpenArray(Struct, frozen=True):
    """An ARRAY[*] parameter: the address of an array, then each dimension's two bounds, as DINTs."""

    element: DataType
    dimensions: int

    @property
    def name(self) -> str:
        return f"ARRAY[{', '.join('*' * self.dimensions)}] OF {self.element.name}"

    @property
    def size(self) -> int:
        return 4 + 8 * self.dimensions


class Variant(Struct, frozen=True):
    """A library parameter that takes any variable: its address and its size, as DINTs."""

    name: str = "VARIANT"
    size: int = 8


Section: TypeAlias = Literal["input", "output", "in_out", "static", "temp", "global", "external"]


@dataclass(eq=False)
class Field:
    name: str
    type: DataType
    offset: int = 0
    section: Section = "static"
    absolute: bool = False
    """The offset counts from the start of memory, not from the structure or instance."""
    by_reference: bool = False
    """What is stored is the address of the value, as a DINT."""
    retain: bool = False
    constant: bool = False
    bit: int | None = None
    big_endian: bool = False
    is_unlinked_input: bool = False
    """It is declared AT %I*, so the plant writes it although it has no address."""
    shows_path: bool = False
    """It has the attribute `instance-path`."""


@dataclass(eq=False)
class Record:
    """A structure, a data block, or the variables of a POU."""

    name: str
    is_block: bool = False
    fields: dict[str, Field] = field(default_factory=dict)
    """By upper-case name."""
    size: int = 0
    alignment: int = 1
    members: int = 0
    """At all levels."""
    base: Record | None = None
    """The structure or block that it extends, whose fields it has at the same offsets."""
    interfaces: frozenset[str] = frozenset()
    """The upper-case names of all that it implements."""
    widest_alignment: int = 8
    """The attribute `pack_mode` lowers this."""

    def extends(self, other: DataType) -> bool:
        return self.base is not None and (self.base is other or self.base.extends(other))


DataType: TypeAlias = Elementary | Text | Array | OpenArray | Variant | Record


def alignment(datatype: DataType) -> int:
    match datatype:
        case Elementary():
            return datatype.size
        case Text():
            return datatype.unit
        case Array():
            return alignment(datatype.element)
        case Record():
            return datatype.alignment
    return 4


def innermost(datatype: DataType) -> DataType:
    while isinstance(datatype, Array | OpenArray):
        datatype = datatype.element
    return datatype


def is_instance(datatype: DataType) -> bool:
    """Tells whether this is a function block, or an array of them."""
    element = innermost(datatype)
    return isinstance(element, Record) and element.is_block


def _signed(name: str, bits: int, category: Category = Category.INTEGER, tick_ns: int = 0) -> Elementary:
    return Elementary(name, category, bits, -(1 << bits - 1), (1 << bits - 1) - 1, tick_ns)


def _unsigned(name: str, bits: int, category: Category = Category.INTEGER, tick_ns: int = 0) -> Elementary:
    return Elementary(name, category, bits, 0, (1 << bits) - 1, tick_ns)


BOOL = Elementary("BOOL", Category.BOOL, 8, 0, 1)
SINT, INT, DINT, LINT = _signed("SINT", 8), _signed("INT", 16), _signed("DINT", 32), _signed("LINT", 64)
USINT, UINT = _unsigned("USINT", 8), _unsigned("UINT", 16)
UDINT, ULINT = _unsigned("UDINT", 32), _unsigned("ULINT", 64)
BYTE, WORD = _unsigned("BYTE", 8, Category.BITS), _unsigned("WORD", 16, Category.BITS)
DWORD, LWORD = _unsigned("DWORD", 32, Category.BITS), _unsigned("LWORD", 64, Category.BITS)
REAL, LREAL = Elementary("REAL", Category.REAL, 32), Elementary("LREAL", Category.REAL, 64)
CHAR, WCHAR = _unsigned("CHAR", 8, Category.CHARACTER), _unsigned("WCHAR", 16, Category.CHARACTER)

SIGNED_TIME = _signed("TIME", 32, Category.DURATION, MILLISECOND_NS)
UNSIGNED_TIME = _unsigned("TIME", 32, Category.DURATION, MILLISECOND_NS)
WIDE_TIME = _signed("TIME", 64, Category.DURATION, MILLISECOND_NS)
FINE_TIME = _signed("TIME", 64, Category.DURATION, 1000)
EITHER_TIME = Elementary("TIME", Category.DURATION, 64, SIGNED_TIME.low, UNSIGNED_TIME.high, MILLISECOND_NS)
LTIME = _signed("LTIME", 64, Category.DURATION, 1)
DATE = _signed("DATE", 64, Category.DATE, MILLISECOND_NS)
LDATE = _signed("LDATE", 64, Category.DATE, 1)
TOD = Elementary("TIME_OF_DAY", Category.TIME_OF_DAY, 32, 0, DAY_MS - 1, MILLISECOND_NS)
LTOD = Elementary("LTIME_OF_DAY", Category.TIME_OF_DAY, 64, 0, DAY_MS * MILLISECOND_NS - 1, 1)
DT = _signed("DATE_AND_TIME", 64, Category.DATE_AND_TIME, MILLISECOND_NS)
LDT = _signed("LDATE_AND_TIME", 64, Category.DATE_AND_TIME, 1)

ADDRESS = _unsigned("an address", 32, Category.ADDRESS)
"""An offset in memory, which a vendor's Modbus server is given. Only the library has variables of this type."""
POINTER = _unsigned("PVOID", 64, Category.POINTER)

# Literals without a type take one from where they are used.
ANY_INT = _signed("an integer literal", 64)
ANY_REAL = Elementary("a real literal", Category.REAL, 64)

SIGNED_INTEGERS = (SINT, INT, DINT, LINT)
UNSIGNED_INTEGERS = (USINT, UINT, UDINT, ULINT)
BIT_STRINGS = (BYTE, WORD, DWORD, LWORD)

ELEMENTARY = {
    each.name: each
    for each in (
        *(BOOL, *SIGNED_INTEGERS, *UNSIGNED_INTEGERS, *BIT_STRINGS, REAL, LREAL, CHAR, WCHAR),
        *(LTIME, DATE, LDATE, TOD, LTOD, DT, LDT),
    )
} | {"TOD": TOD, "LTOD": LTOD, "DT": DT, "LDT": LDT, "BIT": BOOL}
"""By name. TIME is missing: it depends on the dialect."""
