"""Gives every operation the one type in which all targets compute Python's value, and spells out the conversions.

    mean = (a + b) // 2      ->      mean = INT(floor_div(DINT(a) + DINT(b), 2))       where a and b are INTs

Targets differ only when a result does not fit its type. The analysis has bounded each operand and result, so a type
that holds them all is exact everywhere. `//` and `%` become ST's operators only where no operand can be negative.
"""

from __future__ import annotations

from collections.abc import Callable

from plcgen.blocks import Program
from plcgen.datatypes import (
    BIT_STRINGS,
    INTEGERS,
    BitsType,
    BlockType,
    DataType,
    EnumType,
    IntType,
    RealType,
    ScalarType,
)
from plcgen.frozen import replace
from plcgen.generator.diagnostics import Code, Problems, Refusal
from plcgen.generator.ir import nodes as ir
from plcgen.generator.ir.build import bounds_of, constant_value, machine_type, number
from plcgen.generator.ir.intervals import Interval, limits
from plcgen.generator.ir.names import EntryKey, ExternKey, FunctionKey, Name
from plcgen.generator.ir.operators import COMPARISONS, Intrinsic, Op
from plcgen.generator.ir.walk import (
    expressions,
    expressions_of,
    map_own_expressions,
    operands,
    own_expressions,
    own_nodes,
    rewrite_statements,
    statements,
    subexpressions,
    with_operands,
)
from plcgen.generator.library import Library
from plcgen.generator.lowering.single_precision import as_single_operation, in_single_precision, rounded
from plcgen.generator.support import arithmetic

_SUPPORTED: dict[Intrinsic, Callable[..., object]] = {
    Intrinsic.FLOOR: arithmetic.round_down,
    Intrinsic.CEIL: arithmetic.round_up,
    Intrinsic.ROUND: arithmetic.round_to_even,
    Intrinsic.WRAPPING_ADD: arithmetic.wrapping_add,
    Intrinsic.WRAPPING_SUBTRACT: arithmetic.wrapping_subtract,
    Intrinsic.WRAPPING_MULTIPLY: arithmetic.wrapping_multiply,
}
_FLOORED = {
    Op.FLOOR_DIVIDE: {ir.DINT: arithmetic.floor_div, ir.LINT: arithmetic.floor_div_64},
    Op.MODULO: {ir.DINT: arithmetic.floor_mod, ir.LINT: arithmetic.floor_mod_64},
}
_OTHER_TYPES: dict[DataType, DataType] = {ir.INT: ir.DINT, ir.LREAL: ir.REAL}  # that a local may be given
_MOST_USES_TRIED = 40  # of one local; trying another type for it does the work for each of them twice
_MIXED_REMEDY = (
    "Narrow one side with a range, min() or max(), or make it explicit with wrap(). "
    "For 64 bits, put an operand in a LINT field or annotate it LINT."
)


def choose_widths(units: ir.Units, roots: list[ir.UnitKey], library: Library, problems: Problems) -> ir.Units:
    """Also adds the support functions that it calls. A root that is a function keeps its declared types."""
    functions = [units[root] for root in roots if units[root].category == "function"]
    functions += [unit for key, unit in units.items() if isinstance(key, ExternKey)]
    fixed = {each.name for unit in functions for each in (*unit.variables, unit.result) if each}
    widths = _Widths(units, library, problems, fixed, can_overflow=_can_overflow_a_real(units, roots))
    done: ir.Units = {}
    for key, unit in units.items():
        widths.retype_locals(unit)
        variables = tuple(replace(each, type=widths.locals.get(each.name, each.type)) for each in unit.variables)
        result = unit.result and replace(unit.result, type=widths.storage(unit.result))
        done[key] = replace(
            unit, variables=variables, result=result, body=rewrite_statements(unit.body, widths.statement)
        )
    return widths.support_units | done


