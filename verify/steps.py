"""The steps of a run. They are data, so that a run can be repeated, shortened and printed as a test."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime
from typing import TypeAlias, assert_never

from msgspec import Struct

from plcgen.controller.interface import SteppedController
from plcgen.controller.notation import literal as literal


class Scan(Struct, frozen=True):
    count: int = 1

    def __str__(self) -> str:
        return f"plc.scan({self.count})"


class Call(Struct, frozen=True):
    command: str
    arguments: Mapping[str, object]

    def __str__(self) -> str:
        arguments = "".join(f", {name}={literal(value)}" for name, value in self.arguments.items())
        return f"plc.call({self.command!r}{arguments})"


class SetInput(Struct, frozen=True):
    name: str
    value: object

    def __str__(self) -> str:
        return f"plc[{self.name!r}] = {literal(self.value)}"


class SetSetting(Struct, frozen=True):
    """Unlike setting an input, this takes a scan."""

    name: str
    value: object

    def __str__(self) -> str:
        return f"plc[{self.name!r}] = {literal(self.value)}"


class SetClock(Struct, frozen=True):
    moment: datetime

    def __str__(self) -> str:
        return f"plc.set_clock({repr(self.moment).removeprefix('datetime.')})"


class Restart(Struct, frozen=True):
    keep_inputs: bool = False

    def __str__(self) -> str:
        return f"plc.restart({'keep_inputs=True' if self.keep_inputs else ''})"


class Reset(Struct, frozen=True):
    cold: bool = False

    def __str__(self) -> str:
        return f"plc.reset({'cold=True' if self.cold else ''})"


class Write(Struct, frozen=True):
    path: str
    value: object
    is_forced: bool = False

    def __str__(self) -> str:
        return f"plc.{'force' if self.is_forced else 'write'}({self.path!r}, {literal(self.value)})"


class Release(Struct, frozen=True):
    path: str

    def __str__(self) -> str:
        return f"plc.release({self.path!r})"


Step: TypeAlias = Scan | Call | SetInput | SetSetting | SetClock | Restart | Reset


# Only a test's own steps can reach inside the program.
TestStep: TypeAlias = Step | Write | Release


def perform(step: TestStep, controller: SteppedController) -> None:
    match step:
        case Scan():
            controller.scan(step.count)
        case Call():
            controller.call(step.command, **step.arguments)
        case SetInput() | SetSetting():
            controller[step.name] = step.value
        case SetClock():
            controller.set_clock(step.moment)
        case Restart():
            controller.restart(keep_inputs=step.keep_inputs)
        case Reset():
            controller.reset(cold=step.cold)
        case Write():
            (controller.force if step.is_forced else controller.write)(step.path, step.value)
        case Release():
            controller.release(step.path)
        case _:
            assert_never(step)


def scans_in(step: Step) -> int:
    return step.count if isinstance(step, Scan) else int(isinstance(step, Call | SetSetting | Reset))


def scan_by_scan(steps: Iterable[Step]) -> Iterator[Step]:
    for step in steps:
        yield from [Scan()] * step.count if isinstance(step, Scan) else [step]


def merged(steps: Iterable[Step]) -> list[Step]:
    """Returns the same run with each series of consecutive scans as one step."""
    result: list[Step] = []
    for step in steps:
        if isinstance(step, Scan) and result and isinstance(last := result[-1], Scan):
            result[-1] = Scan(last.count + step.count)
        else:
            result.append(step)
    return result
