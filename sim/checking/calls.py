"""Checks calls of functions, instances, programs and actions."""

from __future__ import annotations

from collections.abc import Callable
from itertools import chain

from plcgen.errors import suggestion
from plcgen.frozen import replace
from plcgen.sim import datatypes as dt
from plcgen.sim.checking import functions, members, pointers, tree
from plcgen.sim.checking.caller import Caller
from plcgen.sim.checking.classes import BODY
from plcgen.sim.checking.coercion import can_stand_for, has_category, mismatch, same_type, text_constant
from plcgen.sim.checking.enable import kept_enable
from plcgen.sim.checking.tree import Const, Place, Routine, Value
from plcgen.sim.datatypes import BOOL, Category, DataType, Elementary, Field, Record, Text
from plcgen.sim.diagnostics import Code, Position, Refusal, unsupported
from plcgen.sim.reading import syntax

_POINTER_FUNCTIONS = frozenset("BITADR ADRINST PEEK POKE".split())
_STRING_PARAMETERS = {"STR": "IN", "STR1": "IN1", "STR2": "IN2", "LEN": "L", "SIZE": "L", "POS": "P"}
"""CODESYS's names for the parameters of the string functions."""
MOST_COPIED = 1000
_CALL_SITE = "__AT"
"""A library routine with this input is given the file and the line of each call."""


def check_call(scope: Caller, node: syntax.Call, hint: DataType | None, as_statement: bool) -> Value:
    project, callee = scope.project, node.callee
    routine: Routine | None = None
    instance: Value | None = None
    if isinstance(callee, syntax.Member) and _is_in_namespace(scope, callee):
        callee = syntax.Name(callee.at, callee.name, "global")
    if isinstance(callee, syntax.Name):
        key = callee.text.upper()
        is_qualified = callee is not node.callee
        instance = None if is_qualified else scope.variable(callee)
        if instance and (has_category(instance, Category.REFERENCE) or instance.type in project.missing):
            instance = scope.value(callee)
        own = None if is_qualified else members.own_receiver(scope)
        is_result = scope.routine and scope.routine.result and key == scope.routine.result.name.upper()
        is_hidden = instance and not is_result and dt.is_instance(instance.type)
        if own and not is_hidden and (routine := own.member(scope, key, callee.at)):
            instance = own.instance
        elif instance is None or not dt.is_instance(instance.type):
            if not callee.at.source.is_library and key in project.units:
                routine = project.declarations.routine(key, callee.at)
            elif key.startswith("__") and not callee.at.source.is_library:
                raise _not_callable(scope, callee, instance)
            elif function := functions.standard_function(project.rules, key):
                return _standard_call(scope, node, key, function, hint)
            elif not (routine := project.declarations.library_routine(key)):
                raise _not_callable(scope, callee, instance)
            if not routine.is_function:
                message = f"{routine.name} is a {routine.pou.keyword}: only its instances can be called"
                raise Refusal(
                    Code.CALL, callee.at, message, f"Declare a variable of type {routine.name} and call that."
                )
            instance = None
    elif isinstance(callee, syntax.Member):
        routine, instance = _action(scope, callee)
        if routine and routine.is_library and routine.name.startswith("CTUD_"):
            node = _as_up_down_counter(node, callee.name.upper())
    else:
        instance = scope.value(callee)
    if routine is None:
        assert instance is not None
        called = members.receiver(scope, callee, instance)
        if called is None or called.block.pou.keyword == "INTERFACE":
            remedy = "A property is read without ( )." if isinstance(instance, tree.Call) else ""
            raise mismatch(instance, "an instance of a function block", node.at, remedy)
        routine = called.member(scope, BODY, node.at) or called.block
    if routine.result is None and not as_statement:
        raise Refusal(Code.CALL, node.at, f"{routine.name} gives no value", "Call it as a statement of its own.")
    if routine.is_function and not routine.is_method and as_statement and not node.drawn:
        project.features.use("function as a statement", node.at)
    if kept := kept_enable(scope.routine, callee, routine):
        node = replace(node, arguments=[*node.arguments, syntax.Argument(node.at, "ENO", kept, is_output=True)])
    return _Binding(scope, routine, instance, node.at).bind(node)


