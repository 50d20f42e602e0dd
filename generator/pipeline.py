"""Every stage of a build, in order.

model -> check_model (checking.py) -> lower -> names and text (printing/) -> files and manifest

The first two run the passes, which passes.py lists.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from msgspec import Struct

from plcgen import protocol
from plcgen.errors import PlcgenError, SourceError
from plcgen.frozen import replace
from plcgen.generator import manifest
from plcgen.generator.bridge.register_map import map_registers
from plcgen.generator.checked import CheckedModel
from plcgen.generator.checking import check_model
from plcgen.generator.compilation import Lowering
from plcgen.generator.cost.depth import deepest_calls
from plcgen.generator.existing_text import existing_text, uses_of
from plcgen.generator.ir.nodes import UnitKey, Units
from plcgen.generator.ir.text import dump
from plcgen.generator.ir.walk import callees_first, deep_recursion
from plcgen.generator.lowered import Lowered
from plcgen.generator.native.shell import with_shell
from plcgen.generator.options import Options
from plcgen.generator.passes import CHECKING, LOWERING, Observer, run_passes
from plcgen.generator.printing.names import Names
from plcgen.generator.printing.rendering import Renderer, UnitView
from plcgen.generator.printing.tag_table import tag_table
from plcgen.generator.targets import target_named
from plcgen.generator.targets.description import File, Part, Syntax, Target
from plcgen.generator.wiring.memory_words import allocate
from plcgen.generator.wiring.symbols import LIST_NAME, require_free_symbols
from plcgen.generator.wiring.testbench import TESTBENCH
from plcgen.loading import Model

if TYPE_CHECKING:
    from plcgen.generator.diagrams.blocks import Drawn

__all__ = ["Build", "CheckedModel", "check_model", "check_target", "dump_after", "generate", "lower"]

_README = File("README.md", Syntax.TEXT, "readme/README.md.j2", "How to import it, and the register table")
_COPY = File("", Syntax.TEXT, "", "A copy of existing code, for the simulator")


class Build(Struct, frozen=True):
    """`files` holds the content of each file by its name, the manifest's too. `drawn` is set if any has diagrams."""

    manifest: dict[str, Any]
    files: dict[str, bytes]
    lowered: Lowered
    drawn: Drawn | None = None


@deep_recursion()
def generate(checked: CheckedModel, target_name: str, options: Options | None = None) -> Build:
    lowered = lower(checked, target_named(target_name), options or Options())
    target = lowered.target
    has_diagrams = lowered.options.fbd and any(file.syntax == Syntax.PLCOPEN_XML for file in target.files)
    drawn = _draw(lowered) if has_diagrams else None
    as_text = _views(lowered, None)
    as_drawn = _views(lowered, drawn) if drawn else as_text
    written, call_depth = [], len(deepest_calls(lowered))
    existing = existing_text(checked, target)
    for path, file in (*lowered.files, (_README.path, _README)):
        if file.syntax == Syntax.XLSX:
            written.append(manifest.Written(path, file, tag_table(lowered.symbols, lowered.symbol_list), {}))
            continue
        renderer, views = as_drawn if file.syntax == Syntax.PLCOPEN_XML else as_text
        units = [view for part in file.parts for view in views[part]]
        context = {"build": lowered, "protocol": protocol, "call_depth": call_depth, "existing": existing}
        for name, text, statements in renderer.files(path, file, units, **context):
            content = encoded(text, target.windows_text and file is not _README)
            written.append(manifest.Written(name, file, content, statements))
    written += [manifest.Written(path, _COPY, content, {}) for path, content in existing.copies.items()]
    data = manifest.describe(lowered, written, existing)
    files = {each.path: each.content for each in written} | {manifest.NAME: manifest.encode(data)}
    return Build(data, files, lowered, drawn)


def _draw(lowered: Lowered) -> Drawn:
    from plcgen.generator.diagrams.blocks import draw_blocks  # most builds have no diagrams

    return draw_blocks(lowered)


def _views(lowered: Lowered, drawn: Drawn | None) -> tuple[Renderer, dict[Part, list[UnitView]]]:
    shown, diagrams = (drawn, drawn.diagrams) if drawn else (lowered, {})
    renderer = Renderer(shown.names, lowered.target.dialect)
    views = {key: renderer.view(unit, diagrams.get(key)) for key, unit in shown.units.items()}
    return renderer, {part: [views[key] for key in keys] for part, keys in lowered.parts.items()}


def encoded(text: str, for_windows: bool) -> bytes:
    if not for_windows:
        return text.encode()
    return text.replace("\n", "\r\n").encode("ascii" if text.isascii() else "utf-8-sig")


@deep_recursion()
def lower(checked: CheckedModel, target: Target, options: Options, observe: Observer | None = None) -> Lowered:
    """The second half of a build: the passes that depend on the target."""
    checked = with_shell(checked) if options.native else checked
    options = options if target.dialect.has_retain else replace(options, persistent=True)
    done = Lowering(checked.units, [checked.root], checked, target, options)
    run_passes(LOWERING, done, observe)
    units, parts = done.units, _parts(done.units, done.top_blocks)
    own_units = (*target.own_units, *[LIST_NAME] * bool(done.symbols), *[target.retained_block] * options.persistent)
    names = Names(units, checked.root, target.dialect, options.prefix, own_units)
    require_free_symbols(done.symbols, target, names)
    placed = (done.registers, done.words, done.retained, done.io, done.symbols)
    return Lowered(checked, target, options, done.build_id, units, parts, names, *placed)


def dump_after(model: Model, target_name: str, options: Options, pass_name: str) -> str:
    """The IR as text, as it stands after that row of the table in passes.py."""
    names = [each.name for each in CHECKING] + [each.name for each in LOWERING]
    if pass_name not in names:
        raise PlcgenError(f"There is no pass '{pass_name}'. In their order, the passes are: {', '.join(names)}.")
    seen: dict[str, Units] = {}
    try:
        lower(check_model(model, seen.__setitem__), target_named(target_name), options, seen.__setitem__)
    except SourceError:
        if pass_name not in seen:  # a later refusal is often the reason to look
            raise
    with deep_recursion():
        return dump(seen[pass_name])


def _parts(units: Units, roots: list[UnitKey]) -> dict[Part, list[UnitKey]]:
    """Types come first in each part, then each unit before its users."""
    logic = list(callees_first(units, roots[:1]))
    parts: dict[Part, list[UnitKey]] = {
        "logic": logic,
        "testbench": [key for key in callees_first(units, [TESTBENCH]) if key not in logic],
    }
    parts["modbus"] = [key for key in callees_first(units, roots[1:]) if key not in logic]
    parts["wiring"] = [key for key in units if not any(key in keys for keys in parts.values())]
    return {part: sorted(keys, key=lambda key: units[key].category != "structure") for part, keys in parts.items()}


def check_target(checked: CheckedModel, target: Target) -> None:
    """Raises what a build for this target would, without building."""
    if uses_of(checked):  # only lowering finds a name that the dialect cannot write
        existing_text(lower(checked, target, Options()).checked, target)
    allocate(checked, target, Options(), map_registers(checked, target, Options()).size)
