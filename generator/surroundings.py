"""Chooses the layers around the logic. This is the one place that decides whether a build has the Modbus bridge."""

from __future__ import annotations

from plcgen.generator.bridge.assembly import Bridge, server_layer
from plcgen.generator.compilation import Lowering
from plcgen.generator.ir.nodes import Units
from plcgen.generator.library import Library
from plcgen.generator.printing.names import identifier
from plcgen.generator.tags import REFUSED_SETTINGS
from plcgen.generator.wiring.global_variables import with_globals
from plcgen.generator.wiring.layers import Layer
from plcgen.generator.wiring.memory_words import allocate
from plcgen.generator.wiring.opc_ua import tags_layer, with_access
from plcgen.generator.wiring.persistence import make_persistent
from plcgen.generator.wiring.program import (
    WIRING,
    command_variable_layer,
    io_layer,
    logic_pins,
    wall_clock_layer,
    wiring_unit,
)
from plcgen.generator.wiring.real_bits import with_copied_bits
from plcgen.generator.wiring.retained_check import with_retained_check
from plcgen.generator.wiring.retention import retention_layer, with_cold_reset
from plcgen.generator.wiring.setting_variables import setting_variables
from plcgen.generator.wiring.settings import Way, output_of, settings_layer
from plcgen.generator.wiring.splicing import Splicer
from plcgen.generator.wiring.start_values import with_start_values
from plcgen.generator.wiring.symbols import symbols_for
from plcgen.generator.wiring.testbench import TESTBENCH, Testbench, testbench_layer


def add_layers(state: Lowering, library: Library) -> Units:
    """Adds the blocks of the bridge and of retention, and leaves their layers for `add_wiring`."""
    checked, options = state.checked, state.options
    state.words, state.io = allocate(checked, state.target, options, state.registers.size)
    splicer, pins = Splicer(library), logic_pins(checked, state.retained)
    prefix = identifier(options.prefix + checked.program.name)
    bridge = Bridge(splicer, checked, state.registers, state.build_id, state.target) if options.modbus else None
    ways, structures = _ways_to_settings(state, splicer, bridge, prefix)
    if bridge:
        if ways:
            pins[REFUSED_SETTINGS] = output_of(ways[0].instance, "refused")
        state.layers += bridge.layers(pins, state.words, prefix)
    else:
        state.layers.append(command_variable_layer(pins))
    if state.retained:
        state.layers[0] = with_cold_reset(state.layers[0], state.retained)
        retention = retention_layer(splicer, state.retained, state.words, is_locked=bool(checked.stored_lock))
        state.layers.append(with_start_values(retention, state.start))
    if state.retained and ways and (is_cold_reset := state.layers[0].is_cold_reset):
        state.layers.insert(0, settings_layer(ways, state.retained, is_cold_reset))
    if options.modbus:
        state.layers.append(server_layer(state.words, options.port))
    state.layers.append(wall_clock_layer(state.target, state.units[checked.root]))
    state.roots = [*state.roots, *splicer.blocks]
    root = state.units[checked.root]
    root = with_retained_check(root, state.retained, splicer) if state.retained else root
    added = splicer.units() | structures
    if state.dialect.converts_reals_by_bits:
        added = with_copied_bits(added)
    return added | state.units | {checked.root: root}


def _ways_to_settings(state: Lowering, splicer: Splicer, bridge: Bridge | None, prefix: str) -> tuple[list[Way], Units]:
    """Returns the ways in which clients change the settings, and the structures that those need."""
    if not (state.checked.settings and state.retained):
        return [], {}
    ways = [bridge.settings_way(state.retained, state.words, prefix)] if bridge else []
    if not _has_setting_variables(state):
        return ways, {}
    by_variables, structures = setting_variables(splicer, state.checked, state.retained)
    return [*ways, by_variables], structures


def _has_setting_variables(state: Lowering) -> bool:
    return not state.options.modbus or state.has_opc_ua


def add_wiring(state: Lowering) -> Units:
    """Adds the program, and the testbench, which needs the logic's final pins."""
    units, checked, options = dict(state.units), state.checked, state.options
    prefix = identifier(options.prefix + checked.program.name)
    state.symbols = symbols_for(checked, state.target, prefix)
    io = io_layer(checked, state.target, state.io, state.symbols, logic_pins(checked, state.retained))
    io = with_globals(io, checked, state.target, logic_pins(checked, state.retained))
    if options.testbench:
        testbench = Testbench(checked, units[checked.root], state.retained)
        units[TESTBENCH] = testbench.unit(options.testbench, options.cycle_ms)
    if state.has_opc_ua:
        offered, structure = tags_layer(checked, logic_pins(checked, state.retained))
        state.layers.append(offered)
        units |= structure
    state.top_blocks, state.roots = state.roots, [WIRING]
    last = testbench_layer(state.words) if options.testbench else Layer()
    work = "takes a command, runs the logic and publishes the tags" if options.modbus else "runs the logic"
    units[WIRING] = wiring_unit(checked, state.layers, io, last, f"One scan: {work}.")
    if options.persistent:
        units[WIRING] = make_persistent(units[WIRING], state.target, prefix)
    return with_access(units, checked, has_command_variables=not options.modbus) if state.has_opc_ua else units
