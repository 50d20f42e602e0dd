"""Makes the calls that begin and end an instance's life: FB_init, `call_after_init` and FB_exit.

The order is CODESYS's. An instance's members start first. Then FB_init runs, that of the first base before those that
extend it. The values in the declaration come next, and `call_after_init` last. The end is the other way round.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence

from plcgen.frozen import replace
from plcgen.sim import datatypes as dt
from plcgen.sim.checking import calls, tree
from plcgen.sim.checking.caller import Caller
from plcgen.sim.checking.tree import Const, Place, Routine
from plcgen.sim.datatypes import DINT, Record
from plcgen.sim.diagnostics import Code, Position, Refusal
from plcgen.sim.reading import syntax
from plcgen.sim.reading.rewriting import truth

Steps = list[tree.Statement]


def start(scope: Caller, place: Place, spec: syntax.TypeSpec) -> Steps:
    """Starts a variable, or each element of one, with the arguments in its declaration."""
    while isinstance(spec, syntax.ArrayType):
        spec = spec.element
    record, at = dt.innermost(place.type), spec.at
    if not isinstance(record, Record) or not isinstance(spec, syntax.NamedType):
        return _each(scope, place, at, lambda element: start_one(scope, element, [], at))
    if spec.size is None:
        return _each(scope, place, at, lambda element: start_one(scope, element, spec.arguments, at))
    lists = spec.size.items if isinstance(spec.size, syntax.ArrayValue) else [spec.size]
    if len(lists) * record.size != place.type.size:
        raise Refusal(Code.DECLARATION, at, "this is not one list of arguments for each element", "Add or remove some.")
    steps: Steps = []
    for number, given in enumerate(lists):
        arguments = given.items if isinstance(given, syntax.StructValue) else [syntax.Argument(at, None, given)]
        steps += start_one(scope, tree.member(place, record, number * record.size), arguments, at)
    return steps


def start_one(scope: Caller, place: Place, arguments: list[syntax.Argument], at: Position) -> list[tree.Evaluate]:
    steps = _call_for_members(scope, place, scope.project.declarations.starters, at)
    methods = _in_each_class(scope, place, "FB_INIT")
    if methods and [each.type for each in methods[0].parameters[:2]] != [dt.BOOL] * 2:
        message = f"{methods[0].name} lacks its first two inputs"
        raise Refusal(Code.DECLARATION, methods[0].pou.at, message, "Begin with bInitRetains, bInCopyCode : BOOL.")
    extra = [each.name for each in methods[0].parameters[2:]] if methods else []
    if len(arguments) > len(extra):
        message = f"{place.type.name} takes {len(extra)} argument(s) for FB_init, not {len(arguments)}"
        raise Refusal(Code.CALL, at, message, "Remove the others.")
    named = [replace(each, name=each.name or name) for each, name in zip(arguments, extra, strict=False)]
    for name in extra:
        if not methods[0].declared[name.upper()].initial and name.upper() not in (
            str(each.name).upper() for each in named
        ):
            message = f"the FB_init of {place.type.name} needs {name}"
            raise Refusal(Code.CALL, at, message, f"Declare it as {place.type.name}({name} := ...).")
    for method in reversed(methods):
        names = [each.name.upper() for each in method.parameters]
        own = [each for each in named if method is methods[0] or str(each.name).upper() in names]
        flags = [syntax.Argument(at, name, truth(name == names[0], at)) for name in names[:2]]
        steps.append(tree.Evaluate(at, calls.instance_call(scope, method, place, [*flags, *own], at)))
    return steps


def after_start(scope: Caller, place: Place, at: Position) -> Steps:
    return _each(scope, place, at, lambda element: after_start_one(scope, element, at))


def after_start_one(scope: Caller, place: Place, at: Position) -> list[tree.Evaluate]:
    if not isinstance(place.type, Record) or not place.type.is_block:
        return []
    block = scope.project.routine_of[place.type]
    marked = (key for each in block.lineage for key, pou in each.pou.methods.items() if is_called_after_init(pou))
    methods = (scope.project.declarations.classes.member(block, key) for key in dict.fromkeys(marked))
    return [tree.Evaluate(at, calls.instance_call(scope, each, place, [], at)) for each in methods if each]


def is_called_after_init(method: syntax.Pou) -> bool:
    return "call_after_init" in method.attributes


def end(scope: Caller, place: Place, at: Position) -> Steps:
    return _each(scope, place, at, lambda element: end_one(scope, element, at))


def end_one(scope: Caller, place: Place, at: Position) -> list[tree.Evaluate]:
    steps = []
    for method in _in_each_class(scope, place, "FB_EXIT"):
        flags = [syntax.Argument(at, each.name, truth(False, at)) for each in method.parameters[:1]]
        steps.append(tree.Evaluate(at, calls.instance_call(scope, method, place, flags, at)))
    return steps + _call_for_members(scope, place, scope.project.declarations.enders, at)


def _in_each_class(scope: Caller, place: Place, key: str) -> list[Routine]:
    """Returns the block's own method of that name, and then those of its bases."""
    if not isinstance(place.type, Record) or not place.type.is_block:
        return []
    owners = [each for each in scope.project.routine_of[place.type].lineage if key in each.pou.methods]
    return [method for each in owners if (method := scope.project.declarations.classes.member(each, key))]


def _call_for_members(
    scope: Caller, place: Place, routines: dict[Record, Routine], at: Position
) -> list[tree.Evaluate]:
    routine = routines.get(place.type) if isinstance(place.type, Record) else None
    return [tree.Evaluate(at, calls.instance_call(scope, routine, place, [], at))] if routine else []


def _each(scope: Caller, place: Place, at: Position, steps: Callable[[Place], Sequence[tree.Statement]]) -> Steps:
    element = dt.innermost(place.type)
    if not isinstance(place.type, dt.Array) or not isinstance(element, Record):
        return list(steps(place))
    last, counter = place.type.size // max(element.size, 1) - 1, scope.scratch(DINT, at)
    flat = tree.member(place, dt.Array(element, ((0, last),)), 0)
    if not (body := list(steps(tree.Element(element, flat, [counter], "the array", at)))):
        return []
    return [tree.For(at, counter, Const(DINT, 0), Const(DINT, last), Const(DINT, 1), body, False, runs_to_end=True)]
