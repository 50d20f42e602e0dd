"""What the controller's side knows of each target: its dialect, and how a build gets onto it.

`plcgen.generator.targets` describes the same targets for the compiler. The commands take their choices from here.
"""

from __future__ import annotations

from typing import Final, Literal

from msgspec import Struct

from plcgen.errors import PlcgenError, suggestion

Dialect = Literal["s7", "codesys", "openplc", "twincat"]  # as the simulator names them


class OpenPlcRuntime(Struct, frozen=True):
    """The build is uploaded through the REST interface of OpenPLC v3."""

    options = ("host", "user", "port", "api_port", "fingerprint", "insecure", "create_user", "with")


class Ide(Struct, frozen=True):
    """A script in the build's folder imports the build into a project of the vendor's IDE."""

    product: str
    script: str
    download_effect: str  # ends the sentence "The project will be downloaded to its controller, ..."
    steps_by_hand: tuple[str, ...]  # may hold {cycle_ms}
    server_advice: str  # where to look when the Modbus server does not answer
    server_step: str = ""  # how Modbus is set up by hand; may hold the {first} and {last} register
    erases_retained: bool = False  # whether a download reinitializes the retained variables
    # Where the IDE is under Program Files, if its own script engine runs the script. Otherwise plcgen's Python does.
    script_engine: str | None = None

    @property
    def options(self) -> tuple[str, ...]:
        """The options of `plcgen deploy` that apply."""
        own = ("profile", "user") if self.script_engine else ("interface", "insecure")
        return ("project", "plc", "replace", "download", "read_back", "ide", *own)


class ByHand(Struct, frozen=True):
    """plcgen has no script for this IDE, so `plcgen deploy` can only tell the steps."""

    product: str
    steps: tuple[str, ...]


class Target(Struct, frozen=True):
    name: str
    dialect: Dialect
    deployment: Ide | ByHand | OpenPlcRuntime


def _codesys_ide(product: str, executable: str, server_step: str, server_advice: str) -> Ide:
    steps = (
        "Select Application, choose Project > Import PLCopenXML, and import each.",
        "Add the imported PROGRAM to a cyclic task of {cycle_ms} ms.",
        "Build, log in, and start. A download erases every RETAIN variable of the application.",
    )
    effect = "which stops and restarts its whole application"
    return Ide(
        product,
        "import_into_codesys.py",
        effect,
        steps,
        server_advice,
        server_step,
        erases_retained=True,
        script_engine=executable,
    )


_TIA_PORTAL: Final = Ide(
    product="TIA Portal",
    script="import_into_tia.py",
    download_effect="in RUN, if it can",
    steps_by_hand=(
        "In TIA Portal, under the CPU, open External source files > Add new external file, and add them.",
        "Right-click each in that order, and choose Generate blocks from source. Blocks of the same name are lost.",
        "Compile, and download.",
    ),
    server_advice="If the Modbus server has failed, `last_error1` in the build's Server_DB holds MB_SERVER's STATUS.",
)
_AUTOMATION_BUILDER: Final = _codesys_ide(
    "Automation Builder",
    "ABB/*/AutomationBuilder/Common/AutomationBuilder.exe",
    "Add a Modbus TCP/IP Server under the Ethernet port. Check that nothing else uses %MW{first} to %MW{last}.",
    "The project needs a Modbus TCP/IP Server under the Ethernet port. Go online to see its state.",
)
_CODESYS: Final = _codesys_ide(
    "CODESYS",
    "CODESYS*/CODESYS/Common/CODESYS.exe",
    "In the Library Manager, add ModbusFB. The controller needs a licence for CODESYS Modbus.",
    "If the Modbus server has failed, `server_error` in the build's program holds the reason.",
)
_TWINCAT: Final = ByHand(
    "TwinCAT",
    (
        "Right-click PLC in your TwinCAT project, choose Add Existing Item, and open the .plcproj.",
        "Clear the task's option Floating point exception. Build, and link the inputs and outputs to their terminals.",
        "For Modbus, import TcModbusSrv.xml into the server TF6250. Its default mapping exposes all of the PLC's data.",
        "Activate the configuration, log in, and start.",
    ),
)

TARGETS: Final = {
    target.name: target
    for target in (
        Target("s7", "s7", _TIA_PORTAL),
        Target("abb", "codesys", _AUTOMATION_BUILDER),
        Target("codesys", "codesys", _CODESYS),
        Target("openplc", "openplc", OpenPlcRuntime()),
        Target("twincat", "twincat", _TWINCAT),
    )
}


def target_named(name: str) -> Target:
    if name not in TARGETS:
        raise PlcgenError(f"There is no target '{name}'. {suggestion(name, TARGETS)}")
    return TARGETS[name]
