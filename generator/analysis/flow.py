"""Abstract interpretation over intervals, with widening: annotates every expression, and removes dead code.

    for i in range(10):            i is in 0..9
        if i > 0:                  i is in 1..9, so the checks of the index and of the divisor go
            xs[i - 1] = 90 // i

It runs each body on facts in place of values. A branch narrows the facts by its test, and they are joined again after
it. A loop is repeated until the facts at its head also hold at its end, so by induction they hold in every pass.

It ends because widening moves a growing bound to one of finitely many thresholds, and the model has no recursion.
"""

from __future__ import annotations

from collections.abc import Iterable
from itertools import count, islice

from plcgen.datatypes import BoolType
from plcgen.frozen import replace
from plcgen.generator.analysis import list_contents, loops, non_finite
from plcgen.generator.analysis.branches import Tests
from plcgen.generator.analysis.facts import Facts, joined
from plcgen.generator.analysis.narrowing import FactConditions, narrow
from plcgen.generator.analysis.values import Values
from plcgen.generator.ir import nodes as ir
from plcgen.generator.ir.build import bounds_of
from plcgen.generator.ir.effects import Effects, calls_in, paths_in
from plcgen.generator.ir.intervals import TRUTH, Interval, limits
from plcgen.generator.ir.names import FunctionKey
from plcgen.generator.ir.overlap import any_overlap, path_of
from plcgen.generator.ir.walk import (
    callees_first,
    expressions_of,
    map_own_expressions,
    own_expressions,
    subexpressions,
    substitute,
)
from plcgen.generator.lowering.inlining import sole_expression

_MOST_SUMMARIES = 300  # of one function; a deep tree of calls would otherwise take exponential time
_MOST_ROUNDS = 24  # after these every real field counts as reached, so that a long chain of them takes no longer
_MOST_PASSES = 2000  # over the bodies of one nest of loops, likewise; then each loop forgets what it writes
# A test is looked into only if its calls and its arguments are few, since each level of functions can double both.
_MOST_CALLS_EXPANDED = 50
_LARGEST_EXPANDED = 200


def analyse(units: ir.Units, roots: list[ir.UnitKey]) -> ir.Units:
    """Repeats the analysis until it finds no more fields that NaN or an infinity can reach from an input.

    Likewise until it finds no more values that a list can hold.
    """
    carriers, rounds = non_finite.input_carriers(roots[0]) if roots else set(), count(1)
    carriers |= non_finite.extern_carriers(units)
    contents = list_contents.Contents()
    while True:
        done = _analyse_once(units, roots, _Calls(units, carriers, contents))
        has_grown = contents.take_in(done)
        takes_all = next(rounds) >= _MOST_ROUNDS
        stores = non_finite.real_stores(done) if carriers else ()
        reached = {carrier for carrier, value in stores if takes_all or bounds_of(value).non_finite}
        if reached <= carriers and not has_grown:
            return done
        carriers |= reached


def _analyse_once(units: ir.Units, roots: list[ir.UnitKey], calls: _Calls) -> ir.Units:
    """Analyses callers first. A function's code gets the facts of all its calls; a call's result, only its own."""
    entries = {key: Facts() for key, unit in units.items() if unit.category != "function" or key in roots}
    done: ir.Units = {}
    for key, unit in reversed(callees_first(units, roots).items()):
        if key not in entries:
            continue
        body, _ = _Flow(calls, for_one_call=False).region(unit.body, entries[key].copy())
        done[key] = replace(unit, body=body)
        for call in expressions_of(ir.Call, body):
            entry = calls.entry_of(call)
            entries[call.function] = entries[call.function].merged(entry) if call.function in entries else entry
    return callees_first(done, roots)


