"""Finds the blocks, functions and structures that a file offers."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from typing import Any

import msgspec

from plcgen.blocks import Block, Program, Struct
from plcgen.errors import Diagnostic, SourceError, suggestion
from plcgen.externs import Extern, existing_of
from plcgen.generator.diagnostics import Code
from plcgen.loading import load_module


class Contents(msgspec.Struct, frozen=True):
    path: Path
    module: ModuleType
    neighbours: tuple[Path, ...]
    blocks: list[type[Block]]
    functions: list[Callable[..., Any]]
    structures: list[type[Struct]]

    @property
    def name(self) -> str:
        return self.path.resolve().parent.name if self.path.stem == "__init__" else self.path.stem


def contents_of(path: Path) -> Contents:
    """Takes the names in `__all__`, or else the file's public functions and all its public blocks and structures."""
    module, neighbours = load_module(path)
    names = vars(module)

    def refuse(message: str, remedy: str) -> SourceError:
        return SourceError([Diagnostic(Code.LIBRARY, str(path), 1, 1, message, remedy)])

    if "__all__" in names:
        for name in (each for each in names["__all__"] if each not in names):
            raise refuse(f"__all__ has '{name}', which the file does not define", suggestion(str(name), names))
        chosen = [names[name] for name in names["__all__"]]
    else:
        chosen = [value for name, value in names.items() if not name.startswith("_") and _is_offered(value, module)]
    classes = [each for each in dict.fromkeys(filter(inspect.isclass, chosen)) if not issubclass(each, Extern)]
    for program in (each for each in classes if issubclass(each, Program)):
        remedy = "Build it without --library, or name the blocks for the library in `__all__`."
        raise refuse(f"{program.__name__} is a Program, and a library has none", remedy)
    contents = Contents(
        path,
        module,
        neighbours,
        [each for each in classes if issubclass(each, Block)],
        [each for each in dict.fromkeys(filter(inspect.isfunction, chosen)) if not existing_of(each)],
        [each for each in classes if issubclass(each, Struct)],
    )
    if not (contents.blocks or contents.functions or contents.structures):
        raise refuse(
            "the file has no block, function or structure", "Define some, or import them and list them in `__all__`."
        )
    return contents


def _is_offered(value: object, module: ModuleType) -> bool:
    if inspect.isclass(value):
        is_only_a_base = issubclass(value, Block) and value.scan is Block.scan and bool(value.__subclasses__())
        return value.__module__.partition(".")[0] != "plcgen" and not (inspect.isabstract(value) or is_only_a_base)
    return inspect.isfunction(value) and value.__module__ == module.__name__
