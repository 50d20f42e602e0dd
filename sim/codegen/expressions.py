"""Writes the LLVM IR of values, places in memory, and calls."""

from __future__ import annotations

from plcgen.sim import datatypes as dt
from plcgen.sim.checking import tree
from plcgen.sim.checking.tree import Place, Value
from plcgen.sim.codegen import pointers
from plcgen.sim.codegen.arithmetic import arithmetic, complement, convert, is_outside, resize_real, truncate, wrap
from plcgen.sim.codegen.emitter import Emitter, is_unsigned_64, literal, operation_class, register_type
from plcgen.sim.codegen.intrinsics import intrinsic, relation
from plcgen.sim.codegen.memory import constant, load, offset_of, scratch, store_at, store_scalar
from plcgen.sim.codegen.pointers import Followed
from plcgen.sim.datatypes import DataType, Elementary, Field, Text
from plcgen.sim.diagnostics import Code, Position, Refusal
from plcgen.sim.running.characters import encode_text
from plcgen.sim.running.image import MOST_HOST_ARGUMENTS, SURVIVED_FAULT, Control, HostCall

HOST_CALL_PASSES = 500
"""A call of a host function is charged to the scan's loop budget as this many passes."""


def fixed_key(place: Value) -> tuple[type, int, DataType] | None:
    return (type(place), place.offset, place.type) if isinstance(place, tree.Static | tree.Own) else None


def evaluate(code: Emitter, node: Value) -> str:
    match node:
        case tree.Const(value=int(number) | float(number)):
            return literal(node.scalar, number)
        case tree.Const(type=Text(wide=wide), value=str(text)):
            return constant(code, encode_text(text, wide) + b"\0\0")
        case tree.Slice():
            part = code.op(f"lshr i64 {evaluate(code, node.base)}, {node.shift}")
            if node.type is dt.BOOL:
                return code.op(f"trunc i64 {part} to i1")
            return wrap(code, part, node.scalar.bits, signed=False)
        case Place(type=Elementary()):
            return code.counters.get(fixed_key(node)) or load(code, address(code, node), node.scalar, node.big_endian)
        case Place():
            return address(code, node)
        case tree.Binary():
            return _binary(code, node)
        case tree.Compare():
            code.count(operation_class(node.left.type))
            return relation(code, node.operator, node.left.type, evaluate(code, node.left), evaluate(code, node.right))
        case tree.Unary():
            return _unary(code, node)
        case tree.Convert():
            code.count(operation_class(node.type, node.operand.type), node.written)
            operand = evaluate(code, node.operand), node.operand.scalar
            return convert(code, operand, node.scalar, node.at, node.written)
        case tree.Reinterpret():
            return _reinterpret(code, node)
        case tree.Intrinsic():
            code.count(operation_class(node.type))
            argument = address if node.name == "__ADDRESS" else evaluate
            return intrinsic(code, node, [argument(code, each) for each in node.arguments])
        case tree.Hosted():
            return _hosted(code, node)
        case tree.AddressOf():
            return _pointer_to(code, node)
        case tree.Then():
            _steps(code, node.steps)
            return evaluate(code, node.result)
    assert isinstance(node, tree.Call)
    return _call(code, node)


def _binary(code: Emitter, node: tree.Binary) -> str:
    code.count(operation_class(node.type), node.written)
    left, operator = evaluate(code, node.left), node.operator
    lazy = operator in ("AND", "OR") and node.type is dt.BOOL and code.dialect.short_circuits and not code.strict
    if not lazy and operator not in ("AND_THEN", "OR_ELSE"):
        right = evaluate(code, node.right)
        return arithmetic(code, operator, node.scalar, (left, node.left.scalar), (right, node.right.scalar), node.at)
    decided, rest, done = code.block, code.name(), code.name()
    code.branch(left, *((rest, done) if operator.startswith("AND") else (done, rest)))
    code.start(rest)
    right, evaluated = evaluate(code, node.right), code.block
    code.enter(done)
    return code.op(f"phi i1 [{left}, %{decided}], [{right}, %{evaluated}]")


def _unary(code: Emitter, node: tree.Unary) -> str:
    code.count(operation_class(node.type))
    operand, datatype = evaluate(code, node.operand), node.scalar
    if node.operator == "NOT":
        return complement(code, operand, datatype)
    if datatype.is_real:
        return code.op(f"fneg {register_type(datatype)} {operand}")
    return arithmetic(code, "-", datatype, ("0", datatype), (operand, node.operand.scalar), node.at)


