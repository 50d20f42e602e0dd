"""Rewrites the uses of EN and ENO that Beremiz writes for the boxes of a ladder. For a function,

    x := ADD(EN := go, IN1 := a, IN2 := b, ENO => done);

becomes

    w := go;
    IF w THEN x := ADD(IN1 := a, IN2 := b, ENO => w); ELSE x := 0; END_IF;
    done := w;
"""

from __future__ import annotations

from plcgen.frozen import replace
from plcgen.sim.checking import functions
from plcgen.sim.checking.context import Context
from plcgen.sim.checking.tree import Routine
from plcgen.sim.reading import syntax
from plcgen.sim.reading.rewriting import kept_enable_name, negation, store, when


def kept_enable(caller: Routine | None, instance: syntax.Expression, block: Routine) -> syntax.Name | None:
    """Returns the caller's variable that stands for `instance.ENO`, if it reads that and the block declares none."""
    if caller is None or not isinstance(instance, syntax.Name) or "ENO" in block.declared:
        return None
    name = kept_enable_name(instance.text)
    return syntax.Name(instance.at, name) if name in caller.declared else None


def without_enable(project: Context, node: syntax.Assignment) -> list[syntax.Statement] | None:
    """Returns None for any other assignment."""
    call = node.value
    if not isinstance(call, syntax.Call) or not isinstance(call.callee, syntax.Name) or call.drawn:
        return None
    pins = {(each.name.upper(), each.is_output): each for each in call.arguments if each.name}
    enable, enabled = pins.get(("EN", False)), pins.get(("ENO", True))
    if not (enable or enabled):
        return None
    if isinstance(function := project.units.get(name := call.callee.text.upper()), syntax.Pou):
        if node.at.source.is_scl or any(each.name.upper() in ("EN", "ENO") for each in function.variables):
            return None
    elif not functions.standard_function(project.rules, name):
        return None
    wire = syntax.Name(node.at, f"enable {id(node)}", "wire")
    arguments = [each for each in call.arguments if each is not enable and each is not enabled]
    arguments += [syntax.Argument(node.at, "ENO", wire, is_output=True)] if enabled else []
    work = replace(node, value=replace(call, arguments=arguments, drawn=True))
    statements = [
        store(wire, enable.value if enable else True),
        when(wire, [work], [replace(node, value=syntax.Zero(node.at, node.targets[-1]))]),
    ]
    return statements + ([store(enabled.value, negation(wire) if enabled.negated else wire)] if enabled else [])
