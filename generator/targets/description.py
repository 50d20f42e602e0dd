"""What a target is: data, and the names of its templates. No pass asks which target it works for."""

from __future__ import annotations

import re
from collections.abc import Container
from enum import Enum, auto
from functools import cache
from importlib.resources import files
from typing import Literal, get_args

from msgspec import Struct, field

from plcgen.datatypes import IntType
from plcgen.generator.ir.names import NativeTime
from plcgen.generator.ir.nodes import Access, Variable
from plcgen.generator.ir.operators import Intrinsic, Op
from plcgen.generator.targets.operations import Operations

Part = Literal["logic", "testbench", "modbus", "wiring"]
ALL_PARTS: tuple[Part, ...] = get_args(Part)

_ELEMENTARY = (
    r"(BOOL|BYTE|[DL_X]*WORD|_*U?[SDLX]?INT|L?REAL|(L|S5)?TIME|L?DATE|L?DT|L?TOD|W?CHAR|W?STRING|BCD\d*|BIT|ANY)"
)
CONVERSIONS = rf"({_ELEMENTARY}_)?TO_{_ELEMENTARY}"  # but not time_to_fill


@cache
def word_list(name: str) -> frozenset[str]:
    """The upper-case words of a file in reserved/; `#` starts a comment."""
    text = files("plcgen.generator.targets").joinpath("reserved", name).read_text(encoding="utf-8")
    return frozenset(re.sub("#.*", "", text).split())


class Dialect(Struct, frozen=True):
    """One family's Structured Text. The defaults are those of IEC 61131-3, third edition."""

    name: str
    reserved: str  # the word list for every name
    reserved_pattern: str
    clock_variables: tuple[Variable, ...]  # for <name>/clock.j2, which sets `milliseconds` and `microseconds`
    # For <name>/wall_clock.j2, which fills a block of support/calendar.py. An input with an address is wired to that.
    wall_clock_variables: tuple[Variable, ...]
    wall_clock_counts_seconds: bool = True  # or else it gives the year, the month and so on
    reserved_for_units: str = ""
    local_prefix: str = ""
    unit_quote: str = ""
    has_line_comments: bool = True
    region: tuple[str, str] | None = None  # the lines around what an editor folds; the first takes its name
    empty_statement: str = ";"
    misread_opening: str = ""  # a pattern. A body that starts so is taken for another language
    allows_no_variables: bool = True
    has_constant_labels: bool = True
    most_label_tokens: int = 0  # how far ahead the colon of a CASE arm may be; 0 for any distance
    types_hide_variables: bool = False  # no variable can have the name of a type, block or function
    has_continue: bool = True
    types_expressions: bool = True  # or else it leaves that to C++
    has_arrays_of_blocks: bool = True
    has_tables_of_structures: bool = True  # arrays of structures with several dimensions
    most_dimensions: int = 3  # of an array; one with more is flattened
    has_long_real_literals: bool = True  # beyond the range of a REAL
    widens_double_words: bool = False  # it may compute a DWORD in 64 bits, and cut it only when it is stored
    converts_reals_by_bits: bool = False  # REAL_TO_DWORD and DWORD_TO_REAL copy the bits, and not the value
    has_procedures: bool = True  # functions with in-outs or arrays, or without a result or parameters
    has_repeat_counts: bool = True  # [20(1)] as an initial value
    keeps_initial_values: bool = True
    has_instance_values: bool = True  # `inlet : Valve := (travel := 5000)`
    has_retain: bool = True  # or else whatever is retained is PERSISTENT, with or without --persistent
    declares_at_bytes: bool = False  # a variable at %MW3 is declared AT %MB6
    on_delay: str = "TON"
    binds_timer_output: bool = False
    declares_wires: bool = False  # its editor makes a variable of each wire of a diagram, and must find the type
    shift_count: IntType | None = None  # the type that N of SHL and SHR must have
    calls: dict[Op | Intrinsic, str] = field(default_factory=dict)  # those that are not written NAME(a, b)
    access_attributes: dict[Access, dict[str, str]] = field(default_factory=dict)  # none if it has no OPC UA server
    # For --native:
    has_numbered_enumerations: bool = False  # which a source can declare, and which mix with INT
    time: NativeTime | None = None  # its TIME, if that is 32 bits of milliseconds
    longest_string: int = 0  # in bytes; if it has any, it has <name>/read_character.j2 and add_character.j2
    # For the pins of existing code:
    suffixes: tuple[str, ...] = (".st", ".xml")  # of the files that hold its text
    conversions: dict[str, str] = field(default_factory=dict)  # those that are not written as their name says
    enum_literal: str = ""  # how a member is written, from the names of its type and its own; "" if there are none
    has_namespaces: bool = False
    system_types: frozenset[str] = frozenset()  # in upper case; these are written without `unit_quote`

    def declared_at(self, address: str) -> str:
        """Spells the address in a variable's declaration."""
        if self.declares_at_bytes and (found := re.fullmatch(r"(%[IQM])([WD])(\d+)", address)):
            return f"{found[1]}B{int(found[3]) * (2 if found[2] == 'W' else 4)}"
        return address


