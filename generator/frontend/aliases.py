"""Finds the parameters that, in one call, are a second name for a field or for another parameter.

    self.mirror(self.p)      where mirror(q) also names self.p      q lies within the field p
    copy(line, line.end)     for copy(a, b)                         b lies within a, at `end`

The function is translated once more for each such pattern, so that it orders its reads and stores as Python would.
Text needs none of this: Python never changes a string, so inlining copies a text argument that the call would change.
"""

from __future__ import annotations

from typing import TypeAlias

from msgspec import Struct

from plcgen.datatypes import TextType
from plcgen.frozen import replace
from plcgen.generator.ir import nodes as ir
from plcgen.generator.ir.effects import Effects
from plcgen.generator.ir.names import Local, text_of
from plcgen.generator.ir.overlap import Path, any_overlap, overlap, path_of

MOST_PATTERNS = 200


class Alias(Struct, frozen=True):
    """`parameter` lies at `path` inside the parameter `whole`, or inside the block itself if `whole` is None."""

    parameter: str
    whole: str | None
    path: Path


Aliases: TypeAlias = frozenset[Alias]


def is_reference(value: ir.Expr) -> bool:
    """Says whether Python passes the value itself, which can change later: an array, grid, structure or block."""
    return not isinstance(value.type, (*ir.SCALARS, TextType))


def aliases_in(call: ir.Call, effects: Effects) -> Aliases:
    """`call` is that of the function as translated without aliases. They do not matter to one that writes nothing."""
    if not effects.function_writes(call.function):
        return frozenset()
    fields = effects.function_reads(call.function)  # which include those that it stores to
    paths = {text_of(name): path_of(value) for name, value in call.arguments if is_reference(value)}
    found = set()
    for parameter, path in paths.items():
        whole = min((other for other in paths if overlap(paths[other], path)), key=lambda other: len(paths[other]))
        if any_overlap([paths[whole]], fields):
            found.add(Alias(parameter, None, path))
        elif whole != parameter:
            found.add(Alias(parameter, whole, path[len(paths[whole]) :]))
    return frozenset(found)


def with_aliases(parameters: list[ir.Var], aliases: Aliases) -> list[ir.Var]:
    """Gives the parameters, each marked with what it lies within."""
    by_name = {text_of(each.name): each for each in parameters}
    for alias in aliases:
        start = path_of(by_name[alias.whole]) if alias.whole else ()
        by_name[alias.parameter] = replace(by_name[alias.parameter], name=Local(alias.parameter, start + alias.path))
    return list(by_name.values())