class _Calls:
    """Bounds the result of each call, and remembers the facts with which it enters its function."""

    def __init__(self, units: ir.Units, carriers: set[non_finite.Carrier], contents: list_contents.Contents) -> None:
        self._units, self.carriers, self.contents = units, carriers, contents
        self.effects = Effects(units)
        self.conditions = FactConditions(self.expand)
        self._entries: dict[int, tuple[ir.Call, Facts]] = {}
        self._summaries: dict[FunctionKey, dict[object, Interval | None]] = {}
        self._calls_below: dict[ir.UnitKey, int] = {}
        for key, unit in callees_first(units, list(units)).items():
            calls = expressions_of(ir.Call, unit.body)
            self._calls_below[key] = sum(1 + self._calls_below[call.function] for call in calls)

    def entry_of(self, call: ir.Call) -> Facts:
        return self._entries[id(call)][1]

    def result(self, call: ir.Call, facts: Facts) -> ir.Call:
        entry = facts.about_fields(self.effects.function_reads(call.function))
        entry.variables.update({name: bounds_of(value) for name, value in call.arguments})
        analysed = replace(call, bounds=self._summary(call.function, entry))
        self._entries[id(analysed)] = analysed, entry
        return analysed

    def _summary(self, key: FunctionKey, entry: Facts) -> Interval | None:
        unit, known = self._units[key], self._summaries.setdefault(key, {})
        if unit.result is None:
            return None
        if len(known) > _MOST_SUMMARIES:
            entry = Facts({each.name: limits(each.type).join(entry.variables[each.name]) for each in unit.variables})
        signature = (frozenset(entry.variables.items()), frozenset(entry.compound.items()))
        if signature not in known:
            _, end = _Flow(self, for_one_call=True).region(unit.body, entry.copy())
            known[signature] = (end and end.of(unit.result)) or limits(unit.result.type)
        return known[signature]

    def expand(self, call: ir.Call, facts: Facts) -> ir.Expr | None:
        value = sole_expression(self._units[call.function])
        if value is None or self._calls_below[call.function] > _MOST_CALLS_EXPANDED:
            return None
        if next(islice(subexpressions(call), _LARGEST_EXPANDED, None), None):
            return None
        return Values(self, for_one_call=True).analyse(substitute(value, dict(call.arguments)), facts.copy())


