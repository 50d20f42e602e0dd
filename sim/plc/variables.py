"""Finds a model's variables in the generated code, through the manifest."""

from __future__ import annotations

import functools
import math
from collections.abc import Iterator, Sequence
from typing import Any

from msgspec import Struct

from plcgen import manifest as schema
from plcgen.controller import codec
from plcgen.controller.interface import accepted_value
from plcgen.controller.manifest import Manifest
from plcgen.controller.paths import Steps, assemble, descend, field_of, leaves, parts_of, path_of, steps_of
from plcgen.datatypes import DataType, EnumType, GridType, IntType, TextType, register_count
from plcgen.errors import PlcgenError
from plcgen.sim.dialects import DIALECTS
from plcgen.sim.machine import Machine, Variable
from plcgen.sim.running.characters import decode_text, encode_text
from plcgen.values import grid_words, nest

MOST_ELEMENTS = 16_000_000


class Leaf(Struct, dict=True):
    """A scalar, text or grid. A write also goes to the other paths and the address, since they overwrite `path`."""

    machine: Machine
    steps: Steps
    type: DataType
    retained: bool
    path: str
    logic_path: str
    address: str | None = None
    global_path: str | None = None

    @functools.cached_property
    def name(self) -> str:
        return path_of(self.steps)

    @functools.cached_property
    def _variable(self) -> Variable:
        return self.machine.variable(self.path)

    def get(self) -> Any:
        held, datatype = self._variable.get(), self.type
        match datatype:
            case EnumType():
                return codec.member_or_number(datatype, held)
            case TextType() if isinstance(held, str):  # a STRING, whose bytes are UTF-8
                return encode_text(held, wide=False).decode(errors="replace")
            case IntType(name="DINT") if held > datatype.whole.high:  # a negative time in an unsigned TIME
                return held - (1 << datatype.bits)
            case TextType():
                return codec.decode(datatype, _flat(held))
            case GridType():
                return codec.grid_cells(datatype, nest(_flat(held), datatype.storage.shape))
        return held

    def stores(self, value: Any) -> dict[str, Any]:
        """Returns what to write to which paths, to give it this value."""
        paths = filter(None, (self.path, self.logic_path, self.global_path))
        stores = {path: self._stored(value, path) for path in dict.fromkeys(paths)}
        if self.address:  # an address has no type of its own: it takes the bits
            bits = codec.join(codec.encode(self.type, value))
            stores[self.address] = bits & (1 << getattr(self.type, "bits", 16)) - 1
        return stores

    def _stored(self, value: Any, path: str) -> Any:
        match self.type:
            case IntType(name="DINT") if value < 0 and DIALECTS[self.machine.dialect].time_range == "unsigned":
                return value % (1 << 32) if self.machine.variable(path).holds_time else value
            case EnumType():
                return int(value)
            case TextType():
                if isinstance(held := self.machine.variable(path).get(), str):
                    return decode_text(value.encode(), wide=False)
                return _shaped_like(held, codec.encode(self.type, value))
            case GridType():
                return _shaped_like(self._variable.get(), _flat(grid_words(self.type, value)))
        return value


def _flat(nested: Any) -> list[int]:
    return [word for part in nested for word in _flat(part)] if isinstance(nested, list) else [nested]


def _shaped_like(held: Any, words: list[int]) -> Any:
    if not isinstance(held, list):
        return words[0]
    return nest(words, (len(held), len(held[0]))) if isinstance(held[0], list) else words


def require_room(manifest: Manifest) -> None:
    """Refuses a build with more values than the simulator can hold."""
    for variable in manifest.variables:
        if (count := math.prod(variable.shape)) > MOST_ELEMENTS:
            raise PlcgenError(
                f"{manifest.name} is too big for the simulator: {field_of(variable.name)} has {count:,} elements, "
                f"and the limit is {MOST_ELEMENTS:,}. Make its arrays smaller."
            )


