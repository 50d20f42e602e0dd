"""The CODESYS family. docs/targets/codesys.md and abb.md have the evidence."""

from plcgen.datatypes import INTEGERS
from plcgen.frozen import replace
from plcgen.generator.ir.names import Added, NativeTime, vendor_type
from plcgen.generator.ir.nodes import BOOL, DWORD, UDINT, ULINT, Variable
from plcgen.generator.targets.description import ALL_PARTS, CONVERSIONS, Dialect, File, Syntax, Target
from plcgen.generator.targets.operations import NOTHING, VENDOR_BLOCK, Operations

CODESYS_ST = Dialect(
    name="codesys",
    reserved="codesys.txt",
    reserved_pattern=CONVERSIONS,
    reserved_for_units="codesys_units.txt",
    clock_variables=(
        Variable(Added("last_reading"), ULINT, "static", doc="microseconds"),
        Variable(Added("reading"), ULINT, "temp"),
        Variable(Added("measured"), ULINT, "temp"),
        Variable(Added("started"), BOOL, "static"),
    ),
    access_attributes={"read": {"symbol": "read"}, "write": {"symbol": "readwrite"}},
    wall_clock_variables=(
        Variable(Added("utc"), DWORD, "temp"),
        Variable(Added("local_seconds"), DWORD, "temp"),
        Variable(Added("result"), UDINT, "static", doc="0, or the error of the last reading"),
    ),
    conversions={  # its TIME is unsigned
        "DINT_TO_TIME": "DINT_TO_TIME(MAX({0}, 0))",
        "TIME_TO_DINT": "TIME_TO_DINT(MIN({0}, T#24d20h31m23s647ms))",
    },
    region=('{{region "{0}"}}', "{endregion}"),
    has_numbered_enumerations=True,
    time=NativeTime("TIME", 32, False, 0, UDINT.high),
    longest_string=255,  # what LEN takes
    enum_literal="{0}.{1}",
    has_namespaces=True,
    widens_double_words=True,  # on x64
)

ABB = Target(
    name="abb",
    title="ABB AC500 V3",
    dialect=CODESYS_ST,
    files=(
        File(
            "{name}_io.xml",
            Syntax.PLCOPEN_XML,
            "codesys/symbols.xml.j2",
            "The global variables of the I/O list",
            run=True,
            only_with="symbols",
        ),
        File("{name}.xml", Syntax.PLCOPEN_XML, "codesys/project.xml.j2", "The logic", ("logic",), run=True),
        File(
            "{name}_testbench.xml",
            Syntax.PLCOPEN_XML,
            "codesys/project.xml.j2",
            "The testbench",
            ("testbench",),
            run=True,
        ),
        File(
            "{name}_wiring.xml",
            Syntax.PLCOPEN_XML,
            "codesys/project.xml.j2",
            "Modbus, I/O and the program",
            ("modbus", "wiring"),
            run=True,
            purpose_without_modbus="I/O and the program",
        ),
        File("{name}.st", Syntax.TEXT, "codesys/source.st.j2", "The same as plain text, to read", ALL_PARTS),
        File(
            "import_into_codesys.py",
            Syntax.TEXT,
            "scripts/import_into_codesys.py",
            "Imports and compiles these, in the IDE",
        ),
    ),
    snippet_costs={
        "codesys/clock.j2": Operations(bit=3, word=16) + VENDOR_BLOCK,
        "codesys/read_character.j2": Operations(bit=1, word=5) + VENDOR_BLOCK,
        "codesys/add_character.j2": Operations(word=2),
        "codesys/wall_clock.j2": Operations(bit=2, word=7) + VENDOR_BLOCK * 2,
    },
    cost_per_client=NOTHING,
    library_files=(
        File("{name}.xml", Syntax.PLCOPEN_XML, "codesys/project.xml.j2", "The library", ("logic",), run=True),
        File("{name}.st", Syntax.TEXT, "codesys/source.st.j2", "The same as plain text, to read", ("logic",)),
    ),
    library_import="Select *Application*, and choose *Project > Import PLCopenXML* for the `.xml` file.",
    retained_in_blocks="CODESYS then retains the whole instance, with its timers and its fault",
    reads_mid_scan=True,
    symbol_reference="{list}.{symbol}",
)

CODESYS = replace(
    ABB,
    name="codesys",
    title="CODESYS 3.5",
    # The server's two structures are copied, and a timer restarts it. Its inside is an allowance of the CPU.
    snippet_costs=ABB.snippet_costs | {"codesys/server.j2": Operations(bit=50, word=45) + VENDOR_BLOCK},
    reads_mid_scan=False,
    registers="static",
    server_variables=(
        Variable(Added("server"), vendor_type("ModbusFB.ServerTCP"), "static"),
        Variable(Added("functions"), vendor_type("ModbusFB.SupportedFcs"), "static"),
        Variable(Added("tables"), vendor_type("ModbusFB.TableDefinitions"), "static"),
        Variable(Added("section"), vendor_type("ModbusFB.TableSection"), "static"),
        Variable(Added("server_running"), BOOL, "static", doc="Whether the Modbus server is up"),
        Variable(Added("server_error"), vendor_type("ModbusFB.Error"), "static", doc="Its last error"),
        Variable(Added("server_retries"), INTEGERS["UDINT"], "static", doc="How often it was started again"),
        Variable(Added("retry_delay"), vendor_type("TON"), "static"),
    ),
)
