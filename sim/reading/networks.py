"""Finds the layout of a ladder or an FBD: its networks, the order of its elements, and its bypassed branches."""

from __future__ import annotations

import math
from collections import defaultdict

from msgspec import Struct

from plcgen.sim.reading.elements import Element, child, children, tag, vendor_data

_ACTIVE = ("block", "outVariable", "inOutVariable", "coil", "jump", "return", "label")
_CONTROL = ("jump", "return", "label")
_IN_NO_NETWORK = ("leftPowerRail", "rightPowerRail", "comment", "vendorElement", "error", "addData", "documentation")
ELEMENTS = (*_ACTIVE, *_IN_NO_NETWORK, "inVariable", "contact", "connector", "continuation")
_SAME_ROW = 10
"""Elements whose heights differ by less than this are read from left to right."""
_IDS_OF_A_NETWORK = 10**10
"""CODESYS counts the ids in its nth FBD network from n times this."""

Pin = tuple[str | None, str]
"""An element's localId, and the upper-case name of one of its outputs."""


def source_pin(connection: Element) -> Pin:
    return connection.get("refLocalId"), connection.get("formalParameter", "").upper()


def number(text: str | None) -> float:
    try:
        value = float(text or 0)
    except ValueError:
        return 0
    return value if math.isfinite(value) else 0


def order(element: Element) -> float:
    return number(element.get("executionOrderId"))


def position(element: Element, path: str = "position") -> tuple[float, float]:
    point = child(element, path)
    return (0, 0) if point is None else (number(point.get("x")), number(point.get("y")))


def network_numbers(elements: list[Element]) -> dict[Element, int]:
    """Numbers the networks from 1, as CODESYS's export marks them, or else from the top."""
    members = [each for each in elements if tag(each) not in _IN_NO_NETWORK]
    if any(map(_is_title, elements)):
        numbers, count = {}, 0
        for each in elements:
            count += _is_title(each)
            numbers[each] = max(count + (tag(each) == "label"), 1)  # a label comes before its network's title
        return numbers
    if all(number(each.get("localId")) >= _IDS_OF_A_NETWORK for each in members):
        return {each: int(number(each.get("localId"))) // _IDS_OF_A_NETWORK for each in members}
    by_id = {each.get("localId"): each for each in members}
    neighbours: dict[Element, list[Element]] = defaultdict(list)
    for each in members:
        for connection in each.iter("{*}connection"):
            if (origin := by_id.get(connection.get("refLocalId"))) is not None:
                neighbours[each].append(origin)
                neighbours[origin].append(each)
    numbers, count = {}, 0
    for first in sorted(members, key=lambda each: (position(each)[1], tag(each) != "label")):
        count += first not in numbers and tag(first) != "label"
        numbers.setdefault(first, count + 1 if tag(first) == "label" else count)
        reached = [first]
        for each in reached:
            numbers.setdefault(each, count)
            reached += neighbours.pop(each, [])
    return numbers


def _is_title(element: Element) -> bool:
    return tag(element) == "vendorElement" and any(
        each.text == "networktitle" for each in vendor_data(element, "fbdelementtype")
    )


def in_order(elements: list[Element], networks: dict[Element, int], as_beremiz: bool) -> list[Element]:
    """Returns the elements that do something. The numbered ones go first, and the rest by position if there is any."""
    active = [each for each in elements if tag(each) in _ACTIVE]
    numbered = sorted((each for each in active if order(each)), key=order)
    rest = [each for each in active if not order(each)]
    if not as_beremiz:
        if not any(position(each) != (0, 0) for each in rest):
            return numbered + rest
        rest = _by_rows(rest)
    # A box runs when its output is first needed. One whose outputs nothing needs runs last.
    rest.sort(key=lambda each: tag(each) == "block")
    if any(tag(each) in _CONTROL for each in rest):
        rest.sort(key=lambda each: (networks[each], tag(each) != "label", tag(each) in _CONTROL))
    return numbered + rest


def _by_rows(elements: list[Element]) -> list[Element]:
    rows: list[list[Element]] = []
    for each in sorted(elements, key=lambda element: position(element)[1]):
        if not rows or position(each)[1] - position(rows[-1][0])[1] >= _SAME_ROW:
            rows.append([])
        rows[-1].append(each)
    return [each for row in rows for each in sorted(row, key=position)]


class Bypass(Struct, eq=False):
    """Parallel branches of CODESYS with short-circuit evaluation: those with boxes run only if no other conducts."""

    start: list[Element]
    """These connections lead to the point where the branches split."""
    plain: list[Element]
    """These come from the ends of the branches without a box."""
    with_boxes: list[Element]
    boxes: set[Element]

    @property
    def ends(self) -> set[Pin]:
        return set(map(source_pin, (*self.plain, *self.with_boxes)))


def read_bypass(marker: Element, by_id: dict[str, Element]) -> tuple[Bypass, int]:
    """Reads a <ParallelBranch>. The number is how many wires had to be followed."""
    bypass = Bypass(children(marker, "BranchInput/connectionPointIn/connection"), [], [], set())
    followed = 0
    for branch in children(marker, "BranchTrees/Tree"):
        ends = children(branch, "connectionPointIn/connection")
        seen, boxes, waiting = {each.get("refLocalId") for each in bypass.start}, set(), list(ends)
        for connection in waiting:
            if (key := connection.get("refLocalId")) in by_id and key not in seen:
                seen.add(key)
                waiting += by_id[key].iter("{*}connection")
                boxes |= {by_id[key]} if tag(by_id[key]) == "block" else set()
        (bypass.with_boxes if boxes else bypass.plain).extend(ends)
        bypass.boxes |= boxes
        followed += len(waiting) + len(bypass.start)
    return bypass, followed
