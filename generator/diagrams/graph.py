"""The diagram itself: networks that run in order, each a tree of boxes. It has no geometry and no dialect of XML.

    coil := request AND NOT tripped;      becomes an AND box with a negated second pin, wired to `coil`

Each statement is one network, and each operation one box, so the order of evaluation is that of the text. A block call
shares the next statement's network only if that statement reads its first output, and nothing else that it changes.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Literal, TypeAlias

from msgspec import Struct

from plcgen.datatypes import BlockType, BoolType, DataType, RealType
from plcgen.frozen import replace
from plcgen.generator.diagrams.alignment import Simple, writes
from plcgen.generator.diagrams.wire_types import is_negative
from plcgen.generator.ir import nodes as ir
from plcgen.generator.ir.build import is_place, machine_type
from plcgen.generator.ir.effects import paths_in
from plcgen.generator.ir.names import text_of
from plcgen.generator.ir.operators import Op, UnaryOp
from plcgen.generator.ir.overlap import Path, any_overlap
from plcgen.generator.ir.walk import operands, own_expressions, rewrite
from plcgen.generator.printing.literals import plain_text
from plcgen.generator.printing.names import Names
from plcgen.generator.printing.structured_text import IEC_NAMES, Printer
from plcgen.generator.targets.description import Dialect

_BOXES = IEC_NAMES | {
    Op.BIT_OR: "OR", Op.BIT_XOR: "XOR", Op.BIT_AND: "AND", Op.SUBTRACT: "SUB", Op.MULTIPLY: "MUL", Op.DIVIDE: "DIV",
    Op.QUOTIENT: "DIV", Op.REMAINDER: "MOD",
}  # fmt: skip
_PINS = {"SEL": ("G", "IN0", "IN1"), "LIMIT": ("MN", "IN", "MX"), "SHL": ("IN", "N"), "SHR": ("IN", "N")}
_TIMER_OUTPUTS = (("Q", "BOOL"), ("ET", "TIME"))


class Pin(Struct, frozen=True):
    name: str
    source: Source
    negated: bool = False
    in_out: bool = False


class Box(Struct, frozen=True):
    """`outputs` holds a name and a type for each. Only the first is ever wired: CODESYS can wire no other."""

    name: str
    call_type: Literal["operator", "function", "functionblock"]
    inputs: tuple[Pin, ...]
    outputs: tuple[tuple[str, str], ...]
    position: ir.Position | None
    instance: str = ""


Source: TypeAlias = Box | str
"""A box, or the text of a variable or a constant."""


class Network(Struct, frozen=True):
    """`target` is empty for a call whose outputs are read later."""

    comment: tuple[str, ...]
    source: Source
    target: str
    position: ir.Position | None


def networks_of(block: ir.Unit, units: ir.Units, names: Names, dialect: Dialect) -> list[Network]:
    """Returns the networks of a block that has been flattened."""
    return _Builder(block, units, names, dialect).networks()


class _Builder:
    def __init__(self, block: ir.Unit, units: ir.Units, names: Names, dialect: Dialect) -> None:
        self._block = block
        self._units = units
        self._names = names
        self._printer = Printer(block, names, replace(dialect, local_prefix=""), lambda *_: "")
        constants = (each for each in block.variables if each.section == "constant")
        self._constants = {(text_of(each.name), each.initial, each.type) for each in constants}
        self._wired: dict[ir.Expr, Source] = {}

    def networks(self) -> list[Network]:
        done: list[Network] = []
        comment: tuple[str, ...] = ()
        output: ir.Expr | None = None
        changed: set[Path] = set()
        for statement in self._block.body:
            if isinstance(statement, ir.Comment):
                comment, output = (*comment, plain_text(statement.text)), None
                continue
            assert isinstance(statement, ir.Assign | ir.BlockCall | ir.Evaluate)
            if output and _can_take(statement, output, changed):
                call = done.pop()
                self._wired, comment = {output: call.source}, call.comment
            else:
                self._wired, changed = {}, set()
            done.append(self._network(statement, comment))
            comment, output = (), self._first_output(statement)
            changed |= writes(statement, self._units)
        return done

    def _first_output(self, statement: Simple) -> ir.Expr | None:
        if not isinstance(statement, ir.BlockCall):
            return None
        callee = statement.instance.type
        variables = self._units[callee].variables if isinstance(callee, BlockType) and callee in self._units else None
        name = "Q" if variables is None else next((each.name for each in variables if each.section == "output"), "")
        return ir.Member(statement.instance, name, type=callee) if name else None

    def _network(self, statement: Simple, comment: tuple[str, ...]) -> Network:
        at = statement.position
        if isinstance(statement, ir.Assign):
            return Network(comment, self._source(statement.value), self._text(statement.target), at)
        if isinstance(statement, ir.Evaluate):
            return Network(comment, self._source(statement.value), "", at)
        callee = statement.instance.type
        assert isinstance(callee, BlockType)
        outputs: tuple[tuple[str, str], ...] = _TIMER_OUTPUTS
        if callee in self._units:
            own = (each for each in self._units[callee].variables if each.section == "output")
            outputs = tuple((self._names.variable(callee, each.name), _type_name(each.type)) for each in own)
        pins, instance = self._named_pins(callee, statement.inputs), self._text(statement.instance)
        return Network(comment, Box(self._names.unit(callee), "functionblock", pins, outputs, at, instance), "", at)

    def _named_pins(self, callee: ir.UnitKey, given: ir.Pins) -> tuple[Pin, ...]:
        """Returns the pins in the order of their declaration, in-outs last."""
        declared = self._units[callee].variables if callee in self._units else ()
        order = {each.name: (each.section == "in_out", number) for number, each in enumerate(declared)}
        return tuple(
            replace(self._pin(self._names.variable(callee, name), value), in_out=order.get(name, (False,))[0])
            for name, value in sorted(given, key=lambda pin: order.get(pin[0], (False, 0)))
        )

    def _is_literal(self, node: ir.Expr) -> bool:
        return isinstance(node, ir.Const) and (node.name, node.value, machine_type(node.type)) not in self._constants

    def _text(self, leaf: ir.Expr, stands_alone: bool = False) -> str:
        """Prints a leaf. A constant that is not declared in this type loses its name, which would be a comment."""
        unnamed = rewrite(
            leaf, lambda node: replace(node, name="") if isinstance(node, ir.Const) and self._is_literal(node) else node
        )
        return self._printer.expression(unnamed, stands_alone=stands_alone)

    def _pin(self, name: str, value: ir.Expr, stands_alone: bool = False) -> Pin:
        if isinstance(value, ir.Unary) and value.operator == UnaryOp.NOT:
            return Pin(name, self._source(value.operand), negated=True)
        return Pin(name, self._source(value, stands_alone))

    def _source(self, node: ir.Expr, stands_alone: bool = False) -> Source:
        match node:
            case ir.Call():
                pins, outputs = self._named_pins(node.function, node.arguments), (("OUT", _type_name(node.type)),)
                return Box(self._names.unit(node.function), "function", pins, outputs, node.position)
            case ir.Conditional():
                return self._operator("SEL", node, [node.test, node.otherwise, node.then])
            case ir.Unary(operator=UnaryOp.NEGATE) if isinstance(node.type, RealType):
                return self._operator("MUL", node, [node.operand, ir.Const(-1.0, type=node.type)])
            case ir.Unary(operator=UnaryOp.NEGATE):
                return self._operator("SUB", node, [ir.Const(0, type=node.type), node.operand])
            case ir.Unary():
                return self._operator("NOT", node, [node.operand])
            case ir.Binary(operator=Op.NE) if isinstance(node.left.type, BoolType):
                return self._operator("XOR", node, [node.left, node.right])
            case ir.Binary():
                return self._operator(_BOXES.get(node.operator, node.operator.name), node, list(_terms(node)))
            case ir.Builtin():
                return self._operator(_BOXES.get(node.function, node.function.name), node, list(node.arguments))
            case ir.Convert():
                return self._operator(f"{_type_name(node.operand.type)}_TO_{_type_name(node.to)}", node, [node.operand])
        return self._wired.get(node) or self._text(node, stands_alone)

    def _operator(self, name: str, node: ir.Expr, given: list[ir.Expr]) -> Box:
        numbered = tuple(f"IN{number + 1}" for number in range(len(given))) if len(given) > 1 else ("IN",)
        alike = given[1:] if name == "SEL" else given[:1] if name in ("SHL", "SHR", "EXPT") else given
        # Literals name their type where no variable beside them does; a negative one only if nothing else can.
        naming = [each for each in alike if not is_negative(each)] or alike
        naming = naming if all(map(self._is_literal, alike)) else []
        pins = (
            self._pin(pin, value, any(value is each for each in naming) or name == "EXPT")
            for pin, value in zip(_PINS.get(name, numbered), given, strict=True)
        )
        return Box(name, "operator", tuple(pins), (("OUT", _type_name(node.type)),), node.position)


def _type_name(datatype: DataType) -> str:
    return getattr(machine_type(datatype), "name", "")


def _terms(node: ir.Binary) -> Iterator[ir.Expr]:
    """Yields the inputs of a box. One AND or OR takes a whole chain."""
    for side in (node.left, node.right):
        continues = isinstance(side, ir.Binary) and side.operator == node.operator and side.operator in (Op.AND, Op.OR)
        yield from _terms(side) if continues and isinstance(side, ir.Binary) else (side,)


def _can_take(statement: Simple, output: ir.Expr, changed: set[Path]) -> bool:
    """Says whether the call before a statement can be wired into it: it reads nothing else that the call changes."""
    leaves = [leaf for value in own_expressions(statement) for leaf in _leaves(value, False)]
    affected = [(leaf, is_selected) for leaf, is_selected in leaves if any_overlap(paths_in(leaf), changed)]
    return affected == [(output, False)]


def _leaves(node: ir.Expr, is_selected: bool) -> Iterator[tuple[ir.Expr, bool]]:
    """Yields each variable, and whether it is behind a side of a selector, which CODESYS may skip."""
    if is_place(node):
        yield node, is_selected
        return
    for number, operand in enumerate(operands(node)):
        yield from _leaves(operand, is_selected or (isinstance(node, ir.Conditional) and number > 0))