def _can_overflow_a_real(units: ir.Units, roots: list[ir.UnitKey]) -> bool:
    """Only an overflow gives a NaN that the analysis does not follow. plcgen's own code may be handed one."""
    origins = (root.origin if isinstance(root, BlockType) else None for root in (*roots, *units))
    is_entry = any(isinstance(root, EntryKey) for root in roots[:1])
    is_a_model = is_entry or any(each and issubclass(each, Program) for each in origins)
    nodes = (node for unit in units.values() for node in expressions(unit.body))
    return not is_a_model or any(isinstance(node.overflow, RealType) for node in nodes)


def _uses_of_locals(unit: ir.Unit) -> dict[ir.Var, list[ir.Statement]]:
    """The statements that name each local number, but for parameters, the result and the counters of loops."""
    fixed = {each.name for each in (*unit.variables, unit.result) if each}
    fixed |= {each.variable.name for each in statements(unit.body) if isinstance(each, ir.For)}
    uses: dict[ir.Var, list[ir.Statement]] = {}
    for statement in statements(unit.body):
        nodes = own_nodes(statement)
        for local in dict.fromkeys(node for node in nodes if isinstance(node, ir.Var) and node.is_local):
            if local.name not in fixed and isinstance(local.type, IntType | RealType):
                uses.setdefault(local, []).append(statement)
    return uses


def _local_values(units: ir.Units) -> dict[Name, tuple[Interval, bool]]:
    """Every value that each integer local or parameter takes, and whether it may have 64 bits."""
    found: dict[Name, tuple[Interval, bool]] = {}

    def note(name: Name, datatype: DataType, bounds: Interval) -> None:
        if isinstance(datatype, IntType | EnumType):
            found[name] = (found[name][0].join(bounds) if name in found else bounds, _is_wide(datatype))

    for unit in units.values():
        for statement in statements(unit.body):
            if isinstance(statement, ir.Assign) and isinstance(statement.target, ir.Var) and statement.target.is_local:
                note(statement.target.name, statement.target.type, bounds_of(statement.value))
            elif isinstance(statement, ir.For):
                note(statement.variable.name, statement.variable.type, bounds_of(statement.variable))
        for call in expressions_of(ir.Call, unit.body):
            datatypes = {parameter.name: parameter.type for parameter in units[call.function].variables}
            for name, value in call.arguments:
                note(name, datatypes[name], bounds_of(value))
    return found


def _is_wide(datatype: DataType | None) -> bool:
    return isinstance(datatype, IntType | BitsType) and datatype.bits == 64


def _narrowest(bounds: Interval, is_wide: bool) -> IntType | None:
    return next(
        (
            datatype
            for datatype in (ir.INT, ir.DINT, ir.UDINT, *([ir.LINT, ir.ULINT] if is_wide else []))
            if bounds.fits(datatype)
        ),
        None,
    )


def _hull(nodes: tuple[ir.Expr, ...]) -> Interval:
    bounds = bounds_of(nodes[0])
    for node in nodes[1:]:
        bounds = bounds.join(bounds_of(node))
    return bounds


def _converted(value: ir.Expr, to: ScalarType) -> ir.Expr:
    return value if value.type == to else ir.Convert(value, to, type=to, bounds=value.bounds, position=value.position)


