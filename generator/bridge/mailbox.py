"""The model of the block that takes commands. Its docstring and comments are copied into the generated code."""

from typing import Annotated

from plcgen import BOOL, DINT, DWORD, INT, WORD, Array, Block, Out, protocol, scan_time
from plcgen.protocol import CHECK_FACTOR, CHECK_MODULUS, HOLD, LONGEST_HOLD, MAILBOX_ID, PANEL_ARGUMENTS, PANEL_COMMAND

DONE = protocol.Result.DONE.value
NO_ARGUMENTS = protocol.Result.NO_ARGUMENTS.value
UNKNOWN_COMMAND = protocol.Result.UNKNOWN_COMMAND.value
MAILBOX_CHECK, COLD_RESET = protocol.MAILBOX_CHECK, protocol.COLD_RESET_COMMAND
FIRST_ARGUMENT = 5  # of a request, which leaves out the check word
# Two steps multiply the check by the factor's square, which can overflow a DINT. The product of their negatives cannot.
PAIR_FACTOR = -(CHECK_FACTOR**2) % CHECK_MODULUS


def copy_request() -> None:
    """This hook stands for the code that copies the mailbox into `request`."""


def clear_mailbox() -> None:
    """This hook stands for the code that writes 0 to each register of the mailbox."""


def blank_panel_arguments() -> None:
    """This hook stands for the code that writes `blank` to each of the panel's argument registers."""


def mailbox_model(
    size: int, arguments: int, layout_hash: int, earlier: tuple[int, ...] = (), *, saves_code: bool
) -> type[Block]:
    """Returns the model for `size` registers and `arguments` words. Its `match` lacks the program's commands.

    `earlier` has the numbers of argument words that clients of earlier revisions send.
    Unless it `saves_code`, it checks two words with one division.
    """
    CHECK_START = layout_hash % CHECK_MODULUS
    request_size, last_argument = FIRST_ARGUMENT + arguments, arguments - 1
    has_earlier, earlier_ends = bool(earlier), tuple(FIRST_ARGUMENT + each - 1 for each in earlier)
    in_pairs = 0 if saves_code or earlier else request_size - request_size % 2

    class Mailbox(Block):
        """Takes at most one command from the registers in each scan. Call it before the logic."""

        registers: Array[WORD] = Array(size)
        command: Out[INT]  # the number of the command or cold reset to run in this scan, or 0
        reset: Out[BOOL]  # a client asks to restart after a fault
        cold: Out[BOOL]  # and to give the retained values their initial ones
        answer: Out[INT]  # the result so far, or 0 if nothing came
        from_panel: Out[BOOL]  # the command came through the plain mailbox
        token: Out[DWORD]  # the id of the last request that was taken
        holding: Out[BOOL]  # a client has asked for the registers to stand still
        cycle_time: Out[DINT]  # milliseconds
        started: BOOL
        held_for: Annotated[DINT, range(LONGEST_HOLD + 1)]  # milliseconds
        blank: WORD = WORD(protocol.UNWRITTEN)  # what a panel's argument register holds until it is written
        written: INT  # how many argument registers have been written, from the first
        is_older: BOOL  # the check word fits a request with fewer argument registers
        request: Array[WORD] = Array(request_size)  # id, expect, command, arguments

        def scan(self) -> None:
            self.command = 0
            self.reset = False
            self.cold = False
            self.answer = 0
            self.cycle_time = scan_time()
            if not self.started:
                # registers can outlive a power cut, and this may have run before it
                self.registers[PANEL_COMMAND] = WORD(0)

            self.holding = self.registers[HOLD] != 0 and self.held_for < LONGEST_HOLD
            self.from_panel = self.registers[PANEL_COMMAND] != 0 and not self.holding
            if self.holding:
                self.held_for = min(self.held_for + scan_time(), LONGEST_HOLD)
            else:
                if self.held_for == LONGEST_HOLD:
                    self.registers[HOLD] = WORD(0)
                self.held_for = 0

            if arguments:
                self.written = arguments
            if self.from_panel:
                self.answer = DONE
                self.request[4] = self.registers[PANEL_COMMAND]
                for i in range(last_argument, -1, -1):
                    argument = self.registers[PANEL_ARGUMENTS + i]
                    if argument == self.blank:
                        self.request[FIRST_ARGUMENT + i] = WORD(0)
                        self.written = i
                    else:
                        self.request[FIRST_ARGUMENT + i] = argument
            elif self.registers[MAILBOX_ID] | self.registers[MAILBOX_ID + 1] != 0 and not self.holding:
                # Work on a copy, since the server may write at any time. A torn request fails the check.
                copy_request()
                check_word = int(self.registers[MAILBOX_CHECK])
                check = CHECK_START
                if has_earlier:
                    self.is_older = False
                for i in range(0, in_pairs, 2):
                    check = (
                        (CHECK_MODULUS - check) * PAIR_FACTOR
                        + int(self.request[i]) * CHECK_FACTOR
                        + int(self.request[i + 1])
                    ) % CHECK_MODULUS
                for i in range(in_pairs, request_size):
                    check = (check * CHECK_FACTOR + int(self.request[i])) % CHECK_MODULUS
                    if has_earlier:
                        # The request of an older client ends sooner.
                        if i in earlier_ends and check == check_word:
                            self.is_older = True
                if has_earlier:
                    if self.is_older:
                        check = check_word
                if check == check_word:
                    clear_mailbox()
                    # A request that is sent again expects an older token, and is dropped.
                    if DWORD(self.request[2]) << 16 | DWORD(self.request[3]) == self.token:
                        self.token = DWORD(self.request[0]) << 16 | DWORD(self.request[1])
                        self.answer = DONE

            if self.answer == DONE:
                match self.request[4].signed():
                    case 0:  # only asks for a token
                        pass
                    case 999:
                        self.reset = True
                    case 1000:
                        # A panel has no check word, so one stray write could erase what is retained.
                        if self.from_panel:
                            self.answer = UNKNOWN_COMMAND
                        else:
                            self.reset = True
                            self.cold = True
                            self.command = COLD_RESET  # the logic checks retained texts only in scans without a command
                    case _:
                        self.answer = UNKNOWN_COMMAND

            if arguments:
                if self.from_panel or not self.started:
                    if self.answer == NO_ARGUMENTS:
                        self.blank ^= 1  # in case the panel did write that very value: it is taken next time
                    blank_panel_arguments()
            self.started = True

    return Mailbox
