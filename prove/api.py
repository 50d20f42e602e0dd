"""Proves a model, a build folder or source files."""

from __future__ import annotations

import contextlib
import math
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from plcgen.controller.manifest import Manifest
from plcgen.errors import PlcgenError
from plcgen.frozen import replace
from plcgen.properties import properties_in
from plcgen.prove.deadline import Deadline, OutOfTime
from plcgen.prove.program import Program
from plcgen.prove.proving import Proof
from plcgen.prove.results import Report, Result, Verdict
from plcgen.prove.subjects.code import CodeSubject
from plcgen.prove.subjects.subject import Limits, Subject
from plcgen.sim.plc.sources import find_sources
from plcgen.verify.invariants import name_of

if TYPE_CHECKING:
    from plcgen.generator.checked import CheckedModel
    from plcgen.generator.pipeline import Build

_PYTHON_STACK = 1_000_000  # a term can be as deep as a scan is long, times the scans of a run
_SHARE_FOR_CHECKS = 0.1


@dataclass(frozen=True)
class Request:
    """`progress` is called often, with the verdicts so far. `trace` gets the first counterexample."""

    always: Sequence[str] = ()
    assume: Sequence[str] = ()
    limits: Limits = field(default_factory=Limits)
    with_checks: bool = True
    trace: Path | None = None
    progress: Callable[[Report], None] = lambda _: None


def prove_code(
    files: Sequence[Path],
    request: Request,
    *,
    block: str | None = None,
    dialect: str | None = None,
    free: Sequence[str] = (),
) -> Report:
    if not request.always:
        raise PlcgenError('There is nothing to prove. Give a condition, as in --always "NOT (up AND down)".')
    program = Program(find_sources(files)[0], dialect, block)

    def subject(deadline: Deadline) -> Subject:
        return CodeSubject(program, request.always, request.assume, free, request.limits, deadline)

    return _prove(subject, list(dict.fromkeys(request.always)), request)


def prove_model(model: str | Path, request: Request, *, target: str, folder: Path | None = None) -> Report:
    """Proves the build in `folder`, even if it was edited. Without one, it builds the model for the target."""
    # The compiler is imported only here, so that a proof of plain sources starts sooner.
    from plcgen.generator.models import checked_model
    from plcgen.generator.pipeline import generate

    checked = checked_model(model)
    return _prove_folder(checked, folder, request) if folder else prove_build(generate(checked, target), request)


def prove_build(build: Build, request: Request) -> Report:
    from plcgen.generator.output import write_build

    with tempfile.TemporaryDirectory(prefix="plcgen-") as folder:
        write_build(build, Path(folder))
        return _prove_folder(build.lowered.checked, Path(folder), request)


def _prove_folder(checked: CheckedModel, folder: Path, request: Request) -> Report:
    from plcgen.prove.subjects.model import ModelSubject
    from plcgen.prove.subjects.stand_ins import stand_ins
    from plcgen.verify.simulated import require_same_interface

    manifest = Manifest.load(folder)
    require_same_interface(checked.model, manifest)
    is_edited = bool(manifest.check_files(folder)) or manifest.model_hash != checked.model_hash
    names = [name_of(each) for each in properties_in(checked.program) if not each.property.is_assumption]
    with tempfile.TemporaryDirectory(prefix="plcgen-") as scratch:
        files = [*stand_ins(checked, manifest, folder, Path(scratch)), *manifest.run_files(folder)]

        def subject(deadline: Deadline) -> Subject:
            given = request.always, request.assume, request.limits, deadline
            return ModelSubject(checked, manifest, files, *given, is_edited=is_edited)

        return _prove(subject, [*names, *dict.fromkeys(request.always)], request)


@contextlib.contextmanager
def _deep_recursion() -> Iterator[None]:
    before = sys.getrecursionlimit()
    sys.setrecursionlimit(max(before, _PYTHON_STACK))
    try:
        yield
    finally:
        sys.setrecursionlimit(before)


def _prove(make_subject: Callable[[Deadline], Subject], names: list[str], request: Request) -> Report:
    report, timeout = Report([Result(name) for name in names]), request.limits.timeout_s
    deadline = Deadline(time.monotonic() + timeout, lambda: request.progress(report))
    subject, proofs = None, []
    with _deep_recursion():
        try:
            subject = make_subject(deadline)
            report.checks = [each.undecided() for each in subject.checks] if request.with_checks else []
            for_checks = timeout * _SHARE_FOR_CHECKS if report.checks and math.isfinite(timeout) else 0
            first = replace(deadline, end=deadline.end - for_checks)
            proofs.append(Proof(subject, list(zip(subject.claims, report.properties, strict=True)), first))
            with contextlib.suppress(OutOfTime):
                proofs[-1].run()
            if report.checks:
                share = deadline.at_most(timeout * _SHARE_FOR_CHECKS) if names else deadline
                proofs.append(Proof(subject, list(zip(subject.checks, report.checks, strict=True)), share))
                proofs[-1].run()
        except OutOfTime:
            pass
        except KeyboardInterrupt:
            report.was_interrupted = True
        report.assumptions = subject.assumptions() if subject else []
        traces = [trace for proof in proofs for trace in proof.failing_runs.values()]
        if request.trace and traces:
            traces[0](request.trace)
    for each in (*report.properties, *report.checks):
        if each.verdict is Verdict.UNKNOWN and not each.reason:
            each.reason = "it was interrupted" if report.was_interrupted else "the time ran out"
    return report
