"""Finds the files to run in what a user names: a build folder, source files, folders of them."""

from __future__ import annotations

import os
from collections.abc import Iterable
from pathlib import Path
from typing import TypeAlias

from plcgen.controller.manifest import FILE_NAME, Manifest
from plcgen.errors import PlcgenError
from plcgen.manifest import library_in
from plcgen.sim import suffixes

SUFFIXES = suffixes.SOURCES
Sources: TypeAlias = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]


def find_sources(sources: Sources) -> tuple[list[Path], Manifest | None, list[str]]:
    """Returns the files, the manifest of the build among them, and warnings about that build's files."""
    paths = [Path(sources)] if isinstance(sources, str | os.PathLike) else [Path(each) for each in sources]
    files: list[Path] = []
    built: list[Path] = []
    manifest, warnings = None, []
    for path in paths:
        if library := library_in(path):
            files += map(_existing, library.run_files(path))
        elif (path / FILE_NAME).exists():
            if manifest:
                raise PlcgenError(f"{path}: one controller runs one build. Load each in a simulator of its own.")
            manifest = Manifest.load(path)
            files += (built := list(map(_existing, manifest.run_files(path))))
            if len(paths) == 1:  # other files take the place of the copies
                files += map(_existing, manifest.existing_files(path))
            warnings = manifest.check_files(path)
        elif path.is_dir():
            files += _sources_in(path)
        else:
            files.append(_existing(path))
    if not files:
        raise PlcgenError("there is nothing to load. Give a build folder, or .st, .scl, .xml or TwinCAT files.")
    if manifest and manifest.existing:  # vendors want a block declared before its use
        files.sort(key=built.__contains__)
    return list({file.resolve(): file for file in files}.values()), manifest, warnings


def _existing(path: Path) -> Path:
    if not path.is_file():
        raise PlcgenError(f"{path}: there is no such file or folder. Check the path.")
    if path.suffix.lower() == ".py":
        raise PlcgenError(f"{path}: the simulator runs generated code. Build the model, and load the build's folder.")
    return path


def _sources_in(folder: Path) -> list[Path]:
    if builds := sorted(str(manifest.parent) for manifest in folder.rglob(FILE_NAME)):
        raise PlcgenError(f"{folder}: holds builds and is not one. Choose from: {', '.join(builds)}.")
    found = suffixes.sources_below(folder)
    if projects := [path for path in found if path.suffix.lower() == suffixes.PROJECT]:
        from plcgen.sim.twincat_project import TwinCatProject, applications

        if len(projects := applications([TwinCatProject.open(path) for path in projects])) > 1:
            raise PlcgenError(f"{folder}: holds several projects. Choose from: {', '.join(map(str, projects))}.")
        return projects
    if not found:
        raise PlcgenError(f"{folder}: holds no {FILE_NAME} and no .st, .scl, .xml or TwinCAT file. Check the path.")
    return found
