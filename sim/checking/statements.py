"""Checks the statements of one routine. A mistake ends only its statement, so that one run reports them all."""

from __future__ import annotations

from collections.abc import Callable
from itertools import pairwise

from msgspec import Struct

from plcgen.frozen import replace
from plcgen.sim import datatypes as dt
from plcgen.sim.checking import calls, lifetimes, members, pointers, tree
from plcgen.sim.checking.block_moves import block_move, is_block_move
from plcgen.sim.checking.classes import CLASS_NUMBER
from plcgen.sim.checking.coercion import base_type, constant_int, has_category, mismatch
from plcgen.sim.checking.context import Context
from plcgen.sim.checking.enable import without_enable
from plcgen.sim.checking.expressions import DeadWire, Scope
from plcgen.sim.checking.initial_values import assignments
from plcgen.sim.checking.overlays import Overlays
from plcgen.sim.checking.system_operators import check_any_call
from plcgen.sim.checking.tree import Const, Routine, Value
from plcgen.sim.datatypes import BOOL, Category, Elementary, Field, Record
from plcgen.sim.diagnostics import Code, Position, Refusal, unsupported
from plcgen.sim.reading import syntax

_COMPOUND = (syntax.If, syntax.Case, syntax.For, syntax.Loop)


class _Loop(Struct, eq=False):
    left_early: bool = False


def check_body(project: Context, routine: Routine) -> None:
    routine.body = []
    checker = _Body(project, routine)
    starts = [step for variable, field in routine.starts for step in checker.attempt(checker.start, variable, field)]
    routine.body = [*starts, *checker.attempt(checker.whole)]
    routine.ending = [step for field in reversed(routine.ends) for step in checker.attempt(checker.end, field)]
    routine.has_labels = bool(checker.labels)
    checker.check_jumps()


def _gives_reference(scope: Scope, called: members.Receiver, name: str) -> bool:
    """Tells whether a property's GET gives a reference, which `:=` then writes through."""
    getter = scope.project.declarations.classes.member(called.block, syntax.accessor_key(name, "GET"))
    return getter is not None and isinstance(getter.pou.result, syntax.PointerType) and getter.pou.result.is_reference


