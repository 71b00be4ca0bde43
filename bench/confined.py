"""Where namespaces are refused, beside the same run with them."""

import sys
from functools import partial
from pathlib import Path

import suites
from sharing import Times, ratio_row
from timing import FIGURES, Case, Rows, Table, time_lanes, work_tree

CONTAINER = [sys.executable, str(Path(__file__).parents[1] / "scripts" / "confine.py"), "container"]
SIDES: dict[str, list[str]] = {"": CONTAINER, "with namespaces, ": []}
RUNS = ("first run", "with history")
# The ratio to `dotnet test` is to be 90% of that with namespaces.
MOST_SLOWDOWN = 1 / 0.9


def compare(name: str, suite: suites.Suite, lanes: str, runs: int, scratch: Path) -> Rows:
    built = suites.build(suite, scratch / "project")
    times: Times = {}
    for number in range(runs):
        for side, prefix in SIDES.items():
            folder = work_tree(scratch / f"run-{number}-{len(prefix)}")
            for run in RUNS:
                times.setdefault(side + run, []).append(
                    time_lanes([*prefix, lanes, "run", str(built.assembly)], built.tests, folder))
    return [ratio_row(name, times, run, f"with namespaces, {run}", MOST_SLOWDOWN) for run in RUNS]


TABLE = Table(FIGURES, [
    Case(name, partial(compare, name, suites.waiting(*work)), 5)
    for name, work in (("container-waiting", ()), ("container-port", ("Work.Serve",)))])
