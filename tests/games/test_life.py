import random
import shutil
import subprocess
from collections import Counter
from fractions import Fraction
from itertools import pairwise

import pytest

from plcgen.games.views.life import PATTERNS
from plcgen.generator.targets import TARGETS
from plcgen.hmi.patterns.reading import read_pattern
from tests.games.tags import marked, read

pytestmark = pytest.mark.plc("life", cycle_ms=10)

WIDTH, HEIGHT = 78, 23
HALF = Fraction(1, 2)
BLINKER = {(1, 0), (1, 1), (1, 2)}
R_PENTOMINO = {(1, 0), (2, 0), (0, 1), (1, 1), (1, 2)}
DIEHARD = {(6, 0), (0, 1), (1, 1), (1, 2), (5, 2), (6, 2), (7, 2)}


def next_generation(alive):
    near = Counter(
        ((x + dx) % WIDTH, (y + dy) % HEIGHT) for x, y in alive for dx in (-1, 0, 1) for dy in (-1, 0, 1) if dx or dy
    )
    return {cell for cell, count in near.items() if count == 3 or (count == 2 and cell in alive)}


def random_field(seed, density):
    dice = random.Random(seed)
    return {(x, y) for x in range(WIDTH) for y in range(HEIGHT) if dice.random() < density}


def stage(plc, alive, first_row):
    words = [
        sum(1 << bit for bit in range(32) if (32 * k + bit, y) in alive)
        for y in range(first_row, first_row + 8)
        for k in range(3)
    ]
    plc.call("stage", first_row=first_row, words=words)


def load(plc, alive):
    for first_row in (0, 8, 16):
        stage(plc, alive, first_row)
    plc.call("load")


@pytest.mark.parametrize("density", [0.1, 0.35, 0.6, 0.9, 1])
def test_random_fields_follow_the_plain_rule_in_every_cell(plc, density):
    alive = random_field(1, density)
    load(plc, alive)
    for generation in range(8):
        assert marked(plc["cells"]) == alive
        assert (plc["generation"], plc["population"]) == (generation, len(alive))
        plc.call("step")
        alive = next_generation(alive)


def test_the_population_is_right_for_each_count_that_one_bit_of_the_three_words_can_have(plc):
    places = [(x, y) for y in range(23) for x in (5, 37, 69)]
    for count in range(len(places) + 1):
        for alive in (places[:count], places[len(places) - count :]):
            load(plc, set(alive))
            assert plc["population"] == count


@pytest.mark.parametrize(
    ("pattern", "populations"),
    [
        (R_PENTOMINO, {10: 11, 50: 64, 100: 121, 200: 115, 500: 81, 1000: 79}),
        (DIEHARD, {10: 24, 50: 24, 100: 23, 130: 0, 200: 0}),
    ],
    ids=["r-pentomino", "diehard"],
)
@pytest.mark.plc("life", targets=list(TARGETS))
def test_populations_are_those_that_golly_3_3_gives(plc, pattern, populations):
    for x, y in pattern:
        plc.call("toggle", x=x, y=y)
    for generation in range(1, max(populations) + 1):
        plc.call("step")
        if generation in populations:
            assert plc["population"] == populations[generation]


@pytest.mark.skipif(not shutil.which("bgolly"), reason="Golly's bgolly is not on the PATH")
def test_a_random_field_agrees_with_golly_on_the_torus(plc, tmp_path):
    alive = random_field(2, 0.35)
    rows = ("".join("o" if (x, y) in alive else "b" for x in range(WIDTH)) for y in range(HEIGHT))
    pattern = tmp_path / "field.rle"
    pattern.write_text(f"x = {WIDTH}, y = {HEIGHT}, rule = B3/S23:T{WIDTH},{HEIGHT}\n" + "$\n".join(rows) + "!\n")
    output = subprocess.run(["bgolly", "-m", "60", "-i", "1", pattern], capture_output=True, text=True, check=True)
    counts = [line.partition(": ") for line in output.stdout.replace(",", "").splitlines()]
    expected = [int(population) for generation, _, population in counts if generation.isdigit()]
    assert len(expected) == 61
    load(plc, alive)
    for population in expected:
        assert plc["population"] == population
        plc.call("step")


def test_the_cursor_wraps_and_edits_zero_the_generation(plc):
    plc.call("step")
    assert read(plc, "cursor_x", "cursor_y", "generation") == {"cursor_x": 38, "cursor_y": 10, "generation": 1}
    plc.call("move", dx=-39, dy=13)
    plc.call("toggle_cursor")
    assert (marked(plc["cells"]), plc["generation"], plc["population"]) == ({(77, 0)}, 0, 1)
    plc.call("move", dx=1, dy=-1)
    plc.call("toggle_cursor")
    plc.call("toggle", x=77, y=0)
    assert (marked(plc["cells"]), plc["population"]) == ({(0, 22)}, 1)


