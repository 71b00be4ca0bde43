"""Timing a command, and showing the times."""

import contextlib
import json
import os
import signal
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

Rows = list[list[str]]
FIGURES = ["Case", "Runs", "Figure", "Target", "Result"]


@dataclass(frozen=True)
class Case:
    name: str
    measure: Callable[[str, int, Path], Rows]  # given lanes, the number of runs and a new folder
    runs: int = 3


@dataclass(frozen=True)
class Table:
    columns: list[str]
    cases: list[Case]


class BrokenRun(Exception):
    """A run that did not pass every test, so its time means nothing."""


def end_session(session: int) -> None:
    for pid in map(int, filter(str.isdigit, os.listdir("/proc"))):
        with contextlib.suppress(ProcessLookupError):
            if os.getsid(pid) == session:
                os.kill(pid, signal.SIGKILL)


def desk_environment() -> dict[str, str]:
    """LANES_JOBS and its like would change what is measured."""
    kept = {key: value for key, value in os.environ.items() if not key.startswith("LANES_")}
    return {**kept, "DOTNET_CLI_UI_LANGUAGE": "en", "CI": "", "MSBUILDDISABLENODEREUSE": "0",
            "UseSharedCompilation": "true"}


def timed(command: list[str], folder: Path, sessions: list[int] | None = None) -> tuple[float, str]:
    """The seconds that `command` took, and its output. Raises CalledProcessError.

    The build servers that it leaves are ended, so that the next command starts as cold as it did.
    With `sessions` they stay, and the caller ends the session that is added there.
    """
    environment = desk_environment()
    with tempfile.TemporaryFile("w+", errors="replace") as log:
        start = time.perf_counter()
        with subprocess.Popen(command, cwd=folder, env=environment, stdin=subprocess.DEVNULL,
                              stdout=log, stderr=log, start_new_session=True) as process:
            try:
                code, seconds = process.wait(), time.perf_counter() - start
            finally:
                (end_session if sessions is None else sessions.append)(process.pid)
        log.seek(0)
        output = log.read()
    if code != 0:
        raise subprocess.CalledProcessError(code, command, output)
    return seconds, output


def work_tree(folder: Path) -> Path:
    """Keeps the history here, even if TMPDIR is in another work tree."""
    (folder / ".git").mkdir(parents=True, exist_ok=True)
    return folder


def check_passed(tests: int, folder: Path) -> None:
    passed = json.loads((folder / "TestResults" / "summary.json").read_text(encoding="utf-8"))[
        "passed"
    ]
    if passed != tests:
        raise BrokenRun(f"lanes passed {passed} of {tests} tests")


def time_lanes(command: list[str], tests: int, folder: Path) -> float:
    seconds, _ = timed(command, folder)
    check_passed(tests, folder)
    return seconds


def verdict(is_met: bool) -> str:
    return "met" if is_met else "missed"


def spread(times: list[float]) -> str:
    return f"{statistics.median(times):.2f} ({min(times):.2f}–{max(times):.2f})"


def print_table(columns: list[str], rows: list[list[str]]) -> None:
    for cells in [columns, ["---"] * len(columns), *rows] if rows else []:
        print(f"| {' | '.join(cells)} |")
    print(end="\n" if rows else "")