class ModelVariables:
    """`variables` are the manifest's own, unless others are given."""

    def __init__(self, machine: Machine, manifest: Manifest, variables: Sequence[schema.Variable] = ()) -> None:
        self._machine, self._manifest, self._variables = machine, manifest, variables or manifest.variables
        self._patterns: dict[str, list[int]] = {}
        for position, variable in enumerate(self._variables):
            self._patterns.setdefault(field_of(variable.name), []).append(position)
        self._listed = {each.name: each.address for each in manifest.io or ()}
        self._by_field: dict[str, list[Leaf]] = {}
        self._found: dict[str, tuple[list[Leaf], Steps]] = {}
        self._awaited: dict[Steps, Any] = {}
        self._has_scanned = False

    @property
    def fields(self) -> list[str]:
        return list(self._patterns)

    def owns(self, path: str) -> bool:
        return field_of(path) in self._patterns

    def all(self) -> Iterator[Leaf]:
        return (leaf for field in self._patterns for leaf in self._leaves_of(field))

    @functools.cached_property
    def retained(self) -> list[Leaf]:
        variables = self._variables
        fields = [field for field, found in self._patterns.items() if any(variables[n].retained for n in found)]
        return [leaf for field in fields for leaf in self._leaves_of(field) if leaf.retained]

    def value_of(self, leaf: Leaf) -> Any:
        if leaf.retained:
            self._take_start_values()
        return self._awaited[leaf.steps] if self._awaited and leaf.steps in self._awaited else leaf.get()

    def read(self, path: str) -> Any:
        """Raises LookupError if the model has no such variable, as `find` and `prepare` do."""
        found, steps = self.find(path)
        whole = assemble({leaf.steps[len(steps) :]: self.value_of(leaf) for leaf in found})
        return descend(whole, steps[len(found[0].steps) :])

    def find(self, path: str) -> tuple[list[Leaf], Steps]:
        """Returns the leaves at or under a path, or the grid of which it is a cell."""
        if path not in self._found:
            steps = steps_of(path)
            candidates = self._leaves_of(str(steps[0]))
            found = [leaf for leaf in candidates if leaf.steps[: len(steps)] == steps[: len(leaf.steps)]]
            if not found:
                raise LookupError(path)
            self._found[path] = found, steps
        return self._found[path]

    def prepare(self, path: str, value: Any) -> dict[str, Any]:
        """Returns the stores that give a variable this value. Raises PlcgenError if any part of it does not fit."""
        found, steps = self.find(path)
        if any(leaf.retained for leaf in found):
            self._take_start_values()
        if any(leaf.steps in self._awaited for leaf in found):
            raise PlcgenError(f"{path} cannot be set yet: the first scan reads it back from storage. Scan once.")
        if cell := steps[len(found[0].steps) :]:
            grid = found[0].get()
            descend(grid, cell)  # raises if there is no such cell
            descend(grid, cell[:-1])[cell[-1]] = value
            parts: dict[Steps, Any] = {(): grid}
        else:
            parts = parts_of(path, value, [leaf.steps[len(steps) :] for leaf in found])
        stores: dict[str, Any] = {}
        for leaf in found:
            stores |= leaf.stores(accepted_value(leaf.name, leaf.type, parts[leaf.steps[len(steps) :]]))
        return stores

    def targets(self, path: str) -> list[str]:
        """Lists everything that `prepare` would write to."""
        places = ((leaf.path, leaf.logic_path, leaf.address, leaf.global_path) for leaf in self.find(path)[0])
        return [each for paths in places for each in paths if each]

    def wire_inputs(self) -> None:
        """Bound inputs start at their initial values, as the model's do."""
        listed = set(map(field_of, self._listed))
        for name, given in self._manifest.inputs.items():
            for leaf in self._leaves_of(name) if given.addresses or name in listed else ():
                self._write(leaf, leaf.get())

    def restart(self, *, is_unsaved: bool = False) -> None:
        """Cycles the power. On OpenPLC a scan stores retained values in registers, and the first reads them back.

        If `is_unsaved`, they have been changed where no scan could store them, and are carried over as they are.
        """
        kept = [(leaf, self.value_of(leaf)) for leaf in self.retained]
        self._machine.restart(cold=is_unsaved)
        self._has_scanned &= not is_unsaved
        self.wire_inputs()
        if not self._has_scanned:
            self._take_start_values()
            for leaf, value in kept:
                self._write(leaf, value)
        elif DIALECTS[self._machine.dialect].retains == "memory words":
            # The manifest gives registers only for the program's own fields, not for those of its blocks.
            self._awaited = {leaf.steps: value for leaf, value in kept}
            for field in self._manifest.retained_registers:
                address = self._manifest.modbus.base + field.address
                value = codec.decode(field.type, self._machine.read_registers(address, register_count(field.type)))
                self._awaited |= {steps: part for steps, _, part in leaves(field.type, value, steps_of(field.name))}

    def cold_restart(self) -> None:
        """Cycles the power, and keeps no retained value."""
        self._machine.restart(cold=True)
        self._awaited, self._has_scanned = {}, False
        self.wire_inputs()
        if start := self._manifest.start_values:  # a cold reset gives the declared values, and not these
            self._machine.write(start.path, start.mark)

    def _take_start_values(self) -> None:
        """Does ahead of the first scan what that would, so that they can be read, and do not replace a write."""
        start = self._manifest.start_values
        if start and not self._has_scanned and self._machine.read(start.path) != start.mark:
            self._machine.write(start.path, start.mark)
            for leaf in (each for each in self.retained if each.name in start.values):
                self._write(leaf, accepted_value(leaf.name, leaf.type, start.values[leaf.name]))

    def _write(self, leaf: Leaf, value: Any) -> None:
        for target, stored in leaf.stores(value).items():
            self._machine.write(target, stored)

    def first_scan_done(self) -> None:
        self._awaited, self._has_scanned = {}, True

    def _leaves_of(self, field: str) -> list[Leaf]:
        if field not in self._by_field:
            variables = [self._variables[position] for position in self._patterns[field]]
            found = [
                Leaf(self._machine, steps_of(name), variable.type, variable.retained, path, logic_path)
                for variable in variables
                for name, path, logic_path in variable.elements()
            ]
            if field in self._manifest.inputs:
                for leaf, address in zip(found, self._manifest.inputs[field].addresses, strict=False):
                    leaf.address = address
                for leaf in found if self._listed else ():
                    leaf.address = self._listed.get(leaf.name, leaf.address)
            if self._manifest.existing:
                for leaf in found:
                    leaf.global_path = self._manifest.existing.inputs.get(leaf.name)
            self._by_field[field] = found
        return self._by_field[field]