class _Widths:
    def __init__(
        self, units: ir.Units, library: Library, problems: Problems, fixed: set[Name], *, can_overflow: bool
    ) -> None:
        self._can_overflow = can_overflow
        self._trial_refusals: list[Refusal] | None = None
        self._units = units
        self._library = library
        self.support_units: ir.Units = {}
        self._problems = problems
        self._at = next((unit.position for unit in units.values() if unit.position), None)
        values = (item for item in _local_values(units).items() if item[0] not in fixed)
        self.locals: dict[Name, DataType] = {
            name: _narrowest(bounds, is_wide) or (ir.LINT if is_wide else ir.DINT) for name, (bounds, is_wide) in values
        }

    def retype_locals(self, unit: ir.Unit) -> None:
        """Widens a local to DINT, or narrows one to REAL, where it is stored with a conversion and that saves some."""
        for local, uses in _uses_of_locals(unit).items():
            usual = self.storage(local)
            other = _OTHER_TYPES.get(usual)
            values = [each.value for each in uses if isinstance(each, ir.Assign) and each.target == local]
            if other is None or len(uses) > _MOST_USES_TRIED:
                continue
            self._trial_refusals = []
            if other == ir.REAL:
                is_candidate = all(in_single_precision(self._typed(value)) for value in values)
            else:
                is_candidate = any(self._natural(value) == ir.DINT for value in values)
            if is_candidate:
                before = self._conversions_in(uses)
                self.locals[local.name] = other
                if self._conversions_in(uses) >= before or self._trial_refusals:
                    self.locals[local.name] = usual
            self._trial_refusals = None

    def _conversions_in(self, body: list[ir.Statement]) -> int:
        values = (value for each in body for done in self.statement(each) for value in own_expressions(done))
        return sum(isinstance(node, ir.Convert) for value in values for node in subexpressions(value))

    def _is_narrowed(self, node: ir.Expr) -> bool:
        return isinstance(node, ir.Var) and self.locals.get(node.name) == ir.REAL

    def storage(self, place: ir.Expr) -> DataType:
        return (
            self.locals.get(place.name, machine_type(place.type))
            if isinstance(place, ir.Var)
            else machine_type(place.type)
        )

    def statement(self, statement: ir.Statement) -> list[ir.Statement]:
        self._at = statement.position or self._at
        match statement:
            case ir.Assign() if self._is_narrowed(statement.target):
                single = in_single_precision(self._typed(statement.value))
                assert single is not None
                return [replace(statement, target=replace(statement.target, type=ir.REAL), value=single)]
            case ir.Assign():
                target = self._typed(statement.target)
                return [replace(statement, target=target, value=self._as(statement.value, target.type, is_stored=True))]
            case ir.BlockCall(instance=instance) if isinstance(instance.type, BlockType):
                pins = {pin.name: machine_type(pin.type) for pin in self._units[instance.type].variables}
                inputs = tuple((pin, self._as(value, pins[pin])) for pin, value in statement.inputs)
                return [replace(statement, instance=self._typed(instance), inputs=inputs)]
            case ir.For():
                datatype = self.storage(statement.variable)
                if not bounds_of(statement.variable).fits(datatype):
                    remedy = "Bound the loop with min(), or declare a range on its limit."
                    self._report(Refusal(Code.LOOP, "this loop could step past the end of a DINT", remedy), self._at)
                start, stop = (self._as(end, datatype) for end in (statement.start, statement.stop))
                return [replace(statement, variable=replace(statement.variable, type=datatype), start=start, stop=stop)]
            case ir.Case():
                subject = self._typed(statement.subject)
                arms = tuple(
                    (tuple(replace(label, type=subject.type) for label in labels), body)
                    for labels, body in statement.arms
                )
                return [replace(statement, subject=subject, arms=arms)]
        return [map_own_expressions(statement, self._typed)]

    def _support(self, function: Callable[..., object], *arguments: ir.Expr) -> ir.Call:
        unit, units = self._library.function(function)
        self.support_units |= units
        assert isinstance(unit.key, FunctionKey) and unit.result is not None
        pins = tuple(zip((parameter.name for parameter in unit.variables), arguments, strict=True))
        return ir.Call(unit.key, pins, type=unit.result.type)

    def _refuse(self, node: ir.Expr, datatype: DataType) -> None:
        message = f"this can be {bounds_of(node)}, and no portable type holds that together with what it meets here"
        self._report(Refusal(Code.NO_COMMON_TYPE, message, _MIXED_REMEDY), node.position or self._at)

    def _report(self, refusal: Refusal, at: ir.Position | None) -> None:
        if self._trial_refusals is None:
            self._problems.add(refusal, at)
        else:
            self._trial_refusals.append(refusal)

    def _as(self, node: ir.Expr, datatype: DataType, *, is_stored: bool = False) -> ir.Expr:
        """`node` as a value of exactly that type, which must hold it."""
        if isinstance(datatype, BitsType) and isinstance(node, ir.Binary | ir.Unary) and is_stored:
            return self._on_bits(node, is_masked=True)
        if not isinstance(datatype, IntType):
            return self._typed(node)
        if not bounds_of(node).fits(datatype):
            self._refuse(node, datatype)
        return _converted(self._typed(node, datatype), datatype)

    def _natural(self, node: ir.Expr) -> IntType | None:
        """The type that an integer has without a conversion; None if any will do as well as another."""
        if isinstance(node.overflow, IntType):
            return node.overflow
        match node:
            case ir.Const():
                return None
            case ir.Var() | ir.Member() | ir.Index():
                datatype = self.storage(node)
            case ir.Call():
                result = self._units[node.function].result
                datatype = self.storage(result) if result else ir.BOOL
            case ir.Convert():
                return self._natural(node.operand) if isinstance(node.operand.type, IntType | EnumType) else None
            case ir.Builtin(function=Intrinsic.TRUNC | Intrinsic.FLOOR | Intrinsic.CEIL | Intrinsic.ROUND):
                return ir.DINT
            case _:
                return None if constant_value(node) is not None else self._working_type(operands(node), node, None)
        return datatype if isinstance(datatype, IntType) else None

    def _working_type(
        self, given: tuple[ir.Expr, ...], result: ir.Expr | None, wanted: IntType | None
    ) -> IntType | None:
        """A type that holds the operands and the result, and needs few conversions."""
        bounds = _hull((*given, result) if result else given)
        natural = sorted(filter(None, map(self._natural, given)), key=lambda datatype: -datatype.bits)
        is_signed_only = isinstance(result, ir.Unary) or (
            isinstance(result, ir.Builtin) and result.function == Intrinsic.ABS
        )
        for datatype in natural[:1] or filter(None, [wanted]):
            if bounds.fits(datatype) and (datatype.signed or not is_signed_only):
                return datatype
        is_wide = any(map(_is_wide, [*natural, *(node.type for node in (*given, result) if node)]))
        kind_or_none = _narrowest(bounds, is_wide)
        return None if is_signed_only and kind_or_none and not kind_or_none.signed else kind_or_none

    def _typed(self, node: ir.Expr, wanted: IntType | None = None) -> ir.Expr:
        match node:
            case ir.Const() if isinstance(node.type, IntType | EnumType):
                return replace(node, type=wanted or _narrowest(bounds_of(node), True) or ir.LINT)
            case ir.Const():
                return node
            case ir.Var() if self._is_narrowed(node):
                return _converted(replace(node, type=ir.REAL), ir.LREAL)
            case ir.Var():
                return replace(node, type=self.storage(node))
            case ir.Member():
                return replace(node, base=self._typed(node.base), type=self.storage(node))
            case ir.Index():
                indices = tuple(
                    self._as(index, ir.DINT if self._natural(index) == ir.DINT else ir.INT) for index in node.indices
                )
                return replace(node, base=self._typed(node.base), indices=indices, type=self.storage(node))
            case ir.Call():
                return self._call(node)
            case ir.Convert():
                return self._conversion(node, wanted)
            case ir.Binary() if node.operator in COMPARISONS:
                return self._comparison(node)
            case ir.Builtin() if node.function in _SUPPORTED or node.function == Intrinsic.TRUNC:
                return self._supported(node)
            case ir.Builtin(function=Intrinsic.MIN | Intrinsic.MAX) if "nan" in _hull(node.arguments).non_finite:
                picks = arithmetic.least if node.function == Intrinsic.MIN else arithmetic.greatest
                return replace(self._support(picks, *map(self._typed, node.arguments)), bounds=node.bounds)
            case ir.Binary() | ir.Unary() if isinstance(node.type, BitsType):
                return self._on_bits(node)
        if isinstance(node.type, IntType):
            return self._arithmetic(node, wanted)
        return with_operands(node, [self._typed(operand) for operand in operands(node)])

    def _call(self, call: ir.Call) -> ir.Expr:
        callee = self._units[call.function]
        datatypes = {parameter.name: self.storage(parameter.reference) for parameter in callee.variables}
        arguments = tuple((name, self._as(value, datatypes[name])) for name, value in call.arguments)
        return replace(call, arguments=arguments, type=self.storage(callee.result) if callee.result else ir.BOOL)

    def _arithmetic(self, node: ir.Expr, wanted: IntType | None) -> ir.Expr:
        given = operands(node)
        if _is_needless_remainder(node):
            return self._typed(given[0], wanted)
        datatype = self.computing_type(node, wanted)
        if isinstance(node, ir.Binary) and node.operator in (Op.FLOOR_DIVIDE, Op.MODULO):
            if self.truncation_is_floor(node):
                node = replace(node, operator=Op.QUOTIENT if node.operator == Op.FLOOR_DIVIDE else Op.REMAINDER)
            elif node.operator == Op.MODULO and (lifted := _lifted_remainder(node)):
                return self._typed(lifted, wanted)
            else:
                datatype = ir.LINT if datatype.bits == 64 else ir.DINT
                call = self._support(_FLOORED[node.operator][datatype], *(self._as(side, datatype) for side in given))
                return replace(call, bounds=node.bounds, position=node.position)
        if isinstance(node, ir.Unary | ir.Builtin) and len(given) == 1 and not datatype.signed:
            if isinstance(node, ir.Builtin) and bounds_of(given[0]).low >= 0:
                return self._typed(given[0], wanted)
            self._refuse(node, datatype)
        return replace(with_operands(node, [self._as(operand, datatype) for operand in given]), type=datatype)

    def computing_type(self, node: ir.Expr, wanted: IntType | None) -> IntType:
        forced = node.overflow if isinstance(node.overflow, IntType) else None
        fallback = node.type.whole if isinstance(node.type, IntType) else ir.DINT
        return forced or self._working_type(operands(node), node, wanted) or fallback

    def truncation_is_floor(self, division: ir.Binary) -> bool:
        return bounds_of(division.left).low >= 0 and bounds_of(division.right).low >= 0

    def _comparison(self, node: ir.Binary) -> ir.Expr:
        sides = (node.left, node.right)
        if isinstance(node.left.type, RealType):
            singles = [in_single_precision(self._typed(side)) for side in sides]
            return with_operands(node, filter(None, singles) if all(singles) else map(self._typed, sides))
        if not isinstance(node.left.type, IntType | EnumType):
            return with_operands(node, map(self._typed, sides))
        if datatype := self._working_type(sides, None, None):
            return with_operands(node, [self._as(side, datatype) for side in sides])
        if not _hull(sides).within(Interval(-(2**53), 2**53)):
            self._refuse(node.left, ir.LINT)
        # A UDINT beside a negative number: an LREAL holds both exactly.
        return with_operands(
            node, [self._conversion(ir.Convert(side, ir.LREAL, type=ir.LREAL), None) for side in sides]
        )

    def _supported(self, node: ir.Builtin) -> ir.Expr:
        given = [self._typed(argument) for argument in node.arguments]
        made = (
            with_operands(node, given)
            if node.function == Intrinsic.TRUNC
            else self._support(_SUPPORTED[node.function], *given)
        )
        made = replace(made, bounds=node.bounds, position=node.position)
        if node.overflow or not (self._can_overflow and bounds_of(node.arguments[0]).may_be_nan):
            return made
        # What follows relies on these bounds, and NaN gets through a clamp.
        low, high = (number(int(end), ir.DINT) for end in (bounds_of(node).low, bounds_of(node).high))
        return ir.Builtin(Intrinsic.LIMIT, (low, made, high), type=ir.DINT, bounds=node.bounds)

    def _on_bits(self, node: ir.Binary | ir.Unary, *, is_masked: bool = False) -> ir.Expr:
        datatype = node.type
        assert isinstance(datatype, BitsType)
        # matiec and CODESYS compute a BYTE or WORD in 32 bits, and cut it only when it is stored.
        is_cut = datatype.bits >= 32 or is_masked
        if isinstance(node, ir.Unary):
            operand = self._typed(node.operand)
            return (
                replace(node, operand=operand)
                if is_cut
                else ir.Binary(Op.BIT_XOR, operand, number(datatype.mask, datatype), type=datatype)
            )
        if node.operator in (Op.SHIFT_LEFT, Op.SHIFT_RIGHT):
            count = self._as(node.right, ir.DINT if self._natural(node.right) == ir.DINT else ir.INT)
            shifted = replace(node, left=self._typed(node.left), right=count)
            highest = int(bounds_of(node.left).high) << int(bounds_of(node.right).high)
            can_spill = node.operator == Op.SHIFT_LEFT and highest > datatype.mask and not is_cut
            return (
                ir.Binary(Op.BIT_AND, shifted, number(datatype.mask, datatype), type=datatype) if can_spill else shifted
            )
        if node.operator == Op.BIT_AND and isinstance(node.right, ir.Unary | ir.Binary):
            return replace(node, left=self._typed(node.left), right=self._on_bits(node.right, is_masked=True))
        return with_operands(node, map(self._typed, operands(node)))

    def _conversion(self, node: ir.Convert, wanted: IntType | None) -> ir.Expr:
        to, source, bounds = node.to, node.operand, bounds_of(node.operand)
        if isinstance(to, RealType):
            if isinstance(source, ir.Const):
                return ir.Const(rounded(float(source.value), to), source.name, type=to)
            value = self._typed(source)
            return (to == ir.REAL and value.type == ir.LREAL and as_single_operation(value)) or replace(
                _converted(value, to), overflow=node.overflow
            )
        if isinstance(to, BitsType):
            return _to_bits(self._typed(source), to, bounds)
        if not bounds.fits(to):
            assert isinstance(to, IntType)
            return replace(_converted(self._typed(source), to.whole), bounds=node.bounds)
        while (
            isinstance(source, ir.Convert)
            and isinstance(source.operand.type, IntType)
            and bounds_of(source.operand) == bounds
        ):
            source = source.operand
        if isinstance(source.type, IntType | EnumType):
            return self._typed(source, wanted)
        datatype = wanted if wanted and wanted.bits >= 16 and bounds.fits(wanted) else _narrowest(bounds, True)
        return _converted(self._typed(source), datatype or ir.LINT)


