"""A run of the model, as the testbench repeats it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class RecordedStep:
    """Values are plain, and a grid is given as its words. `inputs` hold during the step, and `tags` after it."""

    label: str
    scans: int
    inputs: Mapping[str, Any]
    tags: Mapping[str, Any]
    fault: int = 0
    command: str | None = None
    arguments: Mapping[str, Any] = field(default_factory=dict)
    is_reset: bool = False
    wall_clock_ms: int = field(default=0, repr=False)  # since 1970, in its first scan
