"""Builds what is being deployed once more, with the controller's retained values as its start values."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from msgspec import Struct

from plcgen.errors import PlcgenError
from plcgen.frozen import replace
from plcgen.generator.checked import CheckedModel
from plcgen.generator.models import checked_model, is_build_folder, model_places
from plcgen.generator.options import Options
from plcgen.generator.output import write_build
from plcgen.generator.pipeline import generate
from plcgen.generator.start_values import start_values
from plcgen.generator.targets import target_named
from plcgen.manifest import Manifest, Record, content_hash


class Rebuilder(Struct, frozen=True):
    checked: CheckedModel
    target: str
    options: Options

    @property
    def records(self) -> tuple[Record, ...]:
        """Where the target keeps retained values in registers. Only a manifest with a lock file lists them."""
        return self.checked.lock.records if target_named(self.target).retains_in_registers else ()

    def losses(self, values: Mapping[str, Any]) -> list[str]:
        return start_values(self.checked.program, values).losses

    def build(self, values: Mapping[str, Any], folder: Path) -> None:
        write_build(generate(self.checked, self.target, replace(self.options, start_values=values)), folder)


def rebuilder_for(argument: str, target: str) -> Rebuilder | None:
    """For a build folder it needs the model nearby, and gives None unless that makes the very same files."""
    if not is_build_folder(argument):
        return Rebuilder(checked_model(argument), target, Options())
    folder = Path(argument)
    manifest = Manifest.load(folder)
    files = {each.path: content_hash((folder / each.path).read_bytes()) for each in manifest.files if each.run}
    # A manifest does not tell whether the usual base was given or left out, and the build id does.
    candidates = dict.fromkeys([options_of(manifest), replace(options_of(manifest), base=manifest.modbus.base)])
    for place in model_places(folder, manifest.sources[0], manifest.name):
        try:
            checked = checked_model(place)
            for options in candidates if checked.model_hash == manifest.model_hash else ():
                built = generate(checked, target, options).files
                if all(content_hash(built.get(name, b"")) == content for name, content in files.items()):
                    return Rebuilder(checked, target, options)
        except PlcgenError:
            continue  # it has been edited since, or is another model of that name
    return None


def options_of(manifest: Manifest) -> Options:
    """Gives the options that a build was made with, but for its testbench."""
    modbus = manifest.modbus
    return Options(
        base=None if modbus.base == target_named(manifest.target).base else modbus.base,
        port=modbus.port,
        clients=modbus.clients,
        cycle_ms=manifest.cycle_ms,
        prefix=manifest.prefix,
        fbd=manifest.fbd,
        persistent=isinstance(manifest.persistent, dict),
        native=bool(manifest.native),
        opc_ua=bool(manifest.opc_ua),
        modbus=manifest.has_modbus,
        cpu=manifest.cpu,
        start_values=manifest.start_values.values if manifest.start_values else {},
    )
