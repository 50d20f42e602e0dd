"""The state of one function's translation, which every part of the front end is given."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import pairwise
from typing import Any, Protocol

from msgspec import Struct, field

from plcgen.datatypes import BlockType, DataType, StructType
from plcgen.declarations import DeclarationError
from plcgen.frozen import replace
from plcgen.generator.diagnostics import Code, Problems, Refusal
from plcgen.generator.frontend import classes, limits, operators, places
from plcgen.generator.frontend.aliases import Aliases
from plcgen.generator.frontend.scope import Growing, Made, Meaning, Row, Scope, Self, Several, Static, local_type
from plcgen.generator.frontend.sources import Definition, Sources
from plcgen.generator.frontend.unsupported import unsupported_value
from plcgen.generator.ir import nodes as ir
from plcgen.generator.ir.build import all_of, any_of
from plcgen.generator.ir.effects import Effects
from plcgen.generator.ir.names import Name
from plcgen.generator.ir.operators import Op

_KEPT = (ast.Compare, ast.Call, ast.ListComp)


class ModelTranslator(Protocol):
    """What one function needs of the whole model's translation. `Translator` in units.py provides it."""

    sources: Sources
    problems: Problems
    units: ir.Units
    effects: Effects
    tables: dict[object, ir.Unit]
    refused_fields: set[str]
    refusals: dict[str, int]

    def function(
        self, function: Any, receiver: DataType | None, given: dict[str, DataType], aliases: Aliases
    ) -> ir.Unit: ...

    def abort_of(self, owner: BlockType, sequence: str) -> ir.Body: ...

    def structure(self, datatype: StructType, at: ir.Position) -> None: ...


class _Blame(Struct):
    """This is a class because every expression enters one, and `contextmanager` takes three times as long."""

    context: Context
    node: ast.AST

    def __enter__(self) -> None:
        pass

    def __exit__(self, _: object, error: BaseException | None, __: object) -> None:
        if error is None:
            return
        if isinstance(error, Refusal):
            error.position = error.position or self.context.position(self.node)
        elif isinstance(error, DeclarationError):
            raise Refusal(Code.DECLARATION, error.cause, error.remedy, self.context.position(self.node)) from None


