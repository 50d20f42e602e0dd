"""Descriptions of the data types, and their form in a manifest."""

from __future__ import annotations

import math
import struct
import sys
from dataclasses import dataclass, field
from typing import Any, Literal, TypeAlias, assert_never

from plcgen.frozen import replace


@dataclass(frozen=True)
class BoolType:
    name: str = "BOOL"


@dataclass(frozen=True)
class IntType:
    """An IEC integer. `low` and `high` are the limits of the type, or of a declared range within it.

    If the model declares it as an `IntFlag`, `flags` is that class.
    """

    name: str
    bits: int
    signed: bool
    low: int
    high: int
    unit: str = field(default="", compare=False, repr=False)
    is_time: bool = field(default=False, compare=False, repr=False)  # a DINT that the model declares as TIME
    flags: type | None = field(default=None, compare=False, repr=False)

    @property
    def whole(self) -> IntType:
        """Gives the type without its declared range."""
        return INTEGERS[self.name]

    @property
    def ranged(self) -> bool:
        return self != self.whole

    def within(self, low: int, high: int) -> IntType:
        return replace(self, low=low, high=high)


@dataclass(frozen=True)
class RealType:
    """A real. `low` and `high` are its declared limits, rounded to its precision. One with a limit is never NaN."""

    name: str
    bits: int
    low: float | None = None
    high: float | None = None
    excludes_low: bool = False
    excludes_high: bool = False
    unit: str = field(default="", compare=False, repr=False)

    @property
    def whole(self) -> RealType:
        """Gives the type without its declared limits."""
        return REALS[self.name]

    @property
    def ranged(self) -> bool:
        return self.low is not None or self.high is not None

    @property
    def least(self) -> float:
        """The smallest value that the type allows."""
        if self.low is None:
            return -LARGEST_REAL[self.bits]
        return self._above(self.low) if self.excludes_low else self.low

    @property
    def greatest(self) -> float:
        if self.high is None:
            return LARGEST_REAL[self.bits]
        return -self._above(-self.high) if self.excludes_high else self.high

    def _above(self, value: float) -> float:
        """The next value. After 0 that is the least normal one, since some CPUs take smaller ones for 0."""
        if value == 0:
            return 2.0**-126 if self.bits == 32 else sys.float_info.min
        if self.bits == 64:
            return math.nextafter(value, math.inf)
        pattern = int.from_bytes(struct.pack(">f", value)) + (1 if value > 0 else -1)
        return float(struct.unpack(">f", pattern.to_bytes(4))[0])

    def shortest(self, value: float) -> float:
        """Gives the number with the fewest digits that is stored as `value`: 0.1 for a REAL's 0.10000000149."""
        for digits in range(1, 10) if self.bits == 32 else ():
            short = float(f"{value:.{digits}g}")
            if abs(short) <= LARGEST_REAL[32] and struct.unpack("f", struct.pack("f", short))[0] == value:
                return short
        return value


@dataclass(frozen=True)
class BitsType:
    name: str
    bits: int

    @property
    def mask(self) -> int:
        return (1 << self.bits) - 1


@dataclass(frozen=True)
class EnumType:
    """An enumeration, which a controller stores as an INT. `origin` is the model's class."""

    name: str
    members: tuple[tuple[str, int], ...]
    origin: type | None = field(default=None, compare=False, repr=False)

    @property
    def values(self) -> list[int]:
        return sorted({value for _, value in self.members})

    @property
    def is_plain(self) -> bool:
        """Whether it is an `Enum` and no `IntEnum`. Its members are then no numbers, and have no order."""
        return self.origin is not None and not issubclass(self.origin, int)


@dataclass(frozen=True)
class TextType:
    """Up to `size` bytes of UTF-8. Stored two bytes to a WORD, the first in the high half, padded with zeros."""

    size: int

    @property
    def words(self) -> int:
        return (self.size + 1) // 2


@dataclass(frozen=True)
class ArrayType:
    element: DataType
    shape: tuple[int, ...]

    @property
    def count(self) -> int:
        return math.prod(self.shape)


