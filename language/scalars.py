"""The number types and the markers that a model writes in its annotations."""

from __future__ import annotations

from typing import Annotated, Final, TypeAlias, TypeVar, get_args

from msgspec import Struct

from plcgen.datatypes import INTEGERS, REALS, IntType

BOOL: TypeAlias = bool
SINT = Annotated[int, INTEGERS["SINT"]]
INT = Annotated[int, INTEGERS["INT"]]
DINT = Annotated[int, INTEGERS["DINT"]]
LINT = Annotated[int, INTEGERS["LINT"]]
USINT = Annotated[int, INTEGERS["USINT"]]
UINT = Annotated[int, INTEGERS["UINT"]]
UDINT = Annotated[int, INTEGERS["UDINT"]]
ULINT = Annotated[int, INTEGERS["ULINT"]]
REAL = Annotated[float, REALS["REAL"]]
LREAL = Annotated[float, REALS["LREAL"]]


class Milliseconds(Struct, frozen=True):
    """The metadata that tells TIME from DINT. At existing code, and with --native, that is the target's TIME."""


# Time is whole milliseconds in a DINT: the targets disagree about arithmetic on their own TIME.
TIME = Annotated[int, INTEGERS["DINT"], Milliseconds()]
MILLISECOND: Final = 1
SECOND: Final = 1000
MINUTE: Final = 60 * SECOND
HOUR: Final = 60 * MINUTE


class Role(Struct, frozen=True):
    """The metadata that `In`, `Out`, `Retain` and `Setting` add to a field's type."""

    name: str


_T = TypeVar("_T")
In = Annotated[_T, Role("in")]
Out = Annotated[_T, Role("out")]
Retain = Annotated[_T, Role("retain")]
Setting = Annotated[_T, Role("setting")]


class Text(Struct, frozen=True):
    """`Annotated[str, Text(32)]` holds up to 32 bytes of UTF-8."""

    size: int


class Size(Struct, frozen=True):
    """`Annotated[Array[INT], Size(8)]` gives the length of an array that a command takes."""

    length: int


class At:
    """Binds an input or output of the program: `In[Annotated[BOOL, At("%IX0.0")]]`, one address for each element.

    A keyword gives the addresses for one target: `At("%IW0", s7="%IW64")`.
    """

    def __init__(self, *addresses: str, **by_target: str | tuple[str, ...]) -> None:
        special = ((name, (given,) if isinstance(given, str) else tuple(given)) for name, given in by_target.items())
        self.addresses = (("", addresses), *special)


def wrap(kind: object, value: int) -> int:
    """Wraps `value` into an integer type, as two's complement hardware does: `wrap(INT, 40000)` is -25536."""
    whole = next((part for part in get_args(kind) if isinstance(part, IntType)), None)
    if whole is None:
        raise TypeError("wrap() takes an integer type first, such as INT or UDINT")
    return (value - whole.low) % (1 << whole.bits) + whole.low
