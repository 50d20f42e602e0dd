"""Brings a build into a project of TIA Portal, CODESYS or Automation Builder, by the script that comes with it."""

from __future__ import annotations

import dataclasses
import os
import re
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Final

from plcgen.controller.deploy.dialogue import DeployError, Dialogue, printable, require_consent
from plcgen.controller.deploy.handover import Handover
from plcgen.controller.deploy.readback import confirm_running
from plcgen.controller.manifest import Manifest
from plcgen.controller.targets import Ide, target_named
from plcgen.frozen import replace

_IDE_MISSING: Final = 3  # the exit code of a script that plcgen's Python runs
_FINISHED: Final = "Finished."  # the last line that the CODESYS script logs; the IDE's exit code proves nothing
_IDE_SECONDS: Final = 1800
_START_SECONDS: Final = 15


@dataclasses.dataclass(frozen=True)
class Project:
    path: Path | None
    ide: Path | None = None
    profile: str | None = None
    plc: str | None = None
    replace: bool = False
    download: bool = False
    interface: str | None = None
    user: str | None = None
    insecure: bool = False
    read_back: str | None = None  # the controller's address; the download goes where the project says


def deploy_to_project(
    folder: Path,
    project: Project,
    dialogue: Dialogue,
    handover: Handover | None = None,
    before_change: Callable[[], None] = lambda: None,
) -> None:
    folder = folder.resolve()
    manifest = Manifest.load(folder)
    ide = target_named(manifest.target).deployment
    if not isinstance(ide, Ide):
        raise DeployError(f"{folder}: is a build for {manifest.target}, which is not deployed through an IDE.")
    if project.read_back:
        manifest.require_modbus("--read-back")
        if not project.download:
            raise DeployError("--read-back checks a download. Give --download too.")
    by_hand = _steps_by_hand(manifest, ide)
    if not project.path or not project.path.is_file():
        problem = f"{project.path}: no such file" if project.path else "No project was named"
        raise DeployError(
            f"{problem}. Make a project for your CPU in the IDE, and give its file with --project.\n{by_hand}"
        )
    project = replace(project, path=project.path.resolve())
    script = folder / ide.script
    if not script.is_file():
        raise DeployError(f"{script}: is missing from the build. Build the model again.")
    if project.download:
        _ask_to_download(manifest, ide, project, dialogue, handover)
        if handover:
            folder = handover.final_build().resolve()
            manifest, script = Manifest.load(folder), folder / ide.script
    before_change()
    if ide.script_engine:
        _run_in_script_engine(script, ide.product, ide.script_engine, project, dialogue, by_hand)
    else:
        _run_in_python(script, ide.product, project, dialogue, by_hand)
    if host := project.read_back:
        confirm_running(manifest, host, manifest.modbus.port, _START_SECONDS, ide.server_advice)
        dialogue.say(f"{manifest.name} is running on {host}: build {manifest.build_id:08X} answers over Modbus.")
    elif project.download and manifest.has_modbus:
        dialogue.say("No client has tried its Modbus server. `plcgen get` does, and so does --read-back ADDRESS.")


def _ask_to_download(
    manifest: Manifest, ide: Ide, project: Project, dialogue: Dialogue, handover: Handover | None
) -> None:
    dialogue.say(f"After the import, {project.path} will be downloaded to its controller, {ide.download_effect}.")
    dialogue.say("That includes every other change in the project.")
    host, is_carried = project.read_back, False
    if handover and host:
        may_keep_them = bool(manifest.persistent) or not ide.erases_retained
        is_carried = handover.announce(host, manifest.modbus.port, may_keep_them=may_keep_them)
    if is_carried:
        dialogue.say("They are read before the import, which can take minutes. What changes meanwhile is lost.")
    if ide.erases_retained:
        dialogue.say("It ERASES the retained values (RETAIN) of the whole application, also of your other programs.")
        if manifest.persistent:
            dialogue.say(f"The values of {manifest.name} are PERSISTENT: they stay, unless its retained fields change.")
        elif (names := manifest.retained_names) and not is_carried:
            dialogue.say(f"{manifest.name} loses what is retained in: {', '.join(names)}.")
            if handover and not host and manifest.has_modbus:
                dialogue.say("To carry its settings and published values over, give --read-back ADDRESS.")
    require_consent(dialogue, "Import and download?")


