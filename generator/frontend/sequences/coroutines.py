"""Translates the statements of an `async def`. Each awaited method is translated anew, in the place of its call."""

from __future__ import annotations

import ast
import inspect
from collections.abc import Callable
from contextlib import suppress
from itertools import count
from typing import Any

from msgspec import Struct, field

from plcgen.datatypes import BlockType, DataType, EnumType, TextType
from plcgen.declarations import DeclarationError, data_type, evaluated
from plcgen.frozen import replace
from plcgen.generator.diagnostics import AlreadyReported, Code, Refusal
from plcgen.generator.frontend import (
    attributes,
    calls,
    common_mistakes,
    expressions,
    growing,
    limits,
    operators,
    stores,
)
from plcgen.generator.frontend.context import Context, ModelTranslator
from plcgen.generator.frontend.scope import (
    Binding,
    Growing,
    Made,
    Meaning,
    Row,
    Scope,
    Self,
    Several,
    Static,
    assigned_names,
    local_type,
)
from plcgen.generator.frontend.sequences.waits import (
    Awaited,
    Raise,
    Try,
    Wait,
    While,
    every_pass_waits,
    exits,
    waits_in,
)
from plcgen.generator.frontend.sources import Definition
from plcgen.generator.frontend.statements import Statements
from plcgen.generator.ir import nodes as ir
from plcgen.generator.ir.build import constant_value, copy_into_local
from plcgen.generator.ir.names import Name
from plcgen.generator.ir.overlap import root_of
from plcgen.sequences import sequence
from plcgen.step_finding import MOST_CALLS, WAITS, Steps
from plcgen.steps import LONGEST_NAME
from plcgen.wall_clock import now

_AWAIT = "Await wait(), until(), next_scan(), or an `async def` method of this block."
_Assigned = frozenset[Binding] | None


class _Condition(Struct, frozen=True):
    """A lambda, or a method that is not called. `ahead` runs before each `test`."""

    ahead: ir.Body
    test: ir.Expr
    text: str


class Coroutines(Struct):
    """Translates the coroutines of one sequence."""

    translator: ModelTranslator
    owner: BlockType
    steps: Steps
    _awaiting: list[Callable[..., Any]] = field(default_factory=list)
    _constants: set[Name] = field(default_factory=set)  # shared, since one method can hand such a local to another
    _calls: int = 0

    def body_of(
        self, function: Callable[..., Any], arguments: dict[str, Meaning]
    ) -> tuple[Awaited, ir.Var | None, bool]:
        """Gives the body, the result, and whether a timeout can leave it."""
        source = self._source(function)
        self._awaiting.append(function)
        try:
            return self._translated(source, arguments)
        finally:
            self._awaiting.pop()

    def _source(self, function: Callable[..., Any]) -> Definition:
        name, source = function.__name__, self.translator.sources.coroutine(function)
        self._calls += 1
        if function in self._awaiting:
            raise Refusal(Code.RECURSION, f"{name} awaits itself, so its steps have no end", "Write a `while` loop.")
        if self._calls > MOST_CALLS or len(self._awaiting) > limits.DEEPEST_AWAIT:
            message = f"a sequence awaits at most {MOST_CALLS:,} methods, {limits.DEEPEST_AWAIT} inside each other"
            raise Refusal(Code.LIMIT, message, "Each is copied into its call. Await it in a loop.")
        if source is None or function not in self.steps.coroutines:
            raise Refusal(Code.SEQUENCE, f"{name}() cannot be awaited on a controller", _AWAIT)
        if source.node.args.vararg or source.node.args.kwarg:
            raise Refusal(Code.SIGNATURE, f"the parameters of {name} must each have a name", "List them, with types.")
        for refusal in limits.nested_too_deeply(source):
            raise refusal
        return source

    def _translated(self, source: Definition, arguments: dict[str, Meaning]) -> tuple[Awaited, ir.Var | None, bool]:
        inputs: set[Name] = {each.name for each in self.owner.fields if each.direction == "in"}
        result = _result_of(source)
        wider: dict[str, DataType] = {}
        for rounds in count():  # as for any function, until no local needs a wider type
            known, scope = dict(wider), Scope(source.function, assigned_names(source.node), wider)
            context = Context(
                self.translator, source, scope, self.owner, inputs, expressions.meaning_of, source.position
            )
            context.constants = self._constants
            statements = _Statements(context, result, self)
            _bind_parameters(context, arguments)
            body = (*context.out, *statements.body(source.node.body))
            statements.refusals += growing.settle(context, body, rounds)
            if wider == known:
                break
        statements.require_result()
        self.translator.problems.add_all(common_mistakes.forgotten_self(source, self.owner))
        self.translator.problems.add_all(statements.refusals, source.position)
        if statements.refusals or statements.has_failed:
            raise AlreadyReported
        return Awaited(source.node.name, body, position=source.position), result, bool(statements.at_timeouts)