def _reinterpret(code: Emitter, node: tree.Reinterpret) -> str:
    value, source, target = evaluate(code, node.operand), node.operand.scalar, node.scalar
    if target.is_real:
        value = value if target.bits == 64 else code.op(f"trunc i64 {value} to i32")
        return code.op(f"bitcast i{target.bits} {value} to {register_type(target)}")
    if not source.is_real:
        return value
    value = code.op(f"bitcast {register_type(source)} {value} to i{source.bits}")
    return value if source.bits == 64 else code.op(f"zext i32 {value} to i64")


def address(code: Emitter, node: Value) -> str:
    """Returns where a value is. A string that a pointer leads to may be shorter than its type."""
    place, followed = _locate(code, node)
    if followed:
        size = node.type.unit if isinstance(node.type, Text) else node.type.size
        pointers.check(code, followed, place, size or dt.DINT.size)  # an interface has only its class's number
    return place


def _locate(code: Emitter, node: Value) -> tuple[str, Followed | None]:
    """Returns where a value is, and the pointer that led there, which has not been checked yet."""
    match node:
        case tree.Static():
            return code.fixed_place(node), None
        case tree.Own():
            return code.offset("%self", node.offset), None
        case tree.Callee():
            return code.callee, None
        case tree.Member():
            base, followed = _locate(code, node.base)
            return code.offset(base, node.offset), followed
        case tree.Referent():
            return _referred(code, code.offset("%m", load(code, address(code, node.slot), dt.UDINT)), node.type), None
        case tree.Pointee():
            pointer = evaluate(code, node.pointer)
            return pointers.follow(code, pointer), Followed(node, pointer)
        case tree.Element():
            return _element(code, node)
        case tree.NotCallee():
            instance, name = address(code, node.base), code.unformatted(node.name)
            message = f"an argument reads {name}, which this call also assigns: vendors disagree on which value it gets"
            code.fault_if(code.op(f"icmp eq ptr {instance}, {code.callee}"), node.at, message)
            return instance, None
        case tree.Then():
            _steps(code, node.steps)
            return _locate(code, node.result)
    return evaluate(code, node), None


def _referred(code: Emitter, place: str, datatype: DataType) -> str:
    """Checks the address in an in-out, if a pointer may have overwritten it."""
    if code.module.project.has_pointers:
        size = 1 if isinstance(datatype, Text) else datatype.size
        pointers.require_inside_memory(code, place, size, code.at, "a stray pointer has overwritten this in-out")
    return place


def _pointer_to(code: Emitter, node: tree.AddressOf) -> str:
    place, followed = _locate(code, node.place)
    if followed or node.variable is None:
        return pointers.make(code, place, pointers.inherited_extent(code, followed))
    return pointers.make(code, place, pointers.extent_of(code, address(code, node.variable), node.variable.type.size))


def _steps(code: Emitter, steps: list[tree.Assign | tree.Evaluate]) -> None:
    for each in steps:
        if isinstance(each, tree.Assign):
            assign(code, each)
        else:
            evaluate(code, each.value)


def _element(code: Emitter, node: tree.Element) -> tuple[str, Followed | None]:
    array = node.base.type
    base, followed = _locate(code, node.base) if isinstance(array, dt.Array) else (address(code, node.base), None)
    position = ""
    for dimension, index in enumerate(node.indices):
        value, known = evaluate(code, index), isinstance(index, tree.Const)
        code.count(Control.WORD, not known)
        if isinstance(array, dt.Array):
            low, high = array.bounds[dimension]
            start, length, bounds = str(low), str(high - low + 1), f"[{low}..{high}]"
        else:
            start, end = (load(code, code.offset(base, 8 * dimension + part), dt.DINT) for part in (4, 8))
            length, bounds = code.op(f"add i64 {code.op(f'sub i64 {end}, {start}')}, 1"), ""
        step = value if start == "0" else code.op(f"sub i64 {value}, {start}")
        if not known or not bounds:
            bad = code.op(f"icmp uge i64 {step}, {length}")
            if is_unsigned_64(index.scalar) and start != "0":
                bad = code.op(f"or i1 {bad}, {code.op(f'icmp slt i64 {value}, 0')}")
            name = code.unformatted(node.name)
            code.fault_if(bad, node.at, f"index {{0}} is outside {name}{bounds}", (value, index.scalar))
        position = (
            code.op(f"add nuw nsw i64 {code.op(f'mul nuw nsw i64 {position}, {length}')}, {step}") if position else step
        )
    if isinstance(array, dt.OpenArray):
        base = code.offset("%m", load(code, base, dt.UDINT))
    place = code.op(f"getelementptr inbounds [{node.type.size} x i8], ptr {base}, i64 {position}")
    return _referred(code, place, node.type) if isinstance(array, dt.OpenArray) else place, followed