class _Flow:
    """Analyses the statements of one body. Each method appends to `out`, and returns the facts after it."""

    def __init__(self, calls: _Calls, *, for_one_call: bool) -> None:
        self._effects = calls.effects
        self._values = Values(calls, for_one_call=for_one_call)
        self._tests = Tests(self._values)
        self._loop_depth = 0
        self._passes_done = 0
        self._jumps: dict[str, list[Facts]] = {}

    def region(self, body: ir.Body, facts: Facts) -> tuple[ir.Body, Facts | None]:
        body, end, (leaving,) = self._catching(body, facts, "leave")
        return body, joined([end, *leaving])

    def _catching(self, body: ir.Body, facts: Facts, *keywords: str) -> tuple[ir.Body, Facts | None, list[list[Facts]]]:
        """Analyses a body, and also returns the facts at each jump out of it, by keyword."""
        outer = self._jumps
        self._jumps = outer | {keyword: [] for keyword in keywords}
        body, end = self._body(body, facts)
        caught, self._jumps = [self._jumps[keyword] for keyword in keywords], outer
        return body, end, caught

    def _body(self, body: ir.Body, facts: Facts | None) -> tuple[ir.Body, Facts | None]:
        out: list[ir.Statement] = []
        for statement in body:
            if facts is None:
                break
            facts = self._statement(statement, facts, out)
        return tuple(out), facts

    def _statement(self, statement: ir.Statement, facts: Facts, out: list[ir.Statement]) -> Facts | None:
        match statement:
            case ir.Assign():
                return self._store(statement, facts, out)
            case ir.Comment():
                out.append(statement)
                return facts
            case ir.If():
                return self._if(statement, facts, out)
            case ir.Case():
                return self._case(statement, facts, out)
            case ir.For():
                return self._loop(statement, facts, out)
            case ir.Region():
                body, end = self.region(statement.body, facts)
                out.append(replace(statement, body=body))
                return end
            case ir.Jump():
                self._jumps[statement.keyword].append(facts)
                out.append(statement)
                return None
            case ir.Evaluate(value=ir.Checked(kind="assert") as check):
                return self._assertion(statement, check, facts, out)
        statement = self._analysed(statement, facts)
        out.append(statement)
        if written := self._effects.writes((statement,)):
            facts.forget(written)
        return facts

    def _store(self, store: ir.Assign, facts: Facts, out: list[ir.Statement]) -> Facts:
        value = self._values.analyse(store.value, facts)
        target = self._values.analyse(store.target, facts)
        out.append(done := ir.Assign(target, value, position=store.position))
        facts.forget(self._effects.writes((done,)) if calls_in(store) else [path_of(target)])
        if isinstance(target.type, ir.SCALARS):
            _learn_store(target, value, facts)
        return facts

    def _analysed(self, statement: ir.Statement, facts: Facts) -> ir.Statement:
        done = iter([self._values.analyse(value, facts) for value in own_expressions(statement)])
        return map_own_expressions(statement, lambda _: next(done))

    def _if(self, statement: ir.If, facts: Facts, out: list[ir.Statement]) -> Facts | None:
        analyse_test = self._tests.analyse_in_loop if self._loop_depth else self._tests.analyse
        test, if_true, if_false = analyse_test(statement, facts)
        is_decided = if_true is None or if_false is None
        then, after_then = self._body(statement.then, if_true)
        otherwise, after_otherwise = self._body(statement.otherwise, if_false)
        if is_decided:
            out += [ir.Evaluate(test, position=statement.position), *then, *otherwise]
        else:
            out.append(replace(statement, test=test, then=then, otherwise=otherwise))
        return joined([after_then, after_otherwise])

    def _assertion(
        self, statement: ir.Evaluate, check: ir.Checked, facts: Facts, out: list[ir.Statement]
    ) -> Facts | None:
        test = self._values.analyse(check.operand, facts)
        holds, fails = (self._values.conditions.assume(test, outcome, facts) for outcome in (True, False))
        known = replace(test, bounds=TRUTH if holds else Interval.of(0))
        out.append(replace(statement, value=replace(check, operand=known) if fails else test))
        return holds

    def _case(self, statement: ir.Case, facts: Facts, out: list[ir.Statement]) -> Facts | None:
        subject = self._values.analyse(statement.subject, facts)
        bounds = bounds_of(subject)

        def where(values: Iterable[int | float]) -> Facts | None:
            listed, narrowed = list(values), facts.copy()
            return narrowed if listed and narrow(subject, Interval.of(*listed), narrowed) else None

        arms, ends = [], []
        for labels, body in statement.arms:
            if reachable := tuple(label for label in labels if bounds_of(label).within(bounds)):
                body, end = self._body(body, where(label.value for label in reachable))
                arms.append((reachable, body))
                ends.append(end)
        taken = {label.value for labels, _ in arms for label in labels}
        low = next(value for value in count(int(bounds.low)) if value not in taken)
        high = next(value for value in count(int(bounds.high), -1) if value not in taken)
        otherwise, end = self._body(statement.otherwise, where([low, high] if low <= high else []))
        analysed = replace(statement, subject=subject, arms=tuple(arms), otherwise=otherwise)
        out += [analysed] if arms else [ir.Evaluate(subject, position=statement.position), *otherwise]
        return joined([*ends, end])

    def _loop(self, loop: ir.For, facts: Facts, out: list[ir.Statement]) -> Facts | None:
        start, stop = (self._values.analyse(end, facts) for end in (loop.start, loop.stop))
        last = stop if loop.inclusive else loops.inclusive_limit(stop, loop.step)
        loop = replace(loop, start=start, stop=last, inclusive=True)
        passes, first, final = loops.most_passes(loop), bounds_of(start), bounds_of(last)
        if not passes:
            out += [ir.Evaluate(end, position=loop.position) for end in (start, stop)]
            return facts
        taken = Interval(first.low, final.high) if loop.step > 0 else Interval(final.low, first.high)
        if not self._loop_depth:
            self._passes_done = 0
        self._loop_depth += 1
        body, again, leaving = self._settled(loop, taken, passes, facts)
        self._loop_depth -= 1
        # The variable also holds the value that ends the loop.
        held = first.join(final).join(Interval(taken.low + min(loop.step, 0), taken.high + max(loop.step, 0)))
        out.append(replace(loop, variable=replace(loop.variable, bounds=held), body=body))
        always_runs = first.high <= final.low if loop.step > 0 else first.low >= final.high
        return joined([again, *leaving, None if always_runs else facts])

    def _settled(
        self, loop: ir.For, taken: Interval, passes: int, entry: Facts
    ) -> tuple[ir.Body, Facts | None, list[Facts]]:
        """Widens what holds at the head of a pass until it holds at its end too, then narrows it in one more pass."""
        leaves_before = len(self._jumps["leave"])

        def one_pass(head: Facts) -> tuple[ir.Body, Facts | None, list[Facts]]:
            del self._jumps["leave"][leaves_before:]
            self._passes_done += 1
            inside = head.copy()
            inside.learn(loop.variable, taken)
            body, end, (leaving, continuing) = self._catching(loop.body, inside, "break", "continue")
            again = joined([end, *continuing])
            for state in filter(None, [again, *leaving]):
                state.forget([(loop.variable.name,)])
            return body, again, leaving

        if self._passes_done > _MOST_PASSES:
            unchanged = entry.copy()
            unchanged.forget(self._effects.writes(loop.body))
            return one_pass(unchanged)
        head = entry
        for attempt in count():
            body, again, leaving = one_pass(head)
            if again is None or passes == 1 or (both := head.merged(again)) == head:
                break
            head = head.merged(again, loops.widening(loop.body if attempt < 4 else None)) if attempt else both
        if again is None or attempt < 2:
            return body, again, leaving
        tighter = entry.merged(again)
        loops.bound_counters(tighter, entry, body, passes, self._effects)
        return (body, again, leaving) if tighter == head else one_pass(tighter)


def _learn_store(target: ir.Expr, value: ir.Expr, facts: Facts) -> None:
    if isinstance(target, ir.Var) or not any_overlap([path_of(target)], list(paths_in(target))[1:]):
        facts.learn(target, bounds_of(value))
    if isinstance(target, ir.Var) and isinstance(target.type, BoolType):
        facts.define(target, value)
