"""Joins the entries of a library into one target's files, with a README and a manifest that lists them."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import msgspec
from msgspec import Struct

from plcgen import protocol
from plcgen.datatypes import StructType, TextType
from plcgen.errors import Diagnostic, SourceError
from plcgen.frozen import replace
from plcgen.generator.block_library.contents import Contents, contents_of
from plcgen.generator.block_library.entries import Entry, block_entry, function_entry, structures_entry
from plcgen.generator.block_library.lowering import LoweredEntry, lower_entry
from plcgen.generator.diagnostics import Code, Problems, Refusal
from plcgen.generator.existing_text import uses_of
from plcgen.generator.frontend.sources import own_doc
from plcgen.generator.ir.names import EntryKey, NativeEnum
from plcgen.generator.ir.nodes import UnitKey
from plcgen.generator.ir.walk import deep_recursion
from plcgen.generator.manifest import described_file
from plcgen.generator.options import Options
from plcgen.generator.pipeline import encoded
from plcgen.generator.printing.names import Names, PublicNames, identifier
from plcgen.generator.printing.rendering import Renderer
from plcgen.generator.targets.description import File, Syntax, Target
from plcgen.manifest import FILE_NAME, FORMAT, LibraryManifest
from plcgen.version import VERSION

_README = File("README.md", Syntax.TEXT, "readme/library.md.j2", "How to import and call it")


class CheckedLibrary(Struct, frozen=True):
    contents: Contents
    entries: list[Entry]
    left_out: list[Diagnostic]  # a warning for each function that cannot stand alone

    @property
    def warnings(self) -> list[Diagnostic]:
        return list(dict.fromkeys([*self.left_out, *(each for entry in self.entries for each in entry.warnings)]))

    @property
    def findings(self) -> list[str]:
        """Lists the guards and the possible overflows, as `plcgen check` does for a program."""
        found = {each for entry in self.entries for each in (*entry.checked.guards, *entry.checked.overflows)}
        return list(map(str, sorted(found)))


@deep_recursion()
def check_library(path: Path) -> CheckedLibrary:
    """Raises SourceError with the mistakes of every entry."""
    contents = contents_of(path)
    entries: list[Entry] = []
    left_out: list[Diagnostic] = []
    mistakes: list[Diagnostic] = []

    def add(make: Callable[[], Entry], helper: str = "") -> None:
        try:
            entries.append(make())
        except SourceError as error:
            first = error.diagnostics[0]
            if helper and all(each.code in (Code.LIBRARY, Code.SIGNATURE) for each in error.diagnostics):
                message = f"{helper} is left out: {first.message}"
                remedy = f"If only the blocks call it, start its name with an underscore. Else: {first.remedy}"
                left_out.append(
                    replace(first, code=Code.LIBRARY_DIFFERS, message=message, remedy=remedy, is_warning=True)
                )
            else:
                mistakes.extend(error.diagnostics)

    if contents.structures:
        add(partial(structures_entry, contents))
    is_listed = hasattr(contents.module, "__all__")
    for function in contents.functions:
        add(partial(function_entry, function, contents), "" if is_listed else function.__name__)
    for block in contents.blocks:
        add(partial(block_entry, block, contents))
    if mistakes or not entries:
        raise SourceError(dict.fromkeys(mistakes or (replace(each, is_warning=False) for each in left_out)))
    return CheckedLibrary(contents, entries, left_out)


class LibraryBuild(Struct, frozen=True):
    files: dict[str, bytes]
    warnings: list[Diagnostic]


class _Heading(Struct, frozen=True):
    """What the templates know as `build`."""

    name: str
    source: str
    description: str
    model_hash: str
    prefix: str
    version: str
    target: Target
    symbols: tuple[()] = ()  # a library has no I/O


@deep_recursion()
def generate_library(
    library: CheckedLibrary, target: Target, prefix: str = "", *, native: bool = False
) -> LibraryBuild:
    options = Options(prefix=prefix, modbus=False, native=native)
    lowered = [lower_entry(entry, target, options) for entry in library.entries]
    types = {key: unit for each in lowered for key, unit in each.units.items() if _is_shared(key)}
    called = [each for each in lowered if each.entry.root]
    public = PublicNames(types | {each.root.key: each.root for each in called}, target.dialect, prefix)
    renderer = Renderer(Names(types, None, target.dialect, prefix, (), public), target.dialect)
    views, shown, warnings = [renderer.view(unit) for unit in types.values()], [], []
    for each in called:
        names = Names(each.units, each.root.key, target.dialect, prefix, (), public)
        own = (unit for key, unit in each.units.items() if key not in types and key != each.root.key)
        views += [renderer.with_names(names).view(unit) for unit in (*own, each.root)]
        shown.append((views[-1], list(_faults(each.entry))))
        warnings += _warnings(each, names, target, prefix)
    views.sort(key=lambda view: view.category not in ("enumeration", "structure"))

    contents, checked = library.contents, library.entries[0].checked
    name, doc = contents.name, own_doc(contents.module)
    heading = _Heading(name, contents.path.name, doc, checked.model_hash, identifier(name), VERSION, target)
    listed = [(file.path.format(name=name), file) for file in target.library_files]
    needed = dict.fromkeys(
        use.existing.name for each in called if each.entry.root for use in uses_of(each.entry.checked)
    )
    context = {"build": heading, "files": listed, "entries": shown, "needed": list(needed)}
    context["has_vendor_time"] = native and target.dialect.time is not None
    context["reads_wall_clock"] = any(each.entry.checked.reads_wall_clock for each in called)
    context["retains"] = any(each.retains for each in called)
    files, described = {}, []
    for path, file in (*listed, (_README.path, _README)):
        for own_path, text, _ in renderer.files(path, file, views, **context):
            files[own_path] = encoded(text, target.windows_text and file is not _README)
            described.append(described_file(own_path, file, files[own_path]))
    manifest = LibraryManifest(FORMAT, name, target.name, target.dialect.name, tuple(described))
    return LibraryBuild(files | {FILE_NAME: msgspec.json.format(msgspec.json.encode(manifest)) + b"\n"}, warnings)


def _is_shared(key: UnitKey) -> bool:
    """Whether it is a type that can stand at a pin, so that all entries and their caller need one and the same."""
    return isinstance(key, TextType | NativeEnum) or (type(key) is StructType and key.origin is not None)


def _faults(entry: Entry) -> Iterator[tuple[int, str]]:
    causes: dict[int, list[str]] = {}
    for guard in entry.checked.guards:
        code = entry.checked.files.index(guard.file) * protocol.FAULT_FILE + guard.line
        causes.setdefault(code, [f"{Path(guard.file).name}:{guard.line}"]).append(guard.violation)
    return ((code, f"{at}: {'; or '.join(dict.fromkeys(found))}") for code, (at, *found) in causes.items())


def _warnings(lowered: LoweredEntry, names: Names, target: Target, prefix: str) -> list[Diagnostic]:
    """Warns of each name that the target does not allow, and of what it does differently."""
    root, problems = lowered.root, Problems(lowered.entry.checked.sources)
    pins = (each for each in root.variables if each.section in ("input", "output", "in_out") and each.position)
    spellings = [(prefix + root.name, names.unit(root.key), root.position)]
    spellings += [(identifier(each.name), names.variable(root.key, each.name), each.position) for each in pins]
    for wanted, spelt, at in (each for each in spellings if each[0] != each[1]):
        message = f"on {target.name}, '{wanted}' is reserved or taken, so the library calls it '{spelt}'"
        problems.add(Refusal(Code.LIBRARY_DIFFERS, message, "Rename it, to have one name on all targets."), at)
    if root.category == "block" and isinstance(lowered.entry.root, EntryKey):
        message = f"on {target.name}, {root.name} is a function block, whose output `result` is its value"
        remedy = (
            "Declare an instance of it. To keep it a function, give it only single values, and no guard in a helper."
        )
        problems.add(Refusal(Code.LIBRARY_DIFFERS, message, remedy), root.position)
    if lowered.retains and target.retained_in_blocks:
        message = f"{root.name} has retained fields, and {target.retained_in_blocks}"
        remedy = "Keep such values in the caller, and pass them in and out."
        problems.add(Refusal(Code.LIBRARY_DIFFERS, message, remedy), root.position)
    return problems.warnings
