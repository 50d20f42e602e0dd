"""The IR's expressions, statements and program units. Nodes are frozen, and keep their Python positions."""

from __future__ import annotations

from collections.abc import Callable
from enum import Enum, auto
from functools import cache
from operator import attrgetter
from typing import ClassVar, Literal, NamedTuple, TypeAlias

from msgspec import Struct

from plcgen.datatypes import (
    BIT_STRINGS,
    INTEGERS,
    REALS,
    BitsType,
    BlockType,
    BoolType,
    DataType,
    EnumType,
    IntType,
    RealType,
    ScalarType,
    StructType,
    TextType,
)
from plcgen.declarations import declared_type
from plcgen.generator.ir.intervals import Interval
from plcgen.generator.ir.names import Added, FunctionKey, Local, Name, NativeEnum, text_of, vendor_type
from plcgen.generator.ir.operators import Intrinsic, Op, UnaryOp
from plcgen.timing import CLOCK_PERIOD, LONGEST_SCAN
from plcgen.wall_clock import DateTime

BOOL = BoolType()
INT, DINT, LINT, UINT, UDINT, ULINT = (INTEGERS[name] for name in ("INT", "DINT", "LINT", "UINT", "UDINT", "ULINT"))
WORD, DWORD, LWORD = (BIT_STRINGS[name] for name in ("WORD", "DWORD", "LWORD"))
REAL, LREAL = REALS["REAL"], REALS["LREAL"]
SCALARS = (BoolType, IntType, RealType, BitsType, EnumType)


class Position(NamedTuple):
    file: str
    line: int
    column: int


class InPython(Enum):
    """What the front end knows of a value's class under CPython, for analysis/mixed_values.py."""

    INT = auto()  # an int, although its type is a real or a bit string
    FLAG = auto()  # an IntFlag, although its type is an integer
    CONVERTED = auto()  # of its type's own class, whatever its operands were, as after float()
    SUMMED = auto()  # it goes into a compensated sum(), which treats an int otherwise than a real
    INDEXED = auto()  # it is indexed, so it has to be a bit string


class _Node(Struct, frozen=True):
    """Nodes are equal if their positional fields are. Those that go by keyword are notes on a node."""

    _not_compared: ClassVar[tuple[str, ...]] = ()

    def __eq__(self, other: object) -> bool:
        if type(other) is not type(self):
            return NotImplemented  # so that a `Checked` on the right has its say
        compared = _compared_of(type(self))
        return self is other or compared(self) == compared(other)

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __hash__(self) -> int:
        return hash(_compared_of(type(self))(self))


@cache
def _compared_of(kind: type[_Node]) -> Callable[[_Node], object]:
    return attrgetter(*(name for name in kind.__match_args__ if name not in kind._not_compared))


class _Expression(_Node, frozen=True, kw_only=True):
    """Two expressions are equal if they read the same.

    The analysis sets `bounds`, and `overflow` to the type that may be too small.
    """

    type: DataType
    position: Position | None = None
    bounds: Interval | None = None
    overflow: IntType | RealType | None = None
    in_python: InPython | None = None


class Const(_Expression, frozen=True):
    """`name` is that of the model's constant, if it had one."""

    value: int | float
    name: str = ""

    # Python holds 1, 1.0 and True to be equal. Here they are three constants, whatever their widths.
    def __eq__(self, other: object) -> bool:
        return isinstance(other, Const) and self.value == other.value and _family(self.type) is _family(other.type)

    def __hash__(self) -> int:
        return hash(self.value)


def _family(datatype: DataType) -> type[DataType]:
    return type(datatype) if isinstance(datatype, BoolType | RealType) else IntType


class Var(_Expression, frozen=True):
    name: Name

    @property
    def is_local(self) -> bool:
        return type(self.name) is Local

    def __hash__(self) -> int:  # each lookup of a fact hashes some, and the general method is slower
        return hash(self.name)


class Member(_Expression, frozen=True):
    base: Expr
    name: Name


class Index(_Expression, frozen=True):
    base: Expr
    indices: tuple[Expr, ...]


class Unary(_Expression, frozen=True):
    operator: UnaryOp
    operand: Expr


class Binary(_Expression, frozen=True):
    """If `lazy`, the right side of `and` or `or` must not be computed when the left side decides."""

    operator: Op
    left: Expr
    right: Expr
    lazy: bool = False

    _not_compared: ClassVar[tuple[str, ...]] = ("lazy",)


class Conditional(_Expression, frozen=True):
    test: Expr
    then: Expr
    otherwise: Expr


class Builtin(_Expression, frozen=True):
    function: Intrinsic
    arguments: tuple[Expr, ...]


class Convert(_Expression, frozen=True):
    """Converts `operand` to another type. It keeps the value; a `wrapping` one keeps the low bits."""

    operand: Expr
    to: ScalarType
    wrapping: bool = False


class Call(_Expression, frozen=True):
    """Calls a function. If `is_lookup`, that only picks a constant from a table, and so cannot fault."""

    function: FunctionKey
    arguments: Pins
    is_lookup: bool = False


CheckKind: TypeAlias = Literal[
    "index", "divisor", "shift", "store", "argument", "input", "portable", "finite", "not infinite", "extern", "result",
    "timeout",
    "assert", "empty", "position",
]  # fmt: skip


