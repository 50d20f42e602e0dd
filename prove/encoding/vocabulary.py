"""Lists the nodes of the simulator's tree that have a formula, each with the fields that the formula takes account of.

A node that the simulator has gained or changed since is not modelled, so it can never be misread in silence.
"""

from __future__ import annotations

import functools

from plcgen.prove.encoding.scan import NotModelled
from plcgen.sim.checking import tree

_IN_EVERY_NODE = {"type", "at", "read_only", "big_endian"}
_FIELDS = {
    "Const": "value",
    "Static": "offset",
    "Local": "offset",
    "Own": "offset",
    "Callee": "",
    "Member": "base offset",
    "Element": "base indices name",
    "Referent": "slot",
    "Pointee": "pointer name",
    "NotCallee": "base name",
    "Slice": "base shift",
    "Unary": "operator operand",
    "Binary": "operator left right written",
    "Compare": "operator left right",
    "Convert": "operand written",
    "Reinterpret": "operand",
    "AddressOf": "place variable",
    "Then": "steps result",
    "Intrinsic": "name arguments",
    "Hosted": "name arguments",
    "Call": "routine instance enable before inputs after written",
    "Assign": "target value",
    "Evaluate": "value",
    "If": "branches otherwise",
    "Case": "selector arms otherwise",
    "For": "counter first last step body owns_counter runs_to_end",
    "Loop": "condition condition_at body is_repeat",
    "Jump": "keyword label",
    "Label": "name",
    "Stop": "cause",
}


@functools.cache
def is_known(kind: type[tree.Value | tree.Statement]) -> bool:
    fields = set(kind.__struct_fields__) - _IN_EVERY_NODE
    return kind.__name__ in _FIELDS and fields == set(_FIELDS[kind.__name__].split())


def require_known(node: tree.Value | tree.Statement) -> None:
    kind: type = type(node)
    if not is_known(kind):
        raise NotModelled(f"this construct ({kind.__name__})")
