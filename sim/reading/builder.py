"""Builds the syntax tree while lark reduces. Each method is named after a rule of grammar.lark."""

from __future__ import annotations

from pathlib import PurePath
from typing import Any, Literal, NamedTuple

from plcgen.frozen import replace
from plcgen.sim.datatypes import ELEMENTARY, Section
from plcgen.sim.diagnostics import Code, Position, Refusal, unsupported
from plcgen.sim.reading import syntax
from plcgen.sim.reading.lexer import Token
from plcgen.sim.reading.literals import read_literal

Children = list[Any]

_LEVELS = ("OR OR_ELSE", "XOR", "AND AND_THEN &", "= <>", "< > <= >=", "+ -", "* / MOD", "**")
_PRECEDENCE = {operator: level for level, operators in enumerate(_LEVELS) for operator in operators.split()}
_SLICE_BITS = {"X": 1, "B": 8, "W": 16, "D": 32, "L": 64}
_SECTIONS: dict[str, Section] = {
    "VAR": "static",
    "VAR_INPUT": "input",
    "VAR_OUTPUT": "output",
    "VAR_IN_OUT": "in_out",
    "VAR_TEMP": "temp",
    "VAR_GLOBAL": "global",
    "VAR_EXTERNAL": "external",
    **dict.fromkeys(("VAR_INST", "VAR_STAT", "VAR_CONFIG"), "static"),
}
_KEPT_BY: dict[str, Literal["instance", "type"]] = {"VAR_INST": "instance", "VAR_STAT": "type"}


class _Section(NamedTuple):
    keyword: Token
    variables: list[syntax.Variable]

    @property
    def is_config(self) -> bool:
        return self.keyword.text.upper() == "VAR_CONFIG"


def unquoted(token: Token) -> str:
    """Returns a name without SCL's marks."""
    return token.text.lstrip("#").strip('"')


def extending(spec: syntax.TypeSpec, base: syntax.TypeSpec) -> syntax.StructType:
    if not isinstance(spec, syntax.StructType) or spec.is_union:
        raise Refusal(Code.DECLARATION, base.at, "only a structure can extend another type", "Remove EXTENDS.")
    return replace(spec, base=base)


def _list(_: object, children: Children) -> Children:
    return children


