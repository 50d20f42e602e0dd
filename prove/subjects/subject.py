"""Defines what the prover needs to know of a program and its properties."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any

from plcgen.errors import Diagnostic, PlcgenError, SourceError
from plcgen.prove.encoding.memory import Shape
from plcgen.prove.engines.search import Run, Stimulus
from plcgen.prove.formulas import meaning
from plcgen.prove.formulas.meaning import Valuation
from plcgen.prove.formulas.terms import Bounds, Number, Sort, Term, variable
from plcgen.prove.replay import Bench, Move, SetCycle
from plcgen.prove.results import Result
from plcgen.prove.transition import Surroundings, Transition
from plcgen.sim import datatypes as dt
from plcgen.sim.diagnostics import Code
from plcgen.sim.running import values
from plcgen.sim.running.registers import Registers, Window
from plcgen.verify.steps import Restart, Scan, SetClock

DEFAULT_LONGEST_SCAN_MS = 150
_THIS_CENTURY_S = Bounds(946_684_800, 4_102_444_799)


@dataclass(frozen=True)
class Limits:
    """Without `longest_scan_ms`, it is 150, or the program's cycle if that is longer."""

    longest_scan_ms: float | None = None
    timeout_s: float = 120.0


@dataclass(eq=False)
class Claim:
    """A term over the cells that must be true after every scan. Without one, `obstacle` says why there is none."""

    name: str
    holds: Term | None
    family: object
    within_ms: int | None = None
    obstacle: str = ""


@dataclass(eq=False)
class Check:
    """A term of the scan that should never be true. A judge names it by any of its `keys`."""

    name: str
    happens: Term | None
    keys: tuple[object, ...]
    obstacle: str = ""
    is_overflow: bool = False

    def undecided(self) -> Result:
        return Result(self.name, is_overflow=self.is_overflow)


@dataclass
class Client:
    """Narrows the inputs to what a test can give, in a later scan and in the first. Only the search uses it."""

    in_scan: dict[Term, Term] = field(default_factory=dict)
    at_boot: dict[Term, Term] = field(default_factory=dict)
    events: dict[Term, Sequence[Number]] = field(default_factory=dict)
    settings: dict[tuple[Term, ...], Sequence[Sequence[Number]]] = field(default_factory=dict)


