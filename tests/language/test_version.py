from importlib import metadata

from plcgen.version import VERSION


def test_the_package_has_the_version_that_builds_name():
    assert metadata.version("plcgen") == VERSION
