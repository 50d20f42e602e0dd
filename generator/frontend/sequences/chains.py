"""Puts a sequence together: the CASE over its steps, the timer that they share, and what `abort()` does.

    if batch.running and not batch.held:
        batch_time_left = max(batch_time_left - passed, 0)
        case batch.step:
            START:  filling = True; batch.step = fill; batch_time_left = 120000
            fill:   if full: ...  elif batch_time_left == 0: ...

Where several waits have one name, as those of a method that is awaited twice, `batch_place` tells them apart.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress

from msgspec import Struct

from plcgen.datatypes import BlockType, DataType, Field
from plcgen.frozen import replace
from plcgen.generator.diagnostics import AlreadyReported, Code, Refusal
from plcgen.generator.frontend import operators, refusing
from plcgen.generator.frontend.context import ModelTranslator
from plcgen.generator.frontend.places import field_named
from plcgen.generator.frontend.scope import Self
from plcgen.generator.frontend.sequences.charts import END, FAULT, Chart, ChartStep, Transition, in_order
from plcgen.generator.frontend.sequences.controls import State
from plcgen.generator.frontend.sequences.coroutines import Coroutines
from plcgen.generator.frontend.sequences.kept import KeptLocals, range_of, with_plain_stores
from plcgen.generator.frontend.sequences.splitting import Frames, Splitter
from plcgen.generator.frontend.sequences.waits import Awaited, Wait, waits_in
from plcgen.generator.frontend.sources import own_doc
from plcgen.generator.ir import nodes as ir
from plcgen.generator.ir.build import all_of, code_in, compare, negated, number, working_type
from plcgen.generator.ir.intervals import Interval
from plcgen.generator.ir.names import FunctionKey, Kept
from plcgen.generator.ir.operators import Intrinsic, Op
from plcgen.generator.ir.walk import statements
from plcgen.sequences import sequence_of
from plcgen.steps import START
from plcgen.timing import CLOCK_PERIOD, LONGEST_TIME

_PERIOD = ir.Const(CLOCK_PERIOD, "CLOCK_PERIOD", type=ir.DINT)
_TIME_LEFT = replace(ir.DINT.within(0, LONGEST_TIME), is_time=True)

MOST_WAITS = 1000


class Chain(Struct, frozen=True):
    """`advance` runs ahead of the block's `scan`. The block must declare the `variables`."""

    variables: tuple[ir.Variable, ...]
    advance: ir.Body
    abort: ir.Body
    chart: Chart


class Chains:
    """Translates each sequence once: with its block, or earlier if another aborts it."""

    def __init__(self, translator: ModelTranslator) -> None:
        self._translator = translator
        self._done: dict[tuple[BlockType, str], Chain | None] = {}  # None for one that was refused
        self._in_progress: set[tuple[BlockType, str]] = set()

    @property
    def charts(self) -> list[Chart]:
        return [chain.chart for chain in self._done.values() if chain]

    def never_started(self) -> Iterator[Refusal]:
        """Warns of each sequence whose start() nothing calls. The whole model must have been translated."""
        units = self._translator.units
        for (block, name), chain in self._done.items():
            state = State(ir.Var(name, type=field_named(block, name).type))
            code = (statements(unit.body) for unit in units.values() if block in (unit.key, unit.owner))
            if chain and not any(ir.Assign(state.running, ir.TRUE) in each for each in code):
                remedy = f"Call `self.{name}.start()` in a command or in scan()."
                yield Refusal(Code.NEVER_STARTED, f"nothing starts {name}", remedy, chain.chart.steps[0].position)

    def added_to(self, unit: ir.Unit, block: BlockType) -> ir.Unit:
        """Gives the block's unit with the fields of its sequences, and with their code as its body."""
        names = getattr(block.origin, "_sequence_names", ())
        for field in (each for each in block.fields if each.name in names and sequence_of(each.type)):
            with suppress(AlreadyReported):
                chain = self.of(block, field.name)
                unit = replace(unit, variables=unit.variables + chain.variables, body=unit.body + chain.advance)
        return unit

    def of(self, block: BlockType, name: str) -> Chain:
        key = (block, name)
        if key in self._in_progress:
            message = f"{name} leads to this line, so it cannot be aborted from here"
            remedy = "A sequence ends itself with `return`. Where two abort each other, let scan() or a command do it."
            raise Refusal(Code.SEQUENCE, message, remedy)
        if key not in self._done:
            self._in_progress.add(key)
            self._done[key] = None
            try:
                self._done[key] = _chain(self._translator, block, field_named(block, name))
            except Refusal as refusal:
                self._translator.problems.add(refusal, _position(block, name))
            except AlreadyReported:
                pass
            self._in_progress.remove(key)
        if (chain := self._done[key]) is None:
            raise AlreadyReported
        return chain


