"""Limits how long a part of a proof takes."""

from __future__ import annotations

import math
import time
from collections.abc import Callable
from dataclasses import dataclass

from plcgen.frozen import replace


class OutOfTime(Exception):
    """The work is not done. Most of it can go on later from where it stopped."""


@dataclass(frozen=True)
class Deadline:
    """`end` is on the wall clock, as a user's timeout is. `tick` is called often, so that progress can be shown.

    Shares of the time are measured in processor time, so a busy machine takes the same steps as an idle one.
    """

    end: float
    tick: Callable[[], None] = lambda: None
    processor_end: float = math.inf

    @property
    def seconds_left(self) -> float:
        return min(self.end - time.monotonic(), self.processor_end - time.process_time())

    def at_most(self, processor_seconds: float) -> Deadline:
        return replace(self, processor_end=min(self.processor_end, time.process_time() + processor_seconds))

    def check(self) -> None:
        if self.seconds_left <= 0:
            raise OutOfTime
        self.tick()
