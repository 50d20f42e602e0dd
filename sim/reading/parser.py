"""Parses tokens into syntax trees. Each POU is parsed alone, so one that is unreadable does not hide the others."""

from __future__ import annotations

import functools
import io
from collections.abc import Callable, Container, Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import lark

from plcgen import cache
from plcgen.sim.diagnostics import Code, Position, Refusal, Source, unsupported
from plcgen.sim.reading import lexer, members, syntax
from plcgen.sim.reading.attributes import take_attributes
from plcgen.sim.reading.builder import Builder, unquoted
from plcgen.sim.reading.lexer import Token
from plcgen.sim.reading.rewriting import kept_enables

DEEPEST_STACK = 1000
"""Symbols that the parser may hold: 200 levels of statements or brackets, at least."""

_OPENERS = {
    **{word: f"END_{word}" for word in "FUNCTION FUNCTION_BLOCK PROGRAM ORGANIZATION_BLOCK DATA_BLOCK TYPE".split()},
    **{word: f"END_{word}" for word in "CONFIGURATION INTERFACE CLASS METHOD PROPERTY ACTION".split()},
    "VAR_GLOBAL": "END_VAR",
    "VAR_CONFIG": "END_VAR",
}
_AFTER_A_VARIABLE = frozenset("_COLON _ASSIGN _COMMA _DOT _AT OPEN OPEN_SQUARE UPDATE".split())
_UNSUPPORTED_WORDS = {
    "NETWORK": "STL (NETWORK)",
    "NAMESPACE": "namespaces",
    "__TRY": "exceptions (__TRY)",
    "VAR_GENERIC": "generic blocks (VAR_GENERIC)",
    "VAR_ACCESS": "VAR_ACCESS",
}
_DESCRIPTIONS = {
    **{terminal: f"'{symbol}'" for symbol, terminal in lexer.SYMBOLS.items() if terminal.startswith("_")},
    **{terminal: word for word, terminal in lexer.KEYWORDS.items() if terminal == f"_{word}"},
    **{"NAME": "a name", "CONSTANT": "a value", "_END_POU": "the end of the POU"},
}


@functools.cache
def _lalr() -> lark.Lark:
    grammar = Path(__file__).with_name("grammar.lark").read_text(encoding="utf-8")
    key = cache.key(Path(__file__).parent, "tables", grammar, lark.__version__)
    if stored := cache.read(key):
        loaded: lark.Lark = lark.Lark.load(io.BytesIO(stored))
        return loaded
    starts = ["unit", "block", "expression", "type"]
    parser = lark.Lark(grammar, parser="lalr", lexer="basic", start=starts, transformer=Builder())
    parser.save(stream := io.BytesIO())
    cache.write(key, stream.getvalue())
    return parser


class _Reduction(NamedTuple):
    size: int
    build: Callable[[list[Any]], Any] | None  # None for a rule that only hands on its one part
    symbol: str


@functools.cache
def _automaton(start: str) -> tuple[dict[int, dict[str, Any]], int, int]:
    """Returns each state's actions (a state to shift to, or a reduction), the first state and the last.

    lark's own loop over these tables spends most of its time hashing rules.
    """
    tables: Any = _lalr().parse_interactive(start=start).parser_state.parse_conf
    builders = {rule: None if _hands_on(rule) else tables.callbacks[rule] for rule in _lalr().rules}
    by_rule = {rule: _Reduction(len(rule.expansion), build, str(rule.origin.name)) for rule, build in builders.items()}
    actions = {
        state: {symbol: target if isinstance(target, int) else by_rule[target] for symbol, (_, target) in row.items()}
        for state, row in tables.states.items()
    }
    return actions, tables.start_state, tables.end_state


def _hands_on(rule: lark.grammar.Rule) -> bool:
    names = [each.name for each in rule.expansion]
    return rule.options.expand1 and not rule.alias and len(names) == 1 and not names[0].startswith("_")


PouReader = Callable[[list[Token]], syntax.Pou | None]
"""It reads a unit's tokens if they are a POU in another language than ST."""


def parse_text(source: Source, other_languages: PouReader = lambda _: None) -> list[syntax.Unit]:
    return parse_stream(lexer.tokens(source.text, Position(source, 1)), other_languages)


def parse_stream(stream: Iterable[Token], other_languages: PouReader = lambda _: None) -> list[syntax.Unit]:
    pieces: list[tuple[list[Token], list[syntax.Use]]] = []
    for tokens, uses in _split(stream):
        if pieces and tokens[0].text.upper() in members.MEMBERS and _is_pou(pieces[-1][0]):
            pieces[-1][0].extend(tokens)  # CODESYS's text export has a POU's members after its end
            pieces[-1][1].extend(uses)
        else:
            pieces.append((tokens, uses))
    return [unit for tokens, uses in pieces for unit in _units(tokens, uses, other_languages)]