class Syntax(Enum):
    """What a file is written in."""

    TEXT = auto()
    XML = auto()  # whatever a template puts in is escaped
    PLCOPEN_XML = auto()  # the same, and it can also hold diagrams
    CDATA_XML = auto()  # nothing is escaped, so its template puts all text through the filter `cdata`
    XLSX = auto()  # a tag table, which has no template


class File(Struct, frozen=True):
    """`path` may hold {name} and {prefix}. `parts` says which units it gets, and `run` that the controller executes it.

    With `one_for_each`, each unit of those categories gets a file, and the unit's name takes the place of the `*`.
    """

    path: str
    syntax: Syntax
    template: str
    purpose: str
    parts: tuple[Part, ...] = ()
    run: bool = False
    purpose_without_modbus: str = ""
    # The attribute of `Lowered` without which it is left out.
    only_with: Literal["symbols", "persistent", "served_clients"] | None = None
    one_for_each: tuple[str, ...] = ()
    in_project: bool = False  # a project file lists it, and it is imported with that


class Target(Struct, frozen=True):
    name: str
    title: str
    dialect: Dialect
    files: tuple[File, ...]
    # For the cost report: the operations of each template that a unit's body includes, and of serving one client.
    snippet_costs: dict[str, Operations]
    cost_per_client: Operations
    library_files: tuple[File, ...]
    library_import: str  # for a library's README
    # The target whose addresses, registers and existing code it takes, where a model names none for this one. So a
    # model that was written for all earlier targets builds for a new one too.
    like: str = ""
    retained_in_blocks: str = ""  # how RETAIN inside a block differs from a model's Retain, as the end of a sentence
    base: int = 0
    register_range: range = range(65536)
    reads_mid_scan: bool = False
    # Where the Modbus server finds the registers. "array" is one located array, "words" a located variable for each,
    # "global" a variable that a template declares, and "static" one of the wiring's own.
    # `register_address` takes {word} and {prefix}.
    registers: Literal["array", "words", "global", "static"] = "array"
    register_address: str = "%MW{word}"
    # Its compiler does not optimise, and it has memory to spare. So the bridge takes the longer, faster form of a loop.
    unrolls_bridge: bool = False
    # A server that the wiring itself calls: its variables, for the template <dialect>/server.j2.
    server_variables: tuple[Variable, ...] = ()
    first_word_register: int = 0  # the Modbus address of word 0
    retains_in_registers: bool = False
    retained_block: str = ""  # with --persistent, the data block for retained values; without one they are PERSISTENT
    wiring_instance: str = "{wiring}"
    own_units: tuple[str, ...] = ()  # names that the templates give to units, after the prefix
    declares_io: bool = True  # or else an address is written where it is used, and is a bit string
    declares_globals: bool = False  # a build has the whole configuration, so it declares the globals that it uses
    # How the wiring writes a {symbol} of the I/O list, which is in the {list}. If empty, it declares the symbol itself.
    symbol_reference: str = ""
    bit_letter: str = "X"
    # Whether %QW1 is bytes 1 and 2, bytes 2 and 3, or shares nothing with any byte.
    io_layout: Literal["bytes", "sized", "separate"] = "sized"
    io_limit: int = 65536
    structure_depth: int | None = None  # how deep structures may nest, the outermost counted
    windows_text: bool = False  # CRLF, and a byte order mark on anything but ASCII

    def key_in(self, by_target: Container[str]) -> str:
        """Returns the name under which to look up what a model gives for this target."""
        return self.like if self.like and self.name not in by_target and self.like in by_target else self.name
