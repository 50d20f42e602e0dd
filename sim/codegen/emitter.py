"""Writes the LLVM IR of one function, as text: llvmlite's own builder is several times slower.

In registers a BOOL is an i1, and every other integer an i64, whatever its width. Arrays, structures and strings
are pointers. Each function takes the memory `%m`, the control words `%c` and its instance `%self`, and returns an
Outcome.
"""

from __future__ import annotations

import struct
from collections import Counter
from collections.abc import Iterator
from enum import IntEnum

from msgspec import Struct, field

from plcgen.sim import datatypes as dt
from plcgen.sim.checking.project import Project
from plcgen.sim.checking.tree import Local, Place, Routine, Static
from plcgen.sim.datatypes import Category, DataType, Elementary
from plcgen.sim.diagnostics import Position
from plcgen.sim.running.image import LOOP_BUDGET, Control, Image, Site

Operand = tuple[str, Elementary]
"""A register and the type of what is in it."""


MEMORY_END = "$MEMORY_END"
FRAME_SIZE = "$FRAME_SIZE"
"""These stand in the text for numbers that are known only when the module, or the function, is finished."""


class Outcome(IntEnum):
    """A function returns one of these. Only the parts of a long body return the last three."""

    DONE = 0
    FAULT = 1
    RETURN = 2
    EXIT = 3
    CONTINUE = 4


class Module(Struct):
    project: Project
    image: Image
    symbols: dict[Routine, str]
    declarations: dict[str, None] = field(default_factory=dict)
    lines: dict[tuple[str, int], int] = field(default_factory=dict)
    functions: list[str] = field(default_factory=list)
    inlined_sizes: dict[Routine, int] = field(default_factory=dict)
    stack_start: int | None = None


def register_type(datatype: DataType) -> str:
    if not isinstance(datatype, Elementary):
        return "ptr"
    if datatype.is_real:
        return "float" if datatype.bits == 32 else "double"
    return "i1" if datatype.category is Category.BOOL else "i64"


def is_unsigned_64(datatype: Elementary) -> bool:
    return datatype.bits == 64 and not datatype.signed


def literal(datatype: Elementary, value: int | float) -> str:
    if datatype.is_real:
        return "0x" + struct.pack(">d", value).hex().upper()
    if datatype.category is Category.BOOL:
        return "true" if value else "false"
    return str(dt.LINT.wrap(int(value)))


def operation_class(*datatypes: DataType) -> Control:
    categories = {each.category if isinstance(each, Elementary) else None for each in datatypes}
    return (
        Control.REAL if Category.REAL in categories else Control.BIT if categories == {Category.BOOL} else Control.WORD
    )


