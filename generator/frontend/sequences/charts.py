"""A sequence as a chart: its steps, and where each can lead."""

from __future__ import annotations

from typing import Final

from msgspec import Struct

from plcgen.frozen import replace
from plcgen.generator.ir.nodes import Position

END: Final = -1
FAULT: Final = -2


class Transition(Struct, frozen=True):
    """`targets` are places in the chart's `steps`, or END or FAULT. If there are several, the code between chooses."""

    condition: str
    targets: tuple[int, ...]


class ChartStep(Struct, frozen=True):
    """One wait. Several can share a name and a number."""

    name: str
    number: int
    position: Position
    transition: Transition
    timeout: Transition | None = None


class Chart(Struct, frozen=True):
    block: str
    name: str
    doc: str
    steps: tuple[ChartStep, ...]


def in_order(steps: list[ChartStep], ranks: list[int]) -> tuple[ChartStep, ...]:
    """Sorts the steps by their ranks. Each transition still leads to the same ones."""
    order = sorted(range(len(steps)), key=ranks.__getitem__)
    places = {old: new for new, old in enumerate(order)}

    def moved(transition: Transition) -> Transition:
        return replace(transition, targets=tuple(places.get(each, each) for each in transition.targets))

    return tuple(
        replace(step, transition=moved(step.transition), timeout=moved(step.timeout) if step.timeout else None)
        for step in (steps[old] for old in order)
    )
