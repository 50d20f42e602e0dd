"""The form of an I/O address, and which bits it takes on a target."""

from __future__ import annotations

import re
from collections.abc import Iterable

from msgspec import Struct

from plcgen.datatypes import BoolType, DataType
from plcgen.generator.ir.nodes import SCALARS
from plcgen.generator.targets.description import Target

LETTERS = {1: "X", 8: "B", 16: "W", 32: "D"}
_ADDRESS = re.compile(
    r"%(?P<area>[IQ])(?:X?(?P<byte>\d{1,5})\.(?P<bit>[0-7])|(?P<size>[BWD])(?P<number>\d{1,5}))", re.ASCII
)


def width_of(datatype: DataType) -> int:
    """Gives the bits of a scalar, and 0 for any other type."""
    if not isinstance(datatype, SCALARS):
        return 0
    return 1 if isinstance(datatype, BoolType) else getattr(datatype, "bits", 16)


def is_address_for(text: str, area: str, width: int) -> bool:
    found = _ADDRESS.fullmatch(text.upper())
    return found is not None and (found["area"], found["size"] or "X") == (area, LETTERS[width])


def example_address(area: str, width: int) -> str:
    return f"%{area}{LETTERS[width]}0{'.0' * (width == 1)}"


class Address(Struct, frozen=True):
    area: str
    width: int
    number: int
    bit: int

    @classmethod
    def of(cls, text: str) -> Address:
        """Reads an address that `is_address_for` has accepted."""
        found = _ADDRESS.fullmatch(text.upper())
        assert found is not None
        width = next(width for width, letter in LETTERS.items() if letter == (found["size"] or "X"))
        return cls(found["area"], width, int(found["byte"] or found["number"]), int(found["bit"] or 0))

    def spelt_for(self, target: Target) -> str:
        if self.width == 1:
            return f"%{self.area}{target.bit_letter}{self.number}.{self.bit}"
        return f"%{self.area}{LETTERS[self.width]}{self.number}"

    def cells_on(self, target: Target) -> Iterable[object]:
        """Two addresses overlap if they have a cell in common."""
        if target.io_layout == "separate":
            return [self]
        first = self.number * (8 if target.io_layout == "bytes" or self.width == 1 else self.width) + self.bit
        return ((self.area, bit) for bit in range(first, first + self.width))
