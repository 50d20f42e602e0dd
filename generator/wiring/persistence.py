"""Moves the wiring's retained variables to where they outlast a download: a data block of their own, or PERSISTENT.

static retained retained: Retained      ->      global "Station_Retained_DB".retained
"""

from __future__ import annotations

from plcgen.frozen import replace
from plcgen.generator.ir import nodes as ir
from plcgen.generator.ir.names import text_of
from plcgen.generator.targets.description import Target
from plcgen.generator.wiring.start_values import MARK

# Every build has the mark of --start-from. If it came and went, the layout would change, and the values would be lost.
_MARK = ir.Variable(MARK, ir.DWORD, "static", doc="Which start values have been assigned", retained=True)


def make_persistent(wiring: ir.Unit, target: Target, prefix: str) -> ir.Unit:
    """Changes nothing if the program retains nothing, or the target keeps it in registers."""
    if not any(each.retained for each in wiring.variables):
        return wiring

    def moved(variable: ir.Variable) -> ir.Variable:
        if not target.retained_block:
            return replace(variable, persistent=True)
        address = f'"{prefix}_{target.retained_block}".{text_of(variable.name)}'
        return replace(variable, section="global", address=address, persistent=True, access=None)

    variables = (*(each for each in wiring.variables if each.name != MARK), _MARK)
    return replace(wiring, variables=tuple(moved(each) if each.retained else each for each in variables))
