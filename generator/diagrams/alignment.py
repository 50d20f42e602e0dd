"""Sequence alignment: lines up the steps of several branches, so that stores to one variable share a selector.

    IF c THEN a := 1; b := 2; ELSE b := 3; END_IF;      gives the rows  {a := 1}  and  {b := 2, b := 3}

Only one branch runs, so any interleaving that keeps the order within each branch is right. The longest common
subsequence shares the most rows. Before that, steps may change places if neither writes what the other uses.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import TypeAlias

from msgspec import Struct

from plcgen.generator.ir.effects import Effects, paths_in
from plcgen.generator.ir.names import Name
from plcgen.generator.ir.nodes import Assign, BlockCall, Evaluate, Expr, Units
from plcgen.generator.ir.overlap import Path, any_overlap
from plcgen.generator.ir.walk import own_expressions

Simple: TypeAlias = Assign | BlockCall | Evaluate


class Step(Struct, frozen=True):
    """A statement without branches, and the comments above it.

    `idle` is what a store writes while its branch is not taken; None leaves the variable as it is.
    """

    statement: Simple
    notes: tuple[str, ...] = ()
    idle: Expr | None = None


Row: TypeAlias = dict[int, Step]
"""The steps that become one statement, by the number of their branch."""


def _in_outs(callee: object, units: Units) -> set[Name]:
    return {each.name for each in units[callee].variables if each.section == "in_out"} if callee in units else set()


def reads(statement: Simple) -> set[Path]:
    """Returns every variable that the statement names, and so also its target."""
    return {path for value in own_expressions(statement) for path in paths_in(value)}


class _EveryInOut(Effects):
    """Takes a callee to write all of its in-outs, because a target may copy each of them back."""

    def function_writes(self, key: object) -> frozenset[Path]:
        return frozenset((name,) for name in _in_outs(key, self._units))


def writes(statement: Simple, units: Units) -> set[Path]:
    return _EveryInOut(units).writes((statement,))


def line_up(branches: Sequence[list[Step]], units: Units) -> list[Row]:
    """Returns the rows, in an order that suits every branch."""
    rows: list[Row] = []
    for number, steps in reversed(list(enumerate(branches))):
        keys = [_key(next(iter(row.values())), units) for row in rows]
        rows = _merged(rows, keys, number, _in_order_of(keys, steps, units), units)
    return rows


def _key(step: Step, units: Units) -> tuple[object, ...]:
    """Returns a value that is equal for steps that can share a row."""
    match statement := step.statement:
        case Assign():
            return "store", statement.target
        case BlockCall():
            in_outs = _in_outs(statement.instance.type, units)
            return "call", statement.instance, *(value for pin, value in statement.inputs if pin in in_outs)
    return "procedure", id(statement)


def _in_order_of(keys: list[tuple[object, ...]], steps: list[Step], units: Units) -> list[Step]:
    """Moves each step ahead of those whose partners come later, as far as they do not depend on each other."""
    ranks = {key: rank for rank, key in reversed(list(enumerate(keys)))}
    ordered: list[tuple[int, set[Path], set[Path], Step]] = []
    for step in steps:
        rank, read, written = ranks.get(_key(step, units), -1), reads(step.statement), writes(step.statement, units)
        at = len(ordered)
        while at and ordered[at - 1][0] > rank:
            _, other_read, other_written, _ = ordered[at - 1]
            if any_overlap(written, other_read) or any_overlap(read, other_written):
                break
            at -= 1
        ordered.insert(at, (rank, read, written, step))
    return [step for *_, step in ordered]


def _merged(rows: list[Row], keys: list[tuple[object, ...]], number: int, steps: list[Step], units: Units) -> list[Row]:
    """Adds one branch to the rows. A call outweighs all stores, because it cannot do without its partner."""
    own = [_key(step, units) for step in steps]
    best = [[0] * (len(rows) + 1) for _ in range(len(steps) + 1)]
    for i in reversed(range(len(steps))):
        weight = len(steps) if isinstance(steps[i].statement, BlockCall) else 1
        for j in reversed(range(len(rows))):
            best[i][j] = max(best[i + 1][j], best[i][j + 1], weight + best[i + 1][j + 1] if own[i] == keys[j] else 0)
    merged: list[Row] = []
    i = j = 0
    while i < len(steps) and j < len(rows):
        if own[i] != keys[j] and best[i + 1][j] < best[i][j + 1]:
            merged.append(rows[j])
            j += 1
        else:
            is_shared = own[i] == keys[j]
            merged.append({number: steps[i], **(rows[j] if is_shared else {})})
            i, j = i + 1, j + is_shared
    return [*merged, *({number: step} for step in steps[i:]), *rows[j:]]
