"""Safe speculation: an operation that could fault gets a harmless operand while its result is not selected.

    IF up THEN n := n + 1; END_IF;      becomes      n := SEL(up, n, n + SEL(up, 0, 1));

A selector computes both of its sides. While the branch is taken, the operand is the original one; while it is not, the
result is thrown away. So no value changes. What the analysis proved holds only inside the branch, and so this goes by
the types alone, and by the declared ranges of the block's own fields.
"""

from __future__ import annotations

from plcgen.datatypes import BitsType, BoolType, IntType, RealType
from plcgen.frozen import replace
from plcgen.generator.analysis import transfer
from plcgen.generator.diagrams.obstacles import NotDataFlow
from plcgen.generator.ir import nodes as ir
from plcgen.generator.ir.build import all_of, bounds_of, is_place, negated
from plcgen.generator.ir.intervals import Interval, limits
from plcgen.generator.ir.names import FunctionKey
from plcgen.generator.ir.operators import Intrinsic, Op, UnaryOp
from plcgen.generator.ir.walk import expressions, operands, statements, subexpressions, with_operands
from plcgen.generator.support import arithmetic

# The right operand with which an operator cannot fault.
NEUTRAL = dict.fromkeys((Op.ADD, Op.SUBTRACT, Op.SHIFT_LEFT, Op.SHIFT_RIGHT), 0)
NEUTRAL |= dict.fromkeys((Op.MULTIPLY, Op.DIVIDE, Op.QUOTIENT, Op.REMAINDER), 1)
_FLOORED = {"floor_div": Op.FLOOR_DIVIDE, "floor_mod": Op.MODULO}


