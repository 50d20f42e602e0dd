"""Makes the logic check its retained values at start-up, since the proofs rely on their declared types.

For `kept: Retain[Annotated[INT, range(4)]] = 1`, the root block first calls a block that does this, once:

    IF (retained.kept < 0) OR (retained.kept > 3) THEN
        retained.kept := 1;
        replaced := TRUE;
    END_IF;

A grid is not checked. A model can write any bits into its words, so the proofs do not rely on its cells' range.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import groupby, product
from typing import Any

from msgspec import Struct

from plcgen.datatypes import ArrayType, EnumType, Field, IntType, RealType, StructType, TextType, type_to_json
from plcgen.frozen import replace
from plcgen.generator.checked import hash32
from plcgen.generator.frontend.validity import invalid_tests
from plcgen.generator.ir import nodes as ir
from plcgen.generator.ir.build import any_of, compare, element, member, number
from plcgen.generator.ir.constants import assign_plain
from plcgen.generator.ir.names import Added
from plcgen.generator.ir.operators import Op
from plcgen.generator.support.retained_check import check_next_text, check_numbers, retained_check_model
from plcgen.generator.wiring.splicing import Splicer, field_of
from plcgen.generator.wiring.word_coding import binary
from plcgen.values import default_value, flatten


class _Run(Struct, frozen=True):
    """Values of one type that share an initial value. `place` has an index for each of the `loops` around them."""

    place: ir.Expr
    initial: Any
    loops: tuple[tuple[ir.Var, int], ...]

    @property
    def count(self) -> int:
        return math.prod(length for _, length in self.loops)


def with_retained_check(root: ir.Unit, structure: StructType, splicer: Splicer) -> ir.Unit:
    """Returns the root block with the check ahead of its body, unless all bit patterns are valid."""
    runs = list(_runs(ir.Var("retained", type=structure), default_value(structure)))
    if not runs:
        return root
    texts = [run for run in runs if isinstance(run.place.type, TextType)]
    numbers = _in_loops(
        (run for run in runs if not isinstance(run.place.type, TextType)), partial(_repair, splicer=splicer)
    )
    model = retained_check_model(hash32(type_to_json(structure)), sum(run.count for run in texts))
    block = splicer.block(
        model,
        [Field("retained", structure)],
        in_outs={"retained"},
        without=() if texts else ("command", "next_text"),
        hooks={check_numbers: numbers, check_next_text: _next_text(field_of(model, "next_text"), texts, splicer)},
    )
    instance = ir.Variable(Added("retained_check"), block, "static")
    has_commands = any(each.name == ir.COMMAND.name for each in root.variables)
    pins: ir.Pins = (("command", ir.COMMAND),) if texts and has_commands else ()
    call = ir.BlockCall(instance.reference, (*pins, ("retained", ir.Var(ir.RETAINED, type=structure))))
    return replace(root, variables=(*root.variables, instance), body=(call, ir.Comment(""), *root.body))


def repairs(place: ir.Expr, initial: Any, splicer: Splicer) -> ir.Body:
    """Returns the code that gives each part of `place` that its type does not allow its initial value."""
    runs = _runs(place, initial)
    return _in_loops(runs, lambda run: ir.If(_is_invalid(run, splicer), assign_plain(run.place, run.initial)))


def if_invalid(place: ir.Expr, then: ir.Body, splicer: Splicer, only: type = object) -> ir.Body:
    """Returns the code that runs `then` for each part of `place` that is invalid, and of the kind `only`."""
    runs = (run for run in _runs(place, default_value(place.type)) if isinstance(run.place.type, only))
    return _in_loops(runs, lambda run: ir.If(_is_invalid(run, splicer), then))


def _runs(place: ir.Expr, initial: Any, loops: tuple[tuple[ir.Var, int], ...] = ()) -> Iterator[_Run]:
    """Yields what needs a check. An array whose elements start alike is one run, and any other is taken apart."""
    match datatype := place.type:
        case StructType():
            for field in datatype.fields:
                yield from _runs(member(place, field), initial[field.name], loops)
        case ArrayType():
            values = flatten(initial, datatype.shape)
            if values.count(values[0]) == len(values):
                own = [
                    (ir.new_local(name, ir.DINT), length) for name, length in zip("ijk", datatype.shape, strict=False)
                ]
                yield from _runs(element(place, *(counter for counter, _ in own)), values[0], (*loops, *own))
            else:
                for index, value in zip(product(*map(range, datatype.shape)), values, strict=True):
                    yield from _runs(element(place, *map(number, index)), value, loops)
        case IntType(ranged=True) | EnumType() | RealType() | TextType():
            yield _Run(place, initial, loops)


def _is_invalid(run: _Run, splicer: Splicer) -> ir.Expr:
    return any_of(invalid_tests(splicer.translator, run.place, run.place.type))


def _repair(run: _Run, splicer: Splicer) -> ir.If:
    note = ir.Assign(ir.Var("replaced", type=ir.BOOL), ir.TRUE)
    return ir.If(_is_invalid(run, splicer), (*assign_plain(run.place, run.initial), note))


def _in_loops(runs: Iterable[_Run], statement_for: Callable[[_Run], ir.Statement]) -> ir.Body:
    """The members of one array's elements share its loops."""
    body: list[ir.Statement] = []
    for loops, alike in groupby(runs, lambda run: run.loops):
        inner: ir.Body = tuple(map(statement_for, alike))
        for counter, length in reversed(loops):
            inner = (ir.For(counter, number(0), number(length), 1, inner),)
        body += inner
    return tuple(body)


def _next_text(turn: ir.Var, runs: list[_Run], splicer: Splicer) -> ir.Body:
    """Returns the code that finds the run of the text with the number `turn`, sets its indices, and checks it."""
    body: ir.Body = ()
    end = sum(run.count for run in runs)
    for run in reversed(runs):
        first, stride = end - run.count, run.count
        position = binary(Op.SUBTRACT, turn, number(first)) if first else turn
        indices = []
        for counter, length in run.loops:
            stride //= length
            passed = binary(Op.FLOOR_DIVIDE, position, number(stride)) if stride > 1 else position
            indices.append(ir.Assign(counter, binary(Op.MODULO, passed, number(length))))
        check: ir.Body = (*indices, _repair(run, splicer))
        body = (ir.If(compare(Op.LT, turn, number(end)), check, body),) if body else check
        end = first
    return body
