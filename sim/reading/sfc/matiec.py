"""Rewrites a chart as statements that run it as matiec does, and so OpenPLC and Beremiz.

Each call adds to the steps' times, tests the transitions, moves on, and only then runs the actions:

    w := Fill.X AND full;
    IF w THEN Fill.X := FALSE; END_IF;
    IF w THEN Spin.X := TRUE; Spin.T := T#0s; END_IF;
    IF Spin.X THEN drum := TRUE; ELSIF Spin.__was THEN drum := FALSE; END_IF;

matiec has no action control block in the standard's sense. Each association writes its action's flag in turn, so the
last one wins. library/charts.st has the blocks.
"""

from __future__ import annotations

import bisect

from plcgen.frozen import replace
from plcgen.sim.reading import syntax
from plcgen.sim.reading.rewriting import Rewriting, all_of, any_of, call, member, negation, no_time, store, truth, when
from plcgen.sim.reading.sfc.chart import Association, Chart, Transition
from plcgen.sim.reading.syntax import Expression, Statement


def lower(chart: Chart, pou: Rewriting) -> list[Statement]:
    stopwatch = pou.hidden("__STOPWATCH", chart.at)
    statements = [call(stopwatch)]
    steps: dict[str, Expression] = {}
    for key, step in chart.steps.items():
        start = syntax.StructValue(step.at, [syntax.Argument(step.at, "X", truth(step.is_initial, step.at))])
        steps[key] = pou.declare(step.name, "__STEP", step.at, start)
        statements.append(call(steps[key], {"__lap": member(stopwatch, "lap")}))
    statements += _evolution(chart, steps, pou)

    associations = [(steps[key], each) for key, step in chart.steps.items() for each in step.associations]
    variables = {each.key: each.target for _, each in reversed(associations) if each.key not in chart.actions}
    controls = {key: pou.hidden("__ACTION", chart.at) for key in (*chart.actions, *reversed(variables))}
    statements += [store(member(control, "active"), False) for control in controls.values()]
    for flags, association in associations:
        control = replace(controls[association.key], at=association.at)
        is_variable = association.key in variables
        if is_variable and not association.qualifier:
            pou.uses.append(("variable without a qualifier", association.at))
            association = replace(association, qualifier="N")
        flag = association.target if is_variable else member(control, "active")
        statements += _associate(association, flags, flag, control)
    statements += [call(control, {"lap": member(stopwatch, "lap")}) for control in controls.values()]
    for key, variable in reversed(variables.items()):
        is_set = when(member(controls[key], "is_set"), [store(variable, True)])
        statements.append(when(member(controls[key], "is_reset"), [store(variable, False)], [is_set]))
    return statements + [when(member(controls[key], "active"), body) for key, body in chart.actions.items() if body]


def _by_priority(transitions: list[Transition]) -> list[Transition]:
    """Puts each transition that has a priority before the first one with a larger number. Having none counts as 0."""
    ordered: list[Transition] = []
    highest_so_far: list[int] = []
    for each in transitions:
        place = len(ordered) if each.priority is None else bisect.bisect(highest_so_far, each.priority)
        ordered.insert(place, each)
        highest_so_far.insert(place, max([each.priority or 0, *highest_so_far[place - 1 : place]]))
    return ordered


def _evolution(chart: Chart, steps: dict[str, Expression], pou: Rewriting) -> list[Statement]:
    """Every enabled transition that is true fires. Only one with a priority takes its steps from the later ones."""
    tests: list[Statement] = []
    leaving: list[Statement] = []
    entering: list[Statement] = []
    for transition in _by_priority(chart.transitions):
        fires = pou.wire(transition.at)
        sources = [member(steps[key], "X") for key in transition.sources]
        test = [*transition.preparation, when(transition.condition, [store(fires, True)])]
        tests += [store(fires, False), when(all_of(*sources), test)]
        (leaving if transition.priority is None else tests).append(when(fires, [store(x, False) for x in sources]))
        starts = [store(member(steps[key], "X"), True) for key in transition.targets]
        starts += [store(member(steps[key], "T"), no_time(transition.at)) for key in transition.targets]
        entering.append(when(fires, starts))
    return tests + leaving + entering


def _associate(association: Association, step: Expression, flag: Expression, control: Expression) -> list[Statement]:
    active, was_active = member(step, "X"), member(step, "__was")
    entered, left = all_of(active, negation(was_active)), all_of(was_active, negation(active))
    duration = association.duration or no_time(association.at)
    is_due = syntax.Binary(association.at, ">=", member(step, "T"), duration)
    on, off = [store(flag, True)], [store(flag, False)]

    def request(name: str, time: Expression) -> list[Statement]:
        return [store(member(control, f"new_{name}"), time), store(member(control, f"has_new_{name}"), True)]

    match association.qualifier:
        case "":
            return [when(active, on)]
        case "N":
            return [when(active, on, [when(left, off)])]
        case "S" | "R":
            return [when(active, [store(member(control, "set" if association.qualifier == "S" else "reset"), True)])]
        case "P" | "P1" | "P0":
            return [store(flag, left if association.qualifier == "P0" else entered)]
        case "L":
            return [when(all_of(active, negation(is_due)), on, [when(any_of(active, left), off)])]
        case "D":
            return [when(all_of(active, is_due), on, [when(left, off)])]
        case "SL":
            return [when(entered, [store(member(control, "set"), True), *request("limit", duration)])]
        case "SD":
            return [when(entered, request("delay", duration))]
        case "DS":
            return [when(entered, request("delay", duration)), when(left, request("delay", no_time(association.at)))]
    raise AssertionError(association.qualifier)
