"""Rewrites an instruction list as statements. Each value of the current result is a wire.

LD   level              w1 := level;
GT   limit              w2 := w1 > limit;
JMPC full               IF w2 THEN GOTO full; END_IF;
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise

from msgspec import Struct, field

from plcgen.frozen import replace
from plcgen.sim.diagnostics import Code, Position, Refusal
from plcgen.sim.reading import rewriting, syntax
from plcgen.sim.reading.lexer import Token
from plcgen.sim.reading.parser import parse_tokens
from plcgen.sim.reading.rewriting import Rewriting, call, negation, store, when
from plcgen.sim.reading.syntax import Expression, Statement

DEEPEST_CALL_ARGUMENTS = 20
_BINARY = {
    **{"ADD": "+", "SUB": "-", "MUL": "*", "DIV": "/", "MOD": "MOD"},
    **{"GT": ">", "GE": ">=", "EQ": "=", "NE": "<>", "LE": "<=", "LT": "<"},
    **{"AND": "AND", "ANDN": "AND", "OR": "OR", "ORN": "OR", "XOR": "XOR", "XORN": "XOR"},
}
_BLOCK_INPUTS = ("S1", "R1", "CLK", "CU", "CD", "PV", "IN", "PT")
"""`CU counter` gives the current result to that input, and calls the instance. So do S and R."""
_CONTROL = frozenset(word + ending for word in ("JMP", "CAL", "RET") for ending in ("", "C", "CN"))
_TELLTALES = frozenset(("LD", "LDN", "ST", "STN", "CAL", "CALC", "CALCN"))
_DEPTH = {"OPEN": 1, "OPEN_SQUARE": 1, "_CLOSE": -1, "_CLOSE_SQUARE": -1}


def is_instruction_list(tokens: list[Token]) -> bool:
    """Tells IL from ST. Before the first semicolon, IL has an operator with an operand, which is never valid ST."""
    for token, following in pairwise(tokens):
        if token.type == "_SEMICOLON":
            return False
        if token.text.upper() in _TELLTALES and following.type in ("NAME", "CONSTANT", "ADDRESS"):
            return True
    return len(tokens) == 1 and tokens[0].text.upper() == "RET"


def read_instructions(tokens: list[Token], pou: Rewriting) -> list[Statement]:
    lowering = _Lowering(pou)
    lowering.run(tokens)
    return lowering.statements


def read_result(tokens: list[Token], pou: Rewriting, at: Position) -> tuple[list[Statement], Expression]:
    """Returns the statements of a list that computes one value, such as a transition's condition, and that value."""
    lowering = _Lowering(pou)
    lowering.run(tokens)
    return lowering.statements, lowering.current(at)


class _Instruction(Struct):
    at: Position
    operator: str
    """This is in upper case. A label has ":", with its name as the operand."""
    name: str
    operands: list[Token]
    is_deferred: bool = False
    """It is written as `AND(`, so it waits for its `)`."""

    @property
    def is_formal_call(self) -> bool:
        return bool(self.operands) and self.operands[0].type == "OPEN" and self.operator not in _TELLTALES

    @property
    def label(self) -> str:
        if [each.type for each in self.operands] != ["NAME"]:
            raise Refusal(Code.SYNTAX, self.at, "a label is needed here", "Write one name, as in JMP done.")
        return self.operands[0].text.upper()


def _instructions(tokens: list[Token]) -> Iterator[_Instruction]:
    tokens = [each for each in tokens if each.type != "_SEMICOLON"]  # some tools end a call with one
    number = 0
    while number < len(tokens):
        first, start = tokens[number], number + 1
        ahead = [each for each in tokens[start : start + 3] if each.at.line == first.at.line]
        if ahead and ahead[0].type == "_COLON":
            yield _Instruction(first.at, ":", first.text, [first])
            number += 2
            continue
        operator = "AND" if first.text == "&" else first.text.upper()
        if first.text == "&" and ahead and (ahead[0].text.upper(), ahead[0].at.column) == ("N", first.at.column + 1):
            operator, start, ahead = "ANDN", start + 1, ahead[1:]
        if first.type in ("ERROR", "UNSUPPORTED"):
            parse_tokens([first], "expression", first.at)  # raises, with the cause
        if not (operator.isidentifier() or operator == ")"):
            remedy = "Begin each line with an operator, such as LD, or with a label."
            raise Refusal(Code.SYNTAX, first.at, f"unexpected '{first.text[:40]}'", remedy)
        names_an_input = any(each.type == "_ASSIGN" for each in tokens[start + 2 : start + 3])
        is_deferred = operator in _BINARY and bool(ahead) and ahead[0].type == "OPEN" and not names_an_input
        number = _end_of_line(tokens, start + is_deferred)
        yield _Instruction(first.at, operator, first.text, tokens[start + is_deferred : number], is_deferred)


def _end_of_line(tokens: list[Token], number: int) -> int:
    """Finds where the operands end. They go on in the next line inside brackets, and after a comma."""
    depth = 0
    while number < len(tokens):
        before = tokens[number - 1]
        if depth <= 0 and before.type != "_COMMA" and tokens[number].at.line != before.at.line:
            break
        depth += _DEPTH.get(tokens[number].type, 0)
        number += 1
    return number


