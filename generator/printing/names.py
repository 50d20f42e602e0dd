"""Spells each name for a target. A name stays as it is unless it is reserved or taken; then a number is appended."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import count

from plcgen.datatypes import BlockType, DataType, element_of
from plcgen.generator.ir.names import ExistingFunction, ExistingType, Name, NativeEnum, VendorType, text_of
from plcgen.generator.ir.nodes import Call, Unit, UnitKey, Units
from plcgen.generator.ir.walk import expressions_of
from plcgen.generator.targets.description import Dialect, word_list

_LONGEST_NAME = 100  # Siemens takes 125 characters
_LETTERS = {"ł": "l", "Ł": "L", "ß": "ss", "ø": "o", "Ø": "O", "đ": "d", "Đ": "D", "æ": "ae", "Æ": "AE"}
_PLAIN_NAME = re.compile("[A-Za-z](?:_?[A-Za-z0-9])*")


def identifier(name: Name) -> str:
    """Spells a name in ASCII, without outer or doubled underscores."""
    if _PLAIN_NAME.fullmatch(text := text_of(name)) and len(text) <= _LONGEST_NAME:
        return text
    letters = (_LETTERS.get(letter, letter) for letter in unicodedata.normalize("NFKD", text))
    spelt = "".join(c if c.isascii() else "" if unicodedata.combining(c) else f"u{ord(c):04x}" for c in letters)
    spelt = re.sub("[^A-Za-z0-9]+", "_", spelt)[:_LONGEST_NAME].strip("_")
    return spelt if spelt[:1].isalpha() else f"v{spelt}"


class _Namespace:
    def __init__(self, is_reserved: Callable[[str], bool]) -> None:
        self._is_reserved = is_reserved
        self.taken: set[str] = set()

    def _is_free(self, name: str) -> bool:
        return name.upper() not in self.taken and not self._is_reserved(name.upper())

    def _can_keep(self, name: str) -> bool:
        return name == identifier(name) and self._is_free(name)

    def spell(self, wanted: list[Name]) -> list[str]:
        """Names that can be kept go first, so that a changed one never takes another's place."""
        kept = [self._take(name) if isinstance(name, str) and self._can_keep(name) else "" for name in wanted]
        return [done or self._take(self._variant(identifier(name))) for name, done in zip(wanted, kept, strict=True)]

    def _variant(self, name: str) -> str:
        stem = f"v{name}" if self._is_reserved(f"{name}_9999".upper()) else name
        return stem if self._is_free(stem) else next(filter(self._is_free, (f"{stem}_{n}" for n in count(1))))

    def _take(self, name: str) -> str:
        self.taken.add(name.upper())
        return name


def _is_reserved(dialect: Dialect, name: str) -> bool:
    return name in word_list(dialect.reserved) or bool(re.fullmatch(dialect.reserved_pattern, name))


def _is_avoided(dialect: Dialect, avoided: frozenset[str], name: str) -> bool:
    return _is_reserved(dialect, name) or name in avoided


def _reserved_for_units(dialect: Dialect) -> frozenset[str]:
    return word_list(dialect.reserved_for_units) if dialect.reserved_for_units else frozenset()


def _unit_namespace(dialect: Dialect) -> _Namespace:
    return _Namespace(lambda name: _is_reserved(dialect, name) or name in _reserved_for_units(dialect))


class PublicNames:
    """The names of a library's types, blocks and functions. `taken` grows with the names of their parts."""

    def __init__(self, units: Units, dialect: Dialect, prefix: str) -> None:
        space = _unit_namespace(dialect)
        self.units = dict(zip(units, space.spell([prefix + unit.name for unit in units.values()]), strict=True))
        self.taken = space.taken
        self.hidden_in_types = frozenset(space.taken if dialect.types_hide_variables else ())


def spell_apart(wanted: Iterable[str], dialect: Dialect) -> list[str]:
    """Spells names that share one scope, so that no two are alike and none is reserved."""
    return _Namespace(partial(_is_reserved, dialect)).spell(list(wanted))


