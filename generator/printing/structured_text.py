"""Writes lowered expressions and statements as Structured Text, for every dialect."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from itertools import islice
from typing import assert_never

from msgspec import Struct

from plcgen.datatypes import BlockType, BoolType, StructType, TextType
from plcgen.frozen import replace
from plcgen.generator.ir import nodes as ir
from plcgen.generator.ir.build import code_in, machine_type
from plcgen.generator.ir.names import ExistingFunction, Name, NativeEnum, text_of
from plcgen.generator.ir.operators import Intrinsic, Op, UnaryOp
from plcgen.generator.printing.literals import bare_literal, comment, literal
from plcgen.generator.printing.names import Names, identifier
from plcgen.generator.printing.wrapping import INDENT, call_lines, wrapped
from plcgen.generator.targets.description import Dialect

_OR, _XOR, _AND, _COMPARE, _ADD, _MULTIPLY, _UNARY, _PRIMARY = range(8)
_INFIX = {
    Op.OR: ("OR", _OR), Op.BIT_OR: ("OR", _OR), Op.BIT_XOR: ("XOR", _XOR), Op.AND: ("AND", _AND),
    Op.BIT_AND: ("AND", _AND), Op.EQ: ("=", _COMPARE), Op.NE: ("<>", _COMPARE), Op.LT: ("<", _COMPARE),
    Op.LE: ("<=", _COMPARE), Op.GT: (">", _COMPARE), Op.GE: (">=", _COMPARE), Op.ADD: ("+", _ADD),
    Op.SUBTRACT: ("-", _ADD), Op.MULTIPLY: ("*", _MULTIPLY), Op.DIVIDE: ("/", _MULTIPLY),
    Op.QUOTIENT: ("/", _MULTIPLY), Op.REMAINDER: ("MOD", _MULTIPLY),
}  # fmt: skip
# The IEC functions that are not called what the IR calls them.
IEC_NAMES = {Op.SHIFT_LEFT: "SHL", Op.SHIFT_RIGHT: "SHR", Intrinsic.LOG: "LN", Intrinsic.POW: "EXPT"}
_LONGEST_OPENING = 200  # lines of the first statement
_JUMPS = {"break": "EXIT;", "continue": "CONTINUE;", "return": "RETURN;"}


class Line(Struct, frozen=True):
    text: str
    statement: ir.Statement | None = None


class Printer:
    """Prints the lowered code of one unit. `render` gives the text of a snippet's template."""

    def __init__(
        self, unit: ir.Unit, names: Names, dialect: Dialect, render: Callable[[ir.Snippet, Printer], str]
    ) -> None:
        self._unit = unit
        self._names = names
        self._dialect = dialect
        self._render = render
        self._nesting = 0
        self._globals = {each.name: each.address for each in unit.variables if each.section == "global"}
        constants = (each for each in unit.variables if each.section == "constant")
        self._constants = {(text_of(each.name), each.initial, each.type): each.name for each in constants}

    def variable(self, name: Name) -> str:
        return self._globals.get(name) or self._dialect.local_prefix + self._names.variable(self._unit.key, name)

    def expression(self, node: ir.Expr, *, stands_alone: bool = False) -> str:
        return self._ranked(node, stands_alone)[0]

    def _assigned(self, node: ir.Expr) -> str:
        """`a := b = c` is hard to read."""
        text, rank = self._ranked(node, False)
        return f"({text})" if rank == _COMPARE else text

    def _declared(self, node: ir.Expr) -> Name | None:
        return (
            self._constants.get((node.name, node.value, machine_type(node.type)))
            if isinstance(node, ir.Const)
            else None
        )

    def _is_literal(self, node: ir.Expr) -> bool:
        return isinstance(node, ir.Const) and not self._declared(node)

    def _operand(self, node: ir.Expr, lowest: int, stands_alone: bool = False) -> str:
        text, rank = self._ranked(node, stands_alone)
        return text if rank >= lowest else f"({text})"

    def _ranked(self, node: ir.Expr, stands_alone: bool) -> tuple[str, int]:
        match node:
            case ir.Const(type=NativeEnum() as enumeration):
                return self._names.member(enumeration, node.value), _PRIMARY
            case ir.Const():
                if declared := self._declared(node):
                    return self.variable(declared), _PRIMARY
                text = literal(node.value, node.type, stands_alone=stands_alone)
                return _annotated(text, node), _ADD if text.startswith("-") else _PRIMARY
            case ir.Var():
                return self.variable(node.name), _PRIMARY
            case ir.Member():
                return f"{self.expression(node.base)}.{self._names.variable(node.base.type, node.name)}", _PRIMARY
            case ir.Index():
                return f"{self.expression(node.base)}[{', '.join(map(self.expression, node.indices))}]", _PRIMARY
            case ir.Unary(operator=UnaryOp.NEGATE):
                return f"-{self._operand(node.operand, _PRIMARY, True)}", _ADD
            case ir.Unary():
                return f"NOT {self._operand(node.operand, _PRIMARY, True)}", _UNARY
            case ir.Binary(operator=Op.SHIFT_LEFT | Op.SHIFT_RIGHT):
                arguments = [self.expression(node.left, stands_alone=True), self._shift_count(node.right)]
                return self._standard(node.operator, arguments), _PRIMARY
            case ir.Binary():
                return self._binary(node)
            case ir.Builtin():
                alone = node.function == Intrinsic.POW or all(map(self._is_literal, node.arguments))
                return self._standard(
                    node.function, [self.expression(a, stands_alone=alone) for a in node.arguments]
                ), _PRIMARY
            case ir.Convert():
                names = (getattr(machine_type(datatype), "name", "") for datatype in (node.operand.type, node.to))
                name = "_TO_".join(names)
                written = (not node.wrapping and self._dialect.conversions.get(name)) or name + "({0})"
                return written.format(self.expression(node.operand, stands_alone=True)), _PRIMARY
            case ir.Call():
                return f"{self._callee(node)}({', '.join(self._pins(node.function, node.arguments))})", _PRIMARY
            case ir.Conditional() | ir.Checked():
                raise AssertionError(f"{node} was not lowered")
            case _:
                assert_never(node)

    def _binary(self, node: ir.Binary) -> tuple[str, int]:
        symbol, rank = _INFIX[node.operator]
        if node.operator == Op.NE and isinstance(node.left.type, BoolType):
            symbol, rank = _INFIX[Op.BIT_XOR]
        # Few readers know how AND, XOR and = rank, and vendors rank = and < differently.
        lowest = _ADD if rank <= _AND else rank + 1
        left, left_rank = self._ranked(node.left, self._is_literal(node.right))
        continues = left_rank == rank != _COMPARE and (rank != _MULTIPLY or _is_operation(node.left, Op.MULTIPLY))
        if left_rank < lowest and not continues:
            left = f"({left})"
        if rank <= _AND and _is_operation(node.right, node.operator) and node.operator != Op.NE:
            lowest = rank  # these are associative
        return f"{left} {symbol} {self._operand(node.right, lowest)}", rank

    def _shift_count(self, count: ir.Expr) -> str:
        datatype = self._dialect.shift_count
        if datatype is None or self._is_literal(count):
            return self.expression(count)
        return self.expression(
            replace(count, type=datatype) if isinstance(count, ir.Const) else ir.Convert(count, datatype, type=datatype)
        )

    def _standard(self, function: Op | Intrinsic, arguments: list[str]) -> str:
        if special := self._dialect.calls.get(function):
            return special.format(*arguments)
        return f"{IEC_NAMES.get(function, function.name)}({', '.join(arguments)})"

    def _callee(self, call: ir.Call) -> str:
        return f"{self._dialect.unit_quote}{self._names.unit(call.function)}{self._dialect.unit_quote}"

    def _pins(self, callee: ir.UnitKey, pins: ir.Pins, arrow: str = ":=") -> list[str]:
        outputs = callee.outputs if isinstance(callee, ExistingFunction) else ()
        return [
            f"{self._names.variable(callee, pin)} {'=>' if pin in outputs else arrow} {self._assigned(value)}"
            for pin, value in pins
        ]

    def body(self, body: ir.Body) -> list[Line]:
        lines = list(self._statements(body))
        while lines and not lines[-1].text:
            lines.pop()
        kept = [line for at, line in enumerate(lines) if line.text or (at and lines[at - 1].text)]
        return kept if code_in(body) else [*kept, Line(self._dialect.empty_statement)]

    def _statements(self, body: ir.Body) -> Iterator[Line]:
        ends, at = _regions_in(body) if self._dialect.region else {}, 0
        while at < len(body):
            statement = body[at]
            if self._dialect.region and at in ends and isinstance(statement, ir.Fold):
                opening, closing = self._dialect.region
                yield Line(opening.format(identifier(statement.name)))
                yield from self._nested(body[at + 1 : ends[at]])
                yield Line(closing)
                at = ends[at]
            elif not isinstance(statement, ir.Fold) or statement.text:
                yield from self._statement(statement)
            at += 1

    def whole_body(self, body: ir.Body) -> list[Line]:
        """Prints a unit's body, behind an empty statement if its first would be misread."""
        lines, pattern = self.body(body), self._dialect.misread_opening
        opening = " ".join(line.text for line in islice((each for each in lines if each.statement), _LONGEST_OPENING))
        is_misread = pattern and re.match(pattern, opening.strip(), re.IGNORECASE)
        return [Line(self._dialect.empty_statement), *lines] if is_misread else lines

    def _nested(self, body: ir.Body, depth: int = 1) -> Iterator[Line]:
        self._nesting += depth
        lines = self.body(body)
        self._nesting -= depth
        return (Line(INDENT * depth + line.text, line.statement) if line.text else line for line in lines)

    def _call(self, opening: str, pins: list[str], statement: ir.Statement) -> Iterator[Line]:
        return (Line(text, statement) for text in call_lines(opening, pins, self._nesting))

    def _wrapped(self, text: str, statement: ir.Statement) -> Iterator[Line]:
        return (Line(part, statement) for part in wrapped(text, self._nesting))

    def _statement(self, statement: ir.Statement) -> Iterator[Line]:
        match statement:
            case ir.Assign(value=ir.Call() as call):
                opening = f"{self.expression(statement.target)} := {self._callee(call)}"
                yield from self._call(opening, self._pins(call.function, call.arguments), statement)
            case ir.Assign():
                yield from self._wrapped(
                    f"{self.expression(statement.target)} := {self._assigned(statement.value)};", statement
                )
            case ir.Evaluate():
                assert isinstance(statement.value, ir.Call)
                call = statement.value
                yield from self._call(self._callee(call), self._pins(call.function, call.arguments), statement)
            case ir.BlockCall():
                datatype = statement.instance.type
                assert isinstance(datatype, BlockType | StructType | TextType)
                pins = self._pins(datatype, statement.inputs) + self._pins(datatype, statement.outputs, "=>")
                yield from self._call(self.expression(statement.instance), pins, statement)
            case ir.If():
                yield from self._if(statement, "IF")
                yield Line("END_IF;")
            case ir.Case():
                yield from self._case(statement)
            case ir.For():
                step = f" BY {statement.step}" if statement.step != 1 else ""
                variable, start, stop = map(self.expression, (statement.variable, statement.start, statement.stop))
                yield Line(f"FOR {variable} := {start} TO {stop}{step} DO", statement)
                yield from self._nested(statement.body)
                yield Line("END_FOR;")
            case ir.Jump():
                yield Line(_JUMPS[statement.keyword], statement)
            case ir.Comment():
                yield Line(statement.text and comment(statement.text, line_comments=self._dialect.has_line_comments))
            case ir.Snippet():
                yield from map(Line, self._render(statement, self).splitlines())
            case ir.Region():
                raise AssertionError(f"{statement.name} was not lowered")
            case _:
                assert_never(statement)

    def _if(self, statement: ir.If, keyword: str) -> Iterator[Line]:
        yield from self._wrapped(f"{keyword} {self.expression(statement.test)} THEN", statement)
        yield from self._nested(statement.then)
        code = code_in(statement.otherwise)
        if len(code) == 1 and isinstance(code[0], ir.If):
            for note in (each for each in statement.otherwise if isinstance(each, ir.Comment) and each.text):
                yield from self._statement(note)
            yield from self._if(code[0], "ELSIF")
        elif code:
            yield Line("ELSE")
            yield from self._nested(statement.otherwise)

    def _case(self, statement: ir.Case) -> Iterator[Line]:
        yield Line(f"CASE {self.expression(statement.subject, stands_alone=True)} OF", statement)
        for labels, body in statement.arms:
            yield from (
                Line(INDENT + part) for part in wrapped(f"{', '.join(map(self._label, labels))}:", self._nesting + 1)
            )
            yield from self._nested(body, 2)
        if code_in(statement.otherwise):
            yield Line(f"{INDENT}ELSE")
            yield from self._nested(statement.otherwise, 2)
        yield Line("END_CASE;")

    def _label(self, label: ir.Const) -> str:
        if isinstance(label.type, NativeEnum):
            return self.expression(label)
        declared = self._dialect.has_constant_labels and self._declared(label)
        return self.variable(declared) if declared else _annotated(bare_literal(label.value, label.type), label)


def _regions_in(body: ir.Body) -> dict[int, int]:
    """Gives the end of each inlined method by its start, if both are in this body and have code between them."""
    ends: dict[int, int] = {}
    starts: dict[str, int] = {}
    for at, statement in enumerate(body):
        if isinstance(statement, ir.Fold) and statement.text:
            starts[statement.name] = at
        elif isinstance(statement, ir.Fold) and statement.name in starts:
            start = starts.pop(statement.name)
            ends |= {start: at} if code_in(body[start:at]) else {}
    return ends


def _is_operation(node: ir.Expr, operator: Op) -> bool:
    return isinstance(node, ir.Binary) and node.operator == operator


def _annotated(text: str, constant: ir.Const) -> str:
    return f"{text} (* {identifier(constant.name)} *)" if constant.name else text