def _is_in_namespace(scope: Caller, callee: syntax.Member) -> bool:
    """Tells whether the name before the dot can only be that of a CODESYS library, as in `Standard.LEN(s)`."""
    node, variables = callee.base, scope.project.globals
    if not isinstance(node, syntax.Name) or node.scope != "any" or not scope.project.dialect.has_library_namespaces:
        return False
    if callee.name.upper() in getattr(scope.project.units.get(node.text.upper()), "methods", ()) and not scope.variable(
        node
    ):
        raise Refusal(Code.CALL, node.at, f"{node.text} is a type", "Declare an instance of it, and call that.")
    return not (
        scope.variable(node)
        or scope.own_instance(node)
        or node.text.upper() in variables.lists
        or variables.in_unnamed_list(callee)
    )


def _action(scope: Caller, callee: syntax.Member) -> tuple[Routine | None, Value]:
    """Resolves `instance.Method()`, SCL's `#timer.TON()`, or an instance that is a member of something."""
    key, project = callee.name.upper(), scope.project
    if not isinstance(callee.base, syntax.Name) or scope.variable(callee.base) or scope.own_instance(callee.base):
        called = members.receiver(scope, callee.base, scope.own_instance(callee.base) or scope.value(callee.base))
        if called and key not in called.block.record.fields:
            routine, owner = called.block, called.instance
            if member := called.member(scope, key, callee.at):
                return member, owner
            if routine.is_library and (chosen := project.declarations.library_routine(key)):
                if _are_timers(chosen.record, owner.type):
                    return chosen, tree.member(owner, chosen.record, 0)
            family = routine.name.partition("_")[0]
            if routine.is_library and (key == family or (family == "CTUD" and key in ("CTU", "CTD"))):
                return routine, owner
    return None, scope.value(callee)


def _as_up_down_counter(call: syntax.Call, instruction: str) -> syntax.Call:
    """Siemens' IEC_COUNTER is a CTUD that can also be called as `.CTU()` and `.CTD()`."""
    output = {"CTU": "QU", "CTD": "QD"}.get(instruction, "Q")
    arguments = [replace(each, name=output) if each.name in ("Q", "q") else each for each in call.arguments]
    return replace(call, arguments=arguments)


def _not_callable(scope: Caller, callee: syntax.Name, variable: Value | None) -> Refusal:
    if variable is not None:
        return mismatch(variable, "a function or an instance", callee.at, "Use [ ] for an index.")
    if callee.text.upper() in _POINTER_FUNCTIONS:
        return unsupported(callee.at, f"pointers ({callee.text.upper()})")
    names = (each.name for each in scope.project.units.values())
    remedy = scope.project.nearest(callee.text, scope.routine, chain(functions.standard_names(), names))
    remedy = remedy or "Add the file that has it. The simulator has few of the vendors' own blocks."
    return Refusal(Code.UNKNOWN_NAME, callee.at, f"there is no function or instance '{callee.text}'", remedy)


def _standard_call(
    scope: Caller, node: syntax.Call, name: str, function: functions.Function, hint: DataType | None
) -> Value:
    # A standard function cannot fail, so it leaves the ENO of its box as it is.
    given, at = [each for each in node.arguments if not (node.drawn and each.name == "ENO")], node.at
    for each in given:
        if each.is_output or (each.name or "").upper() == "EN":
            raise unsupported(each.at, f"{each.name} on {name}")
    names = function.names(len(given))
    has_else = name == "MUX" and any((each.name or "").upper() == "INELSE" for each in given)
    names = [*names[:-1], "INELSE"] if has_else else names
    if len(given) != len(names):
        message = f"{name} takes {len(names)} argument(s), not {len(given)}"
        raise Refusal(Code.CALL, at, message, f"Call it as {name}({', '.join(names)}).")
    written = [(each.name or names[number]).upper() for number, each in enumerate(given)]
    if scope.project.dialect.has_library_namespaces:
        written = [_STRING_PARAMETERS.get(each, each) for each in written]
    if sorted(written) == sorted(names):
        given = [given[written.index(each)] for each in names]
    elif not node.drawn:
        raise Refusal(Code.CALL, at, f"{name} has no such parameters", f"They are {', '.join(names)}.")
    if not node.drawn:
        if name in functions.OPERATORS:
            scope.project.features.use("operator as a function", at, name)
        if len(given) > 1 and any(each.name is None for each in given):
            scope.project.features.use("unnamed parameter", at, name)
        if name == "EXPT":
            scope.project.features.use("EXPT", at)
    is_generic = name in ("SEL", "MUX", "MIN", "MAX", "LIMIT", "MOVE", "SHL", "SHR", "ROL", "ROR")
    passed = hint if is_generic else function.takes
    hints = [None if each in ("G", "K", "N") else passed for each in names]
    arguments = [scope.value(each.value, wanted) for each, wanted in zip(given, hints, strict=True)]
    name = "MUX_ELSE" if has_else else name
    call = functions.Invocation(scope.project.rules, name, arguments, at, hint)
    result = through_ldt(scope, arguments, at, lambda values: function.build(replace(call, arguments=values)))
    if name == "SEL" and scope.project.dialect.selects_lazily and not node.drawn and isinstance(result, tree.Intrinsic):
        return _lazy_choice(scope, result)
    return result


