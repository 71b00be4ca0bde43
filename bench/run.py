#!/usr/bin/env python3
"""Times `lanes run X.dll` beside `dotnet test X.dll`, and services, and prints Markdown tables.

Exits with 1 when a case gave no figure. A missed target is only reported.
"""

import argparse
import json
import os
import platform
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import causes
import machines
import starts
import suites
from timing import BrokenRun, print_table, spread, timed


@dataclass(frozen=True)
class Pass:
    name: str
    flags: tuple[str, ...] = ()


USUAL_PASSES = (Pass("first run"), Pass("with history"))
LATE_TIERING = Pass("with history and late tiering", ("-e", "DOTNET_TC_CallCountThreshold=2000"))


@dataclass(frozen=True)
class Case:
    name: str
    build: Callable[[Path], suites.Built]
    target: float  # how many times faster than `dotnet test`
    flags: tuple[str, ...] = ()
    runs: int = 5
    # A row each. They run in turn in one new folder, so all but the first have history.
    passes: tuple[Pass, ...] = USUAL_PASSES


CASES = [
    Case("waiting", partial(suites.build, suites.waiting()), 6, ("-j", "8"), runs=3),
    Case("cpu", partial(suites.build, suites.cpu()), 1.8,
         passes=(*USUAL_PASSES, LATE_TIERING)),
    Case("empty", partial(suites.build, suites.empty()), 1.5),
    Case("desktop", suites.desktop, 2.5, ("--split", "test", "-j", "4")),
]
ALL_CASES: list[Case | starts.Start | machines.Spread] = [
    *CASES, *starts.CASES, *machines.CASES, *causes.CASES
]

COLUMNS = ["Case", "Runs", "`dotnet test` (s)", "`lanes run` (s)", "Ratio", "Target", "Result"]


def time_dotnet(lanes: str, built: suites.Built, folder: Path) -> float:
    with_services = [lanes, "exec", "--"] if built.config else []
    seconds, output = timed([*with_services, "dotnet", "test", str(built.assembly)], folder)
    passed = sum(int(count) for count in re.findall(r"Passed: +(\d+)", output))
    if passed != built.tests:
        raise BrokenRun(f"dotnet test passed {passed} of {built.tests} tests\n{output}")
    return seconds


def time_lanes(lanes: str, flags: tuple[str, ...], built: suites.Built, folder: Path) -> float:
    summary = folder / "TestResults" / "summary.json"
    summary.unlink(missing_ok=True)
    seconds, output = timed([lanes, "run", str(built.assembly), *flags], folder)
    try:
        passed = json.loads(summary.read_text(encoding="utf-8"))["passed"]
    except (OSError, ValueError, KeyError) as error:
        raise BrokenRun(f"lanes left no usable summary: {error}\n{output}") from error
    if passed != built.tests:
        raise BrokenRun(f"lanes passed {passed} of {built.tests} tests\n{output}")
    return seconds


def row(label: str, target: float, theirs: list[float], ours: list[float]) -> list[str]:
    ratio = statistics.median(theirs) / statistics.median(ours)
    return [label, str(len(ours)), spread(theirs), spread(ours), f"{ratio:.2f}x", f"{target:g}x",
            "met" if ratio >= target else "missed"]


def measure(lanes: str, case: Case, runs: int, scratch: Path) -> list[list[str]]:
    print(f"{case.name}: building", file=sys.stderr)
    built = case.build(scratch / "project")
    theirs: list[float] = []
    ours: dict[str, list[float]] = {each.name: [] for each in case.passes}
    for number in range(1, runs + 1):
        folder = scratch / f"run-{number}"
        # Marks the root of a work tree, so that the history stays here even if TMPDIR is in one.
        (folder / ".git").mkdir(parents=True)
        (folder / "lanes.ini").write_text(built.config)
        for each in case.passes:
            ours[each.name].append(time_lanes(lanes, case.flags + each.flags, built, folder))
        theirs.append(time_dotnet(lanes, built, folder))
        latest = ", ".join(f"{times[-1]:.2f} s ({name})" for name, times in ours.items())
        print(f"{case.name} {number}/{runs}: lanes {latest}, dotnet test {theirs[-1]:.2f} s",
              file=sys.stderr)
    title = " ".join([case.name, *case.flags])
    return [row(f"`{title}`, {name}", case.target, theirs, times) for name, times in ours.items()]


def machine() -> str:
    model = re.search(r"^model name\s*: (.+)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    _, sdk = timed(["dotnet", "--version"], Path(tempfile.gettempdir()))
    return (f"{model[1] if model else platform.machine()}, {len(os.sched_getaffinity(0))} cores, "
            f"{memory:.0f} GiB, Linux {platform.release()}, .NET SDK {sdk.strip()}")


def parse_arguments() -> argparse.Namespace:
    names = [case.name for case in ALL_CASES]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", metavar="CASE", help=f"{', '.join(names)} (all)")
    parser.add_argument("--lanes", default="build/lanes", metavar="PATH", help="(%(default)s)")
    parser.add_argument("--runs", type=int, metavar="N", help="of each side (the case's own)")
    arguments = parser.parse_intermixed_args()
    for name in arguments.cases:
        if name not in names:
            parser.error(f"there is no case {name}. Choose from {', '.join(names)}")
    if arguments.runs is not None and arguments.runs < 1:
        parser.error("--runs must be 1 or more")
    for program in (arguments.lanes, "dotnet"):
        if shutil.which(program) is None:
            parser.error(f"cannot run {program}")
    arguments.lanes = os.path.abspath(shutil.which(arguments.lanes) or "")
    return arguments


def main() -> int:
    arguments = parse_arguments()
    where = f"{machine()}; load {os.getloadavg()[0]:.1f} at the start"
    ratios: list[list[str]] = []
    costs: list[list[str]] = []
    spreads: list[list[str]] = []
    broken = False
    for case in ALL_CASES:
        if arguments.cases and case.name not in arguments.cases:
            continue
        try:
            with tempfile.TemporaryDirectory(prefix="lanes-bench-") as name:
                lanes, runs, scratch = arguments.lanes, arguments.runs, Path(name)
                if isinstance(case, Case):
                    ratios += measure(lanes, case, runs or case.runs, scratch)
                elif isinstance(case, machines.Spread):
                    spreads += case.measure(lanes, runs or case.runs, scratch)
                else:
                    costs.append(starts.measure(lanes, case, runs or starts.RUNS, scratch))
        except (BrokenRun, subprocess.CalledProcessError) as error:
            print(f"{case.name} is broken: {error}\n{getattr(error, 'output', '')}",
                  file=sys.stderr)
            broken = True
    print_table(COLUMNS, ratios)
    print_table(starts.COLUMNS, costs)
    print_table(machines.COLUMNS, spreads)
    print(f"Wall time: the median, and the range in brackets.\nMachine: {where}.")
    return 1 if broken else 0


if __name__ == "__main__":
    sys.exit(main())
