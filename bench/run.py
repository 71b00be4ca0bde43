#!/usr/bin/env python3
"""Measures lanes, and prints Markdown tables.

Exits with 1 when a case gave no figure. A missed target is only reported.
"""

import argparse
import os
import platform
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import affected
import causes
import confined
import edits
import in_test
import limits
import machines
import ratios
import sharing
import starts
import watch
from timing import BrokenRun, Rows, print_table, timed

TABLES = [ratios.TABLE, edits.TABLE, affected.TABLE, watch.TABLE, sharing.TABLE, confined.TABLE,
          in_test.TABLE, limits.TABLE, starts.TABLE, machines.TABLE, causes.TABLE]


def machine() -> str:
    model = re.search(r"^model name\s*: (.+)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    _, sdk = timed(["dotnet", "--version"], Path(tempfile.gettempdir()))
    return (f"{model[1] if model else platform.machine()}, {len(os.sched_getaffinity(0))} cores, "
            f"{memory:.0f} GiB, Linux {platform.release()}, .NET SDK {sdk.strip()}")


def parse_arguments() -> argparse.Namespace:
    names = [case.name for table in TABLES for case in table.cases]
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
    broken = False
    for table in TABLES:
        rows: Rows = []
        for case in table.cases:
            if arguments.cases and case.name not in arguments.cases:
                continue
            try:
                with tempfile.TemporaryDirectory(prefix="lanes-bench-") as name:
                    rows += case.measure(arguments.lanes, arguments.runs or case.runs, Path(name))
            except (BrokenRun, subprocess.CalledProcessError) as error:
                print(
                    f"{case.name} is broken: {error}\n{getattr(error, 'output', '')}",
                    file=sys.stderr,
                )
                broken = True
        print_table(table.columns, rows)
    print(f"Wall time: the median, and the range in brackets.\nMachine: {where}.")
    return 1 if broken else 0


if __name__ == "__main__":
    sys.exit(main())
