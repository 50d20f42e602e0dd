"""`@invariant` and `@assume`: what a model promises, and what it takes for granted. Neither generates code."""

from __future__ import annotations

import inspect
import itertools
from collections.abc import Callable, Iterator
from typing import Any, TypeVar, overload

from msgspec import Struct

from plcgen.datatypes import ArrayType, BlockType, DataType, StructType, element_of
from plcgen.timing import LONGEST_TIME

_Test = TypeVar("_Test", bound=Callable[[Any], bool])
_MARK = "plcgen_property"


class Property(Struct, frozen=True):
    """`within` is in milliseconds."""

    test: Callable[[Any], bool]
    is_assumption: bool = False
    within: int | None = None


@overload
def invariant(test: _Test) -> _Test: ...
@overload
def invariant(*, within: int | None = None) -> Callable[[_Test], _Test]: ...
def invariant(test: _Test | None = None, *, within: int | None = None) -> _Test | Callable[[_Test], _Test]:
    """States that a method is true after every scan. `plcgen prove` proves it, and the `plc` fixture checks it.

    With `within`, it may be false for at most that many milliseconds at a stretch.
    """
    if within is not None and (type(within) is not int or not 0 <= within <= LONGEST_TIME):
        raise TypeError(f"within is a whole number of milliseconds from 0 to {LONGEST_TIME}, and not {within!r}")
    if test is None:
        return lambda test: _marked(test, "invariant", Property(test, within=within))
    return _marked(test, "invariant", Property(test))


def assume(test: _Test) -> _Test:
    """Restricts a proof to the scans for which a method is true.

    It reads the inputs and settings of that scan, and all other fields as the scan before left them.
    """
    return _marked(test, "assume", Property(test, is_assumption=True))


def _marked(test: _Test, decorator: str, mark: Property) -> _Test:
    is_plain = inspect.isfunction(test) and not (inspect.iscoroutinefunction(test) or inspect.isgeneratorfunction(test))
    if not is_plain or len(inspect.signature(test).parameters) != 1:
        raise TypeError(f"@{decorator} goes on a plain method that takes only self and returns a bool")
    if property_of(test) or hasattr(test, "is_command"):
        raise TypeError(f"@{decorator} cannot be combined with @invariant, @assume or @command")
    vars(test)[_MARK] = mark
    return test


def property_of(method: object) -> Property | None:
    mark = getattr(method, _MARK, None)
    return mark if isinstance(mark, Property) else None


class Stated(Struct, frozen=True):
    """A property of one instance. `steps` lead to it from the program: names of fields, and indices."""

    steps: tuple[str | int, ...]
    owner: BlockType | StructType
    name: str
    property: Property


def properties_in(datatype: DataType) -> Iterator[Stated]:
    """Yields the properties of a block or structure, and those of each instance inside it."""
    if not isinstance(datatype, BlockType | StructType) or datatype.origin is None:
        return
    members = {name: found for owner in reversed(datatype.origin.__mro__) for name, found in vars(owner).items()}
    for name, found in members.items():
        if mark := property_of(found.fget if isinstance(found, property) else found):
            yield Stated((), datatype, name, mark)
    for field in datatype.fields:
        inner = list(properties_in(element_of(field.type)))
        shape = field.type.shape if isinstance(field.type, ArrayType) else ()
        for each, index in itertools.product(inner, itertools.product(*map(range, shape)) if inner else ()):
            yield Stated((field.name, *index, *each.steps), each.owner, each.name, each.property)
