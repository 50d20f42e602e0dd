"""The words of a target's memory that one build takes, and whether the target has them and the I/O."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from msgspec import Struct, structs

from plcgen.datatypes import register_count
from plcgen.errors import PlcgenError
from plcgen.generator.checked import CheckedModel
from plcgen.generator.diagnostics import Code, Problems, Refusal
from plcgen.generator.ir.build import element, number
from plcgen.generator.ir.names import Added
from plcgen.generator.ir.nodes import WORD, Assign, Variable
from plcgen.generator.options import Options
from plcgen.generator.targets.description import Target
from plcgen.generator.wiring.addresses import bound_addresses
from plcgen.generator.wiring.layers import Layer
from plcgen.manifest import Record
from plcgen.protocol import MAX_MAP_SIZE


class MemoryWords(Struct, frozen=True):
    """The words from the register `base` on. The records follow the map, or lie in its gaps; the testbench is last."""

    target: Target
    base: int
    mapped: int  # the bridge's register map
    records: tuple[Record, ...]  # the retained values, on a target that keeps only such words
    testbench: int  # the testbench's result, on a target that shows only located variables

    @property
    def retained(self) -> int:
        return sum(record.count + 1 for record in self.records)

    @property
    def count(self) -> int:
        return max([self.mapped, *(record.span.stop for record in self.records)]) + self.testbench

    @property
    def last(self) -> int:
        return self.base + self.count - 1

    def address(self, register: int, prefix: str = "") -> str:
        """Returns that register as the target writes it."""
        return self.target.register_address.format(word=register - self.target.first_word_register, prefix=prefix)

    def mirror(self, array: Variable, first: int, *, read: Iterable[int], written: Iterable[int]) -> Layer:
        """Returns the copies between elements of `array` and located words. Element 0 is the register `first`."""
        words = {
            index: Variable(Added(f"register_{first + index}"), WORD, "located", address=self.address(first + index))
            for index in written
        }
        held = {index: element(array.reference, number(index)) for index in words}
        reads = tuple(Assign(held[index], words[index].reference) for index in read)
        return Layer((array, *words.values()), reads, tuple(Assign(words[i].reference, held[i]) for i in words))


def allocate(
    checked: CheckedModel, target: Target, options: Options, mapped: int
) -> tuple[MemoryWords, dict[str, list[str]]]:
    """Returns the build's words, and the addresses of each bound field. It refuses a target that lacks either."""
    available, base = target.register_range, target.base if options.base is None else options.base
    if base not in available:
        raise PlcgenError(f"--base is {base}. {target.title} has the registers {available.start} to {available[-1]}.")
    kept = checked.lock.records if target.retains_in_registers else ()
    kept = kept if mapped else tuple(_from_the_base(kept))
    words = MemoryWords(target, base, mapped, kept, int(bool(options.testbench) and target.registers == "words"))
    problems = Problems(checked.sources)
    if words.last > available[-1] or mapped > MAX_MAP_SIZE:
        largest = max(checked.tags if mapped else (), key=lambda tag: register_count(tag.type), default=None)
        room = f"{target.title} has {available.stop - base} from {base}"
        remedy = "Publish or retain less, pack cells into a Grid, or choose a lower --base."
        if words.last <= available[-1]:
            room, remedy = f"a map has at most {MAX_MAP_SIZE}", "Publish less, or pack cells into a Grid."
        message = f"the program needs {words.count} registers, and {room}"
        problems.add(Refusal(Code.REGISTERS, message, remedy), (largest or checked.units[checked.program]).position)
    io = bound_addresses(checked, target, problems)
    problems.raise_if_any()
    return words, io


def _from_the_base(records: Iterable[Record]) -> Iterator[Record]:
    """Without a register map, the records follow one another."""
    address = 0
    for record in records:
        yield structs.replace(record, address=address)
        address += record.count + 1
