"""Names the channels of the I/O list as a target does: in a tag table, in a global list, or in the wiring itself."""

from __future__ import annotations

from msgspec import Struct

from plcgen.errors import SourceError
from plcgen.generator.checked import CheckedModel
from plcgen.generator.diagnostics import Code, Refusal
from plcgen.generator.io_list.channels import Channel
from plcgen.generator.io_list.rows import SYMBOL
from plcgen.generator.ir.build import machine_type
from plcgen.generator.ir.names import Local
from plcgen.generator.ir.nodes import Variable
from plcgen.generator.printing.names import Names, spell_apart
from plcgen.generator.targets.description import Target
from plcgen.generator.wiring.addresses import address_of

LIST_NAME = "IO"  # of the tag table or global list, after the prefix


class Symbol(Struct, frozen=True):
    """A channel on one target. The wiring reaches it as `variable`."""

    channel: Channel
    name: str
    address: str
    variable: Variable


def symbols_for(checked: CheckedModel, target: Target, prefix: str) -> list[Symbol]:
    names = [channel.symbol for channel in checked.channels]
    if not target.dialect.unit_quote:
        names = spell_apart(names, target.dialect)
    return [_symbol(channel, name, target, prefix) for channel, name in zip(checked.channels, names, strict=True)]


def _symbol(channel: Channel, name: str, target: Target, prefix: str) -> Symbol:
    address, datatype = address_of(channel, target), machine_type(channel.type)
    if target.symbol_reference:
        reference = target.symbol_reference.format(list=f"{prefix}_{LIST_NAME}", symbol=name)
        variable = Variable(Local(name), datatype, "global", address=reference)
    else:
        variable = Variable(Local(name), datatype, "located", doc=channel.comment, address=address)
    return Symbol(channel, name, address, variable)


def require_free_symbols(symbols: list[Symbol], target: Target, names: Names) -> None:
    """Refuses a quoted symbol that is also the name of a block, since those share one namespace."""
    clashes = [each for each in symbols if target.dialect.unit_quote and each.name.upper() in names.taken]
    remedy = "Choose another symbol."
    if clashes:
        raise SourceError(
            each.channel.row.blamed(SYMBOL, Refusal(Code.IO_LIST, f"{each.name} is the name of a block too", remedy))
            for each in clashes
        )