def _is_needless_remainder(node: ir.Expr) -> bool:
    """Says whether it is `a % n` with an `a` that is always below `n`, and not negative."""
    if not (isinstance(node, ir.Binary) and node.operator == Op.MODULO and isinstance(node.right, ir.Const | ir.Var)):
        return False
    return bounds_of(node.left).within(Interval(0, bounds_of(node.right).low - 1))


def _lifted_remainder(node: ir.Binary) -> ir.Expr | None:
    """`a % n` for a positive n as `(a + n) MOD n`, or as `(a MOD n + n) MOD n` if `a` can be below `-n`."""
    dividend, divisor, modulus = node.left, node.right, bounds_of(node.right)
    if not isinstance(divisor, ir.Const | ir.Var) or not modulus.within(Interval(1, 2**29)):
        return None
    if not bounds_of(dividend).within(Interval(-modulus.low, 2**30)):
        dividend = replace(node, operator=Op.REMAINDER, bounds=Interval(1 - modulus.high, modulus.high - 1))
    lifted = Interval(0, bounds_of(dividend).high + modulus.high)
    return replace(node, operator=Op.REMAINDER, left=ir.Binary(Op.ADD, dividend, divisor, type=ir.DINT, bounds=lifted))


def _to_bits(value: ir.Expr, to: BitsType, bounds: Interval) -> ir.Expr:
    """Converts in steps on which targets agree: each keeps the value, or keeps the width."""
    datatype = value.type
    if isinstance(value, ir.Convert) and value.operand.type == ir.BOOL:
        value = value.operand
    elif isinstance(datatype, IntType) and not bounds.fits(to) and datatype.bits != to.bits:
        width = max(datatype.bits, to.bits)
        value = _converted(
            value, next(each for each in INTEGERS.values() if (each.bits, each.signed) == (width, datatype.signed))
        )
        value = _converted(value, next(each for each in BIT_STRINGS.values() if each.bits == width))
    return replace(_converted(value, to), bounds=bounds if bounds.fits(to) else limits(to))
