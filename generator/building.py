"""Builds a model for several targets: chooses them, checks the CPU, and writes nothing unless all succeed."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec import Struct

from plcgen.errors import Diagnostic, PlcgenError, SourceError
from plcgen.frozen import replace
from plcgen.generator.checked import CheckedModel
from plcgen.generator.cost.depth import structure_warnings
from plcgen.generator.lock.saving import LockUpdate
from plcgen.generator.models import model_path
from plcgen.generator.options import Options
from plcgen.generator.output import write_builds
from plcgen.generator.pipeline import Build, check_target, dump_after, generate
from plcgen.generator.start_values import read_start_values, start_values
from plcgen.generator.targets import TARGETS, target_named
from plcgen.loading import load_model
from plcgen.saved_state import listed

if TYPE_CHECKING:
    from plcgen.generator.cost.cpus import Cpu

ALL = "all"


class WrittenBuild(Struct, frozen=True):
    folder: Path
    build: Build
    moves: list[str]  # the tags and commands that are no longer where the folder's previous build had them
    warnings: list[Diagnostic]


class BuildPlan(Struct, frozen=True):
    targets: list[str]
    options: Options
    cpu: Cpu | None

    @classmethod
    def of(cls, names: Sequence[str], options: Options, cpu_file: Path | None = None) -> BuildPlan:
        """The plan for the named targets, or else for that of `options.cpu`, or else for all."""
        targets = list(dict.fromkeys(target_named(name).name for name in names if name != ALL))
        if options.cpu is None:
            return cls(targets if targets and ALL not in names else list(TARGETS), options, None)
        from plcgen.generator.cost.cpus import cpu_named, require_target

        cpu = cpu_named(options.cpu, cpu_file)
        for name in names:
            require_target(cpu, name)
        return cls([cpu.target], replace(options, cpu=cpu.name), cpu)

    def starting_from(self, checked: CheckedModel, file: Path) -> tuple[BuildPlan, list[str]]:
        """Gives the plan with the values of a state file as start values, and warnings of what it leaves out."""
        saved = read_start_values(file)
        start = start_values(checked.program, saved)
        warnings = [f"{file}: warning: not used: {loss}" for loss in start.losses]
        if not start.leaves:
            cause = (
                f"{file}: has no value that {checked.model.name} can start from. Check that it is this model's file."
            )
            raise PlcgenError("\n".join([*warnings, cause]))
        if start.unsaved:
            lacking = listed(start.unsaved, start.leaves)
            warnings.append(f"{file}: warning: lacks {lacking}, for which the declared values stay")
        return replace(self, options=replace(self.options, start_values=saved)), warnings

    def dump_after(self, model: str, pass_name: str) -> str:
        """The IR after that pass. Of several targets, each has a heading."""
        loaded = load_model(model_path(model))
        dumps = {name: dump_after(loaded, name, self.options, pass_name) for name in self.targets}
        return "\n".join(f"== {name} ==\n{text}" if len(dumps) > 1 else text for name, text in dumps.items())

    def carry_out(
        self, checked: CheckedModel, output: Path, *, force: bool = False, frozen: bool = False
    ) -> list[WrittenBuild]:
        """Writes each build into `output`/<name>/<target>, and updates the lock file unless that is `frozen`."""
        update = LockUpdate.of(checked)
        if frozen:
            update.require_none()
        builds = {output / checked.model.name / name: generate(checked, name, self.options) for name in self.targets}
        warnings = {folder: self._warnings(build) for folder, build in builds.items()}
        moves = write_builds(builds, force=force, also=update.files if checked.stored_lock else ())
        return [WrittenBuild(folder, build, moves[folder], warnings[folder]) for folder, build in builds.items()]

    def _warnings(self, build: Build) -> list[Diagnostic]:
        """Returns the warnings about a build's target and CPU. It raises if the build does not fit the CPU."""
        if self.cpu is None:
            return structure_warnings(build.lowered.checked, build.lowered.target)
        from plcgen.generator.cost.fit import Fit

        fit = Fit(build, self.cpu)
        fit.require()
        return fit.warnings


def warnings_for(checked: CheckedModel, name: str | None) -> list[Diagnostic]:
    """Returns the warnings that a build would give for the named target, or else for all."""
    targets = TARGETS.values() if name is None or name == ALL else [target_named(name)]
    return [warning for target in targets for warning in structure_warnings(checked, target)]


def refusals_by_target(checked: CheckedModel) -> dict[str, list[Diagnostic]]:
    """For each target, why the model does not build for it. The list is empty if it does."""
    refusals: dict[str, list[Diagnostic]] = {name: [] for name in TARGETS}
    for name, target in TARGETS.items():
        try:
            check_target(checked, target)
        except SourceError as error:
            refusals[name] = error.diagnostics
    return refusals
