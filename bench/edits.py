"""Editing one test and running it again, with the build servers warm as they are at a desk."""
import os
import statistics
from functools import partial
from pathlib import Path

import suites
from timing import (BrokenRun, Case, Rows, Table, check_passed, end_session, spread, timed, verdict,
                    work_tree)

FILTER = ["--filter", "FullyQualifiedName=Bench13.Class03.Test7"]


def busy_seconds() -> float:
    """Of the whole machine, since the servers are no children of the command that uses them."""
    user, nice, system = map(int, Path("/proc/stat").read_text().split()[1:4])
    return (user + nice + system) / os.sysconf("SC_CLK_TCK")


def edit_and_rerun(target: str, lanes: str, runs: int, scratch: Path) -> Rows:
    folder = work_tree(scratch / "project")
    suites.solution(folder)
    source = folder / "Bench13" / "Tests.cs"
    flags = [target, "-c", "Release", *FILTER]
    commands = {"peer": ["dotnet", "test", *flags], "lanes": [lanes, "run", *flags]}
    times: dict[tuple[str, str], list[float]] = {}
    sessions: list[int] = []
    try:
        # The first rounds warm the servers, and are not counted.
        for number in range(-2, runs):
            for side, command in commands.items():
                with source.open("a") as file:
                    file.write(f"class Edit_{side}_{number + 2} {{ }}\n")
                before = busy_seconds()
                seconds, output = timed(command, folder, sessions)
                if number >= 0:
                    times.setdefault((side, "CPU"), []).append(busy_seconds() - before)
                    times.setdefault((side, "wall"), []).append(seconds)
                if side == "lanes":
                    check_passed(1, folder)
                elif "Passed:     1," not in output:
                    raise BrokenRun(f"dotnet test did not pass the test\n{output}")
    finally:
        for session in sessions:
            end_session(session)
    rows = []
    for kind in ("wall", "CPU"):
        theirs, ours = times["peer", kind], times["lanes", kind]
        ratio = statistics.median(theirs) / statistics.median(ours)
        rows.append([f"`{target}`, {kind}", str(runs), spread(theirs), spread(ours),
                     f"{ratio:.2f}x", "1x", verdict(ratio >= 1)])
    return rows


TABLE = Table(["Target", "Runs", "`dotnet test` (s)", "`lanes run` (s)", "Ratio", "Goal", "Result"],
              [Case("edit-project", partial(edit_and_rerun, "Bench13"), 5),
               Case("edit-solution", partial(edit_and_rerun, "Bench.slnx"), 3)])
