"""Compiles plcgen's own models, with IR that depends on the user's program spliced into them."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Mapping
from typing import Any

from plcgen.blocks import Block
from plcgen.datatypes import BlockType, Field
from plcgen.declarations import declared_type
from plcgen.frozen import replace
from plcgen.generator.frontend.operators import coerced
from plcgen.generator.ir.names import FunctionKey
from plcgen.generator.ir.nodes import Body, Call, Case, Const, Evaluate, Expr, Position, Statement, Units, Var
from plcgen.generator.ir.walk import rewrite_expressions, rewrite_statements
from plcgen.generator.library import Library, new_translator

Arm = tuple[tuple[Const, ...], Body]
SPLICED = Position(__file__, 1, 1)  # the position of IR that comes from no line of Python


def field_of(model: type[Block], name: str) -> Var:
    """Returns the variable that the model knows as `self.<name>`."""
    return next(Var(name, type=field.type) for field in declared_type(model).fields if field.name == name)


class Splicer:
    """A splicer collects the blocks that one build adds to the logic. They share the functions that they call.

    Such a model is a class made by a function, and closes over that function's sizes. Lower-case constants, as those
    are, become literals; upper-case ones keep their names in the generated code. A hook is an empty function. Its
    call is replaced by IR before the proofs run, so that the whole block is proved and costed like a user's.
    """

    def __init__(self, library: Library) -> None:
        self._library, self.translator = library, new_translator()
        self.blocks: list[BlockType] = []

    def block(
        self,
        model: type[Block],
        pins: Iterable[Field],
        *,
        in_outs: Collection[str],
        name: str = "",
        without: Collection[str] = (),
        hooks: Mapping[Callable[[], None], Body] = {},
        arms: Iterable[Arm] = (),
        finish: Callable[[Body], Body] = tuple,
    ) -> BlockType:
        """Adds a block with the model's fields and the `pins`, and returns its type.

        `in_outs` names the fields that are passed by reference, and `without` those that only dead code reads.
        `arms` go ahead of those of the model's `match`. The block has the model's name, unless it is given one.
        `finish` rewrites the whole body once all is in place.
        """
        declared = declared_type(model)
        assert isinstance(declared, BlockType)
        key = replace(declared, name=name or declared.name, fields=(*declared.fields, *pins))
        unit = self.translator.block(key)
        bodies = {self.translator.function(hook, None, {}).key: body for hook, body in hooks.items()}

        def spliced(statement: Statement) -> Body:
            match statement:
                case Evaluate(value=Call(function=function)) if function in bodies:
                    return bodies[function]
                case Case():
                    return (replace(statement, arms=(*arms, *statement.arms)),)
            return (statement,)

        body = finish(rewrite_statements(rewrite_expressions(unit.body, _as_literal), spliced))
        kept = (each for each in unit.variables if each.name not in without)
        variables = tuple(replace(each, section="in_out") if each.name in in_outs else each for each in kept)
        self.translator.units[key] = replace(unit, variables=variables, body=body)
        self.blocks.append(key)
        return key

    def call(self, function: Callable[..., Any], *arguments: Expr) -> Call:
        """Returns the call of a support function on scalars."""
        unit = self.translator.function(function, None, {})
        assert isinstance(unit.key, FunctionKey) and unit.result
        pins = tuple((pin.name, coerced(value, pin.type)) for pin, value in zip(unit.variables, arguments, strict=True))
        return Call(unit.key, pins, type=unit.result.type, position=SPLICED)

    def units(self) -> Units:
        """Proves and lowers the blocks, and returns them with all that they call."""
        return self._library.finish(self.translator, list(self.blocks))


def _as_literal(node: Expr) -> Expr:
    return replace(node, name="") if isinstance(node, Const) and node.name.islower() else node
