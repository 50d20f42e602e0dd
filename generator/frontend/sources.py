"""Keeps the text, syntax trees and comments of the files that a model is made of."""

from __future__ import annotations

import ast
import inspect
import io
import re
import sys
import tokenize
from bisect import bisect_right
from collections.abc import Callable, Iterator
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

from msgspec import Struct

from plcgen.declarations import DeclaresField
from plcgen.generator.ir.nodes import Position
from plcgen.loading import read_source
from plcgen.special_methods import class_attribute

_TOOL_DIRECTIVE = re.compile(r"#\s*(noqa\b|type:|pragma\b|fmt:|ruff:|pyright:|pylint:).*")
_STRING_OR_COMMENT = re.compile(r"""#[^\n]*|('{3}|"{3}|'|")(?:\\.|[^\\])*?\1""", re.DOTALL)
_PRIVATE_NAME = re.compile(r"\b__\w*\b(?<!__)")
_NAME_FIELDS: dict[type[ast.AST], str] = {ast.Name: "id", ast.Attribute: "attr", ast.arg: "arg"}


def _mangle_private_names(tree: ast.Module) -> None:
    """Renames as Python's compiler does: inside the class Valve, `self.__open` means `self._Valve__open`."""
    pending: list[tuple[ast.AST, str]] = [(tree, "")]
    while pending:
        node, owner = pending.pop()
        field = _NAME_FIELDS.get(type(node))
        if owner and field and _PRIVATE_NAME.fullmatch(name := getattr(node, field)):
            setattr(node, field, f"_{owner}{name}")
        owner = node.name.lstrip("_") if isinstance(node, ast.ClassDef) else owner
        pending += [(child, owner) for child in ast.iter_child_nodes(node)]


def _comments_in(text: str) -> Iterator[tuple[int, str]]:
    """Yields each comment with its line."""
    if sys.version_info >= (3, 12):  # f-strings nest, and the tokenizer is quick
        tokens = tokenize.generate_tokens(io.StringIO(text).readline)
        yield from ((token.start[0], token.string) for token in tokens if token.type == tokenize.COMMENT)
        return
    line, offset = 1, 0
    for found in _STRING_OR_COMMENT.finditer(text):
        if found[0].startswith("#"):
            line, offset = line + text.count("\n", offset, found.start()), found.start()
            yield line, found[0]


@lru_cache(maxsize=256)
def nodes_in(tree: ast.AST) -> tuple[ast.AST, ...]:
    """Gives what `ast.walk` does, and keeps it, since several checks look through each function."""
    nodes = [tree]
    for node in nodes:  # grows
        nodes += ast.iter_child_nodes(node)
    return tuple(nodes)


class SourceFile:
    def __init__(self, name: str, text: str) -> None:
        self.name = name
        self.text = text
        self.lines = text.split("\n")

    @cached_property
    def tree(self) -> ast.Module:
        tree = ast.parse(self.text)
        if _PRIVATE_NAME.search(self.text):
            _mangle_private_names(tree)
        return tree

    @cached_property
    def _definitions(self) -> list[ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef]:
        kinds = ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef
        nodes: list[ast.AST] = [self.tree]
        for node in nodes:  # grows; no expression holds a definition
            nodes += [child for child in ast.iter_child_nodes(node) if not isinstance(child, ast.expr)]
        return [node for node in nodes if isinstance(node, kinds)]

    @cached_property
    def functions(self) -> dict[int, ast.FunctionDef | ast.AsyncFunctionDef]:
        """Gives the functions by the line that their code objects name, which is that of the first decorator."""
        functions = (node for node in self._definitions if not isinstance(node, ast.ClassDef))
        return {min([node.lineno, *(part.lineno for part in node.decorator_list)]): node for node in functions}

    @cached_property
    def classes(self) -> dict[str, ast.ClassDef]:
        return {node.name: node for node in self._definitions if isinstance(node, ast.ClassDef)}

    @cached_property
    def _comments(self) -> dict[int, str]:
        texts = {line: _TOOL_DIRECTIVE.sub("", text).lstrip("#").strip() for line, text in _comments_in(self.text)}
        return {line: text for line, text in texts.items() if text}

    @cached_property
    def _comment_lines(self) -> list[int]:
        return list(self._comments)

    def comments(self, after: int, through: int) -> list[tuple[int, str]]:
        first, end = bisect_right(self._comment_lines, after), bisect_right(self._comment_lines, through)
        return [(line, self._comments[line]) for line in self._comment_lines[first:end]]

    def position(self, node: ast.AST) -> Position:
        line: int = getattr(node, "lineno", 1)
        text, column = self.lines[line - 1], getattr(node, "col_offset", 0)
        if not text.isascii():  # the offset counts bytes
            column = len(text.encode()[:column].decode(errors="ignore"))
        return Position(self.name, line, column + 1)


