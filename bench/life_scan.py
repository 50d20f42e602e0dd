"""Life's worst scan under OpenPLC's matiec and flags, against one generation of textbook Life.

Run as `python -m bench.life_scan`, with OPENPLC_HOME set. Life runs a random field at a generation a scan, and a
command arrives in every scan, so each holds the mailbox, the command, a generation, the population and the publication.
The commands come from a second PROGRAM, whose time counts against Life. Sent from this process, each would need a
switch of processes, and refilling the caches after one takes longer than the scan.
"""

from __future__ import annotations

import random
import re
import sys
from collections import defaultdict
from pathlib import Path
from statistics import median
from typing import Any, Final

from plcgen import PlcgenError, protocol
from plcgen.cli.models import build_folder
from plcgen.controller import codec
from plcgen.controller.manifest import Manifest
from plcgen.verify.outside.matiec import Matiec

GOAL: Final = 20
ROUNDS: Final = 200
SCANS: Final = 100  # timed together
CYCLE_MS: Final = 20
FIRST_MW_REGISTER: Final = 1024
TEXTBOOK: Final = Path(__file__).parent / "baselines" / "life_textbook.st"


def with_client(source: str, manifest: Manifest) -> str:
    """Adds a PROGRAM that fills the mailbox before each of Life's scans, from two requests in turn."""
    first = manifest.modbus.base + protocol.MAILBOX_ID - FIRST_MW_REGISTER
    size = protocol.MAILBOX_ARGUMENTS - protocol.MAILBOX_ID + manifest.modbus.argument_registers
    client = [
        "PROGRAM Commander VAR",
        *(f"r{i} AT %MW{first + i} : WORD;" for i in range(size)),
        f"END_VAR VAR requests : ARRAY[0..1, 0..{size - 1}] OF WORD; turn : INT; END_VAR",
        *(f"r{i} := requests[turn, {i}];" for i in range(size)),
        "turn := 1 - turn; END_PROGRAM\n",
    ]
    source = re.sub(r"PROGRAM \w+ WITH (\w+)", r"PROGRAM commander0 WITH \1 : Commander; \g<0>", source, count=1)
    return "\n".join(client) + source


class Life:
    """The generated program, commanded through its registers."""

    def __init__(self, program: Matiec, manifest: Manifest) -> None:
        self.program, self.manifest = program, manifest

    def tag(self, name: str) -> Any:
        tag = self.manifest.tags[name]
        return codec.decode(tag.type, self._read(tag.address, tag.span.stop - tag.address))

    def call(self, name: str, values: dict[str, Any], times: int = 1) -> float:
        """Sends the command in each of that many scans. Gives the seconds for one."""
        token = codec.join(self._read(protocol.TOKENS, 2))
        ids = (token + 1, token)
        self.program["Commander.requests"] = self._request(name, values, *ids) + self._request(name, values, *ids[::-1])
        self.program["Commander.turn"] = 0
        seconds = self.program.scan(times)
        answered = min(times, protocol.TOKEN_COUNT)
        expected = [[*codec.split(ids[(times - 1 - age) % 2]), protocol.Result.DONE] for age in range(answered)]
        if self._read(protocol.TOKENS, answered * protocol.TOKEN_SIZE) != [word for each in expected for word in each]:
            raise PlcgenError(f"Life did not carry out {name} in every scan")
        return seconds / times

    def _request(self, name: str, values: dict[str, Any], identity: int, expect: int) -> list[int]:
        command = self.manifest.commands[name]
        arguments = [word for each in command.arguments for word in codec.encode(each.type, values[each.name])]
        arguments += [0] * (self.manifest.modbus.argument_registers - len(arguments))
        head = [*codec.split(identity), *codec.split(expect), command.number]
        return [*head, protocol.check_word(self.manifest.layout_hash, head + arguments), *arguments]

    def _read(self, address: int, count: int) -> list[int]:
        return self.program.read_registers(self.manifest.modbus.base + address, count)


def measure(life: Life, textbook: Matiec) -> tuple[float, dict[str, float]]:
    """The median seconds of a textbook generation, and of Life's scan with each command that leaves it running."""
    dice = random.Random(1)

    def part(first_row: int) -> dict[str, Any]:
        return {"first_row": first_row, "words": [dice.getrandbits(32) for _ in range(24)]}

    commands: dict[str, dict[str, Any]] = {"stage": part(0), "move": {"dx": 1, "dy": -1}, "step": {}}
    baseline: list[float] = []
    scans: dict[str, list[float]] = defaultdict(list)
    for _ in range(ROUNDS):
        # Where a process happens to lie in memory changes its speed by some percent, so each round has new ones.
        for program in (life.program, textbook):
            program.restart(persistent=False)
        life.call("set_speed", {"period": CYCLE_MS})
        textbook["main.cur"] = [dice.random() < 0.5 for _ in range(23 * 78)]
        baseline.append(textbook.scan(SCANS) / SCANS)
        for name, values in commands.items():
            for first_row in (0, 8, 16):
                life.call("stage", part(first_row))
            life.call("load", {})
            life.call("run", {"on": True})
            scans[name].append(life.call(name, values, SCANS))
            if life.tag("generation") != SCANS or life.tag("population") != sum(map(sum, life.tag("cells"))):
                raise PlcgenError("Life did not compute and publish a generation in every scan")
    return median(baseline), {name: median(times) for name, times in scans.items()}


def main() -> int:
    if reason := Matiec.missing():
        print(reason, file=sys.stderr)
        return 2
    with build_folder("life", "openplc") as folder:
        manifest = Manifest.load(folder)
        source = with_client(manifest.run_files(folder)[0].read_text(encoding="utf-8"), manifest)
    with Matiec(source, cycle_ms=CYCLE_MS) as program, Matiec(TEXTBOOK) as textbook:
        baseline, scans = measure(Life(program, manifest), textbook)
    print(f"{'textbook generation':32}{baseline * 1e6:6.1f} us")
    for name, seconds in scans.items():
        print(f"{'generation, publication, ' + name:32}{seconds * 1e6:6.1f} us")
    ratio = baseline / max(scans.values())
    print(f"Life's worst scan is {ratio:.1f} times as fast as a textbook generation; the goal is {GOAL}.")
    return 0 if ratio >= GOAL else 1


if __name__ == "__main__":
    sys.exit(main())
