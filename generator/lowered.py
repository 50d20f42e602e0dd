"""A model as one target gets it. Templates know it as `build`."""

from __future__ import annotations

from functools import cached_property
from pathlib import Path

from msgspec import Struct

from plcgen.datatypes import StructType
from plcgen.frozen import replace
from plcgen.generator.bridge.register_map import RegisterMap
from plcgen.generator.checked import CheckedModel
from plcgen.generator.frontend.program import Command
from plcgen.generator.frontend.sources import own_doc
from plcgen.generator.ir.nodes import UnitKey, Units, Variable
from plcgen.generator.options import Options
from plcgen.generator.printing.names import Names
from plcgen.generator.targets.description import File, Part, Target
from plcgen.generator.wiring.memory_words import MemoryWords
from plcgen.generator.wiring.program import WIRING
from plcgen.generator.wiring.symbols import LIST_NAME, Symbol
from plcgen.version import VERSION


class Lowered(Struct, frozen=True, dict=True):
    """`units` holds all that the controller runs, callees first, and `io` the addresses of each bound field."""

    checked: CheckedModel
    target: Target
    options: Options
    build_id: int
    units: Units
    parts: dict[Part, list[UnitKey]]
    names: Names
    registers: RegisterMap
    words: MemoryWords
    retained: StructType | None
    io: dict[str, list[str]]
    symbols: list[Symbol]

    @property
    def name(self) -> str:
        return self.checked.model.name

    @property
    def source(self) -> str:
        return self.checked.model.path.name

    @property
    def description(self) -> str:
        """The docstring of the model's file."""
        return own_doc(self.checked.model.module)

    @cached_property
    def source_names(self) -> list[str]:
        """Relative to the model's folder, so that the output does not depend on where that is."""
        folder = self.checked.model.path.resolve().parent
        paths = (Path(file).resolve() for file in self.checked.files)
        return [path.relative_to(folder).as_posix() if path.is_relative_to(folder) else path.name for path in paths]

    @cached_property
    def model_hash(self) -> str:
        return self.checked.model_hash

    @property
    def version(self) -> str:
        return VERSION

    @property
    def prefix(self) -> str:
        return self.names.prefix

    @property
    def root(self) -> str:
        return self.names.unit(self.checked.root)

    @property
    def wiring(self) -> str:
        return self.names.unit(WIRING)

    @property
    def persistent(self) -> list[Variable]:
        """The wiring's variables that outlast a download."""
        return [each for each in self.units[WIRING].variables if each.persistent]

    @property
    def symbol_list(self) -> str:
        """The name of the tag table or global list."""
        return f"{self.prefix}_{LIST_NAME}"

    def name_of(self, symbol: Symbol) -> str:
        """A symbol in the wiring itself gives way to that program's other variables."""
        return (
            self.names.variable(WIRING, symbol.variable.name) if symbol.variable.section == "located" else symbol.name
        )

    @property
    def base(self) -> int:
        return self.words.base

    @property
    def served_clients(self) -> int:
        return self.options.clients if self.options.modbus else 0

    @property
    def commands(self) -> list[Command]:
        return self.checked.commands

    @property
    def files(self) -> list[tuple[str, File]]:
        needed = (file for file in self.target.files if not file.parts or any(map(self.parts.get, file.parts)))
        needed = (file for file in list(needed) if not file.only_with or getattr(self, file.only_with))
        if not self.options.modbus:
            needed = (replace(file, purpose=file.purpose_without_modbus or file.purpose) for file in list(needed))
        return [(file.path.format(name=self.name, prefix=self.prefix), file) for file in needed]
