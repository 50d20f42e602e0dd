import pytest

from plcgen.frozen import replace
from plcgen.generator.cost.cpus import cpu_named
from plcgen.generator.cost.fit import Fit
from plcgen.generator.options import Options
from plcgen.generator.pipeline import generate
from tests.generator.models import checked, program


def fit(folder, fields, cpu="s7-1211c", scan="pass", before="", **options):
    cpu = cpu_named(cpu) if isinstance(cpu, str) else cpu
    return Fit(generate(checked(folder, program(fields, scan, before)), cpu.target, Options(**options)), cpu)


@pytest.mark.parametrize(
    ("fields", "data", "retained"),
    [
        ("xs: Array[INT] = Array(1000)", 2000, 0),
        ("xs: Array[LREAL] = Array(10, 10)", 800, 0),
        ("xs: Array[BOOL] = Array(400)", 400, 0),
        ("xs: Grid[BOOL, DWORD] = Grid(10, 40)", 10 * 2 * 4, 0),
        ("xs: Array[Pair] = Array(100)", 100 * 8, 0),  # the BOOL is padded to the DINT's alignment
        ("xs: Retain[Array[DINT]] = Array(100)", 400, 400),
    ],
)
def test_memory_grows_by_the_size_of_a_field(tmp_path, fields, data, retained):
    before = "class Pair(Struct):\n    on: BOOL; count: DINT\n"
    without, having = (fit(tmp_path, f"n: DINT; {each}", before=before) for each in ("", fields))
    assert 0 <= having.data_bytes - without.data_bytes - data <= 8  # retained data comes with a pointer
    assert having.retained_bytes == retained


@pytest.mark.parametrize(
    ("fields", "small", "large", "options", "codes", "words"),
    [
        ("xs: Array[DINT] = Array(15_000)", "s7-1211c", "s7-1214c", {}, ["E402", "E402"], "allows 51,200 bytes"),
        ("xs: Retain[Array[DINT]] = Array(3000)", "s7-1214c", "s7-1511", {}, ["E402"], "retained data: 12,000 bytes"),
        ("xs: Retain[Array[DINT]] = Array(3584)", "s7-1214c", "s7-1214c-v4.5", {}, ["E402"], "14,336 bytes"),
        ("xs: Retain[Array[DINT]] = Array(4074)", "pm5012", "pm5032", {}, ["E402"], "16,296 bytes"),
        ("xs: Retain[Array[DINT]] = Array(4075)", "pm5032", "pm5630", {}, ["E402"], "pm5032 allows 16,296 bytes"),
        ("xs: Out[Array[INT]] = Array(2000)", "pm5012", "pm5630", {}, ["E401"], "pm5012 allows 2,048"),
        ("xs: Out[INT]", "pm5012", "pm5630", {"base": 2000}, ["E401"], "registers from 2000"),
        ("xs: Out[LWORD]", "s7-1214c", "s7-1511", {}, ["E405"], "LWORD has 64 bits"),
    ],
)
def test_what_is_over_is_named_at_its_field(tmp_path, fields, small, large, options, codes, words):
    problems = fit(tmp_path, fields, small, **options).problems
    assert [(each.code, each.line) for each in problems] == [(code, 3) for code in codes]
    assert words in problems[0].message
    assert fit(tmp_path, fields, large, **options).problems == []


def test_too_many_clients_do_not_fit(tmp_path):
    assert fit(tmp_path, "n: INT", "pm5012", clients=3).problems == []
    assert "clients: 4, and pm5012 allows 3" in fit(tmp_path, "n: INT", "pm5012", clients=4).problems[0].message


def test_the_watchdog_leaves_room_for_communication(tmp_path):
    """18,500 passes of 4 word operations take 126 ms: under the 150 of the watchdog, but not with a fifth taken."""
    fields, scan = "xs: Array[SINT] = Array(18_500)", "for i in range(18_500):\n    self.xs[i] = 0"
    slow = fit(tmp_path, fields, scan=scan)
    assert 125.8 < slow.worst_scan_ms < 130
    assert [(each.code, each.line) for each in slow.problems] in ([("E403", 5)], [("E403", 6)])
    assert fit(tmp_path, fields, replace(slow.cpu, communication_percent=0), scan).problems == []
