"""Writes the verdicts for a terminal."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator

from plcgen.prove.results import Counterexample, Report, Result, Verdict

_MOST_ROWS = 16
_SLOW_OVERFLOW = (
    "A counter overflows after more scans than a search reaches. Clamp it with min(), or use wrap() if it should wrap."
    " --no-checks proves the invariants alone."
)


def summary(results: list[Result]) -> str:
    counts = Counter(each.verdict for each in results)
    return ", ".join(f"{counts[each]} {each.value}" for each in Verdict if counts[each])


def lines(report: Report) -> Iterator[str]:
    yield from _verdicts(report.properties, with_steps=True)
    if report.checks:
        yield from ["", "Guards, overflows and stops:"] if report.properties else []
        yield from _verdicts(report.checks, with_steps=False)
        if any(each.verdict is Verdict.UNKNOWN and each.is_overflow for each in report.checks):
            yield _SLOW_OVERFLOW
    if report.assumptions:
        yield from ["", "This rests on:", *(f"  {each}" for each in report.assumptions), ""]
    totals = [
        f"{label}: {summary(results)}."
        for label, results in (("Properties", report.properties), ("Checks", report.checks))
        if results
    ]
    yield " ".join(totals) if report.properties else " ".join(["The model has no @invariant.", *totals])


def _verdicts(results: list[Result], with_steps: bool) -> Iterator[str]:
    for each in results:
        yield f"{each.verdict.value:8} {each.name}"
        if each.verdict is Verdict.UNKNOWN:
            searched = f" No run of up to {each.depth:,} scans breaks it." * bool(each.depth)
            yield f"{'':8} Why: {each.reason}.{searched}"
        elif each.counterexample:
            yield from (f"{'':8} {line}".rstrip() for line in _counterexample(each.counterexample, with_steps))


def _counterexample(found: Counterexample, with_steps: bool) -> Iterator[str]:
    rows = [
        (f"{row.time_ms:,.10g}", row.given, ", ".join(f"{name} = {value}" for name, value in row.changes.items()))
        for row in found.rows
    ]
    if len(rows) > _MOST_ROWS:
        kept = _MOST_ROWS // 2
        rows[kept:-kept] = [("...", f"{len(rows) - 2 * kept} more steps", "")]
    rows.insert(0, ("ms", "given", "changed"))
    widths = [min(max(len(row[column]) for row in rows), 60) for column in (0, 1)]
    yield from (f"{time:>{widths[0]}}  {given:{widths[1]}}  {changed}" for time, given, changed in rows)
    if with_steps:
        yield from ["", f"As a test: {found.note}", *(f"    {each}" for each in found.steps), ""]
