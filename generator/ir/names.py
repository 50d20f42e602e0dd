"""The names of variables and functions, and the types that no model declares.

A field of the model is named by its `str`. Whatever the compiler makes has a name or a type of a class of its own, so
that it cannot collide with the user's. printing/names.py gives each its spelling at the end.
"""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import TypeAlias

from msgspec import Struct

from plcgen.datatypes import ArrayType, BlockType, DataType, EnumType, Field, IntType, StructType, TextType
from plcgen.externs import Existing


class Local(Struct, frozen=True, eq=False):
    """A local, a parameter or a result. Each is equal only to itself, so inlining cannot capture one.

    A parameter that is a second name for something has the path of that in `within`: see overlap.py.
    """

    text: str
    within: tuple[Name, ...] = ()


class Added(Struct, frozen=True):
    """A field, pin or constant that the compiler adds. `number` keeps apart those of one unit that read the same."""

    text: str
    number: int = 0


class Kept(Added, frozen=True):
    """A field that the `sequence` of that name keeps from scan to scan, such as a local that lives across a wait."""

    sequence: str = ""


Name: TypeAlias = str | Local | Added


def text_of(name: Name) -> str:
    return name if isinstance(name, str) else name.text


def name_words(sentence: str) -> str:
    """Makes the start of a sentence a part of a constant's name: PUMP_IS_RUNNING of "the pump is running"."""
    words = (word for word in re.findall(r"[^\W_]+", sentence.upper()) if word not in ("THE", "SELF"))
    return "_".join(words)[:40].rstrip("_")


class FunctionKey(Struct, frozen=True, eq=False):
    """Stands for one function. A Python function has several if it is called with arrays of several sizes."""

    text: str


class VendorType(BlockType):
    """A type that the target supplies, such as TON or TIME. It and its pins are spelt as they are given."""


@dataclass(frozen=True)
class AddedBlock(BlockType):
    """A block that the compiler adds. `made_for` keeps apart those of one name."""

    made_for: object = None


@dataclass(frozen=True)
class AddedStruct(StructType):
    """A structure that the compiler adds. `made_for` keeps apart those of one name."""

    made_for: object = None


@dataclass(frozen=True)
class RetainedType(StructType):
    """The structure that holds the retained fields of one block. `number` counts them, callees first."""

    number: int = 0


def vendor_type(name: str) -> VendorType:
    return VendorType(name, ())


class EntryKey(FunctionKey, frozen=True, eq=False):
    """Stands for a function of a library. Its `parameters` can be anything that their types hold."""

    parameters: tuple[tuple[Name, DataType], ...]
    result: DataType | None = None


OUTSIDE = Added("outside")
"""Stands for all that existing code knows. An extern function reads its result from it, and changes it."""


class ExternKey(FunctionKey, frozen=True, eq=False):
    """Stands for a function that the model declares with `@extern`, until lowering calls the real one."""

    existing: Existing
    parameters: tuple[Field, ...]
    result: Field | None


@dataclass(frozen=True)
class ExistingType(VendorType):
    """A block or structure of the existing code. Its fields have the model's names, and `spellings` the real ones."""

    spellings: tuple[tuple[str, str], ...] = ()
    cost_us: float | None = None

    def spelling(self, name: Name) -> str:
        return dict(self.spellings)[text_of(name)]


@dataclass(frozen=True)
class ExistingArray(ArrayType):
    """An array of the existing code, with the first index of each dimension, and the name of its type if it has one."""

    firsts: tuple[int, ...] = ()
    type_name: str = ""


@dataclass(frozen=True)
class ExistingScalar(IntType):
    """A type of the existing code that no model has, such as the target's TIME. It is only converted and compared."""

    is_enumeration: bool = False

    @property
    def whole(self) -> IntType:
        return self


class ExistingFunction(FunctionKey, frozen=True, eq=False):
    """A function of the existing code. It has no unit. `outputs` are the parameters that are passed with `=>`."""

    pins: ExistingType
    outputs: frozenset[str]


class NativeEnum(EnumType):
    """An enumeration that the build declares as a type. It is the key of a unit whose constants are the members."""


class NativeTime(ExistingScalar):
    """The target's TIME, which holds the 32 bits of a model's."""


class NativeString(TextType):
    """The target's STRING of `size` bytes. As a constant, 0 stands for the empty one."""


class EnclosedKey(FunctionKey, frozen=True, eq=False):
    """Stands for the statements that one expression needs: see frontend/enclosing.py."""


class ResultsKey(FunctionKey, frozen=True, eq=False):
    """Stands for a function that gives a tuple, structure or list in its outputs: see frontend/results.py."""

    is_tuple: bool
    is_borrowed: bool


class ListType(ArrayType):
    """A local array, which is a list under CPython. Its elements are as locals are, and an index can be negative."""
