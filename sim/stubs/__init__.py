"""`plcgen stub`: declares existing ST, SCL or PLCopen XML for a model to use. It reads them as the simulator does."""

from __future__ import annotations

import hashlib
import re
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import plcgen
from plcgen.errors import PlcgenError, SourceError
from plcgen.files import path_from, write_atomically
from plcgen.sim import suffixes
from plcgen.sim.compiler import reading
from plcgen.sim.diagnostics import Code
from plcgen.sim.dialects import Options
from plcgen.sim.loading import read_sources
from plcgen.sim.reading import syntax
from plcgen.sim.stubs.datatypes import ANY_LENGTH
from plcgen.sim.stubs.declarations import Declarations, Declared, Omission
from plcgen.sim.stubs.python_text import quoted

_MARK = "# Written by plcgen stub ({}). To add a stand-in, derive a class from one of these in your model.\n"
_IMPORT_WIDTH = 100
_STANDARD = {"IntEnum": "enum", "Annotated": "typing", "Final": "typing"}


@dataclass(frozen=True)
class Stubs:
    """`text` is a Python module."""

    text: str
    declared: list[Declared]
    omissions: list[Omission]

    @property
    def warnings(self) -> list[str]:
        return [f"{each.at.source.path}:{each.at.line}: warning: {each}." for each in self.omissions]

    def write(self, path: Path, *, force: bool = False) -> None:
        """Writes the module, but not over a file that holds anyone's own work."""
        mark, _, rest = (path.read_text(encoding="utf-8", errors="replace") if path.exists() else "").partition("\n")
        if (mark or rest) and _marked(rest) != f"{mark}\n{rest}" and not force:
            raise PlcgenError(
                f"{path}: edited since it was written, or not written by plcgen stub. "
                "Nothing was written. Choose another file, or use --force."
            )
        write_atomically(path, self.text.encode())


def stubs_for(paths: Sequence[Path], source_from: Path | None = None) -> Stubs:
    """Raises SourceError if a file has a syntax error. Of two units with one name, the first is declared.

    With `source_from`, the declarations name the files as their `source`, by paths from that folder.
    """
    files = [file for path in paths for file in (suffixes.sources_below(path) if path.is_dir() else [path])]
    options = Options(strict=False)
    with reading(read_sources(files, options), options) as project:
        unreadable = (unit.refusal for unit in project.all_units if isinstance(unit, syntax.Unreadable))
        if mistakes := [refusal for refusal in unreadable if refusal.code != Code.UNSUPPORTED]:
            raise SourceError(project.diagnostics(mistakes))
        made = Declarations(project, ("source=SOURCE",) if source_from else ())
        for unit in project.all_units:
            is_list = isinstance(unit, syntax.GlobalList | syntax.Configuration)
            if is_list or project.units.get(unit.name.upper()) is unit:
                made.add(unit)
    texts = [*made.types.classes, *made.texts]
    constants = []
    if any(f"({ANY_LENGTH}" in text for text in texts):
        constants.append(f"{ANY_LENGTH}: Final = 10  # for ARRAY[*]. To pass another length, declare the pin again.")
    if source_from:
        relative = (path_from(source_from, file) for file in files)
        constants.append(f"SOURCE: Final = [{', '.join(map(quoted, relative))}]")
    body = "\n\n\n".join(filter(None, ["\n".join(constants), *texts]))
    heading = '"""Declares code that the controller already has."""'
    text = "\n\n".join([heading, *_imports(body)]) + f"\n\n\n{body}\n" if texts else ""
    return Stubs(text and _marked(text), made.declared, made.omissions)


def _marked(text: str) -> str:
    return _MARK.format(hashlib.sha256(text.encode()).hexdigest()[:8]) + text


def _imports(body: str) -> list[str]:
    """Gives the imports from the standard library, and then those from plcgen."""
    words = set(re.findall(r"\w+", re.sub(r'"(?:\\.|[^"\n])*"|#.*', " ", body)))
    by_module: dict[str, list[str]] = {}
    for name in sorted(words & _STANDARD.keys(), key=lambda name: (_STANDARD[name], name)):
        by_module.setdefault(_STANDARD[name], []).append(name)
    standard = "\n".join(f"from {module} import {', '.join(names)}" for module, names in by_module.items())
    own = ", ".join(sorted(words & set(plcgen.__all__), key=lambda name: (not name.isupper(), name.islower(), name)))
    lines = (f"from plcgen import {names.rstrip(',')}" for names in textwrap.wrap(own, _IMPORT_WIDTH))
    return [each for each in (standard, "\n".join(lines)) if each]
