"""OpenPLC: what both matiec (v3) and STruC++ (v4) compile. docs/targets/openplc.md has the evidence."""

from plcgen.generator.ir.names import Added, vendor_type
from plcgen.generator.ir.nodes import LINT, TIME, Variable
from plcgen.generator.targets.description import ALL_PARTS, Dialect, File, Syntax, Target
from plcgen.generator.targets.operations import NOTHING, VENDOR_BLOCK, Operations

MATIEC = Dialect(
    name="openplc",
    reserved="openplc.txt",
    reserved_pattern=r"([A-Z]+_)?(BCD_)?TO_(BCD_)?[A-Z]+|IEC_.*",
    reserved_for_units="openplc_units.txt",
    clock_variables=(
        Variable(Added("stopwatch"), vendor_type("TON"), "static"),
        Variable(Added("rest"), TIME, "temp"),
    ),
    wall_clock_variables=(
        Variable(Added("local_seconds"), LINT, "input", doc="The runtime's local time, %ML1024", address="%ML1024"),
    ),
    has_line_comments=False,
    # matiec guesses a body's language from the text up to its first `;`, and finds these keywords inside names too.
    misread_opening=r"INITIAL_STEP|(?!(IF|CASE|FOR)\b)[^;]*END_(ACTION|FUNCTION|TRANSITION|PROGRAM)",
    empty_statement="IF FALSE THEN RETURN; END_IF; (* nothing to do *)",
    allows_no_variables=False,
    has_constant_labels=False,
    most_label_tokens=8,
    types_hide_variables=True,
    has_continue=False,
    types_expressions=False,
    has_arrays_of_blocks=False,
    has_tables_of_structures=False,
    most_dimensions=2,
    has_long_real_literals=False,
    has_procedures=False,
    has_repeat_counts=False,
    declares_wires=True,
    keeps_initial_values=False,
    suffixes=(".st",),
    conversions={  # compilers count TIME in different units, and matiec computes with it in reals
        "DINT_TO_TIME": "(T#1s * MAX({0}, 0) / 1000)",
        "TIME_TO_DINT": "LINT_TO_DINT(TRUNC("
        "MIN(MAX(TIME_TO_LREAL({0}) / TIME_TO_LREAL(T#1s) * 1000.0 + 0.001, 0.0), LREAL#2147483647.0)))",
    },
    enum_literal="{0}#{1}",
)

OPENPLC = Target(
    name="openplc",
    title="OpenPLC",
    dialect=MATIEC,
    files=(
        File(
            "{name}.st", Syntax.TEXT, "openplc/program.st.j2", "The whole program, for the runtime", ALL_PARTS, run=True
        ),
        File("plc.xml", Syntax.PLCOPEN_XML, "openplc/project.xml.j2", "The same, for the Editor", ALL_PARTS),
    ),
    snippet_costs={
        "openplc/clock.j2": Operations(bit=3, word=10, real=12) + VENDOR_BLOCK * 3,
        "openplc/wall_clock.j2": Operations(bit=2, word=4),
    },
    cost_per_client=NOTHING,
    library_files=(
        File("{name}.st", Syntax.TEXT, "openplc/library.st.j2", "The library", ("logic",), run=True),
        File("plc.xml", Syntax.PLCOPEN_XML, "openplc/library.xml.j2", "The same, for the Editor", ("logic",)),
    ),
    library_import="The runtime takes one file, so put the text of the `.st` file ahead of your own program's.",
    retained_in_blocks="OpenPLC v3 loses them at a restart, since it keeps only %M",
    base=1025,
    register_range=range(1025, 2048),
    registers="words",
    unrolls_bridge=True,
    first_word_register=1024,
    retains_in_registers=True,
    declares_globals=True,
    io_layout="separate",
    io_limit=1024,
)
