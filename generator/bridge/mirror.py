"""Copies between the bridge's array and the server's words, on a target that has a located variable for each."""

from __future__ import annotations

from collections.abc import Collection

from plcgen import protocol
from plcgen.generator.bridge.register_map import RegisterMap
from plcgen.generator.ir.build import any_of, compare, number
from plcgen.generator.ir.names import Added
from plcgen.generator.ir.nodes import BOOL, FALSE, WORD, Assign, If, Variable
from plcgen.generator.ir.operators import Op
from plcgen.generator.wiring.layers import Layer
from plcgen.generator.wiring.memory_words import MemoryWords
from plcgen.generator.wiring.word_coding import word_at

_PANEL_IN_USE = Variable(
    Added("panel_in_use"),
    BOOL,
    "static",
    True,
    "A panel's arguments are needed at the start and for its command",
)


def mirror_of(array: Variable, words: MemoryWords, registers: RegisterMap, setting_words: Collection[int]) -> Layer:
    """Leaves out the settings' words, which are copied around their own block."""
    arguments = registers.argument_registers
    of_the_panel = range(protocol.PANEL_ARGUMENTS, protocol.PANEL_ARGUMENTS + arguments)
    inward = [
        *range(protocol.HOLD, protocol.PANEL_ARGUMENTS),
        *range(protocol.MAILBOX_ID, protocol.MAILBOX_ARGUMENTS + arguments),
    ]
    outward = sorted({*inward, *registers.published}.difference(setting_words, of_the_panel))
    always = words.mirror(array, words.base, read=inward, written=outward)
    if not arguments:
        return always

    panel, in_use = words.mirror(array, words.base, read=of_the_panel, written=of_the_panel), _PANEL_IN_USE.reference
    has_command = compare(Op.NE, word_at(array.reference, number(protocol.PANEL_COMMAND)), number(0, WORD))
    return Layer(
        (*always.variables, *panel.variables[1:], _PANEL_IN_USE),
        (*always.before, Assign(in_use, any_of([in_use, has_command])), If(in_use, panel.before)),
        (*always.after, If(in_use, (*panel.after, Assign(in_use, FALSE)))),
    )
