"""Reads a CSV or XLSX file into sheets of text."""

from __future__ import annotations

import csv
import io
import warnings
import zipfile
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

from msgspec import Struct

from plcgen.generator.diagnostics import Code, Refusal

LARGEST_FILE = 8 << 20
LARGEST_WORKBOOK = 32 << 20  # unpacked
MOST_ROWS = 20_000
MOST_COLUMNS = 100
_SEPARATORS = ",;\t|"
_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "cp1252", "cp1250", "cp1251"]
_SAVE_AS = "Save it as XLSX, or as CSV UTF-8."


class Sheet(Struct, frozen=True):
    """`rows` holds those that are not empty, by their numbers. `code_page` is set if it had to be guessed."""

    title: str
    rows: dict[int, list[str]]
    code_page: str = ""


def read_sheets(path: Path, is_header: Callable[[list[str]], bool]) -> list[Sheet]:
    """Raises a Refusal without a position. In a CSV file, the separator is the one that gives a header."""
    try:
        with path.open("rb") as stream:
            content = stream.read(LARGEST_FILE + 1)
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", error)
        raise Refusal(
            Code.IO_LIST, f"{path} cannot be read: {cause}", "Give its path from this file's folder."
        ) from None
    if len(content) > LARGEST_FILE:
        raise _too_large(path, f"{LARGEST_FILE >> 20} MB")
    if content.startswith(b"PK"):
        return _workbook(path, content)
    return _text(path, content, is_header)


def _too_large(path: Path, limit: str) -> Refusal:
    return Refusal(Code.IO_LIST, f"{path} has more than {limit}", "Keep the I/O list in a file of its own.")


def _text(path: Path, content: bytes, is_header: Callable[[list[str]], bool]) -> list[Sheet]:
    import charset_normalizer

    # A table is not prose, so no amount of punctuation counts against an encoding.
    decoded = charset_normalizer.from_bytes(content, cp_isolation=_ENCODINGS, threshold=float("inf")).best()
    if decoded is None or "\0" in (text := str(decoded)):
        raise Refusal(Code.IO_LIST, f"{path} is neither text nor an XLSX workbook", _SAVE_AS)
    for separator in _SEPARATORS:
        if any(is_header(line.replace('"', "").split(separator, MOST_COLUMNS)) for line in text.splitlines()):
            rows = _filled(path, _records(path, text, separator))
            return [Sheet("", rows, decoded.encoding if decoded.encoding.startswith("cp") else "")]
    return []


def _records(path: Path, text: str, separator: str) -> Iterator[list[str]]:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
    line = 1
    try:
        for record in reader:
            # An open quote swallows the rows after it, and they would go missing without a word.
            if any(part.count(separator) >= len(record) - 1 > 0 for cell in record for part in cell.splitlines()[1:]):
                raise csv.Error("a quote is not closed")
            yield record
            line = reader.line_num + 1
    except csv.Error as error:
        remedy = 'Close each quote, and double one inside a cell: "2"" valve".'
        raise Refusal(Code.IO_LIST, f"{path} is not valid CSV from line {line}: {error}", remedy) from None


def _workbook(path: Path, content: bytes) -> list[Sheet]:
    import openpyxl

    try:
        if sum(each.file_size for each in zipfile.ZipFile(io.BytesIO(content)).infolist()) > LARGEST_WORKBOOK:
            raise _too_large(path, f"{LARGEST_WORKBOOK >> 20} MB when it is unpacked")
        with warnings.catch_warnings(action="ignore"):  # about styles and extensions that do not matter here
            computed, typed = (
                openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=only) for only in (True, False)
            )
            pairs = zip(computed.worksheets, typed.worksheets, strict=True)
            shown = (pair for pair in pairs if pair[0].sheet_state == "visible")
            return [Sheet(pair[0].title, _filled(path, _cells(*pair))) for pair in shown]
    except Refusal:
        raise
    except Exception:  # openpyxl has no error class of its own for a damaged file
        raise Refusal(Code.IO_LIST, f"{path} is damaged, or is not an XLSX workbook", _SAVE_AS) from None


def _cells(computed: Any, typed: Any) -> Iterator[list[str]]:
    """Yields each formula's result. Without one, it yields the formula: "=A1+K2 pump" was meant as text."""
    for sheet in (computed, typed):
        sheet.reset_dimensions()  # some programs state them wrongly
    for results, entries in zip(computed.iter_rows(), typed.iter_rows(values_only=True), strict=True):
        pairs = zip(results[:MOST_COLUMNS], entries, strict=False)
        values = (entry if _has_no_result(cell) else cell.value for cell, entry in pairs)
        yield ["" if value is None else str(value) for value in values]


def _has_no_result(cell: Any) -> bool:
    return bool(cell.data_type == "e" or (cell.value is None and cell.data_type != "str"))


def _filled(path: Path, records: Iterable[list[str]]) -> dict[int, list[str]]:
    rows = {}
    for number, record in enumerate(records, start=1):
        if any(cells := [_cleaned(cell) for cell in record[:MOST_COLUMNS]]):
            rows[number] = cells
        if len(rows) > MOST_ROWS:
            raise _too_large(path, f"{MOST_ROWS:,} rows in a sheet")
    return rows


def _cleaned(cell: str) -> str:
    """Puts a cell on one line. An apostrophe ahead of a sign is how a spreadsheet is told that it is text."""
    text = " ".join("".join(each for each in cell if each.isprintable() or each.isspace()).split())
    return text[1:] if text[:2] in ("'=", "'+", "'-", "'@") else text
