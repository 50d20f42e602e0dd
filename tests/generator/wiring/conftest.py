import pytest


@pytest.fixture
def plc(power_up):
    """A controller of the test file's `power_up`, after its first scan."""
    plc = power_up()
    plc.scan()
    return plc
