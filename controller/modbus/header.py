"""The first registers of the map, and the mailbox. Neither does any I/O, so the simulator uses them too."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from msgspec import Struct, field

from plcgen import protocol
from plcgen.controller.codec import encode, split
from plcgen.controller.interface import accepted_arguments, stopped
from plcgen.controller.manifest import Manifest
from plcgen.errors import CommandRefused, PlcFault, Refused
from plcgen.protocol import Result

HEADER_SIZE = protocol.SMALL_TAGS


def sender_of(identity: int) -> int:
    return identity >> 16


class Header(Struct, frozen=True):
    """`registers` start at the base, and may go on into the small tags."""

    registers: Sequence[int]

    def _long(self, address: int) -> int:
        return self.registers[address] << 16 | self.registers[address + 1]

    @property
    def has_magic(self) -> bool:
        return tuple(self.registers[protocol.MAGIC : protocol.MAGIC + 2]) == protocol.MAGIC_WORDS

    @property
    def layout_hash(self) -> int:
        return self._long(protocol.LAYOUT)

    @property
    def build_id(self) -> int:
        return self._long(protocol.BUILD)

    @property
    def heartbeat(self) -> int:
        return self.registers[protocol.HEARTBEAT]

    @property
    def cycle_ms(self) -> int:
        return self.registers[protocol.CYCLE_TIME]

    @property
    def fault_code(self) -> int:
        return self._long(protocol.FAULT)

    @property
    def stamps(self) -> Sequence[int]:
        return self.registers[protocol.STAMPS : protocol.STAMPS + protocol.MAX_PAGES]

    @property
    def token(self) -> int:
        return self._long(protocol.TOKENS)

    @property
    def results(self) -> dict[int, int]:
        """The result of each listed token."""
        starts = range(protocol.TOKENS, HEADER_SIZE, protocol.TOKEN_SIZE)
        return {self._long(start): self.registers[start + 2] for start in reversed(starts)}

    def fault(self, manifest: Manifest) -> PlcFault | None:
        fault = manifest.fault_from(self.fault_code)
        if fault and self.build_id != manifest.build_id:
            fault.file = fault.line = None  # these are of another target's code, or of an older build's
        return fault


class Order(Struct, frozen=True):
    """A command with its arguments, ready for the mailbox."""

    name: str
    number: int
    arguments: Sequence[int] = ()
    reasons: Mapping[int, str] = field(default_factory=dict)  # the model's own, by the result that stands for each

    @classmethod
    def of(cls, manifest: Manifest, command: str, given: Mapping[str, object]) -> Order:
        """Raises CommandRefused unless the command exists and can take these arguments."""
        commands = {name: each.parameters for name, each in manifest.commands.items()}
        accepted = accepted_arguments(commands, command, given)
        # As many as when the command was added, so that a controller of any revision since then takes it.
        registers = [0] * manifest.revisions[manifest.revision_of(manifest.commands[command])].argument_registers
        for argument in manifest.commands[command].arguments:
            encoded = encode(argument.type, accepted[argument.name])
            registers[argument.offset : argument.offset + len(encoded)] = encoded
        return cls(
            command,
            manifest.commands[command].number,
            registers,
            {each.number: each.text for each in manifest.refusals or ()},
        )

    def mailbox(self, manifest: Manifest, identity: int, expect: int) -> list[int]:
        """What to write from `protocol.MAILBOX_ID`."""
        head = [*split(identity), *split(expect), self.number]
        arguments = list(self.arguments) or [0] * manifest.revisions[0].argument_registers
        return [*head, protocol.check_word(manifest.layout_hash, head + arguments), *arguments]

    def raise_unless_done(self, result: int, fault: PlcFault | None) -> None:
        if result == Result.UNKNOWN_COMMAND and self.number == protocol.COLD_RESET_COMMAND:
            raise CommandRefused(
                "the cold reset was refused: an earlier plcgen built this program, and it has no such command. "
                "Nothing was changed. Build the model and deploy it again."
            )
        if result == Result.STOPPED:
            raise stopped(self.name, fault)
        if result in self.reasons:
            raise Refused(self.reasons[result])
        if result != Result.DONE:
            cause = _REFUSALS.get(result, f"it gave the result {result}")
            raise CommandRefused(f"{self.name} was refused by the controller: {cause}")


_REFUSALS: dict[int, str] = {
    Result.OUT_OF_RANGE: "an argument is out of range",
    Result.UNKNOWN_COMMAND: "it has no such command",
}

NO_OPERATION = Order("nothing", protocol.NO_COMMAND)
RESET = Order("reset", protocol.RESET_COMMAND)
COLD_RESET = Order("cold reset", protocol.COLD_RESET_COMMAND)
