"""The first half of a build, which is the same for every target: it translates a model, and proves or guards it."""

from __future__ import annotations

import sys
from collections.abc import Collection
from pathlib import Path
from typing import Any

from plcgen.datatypes import BlockType
from plcgen.frozen import replace
from plcgen.generator.checked import CheckedModel
from plcgen.generator.compilation import Checking
from plcgen.generator.diagnostics import Problems, Refusal
from plcgen.generator.frontend.common_mistakes import misnamed_scan
from plcgen.generator.frontend.isolation import unused_fault_values
from plcgen.generator.frontend.program import Command, translate_program
from plcgen.generator.frontend.sources import Sources
from plcgen.generator.frontend.units import Translator
from plcgen.generator.io_list.channels import read_channels
from plcgen.generator.ir.nodes import Position, Unit
from plcgen.generator.ir.walk import deep_recursion
from plcgen.generator.lock.entries import Lock
from plcgen.generator.lock.file import lock_path, read_lock
from plcgen.generator.lock.markers import check_markers
from plcgen.generator.lock.updating import updated_lock, with_removed
from plcgen.generator.passes import CHECKING, Observer, run_passes
from plcgen.generator.tags import tags_of
from plcgen.generator.wiring.addresses import check_addresses
from plcgen.loading import PROCESS_FOLDER, Model, is_library_file
from plcgen.published import published_by

__all__ = ["CheckedModel", "check_model"]


@deep_recursion()
def check_model(model: Model, observe: Observer | None = None, *, moved: Collection[str] = ()) -> CheckedModel:
    """Raises SourceError with every mistake that one stage finds. The `moved` names give up their locked places."""
    stored = read_lock(lock_path(model.path))
    lock = with_removed(stored or Lock(), moved)
    sources = Sources()
    problems = Problems(sources)
    translator = Translator(sources, problems)
    translator.refusals |= {each.text: each.number for each in lock.refusals}
    program, commands = _translate(model, translator, lock)
    key = program.key
    assert isinstance(key, BlockType)
    used = (name for name in sources.files if not is_library_file(name))
    others = sorted({*used, *map(str, model.neighbours)} - {str(model.path)})
    # Faults name a file by its number, which must not depend on where plcgen is installed.
    files = [str(model.path), *sorted(others, key=lambda file: Path(file).resolve().parent == PROCESS_FOLDER)]
    channels = read_channels(program, problems, Position(str(model.path), 1, 1))
    problems.raise_if_any()
    tags = tags_of(key, translator.units, problems)

    done = Checking(translator.units, [key], problems, files)
    run_passes(CHECKING, done, observe)
    root = done.roots[0]
    assert isinstance(root, BlockType)
    view = _view(model, key, commands)
    checked = CheckedModel(
        model,
        sources,
        files,
        done.units,
        key,
        root,
        commands,
        tags,
        done.guards,
        done.overflows,
        view,
        problems.warnings,
        translator.refusals,
        stored,
        channels=channels,
        charts=translator.chains.charts,
    )
    check_markers(checked, problems)
    return replace(checked, lock=updated_lock(checked, lock, problems))


def _translate(model: Model, translator: Translator, lock: Lock) -> tuple[Unit, list[Command]]:
    problems, start = translator.problems, Position(str(model.path), 1, 1)
    datatype = translator.program_type(model.program, start)
    program, commands = translate_program(translator, datatype, lock)
    outputs: dict[str, str] = {}
    for field, variable in zip(datatype.fields, program.variables, strict=False):
        try:
            if field.addresses:
                check_addresses(field, outputs)
        except Refusal as refusal:
            problems.add(refusal, variable.position or start)
    problems.raise_if_any()
    problems.add_all(translator.chains.never_started())
    problems.add_all(unused_fault_values(datatype, translator.units), start)
    for block in translator.units:
        if isinstance(block, BlockType) and block.origin:
            problems.add_all(misnamed_scan(translator.sources, block.origin, translator.reached))
    problems.raise_if_any()
    return program, commands


def _view(model: Model, program: BlockType, commands: list[Command]) -> dict[str, Any] | None:
    if "plcgen.view" not in sys.modules:
        return None
    views = [value for value in vars(model.module).values() if isinstance(value, sys.modules["plcgen.view"].View)]
    tags = {each.name: each.field.type for each in published_by(program)}
    settings = {each.name: each.field.type for each in published_by(program) if each.field.is_setting}
    calls = {each.name: each.parameters for each in commands}
    calls |= sys.modules["plcgen.view.expressions"].setting_calls(settings)
    return views[-1].to_json(tags, calls) if views else None