def _is_pou(tokens: list[Token]) -> bool:
    return tokens[0].type == "POU" or tokens[0].text.upper() in ("INTERFACE", "CLASS")


def parse_body(text: str, at: Position, uses: list[syntax.Use]) -> list[syntax.Statement]:
    """Parses the statements in an XML element."""
    body: list[syntax.Statement] = parse_tokens(tokenize(text, at, uses), "block", at)
    return body


def parse_expression(text: str, at: Position) -> syntax.Expression:
    expression: syntax.Expression = parse_tokens(tokenize(text, at, []), "expression", at)
    return expression


def parse_type(text: str, at: Position) -> syntax.TypeSpec:
    spec: syntax.TypeSpec = parse_tokens(tokenize(text, at, []), "type", at)
    return spec


def tokenize(text: str, at: Position, uses: list[syntax.Use]) -> list[Token]:
    """Returns the tokens of a piece of text, and adds its vendor-specific features to `uses`."""
    tokens = list(lexer.tokens(text, at))
    uses += [(token.text, token.at) for token in tokens if token.type == "USE"]
    return [token for token in tokens if token.type != "USE"]


def _split(stream: Iterable[Token]) -> Iterator[tuple[list[Token], list[syntax.Use]]]:
    """Yields the tokens of each unit, and of each stretch of something else between units."""
    tokens: list[Token] = []
    uses: list[syntax.Use] = []
    closer = None
    for token in stream:
        if token.type == "USE":
            uses.append((token.text, token.at))
            continue
        word = token.text.upper()
        starts_pou = token.type == "POU" and closer != "END_CONFIGURATION" and token.at.column == 1
        if word in _OPENERS and (closer is None or starts_pou):
            if tokens:
                yield tokens, uses
                tokens, uses = [], []
            closer = _OPENERS[word]
        if tokens or token.type != "_SEMICOLON":
            tokens.append(token)
        if word == closer:
            yield tokens, uses
            tokens, uses, closer = [], [], None
    if tokens:
        yield tokens, uses


def _units(tokens: list[Token], uses: list[syntax.Use], other_languages: PouReader) -> list[syntax.Unit]:
    keyword = tokens[0].text.upper()
    modifiers = members.take_modifiers(tokens)
    if len(tokens) > 2 and tokens[1].text.upper() == "OB" and tokens[2].text.isdecimal():  # STEP 7 writes "OB 100"
        tokens[1:3] = [tokens[1]._replace(text=f"OB{tokens[2].text}")]
    named = keyword in _OPENERS and tokens[0].type != "VAR" and len(tokens) > 1 and tokens[1].type == "NAME"
    try:
        last = tokens[-1]
        if last.type == "_END_POU" and keyword in _OPENERS and last.text.upper() != _OPENERS[keyword]:
            raise Refusal(Code.SYNTAX, last.at, f"{last.text} closes a {keyword}", f"Write {_OPENERS[keyword]}.")
        parsed: Any = other_languages(tokens) or (
            members.read_pou(tokens, _parse_unit) if _is_pou(tokens) else _parse_unit(_with_whole_paths(tokens))
        )
    except Refusal as refusal:
        return [syntax.Unreadable(tokens[0].at, unquoted(tokens[1]) if named else "", keyword, refusal)]
    units: list[syntax.Unit] = parsed if isinstance(parsed, list) else [parsed]
    if units:
        units[0].uses += take_attributes(units, uses)
    if isinstance(parsed, syntax.Pou):
        parsed.variables += kept_enables(tokens)
        parsed.is_abstract = "ABSTRACT" in modifiers
    return units


def _parse_unit(tokens: list[Token]) -> Any:
    return parse_tokens(tokens, "unit", tokens[0].at)


def _with_whole_paths(tokens: list[Token]) -> list[Token]:
    """Makes one name of each path in a VAR_CONFIG, such as `Main.valves[2].open`."""
    joined: list[Token] = []
    is_config = is_in_path = False
    for token in tokens:
        if is_in_path and token.type not in ("_AT", "_COLON"):
            joined[-1] = joined[-1]._replace(text=joined[-1].text + token.text)
            continue
        is_in_path = is_config and token.type == "NAME" and joined[-1].type in ("VAR", "_SEMICOLON")
        is_config = token.text.upper() == "VAR_CONFIG" or (is_config and token.type != "_END_VAR")
        joined.append(token)
    return joined