class Builder:
    block = qualifiers = names = types = sections = _list

    def pou(self, children: Children) -> syntax.Pou:
        keyword, name, result, sections, body = children
        if isinstance(result, syntax.NamedType) and result.name.upper() == "VOID":
            result = None
        uses = [("empty VAR", each.keyword.at) for each in sections if not each.variables]
        variables = _variables(sections)
        for each in (each for each in sections if each.is_config):
            raise Refusal(Code.SYNTAX, each.keyword.at, "VAR_CONFIG is inside a POU", "Move it to the configuration.")
        for each in list(variables):
            if each.trigger:
                if each.section != "input" or keyword.text.upper() == "FUNCTION":
                    raise Refusal(Code.DECLARATION, each.at, "only a block's input can have an edge", "Use R_TRIG.")
                level = syntax.Argument(each.at, "CLK", syntax.Name(each.at, each.name, "level"))
                call = syntax.Call(each.at, syntax.Name(each.at, each.trigger.name), [level])
                body.insert(0, syntax.Evaluation(each.at, call))
                variables.append(each.trigger)
                uses.append(("edge input", each.at))
        return syntax.Pou(name.at, unquoted(name), keyword.text.upper(), result, variables, lambda: body, uses=uses)

    def type_declaration(self, children: Children) -> syntax.TypeDeclaration:
        name, spec, initial = children
        return syntax.TypeDeclaration(name.at, unquoted(name), spec, initial)

    def extension(self, children: Children) -> syntax.TypeDeclaration:
        name, base, spec, initial = children
        return self.type_declaration([name, extending(spec, base), initial])

    def data_block(self, children: Children) -> syntax.DataBlock:
        name, qualifier, content, start_values = children
        spec = syntax.StructType(name.at, _variables(content)) if isinstance(content, list) else content
        retain = qualifier is None or qualifier.text.upper() != "NON_RETAIN"
        return syntax.DataBlock(name.at, unquoted(name), spec, retain, start_values)

    def global_list(self, children: Children) -> syntax.GlobalList:
        keyword, variables = children[0]
        if children[0].is_config:
            return syntax.GlobalList(keyword.at, PurePath(keyword.at.source.name).stem, [], variables)
        if keyword.text.upper() != "VAR_GLOBAL":
            raise Refusal(Code.SYNTAX, keyword.at, f"{keyword.text} is outside any POU", "Move it into a POU.")
        return syntax.GlobalList(keyword.at, PurePath(keyword.at.source.name).stem, variables)

    def configuration(self, children: Children) -> syntax.Configuration:
        name, *items = children
        configuration = syntax.Configuration(name.at, unquoted(name))
        for item in (each for part in items for each in (part if isinstance(part, list) else [part])):
            if isinstance(item, _Section):
                (configuration.configured if item.is_config else configuration.variables).extend(item.variables)
            elif isinstance(item, syntax.Task):
                configuration.tasks.append(item)
            elif isinstance(item, syntax.ProgramInstance):
                configuration.instances.append(item)
            else:
                configuration.resources.append(item.text)
        return configuration

    def resource(self, children: Children) -> Children:
        return [children[0], *children[3:]]

    def task(self, children: Children) -> syntax.Task:
        name, _, arguments = children
        settings = {(each.name or "").upper(): each.value for each in arguments}
        priority = settings.get("PRIORITY")
        level = priority.value if isinstance(priority, syntax.Constant) and isinstance(priority.value, int) else 0
        return syntax.Task(name.at, unquoted(name), settings.get("INTERVAL"), level, settings.get("SINGLE"))

    def instance(self, children: Children) -> syntax.ProgramInstance:
        _, _, name, task, program, _, arguments = children
        return syntax.ProgramInstance(
            name.at, unquoted(name), unquoted(program), task and unquoted(task), arguments or []
        )

    def section(self, children: Children) -> _Section:
        keyword, qualifiers, variables = children
        words = {each.text.upper() for each in qualifiers}
        for variable in variables:
            variable.section = _SECTIONS[keyword.text.upper()]
            variable.kept_by = _KEPT_BY.get(keyword.text.upper())
            variable.constant = "CONSTANT" in words
            variable.retain = bool(words & {"RETAIN", "PERSISTENT"})
        return _Section(keyword, variables)

    def declarations(self, children: Children) -> list[syntax.Variable]:
        return [variable for declaration in children for variable in declaration]

    def declaration(self, children: Children) -> list[syntax.Variable]:
        names, place, spec, edge, initial = children
        location = place and (self.address([place]) if place.type == "ADDRESS" else self.name([place]))
        return [
            syntax.Variable(
                name.at,
                unquoted(name),
                spec,
                initial,
                location,
                quoted='"' in name.text,
                shares_line=len(names) > 1,
                trigger=edge and _trigger(name, edge),
            )
            for name in names
        ]

    def unnamed_declaration(self, children: Children) -> list[syntax.Variable]:
        address, spec, initial = children
        return self.declaration([[address], address, spec, None, initial])

    def initial(self, children: Children) -> Any:
        return children[0] if len(children) == 1 else syntax.ArrayValue(children[0].at, children)

    def initial_reference(self, children: Children) -> Any:
        operator, place = children
        if operator.text.upper() != "REF=":
            raise Refusal(Code.SYNTAX, operator.at, f"unexpected '{operator.text}'", "Write := before the value.")
        return place

    def type_name(self, children: Children) -> Any:
        return children[-1]._replace(at=children[0].at)  # what comes before a dot is a library's namespace

    def named_type(self, children: Children) -> syntax.NamedType:
        return syntax.NamedType(children[0].at, unquoted(children[0]), quoted='"' in children[0].text)

    def refined_type(self, children: Children) -> syntax.TypeSpec:
        name, _, arguments = children
        if len(arguments) == 1 and arguments[0].name is None:
            if isinstance(arguments[0].value, syntax.Range) or name.text.upper() in ("STRING", "WSTRING"):
                return syntax.NamedType(name.at, unquoted(name), arguments[0].value)
        if name.text.upper() in ELEMENTARY:
            return self.enum_type([name, arguments, name])
        return syntax.NamedType(name.at, unquoted(name), arguments=arguments)

    def sized_type(self, children: Children) -> syntax.NamedType:
        name, _, *values = children
        return syntax.NamedType(name.at, unquoted(name), self.initial(values))

    def array_type(self, children: Children) -> syntax.ArrayType:
        keyword, _, *dimensions, element = children
        for each in dimensions:
            if isinstance(each, Token) and each.text != "*":
                raise Refusal(Code.SYNTAX, each.at, f"unexpected '{each.text}'", "Write bounds like 0..9.")
        return syntax.ArrayType(keyword.at, [None if isinstance(each, Token) else each for each in dimensions], element)

    def struct_type(self, children: Children) -> syntax.StructType:
        return syntax.StructType(children[0].at, children[1], children[0].text.upper() == "UNION")

    def enum_type(self, children: Children) -> syntax.EnumType:
        opening, arguments, base = children
        members: list[tuple[str, syntax.Expression | None]] = []
        for each in arguments:
            if each.name is None and not isinstance(each.value, syntax.Name):
                raise Refusal(Code.SYNTAX, each.at, "a member of an enumeration must be a name")
            members.append((each.name, each.value) if each.name else (each.value.text, None))
        return syntax.EnumType(opening.at, members, base and base.text)

    def pointer_type(self, children: Children) -> syntax.PointerType:
        keyword, target = children
        return syntax.PointerType(keyword.at, target, keyword.text.upper().startswith("REFERENCE"))

    def assignment(self, children: Children) -> syntax.Statement:
        *links, value = children
        at = _start(links[0])
        operators = [each for each in links if isinstance(each, Token)]
        if not operators:
            return syntax.Assignment(at, links, value)
        operations = {each.text.upper()[:-1] for each in operators}
        if operations <= {"S", "R"}:
            return _latches(at, links, value)
        if "?" in operations:
            return syntax.Evaluation(at, syntax.Unsupported(operators[0].at, "assignment attempts (?=)"))
        if len(links) > 2:
            raise unsupported(operators[0].at, f"chains of assignments with {operators[0].text}")
        if "REF" in operations:
            return syntax.Binding(at, links[0], value)
        return syntax.Assignment(at, links[:1], syntax.Binary(operators[0].at, operations.pop(), links[0], value))

    def evaluation(self, children: Children) -> syntax.Evaluation:
        return syntax.Evaluation(_start(children[0]), children[0])

    def label(self, children: Children) -> syntax.Label:
        return syntax.Label(children[0].at, children)

    def if_statement(self, children: Children) -> syntax.If:
        return syntax.If(children[0].at, children[:-1], children[-1])

    def branch(self, children: Children) -> syntax.Branch:
        return syntax.Branch(children[0].at, children[1], children[2])

    def case_statement(self, children: Children) -> syntax.Case:
        return syntax.Case(children[0].at, *children[1:])

    def for_statement(self, children: Children) -> syntax.For:
        return syntax.For(children[0].at, *children[1:])

    def while_statement(self, children: Children) -> syntax.Loop:
        return syntax.Loop(children[0].at, children[1], children[2], is_repeat=False)

    def repeat_statement(self, children: Children) -> syntax.Loop:
        return syntax.Loop(children[0].at, children[2], children[1], is_repeat=True)

    def jump(self, children: Children) -> syntax.Jump:
        keyword, *label = children
        return syntax.Jump(keyword.at, "GOTO" if label else keyword.text.upper(), *map(unquoted, label))

    def semicolon(self, children: Children) -> syntax.Semicolon:
        return syntax.Semicolon(children[0].at)

    def expression(self, children: Children) -> syntax.Expression:
        operands: list[syntax.Expression] = [children[0]]
        waiting: list[Token] = []

        def reduce_above(level: int) -> None:
            while waiting and _PRECEDENCE[waiting[-1].text.upper()] >= level:
                operator, right = waiting.pop(), operands.pop()
                name = "AND" if operator.text == "&" else operator.text.upper()
                operands[-1] = syntax.Binary(operator.at, name, operands[-1], right)

        for operator, operand in zip(children[1::2], children[2::2], strict=True):
            reduce_above(_PRECEDENCE[operator.text.upper()])
            waiting.append(operator)
            operands.append(operand)
        reduce_above(0)
        return operands[0]

    def unary(self, children: Children) -> syntax.Unary:
        return syntax.Unary(children[0].at, children[0].text.upper(), children[1])

    def constant(self, children: Children) -> syntax.Expression:
        return read_literal(children[0].text, children[0].at)

    def name(self, children: Children) -> syntax.Name:
        token = children[0]
        if token.text[0] not in '#"':
            return syntax.Name(token.at, token.text)
        return syntax.Name(token.at, unquoted(token), "local" if token.text[0] == "#" else "global")

    def address(self, children: Children) -> syntax.Address:
        return syntax.Address(children[0].at, children[0].text.upper())

    def member(self, children: Children) -> syntax.Expression:
        base, token = children
        if token.type == "NAME":
            return syntax.Member(token.at, base, unquoted(token))
        text = token.text.upper() if token.type == "ADDRESS" else f"%X{token.text}"
        if text[1] not in _SLICE_BITS or not text[2:].isdecimal() or len(text) > 6:
            raise Refusal(Code.SYNTAX, token.at, f"'{token.text}' is not a member or a slice", "Write .name or .%X0.")
        return syntax.Slice(token.at, base, _SLICE_BITS[text[1]], int(text[2:]))

    def index(self, children: Children) -> syntax.Index:
        base, opening, *arguments = children
        if None in arguments:
            raise Refusal(Code.SYNTAX, opening.at, "this index has no value", "Write one after the :=.")
        return syntax.Index(base.at, base, [self.parentheses([each, [each]]) for each in arguments])

    def call(self, children: Children) -> syntax.Call:
        return syntax.Call(children[0].at, children[0], children[2])

    def dereference(self, children: Children) -> syntax.Dereference:
        return syntax.Dereference(children[0].at, children[0])

    def operator_call(self, children: Children) -> syntax.Call:
        operator, _, arguments = children
        if not operator.text.isalpha():
            raise Refusal(Code.SYNTAX, operator.at, f"'{operator.text}' has no left operand")
        return syntax.Call(operator.at, syntax.Name(operator.at, operator.text), arguments)

    def parentheses(self, children: Children) -> Any:
        opening, arguments = children
        if len(arguments) == 1 and arguments[0].name is None and not isinstance(arguments[0].value, syntax.ArrayValue):
            return arguments[0].value
        return syntax.StructValue(opening.at, arguments)

    def array_value(self, children: Children) -> syntax.ArrayValue:
        opening, arguments = children
        if named := next((each for each in arguments if each.name), None):
            raise Refusal(Code.SYNTAX, named.at, "an array's values have no names", "Put a structure in ( ).")
        return syntax.ArrayValue(opening.at, [each.value for each in arguments])

    def arguments(self, children: Children) -> list[syntax.Argument]:
        return [each for each in children if each is not None]

    def positional(self, children: Children) -> syntax.Argument:
        return syntax.Argument(children[0].at, None, children[0])

    def input(self, children: Children) -> syntax.Argument | None:
        name, value = children
        if not isinstance(name, syntax.Name):
            return syntax.Argument(name.at, None, syntax.Unsupported(name.at, "assignments inside expressions"))
        return None if value is None else syntax.Argument(name.at, name.text, value)

    def output(self, children: Children) -> syntax.Argument | None:
        name, value = children
        negated = isinstance(name, syntax.Unary) and name.operator == "NOT"
        argument = self.input([name.operand if negated else name, value])
        return argument and replace(argument, is_output=True, negated=negated)

    def pointer_to(self, children: Children) -> syntax.PointerTo:
        keyword, target = children
        return syntax.PointerTo(keyword.at, self.name([target]) if isinstance(target, Token) else target)

    def range(self, children: Children) -> syntax.Range:
        return syntax.Range(children[0].at, children[0], children[1])


