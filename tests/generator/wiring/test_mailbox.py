"""The mailbox takes a request whose check word is right, and no other, whatever the number of its words."""

import random

import pytest

from plcgen import protocol
from tests.generator.wiring.running import DIALECTS, MATIEC, power_ups

SOURCE = """
class Demo(Program):
    taken: Out[Array[WORD]] = Array({0})

    @command
    def take(self, words: Annotated[Array[WORD], Size({0})]) -> None:
        self.taken = words
"""


@pytest.fixture(scope="module", params=[*DIALECTS, MATIEC])
def where(request):
    return request.param


@pytest.fixture(scope="module", params=[4, 5], ids=["even", "odd"])
def power_up(request, where, tmp_path_factory):
    yield from power_ups(tmp_path_factory.mktemp("mailbox"), SOURCE.format(request.param), where)


def send(plc, arguments, damaged=None):
    base = plc.manifest.modbus.base
    high, low = plc.machine.read_registers(base + protocol.TOKENS, 2)
    words = [0xFFFF, (low + 1) % 65536, high, low, 1, *arguments]
    check = plc.manifest.layout_hash
    for word in words:  # as docs/modbus.md has it
        check = (check * 251 + word) % 65521
    if damaged is not None:
        words[damaged] ^= 0x100
    plc.machine.write_registers(base + protocol.MAILBOX_ID, [*words[:5], check, *words[5:]])
    plc.scan()
    return list(plc["taken"])


def test_the_largest_words_and_random_ones_pass_the_check(plc):
    count, dice = len(plc["taken"]), random.Random(1)
    for arguments in [[0xFFFF] * count, *([dice.getrandbits(16) for _ in range(count)] for _ in range(50))]:
        assert send(plc, arguments) == arguments


def test_a_change_in_any_word_fails_it(plc):
    count = len(plc["taken"])
    for damaged in range(5 + count):
        assert send(plc, [7] * count, damaged) == [0] * count
