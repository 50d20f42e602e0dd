"""Takes the model and a target through the same steps, and finds the first after which they differ."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import PurePath
from typing import Any, Final

import msgspec
from msgspec import Struct

from plcgen.controller.interface import SteppedController
from plcgen.controller.model import ModelController
from plcgen.controller.paths import Steps, path_of
from plcgen.datatypes import ArrayType, BlockType, DataType, StructType, element_of
from plcgen.declarations import declared_type
from plcgen.errors import CommandRefused, PlcFault, Refused
from plcgen.externs import existing_of
from plcgen.faults import elements_with_isolation, is_isolated
from plcgen.loading import Model
from plcgen.standard import TON
from plcgen.verify.steps import Reset, Restart, SetClock, SetInput, Step, perform

Place = tuple[str, int]  # a file's name without its folder, and a line
_ABSENT: Final = "absent"


def place_of(fault: PlcFault) -> Place:
    return PurePath(fault.python_file or "").name, fault.python_line or 0


class Observation(Struct, frozen=True):
    """What a controller shows after a step.

    `raised` is a fault that occurred in this step. `latched` is the fault that stops the program, however old it is.
    """

    refused: bool
    raised: PlcFault | None
    latched: PlcFault | None
    variables: Mapping[str, Any]
    tags: Mapping[str, Any]
    reason: str = ""  # that of the model's own `raise Refused`
    isolated: Mapping[str, PlcFault] = msgspec.field(default_factory=dict)


def observe(controller: SteppedController, step: Step) -> Observation | None:
    """Performs the step and reads the controller. A step that takes no scan gives None."""
    refused, raised, reason = False, None, ""
    try:
        perform(step, controller)
    except CommandRefused as refusal:
        refused, reason = True, str(refusal) if isinstance(refusal, Refused) else ""
    except PlcFault as fault:
        raised = fault
    if isinstance(step, SetInput | SetClock | Restart):
        return None
    variables, tags = controller.variables(), controller.read()
    return Observation(refused, raised, controller.fault, variables, tags, reason, controller.isolated_faults)


class Mismatch(Struct, frozen=True):
    name: str
    expected: object
    found: object
    is_tag: bool = False


class Difference(Struct, frozen=True):
    """The first difference between the model (`expected`) and a target (`found`), which the last of `steps` shows.

    `mismatches` lists the unequal values. It is empty when the two differ in a fault or in refusing a command.
    """

    steps: Sequence[Step]
    expected: Observation
    found: Observation
    mismatches: Sequence[Mismatch] = ()


class Overflow(Struct, frozen=True):
    """The simulator stopped at an overflow that `plcgen check` lists. That ends a run, and is not a difference."""

    steps: Sequence[Step]
    fault: PlcFault


@dataclass
class Reference:
    """A run of the model under CPython, kept so that any number of targets can be compared with it."""

    model: Model
    cycle_ms: float = 10
    steps: list[Step] = field(default_factory=list)
    observations: list[Observation | None] = field(default_factory=list)

    def __post_init__(self) -> None:
        self._controller = ModelController(self.model, self.cycle_ms)
        roles = list(_variables(declared_type(self.model.program)))
        self._retained = {path for path, retained, optional in roles if retained and not optional}
        self._pins = dict(_isolated_pins(declared_type(self.model.program)))
        self._required = {path for path, _, optional in roles if not optional}

    def run(self, steps: Iterable[Step]) -> Reference:
        for step in steps:
            self.steps.append(step)
            self.observations.append(observe(self._controller, step))
        return self

    def run_with_resets(self, steps: Iterable[Step]) -> Reference:
        """Runs the steps, but resets the program one step after a fault, so that the rest of the run is not wasted."""
        for step in steps:
            was_stopped = self._controller.fault is not None
            self.run([step])
            if was_stopped and self._controller.fault:
                self.run([Reset()])
        return self

    def compare(self, target: SteppedController, overflows: Iterable[Place] = ()) -> Difference | Overflow | None:
        """Repeats the run on a controller that has never run. `overflows` are the lines at which it may stop."""
        for count, (step, expected) in enumerate(zip(self.steps, self.observations, strict=True), start=1):
            found = observe(target, step)
            if expected is None or found is None:
                continue
            if found.raised and found.raised.is_overflow and place_of(found.raised) in overflows:
                return Overflow(self.steps[:count], found.raised)
            if _outcome(expected) != _outcome(found):
                return Difference(self.steps[:count], expected, found)
            if mismatches := list(self._mismatches(expected, found)):
                return Difference(self.steps[:count], expected, found, mismatches)
        return None

    def _mismatches(self, expected: Observation, found: Observation) -> Iterator[Mismatch]:
        for path in sorted({*expected.isolated, *found.isolated}):
            yield from unequal_parts(f"the fault of {path}", *(_isolated_at(each, path) for each in (expected, found)))
        if found.variables != expected.variables:
            # A stopped program promises only its retained data and its tags.
            promised = self._retained if expected.latched else self._required | found.variables.keys()
            for name, value in expected.variables.items():
                if name in promised and self._is_promised_in(name, expected.isolated):
                    yield from unequal_parts(name, value, found.variables.get(name, _ABSENT))
        for name, value in expected.tags.items():
            yield from unequal_parts(name, value, found.tags.get(name, _ABSENT), is_tag=True)

    def _is_promised_in(self, name: str, stopped: Iterable[str]) -> bool:
        """A stopped instance promises only its pins and its retained data."""
        is_inside = any(name.startswith(f"{path}.") and name not in self._pins[path] for path in stopped)
        return name in self._retained or not is_inside


def _isolated_at(observation: Observation, path: str) -> str:
    return "{}, line {}".format(*place_of(observation.isolated[path])) if path in observation.isolated else "none"


def _isolated_pins(datatype: DataType, steps: Steps = ()) -> Iterator[tuple[str, set[str]]]:
    """Yields the path of each isolated instance, with those of the values at its inputs and outputs."""
    assert isinstance(datatype, BlockType)
    for _, holder, indices in elements_with_isolation(datatype):
        block, at = element_of(holder.type), (*steps, holder.name, *indices)
        assert isinstance(block, BlockType)
        if is_isolated(block):
            values = (each for each in block.fields if not isinstance(element_of(each.type), BlockType))
            pins = (each for each in values if each.direction != "private")
            yield path_of(at), {path for pin in pins for path, _, _ in _variables(pin.type, (*at, pin.name))}
        yield from _isolated_pins(block, at)


def _outcome(observation: Observation) -> tuple[object, ...]:
    faults = (observation.raised, observation.latched)
    return observation.refused, observation.reason, *(fault and place_of(fault) for fault in faults)


def _is_nan(value: object) -> bool:
    return isinstance(value, float) and math.isnan(value)


def are_equal(first: Any, second: Any) -> bool:
    return not any(unequal_parts("", first, second))


def unequal_parts(name: str, expected: Any, found: Any, *, is_tag: bool = False) -> Iterator[Mismatch]:
    """Yields the elements and members in which two values differ. NaN counts as equal to NaN."""
    if expected == found or (_is_nan(expected) and _is_nan(found)):
        return
    if isinstance(expected, list) and isinstance(found, list) and len(expected) == len(found):
        for index, pair in enumerate(zip(expected, found, strict=True)):
            yield from unequal_parts(f"{name}[{index}]".replace("][", ", "), *pair, is_tag=is_tag)
    elif isinstance(expected, dict) and isinstance(found, dict) and expected.keys() == found.keys():
        for member in expected:
            yield from unequal_parts(f"{name}.{member}", expected[member], found[member], is_tag=is_tag)
    else:
        yield Mismatch(name, expected, found, is_tag)


def _variables(
    datatype: DataType, steps: Steps = (), retained: bool = False, optional: bool = False
) -> Iterator[tuple[str, bool, bool]]:
    """Yields each variable's path, whether it is retained, and whether a target may lack it.

    A vendor's own timer, which may replace a TON, shows only Q. The state of an extern's stand-in is on no target.
    """
    if isinstance(datatype, ArrayType):
        for index in itertools.product(*map(range, datatype.shape)):
            yield from _variables(datatype.element, steps + index, retained, optional)
    elif isinstance(datatype, StructType | BlockType):
        for member in datatype.fields:
            is_stand_in = optional or (existing_of(datatype) is not None and member.direction == "private")
            hidden = is_stand_in or (datatype.origin is TON and member.name != "Q")
            yield from _variables(member.type, (*steps, member.name), retained or member.retained, hidden)
    else:
        yield path_of(steps), retained, optional