def _trigger(name: Token, edge: Token) -> syntax.Variable:
    return syntax.Variable(name.at, f"__/{unquoted(name)}", syntax.NamedType(name.at, f"{edge.text[0]}_TRIG"), group=-1)


def _latches(at: Position, links: Children, value: syntax.Expression) -> syntax.If:
    """Rewrites CODESYS's `a S= b R= c := d` as an IF. Every link acts on the last value."""
    if_true: list[syntax.Statement] = []
    if_false: list[syntax.Statement] = []
    for target, following in zip(links, [*links[1:], None], strict=True):
        if isinstance(following, Token):
            if_true.append(syntax.Assignment(at, [target], syntax.Constant(at, int(following.text[0] in "Ss"), "BOOL")))
        elif not isinstance(target, Token):
            if_true.append(syntax.Assignment(at, [target], syntax.Constant(at, 1, "BOOL")))
            if_false.append(syntax.Assignment(at, [target], syntax.Constant(at, 0, "BOOL")))
    return syntax.If(at, [syntax.Branch(at, value, if_true)], if_false or None, terminated=True)


def _variables(sections: list[_Section]) -> list[syntax.Variable]:
    for group, section in enumerate(sections):
        for variable in section.variables:
            variable.group = group
    return [variable for section in sections for variable in section.variables]


def _start(expression: syntax.Expression) -> Position:
    while isinstance(expression, syntax.Member | syntax.Index | syntax.Slice | syntax.Call | syntax.Dereference):
        expression = expression.callee if isinstance(expression, syntax.Call) else expression.base
    return expression.at
