"""Offers the tags and the settings to the controller's OPC UA server, and closes all else to writing.

    tags.level := logic.level;      after the logic, so that a client never sees the middle of a scan's work

Clients read `tags` and write `settings`. The logic works on neither, since its proofs rely on the declared ranges.
"""

from __future__ import annotations

from collections.abc import Mapping

from plcgen.datatypes import Field, StructType
from plcgen.frozen import replace
from plcgen.generator.checked import CheckedModel
from plcgen.generator.ir import nodes as ir
from plcgen.generator.ir.names import Added, Name
from plcgen.generator.wiring.layers import LOGIC, Layer
from plcgen.generator.wiring.program import WIRING
from plcgen.generator.wiring.setting_variables import SETTINGS

TAGS = Added("tags")  # the wiring's variable that clients read


def tags_layer(checked: CheckedModel, pins: Mapping[Name, ir.Expr]) -> tuple[Layer, ir.Units]:
    """Returns the copies of the tags, and their structure. A member is named after the path: `pumps_0_run`."""
    outputs = (each for each in checked.tags if each.name in checked.published and each.name not in checked.settings)
    members = [ir.Variable(each.name, each.type, "static", doc=each.doc) for each in outputs]
    if checked.guards:
        members.append(ir.Variable(ir.FAULT.name, ir.DINT, "static", doc="0, or the line that stopped the program"))
    if not members:
        return Layer(), {}
    key = StructType("Tags", tuple(Field(str(each.name), each.type) for each in members))
    tags = ir.Variable(TAGS, key, "static", doc="The tags, for OPC UA clients")
    copies = tuple(ir.Assign(ir.Member(tags.reference, each.name, type=each.type), pins[each.name]) for each in members)
    return Layer((tags,), after=copies), {key: ir.Unit(key, key.name, "structure", tuple(members), ())}


def with_access(units: ir.Units, checked: CheckedModel, *, has_command_variables: bool) -> ir.Units:
    """Returns the units with what clients may do with each variable of the wiring."""
    access: dict[Name, ir.Access] = {TAGS: "read", SETTINGS: "write"}
    if not has_command_variables:
        return units | {WIRING: _marked(units[WIRING], access)}
    access |= {ir.COMMAND.name: "write", ir.REFUSED.name: "read", ir.REFUSAL.name: "read", LOGIC: "holder"}
    arguments: dict[Name, ir.Access] = {pin.name: "write" for each in checked.commands for pin in each.pins}
    return units | {WIRING: _marked(units[WIRING], access), checked.root: _marked(units[checked.root], arguments)}


def _marked(unit: ir.Unit, access: Mapping[Name, ir.Access]) -> ir.Unit:
    variables = (
        replace(each, access=access.get(each.name, "closed")) if each.section in ("input", "output", "static") else each
        for each in unit.variables
    )
    return replace(unit, variables=tuple(variables))
