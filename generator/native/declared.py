"""Decides which variables get the vendor's enumerations and TIME.

A field has such a type by its declaration alone, so no edit of the logic changes a pin. What the compiler has made an
INT gets an enumeration back if it is given nothing else. Each round types at least one more of those, so it ends.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator

from plcgen.datatypes import ArrayType, DataType, EnumType, IntType, element_of
from plcgen.frozen import replace
from plcgen.generator.ir import nodes as ir
from plcgen.generator.ir.names import EntryKey, Local, Name, NativeEnum
from plcgen.generator.ir.walk import expressions_of, statements
from plcgen.generator.targets.description import Dialect

_Slot = tuple[object, Name]  # a variable, after the key of its unit
_Source = tuple[ir.UnitKey, ir.Expr]  # a value, after the key of the unit that computes it


class NativeTypes:
    """Knows the native type of each variable that has one. That of an array is an array."""

    def __init__(self, units: ir.Units, dialect: Dialect) -> None:
        self._units, self._dialect = units, dialect
        self._types: dict[_Slot, DataType] = {}
        for key, unit in units.items():
            own = (each for each in unit.variables if each.section not in ("constant", "global", "external", "located"))
            declared = [(each.name, each.type) for each in own]
            if isinstance(key, EntryKey) and key.result and unit.result:
                declared.append((unit.result.name, key.result))
            self._types |= {(key, name): native for name, each in declared if (native := self._native(each))}
        self._constants = _constants_of({element_of(each) for each in self._types.values()})
        self._infer()

    def of_variable(self, owner: object, name: Name) -> DataType | None:
        return self._types.get((owner, name))

    def of(self, unit: ir.UnitKey, node: ir.Expr) -> DataType | None:
        match node:
            case ir.Const():
                return self._constants.get((node.name, node.value))
            case ir.Var():
                return self.of_variable(unit, node.name)
            case ir.Member():
                return self.of_variable(node.base.type, node.name)
            case ir.Index():
                return (array := self.of(unit, node.base)) and element_of(array)
            case ir.Call() if node.function in self._units and (result := self._units[node.function].result):
                return self.of_variable(node.function, result.name)
        return None

    def _native(self, datatype: DataType) -> DataType | None:
        match datatype:
            case ArrayType():
                return (element := self._native(datatype.element)) and replace(datatype, element=element)
            case EnumType() if self._dialect.has_numbered_enumerations:
                first_names = {value: name for name, value in reversed(datatype.members)}  # an alias is left out
                members = tuple((name, value) for name, value in datatype.members if first_names[value] == name)
                return NativeEnum(datatype.name, members, datatype.origin)
            case IntType(is_time=True):
                return self._dialect.time
        return None

    def _infer(self) -> None:
        sources: dict[_Slot, list[_Source]] = defaultdict(list)
        for key, unit in self._units.items():
            for slot, value in _stores(unit):
                sources[slot].append((key, value))
        references, numbers = set[_Slot](), set[_Slot]()
        for key, unit in (item for item in self._units.items() if item[1].category != "structure"):
            is_inner_function = unit.category == "function" and not isinstance(key, EntryKey)
            for each in unit.variables:
                if each.section == "in_out" or (is_inner_function and isinstance(each.type, ArrayType)):
                    references.add((key, each.name))
                elif each.type == ir.INT and (is_inner_function or each.section == "temp"):
                    numbers |= {(key, each.name)} if each.section != "constant" else set()
            if is_inner_function and unit.result and unit.result.type == ir.INT:
                numbers.add((key, unit.result.name))
        pending = [slot for slot in sources if slot in references or slot in numbers]
        for slot in references.intersection(pending):  # it must have the very type of what it stands for
            self._types.pop(slot, None)
        while True:
            for slot in pending:
                given, *others = {self.of(*source) for source in sources[slot]}
                if given and not others and (slot in references or isinstance(given, NativeEnum)):
                    self._types[slot] = given
            untyped = [slot for slot in pending if slot not in self._types]
            if len(untyped) == len(pending):
                return
            pending = untyped


def _constants_of(datatypes: set[DataType]) -> dict[tuple[str, float], NativeEnum]:
    """Gives the enumeration of each member, by the name and value that its constant has, unless two share both."""
    enumerations = (each for each in datatypes if isinstance(each, NativeEnum))
    found = [((f"{each.name}_{name}", value), each) for each in enumerations for name, value in each.members]
    counts = Counter(constant for constant, _ in found)
    return {constant: enumeration for constant, enumeration in found if counts[constant] == 1}


def _stores(unit: ir.Unit) -> Iterator[tuple[_Slot, ir.Expr]]:
    """Yields each value that the unit gives to one of its locals, or to a pin of what it calls."""
    for statement in statements(unit.body):
        match statement:
            case ir.Assign(target=ir.Var(name=Local() as name)):
                yield (unit.key, name), statement.value
            case ir.For():
                yield (unit.key, statement.variable.name), ir.TRUE  # a counter is no enumeration
            case ir.BlockCall():
                yield from (((statement.instance.type, pin), value) for pin, value in statement.inputs)
    for call in expressions_of(ir.Call, unit.body):
        yield from (((call.function, name), value) for name, value in call.arguments)
