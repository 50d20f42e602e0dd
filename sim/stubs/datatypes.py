"""Gives the annotation for a type of the existing code, and writes the structures and enumerations that it needs."""

from __future__ import annotations

import builtins
import keyword
import math
import re

import plcgen
from plcgen.datatypes import BIT_STRINGS, INTEGERS, LARGEST_REAL, REALS
from plcgen.declarations import MAX_ELEMENTS
from plcgen.frozen import replace
from plcgen.sim import datatypes as dt
from plcgen.sim import library
from plcgen.sim.checking.expressions import Scope
from plcgen.sim.checking.project import Project
from plcgen.sim.diagnostics import Refusal
from plcgen.sim.reading import syntax
from plcgen.sim.running.values import scalar_format
from plcgen.sim.stubs.python_text import Annotation, ClassText, Member, docstring, python_name, quoted
from plcgen.values import nest

ANY_LENGTH = "ANY_LENGTH"
_LONGEST_DIMENSION = 32767
_POINTERS = re.compile(r"VARIANT|ANY(_\w+)?|POINTER|PVOID|REMOTE|BLOCK_[FD][BC]|TIMER|COUNTER")
_ENUM_NAMES = {*dir(int), "name", "value", "mro"}
_CHARACTERS = {"CHAR": ("BYTE", "a character"), "WCHAR": ("WORD", "a character")}
# The number that each converts to differs between vendors, so these are only for SCL.
_SIEMENS_TIMES = {
    "LTIME": ("LINT", "nanoseconds"),
    "DATE": ("UINT", "days since 1990"),
    "TOD": ("UDINT", "milliseconds since midnight"),
}


class NotDeclarable(Exception):
    """A model has no type for this. The text says what it is, such as "a string"."""