class Emitter:
    def __init__(self, module: Module, routine: Routine) -> None:
        self.module, self.routine = module, routine
        self.strict = module.project.options.strict
        self.dialect = module.project.dialect
        self.counting = module.project.options.instrument and not routine.is_library
        self._entry: list[str] = []
        self._code: list[str] = []
        self._cold: list[str] = []
        self._faults: list[tuple[str, int, str, str]] = []
        self._names = 0
        self._uncounted: Counter[Control] = Counter()
        self.block = "start"
        self.inlined = 0
        self.at = routine.pou.at
        """The position of the statement that is being written."""
        self.callee = "%m"
        """The register that points to the instance that is being called."""
        self.frame = ""
        """The register that points to the call's own variables, if the routine can be entered again."""
        self.frame_size = 0
        self._frame_offsets: dict[int, int] = {}
        self.counters: dict[object, str] = {}
        """The registers of the FOR counters that only their loop writes, which frees LLVM to unroll."""
        self.loops: list[dict[str, str]] = []
        """For each loop around the statement, the blocks that EXIT and CONTINUE jump to."""
        self.labels: dict[str, str] = {}
        """The block of each GOTO label."""

    @property
    def size(self) -> int:
        """Counts the instructions, with those that LLVM may inline."""
        return len(self._code) + self.inlined

    def finish(self, signature: str) -> None:
        body = "\n".join((*self._entry, "br label %start", "start:", *self._code, *self._cold, *self._fault_exit()))
        if self.frame:
            # The processor's own stack is charged too, by an estimate, so that it cannot run out first.
            body = body.replace(FRAME_SIZE, str(self.frame_size + 8 * (64 + self.size // 2)))
        self.module.functions.append(f"define {signature} nounwind {{\n{body}\n}}\n")

    def _fault_exit(self) -> Iterator[str]:
        """Writes one call for all the checks of a function: without optimisation, LLVM is slowest at calls."""
        if not self._faults:
            return
        blocks, *columns = zip(*self._faults, strict=True)
        yield "faulted:"
        for name, values in zip(("site", "first", "second"), columns, strict=True):
            sources = ", ".join(f"[{value}, %{block}]" for value, block in zip(values, blocks, strict=True))
            yield f"%{name} = phi i64 {sources}"
        yield "call void @fault(ptr %c, i64 %site, ptr %self, i64 %first, i64 %second)"
        yield f"ret i32 {Outcome.FAULT}"

    def name(self) -> str:
        self._names += 1
        return f"n{self._names}"

    def emit(self, instruction: str) -> None:
        self._code.append(instruction)

    def op(self, instruction: str) -> str:
        self._names += 1
        self._code.append(f"%v{self._names} = {instruction}")
        return f"%v{self._names}"

    def local(self, llvm_type: str) -> str:
        self._entry.append(f"%{(name := self.name())} = alloca {llvm_type}")
        return f"%{name}"

    def external(self, result: str, name: str, *arguments: tuple[str, str]) -> str:
        """Calls one of LLVM's intrinsics or the C library."""
        self.module.declarations[f"declare {result} @{name}({', '.join(ir_type for ir_type, _ in arguments)})"] = None
        call = f"call {result} @{name}({', '.join(map(' '.join, arguments))})"
        if result != "void":
            return self.op(call)
        self.emit(call)
        return ""

    def offset(self, pointer: str, amount: int | str) -> str:
        return self.op(f"getelementptr inbounds i8, ptr {pointer}, i64 {amount}") if amount else pointer

    def fixed_place(self, place: Place) -> str:
        assert isinstance(place, Static)
        if not (self.frame and isinstance(place, Local)):
            return self.offset("%m", place.offset)
        whole = self.module.project.memory.allocation_around(place.offset)
        if whole.start not in self._frame_offsets:
            self._frame_offsets[whole.start] = self.frame_size
            self.frame_size += len(whole) + -len(whole) % 8
        return self.offset(self.frame, self._frame_offsets[whole.start] + place.offset - whole.start)

    @staticmethod
    def unformatted(text: str) -> str:
        """Escapes text for a fault's message, in which braces stand for values."""
        return text.replace("{", "{{").replace("}", "}}")

    def control(self, word: int) -> str:
        return self.offset("%c", 8 * word)

    def start(self, block: str) -> None:
        self.emit(f"{block}:")
        self.block = block

    def jump(self, block: str) -> None:
        self.flush_counts()
        self.emit(f"br label %{block}")

    def enter(self, block: str) -> None:
        self.jump(block)
        self.start(block)

    def branch(self, condition: str, if_true: str, if_false: str) -> None:
        self.flush_counts()
        self.emit(f"br i1 {condition}, label %{if_true}, label %{if_false}")

    def select(self, condition: str, llvm_type: str, if_true: str, if_false: str) -> str:
        return self.op(f"select i1 {condition}, {llvm_type} {if_true}, {llvm_type} {if_false}")

    def fault_if(self, condition: str, at: Position, message: str, *involved: Operand, overflow: bool = False) -> None:
        """Stops the scan with a fault if the condition holds. `message` has {0} and {1} for the values involved."""
        failed, passed = self.name(), self.name()
        self.emit(f"br i1 {condition}, label %{failed}, label %{passed}")
        code, self._code = self._code, self._cold
        self.start(failed)
        words = [*(self.word(*operand) for operand in involved), "0", "0"]
        formats = "".join("d" if each.is_real else "Q" if is_unsigned_64(each) else "q" for _, each in involved)
        image, file = self.module.image, None if at.source.is_library else at.source.name
        self._faults.append((failed, len(image.sites), words[0], words[1]))
        image.sites.append(Site(file, at.line, self.routine.name, message, formats, overflow, at.part))
        if file:
            image.quotes[file, at.line] = at.source.statement(at.line)
        self.emit("br label %faulted")
        self._code = code
        self.start(passed)

    def overflow_if(self, condition: str, at: Position, message: str, *involved: Operand) -> None:
        self.fault_if(condition, at, f"overflow: {message}", *involved, overflow=True)

    def word(self, register: str, datatype: DataType) -> str:
        """Widens any value to an i64."""
        ir_type = register_type(datatype)
        if ir_type == "float":
            register, ir_type = self.op(f"fpext float {register} to double"), "double"
        cast = {"double": "bitcast", "i1": "zext", "ptr": "ptrtoint"}.get(ir_type)
        return self.op(f"{cast} {ir_type} {register} to i64") if cast else register

    def charge(self, passes: int, at: Position) -> None:
        pointer = self.control(Control.BUDGET)
        left = self.op(f"sub i64 {self.op(f'load i64, ptr {pointer}')}, {min(passes, LOOP_BUDGET + 1)}")
        self.emit(f"store i64 {left}, ptr {pointer}")
        message = f"the scan does not end: it used up its loop budget of {LOOP_BUDGET:,} passes"
        self.fault_if(self.op(f"icmp slt i64 {left}, 0"), at, message)

    def count(self, counter: Control, amount: int = 1) -> None:
        if self.counting:
            self._uncounted[counter] += amount

    def count_copy(self, datatype: DataType, times: int = 1) -> None:
        if not self.counting:
            return
        if isinstance(datatype, dt.Array):
            self.count_copy(datatype.element, times * datatype.count)
        elif isinstance(datatype, dt.Record):
            for member in datatype.fields.values():
                self.count_copy(dt.DINT if member.by_reference else member.type, times)
        else:
            self.count(operation_class(datatype), times)

    def flush_counts(self) -> None:
        for counter, amount in self._uncounted.items():
            pointer = self.control(counter)
            total = self.op(f"add i64 {self.op(f'load i64, ptr {pointer}')}, {amount}")
            self.emit(f"store i64 {total}, ptr {pointer}")
        self._uncounted.clear()

    def mark_line(self, at: Position) -> None:
        if self.counting:
            number = self.module.lines.setdefault((at.source.name, at.line), len(self.module.lines))
            self.emit(f"store i8 1, ptr {self.offset('%c', 8 * Control.LINES + number)}")
