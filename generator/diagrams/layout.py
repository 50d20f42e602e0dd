"""Tree layout: gives the networks their geometry.

    request ---| AND |--- coil
    tripped --o|     |

A network is a tree, so each subtree gets a band of its own and a box grows as tall as its inputs need. Every wire is
then one level line from left to right, and none crosses another.
"""

from __future__ import annotations

import textwrap
from typing import Literal

from msgspec import Struct

from plcgen.frozen import replace
from plcgen.generator.diagrams.graph import Box, Network, Pin, Source
from plcgen.generator.ir.nodes import Position

LETTER = 8  # wide enough for the editors' font, and for the drawings'
ROW = 20
_WIRE = 30
_MARGIN = 40
_GAP = 10
_PITCH = ROW + _GAP  # from one pin to the next
_COMMENT_LETTERS = 90


class Wire(Struct, frozen=True):
    """A wire starts at the first output of `origin`. It ends at `pin`, which is None on a variable."""

    pin: Pin | None
    origin: Element

    @property
    def y(self) -> int:
        return self.origin.wire_y


class Element(Struct, frozen=True):
    """`number` counts through the whole diagram, in the order of execution. `text` has several lines in a comment."""

    role: Literal["comment", "in", "box", "out"]
    number: int
    text: str
    x: int
    y: int
    width: int
    height: int
    position: Position | None = None
    box: Box | None = None
    wires: tuple[Wire, ...] = ()

    @property
    def right(self) -> int:
        return self.x + self.width

    @property
    def wire_y(self) -> int:
        """Returns the height at which its first output leaves."""
        return self.y + ROW // 2 + (ROW if self.box else 0)

    def output_y(self, number: int) -> int:
        return self.wire_y + _PITCH * number


class PlacedNetwork(Struct, frozen=True):
    top: int
    width: int
    height: int
    elements: list[Element]


class Diagram(Struct, frozen=True):
    networks: list[PlacedNetwork]


def lay_out(networks: list[Network]) -> Diagram:
    placed: list[PlacedNetwork] = []
    top, count = 0, 0
    for network in networks:
        elements = _Placer(count).network(network, top + 2 * _GAP)
        right, bottom = max(each.right for each in elements) + 2 * _GAP, _bottom(elements) + 2 * _GAP
        placed.append(PlacedNetwork(top, right, bottom - top, elements))
        top, count = bottom, count + len(elements)
    return Diagram(placed)


def _bottom(elements: list[Element]) -> int:
    return max(each.y + each.height for each in elements)


def _text_width(letters: int) -> int:
    return -(-(letters * LETTER + _GAP) // _GAP) * _GAP


def _width(source: Source) -> int:
    if isinstance(source, str):
        return _text_width(len(source))
    left = max((len(pin.name) for pin in source.inputs), default=0)
    outputs = [name for name, _ in source.outputs] + [pin.name for pin in source.inputs if pin.in_out]
    pins = left + 1 + max(map(len, outputs), default=0)
    return _text_width(max(len(source.name), len(source.instance), pins))


def _tree_width(source: Source) -> int:
    inputs = () if isinstance(source, str) else source.inputs
    return _width(source) + max((_WIRE + _tree_width(pin.source) for pin in inputs), default=0)


def _headroom(source: Source) -> int:
    """Returns how far a tree rises above the wire that leaves it. An instance's name stands over its box."""
    if isinstance(source, str):
        return ROW // 2
    own = ROW // 2 + ROW * (2 if source.instance else 1)
    return max(own, _headroom(source.inputs[0].source)) if source.inputs else own


class _Placer:
    def __init__(self, placed_before: int) -> None:
        self._first = placed_before + 1
        self._elements: list[Element] = []

    def network(self, network: Network, top: int) -> list[Element]:
        if lines := [part for line in network.comment for part in textwrap.wrap(line, _COMMENT_LETTERS)]:
            # Letters of East Asian scripts are twice as wide.
            letters = max(sum(1 + (ord(letter) >= 0x1100) for letter in line) for line in lines)
            self._add(Element("comment", 0, "\n".join(lines), _MARGIN, top, _text_width(letters), ROW * len(lines)))
            top += ROW * len(lines) + _GAP
        y = top + _headroom(network.source)
        root = self._tree(network.source, _MARGIN + _tree_width(network.source), y, network.position)
        if target := network.target:
            x, wires = root.right + _WIRE, (Wire(None, root),)
            self._add(Element("out", 0, target, x, y - ROW // 2, _width(target), ROW, network.position, wires=wires))
        return self._elements

    def _add(self, element: Element) -> Element:
        self._elements.append(replace(element, number=self._first + len(self._elements)))
        return self._elements[-1]

    def _tree(self, source: Source, right: int, y: int, at: Position | None) -> Element:
        """Places a tree so that its wire leaves at (right, y)."""
        width = _width(source)
        x = right - width
        if isinstance(source, str):
            return self._add(Element("in", 0, source, x, y - ROW // 2, width, ROW, at))
        at, start = source.position or at, len(self._elements)
        wires: list[Wire] = []
        for pin in source.inputs:
            pin_y = _bottom(self._elements[start:]) + _GAP + _headroom(pin.source) if wires else y
            if pin.in_out:  # it also leaves on the right, below the outputs
                pin_y = max(pin_y, y + _PITCH * len(source.outputs))
            wires.append(Wire(pin, self._tree(pin.source, x - _WIRE, pin_y, at)))
        top, last = y - ROW // 2 - ROW, max([y + _PITCH * (len(source.outputs) - 1), y, *(wire.y for wire in wires)])
        return self._add(Element("box", 0, source.name, x, top, width, last + ROW // 2 - top, at, source, tuple(wires)))
