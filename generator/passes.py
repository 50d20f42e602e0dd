"""The table of passes. A build runs it from top to bottom; `plcgen build --dump-after NAME` shows the IR between rows.

To add a pass, write a function from units to units in lowering/. Give it a row after those that ensure what it needs.
"""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from typing import Generic, TypeAlias, TypeVar

from msgspec import Struct

from plcgen.datatypes import BlockType
from plcgen.frozen import replace
from plcgen.generator.analysis.findings import find
from plcgen.generator.analysis.flow import analyse
from plcgen.generator.analysis.mixed_values import check_mixed_values
from plcgen.generator.analysis.scan_length import check_scan_length
from plcgen.generator.compilation import Checking, Compilation, Lowering
from plcgen.generator.diagnostics import Problems
from plcgen.generator.frontend.common_mistakes import uncalled_blocks, unset_inputs
from plcgen.generator.frontend.units import Translator
from plcgen.generator.ir.effects import Effects
from plcgen.generator.ir.nodes import Unit, UnitKey, Units
from plcgen.generator.ir.verifier import Form, verify
from plcgen.generator.ir.walk import callees_first
from plcgen.generator.library import Library
from plcgen.generator.lowering.block_arrays import blocks_in_arrays, remove_block_arrays
from plcgen.generator.lowering.case_labels import shorten_case_labels
from plcgen.generator.lowering.clock import clock_for
from plcgen.generator.lowering.cpp_types import pin_down_types
from plcgen.generator.lowering.declarations import declare
from plcgen.generator.lowering.double_words import cut_double_words
from plcgen.generator.lowering.existing import call_existing_code, is_extern
from plcgen.generator.lowering.fault_names import fault_notes
from plcgen.generator.lowering.first_scan import add_first_scan
from plcgen.generator.lowering.guards import place_guards
from plcgen.generator.lowering.idioms import use_idioms
from plcgen.generator.lowering.implicit_parameters import add_implicit_parameters
from plcgen.generator.lowering.initial_values import fill_initial_values
from plcgen.generator.lowering.inlining import inline_functions
from plcgen.generator.lowering.instance_parameters import assign_instance_parameters
from plcgen.generator.lowering.isolation import isolate
from plcgen.generator.lowering.jumps import remove_continues, remove_regions
from plcgen.generator.lowering.layout import lay_out
from plcgen.generator.lowering.procedures import procedures_to_blocks
from plcgen.generator.lowering.real_literals import shorten_real_literals
from plcgen.generator.lowering.retained import separate_retained
from plcgen.generator.lowering.supervisor import supervise
from plcgen.generator.lowering.temporaries import remove_temporaries
from plcgen.generator.lowering.timer_ranges import analyse_with_timer_ranges
from plcgen.generator.lowering.timers import use_vendor_timers
from plcgen.generator.lowering.wall_clock import add_wall_clock
from plcgen.generator.lowering.widths import choose_widths
from plcgen.generator.native.retyping import use_native_types
from plcgen.generator.native.string_pins import with_string_pins
from plcgen.generator.surroundings import add_layers, add_wiring

State = TypeVar("State", bound=Compilation)
Observer: TypeAlias = Callable[[str, Units], None]


class Pass(Struct, Generic[State], frozen=True):
    """`run` gives the new units, and `when` says whether the dialect or the model calls for it.

    A pass that is `ordered` gets each unit after those that it uses.
    """

    name: str
    run: Callable[[State], Units]
    needs: Form = Form.ANY
    ensures: Form = Form.ANY
    when: Callable[[State], object] = lambda _: True
    ordered: bool = False


def run_passes(passes: Sequence[Pass[State]], state: State, observe: Observer | None = None) -> None:
    form = CHECKED if isinstance(state, Lowering) else Form.ANY
    for each in passes:
        if each.when(state):
            assert each.needs in form, f"the pass {each.name} needs {each.needs}, and stands where the IR is {form}"
            if each.ordered:
                state.units = callees_first(state.units, state.roots)
            state.units = each.run(state)
            form |= each.ensures
            if os.environ.get("PLCGEN_VERIFY_IR"):
                verify(state.units, form, each.name)
        if observe:
            observe(each.name, state.units)


def _each_unit(change: Callable[[Unit], Unit]) -> Callable[[Compilation], Units]:
    return lambda state: {key: change(unit) for key, unit in state.units.items()}


def _prove(state: Checking) -> Units:
    effects = Effects(state.units)
    for unit in state.units.values():
        state.problems.add_all(uncalled_blocks(unit))
        state.problems.add_all(unset_inputs(unit, effects))
    units = analyse_with_timer_ranges(state.units, lambda units: analyse(units, state.roots))
    check_scan_length(units, state.problems)
    state.guards, state.overflows = find(units, state.problems)
    state.problems.raise_if_any()
    return units


def _supervise(state: Checking) -> Units:
    program = state.roots[0]
    assert isinstance(program, BlockType)
    units, state.roots[0] = supervise(state.units, program)
    return units


def _choose_widths(state: Checking) -> Units:
    units = choose_widths(state.units, state.roots, LIBRARY, state.problems)
    state.problems.raise_if_any()
    return units


def _use_vendor_timers(state: Lowering) -> Units:
    in_structures = () if state.dialect.has_arrays_of_blocks else blocks_in_arrays(state.units)
    return use_vendor_timers(state.units, state.dialect, in_structures)


def _separate_retained(state: Lowering) -> Units:
    units, structures = separate_retained(state.units, state.checked.program)
    state.retained = structures.get(state.checked.root)
    return units


def _add_wall_clock(state: Lowering) -> Units:
    return add_wall_clock(state.units, state.roots, state.dialect, LIBRARY, is_settable=bool(state.options.testbench))


