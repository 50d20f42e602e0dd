"""The model of the block that publishes the tags. Its docstring and comments are copied into the generated code."""

from typing import Annotated

from plcgen import BOOL, DINT, DWORD, INT, WORD, Array, Block, In, protocol
from plcgen.generator.bridge.register_map import RegisterMap
from plcgen.protocol import MAGIC_WORDS, PANEL_COMMAND, SMALL_TAGS, TOKENS

# ST ignores case, so an address must not be called like the variable that is published there.
AT_HEARTBEAT, AT_CYCLE_TIME, AT_FAULT = protocol.HEARTBEAT, protocol.CYCLE_TIME, protocol.FAULT
AT_STAMPS, AT_PANEL_RESULT, AT_REVISION = protocol.STAMPS, protocol.PANEL_RESULT, protocol.REVISION
COLD_RESET = protocol.COLD_RESET_COMMAND
OUT_OF_RANGE, STOPPED = protocol.Result.OUT_OF_RANGE.value, protocol.Result.STOPPED.value


def encode_small_tags() -> None:
    """This hook stands for the code that encodes the tags of page 0 into `image`."""


def publish_rest_of_first_page() -> None:
    """This hook stands for the code that writes page 0 beyond the image's first run."""


def publish_large_tags() -> None:
    """This hook stands for the code that writes the pages from 1 on."""


def publisher_model(
    registers: RegisterMap, build_id: int, runs: list[range], *, can_refuse: bool, has_reasons: bool, can_fault: bool
) -> type[Block]:
    """Returns the model for this map. The proofs drop the branches on the three flags as dead code.

    `runs` has the stretches of page 0 that are published from the image. The first begins with the tokens.
    """
    size, pages, first_run_end, image_size = registers.size, len(registers.pages), runs[0].stop, runs[-1].stop
    version, layout_hash = protocol.VERSION, registers.layout_hash
    is_locked, revision = registers.revision is not None, registers.revision or 0

    class Publisher(Block):
        """Writes the header and the tags into the registers. Call it after the logic."""

        registers: Array[WORD] = Array(size)
        command: In[INT]  # this and the next five come from the mailbox
        answer: In[INT]
        from_panel: In[BOOL]
        token: In[DWORD]
        holding: In[BOOL]
        cycle_time: In[DINT]
        refused: In[BOOL]
        _refusal: In[INT]  # the model's own reason, if it has given one
        fault: In[DINT]
        heartbeat: Annotated[DINT, range(65536)]
        panel_result: INT
        stamps: Array[WORD] = Array(pages)  # one for each page
        image: Array[WORD] = Array(image_size)  # the tokens and the small tags, at their addresses

        def scan(self) -> None:
            # Any client can write any register, so each is written anew from private variables.
            self.heartbeat = (self.heartbeat + 1) % 65536
            if is_locked:
                self.registers[AT_REVISION] = WORD(revision)
            self.registers[0] = WORD(MAGIC_WORDS[0])  # magic: "PLCG"
            self.registers[1] = WORD(MAGIC_WORDS[1])
            self.registers[2] = WORD(version)  # protocol version
            self.registers[3] = WORD(layout_hash // 65536)  # layout hash
            self.registers[4] = WORD(layout_hash % 65536)
            self.registers[5] = WORD(build_id // 65536)  # build id
            self.registers[6] = WORD(build_id % 65536)
            self.registers[AT_HEARTBEAT] = WORD(self.heartbeat)
            self.registers[AT_CYCLE_TIME] = WORD.wrap(self.cycle_time)
            self.registers[AT_FAULT] = WORD.wrap(DWORD.wrap(self.fault) >> 16) if can_fault else WORD(0)
            self.registers[AT_FAULT + 1] = WORD.wrap(self.fault) if can_fault else WORD(0)
            if self.holding:
                return

            result = self.answer
            if self.answer != 0:
                if can_refuse:
                    if self.refused:
                        result = OUT_OF_RANGE
                if has_reasons:
                    if self._refusal != 0:
                        result = self._refusal
                if can_fault:
                    if self.fault != 0 and self.command not in (0, COLD_RESET):
                        result = STOPPED
                if self.from_panel:
                    self.panel_result = result
            encode_small_tags()

            # A page's stamp is odd from its first change until all pages are written.
            # Page 0: the tokens and the small tags
            writing = self.stamps[0] | 1
            if self.answer != 0 and not self.from_panel:
                # The token takes the place of the same client's last one, or else of the oldest.
                client = WORD.wrap(self.token >> 16)
                replaced = SMALL_TAGS - 3
                if client != 0:
                    for i in range(TOKENS, SMALL_TAGS - 3, 3):
                        if self.image[i] == client:
                            replaced = i
                for i in range(replaced, TOKENS, -3):
                    self.image[i] = self.image[i - 3]
                    self.image[i + 1] = self.image[i - 2]
                    self.image[i + 2] = self.image[i - 1]
                self.image[TOKENS] = client
                self.image[TOKENS + 1] = WORD.wrap(self.token)
                self.image[TOKENS + 2] = WORD.wrap(result)
                # So the page has changed, and nothing needs comparing.
                self.registers[AT_STAMPS] = writing
                for address in range(TOKENS, first_run_end):
                    self.registers[address] = self.image[address]
            else:
                for address in range(TOKENS, SMALL_TAGS):  # they are as before, unless a client has overwritten them
                    self.registers[address] = self.image[address]
                for address in range(SMALL_TAGS, first_run_end):
                    if self.registers[address] != self.image[address]:
                        self.registers[AT_STAMPS] = writing
                        self.registers[address] = self.image[address]
            publish_rest_of_first_page()
            publish_large_tags()

            for i in range(pages):
                if self.registers[AT_STAMPS + i] == self.stamps[i] | 1:
                    self.stamps[i] = WORD((int(self.stamps[i]) + 2) % 65536)
                self.registers[AT_STAMPS + i] = self.stamps[i]

            self.registers[AT_PANEL_RESULT] = WORD.wrap(self.panel_result)
            if self.answer != 0 and self.from_panel:
                self.registers[PANEL_COMMAND] = WORD(0)

    return Publisher