class Gates:
    """Gates the expressions of one unit, or of a function that `caller` uses."""

    def __init__(self, unit: ir.Unit, units: ir.Units, caller: Gates | None = None) -> None:
        self._units = units
        self._ranges = {each.name: limits(each.type) for each in unit.variables if each.section in ("output", "static")}
        self._harmless: dict[FunctionKey, bool] = caller._harmless if caller else {}
        reads_nan = any(node.bounds and node.bounds.non_finite for node in expressions(unit.body))
        self._may_meet_nan: bool = reads_nan or bool(caller and caller._may_meet_nan)

    def can_fault(self, value: ir.Expr) -> bool:
        return any(self._remedy(node) != {} for node in subexpressions(value))

    def gated(self, node: ir.Expr, selected: tuple[ir.Expr, ...] = ()) -> ir.Expr:
        """Returns the node with its gates. `selected` holds the tests that are true when its value is used."""
        if isinstance(node, ir.Conditional):
            sides = (
                self.gated(node.then, (*selected, node.test)),
                self.gated(node.otherwise, (*selected, negated(node.test))),
            )
            return with_operands(node, [self.gated(node.test, selected), *sides])
        given = [self.gated(operand, selected) for operand in operands(node)]
        remedy = self._remedy(with_operands(node, given)) if selected else {}
        if remedy is None:
            assert isinstance(node, ir.Call)
            name = self._units[node.function].name
            raise NotDataFlow(f"calls {name}() under a condition, and that is not safe to call always", node.position)
        for at, value in remedy.items():
            datatype = given[at].type
            harmless = ir.Const(float(value) if isinstance(datatype, RealType) else value, type=datatype)
            given[at] = ir.Conditional(all_of(selected), given[at], harmless, type=datatype, position=node.position)
        return with_operands(node, given)

    def _remedy(self, node: ir.Expr) -> dict[int, int] | None:
        """Returns the values that make an operation harmless, by the number of the operand, or None if none do."""
        match node:
            case ir.Call():
                return self._remedy_for_call(node)
            case ir.Binary(operator=Op.SHIFT_LEFT | Op.SHIFT_RIGHT):
                assert isinstance(node.type, BitsType)
                # Some targets keep the bits that leave a narrow value.
                may_spill = node.operator == Op.SHIFT_LEFT and node.type.bits < 32
                is_safe = self._values(node.right).within(Interval(0, node.type.bits - 1)) and not may_spill
                return {} if is_safe else {1: 0}
            case ir.Binary(operator=Op.DIVIDE | Op.QUOTIENT | Op.REMAINDER):
                return {} if _is_safe_divisor(self._values(node.right)) else {1: 1}
            case ir.Binary() if node.operator in NEUTRAL:
                return {} if self._exact(node).fits(node.type) else {1: NEUTRAL[node.operator]}
            case ir.Convert() | ir.Unary(operator=UnaryOp.NEGATE) | ir.Builtin(function=Intrinsic.ABS):
                return {} if self._exact(node).fits(node.type) else {0: 0}
            case ir.Builtin() if node.function not in (Intrinsic.MIN, Intrinsic.MAX, Intrinsic.LIMIT):
                return dict.fromkeys(range(len(node.arguments)), 1)
            case ir.Builtin(type=RealType()) if self._may_meet_nan:  # the vendors' MIN and MAX disagree about NaN
                return {at: 0 for at, given in enumerate(node.arguments) if not isinstance(given, ir.Const)}
        return {}

    def _remedy_for_call(self, call: ir.Call) -> dict[int, int] | None:
        function = self._units[call.function]
        if _is_arithmetic(function):
            if function.name.startswith("floor_"):
                return {} if _is_safe_divisor(self._values(call.arguments[1][1])) else {1: 1}
            return {0: 0} if function.name.startswith("round_") else {}
        if call.function not in self._harmless:
            self._harmless[call.function] = Gates(function, self._units, self)._never_faults(function)
        return {} if self._harmless[call.function] else None

    def _never_faults(self, function: ir.Unit) -> bool:
        """Says whether a function neither faults nor changes anything, whatever it is given."""
        if any(each.section == "in_out" for each in function.variables):
            return False
        if any(isinstance(each, ir.For) for each in statements(function.body)):
            return False
        nodes = list(expressions(function.body))
        indices = (index for node in nodes if isinstance(node, ir.Index) for index in node.indices)
        return all(isinstance(index, ir.Const) for index in indices) and all(self._remedy(node) == {} for node in nodes)

    def _values(self, node: ir.Expr) -> Interval:
        exact = self._exact(node)
        return exact if exact.fits(node.type) else limits(node.type)

    def _exact(self, node: ir.Expr) -> Interval:
        """Returns the values of a node as if its own type had no limits."""
        if isinstance(node, ir.Const):
            return bounds_of(node)
        if isinstance(node, ir.Var):
            return self._ranges.get(node.name) or limits(node.type)
        if isinstance(node, ir.Call) and _is_arithmetic(function := self._units[node.function]):
            operator = next((sign for name, sign in _FLOORED.items() if function.name.startswith(name)), None)
            given = [self._values(operand) for operand in operands(node)]
            if operator and _is_safe_divisor(given[1]):
                return transfer.binary(operator, given[0], given[1])
        if is_place(node) or isinstance(node, ir.Call) or isinstance(node.type, BoolType):
            return limits(node.type)
        given = [self._values(operand) for operand in operands(node)]
        match node:
            case ir.Conditional():
                return given[1].join(given[2])
            case ir.Binary(operator=Op.BIT_AND) | ir.Binary(type=IntType() | RealType()):
                return transfer.binary(node.operator, *given)
            case ir.Unary(operator=UnaryOp.NEGATE):
                return transfer.negative(given[0])
            case ir.Builtin(function=Intrinsic.ABS | Intrinsic.MIN | Intrinsic.MAX):
                return transfer.intrinsic(node.function, given, node.type)
            case ir.Convert():
                return replace(given[0], nonzero=False)
        return limits(node.type)


def _is_arithmetic(function: ir.Unit) -> bool:
    return function.position is not None and function.position.file == arithmetic.floor_div.__code__.co_filename


def _is_safe_divisor(values: Interval) -> bool:
    """Dividing the lowest integer by -1 overflows, and so can dividing a real by a fraction."""
    return values.low >= 1 or values.high < -1
