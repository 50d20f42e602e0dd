"""What all ways to change a setting share: the block that takes new values, and the loops over arrays of blocks."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence

from msgspec import Struct

from plcgen.datatypes import BlockType, Field, StructType, type_to_json
from plcgen.generator.checked import CheckedModel, hash32
from plcgen.generator.ir import nodes as ir
from plcgen.generator.ir.build import member, number
from plcgen.generator.ir.names import Added
from plcgen.generator.ir.operators import Op
from plcgen.generator.support import settings as model
from plcgen.generator.wiring.layers import Layer
from plcgen.generator.wiring.program import place_of
from plcgen.generator.wiring.retained_check import repairs
from plcgen.generator.wiring.splicing import Splicer
from plcgen.generator.wiring.word_coding import binary
from plcgen.published import Published
from plcgen.values import initial_value

IS_VALID = Field("is_valid", ir.BOOL)
_REFUSED = ir.Var("refused", type=ir.UINT)
NOTE_CHANGE = ir.Assign(ir.Var("changed", type=ir.BOOL), ir.TRUE)
COUNT_REFUSAL = ir.Assign(_REFUSED, binary(Op.MODULO, binary(Op.ADD, _REFUSED, number(1)), number(1 << 16)))


class Family(Struct, frozen=True):
    """One setting in each element of the arrays of blocks around it. `loops` has a counter and a length for each."""

    members: tuple[Published, ...]
    loops: tuple[tuple[ir.Var, int], ...] = ()

    @property
    def field(self) -> Field:
        return self.members[0].field

    @property
    def title(self) -> ir.Comment:
        first, last = self.members[0].name, self.members[-1].name
        return ir.Comment(first if first == last else f"{first} to {last}")

    def within(self, holder: ir.Expr) -> ir.Expr:
        """Returns the setting of the loops' current pass, in structures that nest as the blocks do."""
        return place_of(self.members[0], holder, [counter for counter, _ in self.loops])

    def each(self, body: ir.Body) -> ir.Body:
        for counter, length in reversed(self.loops):
            body = (ir.For(counter, number(0), number(length), 1, body),)
        return body


def families_of(checked: CheckedModel) -> Iterator[Family]:
    found: dict[tuple[str, ...], list[Published]] = {}
    for each in checked.settings.values():
        found.setdefault((*(field.name for field, _ in each.through), each.field.name), []).append(each)
    for members in found.values():
        last = (index for _, indices in members[-1].through for index in indices)
        yield Family(tuple(members), tuple((ir.new_local("n", ir.DINT), index + 1) for index in last))


class SettingsBlock:
    """Collects the code of one way to change the settings, such as by registers."""

    def __init__(self, splicer: Splicer, retained: StructType) -> None:
        self._splicer = splicer
        self.retained = ir.Var("retained", type=retained)
        self._candidates: dict[str, Field] = {}
        self._show: ir.Body = ()
        self._take: ir.Body = ()

    def candidate(self, family: Family) -> ir.Var:
        """Returns a variable in which a new value waits until all of it has been checked."""
        datatype = family.field.type
        name = next((name for name, each in self._candidates.items() if each.type == datatype), None)
        name = name or f"candidate_{len(self._candidates) + 1}"
        self._candidates.setdefault(name, Field(name, datatype, initial=family.field.initial))
        return ir.Var(name, type=datatype)

    def add(self, family: Family, show: ir.Body, take: ir.Body) -> None:
        # The logic's own check of retained values comes later in the scan, too late for what is shown here.
        mend = repairs(family.within(self.retained), initial_value(family.field), self._splicer)
        self._show += family.each((*mend, *show))
        self._take += (family.title, *family.each(take))

    def instance(
        self, name: str, layout: object, in_outs: Iterable[Field], own: Iterable[Field], announce: ir.Body = ()
    ) -> ir.Variable:
        """Adds the block, and returns the wiring's instance of it. `layout` is data that says where clients write."""
        passed = [Field("retained", self.retained.type), *in_outs]
        block = self._splicer.block(
            model.settings_model(hash32([layout, type_to_json(self.retained.type)])),
            [*passed, *own, *self._candidates.values()],
            name=name,
            in_outs={field.name for field in passed},
            hooks={model.show_settings: self._show, model.take_settings: self._take, model.announce_change: announce},
        )
        return ir.Variable(Added(f"setting_{name.removeprefix('Setting').lower()}"), block, "static")


class Way(Struct, frozen=True):
    """One way to change the settings: the `instance` of its block, with its own `pins` and other `variables`.

    Where the block works on a copy, `fetch` runs before it, and `deliver` after it has written there.
    """

    instance: ir.Variable
    pins: ir.Pins
    variables: tuple[ir.Variable, ...] = ()
    fetch: ir.Body = ()
    deliver: ir.Body = ()


def settings_layer(ways: Sequence[Way], retained: StructType, is_cold_reset: ir.Expr) -> Layer:
    """Returns the calls of the ways' blocks. Each shows in the same scan what another has taken."""

    def call(way: Way, renew: ir.Expr) -> ir.Body:
        pins = (("renew", renew), *way.pins, ("retained", ir.Var(ir.RETAINED, type=retained)))
        delivery = (ir.If(output_of(way.instance, "has_news"), way.deliver),) if way.deliver else ()
        return (*way.fetch, ir.BlockCall(way.instance.reference, pins), *delivery)

    first, *others = ways
    body = call(first, is_cold_reset)
    for way in others:
        body += call(way, output_of(first.instance, "changed"))
        body += (ir.If(output_of(way.instance, "changed"), call(first, ir.TRUE)),)
    return Layer(tuple(each for way in ways for each in (way.instance, *way.variables)), body)


def output_of(instance: ir.Variable, name: str) -> ir.Expr:
    assert isinstance(instance.type, BlockType)
    return member(instance.reference, next(field for field in instance.type.fields if field.name == name))
