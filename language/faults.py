"""What a model declares about faults: the values of its outputs in one, and the inputs that reset it."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from enum import Enum
from typing import Final, get_args

from msgspec import Struct

from plcgen.datatypes import ArrayType, BlockType, DataType, Field, element_of


class _Hold(Enum):
    HOLD = "HOLD"

    def __repr__(self) -> str:
        return "HOLD"


HOLD: Final = _Hold.HOLD
FAULTED: Final = "faulted"  # the output that `isolate=True` adds


class OnFault(Struct, frozen=True, eq=False):  # typing caches equal annotations, and takes 1, 1.0 and True for equal
    """`Out[Annotated[BOOL, OnFault(True)]]` gives the output's value in a fault. `HOLD` keeps the last whole scan's."""

    value: object


class ResetsFault(Struct, frozen=True):
    """`In[Annotated[BOOL, ResetsFault()]]` resets every fault at a rising edge of that input of the program."""


def resets_fault(field: Field) -> bool:
    return any(isinstance(extra, ResetsFault) for extra in get_args(field.annotation))


def is_isolated(datatype: DataType) -> bool:
    return isinstance(datatype, BlockType) and getattr(datatype.origin, "_is_isolated", False)


def has_isolation(datatype: DataType) -> bool:
    """Whether this is an isolated block or has one inside, or is an array of such blocks."""
    held = element_of(datatype)
    return isinstance(held, BlockType) and (is_isolated(held) or any(has_isolation(f.type) for f in held.fields))


def elements_with_isolation(block: BlockType) -> Iterator[tuple[str, Field, tuple[int, ...]]]:
    """Yields the name, field and indices of each instance in the block that is isolated or has one inside."""
    for field in (each for each in block.fields if has_isolation(each.type)):
        shape = field.type.shape if isinstance(field.type, ArrayType) else ()
        for indices in itertools.product(*map(range, shape)):
            yield f"{field.name}{list(indices) if indices else ''}", field, indices


def isolated_paths(block: BlockType) -> Iterator[str]:
    """Yields the path of each isolated instance inside the block, such as `lines[1].pump`."""
    for name, field, _ in elements_with_isolation(block):
        held = element_of(field.type)
        assert isinstance(held, BlockType)
        if is_isolated(held):
            yield name
        yield from (f"{name}.{inner}" for inner in isolated_paths(held))