def _result_of(source: Definition) -> ir.Var | None:
    if not source.has_result:
        return None
    datatype = None
    with suppress(DeclarationError):
        datatype = data_type(evaluated(source.function.__annotations__["return"], source.function.__globals__))
    if not isinstance(datatype, ir.SCALARS):
        message, remedy = "the result of an awaited method is a single value", "Write the rest into fields."
        raise Refusal(Code.SIGNATURE, message, remedy, source.position)
    return ir.new_local(source.node.name, local_type(datatype))


def _bind_parameters(context: Context, arguments: dict[str, Meaning]) -> None:
    """A parameter is what it was given, as in Python, whatever its annotation says."""
    assigned = assigned_names(context.source.node)
    for name, meaning in arguments.items():
        is_number = isinstance(meaning, Static) and operators.constant(meaning.value) is not None
        if name in assigned and (is_number or (isinstance(meaning, ir.Expr) and isinstance(meaning.type, ir.SCALARS))):
            value = context.as_value(meaning, context.source.node)
            local = context.scope.variable(name, value.type)
            context.emit(ir.Assign(local, operators.coerced(value, local.type)))
        else:
            context.scope.bind(name, Binding(meaning, fixed="a parameter"))


def _first_await(node: ast.stmt) -> ast.Await | None:
    """Finds an `await` whose result the statement needs before anything else."""
    value: ast.expr | None = None
    if isinstance(node, ast.Assign | ast.AnnAssign | ast.Return):
        value = node.value
    elif isinstance(node, ast.If | ast.Match):
        value = node.test if isinstance(node, ast.If) else node.subject
    while isinstance(value, ast.UnaryOp | ast.Compare | ast.BinOp):
        value = value.operand if isinstance(value, ast.UnaryOp) else value.left
    return value if isinstance(value, ast.Await) else None


def _is_wall_clock(meaning: Meaning) -> bool:
    if isinstance(meaning, Several):
        return any(map(_is_wall_clock, meaning.parts))
    is_structure = isinstance(meaning, ir.Expr) and not isinstance(meaning.type, ir.SCALARS)
    return is_structure and isinstance(meaning, ir.Expr) and root_of(meaning) == ir.WALL_CLOCK


def _copied(context: Context, place: ir.Expr, name: str) -> ir.Var:
    copy, local = copy_into_local(place, name, context.at)
    context.emit(copy)
    return local


