"""Inlines the functions that cannot stay functions, and gives each call that changes a field a statement of its own.

    total = total + bump()      ->      %value = total
                                        %bump = bump()
                                        total = %value + %bump

An operand that Python reads before the call is copied first, so the order of evaluation is kept. Afterwards no
expression changes anything, which the analysis relies on. It ends because the front end refuses recursion.
"""

from __future__ import annotations

from collections import Counter

from plcgen.datatypes import BlockType, TextType, element_of
from plcgen.frozen import replace
from plcgen.generator.diagnostics import Code, Problems, Refusal
from plcgen.generator.ir import nodes as ir
from plcgen.generator.ir.build import code_in, may_fault
from plcgen.generator.ir.effects import Effects
from plcgen.generator.ir.names import EnclosedKey, FunctionKey, ListType, ResultsKey
from plcgen.generator.ir.overlap import Path, any_overlap, path_of
from plcgen.generator.ir.walk import (
    expressions,
    expressions_of,
    operands,
    rewrite_expressions,
    statements,
    with_operands,
)
from plcgen.generator.lowering.hoisting import Hoister

MOST_COPIED = 100_000


def inline_functions(units: ir.Units, problems: Problems) -> ir.Units:
    inlined = _inlined_functions(units)
    _check_growth(units, inlined, problems)
    done: ir.Units = {}
    inliner = _Inliner(done, inlined)
    for key, unit in units.items():
        done[key] = replace(unit, body=inliner.body(unit.body))
    return done


def _inlined_functions(units: ir.Units) -> set[ir.UnitKey]:
    """A function is inlined if it takes or gives a reference, uses a block or a list, or is a method with one call."""
    calls = Counter(call.function for unit in units.values() for call in expressions_of(ir.Call, unit.body))
    inlined: set[ir.UnitKey] = set()
    using_blocks: set[ir.UnitKey] = set()
    for key, unit in units.items():
        if not isinstance(key, FunctionKey):
            continue
        names_a_block = any(isinstance(element_of(node.type), BlockType) for node in expressions(unit.body))
        if names_a_block or any(call.function in using_blocks for call in expressions_of(ir.Call, unit.body)):
            using_blocks.add(key)
        takes_reference = any(variable.section == "in_out" for variable in unit.variables)
        has_list = any(isinstance(node.type, ListType) for node in expressions(unit.body))
        is_never_printed = isinstance(key, EnclosedKey | ResultsKey)
        if takes_reference or has_list or is_never_printed or key in using_blocks or (unit.owner and calls[key] == 1):
            inlined.add(key)
    return inlined


def _check_growth(units: ir.Units, inlined: set[ir.UnitKey], problems: Problems) -> None:
    """Works out each unit's size after inlining without making it, since each level of calls can double it."""
    sizes: dict[ir.UnitKey, int] = {}
    seen: set[ir.UnitKey] = set()
    copied = 0
    for key, unit in units.items():
        sizes[key] = sum(1 for _ in expressions(unit.body)) + sum(1 for _ in statements(unit.body))
        for call in (call for call in expressions_of(ir.Call, unit.body) if call.function in inlined):
            sizes[key] += sizes[call.function]
            copied += sizes[call.function] * (call.function in seen)  # the first copy replaces the function
            seen.add(call.function)
            if copied > MOST_COPIED:
                message = f"inlining {call.function.text}() here makes copies of more than {MOST_COPIED:,} operations"
                remedy = (
                    "A function that takes a structure, array or block is copied into each call. Call it in a loop."
                )
                problems.add(Refusal(Code.LIMIT, message, remedy), call.position or unit.position)
                problems.raise_if_any()


def sole_expression(unit: ir.Unit) -> ir.Expr | None:
    """What a function returns, if that is all it does."""
    match code_in(unit.body):
        case (ir.Assign(target=target, value=value), ir.Jump()) if target == unit.result:
            return value
    return None


class _Inliner(Hoister):
    def __init__(self, units: ir.Units, inlined: set[ir.UnitKey]) -> None:
        super().__init__()
        self._units = units
        self._to_inline = inlined
        self._effects = Effects(units)

    def is_disturbed(self, value: ir.Expr, later: ir.Body) -> bool:
        return may_fault(value) or any_overlap(self._effects.reads(value), self._effects.writes(later))

    def statement(self, statement: ir.Statement, out: list[ir.Statement]) -> None:
        match statement:
            case ir.Evaluate(value=ir.Call() as call) | ir.Assign(value=ir.Call() as call, target=ir.Var()):
                self._at = statement.position
                call_done = with_operands(call, self.in_order(operands(call), out))
                assert isinstance(call_done, ir.Call)
                value = self._inlined(call_done, out) if call.function in self._to_inline else call_done
                out.append(replace(statement, value=value))
            case _:
                super().statement(statement, out)

    def hoist(self, node: ir.Expr, out: list[ir.Statement]) -> ir.Expr:
        if not isinstance(node, ir.Call):
            return node
        if node.function in self._to_inline:
            return self._inlined(node, out)
        return self.held(node, self._units[node.function].name, out) if self._effects.call_writes(node) else node

    def _inlined(self, call: ir.Call, out: list[ir.Statement]) -> ir.Expr:
        unit, at = self._units[call.function], self._at
        types = {variable.name: variable.type for variable in unit.variables}
        written = self._effects.call_writes(call)
        values = {
            name: self._argument(ir.new_local(name, types[name]), value, written, out) for name, value in call.arguments
        }

        def renamed(node: ir.Expr) -> ir.Expr:
            if not (isinstance(node, ir.Var) and node.is_local):
                return node
            if node.name not in values:
                values[node.name] = ir.new_local(node.name, node.type)
            value = values[node.name]
            return value if isinstance(node.type, ir.SCALARS) else replace(value, type=node.type)

        result: ir.Expr = renamed(unit.result) if unit.result else ir.TRUE
        body = rewrite_expressions(unit.body, renamed)
        if (
            isinstance(result, ir.Var)
            and not written
            and (value := sole_expression(replace(unit, body=body, result=result)))
        ):
            return value
        match body[-2:]:
            case (ir.Assign(target=target, value=ir.Var(is_local=True) as local), ir.Jump()) if target == result:
                if result not in expressions(body[:-2]):  # the only return
                    body, result = body[:-2], local
        if isinstance(unit.key, EnclosedKey):
            out += [ir.Comment(unit.doc), ir.Region(unit.name, body, position=at)]
            return result
        out += [ir.Fold(f"{unit.name}(), inlined", unit.name), *map(ir.Comment, filter(None, unit.doc.splitlines()))]
        out += [ir.Region(unit.name, body, position=at), ir.Fold("", unit.name)]
        return result

    def _argument(self, parameter: ir.Var, value: ir.Expr, written: set[Path], out: list[ir.Statement]) -> ir.Expr:
        """What stands for the parameter in the inlined body."""
        if isinstance(value.type, TextType) and any_overlap([path_of(value)], written):
            return self.copied(value, parameter.name, out)
        if isinstance(value, ir.Member | ir.Index) and not isinstance(value.type, ir.SCALARS):
            parts = [self._argument(self.local_for(part, "index"), part, written, out) for part in operands(value)]
            return with_operands(value, parts)
        is_stable = isinstance(value, ir.Const | ir.Var) and not any_overlap(self._effects.reads(value), written)
        if is_stable or not isinstance(value.type, ir.SCALARS):
            return value
        out.append(ir.Assign(parameter, value, position=self._at))
        return parameter
