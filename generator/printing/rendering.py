"""Hands the units to the templates, and finds out on which line of a file each statement has landed."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import jinja2
from msgspec import Struct

from plcgen import templates
from plcgen.datatypes import (
    ArrayType,
    BlockType,
    DataType,
    EnumType,
    GridType,
    IntType,
    RealType,
    StructType,
    TextType,
    describe,
    describe_limits,
    element_of,
)
from plcgen.declarations import is_declarable
from plcgen.errors import counted
from plcgen.frozen import replace
from plcgen.generator.ir.build import machine_type
from plcgen.generator.ir.names import (
    Added,
    ExistingArray,
    ExistingScalar,
    ExistingType,
    NativeEnum,
    NativeString,
    VendorType,
)
from plcgen.generator.ir.nodes import SCALARS, Comment, Position, Section, Snippet, Statement, Unit, Variable
from plcgen.generator.lowering.layout import declared_as
from plcgen.generator.printing import literals
from plcgen.generator.printing.names import Names
from plcgen.generator.printing.structured_text import Printer
from plcgen.generator.printing.template_cache import TemplateCache
from plcgen.generator.targets.description import Dialect, File, Syntax

if TYPE_CHECKING:
    from plcgen.generator.diagrams.layout import Diagram

# Private-use characters: users' text has been cleared of them.
_MARK = re.compile("\ue000(\\d+)\ue001")
_SECTIONS: tuple[Section, ...] = ("input", "output", "in_out", "external", "located", "static", "temp", "constant")


def _guid(text: str) -> str:
    """Derives it from the text, so that builds repeat."""
    import uuid

    return f"{{{uuid.uuid5(uuid.NAMESPACE_URL, f'plcgen:{text}')}}}"


@cache
def environment(*, escapes: bool) -> jinja2.Environment:
    """XML, SVG and HTML need one that `escapes`. A template's name has no say in it."""
    made = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(templates.__file__).parent),
        autoescape=escapes,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        auto_reload=False,
        bytecode_cache=TemplateCache(),
    )
    made.filters["line_comment"] = partial(literals.comment, line_comments=True)
    made.filters["block_comment"] = partial(literals.comment, line_comments=False)
    made.filters["plain"] = lambda text: type(text)(literals.plain_text(text))  # what is escaped stays so
    made.filters["markdown"] = lambda text: re.sub(r"([\\`*<>|\[\]&])", r"\\\1", " ".join(text.split()))
    made.filters["describe"] = describe
    made.filters["cdata"] = lambda text: f"<![CDATA[{text.rstrip().replace(']]>', ']]]]><![CDATA[>')}]]>"
    made.filters["guid"] = _guid
    return made


class TypeView(Struct, frozen=True):
    """`shape` is empty unless it is an array. `origin` is "elementary", "vendor", "system" or "own".

    The type of existing code counts as "own", or as "system" if the vendor supplies it.
    """

    name: str
    origin: str
    shape: tuple[int, ...] = ()
    firsts: tuple[int, ...] = ()
    length: int = 0  # of a STRING

    @property
    def bounds(self) -> list[tuple[int, int]]:
        firsts = self.firsts or (0,) * len(self.shape)
        return [(first, first + length - 1) for first, length in zip(firsts, self.shape, strict=True)]


class VariableView(Struct, frozen=True):
    """`initial` holds a count and a literal for each run of equal values.

    A structure or block that is declared with values has `members`: its fields, or its inputs, each with its own.
    """

    name: str
    type: TypeView
    initial: list[tuple[int, str]]
    doc: str
    address: str
    attributes: dict[str, str]
    members: tuple[VariableView, ...] = ()


class SectionView(Struct, frozen=True):
    name: Section
    retained: bool
    variables: list[VariableView]
    persistent: bool


class UnitView(Struct, frozen=True):
    name: str
    category: str
    doc: list[str]
    result: TypeView | None
    sections: list[SectionView]
    body: list[str]
    diagram: Diagram | None = None


