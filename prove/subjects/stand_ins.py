"""Declares the existing code that a build calls, with empty bodies, so that a proof needs none of its text.

The proof lets their outputs be anything, and a replay sets them.
"""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from plcgen.controller.manifest import Manifest
from plcgen.datatypes import ArrayType, BlockType, DataType, EnumType, Field, StructType
from plcgen.externs import ExternFunction, existing_of, global_of, is_in_out
from plcgen.frozen import replace
from plcgen.generator.checked import CheckedModel
from plcgen.generator.frontend.externs import pins_of
from plcgen.generator.ir.names import ExistingArray, ExistingScalar, ExistingType, ExternKey
from plcgen.generator.lowering.existing import RESULT
from plcgen.generator.lowering.existing_types import existing_record, existing_type, spelt
from plcgen.generator.targets import target_named
from plcgen.sim.dialects import VENDORS

_Tree = dict[str, Any]
"""By name, the text of a type, or the members of a structure as another such tree."""


class _NeedsText(Exception):
    """Only the real text can say how this is declared."""


def stand_ins(checked: CheckedModel, manifest: Manifest, folder: Path, scratch: Path) -> list[Path]:
    """Returns the files that go ahead of the build's own. It writes them into `scratch`."""
    if not manifest.existing:
        return []
    try:
        texts = _Declarations(checked, manifest).texts()
    except _NeedsText:
        return manifest.existing_files(folder)
    for name, text in texts.items():
        (scratch / name).write_text(text, encoding="utf-8")
    return [scratch / name for name in texts]


class _Declarations:
    def __init__(self, checked: CheckedModel, manifest: Manifest) -> None:
        self._checked, self._target = checked, target_named(manifest.target)
        self._dialect, self._is_scl = self._target.dialect, VENDORS[manifest.dialect].reads_scl
        self._types: dict[str, str | _Tree] = {}

    def texts(self) -> dict[str, str]:
        units = dict(self._units())
        lists = dict(self._globals())
        types = [
            f"TYPE {name}{' :' * (not self._is_scl)} {self._body(each)}\nEND_TYPE\n"
            for name, each in self._types.items()
        ]
        if self._is_scl:
            return {"existing.scl": "\n".join([*types, *units.values(), *lists.values()])}
        return {"existing.st": "\n".join([*types, *units.values()])} | lists

    def _name(self, name: str) -> str:
        if "." in name and self._dialect.has_namespaces:
            raise _NeedsText
        return spelt(name, self._dialect, is_global=True)

    def _body(self, declared: str | _Tree) -> str:
        if isinstance(declared, str):
            return f"{declared};"
        return f"\nSTRUCT\n{self._members(declared)}END_STRUCT;"

    def _members(self, members: _Tree) -> str:
        return "".join(f"{name} : {self._body(each)}\n" for name, each in members.items())

    def _type(self, theirs: DataType, ours: DataType) -> str:
        """Spells a type of the existing code, and declares it if it has a name."""
        if isinstance(theirs, ExistingArray) and isinstance(ours, ArrayType):
            bounds = (f"{first}..{first + count - 1}" for first, count in zip(theirs.firsts, theirs.shape, strict=True))
            text = f"ARRAY[{', '.join(bounds)}] OF {self._type(theirs.element, ours.element)}"
            return self._declare(theirs.type_name, text) if theirs.type_name else text
        if isinstance(theirs, ExistingType) and isinstance(ours, StructType):
            pairs = zip(theirs.fields, ours.fields, strict=True)
            return self._declare(theirs.name, {theirs.spelling(a.name): self._type(a.type, b.type) for a, b in pairs})
        if isinstance(theirs, ExistingScalar) and theirs.is_enumeration and isinstance(ours, EnumType):
            # The real one may have more members than the model knows.
            names = [spelt(name, self._dialect) for name, _ in ours.members]
            return self._declare(theirs.name, f"({', '.join(names)}, ANOTHER_OF_{theirs.name})")
        return str(getattr(theirs, "name", ""))

    def _declare(self, name: str, declared: str | _Tree) -> str:
        known = self._types.setdefault(spelling := self._name(name), declared)
        if isinstance(known, dict) and isinstance(declared, dict):
            known |= declared  # each use may name other members
        return spelling

    def _units(self) -> Iterator[tuple[str, str]]:
        found: dict[str, tuple[bool, dict[str, Field]]] = {}
        for key in self._checked.units:
            if isinstance(key, ExternKey):
                result = [replace(key.result, name=RESULT, direction="out")] if key.result else []
                name, is_function, pins = key.existing.name, True, [*key.parameters, *result]
            elif isinstance(key, BlockType) and key.origin and (existing := existing_of(key)):
                name, is_function, pins = existing.name, issubclass(key.origin, ExternFunction), list(pins_of(key))
            else:
                continue
            found.setdefault(name, (is_function, {}))[1].update({each.name: each for each in pins})
        for name, (is_function, by_name) in found.items():
            yield name, self._unit(name, is_function, tuple(by_name.values()))

    def _unit(self, name: str, is_function: bool, pins: tuple[Field, ...]) -> str:
        record, result = existing_record(name, pins, self._dialect), "Void" if self._is_scl else "BOOL"
        sections = []
        for ours, theirs in zip(pins, record.fields, strict=True):
            datatype = self._type(theirs.type, ours.type)
            section = "IN_OUT" if is_in_out(ours) else "OUTPUT" if ours.direction == "out" else "INPUT"
            if is_function and ours.name == RESULT and section == "OUTPUT":
                result = datatype
            else:
                sections.append(f"VAR_{section}\n{record.spelling(theirs.name)} : {datatype};\nEND_VAR\n")
        keyword = "FUNCTION" if is_function else "FUNCTION_BLOCK"
        heading = f"{keyword} {self._name(name)}{f' : {result}' * is_function}\n"
        return f"{heading}{''.join(sections)}{'BEGIN ' * self._is_scl}RETURN;\nEND_{keyword}\n"

    def _globals(self) -> Iterator[tuple[str, str]]:
        """Yields the name of a file and its text, for each list of globals or data block."""
        lists: _Tree = {}
        for field in self._checked.program.fields:
            if (bound := global_of(field)) and not self._target.declares_globals:
                *owners, name = bound.path_on(self._target.key_in(bound.by_target)).split(".")
                if not owners if self._is_scl else len(owners) > 1:
                    raise _NeedsText
                members = lists.setdefault(owners[0] if owners else "globals", {})
                for owner in owners[1:]:
                    members = members.setdefault(spelt(owner, self._dialect), {})
                members[spelt(name, self._dialect)] = self._type(
                    existing_type(field.type, field.annotation, self._dialect), field.type
                )
        for name, members in lists.items():
            if self._is_scl:
                yield (
                    name,
                    f"DATA_BLOCK {self._name(name)}\nVAR\n{self._members(members)}END_VAR\nBEGIN\nEND_DATA_BLOCK\n",
                )
            else:
                yield f"{name}.st", f"VAR_GLOBAL\n{self._members(members)}END_VAR\n"
