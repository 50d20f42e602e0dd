"""Conway's Life (B3/S23) on a torus of 78 x 23 cells.

A row is three DWORDs, with column x in bit x mod 32 of word x / 32. The neighbours of all the cells of a word are added
at once, with AND, OR and XOR as the gates of an adder, so a whole generation fits in one scan.
"""

from typing import Annotated, Final

from plcgen import BOOL, DINT, DWORD, INT, Array, Block, Grid, In, Out, Program, Size, command, invariant, scan_time
from plcgen.games.views.life import VIEW as VIEW
from plcgen.process.randomness import FIRST_NOISE, first_random, next_random

WIDTH: Final = 78
HEIGHT: Final = 23
CENTRE_X: Final = 38
CENTRE_Y: Final = 10

WORDS_PER_ROW: Final = 3
LAST_WORD: Final = WORDS_PER_ROW - 1
LAST_BIT: Final = (WIDTH - 1) % 32  # of the last word; the bits above it are padding, and stay 0
LAST_WORD_CELLS: Final = (2 << LAST_BIT) - 1
LOW_BITS: Final = 0x11111111  # of each nibble

ROWS_PER_PART: Final = 8  # of a pattern: three such parts hold the field, and each fits the mailbox

# Milliseconds between generations.
FIRST_PERIOD: Final = 333
SHORTEST_PERIOD: Final = 20
LONGEST_PERIOD: Final = 5000

LAST_GENERATION: Final = 2_000_000_000  # the count stops here

Column = Annotated[INT, range(WIDTH)]
Line = Annotated[INT, range(HEIGHT)]
Period = Annotated[INT, range(SHORTEST_PERIOD, LONGEST_PERIOD + 1)]
Part = Annotated[Array[DWORD], Size(ROWS_PER_PART * WORDS_PER_ROW)]


class Window(Block):
    """Sees three rows of 32 cells, and moves down a row in each call. A count is two words: its ones and its twos."""

    south: In[DWORD]  # the row that comes into view
    south_west: In[DWORD]  # the same, shifted so that each bit holds the cell to its west
    south_east: In[DWORD]
    next_cells: Out[DWORD]  # the next generation of the row above `south`, from the third call on

    own: DWORD  # the row above `south`
    beside_ones: DWORD  # counts the two cells beside each of its cells
    beside_twos: DWORD
    own_ones: DWORD  # the same, with the cell itself
    own_twos: DWORD
    upper_ones: DWORD  # the ones of the row in the north and `beside_ones` differ
    north_twos: DWORD
    south_ones: DWORD  # this and the next two are fields, since OpenPLC clears each local in each call
    south_twos: DWORD
    carry: DWORD  # the ones of the three rows make a two

    def scan(self) -> None:
        self.south_ones = self.south_west ^ self.south_east ^ self.south
        # Where the two upper ones agree, they decide the carry. Where they differ, the south does.
        self.carry = self.beside_ones ^ self.upper_ones & (self.beside_ones ^ self.south_ones)
        self.beside_ones = self.south_west ^ self.south_east  # from here on, that of `south`
        self.south_twos = self.south_west & self.south_east | self.beside_ones & self.south

        # Two or three neighbours are exactly one two, and perhaps a one. With the one, a cell is born.
        self.next_cells = (
            (self.north_twos ^ self.beside_twos ^ self.south_twos ^ self.carry)
            & ((self.north_twos | self.beside_twos) ^ (self.south_twos | self.carry))
            & (self.upper_ones ^ self.south_ones | self.own)
        )

        # For the next call, this row is in the north, and `south` in the middle.
        self.upper_ones = self.own_ones ^ self.beside_ones
        self.north_twos = self.own_twos
        self.beside_twos = self.south_west & self.south_east
        self.own = self.south
        self.own_ones = self.south_ones
        self.own_twos = self.south_twos


