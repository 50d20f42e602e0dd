"""Reads TwinCAT's files. Each holds one object, as pieces of plain ST without the words that end them."""

from __future__ import annotations

from collections.abc import Iterator

from plcgen.frozen import replace
from plcgen.sim.diagnostics import Code, Position, Refusal
from plcgen.sim.reading import lexer, syntax
from plcgen.sim.reading.elements import Document, Element, child, children, tag
from plcgen.sim.reading.lexer import Token
from plcgen.sim.reading.parser import parse_stream

ROOT = "TcPlcObject"
_MEMBERS = ("Method", "Action", "Property", "Get", "Set")
_DRAWN = {"NWL": "ladder and FBD", "LADDER": "ladder"}


def read_objects(document: Document, root: Element) -> list[syntax.Unit]:
    units: list[syntax.Unit] = []
    for element in children(root):
        match tag(element):
            case "POU" | "Itf":
                units += parse_stream(_pou_tokens(document, element))
            case "DUT" | "EnumerationTextList":
                units += parse_stream(_tokens(document, child(element, "Declaration")))
            case "GVL":
                found = parse_stream(_tokens(document, child(element, "Declaration")))
                name = document.attribute(element, "Name")
                units += [replace(each, name=name) if isinstance(each, syntax.GlobalList) else each for each in found]
            case "Task":
                units.append(_task(document, element))
    return units


def _tokens(document: Document, text: Element | None) -> list[Token]:
    return [] if text is None else list(lexer.tokens(*document.text(text)))


def _pou_tokens(document: Document, element: Element) -> list[Token]:
    tokens = list(_contents(document, element))
    first = next((each for each in tokens if each.type != "USE"), None)
    if first is None:
        raise Refusal(Code.SYNTAX, document.at(element), "this POU has no declaration", "Save it again in TwinCAT.")
    return [*tokens, _word(f"END_{first.text.upper()}", tokens[-1].at)]


def _contents(document: Document, element: Element) -> Iterator[Token]:
    """Yields an object's tokens, as they would stand in a text file. The members' are between their keywords."""
    yield from _tokens(document, child(element, "Declaration"))
    for code in children(element, "Implementation/*"):
        if tag(code) == "ST":
            yield from _tokens(document, code)
        else:
            language = _DRAWN.get(tag(code), tag(code))
            yield Token("UNSUPPORTED", f"{language} in TwinCAT's own files, only in PLCopen XML", document.at(code))
    for member in (each for each in children(element) if tag(each) in _MEMBERS):
        at, keyword = document.at(member), tag(member).upper()
        if keyword not in ("METHOD", "PROPERTY"):  # their declarations begin with the keyword
            yield _word(keyword, at)
        if keyword == "ACTION":
            yield Token("NAME", document.attribute(member, "Name"), at)
        tokens = list(_contents(document, member))
        yield from tokens
        yield _word(f"END_{keyword}", tokens[-1].at if tokens else at)


def _word(text: str, at: Position) -> Token:
    return Token(lexer.KEYWORDS.get(text, "NAME"), text, at)


def _task(document: Document, element: Element) -> syntax.Configuration:
    def number(name: str) -> int:
        text = (document.required(element, name).text or "").strip()
        if not text.isdecimal() or len(text) > 12:
            message = f"the task's {name} is not a whole number"
            raise Refusal(Code.SYNTAX, document.at(element), message, "Save it again in TwinCAT.")
        return int(text)

    at, name = document.at(element), document.attribute(element, "Name")
    task = syntax.Task(at, name, syntax.Constant(at, number("CycleTime") * 1000, "LTIME"), number("Priority"))
    programs = {(each.text or "").strip(): document.at(each) for each in children(element, "PouCall/Name")}
    instances = [syntax.ProgramInstance(place, program, program, name) for program, place in programs.items()]
    return syntax.Configuration(at, name, tasks=[task], instances=instances)
