"""The verifier and the table notice a pass that is missing or out of place."""

import pytest

from plcgen.frozen import replace
from plcgen.generator import checking, pipeline
from plcgen.generator.ir import nodes as ir
from plcgen.generator.ir.verifier import MalformedIR
from plcgen.generator.passes import CHECKING, LOWERING
from tests.generator.models import checked, program

PART = "class Part(Block):\n    def scan(self) -> None:\n        pass\n"
SCAN = """
self.parts[0]()
self.fill()
self.o = self.bump() + self.bump() + 10 // self.d
for k in range(4):
    if k == self.d:
        continue
    self.n = k
"""
METHODS = """\
    def bump(self) -> INT:
        self.n = 5
        return 1
    def fill(self) -> None:
        self.n = 1
"""
# It gives each pass that ensures something work to do.
MODEL = program("d: In[INT]; n: Retain[INT]; o: DINT; parts: Array[Part] = Array(2)", SCAN, PART) + METHODS


def build_with(monkeypatch, folder, change):
    monkeypatch.setenv("PLCGEN_VERIFY_IR", "1")
    monkeypatch.setattr(checking, "CHECKING", change(CHECKING))
    monkeypatch.setattr(pipeline, "LOWERING", change(LOWERING))
    pipeline.generate(checked(folder, MODEL), "openplc")


@pytest.mark.parametrize("idle", [each for each in (*CHECKING, *LOWERING) if each.ensures], ids=lambda each: each.name)
def test_a_pass_that_does_nothing_is_caught(monkeypatch, tmp_path, idle):
    def without_its_work(passes):
        return [replace(each, run=lambda state: state.units) if each is idle else each for each in passes]

    with pytest.raises(MalformedIR, match=f"after the pass {idle.name},"):
        build_with(monkeypatch, tmp_path, without_its_work)


def test_a_pass_ahead_of_what_it_needs_is_caught(monkeypatch, tmp_path):
    with pytest.raises(AssertionError, match="the pass widths needs"):
        build_with(monkeypatch, tmp_path, lambda passes: sorted(passes, key=lambda each: each.name != "widths"))


def test_constants_of_different_families_differ():
    one, real_one = ir.Const(1, type=ir.INT), ir.Const(1.0, type=ir.LREAL)
    assert len({one, real_one, ir.TRUE}) == 3
    assert one == ir.Const(1, "ONE", type=ir.DINT)
