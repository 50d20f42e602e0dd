"""Rectangles of styled text, and the ways to put them together."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cache

from rich.cells import cell_len, chop_cells
from rich.segment import Segment
from rich.style import Style

from plcgen.frozen import replace
from plcgen.hmi.core import scene

PAGE, TEXT, MUTED = "#1b2232", "#e9eef7", "#9aa8bf"
GOOD, WARNING, BAD = "#4cc38a", "#f5b83d", "#ff7b7b"
CONTROL, ACCENT, FOCUS = "#39476a", "#3672e0", "#ffc933"

Line = list[Segment]


@cache
def style(colour: str = TEXT, background: str = PAGE, bold: bool = False) -> Style:
    colour, background = (f"#{c[1] * 2}{c[2] * 2}{c[3] * 2}" if len(c) == 4 else c for c in (colour, background))
    return Style(color=colour, bgcolor=background, bold=bold)


@dataclass(frozen=True)
class Target:
    """Where the mouse reaches a button, or a board's cells."""

    node: scene.Button | scene.Board
    x: int
    y: int
    width: int
    height: int


@dataclass
class Block:
    """A rectangle of text, and the places in it that the mouse can reach."""

    lines: list[Line]
    targets: list[Target] = field(default_factory=list)

    @property
    def width(self) -> int:
        return Segment.get_line_length(self.lines[0]) if self.lines else 0


def blank(width: int) -> Segment:
    return Segment(" " * width, style())


def stacked(blocks: Iterable[Block], gap: int = 0, width: int = 0) -> Block:
    """Puts blocks one below the other, each centred."""
    blocks = [block for block in blocks if block.lines]
    width = max([width, *(block.width for block in blocks)])
    whole = Block([])
    for block in blocks:
        whole.lines += [[blank(width)] for _ in range(gap if whole.lines else 0)]
        left = (width - block.width) // 2
        right = width - block.width - left
        whole.targets += [replace(t, x=t.x + left, y=t.y + len(whole.lines)) for t in block.targets]
        whole.lines += [[blank(left), *line, blank(right)] for line in block.lines]
    return whole


def side_by_side(blocks: Sequence[Block], gap: int) -> Block:
    height = max(len(block.lines) for block in blocks)
    whole = Block([[] for _ in range(height)])
    for n, block in enumerate(blocks):
        space = gap if n else 0
        left, top = whole.width + space, (height - len(block.lines)) // 2
        whole.targets += [replace(t, x=t.x + left, y=t.y + top) for t in block.targets]
        for y, line in enumerate(whole.lines):
            line += [blank(space), *(block.lines[y - top] if 0 <= y - top < len(block.lines) else [blank(block.width)])]
    return whole


def wrapped(text: str, width: int) -> list[str]:
    lines = []
    for paragraph in text.split("\n"):
        lines.append("")
        for word in (part for whole in paragraph.split(" ") for part in chop_cells(whole, max(width, 2)) or [""]):
            if lines[-1] and cell_len(lines[-1]) + 1 + cell_len(word) > width:
                lines.append("")
            lines[-1] += f" {word}" if lines[-1] else word
    return lines
