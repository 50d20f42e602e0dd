"""Runs SCL's `view AT variable`, which shows the same bytes as another type.

Those are the bytes of a Siemens block without optimized access: the high byte comes first, BOOLs share bytes, and a
string begins with two lengths. The simulator's memory is laid out otherwise. So the view has a place of its own, and
after each statement that writes one side, the other is made from it through such bytes.
"""

from __future__ import annotations

from collections.abc import Iterator

from msgspec import Struct

from plcgen.sim import datatypes as dt
from plcgen.sim.checking import tree
from plcgen.sim.checking.expressions import Scope
from plcgen.sim.checking.tree import Const, Place, Routine, Value
from plcgen.sim.datatypes import BOOL, BYTE, DINT, Category, DataType, Elementary, Record, Text
from plcgen.sim.diagnostics import Code, Position, Refusal, unsupported
from plcgen.sim.reading import syntax

_WORD_BITS = 16


class _Shared(Struct):
    """A variable and its views, each with the routine that passes its value on to the others."""

    places: list[Place]
    spreads: list[Routine]


class Overlays:
    def __init__(self, scope: Scope, routine: Routine) -> None:
        self.scope, self.routine = scope, routine
        self._groups: list[_Shared] = []

    def prepare(self) -> list[tree.Statement]:
        """Returns what brings the views up to date when a call begins."""
        views: dict[str, list[syntax.Variable]] = {}
        for view in (each for each in self.routine.declared.values() if each.is_overlay):
            assert view.location
            under = self.routine.declared.get(view.location.text.upper())
            if under is None or under.is_overlay or under.name.upper() not in self.routine.record.fields:
                message = f"{view.name} lies over {view.location.text}, which is no variable of {self.routine.name}"
                raise Refusal(Code.DECLARATION, view.at, message, "Name a variable of the same block.")
            views.setdefault(under.name.upper(), []).append(view)
        for key, declared in views.items():
            self._groups.append(self._group([self.routine.declared[key], *declared]))
        return [self._call(group.spreads[0]) for group in self._groups]

    def after_writing(self, written: list[Place]) -> list[tree.Statement]:
        return [
            self._call(spread)
            for group in self._groups
            for place, spread in zip(group.places, group.spreads, strict=True)
            if any(_is_inside(each, place) for each in written)
        ]

    def _call(self, spread: Routine) -> tree.Statement:
        at, instance = spread.pou.at, tree.Own(self.routine.record, 0)
        self.routine.calls.setdefault(spread, at)
        return tree.Evaluate(at, tree.Call(tree.VOID, spread, instance, at, written=False))

    def _group(self, variables: list[syntax.Variable]) -> _Shared:
        at, project = variables[1].at, self.scope.project
        places = [self.scope.own_place(self.routine.record.fields[each.name.upper()]) for each in variables]
        room = _bits(places[0].type, at)
        for view, place in zip(variables, places, strict=True):
            if _bits(place.type, view.at, is_padded=False) > room + -room % 8:
                message = f"{view.name} is larger than {variables[0].name}"
                raise Refusal(Code.DECLARATION, view.at, message, "Make it smaller.")
        content = project.scratch(dt.Array(BYTE, ((0, room // 8 + 1),)), at)
        group = _Shared(places, [])
        for source in places:
            spread = project.declarations.routine_for(self.routine.name, self.routine.record, at)
            writer, reader = _Copier(self.scope, at, is_reading=False), _Copier(self.scope, at, is_reading=True)
            written = [places[0]] if source is places[0] else [places[0], source]  # a view may cover only a part
            spread.body = [step for each in written for step in writer.copy(each, content, 0)]
            spread.body += [step for each in places if each is not source for step in reader.copy(each, content, 0)]
            group.spreads.append(spread)
        return group


def _is_inside(place: Value, whole: Place) -> bool:
    while isinstance(place, tree.Member | tree.Element | tree.Slice | tree.NotCallee):
        place = place.base
    if isinstance(place, tree.Static | tree.Own) and isinstance(whole, tree.Static | tree.Own):
        return type(place) is type(whole) and 0 <= place.offset - whole.offset < whole.type.size
    return isinstance(place, tree.Referent) and isinstance(whole, tree.Referent) and place.slot == whole.slot


def _alignment(datatype: DataType) -> int:
    return 1 if datatype is BOOL else 8 if isinstance(datatype, Elementary) and datatype.size == 1 else _WORD_BITS


def _members(record: Record, at: Position) -> Iterator[tuple[dt.Field, int, int]]:
    """Yields each member with its first bit, and the bit after it."""
    end = 0
    for member in record.fields.values():
        start = end + -end % _alignment(member.type)
        yield member, start, (end := start + _bits(member.type, at))


def _bits(datatype: DataType, at: Position, is_padded: bool = True) -> int:
    match datatype:
        case Elementary() if datatype.category not in (Category.DATE, Category.DATE_AND_TIME):
            return 1 if datatype is BOOL else datatype.bits
        case Text(wide=False):
            bits = 8 * (datatype.capacity + 2)
        case dt.Array() if datatype.element is not BOOL or len(datatype.bounds) == 1:
            bits = datatype.count * _bits(datatype.element, at)
        case Record(is_block=False):
            bits = max((end for _, _, end in _members(datatype, at)), default=0)
        case _:
            raise unsupported(at, f"overlays with {datatype.name}")
    return bits + -bits % _WORD_BITS if is_padded else bits


class _Copier(Struct):
    """Copies a variable into Siemens' bytes, or reads it from them."""

    scope: Scope
    at: Position
    is_reading: bool

    def copy(self, place: Place, content: Place, bit: int) -> list[tree.Statement]:
        datatype = place.type
        if isinstance(datatype, Record):
            parts = ((tree.storage(place, member), start) for member, start, _ in _members(datatype, self.at))
            return [step for part, start in parts for step in self.copy(part, content, bit + start)]
        if isinstance(datatype, dt.Array):
            return self._array(place, datatype, content, bit)
        if isinstance(datatype, Text):
            return self._text(place, datatype, content, bit // 8)
        raw = tree.member(content, BYTE if datatype is BOOL else datatype, bit // 8)
        raw.big_endian = raw.type.size > 1
        return [self._assign(place, tree.Slice(BOOL, raw, bit % 8) if datatype is BOOL else raw)]

    def _assign(self, place: Place, raw: Place) -> tree.Statement:
        return tree.Assign(self.at, place, raw) if self.is_reading else tree.Assign(self.at, raw, place)

    def _array(self, place: Place, array: dt.Array, content: Place, bit: int) -> list[tree.Statement]:
        if array.element is BOOL:
            elements = (tree.member(place, BOOL, number) for number in range(array.count))
            return [step for number, each in enumerate(elements) for step in self.copy(each, content, bit + number)]
        counter, bounds = self.scope.project.scratch(DINT, self.at), ((0, array.count - 1),)
        row = dt.Array(BYTE, ((1, _bits(array.element, self.at) // 8),))
        element, raw = (
            tree.Element(kind, tree.member(whole, dt.Array(kind, bounds), offset), [counter], "the overlay", self.at)
            for kind, whole, offset in ((array.element, place, 0), (row, content, bit // 8))
        )
        first, last, step = (Const(DINT, each) for each in (0, array.count - 1, 1))
        return [tree.For(self.at, counter, first, last, step, self.copy(element, raw, 0), True, runs_to_end=True)]

    def _text(self, place: Place, text: Text, content: Place, offset: int) -> list[tree.Statement]:
        at, rules, length = self.at, self.scope.rules, tree.member(content, dt.USINT, offset + 1)
        characters = dt.Array(BYTE, ((0, text.capacity - 1),))
        steps = [self._assign(tree.member(place, characters, 0), tree.member(content, characters, offset + 2))]
        if self.is_reading:
            end = tree.Intrinsic(dt.USINT, "MIN", [length, Const(dt.USINT, text.capacity)], at)
            whole = tree.member(place, dt.Array(BYTE, ((0, text.capacity),)), 0)
            return [*steps, tree.Assign(at, tree.Element(BYTE, whole, [end], "the overlay", at), Const(BYTE, 0))]
        counted = rules.convert(tree.Hosted(dt.INT, "LEN", [place], at), dt.USINT, at, written=False)
        capacity = tree.Assign(at, tree.member(content, dt.USINT, offset), Const(dt.USINT, text.capacity))
        return [*steps, capacity, tree.Assign(at, length, counted)]
