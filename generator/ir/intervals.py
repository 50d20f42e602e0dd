"""Intervals: the sets of numbers that the analysis works with."""

from __future__ import annotations

import math

from msgspec import Struct

from plcgen.datatypes import LARGEST_REAL, BitsType, BoolType, DataType, EnumType, IntType, RealType
from plcgen.frozen import replace

_SMALLEST_REAL = 2.0**-126


def is_in_range_of_real(value: float) -> bool:
    """Says whether a REAL holds a number of this size with all of its digits."""
    return value == 0 or _SMALLEST_REAL <= abs(value) <= LARGEST_REAL[32]


class Interval(Struct, frozen=True):
    """Holds the numbers from `low` to `high`, both included. Truth values count as 0 and 1.

    `nonzero` takes 0 out. A real `may_be_nan` if it can come from an overflow, at which a controller does not stop.
    `non_finite` has those of "nan", "inf" and "-inf" that can reach it from an input: see analysis/non_finite.py.
    """

    low: int | float
    high: int | float
    nonzero: bool = False
    may_be_nan: bool = False
    non_finite: frozenset[str] = frozenset()

    @staticmethod
    def of(*values: int | float) -> Interval:
        """Returns the smallest interval that holds these values."""
        return Interval(min(values), max(values))

    @property
    def ends(self) -> tuple[int | float, int | float]:
        return self.low, self.high

    @property
    def has_zero(self) -> bool:
        return self.low <= 0 <= self.high and not self.nonzero

    def within(self, other: Interval) -> bool:
        return other.low <= self.low and self.high <= other.high and not (other.nonzero and self.has_zero)

    def fits(self, datatype: DataType) -> bool:
        if isinstance(datatype, IntType):
            return datatype.low <= self.low and self.high <= datatype.high
        return self.within(limits(datatype))

    def join(self, other: Interval) -> Interval:
        low, high = min(self.low, other.low), max(self.high, other.high)
        nonzero = low < 0 < high and not (self.has_zero or other.has_zero)
        return Interval(low, high, nonzero, self.may_be_nan or other.may_be_nan, self.non_finite | other.non_finite)

    def meet(self, other: Interval) -> Interval | None:
        """Returns the values in both, or None. It keeps `may_be_nan` of `self`: no comparison rules NaN out."""
        low = other.low if other.low > self.low else self.low  # max() and min() take thrice as long
        high = other.high if other.high < self.high else self.high
        nonzero = self.nonzero or other.nonzero
        if nonzero and isinstance(low, int) and isinstance(high, int):
            low, high = low or 1, high or -1
            nonzero = low < 0 < high
        if low > high or (nonzero and low == high == 0):
            return None
        return Interval(low, high, nonzero, self.may_be_nan, self.non_finite)

    def refined(self, fact: Interval | None) -> Interval:
        """Returns what holds of a value that is in this interval, given a `fact` about the same value."""
        both = (fact and self.meet(fact)) or self
        return replace(both, non_finite=self.non_finite & fact.non_finite) if fact and self.non_finite else both

    def with_infinities(self) -> Interval:
        """Returns the interval with its ends moved out to the infinities that it can be."""
        if not self.non_finite:
            return self
        low, high = (
            (-math.inf if "-inf" in self.non_finite else self.low),
            (math.inf if "inf" in self.non_finite else self.high),
        )
        return replace(self, low=low, high=high)

    def __str__(self) -> str:
        show = "{:g}".format if isinstance(self.low, float) else str
        finite = show(self.low) if self.low == self.high else f"{show(self.low)}..{show(self.high)}"
        return " or ".join([finite, *sorted(self.non_finite)])


TRUTH = Interval(0, 1)


def limits(datatype: DataType) -> Interval:
    """Returns every value that a variable of this type can hold."""
    if isinstance(datatype, IntType):  # the commonest, and `match` is slow
        return Interval(datatype.low, datatype.high)
    match datatype:
        case BitsType():
            return Interval(0, datatype.mask)
        case EnumType():
            return Interval(datatype.values[0], datatype.values[-1])
        case RealType():
            return Interval(datatype.least, datatype.greatest, may_be_nan=True)
        case BoolType():
            return TRUTH
    return Interval(0, 0)
