"""`plcgen build`"""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from plcgen.cli.options import CpuFile, one_of
from plcgen.controller.targets import TARGETS
from plcgen.errors import counted
from plcgen.frozen import replace

if TYPE_CHECKING:
    from plcgen.generator.building import BuildPlan
    from plcgen.generator.pipeline import CheckedModel
    from plcgen.generator.recording import RecordedStep


def build(
    model: Annotated[str, Argument(help="A game's name, or a Python file with one Program.")],
    target: Annotated[
        list[str] | None,
        Option("--target", "-t", help=f"{one_of([*TARGETS, 'all'])}; may be repeated. [default: the CPU's, or all]"),
    ] = None,
    cpu: Annotated[str | None, Option(help="Refuse a model that does not fit this CPU, such as s7-1211c.")] = None,
    cpu_file: CpuFile = None,
    output: Annotated[Path, Option("--output", "-o", help="Files go into OUTPUT/<name>/<target>/.")] = Path(
        "plcopen_out"
    ),
    base: Annotated[int | None, Option(help="The first holding register. [default: 0; 1025 on OpenPLC]")] = None,
    port: Annotated[int, Option(help="The controller's Modbus port.")] = 502,
    clients: Annotated[int, Option(help="How many Modbus clients the controller serves at once.")] = 2,
    cycle: Annotated[int, Option(help="The task's interval, in milliseconds.")] = 10,
    prefix: Annotated[str, Option(help="Goes ahead of the name of every block and type.")] = "",
    fbd: Annotated[bool, Option("--fbd", help="Write data-flow blocks as diagrams, in PLCopen XML.")] = False,
    no_modbus: Annotated[bool, Option("--no-modbus", help="Leave out the registers and the Modbus server.")] = False,
    native: Annotated[
        bool,
        Option("--native", help="The vendor's own types, paths that stay, and --persistent. Use it for a plant."),
    ] = False,
    persistent: Annotated[
        bool, Option("--persistent", help="Put retained values where they outlast a download.")
    ] = False,
    opc_ua: Annotated[bool, Option("--opc-ua", help="Offer the tags and settings to the CPU's OPC UA server.")] = False,
    testbench: Annotated[bool, Option("--testbench", help="Add a block that repeats a run and checks it.")] = False,
    run: Annotated[
        Path | None, Option(help="The testbench's run: a Python file that drives `plc`. [default: random steps]")
    ] = None,
    steps: Annotated[int, Option(min=1, max=5000, help="How many random steps the testbench has.")] = 50,
    seed: Annotated[int, Option(help="Another seed gives the testbench other steps.")] = 0,
    library: Annotated[
        bool,
        Option(
            "--library", help="For a file without a Program: its blocks, functions and types, for your own project."
        ),
    ] = False,
    force: Annotated[bool, Option("--force", help="Overwrite generated files that were edited.")] = False,
    start_from: Annotated[
        Path | None, Option(metavar="FILE", help="A state file, whose values the retained fields start from.")
    ] = None,
    frozen: Annotated[bool, Option("--frozen", help="Fail if the lock file is missing or would change.")] = False,
    dump_after: Annotated[
        str | None, Option(metavar="PASS", help="Print the compiler's IR after this pass, and write nothing.")
    ] = None,
) -> None:
    """Generates the files that a controller imports.

    Example: plcgen build saper --target s7
    """
    from plcgen.generator.building import BuildPlan
    from plcgen.generator.lock.saving import LockUpdate
    from plcgen.generator.models import checked_model
    from plcgen.generator.options import Options

    options = Options(
        base=base,
        port=port,
        clients=clients,
        cycle_ms=cycle,
        prefix=prefix,
        cpu=cpu,
        fbd=fbd,
        modbus=not no_modbus,
        persistent=persistent,
        opc_ua=opc_ua,
        native=native,
    )
    plan = BuildPlan.of(target or (), options, cpu_file)
    if library:
        others = {
            "testbench": testbench,
            "run": run,
            "frozen": frozen,
            "start_from": start_from,
            "dump_after": dump_after,
        }
        return _library(plan, model, output, force, others)
    if dump_after is not None:
        typer.echo(plan.dump_after(model, dump_after))
        return
    checked = checked_model(model)
    for warning in checked.warnings:
        typer.echo(warning, err=True)
    if start_from is not None:
        plan, left_out = plan.starting_from(checked, start_from)
        for line in left_out:
            typer.echo(line, err=True)
    if testbench or run:
        recorded = _recorded(checked, run, steps, seed, plan.targets[0], cycle)
        plan = replace(plan, options=replace(plan.options, testbench=recorded))
    for written in plan.carry_out(checked, output, force=force, frozen=frozen):
        made = written.build
        typer.echo(f"Wrote {written.folder}: {', '.join(made.files)}")
        for warning in written.warnings:
            typer.echo(warning, err=True)
        for line in written.moves:
            typer.echo(f"  {line}")
        if options.persistent and made.lowered.retained and not made.lowered.persistent:
            typer.echo(f"  Not persistent: on {made.lowered.target.title}, only `plcgen deploy` carries values over.")
        if opc_ua and not made.lowered.target.dialect.access_attributes:
            typer.echo(f"  No OPC UA: {made.lowered.target.title} has no attributes for it.")
        if fbd:
            no_xml = f"No diagrams: {made.lowered.target.title} cannot import PLCopen XML."
            for line in made.drawn.summary() if made.drawn else [no_xml]:
                typer.echo(f"  {line}")
    if checked.stored_lock and (update := LockUpdate.of(checked)).files:
        typer.echo(update.summary)
    if checked.guards:
        typer.echo(f"{counted(len(checked.guards), 'guard')} can stop this program: see `plcgen check`.")


def _library(plan: "BuildPlan", file: str, output: Path, force: bool, others: Mapping[str, object]) -> None:
    from plcgen.generator.block_library.building import build_library

    library, builds = build_library(plan, file, output, force=force, **others)
    for warning in dict.fromkeys([*library.warnings, *(each for build in builds.values() for each in build.warnings)]):
        typer.echo(warning, err=True)
    for folder, build in builds.items():
        typer.echo(f"Wrote {folder}: {', '.join(build.files)}")
    for finding in library.findings:
        typer.echo(finding)


def _recorded(
    checked: "CheckedModel", script: Path | None, count: int, seed: int, target: str, cycle_ms: int
) -> "tuple[RecordedStep, ...]":
    from plcgen.verify.testbench import first_overflow, random_run, record, scripted_run

    steps = scripted_run(checked, script, cycle_ms) if script else random_run(checked, count, seed, cycle_ms)
    if overflow := first_overflow(checked, steps, target, cycle_ms):
        steps, at = list(overflow.steps[:-1]), overflow.fault
        typer.echo(f"The testbench ends early: {overflow.steps[-1]} overflows at {at.python_file}:{at.python_line}.")
    recorded = record(checked, steps, cycle_ms)
    scans = sum(step.scans for step in recorded)
    typer.echo(f"The testbench has {counted(len(recorded), 'step')}, in {counted(scans, 'scan')}.")
    return recorded
