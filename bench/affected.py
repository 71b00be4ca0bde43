"""What --affected costs: recording, and deciding."""
import json
import shutil
import statistics
from collections.abc import Callable
from functools import partial
from pathlib import Path

import suites
from timing import (FIGURES, BrokenRun, Case, Rows, Table, spread, time_lanes, timed, verdict,
                    work_tree)

MOST_ADDED = 0.10
DECIDING_SECONDS = 1


def recording(name: str, make: Callable[[], suites.Suite], lanes: str, runs: int,
              scratch: Path) -> Rows:
    """With a history, and no records. The kinds of run take turns."""
    folder = work_tree(scratch / "tree")
    built = suites.build(make(), folder / "Bench")
    plain = [lanes, "run", str(built.assembly)]
    commands = [[*plain, "--hosts", "reuse"], [*plain, "--hosts", "reuse", "--affected"],
                plain, [*plain, "--affected"]]
    times: list[list[float]] = [[] for _ in commands]
    time_lanes(commands[1], built.tests, folder)
    for _ in range(runs):
        for command, own in zip(commands, times):
            shutil.rmtree(folder / ".lanes/affected", ignore_errors=True)
            own.append(time_lanes(command, built.tests, folder))

    def row(label: str, without: list[float], with_it: list[float], has_goal: bool) -> list[str]:
        added = statistics.median(with_it) / statistics.median(without) - 1
        return [f"Recording `{name}`, {label}", str(runs),
                f"{spread(with_it)} s, against {spread(without)} s: {added:+.0%}",
                f"under {MOST_ADDED:.0%}" if has_goal else "",
                verdict(added < MOST_ADDED) if has_goal else ""]

    return [row("on the same hosts", times[0], times[1], True),
            row("with hosts of their own for slow units", times[2], times[3], False)]


def deciding(lanes: str, runs: int, scratch: Path) -> Rows:
    """The whole command, with its reports."""
    folder = work_tree(scratch / "tree")
    built = suites.build([[""] * 20] * 1000, folder / "Bench", "Xunit2")
    command = [lanes, "run", str(built.assembly), "--affected"]
    time_lanes(command, built.tests, folder)
    times = [timed(command, folder)[0] for _ in range(runs)]
    if json.loads((folder / "TestResults/summary.json").read_text())["unaffected"] != built.tests:
        raise BrokenRun("lanes ran a test although nothing had changed")
    return [["A run of 20,000 unaffected tests", str(runs), f"{spread(times)} s",
             f"{DECIDING_SECONDS} s", verdict(statistics.median(times) < DECIDING_SECONDS)]]


TABLE = Table(FIGURES, [
    Case("recording-waiting", partial(recording, "waiting", suites.waiting)),
    Case("recording-cpu", partial(recording, "cpu", suites.cpu)),
    Case("deciding", deciding, 5),
])
