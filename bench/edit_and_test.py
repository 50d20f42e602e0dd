"""How long one test of the station takes on one target, after an edit to its model.

python -m bench.edit_and_test                          against a pytest run of an empty test
python -m bench.edit_and_test --base OTHER/.venv/bin/python      also against the plcgen in that environment

Each run is a new process, and follows an edit that no cache has seen.
"""

import argparse
import shutil
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from bench.processes import python_seconds

STATION = Path(__file__).parents[1] / "examples/station"
ROUNDS = 15
# Other plugins that happen to be installed take time of their own.
PYTEST = ("-m", "pytest", "-q", "-p", "no:hypothesispytest", "-p", "no:xdist", "-p", "no:xdist.looponfail")


def after_an_edit(python: str, folder: Path, target: str) -> float:
    model = (STATION / "station.py").read_text(encoding="utf-8")
    edited = model.replace("def scan(self) -> None:\n", f"def scan(self) -> None:\n        # {time.time_ns()}\n", 1)
    assert edited != model
    (folder / "station.py").write_text(edited, encoding="utf-8")
    return python_seconds([*PYTEST, f"test_station.py::test_the_pumps_take_turns[{target}]"], folder, python)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--base", metavar="PYTHON", help="the Python of an environment with another plcgen")
    parser.add_argument("--target", default="s7")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(shutil.copytree(STATION, Path(scratch, "station")))
        (folder / "test_empty.py").write_text("def test_empty():\n    pass\n", encoding="utf-8")
        runs = {
            "now": lambda: after_an_edit(sys.executable, folder, options.target),
            "an empty test": lambda: python_seconds([*PYTEST, "test_empty.py"], folder),
        }
        if options.base:
            runs["the base"] = lambda: after_an_edit(str(Path(options.base).absolute()), folder, options.target)
        _, *rounds = ([run() for run in runs.values()] for _ in range(ROUNDS + 1))  # the first fills Python's caches
    seconds = dict(zip(runs, map(median, zip(*rounds, strict=True)), strict=True))
    now = seconds.pop("now")
    for name, other in seconds.items():
        print(f"One test on {options.target}: {now:.2f} s, against {other:.2f} s for {name}: {now / other:.2f} times")


if __name__ == "__main__":
    main()