def _add_parameters(state: Lowering) -> Units:
    clock = clock_for(state.dialect, LIBRARY, is_settable=bool(state.options.testbench))
    return {clock.key: clock} | add_implicit_parameters(state.units, state.roots, clock)


def _declare(state: Lowering) -> Units:
    checked = state.checked
    notes, logic = checked.sources.constant_notes(checked.files), callees_first(state.units, [checked.root])
    notes = notes | fault_notes(checked.guards, checked.files)
    return {key: declare(unit, state.dialect, notes if key in logic else {}) for key, unit in state.units.items()}


CHECKED = Form.PURE | Form.BOUNDED | Form.GUARDED | Form.STRUCTURED | Form.SIZED

# fmt: off
CHECKING: Sequence[Pass[Checking]] = (
    Pass("translate", lambda s: s.units, ordered=True),  # the front end has done the work
    Pass("mixed-values", lambda s: check_mixed_values(s.units, s.problems)),
    Pass("inline", lambda s: inline_functions(s.units, s.problems), ensures=Form.PURE),
    Pass("prove", _prove, needs=Form.PURE, ensures=Form.BOUNDED),
    Pass("guards", lambda s: place_guards(s.units, s.fault_code), needs=Form.BOUNDED, ensures=Form.GUARDED),
    Pass("regions", _each_unit(lambda unit: replace(unit, body=remove_regions(unit.body))),
         needs=Form.GUARDED, ensures=Form.STRUCTURED),
    Pass("first-scan", lambda s: add_first_scan(s.units, s.roots), needs=Form.BOUNDED),
    Pass("isolate", lambda s: isolate(s.units), needs=Form.GUARDED | Form.STRUCTURED, when=lambda s: s.guards),
    Pass("supervisor", _supervise, needs=Form.GUARDED, when=lambda s: s.guards),
    Pass("widths", _choose_widths, needs=Form.BOUNDED | Form.GUARDED, ensures=Form.SIZED, ordered=True),
    Pass("temporaries", _each_unit(remove_temporaries), needs=Form.SIZED | Form.STRUCTURED),
    Pass("idioms", _each_unit(use_idioms), needs=Form.SIZED, ordered=True),
)

LOWERING: Sequence[Pass[Lowering]] = (
    Pass("existing", lambda s: call_existing_code(s.units, s.dialect, Problems(s.checked.sources)),
         needs=Form.PURE | Form.SIZED, when=lambda s: any(map(is_extern, s.units)), ordered=True),
    Pass("instance-parameters", lambda s: assign_instance_parameters(s.units, s.roots),
         needs=Form.SIZED, when=lambda s: not s.dialect.has_instance_values),
    Pass("timers", _use_vendor_timers, when=lambda s: not s.options.testbench),  # it cannot set a vendor's clock
    Pass("retained", _separate_retained, ensures=Form.UNRETAINED, ordered=True),
    Pass("wall-clock", _add_wall_clock),
    Pass("bridge", lambda s: add_layers(s, LIBRARY), needs=Form.UNRETAINED),
    Pass("parameters", _add_parameters, needs=Form.UNRETAINED, ensures=Form.CLOSED, ordered=True),
    Pass("wiring", add_wiring, needs=Form.CLOSED),
    Pass("block-arrays", lambda s: remove_block_arrays(s.units),
         needs=Form.CLOSED, ensures=Form.NO_BLOCK_ARRAYS,
         when=lambda s: not s.dialect.has_arrays_of_blocks, ordered=True),
    Pass("procedures", lambda s: procedures_to_blocks(s.units),
         needs=Form.CLOSED | Form.PURE, ensures=Form.NO_PROCEDURES,
         when=lambda s: not s.dialect.has_procedures, ordered=True),
    Pass("case-labels", lambda s: shorten_case_labels(s.units, s.dialect.most_label_tokens),
         needs=Form.SIZED, when=lambda s: s.dialect.most_label_tokens),
    Pass("continues", _each_unit(lambda unit: replace(unit, body=remove_continues(unit.body))),
         needs=Form.STRUCTURED, ensures=Form.NO_CONTINUE, when=lambda s: not s.dialect.has_continue),
    Pass("cpp-types", _each_unit(pin_down_types),
         needs=Form.SIZED, when=lambda s: not s.dialect.types_expressions),
    Pass("double-words", _each_unit(cut_double_words), needs=Form.SIZED, when=lambda s: s.dialect.widens_double_words),
    Pass("initial-values", lambda s: fill_initial_values(s.units),
         needs=Form.CLOSED, when=lambda s: not s.dialect.keeps_initial_values, ordered=True),
    Pass("layout", lambda s: lay_out(s.units, s.dialect), needs=Form.SIZED),
    Pass("string-pins", lambda s: with_string_pins(s.units, s.checked.root, s.dialect),
         needs=Form.CLOSED, when=lambda s: s.options.native and s.dialect.longest_string),
    Pass("real-literals", _each_unit(shorten_real_literals),
         needs=Form.SIZED, when=lambda s: not s.dialect.has_long_real_literals),
    Pass("declare", _declare, needs=Form.CLOSED, ensures=Form.DECLARED, ordered=True),
    Pass("native-types", lambda s: use_native_types(s.units, s.dialect), needs=Form.DECLARED,
         when=lambda s: s.options.native and (s.dialect.time or s.dialect.has_numbered_enumerations)),
)
# fmt: on


def _finish_own_code(translator: Translator, roots: list[UnitKey]) -> Units:
    translator.problems.raise_if_any()
    state = Checking(translator.units, roots, translator.problems, list(translator.sources.files))
    run_passes(CHECKING, state)
    assert not state.guards, f"plcgen's own code needs a guard: {state.guards[0]}"
    return state.units


LIBRARY: Library = Library(_finish_own_code)
