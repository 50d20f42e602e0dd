"""Builds the publisher's code for the tags. It makes a page's stamp odd, and then writes the words that have changed.

Every index and every pass of a loop takes time, and every statement takes memory. So there are three forms:

    word by word    IF registers[51] <> value THEN (stamp) registers[51] := value; END_IF;
    row by row      for a long table: whole rows are compared until one differs, and from there on only copied
    by the image    for page 0: a tag is stored in `image`, and one loop writes all that has changed there
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Mapping
from functools import partial
from itertools import groupby, product

from msgspec import Struct

from plcgen import Block, protocol
from plcgen.datatypes import ArrayType, BitsType, GridType, TextType, register_count
from plcgen.frozen import replace
from plcgen.generator.bridge.register_map import Page, Tag
from plcgen.generator.ir import nodes as ir
from plcgen.generator.ir.build import all_of, any_of, compare, number, words_of
from plcgen.generator.ir.nodes import BOOL, DINT, WORD, Assign, Body, Comment, Expr
from plcgen.generator.ir.operators import Op
from plcgen.generator.wiring.splicing import field_of
from plcgen.generator.wiring.word_coding import Address, Coder, binary, element_at, scalars_in, word_at

_AT_STAMPS = ir.Const(protocol.STAMPS, "AT_STAMPS", type=DINT)
# Row by row takes less than half the time, and has code for each word of a row. These sizes repay that code.
_ROW_SIZES = range(2, 25)
_FEWEST_ROWS = 8
_MOST_ROW_LOOPS = 2  # so few rows of words get a loop each
# So many wide numbers in a row repay dividing the image's loop around them.
_FEWEST_WIDE_TAGS = 4

_Words = list[tuple[Expr, Expr]]  # registers, each with the word that belongs there
_Line = Callable[[Expr], Expr]  # gives the word at an index within one row


def wide_tags(page: Page, settings: Collection[str]) -> list[Tag]:
    """Returns the tags of page 0 that bypass the image."""

    def is_wide(tag: Tag) -> bool:
        return isinstance(tag.type, ir.SCALARS) and tag.count > 1 and tag.name not in settings

    in_order = sorted((tag for tag, _ in page.pieces), key=lambda tag: tag.address)
    stretches = (list(tags) for wide, tags in groupby(in_order, is_wide) if wide)
    return [tag for tags in stretches if len(tags) >= _FEWEST_WIDE_TAGS for tag in tags]


class _Piece(Struct, frozen=True):
    """A tag, or some of its rows. `rows` are those on the first of the `pages`, and each later page has as many."""

    tag: Tag
    rows: range | None
    pages: range

    @property
    def title(self) -> str:
        first, last = self.pages[0], self.pages[-1]
        return f"Page {first}" if first == last else f"Pages {first} to {last}"


class PageWriter:
    """Writes code for the publisher `model`. `inputs` has its pin for each tag that it publishes."""

    def __init__(self, model: type[Block], coder: Coder, inputs: Mapping[str, Expr], *, saves_code: bool) -> None:
        self._saves_code = saves_code
        self._fewest_rows = _FEWEST_ROWS if saves_code else _MOST_ROW_LOOPS + 1
        self._coder, self._inputs = coder, inputs
        self._registers, self._stamps, self._image = (
            field_of(model, each) for each in ("registers", "stamps", "image")
        )
        self._writing, self._address = coder.local("writing", WORD), coder.local("address", DINT)

    def into_image(self, tags: list[Tag]) -> Body:
        encoded = (self._coder.encode_into(self._image, tag.address, self._inputs[tag.name]) for tag in tags)
        return tuple(statement for body in encoded for statement in body)

    def rest_of_first_page(self, runs: list[range], wide: list[Tag]) -> Body:
        """Returns the code for more `runs` of the image, and for the tags that bypass it. The model sets `writing`."""
        body: Body = ()
        for run in runs:
            change = self._change(0, [(word_at(self._registers, self._address), word_at(self._image, self._address))])
            body += (ir.For(self._address, number(run.start), number(run.stop), 1, (change,)),)
        for tag in wide:
            body += self._word_by_word(tag, None, 0)
        return body

    def large_pages(self, pages: list[Page]) -> Body:
        """Returns the code for the pages from 1 on."""
        body: Body = ()
        for title, group in groupby(self._pieces(pages), lambda piece: piece.title):
            pieces = list(group)
            body += (Comment(""), Comment(f"{title}: {', '.join(piece.tag.name for piece in pieces)}"))
            page = pieces[0].pages[0]
            if len(pieces[0].pages) == 1:
                body += (Assign(self._writing, self._odd_stamp(number(page))),)
            for piece in pieces:
                by_rows = self._goes_by_rows(piece)
                body += self._row_by_row(piece) if by_rows else self._word_by_word(piece.tag, piece.rows, page)
        return body

    def _pieces(self, pages: list[Page]) -> Iterator[_Piece]:
        """Joins the pages that a table fills alike, if they can then share the code of a row."""
        own = (
            _Piece(tag, rows, range(page_number, page_number + 1))
            for page_number, page in enumerate(pages[1:], start=1)
            for tag, rows in page.pieces
            if tag.name in self._inputs
        )
        for _, group in groupby(own, lambda piece: (piece.tag.name, len(piece.rows or ()))):
            alike = list(group)
            joined = replace(alike[0], pages=range(alike[0].pages.start, alike[-1].pages.stop))
            is_unbroken = len(joined.pages) == len(alike) and alike == sorted(alike, key=_first_row)
            yield from [joined] if is_unbroken and self._goes_by_rows(joined) else alike

    def _goes_by_rows(self, piece: _Piece) -> bool:
        if len(piece.rows or ()) * len(piece.pages) < self._fewest_rows or piece.tag.row_size not in _ROW_SIZES:
            return False
        # The words of any other scalar take statements to compute, and so cannot be compared in one expression.
        scalars = self._row(piece.tag, number(0))
        return all(register_count(each.type) == 1 or isinstance(each.type, BitsType) for each in scalars)

    def _stamp(self, page: Expr) -> Expr:
        return word_at(self._registers, _AT_STAMPS if page == number(0) else binary(Op.ADD, _AT_STAMPS, page))

    def _odd_stamp(self, page: Expr) -> Expr:
        return binary(Op.BIT_OR, word_at(self._stamps, page), number(1))

    def _change(self, page: int, words: _Words) -> ir.If:
        return ir.If(_differs(words), (Assign(self._stamp(number(page)), self._writing), *_written(words)))

    def _word_by_word(self, tag: Tag, rows: range | None, page: int) -> Body:
        if isinstance(tag.type, ir.SCALARS):
            return self._scalar(tag, page)
        if rows and len(rows) <= _MOST_ROW_LOOPS and (lines := self._lines(tag, rows)):
            return tuple(self._line(line, start, tag.row_size, page) for start, line in lines)
        value, address, pin = self._coder.local("value", WORD), self._address, self._inputs[tag.name]

        def at_the_next_address(word: Expr, _: Address) -> Body:
            change = self._change(page, [(word_at(self._registers, address), value)])
            return Assign(value, word), change, Assign(address, binary(Op.ADD, address, number(1)))

        first = tag.address + (rows.start * tag.row_size if rows else 0)
        return Assign(address, number(first)), *self._coder.encode(pin, at_the_next_address, 0, rows)

    def _table(self, tag: Tag) -> Expr:
        pin = self._inputs[tag.name]
        return words_of(pin) if isinstance(pin.type, GridType) else pin

    def _lines(self, tag: Tag, rows: range) -> list[tuple[int, _Line]]:
        """Returns the address and the words of each row, if a row is a plain array of words. Or else none."""
        table = self._table(tag)
        assert isinstance(table.type, ArrayType)

        def word(row: int, index: Expr) -> Expr:
            if isinstance(table.type, ArrayType) and isinstance(table.type.element, TextType):
                return word_at(words_of(element_at(table, [number(row)])), index)
            return element_at(table, [number(row), index])

        dimensions, element = len(table.type.shape), table.type.element
        if not ((dimensions == 1 and isinstance(element, TextType)) or (dimensions == 2 and element == WORD)):
            return []
        return [(tag.address + row * tag.row_size, partial(word, row)) for row in rows]

    def _line(self, line: _Line, start: int, count: int, page: int) -> ir.For:
        """The address is the loop's own counter, which saves counting it too."""
        address, value = self._address, self._coder.local("value", WORD)
        read = Assign(value, line(binary(Op.SUBTRACT, address, number(start))))
        change = self._change(page, [(word_at(self._registers, address), value)])
        return ir.For(address, number(start), number(start + count), 1, (read, change))

    def _scalar(self, tag: Tag, page: int) -> Body:
        """Its addresses are constant, and all of its words are written if one differs."""
        words: _Words = []

        def keep(word: Expr, at: Address) -> Body:
            value = self._coder.local(f"value_{len(words) + 1}" if words else "value", WORD)
            words.append((at.within(self._registers), value))
            return (Assign(value, word),)

        encoding = self._coder.encode(self._inputs[tag.name], keep, tag.address)
        return *encoding, self._change(page, words)

    def _row_by_row(self, piece: _Piece) -> Body:
        assert piece.rows
        tag, rows, is_shared = piece.tag, piece.rows, len(piece.pages) > 1
        turn, row = self._coder.local("turn", DINT), self._coder.local("row", DINT)
        page: Expr = self._coder.local("page", DINT) if is_shared else number(piece.pages[0])

        def at_row(on_page: Expr, back: int = 0) -> tuple[Body, _Words]:
            index = on_page
            if is_shared:
                pages_done = binary(Op.SUBTRACT, page, number(piece.pages[0]))
                index = binary(Op.ADD, on_page, binary(Op.MULTIPLY, pages_done, number(len(rows))))
            index = binary(Op.SUBTRACT, index, number(back)) if back else index
            named = index if isinstance(index, ir.Var) else row
            start = binary(Op.ADD, number(tag.address), binary(Op.MULTIPLY, named, number(tag.row_size)))
            naming = () if named is index else (Assign(row, index),)
            return (*naming, Assign(self._address, start)), self._words_of_row(tag, named)

        def copy(on_page: Expr, back: int = 0) -> Body:
            locate, words = at_row(on_page, back)
            return Comment("The row that differed, and then each one after it"), *locate, *_written(words)

        def search(found: Body) -> Body:
            locate, words = at_row(turn)
            return *locate, ir.If(_differs(words), (Assign(self._stamp(page), self._writing), *found))

        if self._saves_code:
            # One pass either compares a row or copies one, so the report's bound has each row once, and one twice.
            has_changed = self._coder.local("has_changed", BOOL)
            is_copying = all_of([has_changed, compare(Op.GT, turn, number(rows.start))])
            searching = ir.If(compare(Op.LT, turn, number(rows.stop)), search((Assign(has_changed, ir.TRUE),)))
            one_pass = ir.If(is_copying, copy(turn, back=1), (searching,))
            body: Body = (
                Assign(has_changed, ir.FALSE),
                ir.For(turn, number(rows.start), number(rows.stop + 1), 1, (one_pass,)),
            )
        else:
            later = self._coder.local("later", DINT)
            the_rest = ir.For(later, turn, number(rows.stop), 1, copy(later))
            body = (ir.For(turn, number(rows.start), number(rows.stop), 1, search((the_rest, ir.Jump("break")))),)
        if isinstance(page, ir.Var):
            body = (Assign(self._writing, self._odd_stamp(page)), *body)
            return (ir.For(page, number(piece.pages.start), number(piece.pages.stop), 1, body),)
        return body

    def _words_of_row(self, tag: Tag, row: Expr) -> _Words:
        """Returns the words of the row that begins at `address`."""
        words: _Words = []

        def note(word: Expr, _: Address) -> Body:
            index = binary(Op.ADD, self._address, number(len(words))) if words else self._address
            words.append((word_at(self._registers, index), word))
            return ()

        for scalar in self._row(tag, row):
            self._coder.encode(scalar, note)
        return words

    def _row(self, tag: Tag, row: Expr) -> Iterator[Expr]:
        table = self._table(tag)
        assert isinstance(table.type, ArrayType)
        for indices in product(*map(range, table.type.shape[1:])):
            yield from scalars_in(element_at(table, [row, *map(number, indices)]))


def _differs(words: _Words) -> Expr:
    return any_of(compare(Op.NE, register, word) for register, word in words)


def _written(words: _Words) -> Body:
    return tuple(Assign(register, word) for register, word in words)


def _first_row(piece: _Piece) -> int:
    return piece.rows.start if piece.rows else 0
