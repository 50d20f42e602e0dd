"""Checks the strings of a view against the model's types, and turns them into functions of the tags' values.

A manifest may come from anyone, so nothing is handed to `eval`.
"""

from __future__ import annotations

import ast
import operator
import re
from collections.abc import Callable, Mapping, Sequence
from enum import Enum
from functools import cache
from typing import Any, TypeAlias

from msgspec import Struct

from plcgen.datatypes import (
    INTEGERS,
    REALS,
    ArrayType,
    BitsType,
    BoolType,
    DataType,
    EnumType,
    Field,
    GridType,
    IntType,
    RealType,
    StructType,
    TextType,
    describe,
)
from plcgen.errors import PlcgenError, suggestion
from plcgen.values import accept, default_value, enum_class
from plcgen.view.tag_paths import path_in, pattern_of

Values: TypeAlias = Mapping[str, Any]
Function: TypeAlias = Callable[[Values], Any]

MAX_LENGTH = 500
MAX_DEPTH = 40
_INTEGER, _REAL, _TEXT = INTEGERS["LINT"], REALS["LREAL"], TextType(254)
_NUMBERS = (BoolType, IntType, RealType, BitsType, EnumType)
_COLUMN = operator.attrgetter("col_offset")
_FIELD = re.compile(r"\{\{|\}\}|\{([^{}]*?)(?::([^{}:'\"\]]*))?\}|[{}]")
_ARITHMETIC: dict[type, Callable[[Any, Any], Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
}
_COMPARISONS: dict[type, Callable[[Any, Any], Any]] = {
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.In: lambda value, choices: value in choices,
    ast.NotIn: lambda value, choices: value not in choices,
}
_FUNCTIONS: dict[str, Callable[..., Any]] = {"min": min, "max": max, "abs": abs}


class ViewError(PlcgenError):
    """A mistake in one string or field of a view. The checker adds its position."""

    def __init__(self, cause: str, remedy: str) -> None:
        super().__init__(f"{cause}. {remedy}")
        self.cause = cause
        self.remedy = remedy


class Expression(Struct, frozen=True):
    type: DataType
    function: Function

    def __call__(self, values: Values) -> Any:
        """Returns None where there is no value, as with an index beyond an array, so that the HMI goes on."""
        try:
            return self.function(values)
        except (ArithmeticError, IndexError, TypeError, ValueError):
            return None


class Call(Struct, frozen=True):
    """A call of a command. A form asks for the parameters that are `missing`."""

    command: str
    given: Mapping[str, Expression]
    missing: tuple[Field, ...]

    def arguments(self, values: Values) -> dict[str, Any]:
        return {name: expression(values) for name, expression in self.given.items()}


def setting_calls(settings: Mapping[str, DataType]) -> dict[str, tuple[Field, ...]]:
    """In a view, a setting is changed as if it were a command with one argument: `start_level(3.0)`."""
    return {name: (Field(name, datatype),) for name, datatype in settings.items()}


def as_array(datatype: DataType) -> DataType:
    return ArrayType(datatype.cell, (datatype.rows, datatype.columns)) if isinstance(datatype, GridType) else datatype


def format_value(value: Any, spec: str = "") -> str:
    """Formats a tag's value for an operator. `spec` is one of Python's format specifications."""
    match value:
        case None:
            return "–"
        case Enum():
            return format(value.name, spec)
        case list():
            nested = bool(value) and isinstance(value[0], list | dict)
            return ", ".join(f"[{format_value(item, spec)}]" if nested else format_value(item, spec) for item in value)
        case dict():
            return ", ".join(f"{name}={format_value(item, spec)}" for name, item in value.items())
        case float() if not spec:
            return re.sub(r"^-?\d+$", r"\g<0>.0", f"{value:.7g}")
    return format(value, spec)


class Scope:
    """The names that a view's strings can use. Each method raises ViewError, and remembers its result."""

    def __init__(self, names: Mapping[str, DataType], commands: Mapping[str, tuple[Field, ...]]) -> None:
        self.names = names
        self.commands = commands
        self._nested = {pattern_of(name): datatype for name, datatype in names.items() if "." in name}
        self.expression = cache(self._expression)
        self.template = cache(self._template)
        self.call = cache(self._call)

    def at_cell(self) -> Scope:
        return self.adding(dict.fromkeys(("x", "y"), _INTEGER))

    def in_stroke(self) -> Scope:
        return self.adding(dict.fromkeys(("x", "y", "from_x", "from_y", "start_x", "start_y"), _INTEGER))

    def in_form(self, call: Call) -> Scope:
        return self.adding({parameter.name: parameter.type for parameter in self.commands[call.command]})

    def adding(self, names: Mapping[str, DataType]) -> Scope:
        """Returns a scope with more names, which hide any tags of the same names."""
        return Scope({**self.names, **names}, self.commands)

    def command(self, name: str) -> tuple[Field, ...]:
        if name not in self.commands:
            raise ViewError(f"the program has no command '{name}'", suggestion(name, self.commands))
        return self.commands[name]

    def holds(self, condition: str, values: Values) -> bool:
        """An empty condition always holds."""
        return not condition or bool(self.expression(condition)(values))

    def grid_in(self, source: str) -> tuple[int, ...] | None:
        """Returns the shape of the first tag of two dimensions that `source` names."""
        names = sorted((node for node in ast.walk(_parse(source)) if isinstance(node, ast.Name)), key=_COLUMN)
        datatypes = (as_array(self.names[node.id]) for node in names if node.id in self.names)
        return next((each.shape for each in datatypes if isinstance(each, ArrayType) and len(each.shape) == 2), None)

    def _expression(self, source: str) -> Expression:
        return self._node(_parse(source))

    def _template(self, source: str) -> Callable[[Values], str]:
        parts: list[str | tuple[Expression, str]] = []
        end = 0
        for found in _FIELD.finditer(source):
            parts.append(source[end : found.start()])
            end = found.end()
            if found[1] is not None:
                parts.append(self._formatted(found[1], found[2] or ""))
            elif len(found[0]) == 2:
                parts.append(found[0][0])
            else:
                raise ViewError(f"{source!r} has a single '{found[0]}'", "Close the braces, or double it to show it.")
        parts.append(source[end:])
        return lambda values: "".join(part if isinstance(part, str) else _filled(*part, values) for part in parts)

    def _formatted(self, source: str, spec: str) -> tuple[Expression, str]:
        expression = self.expression(source)
        try:
            if re.search(r"\d{4}|c$", spec):
                raise ValueError
            format_value(default_value(expression.type), spec)
        except ValueError:
            cause = f"'{spec}' is not a format for {describe(expression.type)}"
            raise ViewError(cause, "Write one of Python's, such as {level:.1f} or {count:03}.") from None
        return expression, spec

    def _call(self, source: str) -> Call:
        node = _parse(source)
        if not isinstance(node, ast.Call) or not (
            isinstance(node.func, ast.Name) or ast.unparse(node.func) in self.commands
        ):
            raise ViewError(f"{source!r} is not a call of a command", 'Write it as in Python: "open(x, y)", "step()".')
        command = ast.unparse(node.func)
        parameters = {parameter.name: parameter for parameter in self.command(command)}
        if len(node.args) > len(parameters):
            raise ViewError(f"too many arguments in {source!r}", f"Write {command}({', '.join(parameters)}).")
        written = dict(zip(parameters, node.args, strict=False))
        for keyword in node.keywords:
            name = keyword.arg or "**"
            if name not in parameters:
                raise ViewError(f"'{command}' has no argument '{name}'", suggestion(name, parameters))
            if name in written:
                raise ViewError(f"'{name}' is given twice in {source!r}", "Remove one.")
            written[name] = keyword.value
        given = {name: self._argument(command, parameters[name], value) for name, value in written.items()}
        return Call(command, given, tuple(field for name, field in parameters.items() if name not in given))

    def _argument(self, command: str, parameter: Field, node: ast.expr) -> Expression:
        expression = self._node(node, parameter.type)
        cause = f"'{parameter.name}' of '{command}' is {describe(parameter.type)}"
        fractional = isinstance(expression.type, RealType) and not isinstance(parameter.type, RealType)
        if fractional or _family(expression.type) != _family(parameter.type):
            raise ViewError(f"{cause}, and {ast.unparse(node)} is {describe(expression.type)}", "Pass such a value.")
        roots = {re.split(r"[.\[]", name)[0] for name in self.names}
        if not any(isinstance(part, ast.Name) and part.id in roots for part in ast.walk(node)):
            try:
                accept(parameter.type, expression({}))
            except ValueError as error:
                raise ViewError(f"{cause}: {error}", "Pass a value that the command accepts.") from None
        return expression

    def _node(self, node: ast.expr, wanted: DataType | None = None) -> Expression:
        """Translates an expression. Where `wanted` is an enumeration, a bare name can be one of its members."""
        if self._nested and (path := path_in(node)) and path[0] in self._nested:
            return self._nested_tag(node, *path)
        match node:
            case ast.Name(id=name) if name in self.names:
                return Expression(as_array(self.names[name]), operator.itemgetter(name))
            case ast.Name(id=str(name)) | ast.Constant(value=str(name)) if isinstance(wanted, EnumType):
                return _member(wanted, name)
            case ast.Name(id="self"):
                raise ViewError("a view has no 'self'", 'Name the tag alone: "level", not "self.level".')
            case ast.Name(id=name):
                raise ViewError(
                    f"the program has no tag '{name}'", f"{suggestion(name, self.names)} Tags are Out fields."
                )
            case ast.Constant(value=bool() | int() | float() | str() as value):
                datatypes: dict[type, DataType] = {bool: BoolType(), int: _INTEGER, float: _REAL, str: _TEXT}
                return Expression(datatypes[type(value)], lambda _: value)
            case ast.Attribute(value=ast.Name(id=name)) if isinstance(wanted, EnumType) and name == wanted.name:
                return _member(wanted, node.attr)
            case ast.Attribute():
                return self._attribute(self._node(node.value), node.attr)
            case ast.Subscript():
                result = self._node(node.value)
                for index in node.slice.elts if isinstance(node.slice, ast.Tuple) else [node.slice]:
                    result = self._element(result, index)
                return result
            case ast.UnaryOp(op=ast.Not()):
                operand = self._node(node.operand).function
                return Expression(BoolType(), lambda values: not operand(values))
            case ast.UnaryOp(op=ast.USub()):
                return self._computed(operator.neg, [node.operand])
            case ast.BinOp() if type(node.op) in _ARITHMETIC:
                result = self._computed(_ARITHMETIC[type(node.op)], [node.left, node.right])
                return Expression(_REAL, result.function) if isinstance(node.op, ast.Div) else result
            case ast.Call(func=ast.Name(id=name), keywords=[]) if name in _FUNCTIONS:
                if node.args and (len(node.args) == 1) == (name == "abs"):
                    return self._computed(_FUNCTIONS[name], node.args)
            case ast.Compare() if all(type(op) in _COMPARISONS for op in node.ops):
                pairs = zip([node.left, *node.comparators], node.ops, node.comparators, strict=False)
                tests = [self._comparison(*pair) for pair in pairs]
                return Expression(BoolType(), lambda values: all(test(values) for test in tests))
            case ast.BoolOp():
                return self._logic(node)
            case ast.IfExp(orelse=ast.Constant(value=None)):
                test, yes = self._node(node.test), self._node(node.body, wanted)
                return Expression(yes.type, lambda values: yes.function(values) if test.function(values) else None)
            case ast.IfExp(body=ast.Constant(value=None)):
                test, no = self._node(node.test), self._node(node.orelse, wanted)
                return Expression(no.type, lambda values: None if test.function(values) else no.function(values))
            case ast.IfExp():
                test, yes, no = self._node(node.test), self._node(node.body, wanted), self._node(node.orelse, wanted)
                return Expression(
                    _common([yes, no], node), lambda values: (yes if test.function(values) else no).function(values)
                )
        remedy = "Use tags, constants, indices, arithmetic, comparisons, and, or, not, if-else, min, max and abs."
        raise ViewError(f"a view cannot compute {ast.unparse(node)}", remedy)

    def _nested_tag(self, node: ast.expr, pattern: str, nodes: list[ast.expr]) -> Expression:
        """Translates the path of a tag in a block."""
        indices = [self._number(each).function for each in nodes]

        def value(values: Values) -> Any:
            if (name := pattern.format(*(int(index(values)) for index in indices))) not in values:
                raise IndexError(name)
            return values[name]

        if all(isinstance(each, ast.Constant) for each in nodes):
            if (name := pattern.format(*map(ast.unparse, nodes))) not in self.names:
                raise ViewError(f"the program has no tag '{ast.unparse(node)}'", suggestion(name, self.names))
        return Expression(as_array(self._nested[pattern]), value)

    def _number(self, node: ast.expr) -> Expression:
        expression = self._node(node)
        if not isinstance(expression.type, _NUMBERS):
            raise ViewError(f"{ast.unparse(node)} is {describe(expression.type)}", "Use a number here.")
        return expression

    def _computed(self, apply: Callable[..., Any], nodes: Sequence[ast.expr]) -> Expression:
        operands = [self._number(node) for node in nodes]
        datatype = _REAL if any(isinstance(operand.type, RealType) for operand in operands) else _INTEGER
        if len(operands) == 2:  # the common case, and boards compute it for every cell
            left, right = (operand.function for operand in operands)
            return Expression(datatype, lambda values: +apply(left(values), right(values)))
        return Expression(datatype, lambda values: +apply(*(operand.function(values) for operand in operands)))

    def _attribute(self, owner: Expression, name: str) -> Expression:
        fields = {field.name: field.type for field in owner.type.fields} if isinstance(owner.type, StructType) else {}
        if name not in fields:
            raise ViewError(f"{describe(owner.type)} has no field '{name}'", suggestion(name, fields))
        return Expression(as_array(fields[name]), lambda values: owner.function(values)[name])

    def _element(self, array: Expression, node: ast.expr) -> Expression:
        datatype, index = array.type, self._number(node)
        if not isinstance(datatype, ArrayType):
            raise ViewError(f"{describe(datatype)} has no element [{ast.unparse(node)}]", "Remove the index.")
        constant = not any(isinstance(part, ast.Name) for part in ast.walk(node))
        if isinstance(index.type, RealType) or (constant and index({}) not in range(datatype.shape[0])):
            remedy = f"Use 0 to {datatype.shape[0] - 1}."
            raise ViewError(f"{ast.unparse(node)} is not an index of {describe(datatype)}", remedy)
        items, position = array.function, index.function

        def element(values: Values) -> Any:
            if (at := position(values)) < 0:
                raise IndexError(at)
            return items(values)[at]

        inner = ArrayType(datatype.element, datatype.shape[1:]) if datatype.shape[1:] else as_array(datatype.element)
        return Expression(inner, element)

    def _comparison(self, left: ast.expr, op: ast.cmpop, right: ast.expr) -> Function:
        if isinstance(left, ast.Name) and left.id not in self.names and left.id.isupper():
            first = self._node(left, self._node(right).type)
        else:
            first = self._node(left)
        among = isinstance(op, ast.In | ast.NotIn)
        if among and not isinstance(right, ast.Tuple | ast.List):
            raise ViewError("'in' needs its choices written out", "Write: state in (WON, LOST).")
        nodes = right.elts if among and isinstance(right, ast.Tuple | ast.List) else [right]
        others = [self._node(node, first.type) for node in nodes]
        _common([first, *others], ast.Compare(left, [op], [right]))
        compare = _COMPARISONS[type(op)]
        if among:
            return lambda values: compare(first.function(values), [other.function(values) for other in others])
        return lambda values: compare(first.function(values), others[0].function(values))

    def _logic(self, node: ast.BoolOp) -> Expression:
        operands = [self._node(value) for value in node.values]
        decisive = isinstance(node.op, ast.Or)

        def first_decisive(values: Values) -> Any:
            for operand in operands:
                if bool(result := operand.function(values)) == decisive:
                    break
            return result

        if len({_family(operand.type) for operand in operands}) > 1:
            return Expression(BoolType(), lambda values: bool(first_decisive(values)))
        return Expression(_common(operands, node), first_decisive)


def _filled(expression: Expression, spec: str, values: Values) -> str:
    value = expression(values)
    try:
        return format_value(value, spec)
    except ValueError:  # an enumeration's register holds a number that is no member
        return format_value(value)


def _parse(source: str) -> ast.expr:
    if len(source) > MAX_LENGTH:
        raise ViewError(f"an expression is longer than {MAX_LENGTH} characters", "Compute it in the model, as a tag.")
    try:
        node = ast.parse(source.strip(), mode="eval").body
    except (SyntaxError, ValueError, MemoryError):
        raise ViewError(f"{source!r} is not a Python expression", 'Write, for example, "mines - flags".') from None
    level: list[ast.AST] = [node]
    for _ in range(MAX_DEPTH):
        level = [child for parent in level for child in ast.iter_child_nodes(parent)]
    if level:
        raise ViewError("an expression is nested too deeply", "Compute it in the model, as a tag.")
    return node


def _member(datatype: EnumType, name: str) -> Expression:
    if name not in dict(datatype.members):
        raise ViewError(f"{datatype.name} has no member '{name}'", suggestion(name, dict(datatype.members)))
    member = enum_class(datatype)[name]
    return Expression(datatype, lambda _: member)


def _family(datatype: DataType) -> object:
    return "number" if isinstance(datatype, _NUMBERS) else "text" if isinstance(datatype, TextType) else datatype


def _common(expressions: Sequence[Expression], node: ast.expr) -> DataType:
    datatypes = [expression.type for expression in expressions]
    ordered = isinstance(node, ast.Compare) and _family(datatypes[0]) not in ("number", "text")
    if ordered or len({_family(datatype) for datatype in datatypes}) > 1:
        cause = f"{ast.unparse(node)} has {' and '.join(dict.fromkeys(map(describe, datatypes)))}"
        raise ViewError(cause, "Use numbers with numbers, and text with text.")
    if len(set(datatypes)) == 1 or isinstance(datatypes[0], TextType):
        return datatypes[0]
    return _REAL if any(isinstance(datatype, RealType) for datatype in datatypes) else _INTEGER
