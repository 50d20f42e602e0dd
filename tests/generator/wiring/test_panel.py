"""The panel mailbox runs a command only with values that were written, and only with valid text."""

import random
import struct

import pytest

from plcgen import WORD, protocol
from plcgen.generator.support.text import is_text
from plcgen.protocol import Result
from tests.generator.wiring.running import DIALECTS, MATIEC, power_ups

SOURCE = """
class Demo(Program):
    level: Out[REAL]
    code: Out[UINT]
    name: Out[Annotated[str, Text(5)]]
    runs: Retain[Out[INT]]

    @command
    def set_level(self, metres: REAL) -> None:
        self.level = metres
        self.runs += 1

    @command
    def sign(self, code: UINT, name: Annotated[str, Text(5)]) -> None:
        self.code = code
        self.name = name

    @command
    def count(self) -> None:
        self.runs += 1
"""
SET_LEVEL, SIGN, COUNT = 1, 2, 3
TWO_AND_A_HALF = [0x4020, 0x0000]


@pytest.fixture(scope="module", params=[*DIALECTS, MATIEC])
def power_up(request, tmp_path_factory):
    yield from power_ups(tmp_path_factory.mktemp("panel"), SOURCE, request.param)


def press(plc, number, *arguments):
    base = plc.manifest.modbus.base
    if arguments:
        plc.machine.write_registers(base + protocol.PANEL_ARGUMENTS, list(arguments))
    plc.machine.write_registers(base + protocol.PANEL_COMMAND, [number])
    plc.scan()
    command, result = plc.machine.read_registers(base + protocol.PANEL_COMMAND, 2)
    assert command == 0
    return result


def words(data):
    return struct.unpack(f">{len(data) // 2}H", data)


def test_a_second_press_does_not_run_with_zeros(plc):
    assert press(plc, SET_LEVEL, *TWO_AND_A_HALF) == Result.DONE
    assert [press(plc, SET_LEVEL) for _ in range(3)] == [Result.NO_ARGUMENTS] * 3
    assert (plc["level"], plc["runs"]) == (2.5, 1)
    assert (press(plc, SET_LEVEL, 0, 0), plc["level"]) == (Result.DONE, 0.0)


def test_arguments_that_are_absent_half_written_or_another_commands_are_refused(plc):
    assert press(plc, SET_LEVEL) == Result.NO_ARGUMENTS
    assert press(plc, SET_LEVEL, 0x4020) == Result.NO_ARGUMENTS
    assert press(plc, SIGN, 1, *words(b"abcd\0\0")) == Result.DONE
    assert press(plc, SET_LEVEL) == Result.NO_ARGUMENTS
    assert [press(plc, COUNT), press(plc, COUNT), plc["runs"]] == [Result.DONE, Result.DONE, 2]


def test_a_value_that_looks_like_the_mark_is_taken_the_second_time(plc):
    results = [press(plc, SIGN, protocol.UNWRITTEN, 0) for _ in range(3)]
    assert (results, plc["code"]) == ([Result.NO_ARGUMENTS, Result.DONE, Result.DONE], protocol.UNWRITTEN)


def test_a_last_text_needs_no_padding(plc):
    press(plc, SIGN, 1, *words(b"abcde\0"))
    assert (press(plc, SIGN, 1, *words("ż".encode())), plc["name"]) == (Result.DONE, "ż")


@pytest.mark.parametrize("data", [b"a\0b\0\0\0", b"abcdef", b"\xff\0", b"ab\xc5\0", b"\xc0\x80", b"\xed\xa0\x80\0"])
def test_invalid_text_is_refused(plc, data):
    assert (press(plc, SIGN, 1, *words(data)), plc["code"], plc["name"]) == (Result.OUT_OF_RANGE, 0, "")


def test_a_panel_cannot_ask_for_a_cold_reset(plc):
    press(plc, COUNT)
    assert (press(plc, protocol.COLD_RESET_COMMAND), plc["runs"]) == (Result.UNKNOWN_COMMAND, 1)


def test_the_text_check_agrees_with_pythons_decoder():
    edges = bytes.fromhex("00 41 7f 80 8f 90 9f a0 bf c0 c1 c2 df e0 e1 ed ef f0 f1 f4 f5 ff")
    dice, valid = random.Random(1), 0
    for _ in range(20_000):
        data = bytes([dice.choice(edges), *dice.choices(edges[:9], k=dice.randrange(4))]).ljust(4, b"\0")
        is_valid = data.decode(errors="ignore").encode() == data and b"\0" not in data.rstrip(b"\0")
        assert is_text(list(map(WORD, words(data)))) == is_valid, data
        valid += is_valid
    assert 1000 < valid < 19_000