def _between_commas(tokens: list[Token]) -> list[list[Token]]:
    parts: list[list[Token]] = [[]]
    depth = 0
    for token in tokens:
        depth += _DEPTH.get(token.type, 0)
        if token.type == "_COMMA" and depth == 0:
            parts.append([])
        else:
            parts[-1].append(token)
    return [part for part in parts if part]


def _labels_that_need_the_result(instructions: list[_Instruction]) -> set[str]:
    """Finds the labels after which the current result is used before it is loaded. This is liveness analysis."""
    labels = {each.label: number for number, each in enumerate(instructions) if each.operator == ":"}
    passes_on: dict[int, list[int]] = defaultdict(list)
    live = []
    for number, each in enumerate(instructions):
        if each.operator in (":", "CAL"):
            passes_on[number + 1].append(number)
        elif each.operator == "JMP":
            passes_on[labels.get(each.label, -1)].append(number)
        elif each.operator not in ("LD", "LDN", "RET") and not each.is_formal_call:
            live.append(number)
    for number in live:
        live += passes_on.pop(number, [])
    return {instructions[number].label for number in live if instructions[number].operator == ":"}


class _Join(Struct):
    """The wire in which the current result reaches a label."""

    wire: syntax.Name
    is_loaded: bool = False
    is_placed: bool = False
    literals: list[tuple[str, Expression]] = field(default_factory=list)
    """A literal has no type. So a jump that carries one makes a detour, which is written after the other stores."""


