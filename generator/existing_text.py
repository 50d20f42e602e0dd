"""Finds the existing code that a build calls, and copies the text that the model names for it into the build's folder.

The copies are for the simulator, and for a runtime that takes one file. An IDE's project has the code already.
"""

from __future__ import annotations

from pathlib import Path

from msgspec import Struct

from plcgen.errors import suggestion
from plcgen.externs import Existing, existing_of, global_of
from plcgen.generator.checked import CheckedModel
from plcgen.generator.diagnostics import Code, Problems, Refusal
from plcgen.generator.ir.names import ExternKey
from plcgen.generator.ir.nodes import Position
from plcgen.generator.targets import TARGETS
from plcgen.generator.targets.description import Target

_LARGEST_FILE = 16 << 20  # the simulator reads no more


class Use(Struct, frozen=True):
    """A block, function or global variable that the model declares. `position` is that of its declaration."""

    existing: Existing
    position: Position | None
    is_global: bool = False


def uses_of(checked: CheckedModel) -> list[Use]:
    found = [
        Use(existing, unit.position)
        for key, unit in checked.units.items()
        if (existing := key.existing if isinstance(key, ExternKey) else existing_of(key))
    ]
    program = checked.units.get(checked.program)  # a library's function has none
    positions = {each.name: each.position for each in (program.variables if program else ())}
    bound = ((global_of(field), positions[field.name]) for field in checked.program.fields)
    return found + [Use(each.existing, at, is_global=True) for each, at in bound if each]


class ExistingText(Struct, frozen=True):
    """`names` are those that the controller must have, and `missing` those for which the model names no text.

    `copies` holds the content of each file of text, by its name in the build's folder.
    """

    names: list[str]
    missing: list[str]
    copies: dict[str, bytes]


def existing_text(checked: CheckedModel, target: Target) -> ExistingText:
    problems = Problems(checked.sources)
    has_text: dict[str, bool] = {}
    contents: dict[Path, bytes] = {}
    for use in uses_of(checked):
        try:
            files = _files_for(use.existing, target)
            contents |= {file.resolve(): _content(file) for file in files}
        except Refusal as refusal:
            problems.add(refusal, use.position)
            continue
        if not (use.is_global and target.declares_globals):
            has_text[use.existing.name] = has_text.get(use.existing.name, False) or bool(files)
    problems.raise_if_any()
    copies = {f"existing_{number}_{file.name}": contents[file] for number, file in enumerate(contents, start=1)}
    return ExistingText(list(has_text), [name for name, is_given in has_text.items() if not is_given], copies)


def _files_for(existing: Existing, target: Target) -> list[Path]:
    suffixes = dict.fromkeys(suffix for each in TARGETS.values() for suffix in each.dialect.suffixes)
    for name, file in existing.files:
        if name and name not in TARGETS:
            raise Refusal(Code.EXTERN, f"source: there is no target '{name}'", suggestion(str(name), TARGETS))
        if not name and file.suffix.lower() not in suffixes:
            remedy = f'End its name with one of {", ".join(suffixes)}, or write `source={{"s7": "{file.name}"}}`.'
            raise Refusal(Code.EXTERN, f"source: it is not known which targets {file.name} is for", remedy)
    own = (file for name, file in existing.files if not name and file.suffix.lower() in target.dialect.suffixes)
    key = target.key_in([name for name, _ in existing.files])
    return [*own, *(file for name, file in existing.files if name == key)]


def _content(file: Path) -> bytes:
    try:
        if file.stat().st_size > _LARGEST_FILE:
            raise Refusal(Code.EXTERN, f"source: {file} is larger than {_LARGEST_FILE >> 20} MB", "Export less.")
        return file.read_bytes()
    except OSError as error:
        remedy = "Give its path from the file that has this declaration."
        raise Refusal(Code.EXTERN, f"source: {file} cannot be read: {error.strerror}", remedy) from None