def _position(block: BlockType, name: str) -> ir.Position:
    cls = sequence_of(field_named(block, name).type)
    assert cls is not None
    return ir.Position(cls._method.__code__.co_filename, cls._steps.coroutines[cls._method].lineno, 1)


def _chain(translator: ModelTranslator, owner: BlockType, field: Field) -> Chain:
    cls = sequence_of(field.type)
    assert cls is not None
    method = cls._method
    body, result, _ = Coroutines(translator, owner, cls._steps).body_of(
        method, {method.__code__.co_varnames[0]: Self(owner)}
    )
    if result:
        raise Refusal(Code.SIGNATURE, "a sequence cannot give a result", "Declare it `-> None`, and set an Out field.")
    if len(waits_in(body.body)) > MOST_WAITS:
        message = f"the sequence has more than {MOST_WAITS:,} waits, with those of each method that it awaits"
        raise Refusal(Code.LIMIT, message, "Wait in a loop, or split it into several sequences.")
    for refusal in refusing.outside_commands(body.body, translator.effects):
        raise refusal
    body = replace(body, body=with_plain_stores(body.body, translator.units))
    return _Assembly(owner, field, body, own_doc(method)).chain(translator.units)


class _Assembly:
    def __init__(self, owner: BlockType, field: Field, body: Awaited, doc: str) -> None:
        assert body.position is not None
        self._owner, self._name, self._body, self._doc, self._at = owner, field.name, body, doc, body.position
        self._state = State(ir.Var(field.name, type=field.type))
        self._sharing = Counter(wait.name for wait in waits_in(body.body))
        self._time_left = self._own("time_left", _TIME_LEFT, "Milliseconds, of the step's time")
        self._last_call = self._own("last_call", ir.NOW.type, "The clock at the last call")
        self._place = self._own("place", ir.INT, "Tells apart the waits that have one step's name")
        self._splitter = Splitter(self._enter, self._end)
        self._targets: list[int] = []  # of the code that is being made

    def _own(self, name: str, datatype: DataType, doc: str) -> ir.Variable:
        return ir.Variable(Kept(f"{self._name}_{name}", 0, self._name), datatype, "static", doc=doc)

    def _enter(self, wait: Wait) -> ir.Body:
        place = next(place for place, (each, _) in enumerate(self._splitter.reached, start=1) if each is wait)
        self._targets.append(place)
        stores: list[tuple[ir.Expr, ir.Expr]] = []
        if (time := wait.time) is not None:
            assert wait.position is not None
            if range_of(time).low < 0:
                time = ir.Builtin(Intrinsic.MAX, (time, number(0)), type=working_type(time.type))
            left = self._time_left.reference
            stores.append((left, operators.stored(time, left.type, "the time", wait.position)))
        stores.append((self._state.step, self._state.label(wait.name)))
        stores += [(self._place.reference, number(place))] * (self._sharing[wait.name] > 1)
        return tuple(ir.Assign(target, value, position=wait.position) for target, value in stores)

    def _end(self, timeout: ir.Statement | None) -> ir.Body:
        self._targets.append(FAULT if timeout else END)
        if timeout is None:
            return self._idle()
        at = timeout.position
        check = ir.Checked(number(0), Interval(1, 1), "timeout", self._name, type=ir.DINT, position=at)
        return (ir.Evaluate(check, position=at),)

    def _idle(self) -> ir.Body:
        return tuple(replace(each, position=self._at) for each in self._state.to_idle())

    def _transition(self, condition: str) -> Transition:
        targets, self._targets = tuple(dict.fromkeys(self._targets)), []
        return Transition(condition, targets)

    def _step(self, wait: Wait, frames: Frames) -> tuple[ir.Body, ChartStep]:
        at, (test_text, time_text) = wait.position, wait.texts
        assert at is not None
        is_up = compare(Op.EQ, self._time_left.reference, number(0))
        body = self._splitter.after(frames)
        transition = self._transition(test_text or (f"after {time_text}" if time_text else "next scan"))
        late = (ir.If(is_up, self._splitter.at_timeout(wait, frames), position=at),) if wait.can_time_out else ()
        timeout = self._transition(f"timeout {time_text}") if late else None
        if wait.test is not None or wait.time is not None:
            body = (*wait.body, ir.If(wait.test or is_up, body, late, position=at))
        return body, ChartStep(wait.name, int(self._state.label(wait.name).value), at, transition, timeout)

    def chain(self, units: ir.Units) -> Chain:
        splitter, state = self._splitter, self._state
        steps = [splitter.from_the_top((self._body,))]
        chart = [ChartStep(START, int(state.label(START).value), self._at, self._transition("start()"))]
        for wait, frames in splitter.reached:  # grows
            code, step = self._step(wait, frames)
            steps.append(code)
            chart.append(step)
        cleanups = [(), *(splitter.at_abort(frames) for _, frames in splitter.reached)]
        kept = KeptLocals(self._name, self._body, steps + cleanups, splitter.loops)
        regions: list[ir.Body] = [(ir.Region("step", kept.as_fields(code), position=self._at),) for code in steps]
        is_timed = any(wait.time is not None for wait, _ in splitter.reached)
        own = [self._time_left, self._last_call] * is_timed
        own += [self._place] * any(self._sharing[step.name] > 1 for step in chart)
        return Chain(
            (*own, *kept.variables),
            self._advance(self._case(chart, regions), is_timed),
            self._abort(self._case(chart, list(map(kept.as_fields, cleanups)), merges=True), units),
            Chart(self._owner.name, self._name, self._doc, in_order(chart, [-1, *splitter.ranks()])),
        )

    def _case(self, chart: list[ChartStep], code: list[ir.Body], *, merges: bool = False) -> ir.Case:
        """If it `merges`, steps with the same code share an arm, and those without any get none."""
        places: dict[str, list[int]] = {}
        for place in sorted(range(len(chart)), key=lambda place: chart[place].number):
            places.setdefault(chart[place].name, []).append(place)
        arms: list[tuple[tuple[ir.Const, ...], ir.Body]] = []
        for name, (*others, last) in places.items():
            body, label = code[last], self._state.label(name)
            if others and not (merges and all(_is_same(code[each], body) for each in others)):
                inner = tuple(((number(each),), code[each]) for each in others)
                body = (ir.Case(self._place.reference, inner, body, position=self._at),)
            if merges and arms and _is_same(arms[-1][1], body):
                arms[-1] = ((*arms[-1][0], label), body)
            elif code_in(body):
                arms.append(((label,), body))
        return ir.Case(self._state.step, tuple(arms), position=self._at)

    def _advance(self, case: ir.Case, is_timed: bool) -> ir.Body:
        at, state, left, last = self._at, self._state, self._time_left.reference, self._last_call.reference
        since = operators.binary(Op.ADD, operators.binary(Op.SUBTRACT, ir.NOW, last, at), _PERIOD, at)
        rest = operators.binary(Op.SUBTRACT, left, operators.binary(Op.MODULO, since, _PERIOD, at), at)
        count_down = ir.Assign(left, ir.Builtin(Intrinsic.MAX, (rest, number(0)), type=ir.DINT), position=at)
        heading = f"The sequence {self._name}: {self._doc}" if self._doc else f"The sequence {self._name}"
        return (
            *map(ir.Comment, filter(None, heading.splitlines())),
            ir.If(all_of([state.running, negated(state.held)]), (*[count_down] * is_timed, case), position=at),
            *[ir.Assign(last, ir.NOW, position=at)] * is_timed,
            ir.Comment(""),
        )

    def _abort(self, cleanup: ir.Case, units: ir.Units) -> ir.Body:
        if not cleanup.arms:
            return self._idle()
        key, doc = FunctionKey(f"abort_{self._name}"), f"Runs the finally blocks of {self._name}, and makes it idle."
        units[key] = ir.Unit(key, key.text, "function", (), (cleanup, *self._idle()), doc, None, self._owner, self._at)
        return (ir.Evaluate(ir.Call(key, (), type=ir.BOOL, position=self._at)),)


def _is_same(first: ir.Body, second: ir.Body) -> bool:
    """Statements that read the same can still differ in the line that a fault names."""
    positions = ([each.position for each in statements(body)] for body in (first, second))
    return first == second and next(positions) == next(positions)
