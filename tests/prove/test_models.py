"""Proofs of models, on their generated code. A counterexample is run again under CPython."""

from dataclasses import replace

import pytest

from plcgen import PlcFault, PlcgenError, SourceError
from plcgen.controller.model import ModelController
from plcgen.loading import load_model
from plcgen.prove import text
from plcgen.prove.results import Verdict
from tests.prove.proofs import in_order, model_file, of_model, pasted, verdicts

PLANT = """
class Heater(Block):
    cold: In[BOOL]
    on: Out[BOOL]
    most: Setting[Annotated[INT, range(1, 21)]] = 6
    starts: Retain[INT]

    def scan(self) -> None:
        if self.cold and not self.on and self.starts < self.most:
            self.starts += 1
        self.on = self.cold

    @invariant
    def counts_within_the_limits(self) -> bool:
        return 0 <= self.starts <= 20

    @invariant
    def counts_to_the_initial_setting(self) -> bool:
        return self.starts <= 6


class Plant(Program):
    cold: In[Array[BOOL]] = Array(2)
    divisor: In[INT]
    share: Out[INT]
    alarm: Out[Annotated[BOOL, OnFault(True)]]
    code: Out[DINT]
    heaters: Array[Heater] = Array(2)

    @command
    def enter(self, code: DINT) -> None:
        if code < 0:
            raise Refused("no")
        self.code = code

    def scan(self) -> None:
        self.share = 100 // self.divisor
        for i, heater in enumerate(self.heaters):
            heater(cold=self.cold[i] and i == 0)

    @invariant
    def is_calm(self) -> bool:
        return not self.alarm

    @invariant
    def is_safe_on_a_fault(self) -> bool:
        return self.share == 0 or not self.alarm

    @invariant
    def refuses(self) -> bool:
        return self.code >= 0

    @invariant
    def keeps_its_secret(self) -> bool:
        return self.code != 987_654_321
"""


def test_commands_settings_faults_and_instances(tmp_path):
    report = of_model(tmp_path, PLANT, "s7", with_checks=True)
    refuted = {each.name: each for each in report.properties if each.verdict == "refuted"}
    assert list(refuted) == ["is_calm", "keeps_its_secret", "heaters[0].counts_to_the_initial_setting"]
    assert list(verdicts(report).values()).count("proved") == 5
    assert [(each.name[:18], each.verdict) for each in report.checks] == [("model.py:41: guard", "refuted")]

    def run(result):
        return pasted(result, ModelController(tmp_path / "model.py"))

    assert run(refuted["is_calm"])["alarm"]
    assert run(refuted["keeps_its_secret"])["code"] == 987_654_321
    assert run(refuted["heaters[0].counts_to_the_initial_setting"])["heaters[0].starts"] == 7
    assert isinstance(run(report.checks[0]).fault, PlcFault)


TIMED = """
class Vessel(Program):
    full: In[BOOL]
    empty: In[BOOL]
    feedback: In[BOOL]
    inlet: Out[BOOL]
    drain: Out[BOOL]
    was_open: Out[BOOL]
    settling: TON

    def scan(self) -> None:
        self.settling(IN=self.full, PT=300)
        self.was_open = self.inlet
        self.inlet = not self.settling.Q
        self.drain = self.full and self.empty

    @invariant(within=450)
    def closes_in_time(self) -> bool:
        return not (self.full and self.inlet)

    @invariant(within=250)
    def closes_before_the_timer(self) -> bool:
        return not (self.full and self.inlet)

    @invariant(within=440)
    def closes_after_short_scans(self) -> bool:
        return not (self.full and self.inlet)

    @invariant
    def never_drains(self) -> bool:
        return not self.drain

    @invariant
    def the_feedback_lags(self) -> bool:
        return self.feedback == self.was_open

    @assume
    def the_switches_are_sound(self) -> bool:
        return not (self.full and self.empty)

    @assume
    def the_valve_follows(self) -> bool:
        return self.feedback == self.inlet
"""


