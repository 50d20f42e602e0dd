"""Translates and proves one block or function of a library, for a caller of whom nothing is known.

A block becomes the root of a program of its own. So its inputs are checked, it reads the clock, and if it has a guard
it gets the supervisor, with `fault` and `reset`. A function gets its declared types back, which a model's lose.
"""

from __future__ import annotations

import types
from collections.abc import Callable, Iterator
from typing import Any

from msgspec import Struct

from plcgen.blocks import Block, Program, commands_of
from plcgen.datatypes import ArrayType, BlockType, DataType, EnumType, IntType, StructType, element_of
from plcgen.declarations import data_type, evaluated
from plcgen.errors import Diagnostic
from plcgen.externs import global_of
from plcgen.frozen import replace
from plcgen.generator.block_library.contents import Contents
from plcgen.generator.checked import CheckedModel
from plcgen.generator.compilation import Checking
from plcgen.generator.diagnostics import AlreadyReported, Code, Refusal
from plcgen.generator.frontend import operators
from plcgen.generator.frontend.common_mistakes import misnamed_scan
from plcgen.generator.frontend.program import input_checks, translate_program
from plcgen.generator.frontend.sources import own_doc
from plcgen.generator.frontend.units import Translator
from plcgen.generator.frontend.validity import invalid_tests
from plcgen.generator.ir import nodes as ir
from plcgen.generator.ir.build import any_of, element, for_each_element, machine_type, member, number
from plcgen.generator.ir.constants import assign_plain
from plcgen.generator.ir.names import Added, EntryKey, ResultsKey, text_of
from plcgen.generator.ir.walk import is_read_by, rewrite_expressions
from plcgen.generator.library import new_translator
from plcgen.generator.passes import CHECKING, run_passes
from plcgen.generator.tags import tags_of
from plcgen.loading import Model, is_library_file
from plcgen.published import published_by
from plcgen.values import default_value

_NO_BLOCK = BlockType("", ())
_TIME = (ir.NOW, ir.NOW_US, ir.NOW_WRAPS, ir.SCAN_TIME, ir.WALL_CLOCK, ir.FIRST_SCAN)


class Entry(Struct, frozen=True):
    """`root` is the key of the unit that the engineer calls, and None for the structures that nothing uses."""

    root: ir.UnitKey | None
    checked: CheckedModel

    @property
    def warnings(self) -> list[Diagnostic]:
        return self.checked.warnings


def block_entry(cls: type[Block], contents: Contents) -> Entry:
    translator = new_translator()
    program = _as_program(cls)
    key = translator.program_type(program, ir.Position(str(contents.path), 1, 1))
    unit, _ = translate_program(translator, key)
    translator.problems.add_all(_mistakes(unit, key), unit.position)
    translator.problems.raise_if_any()
    for origin in (cls, *(each.origin for each in translator.units if isinstance(each, BlockType) and each.origin)):
        translator.problems.add_all(misnamed_scan(translator.sources, origin, translator.reached))
    translator.units[key] = _with_setting_pins(unit, key, translator)
    done = _checked(translator, key, contents, program)
    root = done.units[done.root]
    doc = "0, or the line of the model whose guard stopped this instance"
    pins = (replace(each, doc=doc) if each.name == ir.FAULT.name else each for each in root.variables)
    done.units[done.root] = replace(root, variables=tuple(pins))
    return Entry(done.root, done)


def structures_entry(contents: Contents) -> Entry:
    holder = type(
        "Types", (Block,), {"__annotations__": {f"held{n}": cls for n, cls in enumerate(contents.structures)}}
    )
    return replace(block_entry(holder, contents), root=None)


def _as_program(cls: type[Block]) -> type[Program]:
    """The supervisor stops it alone, so `isolate=True` has nothing to add."""
    attributes = {"__module__": cls.__module__, "__doc__": own_doc(cls), "_is_isolated": False}
    program: Any = types.new_class(cls.__name__, (cls, Program), exec_body=lambda body: body.update(attributes))
    program._namespace = cls._namespace
    return program  # type: ignore[no-any-return]


