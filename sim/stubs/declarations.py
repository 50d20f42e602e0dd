"""Writes the declaration of each block, function and global variable in a project, and notes what it leaves out."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass

from plcgen.externs import Extern
from plcgen.frozen import replace
from plcgen.sim.checking.expressions import Scope
from plcgen.sim.checking.project import Project
from plcgen.sim.checking.tree import Routine
from plcgen.sim.datatypes import Record
from plcgen.sim.diagnostics import Code, Position
from plcgen.sim.reading import syntax
from plcgen.sim.stubs.datatypes import NotDeclarable, Types, doc_of
from plcgen.sim.stubs.python_text import Annotation, ClassText, Member, comment, docstring, quoted, with_names

_ROLES = {"input": "In", "output": "Out", "in_out": "InOut"}
_RESERVED = {*dir(Extern), "self"}


@dataclass(frozen=True)
class Declared:
    """`form` is "block", "function" or "global". `left_out` counts the pins that a model cannot reach."""

    form: str
    name: str
    python_name: str
    at: Position
    left_out: int = 0


@dataclass(frozen=True)
class Omission:
    """Says that `part` of `name` is `cause`, and so is not declared. If `is_whole`, neither is `name` itself."""

    at: Position
    name: str
    part: str
    cause: str
    is_whole: bool
    is_callable: bool = False  # a block or function, and no type or variable

    def __str__(self) -> str:
        if self.is_whole:
            return f"{self.name} is left out: {self.part or 'it'} is {self.cause}"
        return f"{self.name} is declared without {self.part}, which is {self.cause}"


class _Required(Exception):
    """A part cannot be declared, and a call cannot do without it."""

    def __init__(self, variable: syntax.Variable, cause: object) -> None:
        self.variable, self.cause = variable, str(cause)


class Declarations:
    """`extra` holds more arguments for every declaration."""

    def __init__(self, project: Project, extra: tuple[str, ...]) -> None:
        self._project, self._extra = project, extra
        self.types = Types(project)
        self.texts: list[str] = []
        self.declared: list[Declared] = []
        self.omissions: list[Omission] = []

    def add(self, unit: syntax.Unit) -> None:
        match unit:
            case syntax.Unreadable(keyword="FUNCTION" | "FUNCTION_BLOCK") if unit.refusal.code == Code.UNSUPPORTED:
                cause = f"written with {unit.refusal.message.partition('does not run ')[2].partition(' (')[0]}"
                self.omissions.append(Omission(unit.refusal.at, unit.name, "", cause, is_whole=True, is_callable=True))
            case syntax.Pou(keyword="FUNCTION" | "FUNCTION_BLOCK"):
                try:
                    self._pou(unit)
                except _Required as required:
                    part = required.variable
                    self.omissions.append(
                        Omission(part.at, unit.name, part.name, required.cause, is_whole=True, is_callable=True)
                    )
            case syntax.TypeDeclaration(type=syntax.StructType() | syntax.EnumType()):
                try:
                    self.types.of_unit(unit)
                except NotDeclarable as cause:
                    self.omissions.append(Omission(unit.at, unit.name, "", str(cause), is_whole=True))
            case syntax.DataBlock():
                named = self._project.units.get(getattr(unit.type, "name", "").upper())
                if isinstance(spec := getattr(named, "type", unit.type), syntax.StructType):
                    self._globals(unit.name, self.types.members_of(spec))
            case syntax.GlobalList():
                self._globals(unit.name if unit.at.source.is_xml else "", unit.variables)
            case syntax.Configuration():
                self._globals("", unit.variables)

    def _pou(self, pou: syntax.Pou) -> None:
        pou = replace(pou, variables=self._with_inherited(pou))
        own = {variable.name.upper(): variable for variable in pou.variables}
        scope = Scope(self._project, Routine(pou.name, pou, pou.read_body, Record(pou.name), own))
        text, omissions = ClassText("", f"{pou.name}, from {pou.at.source.name}."), []
        is_function = pou.keyword == "FUNCTION"
        for variable in (each for each in pou.variables if each.section in _ROLES):
            is_required = is_function or variable.section == "in_out"
            try:
                annotation = self._pin(variable, scope, pou.name, is_required=is_required)
                text.members.append(Member(variable.name, annotation, _ROLES[variable.section], doc_of(variable)))
            except NotDeclarable as cause:
                if is_required:
                    raise _Required(variable, cause) from None
                text.left_out.append(f"{variable.name} is {cause}.")
                omissions.append(Omission(variable.at, pou.name, variable.name, str(cause), is_whole=False))
        result = None
        if pou.result:
            returned = syntax.Variable(pou.at, "result", pou.result, section="output")
            try:
                result = self._pin(returned, scope, pou.name, is_required=True)
            except NotDeclarable as cause:
                raise _Required(replace(returned, name="its result"), cause) from None

        name = self.types.new_name(pou.name)
        arguments = [*[f"name={quoted(pou.name)}"] * (name != pou.name), *self._extra]
        takes_values = all(each.role == "In" and each.annotation.is_single for each in text.members)
        if is_plain := is_function and takes_values and (result is None or result.is_single):
            lines = _function(name, arguments, text, result)
        else:
            text.heading = f"{name}({', '.join(['ExternFunction' if is_function else 'Extern', *arguments])})"
            reserved = _RESERVED | {"result"} if is_function else _RESERVED
            lines = text.lines(reserved, [Member("result", result, "Out")] if result else [])
        self.texts.append("\n".join(lines).rstrip())
        self.declared.append(Declared("function" if is_plain else "block", pou.name, name, pou.at, len(omissions)))
        self.omissions += omissions

    def _with_inherited(self, pou: syntax.Pou) -> list[syntax.Variable]:
        lineage = [pou]
        while lineage[0].extends:
            name = lineage[0].extends[0]
            base = self._project.units.get(name.name.upper())
            if not isinstance(base, syntax.Pou) or any(base is each for each in lineage):
                raise _Required(syntax.Variable(name.at, "its base", name), NotDeclarable("not in these files"))
            lineage.insert(0, base)
        return [variable for each in lineage for variable in each.variables]

    def _pin(self, variable: syntax.Variable, scope: Scope, owner: str, *, is_required: bool) -> Annotation:
        """A pin that `is_required` is passed in a variable of the build's, which needs its type's name."""
        annotation = self.types.of_variable(variable, scope, owner, with_value=variable.section == "input")
        if is_required and annotation.is_nameless:
            raise NotDeclarable("a structure without a name")
        if variable.section == "output" and variable.initial and annotation.is_single:
            return self.types.of_variable(variable, scope, owner, with_value=True)
        return annotation

    def _globals(self, holder: str, variables: list[syntax.Variable]) -> None:
        lines = []
        for variable in variables:
            parts = [*filter(None, [holder]), variable.name]
            try:
                if any("." in part for part in parts):
                    raise NotDeclarable("named with a dot")
                annotation = self.types.of_variable(variable, Scope(self._project), holder, with_value=False)
            except NotDeclarable as cause:
                self.omissions.append(Omission(variable.at, ".".join(parts), "", str(cause), is_whole=True))
                continue
            name, bound = self.types.new_name("_".join(parts)), ", ".join([quoted(".".join(parts)), *self._extra])
            size = re.fullmatch(r"Array\((\d+)\)", annotation.default)
            extras = (*annotation.extras, f"Global({bound})", *([f"Size({size[1]})"] if size else []))
            value = (
                "" if size or annotation.is_single else annotation.default and f"give the field = {annotation.default}"
            )
            notes = "; ".join(filter(None, [doc_of(variable), annotation.note, value]))
            lines.append(f"{name} = {replace(annotation, extras=extras)}" + (notes and f"  {comment(notes)}"))
            self.declared.append(Declared("global", ".".join(parts), name, variable.at))
        self.texts += ["\n".join(lines)] if lines else []


def _function(name: str, arguments: list[str], text: ClassText, result: Annotation | None) -> Iterator[str]:
    yield f"@extern({', '.join(arguments)})"
    yield f"def {name}("
    for own_name, each in with_names(text.members, ()):
        notes = "; ".join(filter(None, [each.doc, each.annotation.note]))
        yield f"    {own_name}: {each.annotation}," + (notes and f"  {comment(notes)}")
    yield f") -> {result}:"
    yield docstring(text.doc)
    if result:
        yield "    raise NotImplementedError"
