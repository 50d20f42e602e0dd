"""Finds the files of a TwinCAT project (.plcproj), and the sources of the libraries that it names."""

from __future__ import annotations

import functools
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path, PureWindowsPath

from plcgen.errors import SourceError
from plcgen.sim.diagnostics import Code, Position, Refusal, Source
from plcgen.sim.reading.elements import Element, children, parse_xml, tag
from plcgen.sim.reading.files import decode
from plcgen.sim.suffixes import PROJECT, TWINCAT_OBJECTS

_LEVELS_UP = 3
"""A library's source is looked for this far above a project: that is the folder of the solutions."""
_MOST_FOLDERS = 2000


@dataclass(frozen=True)
class TwinCatProject:
    path: Path
    source: Source
    root: Element

    @classmethod
    def read(cls, path: Path, content: bytes) -> TwinCatProject:
        source = Source(str(path), path.name, decode(content), is_xml=True)
        try:
            if tag(root := parse_xml(source)) != "Project":
                message = f"this is not a TwinCAT project: its root is <{tag(root)}>, not <Project>"
                raise Refusal(Code.FILE, Position(source, 1), message, "Name the PLC project's .plcproj.")
        except Refusal as refusal:
            raise SourceError([refusal.diagnostic()]) from None
        return cls(path, source, root)

    @classmethod
    def open(cls, path: Path) -> TwinCatProject:
        return cls.read(path, path.read_bytes())

    @property
    def names(self) -> set[str]:
        """What another project can call this one, in lower case."""
        properties = (each for each in children(self.root, "PropertyGroup/*") if tag(each) in ("Name", "Title"))
        return {(each.text or "").strip().lower() for each in properties}

    @property
    def libraries(self) -> list[str]:
        """The names of the libraries that it needs, in lower case."""
        references = (each for each in children(self.root, "ItemGroup/*") if tag(each).endswith("Reference"))
        return [each.get("Include", "").partition(",")[0].strip().lower() for each in references]

    @property
    def has_task(self) -> bool:
        return any(each.suffix.lower() == ".tctto" for each in self.files())

    def files(self) -> list[Path]:
        """Lists the objects that hold code or a task, without those that are excluded from the build."""
        items = [each for each in children(self.root, "ItemGroup/*") if each.get("Include")]
        excluded = [PureWindowsPath(each.get("Include")) for each in items if _is_excluded(each)]
        found = []
        for item in (each for each in items if tag(each) == "Compile"):
            written = PureWindowsPath(item.get("Include"))
            if written.suffix.lower() in TWINCAT_OBJECTS and not any(map(written.is_relative_to, excluded)):
                found.append(self._existing(written, item))
        return found

    def _existing(self, written: PureWindowsPath, item: Element) -> Path:
        """Follows a path as Windows does, whatever its letter case."""
        path = self.path.parent
        for part in written.parts:
            if not (path / part).exists() and path.is_dir():
                part = next((each.name for each in path.iterdir() if each.name.lower() == part.lower()), part)
            path /= part
        if not path.is_file():
            at, remedy = Position(self.source, item.sourceline or 1), "Restore it, or remove it from the project."
            raise SourceError([Refusal(Code.FILE, at, f"there is no file {written}", remedy).diagnostic()])
        return path

    @functools.cached_property
    def neighbours(self) -> list[TwinCatProject]:
        """Lists the other projects of the same solution or repository, the nearest first."""
        own = self.path.resolve()
        found: dict[Path, None] = {}
        for folder in islice(own.parents, _LEVELS_UP + 1):
            found |= dict.fromkeys(path for path in _projects_below(folder) if path != own)
            if (folder / ".git").exists():
                break
        return [project for path in found for project in _if_readable(path)]


def _is_excluded(item: Element) -> bool:
    return any((each.text or "").strip().lower() == "true" for each in children(item, "ExcludeFromBuild"))


def _projects_below(top: Path) -> Iterator[Path]:
    folders = [(top, 0)]
    for folder, depth in islice(folders, _MOST_FOLDERS):
        try:
            entries = sorted(each for each in folder.iterdir() if not each.name.startswith("."))
        except OSError:
            continue
        yield from (each for each in entries if each.suffix.lower() == PROJECT)
        folders += [(each, depth + 1) for each in entries if depth < _LEVELS_UP and each.is_dir()]


def _if_readable(path: Path) -> list[TwinCatProject]:
    try:
        return [TwinCatProject.open(path)]
    except (OSError, SourceError):
        return []  # it is not ours to judge a project that was not named


def _is_built_in(library: str) -> bool:
    return library == "tcunit" or library.startswith(("tc2_", "tc3_", "sys", "base interfaces"))


def applications(projects: list[TwinCatProject]) -> list[Path]:
    """Returns the projects that none of the others names as a library."""
    needed = {name for project in projects for name in project.libraries}
    unnamed = [project for project in projects if not project.names & needed]
    return [project.path for project in unnamed or projects]


def with_libraries(projects: list[TwinCatProject]) -> list[TwinCatProject]:
    """Returns the projects, the application first, and then the nearby sources of the libraries that they name."""
    needed = {name for project in projects for name in project.libraries}
    found = sorted(projects, key=lambda project: bool(project.names & needed))
    for project in found:  # which grows
        for name in project.libraries:
            if not _is_built_in(name) and not any(name in each.names for each in found):
                found += [each for each in found[0].neighbours if name in each.names][:1]
    return found