def _run_in_python(script: Path, product: str, project: Project, dialogue: Dialogue, by_hand: str) -> None:
    valued = {"api": project.ide, "plc": project.plc, "interface": project.interface}
    flags = {"replace": project.replace, "download": project.download, "insecure": project.insecure}
    command = [sys.executable, "-P", "-u", str(script), str(project.path)]
    command += [f"--{name}={value}" for name, value in valued.items() if value]
    command += [f"--{name}" for name, given in flags.items() if given]
    environment = os.environ | {"PYTHONIOENCODING": "utf-8"}
    # The script shares this terminal's input: only a person, and not --yes, may trust a doubtful certificate.
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, env=environment) as process:
        for line in process.stdout or ():
            dialogue.say(printable(line.decode(errors="replace").rstrip()))
    if process.returncode == _IDE_MISSING:
        raise DeployError(f"{product} cannot be scripted here.\n{by_hand}")
    if process.returncode:
        raise DeployError(f"{product} did not finish: see the messages above.")


def _run_in_script_engine(
    script: Path, product: str, pattern: str, project: Project, dialogue: Dialogue, by_hand: str
) -> None:
    executable = project.ide or _newest([path for root in _program_folders() for path in root.glob(pattern)])
    if not executable or not executable.is_file():
        missing = f"{executable}: no such file" if executable else f"{product} is not under Program Files"
        raise DeployError(f"{missing}. Give --ide with the path of {Path(pattern).name}.\n{by_hand}")
    profile = project.profile or _profile(executable)
    if not profile or '"' in profile:
        raise DeployError(f"Give --profile with the name of a version profile, as in {product}'s Start menu shortcut.")
    with tempfile.TemporaryDirectory(prefix="plcgen-") as scratch:
        log = Path(scratch) / "log.txt"
        settings = {
            "PLCGEN_PROJECT": str(project.path),
            "PLCGEN_LOG": str(log),
            "PLCGEN_PLC": project.plc or "",
            "PLCGEN_REPLACE": "1" * project.replace,
            "PLCGEN_DOWNLOAD": "1" * project.download,
            "PLCGEN_USER": project.user or "",
            "PLCGEN_PASSWORD": dialogue.password(project.user) if project.user and project.download else "",
        }
        dialogue.say(f"Starting {product} ({profile}). This can take minutes.")
        # The IDE wants its quotes after the equals sign, where a list of arguments would not put them.
        line = f'"{executable.resolve()}" --profile="{profile}" --noUI --runscript="{script}"'
        command = line if sys.platform == "win32" else shlex.split(line)
        try:
            subprocess.run(command, env=os.environ | settings, capture_output=True, timeout=_IDE_SECONDS)
            ending = f"{product} did not finish: see the messages above."
        except subprocess.TimeoutExpired:
            ending = f"{product} was ended after {_IDE_SECONDS} s."
        lines = log.read_text(encoding="utf-8", errors="replace").splitlines() if log.exists() else []
    for logged in lines:
        dialogue.say(printable(logged))
    if not lines:
        raise DeployError(
            f"{product} did not run the script. Check that its profile is called '{profile}' (else give --profile), "
            f"and that its scripting is installed.\n{by_hand}"
        )
    if lines[-1] != _FINISHED:
        raise DeployError(ending)


def _program_folders() -> list[Path]:
    return [Path(os.environ[name]) for name in ("ProgramFiles", "ProgramFiles(x86)") if name in os.environ]


def _newest(paths: list[Path]) -> Path | None:
    def version(path: Path) -> list[int]:
        return [int(number) for number in re.findall(r"\d+", str(path).replace("(x86)", ""))]

    return max(paths, key=version, default=None)


def _profile(executable: Path) -> str | None:
    newest = _newest(list((executable.resolve().parent.parent / "Profiles").glob("*.profile*")))
    return newest.name.rpartition(".profile")[0] if newest else None


def _steps_by_hand(manifest: Manifest, ide: Ide) -> str:
    files = ", ".join(file.path for file in manifest.files if file.run)
    steps = [f"From the folder that `plcgen build --target {manifest.target}` writes, take {files}."]
    steps += [step.format(cycle_ms=manifest.cycle_ms) for step in ide.steps_by_hand]
    if ide.server_step and manifest.has_modbus:
        first = manifest.modbus.base
        steps.insert(-1, ide.server_step.format(first=first, last=first + manifest.modbus.registers - 1))
    return numbered_steps(steps)


def numbered_steps(steps: list[str]) -> str:
    return "\n".join(["To do it by hand:", *(f"  {number}. {step}" for number, step in enumerate(steps, 1))])
