"""Takes a POU's tokens apart: what it extends and implements, and its methods, properties and actions.

These words are ordinary names in other dialects, so the grammar does not know them. Each member is handed to it as a
POU of its own.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from itertools import pairwise

from plcgen.frozen import replace
from plcgen.sim.diagnostics import Code, Refusal
from plcgen.sim.reading import syntax
from plcgen.sim.reading.builder import unquoted
from plcgen.sim.reading.lexer import SOFT_KEYWORDS, Token

Parse = Callable[[list[Token]], syntax.Pou]

MEMBERS = ("METHOD", "PROPERTY", "ACTION")
_ACCESSORS = ("GET", "SET")
_AFTER_A_HEADER = ("VAR", "_SEMICOLON", "_ASSIGN", "UPDATE")
_ENDS_A_TYPE = ("NAME", "_CLOSE", "_CLOSE_SQUARE")
_CONTINUES_A_TYPE = frozenset("_DOT OPEN OPEN_SQUARE _CLOSE _CLOSE_SQUARE _OF _COMMA _DOTS SIGN OPERATOR".split())
_MODIFIERS = frozenset("PUBLIC PRIVATE PROTECTED INTERNAL ABSTRACT FINAL OVERRIDE".split())


def take_modifiers(tokens: list[Token]) -> set[str]:
    """Removes the words between a unit's keyword and its name."""
    found = set()
    while len(tokens) > 2 and tokens[1].text.upper() in _MODIFIERS and _is_name(tokens[2]):
        found.add(tokens.pop(1).text.upper())
    return found


def _is_name(token: Token) -> bool:
    return token.type == "NAME" or token.text.upper() in SOFT_KEYWORDS


def read_pou(tokens: list[Token], parse: Parse) -> syntax.Pou:
    """Reads a POU, a CLASS or an INTERFACE. Its members may stand inside it, or after its end."""
    tokens, members = _without(tokens, MEMBERS)
    extends, implements = _take_names(tokens, "EXTENDS"), _take_names(tokens, "IMPLEMENTS")
    if tokens[0].type != "POU":
        keyword = "INTERFACE" if tokens[0].text.upper() == "INTERFACE" else "FUNCTION_BLOCK"
        tokens = _as_pou(tokens, keyword) if tokens[-1].text.upper().startswith("END_") else tokens
    pou = parse(_without_header_semicolon(tokens))
    pou.extends, pou.implements = extends, implements
    for member in members:
        modifiers = take_modifiers(member)
        kind, name = member[0].text.upper(), unquoted(member[1])
        try:
            if kind == "PROPERTY":
                add_property(pou, *_property(member, parse))
            elif kind == "ACTION":
                header = 3 if member[2].type == "_COLON" else 2
                pou.actions[name.upper()] = _routine([*member[:2], *member[header:]], parse).read_body
            else:
                add_method(pou, name.upper(), replace(_routine(member, parse), is_abstract="ABSTRACT" in modifiers))
        except Refusal as refusal:
            raise refusal.inside(f"{kind.lower()} {name}") from None
    return pou


def add_method(owner: syntax.Pou, key: str, method: syntax.Pou) -> None:
    if owner.keyword in ("FUNCTION", "ORGANIZATION_BLOCK"):
        raise Refusal(Code.DECLARATION, method.at, f"a {owner.keyword} has no methods", "Make it a function block.")
    if (first := owner.methods.setdefault(key, method)) is not method:
        message = f"'{method.name}' is already declared, on line {first.at.line}"
        raise Refusal(Code.DECLARATION, method.at, message, "Rename one. Names ignore case.")


def add_property(owner: syntax.Pou, header: syntax.Pou, accessors: dict[str, syntax.Pou]) -> None:
    """Adds a method for each accessor. In GET the property's name is the result, and in SET it is the one input."""
    if header.result is None:
        raise Refusal(Code.DECLARATION, header.at, f"{header.name} has no type", "Write PROPERTY Name : INT.")
    for kind, accessor in accessors.items():
        method = replace(accessor, name=header.name, result=header.result, is_abstract=header.is_abstract)
        if kind == "SET":
            given = syntax.Variable(header.at, header.name, header.result, section="input", group=-1)
            method = replace(method, result=None, variables=[given, *method.variables])
        add_method(owner, syntax.accessor_key(header.name, kind), method)


