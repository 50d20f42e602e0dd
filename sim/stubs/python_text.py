"""Spells names, comments and class bodies as Python, whatever the existing code calls things."""

from __future__ import annotations

import json
import keyword
import re
import unicodedata
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import count

from plcgen.frozen import replace


def python_name(name: str, taken: Collection[str]) -> str:
    """Gives the name itself where Python allows it, and else the nearest one that is not taken."""
    letters = unicodedata.normalize("NFKC", name)
    stem = re.sub("_{2,}", "_", "".join(c if f"x{c}".isidentifier() else "_" for c in letters)).strip("_")
    stem = stem if stem[:1].isidentifier() else f"n{stem}"
    candidates = (stem + (f"_{number}" if number > 1 else "_" * number) for number in count())
    return next(each for each in candidates if each not in taken and not keyword.iskeyword(each))


def quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=not text.isprintable())


def comment(text: str) -> str:
    """Gives one line of comment, which no tool takes for a directive."""
    line = " ".join("".join(c if c.isprintable() else " " for c in text).split())
    return "# " + re.sub(r"(?i)\b(type|mypy|pyright|ruff|fmt|coding)(?=[:=])", r"\1 ", line)


@dataclass(frozen=True)
class Annotation:
    """A type as a model writes it. `native` has the arguments of its `Native`, and `default` is the field's value."""

    base: str
    extras: tuple[str, ...] = ()
    native: tuple[str, ...] = ()
    default: str = ""
    note: str = ""
    is_single: bool = True
    is_nameless: bool = False  # it has a structure without a name, of which no variable can be declared elsewhere

    def __str__(self) -> str:
        extras = [*self.extras, *([f"Native({', '.join(self.native)})"] if self.native else [])]
        return f"Annotated[{self.base}, {', '.join(extras)}]" if extras else self.base

    def named(self, real_name: str, own_name: str) -> Annotation:
        return self if real_name == own_name else replace(self, native=(quoted(real_name), *self.native))


@dataclass(frozen=True)
class Member:
    """A pin, a parameter or a member of a structure. `role` is In, Out or InOut, if it has one."""

    name: str
    annotation: Annotation
    role: str = ""
    doc: str = ""


@dataclass
class ClassText:
    """`left_out` says of each member that is not declared why that is so."""

    heading: str
    doc: str
    members: list[Member] = field(default_factory=list)
    left_out: list[str] = field(default_factory=list)

    def lines(self, reserved: Iterable[str], fixed: Iterable[Member] = ()) -> Iterator[str]:
        """The `fixed` members keep their names, which must be among the `reserved`."""
        yield f"class {self.heading}:"
        yield docstring(self.doc)
        yield ""
        own = list(fixed)
        yield from (_field(name, each) for name, each in with_names(self.members, reserved, own))
        yield from (_field(each.name, each) for each in own)
        yield from (f"    {comment(f'Left out: {cause}')}" for cause in self.left_out)


def docstring(text: str) -> str:
    return f'    """{quoted(text)[1:-1]}"""'


def with_names(
    members: list[Member], reserved: Iterable[str], beside: Iterable[Member] = ()
) -> Iterator[tuple[str, Member]]:
    """Names the members. Inside a class a field would hide a type of its name, so those that are used are taken."""
    used = " ".join(f"{each.role} {each.annotation} {each.annotation.default}" for each in (*members, *beside))
    taken = {*reserved, "Annotated", "Native", *re.findall(r"\w+", re.sub(r'"(?:\\.|[^"])*"|\w+=|\.\w+', "", used))}
    for member in members:
        taken.add(name := python_name(member.name, taken))
        yield name, replace(member, annotation=member.annotation.named(member.name, name))


def _field(name: str, member: Member) -> str:
    annotation, notes = member.annotation, "; ".join(filter(None, [member.doc, member.annotation.note]))
    declared = f"    {name}: {member.role}[{annotation}]" if member.role else f"    {name}: {annotation}"
    return declared + (annotation.default and f" = {annotation.default}") + (notes and f"  {comment(notes)}")