def _mistakes(unit: ir.Unit, block: BlockType) -> Iterator[Refusal]:
    assert block.origin is not None
    for name in commands_of(block.origin):
        yield Refusal(Code.LIBRARY, f"{name} is a command, and a library has no operator", "Give the block an input.")
    positions = {each.name: each.position for each in unit.variables}
    for field in (each for each in block.fields if each.addresses or global_of(each)):
        message = f"{field.name}: a block of a library cannot be bound to an address or a global"
        yield Refusal(Code.LIBRARY, message, "Leave it a plain pin, which its caller wires.", positions[field.name])


def _with_setting_pins(unit: ir.Unit, block: BlockType, translator: Translator) -> ir.Unit:
    """Makes each setting an input. As from a Modbus master, a value outside its limits is not taken."""
    pins: list[ir.Variable] = []
    body: list[ir.Statement] = []
    described = {each.name: each for each in tags_of(block, translator.units, translator.problems)}
    is_valid = ir.new_local("is_valid", ir.BOOL)

    def tests(place: ir.Expr) -> ir.Body:
        if isinstance(place.type, ArrayType):
            return for_each_element(place, tests)
        if isinstance(place.type, StructType):
            return tuple(test for field in place.type.fields for test in tests(member(place, field)))
        found = invalid_tests(translator, replace(place, type=machine_type(place.type)), place.type)
        return (ir.If(any_of(found), (ir.Assign(is_valid, ir.FALSE),)),) if found else ()

    for setting in (each for each in published_by(block) if each.field.is_setting):
        place: ir.Expr | None = None
        for field, indices in (*setting.through, (setting.field, ())):
            place = member(place, field) if place else ir.Var(field.name, type=field.type)
            place = element(place, *map(number, indices)) if indices else place
        declared = described[setting.name]
        doc = "; ".join(filter(None, [declared.doc, "a setting, which keeps its last valid value"]))
        pins.append(pin := replace(declared, name=Added(setting.name), section="input", retained=False, doc=doc))
        assert place is not None
        take, checks = ir.Assign(place, pin.reference), tests(pin.reference)
        body += [ir.Assign(is_valid, ir.TRUE), *checks, ir.If(is_valid, (take,))] if checks else [take]
    return replace(unit, variables=(*unit.variables, *pins), body=(*body, ir.Comment(""), *unit.body))


def function_entry(function: Callable[..., Any], contents: Contents) -> Entry:
    translator = new_translator()
    source = translator.sources.function(function)
    at = source.position if source else ir.Position(str(contents.path), 1, 1)
    try:
        if source is None or hasattr(function, "__wrapped__"):
            remedy = "Define it with `def` and no decorator, or leave it out of the library with `__all__`."
            raise Refusal(Code.LIBRARY, f"{function.__name__} is not a plain function", remedy)
        inner = translator.function(function, None, {}, frozenset())
        if isinstance(inner.key, ResultsKey):
            remedy = "Write it as a block with outputs, or leave it out of the library with `__all__`."
            raise Refusal(Code.LIBRARY, f"the result of {function.__name__} is not a single value", remedy)
        unit = _with_declared_types(inner, function, at)
        translator.problems.add_all(_function_mistakes(inner, translator), at)
    except Refusal as refusal:
        translator.problems.add(refusal, at)
    except AlreadyReported:
        pass
    translator.problems.raise_if_any()
    translator.units[unit.key] = unit
    done = _checked(translator, unit.key, contents, Program)
    if done.guards:
        done.units[unit.key] = _with_fault_output(done.units[unit.key])
    return Entry(unit.key, done)


