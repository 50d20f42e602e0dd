"""Follows the tags of a running controller, for `plcgen watch`. It writes nothing to the controller."""

from __future__ import annotations

import contextlib
import time
from collections.abc import Callable, Generator, Mapping, Sequence
from pathlib import Path
from typing import Any

from msgspec import Struct

from plcgen.controller.modbus.blocking import ModbusController
from plcgen.controller.modbus.client import Picture
from plcgen.controller.modbus.errors import LinkError, WrongProgram
from plcgen.errors import PlcgenError
from plcgen.sim.trace import Trace

_SHORTEST_STANDSTILL = 0.75  # seconds without a scan, after which the values count as stale


class Sample(Struct, frozen=True):
    """`problem` says why the values are stale, or what has stopped the program."""

    seconds: float
    values: Mapping[str, Any]
    problem: str = ""


def samples(
    controller: ModbusController, tags: Sequence[str], every: float, traces: Sequence[Path] = ()
) -> Generator[Sample, None, None]:
    """Yields a sample `every` so many seconds, also while the link is down. The traces get those of a new scan."""
    picture = controller.poll()
    values = _chosen(picture, tags)
    standstill = max(_SHORTEST_STANDSTILL, 4 * controller.manifest.cycle_ms / 1000)
    began = beat_at = time.monotonic()
    heartbeat = None
    recorders: list[Callable[[int], None]] = []
    with contextlib.ExitStack() as files:
        opened = [files.enter_context(Trace(file, lambda: values, recorders)) for file in traces]
        while True:
            now = time.monotonic()
            try:
                picture = controller.poll()
                values = _chosen(picture, tags)
                problem = f"The program is stopped: {picture.fault}" if picture.fault else ""
            except (LinkError, WrongProgram) as error:
                problem = f"The values are stale: {error}"
            else:
                if picture.heartbeat != heartbeat:
                    heartbeat, beat_at = picture.heartbeat, now
                    for record in recorders:
                        record(round((now - began) * 1000) * 1000)
                elif now - beat_at > standstill:
                    problem = "The values are stale: the heartbeat has stopped. Is the CPU in RUN?"
            for trace in opened:
                trace.flush()
            yield Sample(now - began, values, problem)
            time.sleep(max(now + every - time.monotonic(), 0))


def _chosen(picture: Picture, tags: Sequence[str]) -> dict[str, Any]:
    if not set(tags) <= set(picture.tags):
        raise PlcgenError(picture.lack)
    return {name: picture.tags[name] for name in tags or picture.tags}
