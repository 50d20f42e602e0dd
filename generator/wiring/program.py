"""Makes the program that holds the instances. It calls the logic once in each scan, inside the layers around it."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from functools import reduce
from itertools import islice, product
from operator import getitem

from plcgen import protocol
from plcgen.datatypes import BIT_STRINGS, ArrayType, BoolType, Field, StructType
from plcgen.faults import isolated_paths
from plcgen.frozen import replace
from plcgen.generator.checked import CheckedModel
from plcgen.generator.frontend.isolation import fault_output
from plcgen.generator.frontend.published_blocks import copy_name
from plcgen.generator.io_list.channels import Steps
from plcgen.generator.ir import nodes as ir
from plcgen.generator.ir.build import compare, element, machine_type, member, number
from plcgen.generator.ir.constants import plain_constant
from plcgen.generator.ir.names import Added, AddedBlock, Local, Name
from plcgen.generator.ir.operators import Op
from plcgen.generator.targets.description import Target
from plcgen.generator.wiring.layers import LOGIC, Layer
from plcgen.generator.wiring.symbols import Symbol
from plcgen.published import Published
from plcgen.values import initial_value

WIRING = AddedBlock("Wiring", ())


def wiring_unit(checked: CheckedModel, layers: Sequence[Layer], io: Layer, last: Layer, doc: str) -> ir.Unit:
    """Returns the program. `layers` lie around the logic and its `io` from the inside out, and `last` follows them."""
    logic = ir.Variable(LOGIC, checked.root, "static")
    call = ir.BlockCall(logic.reference, tuple(pin for layer in layers for pin in layer.pins))
    ahead, behind = (each.before for each in reversed(layers)), (each.after for each in (*layers, last))
    steps = (*ahead, (*io.before, call, *io.after), *behind)
    body = tuple(statement for step in steps if step for statement in (ir.Comment(""), *step))
    variables = (*layers[0].variables, logic, *(each for layer in (*layers[1:], io, last) for each in layer.variables))
    return ir.Unit(WIRING, "Wiring", "program", variables, body, doc)


def logic_pins(checked: CheckedModel, retained: StructType | None) -> dict[Name, ir.Expr]:
    """Returns where the wiring finds each input and output of the logic. A retained one is in its structure."""
    pins = (each for each in checked.units[checked.root].variables if each.section in ("input", "output"))
    places: dict[Name, ir.Expr] = {
        each.name: ir.Member(ir.Var(LOGIC, type=checked.root), each.name, type=each.type) for each in pins
    }
    places |= {path + protocol.FAULT_SUFFIX: places[fault_output(path)] for path in isolated_paths(checked.program)}
    for name, tag in checked.published.items():
        if tag.field.retained and retained:
            places[name] = place_of(tag, ir.Var(ir.RETAINED, type=retained))
        elif tag.through:
            (field, indices), *inner = tag.through
            copy = places[copy_name(field)]
            places[name] = place_of(
                replace(tag, through=tuple(inner)), element(copy, *map(number, indices)) if indices else copy
            )
    return places


def place_of(tag: Published, holder: ir.Expr, indices: Iterable[ir.Expr] | None = None) -> ir.Expr:
    """Returns the tag within structures that nest as the blocks do. `indices` stand in for the tag's own."""
    given = iter(indices or (number(index) for _, own in tag.through for index in own))
    for field, own in (*tag.through, (tag.field, ())):
        assert isinstance(holder.type, StructType)
        holder = member(holder, next(each for each in holder.type.fields if each.name == field.name))
        holder = element(holder, *islice(given, len(own))) if own else holder
    return holder