class _Statements(Statements):
    """`at_timeouts` has the locals that are assigned at each place where a timeout can be raised."""

    def __init__(self, context: Context, result: ir.Var | None, coroutines: Coroutines) -> None:
        super().__init__(context, result)
        self._coroutines = coroutines
        self._at_breaks: list[_Assigned] = []
        self._is_handling = False
        self.at_timeouts: list[_Assigned] = []

    def _statement(self, context: Context, node: ast.stmt) -> None:
        if awaited := _first_await(node):
            with context.blaming(awaited):
                if (result := self._await(awaited)) is None:
                    raise Refusal(Code.TYPE, "this gives no result", "Await it on a line of its own.")
            context.assume(awaited, result)
        match node:
            case ast.Expr(value=ast.Await() as value):
                self._await(value)
            case ast.Assign(targets=[ast.Name(id=name)], value=value) if self._reads_wall_clock(value):
                self._scope.bind(name, Binding(_copied(context, context.value(value), name)))
            case ast.While():
                self._while(node)
            case ast.Try():
                self._try(node)
            case ast.Raise():
                self._raise(node)
            case _:
                self._ordinary(context, node)

    def _reads_wall_clock(self, node: ast.expr) -> bool:
        """Elsewhere `t = now()` is another name for the scan's reading, which a wait would change."""
        return self._context.called_object(node) is now

    def _ordinary(self, context: Context, node: ast.stmt) -> None:
        outer = self._at_breaks
        if isinstance(node, ast.Break):
            outer.append(self._scope.assigned)
        self._at_breaks = [] if isinstance(node, ast.For) else outer
        try:
            super()._statement(context, node)
        finally:
            self._at_breaks = outer
        if isinstance(node, ast.Match) and context.out and isinstance(case := context.out[-1], ir.Case):
            context.out[-1] = _without_gap(case)
        if any(_is_wall_clock(meaning) for meaning in self._scope.meanings()):
            message = "this name would show the time of a later scan after a wait"
            raise Refusal(Code.ALIAS, message, "Write `name = now()` on a line of its own.")

    def _await(self, node: ast.Await) -> ir.Var | None:
        context, call = self._context, node.value
        if not isinstance(call, ast.Call):
            raise Refusal(Code.SEQUENCE, "only a call can be awaited", _AWAIT)
        if any(isinstance(meaning, Growing) for meaning in self._scope.meanings()):
            raise _growing_list()
        function, receiver = _callee(context, call)
        given = calls.bound_arguments(function, receiver is not None, call.args, call.keywords)
        if function in WAITS:
            self._wait(node, dict(given))
            return None
        arguments = {name: self._argument(name, value) for name, value in given}
        if receiver is not None:
            arguments[function.__code__.co_varnames[0]] = receiver
        body, result, can_time_out = self._coroutines.body_of(function, arguments)
        context.emit(body)
        self.at_timeouts += [self._scope.assigned] * can_time_out
        return result

    def _argument(self, name: str, given: object) -> Meaning:
        context = self._context
        if not isinstance(given, ast.expr):
            return Static(given, "")
        if isinstance(given, ast.Lambda):
            return Static(self._condition(given), name)
        meaning = context.meaning(given)
        if isinstance(meaning, Static) and inspect.isfunction(meaning.value):
            return Static(self._condition(given), name)
        return self._fixed(meaning, name)

    def _fixed(self, meaning: Meaning, name: str) -> Meaning:
        """Computes an argument now, so that it stays what it is while the method waits."""
        context = self._context
        match meaning:
            case Static() | Self():
                return meaning
            case Made():
                return self._fixed(context.run(meaning), name)
            case Several():
                return Several(tuple(self._fixed(part, name) for part in meaning.parts))
            case Row():
                return replace(meaning, index=stores.fixed_index(context, meaning.index))
            case Growing():
                raise _growing_list()
        if constant_value(meaning) is not None:
            return meaning
        if isinstance(meaning.type, TextType) or _is_wall_clock(meaning):
            return _copied(context, meaning, name)
        fixed = stores.computed_now(context, meaning, name)
        assert isinstance(fixed, ir.Expr)
        return fixed

    def _condition(self, node: ast.expr) -> _Condition:
        context, remedy = self._context, "Write `lambda: self.full`, or name a method without parameters."
        if isinstance(node, ast.Lambda):
            if ast.unparse(node.args) or any(getattr(part, "id", "") == "super" for part in ast.walk(node)):
                raise Refusal(Code.SEQUENCE, "a condition has no parameters, and no super()", remedy)
            test = node.body
        elif not isinstance(meaning := context.meaning(node), Static):
            message = "this is computed once, and a condition must be tested in every scan"
            raise Refusal(Code.SEQUENCE, message, remedy, context.position(node))
        elif isinstance(meaning.value, _Condition):
            return meaning.value
        else:
            test = ast.copy_location(ast.Call(node, [], []), node)
        outer, context.out = context.out, []
        try:
            translated = context.condition(test)
            return _Condition(tuple(context.out), translated, ast.unparse(test))
        finally:
            context.out = outer

    def _wait(self, node: ast.Await, given: dict[str, Any]) -> None:
        context, at = self._context, self._context.position(node)
        condition = self._condition(given["condition"]) if "condition" in given else None
        time_node: Any = given.get("time", given.get("timeout"))
        is_none = time_node is None or ("timeout" in given and _is_none(context.meaning(time_node)))
        time = None if is_none else context.integer(time_node)
        step = context.meaning(given["step"]) if given["step"] else Static(None, "")
        name = self._coroutines.steps.name_for(step.value, at.file, at.line) if isinstance(step, Static) else None
        if name is None:
            remedy = (
                f"Give a constant name of up to {LONGEST_NAME} characters that starts with a letter or digit, or a "
                "member of an IntEnum from 1 up. IDLE and START are taken, and two names cannot share a number."
            )
            raise Refusal(Code.SEQUENCE, "a step cannot be named like this", remedy, context.position(given["step"]))
        texts = (condition.text if condition else "", "" if is_none else ast.unparse(time_node))
        ahead, test = (condition.ahead, condition.test) if condition else ((), None)
        wait = Wait(name, ahead, test, time, texts, position=at)
        context.out.append(wait)
        self.at_timeouts += [self._scope.assigned] * wait.can_time_out

    def _while(self, node: ast.While) -> None:
        context = self._context
        if node.orelse:
            raise Refusal(Code.LOOP, "`while` with `else` is not supported", "Set a local, and test it.")
        is_endless = isinstance(node.test, ast.Constant) and bool(node.test.value)
        outer, self._at_breaks = self._at_breaks, []
        had_failed, self.has_failed = self.has_failed, False
        with self._scope.loop(set()):
            ending = ast.If(ast.UnaryOp(ast.Not(), node.test), [ast.Break()], [])
            for part in (ending, ending.test, *ending.body):
                ast.copy_location(part, node.test)
            loop = While("while", self.body(node.body if is_endless else [ending, *node.body]))
        breaks, self._at_breaks = self._at_breaks, outer
        is_whole, self.has_failed = not self.has_failed, self.has_failed or had_failed
        if is_whole and not every_pass_waits(loop):
            message = "a pass of this `while` can end without waiting, so a scan would have no bound"
            raise Refusal(Code.WHILE, message, "Let every way through it wait: end it with `await next_scan()`.")
        if is_endless and is_whole:
            self._scope.merge(breaks)
        context.emit(loop)

    def _try(self, node: ast.Try) -> None:
        scope, before = self._scope, self._scope.assigned
        self._check_try(node)
        outer = self.at_timeouts
        self.at_timeouts = [] if node.handlers else outer
        parts = {"try": self.body(node.body), "except": ()}
        caught, self.at_timeouts = self.at_timeouts, outer
        ends = [scope.assigned]
        if node.handlers:
            after_body, was_handling, self._is_handling = scope.assigned, self._is_handling, True
            scope.merge(caught or [before])
            parts["except"] = self.body(node.handlers[0].body)
            ends, scope.assigned, self._is_handling = [scope.assigned], after_body, was_handling
        parts["else"] = self.body(node.orelse)
        scope.merge([*ends, scope.assigned] if node.handlers else ends)
        after, scope.assigned = scope.assigned, before
        parts["finally"] = self.body(node.finalbody)
        if exits(parts["finally"]) != {"end"}:
            message = "a `finally` block cannot be left by `return`, `break`, `continue` or `raise`"
            raise Refusal(Code.SEQUENCE, message, "Use `if`.", self._context.position(node.finalbody[0]))
        scope.assigned = None if after is None or scope.assigned is None else after | scope.assigned
        regions = tuple(ir.Region(name, body) for name, body in parts.items())
        self._context.emit(Try("try", regions, catches=bool(node.handlers)))

    def _check_try(self, node: ast.Try) -> None:
        position = self._context.position
        for number, handler in enumerate(node.handlers):
            if number or handler.name or not self._is_timeout(handler.type):
                remedy = "Write one `except TimeoutError:`, without `as`. Nothing can catch a fault or an abort."
                raise Refusal(Code.SEQUENCE, "a sequence can only catch a timeout", remedy, position(handler))
        for part in (part for each in node.finalbody for part in ast.walk(each) if isinstance(part, ast.Await)):
            remedy = "Only set outputs there. For a shutdown that takes time, start a second sequence."
            raise Refusal(Code.SEQUENCE, "a `finally` block cannot wait, since abort() runs it", remedy, position(part))

    def _is_timeout(self, node: ast.expr | None) -> bool:
        if not isinstance(node, ast.Name) or node.id != TimeoutError.__name__:
            return False
        meaning = self._context.meaning(node)
        return isinstance(meaning, Static) and meaning.value is TimeoutError

    def _raise(self, node: ast.Raise) -> None:
        raised = node.exc
        if isinstance(raised, ast.Call) and not raised.keywords:
            raised = raised.func if all(isinstance(each, ast.Constant) for each in raised.args) else raised
        if node.cause or not (self._is_timeout(raised) if raised else self._is_handling):
            remedy = "Set an output that says what went wrong, and `return`."
            raise Refusal(Code.SEQUENCE, "a sequence can only raise TimeoutError", remedy)
        self._context.emit(Raise("raise", ()))
        self.at_timeouts.append(self._scope.assigned)
        self._scope.assigned = None


