"""Cuts a sequence at its waits. For each it makes the code that runs from there to the next.

    a()                              start:  a(); enter fill
    await until(full, step=fill)     fill:   if full: b(); if c: enter mix; leave
    b()                                               idle
    if c: await wait(t, step=mix)    mix:    if time is up: idle

What is left to do at a point is a stack of frames, such as the rest of a branch, the loop around that, and a `try`.
Code that several waits lead to is copied for each. That ends, because each way round a loop passes a wait. Only a `for`
may have passes that do not. It stays a real loop, which a wait leaves, and which is entered again at the next pass.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import TypeAlias

from msgspec import Struct, field

from plcgen.frozen import replace
from plcgen.generator.diagnostics import Code, Refusal
from plcgen.generator.frontend import operators
from plcgen.generator.frontend.sequences.kept import range_of
from plcgen.generator.frontend.sequences.waits import (
    Awaited,
    Raise,
    Try,
    Wait,
    While,
    always_runs,
    every_pass_waits,
    waits_in,
)
from plcgen.generator.ir import nodes as ir
from plcgen.generator.ir.build import compare, constant_value, number
from plcgen.generator.ir.intervals import Interval, limits
from plcgen.generator.ir.names import Name
from plcgen.generator.ir.operators import Op
from plcgen.generator.ir.walk import bodies, map_bodies, rewrite_statements, statements

MOST_STATEMENTS = 50_000
_LEAVE = ir.Jump("leave")


class _Rest(Struct, frozen=True):
    body: ir.Body


class _InLoop(Struct, frozen=True):
    """`escapes` is set inside a real loop. It collects the jumps that lead further out, each with its flag."""

    loop: ir.For | While
    escapes: list[tuple[ir.Var, ir.Statement]] | None = None


class _InTry(Struct, frozen=True):
    """It is `past` the first part while `except` or `else` runs."""

    statement: Try
    past: bool = False


Frames: TypeAlias = tuple[_Rest | _InLoop | _InTry | Awaited, ...]  # the innermost first


class _Code(Struct, frozen=True):
    """If it `goes_on`, some way through `body` reaches its end. Every other way ends with a jump."""

    body: ir.Body = ()
    goes_on: bool = True

    def then(self, later: Callable[[], _Code]) -> _Code:
        if not self.goes_on:
            return self
        rest = later()
        return _Code(self.body + rest.body, rest.goes_on)


class Splitter(Struct):
    """`enter` gives the statements that begin a wait, and `end` those that end the sequence, or stop it at a timeout.

    `reached` lists the waits that were come to, with what is left to do after each.
    `loops` has each `for` that waits, by its counter.
    """

    enter: Callable[[Wait], ir.Body]
    end: Callable[[ir.Statement | None], ir.Body]
    reached: list[tuple[Wait, Frames]] = field(default_factory=list)
    loops: dict[Name, ir.For] = field(default_factory=dict)
    _ranks: dict[int, int] = field(default_factory=dict)
    _size: int = 0

    def from_the_top(self, body: ir.Body) -> ir.Body:
        body = rewrite_statements(body, self._with_fixed_bounds)
        self._ranks = {id(wait): rank for rank, wait in enumerate(waits_in(body))}
        return self.after((_Rest(body),))

    def ranks(self) -> list[int]:
        """Says for each wait that was reached how many stand before it in the text."""
        return [self._ranks[id(wait)] for wait, _ in self.reached]

    def after(self, frames: Frames) -> ir.Body:
        """Gives the code that runs when the innermost frame is gone on with."""
        code = _Code()
        for depth in range(len(frames)):
            if code.goes_on:
                rest = self._rest_of(frames[depth], frames[depth + 1 :])
                code = _Code(code.body + rest.body, rest.goes_on)
        return code.then(lambda: _Code((*self.end(None), _LEAVE))).body

    def at_timeout(self, wait: Wait, frames: Frames) -> ir.Body:
        return self._jump(Raise(wait.name, (), position=wait.position), frames).body

    def at_abort(self, frames: Frames) -> ir.Body:
        tries = (each.statement for each in frames if isinstance(each, _InTry))
        return tuple(statement for each in tries for statement in self._finally(each).body)

    def _with_fixed_bounds(self, loop: ir.Statement) -> ir.Body:
        """Python reads the bounds of a range once."""
        if not isinstance(loop, ir.For) or not waits_in(loop.body):
            return (loop,)
        self.loops[loop.variable.name] = loop
        reads, ends = [], []
        for name, end in (("first", loop.start), ("limit", loop.stop)):
            is_constant = constant_value(end) is not None
            ends.append(end if is_constant else ir.new_local(name, loop.variable.type))
            reads += [] if is_constant else [ir.Assign(ends[-1], end, position=loop.position)]
        return (*reads, replace(loop, start=ends[0], stop=ends[1]))

    def _run(self, body: ir.Body, frames: Frames) -> _Code:
        out: list[ir.Statement] = []
        for position, statement in enumerate(body):
            inside = list(statements((statement,)))
            is_plain = not any(isinstance(each, ir.Jump | ir.Region) for each in inside)
            self._grow(len(inside) if is_plain else 1)
            if is_plain:
                out.append(statement)
                continue
            code = self._statement(statement, (_Rest(body[position + 1 :]), *frames))
            out += code.body
            if not code.goes_on:
                return _Code(tuple(out), goes_on=False)
        return _Code(tuple(out))

    def _grow(self, count: int) -> None:
        self._size += count
        if self._size > MOST_STATEMENTS:
            message = f"the steps of this sequence would take more than {MOST_STATEMENTS:,} statements"
            remedy = "What can follow several waits is copied for each. Put an `await next_scan()` between its parts."
            raise Refusal(Code.LIMIT, message, remedy)

    def _statement(self, statement: ir.Statement, frames: Frames) -> _Code:
        match statement:
            case Wait():
                if not any(statement is wait for wait, _ in self.reached):
                    later = tuple(_InLoop(each.loop) if isinstance(each, _InLoop) else each for each in frames)
                    self.reached.append((statement, later))
                return _Code((*self.enter(statement), _LEAVE), goes_on=False)
            case Raise() | ir.Jump():
                return self._jump(statement, frames)
            case Try():
                frame = _InTry(statement)
                return self._run(statement.part("try"), (frame, *frames)).then(lambda: self._rest_of(frame, frames))
            case Awaited():
                return self._run(statement.body, (statement, *frames))
            case While():
                return self._run(statement.body, (_InLoop(statement), *frames))
            case ir.For():
                return self._first_pass(statement, frames)
            case ir.Region():  # it has no wait, and each `leave` in it is its own
                return _Code((statement,))
        branches = [self._run(branch, frames) for branch in bodies(statement)]
        done = iter(branches)
        return _Code((map_bodies(statement, lambda _: next(done).body),), any(each.goes_on for each in branches))

    def _rest_of(self, frame: _Rest | _InLoop | _InTry | Awaited, outer: Frames) -> _Code:
        match frame:
            case _Rest():
                return self._run(frame.body, outer)
            case _InTry():
                otherwise = () if frame.past else frame.statement.part("else")
                code = self._run(otherwise, (_InTry(frame.statement, past=True), *outer))
                return code.then(lambda: self._finally(frame.statement))
            case _InLoop(escapes=list()):
                return _Code((ir.Jump("continue"),), goes_on=False)
            case _InLoop(loop=ir.For() as loop):
                return self._next_pass(loop, outer)
            case _InLoop():
                return self._statement(frame.loop, outer)
        return _Code()

    def _finally(self, statement: Try) -> _Code:
        return self._run(statement.part("finally"), ())

    def _jump(self, jump: ir.Statement, frames: Frames) -> _Code:
        """Runs the `finally` blocks on the way to where a jump or a timeout leads, and goes on there."""
        keyword, out = jump.keyword if isinstance(jump, ir.Jump) else "raise", list[ir.Statement]()
        for depth, frame in enumerate(frames):
            outer = frames[depth + 1 :]
            match frame:
                case _InTry(statement=statement, past=False) if keyword == "raise" and statement.catches:
                    out += self.after((_Rest(statement.part("except")), _InTry(statement, past=True), *outer))
                case _InTry():
                    out += self._finally(frame.statement).body
                    continue
                case _InLoop(escapes=list()) if keyword in ("break", "continue"):
                    out.append(jump)
                case _InLoop(escapes=list(escapes)):
                    escapes.append((flag := ir.new_local("has_left", ir.BOOL), jump))
                    out += [ir.Assign(flag, ir.TRUE, position=jump.position), ir.Jump("break")]
                case _InLoop() if keyword in ("break", "continue"):
                    out += self.after(outer if keyword == "break" else frames[depth:])
                case Awaited() if keyword == "leave":
                    out += self.after(outer)
                case _:
                    continue
            return _Code(tuple(out), goes_on=False)
        return _Code((*out, *self.end(jump), _LEAVE), goes_on=False)

    def _first_pass(self, loop: ir.For, frames: Frames) -> _Code:
        if not (waits_in(loop.body) and every_pass_waits(loop)):
            return self._real_loop(loop, loop.start, frames)
        return self._pass_if(None if always_runs(loop) else _is_before(loop.start, loop), loop.start, loop, frames)

    def _next_pass(self, loop: ir.For, frames: Frames) -> _Code:
        assert loop.position is not None
        operator = Op.ADD if loop.step > 0 else Op.SUBTRACT
        following = operators.binary(operator, loop.variable, number(abs(loop.step)), loop.position)
        test = self._has_next_pass(loop, following)
        if every_pass_waits(loop):
            return self._pass_if(test, following, loop, frames)
        return _Code((ir.If(test, self._real_loop(loop, following, frames).body, position=loop.position),))

    def _has_next_pass(self, loop: ir.For, following: ir.Expr) -> ir.Expr:
        """Steps the counter forwards or the limit backwards, whichever cannot leave the counter's type."""
        assert loop.position is not None
        declared, room = self.loops[loop.variable.name], limits(loop.variable.type)
        start, stop = range_of(declared.start), range_of(declared.stop)
        first, last = (start.low, stop.high - 1) if loop.step > 0 else (start.high, stop.low + 1)
        known, can_step_back = constant_value(loop.stop), Interval.of(first - loop.step).within(room)
        if known is not None and can_step_back:
            return _is_before(loop.variable, replace(loop, stop=number(int(known) - loop.step, loop.stop.type)))
        if Interval.of(last + loop.step).within(room):
            return _is_before(following, loop)
        if not can_step_back:
            message = "this loop could step past the end of its counter's type"
            raise Refusal(Code.LOOP, message, "Use a step of 1, or limit its bounds with min().", loop.position)
        operator = Op.SUBTRACT if loop.step > 0 else Op.ADD
        earlier = operators.binary(operator, loop.stop, number(abs(loop.step)), loop.position)
        return _is_before(loop.variable, replace(loop, stop=earlier))

    def _pass_if(self, test: ir.Expr | None, value: ir.Expr, loop: ir.For, frames: Frames) -> _Code:
        one_pass = self._run(loop.body, (_InLoop(loop), *frames))
        body = (ir.Assign(loop.variable, value, position=loop.position), *one_pass.body)
        return _Code((ir.If(test, body, position=loop.position),)) if test else _Code(body, goes_on=False)

    def _real_loop(self, loop: ir.For, start: ir.Expr, frames: Frames) -> _Code:
        """The code that follows a loop never stands inside it, where its jumps would mean this loop."""
        escapes: list[tuple[ir.Var, ir.Statement]] = []
        one_pass = self._run(loop.body, (_InLoop(loop, escapes), *frames))
        body, counter = one_pass.body, loop.variable
        ahead: ir.Body = ()
        if waits_in(loop.body):  # a field cannot count a loop
            counter = ir.new_local("next", counter.type)
            body = (ir.Assign(loop.variable, counter, position=loop.position), *body)
        if constant_value(start) is None and start is not loop.start:  # the loop changes what it is computed from
            ahead = (ir.Assign(first := ir.new_local("first", counter.type), start, position=loop.position),)
            start = first
        ahead += tuple(ir.Assign(flag, ir.FALSE, position=loop.position) for flag, _ in escapes)
        jumps = (ir.If(flag, self._jump(jump, frames).body, position=jump.position) for flag, jump in escapes)
        return _Code((*ahead, replace(loop, variable=counter, start=start, body=body), *jumps))


def _is_before(value: ir.Expr, loop: ir.For) -> ir.Expr:
    return compare(Op.LT if loop.step > 0 else Op.GT, value, loop.stop)
