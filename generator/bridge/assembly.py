"""Completes the mailbox and the publisher with one program's commands and tags, and wires them to the logic."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Mapping
from itertools import groupby

from plcgen import Block, protocol
from plcgen.datatypes import ArrayType, BlockType, Field, RealType, StructType, TextType, element_of, register_count
from plcgen.frozen import replace
from plcgen.generator.bridge import mailbox, publisher
from plcgen.generator.bridge.mirror import mirror_of
from plcgen.generator.bridge.pages import PageWriter, wide_tags
from plcgen.generator.bridge.register_map import RegisterMap, Tag
from plcgen.generator.bridge.settings import setting_registers
from plcgen.generator.bridge.unrolling import unrolled
from plcgen.generator.checked import CheckedModel
from plcgen.generator.frontend.program import Command
from plcgen.generator.ir import nodes as ir
from plcgen.generator.ir.build import compare, member, number
from plcgen.generator.ir.names import Added, Name, text_of
from plcgen.generator.ir.nodes import DINT, WORD, Assign, Body, Comment, Const, Expr, Var, Variable
from plcgen.generator.ir.operators import Op
from plcgen.generator.targets.description import Target
from plcgen.generator.wiring.layers import Layer
from plcgen.generator.wiring.memory_words import MemoryWords
from plcgen.generator.wiring.settings import Way, output_of
from plcgen.generator.wiring.splicing import Arm, Splicer, field_of
from plcgen.generator.wiring.word_coding import Coder, scalars_in, word_at

_FROM_MAILBOX = ("command", "answer", "from_panel", "token", "holding", "cycle_time")
# No tag or argument gets a pin of one of these names. Pins are public, so none is taken off the list.
_OWN_NAMES = {
    *_FROM_MAILBOX, "registers", "kept", "retained", "reset", "held_for", "request", "refused", "fault", "heartbeat",
    "panel_result", "stamps", "image", "scan", "started",
}  # fmt: skip


class Bridge:
    """Modbus reaches the logic through two blocks. Making a bridge adds them to the splicer."""

    def __init__(
        self, splicer: Splicer, checked: CheckedModel, registers: RegisterMap, build_id: int, target: Target
    ) -> None:
        self._copies_bits = target.dialect.converts_reals_by_bits
        self._saves_code = not target.unrolls_bridge
        self._finish = unrolled if target.unrolls_bridge else tuple
        self._splicer, self._checked, self._map = splicer, checked, registers
        self._arguments = [pin for command in checked.commands for pin in command.pins]
        self._tags = [tag for tag in registers.tags if tag.name not in checked.settings]  # the publisher's own
        settings = (tag for tag in registers.tags if tag.name in checked.settings)
        self._setting_words = {tag.address + offset for tag in settings for offset in range(tag.count)}
        self._pins = _pin_names(each.name for each in (*checked.tags, *self._arguments))
        self._mailbox, self._publisher = self._mailbox_block(), self._publisher_block(build_id)

    def _mailbox_block(self) -> BlockType:
        model = mailbox.mailbox_model(
            self._map.size,
            self._map.argument_registers,
            self._map.layout_hash,
            self._map.earlier_arguments,
            saves_code=self._saves_code,
        )
        coder = Coder(self._splicer)
        request, written, chosen, answer = (
            field_of(model, each) for each in ("request", "written", "command", "answer")
        )
        refuse = (Assign(chosen, number(0)), Assign(answer, _result(protocol.Result.OUT_OF_RANGE)))

        def arm(command: Command) -> Arm:
            body: Body = (Assign(chosen, number(command.number)),)
            needed = 0
            for pin, (_, offset) in zip(command.pins, command.offsets, strict=True):
                output = Var(self._pins[pin.name], type=pin.type)
                address = mailbox.FIRST_ARGUMENT + offset
                for part in _decoded_in_parts(output):
                    body += coder.decode(request, address, part, refuse)
                    address += register_count(part.type)
                # A panel need not pad a text that comes last.
                needed = offset + (1 if isinstance(pin.type, TextType) else register_count(pin.type))
            if needed:
                missing = Assign(answer, _result(protocol.Result.NO_ARGUMENTS))
                body = (ir.If(compare(Op.LT, written, number(needed)), (missing,), body),)
            return (number(command.number),), (Comment(command.name), *body)

        pins = [Field(self._pins[pin.name], pin.type, "out") for pin in self._arguments]
        unused = [] if self._map.argument_registers else ["blank", "written"]
        unused += [] if self._map.earlier_arguments else ["is_older"]
        arms = map(arm, self._checked.commands)
        hooks = _mailbox_copies(model, self._map.argument_registers)
        return self._splicer.block(
            model, pins, in_outs={"registers"}, without=unused, hooks=hooks, arms=arms, finish=self._finish
        )

    def _publisher_block(self, build_id: int) -> BlockType:
        can_refuse, can_fault = bool(self._checked.commands), bool(self._checked.guards)
        has_reasons = bool(self._checked.refusals)
        optional = {"refused": can_refuse, "_refusal": has_reasons, "fault": can_fault}
        first_page = self._map.pages[0]
        wide = wide_tags(first_page, self._checked.settings)
        by_image = [tag for tag, _ in first_page.pieces if tag.name not in self._checked.settings and tag not in wide]
        left_out = self._setting_words.union(*(range(tag.address, tag.address + tag.count) for tag in wide))
        runs = _runs_between(left_out, protocol.TOKENS, first_page.count)
        model = publisher.publisher_model(
            self._map, build_id, runs, can_refuse=can_refuse, has_reasons=has_reasons, can_fault=can_fault
        )
        inputs = {tag.name: Var(self._pins[tag.name], type=tag.type) for tag in self._tags}
        coder = Coder(self._splicer, makes_canonical=self._copies_bits)
        writer = PageWriter(model, coder, inputs, saves_code=self._saves_code)
        small = writer.into_image(by_image)
        return self._splicer.block(
            model,
            [Field(self._pins[tag.name], tag.type, "in", initial=self._initial(tag)) for tag in self._tags],
            in_outs={"registers"},
            without=[name for name, is_read in optional.items() if not is_read],
            hooks={
                publisher.encode_small_tags: small and (Comment(""), Comment("The small tags"), *small),
                publisher.publish_rest_of_first_page: writer.rest_of_first_page(runs[1:], wide),
                publisher.publish_large_tags: writer.large_pages(self._map.pages),
            },
            finish=self._finish,
        )

    def _initial(self, tag: Tag) -> object:
        """A pin needs no initial value, unless it is a real whose limits give it one that cannot be declared."""
        held = element_of(tag.type)
        return self._checked.published[tag.name].field.initial if isinstance(held, RealType) and held.ranged else None

    @property
    def _inbox(self) -> Variable:
        return Variable(Added("mailbox"), self._mailbox, "static")

    def settings_way(self, retained: StructType, words: MemoryWords, prefix: str) -> Way:
        """Adds the block that serves the settings' registers, and says how the wiring calls it."""
        instance = setting_registers(self._splicer, self._checked, self._map, retained)
        array = self._registers(words, prefix).variables[0]
        pins = (("holding", output_of(self._inbox, "holding")), ("registers", array.reference))
        if words.target.registers != "words":
            return Way(instance, pins)
        own = sorted(self._setting_words)
        mirror = words.mirror(array, words.base, read=own, written=own)
        return Way(instance, pins, mirror.variables[1:], mirror.before, mirror.after)

    def layers(self, logic: Mapping[Name, Expr], words: MemoryWords, prefix: str) -> tuple[Layer, Layer]:
        """Returns the layers that call the mailbox and the publisher. `logic` gives the place of each of its pins."""
        inbox = self._inbox
        outbox = Variable(Added("publisher"), self._publisher, "static")
        outputs = {field.name: member(inbox.reference, field) for field in self._mailbox.fields}
        registers = self._registers(words, prefix)
        array = ("registers", registers.variables[0].reference)
        sources = {pin.name: text_of(pin.name) for pin in (ir.COMMAND, ir.RESET) if pin.name in logic}
        sources |= {pin.name: self._pins[pin.name] for pin in self._arguments}
        published = (
            *((name, outputs[name]) for name in _FROM_MAILBOX),
            *((text_of(pin.name), logic[pin.name]) for pin in (ir.REFUSED, ir.FAULT) if pin.name in logic),
            *([("_refusal", logic[ir.REFUSAL.name])] if self._checked.refusals else ()),
            *((self._pins[tag.name], logic[tag.name]) for tag in self._tags),
        )
        take = (*registers.before, ir.BlockCall(inbox.reference, (array,)))
        publish = (ir.BlockCall(outbox.reference, (array, *published)), *registers.after)
        pins = tuple((name, outputs[source]) for name, source in sources.items())
        return Layer((inbox,), take, pins=pins, is_cold_reset=outputs["cold"]), Layer(
            (outbox, *registers.variables), after=publish
        )

    def _registers(self, words: MemoryWords, prefix: str) -> Layer:
        """Returns the array of registers, and its copies to and from the server's words where those are no array."""
        array = Variable(Added("registers"), ArrayType(WORD, (self._map.size,)), "static")
        match words.target.registers:
            case "static":
                return Layer((array,))
            case "array":
                return Layer((replace(array, section="located", address=words.address(words.base)),))
            case "global":
                return Layer((replace(array, section="global", address=words.address(words.base, prefix)),))
            case "words":
                array = replace(array, doc="A located variable cannot be an array")
                return mirror_of(array, words, self._map, self._setting_words)