class Life(Program):
    """A cell is born with three living neighbours, and lives on with two or three. The edges wrap around."""

    cells: Out[Grid[BOOL, DWORD]] = Grid(HEIGHT, WIDTH)  # true where alive
    generation: Out[Annotated[DINT, range(LAST_GENERATION + 1)]]
    population: Out[DINT]
    running: Out[BOOL]  # automatic stepping is on
    cursor_x: Out[Column] = CENTRE_X
    cursor_y: Out[Line] = CENTRE_Y
    period: Out[Period] = FIRST_PERIOD  # milliseconds between automatic generations

    step_wanted: BOOL
    changed: BOOL  # the population must be counted again
    was_running: BOOL
    waited: Annotated[INT, range(2 * LONGEST_PERIOD + 1)]  # milliseconds towards the next automatic generation
    before: Grid[BOOL, DWORD] = Grid(HEIGHT, WIDTH)  # the last generation, while the next is computed
    left: Window  # each moves down one column of words
    middle: Window
    right: Window
    no_cells: Grid[BOOL, DWORD] = Grid(HEIGHT, WIDTH)  # never written: to copy it is faster than to fill

    staged: Grid[BOOL, DWORD] = Grid(HEIGHT, WIDTH)  # a pattern on its way in
    staged_rows: Annotated[INT, range(HEIGHT + 1)]  # how many have come, in order
    noise: DWORD = DWORD(FIRST_NOISE)  # steps on every scan, for seed 0

    @command
    def move(self, dx: INT, dy: INT) -> None:
        """Moves the cursor. It wraps at the edges."""
        self.cursor_x = (self.cursor_x + dx) % WIDTH
        self.cursor_y = (self.cursor_y + dy) % HEIGHT

    @command
    def toggle(self, x: Column, y: Line) -> None:
        """Flips a cell, and zeroes the generation."""
        self.flip(x, y)

    @command
    def toggle_cursor(self) -> None:
        """Flips the cell at the cursor, and zeroes the generation."""
        self.flip(self.cursor_x, self.cursor_y)

    @command
    def step(self) -> None:
        """Computes one generation."""
        self.step_wanted = True

    @command
    def run(self, on: BOOL) -> None:
        """Computes a generation in every period, until switched off or nothing is alive."""
        self.running = on

    @command
    def clear(self) -> None:
        """Empties the field, centres the cursor, and zeroes the generation."""
        self.cells = self.no_cells
        self.cursor_x = CENTRE_X
        self.cursor_y = CENTRE_Y
        self.generation = 0
        self.population = 0

    @command
    def set_speed(self, period: Period) -> None:
        """Sets the milliseconds between automatic generations."""
        self.period = period
        self.waited = min(self.waited, period)

    @command
    def stage(self, first_row: Line, words: Part) -> None:
        """Takes rows of a pattern for `load`, packed like the field. Row 0 begins a pattern, and a gap spoils it."""
        for i in range(ROWS_PER_PART):
            y = first_row + i
            if y < HEIGHT:
                at = i * WORDS_PER_ROW
                self.staged.words[y, 0] = words[at]
                self.staged.words[y, 1] = words[at + 1]
                self.staged.words[y, 2] = words[at + 2] & LAST_WORD_CELLS
        if first_row <= self.staged_rows:
            self.staged_rows = min(first_row + ROWS_PER_PART, HEIGHT)
        else:
            self.staged_rows = 0

    @command
    def load(self) -> None:
        """Replaces the field with the staged pattern, if all of it has come. Stops, and zeroes the generation."""
        if self.staged_rows == HEIGHT:
            self.cells = self.staged
            self.generation = 0
            self.running = False
            self.changed = True
        self.staged_rows = 0

    @command
    def draw(self, from_x: Column, from_y: Line, x: Column, y: Line, alive: BOOL) -> None:
        """Sets or clears the cells of a straight line, both ends included, and zeroes the generation."""
        dx = x - from_x
        dy = y - from_y
        steps = max(abs(dx), abs(dy), 1)
        # Both count in parts of a cell, from its middle, so that dividing gives the nearest cell.
        across = from_x * steps + steps // 2
        down = from_y * steps + steps // 2
        for n in range(WIDTH):
            if n > steps:
                break
            row = max(down + n * dy, 0) // steps % HEIGHT
            column = max(across + n * dx, 0) // steps % WIDTH
            self.cells[row, column] = alive
        self.edited()

    @command
    def scatter(self, seed: DINT) -> None:
        """Brings a random quarter of the cells to life, and clears the others. Seed 0 gives a new field each time."""
        random = first_random(seed, self.noise)
        for y in range(HEIGHT):
            for k in range(WORDS_PER_ROW):
                half = next_random(random)
                random = next_random(half)
                self.cells.words[y, k] = half & random
            self.cells.words[y, LAST_WORD] &= LAST_WORD_CELLS
        self.edited()

    def scan(self) -> None:
        self.noise = next_random(self.noise)
        self.keep_time()
        if self.step_wanted:
            self.apply_rule()
            self.generation = min(self.generation + 1, LAST_GENERATION)
            self.step_wanted = False
            self.changed = True
        if self.changed:
            self.count_population()
            self.changed = False
        self.running = self.running and self.population > 0
        self.was_running = self.running

    def flip(self, x: int, y: int) -> None:
        self.cells[y, x] = not self.cells[y, x]
        self.edited()

    def edited(self) -> None:
        """An edit makes a new pattern, so its generations count from 0. It shares its scan with none."""
        self.generation = 0
        self.changed = True
        self.step_wanted = False

    def keep_time(self) -> None:
        """Asks for a generation when a period has passed. The remainder is carried, so the cycle does not matter."""
        if self.running and self.was_running and self.population > 0:
            self.waited = min(self.waited + scan_time(), 2 * self.period)
            # A scan computes one generation: after an operator's step or edit, this one waits for the next scan.
            if self.waited >= self.period and not self.step_wanted and not self.changed:
                self.waited = max(self.waited - self.period, 0)
                self.step_wanted = True
        else:
            self.waited = 0

    def apply_rule(self) -> None:
        """Moves a window down each of the three columns of words."""
        self.before = self.cells
        left = self.left
        middle = self.middle
        right = self.right
        below = HEIGHT - 1
        for y in range(-2, HEIGHT):  # the first two passes only fill the windows
            left.south = self.before.words[below, 0]
            middle.south = self.before.words[below, 1]
            right.south = self.before.words[below, 2]
            below = (below + 1) % HEIGHT
            # The cells at the ends of a word have their neighbours in the next words.
            left(south_west=left.south << 1 | right.south >> LAST_BIT, south_east=left.south >> 1 | middle.south << 31)
            middle(south_west=middle.south << 1 | left.south >> 31, south_east=middle.south >> 1 | right.south << 31)
            right(
                south_west=right.south << 1 | middle.south >> 31, south_east=right.south >> 1 | left.south << LAST_BIT
            )
            if y >= 0:
                self.cells.words[y, 0] = left.next_cells
                self.cells.words[y, 1] = middle.next_cells
                self.cells.words[y, 2] = right.next_cells & LAST_WORD_CELLS

    def count_population(self) -> None:
        """Adds all words bit by bit. That gives 32 counts side by side, with a word for each binary digit."""
        ones = twos = fours = eights = sixteens = thirty_twos = sixty_fours = to_sixteens = DWORD(0)
        for y in range(HEIGHT):
            first = self.cells.words[y, 0]
            last = self.cells.words[y, 2]
            odd = first ^ self.cells.words[y, 1]
            row_ones = odd ^ last
            row_twos = first ^ odd & (first ^ last)  # where the first two differ, the last decides
            carry = ones & row_ones
            ones ^= row_ones
            to_fours = twos & row_twos | (twos | row_twos) & carry
            twos ^= row_twos ^ carry
            to_sixteens |= eights & fours & to_fours
            eights ^= fours & to_fours
            fours ^= to_fours
            # Five rows add at most 15 to a count, so the high digits are needed only that often, and at the end.
            if y % 5 == (HEIGHT - 1) % 5:
                sixty_fours |= thirty_twos & sixteens & to_sixteens
                thirty_twos ^= sixteens & to_sixteens
                sixteens ^= to_sixteens
                to_sixteens = DWORD(0)
        alive = bits_set(ones) + 2 * bits_set(twos) + 4 * bits_set(fours) + 8 * bits_set(eights)
        self.population = alive + 16 * bits_set(sixteens) + 32 * bits_set(thirty_twos) + 64 * bits_set(sixty_fours)

    @invariant
    def an_empty_field_does_not_run(self) -> bool:
        return self.population > 0 or not self.running


def bits_set(word: DWORD) -> int:
    """Counts in each nibble, and adds three nibbles at a time: modulo 15, a number is the sum of its nibbles."""
    nibbles = (
        int(word & LOW_BITS) + int(word & 0x22222222) // 2 + int(word & 0x44444444) // 4 + int(word >> 3 & LOW_BITS)
    )
    return nibbles % 0x1000 % 15 + nibbles // 0x1000 % 0x1000 % 15 + nibbles // 0x1000000 % 15
