"""Finds what a report is about: the build of a model or of a build folder, and the CPU that is to run it."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from plcgen.errors import PlcgenError
from plcgen.frozen import replace
from plcgen.generator.checked import CheckedModel
from plcgen.generator.cost.cpus import Cpu, cpu_named, first_cpu_of, require_target
from plcgen.generator.models import checked_model, is_build_folder, model_places
from plcgen.generator.options import Options
from plcgen.generator.pipeline import Build, generate
from plcgen.generator.rebuilding import options_of
from plcgen.generator.targets import TARGETS, target_named
from plcgen.manifest import Manifest, content_hash


def build_to_report(
    model: str, *, source: Path | None, target: str | None, cpu: str | None, cpu_file: Path | None, **options: Any
) -> tuple[Build, Cpu, list[str]]:
    """Gives the build, the CPU, and notes for the reader. A build folder is built afresh from its model, `source`.

    `options` replace the defaults, or the options that made the folder.
    """
    manifest = Manifest.load(model) if is_build_folder(model) else None
    if manifest:
        if target not in (None, manifest.target):
            raise PlcgenError(f"{model} was built for {manifest.target}, not {target}. Leave --target out.")
        if manifest.testbench:
            raise PlcgenError(
                f"{model} has a testbench, which a report cannot count. Check it with `plcgen build --cpu`."
            )
        target, cpu = manifest.target, cpu or manifest.cpu
    elif source:
        raise PlcgenError(f"--model names the model of a build folder, and {model} is not one. Leave it out.")
    target = target and target_named(target).name
    chosen = cpu_named(cpu, cpu_file) if cpu else first_cpu_of(target or next(iter(TARGETS)), cpu_file)
    require_target(chosen, target or chosen.target)
    notes = [] if cpu else [f"No --cpu was given, so this is for {chosen.name}, the smallest of its target."]
    if manifest is None:
        given = Options(cpu=chosen.name if cpu else None, **options)
        return generate(checked_model(model), chosen.target, given), chosen, notes
    build = generate(_model_of(manifest, Path(model), source), chosen.target, replace(options_of(manifest), **options))
    if changed := _files_unlike(build, Path(model)):
        notes.append(f"This is the model built afresh, and the folder differs from that in {', '.join(changed)}.")
    return build, chosen, notes


def _model_of(manifest: Manifest, folder: Path, source: Path | None) -> CheckedModel:
    file = Path(manifest.sources[0]).name
    candidates = [source] if source else model_places(folder, file, manifest.name)
    if not candidates:
        raise PlcgenError(f"{folder} was built from {file}, which is not beside it or here. Name it with --model.")
    for candidate in candidates:
        if (checked := checked_model(candidate)).model_hash == manifest.model_hash:
            return checked
    raise PlcgenError(
        f"{folder} was not built from {candidates[0]} as it is now. "
        "Build it again, report on the model itself, or name the right file with --model."
    )


def _files_unlike(build: Build, folder: Path) -> list[str]:
    """The files that the controller runs, where the folder does not hold what the build does."""
    paths = (folder / file.path for file in Manifest.from_dict(build.manifest).files if file.run)
    return [
        path.name
        for path in paths
        if not path.is_file() or content_hash(path.read_bytes()) != content_hash(build.files[path.name])
    ]
