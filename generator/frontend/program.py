"""Translates the root block. Its commands become the arms of a CASE ahead of `scan`."""

from __future__ import annotations

from collections.abc import Callable
from itertools import accumulate
from typing import Any

from msgspec import Struct

from plcgen import protocol
from plcgen.blocks import Block, chosen_numbers, commands_of
from plcgen.datatypes import (
    ArrayType,
    BlockType,
    DataType,
    EnumType,
    Field,
    IntType,
    RealType,
    StructType,
    register_count,
)
from plcgen.declarations import DeclarationError, command_parameters
from plcgen.frozen import replace
from plcgen.generator.diagnostics import Code, Refusal
from plcgen.generator.frontend import operators
from plcgen.generator.frontend.annotations import ignored_metadata
from plcgen.generator.frontend.isolation import with_reset
from plcgen.generator.frontend.places import name_of
from plcgen.generator.frontend.sources import own_doc
from plcgen.generator.frontend.units import Translator
from plcgen.generator.frontend.validity import invalid_tests
from plcgen.generator.ir import nodes as ir
from plcgen.generator.ir.build import any_of, for_each_element, member
from plcgen.generator.ir.intervals import limits
from plcgen.generator.ir.names import Added
from plcgen.generator.lock.entries import Lock
from plcgen.generator.lock.numbering import Numbering


class Command(Struct, frozen=True):
    """A command of the program. `pins` are the inputs of the root block that carry the `parameters`."""

    name: str
    number: int
    doc: str
    parameters: tuple[Field, ...]
    pins: tuple[ir.Variable, ...]
    position: ir.Position | None = None

    @property
    def offsets(self) -> list[tuple[Field, int]]:
        """Pairs each parameter with its first register among the arguments."""
        sizes = (register_count(parameter.type) for parameter in self.parameters)
        return list(zip(self.parameters, accumulate(sizes, initial=0), strict=False))


def translate_program(
    translator: Translator, datatype: BlockType, lock: Lock | None = None
) -> tuple[ir.Unit, list[Command]]:
    assert datatype.origin is not None and issubclass(datatype.origin, Block)
    root = translator.block(datatype)
    commands, arms = [], []
    numbering = Numbering(chosen_numbers(datatype.origin), lock)
    for name, method in commands_of(datatype.origin).items():
        found = translator.sources.function(method)
        at = found.position if found else root.position
        try:
            command = replace(_command(name, numbering.number_for(name), method), position=at)
        except Refusal as refusal:
            translator.problems.add(refusal, at)
            continue
        commands.append(command)
        for each in command.parameters:
            translator.problems.add_all(ignored_metadata(each.name, each.annotation, each.type, at))
        label = ir.Const(command.number, f"COMMAND_{name.upper()}", type=ir.INT)
        arms.append(((label,), _command_body(translator, datatype, command, method, at)))
    checks = [check for each in root.variables if each.section == "input" for check in input_checks(each)]
    variables, body = root.variables, (*checks, *root.body)
    if commands:
        scan_heading = (ir.Comment(""), ir.Comment("Every scan")) if root.body else ()
        body = (ir.Assign(ir.REFUSED, ir.FALSE), *checks, ir.Case(ir.COMMAND, tuple(arms)), *scan_heading, *root.body)
        variables += (
            ir.Variable(ir.COMMAND.name, ir.INT, "input", doc="The number of a command to run in this call, or 0"),
            *(pin for command in commands for pin in command.pins),
            ir.Variable(ir.REFUSED.name, ir.REFUSED.type, "output", doc="An argument of the command was out of range"),
        )
    if translator.refusals:
        doc = "0, or the number of the reason for which the command was refused"
        variables += (ir.Variable(ir.REFUSAL.name, ir.REFUSAL.type, "output", doc=doc),)
        body = (ir.Assign(ir.REFUSAL, ir.Const(0, type=ir.INT)), *body)
    translator.units[datatype] = with_reset(replace(root, variables=variables, body=body), datatype)
    return translator.units[datatype], commands


def _command(name: str, number: int, method: Callable[..., Any]) -> Command:
    try:
        parameters = command_parameters(method)
    except DeclarationError as error:
        raise Refusal(Code.COMMAND, f"{error.name}: {error.cause}", error.remedy) from None
    size = sum(register_count(parameter.type) for parameter in parameters)
    if size > protocol.MAX_ARGUMENTS:
        message = f"the arguments of {name} take {size} registers, and the mailbox has {protocol.MAX_ARGUMENTS}"
        raise Refusal(Code.COMMAND, message, "Send the data in parts, with several calls.")
    if number >= protocol.RESET_COMMAND:
        raise Refusal(Code.COMMAND, "the program has too many commands", "Merge some, with an argument to choose.")
    pins = tuple(
        ir.Variable(Added(f"{name}_{each.name}", number), _as_received(each.type), "input") for each in parameters
    )
    return Command(name, number, own_doc(method), parameters, pins)


def _as_received(datatype: DataType) -> DataType:
    """Gives the type of whatever a client may have put into the registers."""
    if isinstance(datatype, EnumType) or (isinstance(datatype, IntType) and datatype.bits == 8):
        return ir.INT
    return datatype.whole if isinstance(datatype, IntType | RealType) else datatype


def _command_body(
    translator: Translator, owner: BlockType, command: Command, method: Callable[..., Any], at: ir.Position | None
) -> ir.Body:
    arguments, tests = [], []
    for parameter, pin in zip(command.parameters, command.pins, strict=True):
        datatype = parameter.type
        if isinstance(datatype, IntType) and isinstance(pin.type, IntType):
            datatype = replace(pin.type.within(datatype.low, datatype.high), flags=datatype.flags)
        if isinstance(datatype, StructType) and at:
            translator.structure(datatype, at)
        tests += invalid_tests(translator, pin.reference, datatype)
        arguments.append(ir.Var(pin.name, type=datatype))
    run: ir.Body = (ir.Region(command.name, translator.method_body(method, owner, arguments, at), position=at),)
    if tests:
        run = (ir.If(any_of(tests), (ir.Assign(ir.REFUSED, ir.TRUE, position=at),), run, position=at),)
    return (*map(ir.Comment, command.doc.splitlines()), *run)


def input_checks(variable: ir.Variable) -> ir.Body:
    """Checks an input of the program against its declared range, because the engineer can wire anything to it."""

    def checks(place: ir.Expr) -> ir.Body:
        datatype, at = place.type, variable.position
        subject = f"the input {name_of(place)}"
        match datatype:
            case IntType() | RealType() if datatype.ranged:
                check = operators.checked(replace(place, type=datatype.whole), limits(datatype), "input", subject, at)
                return (ir.Evaluate(check, position=at),)
            case EnumType():
                check = operators.to_member(replace(place, type=ir.INT), datatype, "input", subject, at)
                return (ir.Evaluate(check, position=at),)
            case ArrayType():
                return for_each_element(place, checks)
            case StructType():
                return tuple(statement for field in datatype.fields for statement in checks(member(place, field)))
        return ()

    return checks(variable.reference)
