"""The linters, and the files that each one checks."""

import os
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
SOURCE_FOLDERS = ["src", "tests", "bench", "examples", "helpers", "packaging", "scripts", ".ci"]
GENERATED_FOLDERS = {"bin", "obj", "TestResults", ".lanes"}
# The analyzer tries a function's unvisited blocks first, and spends its further steps on other
# paths through them. Its time grows with the steps; its own default is 225,000.
ANALYZER_STEPS = os.environ.get("ANALYZER_STEPS", "5000")
CLANG_TIDY = ["clang-tidy", "--quiet", "--extra-arg=-Xclang", "--extra-arg=-analyzer-config",
              "--extra-arg=-Xclang", f"--extra-arg=max-nodes={ANALYZER_STEPS}"]


@dataclass
class Result:
    name: str
    passed: bool
    output: str
    seconds: float
    cpu_seconds: float


def sources(*suffixes: str) -> Iterator[str]:
    for top in SOURCE_FOLDERS:
        for folder, inner, names in os.walk(top):
            inner[:] = sorted(set(inner) - GENERATED_FOLDERS)
            yield from (f"{folder}/{name}" for name in sorted(names) if name.endswith(suffixes))


def commands_by_linter(build: Path) -> dict[str, list[list[str]]]:
    """Each linter's commands, which can run side by side."""
    python = list(sources(".py"))
    typed = [path for path in python if not path.startswith("tests/")]
    with_csharp = sorted({Path(path).parts[0] for path in sources(".cs")})
    return {
        "layers": [[sys.executable, "scripts/layers.py"]],
        "clang-format": [["clang-format", "--dry-run", "--Werror", *sources(".c", ".h")]],
        "flake8": [[sys.executable, "-m", "flake8", *python]],
        "mypy": [[sys.executable, "-m", "mypy", "--strict", *typed]],
        "shellcheck": [["shellcheck", ".ci/run", *sources(".sh")]],
        "luacheck": [["luacheck", "--no-color", *sources(".lua")]],
        "npm install": [["npm", "install", "--no-package-lock", "--no-audit", "--no-fund"]],
        "eslint": [["node_modules/.bin/eslint", "eslint.config.mjs", *sources(".js")]],
        "tsc": [["node_modules/.bin/tsc"]],
        "dotnet format": [
            ["dotnet", "format", "whitespace", folder, "--folder", "--verify-no-changes",
             "--exclude", "**/obj/", "**/bin/"]
            for folder in with_csharp
        ],
        "clang-tidy": [[*CLANG_TIDY, "-p", str(build), path] for path in sources(".c")],
    }


class Linters:
    """They run from the repository's root. `build` holds compile_commands.json."""

    def __init__(self, build: Path) -> None:
        self.build = build
        self.cpu_seconds = 0.0  # of the commands that have ended
        self.lock = threading.Lock()

    def complaint(self, command: list[str]) -> str | None:
        """The output of a command that fails."""
        # Tests may be running; the linters take the time that those leave.
        with subprocess.Popen(["nice", *command], stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
                              encoding="utf-8", errors="replace") as process:
            assert process.stdout is not None
            output = process.stdout.read()
            _, status, usage = os.wait4(process.pid, 0)
            process.returncode = os.waitstatus_to_exitcode(status)
        with self.lock:
            self.cpu_seconds += usage.ru_utime + usage.ru_stime
        return output if process.returncode != 0 else None

    def run_all(self) -> list[Result]:
        results = []
        with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
            for name, commands in commands_by_linter(self.build).items():
                start, cpu_start = time.monotonic(), self.cpu_seconds
                failed = [text for text in pool.map(self.complaint, commands) if text is not None]
                results.append(Result(name, not failed, "".join(failed), time.monotonic() - start,
                                      self.cpu_seconds - cpu_start))
        return results
