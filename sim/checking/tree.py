"""Defines the typed tree, in which names have become places in memory and every conversion is written out."""

from __future__ import annotations

from collections.abc import Callable

from msgspec import Struct, field, structs

from plcgen.frozen import replace
from plcgen.sim.datatypes import BOOL, BYTE, DataType, Elementary, Field, Record
from plcgen.sim.diagnostics import Position, Refusal
from plcgen.sim.reading import syntax

VOID = Record("no value")


class Value(Struct):
    type: DataType

    @property
    def scalar(self) -> Elementary:
        assert isinstance(self.type, Elementary)
        return self.type


class Const(Value):
    value: int | float | str


class Place(Value, kw_only=True):
    read_only: bool = False
    big_endian: bool = False


class Static(Place):
    offset: int


class Local(Static):
    """A variable of the running call. If its routine can be entered again, each call has its own."""


class Own(Place):
    """A place in the instance whose body is running."""

    offset: int


class Callee(Place):
    """The instance that is being called."""


class Member(Place):
    base: Value
    offset: int


class Element(Place):
    base: Value
    indices: list[Value]
    name: str
    at: Position


class Referent(Place):
    """The place that the address in `slot` points to."""

    slot: Place


class Pointee(Place):
    """What a pointer points to. The part of it that is used must be inside the pointer's variable."""

    pointer: Value
    name: str
    at: Position


class NotCallee(Place):
    """An instance whose input `name` an argument reads. It is a fault if this is the instance that is being called."""

    base: Value
    name: str
    at: Position


class Slice(Place):
    base: Value
    shift: int


class Unary(Value):
    operator: str
    operand: Value
    at: Position


class Binary(Value):
    operator: str
    left: Value
    right: Value
    at: Position
    written: bool = True
    """False for a step of a conversion, which is not an operation of the program's."""


class Compare(Value):
    operator: str
    left: Value
    right: Value


class Convert(Value):
    operand: Value
    at: Position
    written: bool


class Reinterpret(Value):
    """The same bits under another type."""

    operand: Value


class AddressOf(Value):
    """A pointer to a place. It may move about in `variable`, or if that is not known, in the program's memory."""

    place: Value
    variable: Static | Own | None


class Then(Value):
    """A value that some steps come before."""

    steps: list[Assign | Evaluate]
    result: Value


class Intrinsic(Value):
    """A standard function that is compiled in line."""

    name: str
    arguments: list[Value]
    at: Position


class Hosted(Value):
    """A standard function that Python computes: see running/host.py."""

    name: str
    arguments: list[Value]
    at: Position


class Call(Value):
    routine: Routine
    instance: Value | None
    at: Position
    enable: Value | None = None
    before: list[Assign] = field(default_factory=list)
    inputs: list[tuple[Field, Value]] = field(default_factory=list)
    after: list[Assign] = field(default_factory=list)
    written: bool = True
    """False for a call that the checker adds."""


class Statement(Struct):
    at: Position


class Assign(Statement):
    target: Place
    value: Value


class Evaluate(Statement):
    value: Value


class If(Statement):
    branches: list[tuple[Position, Value, list[Statement]]]
    otherwise: list[Statement]


class Case(Statement):
    selector: Value
    arms: list[tuple[list[tuple[int, int]], list[Statement]]]
    otherwise: list[Statement]


class For(Statement):
    counter: Place
    first: Value
    last: Value
    step: Value
    body: list[Statement]
    owns_counter: bool
    """Nothing but the loop itself can write the counter."""
    runs_to_end: bool
    """Nothing leaves the loop early."""


class Loop(Statement):
    condition: Value
    condition_at: Position
    body: list[Statement]
    is_repeat: bool


class Jump(Statement):
    keyword: str
    label: str


class Label(Statement):
    name: str


class Stop(Statement):
    """A fault."""

    cause: str


