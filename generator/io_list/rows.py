"""Finds the header of an I/O list, and gives each row's cells by their meaning."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from plcgen.errors import Diagnostic
from plcgen.generator.diagnostics import Code, Problems, Refusal
from plcgen.generator.io_list.sheets import Sheet, read_sheets
from plcgen.generator.targets import TARGETS

NAME, ADDRESS, SYMBOL, COMMENT, TYPE = "name", "address", "symbol", "comment", "type"
# For each column, the headings that it can have. Of two that are both there, the earlier counts.
_HEADINGS = {
    NAME: ("field", "field name", "name", "variable", "variable name"),
    ADDRESS: ("address", "addr", "logical address", "plc address", "io address", "i o address"),
    SYMBOL: ("symbol", "symbol name", "tag", "tag name"),
    COMMENT: ("comment", "comments", "description"),
    TYPE: ("data type", "datatype", "type"),
} | {name: (f"address {name}", f"{name} address", name) for name in TARGETS}


@dataclass(frozen=True)
class Row:
    """`columns` has the index of each column by its meaning. That of one target's addresses is the target's name."""

    file: str
    sheet: str  # "" if the file has only one
    number: int
    cells: list[str] = field(repr=False)
    columns: dict[str, int] = field(repr=False)

    def __getitem__(self, column: str) -> str:
        index = self.columns.get(column, len(self.cells))
        return self.cells[index] if index < len(self.cells) else ""

    def __str__(self) -> str:
        return f"row {self.number}" + (f" of the sheet '{self.sheet}'" if self.sheet else "")

    def blamed(self, column: str, refusal: Refusal) -> Diagnostic:
        code, place = refusal.code, (self.file, self.number, self.columns.get(column, 0) + 1)
        return Diagnostic(code, *place, f"{self}: {refusal.message}", refusal.remedy, is_warning=code.is_warning)


def read_rows(path: Path, problems: Problems) -> list[Row]:
    """Gives the rows below the header, in each sheet that has one. Raises a Refusal about the file as a whole."""
    sheets = [sheet for sheet in read_sheets(path, _is_header) if any(map(_is_header, sheet.rows.values()))]
    if not sheets:
        remedy = "Put a row above the fields with these headings: name, address, symbol, comment."
        raise Refusal(Code.IO_LIST, f"{path} has no header with the columns name and address", remedy)
    if code_page := sheets[0].code_page:
        message = f"the file is not in UTF-8, and was read as {code_page}"
        remedy = "If letters in the symbols or comments come out wrong, save it as CSV UTF-8, or as XLSX."
        problems.report(Diagnostic(Code.DOUBTFUL_IO_LIST, str(path), 1, 1, message, remedy, is_warning=True))
    return [row for sheet in sheets for row in _rows_of(path, sheet, sheet.title * (len(sheets) > 1), problems)]


def _heading(cell: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", cell.casefold()))


def _columns(cells: list[str]) -> dict[str, int]:
    headings = list(map(_heading, cells))
    found = ((meaning, each) for meaning, names in _HEADINGS.items() for each in reversed(names) if each in headings)
    return {meaning: headings.index(each) for meaning, each in found}


def _is_header(cells: list[str]) -> bool:
    columns = _columns(cells)
    return NAME in columns and any(each in columns for each in (ADDRESS, *TARGETS))


def _rows_of(path: Path, sheet: Sheet, title: str, problems: Problems) -> Iterator[Row]:
    """A header can come again, as above each group of rows. What stands above the first is a title."""
    header = None
    for number, cells in sheet.rows.items():
        if _is_header(cells):
            header = Row(str(path), title, number, cells, _columns(cells))
            _check_header(header, problems)
        elif header:
            row = Row(str(path), title, number, cells, header.columns)
            if not sheet.title and any(cells[len(header.cells) :]):
                remedy = "Put a cell that holds the separator in double quotes."
                problems.report(row.blamed(NAME, Refusal(Code.IO_LIST, "there are more cells than headings", remedy)))
            yield row


def _check_header(header: Row, problems: Problems) -> None:
    headings = list(map(_heading, header.cells))
    for meaning, index in header.columns.items():
        if headings.count(headings[index]) > 1:
            message = f"two columns are headed '{header.cells[index]}'"
            problems.report(header.blamed(meaning, Refusal(Code.IO_LIST, message, "Rename the one that is not meant.")))
    for index, heading in enumerate(headings):
        if ADDRESS in heading.split() and index not in header.columns.values():
            message = f"the column '{header.cells[index]}' is not used"
            remedy = f"Head a target's own addresses with its name: {', '.join(TARGETS)}."
            problems.report(header.blamed(NAME, Refusal(Code.DOUBTFUL_IO_LIST, message, remedy)))
