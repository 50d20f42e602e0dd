"""Finds the tags of a program: its outputs and its settings, under paths such as `pumps[1].run`."""

from __future__ import annotations

import itertools
from collections.abc import Iterator

from msgspec import Struct

from plcgen.datatypes import ArrayType, BlockType, Field, element_of


class Published(Struct, frozen=True):
    """A `field` of the block `owner`. `through` leads there from the program: each field, with its indices."""

    through: tuple[tuple[Field, tuple[int, ...]], ...]
    owner: BlockType
    field: Field

    @property
    def name(self) -> str:
        steps = (f"{field.name}{list(indices) if indices else ''}" for field, indices in self.through)
        return ".".join([*steps, self.field.name])


def published_by(block: BlockType, *, with_outputs: bool = True) -> Iterator[Published]:
    """Yields the tags in the order of declaration. An instance gives its settings, and if it is `Out`, its outputs."""
    for field in block.fields:
        is_output = with_outputs and field.direction == "out"
        if not isinstance(held := element_of(field.type), BlockType):
            if is_output or field.is_setting:
                yield Published((), block, field)
        elif inside := list(published_by(held, with_outputs=is_output)):
            shape = field.type.shape if isinstance(field.type, ArrayType) else ()
            for indices in itertools.product(*map(range, shape)):
                for inner in inside:
                    yield Published(((field, indices), *inner.through), inner.owner, inner.field)