def parse_tokens(tokens: list[Token], start: str, at: Position) -> Any:
    """Parses a "unit", a "block", an "expression" or a "type". `at` is where an empty one is reported."""
    table, first, last = _automaton(start)
    states = [first]
    values: list[Any] = []
    padded = [*tokens, Token("$END", "", tokens[-1].at if tokens else at)]
    for number, token in enumerate(padded):
        terminal = token.type
        if terminal == "_SEMICOLON":
            if terminal not in table[states[-1]] and "EMPTY" in table[states[-1]]:
                terminal = "EMPTY"
        elif terminal == "_COLON" and padded[number - 1].type == "_ELSE":
            continue  # SCL allows `ELSE:`
        elif terminal != "NAME" and token.text.isidentifier() and _is_name(padded, number, table[states[-1]]):
            token = token._replace(type=(terminal := "NAME"))
        while type(action := table[states[-1]].get(terminal)) is _Reduction:
            size, build, symbol = action
            if build is None:
                states[-1] = table[states[-2]][symbol]
            else:
                kept = len(values) - size
                values[kept:] = [build(values[kept:])]
                states[kept + 1 :] = [table[states[kept]][symbol]]
            if states[-1] == last and terminal == "$END":
                return values[-1]
        if action is None:
            raise _explain(tokens, number, token, table[states[-1]])
        states.append(action)
        values.append(token)
        if len(states) > DEEPEST_STACK:
            raise Refusal(Code.LIMIT, token.at, "this is nested too deeply", "Split it into steps or functions.")


def _is_name(tokens: list[Token], number: int, acceptable: Container[str]) -> bool:
    """Tells whether a keyword is used as a name here. A parameter may be named like any of them."""
    before, token, after = tokens[number - 1], tokens[number], tokens[number + 1]
    if before.type in ("OPEN", "_COMMA") and after.type in ("_ASSIGN", "_ARROW"):
        return True
    if token.text.upper() not in lexer.SOFT_KEYWORDS:
        return False
    is_type_name = token.type == "STRUCT" and after.type == "_SEMICOLON"
    return token.type not in acceptable or after.type in _AFTER_A_VARIABLE or is_type_name


def _ends_a_line(last: Token, following: Token) -> bool:
    """Tells whether a line ends with an operand, so that its statement could be complete."""
    return last.at.line < following.at.line and (last.type in ("NAME", "CONSTANT") or last.text in (")", "]"))


def _explain(tokens: list[Token], number: int, token: Token, acceptable: Iterable[str]) -> Refusal:
    if token.type == "ERROR":
        return Refusal(Code.SYNTAX, token.at, token.text, "Close it or remove it.")
    if token.type == "UNSUPPORTED":
        return unsupported(token.at, token.text)
    for suspect in tokens[max(number - 1, 0) : number + 1]:
        if suspect.type == "NAME" and suspect.text.upper() in _UNSUPPORTED_WORDS:
            return unsupported(suspect.at, _UNSUPPORTED_WORDS[suspect.text.upper()])
    for suspect in tokens[max(number - 1, 0) : number + 1]:
        if suspect.type == "NAME" and (word := suspect.text.upper()) in members.MEMBERS:
            remedy = f"It belongs inside a function block, and ends with END_{word}."
            return Refusal(Code.SYNTAX, suspect.at, f"this {word} is not closed, or is out of place", remedy)
    if token.type == "CONSTANT" and number and tokens[number - 1].text in ("FB", "FC", "DB"):
        return unsupported(token.at, "pointers (blocks as values)")
    found = f"unexpected '{token.text[:40]}'" if token.text else "the text ends too early"
    expected = sorted({_DESCRIPTIONS[terminal] for terminal in acceptable if terminal in _DESCRIPTIONS})
    if number == 0 and "POU" in acceptable:
        remedy = "Expected PROGRAM, FUNCTION_BLOCK, FUNCTION, TYPE, DATA_BLOCK, VAR_GLOBAL or CONFIGURATION."
    elif "_SEMICOLON" in acceptable and number and _ends_a_line(tokens[number - 1], token):
        remedy = f"Is a ';' missing at the end of line {tokens[number - 1].at.line}?"
    elif token.text.upper() in lexer.KEYWORDS and "NAME" in acceptable and "CONSTANT" not in acceptable:
        remedy = f"{token.text.upper()} is a keyword: choose another name, or close what comes before it."
    elif 0 < len(expected) <= 6:
        remedy = f"Expected {' or '.join(expected)}."
    else:
        remedy = "Look before it for a missing operator, ';', bracket, THEN, DO or END_ keyword."
    return Refusal(Code.SYNTAX, token.at, found, remedy)