def _with_declared_types(inner: ir.Unit, function: Callable[..., Any], at: ir.Position) -> ir.Unit:
    """Puts the function's body between the conversions from its declared parameters and to its declared result."""

    def declared(name: str) -> DataType:
        """CPython does not hold an argument to a range, so neither does the proof."""
        datatype = data_type(evaluated(function.__annotations__[name], function.__globals__))
        if isinstance(datatype, IntType):
            return replace(datatype.whole, is_time=datatype.is_time)
        return datatype if isinstance(datatype, EnumType) else machine_type(datatype)

    variables, values = [], {}
    for each in inner.variables:
        name = text_of(each.name)
        if isinstance(each.type, ir.SCALARS):
            own = ir.new_local(name, declared(name))
            values[each.name] = operators.coerced(own, each.type)
            each = replace(each, name=own.name, type=own.type)
        variables.append(replace(each, position=at))
    checks = [check for each in variables for check in input_checks(each)]
    logic = rewrite_expressions(
        inner.body, lambda node: values.get(node.name, node) if isinstance(node, ir.Var) else node
    )
    body: ir.Body = (*checks, ir.Region(inner.name, logic, position=at))
    result = None
    if inner.result:
        result = ir.new_local(inner.name, declared("return"))
        body += (ir.Assign(result, operators.stored(inner.result, result.type, "the result", at), position=at),)
    key = EntryKey(inner.name, tuple((each.name, each.type) for each in variables), result.type if result else None)
    return replace(inner, key=key, variables=tuple(variables), body=body, result=result)


def _function_mistakes(function: ir.Unit, translator: Translator) -> Iterator[Refusal]:
    if any(is_read_by(each, translator.units, function.key) for each in _TIME):
        message = f"{function.name} reads the time, and a function cannot keep a clock of its own"
        yield Refusal(Code.LIBRARY, message, "Pass it the time, or make it a block.")
    references = [each for each in function.variables if each.section == "in_out"]
    written = {path[0] for path in translator.effects.function_writes(function.key)}
    for each in references:
        name = text_of(each.name)
        others = (other.type for other in references if other is not each)
        if isinstance(element_of(each.type), BlockType):
            yield Refusal(Code.LIBRARY, f"{name}: a library's function cannot take a block", "Pass its outputs.")
        elif each.name in written and any(_holds(each.type, other) or _holds(other, each.type) for other in others):
            message = (
                f"{function.name} changes '{name}', and a caller could pass the same variable for another parameter"
            )
            yield Refusal(Code.LIBRARY, message, "Make it a block, which copies its inputs.")


def _holds(outer: DataType, inner: DataType) -> bool:
    """Whether a variable of the type `inner` can be, or lie inside, one of the type `outer`, whatever their ranges."""
    if isinstance(outer, ArrayType) and isinstance(inner, ArrayType) and outer.shape == inner.shape:
        return machine_type(outer.element) == machine_type(inner.element) or _holds(outer.element, inner)
    if isinstance(outer, ArrayType):
        return _holds(outer.element, inner)
    return outer == inner or (isinstance(outer, StructType) and any(_holds(f.type, inner) for f in outer.fields))


def _with_fault_output(function: ir.Unit) -> ir.Unit:
    fault = ir.Variable(ir.FAULT.name, ir.DINT, "output", doc="0, or the line of the model whose guard ended this call")
    start: ir.Body = (ir.Assign(ir.FAULT, number(0)),)
    if function.result:
        start += assign_plain(function.result, default_value(function.result.type))
    return replace(function, variables=(*function.variables, fault), body=(*start, *function.body))


def _checked(translator: Translator, key: ir.UnitKey, contents: Contents, program: type[Program]) -> CheckedModel:
    sources, problems = translator.sources, translator.problems
    problems.raise_if_any()
    own = [str(contents.path), *sorted(map(str, contents.neighbours))]  # first, so that all entries number them alike
    files = [*own, *sorted({name for name in sources.files if not is_library_file(name)} - {*own})]
    done = Checking(translator.units, [key], problems, files)
    run_passes([each for each in CHECKING if isinstance(key, BlockType) or each.name != "supervisor"], done)
    model = Model(contents.name, contents.path, contents.module, program, contents.neighbours)
    block, root = (each if isinstance(each, BlockType) else _NO_BLOCK for each in (key, done.roots[0]))
    return CheckedModel(
        model, sources, files, done.units, block, root, [], [], done.guards, done.overflows, None, problems.warnings, {}
    )
