"""Keeps the record of a run of TcUnit's tests. library/tcunit.st compares the values, and reports here."""

from __future__ import annotations

import re
from typing import Any

from msgspec import Struct, field

from plcgen.errors import PlcFault

APPLICATION = "Device.Application."
"""An instance's path begins with this, as on CODESYS."""
_DISABLED = "disabled_"


class Failure(Struct, frozen=True):
    """An assertion that did not hold. `place` is its file's name and its line, as `name:line`."""

    assertion: str
    place: str
    expected: str
    actual: str
    message: str


class Test(Struct):
    name: str
    is_skipped: bool = False
    is_ordered: bool = False
    is_finished: bool = False
    last_round: int = 0
    failures: list[Failure] = field(default_factory=list)
    errors: list[PlcFault] = field(default_factory=list)
    log: list[str] = field(default_factory=list)

    @property
    def is_over(self) -> bool:
        return self.is_finished or self.is_skipped

    def fail_with(self, error: PlcFault) -> None:
        self.is_finished = True
        if error not in self.errors:
            self.errors.append(error)


class Suite(Struct):
    path: str
    tests: dict[str, Test] = field(default_factory=dict)
    rounds: int = 0
    """How often its body has been called."""
    turn: int = 0
    """Of its ordered tests, the one with this number runs."""
    current: Test | None = None
    """A test stays the current one from scan to scan, until the next TEST."""

    @property
    def is_over(self) -> bool:
        return self.rounds > 0 and all(each.is_over for each in self.tests.values())


class TestRecord:
    """Each public method answers the library's `__TEST` with its name. A number that it returns goes back."""

    MOST_LOG_LINES = 50

    def __init__(self) -> None:
        self.suites: dict[int, Suite] = {}
        self.outside = Test("(outside any test)")
        """This one takes what goes wrong while no suite is being called."""
        self.is_started = False
        self.endless_loops = 0
        self._suite: Suite | None = None
        self._test: Test | None = None
        self._is_ignored = False

    def answer(self, event: str, *arguments: Any) -> int:
        return int(getattr(self, event)(*arguments) or 0)

    @property
    def is_over(self) -> bool:
        return self.is_started and all(each.is_over for each in self.suites.values())

    def add_suite(self, number: int, path: str) -> None:
        self.suites[number] = Suite(path.removeprefix(APPLICATION) or f"suite {number}")

    def start(self) -> None:
        self.is_started = True

    def enter(self, number: int) -> bool:
        """Tells whether the suite is to be called."""
        self._suite, self._test = None, None
        if (suite := self.suites.get(number)) and not suite.is_over:
            self._suite, self._test = suite, suite.current
            self._is_ignored = bool(suite.current and suite.current.is_skipped)
            suite.rounds += 1
        return self._suite is not None

    def leave(self) -> None:
        self._suite, self._test = None, None

    def is_suite_over(self, number: int) -> bool:
        return number not in self.suites or self.suites[number].is_over

    def test(self, name: str, is_ordered: bool, place: str) -> bool:
        """Makes a test the current one. Tells whether it is that test's turn."""
        if (suite := self._suite) is None:
            return False
        name = name.strip()
        is_disabled = name.lower().startswith(_DISABLED)
        name = name[len(_DISABLED) :] if is_disabled else name
        suite.current = self._test = test = suite.tests.setdefault(name, Test(name, is_disabled, is_ordered))
        self._is_ignored = test.is_skipped or test.last_round == suite.rounds
        if test.last_round == suite.rounds and not test.is_skipped:
            self._fail(name, place, f"another test of this suite is named '{name}', so this one is not judged")
        test.last_round = suite.rounds
        if is_ordered and not self._is_ignored:
            ordered = [each for each in suite.tests.values() if each.is_ordered and not each.is_skipped]
            has_turn = suite.turn < len(ordered) and ordered[suite.turn] is test
            suite.turn += has_turn and test.is_finished
            self._is_ignored = not has_turn or test.is_finished
        return not self._is_ignored

    def finish(self) -> bool:
        if self._test:
            self._test.is_finished = True
        return self._suite is not None

    def finish_named(self, name: str, place: str) -> None:
        if test := self._suite and self._suite.tests.get(name.strip()):
            test.is_finished = True
            self._is_ignored = True
        elif self._suite:
            self._fail(name.strip(), place, f"there is no test '{name.strip()}' to finish")

    def is_finished(self, name: str) -> bool:
        test = self._suite and self._suite.tests.get(name.strip())
        return bool(test and test.is_finished)

    def fail(self, assertion: str, place: str, expected: str, actual: str, message: str) -> None:
        failure, test = Failure(assertion, place, expected, actual, message), self._test
        if (
            test
            and not test.is_finished
            and not self._is_ignored
            and failure.place not in (each.place for each in test.failures)
        ):
            test.failures.append(failure)

    def log(self, form: str, argument: str) -> None:
        lines = (self._test or self.outside).log
        if len(lines) < self.MOST_LOG_LINES:
            lines.append(re.sub(r"%[-+ #0]*[\d.]*[sdiuf]", lambda _: argument, form, count=1))

    def survive(self, fault: PlcFault, name: str) -> None:
        """Gives a fault to the test that it stopped. One that came before any TEST is kept under `name`."""
        if self._suite is None:
            self.outside.fail_with(fault)
        elif self._test and self._test.is_skipped:
            self._test = None
        elif self._test and not self._test.is_finished:
            self._test.fail_with(fault)
        elif not any(fault in each.errors for each in self._suite.tests.values()):
            self._suite.tests.setdefault(name, Test(name)).fail_with(fault)

    def _fail(self, name: str, place: str, cause: str) -> None:
        assert self._suite
        file, _, line = place.rpartition(":")
        key = f"{name} ({place})"
        self._suite.tests.setdefault(key, Test(key)).fail_with(PlcFault(cause, file=file, line=int(line)))
