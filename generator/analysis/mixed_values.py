"""Finds where a value has another class under CPython than its type says, and where that changes a result.

    mask = self.w if self.c else 0      a WORD to the compiler, but the 0 stays an int
    self.o = ~mask == 0xFFFF            refused: `~0` is -1

Only a field converts what it is given. So a local, a parameter, a result or a choice can hold an int where the type
is a real or a bit string, and an IntFlag where it is an integer. That makes a difference only where
- two ints give more than 2^53, which a real rounds, and the result is used further;
- an int is inverted, shifted out of the width or indexed, as if it were a bit string;
- an IntFlag is inverted, or combined with a negative number.

This is an abstract interpretation. For each local that can hold such a value, it keeps how large that can be. Where
the size leaves a doubt, it adds a check that the interval analysis must prove. Sizes are capped, so each loop ends.
"""

from __future__ import annotations

from itertools import count

from msgspec import Struct, field

from plcgen.datatypes import BitsType, IntType
from plcgen.frozen import replace
from plcgen.generator.analysis import transfer
from plcgen.generator.diagnostics import Code, Problems, Refusal
from plcgen.generator.ir import nodes as ir
from plcgen.generator.ir.build import bounds_of, is_place, number
from plcgen.generator.ir.intervals import Interval
from plcgen.generator.ir.names import FunctionKey, Kept, ListType, Name
from plcgen.generator.ir.operators import COMPARISONS, Intrinsic, Op, UnaryOp
from plcgen.generator.ir.walk import (
    bodies,
    map_own_expressions,
    operands,
    own_expressions,
    rewrite_statements,
    with_operands,
)

_EXACT = 2**53  # an LREAL holds every whole number up to this
_UNBOUNDED = 2**64
_ROUNDS = 3
_AS_BITS = "Make it a bit string where it comes from: `WORD(0)` in place of `0`."


class Mixed(Struct, frozen=True, order=True):
    """Says that a value can be an int of at most this size, or an IntFlag. None stands for one that is never mixed."""

    size: int = 0
    is_flag: bool = False


State = dict[Name, Mixed]


def check_mixed_values(units: ir.Units, problems: Problems) -> ir.Units:
    finder = _Finder(units, problems)
    for unit in units.values():
        if unit.category == "block":
            finder.scans(unit.body)
    if not finder.checks:
        return units

    def checked(node: ir.Expr) -> ir.Expr:
        inside = [checked(operand) for operand in operands(node)]
        for index, operand in enumerate(inside):
            if check := finder.checks.get((id(node), index)):
                inside[index] = replace(check, operand=operand)
        return with_operands(node, inside)

    return {
        key: replace(unit, body=rewrite_statements(unit.body, lambda each: [map_own_expressions(each, checked)]))
        for key, unit in units.items()
    }


