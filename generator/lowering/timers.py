"""Replaces plcgen's TON by the vendor's, which an engineer can watch online.

    static travel: TON (plcgen's)      ->      static travel: TON (the vendor's)
    travel(IN=coil, PT=2000)                   travel(IN=coil, PT=T#2s)

Vendors differ on ET, on a preset that is zero or changes, and on a second call in one scan. So it is done only for a
timer with one call and a constant positive preset, of which only Q is read.
"""

from __future__ import annotations

from collections.abc import Collection

from plcgen.declarations import declared_type
from plcgen.frozen import replace
from plcgen.generator.ir import nodes as ir
from plcgen.generator.ir.build import constant_value
from plcgen.generator.ir.names import Added, Name, text_of, vendor_type
from plcgen.generator.ir.walk import expressions_of, rewrite_expressions, rewrite_statements, statements
from plcgen.generator.targets.description import Dialect
from plcgen.standard import TON


def bound_output(timer: Name) -> Name:
    return Added(f"{text_of(timer)}_Q")


def use_vendor_timers(units: ir.Units, dialect: Dialect, excluded: Collection[object]) -> ir.Units:
    done = dict(units)
    for key in (key for key in units if key not in excluded):
        for variable in units[key].variables:
            if variable.type == declared_type(TON) and (preset := _constant_preset(units[key], variable.reference)):
                done[key] = _with_vendor_timer(done[key], variable, preset, dialect)
    return done


def _is_restart(call: ir.BlockCall) -> bool:
    return dict(call.inputs).get(ir.RESTART.name) == ir.TRUE


def _constant_preset(unit: ir.Unit, timer: ir.Var) -> ir.Const | None:
    calls = [each for each in statements(unit.body) if isinstance(each, ir.BlockCall) and each.instance == timer]
    pins = [dict(call.inputs) for call in calls if not _is_restart(call)]
    uses = {node.name for node in expressions_of(ir.Member, unit.body) if node.base == timer}
    if len(pins) != 1 or not {"IN", "PT"} <= set(pins[0]) or uses - {"Q"}:
        return None
    given = pins[0]["PT"]
    preset, name = constant_value(given), given.name if isinstance(given, ir.Const) else ""
    return ir.Const(int(preset), name, type=ir.TIME) if preset and preset > 0 else None


def _with_vendor_timer(unit: ir.Unit, variable: ir.Variable, preset: ir.Const, dialect: Dialect) -> ir.Unit:
    old, timer = variable.reference, ir.Var(variable.name, type=vendor_type(dialect.on_delay))
    output: ir.Expr = ir.Member(timer, "Q", type=ir.BOOL)
    added: tuple[ir.Variable, ...] = ()
    if dialect.binds_timer_output:
        added = (
            ir.Variable(
                bound_output(variable.name), ir.BOOL, "static", doc=f"{text_of(variable.name)}.Q as of its call"
            ),
        )
        output = added[0].reference

    def call(statement: ir.Statement) -> list[ir.Statement]:
        if not (isinstance(statement, ir.BlockCall) and statement.instance == old):
            return [statement]
        inputs = (("IN", dict(statement.inputs).get("IN", ir.FALSE)), ("PT", preset))
        return [replace(statement, instance=timer, inputs=inputs, outputs=(("Q", output),) if added else ())]

    body = rewrite_expressions(
        unit.body, lambda node: output if isinstance(node, ir.Member) and node.base == old else node
    )
    variables = (
        new
        for each in unit.variables
        for new in ((replace(each, type=timer.type), *added) if each is variable else (each,))
    )
    return replace(unit, variables=tuple(variables), body=rewrite_statements(body, call))
