"""Proves the claims of a subject, and then tries its checks."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from pathlib import Path

from plcgen.errors import PlcgenError
from plcgen.prove import replay
from plcgen.prove.deadline import Deadline
from plcgen.prove.encoding.scan import Event
from plcgen.prove.engines import timing
from plcgen.prove.engines.intervals import Simplified, simplified
from plcgen.prove.engines.search import Run
from plcgen.prove.engines.solver import Effort, Solver
from plcgen.prove.engines.system import Frame, System
from plcgen.prove.engines.timing import Length
from plcgen.prove.formulas import integers
from plcgen.prove.formulas.logic import any_of, both, either, negated
from plcgen.prove.formulas.terms import FALSE, TRUE, Op, like
from plcgen.prove.replay import Bench, Move, Replay
from plcgen.prove.results import Counterexample, Result, Verdict
from plcgen.prove.strategy import Goal, Problem, Strategy
from plcgen.prove.subjects.subject import Check, Claim, Subject
from plcgen.sim import Plc

_LARGEST_SIMPLIFIED_AT_ONCE = 1500  # terms
_MOST_SHOWN_VARIABLES = 10
_SECONDS_AFTER_THE_UNMODELLED = 3.0


class Proof:
    """One attempt at some goals. Their results are filled in as it goes, and can be read after an interruption."""

    def __init__(self, subject: Subject, wanted: Sequence[tuple[Claim | Check, Result]], deadline: Deadline) -> None:
        self._subject, self._transition, self._deadline = subject, subject.transition, deadline
        self._results = [result for _, result in wanted]
        self._halted = self._transition.halted()
        self._keys: dict[Goal, tuple[object, ...]] = {}
        self._is_for_checks = any(isinstance(each, Check) for each, _ in wanted)
        for each, result in wanted:
            if each.obstacle:
                result.reason = each.obstacle
            elif isinstance(each, Claim):
                self._keys[self._claim_goal(each)] = (each.name,)
            else:
                assert each.happens
                happened = self._transition.remembered("happened", each.happens)
                self._keys[Goal(each.undecided(), negated(happened), each)] = each.keys
        self._reported = {result.name: result for result in self._results}
        self._unmodelled = self._transition.unmodelled(subject.surroundings)
        strays = self._transition.remembered("not modelled", any_of([each.condition for each in self._unmodelled]))
        self._all_is_modelled = Goal(Result(""), negated(strays) if self._unmodelled else TRUE, None)
        self._goals = [self._all_is_modelled, *self._keys]
        self.failing_runs: dict[str, Callable[[Path], None]] = {}
        """For each refuted name, a function that writes its run as a trace."""

    def _claim_goal(self, claim: Claim) -> Goal:
        assert claim.holds
        holds = self._transition.as_state(claim.holds)
        if claim.within_ms is None:
            return Goal(Result(claim.name), either(self._halted, holds), claim.family)
        age = self._transition.age_of(negated(holds), 1000 * claim.within_ms + 1)
        in_time = integers.at_most(age, integers.number(1000 * claim.within_ms))
        return Goal(Result(claim.name), either(self._halted, in_time), claim.family, (holds, age))

    def run(self) -> None:
        """Raises OutOfTime or KeyboardInterrupt if it is cut short."""
        subject, deadline = self._subject, self._deadline
        try:
            if not self._keys:
                return
            self._system = self._transition.system(
                [each.holds for each in self._goals], self._halted, subject.surroundings
            )
            self._client = subject.client()
            length = Length.up_to(subject.longest_scan_us // 1000)
            whole = self._for_proving(length)
            self._until = deadline
            if len(whole.terms) > _LARGEST_SIMPLIFIED_AT_ONCE:  # most interlocks need nothing more than this
                as_it_is = Simplified(whole, {each: each for each in whole.state})
                self._require_a_run(as_it_is)
                self._strategy(as_it_is, length).run_quickly(deadline)
                whole = whole.sliced([self._halted, self._transition.now, *(each.holds for each in self._open)])
            if not self._is_done():
                self._require_a_run(proving := simplified(whole, self._transition.now, deadline))
                self._strategy(proving, length).run(deadline, self._is_done)
        finally:
            self.publish()

    @property
    def _open(self) -> list[Goal]:
        return [each for each in self._goals if each.result.verdict is Verdict.UNKNOWN]

    def _strategy(self, proving: Simplified, length: Length) -> Strategy:
        subject, searching = self._subject, functools.cache(self._for_searching)
        stimulus = subject.stimulus(self._client)
        problem = Problem(
            proving, length, self._transition.now, searching, stimulus, subject.likely_facts, self._replay
        )
        return Strategy(problem, self._open)

    def _is_done(self) -> bool:
        self.publish()
        verdicts = {each.result.verdict for each in self._keys}
        if self._all_is_modelled.result.verdict is Verdict.REFUTED:
            return Verdict.UNKNOWN not in verdicts or self._until.seconds_left <= 0
        is_settled = self._all_is_modelled.result.verdict is Verdict.PROVED or Verdict.PROVED not in verdicts
        return is_settled and Verdict.UNKNOWN not in verdicts

    def publish(self) -> None:
        """Copies the verdicts so far into the report. None is `proved` while code without a formula may be reached."""
        is_modelled = self._all_is_modelled.result.verdict is Verdict.PROVED
        for goal in self._keys:
            found, shown = goal.result, self._reported[goal.result.name]
            shown.verdict = Verdict.UNKNOWN if found.verdict is Verdict.PROVED and not is_modelled else found.verdict
            shown.counterexample, shown.depth, shown.reason = found.counterexample, found.depth, ""
            if shown.verdict is Verdict.UNKNOWN and self._unmodelled and not is_modelled:
                shown.reason, shown.depth = _not_followed(self._unmodelled[0]), 0
            elif shown.verdict is Verdict.UNKNOWN and goal.fails_in_formulas:
                shown.reason = "it fails in the formulas, but no such run could be repeated on the simulator"

    def _for_proving(self, length: Length) -> System:
        system, shapes = self._system, self._transition.cells.shapes
        loose = {
            each: like(each) for each in system.state if each in shapes and self._subject.is_irrelevant(shapes[each])
        }
        system = system.replacing(loose | self._transition.length.replaced_by(length))
        in_time = integers.at_most(length.total_us, integers.number(self._subject.longest_scan_us))
        return system.allowing(in_time).sliced(
            [self._halted, self._transition.now, *(each.holds for each in self._goals)]
        )

    def _for_searching(self) -> Simplified:
        in_scan, at_boot = self._transition.likely
        clock = {
            self._transition.wall_clock_s: self._subject.searched_clock,
            self._transition.wall_clock_us: integers.ZERO,
        }
        system = self._system.replacing(in_scan | self._client.in_scan | clock, at_boot | self._client.at_boot)
        done = simplified(system, self._transition.now, self._deadline)
        return Simplified(timing.without_reals_roughly(done.system, self._transition.length), done.meaning)

    def _require_a_run(self, proving: Simplified) -> None:
        first = Frame(proving.system.first, None)
        goes_on = both(first.allowed, negated(first.of(proving.of(self._halted))))
        if self._is_for_checks or goes_on is TRUE or Solver(Effort.REALS).example(self._deadline, goes_on):
            return
        if first.allowed is FALSE or not Solver(Effort.REALS).example(self._deadline, first.allowed):
            raise PlcgenError("The assumptions exclude every run: no first scan meets them all. Weaken or remove one.")
        raise PlcgenError("The controller stops in the first scan of every run. Run it with plcgen sim to see where.")

    def _replay(self, run: Run, goals: Sequence[Goal]) -> bool:
        if goals == [self._all_is_modelled]:
            self._all_is_modelled.result.verdict = Verdict.REFUTED
            self._until = self._deadline.at_most(_SECONDS_AFTER_THE_UNMODELLED)
            return True
        wanted = {key: goal for goal in goals for key in self._keys.get(goal, ())}
        attempts = [replay.merged(self._subject.moves(run, is_exact)) for is_exact in (False, True)]
        for moves in attempts[: 1 + (attempts[0] != attempts[1])]:
            for bench in self._subject.benches(self._is_for_checks):
                if (played := Replay(bench, wanted, self._deadline)).breaks(moves):
                    for key in dict.fromkeys(played.broken):
                        self._refute(wanted[key], key, bench, [each.move for each in played.done])
                    return True
        return False

    def _refute(self, goal: Goal, key: object, bench: Bench, moves: list[Move]) -> None:
        subject, shapes = self._subject, self._transition.cells.shapes
        unhurried = Deadline(float("inf"), self._deadline.tick)
        moves = replay.shortened(bench, moves, key, unhurried)
        nearest = self._system.influences([goal.holds], lambda term: term.op is not Op.DEFERRED)
        names = list(
            dict.fromkeys(filter(None, (subject.variable_at(shapes[each]) for each in nearest if each in shapes)))
        )

        def read(plc: Plc) -> dict[str, object]:
            return {name: bench.read(plc, name) for name in sorted(names[:_MOST_SHOWN_VARIABLES])}

        def trace(file: Path) -> None:
            again = Replay(bench, [key], unhurried)
            with again.plc.trace(file, *names):
                again.breaks(moves)

        played = Replay(bench, [key], unhurried)
        rows = replay.table(played, moves, functools.partial(read, played.plc))
        goal.result.counterexample = Counterexample([str(each) for each in played.done], rows, bench.note)
        goal.result.verdict = Verdict.REFUTED
        self.failing_runs[goal.result.name] = trace


def _not_followed(event: Event) -> str:
    at = next((each for each in event.stack if not each.source.is_library), event.stack[0])
    return f"{at.source.name}:{at.line}: a proof cannot follow {event.detail}"
