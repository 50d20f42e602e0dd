"""Finds a model's values in the memory of its generated code."""

from __future__ import annotations

import functools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from plcgen import datatypes as declared
from plcgen.controller.manifest import Manifest
from plcgen.controller.paths import Steps, path_of, steps_of
from plcgen.errors import PlcgenError
from plcgen.frozen import replace
from plcgen.prove.encoding.memory import Memory, Shape, leaves
from plcgen.prove.formulas import integers, reals
from plcgen.prove.formulas.terms import Sort, Term
from plcgen.prove.program import Program
from plcgen.prove.subjects.python_values import Unsupported
from plcgen.sim import datatypes as dt


@dataclass(frozen=True)
class Leaf:
    """A scalar, text or grid. `outside` is the address or the global that it is wired to, if any."""

    name: str
    type: declared.DataType
    retained: bool
    path: str
    logic_path: str
    outside: str | None


class ModelPlaces:
    """`addresses` are those of the fields with `At`."""

    def __init__(self, program: Program, manifest: Manifest, addresses: Mapping[str, Sequence[str]]) -> None:
        self.program = program
        outside = {each.name: each.address for each in manifest.io or ()}
        outside |= manifest.existing.inputs if manifest.existing else {}
        waiting = {name: iter(each) for name, each in addresses.items()}
        self.leaves: dict[Steps, Leaf] = {}
        for variable in manifest.variables:
            for name, path, logic_path in variable.elements():
                steps = steps_of(name)
                wired = next(waiting[str(steps[0])], None) if steps[0] in waiting else outside.get(name)
                self.leaves[steps] = Leaf(name, variable.type, variable.retained, path, logic_path, wired)
        self.shape_of = functools.cache(self._shape_of)

    def _shape_of(self, steps: Steps) -> Shape:
        """A value that is wired to an address is read there, so that the wiring is proved with the logic."""
        if (
            steps not in self.leaves
            and (grid := self.leaves.get(steps[:-3]))
            and isinstance(grid.type, declared.GridType)
        ):
            place, (row, column) = self.program.find(grid.path), map(int, steps[-2:])
            offset, word = leaves(place.type)[row * grid.type.storage.shape[1] + column]
            return Shape.of(place.offset + offset, word)
        if (leaf := self.leaves.get(steps)) is None:
            raise Unsupported(f"{path_of(steps)}, which the generated code does not have")
        place = self.program.find(leaf.path)
        if not isinstance(place.type, dt.Elementary) or place.type.tick_ns not in (0, dt.MILLISECOND_NS):
            raise Unsupported(f"{leaf.name}, which is a {place.type.name} in the generated code")
        shape = Shape.of_field(place)
        if (
            leaf.outside
            and leaf.outside.startswith("%")
            and (wire := self.program.find(leaf.outside)).type.size == shape.size
        ):
            return shape._replace(offset=wire.offset, bit=wire.bit, big_endian=wire.big_endian and shape.size > 1)
        return shape

    def read(self, memory: Memory, steps: Steps) -> Term:
        shape = self.shape_of(steps)
        # Siemens' code reads an address as a word. The same cell is used here, so that the two are one input.
        as_word = shape._replace(sort=Sort.INTEGER, signed=False)
        if shape.sort is Sort.BOOL or shape in memory.cells.variables or as_word not in memory.cells.variables:
            return memory.load(shape)
        word = memory.load(as_word)
        is_integer = shape.sort is Sort.INTEGER
        return integers.wrap(word, 8 * shape.size, shape.signed) if is_integer else reals.from_bits(shape.sort, word)

    def source_of(self, leaf: Leaf) -> dt.Field:
        """Returns the place from which the logic gets an input."""
        return self.program.find(leaf.outside or leaf.path)

    def scalars(self) -> Iterator[tuple[Leaf, Shape]]:
        """Yields each single value, and again for each copy of it."""
        for steps, leaf in self.leaves.items():
            for path in dict.fromkeys((leaf.path, leaf.logic_path)):
                try:
                    place = self.program.find(path)
                    if isinstance(place.type, dt.Elementary):
                        yield replace(leaf, path=path), Shape.of_field(place)
                        yield leaf, self.shape_of(steps)
                except (PlcgenError, Unsupported):
                    continue