def test_clear_empties_the_field_and_centres_the_cursor(plc):
    load(plc, random_field(3, 0.4))
    plc.call("move", dx=5, dy=5)
    plc.call("step")
    plc.call("run", on=True)
    plc.call("clear")
    expected = {"cursor_x": 38, "cursor_y": 10, "generation": 0, "population": 0, "running": False}
    assert read(plc, *expected) == expected and not marked(plc["cells"])


def check_speed(plc):
    load(plc, BLINKER)
    plc.call("run", on=True)
    plc.run(320)
    assert plc["generation"] == 0
    plc.run(3020)
    assert plc["generation"] == 10
    plc.call("run", on=False)
    plc.run(400)
    plc.call("set_speed", period=30)
    plc.call("run", on=True)
    plc.run(300)
    assert plc["generation"] == 20


@pytest.mark.plc("life", cycle_ms=1)
def test_speed_at_a_1_ms_cycle(plc):
    check_speed(plc)


@pytest.mark.plc("life", cycle_ms=20)
def test_speed_at_a_20_ms_cycle(plc):
    check_speed(plc)


def test_running_stops_when_nothing_is_alive(plc):
    load(plc, {(0, 0), (1, 1), (2, 2)})
    plc.call("run", on=True)
    plc.run(2000)
    assert read(plc, "running", "generation", "population") == {"running": False, "generation": 2, "population": 0}


def test_a_step_in_the_scan_of_an_automatic_one_is_not_swallowed(plc):
    load(plc, BLINKER)
    plc.call("run", on=True)
    plc.run(330)
    plc.call("step")
    plc.scan()
    assert plc["generation"] == 2


@pytest.mark.parametrize("sent", [(), (0, 8), (0, 16), (8, 16), (0, 8, 16, 0)])
def test_a_pattern_that_is_not_whole_never_shows(plc, sent):
    load(plc, BLINKER)
    for first_row in sent:
        stage(plc, random_field(4, 0.5), first_row)
    assert marked(plc["cells"]) == BLINKER
    plc.call("load")
    assert marked(plc["cells"]) == BLINKER


def test_padding_bits_of_a_pattern_are_dropped(plc):
    load(plc, BLINKER | {(x, y) for x in range(WIDTH, 96) for y in range(24)})
    assert plc["population"] == 3
    plc.call("step")
    assert marked(plc["cells"]) == next_generation(BLINKER)


def test_a_line_takes_the_nearest_cell_in_each_step_and_can_be_erased(plc):
    dice = random.Random(5)
    ends = [(dice.randrange(WIDTH), dice.randrange(HEIGHT)) for _ in range(12)]
    for (x0, y0), (x1, y1) in pairwise([(5, 5), (5, 5), (5, 22), (77, 0), (0, 22), *ends]):
        steps = max(abs(x1 - x0), abs(y1 - y0))
        shares = (Fraction(n, steps or 1) for n in range(steps + 1))
        line = {(int(x0 + t * (x1 - x0) + HALF), int(y0 + t * (y1 - y0) + HALF)) for t in shares}
        plc.call("draw", from_x=x0, from_y=y0, x=x1, y=y1, alive=True)
        assert (marked(plc["cells"]), plc["population"]) == (line, steps + 1)
        plc.call("draw", from_x=x1, from_y=y1, x=x0, y=y0, alive=False)
        assert plc["population"] == 0


def test_a_quarter_of_the_cells_are_scattered_by_the_seed(plc):
    fields = []
    for seed in (1, 1, 2, 0, 0):
        plc.call("scatter", seed=seed)
        fields.append(frozenset(marked(plc["cells"])))
        assert 380 < plc["population"] == len(fields[-1]) < 520  # 448, and about 4 standard deviations
    assert fields[0] == fields[1] and len(set(fields)) == 4


@pytest.mark.parametrize(
    ("name", "period", "shift"), [("Glider", 4, (1, 1)), ("Spaceship", 4, (-2, 0)), ("Pulsar", 3, (0, 0))]
)
@pytest.mark.plc("life", targets=["s7"])
def test_the_menus_patterns_do_what_their_names_say(plc, name, period, shift):
    alive = {(x + 5, y + 5) for x, y in read_pattern(name, PATTERNS[name].encode(), WIDTH, HEIGHT, "B3/S23").cells}
    load(plc, alive)
    for _ in range(period):
        plc.call("step")
    assert marked(plc["cells"]) == {(x + shift[0], y + shift[1]) for x, y in alive}


def test_the_menus_gun_makes_a_glider_in_30_generations():
    alive = gun = set(read_pattern("gun", PATTERNS["Glider gun"].encode(), WIDTH, HEIGHT, "B3/S23").cells)
    for _ in range(30):
        alive = next_generation(alive)
    assert gun < alive and len(alive - gun) == 5
