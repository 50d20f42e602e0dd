"""In each form that the publisher has, the registers are right, and only the pages that change get a new stamp."""

import math
import random
import struct

import pytest

from plcgen import protocol
from tests.generator.wiring.running import DIALECTS, MATIEC, power_ups

# The names of the small tags are also those of the publisher's own variables.
SOURCE = """
class Slot(Struct):
    used: BOOL
    count: INT
    bits: DWORD

class Demo(Program):
    row: Out[INT]
    page: Out[REAL]
    turn: Out[REAL]
    value: Out[DINT]
    writing: Out[LREAL]
    has_changed: Out[BOOL]
    table: Out[Array[WORD]] = Array(22, 19)
    slots: Out[Array[Slot]] = Array(12)
    names: Out[Array[Annotated[str, Text(20)]]] = Array(2)
    levels: Out[Array[DINT]] = Array(9, 2)

    single: In[REAL]
    double: In[LREAL]

    @command
    def put(self, y: Annotated[INT, range(22)], x: Annotated[INT, range(19)], word: WORD) -> None:
        self.table[y, x] = word

    @command
    def fill(self, word: WORD) -> None:
        self.table.fill(word)

    @command
    def store(self, n: Annotated[INT, range(12)], count: INT, bits: DWORD) -> None:
        self.slots[n] = Slot(used=True, count=count, bits=bits)

    @command
    def label(self, n: Annotated[INT, range(2)], name: Annotated[str, Text(20)]) -> None:
        self.names[n] = name

    @command
    def measure(self, n: Annotated[INT, range(9)], level: DINT) -> None:
        self.levels[n, 1] = level
        self.value = level

    def scan(self) -> None:
        self.page = self.single
        self.writing = self.double
"""


@pytest.fixture(scope="module", params=[*DIALECTS, MATIEC])
def power_up(request, tmp_path_factory):
    yield from power_ups(tmp_path_factory.mktemp("pages"), SOURCE, request.param)


def registers(plc):
    return plc.machine.read_registers(plc.manifest.modbus.base, plc.manifest.modbus.registers)


def words(data):
    return list(struct.unpack(f">{len(data) // 2}H", data))


def random_command(dice, plc, expected):
    """Sends one, and writes what docs/modbus.md says of its values into `expected`."""

    def show(tag, offset, data):
        start = plc.manifest.tags[tag].address + offset
        expected[start : start + len(data) // 2] = words(data)

    word, bits, signed = dice.getrandbits(16), dice.getrandbits(32), dice.randrange(-(2**31), 2**31)
    match dice.choices(["put", "fill", "store", "label", "measure"], [10, 1, 4, 2, 2])[0]:
        case "put":
            y, x = dice.randrange(22), dice.choice([0, 18, dice.randrange(19)])
            plc.call("put", y=y, x=x, word=word)
            show("table", 19 * y + x, struct.pack(">H", word))
        case "fill":
            plc.call("fill", word=word)
            show("table", 0, struct.pack(">H", word) * 22 * 19)
        case "store":
            n = dice.randrange(12)
            plc.call("store", n=n, count=signed >> 16, bits=bits)
            show("slots", 4 * n, struct.pack(">HhI", 1, signed >> 16, bits))
        case "label":
            n, name = dice.randrange(2), "".join(dice.choices("aż", k=dice.randrange(11)))
            plc.call("label", n=n, name=name)
            show("names", 10 * n, name.encode().ljust(20, b"\0"))
        case "measure":
            n = dice.randrange(9)
            plc.call("measure", n=n, level=signed)
            show("levels", 4 * n + 2, struct.pack(">i", signed))
            show("value", 0, struct.pack(">i", signed))


def test_a_change_shows_in_its_scan_and_only_its_pages_get_a_new_stamp(plc):
    dice, pages = random.Random(1), plc.manifest.modbus.pages
    spans = [slice(max(page.address, protocol.SMALL_TAGS), page.address + page.count) for page in pages]
    for _ in range(200):
        before = registers(plc)
        expected = list(before)
        random_command(dice, plc, expected)
        after = registers(plc)
        assert [after[span] for span in spans] == [expected[span] for span in spans]
        steps = [after[protocol.STAMPS + n] - before[protocol.STAMPS + n] for n in range(len(pages))]
        assert steps == [2, *(2 * (before[span] != after[span]) for span in spans[1:])]  # page 0 has the token


def test_any_register_that_a_client_has_overwritten_is_right_after_the_next_scan(plc):
    plc.call("fill", word=7)
    right, modbus = registers(plc), plc.manifest.modbus
    for number, page in enumerate(modbus.pages):
        for address in range(max(page.address, protocol.TOKENS), page.address + page.count):
            plc.machine.write_registers(modbus.base + address, [right[address] ^ 0x0100])
            plc.scan()
            now = registers(plc)
            assert now[protocol.TOKENS :] == right[protocol.TOKENS :]
            assert now[protocol.STAMPS + number] % 2 == 0


@pytest.mark.parametrize(
    ("source", "tag", "form", "exponents"),
    [("single", "page", ">f", range(-149, 128)), ("double", "writing", ">d", range(-1074, 1024, 3))],
)
def test_reals_of_every_size_are_published_as_ieee_754_has_them(plc, source, tag, form, exponents):
    dice, span = random.Random(1), plc.manifest.tags[tag].span
    for exponent in exponents:
        for fraction in (1.0, -1 - dice.random() * 0.99):
            data = struct.pack(form, math.ldexp(fraction, exponent))
            plc[source] = struct.unpack(form, data)[0]
            plc.scan()
            assert registers(plc)[span] == words(data)
    for value, shown in ((-0.0, 0.0), (-math.nan, math.nan), (-math.inf, -math.inf)):
        plc[source] = value
        plc.scan()
        assert registers(plc)[span] == words(struct.pack(form, shown))
