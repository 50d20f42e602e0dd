"""Rewrites a chart as statements that run it as CODESYS's and TwinCAT's help describe, in "Processing order in SFC".

Each call runs the exit, entry and main actions of the steps, then the IEC actions, and only then tests the transitions:

    Fill();                                          (* x := _x *)
    IF Fill.x THEN OpenValve(); END_IF;
    IF Fill.x AND full THEN Fill._x := FALSE; Spin._x := TRUE; END_IF;

library/charts.st has the blocks.
"""

from __future__ import annotations

from collections.abc import Iterator

from msgspec import Struct, structs

from plcgen.frozen import replace
from plcgen.sim.reading import syntax
from plcgen.sim.reading.rewriting import Rewriting, all_of, any_of, call, member, negation, no_time, store, truth, when
from plcgen.sim.reading.sfc.chart import Association, Chart, Step, Transition
from plcgen.sim.reading.syntax import Expression, Statement

FLAGS = {
    **dict.fromkeys("Init Reset Pause Error EnableLimit QuitError Trans Tip TipMode".split(), "BOOL"),
    **dict.fromkeys("ErrorStep ErrorPOU CurrentStep".split(), "STRING"),
}
"""These are the types of the variables that steer a chart, by their names without the leading SFC."""


class Settings(Struct):
    owner: str
    """This is the name of the action or the POU whose body the chart is."""
    flags: dict[str, Expression]
    """These are the flags that are in use."""
    prepares_all_transitions: bool
    """The code of a transition runs even while its steps are not active."""


def lower(chart: Chart, pou: Rewriting, settings: Settings) -> list[Statement]:
    return _Lowering(chart, pou, settings).statements()