class Renderer:
    def __init__(self, names: Names, dialect: Dialect) -> None:
        self._names = names
        self._dialect = dialect
        self._statements: list[Statement] = []

    def with_names(self, names: Names) -> Renderer:
        """Gives a renderer of other units, whose views can go into this one's files."""
        other = Renderer(names, self._dialect)
        other._statements = self._statements
        return other

    def files(
        self, path: str, file: File, units: list[UnitView], **context: Any
    ) -> Iterator[tuple[str, str, dict[int, Statement]]]:
        """Yields the path of each file that this description stands for, and what `file` returns for it."""
        if not file.one_for_each:
            yield path, *self.file(file, units=units, **context)
        for unit in (each for each in units if each.category in file.one_for_each):
            yield path.replace("*", unit.name), *self.file(file, units=[unit], **context)

    def file(self, file: File, **context: Any) -> tuple[str, dict[int, Statement]]:
        """The text, and the statement on each of its lines that has one."""
        template = environment(escapes=file.syntax in (Syntax.XML, Syntax.PLCOPEN_XML)).get_template(file.template)
        text = template.render(file=file, mark=self._mark, **context)
        marks = ((number, _MARK.search(line)) for number, line in enumerate(text.split("\n"), start=1))
        return _MARK.sub("", text), {number: self._statements[int(mark[1])] for number, mark in marks if mark}

    def _mark(self, at: Position | None) -> str:
        """Ties the line of a diagram's element to a line of the model."""
        self._statements.append(Comment("", position=at))
        return f"\ue000{len(self._statements) - 1}\ue001"

    def view(self, unit: Unit, diagram: Diagram | None = None) -> UnitView:
        if diagram:
            return replace(self.view(replace(unit, body=())), diagram=diagram)
        sections = []
        for name, retained in ((name, retained) for name in _SECTIONS for retained in (False, True)):
            if members := [each for each in unit.variables if (each.section, each.retained) == (name, retained)]:
                views = [self._variable(unit, each) for each in members]
                has_retain = self._dialect.has_retain
                persistent = all(each.persistent for each in members) if has_retain else retained
                sections.append(SectionView(name, retained and has_retain, views, persistent))
        body, printer = [], Printer(unit, self._names, self._dialect, _snippet)
        for line in [] if unit.category == "structure" else printer.whole_body(unit.body):
            body.append(line.text + (f"\ue000{len(self._statements)}\ue001" if line.statement else ""))
            self._statements += [line.statement] if line.statement else []
        result = self._type(unit.result.type) if unit.result else None
        doc = [literals.plain_text(line) for line in unit.doc.splitlines()]
        category = "enumeration" if isinstance(unit.key, NativeEnum) else unit.category
        return UnitView(self._names.unit(unit.key), category, doc, result, sections, body)

    def _variable(self, unit: Unit, variable: Variable) -> VariableView:
        initial, members = self._runs(variable), self._members(variable)
        meaning = _meaning(variable.type) if variable.section != "constant" else ""
        notes = [variable.doc.removesuffix(".") if meaning else variable.doc, meaning]
        name, doc = self._names.variable(unit.key, variable.name), literals.plain_text("; ".join(filter(None, notes)))
        attributes = self._dialect.access_attributes.get(variable.access, {})
        address = self._dialect.declared_at(variable.address)
        return VariableView(name, self._type(variable.type), initial, doc, address, attributes, members)

    def _runs(self, variable: Variable, *, even_zero: bool = False) -> list[tuple[int, str]]:
        values = literals.initial_literals(variable, even_zero=even_zero)
        if isinstance(enumeration := element_of(variable.type), NativeEnum):
            values = [self._names.member(enumeration, int(each)) for each in values]
        return literals.runs(values) if self._dialect.has_repeat_counts else [(1, text) for text in values]

    def _members(self, variable: Variable) -> tuple[VariableView, ...]:
        owner, given = variable.type, variable.initial
        if not isinstance(owner, StructType | BlockType) or not isinstance(given, dict) or variable.section == "in_out":
            return ()
        views = []
        for field in (each for each in owner.fields if isinstance(owner, StructType) or each.direction == "in"):
            member = Variable(field.name, self._names.type_of(owner, field.name), "static", given.get(field.name))
            is_given = field.name in given and is_declarable(field.type)
            initial = self._runs(member, even_zero=True) if is_given else []
            name = self._names.variable(owner, field.name)
            views.append(VariableView(name, self._type(member.type), initial, "", "", {}, self._members(member)))
        return tuple(views) if any(each.initial or each.members for each in views) else ()

    def _type(self, datatype: DataType) -> TypeView:
        if isinstance(datatype, ExistingArray):
            if datatype.type_name:
                return TypeView(datatype.type_name, "own")
            return replace(self._type(datatype.element), shape=datatype.shape, firsts=datatype.firsts)
        if isinstance(datatype, NativeString):
            return TypeView("STRING", "elementary", length=datatype.size)
        datatype = declared_as(datatype, self._dialect)
        scalar, shape = (datatype.element, datatype.shape) if isinstance(datatype, ArrayType) else (datatype, ())
        if isinstance(scalar, ExistingType) or (isinstance(scalar, ExistingScalar) and scalar.is_enumeration):
            return TypeView(
                scalar.name, "system" if scalar.name.upper() in self._dialect.system_types else "own", shape
            )
        if isinstance(scalar, BlockType | StructType | TextType | NativeEnum):
            name = self._names.unit(scalar)
            return TypeView(
                name,
                "elementary" if name in ("TIME", "DTL") else "vendor" if isinstance(scalar, VendorType) else "own",
                shape,
            )
        scalar = machine_type(scalar)
        assert isinstance(scalar, SCALARS)
        return TypeView(scalar.name, "elementary", shape)


def _meaning(datatype: DataType) -> str:
    """What the declared type does not show: a range, a unit, an enumeration, the packing of a grid or of text."""
    scalar = datatype.element if isinstance(datatype, ArrayType) else datatype
    if isinstance(scalar, NativeEnum):
        return ""
    if isinstance(scalar, EnumType):
        return ", ".join(f"{value} {name}" for name, value in scalar.members)
    if isinstance(scalar, IntType | RealType):
        return " ".join(filter(None, [describe_limits(scalar) if scalar.ranged else "", scalar.unit]))
    if isinstance(datatype, GridType):
        offset = (
            f", each as value {'+' if datatype.offset < 0 else '-'} {abs(datatype.offset)}" if datatype.offset else ""
        )
        return (
            f"{datatype.rows} x {datatype.columns} cells of {counted(datatype.cell_bits, 'bit')}, from bit 0 up{offset}"
        )
    return "UTF-8" if isinstance(datatype, TextType) else ""


def _snippet(snippet: Snippet, printer: Printer) -> str:
    def added(text: str) -> str:
        return printer.variable(Added(text))

    template = environment(escapes=False).get_template(snippet.template)
    return template.render(dict(snippet.values), variable=printer.variable, added=added)
