"""Passes each unit what it uses from outside: a method the fields of its block, and any unit the time and the fault.

    function bump:             ->      function bump:
        count = count + 1                  in_out count: INT
    bump()                                 count = count + 1
                                       bump(count=count)

This is lambda lifting. What a unit writes goes by reference, so its caller sees the change. After a call that can set
the fault, the caller returns if it has.
"""

from __future__ import annotations

from collections.abc import Collection

from plcgen.datatypes import BlockType
from plcgen.frozen import replace
from plcgen.generator.ir import nodes as ir
from plcgen.generator.ir.build import code_in, compare, number
from plcgen.generator.ir.effects import Effects
from plcgen.generator.ir.names import Added, FunctionKey, text_of
from plcgen.generator.ir.operators import Op
from plcgen.generator.ir.walk import (
    expressions,
    expressions_of,
    own_nodes,
    rewrite_expressions,
    rewrite_statements,
)

_DOCS = {
    ir.NOW.name: "Milliseconds since the first scan, modulo 2^30",
    ir.NOW_US.name: "Microseconds beyond now; may be left at 0",
    ir.NOW_WRAPS.name: "How often now has wrapped; may be left at 0 if this is called every 12 days",
    ir.SCAN_TIME.name: "Milliseconds since the last scan",
    ir.FIRST_SCAN.name: "True in the first scan after a start or a restart",
    ir.WALL_CLOCK.name: "The local time of this scan",
    ir.FAULT.name: "A guard that fails writes its line here",
}
_TIMES = {each.name for each in (ir.NOW, ir.NOW_US, ir.NOW_WRAPS, ir.SCAN_TIME)}
_STOP_IF_FAULTED = ir.If(compare(Op.NE, ir.FAULT, number(0)), (ir.Jump("return"),))


def add_implicit_parameters(units: ir.Units, roots: Collection[ir.UnitKey], clock: ir.Unit) -> ir.Units:
    """A root that needs the time gets a `clock` of its own."""
    effects = Effects(units)
    passed: dict[ir.UnitKey, tuple[ir.Variable, ...]] = {}
    done: ir.Units = {}
    for key, unit in units.items():
        body = _with_arguments(unit, passed)
        declared = {variable.name for variable in unit.variables}
        used = {node.name: node for node in expressions_of(ir.Var, body) if not node.is_local}
        free = [node for name, node in used.items() if name not in declared]
        if key in roots:
            done[key] = _with_clock(replace(unit, body=body), clock) if free else replace(unit, body=body)
            continue
        written = (
            {path[0] for path in effects.function_writes(key)} if isinstance(key, FunctionKey) else {ir.FAULT.name}
        )
        fields = {variable.name: variable for variable in units[unit.owner].variables} if unit.owner else {}
        passed[key] = tuple(_parameter(node, node.name in written, fields.get(node.name)) for node in free)
        done[key] = replace(unit, variables=unit.variables + passed[key], body=body)
    return done


def _parameter(used: ir.Var, is_written: bool, field: ir.Variable | None) -> ir.Variable:
    """Arrays and structures go by reference, unless they are inputs, which nothing may pass on as writable."""
    is_reference = is_written or not (isinstance(used.type, ir.SCALARS) or (field and field.section == "input"))
    return ir.Variable(used.name, used.type, "in_out" if is_reference else "input", doc=_DOCS.get(used.name, ""))


def _with_arguments(unit: ir.Unit, passed: dict[ir.UnitKey, tuple[ir.Variable, ...]]) -> ir.Body:
    handles_faults = unit.category != "function" and any(variable.name == ir.FAULT.name for variable in unit.variables)

    def arguments(key: object) -> ir.Pins:
        return tuple((variable.name, variable.reference) for variable in passed.get(key, ()))  # type: ignore[call-overload]

    def call(node: ir.Expr) -> ir.Expr:
        return replace(node, arguments=node.arguments + arguments(node.function)) if isinstance(node, ir.Call) else node

    def statement(each: ir.Statement) -> list[ir.Statement]:
        calls = (node for node in own_nodes(each) if isinstance(node, ir.Call))
        pins = {name: value for node in calls for name, value in node.arguments}
        if isinstance(each, ir.BlockCall):
            each = replace(each, inputs=each.inputs + arguments(each.instance.type))
            pins = dict(each.inputs)
        can_fault = ir.FAULT.name in pins and pins.get(ir.RESTART.name) != ir.TRUE and not handles_faults
        return [each, _STOP_IF_FAULTED] if can_fault else [each]

    has_calls = ir.Call in map(type, expressions(unit.body))
    body = rewrite_statements(rewrite_expressions(unit.body, call) if has_calls else unit.body, statement)
    if code_in(body)[-1:] != (_STOP_IF_FAULTED,):
        return body
    last = len(body) - 1 - body[::-1].index(_STOP_IF_FAULTED)
    return body[:last] + body[last + 1 :]


def _with_clock(root: ir.Unit, block: ir.Unit) -> ir.Unit:
    assert isinstance(block.key, BlockType)
    clock = ir.Variable(Added("clock"), block.key, "static")

    def read(node: ir.Expr) -> ir.Expr:
        if isinstance(node, ir.Var) and node.name in _TIMES:
            return ir.Member(clock.reference, text_of(node.name), type=node.type)
        return node

    pins = tuple(each for each in block.variables if each.section == "input")
    call = ir.BlockCall(clock.reference, tuple((each.name, each.reference) for each in pins))
    return replace(root, variables=(*root.variables, *pins, clock), body=(call, *rewrite_expressions(root.body, read)))