class Types:
    """`classes` holds the text of each class, ahead of those that use it. `names` are the module's."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self.classes: list[str] = []
        self.names = {*plcgen.__all__, *dir(builtins), "Annotated", "Final", "IntEnum", "SOURCE", ANY_LENGTH}
        self._written: dict[object, Annotation] = {}
        self._open: set[int] = set()

    def new_name(self, wanted: str) -> str:
        self.names.add(name := python_name(wanted, self.names))
        return name

    def of_variable(self, variable: syntax.Variable, scope: Scope, owner: str, *, with_value: bool) -> Annotation:
        """Without a value, it starts as its type does. That keeps one class for each structure."""
        start = self._start(variable.type, variable.initial if with_value else None, scope)
        annotation = self._of(variable.type, start, scope, f"{owner}_{variable.name}")
        if start is None and with_value and variable.initial:
            raise NotDeclarable("of an initial value that cannot be worked out")
        return annotation

    def of_unit(self, unit: syntax.TypeDeclaration) -> Annotation:
        variable = syntax.Variable(unit.at, "", syntax.NamedType(unit.at, unit.name, quoted=True))
        return self.of_variable(variable, Scope(self._project), "", with_value=False)

    def _start(self, spec: syntax.TypeSpec, initial: syntax.Expression | None, scope: Scope) -> bytes | None:
        """Gives the bytes that a variable starts with, if the simulator can hold it."""
        declarations = self._project.declarations
        try:
            return declarations.start_value(spec, declarations.resolve(spec, scope), initial, scope)
        except Refusal:
            return None

    def _of(self, spec: syntax.TypeSpec, start: bytes | None, scope: Scope, hint: str) -> Annotation:
        try:
            match spec:
                case syntax.NamedType():
                    return self._named(spec, start, scope)
                case syntax.ArrayType():
                    return self._array(spec, start, scope, hint)
                case syntax.StructType():
                    return replace(self._structure(spec, start, scope, hint), is_nameless=True)
                case syntax.EnumType():
                    raise NotDeclarable("an enumeration without a name")
            raise NotDeclarable("a pointer")
        except Refusal as refusal:
            raise NotDeclarable(f"declared in a way that cannot be read: {refusal.message}") from None

    def _named(self, spec: syntax.NamedType, start: bytes | None, scope: Scope) -> Annotation:
        key, dialect = spec.name.upper(), self._project.dialect
        own = None if spec.at.source.is_library else self._project.units.get(key)
        if dialect.elementary(key) and not (isinstance(own, syntax.TypeDeclaration) and spec.quoted):
            return _elementary(self._project.declarations.resolve(spec, scope), start, dialect.reads_scl)
        unit = own or library.find(key, dialect)
        if key == "S5TIME":
            raise NotDeclarable("a date or time other than TIME")
        if unit is None:
            raise NotDeclarable("a pointer" if _POINTERS.fullmatch(key) else "of a type that is not in these files")
        if isinstance(unit, syntax.Unreadable):
            raise unit.refusal
        if not isinstance(unit, syntax.TypeDeclaration):
            raise NotDeclarable("an instance of a block")
        if id(unit) in self._open:
            raise NotDeclarable("of a type that contains itself")
        self._open.add(id(unit))
        try:
            return self._declared(unit, start)
        finally:
            self._open.remove(id(unit))

    def _declared(self, unit: syntax.TypeDeclaration, start: bytes | None) -> Annotation:
        scope, own_type = Scope(self._project), f"type={quoted(unit.name)}"
        match unit.type:
            case syntax.StructType():
                annotation = self._structure(unit.type, start, scope, unit.name)
                return annotation if annotation.base == unit.name else replace(annotation, native=(own_type,))
            case syntax.EnumType():
                return replace(self._enumeration(unit, unit.type, start), native=(own_type,))
            case syntax.ArrayType():
                annotation = self._array(unit.type, start, scope, unit.name)
                return replace(annotation, native=(own_type, *annotation.native), is_nameless=False)
        return self._of(unit.type, start, scope, unit.name)

    def _array(self, spec: syntax.ArrayType, start: bytes | None, scope: Scope, hint: str) -> Annotation:
        limit = scope.integer_constant
        bounds = [(limit(each.low), limit(each.high)) if each else None for each in spec.dimensions]
        shape = [high - low + 1 for low, high in filter(None, bounds)]
        if len(bounds) > 3 or math.prod(shape) > MAX_ELEMENTS or not all(0 < n <= _LONGEST_DIMENSION for n in shape):
            raise NotDeclarable("an array that is larger than a model's can be")
        usual = self._start(spec.element, None, scope)
        element = self._of(spec.element, usual, scope, hint)
        if element.base.startswith("Array["):
            raise NotDeclarable("an array of arrays")
        arguments = [str(each[1] - each[0] + 1) if each else ANY_LENGTH for each in bounds]
        if element.is_single and start and usual and all(bounds):
            parts = [start[at : at + len(usual)] for at in range(0, len(start), len(usual))]
            values = {part: self._of(spec.element, part, scope, hint).default for part in set(parts)}
            arguments += _initial([values[part] for part in parts], shape, element)
        elif start and usual and all(bounds) and start != usual * math.prod(shape):
            raise NotDeclarable("an array of structures with initial values of its own")
        firsts = [each[0] if each else 0 for each in bounds]
        native = (f"first={firsts[0] if len(set(firsts)) == 1 else tuple(firsts)}",) if any(firsts) else ()
        default = f"Array({', '.join(arguments)})"
        return Annotation(f"Array[{element}]", (), native, default, element.note, False, element.is_nameless)

    def members_of(self, spec: syntax.StructType) -> list[syntax.Variable]:
        """Lists the members of a structure, those that it inherits first."""
        members, seen = list(spec.fields), set()
        while isinstance(spec.base, syntax.NamedType) and spec.base.name.upper() not in seen:
            seen.add(key := spec.base.name.upper())
            if isinstance(base := getattr(self._project.units.get(key), "type", None), syntax.StructType):
                members, spec = [*base.fields, *members], base
        return members

    def _structure(self, spec: syntax.StructType, start: bytes | None, scope: Scope, name: str) -> Annotation:
        if spec.is_union:
            raise NotDeclarable("a union")
        if (id(spec), start) in self._written:
            return self._written[id(spec), start]
        record = self._project.declarations.resolve(spec, scope) if start is not None else None
        text = ClassText("", f"{name}, from {spec.at.source.name}.")
        for variable in self.members_of(spec):
            try:
                if start is not None and isinstance(record, dt.Record):
                    own = _bytes_of(record.fields[variable.name.upper()], start)
                    annotation = self._of(variable.type, own, scope, f"{name}_{variable.name}")
                else:
                    annotation = self.of_variable(variable, scope, name, with_value=True)
                text.members.append(Member(variable.name, annotation, doc=doc_of(variable)))
            except NotDeclarable as cause:
                text.left_out.append(f"{variable.name} is {cause}.")
        if not text.members:
            raise NotDeclarable("a structure with nothing that a model can hold")
        text.members.sort(key=lambda each: bool(each.annotation.default))  # as mypy wants them
        own_name = self.new_name(name)
        self.classes.append("\n".join(replace(text, heading=f"{own_name}(Struct)").lines(["self"])))
        return self._written.setdefault((id(spec), start), Annotation(own_name, is_single=False))

    def _enumeration(self, unit: syntax.TypeDeclaration, spec: syntax.EnumType, start: bytes | None) -> Annotation:
        datatype = self._project.declarations.declared_type(unit, unit.at)[0]
        assert isinstance(datatype, dt.Elementary)
        # Members are matched by name, in which ST ignores the case.
        names = [name.upper() if keyword.iskeyword(name) or name in _ENUM_NAMES else name for name, _ in spec.members]
        if not all(re.fullmatch(r"[A-Za-z]\w*", name, re.ASCII) for name in names):
            raise NotDeclarable("an enumeration with a member that Python cannot name")
        values = [datatype.members[name.upper()] for name in names]
        if id(spec) not in self._written:
            numbers = values if all(map(dt.INT.holds, values)) else range(len(values))
            self._written[id(spec)] = Annotation(own_name := self.new_name(unit.name))
            heading = [f"class {own_name}(IntEnum):", docstring(f"{unit.name}, from {unit.at.source.name}."), ""]
            self.classes.append("\n".join([*heading, *map("    {} = {}".format, names, numbers)]))
        annotation, value = self._written[id(spec)], scalar_format(datatype).unpack(start)[0] if start else values[0]
        if value not in values or value == values[0]:
            return annotation
        return replace(annotation, default=f"{annotation.base}.{names[values.index(value)]}")


def doc_of(variable: syntax.Variable) -> str:
    """Gives the comment at the end of a declaration's line."""
    source = variable.at.source
    found = re.search(r";\s*(?://(.*)|\(\*(.*?)\*\))", "" if source.is_xml else source.quote(variable.at.line))
    return (found[1] or found[2] or "").strip() if found else ""


