"""Draws the instruments of an operator's screen in character cells. Only what is abnormal has a colour."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterator, Sequence
from typing import assert_never

from rich.cells import cell_len
from rich.segment import Segment

from plcgen.frozen import replace
from plcgen.hmi.core import scene
from plcgen.hmi.terminal.blocks import BAD, MUTED, PAGE, TEXT, WARNING, Block, Line, blank, stacked, style, wrapped

TREND_ROWS = 6
_BRAILLE = 0x2800
_DOTS = ((0x40, 0x04, 0x02, 0x01), (0x80, 0x20, 0x10, 0x08))  # by a cell's column, and its row from below
# The pens differ in their dashes: a sample, and of how many dots in six each is drawn.
_PENS = (("━━", 6), ("╍╍", 4), ("┅┅", 2), ("··", 1))


def block(node: scene.Instrument, width: int, button: Callable[[scene.Button], Block]) -> Block:
    match node:
        case scene.Lamp():
            state = _alarm(node.alarm) or [_plain(f"{'■' if node.lit else '□'} {node.text}", bold=node.lit)]
            return _spread([_muted(node.caption)], Block([state]), width)
        case scene.Gauge():
            return _gauge(node, width)
        case scene.Trend():
            return _trend(node, width)
        case scene.Alarms():
            rows = [_alarm_row(row, width) for row in node.rows] or [_left([[_muted("No alarms")]], width)]
            return stacked([*rows, *([_spread([], button(node.button), width)] if node.button and node.rows else [])])
        case scene.Setting():
            forced = [Segment(" forced", style(WARNING, bold=True))] if node.is_forced else []
            row = _spread([_plain(node.caption), *forced], button(node.button), width)
            details = [[_muted(line)] for line in wrapped(node.detail, width)] if node.detail else []
            return stacked([row, _left(details, width)])
        case scene.Steps():
            return _steps(node, width)
        case _:
            assert_never(node)


def _plain(text: str, bold: bool = False) -> Segment:
    return Segment(text.replace("\n", " "), style(bold=bold))


def _muted(text: str) -> Segment:
    return Segment(text.replace("\n", " "), style(MUTED))


def _alarm(text: str) -> Line:
    return [Segment(f"▲ {' '.join(text.split())} ", style(BAD, bold=True))] if text else []


def _left(lines: Sequence[Line], width: int) -> Block:
    return Block([Segment.adjust_line_length(line, width, style()) for line in lines])


def _spread(left: Line, right: Block, width: int) -> Block:
    """Puts a block of one line at the right edge, and in a line of its own if the text on the left needs the room."""
    room = max(width - right.width, 0)
    fits = Segment.get_line_length(left) < room
    line = Segment.adjust_line_length([*_left([left if fits else []], room).lines[0], *right.lines[0]], width, style())
    row = Block([line], [replace(target, x=target.x + room) for target in right.targets])
    return row if fits else stacked([_left([left], width), row])


def _flowed(items: Sequence[Line], width: int) -> Block:
    lines: list[Line] = []
    for item in items:
        if not lines or Segment.get_line_length([*lines[-1], *item]) > width:
            lines.append([])
        lines[-1] += item
    return _left(lines, width)


def _gauge(node: scene.Gauge, width: int) -> Block:
    length = max(width - sum(map(len, node.ends)) - 2, 1)
    filled = round((node.share or 0) * length)
    bar = ["█"] * filled + ["░"] * (length - filled)
    for _, share in node.marks:
        bar[min(int(share * length), length - 1)] = "│"
    scale = [
        _muted(f"{node.ends[0]} "),
        Segment("".join(bar), style(BAD if node.alarm else MUTED)),
        _muted(f" {node.ends[1]}"),
    ]
    heading = _spread([_muted(node.caption)], Block([[*_alarm(node.alarm), _plain(node.text, bold=True)]]), width)
    return stacked([heading, _left([scale], width), _flowed([[_muted(f"│{name} ")] for name, _ in node.marks], width)])


def _trend(node: scene.Trend, width: int) -> Block:
    margin = max(map(len, node.values))
    columns = max(width - margin - 1, 1)
    cells = [[0] * columns for _ in range(TREND_ROWS)]
    for pen, (_, drawn) in zip(node.pens, _PENS, strict=False):
        for run in pen.runs:
            for x, y in _dots(run, 2 * columns - 1, 4 * TREND_ROWS - 1):
                if x % 6 < drawn:
                    cells[TREND_ROWS - 1 - y // 4][x // 2] |= _DOTS[x % 2][y % 4]
    labels = [node.values[0], *[""] * (TREND_ROWS - 2), node.values[-1]]
    lines = [
        [_muted(f"{label:>{margin}}┤"), _plain("".join(chr(_BRAILLE + cell) if cell else " " for cell in row))]
        for label, row in zip(labels, cells, strict=True)
    ]
    times = _spread([blank(margin + 1), _muted(node.times[0])], Block([[_muted(node.times[-1])]]), width)
    legend = [
        [_muted(f"{sample} {pen.caption} "), _plain(f"{pen.text}  ", bold=True)]
        for pen, (sample, _) in zip(node.pens, _PENS, strict=False)
    ]
    return stacked([_left(lines, width), times, _flowed(legend, width)])


def _dots(run: Sequence[tuple[int, int]], width: int, height: int) -> Iterator[tuple[int, int]]:
    points = [(round(x * width / scene.TREND_SIZE), round(y * height / scene.TREND_SIZE)) for x, y in run]
    yield from points
    for (x0, y0), (x1, y1) in itertools.pairwise(points):
        steps = max(abs(x1 - x0), abs(y1 - y0))
        yield from ((x0 + round((x1 - x0) * n / steps), y0 + round((y1 - y0) * n / steps)) for n in range(1, steps))


def _alarm_row(row: scene.Alarm, width: int) -> Block:
    look = style(PAGE, BAD, True) if row.active and row.unacknowledged else style(BAD if row.active else TEXT)
    text = f"{'▲' if row.active else '△'} {row.time} {row.text}: {row.state}"
    return Block([[Segment(line + " " * (width - cell_len(line)), look)] for line in wrapped(text, width)])


def _steps(node: scene.Steps, width: int) -> Block:
    state = Segment(node.state, style(WARNING if node.state == "Held" else TEXT, bold=True))
    steps = [
        [Segment(f"▶ {name} ", style(PAGE, TEXT, True)), blank(1)] if n == node.current else [_muted(f"· {name}  ")]
        for n, name in enumerate(" ".join(each.split()) for each in node.steps)
    ]
    return stacked([_spread([_muted(node.caption)], Block([[state]]), width), _flowed(steps, width)])