def _property(tokens: list[Token], parse: Parse) -> tuple[syntax.Pou, dict[str, syntax.Pou]]:
    header, parts = _without(tokens, _ACCESSORS, named=False)
    accessors = {}
    for keyword, *rest in parts:
        while rest[0].text.upper() in _MODIFIERS and rest[1].type in ("VAR", "NAME", "_END_POU"):
            del rest[0]
        name = header[1]._replace(at=keyword.at)
        accessors[keyword.text.upper()] = _routine([keyword, name, *rest], parse)
    return _routine(header, parse), accessors


def _routine(tokens: list[Token], parse: Parse) -> syntax.Pou:
    """Parses a member. If its body cannot be run, only a call of it is refused."""
    tokens = _without_header_semicolon(_as_pou(tokens, "METHOD"))
    try:
        return parse(tokens)
    except Refusal as refusal:
        if refusal.code is not Code.UNSUPPORTED:
            raise
        cause = refusal

    def refuse() -> list[syntax.Statement]:
        raise cause.with_traceback(None)

    return replace(parse([*tokens[: start_of_body(tokens)], tokens[-1]]), read_body=refuse)


def start_of_body(tokens: list[Token]) -> int:
    number, last = 2, len(tokens) - 1
    if number < last and tokens[number].type == "_COLON":  # a function's type
        line = tokens[number + 1].at.line
        while number < last and tokens[number].type != "VAR" and tokens[number].at.line <= line:
            number += 1
    while number < last and tokens[number].type == "VAR":
        while number < last and tokens[number].type != "_END_VAR":
            number += 1
        number += 1
    return min(number, last)


def _as_pou(tokens: list[Token], keyword: str) -> list[Token]:
    return [Token("POU", keyword, tokens[0].at), *tokens[1:-1], tokens[-1]._replace(type="_END_POU")]


def _without_header_semicolon(tokens: list[Token]) -> list[Token]:
    """CODESYS allows one at the end of a POU's first line."""
    first = next((number for number, each in enumerate(tokens[:-1]) if each.type in _AFTER_A_HEADER), 0)
    if tokens[first].type != "_SEMICOLON":
        return tokens
    has_statement = any(
        one.type in _ENDS_A_TYPE and other.type not in _CONTINUES_A_TYPE for one, other in pairwise(tokens[3:first])
    )
    is_after_type = tokens[first].at.line == tokens[1].at.line and tokens[2].type == "_COLON" and not has_statement
    if is_after_type or tokens[first + 1].type == "VAR":
        return [*tokens[:first], *tokens[first + 1 :]]
    return tokens


def _without(tokens: list[Token], words: tuple[str, ...], named: bool = True) -> tuple[list[Token], list[list[Token]]]:
    """Cuts out each stretch from one of these words to its END_. Returns the other tokens, and the stretches."""
    rest: list[Token] = []
    parts, done = [], 0
    for start, end in _stretches(tokens, words, named):
        rest += tokens[done:start]
        parts.append(tokens[start : end + 1])
        done = end + 1
        done += done < len(tokens) and tokens[done].type == "_SEMICOLON"
    return [*rest, *tokens[done:]], parts


def _stretches(tokens: list[Token], words: tuple[str, ...], named: bool) -> Iterator[tuple[int, int]]:
    closers = {f"END_{word}": word for word in words}
    opened: dict[str, int] = {}
    for number, token in enumerate(tokens):
        if token.type != "NAME" or (number and tokens[number - 1].type == "_DOT"):
            continue
        if (word := token.text.upper()) in words and number + 1 < len(tokens):
            if not named or _is_name(tokens[number + 1]):
                opened.setdefault(word, number)
        elif closers.get(word) in opened:
            yield opened[closers[word]], number
            opened.clear()


def _take_names(tokens: list[Token], word: str) -> list[syntax.NamedType]:
    """Removes `EXTENDS a, Library.b` from after a POU's name, and returns the types."""
    if len(tokens) < 5 or tokens[2].text.upper() != word or tokens[3].type != "NAME":
        return []
    names: list[syntax.NamedType] = []
    while len(tokens) > 4 and (not names or tokens[2].type in ("_COMMA", "_DOT")):
        separator, name = tokens.pop(2), tokens.pop(2)
        if separator.type == "_DOT":
            del names[-1]
        names.append(syntax.NamedType(name.at, unquoted(name)))
    return names
