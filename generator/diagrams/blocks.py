"""Draws every block of a build's logic that is pure data flow, and notes why the others stay text."""

from __future__ import annotations

from pathlib import Path

from msgspec import Struct, field

from plcgen.frozen import replace
from plcgen.generator.diagrams.flattening import flatten
from plcgen.generator.diagrams.graph import networks_of
from plcgen.generator.diagrams.layout import Diagram, lay_out
from plcgen.generator.diagrams.obstacles import NotDataFlow, require_data_flow
from plcgen.generator.diagrams.wire_types import with_typed_wires
from plcgen.generator.ir.names import text_of
from plcgen.generator.ir.nodes import Unit, UnitKey, Units
from plcgen.generator.ir.walk import deep_recursion, rewrite_expressions
from plcgen.generator.lowered import Lowered
from plcgen.generator.lowering.cpp_types import bare_truncation
from plcgen.generator.lowering.declarations import declare
from plcgen.generator.printing.names import Names


class Drawn(Struct, frozen=True):
    """In `units` a drawn block is flattened, and has temporaries of its own. `names` spells those too.

    `kept_as_text` has the reason for each other block of the logic, by its generated name. Functions are never drawn.
    """

    units: Units
    names: Names
    diagrams: dict[UnitKey, Diagram] = field(default_factory=dict)
    kept_as_text: dict[str, str] = field(default_factory=dict)
    functions: tuple[str, ...] = ()

    def summary(self) -> list[str]:
        drawn = ", ".join(map(self.names.unit, self.diagrams)) or "no block"
        lines = [f"As FBD: {drawn}.", *(f"{name} stays ST: {why}." for name, why in self.kept_as_text.items())]
        return [*lines, f"Functions stay ST: {', '.join(self.functions)}."] if self.functions else lines


@deep_recursion()
def draw_blocks(build: Lowered, largest_choice: int | None = None) -> Drawn:
    """Draws the blocks, but none with an `if` or a `match` of more than `largest_choice` statements."""
    dialect = build.target.dialect
    flat: Units = {}
    kept_as_text = {}
    for key in build.parts["logic"]:
        if (unit := build.units[key]).category == "block":
            try:
                require_data_flow(unit, largest_choice)
                flat[key] = _flattened(unit, build)
            except NotDataFlow as obstacle:
                place = f" ({Path(obstacle.at.file).name}:{obstacle.at.line})" if obstacle.at else ""
                kept_as_text[build.names.unit(key)] = f"it {obstacle.cause}{place}"
    units = build.units | flat
    names = Names(units, build.checked.root, dialect, build.options.prefix, build.target.own_units)
    diagrams = {key: lay_out(networks_of(unit, units, names, dialect)) for key, unit in flat.items()}
    functions = tuple(names.unit(key) for key in build.parts["logic"] if units[key].category == "function")
    return Drawn(units, names, diagrams, kept_as_text, functions)


def _flattened(block: Unit, build: Lowered) -> Unit:
    dialect = build.target.dialect
    if dialect.declares_wires:  # there a wire's variable gives TRUNC its type
        block = replace(block, body=rewrite_expressions(block.body, bare_truncation))
    body = flatten(block, build.units)
    fields = tuple(each for each in block.variables if each.section not in ("temp", "constant"))
    body = with_typed_wires(body) if dialect.declares_wires else body
    notes = {text_of(each.name): each.doc for each in block.variables if each.section == "constant"}
    return declare(replace(block, variables=fields, body=body), dialect, notes)
