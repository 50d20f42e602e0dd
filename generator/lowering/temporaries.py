"""Stores a value where it belongs at once, if a local would only carry it there.

    if low: %cause = LOW             ->      if low: trip = LOW
    else: %cause = NONE                      else: trip = NONE
    trip = %cause

Inlined methods leave such locals, and so does `a, b = c, d`. Nothing that moves has a call, so nothing can fault.
"""

from __future__ import annotations

from collections import Counter

from plcgen.frozen import replace
from plcgen.generator.ir import nodes as ir
from plcgen.generator.ir.build import is_place
from plcgen.generator.ir.overlap import Path, any_overlap, path_of
from plcgen.generator.ir.walk import (
    bodies,
    expressions_of,
    map_bodies,
    own_nodes,
    statements,
)

_FARTHEST = 16  # statements between a copy and its use


def remove_temporaries(unit: ir.Unit) -> ir.Unit:
    declared = {each.name for each in (*unit.variables, unit.result) if each}
    mentions = Counter(node for node in expressions_of(ir.Var, unit.body) if node.is_local)
    stores = Counter(each.target for each in statements(unit.body) if isinstance(each, ir.Assign))
    read_once = {
        local: stores[local]
        for local, count in mentions.items()
        if count == stores[local] + 1 and local.name not in declared and isinstance(local.type, ir.SCALARS)
    }

    def shortened(body: ir.Body) -> ir.Body:
        out: list[ir.Statement] = []
        for statement in (map_bodies(each, shortened) for each in body):
            match statement:
                case ir.Assign(value=ir.Var() as local) if local in read_once and _is_named(statement.target):
                    if _store_directly(out, local, statement, read_once[local]):
                        continue
                    statement = _with_source(out, local, statement) if read_once[local] == 1 else statement
            out.append(statement)
        return tuple(out)

    return replace(unit, body=shortened(unit.body)) if read_once else unit


def _is_named(place: ir.Expr) -> bool:
    return _is_named(place.base) if isinstance(place, ir.Member) else isinstance(place, ir.Var)


def _has_call(statement: ir.Statement) -> bool:
    return any(isinstance(node, ir.Call) for node in own_nodes(statement))


def _last_code(body: ir.Body | list[ir.Statement]) -> int | None:
    return next((at for at in reversed(range(len(body))) if not isinstance(body[at], ir.Comment)), None)


def _final_stores(statement: ir.Statement, local: ir.Var) -> int | None:
    """Counts the stores into `local` with which the branches end. None if a branch ends in another way."""
    if isinstance(statement, ir.Assign):
        return 1 if statement.target == local and not _has_call(statement) else None
    if not isinstance(statement, ir.If | ir.Case):
        return None
    counts = [
        None if (at := _last_code(body)) is None else _final_stores(body[at], local) for body in bodies(statement)
    ]
    return None if None in counts else sum(filter(None, counts))


def _redirected(statement: ir.Statement, target: ir.Expr) -> ir.Statement:
    def branch(body: ir.Body) -> ir.Body:
        at = _last_code(body)
        assert at is not None
        return (*body[:at], _redirected(body[at], target), *body[at + 1 :])

    return replace(statement, target=target) if isinstance(statement, ir.Assign) else map_bodies(statement, branch)


def _store_directly(before: list[ir.Statement], local: ir.Var, copy: ir.Assign, stores: int) -> bool:
    """Makes the last statement of `before` store into the copy's target, if that is where `local` gets its value."""
    at = _last_code(before)
    if at is None or _final_stores(before[at], local) != stores:
        return False
    before[at] = _redirected(before[at], copy.target)
    return True


def _with_source(before: list[ir.Statement], local: ir.Var, copy: ir.Assign) -> ir.Assign:
    """Lets the copy read the variable that `local` is a copy of, if only stores into others lie between."""
    written: list[Path] = []
    for at in reversed(range(max(len(before) - _FARTHEST, 0), len(before))):
        earlier = before[at]
        if not isinstance(earlier, ir.Assign) or _has_call(earlier):
            break
        if earlier.target == local:
            is_kept = is_place(earlier.value) and _is_named(earlier.value)
            if is_kept and not any_overlap([path_of(earlier.value)], written):
                del before[at]
                return replace(copy, value=earlier.value)
            break
        written.append(path_of(earlier.target))
    return copy