@lru_cache(maxsize=32)
def _source_file(name: str, text: str) -> SourceFile:
    """Keeps parsed files, because every build needs plcgen's own."""
    return SourceFile(name, text)


class Definition(Struct, frozen=True):
    """A Python function, with its source."""

    function: Callable[..., Any]
    file: SourceFile
    node: ast.FunctionDef | ast.AsyncFunctionDef

    @property
    def position(self) -> Position:
        return self.file.position(self.node)

    @property
    def parameters(self) -> list[ast.arg]:
        return [*self.node.args.posonlyargs, *self.node.args.args, *self.node.args.kwonlyargs]

    @property
    def has_result(self) -> bool:
        return self.function.__annotations__.get("return") not in (None, "None")


class Sources:
    def __init__(self) -> None:
        self.files: dict[str, SourceFile] = {}

    def file(self, name: str) -> SourceFile:
        if name not in self.files:
            self.files[name] = _source_file(name, read_source(Path(name)))
        return self.files[name]

    def line(self, position: Position) -> str:
        return self.file(position.file).lines[position.line - 1]

    def function(self, function: object) -> Definition | None:
        """Finds the source of a plain function. It gives None for a decorated one, and for Python's own."""
        found = self._any_function(function)
        return found if found and isinstance(found.node, ast.FunctionDef) else None

    def coroutine(self, function: object) -> Definition | None:
        """Likewise for an `async def`."""
        return self._any_function(function) if inspect.iscoroutinefunction(function) else None

    def _any_function(self, function: object) -> Definition | None:
        if not inspect.isfunction(function) or hasattr(function, "__wrapped__"):
            return None
        code = function.__code__
        is_python_library = function.__module__.partition(".")[0] in sys.stdlib_module_names
        file = None if is_python_library else self._readable(code.co_filename)
        node = file and file.functions.get(code.co_firstlineno)
        return Definition(function, file, node) if file and node and node.name == code.co_name else None

    def _readable(self, name: str) -> SourceFile | None:
        return self.file(name) if name in self.files or Path(name).is_file() else None

    def definition(self, cls: type) -> tuple[SourceFile, ast.ClassDef] | None:
        namespace = getattr(cls, "_namespace", {})
        file = self._readable(namespace.get("__file__", "")) if namespace.get("__name__") == cls.__module__ else None
        return (file, file.classes[cls.__name__]) if file and cls.__name__ in file.classes else None

    def constant_notes(self, names: list[str]) -> dict[str, str]:
        """Gives the comment beside each constant of these files, unless two constants share its name."""
        notes: dict[str, str] = {}
        for file in map(self.file, names):
            for node in file.tree.body:
                match node:
                    case ast.Assign(targets=[ast.Name(id=name)]) | ast.AnnAssign(target=ast.Name(id=name)):
                        beside = file.comments(node.lineno - 1, node.lineno)
                        notes[name] = beside[0][1] if beside and name not in notes else ""
        return notes

    def fields(self, cls: type) -> dict[str, tuple[Position, str]]:
        """Gives the position of each field of a class, and the comments or the string that describe it."""
        found = {}
        for file, node in filter(None, map(self.definition, reversed(cls.__mro__))):
            previous = node.lineno
            for statement, following in zip(node.body, [*node.body[1:], None], strict=True):
                end = statement.end_lineno or statement.lineno
                if isinstance(statement, ast.AnnAssign) and isinstance(statement.target, ast.Name):
                    notes = [text for _, text in file.comments(previous, end)]
                    if isinstance(following, ast.Expr) and isinstance(following.value, ast.Constant):
                        notes.append(" ".join(str(following.value.value).split()))
                    found[statement.target.id] = (file.position(statement), " ".join(notes))
                elif isinstance(statement, ast.AsyncFunctionDef | ast.FunctionDef) and statement.decorator_list:
                    doc = " ".join((ast.get_docstring(statement) or "").split())  # a sequence is a field too
                    is_sequence = isinstance(class_attribute(cls.__mro__, statement.name), DeclaresField)
                    found |= {statement.name: (file.position(statement), doc)} if is_sequence else {}
                previous = end
        return found


def own_doc(thing: object) -> str:
    """Gives the docstring, but not one that is inherited."""
    doc = vars(thing).get("__doc__") if isinstance(thing, type) else thing.__doc__
    return inspect.cleandoc(doc or "")
