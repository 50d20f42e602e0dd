"""Describes a chart, whatever it was read from and whoever runs it. Steps and actions are keyed in upper case."""

from __future__ import annotations

from collections.abc import Iterable

from msgspec import Struct, field

from plcgen.errors import suggestion
from plcgen.sim.diagnostics import Code, Position, Refusal
from plcgen.sim.reading.syntax import Expression, Statement

TIMED_QUALIFIERS = ("L", "D", "SD", "DS", "SL")
QUALIFIERS = ("N", "R", "S", "P", "P1", "P0", *TIMED_QUALIFIERS)


class Association(Struct):
    """A step's use of an action, or of a BOOL variable in its place. Text can leave the qualifier empty."""

    at: Position
    name: str
    target: Expression
    qualifier: str
    duration: Expression | None = None

    def __post_init__(self) -> None:
        if self.qualifier and self.qualifier not in QUALIFIERS:
            remedy = f"Write one of {', '.join(QUALIFIERS)}."
            raise Refusal(Code.SYNTAX, self.at, f"'{self.qualifier[:40]}' is not an action qualifier", remedy)
        if self.qualifier in TIMED_QUALIFIERS and self.duration is None:
            raise Refusal(Code.SYNTAX, self.at, f"the qualifier {self.qualifier} has no time", "Give one, like T#2s.")

    @property
    def key(self) -> str:
        return self.name.upper()


class Step(Struct):
    at: Position
    name: str
    is_initial: bool
    associations: list[Association] = field(default_factory=list)
    # Only CODESYS has the rest.
    entry_action: Expression | None = None
    main_action: Expression | None = None
    exit_action: Expression | None = None
    minimum_time: Expression | None = None
    maximum_time: Expression | None = None


class Transition(Struct):
    at: Position
    sources: list[str]
    targets: list[str]
    condition: Expression
    preparation: list[Statement] = field(default_factory=list)
    """These statements run before the condition is tested."""
    priority: int | None = None


class Chart(Struct):
    at: Position
    steps: dict[str, Step] = field(default_factory=dict)
    transitions: list[Transition] = field(default_factory=list)
    actions: dict[str, list[Statement]] = field(default_factory=dict)
    """These are the bodies of the actions, in the order of the text."""

    def add_step(self, step: Step) -> None:
        if (first := self.steps.setdefault(step.name.upper(), step)) is not step:
            message = f"the step '{step.name}' is already there, on line {first.at.line}"
            raise Refusal(Code.DECLARATION, step.at, message, "Rename one. Names ignore case.")

    def step_key(self, name: str, at: Position) -> str:
        if name.upper() not in self.steps:
            remedy = suggestion(name, [each.name for each in self.steps.values()][:200])
            raise Refusal(Code.UNKNOWN_NAME, at, f"there is no step '{name}'", remedy)
        return name.upper()

    def require_initial_step(self) -> None:
        if not any(each.is_initial for each in self.steps.values()):
            raise Refusal(Code.SYNTAX, self.at, "this chart has no initial step", "Make one of its steps initial.")

    def users(self) -> dict[str, list[str]]:
        """Returns the names of the steps that use each action."""
        users: dict[str, dict[str, None]] = {}
        for step in self.steps.values():
            for each in step.associations:
                users.setdefault(each.key, {})[step.name] = None
        return {key: list(names) for key, names in users.items()}


def action_part(name: str, steps: list[str]) -> str:
    """Names an action as messages do."""
    return f"action {name} of step{'s' * (len(steps) > 1)} {_listed(steps)}" if steps else f"action {name}"


def transition_part(sources: Iterable[str], targets: Iterable[str]) -> str:
    """Names a transition as messages do."""
    return f"the transition from step {_listed(list(sources))} to {_listed(list(targets))}"


def _listed(names: list[str]) -> str:
    return ", ".join(names[:3]) + (", ..." if len(names) > 3 else "")