def command_variable_layer(pins: Mapping[Name, ir.Expr]) -> Layer:
    """Returns the way to give commands without Modbus: a variable whose number is taken once, and then cleared."""
    doc = "Write the number of a command or of a reset. It is cleared when that has run"
    command = ir.Variable(ir.COMMAND.name, ir.INT, "static", doc=doc)
    taken = ir.Variable(Added("taken"), ir.INT, "static", doc="A copy, since an HMI can write in mid-scan")
    refused = ir.Variable(ir.REFUSED.name, ir.BOOL, "static", doc="An argument of the last command was out of range")
    resets = (protocol.RESET_COMMAND, protocol.COLD_RESET_COMMAND)
    is_warm, is_cold = (compare(Op.EQ, taken.reference, number(each, ir.INT)) for each in resets)
    values: dict[Name, ir.Expr] = {command.name: taken.reference, ir.RESET.name: compare(Op.OR, is_warm, is_cold)}
    doc = "0, or the number of the reason for which the last command was refused"
    reasons = (ir.Variable(ir.REFUSAL.name, ir.INT, "static", doc=doc),) if ir.REFUSAL.name in pins else ()
    answer = (
        ir.Assign(refused.reference, pins.get(refused.name, ir.FALSE)),
        *(ir.Assign(each.reference, pins[each.name]) for each in reasons),
        ir.Assign(command.reference, number(0, ir.INT)),
    )
    return Layer(
        (command, taken, refused, *reasons),
        (ir.Assign(taken.reference, command.reference),),
        (ir.If(compare(Op.NE, taken.reference, number(0, ir.INT)), answer),),
        tuple((name, value) for name, value in values.items() if name in pins),
        is_cold,
    )


def wall_clock_layer(target: Target, root: ir.Unit) -> Layer:
    """Returns the runtime's clock as pins for the logic, on a target where only a program can read an address."""
    pins = {each.name for each in root.variables}
    wired = (each for each in target.dialect.wall_clock_variables if each.address and each.name in pins)
    located = tuple(replace(each, section="located", doc="The runtime's local time") for each in wired)
    return Layer(located, pins=tuple((each.name, each.reference) for each in located))


def io_layer(
    checked: CheckedModel,
    target: Target,
    io: Mapping[str, list[str]],
    symbols: Sequence[Symbol],
    pins: Mapping[Name, ir.Expr],
) -> Layer:
    """Returns the copies from the real inputs and to the real outputs. `io` has the addresses that `At` gives."""
    bound: list[tuple[Field, Steps, ir.Expr, ir.Variable]] = []
    for field in sorted((each for each in checked.program.fields if each.name in io), key=lambda f: f.direction):
        shape = field.type.shape if isinstance(field.type, ArrayType) else ()
        for index, address in zip(product(*map(range, shape)), io[field.name], strict=True):
            steps: Steps = (index,) if index else ()
            place, name = _part_of(pins[field.name], steps), "_".join(["io", field.name, *map(str, index)])
            bound.append((field, steps, place, _terminal(target, name, place, address)))
    for symbol in symbols:
        channel = symbol.channel
        bound.append((channel.field, channel.steps, _part_of(pins[channel.pin], channel.steps), symbol.variable))
    reads: list[ir.Statement] = []
    writes: list[ir.Statement] = []
    for field, steps, place, variable in bound:
        terminal = variable.reference
        if field.direction == "in":
            reads.append(_copy(place, terminal))
        elif field.retained and checked.guards:
            # A retained output keeps its value in a fault, but what it drives must not stay on.
            keys = (key for step in steps for key in ([step] if isinstance(step, str) else step))
            initial = plain_constant(place.type, reduce(getitem, keys, initial_value(field)))
            is_running = compare(Op.EQ, pins[ir.FAULT.name], number(0))
            writes.append(ir.If(is_running, (_copy(terminal, place),), (_copy(terminal, initial),)))
        else:
            writes.append(_copy(terminal, place))
    return Layer(tuple(variable for *_, variable in bound), tuple(reads), tuple(writes))


def _part_of(place: ir.Expr, steps: Steps) -> ir.Expr:
    for step in steps:
        if isinstance(step, str):
            assert isinstance(place.type, StructType)
            place = member(place, next(each for each in place.type.fields if each.name == step))
        else:
            place = element(place, *map(number, step))
    return place


def _terminal(target: Target, name: str, place: ir.Expr, address: str) -> ir.Variable:
    """Returns the variable at an I/O address. Where a target declares none, the address is a bit string."""
    datatype = machine_type(place.type)
    if not target.declares_io and not isinstance(datatype, BoolType):
        datatype = next(each for each in BIT_STRINGS.values() if each.bits == getattr(datatype, "bits", 0))
    return ir.Variable(Local(name), datatype, "located" if target.declares_io else "global", address=address)


def _copy(target: ir.Expr, value: ir.Expr) -> ir.Assign:
    datatype = machine_type(target.type)
    assert isinstance(datatype, ir.SCALARS)
    return ir.Assign(
        target, value if machine_type(value.type) == datatype else ir.Convert(value, datatype, type=datatype)
    )
