"""Scans a project until its suites have finished, and gives a result for each test."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

from plcgen.errors import PlcFault, PlcgenError
from plcgen.sim import suffixes
from plcgen.sim.diagnostics import Source
from plcgen.sim.dialects import TWINCAT, Options
from plcgen.sim.loading import read_sources
from plcgen.sim.machine import Machine
from plcgen.sim.plc.sources import find_sources
from plcgen.sim.reading.files import decode
from plcgen.sim.running.unit_tests import Failure, Test, TestRecord
from plcgen.sim.twincat_project import TwinCatProject, applications

_USUAL_CYCLE_US = 10_000
_SCANS_AT_ONCE = 16
_MOST_ENDLESS_LOOPS = 20
"""Such a test runs again in each scan in which its suite waits for another."""


class Outcome(StrEnum):
    FAILED = "failed"
    PASSED = "passed"
    SKIPPED = "skipped"
    ERROR = "error"


@dataclass(frozen=True)
class Result:
    """`cause` is one line, and `details` are for the reader who wants to mend it."""

    suite: str
    name: str
    outcome: Outcome
    cause: str = ""
    details: tuple[str, ...] = ()

    @property
    def path(self) -> str:
        return f"{self.suite}::{self.name}"


def projects_in(paths: Sequence[Path]) -> list[list[Path]]:
    """Returns the files of each controller to test. A folder gives each of its projects that uses TcUnit."""
    projects = [
        file
        for path in paths
        for file in (sorted(path.rglob("*")) if path.is_dir() else [path])
        if file.suffix.lower() == suffixes.PROJECT and file.is_file()
    ]
    if not projects:
        return [find_sources(paths)[0]]
    loose = [path for path in paths if not path.is_dir() and path not in projects]
    read = [TwinCatProject.open(path) for path in projects]
    whole = applications(read)
    libraries = [path for path in projects if path not in whole]
    with_tests = [
        each.path for each in read if "tcunit" in each.libraries and (each.has_task or each.path not in libraries)
    ]
    return [[path, *loose, *(libraries if path not in libraries else ())] for path in with_tests or whole]


def run_tests(files: list[Path], seconds: float, program: str | None = None) -> list[Result]:
    """`seconds` is how long the tests may take, in the controller's time."""
    machine = Machine.load(files, dialect=TWINCAT, strict=False, block=program, unit_tests=True)
    record, cycle_us = machine.unit_tests, machine.cycle_us or _USUAL_CYCLE_US
    scans, most = 0, max(int(seconds * 1e6 / cycle_us), 1)
    while scans < most and not record.is_over and record.suites and record.endless_loops < _MOST_ENDLESS_LOOPS:
        try:
            machine.scan_many(count := min(_SCANS_AT_ONCE, scans + 1, most - scans), scans * cycle_us, cycle_us)
        except PlcFault as fault:
            record.outside.fail_with(fault)
            break
        scans += count
    if not record.outside.errors and not (record.suites and record.is_started):
        missing = "a call of TcUnit.RUN()" if record.suites else "an instance of a block that extends FB_TestSuite"
        remedy = "Add one, or name the program with --program."
        raise PlcgenError(f"{files[0]}: no test ran, since no task's program has {missing}. {remedy}")
    return list(_results(record, files, scans * cycle_us / 1e6))


def _results(record: TestRecord, files: list[Path], seconds: float) -> Iterator[Result]:
    texts = {path.name: content for path, content in reversed(read_sources(files, Options()))}
    late = f"it did not call TEST_FINISHED() within {seconds:g} s of the controller's time"
    for suite in record.suites.values():
        for test in suite.tests.values():
            yield _result(suite.path, test, texts, late)
        if not suite.rounds:
            yield Result(suite.path, "(the suite)", Outcome.ERROR, "it was never called")
    if record.outside.errors:
        yield _result(files[0].stem, record.outside, texts, late)


def _result(suite: str, test: Test, texts: dict[str, bytes], late: str) -> Result:
    causes = [_summary(each) for each in test.failures] + [str(each).partition("\n")[0] for each in test.errors]
    details = [line for each in test.failures for line in _explanation(each, texts)]
    details += [line for each in test.errors for line in str(each).splitlines()]
    details += ["Logged:", *(f"    {line}" for line in test.log)] if test.log else []
    if test.is_skipped:
        return Result(suite, test.name, Outcome.SKIPPED, "its name begins with DISABLED_")
    if test.failures or test.errors:
        return Result(suite, test.name, Outcome.FAILED if test.failures else Outcome.ERROR, causes[0], tuple(details))
    if not test.is_finished:
        return Result(
            suite, test.name, Outcome.ERROR, late, (f"{late}. If it needs longer, raise --timeout.", *details)
        )
    return Result(suite, test.name, Outcome.PASSED)


def _summary(failure: Failure) -> str:
    return f"expected {failure.expected}, got {failure.actual}" + (failure.message and f": {failure.message}")


def _explanation(failure: Failure, texts: dict[str, bytes]) -> list[str]:
    name, _, number = failure.place.rpartition(":")
    statement = Source(name, name, decode(texts.get(name, b""))).statement(int(number))
    return [
        f"{failure.place}: {failure.assertion} failed" + (failure.message and f": {failure.message}"),
        f"    {statement}",
        f"    expected: {failure.expected}",
        f"    actual:   {failure.actual}",
    ]