def _growing_list() -> Refusal:
    message = "a list whose length varies cannot be kept across a wait"
    return Refusal(Code.SEQUENCE, message, "Make and use it in a plain method.")


def _is_none(meaning: Meaning) -> bool:
    return isinstance(meaning, Static) and meaning.value is None


def _without_gap(case: ir.Case) -> ir.Case:
    """Makes the last arm the ELSE of a `match` on every member, so that no way seems to lead past its waits."""
    labels = {label.value for arm, _ in case.arms for label in arm}
    is_complete = isinstance(case.subject.type, EnumType) and labels >= set(case.subject.type.values)
    if not is_complete or len(case.arms) < 2 or not waits_in((case,)):
        return case
    return replace(case, arms=case.arms[:-1], otherwise=case.arms[-1][1])


def _callee(context: Context, call: ast.Call) -> tuple[Callable[..., Any], Self | None]:
    """Gives the coroutine function that is called, and the block if Python passes that."""
    receiver: object = None
    if isinstance(call.func, ast.Attribute):
        owner = attributes.owner_of(context, call.func)
        receiver = owner.receiver if isinstance(owner, attributes.Super) else owner
        callee = attributes.meaning_of(context, owner, call.func.attr, context.position(call))
    else:
        callee = context.meaning(call.func)
    function = callee.value if isinstance(callee, Static) else None
    if isinstance(function, staticmethod):
        function, receiver = function.__func__, None
    if isinstance(receiver, ir.Expr):
        remedy = "Give that block an input, and await `until` one of its outputs answers."
        raise Refusal(Code.ACCESS, "a sequence can only await the methods of its own block", remedy)
    if isinstance(callee, ir.Expr) or isinstance(function, sequence):
        remedy = "Call its start(), then `await until(lambda: not self.NAME.running)`. Or remove its @sequence."
        raise Refusal(Code.SEQUENCE, "a field or another sequence cannot be awaited", remedy)
    if not (inspect.isfunction(function) and inspect.iscoroutinefunction(function)):
        raise Refusal(Code.SEQUENCE, "this is not an `async def`, so it cannot be awaited", _AWAIT)
    return function, receiver if isinstance(receiver, Self) else None