class _Lowering:
    def __init__(self, pou: Rewriting, depth: int = 0) -> None:
        self.pou, self.depth = pou, depth
        self.statements: list[Statement] = []
        self.result: Expression | None = None
        self.is_literal = False
        self.deferred: list[tuple[_Instruction, Expression, bool]] = []
        self.joins: dict[str, _Join] = {}
        self.is_reached = True

    def run(self, tokens: list[Token]) -> None:
        instructions = list(_instructions(tokens))
        for label in sorted(_labels_that_need_the_result(instructions)):
            self.joins[label] = _Join(self.pou.wire(instructions[0].at))
        for each in instructions:
            if self.deferred and (each.operator == ":" or each.operator in _CONTROL):
                raise Refusal(Code.SYNTAX, each.at, f"{each.name} cannot stand inside ( )", "Close them first.")
            self.instruction(each)
        if self.deferred:
            raise Refusal(Code.SYNTAX, self.deferred[-1][0].at, "this ( is never closed", "Add a line with ')'.")

    def current(self, at: Position) -> Expression:
        if self.result is None:
            raise Refusal(Code.SYNTAX, at, "there is no current result here", "Load one first, with LD.")
        return replace(self.result, at=at)

    def load(self, value: Expression, at: Position, is_literal: bool = False) -> None:
        """Sets the current result. A literal stays as it is, so that it can still take the type that is needed."""
        self.result, self.is_literal = value, is_literal
        if not is_literal:
            self.result = self.pou.wire(at)
            self.statements.append(store(self.result, value))

    def operand(self, instruction: _Instruction) -> Expression:
        if not instruction.operands:
            raise Refusal(Code.SYNTAX, instruction.at, f"{instruction.name} has no operand", "Write one on its line.")
        value: Expression = parse_tokens(instruction.operands, "expression", instruction.at)
        return value

    def instruction(self, instruction: _Instruction) -> None:
        at, operator = instruction.at, instruction.operator
        if operator in (")", "NOT", "RET", "RETC", "RETCN") and instruction.operands and not instruction.is_formal_call:
            message = f"{instruction.name} takes no operand"
            raise Refusal(Code.SYNTAX, at, message, "Write one instruction on a line.")
        if operator == ":":
            self.label(instruction)
        elif operator in _CONTROL:
            self.control(instruction)
        elif operator in ("LD", "LDN"):
            value = self.operand(instruction)
            self.load(negation(value) if operator == "LDN" else value, at, _is_literal(value))
        elif operator in ("ST", "STN"):
            value = self.current(at)
            self.statements.append(store(self.operand(instruction), negation(value) if operator == "STN" else value))
        elif operator in ("S", "R"):
            target, value = self.operand(instruction), self.current(at)
            latch = when(value, [store(target, operator == "S")])
            self.statements.append(syntax.VariableOrCall(at, target, [latch], [call(target, {operator: value})]))
        elif operator in _BLOCK_INPUTS:
            self.statements.append(call(self.operand(instruction), {operator: self.current(at)}))
        elif instruction.is_deferred:
            self.deferred.append((instruction, self.current(at), self.is_literal))
            self.result = None
            if instruction.operands:
                self.instruction(_Instruction(at, "LD", instruction.name, instruction.operands))
        elif operator == ")":
            if not self.deferred:
                raise Refusal(Code.SYNTAX, at, "this ) closes nothing", "Remove it.")
            opening, left, is_literal = self.deferred.pop()
            self.combine(opening, left, self.current(at), is_literal and self.is_literal)
        elif instruction.is_formal_call:
            callee = syntax.Name(at, instruction.name)
            self.load(syntax.Call(at, callee, self.arguments(instruction.operands)), at)
        elif operator in _BINARY and len(_between_commas(instruction.operands)) <= 1:
            right = self.operand(instruction)
            self.combine(instruction, self.current(at), right, self.is_literal and _is_literal(right))
        else:
            self.function(instruction)

    def combine(self, instruction: _Instruction, left: Expression, right: Expression, is_literal: bool) -> None:
        right = negation(right) if instruction.operator in ("ANDN", "ORN", "XORN") else right
        value = syntax.Binary(instruction.at, _BINARY[instruction.operator], left, right)
        self.load(value, instruction.at, is_literal)

    def function(self, instruction: _Instruction) -> None:
        """Calls a function with the current result as its first argument."""
        at = instruction.at
        more = [parse_tokens(each, "expression", at) for each in _between_commas(instruction.operands)]
        arguments = [syntax.Argument(each.at, None, each) for each in (self.current(at), *more)]
        self.load(syntax.Call(at, syntax.Name(at, instruction.name), arguments, drawn=True), at)

    def arguments(self, tokens: list[Token]) -> list[syntax.Argument]:
        """Reads `(IN := x, Q => y)`. An input can also be a list of its own, in brackets."""
        opening, *inside = tokens
        if not inside or (closing := inside.pop()).type != "_CLOSE":
            raise Refusal(Code.SYNTAX, opening.at, "this call does not end with ')'", "Close it.")
        arguments = []
        for part in _between_commas(inside):
            if [each.type for each in part[1:3]] == ["_ASSIGN", "OPEN"] and is_instruction_list(part[3:]):
                if self.depth == DEEPEST_CALL_ARGUMENTS:
                    raise Refusal(Code.LIMIT, part[0].at, "this is nested too deeply", "Split it into steps.")
                inner = _Lowering(self.pou, self.depth + 1)
                inner.run(part[3:-1])
                self.statements += inner.statements
                arguments.append(syntax.Argument(part[0].at, part[0].text, inner.current(part[0].at)))
                continue
            parsed = parse_tokens(
                [Token("NAME", "call", opening.at), opening, *part, closing], "expression", opening.at
            )
            if not isinstance(parsed, syntax.Call):
                raise Refusal(Code.SYNTAX, part[0].at, "the brackets of this call do not match", "Close each once.")
            arguments += parsed.arguments
        return arguments

    def control(self, instruction: _Instruction) -> None:
        at, word, condition = instruction.at, instruction.operator[:3], instruction.operator[3:]
        if word == "JMP":
            work = self.jump(instruction.label, instruction.operands[0])
        elif word == "RET":
            work = [syntax.Jump(at, "RETURN")]
        else:
            types = [each.type for each in instruction.operands]
            opening = types.index("OPEN") if "OPEN" in types else len(types)
            callee = self.operand(replace(instruction, operands=instruction.operands[:opening]))
            arguments = self.arguments(instruction.operands[opening:]) if "OPEN" in types else []
            work = [syntax.Evaluation(at, syntax.Call(at, callee, arguments))]
        if condition:
            self.statements.append(when(negation(self.current(at)) if condition == "CN" else self.current(at), work))
        else:
            self.statements += work
            self.is_reached = self.is_reached and word == "CAL"

    def jump(self, label: str, written: Token) -> list[Statement]:
        at, join = written.at, self.joins.get(label)
        if join is None:
            return [syntax.Jump(at, "GOTO", written.text)]
        if self.is_literal and not join.is_placed:
            join.literals.append((detour := f"{label}/{len(join.literals)}", self.current(at)))
            return [syntax.Jump(at, "GOTO", detour)]
        join.is_loaded = True
        return [store(replace(join.wire, at=at), self.current(at)), syntax.Jump(at, "GOTO", written.text)]

    def label(self, instruction: _Instruction) -> None:
        at, join = instruction.at, self.joins.get(instruction.label)
        if join and not join.is_placed:
            join.is_placed = True
            if self.is_reached:
                self.statements += self.jump(instruction.label, instruction.operands[0])
            for detour, literal in sorted(join.literals, key=lambda each: _is_untyped_integer(each[1])):
                self.statements += [rewriting.label(detour, at), store(replace(join.wire, at=literal.at), literal)]
                self.statements.append(syntax.Jump(at, "GOTO", instruction.label))
        self.statements.append(rewriting.label(instruction.name, at))
        self.result = join.wire if join and (join.is_loaded or join.literals) else None
        self.is_literal, self.is_reached = False, True


def _is_untyped_integer(value: Expression) -> bool:
    value = value.operand if isinstance(value, syntax.Unary) else value
    return isinstance(value, syntax.Constant) and value.type_name is None and isinstance(value.value, int)


def _is_literal(value: Expression) -> bool:
    return isinstance(value.operand if isinstance(value, syntax.Unary) else value, syntax.Constant)