class Names:
    """The root block has the program's name, and every other unit starts with it, unless it has a `public` one."""

    def __init__(
        self,
        units: Units,
        root: UnitKey | None,
        dialect: Dialect,
        prefix: str,
        own_units: Iterable[str],
        public: PublicNames | None = None,
    ) -> None:
        self._units_named = units
        for_units = _reserved_for_units(dialect)
        space, title = _unit_namespace(dialect), units[root].name if root else ""
        self.prefix = identifier(prefix + title)
        given = {key: name for key, name in public.units.items() if key in units} if public else {}
        space.taken = public.taken if public else set()
        space.taken.update(f"{self.prefix}_{name}".upper() for name in own_units)
        space.taken.update(name.upper() for name in _existing_names(units))
        # The fixed parts first: templates and users' own code refer to them.
        order = sorted(
            (key for key in units if key not in given), key=lambda key: (key != root, units[key].category != "program")
        )
        wanted: list[Name] = [
            self.prefix if key == root else f"{self.prefix}_{_title(units[key], title)}" for key in order
        ]
        self._units = given | dict(zip(order, space.spell(wanted), strict=True))
        self.taken = hidden = frozenset(space.taken)  # the names of all units, in upper case
        if public and not dialect.types_hide_variables:  # a library keeps its pins' names wherever it can
            own_and_enumerations = (key for key in units if key == root or isinstance(key, NativeEnum))
            hidden = frozenset(self._units[key].upper() for key in own_and_enumerations)
        self._variables: dict[UnitKey, dict[Name, str]] = {}
        for key, unit in units.items():
            names = [variable.name for variable in unit.variables if variable.section != "global"]
            # All entries of a library must spell the members of its types alike.
            avoided = public.hidden_in_types if public and key in given and key != root else hidden
            own = _Namespace(partial(_is_avoided, dialect, avoided))
            # The call of an instance that is named like a library function would be taken for that function's.
            instances = (each for each in unit.variables if isinstance(each.type, BlockType))
            own.taken |= for_units & {identifier(each.name).upper() for each in instances}
            spelt = own.spell(names)
            self._variables[key] = dict(zip(names, spelt, strict=True))
            if unit.result:
                self._variables[key][unit.result.name] = self._units[key]

    def unit(self, key: UnitKey) -> str:
        if isinstance(key, ExistingFunction):
            return key.text
        return key.name if isinstance(key, VendorType) else self._units[key]

    def member(self, enumeration: NativeEnum, value: float) -> str:
        """Spells the member that has this value, after the name of its type."""
        name = next(name for name, each in enumeration.members if each == value)
        return f"{self._units[enumeration]}.{self._variables[enumeration][name]}"

    def type_of(self, owner: UnitKey, name: Name) -> DataType:
        """Gives the type with which a field is declared, which with `--native` is not the model's."""
        return next(each.type for each in self._units_named[owner].variables if each.name == name)

    def variable(self, owner: UnitKey | DataType, name: Name) -> str:
        if isinstance(owner, ExistingType | ExistingFunction):
            return (owner.pins if isinstance(owner, ExistingFunction) else owner).spelling(name)
        return text_of(name) if isinstance(owner, VendorType) else self._variables[owner][name]  # type: ignore[index]


def _existing_names(units: Units) -> Iterator[str]:
    """Yields the names of the existing blocks, types and functions, which nothing of the build may hide."""
    for unit in units.values():
        held = (element_of(each.type) for each in unit.variables)
        yield from (datatype.name for datatype in held if isinstance(datatype, ExistingType))
        called = (node.function for node in expressions_of(Call, unit.body))
        yield from (function.text for function in called if isinstance(function, ExistingFunction))


def _title(unit: Unit, root: str) -> str:
    return identifier(f"{unit.owner.name}_{unit.name}" if unit.owner and unit.owner.name != root else unit.name)
