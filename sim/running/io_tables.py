"""Maps the coils, discrete inputs and input registers that a target's Modbus server offers onto %Q and %I."""

from __future__ import annotations

import struct
from collections.abc import Sequence
from enum import Enum

from msgspec import Struct

from plcgen.sim.dialects import DIALECTS
from plcgen.sim.running import values
from plcgen.sim.running.addresses import AREA_SIZE, TABLE_LENGTH, locate
from plcgen.sim.running.image import Image


class Access(Enum):
    """Each value is the first address, and the prefix of the MB_SERVER variables that limit the access."""

    READ_COILS = "%QX0.0", "QB_READ"
    WRITE_COILS = "%QX0.0", "QB"
    READ_DISCRETE_INPUTS = "%IX0.0", "IB_READ"
    READ_INPUT_REGISTERS = "%IW0", "IB_READ"


class IoTable(Struct, frozen=True):
    """Bits or words in memory, numbered from the one at `offset`."""

    memory: bytearray
    offset: int
    addresses: range
    word_format: str | None
    """This is `struct`'s format of a word, or None in a table of bits."""

    def read(self, address: int, count: int) -> list[int]:
        numbers = range(address, address + count)
        if self.word_format:
            return [struct.unpack_from(self.word_format, self.memory, self.offset + 2 * each)[0] for each in numbers]
        return [self.memory[self.offset + each // 8] >> each % 8 & 1 for each in numbers]

    def write_bits(self, address: int, bits: Sequence[bool]) -> None:
        for number, bit in enumerate(bits, address):
            values.apply(self.memory, [(self.offset + number // 8, bytes([bit]), number % 8)])


def io_table(image: Image, memory: bytearray, access: Access) -> IoTable | None:
    """Returns what the target serves for this access, or None if it serves nothing."""
    (address, prefix), dialect = access.value, DIALECTS[image.dialect]
    first, holds_words = locate(address, dialect), access is Access.READ_INPUT_REGISTERS
    limited = [(server, base) for server, base in image.servers if f"{prefix}_COUNT" in server.fields]
    if limited:
        server, base = limited[0]
        start, count = (
            values.field_reader(server.fields[f"{prefix}_{each}"])(memory, base) for each in ("START", "COUNT")
        )
        stop = min(start + count, AREA_SIZE)
        addresses = range((start + 1) // 2, stop // 2) if holds_words else range(8 * start, 8 * stop)
    elif dialect.addressing == "tables" and not image.servers:
        addresses = range(TABLE_LENGTH if holds_words else 8 * TABLE_LENGTH)
    else:
        return None
    word_format = (">H" if first.big_endian else "<H") if holds_words else None
    return IoTable(memory, first.offset, addresses, word_format) if addresses else None