def store(code: Emitter, target: Place, value: str, source: DataType) -> None:
    if isinstance(text := target.type, Text) and isinstance(source, Text):
        place, followed = _locate(code, target)
        if followed:
            length = code.op(
                f"call i64 @text_length{8 * text.unit}(ptr {value}, i64 {min(text.capacity, source.capacity)})"
            )
            pointers.check(code, followed, place, code.op(f"mul i64 {code.op(f'add i64 {length}, 1')}, {text.unit}"))
        store_at(code, place, text, value, source)
        return
    if not isinstance(target, tree.Slice):
        store_at(code, address(code, target), target.type, value, source, target.big_endian)
        return
    owner, shift = target.base, target.shift
    while isinstance(owner, tree.Slice):
        shift, owner = shift + owner.shift, owner.base
    assert isinstance(owner, Place)
    pointer, mask = address(code, owner), (1 if target.type is dt.BOOL else target.scalar.high) << shift
    rest = code.op(f"and i64 {load(code, pointer, owner.scalar, owner.big_endian)}, {literal(dt.LINT, ~mask)}")
    part = code.op(f"shl i64 {code.word(truncate(code, value, target.scalar), target.type)}, {shift}")
    store_scalar(code, pointer, owner.scalar, code.op(f"or i64 {rest}, {part}"), owner.big_endian)


def assign(code: Emitter, node: tree.Assign) -> None:
    code.count_copy(node.target.type)
    store(code, node.target, evaluate(code, node.value), node.value.type)


def _hosted(code: Emitter, node: tree.Hosted) -> str:
    if len(node.arguments) > MOST_HOST_ARGUMENTS:
        raise Refusal(Code.LIMIT, node.at, f"{node.name} has more than {MOST_HOST_ARGUMENTS} arguments", "Split it.")
    code.count(Control.WORD)
    code.charge(HOST_CALL_PASSES, node.at)
    calls = code.module.image.host_calls
    words = [code.word(evaluate(code, each), each.type) for each in node.arguments]
    result = scratch(code, node.type) if isinstance(node.type, Text) else "%m"
    for number, word in enumerate([code.word(result, dt.Variant()), *words]):
        code.emit(f"store i64 {word}, ptr {code.control(Control.HOST_ARGUMENTS + number)}")
    calls.append(HostCall(node.name, tuple(each.type for each in node.arguments), node.type))
    host = code.op(f"load ptr, ptr {code.control(Control.HOST)}")
    # The pointers tell LLVM that the host reads and writes what they point to.
    failed = code.op(f"call i32 {host}(i32 {len(calls) - 1}, ptr %m, ptr %c)")
    code.fault_if(code.op(f"icmp ne i32 {failed}, 0"), node.at, "")
    if not isinstance(node.type, Elementary):
        return result
    pointer = code.control(Control.HOST_ARGUMENTS)
    if node.type.is_real:
        return resize_real(code, load(code, pointer, dt.LREAL), dt.LREAL, node.type)
    return load(code, pointer, node.type)


