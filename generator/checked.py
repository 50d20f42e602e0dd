"""A model that has been through the passes which are the same for every target."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from msgspec import Struct, field

from plcgen.datatypes import BlockType
from plcgen.errors import Diagnostic
from plcgen.generator.analysis.findings import Finding
from plcgen.generator.frontend.program import Command
from plcgen.generator.frontend.sequences.charts import Chart
from plcgen.generator.frontend.sources import Sources
from plcgen.generator.io_list.channels import Channel
from plcgen.generator.ir.nodes import WALL_CLOCK, Units, Variable
from plcgen.generator.ir.walk import is_read_by
from plcgen.generator.lock.entries import Lock
from plcgen.loading import Model, read_source
from plcgen.published import Published, published_by


def hash32(data: object) -> int:
    return int.from_bytes(hashlib.sha256(json.dumps(data).encode()).digest()[:4]) or 1


class CheckedModel(Struct, frozen=True, dict=True):
    """`program` is the model's own root block, and `root` the one to call: it, its supervisor, or its shell.

    `files` lists the model's sources, its own first. Positions name them as `sources` does.
    """

    model: Model
    sources: Sources
    files: list[str]
    units: Units
    program: BlockType
    root: BlockType
    commands: list[Command]
    tags: list[Variable]
    guards: list[Finding]
    overflows: list[Finding]
    view: dict[str, Any] | None
    warnings: list[Diagnostic]
    refusals: dict[str, int]  # the number of each text that a command can be refused with
    stored_lock: Lock | None = None  # what the lock file holds, if there is one
    lock: Lock = field(default_factory=Lock)  # where everything is now
    channels: Sequence[Channel] = ()  # the rows of the I/O list
    charts: Sequence[Chart] = ()  # one for each sequence

    @cached_property
    def published(self) -> dict[str, Published]:
        """The field behind each of the `tags`, by its name. The count of refused settings has none."""
        return {each.name: each for each in published_by(self.program)}

    @cached_property
    def settings(self) -> dict[str, Published]:
        return {name: each for name, each in self.published.items() if each.field.is_setting}

    @property
    def is_wrapped(self) -> bool:
        return self.root != self.program

    @property
    def reads_wall_clock(self) -> bool:
        return is_read_by(WALL_CLOCK, self.units, self.root)

    @property
    def model_hash(self) -> str:
        texts = [read_source(Path(file)) for file in self.files]
        texts += [json.dumps([each.name, each.addresses, each.symbol, each.comment]) for each in self.channels]
        return hashlib.sha256("\0".join(texts).encode(errors="replace")).hexdigest()[:12]
