"""Runs a model's file, and finds its program."""

from __future__ import annotations

import importlib.abc
import importlib.machinery
import importlib.util
import re
import sys
import tokenize
import traceback
from collections import ChainMap
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from types import CodeType, ModuleType

from msgspec import Struct

from plcgen.arrays import Array
from plcgen.blocks import Block, Program, command
from plcgen.errors import Diagnostic, PlcgenError, SourceError, suggestion

_LANGUAGE_FOLDER = Path(__file__).resolve().parent
PROCESS_FOLDER = _LANGUAGE_FOLDER / "process"


class Model(Struct, frozen=True):
    """A model's file after it has run, with the one `Program` class that it defines."""

    name: str
    path: Path
    module: ModuleType
    program: type[Program]
    neighbours: tuple[Path, ...] = ()  # the files beside it that it imports


def read_source(path: Path) -> str:
    """Reads a Python file as Python does: in UTF-8, or in the encoding that its first line names."""
    try:
        with tokenize.open(path) as stream:
            return stream.read()
    except OSError as error:
        raise PlcgenError(f"{path}: cannot be read: {error.strerror}. Check the path.") from None
    except (SyntaxError, UnicodeError, LookupError) as error:
        message = f"the file is not in UTF-8, or in the encoding that it names: {error}"
        remedy = "Save the file as UTF-8, or name its code page in the first line: `# coding: cp1250`."
        raise SourceError([Diagnostic("E001", str(path), 1, 1, message, remedy)]) from None


class _Loader(importlib.machinery.SourceFileLoader):
    """Compiles from the source every time, because a .pyc file can be stale in the second after a save."""

    def get_code(self, fullname: str) -> CodeType:
        text = read_source(Path(self.path))
        if "\0" in text:
            raise SyntaxError("it holds zero bytes, so it is not text in UTF-8", (self.path, 1, 1, ""))
        return compile(text, self.path, "exec", dont_inherit=True)


class _Neighbours(importlib.abc.MetaPathFinder):
    """Finds the modules and packages that lie beside the model."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.loaded: list[str] = []
        self.files: list[Path] = []

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> importlib.machinery.ModuleSpec | None:
        top = name.partition(".")[0]
        if top == "plcgen" or top in sys.stdlib_module_names or (path is not None and top not in self.loaded):
            return None
        importlib.machinery.PathFinder.invalidate_caches()
        spec = importlib.machinery.PathFinder.find_spec(name, list(path or [str(self.folder)]))
        if spec is not None:
            self.loaded.append(name)
            if spec.origin and spec.origin.endswith(".py"):
                spec.loader = _Loader(name, spec.origin)
                self.files.append(Path(spec.origin))
        return spec


def load_model(path: str | Path) -> Model:
    path = Path(path)
    module, neighbours = load_module(path)
    return Model(path.stem, path, module, _program_of(path, module), neighbours)


def load_module(path: Path) -> tuple[ModuleType, tuple[Path, ...]]:
    """Runs the file as `import` would. It can import the files beside it, which leave `sys.modules` afterwards."""
    name = f"plcgen_model_{path.stem}"
    loader = _Loader(name, str(path))
    module = importlib.util.module_from_spec(importlib.machinery.ModuleSpec(name, loader, origin=str(path)))
    module.__file__ = str(path)
    neighbours = _Neighbours(path.resolve().parent)
    sys.meta_path.insert(0, neighbours)
    sys.modules[name] = module
    try:
        loader.exec_module(module)
    except (Exception, SystemExit) as error:
        if type(error) in (PlcgenError, SourceError):
            raise
        raise SourceError([_import_failure(path, error, {str(path), *map(str, neighbours.files)})]) from None
    finally:
        sys.meta_path.remove(neighbours)
        for loaded in (name, *neighbours.loaded):
            sys.modules.pop(loaded, None)
    return module, tuple(neighbours.files)


@lru_cache(maxsize=256)
def is_library_file(filename: str) -> bool:
    """Whether a frame belongs to plcgen's language or to Python, and not to the user's model."""
    path = Path(filename).resolve()
    is_python_library = Path(tokenize.__file__).parent in path.parents[:2]
    return filename.startswith("<") or path.parent == _LANGUAGE_FOLDER or is_python_library


def _import_failure(path: Path, error: BaseException, own_files: set[str]) -> Diagnostic:
    if isinstance(error, SyntaxError):
        place = (error.filename or str(path), error.lineno or 1, error.offset or 1)
        return Diagnostic("E001", *place, f"this is not valid Python: {error.msg}", "Mend the line.", error.text or "")
    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename in own_files]
    file, line, column = str(path), 1, 0
    if frames:
        file, line, column = frames[-1].filename, frames[-1].lineno or 1, frames[-1].colno or 0
    source = "".join(read_source(Path(file)).split("\n")[line - 1 : line])
    message = f"running the file failed: {type(error).__name__}: {error}"
    return Diagnostic("E002", file, line, column + 1, message, _import_remedy(error, source[column:]), source)


def _import_remedy(error: BaseException, failed: str) -> str:
    """Chooses the advice by the error's class, and by the first name in the `failed` expression."""
    namespaces = [frame.f_globals for frame, _ in traceback.walk_tb(error.__traceback__)]
    if isinstance(error, NameError) and error.name:
        if hasattr(sys.modules["plcgen"], error.name):
            return f"Add `from plcgen import {error.name}`."
        return suggestion(error.name, namespaces[-1], otherwise="Define or import it, above this line.")
    if isinstance(error, RecursionError | MemoryError):
        return "Look for endless recursion, or for an expression or `elif` chain past the limits in docs/language.md."
    misused = ChainMap(*namespaces).get(re.split(r"\W", failed)[0]) if isinstance(error, TypeError) else None
    if misused is Array:
        return "The size goes in the value: `values: Array[INT] = Array(10)`."
    if isinstance(misused, type) and issubclass(misused, Block):
        return "Name each parameter, `Valve(travel=500)`, or give the block its inputs in the call."
    if misused is command:
        return "Write `@command`, without parentheses, or `@command(number=7)`."
    if isinstance(error, TypeError) and "__init_subclass__" in str(error):
        return "A Block takes `isolate=`, a Program `io=`, and an Extern `name=`, `cost_us=` and `source=`."
    return "Mend the line: a model must import cleanly."


def _program_of(path: Path, module: ModuleType) -> type[Program]:
    classes = {value: None for value in vars(module).values() if isinstance(value, type) and issubclass(value, Program)}
    bases = {Program, *(base for cls in classes for base in cls.__mro__[1:])}
    candidates = [cls for cls in classes if cls not in bases]
    own = [cls for cls in candidates if cls.__module__ == module.__name__] or candidates
    if len(own) == 1:
        return own[0]
    found = f"several programs: {', '.join(cls.__name__ for cls in own)}" if own else "no program"
    remedy = "Derive exactly one class from plcgen.Program, and the others from plcgen.Block."
    remedy += "" if own else " For the blocks alone, build with --library."
    raise SourceError([Diagnostic("E003", str(path), 1, 1, f"the file has {found}", remedy)])