class _Lowering:
    def __init__(self, chart: Chart, pou: Rewriting, settings: Settings) -> None:
        self.chart, self.pou, self.settings, self.flags = chart, pou, settings, settings.flags
        self.steps = {key: self.declare(step) for key, step in chart.steps.items()}
        for node in _nodes(chart.transitions):
            if isinstance(node, syntax.Member) and isinstance(node.base, syntax.Name):
                node.base = replace(self.steps.get(node.base.text.upper(), node.base), at=node.base.at)

    def declare(self, step: Step) -> syntax.Name:
        """Real projects use a step's name again in another action. That step's variable is then `Action_Step`."""
        start = syntax.StructValue(step.at, [syntax.Argument(step.at, "_x", truth(step.is_initial, step.at))])
        name, other = step.name, self.pou.declared.get(step.name.upper())
        if other and isinstance(other.type, syntax.NamedType) and other.type.name.upper() == "SFCSTEPTYPE":
            if other.group >= 0 and other.initial is None:  # the user has declared it
                other.initial = start
                return syntax.Name(step.at, name)
            name = f"{self.settings.owner}_{name}"
        return self.pou.declare(name, "SFCStepType", step.at, start)

    def each_step(self) -> Iterator[tuple[Step, Expression]]:
        return ((step, self.steps[key]) for key, step in self.chart.steps.items())

    def set_flag(self, name: str, value: bool | str) -> list[Statement]:
        if name not in self.flags:
            return []
        flag = self.flags[name]
        return [store(flag, syntax.Constant(flag.at, value, "STRING") if isinstance(value, str) else value)]

    def statements(self) -> list[Statement]:
        statements: list[Statement] = []
        no_error = [*self.set_flag("Error", False), *self.set_flag("ErrorStep", ""), *self.set_flag("ErrorPOU", "")]
        if restarts := [self.flags[name] for name in ("Init", "Reset") if name in self.flags]:
            statements.append(when(any_of(*restarts), [*self.restart(), *self.set_flag("Trans", False), *no_error]))
        stopwatch = self.pou.hidden("__STOPWATCH", self.chart.at)
        if "QuitError" in self.flags:
            times = [store(member(flags, "t"), no_time(step.at)) for step, flags in self.each_step()]
            statements.append(when(self.flags["QuitError"], [*no_error, call(stopwatch), *times]))
        actions = {each.key: each for step in reversed(self.chart.steps.values()) for each in step.associations}
        # The flags are cleared first, so those that a chart inside a step's action sets still count here.
        cycle = [call(self.control(each), {"__clear": truth(True, each.at)}) for each in actions.values()]
        cycle.append(call(stopwatch))
        cycle += [call(flags, {"__lap": member(stopwatch, "lap")}) for _, flags in self.each_step()]
        cycle += [*self.step_actions(), *self.iec_actions(actions), *self.evolution()]
        stops = [self.flags[name] for name in ("Init", "Pause", "QuitError") if name in self.flags]
        return statements + ([when(negation(any_of(*stops)), cycle)] if stops else cycle)

    def restart(self) -> Iterator[Statement]:
        for step, flags in self.each_step():
            yield from (store(member(flags, name), step.is_initial) for name in ("x", "_x"))
            yield from (store(member(flags, "__was"), False), store(member(flags, "t"), no_time(step.at)))
            yield from self.set_flag("CurrentStep", step.name) if step.is_initial else []

    def step_actions(self) -> Iterator[Statement]:
        for step, flags in self.each_step():
            if step.exit_action:
                yield when(member(flags, "__left"), [call(step.exit_action)])
        for step, flags in self.each_step():
            if step.entry_action:
                yield when(member(flags, "__entered"), [call(step.entry_action)])
        for step, flags in self.each_step():
            work = [*self.set_flag("CurrentStep", step.name), *self.time_check(step, flags)]
            if work := work + ([call(step.main_action)] if step.main_action else []):
                yield when(member(flags, "x"), work)

    def time_check(self, step: Step, flags: Expression) -> list[Statement]:
        if step.maximum_time is None or "Error" not in self.flags:
            return []
        is_late = [syntax.Binary(step.at, ">", member(flags, "t"), step.maximum_time), negation(self.flags["Error"])]
        is_late += [self.flags["EnableLimit"]] if "EnableLimit" in self.flags else []
        report = [*self.set_flag("ErrorStep", step.name), *self.set_flag("ErrorPOU", self.pou.name)]
        return [when(all_of(*is_late), [*self.set_flag("Error", True), *report])]

    def control(self, association: Association) -> syntax.Name:
        """Returns an action's control block. The user knows it as `_Action`."""
        controls, name, at = self.pou.action_controls, f"_{association.name}", association.at
        if association.key not in controls:
            is_free = name.isidentifier() and name.upper() not in self.pou.declared
            controls[association.key] = (
                self.pou.declare(name, "SFCActionType", at) if is_free else self.pou.hidden("SFCActionType", at)
            )
        return replace(controls[association.key], at=at)

    def iec_actions(self, actions: dict[str, Association]) -> Iterator[Statement]:
        for step, flags in self.each_step():
            for each in step.associations:
                inputs = [store(member(self.control(each), f"__{each.qualifier or 'N'}"), True)]
                inputs += [store(member(self.control(each), "__time"), each.duration)] if each.duration else []
                yield when(member(flags, "x"), inputs)
        ordered = [actions[key] for key in sorted(actions)]
        for each in ordered:
            yield call(control := self.control(each), {"__clear": truth(False, each.at)})
            if each.key not in self.chart.actions:
                yield syntax.VariableOrCall(each.at, each.target, [store(each.target, member(control, "_x"))], [])
        # An action that has just ended runs once more, before those that are active.
        for is_active in (False, True):
            for each in ordered:
                active = member(self.control(each), "_x")
                runs = active if is_active else all_of(member(self.control(each), "x"), negation(active))
                if each.key not in self.chart.actions:
                    yield syntax.VariableOrCall(each.at, each.target, [], [when(runs, [call(each.target)])])
                elif body := self.chart.actions[each.key]:
                    yield when(runs, body)

    def evolution(self) -> Iterator[Statement]:
        """Only the first of several alternatives fires, because it clears the `_x` that the others test."""
        yield from self.set_flag("Trans", False)
        tip = None
        if "Tip" in self.flags:
            yield call(trigger := self.pou.hidden("__RISING", self.chart.at), {"CLK": self.flags["Tip"]})
            tip = member(trigger, "Q")
        entering = []
        for transition in self.chart.transitions:
            fires = self.pou.wire(transition.at)
            yield store(fires, False)
            yield from self.test(transition, fires, tip)
            entering.append(when(fires, [store(member(self.steps[key], "_x"), True) for key in transition.targets]))
        yield from entering

    def test(self, transition: Transition, fires: Expression, tip: Expression | None) -> list[Statement]:
        enabled = [member(self.steps[key], name) for key in transition.sources for name in ("x", "_x")]
        passes = [transition.condition]
        for key in transition.sources:
            if minimum := self.chart.steps[key].minimum_time:
                passes.append(syntax.Binary(minimum.at, ">=", member(self.steps[key], "t"), minimum))
        passes += [negation(self.flags["TipMode"])] if "TipMode" in self.flags else []
        leave = [store(member(self.steps[key], "_x"), False) for key in transition.sources]
        condition = any_of(all_of(*passes), tip) if tip else all_of(*passes)
        test = when(condition, [store(fires, True), *leave, *self.set_flag("Trans", True)])
        if self.settings.prepares_all_transitions:
            return [*transition.preparation, when(all_of(*enabled), [test])]
        return [when(all_of(*enabled), [*transition.preparation, test])]


def _nodes(root: object) -> Iterator[syntax.Node]:
    """Yields each syntax node under lists and dataclasses once."""
    waiting, seen = [root], set()
    while waiting:
        if id(item := waiting.pop()) in seen:
            continue
        seen.add(id(item))
        if isinstance(item, syntax.Node):
            yield item
        if isinstance(item, list):
            waiting += item
        elif isinstance(item, Struct):
            waiting += structs.astuple(item)