def _lazy_choice(scope: Caller, choice: tree.Intrinsic) -> Value:
    """Computes only the chosen input, if the other could fault or have an effect.

    Strict mode computes both wherever another vendor, who does that, could run the same text.
    """
    test, *inputs = choice.arguments
    at, is_strict = choice.at, scope.project.options.strict
    risks = (tree.Pointee,) if is_strict else (tree.Pointee, tree.Call, tree.Then, tree.Element)
    parts = [part for each in inputs for part in tree.parts(each)]
    divides = not is_strict and any(isinstance(each, tree.Binary) and each.operator in ("/", "MOD") for each in parts)
    if not divides and not any(isinstance(each, risks) for each in parts):
        return choice
    chosen = scope.scratch(choice.type, at)
    if_false, if_true = (tree.Then(BOOL, [tree.Assign(at, chosen, each)], Const(BOOL, 1)) for each in inputs)
    taken = tree.Binary(BOOL, "AND_THEN", test, if_true, at, written=False)
    return tree.Then(choice.type, [tree.Evaluate(at, tree.Binary(BOOL, "OR_ELSE", taken, if_false, at, False))], chosen)


def through_ldt(scope: Caller, operands: list[Value], at: Position, compute: Callable[[list[Value]], Value]) -> Value:
    """Computes with any DTL operand as an LDT. Siemens' DTL is a structure, but is compared and added to as a time."""
    if not any(isinstance(each.type, Record) and each.type.name == "DTL" for each in operands):
        return compute(operands)
    result = compute(
        [library_call(scope, "DTL_TO_LDT", [each], at) if each.type.name == "DTL" else each for each in operands]
    )
    if result.type is dt.LTIME:
        return scope.project.rules.convert(result, scope.project.dialect.time, at, written=False)
    return library_call(scope, "LDT_TO_DTL", [result], at) if result.type is dt.LDT else result


def library_call(scope: Caller, name: str, arguments: list[Value], at: Position) -> Value:
    routine = scope.project.declarations.library_routine(name)
    if routine is None:
        raise unsupported(at, f"{name} in this dialect")
    binding = _Binding(scope, routine, None, at)
    binding.call.inputs += zip(binding.parameters, arguments, strict=True)
    binding.call.written = False
    return binding.call


def instance_call(
    scope: Caller, routine: Routine, instance: Value, arguments: list[syntax.Argument], at: Position
) -> Value:
    return _Binding(scope, routine, instance, at).bind(syntax.Call(at, syntax.Name(at, routine.name), arguments))