def server_layer(words: MemoryWords, port: int) -> Layer:
    """Returns the call of the Modbus server, on a target where the wiring makes it."""
    target, values = words.target, (("base", words.base), ("count", words.mapped), ("port", port))
    call = ir.Snippet(f"{target.dialect.name}/server.j2", values)
    return Layer(target.server_variables, (call,) if target.server_variables else ())


def _mailbox_copies(model: type[Block], arguments: int) -> dict[Callable[[], None], Body]:
    """Returns the mailbox's hooks. A statement for each register takes a quarter of the time of a loop."""
    registers, request = field_of(model, "registers"), field_of(model, "request")

    def register(address: int) -> Expr:
        return word_at(registers, number(address))

    whole = range(protocol.MAILBOX_ID, protocol.MAILBOX_ARGUMENTS + arguments)
    checked = [address for address in whole if address != protocol.MAILBOX_CHECK]
    of_the_panel = range(protocol.PANEL_ARGUMENTS, protocol.PANEL_ARGUMENTS + arguments)
    return {
        mailbox.copy_request: tuple(Assign(word_at(request, number(i)), register(at)) for i, at in enumerate(checked)),
        mailbox.clear_mailbox: tuple(Assign(register(at), number(0, WORD)) for at in whole),
        mailbox.blank_panel_arguments: tuple(Assign(register(at), field_of(model, "blank")) for at in of_the_panel),
    }


def _decoded_in_parts(argument: Expr) -> list[Expr]:
    """Words need no check, so a statement for each is short, and far faster than a loop."""
    scalars = list(scalars_in(argument))
    return scalars if all(each.type in (WORD, ir.DWORD) for each in scalars) else [argument]


def _result(result: protocol.Result) -> Const:
    return Const(result.value, result.name, type=DINT)


def _pin_names(names: Iterable[Name]) -> dict[Name, str]:
    """Returns, for each tag and each argument of the logic, the name of its pin on the publisher or the mailbox."""
    pins: dict[Name, str] = {}
    taken = set(_OWN_NAMES)
    for name in names:
        pin = re.sub(r"[][., -]+", "_", text_of(name)).lstrip("_") or "tag"
        while pin in taken or not pin.isidentifier():
            pin = f"tag_{pin}"
        taken.add(pins.setdefault(name, pin))
    return pins


def _runs_between(left_out: set[int], start: int, stop: int) -> list[range]:
    """Returns the stretches of consecutive addresses that remain."""
    stretches = (list(run) for is_out, run in groupby(range(start, stop), left_out.__contains__) if not is_out)
    return [range(run[0], run[-1] + 1) for run in stretches]
