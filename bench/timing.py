"""Timing a command, and showing the times."""

import os
import statistics
import subprocess
import time
from pathlib import Path


class BrokenRun(Exception):
    """A run that did not pass every test, so its time means nothing."""


def timed(command: list[str], folder: Path) -> tuple[float, str]:
    """The seconds that `command` took, and its output. Raises CalledProcessError."""
    # LANES_JOBS and its like would change what is measured.
    environment = {key: value for key, value in os.environ.items() if not key.startswith("LANES_")}
    environment["DOTNET_CLI_UI_LANGUAGE"] = "en"
    start = time.perf_counter()
    done = subprocess.run(
        command, cwd=folder, env=environment, check=True, text=True, errors="replace",
        stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
    )
    return time.perf_counter() - start, done.stdout


def spread(times: list[float]) -> str:
    return f"{statistics.median(times):.2f} ({min(times):.2f}–{max(times):.2f})"


def print_table(columns: list[str], rows: list[list[str]]) -> None:
    for cells in [columns, ["---"] * len(columns), *rows] if rows else []:
        print(f"| {' | '.join(cells)} |")
    print(end="\n" if rows else "")