class Routine(Struct, eq=False):
    """A POU, an action or a method. Temporaries, and all variables of a function or a method, have fixed places."""

    name: str
    pou: syntax.Pou
    read_body: Callable[[], list[syntax.Statement]]
    record: Record
    declared: dict[str, syntax.Variable]
    temporaries: list[tuple[Field, bytes]] = field(default_factory=list)
    """Each call sets these variables to these bytes again."""
    defaults: dict[str, bytes] = field(default_factory=dict)
    """These are the values of a function's inputs in calls that leave them out."""
    result: Field | None = None
    actions: dict[str, Routine] = field(default_factory=dict)
    enumerations: dict[str, Elementary] = field(default_factory=dict)
    """The enumerations that its variables have, by member."""
    parameters: list[Field] = field(default_factory=list)
    body: list[Statement] | None = None
    has_labels: bool = False
    refusals: list[Refusal] = field(default_factory=list)
    calls: dict[Routine, Position] = field(default_factory=dict)
    mentions: dict[int, dict[str, Static | Own]] = field(default_factory=dict)
    """By line, the elementary variables that a fault there should show."""
    block: Routine | None = None
    """The block or program on whose instance it runs. That may be itself."""
    parents: list[Routine] = field(default_factory=list)
    """The block that it extends, and the interfaces that it extends or implements."""
    starts: list[tuple[syntax.Variable, Field]] = field(default_factory=list)
    """Before its body, it computes the start values of these variables, and calls their FB_init."""
    ends: list[Field] = field(default_factory=list)
    """After its body, it calls the FB_exit of these. Those calls are `ending`."""
    ending: list[Statement] = field(default_factory=list)
    creates: set[Record] = field(default_factory=set)
    """It makes these with __NEW."""
    is_dispatcher: bool = False
    is_reentrant: bool = False
    """It can be called while it is running, as a method can through another instance."""
    survives_faults: bool = False
    """A fault in one of its calls fails a unit test, and it goes on."""

    def runs_on(self, instance: Value | None) -> bool:
        """Tells whether a value is THIS^ or SUPER^."""
        own = self.block.record if self.block else self.record
        return (
            isinstance(instance, Own) and not instance.offset and (own is instance.type or own.extends(instance.type))
        )

    def has_local(self, variable: Field) -> bool:
        """Tells whether a variable lasts for one call. A block's VAR_TEMP is shared with its actions, if it has any."""
        declared = self.declared.get(variable.name.upper())
        if self.record.fields.get(variable.name.upper()) is not variable or self.actions or not variable.absolute:
            return False
        is_kept = declared and (
            isinstance(declared.location, syntax.Address)
            or declared.kept_by
            or (declared.constant and declared.section == "static")
        )
        return not is_kept

    @property
    def lineage(self) -> list[Routine]:
        """Lists itself, and then all that it inherits from, the nearest first."""
        found = [self]
        for each in found:  # which grows
            found += [new for new in each.parents if new.pou.keyword == self.pou.keyword and new not in found]
        return found

    @property
    def is_library(self) -> bool:
        return self.pou.at.source.is_library

    @property
    def is_action(self) -> bool:
        return self.read_body is not self.pou.read_body

    @property
    def is_function(self) -> bool:
        """Tells whether its variables last for one call, as those of a method do too."""
        return self.pou.keyword in ("FUNCTION", "METHOD")

    @property
    def is_method(self) -> bool:
        return self.pou.keyword == "METHOD"


def parts(value: Value) -> list[Value]:
    """Lists a value and those that it is made of, apart from the arguments of calls."""
    found = [value]
    for part in found:  # which grows
        for held in structs.astuple(part):
            found += [each for each in (held if isinstance(held, list) else [held]) if isinstance(each, Value)]
    return found


def member(base: Value, datatype: DataType, offset: int, read_only: bool = False) -> Place:
    """Returns the place at an offset in another."""
    read_only = read_only or not isinstance(base, Place) or base.read_only
    big_endian = isinstance(base, Place) and base.big_endian
    if isinstance(base, Static | Own):
        return type(base)(datatype, base.offset + offset, read_only=read_only, big_endian=big_endian)
    return Member(datatype, base, offset, read_only=read_only, big_endian=big_endian)


def local(variable: Field) -> Place:
    """Returns where the running call has a variable with a fixed place."""
    return Local(variable.type, variable.offset, read_only=variable.constant)


def storage(base: Value | None, variable: Field) -> Place:
    """Returns where a field is stored, or where its address is if it is passed by reference."""
    if variable.bit is not None:
        byte = storage(base, replace(variable, type=BYTE, bit=None, big_endian=False))
        return Slice(BOOL, byte, variable.bit, read_only=byte.read_only)
    if base is not None and not variable.absolute:
        return member(base, variable.type, variable.offset, variable.constant)
    return Static(variable.type, variable.offset, read_only=variable.constant, big_endian=variable.big_endian)
