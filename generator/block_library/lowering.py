"""Lowers one entry of a library for a target: the passes of a program, without the wiring and the bridge."""

from __future__ import annotations

from msgspec import Struct

from plcgen.datatypes import BlockType, element_of
from plcgen.externs import existing_of
from plcgen.frozen import replace
from plcgen.generator.block_library.entries import Entry
from plcgen.generator.compilation import Lowering
from plcgen.generator.ir import nodes as ir
from plcgen.generator.ir.build import machine_type
from plcgen.generator.ir.names import AddedBlock
from plcgen.generator.ir.walk import callees_first, rewrite_statements
from plcgen.generator.lowering.initial_values import fill_initial_values
from plcgen.generator.lowering.procedures import procedures_to_blocks
from plcgen.generator.native.retyping import use_native_types
from plcgen.generator.native.shell import with_shell
from plcgen.generator.native.string_pins import with_string_pins
from plcgen.generator.options import Options
from plcgen.generator.passes import LIBRARY, LOWERING, Pass, run_passes
from plcgen.generator.targets.description import Target
from plcgen.generator.wiring.retained_check import with_retained_check
from plcgen.generator.wiring.splicing import Splicer


class LoweredEntry(Struct, frozen=True):
    """`units` stand each before its users, so the last is the one that the engineer calls."""

    entry: Entry
    units: ir.Units
    retains: bool

    @property
    def root(self) -> ir.Unit:
        """Its retained structure is marked only here, because the passes take a block to have no such variable."""
        root = next(reversed(self.units.values()))
        marked = (replace(each, retained=self.retains and each.name == ir.RETAINED) for each in root.variables)
        return replace(root, variables=tuple(marked))


def lower_entry(entry: Entry, target: Target, options: Options) -> LoweredEntry:
    if options.native and isinstance(entry.root, BlockType):
        checked = with_shell(entry.checked)
        entry = Entry(checked.root, checked)
    state = Lowering(entry.checked.units, [entry.root or entry.checked.root], entry.checked, target, options)
    passes: list[Pass[Lowering]] = [replace(each, run=_INSTEAD.get(each.name, each.run)) for each in LOWERING]
    run_passes(passes, state)
    return LoweredEntry(entry, callees_first(state.units, state.roots), _retains(entry.checked.program))


def _retains(block: BlockType) -> bool:
    """Whether a field has to outlast a power cycle. A setting does not: its caller gives it again."""
    inside = (element_of(field.type) for field in block.fields if not existing_of(element_of(field.type)))
    has_own = any(field.retained and not field.is_setting for field in block.fields)
    return has_own or any(_retains(each) for each in inside if isinstance(each, BlockType))


def _check_retained(state: Lowering) -> ir.Units:
    """The retained structure is the block's own variable, and no pin. Its retained outputs are copies from there."""
    if state.retained is None:
        return state.units
    splicer, key, checked = Splicer(LIBRARY), state.roots[0], state.checked
    root, structure = (
        with_retained_check(state.units[key], state.retained, splicer),
        ir.Var(ir.RETAINED, type=state.retained),
    )
    declared = checked.units[checked.program].variables
    outputs = [replace(each, retained=False) for each in declared if each.retained and each.section == "output"]
    typed = [replace(each.reference, type=machine_type(each.type)) for each in outputs]
    copies = tuple(ir.Assign(each, ir.Member(structure, each.name, type=each.type)) for each in typed)
    body = rewrite_statements(root.body, lambda each: (*copies, each) if each == ir.Jump("return") else (each,))
    own = (replace(each, section="static", doc="") if each.name == ir.RETAINED else each for each in root.variables)
    return splicer.units() | state.units | {key: replace(root, variables=(*own, *outputs), body=(*body, *copies))}


def _procedures(state: Lowering) -> ir.Units:
    units, key = procedures_to_blocks(state.units), state.roots[0]
    if key not in units:
        state.roots = [each for each in units if isinstance(each, AddedBlock) and each.made_for == key]
    return units


_INSTEAD = {
    "bridge": _check_retained,
    "wiring": lambda state: state.units,
    "procedures": _procedures,
    "string-pins": lambda state: with_string_pins(state.units, state.roots[0], state.dialect),
    "native-types": lambda state: use_native_types(state.units, state.dialect, state.roots[0]),
    "initial-values": lambda state: fill_initial_values(state.units, state.roots),
}
