"""Beckhoff TwinCAT 3. docs/targets/twincat.md has the evidence."""

from plcgen.frozen import replace
from plcgen.generator.ir.names import Added, vendor_type
from plcgen.generator.ir.nodes import Variable
from plcgen.generator.targets.codesys import CODESYS_ST
from plcgen.generator.targets.description import ALL_PARTS, File, Part, Syntax, Target
from plcgen.generator.targets.operations import NOTHING, VENDOR_BLOCK, Operations

TWINCAT_ST = replace(
    CODESYS_ST,
    name="twincat",
    reserved_for_units="twincat_units.txt",
    clock_variables=(*CODESYS_ST.clock_variables, Variable(Added("counter"), vendor_type("GETCPUCOUNTER"), "static")),
    wall_clock_variables=(Variable(Added("reading"), vendor_type("FB_LocalSystemTime"), "static"),),
    wall_clock_counts_seconds=False,
    has_retain=False,  # RETAIN needs NOVRAM, and a handler that is set up outside the PLC project
    declares_at_bytes=True,  # sources disagree on whether %IW1 counts bytes or words
    access_attributes={
        "read": {"OPC.UA.DA": "1", "OPC.UA.DA.Access": "1"},
        "write": {"OPC.UA.DA": "1"},
        "holder": {"OPC.UA.DA": "1"},
        "closed": {"OPC.UA.DA": "0"},  # or else a member is offered with its holder
    },
    suffixes=(*CODESYS_ST.suffixes, ".tcpou", ".tcdut", ".tcgvl", ".tcio"),
)


def _object(path: str, template: str, purpose: str) -> File:
    """Returns a file that the PLC project lists."""
    return File(path, Syntax.CDATA_XML, f"twincat/{template}", purpose, run=True, in_project=True)


def _units(parts: tuple[Part, ...]) -> tuple[File, ...]:
    types = _object("*.TcDUT", "type.xml.j2", "A type of the project")
    code = _object("*.TcPOU", "pou.xml.j2", "A block, function or program of the project")
    return (
        replace(types, parts=parts, one_for_each=("enumeration", "structure")),
        replace(code, parts=parts, one_for_each=("block", "function", "program")),
    )


def _copies(parts: tuple[Part, ...]) -> tuple[File, ...]:
    return (
        File("{name}.xml", Syntax.PLCOPEN_XML, "twincat/plcopen.xml.j2", "The same as PLCopen XML, to import", parts),
        File("{name}.st", Syntax.TEXT, "codesys/source.st.j2", "The same as plain text, to read", parts),
    )


TWINCAT = Target(
    name="twincat",
    title="Beckhoff TwinCAT 3",
    dialect=TWINCAT_ST,
    like="codesys",
    files=(
        File("{name}.plcproj", Syntax.XML, "twincat/program.plcproj.j2", "The PLC project", ALL_PARTS, run=True),
        *_units(ALL_PARTS),
        replace(
            _object("{prefix}_IO.TcGVL", "symbols.xml.j2", "The global variables of the I/O list"), only_with="symbols"
        ),
        _object("{prefix}_Task.TcTTO", "task.xml.j2", "The task that calls the program"),
        *_copies(ALL_PARTS),
        File(
            "TcModbusSrv.xml",
            Syntax.XML,
            "twincat/modbus.xml.j2",
            "The mapping for the Modbus server TF6250",
            ("wiring",),
            only_with="served_clients",
        ),
    ),
    snippet_costs={
        "twincat/clock.j2": Operations(bit=3, word=21) + VENDOR_BLOCK,
        "twincat/read_character.j2": Operations(bit=1, word=5) + VENDOR_BLOCK,
        "twincat/add_character.j2": Operations(word=2),
        "twincat/wall_clock.j2": Operations(bit=3, word=17) + VENDOR_BLOCK * 4,  # it holds a clock and two ADS requests
    },
    cost_per_client=NOTHING,
    library_files=(
        File("{name}.plcproj", Syntax.XML, "twincat/library.plcproj.j2", "The library's project", ("logic",), run=True),
        *_units(("logic",)),
        *_copies(("logic",)),
    ),
    library_import=(
        "Add the `.TcPOU` and `.TcDUT` files to your PLC project with *Add > Existing Item*, or import the `.xml` file "
        "with *Import PLCopenXML*."
    ),
    reads_mid_scan=True,
    own_units=("Task",),
    symbol_reference="{list}.{symbol}",
    windows_text=True,
)
