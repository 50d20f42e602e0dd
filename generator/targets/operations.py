"""Counts of operations, in which the cost report measures time, and a target states what its templates cost."""

from __future__ import annotations

from msgspec import Struct


class Operations(Struct, frozen=True):
    """Counts the three classes of operation for which data sheets give a time. docs/report.md has the rules.

    `stated_ns` is the time that the model states for calls of existing code.
    """

    bit: int = 0
    word: int = 0
    real: int = 0
    stated_ns: int = 0

    def __add__(self, other: Operations) -> Operations:
        return Operations(
            self.bit + other.bit, self.word + other.word, self.real + other.real, self.stated_ns + other.stated_ns
        )

    def __mul__(self, times: int) -> Operations:
        return Operations(self.bit * times, self.word * times, self.real * times, self.stated_ns * times)

    def __or__(self, other: Operations) -> Operations:
        """Takes the larger count in each class."""
        return Operations(
            max(self.bit, other.bit),
            max(self.word, other.word),
            max(self.real, other.real),
            max(self.stated_ns, other.stated_ns),
        )

    @property
    def total(self) -> int:
        return self.bit + self.word + self.real


NOTHING, BIT, WORD, REAL = Operations(), Operations(bit=1), Operations(word=1), Operations(real=1)
VENDOR_BLOCK = Operations(bit=4, word=6)  # an allowance for the inside of a timer
