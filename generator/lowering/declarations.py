"""Declares a unit's locals and named constants. Locals of one name and type share a variable where they can.

    for %i from 0 to LAST: ...       ->      temp %i: INT
    for %i1 from 0 to 3: ...                 constant %LAST: INT = 9
                                             for %i from 0 to LAST: ...
                                             for %i from 0 to 3: ...

This is linear-scan allocation: two locals share only if one's last use comes before the other's first.
"""

from __future__ import annotations

from collections import Counter
from functools import partial
from itertools import count

from plcgen.frozen import replace
from plcgen.generator.ir.build import machine_type
from plcgen.generator.ir.names import Added, ListType, Local, Name, text_of
from plcgen.generator.ir.nodes import BOOL, SCALARS, Body, Case, Const, Expr, For, Unit, Var, Variable
from plcgen.generator.ir.walk import (
    bodies,
    expressions_of,
    own_nodes,
    rewrite_expressions,
    statements,
)
from plcgen.generator.targets.description import Dialect


def declare(unit: Unit, dialect: Dialect, notes: dict[str, str]) -> Unit:
    """`notes` holds the comments on constants, by name."""
    given = {variable.name for variable in unit.variables} | ({unit.result.name} if unit.result else set())
    shared, temporaries = _shared_locals(unit.body, given)
    body = unit.body
    if shared:
        body = rewrite_expressions(body, partial(_as_shared, shared))
    if unit.category == "block":  # matiec has no temporary arrays, and the local stack of an S7 is small
        temporaries = [
            each if isinstance(each.type, SCALARS) else replace(each, section="static") for each in temporaries
        ]
    variables = (*unit.variables, *temporaries, *_constants(body, dialect, notes))
    if all(variable.section in ("temp", "constant") for variable in variables) and not dialect.allows_no_variables:
        variables += (Variable(Added("unused"), BOOL, "static"),)
    return replace(unit, variables=variables, body=body)


def _as_shared(shared: dict[Expr, Var], node: Expr) -> Expr:
    """Each use keeps its own bounds, from which the cost report takes the passes of a loop."""
    other = shared.get(node, node) if isinstance(node, Var) else node
    return other if other.bounds is node.bounds else replace(other, bounds=node.bounds)


def _lifetimes(body: Body, given: set[Name]) -> dict[Var, list[int]]:
    """A local is assigned before it is read, so one that starts inside a loop does not outlive a pass."""
    spans: dict[Var, list[int]] = {}
    steps = count()

    def visit(inside: Body) -> set[Var]:
        used: set[Var] = set()
        for statement in inside:
            start = next(steps)
            nodes = own_nodes(statement)
            own = [node for node in nodes if isinstance(node, Var) and node.is_local and node.name not in given]
            for local in own:
                spans.setdefault(local, [start, start])[1] = start
            nested = set(own).union(*map(visit, bodies(statement)))
            if isinstance(statement, For):
                end = next(steps)
                for local in (local for local in nested if spans[local][0] <= start):
                    spans[local][1] = end
            used |= nested
        return used

    visit(body)
    return spans


def _shared_locals(body: Body, given: set[Name]) -> tuple[dict[Expr, Var], list[Variable]]:
    shared: dict[Expr, Var] = {}
    free_from: dict[tuple[str, object], dict[Var, int]] = {}
    temporaries = []
    for local, (first, last) in _lifetimes(body, given).items():
        candidates = free_from.setdefault((text_of(local.name), machine_type(local.type)), {})
        free = (other for other, end in candidates.items() if end < first)
        # A list is filled over many passes of a loop, and so does outlive the pass in which it starts.
        shared[local] = local if isinstance(local.type, ListType) else next(free, local)
        candidates[shared[local]] = last
        if shared[local] is local:
            temporaries.append(Variable(local.name, machine_type(local.type), "temp"))
    return shared, temporaries


def _constants(body: Body, dialect: Dialect, notes: dict[str, str]) -> list[Variable]:
    """Each in the type that most of its uses have. The other uses become literals, with the name as a comment."""
    uses = expressions_of(Const, body)
    if dialect.has_constant_labels:
        cases = (statement for statement in statements(body) if isinstance(statement, Case))
        uses += [label for case in cases for labels, _ in case.arms for label in labels]
    counts = Counter((use.name, use.value, machine_type(use.type)) for use in uses if use.name)
    chosen: dict[tuple[str, float], Variable] = {}
    for (name, value, datatype), _ in counts.most_common():
        chosen.setdefault((name, value), Variable(Local(name), datatype, "constant", value, notes.get(name, "")))
    return [chosen[key] for key in sorted(chosen, key=lambda key: (key[0].partition("_")[0], key[1], key[0]))]
