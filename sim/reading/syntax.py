"""Defines the syntax tree, which is the same for all dialects and for XML. Names keep their letter case."""

from __future__ import annotations

from collections.abc import Callable
from typing import Literal, TypeAlias

from msgspec import Struct, field

from plcgen.sim.datatypes import Section
from plcgen.sim.diagnostics import Position, Refusal
from plcgen.sim.dialects import DialectName


class Node(Struct):
    at: Position


class Expression(Node):
    pass


class Constant(Expression):
    value: int | float | str
    """Times and dates are in nanoseconds."""
    type_name: str | None = None


class Name(Expression):
    text: str
    scope: Literal["any", "local", "global", "wire", "level"] = "any"
    """SCL marks `#local` and `"global"`. A diagram's wire takes the type of what is first stored in it.
    The level of an edge-triggered input is what its caller gave."""


class Address(Expression):
    text: str


class Member(Expression):
    base: Expression
    name: str


class Index(Expression):
    base: Expression
    indices: list[Expression]


class Slice(Expression):
    base: Expression
    bits: int
    number: int


class Dereference(Expression):
    base: Expression


class PointerTo(Expression):
    """A type, as an argument of __NEW or SIZEOF."""

    target: Expression


class Unary(Expression):
    operator: str
    operand: Expression


class Binary(Expression):
    operator: str
    left: Expression
    right: Expression


class Range(Expression):
    low: Expression
    high: Expression


class Argument(Node):
    name: str | None
    value: Expression
    is_output: bool = False
    negated: bool = False


class Call(Expression):
    callee: Expression
    arguments: list[Argument]
    drawn: bool = False
    """A box of a diagram: its pins are in order, whatever their names."""


class ArrayValue(Expression):
    items: list[Expression]
    """`3(x)`, a repetition, is a call of a constant."""


class StructValue(Expression):
    items: list[Argument]


class Unsupported(Expression):
    """An expression that is read but cannot be run."""

    what: str


class Zero(Expression):
    """The value of all zero bits, in the type of another expression."""

    like: Expression


class Statement(Node):
    pass


class Assignment(Statement):
    targets: list[Expression]
    value: Expression


class Binding(Statement):
    """`reference REF= place`"""

    reference: Expression
    place: Expression


class Evaluation(Statement):
    value: Expression


class Branch(Node):
    condition: Expression
    body: list[Statement]


class If(Statement):
    branches: list[Branch]
    otherwise: list[Statement] | None = None
    terminated: bool = False
    """It was not written as an IF, so no semicolon has to follow."""


class Label(Statement):
    """The values of a CASE arm, or the target of a jump."""

    values: list[Expression]


class Case(Statement):
    selector: Expression
    body: list[Statement]
    otherwise: list[Statement] | None


class For(Statement):
    counter: Expression
    first: Expression
    last: Expression
    step: Expression | None
    body: list[Statement]


class Loop(Statement):
    condition: Expression
    body: list[Statement]
    is_repeat: bool


class Jump(Statement):
    keyword: str
    label: str = ""


class VariableOrCall(Statement):
    """SFC and IL name a variable just as they name an action or an instance. The checker picks the list that fits."""

    name: Expression
    if_variable: list[Statement]
    if_callable: list[Statement]


class Semicolon(Statement):
    pass


class NamedType(Node):
    name: str
    size: Expression | None = None
    """A string's capacity, or a subrange. For a block in an array, it has each element's arguments for FB_init."""
    quoted: bool = False
    arguments: list[Argument] = field(default_factory=list)
    """These are for a block's FB_init."""


class PointerType(Node):
    target: TypeSpec
    is_reference: bool = False


class ArrayType(Node):
    dimensions: list[Range | None]
    element: TypeSpec


class StructType(Node):
    fields: list[Variable]
    is_union: bool = False
    base: TypeSpec | None = None
    """The structure that it EXTENDS."""


class EnumType(Node):
    members: list[tuple[str, Expression | None]]
    base: str | None = None


TypeSpec: TypeAlias = NamedType | PointerType | ArrayType | StructType | EnumType


