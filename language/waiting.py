"""What a sequence can await. Each takes at least one scan."""

from __future__ import annotations

import sys
from collections.abc import Callable, Generator
from enum import IntEnum

from msgspec import Struct

from plcgen.errors import PlcFault
from plcgen.timing import LONGEST_TIME


class Pause(Struct, frozen=True):
    """Awaiting it ends the sequence's share of this scan. It gives the milliseconds until the next, without holds."""

    step: str | IntEnum | None
    file: str
    line: int

    def __await__(self) -> Generator[Pause, int, int]:
        return (yield self)


def _pause(step: str | IntEnum | None) -> Pause:
    awaiting = sys._getframe(2)
    return Pause(step, awaiting.f_code.co_filename, awaiting.f_lineno)


def _milliseconds(time: int) -> int:
    if not isinstance(time, int):
        raise TypeError(f"a time is a whole number of milliseconds, and {time!r} is not")
    if time > LONGEST_TIME:
        raise PlcFault(f"the time {time} is more than a TIME holds")
    return time


async def next_scan(*, step: str | IntEnum | None = None) -> None:
    """Goes on in the next scan."""
    await _pause(step)


async def wait(time: int, *, step: str | IntEnum | None = None) -> None:
    """Goes on in the first later scan by which `time` milliseconds have passed."""
    pause, left = _pause(step), _milliseconds(time)
    left -= await pause
    while left > 0:
        left -= await pause


async def until(
    condition: Callable[[], object], timeout: int | None = None, *, step: str | IntEnum | None = None
) -> None:
    """Goes on in the first later scan in which `condition()` is true.

    Raises TimeoutError if it is still false when `timeout` milliseconds have passed.
    """
    pause, left = _pause(step), 0 if timeout is None else _milliseconds(timeout)
    left -= await pause
    while not condition():
        if timeout is not None and left <= 0:
            raise TimeoutError(f"the wait has timed out after {timeout} ms")
        left -= await pause