class Context(Struct):
    """Translates the parts of a construct, and collects the statements that are made.

    `owner` is the block whose method this is, and `inputs` are the variables that it must not write.
    `out` is the body being made, and `at` the position of the statement being translated.
    `constants` are the locals that hold a copy of a constant structure, and so must not change.
    """

    translator: ModelTranslator
    source: Definition
    scope: Scope
    owner: BlockType | None
    inputs: set[Name]
    meaning_of: Callable[[Context, ast.expr], Meaning]
    at: ir.Position
    out: list[ir.Statement] = field(default_factory=list)
    parameters: list[ir.Var] = field(default_factory=list)
    constants: set[Name] = field(default_factory=set)
    growing: list[tuple[Growing, ir.Position]] = field(default_factory=list)
    _translated: dict[ast.expr, Meaning] = field(default_factory=dict)

    @property
    def effects(self) -> Effects:
        return self.translator.effects

    def position(self, node: ast.AST) -> ir.Position:
        return self.source.file.position(node)

    def emit(self, statement: ir.Statement) -> None:
        self.out.append(replace(statement, position=self.at))

    @contextmanager
    def apart(self) -> Iterator[list[ir.Statement]]:
        """Collects what is emitted meanwhile, and leaves it out of the body that is being made."""
        outer, self.out = self.out, []
        try:
            yield self.out
        finally:
            self.out = outer

    @contextmanager
    def shadowing(self, names: set[str]) -> Iterator[None]:
        """Encloses a comprehension or a lambda. If it is translated again, its `names` stand for new locals."""
        outer, self._translated = self._translated, {}
        try:
            with self.scope.shadowing(names):
                yield
        finally:
            self._translated = outer

    def run(self, made: Made, *, at_once: bool = False) -> Meaning:
        """Emits the statements, and gives the value. `at_once` says that it is copied before anything can change."""
        if made.is_borrowed and not at_once:
            message = "in Python this result is a second name for a field, a parameter or a constant, and no copy"
            remedy = "Return its index, or a new structure. As it is, it can be assigned to a field, or read."
            raise Refusal(Code.ALIAS, message, remedy)
        self.out += made.body
        return made.value

    def fetch(self, value: ir.Expr, name: str) -> ir.Assign:
        """Gives the statement that computes a scalar into a new local."""
        local = ir.new_local(name, local_type(value.type))
        return ir.Assign(local, operators.coerced(value, local.type), position=self.at)

    def blaming(self, node: ast.AST) -> _Blame:
        """In a `with`, gives the position of `node` to a refusal that has none yet."""
        return _Blame(self, node)

    def meaning(self, node: ast.expr) -> Meaning:
        """Translates any expression, also one that is no value on a controller, such as a class or `self`."""
        with self.blaming(node):
            meaning = self._translated.get(node) or self.meaning_of(self, node)
            # Some are asked for twice, which would double at each level.
            if type(node) in _KEPT or (isinstance(node, ast.Subscript) and isinstance(node.slice, ast.Slice)):
                self._translated[node] = meaning
            if isinstance(meaning, Static):
                if isinstance(meaning.value, tuple | frozenset):
                    classes.require_plain_constant(meaning.value)
                return meaning
            return limits.within_size(meaning) if isinstance(meaning, ir.Expr) else meaning

    def assume(self, node: ast.expr, meaning: Meaning) -> None:
        """Says what an expression means that has been computed ahead of its statement."""
        self._translated[node] = meaning

    def value(self, node: ast.expr) -> ir.Expr:
        return self.as_value(self.meaning(node), node)

    def as_value(self, meaning: Meaning, node: ast.AST) -> ir.Expr:
        if isinstance(meaning, ir.Var) or (isinstance(meaning, ir.Expr) and meaning.position):
            return meaning
        with self.blaming(node):
            match meaning:
                case Static():
                    known = operators.constant(meaning.value, meaning.name)
                    if known is None:
                        raise unsupported_value(meaning.name or repr(meaning.value), meaning.value)
                    return places.at_position(known, self.position(node))
                case Self():
                    raise Refusal(Code.ALIAS, "a block cannot hand itself on", "Pass the fields, or write a method.")
                case Row():
                    raise Refusal(Code.TYPE, f"this is a whole row of {meaning.name}", "Index it, or unpack it.")
                case Several() | Made(value=Several()):
                    raise Refusal(Code.TYPE, "a tuple cannot be used here", "Index it, or unpack it: `a, b = ...`.")
                case Growing() | Made(value=Growing()):
                    remedy = "Loop over it, index it, or fill it up to a fixed length: `a + [0] * (N - len(a))`."
                    raise Refusal(Code.TYPE, "the length of this list varies", remedy)
                case Made():
                    remedy = "Assign it to a local or a field, on a line of its own."
                    raise Refusal(Code.UNSUPPORTED, "a list or structure cannot be made here", remedy)
            return replace(meaning, position=self.position(node))

    def scalar(self, node: ast.expr) -> ir.Expr:
        return self.as_scalar(self.meaning(node), node)

    def as_scalar(self, meaning: Meaning, node: ast.AST) -> ir.Expr:
        value = self.as_value(meaning, node)
        if not isinstance(value.type, ir.SCALARS):
            raise operators.mismatch("a single value", places.at_position(value, self.position(node)))
        return value

    def integer(self, node: ast.expr) -> ir.Expr:
        with self.blaming(node):
            return operators.integer(self.value(node))

    def indices(self, node: ast.Subscript) -> list[ir.Expr]:
        if isinstance(node.slice, ast.Name) and isinstance(named := self.meaning(node.slice), Several):
            return self.as_indices(named, node.slice)
        return [self.integer(part) for part in (node.slice.elts if isinstance(node.slice, ast.Tuple) else [node.slice])]

    def as_indices(self, meaning: Meaning, node: ast.AST) -> list[ir.Expr]:
        parts = meaning.parts if isinstance(meaning, Several) else (meaning,)
        return [operators.integer(self.as_value(part, node)) for part in parts]

    def text_or_value(self, node: ast.expr) -> ir.Expr | str:
        return self.as_text_or_value(self.meaning(node), node)

    def as_text_or_value(self, meaning: Meaning, node: ast.AST) -> ir.Expr | str:
        if isinstance(meaning, Static) and isinstance(meaning.value, str):
            classes.require_plain_constant(meaning.value)
            return str.__str__(meaning.value)  # str() would give the name of a member of an Enum
        return self.as_value(meaning, node)

    def condition(self, node: ast.expr) -> ir.Expr:
        """Translates an expression of which only the truth matters. There `and` and `or` also take numbers."""
        with self.blaming(node):
            if not isinstance(node, ast.BoolOp):
                meaning = self.meaning(node)
                return operators.truth(meaning.count if isinstance(meaning, Growing) else self.as_value(meaning, node))
            for earlier, choice in pairwise(node.values):
                if isinstance(earlier, ast.Compare) and isinstance(earlier.ops[-1], ast.Eq | ast.NotEq):
                    self._refuse_bare_choice(choice)
            join = all_of if isinstance(node.op, ast.And) else any_of
            return limits.within_size(join(map(self.condition, node.values)))

    def _refuse_bare_choice(self, node: ast.expr) -> None:
        """Refuses the B of `x == A or B`."""
        meaning = self.meaning(node) if isinstance(node, ast.Constant | ast.Attribute) else None
        if isinstance(meaning, Static) and isinstance(meaning.value, int) and not isinstance(meaning.value, bool):
            message = "this constant is tested by itself, and not compared"
            remedy = "Write `x in (A, B)`, or `x not in (A, B)`."
            raise Refusal(Code.COMMON_MISTAKE, message, remedy, self.position(node))

    def called_object(self, node: ast.expr) -> Any:
        """Gives the function or class that `node` calls, if it is a call of something in a module."""
        if not isinstance(node, ast.Call):
            return None
        root = node.func
        while isinstance(root, ast.Attribute):
            root = root.value
        if not isinstance(root, ast.Name) or not isinstance(self.meaning(root), Static):
            return None
        callee = self.meaning(node.func)
        return callee.value if isinstance(callee, Static) else None

    def repeatable(self, value: ir.Expr) -> ir.Expr:
        """Refuses a value with a side effect, where the generated code would compute it more than once."""
        if self.effects.call_writes(value):
            message = "this call changes fields, and here it would have to be made twice"
            raise Refusal(Code.UNSUPPORTED, message, "Put its result in a local first.", value.position)
        return value

    def binary(self, operator: Op, left: ir.Expr, right: ir.Expr, at: ir.Position) -> ir.Expr:
        is_multiplied_out = operator == Op.POWER and operators.is_integral(left)
        return operators.binary(operator, self.repeatable(left) if is_multiplied_out else left, right, at)