class Variable(Node):
    name: str
    type: TypeSpec
    initial: Expression | None = None
    location: Address | Name | None = None
    section: Section = "static"
    constant: bool = False
    retain: bool = False
    quoted: bool = False
    shares_line: bool = False
    """Declared as in `a, b : BOOL`."""
    group: int = 0
    """This counts the VAR blocks of its POU. It is -1 for a variable that the reader has added."""
    trigger: Variable | None = None
    """For an R_EDGE or F_EDGE input, the hidden instance whose Q the body sees in its place."""
    kept_by: Literal["instance", "type"] | None = None
    """VAR_INST keeps a method's variable in each instance, and VAR_STAT keeps one for all of them."""
    attributes: dict[str, str] = field(default_factory=dict)

    @property
    def is_overlay(self) -> bool:
        return isinstance(self.location, Name)


Use: TypeAlias = tuple[str, Position]
"""A feature that some vendor refuses, and where it was used."""


class _Annotated(Node, kw_only=True):
    uses: list[Use] = field(default_factory=list)
    attributes: dict[str, str] = field(default_factory=dict)


class Unit(_Annotated):
    name: str


class Pou(Unit):
    keyword: str
    """FUNCTION, FUNCTION_BLOCK, PROGRAM, ORGANIZATION_BLOCK, INTERFACE or METHOD."""
    result: TypeSpec | None
    variables: list[Variable]
    read_body: Callable[[], list[Statement]]
    """XML bodies are parsed only when they are needed."""
    actions: dict[str, Callable[[], list[Statement]]] = field(default_factory=dict)
    methods: dict[str, Pou] = field(default_factory=dict)
    """By upper-case name. A property is one or two methods: see `accessor_key`."""
    extends: list[NamedType] = field(default_factory=list)
    implements: list[NamedType] = field(default_factory=list)
    is_abstract: bool = False


def accessor_key(name: str, accessor: str) -> str:
    """Returns the key of a property's GET or SET among the methods."""
    return f"{name.upper()}.{accessor}"


class TypeDeclaration(Unit):
    type: TypeSpec
    initial: Expression | None


class DataBlock(Unit):
    type: TypeSpec
    retain: bool
    start_values: list[Statement]


class GlobalList(Unit):
    variables: list[Variable]
    configured: list[Variable] = field(default_factory=list)
    """These are from VAR_CONFIG. Each is named by its path."""


class Task(Node):
    name: str
    interval: Expression | None
    priority: int
    event: Expression | None = None
    sets_cycle: bool = True
    """False for a Siemens interrupt, which runs beside a cycle that has no interval."""


class ProgramInstance(Node):
    name: str
    program: str
    task: str | None
    arguments: list[Argument] = field(default_factory=list)


class Configuration(Unit):
    resources: list[str] = field(default_factory=list)
    variables: list[Variable] = field(default_factory=list)
    tasks: list[Task] = field(default_factory=list)
    instances: list[ProgramInstance] = field(default_factory=list)
    configured: list[Variable] = field(default_factory=list)

    def task_of(self, instance: ProgramInstance) -> Task | None:
        return next((task for task in reversed(self.tasks) if task.name.upper() == (instance.task or "").upper()), None)


class Unreadable(Unit):
    """A unit that could not be parsed. It has no name when not even that could be read."""

    keyword: str
    refusal: Refusal


class File(Struct):
    units: list[Unit]
    dialect: DialectName | None
    """The vendor whose syntax it shows."""
    begins_project: bool = False
    """It is a TwinCAT project, whose files follow it. Each project after the first is a library."""


def spelling(expression: Expression, otherwise: str = "...") -> str:
    """Spells a variable as a message names it."""
    match expression:
        case Name(text=text) | Address(text=text):
            return text
        case Member():
            return f"{spelling(expression.base, otherwise)}.{expression.name}"
        case Index():
            return f"{spelling(expression.base, otherwise)}[{', '.join(map(spelling, expression.indices))}]"
        case Dereference():
            return f"{spelling(expression.base, otherwise)}^"
        case Constant():
            return str(expression.value)
    return otherwise