class _Body:
    def __init__(self, project: Context, routine: Routine) -> None:
        self.routine = routine
        self.scope = Scope(project, routine)
        self.rules, self.features = project.rules, project.features
        self.overlays = Overlays(self.scope, routine)
        self.loops: list[_Loop] = []
        self.labels: dict[str, list[_Loop]] = {}
        self.jumps: list[tuple[syntax.Jump, list[_Loop]]] = []

    def whole(self) -> list[tree.Statement]:
        if not (statements := self.routine.read_body()) and not self.routine.starts + self.routine.ends:
            self.features.use("empty body", self.routine.pou.at)
        if self.routine.is_method and self.routine.pou.is_abstract:
            return [tree.Stop(self.routine.pou.at, f"{self.routine.name} is abstract")]
        return [*self.overlays.prepare(), *self.block(statements)]

    def start(self, variable: syntax.Variable, field: Field) -> list[tree.Statement]:
        """Calls a variable's FB_init, and assigns the start value, which that may have overwritten."""
        place, at = replace(self.scope.own_place(field), read_only=False), variable.at
        name = syntax.Name(at, f"{variable.name} {id(variable)}", "wire")
        self.scope.wires[name.text] = place
        values = list(assignments(self.scope, name, field.type, variable.initial)) if variable.initial else []
        steps = [*lifetimes.start(self.scope, place, variable.type), *self.block(values)]
        return steps + lifetimes.after_start(self.scope, place, at)

    def end(self, field: Field) -> list[tree.Statement]:
        return lifetimes.end(self.scope, self.scope.own_place(field), self.routine.pou.at)

    def attempt(self, check: Callable[..., list[tree.Statement]], *arguments: object) -> list[tree.Statement]:
        try:
            return check(*arguments)
        except Refusal as refusal:
            if self.scope.project.can_wait(refusal):
                return [tree.Stop(refusal.at, refusal.message)]
            self.refuse(refusal)
            return []

    def block(self, nodes: list[syntax.Statement]) -> list[tree.Statement]:
        statements: list[tree.Statement] = []
        for before, node, after in zip([None, *nodes], nodes, [*nodes[1:], None], strict=False):
            if isinstance(node, syntax.Semicolon):
                if not isinstance(before, _COMPOUND):
                    self.features.use("lone semicolon", node.at)
                continue
            if isinstance(node, _COMPOUND) and not isinstance(after, syntax.Semicolon):
                if not (isinstance(node, syntax.If) and node.terminated):
                    self.features.use("missing semicolon", node.at)
            mark = len(self.scope.written)
            statements += self.attempt(self.statement, node)
            if not isinstance(node, _COMPOUND):
                statements += self.overlays.after_writing(self.scope.written[mark:])
        return statements

    def refuse(self, refusal: Refusal) -> None:
        if not (isinstance(refusal, DeadWire) and self.routine.refusals):  # the box itself has been refused
            is_method = self.routine.is_method
            self.routine.refusals.append(refusal.inside(self.routine.name) if is_method else refusal)

    def branch(self, nodes: list[syntax.Statement] | None, at: Position) -> list[tree.Statement]:
        if nodes == []:
            self.features.use("empty branch", at)
        return self.block(nodes or [])

    def condition(self, node: syntax.Expression) -> Value:
        try:
            mark, value = len(self.scope.written), self.scope.typed(node, BOOL)
            if self.overlays.after_writing(self.scope.written[mark:]):
                raise unsupported(node.at, "a condition that writes an overlay, or the variable under one")
            return value
        except Refusal as refusal:
            if self.scope.project.can_wait(refusal):
                raise
            self.refuse(refusal)
            return Const(BOOL, 0)

    def statement(self, node: syntax.Statement) -> list[tree.Statement]:
        at = node.at
        match node:
            case syntax.Assignment():
                rewritten = without_enable(self.scope.project, node)
                return self.block(rewritten) if rewritten else self.assignment(node)
            case syntax.Binding():
                return self.set_property(node.reference, node.place, is_binding=True) or [self.binding(node)]
            case syntax.Evaluation(value=syntax.Call() as call):
                if is_block_move(self.scope, call):
                    return block_move(self.scope, call)
                return [tree.Evaluate(at, check_any_call(self.scope, call, None, as_statement=True))]
            case syntax.Evaluation():
                value = self.scope.value(node.value)
                if isinstance(value, tree.Place):
                    self.features.use("variable as a statement", at)
                    return []
                if isinstance(value, tree.Call):  # a property
                    return [tree.Evaluate(at, value)]
                raise Refusal(Code.SYNTAX, at, "this value is not used", "An assignment is written with ':='.")
            case syntax.If():
                branches = [
                    (each.at, self.condition(each.condition), self.branch(each.body, each.at)) for each in node.branches
                ]
                return [tree.If(at, branches, self.branch(node.otherwise, at))]
            case syntax.VariableOrCall():
                return self.block(node.if_callable if self.is_callable(node.name) else node.if_variable)
            case syntax.Case():
                return [self.case(node)]
            case syntax.For():
                return self.for_loop(node)
            case syntax.Loop():
                condition = self.condition(node.condition)
                body = self.loop_body(node.body, at, _Loop())
                return [tree.Loop(at, condition, node.condition.at, body, node.is_repeat)]
            case syntax.Jump():
                return [self.jump(node)]
            case syntax.Label(values=[syntax.Name(text=name)]) if name.upper() not in self.labels:
                self.labels[name.upper()] = list(self.loops)
                return [tree.Label(at, name.upper())]
        raise Refusal(
            Code.SYNTAX, at, "this label is repeated, or is outside a CASE", "An assignment is written with ':='."
        )

    def is_callable(self, name: syntax.Expression) -> bool:
        if isinstance(name, syntax.Name) and self.scope.variable(name) is None:
            return name.text.upper() in self.routine.actions
        try:
            return dt.is_instance(self.scope.value(name).type)
        except Refusal:
            return isinstance(name, syntax.Member)  # it may be an instance's action

    def assignment(self, node: syntax.Assignment) -> list[tree.Statement]:
        *others, last = node.targets
        statements = self.set_property(last, node.value) or [self.store(last, node.value, node.at)]
        for target, source in zip(reversed(others), reversed(node.targets), strict=False):
            self.features.use("chained assignment", node.at)
            statements += self.set_property(target, source) or [self.store(target, source, node.at)]
        return statements

    def store(self, last: syntax.Expression, given: syntax.Expression, at: Position) -> tree.Assign:
        if isinstance(last, syntax.Name) and last.scope == "wire" and last.text not in self.scope.wires:
            value = self.scope.value(given)
            value = tree.Reinterpret(value.type, value) if value.type is dt.ANY_INT else value
            target = self.scope.target(last, value.type)
        else:
            target = self.scope.target(last)
            value = self.scope.value(given, target.type)
        if isinstance(target.type, dt.OpenArray):
            raise unsupported(at, "assigning a whole ARRAY[*]")
        value = self.rules.implicit(value, target.type, given.at)
        if isinstance(target.type, Record) and CLASS_NUMBER in target.type.fields:  # an instance keeps its class
            rest = dt.Array(dt.BYTE, ((dt.DINT.size, target.type.size - 1),))
            return tree.Assign(at, tree.member(target, rest, dt.DINT.size), tree.member(value, rest, dt.DINT.size))
        return tree.Assign(at, target, value)

    def set_property(
        self, target: syntax.Expression, value: syntax.Expression, is_binding: bool = False
    ) -> list[tree.Statement]:
        """Returns the call of a SET, or nothing if the target is no property."""
        scope, called, name = self.scope, None, ""
        if not scope.project.declarations.classes.has_properties:
            return []
        if (
            isinstance(target, syntax.Name)
            and target.scope != "wire"
            and target.text.upper() not in self.routine.declared
        ):
            called, name = members.own_receiver(scope), target.text
        elif isinstance(target, syntax.Member) and not scope.is_qualified(target):
            base = scope.own_instance(target.base) or scope.value(target.base)
            called, name = members.receiver(scope, target.base, base), target.name
        if called is None or (not is_binding and _gives_reference(scope, called, name)):
            return []
        if (setter := called.accessor(scope, name, "SET", target.at)) is None:
            return []
        call = calls.instance_call(scope, setter, called.instance, [syntax.Argument(value.at, None, value)], target.at)
        return [tree.Evaluate(target.at, call)]

    def binding(self, node: syntax.Binding) -> tree.Assign:
        reference = self.scope.stored(node.reference)
        if not has_category(reference, Category.REFERENCE):
            raise mismatch(reference, "a reference", node.at, "Assign with :=, or declare it REFERENCE TO.")
        place = self.scope.writable(reference, node.reference)
        return tree.Assign(node.at, place, pointers.reference_to(self.scope, node.place, place.scalar))

    def case(self, node: syntax.Case) -> tree.Case:
        selector = self.rules.give_type(self.scope.value(node.selector), node.at)
        datatype = selector.type
        if not isinstance(datatype, Elementary) or not (
            datatype.is_integral or datatype.category is Category.CHARACTER
        ):
            raise mismatch(selector, "an integer or an enumeration", node.selector.at)
        if datatype.category is Category.BITS:
            self.features.use("CASE on a bit string", node.at)
        groups: list[tuple[syntax.Label, list[syntax.Statement]]] = []
        for each in node.body:
            if isinstance(each, syntax.Label):
                groups.append((each, []))
            elif groups:
                groups[-1][1].append(each)
            elif not isinstance(each, syntax.Semicolon):
                raise Refusal(
                    Code.SYNTAX, each.at, "this statement has no CASE label", "Put a value and ':' before it."
                )
        arms = [
            ([self.case_range(each, datatype) for each in label.values], self.branch(body, label.at))
            for label, body in groups
        ]
        taken = sorted((span, number) for number, (spans, _) in enumerate(arms) for span in spans)
        for ((_, high), first), ((low, _), second) in pairwise(taken):
            if low <= high:
                at = groups[max(first, second)][0].at
                raise Refusal(Code.DECLARATION, at, f"the CASE label {low} is there twice", "Remove one.")
        return tree.Case(node.at, selector, arms, self.branch(node.otherwise, node.at))

    def case_range(self, node: syntax.Expression, datatype: Elementary) -> tuple[int, int]:
        ends = []
        for end in (node.low, node.high) if isinstance(node, syntax.Range) else (node,):
            value = self.scope.value(end, datatype)
            if isinstance(end, syntax.Name) and isinstance(value.type, Elementary) and not value.type.members:
                self.features.use("constant as a CASE label", end.at, end.text)
            if (number := constant_int(value)) is None:
                number = int(self.scope.constant(end, datatype))
            if datatype.is_integral:
                number = constant_int(self.rules.implicit(Const(dt.ANY_INT, number), base_type(datatype), end.at))
            ends.append(number)
        low, high = ends[0] or 0, ends[-1] or 0
        if low > high:
            raise Refusal(Code.RANGE, node.at, f"the range {low}..{high} is empty", "Put the lower value first.")
        return low, high

    def for_loop(self, node: syntax.For) -> list[tree.Statement]:
        counter = self.scope.target(node.counter)
        if not isinstance(counter.type, Elementary) or not counter.type.is_integral:
            raise mismatch(counter, "an integer", node.counter.at)
        datatype = base_type(counter.type)
        first = self.scope.typed(node.first, datatype)
        last = self.limit(node.last, datatype)
        step: Value = Const(datatype, 1) if node.step is None else self.limit(node.step, datatype)
        start, end, stride = constant_int(first), constant_int(last), constant_int(step)
        if start is not None and end is not None and stride is not None and (end - start) * stride < 0:
            self.features.use("FOR that never runs", node.at)
        loop, mark = _Loop(), len(self.scope.written)
        body = self.loop_body(node.body, node.at, loop)
        written = self.scope.written[mark:]
        if overwritten := counter in written:
            self.features.use("writing the FOR counter", node.at, syntax.spelling(node.counter))
        declared = self.routine.declared.get(syntax.spelling(node.counter).upper())
        is_local = declared is not None and declared.section in ("static", "temp") and declared.location is None
        owns_counter = is_local and not overwritten and not any(map(self.routine.runs_on, written))
        spread = self.overlays.after_writing([counter])
        owns_counter &= not spread
        return [
            tree.For(node.at, counter, first, last, step, [*spread, *body], owns_counter, not loop.left_early),
            *spread,
        ]

    def limit(self, node: syntax.Expression, counter: Elementary) -> Value:
        value = self.scope.value(node, counter)
        if isinstance(value.type, Elementary) and value.type.is_integral and value.type.signed != counter.signed:
            if value.type is not dt.ANY_INT:
                self.features.use("FOR of mixed signs", node.at)
            if (constant_int(value) or 0) < 0 and counter.bits < 64:
                return self.rules.give_type(value, node.at)
        return self.rules.implicit(value, counter, node.at)

    def loop_body(self, nodes: list[syntax.Statement], at: Position, loop: _Loop) -> list[tree.Statement]:
        self.loops.append(loop)
        body = self.branch(nodes, at)
        self.loops.pop()
        return body

    def jump(self, node: syntax.Jump) -> tree.Jump:
        if node.keyword in ("EXIT", "CONTINUE") and not self.loops:
            raise Refusal(Code.SYNTAX, node.at, f"{node.keyword} is outside any loop", "RETURN leaves a POU.")
        for loop in {"EXIT": self.loops[-1:], "CONTINUE": []}.get(node.keyword, self.loops):
            loop.left_early = True
        if node.keyword == "GOTO":
            self.jumps.append((node, list(self.loops)))
        return tree.Jump(node.at, node.keyword, node.label.upper())

    def check_jumps(self) -> None:
        for jump, loops in self.jumps:
            around = self.labels.get(jump.label.upper())
            if around is None and not self.routine.refusals:
                refusal = Refusal(Code.UNKNOWN_NAME, jump.at, f"there is no label '{jump.label}'", "Add it.")
                self.routine.refusals.append(refusal)
            elif around and around != loops[: len(around)]:
                self.routine.refusals.append(Refusal(Code.SYNTAX, jump.at, "this jumps into a loop", "Move the label."))