def _bytes_of(member: dt.Field, start: bytes) -> bytes:
    if member.bit is not None:
        return bytes([start[member.offset] >> member.bit & 1])
    return start[member.offset : member.offset + member.type.size]


def _initial(values: list[str], shape: list[int], element: Annotation) -> list[str]:
    """Gives the `initial` of an array. An empty text among the values stands for the type's own."""
    if len(set(values)) == 1:
        return [f"initial={values[0]}"] if values[0] else []
    usual = (
        "False" if element.base == "BOOL" else "0" if element.base in plcgen.__all__ else f"next(iter({element.base}))"
    )
    return ["initial=" + str(nest([value or usual for value in values], shape)).replace("'", "")]


def _elementary(datatype: dt.DataType, start: bytes | None, is_siemens: bool) -> Annotation:
    if not isinstance(datatype, dt.Elementary):
        raise NotDeclarable("a string")
    value, whole = scalar_format(datatype).unpack(start)[0] if start else 0, datatype.base or datatype
    name = "TOD" if whole is dt.TOD else whole.name
    if converted := (_CHARACTERS | (_SIEMENS_TIMES if is_siemens else {})).get(name):
        days = max(value // dt.DAY_MS - 7305, 0)  # the simulator counts milliseconds since 1970
        annotation = _number(converted[0], days if name == "DATE" else value)
        return replace(annotation, native=(f'type="{name}"',), note=converted[1])
    if name == "TIME":
        return _number(name, min(max(value * datatype.tick_ns // dt.MILLISECOND_NS, 0), dt.DINT.high))
    if name not in (*INTEGERS, *BIT_STRINGS, *REALS, "BOOL"):
        raise NotDeclarable("a date or time other than TIME")
    if datatype.base and name in INTEGERS:
        limits = (f"range({datatype.low}, {datatype.high + 1})",)
        return Annotation(name, limits, default=str(value) if datatype.holds(value) else "")
    return _number(name, value)


def _number(name: str, value: float) -> Annotation:
    if name in REALS and value and not 1.2e-38 <= abs(value) <= LARGEST_REAL[32]:
        raise NotDeclarable("of an initial value that not every target can declare")
    if name in REALS:
        return Annotation(name, default=repr(REALS[name].shortest(value)) if value else "")
    written = "True" if name == "BOOL" else f"{name}({int(value):#x})" if name in BIT_STRINGS else str(value)
    return Annotation(name, default=written if value else "")
