"""What a proof gives, as data. Nothing here needs the solver."""

from __future__ import annotations

from dataclasses import dataclass, field
from enum import StrEnum, auto
from typing import Any


class Verdict(StrEnum):
    PROVED = auto()
    REFUTED = auto()
    UNKNOWN = auto()


@dataclass(frozen=True)
class Row:
    """A step of a counterexample that runs scans, with the time of its last scan and the variables that it changed."""

    time_ms: float
    given: str
    changes: dict[str, str]


@dataclass(frozen=True)
class Counterexample:
    """`steps` are lines of Python for a test, on a `plc` that `note` may say more about."""

    steps: list[str]
    rows: list[Row]
    note: str = ""


@dataclass
class Result:
    """For `unknown`, `reason` says why, and `depth` is how many scans of every run have been searched."""

    name: str
    verdict: Verdict = Verdict.UNKNOWN
    reason: str = ""
    depth: int = 0
    counterexample: Counterexample | None = None
    is_overflow: bool = False

    def to_json(self) -> dict[str, Any]:
        found = self.counterexample or Counterexample([], [])
        data = {"name": self.name, "verdict": self.verdict.value, "steps": found.steps}
        if self.verdict is Verdict.UNKNOWN:
            return data | {"reason": self.reason, "depth": self.depth}
        rows = [{"time_ms": row.time_ms, "given": row.given, "changes": row.changes} for row in found.rows]
        return data | ({"trace": rows, "note": found.note} if self.counterexample else {})


@dataclass
class Report:
    """`checks` are the guards, the possible overflows, and the places where code can stop a controller."""

    properties: list[Result] = field(default_factory=list)
    checks: list[Result] = field(default_factory=list)
    assumptions: list[str] = field(default_factory=list)
    was_interrupted: bool = False

    @property
    def is_proved(self) -> bool:
        return all(each.verdict is Verdict.PROVED for each in self.properties)

    def to_json(self) -> dict[str, Any]:
        return {
            "format": 1,
            "properties": [each.to_json() for each in self.properties],
            "checks": [each.to_json() for each in self.checks],
            "assumptions": self.assumptions,
        }