def test_within_counts_until_the_scan_that_ends_the_stretch(tmp_path):
    """The timer is seen to have run out up to one scan of 150 ms late."""
    report = of_model(tmp_path, TIMED)
    assert in_order(report.properties) == "proved refuted refuted proved proved"
    assert "Assumed: the_switches_are_sound, the_valve_follows." in report.assumptions


def test_assumptions_that_exclude_every_run_are_an_error(tmp_path):
    with pytest.raises(PlcgenError, match="exclude every run"):
        of_model(tmp_path, TIMED.replace("return not (self.full and self.empty)", "return self.full and not self.full"))


EXISTING = """
class Sensor(Extern, name="FB_Sensor"):
    raw: In[INT]
    value: Out[INT]

    def scan(self) -> None:
        self.value = 0


@extern(name="FC_Trim")
def trim(raw: INT) -> INT:
    return 0


class Gauge(Program):
    remote: In[Annotated[BOOL, Global("Plant.remote")]]
    shown: Out[INT]
    trimmed: Out[INT]
    late: Out[BOOL]
    total: Out[INT]
    sensor: Sensor

    def scan(self) -> None:
        self.sensor(raw=0)
        self.shown = min(self.sensor.value, 100) if self.remote else 0
        self.trimmed = max(trim(1), 0)
        self.late = now().hour == 23
        self.total = self.sensor.value + 1

    @invariant
    def is_clamped(self) -> bool:
        return self.shown <= 100 and self.trimmed >= 0

    @invariant
    def is_as_the_stand_in_has_it(self) -> bool:
        return self.shown != 77

    @invariant
    def is_early(self) -> bool:
        return not self.late
"""


@pytest.mark.parametrize("target", ["s7", "codesys"])
def test_existing_code_and_the_clock_can_give_anything(tmp_path, target):
    report = of_model(tmp_path, EXISTING, target, with_checks=True)
    assert in_order([*report.properties, *report.checks]) == "proved refuted refuted refuted"
    assert "overflow" in report.checks[0].name


def test_python_that_a_proof_cannot_follow_is_unknown_with_its_line(tmp_path):
    source = """
    class Plain(Program):
        a: In[INT]

        def scan(self) -> None:
            pass

        @invariant
        def has_digits(self) -> bool:
            return len(str(self.a)) > 0

        @invariant
        def is_timely(self) -> bool:
            return scan_time() == 0
    """
    first, second = of_model(tmp_path, source).properties
    assert (first.verdict, first.reason) == ("unknown", "model.py:14: a proof cannot follow str()")
    assert (second.verdict, second.reason) == ("unknown", "model.py:18: a proof cannot follow scan_time()")


@pytest.mark.parametrize(
    ("decorator", "parameters"),
    [
        ("@invariant", "self, x"),
        ("@invariant(within=-1)", "self"),
        ("@invariant(500)", "self"),
        ("@assume\n    @invariant", "self"),
    ],
)
def test_a_misused_decorator_is_reported_with_its_line(tmp_path, decorator, parameters):
    source = f"class P(Program):\n    {decorator}\n    def holds({parameters}) -> bool:\n        return True\n"
    with pytest.raises(
        SourceError, match=r"model\.py:6.*(goes on a plain method|within is a whole|cannot be combined)"
    ):
        load_model(model_file(tmp_path, source))


@pytest.mark.parametrize(("verdict", "has_remedy"), [(Verdict.UNKNOWN, True), (Verdict.PROVED, False)])
def test_an_overflow_that_stays_unknown_has_a_remedy(tmp_path, verdict, has_remedy):
    source = """
    class Meter(Program):
        pulses: In[DINT]
        count: DINT

        def scan(self) -> None:
            self.count += self.pulses
    """
    report = of_model(tmp_path, source, with_checks=True)
    report.checks = [replace(each, verdict=verdict, counterexample=None) for each in report.checks]
    assert any("Clamp it" in line for line in text.lines(report)) == has_remedy