class _Finder(Struct):
    """Collects the `checks` that are needed, each under an operation and the number of its operand."""

    units: ir.Units
    problems: Problems
    checks: dict[tuple[int, int], ir.Checked] = field(default_factory=dict)
    _results: dict[tuple[FunctionKey, frozenset[tuple[Name, Mixed]]], State] = field(default_factory=dict)
    _at: ir.Position | None = None

    def scans(self, body: ir.Body) -> None:
        """Runs a block's body until nothing grows in the locals that its sequences keep from scan to scan."""
        kept: State = {}
        for done in count():
            jumped: State = {}
            after = _kept(_joined(kept, self.body(body, kept, jumped), jumped))
            if after == kept:
                return
            grown = (name for name in kept if after[name].size > kept[name].size and done >= _ROUNDS)
            kept = after | {name: replace(after[name], size=_UNBOUNDED) for name in grown}

    def body(self, body: ir.Body, state: State, jumped: State) -> State:
        """Gives the state after `body`, and joins into `jumped` the state at each `break`, `continue` and `return`."""
        state = dict(state)
        for statement in body:
            self._at = statement.position or self._at
            values = [self.value(each, state) for each in own_expressions(statement)]
            match statement:
                case ir.Assign(target=ir.Var(name=name) as target) if target.is_local or isinstance(name, Kept):
                    state.pop(name, None)
                    state |= {name: values[0]} if values[0] else {}
                case ir.Assign(target=ir.Index(base=ir.Var(name=name, type=ListType()))) if values[0]:
                    state[name] = max(values[0], state.get(name, values[0]))
                case ir.Jump():
                    jumped |= _joined(jumped, state)
                    return {}
                case ir.For():
                    state = self._loop(statement, state, jumped)
                case ir.If() | ir.Case() | ir.Region():
                    state = _joined(*(self.body(inner, state, jumped) for inner in bodies(statement)))
        return state

    def _loop(self, loop: ir.For, state: State, jumped: State) -> State:
        """Runs the body until nothing grows. A steady step, as in a sum, is multiplied by the number of passes."""

        def one_pass(before: State) -> State:
            return _joined(before, self.body(loop.body, before, jumped), jumped)

        for _ in range(_ROUNDS):
            before, state = state, one_pass(state)
            if state == before:
                return state
        passes = _size(loop.start) + _size(loop.stop)
        steps = {name: mixed.size - before.get(name, Mixed()).size for name, mixed in state.items()}
        state = {name: replace(m, size=min(m.size + passes * steps[name], _UNBOUNDED)) for name, m in state.items()}
        while True:  # each round but the last leaves one more local unbounded
            after = one_pass(state)
            faster = [name for name in after if name not in state or after[name].size > state[name].size + steps[name]]
            if not faster:
                return after
            state |= {name: replace(after[name], size=_UNBOUNDED) for name in faster}
            steps |= dict.fromkeys(faster, 0)

    def value(self, node: ir.Expr, state: State, *, is_masked: bool = False) -> Mixed | None:
        """`is_masked` says that `& 0xFF` or the like follows, so that bits beyond the width do not matter."""
        if type(node) is ir.Const and not node.in_python:
            return None
        inside = operands(node)
        masks = type(node) is ir.Binary and node.operator == Op.BIT_AND and any(map(_is_plain_int, inside))
        given = [self.value(operand, state, is_masked=masks) for operand in inside]
        mixed = state.get(node.name) if type(node) is ir.Var else None
        if type(node) is ir.Call:
            mixed = self._call(node, given, state)
        elif any(given):
            mixed = self._operation(node, given, is_masked)
        if isinstance(node.type, IntType) and node.type.flags and is_place(node):
            mixed = Mixed(is_flag=True)
        match node.in_python:
            case None:
                pass
            case ir.InPython.SUMMED if given[0] and given[0].size:
                message = "in Python this can be an int, which sum() rounds otherwise than a real"
                self._refuse(node, message, "Convert it with float().")
            case ir.InPython.SUMMED:
                return given[0]
            case ir.InPython.INT:
                return Mixed(_size(inside[0] if inside else node))
            case ir.InPython.FLAG:
                return Mixed(is_flag=True)
            case ir.InPython.CONVERTED:
                return None
            case ir.InPython.INDEXED if mixed:
                self._refuse(node, "in Python this can be an int, which has no bits to index", _AS_BITS)
        return mixed

    def _call(self, call: ir.Call, given: list[Mixed | None], outer: State) -> Mixed | None:
        """Also notes in the caller's state what the function leaves in its outputs, and in the lists that it gets."""
        # Sizes are rounded up, so that a function is followed for only a few of them.
        pairs = zip(call.arguments, given, strict=True)
        state = {name: replace(m, size=min(_filled(m.size), _UNBOUNDED)) for (name, _), m in pairs if m}
        state |= _kept(outer)
        key, unit, at = (call.function, frozenset(state.items())), self.units[call.function], self._at
        if key not in self._results:
            jumped: State = {}
            end = _joined(self.body(unit.body, state, jumped), jumped)
            self._results[key], self._at = end, at
        end, arguments = self._results[key], dict(call.arguments)
        for each in (each for each in unit.variables if each.section != "input" and each.name in end):
            if isinstance(place := arguments[each.name], ir.Var):
                outer[place.name] = max(end[each.name], outer.get(place.name, end[each.name]))
        return end.get(unit.result.name) if unit.result else None

    def _operation(self, node: ir.Expr, given: list[Mixed | None], is_masked: bool) -> Mixed | None:
        largest = max(filter(None, given))
        match node:
            case ir.Conditional():
                return max(filter(None, given[1:]), default=None)
            case ir.Checked() | ir.Builtin(function=Intrinsic.MIN | Intrinsic.MAX):
                return largest
            case ir.Index(base=ir.Var(type=ListType())):
                return given[0]
            case ir.Member() | ir.Index():
                return None
        if largest.is_flag:
            return self._on_flags(node)
        if isinstance(datatype := operands(node)[0].type, BitsType):
            return self._on_bits(node, datatype, given, is_masked)
        return self._on_reals(node, given)

    def _on_reals(self, node: ir.Expr, given: list[Mixed | None]) -> Mixed | None:
        """One rounding does no harm: CPython makes the same one when it stores the int, or combines it with a real."""
        if len(given) == 1:
            keeps_class = isinstance(node, ir.Unary) or (
                isinstance(node, ir.Builtin) and node.function == Intrinsic.ABS
            )
            return given[0] if keeps_class else None
        left, right = given
        operator = node.operator if isinstance(node, ir.Binary) else Op.POWER
        for index, (mixed, other) in enumerate(zip(given, reversed(operands(node)), strict=True)):
            is_small = isinstance(other, ir.Const) and abs(other.value) < _EXACT
            if mixed and mixed.size > _EXACT and (not is_small if operator in COMPARISONS else left and right):
                subject = "a real that in Python can be an exact int (float() on its source mends that)"
                self._require(node, index, Interval(-_EXACT, _EXACT), subject)
        if not left or not right or operator == Op.DIVIDE or operator in COMPARISONS:
            return None
        sizes = {Op.MULTIPLY: left.size * right.size, Op.POWER: left.size ** min(right.size, 64)}
        return Mixed(min(sizes.get(operator, left.size + right.size), _UNBOUNDED))

    def _on_bits(self, node: ir.Expr, bits: BitsType, given: list[Mixed | None], is_masked: bool) -> Mixed | None:
        left, right = given[0], given[-1]
        match node:
            case ir.Unary(operator=UnaryOp.INVERT) if not is_masked:
                self._refuse(node, "in Python this can be an int, on which `~` gives a negative number", _AS_BITS)
            case ir.Unary():
                return Mixed(bits.mask)
            case ir.Convert(wrapping=True, type=IntType()):
                self._refuse(node, "in Python this can be an int, which has no signed()", _AS_BITS)
            case ir.Binary(operator=Op.BIT_AND | Op.BIT_OR | Op.BIT_XOR) if left and right:
                return min(left, right) if node.operator == Op.BIT_AND else Mixed(_filled(max(left, right).size))
            case ir.Binary(operator=Op.SHIFT_LEFT | Op.SHIFT_RIGHT) if left:
                if isinstance(node.right, ir.Checked):
                    self._require(node.right, 0, node.right.required, "the shift count of what can be an int")
                if node.operator == Op.SHIFT_RIGHT:
                    return left
                size = left.size << min(_size(node.right), bits.bits - 1)
                if size > bits.mask and not is_masked:
                    self._refuse(node, "in Python this can be an int, which `<<` does not cut to the width", _AS_BITS)
                return Mixed(min(size, bits.mask))
        return None

    def _on_flags(self, node: ir.Expr) -> Mixed | None:
        """The front end writes `~n` as `-1 - n`, and does `&`, `|` and `^` on integers converted to bit strings."""
        match node:
            case ir.Binary(operator=Op.SUBTRACT) if node.left == number(-1):
                message = "in Python this can be an IntFlag, on which `~` keeps only the bits that its class names"
                self._refuse(
                    node, message, "Invert the field or the member itself, or convert it first: `~int(flags)`."
                )
            case ir.Binary(operator=Op.BIT_OR | Op.BIT_XOR):
                for side in (side for side in operands(node) if isinstance(side, ir.Convert)):
                    self._require(side, 0, Interval(0, float("inf")), "a number that is combined with an IntFlag")
                return Mixed(is_flag=True)
            case ir.Binary(operator=Op.BIT_AND) | ir.Convert(wrapping=True):
                return Mixed(is_flag=True)
        return None

    def _require(self, node: ir.Expr, index: int, required: Interval, subject: str) -> None:
        value = operands(node)[index]
        at = value.position or node.position or self._at
        self.checks[id(node), index] = ir.Checked(value, required, "portable", subject, type=value.type, position=at)

    def _refuse(self, node: ir.Expr, message: str, remedy: str) -> None:
        self.problems.add(Refusal(Code.TYPE, message, remedy, node.position), self._at)


