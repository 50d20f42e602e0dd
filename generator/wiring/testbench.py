"""Makes a block that takes its own instance of the logic through a recorded run, and compares it with the model."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from itertools import product
from typing import Any

from plcgen.datatypes import ArrayType, GridType, RealType, StructType, TextType
from plcgen.errors import PlcgenError
from plcgen.frozen import replace
from plcgen.generator.checked import CheckedModel
from plcgen.generator.ir import nodes as ir
from plcgen.generator.ir.build import compare, element, for_each_element, member, number, words_of
from plcgen.generator.ir.constants import plain_constant
from plcgen.generator.ir.names import Added, AddedBlock, Local, Name, text_of
from plcgen.generator.ir.operators import Op
from plcgen.generator.lowering.wall_clock import IS_TESTED, TEST_SECONDS
from plcgen.generator.recording import RecordedStep
from plcgen.generator.wiring.layers import Layer
from plcgen.generator.wiring.memory_words import MemoryWords
from plcgen.generator.wiring.program import logic_pins
from plcgen.values import default_value, flatten, text_words
from plcgen.wall_clock import LAST_SECOND

TESTBENCH = AddedBlock("Testbench", ())
PASSED = ir.Variable(Added("passed"), ir.BOOL, "output", doc="Every step gave what the model gave")
FAILED_STEP = ir.Variable(Added("failed_step"), ir.INT, "output", doc="0, or the first step that did not")
_FAILED_OUTPUT = ir.Variable(
    Added("failed_output"), ir.INT, "output", doc="The number of the output that differed then; see below"
)
_STEP = ir.Variable(Added("current_step"), ir.INT, "output")
_SCANS_LEFT = ir.Variable(Added("scans_left"), ir.DINT, "static", doc="of the current step")
_ELAPSED = ir.Variable(Added("elapsed"), ir.DINT, "static", doc="milliseconds of the recorded time since the last scan")
_MILLISECONDS = ir.Variable(
    Added("milliseconds"), ir.DINT, "static", doc="of the recorded time of day, beyond its second"
)
_DOC = """Repeats {count} steps that the model has run, one scan in each call, on an instance of its own.
It touches no input or output. Initialize it to run it again."""


def testbench_layer(words: MemoryWords) -> Layer:
    """Returns the call of the testbench. Where only located variables are shown, its result is the last word."""
    instance = ir.Variable(Added("testbench"), TESTBENCH, "static")
    if not words.testbench:
        return Layer((instance,), after=(ir.BlockCall(instance.reference),))
    doc = "0 while it runs, -1 if it has passed, or the step that failed"
    result = ir.Variable(Added("testbench_result"), ir.INT, "located", doc=doc, address=words.address(words.last))
    passed, failed_step = (ir.Member(instance.reference, each.name, type=each.type) for each in (PASSED, FAILED_STEP))
    show = ir.If(
        passed, (ir.Assign(result.reference, number(-1, ir.INT)),), (ir.Assign(result.reference, failed_step),)
    )
    return Layer((instance, result), after=(ir.BlockCall(instance.reference), show))


class Testbench:
    def __init__(self, checked: CheckedModel, root: ir.Unit, retained: StructType | None) -> None:
        self._checked = checked
        self._pins = {each.name: each for each in root.variables}
        self._has_wall_clock = IS_TESTED.name in self._pins
        self._logic = ir.Variable(Added("logic"), checked.root, "static")
        self._retained = ir.Variable(ir.RETAINED, retained, "static", doc="Not retained here") if retained else None
        places = logic_pins(checked, retained)
        self._settings = {name: places[name] for name in checked.settings}
        self._actual: dict[Name, ir.Expr] = {
            name: places[name] for name in checked.published if name not in self._settings
        }
        if ir.FAULT.name in self._pins:
            self._actual[ir.FAULT.name] = self._pin(ir.FAULT.name)
        self._expected = {
            name: ir.Variable(Local(f"expected_{text_of(name)}"), actual.type, "static")
            for name, actual in self._actual.items()
        }

    def unit(self, steps: Sequence[RecordedStep], cycle_ms: int) -> ir.Unit:
        step, scans_left, elapsed = _STEP.reference, _SCANS_LEFT.reference, _ELAPSED.reference
        has_failed = compare(Op.NE, FAILED_STEP.reference, number(0, ir.INT))
        is_between_steps = compare(Op.EQ, scans_left, number(0))
        idle = {ir.COMMAND.name: number(0, ir.INT), ir.RESET.name: ir.FALSE}
        begin: ir.Body = (
            ir.Assign(step, ir.Binary(Op.ADD, step, number(1, ir.INT), type=ir.INT)),
            *(ir.Assign(self._pin(name), value) for name, value in idle.items() if name in self._pins),
            ir.Case(step, tuple(self._arms(steps))),
        )
        pins: dict[Name, ir.Expr] = {ir.TEST_SCAN_TIME.name: elapsed} if ir.TEST_SCAN_TIME.name in self._pins else {}
        pins |= {IS_TESTED.name: ir.TRUE} if self._has_wall_clock else {}
        pins |= {ir.RETAINED: self._retained.reference} if self._retained else {}
        verdict = ir.If(
            compare(Op.NE, _FAILED_OUTPUT.reference, number(0, ir.INT)),
            (ir.Assign(FAILED_STEP.reference, step),),
            (ir.If(compare(Op.EQ, step, number(len(steps), ir.INT)), (ir.Assign(PASSED.reference, ir.TRUE),)),),
        )
        body = (
            ir.If(compare(Op.OR, PASSED.reference, has_failed), (ir.Jump("return"),)),
            ir.Comment(""),
            ir.Comment("Each step sets what has changed since the one before"),
            ir.If(is_between_steps, begin),
            ir.Comment(""),
            ir.BlockCall(self._logic.reference, tuple(pins.items())),
            ir.Assign(elapsed, number(cycle_ms)),
            *self._advance_wall_clock(cycle_ms),
            ir.Assign(scans_left, ir.Binary(Op.SUBTRACT, scans_left, number(1), type=ir.DINT)),
            ir.Comment(""),
            ir.If(is_between_steps, (*self._comparisons(), verdict)),
        )
        own = (PASSED, FAILED_STEP, _FAILED_OUTPUT, _STEP, self._logic, self._retained, _SCANS_LEFT, _ELAPSED)
        variables = (*filter(None, own), *[_MILLISECONDS] * self._has_wall_clock, *self._expected.values())
        return ir.Unit(TESTBENCH, "Testbench", "block", variables, body, _DOC.format(count=len(steps)))

    def _pin(self, name: Name) -> ir.Member:
        return ir.Member(self._logic.reference, name, type=self._pins[name].type)

    def _arms(self, steps: Sequence[RecordedStep]) -> Iterator[tuple[tuple[ir.Const, ...], ir.Body]]:
        held: dict[ir.Expr, ir.Const] = {}
        for each in self._expected.values():
            held.update(_scalars(each.reference, default_value(_as_stored(each.reference).type)))
        for position, step in enumerate(steps, start=1):
            changes = {
                place: constant
                for whole, value in self._values(step).items()
                for place, constant in _scalars(whole, value)
                if held.get(place) != constant
            }
            held |= changes
            body: ir.Body = (
                ir.Comment(step.label),
                ir.Assign(_SCANS_LEFT.reference, number(step.scans)),
                *self._order(step),
            )
            body += self._set_wall_clock(step)
            yield (number(position, ir.INT),), (*body, *(ir.Assign(*change) for change in changes.items()))

    def _set_wall_clock(self, step: RecordedStep) -> ir.Body:
        if not self._has_wall_clock:
            return ()
        seconds, milliseconds = divmod(step.wall_clock_ms, 1000)
        return (
            ir.Assign(self._pin(TEST_SECONDS.name), number(min(seconds, LAST_SECOND + 1), ir.UDINT)),
            ir.Assign(_MILLISECONDS.reference, number(milliseconds)),
        )

    def _advance_wall_clock(self, cycle_ms: int) -> ir.Body:
        if not self._has_wall_clock:
            return ()
        seconds, milliseconds = self._pin(TEST_SECONDS.name), _MILLISECONDS.reference
        whole = ir.Convert(ir.Binary(Op.QUOTIENT, milliseconds, number(1000), type=ir.DINT), ir.UDINT, type=ir.UDINT)
        return (
            ir.Assign(milliseconds, ir.Binary(Op.ADD, milliseconds, number(cycle_ms), type=ir.DINT)),
            ir.Assign(seconds, ir.Binary(Op.ADD, seconds, whole, type=ir.UDINT)),
            ir.Assign(milliseconds, ir.Binary(Op.REMAINDER, milliseconds, number(1000), type=ir.DINT)),
        )

    def _order(self, step: RecordedStep) -> ir.Body:
        if step.is_reset:
            return (ir.Assign(self._pin(ir.RESET.name), ir.TRUE),) if ir.RESET.name in self._pins else ()
        given = (each.number for each in self._checked.commands if each.name == step.command)
        return tuple(ir.Assign(self._pin(ir.COMMAND.name), number(each, ir.INT)) for each in given)

    def _values(self, step: RecordedStep) -> Mapping[ir.Expr, Any]:
        values: dict[ir.Expr, Any] = {self._pin(name): value for name, value in step.inputs.items()}
        values |= {place: step.tags[name] for name, place in self._settings.items()}
        for command in (each for each in self._checked.commands if each.name == step.command):
            for parameter, pin in zip(command.parameters, command.pins, strict=True):
                values[self._pin(pin.name)] = step.arguments[parameter.name]
        results: dict[Name, Any] = {ir.FAULT.name: step.fault}
        results.update(step.tags.items())
        return values | {each.reference: results[name] for name, each in self._expected.items()}

    def _comparisons(self) -> ir.Body:
        """Compares from the last output to the first, so that the first that differs is the one shown."""
        body: ir.Body = ()
        for position, (name, actual) in enumerate(self._actual.items(), start=1):
            note = ir.Assign(_FAILED_OUTPUT.reference, number(position, ir.INT))
            body = (*_if_unequal(actual, self._expected[name].reference, note), *body)
        return body


def _as_stored(place: ir.Expr) -> ir.Expr:
    return words_of(place) if isinstance(place.type, GridType) else place


def _scalars(place: ir.Expr, value: Any) -> Iterator[tuple[ir.Expr, ir.Const]]:
    match datatype := (place := _as_stored(place)).type:
        case TextType():
            yield from _scalars(words_of(place), text_words(datatype, value))
        case StructType():
            for field in datatype.fields:
                yield from _scalars(member(place, field), value[field.name])
        case ArrayType():
            for index, each in zip(product(*map(range, datatype.shape)), flatten(value, datatype.shape), strict=True):
                yield from _scalars(element(place, *map(number, index)), each)
        case RealType() if not math.isfinite(value):
            raise PlcgenError(f"A testbench cannot hold {value}, since ST has no literal for it. Use finite values.")
        case _:
            yield place, plain_constant(datatype, value)


def _if_unequal(actual: ir.Expr, expected: ir.Expr, note: ir.Assign) -> ir.Body:
    def elements(each: ir.Expr) -> ir.Body:
        assert isinstance(each, ir.Index)
        return _if_unequal(each, replace(each, base=expected), note)

    match datatype := actual.type:
        case TextType() | GridType():
            return _if_unequal(words_of(actual), words_of(expected), note)
        case StructType():
            pairs = ((member(actual, field), member(expected, field)) for field in datatype.fields)
            return tuple(statement for pair in pairs for statement in _if_unequal(*pair, note))
        case ArrayType():
            return for_each_element(actual, elements)
    return (ir.If(compare(Op.NE, actual, expected), (note,)),)
