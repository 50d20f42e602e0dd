"""The form in which each part around the logic hands its code to the wiring."""

from msgspec import Struct

from plcgen.generator.ir.names import Added
from plcgen.generator.ir.nodes import Body, Expr, Pins, Variable

LOGIC = Added("logic")  # the wiring's instance of the root block


class Layer(Struct, frozen=True):
    """A layer has variables in the wiring, statements that run `before` and `after` the logic, and `pins` for it."""

    variables: tuple[Variable, ...] = ()
    before: Body = ()
    after: Body = ()
    pins: Pins = ()
    is_cold_reset: Expr | None = None  # of the layer that takes commands: true in the scan of a cold reset