@dataclass(frozen=True)
class GridType:
    """Cells packed into words. Each row starts a word, cell 0 is in the lowest bits, and holds `value - offset`."""

    cell: BoolType | IntType
    word: BitsType
    rows: int
    columns: int

    @property
    def offset(self) -> int:
        return self.cell.low if isinstance(self.cell, IntType) else 0

    @property
    def cell_bits(self) -> int:
        span = self.cell.high - self.cell.low if isinstance(self.cell, IntType) else 1
        return 1 if span < 2 else 2 if span < 4 else 4

    @property
    def cells_per_word(self) -> int:
        return self.word.bits // self.cell_bits

    @property
    def storage(self) -> ArrayType:
        return ArrayType(self.word, (self.rows, -(-self.columns // self.cells_per_word)))


Direction: TypeAlias = Literal["in", "out", "private"]


@dataclass(frozen=True)
class Field:
    """A field of a block or structure, or a parameter of a command.

    `initial` is a plain value, if one was given. `annotation` is what the model wrote.
    """

    name: str
    type: DataType
    direction: Direction = "private"
    retained: bool = False
    initial: object = field(default=None, compare=False)
    addresses: tuple[tuple[str, tuple[str, ...]], ...] = ()
    annotation: object = field(default=None, compare=False, repr=False)
    is_setting: bool = False  # such a field is also private and retained
    on_fault: object = field(default=None, compare=False)  # a plain value or HOLD, if OnFault gives one


@dataclass(frozen=True)
class StructType:
    name: str
    fields: tuple[Field, ...] = field(hash=False)
    origin: type | None = field(default=None, repr=False)


@dataclass(frozen=True)
class BlockType:
    name: str
    fields: tuple[Field, ...] = field(compare=False, repr=False)
    origin: type | None = field(default=None, repr=False)


ScalarType: TypeAlias = BoolType | IntType | RealType | BitsType | EnumType
DataType: TypeAlias = ScalarType | TextType | ArrayType | GridType | StructType | BlockType


def _integer(name: str, bits: int, signed: bool) -> IntType:
    low = -(1 << bits - 1) if signed else 0
    return IntType(name, bits, signed, low, low + (1 << bits) - 1)


_WIDTHS = {"SINT": 8, "INT": 16, "DINT": 32, "LINT": 64}
INTEGERS = {name: _integer(name, bits, True) for name, bits in _WIDTHS.items()} | {
    f"U{name}": _integer(f"U{name}", bits, False) for name, bits in _WIDTHS.items()
}
BIT_STRINGS = {name: BitsType(name, bits) for name, bits in {"BYTE": 8, "WORD": 16, "DWORD": 32, "LWORD": 64}.items()}
REALS = {"REAL": RealType("REAL", 32), "LREAL": RealType("LREAL", 64)}
LARGEST_REAL = {32: 3.4028234663852886e38, 64: sys.float_info.max}


def element_of(datatype: DataType) -> DataType:
    """Gives the element type of an array, and any other type unchanged."""
    return datatype.element if isinstance(datatype, ArrayType) else datatype


def unit_of(datatype: DataType) -> str:
    """Gives the unit of a number or of an array of numbers, or "" if none is declared."""
    held = element_of(datatype)
    return held.unit if isinstance(held, IntType | RealType) else ""


def describe_limits(datatype: IntType | RealType) -> str:
    """Spells the limits: "1..20", "0.5..4.0", "above 0.0 and at most 4.0"."""
    if isinstance(datatype, IntType):
        return f"{datatype.low}..{datatype.high}"
    low, high = (None if end is None else datatype.shortest(end) for end in (datatype.low, datatype.high))
    if low is not None and high is not None and not (datatype.excludes_low or datatype.excludes_high):
        return f"{low}..{high}"
    words = ("above" if datatype.excludes_low else "at least", "below" if datatype.excludes_high else "at most")
    return " and ".join(f"{word} {end}" for word, end in zip(words, (low, high), strict=True) if end is not None)


def describe(datatype: DataType) -> str:
    """Spells the type as a message or a register table shows it."""
    match datatype:
        case IntType() | RealType() if datatype.ranged:
            return f"{datatype.name} {describe_limits(datatype)}"
        case TextType():
            return f"text of {datatype.size} bytes"
        case ArrayType():
            return f"array {' x '.join(map(str, datatype.shape))} of {describe(datatype.element)}"
        case GridType():
            return f"grid {datatype.rows} x {datatype.columns} of {describe(datatype.cell)}"
        case _:
            return datatype.name


def register_count(datatype: DataType) -> int:
    """How many Modbus registers a value takes."""
    match datatype:
        case BoolType() | EnumType():
            return 1
        case IntType() | RealType() | BitsType():
            return max(1, datatype.bits // 16)
        case TextType():
            return datatype.words
        case ArrayType():
            return datatype.count * register_count(datatype.element)
        case GridType():
            return register_count(datatype.storage)
        case StructType() | BlockType():
            return sum(register_count(member.type) for member in datatype.fields)
        case _:
            assert_never(datatype)


def type_to_json(datatype: DataType, *, with_units: bool = False) -> dict[str, Any]:
    """Hashes are made from this too. Units are left out of those, since a unit changes no value."""
    unit = {"unit": unit_of(datatype)} if with_units and unit_of(datatype) else {}
    match datatype:
        case BoolType():
            return {"kind": "bool"}
        case IntType():
            limits = {"low": datatype.low, "high": datatype.high} if datatype.ranged else {}
            return {"kind": "int", "name": datatype.name, **limits, **unit}
        case RealType():
            keys = ("above" if datatype.excludes_low else "low", "below" if datatype.excludes_high else "high")
            ends = zip(keys, (datatype.low, datatype.high), strict=True)
            declared = {key: datatype.shortest(end) for key, end in ends if end is not None}
            return {"kind": "real", "name": datatype.name, **declared, **unit}
        case BitsType():
            return {"kind": "bits", "name": datatype.name}
        case EnumType():
            return {"kind": "enum", "name": datatype.name, "members": dict(datatype.members)}
        case TextType():
            return {"kind": "text", "size": datatype.size}
        case ArrayType():
            element = type_to_json(datatype.element, with_units=with_units)
            return {"kind": "array", "shape": list(datatype.shape), "element": element}
        case GridType():
            shape = [datatype.rows, datatype.columns]
            cell = type_to_json(datatype.cell, with_units=with_units)
            return {"kind": "grid", "shape": shape, "cell": cell, "word": datatype.word.name}
        case StructType() | BlockType():
            fields = {member.name: type_to_json(member.type, with_units=with_units) for member in datatype.fields}
            return {"kind": "struct", "name": datatype.name, "fields": fields}
        case _:
            assert_never(datatype)


def type_from_json(data: dict[str, Any]) -> DataType:
    """Raises KeyError, TypeError or ValueError on anything that `type_to_json` does not write."""
    match data["kind"]:
        case "bool":
            return BoolType()
        case "int":
            whole = replace(INTEGERS[data["name"]], unit=data.get("unit", ""))
            return whole.within(data.get("low", whole.low), data.get("high", whole.high))
        case "real":
            return _real_from_json(data)
        case "bits":
            return BIT_STRINGS[data["name"]]
        case "enum":
            return EnumType(data["name"], tuple(dict(data["members"]).items()))
        case "text":
            return TextType(data["size"])
        case "array":
            return ArrayType(type_from_json(data["element"]), tuple(data["shape"]))
        case "grid" if isinstance(cell := type_from_json(data["cell"]), BoolType | IntType):
            rows, columns = data["shape"]
            return GridType(cell, BIT_STRINGS[data["word"]], rows, columns)
        case "struct":
            fields = (Field(name, type_from_json(member)) for name, member in dict(data["fields"]).items())
            return StructType(data["name"], tuple(fields))
    raise ValueError(f"unknown type {data['kind']!r}")


def _real_from_json(data: dict[str, Any]) -> RealType:
    whole = REALS[data["name"]]
    code = "f" if whole.bits == 32 else "d"
    given = (data.get("above", data.get("low")), data.get("below", data.get("high")))
    if not all(abs(end or 0) <= LARGEST_REAL[whole.bits] for end in given):
        raise ValueError("a limit is not within the type")
    low, high = (None if end is None else struct.unpack(code, struct.pack(code, end))[0] for end in given)
    return RealType(whole.name, whole.bits, low, high, "above" in data, "below" in data, data.get("unit", ""))
