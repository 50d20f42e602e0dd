"""Checks each row of an I/O list against the program, as far as that is the same for every target."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import islice, product
from typing import TypeAlias

from msgspec import Struct

from plcgen.datatypes import BIT_STRINGS, INTEGERS, REALS, ArrayType, BlockType, DataType, Field, StructType, describe
from plcgen.errors import suggestion
from plcgen.externs import global_of
from plcgen.generator.diagnostics import Code, Problems, Refusal
from plcgen.generator.io_list.rows import ADDRESS, COMMENT, NAME, SYMBOL, TYPE, Row, read_rows
from plcgen.generator.ir.build import machine_type
from plcgen.generator.ir.nodes import Position, Unit
from plcgen.generator.targets import TARGETS
from plcgen.generator.targets.addresses import LETTERS, example_address, is_address_for, width_of
from plcgen.published import published_by

Steps: TypeAlias = tuple[str | tuple[int, ...], ...]  # members, and the indices of elements

LONGEST_SYMBOL = 125  # in TIA Portal
MOST_MISTAKES = 50
_MOST_SUGGESTED = 2000
_SPARE = ("", "-", "spare", "reserve", "reserved", "free", "unused")
_STEP = re.compile(r"\.(\w+)|\[(\d{1,9}(?:,\d{1,9})*)\]")
_AREAS = {"I": "I", "E": "I", "Q": "Q", "A": "Q"}
_TYPE_NAMES = {"BOOL", *INTEGERS, *REALS, *BIT_STRINGS}
# Whether it is a bit, and its direction.
_SIGNALS = {"DI": (True, "in"), "DO": (True, "out"), "DQ": (True, "out")}
_SIGNALS |= {"AI": (False, "in"), "AO": (False, "out"), "AQ": (False, "out")}


class Channel(Struct, frozen=True):
    """One value that is wired to an address. `steps` lead to it from the input or tag `pin`, whose field is `field`.

    `addresses` are by target, and under "" for the others.
    """

    row: Row
    pin: str
    field: Field
    steps: Steps
    type: DataType
    addresses: dict[str, str]

    @property
    def name(self) -> str:
        return self.pin + _spelt(self.steps)

    @property
    def symbol(self) -> str:
        return self.row[SYMBOL] or re.sub(r"\W+", "_", self.name).rstrip("_")

    @property
    def comment(self) -> str:
        return self.row[COMMENT]

    @property
    def type_name(self) -> str:
        return describe(machine_type(self.type)).split()[0]


class _Mistake(Exception):
    def __init__(self, column: str, message: str, remedy: str, code: Code = Code.IO_LIST) -> None:
        self.column, self.refusal = column, Refusal(code, message, remedy)


def read_channels(program: Unit, problems: Problems, start: Position) -> list[Channel]:
    """Gives the channels of the program's I/O list, if it has one, and adds each row's first mistake to `problems`."""
    assert isinstance(program.key, BlockType)
    if (path := getattr(program.key.origin, "_io_list", None)) is None:
        return []
    try:
        rows = read_rows(path, problems)
    except Refusal as refusal:
        problems.add(refusal, program.position or start)
        return []
    reader, mistakes = _Reader(program.key), 0
    for row in rows:
        try:
            reader.add(row)
        except _Mistake as mistake:
            problems.report(row.blamed(mistake.column, mistake.refusal))
            if (mistakes := mistakes + 1) == MOST_MISTAKES:
                message = f"the rows after this one were not checked, since there are {mistakes} mistakes"
                problems.report(row.blamed(NAME, Refusal(Code.IO_LIST, message, "Check that this is the right list.")))
                break
    positions = {each.name: each.position for each in program.variables}
    for pin, name in reader.unbound_inputs():
        message = f"the input {name} has no row in {path.name}, so it keeps its initial value"
        remedy = "Give it a row. If other code sets it, write a dash as its address."
        problems.add(Refusal(Code.DOUBTFUL_IO_LIST, message, remedy), positions[pin] or start)
    return reader.channels


class _Reader:
    def __init__(self, program: BlockType) -> None:
        self.channels: list[Channel] = []
        self._program = program
        self._pins = {field.name: field for field in program.fields if field.direction == "in"}
        self._pins |= {each.name: each.field for each in published_by(program) if each.field.direction == "out"}
        self._by_spelling: dict[str, list[str]] = {}
        for name in self._pins:
            self._by_spelling.setdefault(_squeezed(name).casefold(), []).append(name)
        self._names: dict[str, Row] = {}
        self._symbols: dict[str, Row] = {}
        self._addresses: dict[tuple[str, str], Row] = {}

    def add(self, row: Row) -> None:
        given = {target: text for target in ("", *TARGETS) if (text := row[target or ADDRESS])}
        if self._pin_of(row[NAME]) is None and _is_remark(row, bool(given)):
            return
        pin, steps, datatype = self._find(row[NAME])
        field, name = self._pins[pin], pin + _spelt(steps)
        if (first := self._names.setdefault(name, row)) is not row:
            raise _Mistake(NAME, f"{name} is already in {first}", "Remove one of the two rows.")
        if set(given.values()) == {"-"}:
            return
        _check_bindable(name, field, datatype)
        if not given:
            raise _Mistake(ADDRESS, f"{name} has no address", "Give it one, or a dash if it is not wired.")
        addresses = {target: _address(text, target, name, field, datatype) for target, text in given.items()}
        channel = Channel(row, pin, field, steps, datatype, addresses)
        _check_type(channel)
        self._check_symbol(channel)
        for target, address in addresses.items():
            if (first := self._addresses.setdefault((target, address), row)) is not row:
                message = f"{address} is already the address of {first[NAME]}, in {first}"
                raise _Mistake(target or ADDRESS, message, "Give each row an address of its own.", Code.ADDRESS)
        self.channels.append(channel)

    def _pin_of(self, text: str) -> tuple[str, str] | None:
        """Splits a name into an input or tag, and the rest. Letter case counts only where two names differ in it."""
        text = _squeezed(text)
        for end in (len(text), *(found.start() for found in islice(re.finditer(r"[.\[]", text), 200))):
            alike = self._by_spelling.get(text[:end].casefold(), [])
            if len(matches := [each for each in alike if _squeezed(each) == text[:end]] or alike) == 1:
                return matches[0], text[end:]
        return None

    def _find(self, text: str) -> tuple[str, Steps, DataType]:
        if (found := self._pin_of(text)) is None:
            raise self._unknown(text)
        (pin, rest), steps = found, list[str | tuple[int, ...]]()
        datatype = self._pins[pin].type
        while rest:
            step = _STEP.match(rest)
            if step is None or (inner := _step_into(datatype, step)) is None:
                known = _spelt(next(_leaves(self._pins[pin].type)))
                message = f"{pin + _spelt(tuple(steps))} is {describe(datatype)}, and has no {rest.lstrip('.')}"
                raise _Mistake(NAME, message, f"Write a name like {pin}{known}. Indices count from 0.")
            steps.append(inner[0])
            datatype, rest = inner[1], rest[step.end() :]
        return pin, tuple(steps), datatype

    def _unknown(self, text: str) -> _Mistake:
        if not text:
            return _Mistake(NAME, "there is a symbol and an address, but no name", "Name its field, or write 'spare'.")
        root = re.split(r"[.\[]", text)[0]
        if any(field.name == root and field.direction != "out" for field in self._program.fields):
            message = f"{root} is neither an input nor an output of {self._program.name}"
            return _Mistake(NAME, message, "Declare it In or Out.")
        hint = suggestion(text[:200], islice(self._pins, _MOST_SUGGESTED), "Declare it as In or Out, or write 'spare'.")
        return _Mistake(NAME, f"{self._program.name} has no input or output '{text[:200]}'", hint)

    def _check_symbol(self, channel: Channel) -> None:
        symbol = channel.symbol
        if '"' in symbol or len(symbol) > LONGEST_SYMBOL:
            remedy = f"Give it at most {LONGEST_SYMBOL} characters, and no double quote."
            raise _Mistake(SYMBOL, f"the symbol of {channel.name} is not a name that every target takes", remedy)
        if (first := self._symbols.setdefault(symbol.upper(), channel.row)) is not channel.row:
            remedy = "Give each row a symbol of its own. Letter case does not count."
            raise _Mistake(SYMBOL, f"the symbol {symbol} is already in {first}", remedy)

    def unbound_inputs(self) -> Iterator[tuple[str, str]]:
        """Yields each input that the list has forgotten, with its first part that has no row."""
        for pin, field in self._pins.items():
            if field.direction == "in" and not _is_bound(field) and pin not in self._names:
                names = (pin + _spelt(steps) for steps in _leaves(field.type))
                yield from ((pin, name) for name in islice((each for each in names if each not in self._names), 1))


def _is_remark(row: Row, has_address: bool) -> bool:
    """Tells whether a row is a spare channel, or text between the channels, such as "Digital inputs"."""
    if not row[NAME]:
        return not (has_address and row[SYMBOL]) or row[SYMBOL].casefold().rstrip(" _0123456789") in _SPARE
    is_spare = row[NAME].casefold().rstrip(" _0123456789") in _SPARE and not row[NAME].isdecimal()
    return is_spare or not (has_address or row[SYMBOL])


def _squeezed(name: str) -> str:
    return name.replace(" ", "").replace("][", ",")


def _spelt(steps: Steps) -> str:
    return "".join(f".{step}" if isinstance(step, str) else str(list(step)) for step in steps)


def _step_into(datatype: DataType, step: re.Match[str]) -> tuple[str | tuple[int, ...], DataType] | None:
    if isinstance(datatype, StructType) and step[1]:
        exact = [each for each in datatype.fields if each.name == step[1]]
        alike = exact or [each for each in datatype.fields if each.name.casefold() == step[1].casefold()]
        return (alike[0].name, alike[0].type) if len(alike) == 1 else None
    if isinstance(datatype, ArrayType) and step[2]:
        index = tuple(map(int, step[2].split(",")))
        if len(index) == len(datatype.shape) and all(map(int.__lt__, index, datatype.shape)):
            return index, datatype.element
    return None


def _leaves(datatype: DataType) -> Iterator[Steps]:
    if isinstance(datatype, ArrayType):
        yield from (
            (index, *rest) for index in product(*map(range, datatype.shape)) for rest in _leaves(datatype.element)
        )
    elif isinstance(datatype, StructType):
        yield from ((each.name, *rest) for each in datatype.fields for rest in _leaves(each.type))
    else:
        yield ()


def _is_bound(field: Field) -> bool:
    return bool(field.addresses or global_of(field))


def _check_bindable(name: str, field: Field, datatype: DataType) -> None:
    if _is_bound(field):
        raise _Mistake(NAME, f"{name} is also bound in the model", "Remove the row, or its At(...) or Global(...).")
    if isinstance(datatype, ArrayType | StructType):
        remedy = f"Give each of its values a row, such as {name}{_spelt(next(_leaves(datatype)))}."
        raise _Mistake(NAME, f"{name} is {describe(datatype)}, and a row binds one value", remedy)
    if width_of(datatype) not in LETTERS:
        message = f"{name} is {describe(datatype)}, which no address holds"
        raise _Mistake(NAME, message, "Give it a type of at most 32 bits.", Code.ADDRESS)


def _address(text: str, target: str, name: str, field: Field, datatype: DataType) -> str:
    """Also takes what people type: no percent sign, spaces, small letters, and the German E and A for I and Q."""
    found = re.fullmatch(r"%?([IQEA])(X?)([BWD]?)0*(\d.*)", text.replace(" ", "").upper())
    address = f"%{_AREAS[found[1]]}{found[3]}{found[4]}" if found else text
    area, width = "I" if field.direction == "in" else "Q", width_of(datatype)
    if not is_address_for(address, area, width):
        message = f"'{text[:50]}' is not an address for {name}, an {field.direction}put of type {describe(datatype)}"
        raise _Mistake(target or ADDRESS, message, f"Write one like {example_address(area, width)}.", Code.ADDRESS)
    return address


def _check_type(channel: Channel) -> None:
    """Checks a type of IEC 61131-3, or a kind of signal such as DI. Any other text is the user's own note."""
    stated, direction = channel.row[TYPE].upper(), channel.field.direction
    if stated in _SIGNALS:
        agrees = _SIGNALS[stated] == (width_of(channel.type) == 1, direction)
    else:
        agrees = stated not in _TYPE_NAMES or stated == channel.type_name
    if not agrees:
        message = (
            f"the type is {channel.row[TYPE]}, and {channel.name} is an {direction}put of type {channel.type_name}"
        )
        raise _Mistake(TYPE, message, "Change the row, or the field.")
