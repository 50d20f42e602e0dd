"""Lays a scene's page out in character cells. Text is never read as markup."""

from __future__ import annotations

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import assert_never

from rich.cells import cell_len, set_cell_size
from rich.segment import Segment

from plcgen.frozen import replace
from plcgen.hmi.core import scene
from plcgen.hmi.core.hints import key_cap
from plcgen.hmi.terminal import instruments
from plcgen.hmi.terminal.blocks import (
    ACCENT,
    BAD,
    CONTROL,
    FOCUS,
    GOOD,
    MUTED,
    PAGE,
    TEXT,
    Block,
    Line,
    Target,
    blank,
    side_by_side,
    stacked,
    style,
    wrapped,
)

LONGEST_CELL = 3
SIDE_PANEL = 34
NARROWEST_COLUMN = 8
NARROWEST_BOX = 26

_LABEL_STYLES = {
    "plain": style(),
    "heading": style(bold=True),
    "muted": style(MUTED),
    "good": style(GOOD, bold=True),
    "bad": style(BAD, bold=True),
}


@dataclass(frozen=True)
class Layout:
    """One way to lay a page out. `spaced` puts blank lines between elements; a board's cell takes `cell` columns."""

    width: int
    spaced: bool
    cell: int
    focus: str
    blink_on: bool

    def block(self, node: scene.Node) -> Block:
        match node:
            case scene.Group(title=str(title)):
                return self._box(title, node.children)
            case scene.Group(across=True) if node.children and all(map(_is_box, node.children)):
                return self._boxes(node.children)
            case scene.Lamp() | scene.Gauge() | scene.Trend() | scene.Alarms() | scene.Setting() | scene.Steps():
                return instruments.block(node, self.width, self._button)
            case scene.Group(across=True) if any(isinstance(child, scene.Board) for child in node.children):
                return self._row([block for block in map(self._beside_board, node.children) if block.lines])
            case scene.Group():
                blocks = [block for block in map(self.block, node.children) if block.lines]
                return self._row(blocks) if node.across else stacked(blocks, self.spaced)
            case scene.Label(style="title"):
                title = f"     {' '.join(node.text.upper().replace(chr(10), ' '))}     "
                lines = [" " * cell_len(title), title, " " * cell_len(title)]
                return Block([[Segment(line, style(TEXT, ACCENT, True))] for line in lines])
            case scene.Label():
                lines = wrapped(node.text, self.width)
                return stacked(Block([[Segment(line, _LABEL_STYLES[node.style])]]) for line in lines)
            case scene.Readout():
                caption, text = (part.replace("\n", " ") for part in (node.caption, node.text))
                return Block([[Segment(f"{caption} ", style(MUTED)), Segment(f"{text} ", style(bold=True))]])
            case scene.Button():
                return self._button(node)
            case scene.Pad():
                ways = ("left", "up", "down", "right")
                return self._row([self._button(scene.Button(way, key_cap(way), "", False, "")) for way in ways])
            case scene.Table():
                return self._table(node)
            case scene.Board():
                longest = max(len(look.glyph) for look in (*node.looks, *(marker.look for marker in node.markers)))
                fitting = self if longest == 1 else replace(self, cell=longest + 1)
                return fitting._numbered(fitting._board(node), node) if node.numbered else fitting._board(node)
            case _:
                assert_never(node)

    def _box(self, title: str, children: Sequence[scene.Node]) -> Block:
        heading = set_cell_size(f"─ {' '.join(title.split())} ".ljust(self.width, "─"), self.width)
        inside = replace(self, spaced=False)
        return stacked([Block([[Segment(heading, style(MUTED))]]), *map(inside.block, children)])

    def _boxes(self, boxes: Sequence[scene.Node]) -> Block:
        """Boxes share the width equally, in as few rows as they fit into."""
        most = max((self.width + 1) // NARROWEST_BOX, 1)
        count = math.ceil(len(boxes) / math.ceil(len(boxes) / most))
        each, rows = replace(self, width=(self.width + 1) // count - 1), []
        for first in range(0, len(boxes), count):
            blocks = [each.block(box) for box in boxes[first : first + count]]
            height = max(len(block.lines) for block in blocks)
            for block in blocks:
                block.lines += [[blank(block.width)] for _ in range(height - len(block.lines))]
            rows.append(side_by_side(blocks, 1))
        return stacked(rows, self.spaced)

    def _beside_board(self, node: scene.Node) -> Block:
        """A side panel has a fixed width, so that the board stays under the mouse when a text changes."""
        if isinstance(node, scene.Group) and not _boards(node):
            return stacked([replace(self, width=SIDE_PANEL).block(node)], width=SIDE_PANEL)
        return self.block(node)

    def _row(self, blocks: Sequence[Block]) -> Block:
        gap = 3 if any(len(block.lines) > 1 for block in blocks) else 1
        rows: list[list[Block]] = []
        for block in blocks:
            if not rows or sum(other.width + gap for other in rows[-1]) + block.width > self.width:
                rows.append([])
            rows[-1].append(block)
        return stacked((side_by_side(row, gap) for row in rows), self.spaced)

    def _button(self, node: scene.Button) -> Block:
        focused = node.id == self.focus
        background = FOCUS if focused else ACCENT if node.lit else CONTROL
        key = [Segment(f" {node.key}", style(PAGE if focused else FOCUS, background))] if node.key else []
        text = node.text.replace("\n", " ")
        block = Block([[*key, Segment(f" {text} ", style(PAGE if focused else TEXT, background, True))]])
        block.targets.append(Target(node, 0, 0, block.width, 1))
        return block

    def _table(self, node: scene.Table) -> Block:
        rows = [row for row in (node.header, *node.rows) if row]
        widths = [max(map(cell_len, column)) for column in itertools.zip_longest(*rows, fillvalue="")]
        while widths and sum(widths) + 2 * len(widths) > self.width and max(widths) > NARROWEST_COLUMN:
            widths[widths.index(max(widths))] -= 1
        block = Block([])
        for row in rows:
            texts = [wrapped(row[n] if n < len(row) else "", width) for n, width in enumerate(widths)]
            for parts in itertools.zip_longest(*texts, fillvalue=""):
                line = []
                for n, (text, width) in enumerate(zip(parts, widths, strict=True)):
                    is_key = node.keys and n == 0
                    cell = " " * (width - cell_len(text)) + text if is_key else set_cell_size(text, width)
                    colour = FOCUS if is_key else MUTED if row is node.header else TEXT
                    line.append(Segment(f"  {cell}" if n else cell, style(colour)))
                block.lines.append(line)
        return block

    def _board(self, node: scene.Board) -> Block:
        palette = [self._cell(look.glyph, look.colour, look.background or node.background) for look in node.looks]
        lines = [[palette[look] for look in row] for row in node.cells]
        for marker in node.markers:
            if self.blink_on or not marker.blink:
                look, under = marker.look, node.looks[node.cells[marker.y][marker.x]]
                glyph = under.glyph if look.glyph == " " else look.glyph
                background = look.background or under.background or node.background
                lines[marker.y][marker.x] = self._cell(glyph, look.colour, background)
        if node.cursor:
            x, y = node.cursor
            lines[y][x] = Segment(lines[y][x].text, style("#000000", "#ff8f3d", True))
        width, height = len(lines[0]) * self.cell, len(lines)
        lines = [_joined(line) for line in lines]
        if node.banner:
            _draw_banner(lines, width, node.banner)
        if not node.frame:
            return Block(lines, [Target(node, 0, 0, width, height)])
        edge = [Segment(" ", style(TEXT, node.frame[x * len(node.frame) // (width + 2)])) for x in range(width + 2)]
        framed = [_joined(edge), *([edge[0], *line, edge[-1]] for line in lines), _joined(edge)]
        return Block(framed, [Target(node, 1, 1, width, height)])

    def _numbered(self, board: Block, node: scene.Board) -> Block:
        """Adds each row's index on the left of a board, and above it as many columns' as there is room for."""
        frame, columns, rows = int(bool(node.frame)), len(node.cells[0]), len(node.cells)
        step = next(step for step in (1, 5, 10) if step * self.cell > len(str(columns - 1)))
        ruler = " " * (frame + (self.cell - 1) // 2) + "".join(
            f"{x:<{step * self.cell}}" for x in range(0, columns, step)
        )
        width = max(board.width, len(ruler.rstrip()))
        board = side_by_side([board, Block([[blank(width - board.width)]])], 0)
        board = stacked([Block([[Segment(set_cell_size(ruler, width), style(MUTED))]]), board])
        indexes = [""] * (1 + frame) + [str(y) for y in range(rows)] + [""] * frame
        margin = Block([[Segment(index.rjust(len(str(rows - 1))), style(MUTED))] for index in indexes])
        return side_by_side([margin, board], 1)

    def _cell(self, glyph: str, colour: str, background: str) -> Segment:
        return Segment(f"{glyph:^{self.cell}}", style(colour or TEXT, background or PAGE, True))


def _joined(line: Line) -> Line:
    """Joins neighbouring segments of one style. Styles are cached, so comparing their identity is enough."""
    runs = (list(run) for _, run in itertools.groupby(line, key=lambda segment: id(segment.style)))
    return [Segment("".join(segment.text for segment in run), run[0].style) for run in runs]


def overlaid(line: Line, start: int, over: Line) -> Line:
    width = Segment.get_line_length(line)
    end = min(start + Segment.get_line_length(over), width)
    before, _, after = [*Segment.divide(line, [start, end, width]), [], [], []][:3]
    return [*before, *Segment.adjust_line_length(over, end - start), *after]


def _draw_banner(lines: list[Line], width: int, banner: scene.Banner) -> None:
    texts = ["", *(text.replace("\n", " ") for text in (banner.text, banner.detail) if text), ""][: len(lines)]
    span = min(max(map(cell_len, texts)) + 8, width)
    for n, text in enumerate(texts):
        y = n if banner.top else (len(lines) - len(texts)) // 2 + n
        centred = set_cell_size(" " * ((span - cell_len(text)) // 2) + text, span)
        lines[y] = overlaid(lines[y], (width - span) // 2, [Segment(centred, style(TEXT, PAGE, n == 1))])


def _is_box(node: scene.Node) -> bool:
    return isinstance(node, scene.Group) and node.title is not None


def _boards(node: scene.Node) -> list[scene.Board]:
    if isinstance(node, scene.Group):
        return [board for child in node.children for board in _boards(child)]
    return [node] if isinstance(node, scene.Board) else []


def _widest_cell(board: scene.Board, width: int) -> int:
    # Lines drawn with box characters would come apart in wider cells.
    joins = any("\u2500" <= look.glyph <= "\u257f" for look in board.looks)
    width -= 6 * board.numbered
    return 1 if joins else max(min(width // len(board.cells[0]), LONGEST_CELL), 1)


def fitted(page: scene.Group, width: int, height: int, focus: str = "", blink_on: bool = True) -> Block:
    """Lays the page out in the roomiest way that fits, or else in the tightest."""
    widest = min((_widest_cell(board, width) for board in _boards(page)), default=1)
    tried = []
    for cell, spaced in itertools.product(range(widest, 0, -1), (True, False)):
        tried.append(Layout(width, spaced, cell, focus, blink_on).block(page))
        if tried[-1].width <= width and len(tried[-1].lines) < height:
            return tried[-1]
    return min(tried, key=lambda block: (block.width > width, len(block.lines)))