class Subject(ABC):
    surroundings: Surroundings

    def __init__(self, transition: Transition, cycle_ms: float, limits: Limits) -> None:
        self.transition, self.program = transition, transition.program
        self.longest_scan_us = round(1000 * (limits.longest_scan_ms or max(DEFAULT_LONGEST_SCAN_MS, cycle_ms)))
        self.usual_cycle_us = round(1000 * cycle_ms)
        self.cycle_us = min(self.usual_cycle_us, self.longest_scan_us)
        self.searched_clock = variable("wall clock", Sort.INTEGER, _THIS_CENTURY_S)
        self.claims: list[Claim] = []
        self.checks: list[Check] = []
        self.likely_facts: list[Term] = []
        """Terms over the cells that are worth trying to prove, such as declared ranges."""

    @abstractmethod
    def assumptions(self) -> list[str]:
        """Says in words what the verdicts rest on. It is asked after the proof, when all inputs are known."""

    @abstractmethod
    def benches(self, is_for_checks: bool) -> Iterator[Bench]:
        """Yields the ways to replay a run. Their judges name a claim by its name."""

    @abstractmethod
    def set_inputs(self, scan: dict[Term, Number], held: bytearray) -> list[Move]:
        """Returns the moves that give a scan its inputs. `held` is the memory, as far as the inputs go."""

    @abstractmethod
    def variable_at(self, shape: Shape) -> str | None:
        """Returns the name by which a test reads a cell."""

    def memory_at_power_up(self) -> bytearray:
        return bytearray(self.program.memory)

    def run_scan(self, scan: dict[Term, Number], is_exact: bool, is_first: bool) -> list[Move]:
        return [Scan()]

    def client(self) -> Client:
        return Client()

    def is_irrelevant(self, shape: Shape) -> bool:
        """Tells whether a proof had better let a cell have any value."""
        return False

    def stimulus(self, client: Client) -> Stimulus:
        return Stimulus(self.transition.length, self.cycle_us, self.longest_scan_us, client.events, client.settings)

    def moves(self, run: Run, is_exact: bool) -> list[Move]:
        """Unless it `is_exact`, each step of the run becomes whole cycles."""
        transition, length = self.transition, self.transition.length
        moves: list[Move] = []
        held, cycle_us, clock = self.memory_at_power_up(), self.cycle_us, None
        lengths = [1000 * scan[length.milliseconds] + scan[length.microseconds] for scan in run]
        for position, scan in enumerate(run):
            if position and scan.get(transition.power_cycle):
                moves.append(Restart())
                held = self.memory_at_power_up()
            elif position:
                moves += [Scan(extra)] if (extra := -(-lengths[position] // cycle_us) - 1) > 0 else []
            following = lengths[position + 1] if position + 1 < len(run) else cycle_us
            if is_exact and (wanted := following if following <= self.longest_scan_us else self.cycle_us) != cycle_us:
                moves.append(SetCycle((cycle_us := wanted) / 1000))
            if (seconds := scan.get(self.searched_clock)) is not None and (is_exact or seconds != clock):
                moves.append(SetClock(datetime(1970, 1, 1) + timedelta(seconds=(clock := seconds))))
            moves += self.set_inputs(scan, held)
            moves += self.run_scan(scan, is_exact, is_first=not position or bool(scan.get(transition.power_cycle)))
        return moves

    def changed_inputs(self, scan: dict[Term, Number], held: bytearray) -> list[Shape]:
        """Writes a scan's inputs into `held`, and lists those that it changes."""
        changed = []
        for shape, name in self.transition.inputs.items():
            if name in scan and not meaning.are_same(shape.value_in(held), scan[name]):
                put(held, shape, scan[name])
                changed.append(shape)
        return changed

    def named_values(self, shapes: list[Shape], held: bytearray) -> dict[str, Any]:
        """Gives the variables that these cells are in, as the simulator names them and takes their values."""
        places = dict(filter(None, map(self.program.name_at, shapes)))
        return {name: values.field_reader(place)(held, 0) for name, place in places.items()}

    def served_windows(self) -> list[Window]:
        """Finds the holding registers. A program gives them to its Modbus server when it runs."""
        memory, cells = bytearray(self.program.memory), self.transition.cells.shapes
        at_first = Valuation(lambda each: cells[each].value_in(self.program.memory) if each in cells else each.low)
        for server, base in self.program.image.servers:
            for name in ("__FIRST", "__OFFSET", "__SIZE"):
                shape = Shape.of(base + server.fields[name].offset, dt.DINT)
                put(memory, shape, at_first.of(self.transition.after.load(shape)))
        return Registers(self.program.image, memory).windows()

    def condition(self, text: str, option: str) -> Term:
        """Returns an expression in ST as a term over the cells."""
        if not text.strip():
            raise PlcgenError(f'{option} is empty. Give a condition in ST, such as "NOT (up AND down)".')
        term, unmodelled = self.transition.evaluated(self.program.condition(text, option))
        for event in unmodelled:
            message = f"a proof cannot follow {event.detail}"
            raise SourceError(
                [Diagnostic(Code.UNSUPPORTED.value, option, 1, 1, message, "Write it more plainly.", text)]
            )
        return term

    def time_assumption(self) -> str:
        return f"A scan takes at most {self.longest_scan_us / 1000:g} ms, and the power can be cycled between any two."


def put(memory: bytearray, shape: Shape, value: Number) -> None:
    number = meaning.to_bits(shape.sort, value) if shape.sort in (Sort.REAL, Sort.LREAL) else int(value)
    content = (number % (1 << 8 * shape.size)).to_bytes(shape.size, "big" if shape.big_endian else "little")
    values.apply(memory, [(shape.offset, content, shape.bit)])


def listed(names: Sequence[str], most: int = 12) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if len(names) > most else "")