class _Binding:
    def __init__(self, scope: Caller, routine: Routine, instance: Value | None, at: Position) -> None:
        self.scope, self.project, self.routine = scope, scope.project, routine
        self.call = tree.Call(routine.result.type if routine.result else tree.VOID, routine, instance, at)
        self.callee = tree.Callee(routine.record)
        self.parameters = [each for each in routine.parameters if each.name.upper() != _CALL_SITE]
        if len(self.parameters) < len(routine.parameters):
            site = text_constant(f"{at.source.name}:{at.line}", wide=False)
            self.call.inputs.append((routine.record.fields[_CALL_SITE], site))
        if scope.routine:
            scope.routine.calls.setdefault(routine, at)

    def bind(self, node: syntax.Call) -> tree.Call:
        given: set[Field] = set()
        inputs = [each for each in self.parameters if each.section != "output"]
        in_order = self.parameters if len(node.arguments) > len(inputs) else inputs
        named: list[tuple[syntax.Argument, Field]] = []
        for number, argument in enumerate(node.arguments):
            key = (argument.name or "").upper()
            if key in ("EN", "ENO") and key not in self.routine.declared:
                self._enable(argument)
                continue
            parameter = self._parameter(argument, in_order[number] if number < len(in_order) else None)
            if parameter in given:
                raise Refusal(Code.CALL, argument.at, f"{parameter.name} is given twice", "Remove one.")
            given.add(parameter)
            named.append((argument, parameter))
        outer = self.scope.assigned
        try:
            for argument, parameter in named:
                if self.call.instance and self.project.options.strict:
                    self.scope.assigned = self._assigned_before(parameter, [each for _, each in named])
                self._argument(argument, parameter)
        finally:
            self.scope.assigned = outer
        positional = any(each.name is None for each in node.arguments)
        if positional and len(node.arguments) > 1:
            self.project.features.use("unnamed parameter", node.at, self.routine.name)
        for parameter in self.parameters:
            if parameter not in given:
                self._left_out(parameter, positional)
        return self.call

    def _assigned_before(self, parameter: Field, given: list[Field]) -> set[Field]:
        """Returns the inputs that a vendor may assign before this one: matiec goes by the order of declaration."""
        if parameter.section == "output":
            return set()
        declared = self.parameters[: self.parameters.index(parameter)]
        earlier = {*given[: given.index(parameter)], *declared}.intersection(given)
        return {each for each in earlier if each.section == "input"}

    def _argument(self, argument: syntax.Argument, parameter: Field) -> None:
        if parameter.section == "output":
            self._output(argument, tree.storage(self.callee, parameter))
        elif parameter.section == "in_out" or isinstance(parameter.type, dt.OpenArray):
            self._in_out(argument, parameter)
        elif isinstance(parameter.type, Elementary) and parameter.type.category is Category.REFERENCE:
            self.call.inputs.append((parameter, pointers.reference_to(self.scope, argument.value, parameter.type)))
        elif isinstance(parameter.type, Record) and parameter.type.name == "AnyType":
            self.call.inputs.append((parameter, pointers.describe_any(self.scope, argument.value, parameter.type)))
        else:
            self.call.inputs.append((parameter, self.scope.typed(argument.value, parameter.type)))

    def _parameter(self, argument: syntax.Argument, by_position: Field | None) -> Field:
        name = self.routine.name
        if argument.name is None:
            if by_position is None:
                raise Refusal(
                    Code.CALL, argument.at, f"{name} takes {len(self.parameters)} argument(s)", "Remove this one."
                )
            return by_position
        record, key = self.routine.record, argument.name.upper()
        found = record.fields.get(key) or self.project.synonym(record, key)
        if found is None or found.section not in ("input", "in_out", "output") or found is self.routine.result:
            remedy = suggestion(argument.name, [each.name for each in self.parameters[:40]])
            raise Refusal(Code.CALL, argument.at, f"{name} has no parameter '{argument.name}'", remedy)
        if argument.is_output != (found.section == "output"):
            what, sign = ("not an output", ":=") if argument.is_output else ("an output", "=>")
            raise Refusal(Code.CALL, argument.at, f"{found.name} is {what} of {name}", f"Write {found.name} {sign} ...")
        return found

    def _left_out(self, parameter: Field, positional: bool) -> None:
        at, routine = self.call.at, self.routine
        needed = parameter.section == "in_out" or isinstance(parameter.type, dt.OpenArray)
        caller = self.scope.routine
        if routine.is_action or (not routine.is_function and caller and caller.runs_on(self.call.instance)):
            return  # an action, and SUPER^(), work on what the block was last given
        is_optional = routine.is_method and routine.declared[parameter.name.upper()].initial is not None
        if needed or (positional and routine.is_function and parameter.section == "input" and not is_optional):
            raise Refusal(Code.CALL, at, f"the call of {routine.name} leaves out {parameter.name}", "Give it.")
        if routine.is_function:
            if not routine.is_method:
                self.project.features.use("missing parameter", at, parameter.name)
            if parameter.section == "input":
                default = self.project.memory.store(routine.defaults[parameter.name], at)
                self.call.inputs.append((parameter, tree.Static(parameter.type, default)))

    def _enable(self, argument: syntax.Argument) -> None:
        if not argument.is_output:
            self.call.enable = self.scope.typed(argument.value, BOOL)
            return
        self.call.before.append(tree.Assign(argument.at, self.scope.target(argument.value), Const(BOOL, 0)))
        self._output(argument, tree.storage(None, self.project.add_enable_output(self.routine)))

    def _output(self, argument: syntax.Argument, value: Value) -> None:
        if argument.negated:
            value = self.project.rules.unary("NOT", value, argument.at)
        target = self.scope.target(argument.value, value.type)
        self.call.after.append(
            tree.Assign(argument.at, target, self.project.rules.implicit(value, target.type, argument.at))
        )

    def _in_out(self, argument: syntax.Argument, parameter: Field) -> None:
        at, wanted = argument.at, parameter.type
        only_read = parameter.constant or parameter.section == "input"
        value = self.scope.value(argument.value, wanted) if only_read else self.scope.target(argument.value)
        if isinstance(value.type, Record) and value.type.extends(wanted):
            value = tree.member(value, wanted, 0)
        if not _fits_reference(value.type, wanted):
            are_texts = all(isinstance(dt.innermost(each), Text) for each in (wanted, value.type))
            if isinstance(wanted, dt.OpenArray) and are_texts:
                self.call.inputs.append((parameter, self._with_longer_strings(value, wanted, only_read, at)))
                return
            if not only_read or isinstance(wanted, dt.OpenArray):
                raise mismatch(
                    value, f"{wanted.name} for the in-out {parameter.name}", at, "The types must be the same."
                )
            value = self.project.rules.implicit(value, wanted, at)
        if self.routine.is_function and isinstance(argument.value, syntax.Index):
            self.project.features.use("element as a function's in-out", at)
        if isinstance(wanted, dt.OpenArray | dt.Variant):
            if isinstance(value, tree.Slice) or not isinstance(value, Place):
                raise mismatch(value, "a whole variable", at)
            self.call.inputs.append((parameter, value))
            return
        passed: Value = tree.storage(self.callee, parameter)
        direct = isinstance(value, Place) and not isinstance(value, tree.Slice) and not value.big_endian
        if not parameter.by_reference:
            self.call.inputs.append((parameter, value))
        elif direct and value.type.size == wanted.size:
            self.call.inputs.append((parameter, value))
            return
        else:
            passed = self.scope.scratch(wanted, at)
            self.call.before.append(tree.Assign(at, passed, value))
            self.call.inputs.append((parameter, passed))
        if isinstance(value, Place) and not only_read:
            self.call.after.append(tree.Assign(at, value, passed))

    def _with_longer_strings(self, value: Value, wanted: dt.OpenArray, only_read: bool, at: Position) -> Place:
        """Passes an array of strings through a copy whose elements have the length that the callee declares."""
        array, text = value.type, wanted.element
        fits = isinstance(array, dt.Array) and len(array.bounds) == wanted.dimensions and array.count <= MOST_COPIED
        if not (
            isinstance(array, dt.Array)
            and fits
            and _fits_reference(array.element, text)
            and array.element.size < text.size
        ):
            raise unsupported(at, f"an ARRAY[*] of strings that are longer than declared, or more than {MOST_COPIED}")
        copy = self.scope.scratch(replace(array, element=text), at)
        for number in range(array.count):
            own, passed = (
                tree.member(each, kind, number * kind.size) for each, kind in ((value, array.element), (copy, text))
            )
            self.call.before.append(tree.Assign(at, passed, own))
            self.call.after += [] if only_read else [tree.Assign(at, own, passed)]
        return copy


def _are_timers(first: DataType, second: DataType) -> bool:
    """The library's timers have the same variables, and Siemens lets one stand for another."""
    names = ["IN", "PT", "Q", "ET", "__WAS", "__START"]
    have_names = all(isinstance(each, Record) and list(each.fields) == names for each in (first, second))
    return have_names and first.size == second.size


def _fits_reference(given: DataType, wanted: DataType) -> bool:
    if isinstance(wanted, dt.Variant) or _are_timers(given, wanted):
        return True
    if isinstance(wanted, dt.OpenArray) and isinstance(given, dt.Array | dt.OpenArray):
        dimensions = len(given.bounds) if isinstance(given, dt.Array) else given.dimensions
        return dimensions == wanted.dimensions and same_type(given.element, wanted.element)
    return can_stand_for(given, wanted)
