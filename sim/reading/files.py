"""Turns a file's bytes into a syntax tree, whatever the encoding and the format."""

from __future__ import annotations

import json
import math
import re
from pathlib import Path

import charset_normalizer

from plcgen.sim import suffixes
from plcgen.sim.diagnostics import Code, Position, Refusal, Source
from plcgen.sim.dialects import VENDORS, DialectName
from plcgen.sim.reading import syntax
from plcgen.sim.reading.bodies import read_text_pou
from plcgen.sim.reading.parser import parse_text

_SCL_SIGN = re.compile(
    r'^[ \t]*(?:(?:FUNCTION|FUNCTION_BLOCK|TYPE)[ \t]+"|DATA_BLOCK\b|ORGANIZATION_BLOCK\b|BEGIN[ \t]*$)',
    re.IGNORECASE | re.MULTILINE,
)
_SCL_DIALECT = next(name for name, dialect in VENDORS.items() if dialect.reads_scl)
_DECLARED_CODE_PAGE = re.compile(rb"""\s*<\?xml[^>]*encoding=["'](?!utf)([\w-]+)""", re.IGNORECASE)


def decode(content: bytes) -> str:
    """Returns the text, with plain line ends. What is not Unicode is in the XML's code page, or else Windows-1252."""
    code_page = declared[1].decode() if (declared := _DECLARED_CODE_PAGE.match(content)) else "cp1252"
    encodings = [json.detect_encoding(content).removesuffix("-sig"), code_page, "latin_1"]
    # Only the start is judged: code is not prose, and a row of stars would count against the right encoding.
    matches = charset_normalizer.from_bytes(content, steps=1, chunk_size=2, threshold=math.inf, cp_isolation=encodings)
    # Files that were joined keep their marks in the middle; DOS editors end a file with Ctrl-Z.
    return str(matches.best()).replace("\ufeff", "").rstrip("\x1a").replace("\r\n", "\n").replace("\r", "\n")


def _tag_table(source: Source, content: bytes) -> syntax.File:
    from plcgen.sim.reading.tag_table import read_tag_table

    try:
        return syntax.File([read_tag_table(source, content)], _SCL_DIALECT)
    except Refusal as refusal:
        return syntax.File([syntax.Unreadable(refusal.at, "", "", refusal)], None)


def read_file(path: Path, content: bytes, dialect: DialectName | None = None) -> syntax.File:
    """Reads one file. `dialect` is the one that was asked for, which decides what its diagrams and charts mean."""
    if path.suffix.lower() == ".xlsx":
        return _tag_table(Source(str(path), path.name, "", is_scl=True, is_tag_table=True), content)
    if path.suffix.lower() == suffixes.PROJECT:
        return syntax.File([], None, begins_project=True)
    source = Source(str(path), path.name, decode(content))
    try:
        if "\0" in source.text:
            source.text = ""
            raise Refusal(Code.FILE, Position(source, 1), "this is not a text file", "Export ST, SCL or PLCopen XML.")
        if source.text.lstrip().startswith("<") or path.suffix.lower() in (".xml", *suffixes.TWINCAT_OBJECTS):
            from plcgen.sim.reading.plcopen import read_project

            source.is_xml = True
            return read_project(source, dialect)
    except Refusal as refusal:
        return syntax.File([syntax.Unreadable(refusal.at, "", "", refusal)], None)
    source.is_scl = path.suffix.lower() in suffixes.SCL or bool(_SCL_SIGN.search(source.text))
    return syntax.File(parse_text(source, read_text_pou), _SCL_DIALECT if source.is_scl else None)
