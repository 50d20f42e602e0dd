"""Reads the body of a POU in whichever language it is, and returns it as ST."""

from __future__ import annotations

from collections.abc import Callable

from plcgen.frozen import replace
from plcgen.sim.diagnostics import Code, Position, Refusal, unsupported
from plcgen.sim.reading import il, syntax
from plcgen.sim.reading.diagrams import Diagram, has_edges
from plcgen.sim.reading.elements import Document, Element, children, tag, vendor_data
from plcgen.sim.reading.lexer import Token
from plcgen.sim.reading.members import start_of_body
from plcgen.sim.reading.parser import parse_body, parse_tokens, tokenize
from plcgen.sim.reading.rewriting import Rewriting
from plcgen.sim.reading.sfc import drawn, matiec, text
from plcgen.sim.reading.syntax import Statement


def read_text_pou(tokens: list[Token]) -> syntax.Pou | None:
    """Reads a POU whose body is SFC or IL. Returns None for anything else, which is left to the grammar of ST."""
    if tokens[0].type != "POU" or tokens[-1].type != "_END_POU" or tokens[0].at.source.is_scl:
        return None
    start = start_of_body(tokens)
    body = tokens[start:-1]
    if not (is_chart := text.is_chart(body)) and not il.is_instruction_list(body):
        return None
    header: syntax.Pou = parse_tokens([*tokens[:start], tokens[-1]], "unit", tokens[0].at)
    pou = Rewriting(header.name, header.variables, header.uses)
    if is_chart:
        _require_memory(header.keyword, body[0].at)
        pou.uses.append(("SFC as text", body[0].at))
    rewritten = matiec.lower(text.read_chart(body, pou), pou) if is_chart else il.read_instructions(body, pou)
    statements = header.read_body() + rewritten
    return replace(header, read_body=lambda: statements)


def _require_memory(keyword: str, at: Position) -> None:
    if keyword.upper() == "FUNCTION":
        raise Refusal(Code.DECLARATION, at, "a function cannot hold a chart", "Make it a function block.")


class XmlBodies:
    """The bodies of one <pou>. Each is read when it is first needed, unless it adds variables to the POU."""

    def __init__(self, document: Document, element: Element, pou: Rewriting) -> None:
        self.document, self.element, self.pou = document, element, pou
        self.actions, self.transitions = (
            {document.attribute(each, "name").upper(): each for each in children(element, path)}
            for path in ("actions/action", "transitions/transition")
        )
        self._known: dict[Element, list[Statement] | Refusal] = {}

    def reader(self, owner: Element) -> Callable[[], list[Statement]]:
        """Returns a function that gives the statements of the POU or of an action, or raises their refusal."""
        codes = children(owner, "body/*")
        if any(tag(each) == "SFC" or (tag(each) in ("FBD", "LD") and has_edges(each)) for each in codes):
            self._read_once(owner)
        return lambda: self.read(owner)

    def read(self, owner: Element) -> list[Statement]:
        if isinstance(result := self._read_once(owner), Refusal):
            raise result.with_traceback(None)
        return result

    def _read_once(self, owner: Element) -> list[Statement] | Refusal:
        if owner not in self._known:
            try:
                bodies = [owner] if tag(owner) == "inline" else children(owner, "body")
                self._known[owner] = [statement for body in bodies for statement in self.code(body)]
            except Refusal as refusal:
                self._known[owner] = refusal
        return self._known[owner]

    def code(self, body: Element) -> list[Statement]:
        """Reads a <body>, or the <inline> of a chart."""
        document, pou = self.document, self.pou
        for chart in vendor_data(body, "cfc"):
            raise unsupported(document.at(chart), "CFC")
        statements: list[Statement] = []
        for code in children(body):
            match tag(code):
                case "ST":
                    statements += parse_body(*document.text(code), pou.uses)
                case "IL":
                    statements += il.read_instructions(tokenize(*document.text(code), pou.uses), pou)
                case "FBD" | "LD":
                    statements += Diagram(document, pou, code).read()
                case "SFC" if tag(body) == "inline":
                    raise unsupported(document.at(code), "a chart inside an action block")
                case "SFC":
                    _require_memory(self.element.get("pouType"), document.at(code))
                    statements += drawn.read_chart(self, code, body.getparent())
        return statements
