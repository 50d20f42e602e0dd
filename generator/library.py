"""Compiles plcgen's own models, such as floor division and the clock, by the same passes as a user's."""

from __future__ import annotations

from collections.abc import Callable

from msgspec import Struct, field

from plcgen.datatypes import BlockType
from plcgen.declarations import declared_type
from plcgen.generator.diagnostics import Problems
from plcgen.generator.frontend.sources import Sources
from plcgen.generator.frontend.units import Translator
from plcgen.generator.ir.nodes import Unit, UnitKey, Units


def new_translator() -> Translator:
    sources = Sources()
    return Translator(sources, Problems(sources))


class Library(Struct, frozen=True):
    """`finish` runs the checking passes on what a translator holds. It is handed in because those passes use this."""

    finish: Callable[[Translator, list[UnitKey]], Units]
    _compiled: dict[object, tuple[Unit, Units]] = field(default_factory=dict)

    def function(self, function: Callable[..., object]) -> tuple[Unit, Units]:
        """Its unit, and all units that it needs, with its own."""
        return self._once(function, lambda translator: translator.function(function, None, {}))

    def block(self, cls: type) -> Unit:
        return self._block(cls)[0]

    def structure(self, key: UnitKey, holder: type) -> Unit:
        """Returns a structure that the block `holder` has a field of."""
        return self._block(holder)[1][key]

    def _block(self, cls: type) -> tuple[Unit, Units]:
        datatype = declared_type(cls)
        assert isinstance(datatype, BlockType)
        return self._once(cls, lambda translator: translator.block(datatype))

    def _once(self, source: object, translate: Callable[[Translator], Unit]) -> tuple[Unit, Units]:
        if source not in self._compiled:
            key = translate(translator := new_translator()).key
            units = self.finish(translator, [key])
            self._compiled[source] = units[key], units
        return self._compiled[source]