def _call(code: Emitter, node: tree.Call) -> str:
    outer, done = code.callee, code.name()
    for each in node.before:
        assign(code, each)
    if node.enable:
        code.branch(evaluate(code, node.enable), enabled := code.name(), done)
        code.start(enabled)
    instance = address(code, node.instance) if node.instance else "%m"
    if node.instance:
        code.callee = instance
    if node.instance and code.dialect.assigns_inputs_in_turn and not code.strict:
        for pair in sorted(node.inputs, key=lambda pair: node.routine.parameters.index(pair[0])):
            _pass_together(code, [pair], node)
    else:
        _pass_together(code, node.inputs, node)
    code.count(Control.WORD, node.written)
    code.flush_counts()
    survives = code.routine.survives_faults
    stack_used = code.op(f"load i64, ptr {code.control(Control.STACK_USED)}") if survives else ""
    outcome = code.op(f"call i32 {code.module.symbols[node.routine]}(ptr %m, ptr %c, ptr {instance})")
    code.inlined += code.module.inlined_sizes.get(node.routine, 0)
    failed = code.op(f"icmp ne i32 {outcome}, 0")
    code.fault_if(_survive(code, failed, stack_used) if survives else failed, node.at, "")
    result = node.routine.result
    kept = scratch(code, node.type) if result and not isinstance(node.type, Elementary) and not node.enable else ""
    if result and kept:
        store_at(code, kept, node.type, code.offset("%m", result.offset), node.type)
    for each in node.after:
        assign(code, each)
    if node.enable:
        code.enter(done)
    code.callee = outer
    return kept or (evaluate(code, tree.storage(None, result)) if result else "")


def _survive(code: Emitter, failed: str, stack_used: str) -> str:
    """Hands a call's fault to the host. Returns whether the host wants the scan to stop all the same."""
    before, report, done = code.block, code.name(), code.name()
    code.branch(failed, report, done)
    code.start(report)
    code.emit(f"store i64 {stack_used}, ptr {code.control(Control.STACK_USED)}")
    host = code.op(f"load ptr, ptr {code.control(Control.HOST)}")
    stops = code.op(f"icmp ne i32 {code.op(f'call i32 {host}(i32 {SURVIVED_FAULT}, ptr %m, ptr %c)')}, 0")
    code.enter(done)
    return code.op(f"phi i1 [false, %{before}], [{stops}, %{report}]")


def _pass_together(code: Emitter, inputs: list[tuple[Field, Value]], call: tree.Call) -> None:
    """Evaluates every argument before it stores any: one of them may call the same function."""
    passed = [(address if _is_reference(parameter) else evaluate)(code, value) for parameter, value in inputs]
    references = [
        (value, pointer)
        for (parameter, value), pointer in zip(inputs, passed, strict=True)
        if parameter.by_reference and not parameter.constant and not call.routine.is_method
    ]
    _refuse_aliases(code, references, call.at)
    for (parameter, value), register in zip(inputs, passed, strict=True):
        _pass(code, parameter, value.type, register, call)


def _pass(code: Emitter, parameter: Field, given: DataType, register: str, call: tree.Call) -> None:
    slot = tree.storage(tree.Callee(call.routine.record), parameter)
    if not _is_reference(parameter):
        code.count_copy(parameter.type)
        store(code, slot, register, given)
        return
    code.count(Control.WORD, call.written)
    pointer = address(code, slot)
    if isinstance(given, dt.OpenArray) and isinstance(parameter.type, dt.OpenArray):
        store_at(code, pointer, given, register, given)
        return
    numbers = [offset_of(code, register)]
    if isinstance(parameter.type, dt.Variant):
        numbers.append(str(given.size))
    elif isinstance(parameter.type, dt.OpenArray) and isinstance(given, dt.Array):
        numbers += [str(bound) for bounds in given.bounds for bound in bounds]
    for position, number in enumerate(numbers):
        store_scalar(code, code.offset(pointer, 4 * position), dt.DINT, number)


def _refuse_aliases(code: Emitter, references: list[tuple[Value, str]], at: Position) -> None:
    """Some vendors pass in-outs by reference and others copy them, which differs when two of them overlap."""
    for number, (first, start) in enumerate(references if code.strict else []):
        for second, other in references[:number]:
            if isinstance(first, tree.Static | tree.Own) and isinstance(second, type(first)):
                if not -first.type.size < first.offset - second.offset < second.type.size:
                    continue
            distance = code.op(f"sub i64 {code.word(start, dt.Variant())}, {code.word(other, dt.Variant())}")
            apart = is_outside(code, distance, 1 - first.type.size, second.type.size - 1)
            message = "two in-outs of this call are the same memory: vendors disagree on the result"
            code.fault_if(code.op(f"xor i1 {apart}, true"), at, message)


def _is_reference(parameter: Field) -> bool:
    return parameter.by_reference or isinstance(parameter.type, dt.OpenArray | dt.Variant)