def _joined(*states: State) -> State:
    joined: State = {}
    for state in states:
        joined |= {name: max(mixed, joined.get(name, mixed)) for name, mixed in state.items()}
    return joined


def _kept(state: State) -> State:
    return {name: mixed for name, mixed in state.items() if isinstance(name, Kept)}


def _is_plain_int(node: ir.Expr) -> bool:
    return isinstance(node, ir.Const) and node.in_python is ir.InPython.INT


def _filled(size: int) -> int:
    """Gives the largest number that has no more bits than `size`."""
    return (1 << size.bit_length()) - 1


def _size(integer: ir.Expr) -> int:
    bounds = bounds_by_types(integer)
    return int(min(max(-bounds.low, bounds.high), _UNBOUNDED))


def bounds_by_types(integer: ir.Expr) -> Interval:
    """Bounds an integer by the types and constants in it."""
    if isinstance(integer, ir.Checked):
        return bounds_by_types(integer.operand).meet(integer.required) or bounds_of(integer)
    if isinstance(integer, ir.Unary | ir.Binary | ir.Builtin) and isinstance(integer.type, IntType):
        if all(isinstance(operand.type, IntType) for operand in operands(integer)):
            return transfer.exact(integer, [bounds_by_types(operand) for operand in operands(integer)])
    return bounds_of(
        integer.operand if isinstance(integer, ir.Convert) and integer.operand.type == ir.BOOL else integer
    )
