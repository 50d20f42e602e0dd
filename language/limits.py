"""Narrows a number type by the limits in its annotation: `Interval`, `Ge`, `Gt`, `Le` and `Lt`."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence

from annotated_types import Ge, Gt, Interval, Le, Lt

from plcgen.datatypes import IntType, RealType
from plcgen.frozen import replace
from plcgen.values import rounded

LIMITS = (Interval, Ge, Gt, Le, Lt)


def _bounds(extras: Sequence[object]) -> Iterator[tuple[str, int | float]]:
    """Yields each limit as its keyword and its number."""
    for extra in (each for each in extras if isinstance(each, LIMITS)):
        for keyword in ("ge", "gt", "le", "lt"):
            if (bound := getattr(extra, keyword, None)) is None:
                continue
            if not isinstance(bound, int | float) or (isinstance(bound, float) and not math.isfinite(bound)):
                raise ValueError(f"the limit {bound!r} is not a finite number")
            yield keyword, bound


def limited_integer(datatype: IntType, extras: Sequence[object]) -> IntType:
    """Raises ValueError, with the cause, if a limit is outside the type or no value is left."""
    low, high, whole = datatype.low, datatype.high, datatype.whole
    for keyword, bound in _bounds(extras):
        below, above = math.floor(bound), math.ceil(bound)
        end = {"ge": above, "gt": below + 1, "le": below, "lt": above - 1}[keyword]
        if not whole.low <= end <= whole.high:
            raise ValueError(f"the limit {bound} is outside {whole.name}, which holds {whole.low}..{whole.high}")
        low, high = (max(low, end), high) if keyword.startswith("g") else (low, min(high, end))
    if low > high:
        raise ValueError("no value is within the limits")
    return datatype.within(low, high)


def limited_real(datatype: RealType, extras: Sequence[object]) -> RealType:
    """Each limit is rounded as a stored value is, so that a REAL with `Le(0.3)` takes 0.3."""
    for keyword, bound in _bounds(extras):
        end = rounded(datatype.whole, bound) + 0.0
        if keyword.startswith("g"):
            narrower = replace(datatype, low=end, excludes_low=keyword == "gt")
        else:
            narrower = replace(datatype, high=end, excludes_high=keyword == "lt")
        if narrower.least >= datatype.least and narrower.greatest <= datatype.greatest:
            datatype = narrower
    if datatype.least > datatype.greatest:
        raise ValueError("no value is within the limits")
    return datatype
