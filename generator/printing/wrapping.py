"""Breaks long lines where a reader would: at the operator that binds least, or else with an argument on each line.

    speed := DINT_TO_INT(LIMIT(
        MN := 0,
        IN := round(x := output * FULL_SCALE),
        MX := 27648));

Each step works on a shorter piece of the text, so it ends. A piece without an operator or a bracket stays too long.
"""

from __future__ import annotations

import re
from collections.abc import Iterator

from msgspec import Struct, field

INDENT = "    "
WIDTH = 104

_DEEPEST = 12  # further pieces are not indented, so that a line always has room
# The spaces at which a line can break, from the operator that binds least.
_BREAKS = (
    r"(?<=,) ", r" (?=OR )", r" (?=XOR )", r" (?=AND )", r" (?=(?:=|<>|<=?|>=?) )", r" (?=[-+] )", r" (?=(?:\*|/|MOD) )"
)  # fmt: skip
_TOKEN = re.compile(r'\(\*.*?\*\)|"[^"]*"|[][()]|(?<=:=) |' + "|".join(f"({each})" for each in _BREAKS))
_COMMA = 0


class _Outline(Struct):
    """What lies outside all brackets: the spaces of each rank, those after `:=`, and where brackets open and close."""

    breaks: dict[int, list[int]] = field(default_factory=dict)
    stores: list[int] = field(default_factory=list)
    brackets: list[tuple[int, int]] = field(default_factory=list)


def _outline(text: str) -> _Outline:
    found, opened = _Outline(), []
    for token in _TOKEN.finditer(text):
        if token[0] in "([":
            opened.append(token.start())
        elif token[0] in ")]" and opened:
            start = opened.pop()
            found.brackets += [] if opened else [(start, token.start())]
        elif token.lastindex and not opened:
            found.breaks.setdefault(token.lastindex - 1, []).append(token.start())
        elif token[0] == " " and not opened:
            found.stores.append(token.start())
    return found


def wrapped(text: str, nesting: int = 0) -> list[str]:
    """Gives the lines of a statement, or of the head of one. The caller indents them by `nesting` levels."""
    depth = _depth_at(nesting)
    return [line.removeprefix(INDENT * depth) for line in _lines("", text, "", depth)]


def _depth_at(nesting: int) -> int:
    """An editor has room for three levels beside WIDTH. The next six take from it, and deeper ones do not."""
    return min(max(nesting - 3, 0), 6)


def _line(depth: int, text: str) -> str:
    return INDENT * min(depth, _DEEPEST) + text


def _pieces(text: str, spaces: list[int]) -> list[str]:
    return [text[start + 1 : end] for start, end in zip([-1, *spaces], [*spaces, len(text)], strict=True)]


def _lines(head: str, text: str, tail: str, depth: int) -> Iterator[str]:
    """Breaks only `text`. `head` goes ahead of its first line, and `tail` behind its last."""
    whole = _line(depth, head + text + tail)
    if len(whole) <= WIDTH:
        yield whole
        return
    outline = _outline(text)
    if outline.stores and outline.stores[0] > WIDTH // 2:
        target, value = _pieces(text, outline.stores[:1])
        yield from _lines(head, target, "", depth)
        yield from _lines("", value, tail, depth + 1)
    elif outline.breaks and not _has_one_long_call(text, outline, depth):
        yield from _filled(head, _pieces(text, outline.breaks[min(outline.breaks)]), tail, depth)
    elif outline.brackets:
        start, end = max(outline.brackets, key=lambda each: each[1] - each[0])
        yield from _inside(head + text[: start + 1], text[start + 1 : end], text[end:] + tail, depth)
    else:
        yield whole


def _has_one_long_call(text: str, outline: _Outline, depth: int) -> bool:
    """Says whether the text has to be broken inside a bracket anyway, and the rest is short."""
    longest = max((end - start for start, end in outline.brackets), default=0)
    return len(_line(depth, "")) + longest > WIDTH - 2 * len(INDENT) and len(text) - longest < WIDTH // 3


def _filled(head: str, operands: list[str], tail: str, depth: int) -> Iterator[str]:
    """Puts as many operands on a line as fit. One that must itself be broken gets lines of its own."""
    rows = [operands[0]]
    for number, operand in enumerate(operands[1:], start=2):
        start = _line(depth, head) if len(rows) == 1 else _line(depth + 1, "")
        if len(f"{start}{rows[-1]} {operand}{tail * (number == len(operands))}") <= WIDTH:
            rows[-1] += f" {operand}"
        else:
            rows.append(operand)
    for number, row in enumerate(rows):
        yield from _lines("" if number else head, row, tail * (number == len(rows) - 1), depth + bool(number))


def _inside(head: str, text: str, tail: str, depth: int) -> Iterator[str]:
    """Breaks what a pair of brackets holds. `head` ends with the one, and `tail` starts with the other."""
    outline = _outline(text)
    is_call = re.search(r'[\w"\]][(\[]$', head) and not re.search(r"\b(?:NOT|AND|X?OR|MOD)\($", head)
    is_wrapper = not (outline.breaks or outline.stores) and outline.brackets  # as a conversion is
    if not text:
        yield _line(depth, head + tail)
    elif (is_wrapper or not is_call) and len(_line(depth, head)) < WIDTH * 2 // 3:
        yield from _lines(head, text, tail, depth)
    else:
        yield _line(depth, head)
        *others, last = _pieces(text, outline.breaks.get(_COMMA, []))
        for argument in others:
            yield from _lines("", argument, "", depth + 1)
        yield from _lines("", last, tail, depth + 1)


def call_lines(opening: str, pins: list[str], nesting: int = 0) -> list[str]:
    """Gives the lines of a statement that is one call."""
    whole = f"{opening}({', '.join(pins)});"
    depth = _depth_at(nesting)
    if len(_line(depth, whole)) <= WIDTH or not pins:
        return [whole]
    ends = [*"," * (len(pins) - 1), ");"]
    lines = (line for pin, end in zip(pins, ends, strict=True) for line in _lines("", pin, end, depth + 1))
    return [f"{opening}(", *(line.removeprefix(INDENT * depth) for line in lines)]