class Checked(_Expression, frozen=True, eq=False):
    """`operand`, which must be in `required`. The analysis removes it where that is proved; the rest become guards.

    A `portable` check cannot be a guard, because CPython would not stop there. `members` is for enums with gaps.
    """

    operand: Expr
    required: Interval
    kind: CheckKind
    subject: str
    members: tuple[int, ...] = ()

    # A check does not change the value, so what is known of `a[i]` holds whether or not `i` is checked.
    def __eq__(self, other: object) -> bool:
        return self.operand == other

    def __hash__(self) -> int:
        return hash(self.operand)


Expr: TypeAlias = Const | Var | Member | Index | Unary | Binary | Conditional | Builtin | Convert | Call | Checked
Pins: TypeAlias = tuple[tuple[Name, Expr], ...]


class _Statement(_Node, frozen=True, dict=True, kw_only=True):
    position: Position | None = None
    # What walk.own_nodes has found. Most statements outlast many passes, and each pass looks through them.
    known_nodes: ClassVar[tuple[Expr, ...] | None] = None


class Assign(_Statement, frozen=True):
    target: Expr
    value: Expr


class Evaluate(_Statement, frozen=True):
    """Computes `value` for its effects and its checks."""

    value: Expr


class BlockCall(_Statement, frozen=True):
    instance: Expr
    inputs: Pins = ()
    outputs: Pins = ()


class If(_Statement, frozen=True):
    test: Expr
    then: Body
    otherwise: Body = ()


class Case(_Statement, frozen=True):
    subject: Expr
    arms: tuple[tuple[tuple[Const, ...], Body], ...]
    otherwise: Body = ()


class For(_Statement, frozen=True):
    """A counted loop. It ends before `stop`, as in Python, until the analysis makes it `inclusive`, as in ST."""

    variable: Var
    start: Expr
    stop: Expr
    step: int
    body: Body
    inclusive: bool = False


class Region(_Statement, frozen=True):
    """An inlined method or a command. A `leave` inside it jumps to its end."""

    name: str
    body: Body


class Jump(_Statement, frozen=True):
    """`leave` is Python's return, from the innermost region or the unit; `return` is ST's, always from the unit."""

    keyword: Literal["break", "continue", "leave", "return"]


class Comment(_Statement, frozen=True):
    """A comment in the generated code. One without text is an empty line."""

    text: str


class Fold(Comment, frozen=True):
    """One with text starts the inlined method `name`, and one without ends it. An editor can fold what lies between.

    Passes treat both as comments. Where one parts them, as removing a jump can, the first is printed as a comment.
    """

    name: str


class Snippet(_Statement, frozen=True):
    """A few lines of a vendor's own calls, from a template."""

    template: str
    values: tuple[tuple[str, int | Name], ...] = ()


Statement: TypeAlias = Assign | Evaluate | BlockCall | If | Case | For | Region | Jump | Comment | Snippet
Body: TypeAlias = tuple[Statement, ...]

Section: TypeAlias = Literal["input", "output", "in_out", "static", "located", "temp", "constant", "global", "external"]
# What an OPC UA client may do. "closed" is not offered, and cannot be written. None leaves it to the vendor.
Access: TypeAlias = Literal["read", "write", "closed", "holder"] | None  # a holder's members have their own


class Variable(Struct, frozen=True):
    """`initial` is a plain value, or None for the type's default. A `global` is written as its `address`."""

    name: Name
    type: DataType
    section: Section
    initial: object = None
    doc: str = ""
    retained: bool = False
    address: str = ""
    position: Position | None = None
    access: Access = None
    persistent: bool = False  # of a retained one: it also outlasts a download

    @property
    def reference(self) -> Var:
        return Var(self.name, type=self.type)


UnitKey: TypeAlias = BlockType | StructType | TextType | NativeEnum | FunctionKey


class Unit(Struct, frozen=True, dict=True):
    """A function block or structure, keyed by its type, or a function or method, keyed by a FunctionKey.

    A method names the fields of its `owner` as that block does, also once they have become its parameters.
    """

    key: UnitKey
    name: str
    category: Literal["block", "function", "program", "structure"]
    variables: tuple[Variable, ...]
    body: Body
    doc: str = ""
    result: Var | None = None
    owner: BlockType | None = None
    position: Position | None = None
    known_callees: ClassVar[list[UnitKey] | None] = None  # see walk.callees


Units: TypeAlias = dict[UnitKey, Unit]

NOW = Var(Added("now"), type=DINT.within(0, CLOCK_PERIOD - 1))
NOW_US = Var(Added("now_us"), type=DINT.within(0, 999))
NOW_WRAPS = Var(Added("now_wraps"), type=NOW.type)
SCAN_TIME = Var(Added("scan_time"), type=DINT.within(0, LONGEST_SCAN))
TEST_SCAN_TIME = Var(Added("test_scan_time"), type=DINT)
FIRST_SCAN = Var(Added("first_scan"), type=BOOL)
DATE_TIME = declared_type(DateTime)
WALL_CLOCK = Var(Added("wall_clock"), type=DATE_TIME)
FAULT = Var(Added("fault"), type=DINT)
COMMAND = Var(Added("command"), type=INT)
REFUSED = Var(Added("refused"), type=BOOL)
REFUSAL = Var(Added("refusal"), type=INT)
RESET = Var(Added("reset"), type=BOOL)
RESTART = Var(Added("restart"), type=BOOL)
CLEAR = Var(Added("clear_fault"), type=BOOL)
RETAINED = Added("retained")

TRUE, FALSE = Const(True, type=BOOL), Const(False, type=BOOL)
TIME = vendor_type("TIME")


def new_local(name: Name, datatype: DataType) -> Var:
    return Var(Local(text_of(name)), type=datatype)
