"""Reads `@pytest.mark.plc`."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path
from typing import Any, Final, NoReturn

import pytest
from msgspec import Struct

from plcgen.controller.plant import Plant, create_plant, load_plant
from plcgen.errors import suggestion
from plcgen.games import game_path
from plcgen.generator.targets import TARGETS
from plcgen.verify.testing.recording import PYTHON

_OPTIONS: Final = ("model", "cycle_ms", "targets", "plant")


class Marker(Struct, frozen=True):
    model: Path
    cycle_ms: float
    targets: tuple[str, ...]
    plant: type[Plant] | Path | None

    def new_plant(self) -> Plant | None:
        if isinstance(self.plant, Path):
            return load_plant(self.plant)
        return create_plant(self.plant) if self.plant else None


def unknown_target_message(names: Iterable[object]) -> str | None:
    known = (PYTHON, *TARGETS)
    wrong = next((str(name) for name in names if name not in known), None)
    return None if wrong is None else f"there is no target '{wrong}'. {suggestion(wrong, known)}"


def read_marker(test: pytest.Item) -> Marker:
    """Merges the markers of a test's module, its class and itself. The nearest one wins."""

    def refuse(cause: str) -> NoReturn:
        pytest.fail(f"{test.nodeid}: {cause}", pytrace=False)

    given: dict[str, Any] = {}
    for node in test.listchain():
        for mark in node.own_markers:
            if mark.name == "plc":
                if len(mark.args) > 1:
                    refuse("the plc marker takes one model. Name the others: cycle_ms=..., targets=[...].")
                given |= dict(zip(_OPTIONS, mark.args, strict=False)) | dict(mark.kwargs)
    for name in given:
        if name not in _OPTIONS:
            refuse(f"the plc marker has no option '{name}'. {suggestion(name, _OPTIONS)}")
    if not isinstance(given.get("model"), str | Path):
        refuse('the plc fixture needs a model. Mark the test: @pytest.mark.plc("model.py").')
    targets = given.get("targets") or (PYTHON, *TARGETS)
    targets = (targets,) if isinstance(targets, str) else tuple(targets)
    if message := unknown_target_message(targets):
        refuse(message)
    if isinstance(plant := given.get("plant"), str | Path):
        plant = test.path.parent / plant
    elif plant is not None and not (isinstance(plant, type) and issubclass(plant, Plant)):
        refuse("plant= takes a class that derives from plcgen.sim.Plant, or its file. Each test gets a new instance.")
    model = game_path(str(given["model"])) or test.path.parent / given["model"]
    return Marker(model.resolve(), given.get("cycle_ms", 10), targets, plant)
