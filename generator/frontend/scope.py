"""The names that one function can see, and which of its locals are certain to have a value."""

from __future__ import annotations

import ast
import builtins
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from enum import Enum
from types import CellType
from typing import Any

from msgspec import Struct

from plcgen.datatypes import BlockType, BoolType, DataType, EnumType, IntType, RealType, describe
from plcgen.errors import suggestion
from plcgen.generator.diagnostics import AlreadyReported, Code, Refusal
from plcgen.generator.frontend.sources import nodes_in
from plcgen.generator.frontend.unsupported import IEC_SPELLINGS
from plcgen.generator.ir import nodes as ir
from plcgen.generator.ir.build import element, working_type
from plcgen.generator.ir.overlap import path_of, root_of


class Static(Struct, frozen=True):
    """A Python object that is known while compiling: a constant, a class, a function, a module."""

    value: Any
    name: str


class Self(Struct, frozen=True):
    """The block whose method is being translated. Its fields are plain variables in the IR."""

    type: BlockType


class Row(Struct, frozen=True):
    """The row that `index` picks from a constant tuple of tuples, of structures or of text."""

    rows: tuple[Any, ...]
    name: str
    index: ir.Expr


class Several(Struct, frozen=True):
    """A tuple that is not constant."""

    parts: tuple[Meaning, ...]


class Made(Struct, frozen=True):
    """A new tuple, structure or list. It is in the locals that `value` names, once `body` has run.

    One that `is_borrowed` is only a copy, where Python has a second name for something else.
    """

    body: ir.Body
    value: Meaning
    is_borrowed: bool = False


class Growing(Struct, frozen=True):
    """A list whose length varies: the first `count` rows of the `columns`. With several columns it holds tuples.

    `key` names the expression that makes it.
    """

    columns: tuple[ir.Var, ...]
    count: ir.Var
    key: str

    def at(self, index: ir.Expr) -> Meaning:
        parts = tuple(element(column, index) for column in self.columns)
        return Several(parts) if len(parts) > 1 else parts[0]


Meaning = ir.Expr | Static | Self | Row | Several | Made | Growing


class Binding(Struct, frozen=True, eq=False):
    """What a local name stands for. If it cannot be assigned, `fixed` says what it is, such as "a loop variable".

    A name that `is_owner` was the first for a new list, structure or tuple.
    """

    meaning: Meaning
    is_variable: bool = False
    fixed: str = ""
    is_owner: bool = False


def assigned_names(node: ast.AST) -> set[str]:
    """Gives the names that are bound in `node`, but not those that are a comprehension's own."""
    parts = nodes_in(node)
    inner = {name for part in parts if type(part) is ast.comprehension for name in ast.walk(part.target)}
    return {part.id for part in parts if type(part) is ast.Name and type(part.ctx) is ast.Store and part not in inner}


def local_type(datatype: DataType) -> DataType:
    """Gives the type of a local that takes such a value. It has no range, and is as wide as arithmetic is."""
    if isinstance(datatype, IntType):
        return working_type(datatype)
    return ir.LREAL if isinstance(datatype, RealType) else datatype


def _shared_type(held: DataType, new: DataType) -> DataType | None:
    if held == new or (isinstance(held, IntType) and isinstance(new, BoolType)):
        return held
    if not all(isinstance(datatype, IntType | EnumType | RealType) for datatype in (held, new)):
        return None
    return ir.LREAL if ir.LREAL in (held, new) else working_type(held, new)


def _shape_of(meaning: Meaning) -> object:
    if isinstance(meaning, Several):
        return tuple(map(_shape_of, meaning.parts))
    return local_type(meaning.type) if isinstance(meaning, ir.Expr) else meaning


class Scope:
    """Looks up names, and follows which locals are assigned on every path (definite assignment).

    A local's type is that of its first value. If a later one needs more, such as a real after an integer, the wider
    type is noted in `wider`, and the caller translates the function again.
    """

    def __init__(self, function: Callable[..., Any], own_names: set[str], wider: dict[str, DataType]) -> None:
        cells = zip(function.__code__.co_freevars, function.__closure__ or (), strict=True)
        self.outer: dict[str, Any] = {name: cell.cell_contents for name, cell in cells if cell != CellType()}
        self.globals = function.__globals__
        self._own_names = own_names
        self.wider = wider
        self._bindings: dict[str, Binding] = {}
        self._refused: set[str] = set()
        self._overwritten: set[Binding] = set()
        self._ended_loops: set[str] = set()
        self._rebound: set[str] = set()
        self.assigned: frozenset[Binding] | None = frozenset()  # None where no path leads
        self._assigned_before_loop: frozenset[Binding] = frozenset()
        self._shadowed: list[dict[str, Binding]] = []  # the names as they were outside each comprehension

    def look_up(self, name: str) -> Meaning:
        binding = self._bindings.get(name)
        if binding and self._is_assigned(binding):
            return binding.meaning
        if name in self._refused:
            raise AlreadyReported
        if name in self._ended_loops:
            message = f"the loop variable '{name}' is read after its loop, where targets differ"
            raise Refusal(Code.UNASSIGNED, message, "Copy it into another local inside the loop.")
        if binding in self._overwritten:
            message = f"'{name}' is another name for a field that has been assigned since, so it would need a copy here"
            raise Refusal(Code.ALIAS, message, "Keep the old value in a spare field of the same type.")
        if binding and not binding.is_variable and not (binding.is_owner and name not in self._rebound):
            message = f"'{name}' can stand for different things here"
            raise Refusal(Code.ALIAS, message, "Choose an index in the branches, and name the element afterwards.")
        if name in self._own_names:
            raise Refusal(Code.UNASSIGNED, f"'{name}' may have no value here", "Give it one on every path before this.")
        for namespace in (self.outer, self.globals, vars(builtins)):
            if name in namespace:
                return Static(namespace[name], name)
        known = [*self._bindings, *(each for each in self.globals if not each.startswith("_"))]
        raise Refusal(Code.UNKNOWN_NAME, f"'{name}' is not defined", self._nearest(name, known))

    def _nearest(self, name: str, known: list[str]) -> str:
        for own_name, binding in self._bindings.items():
            if isinstance(binding.meaning, Self) and any(field.name == name for field in binding.meaning.type.fields):
                return f"Did you mean '{own_name}.{name}'?"
        for owner, value in self.globals.items():
            if isinstance(value, type) and issubclass(value, Enum) and name in value.__members__:
                return f"Did you mean '{owner}.{name}'?"
        if python := IEC_SPELLINGS.get("_TO_" if "_TO_" in name else name.upper()):
            return f"In Python, write {python}."
        return suggestion(name, known, otherwise="Define or import it.")

    def _is_assigned(self, binding: Binding) -> bool:
        return self.assigned is None or binding in self.assigned

    def _check_assignable(self, name: str) -> Binding | None:
        binding = self._bindings.get(name)
        if binding and binding.fixed:
            remedy = "Use another name. To change an element, assign it by its index: `self.a[i] = ...`."
            raise Refusal(Code.LOOP, f"'{name}' is {binding.fixed}, which cannot be assigned", remedy)
        return binding

    def bind(self, name: str, binding: Binding) -> None:
        if (old := self._check_assignable(name)) and old in self._assigned_before_loop:
            message = f"'{name}' would stand for something else in the next pass of the loop"
            raise Refusal(Code.ALIAS, message, "Use another name.")
        self._rebound.update([name] if old else [])
        self._bindings[name] = binding
        self._ended_loops.discard(name)
        self._mark(binding)

    def _mark(self, binding: Binding) -> None:
        if self.assigned is not None:
            self.assigned |= {binding}

    def variable(self, name: str, datatype: DataType) -> ir.Var:
        """Gives the local that takes a value of this type, and counts it as assigned from here on."""
        datatype = local_type(datatype)
        binding = self._check_assignable(name)
        if binding and binding.is_variable and isinstance(binding.meaning, ir.Var):
            held = binding.meaning
            if shared := _shared_type(held.type, datatype):
                if shared != held.type:
                    self.wider[name] = shared
                self._mark(binding)
                return held
            if self._is_assigned(binding):
                message = f"'{name}' holds {describe(held.type)}, and cannot also hold {describe(datatype)}"
                raise Refusal(Code.TYPE, message, "Use another name, or convert the value.")
        local = ir.new_local(name, _shared_type(self.wider.get(name, datatype), datatype) or datatype)
        self.bind(name, Binding(local, is_variable=True))
        return local

    def widen(self, key: str, datatype: DataType) -> DataType:
        """Notes that a growing list takes a value of this type, and gives the type of its elements."""
        held = self.wider.get(key, local_type(datatype))
        self.wider[key] = _shared_type(held, local_type(datatype)) or held
        return self.wider[key]

    def replaceable(self, name: str, value: Meaning) -> Meaning | None:
        """Gives the locals in which `name` holds a list, structure or tuple, if they can take this one in its place.

        They can if no other name leads to them. The name then counts as assigned from here on.
        """
        binding = self._check_assignable(name)
        if not binding or not binding.is_owner or _shape_of(binding.meaning) != _shape_of(value):
            return None
        others = (each.meaning for each in self._bindings.values() if each is not binding)
        if any(isinstance(other, ir.Expr) and root_of(other) == binding.meaning for other in others):
            return None
        self._mark(binding)
        return binding.meaning

    @contextmanager
    def shadowing(self, names: set[str]) -> Iterator[None]:
        """Encloses a comprehension or a lambda, whose `names` are its own."""
        if not names:
            yield
            return
        before = self._own_names, self._ended_loops, self.assigned
        self._shadowed.append(self._bindings)
        self._bindings = {name: binding for name, binding in self._bindings.items() if name not in names}
        self._own_names, self._ended_loops = self._own_names | names, self._ended_loops - names
        try:
            yield
        finally:
            self._bindings = self._shadowed.pop()
            self._own_names, self._ended_loops, self.assigned = before

    @contextmanager
    def outside_comprehension(self) -> Iterator[None]:
        """Encloses what stands beside a comprehension in the text, although it runs inside its loop."""
        inner, self._bindings = self._bindings, dict(self._shadowed[-1]) if self._shadowed else self._bindings
        try:
            yield
        finally:
            self._bindings = inner

    def overwrite(self, place: ir.Expr) -> None:
        """Ends the locals that name a part of `place`: a reader expects the old value, and they would show the new."""
        path = path_of(place)
        for binding in self._bindings.values():
            if isinstance(binding.meaning, ir.Expr) and not binding.fixed and self.assigned is not None:
                if root_of(binding.meaning) == root_of(place) and path_of(binding.meaning)[: len(path)] == path:
                    self._overwritten.add(binding)
                    self.assigned -= {binding}

    def meanings(self) -> list[Meaning]:
        return [binding.meaning for binding in self._bindings.values()]

    @property
    def is_in_comprehension(self) -> bool:
        return bool(self._shadowed)

    def is_named(self, local: ir.Expr) -> bool:
        return any(
            isinstance(each.meaning, ir.Expr) and root_of(each.meaning) == local for each in self._bindings.values()
        )

    def is_loop_variable(self, expression: ir.Expr) -> bool:
        return any(binding.fixed and binding.meaning == expression for binding in self._bindings.values())

    @contextmanager
    def loop(self, names: set[str]) -> Iterator[None]:
        """Encloses the body of a loop over `names`. It may not run, so what it assigns is unassigned afterwards."""
        before, outer = self.assigned, self._assigned_before_loop
        self._assigned_before_loop = before or frozenset()
        self._assigned_before_loop -= {self._bindings[name] for name in names & self._bindings.keys()} - outer
        try:
            yield
        finally:
            self.assigned, self._assigned_before_loop = before, outer
            for name in names:
                self._bindings.pop(name, None)
            self._ended_loops |= names

    def mark_refused(self, node: ast.AST) -> None:
        """Notes the names that a refused statement would have bound, so that their uses are not reported too."""
        match node:
            case ast.FunctionDef() | ast.ClassDef():
                self._refused.add(node.name)
            case ast.Global() | ast.Nonlocal():
                self._refused.update(node.names)
            case ast.Import() | ast.ImportFrom():
                self._refused.update(each.asname or each.name for each in node.names)
            case _:
                self._refused |= assigned_names(node)

    def merge(self, branches: list[frozenset[Binding] | None]) -> None:
        live = [assigned for assigned in branches if assigned is not None]
        self.assigned = frozenset.intersection(*live) if live else None
