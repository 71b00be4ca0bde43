"""The linters, and the files that each one checks."""

import os
import subprocess
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
SOURCE_FOLDERS = ["src", "tests", "bench", "examples", "helpers", "packaging", "scripts", ".ci"]
GENERATED_FOLDERS = {"bin", "obj", "TestResults", ".lanes"}
# The analyzer gets a third of its default steps per function, which halves the time.
CLANG_TIDY = ["clang-tidy", "--quiet", "--extra-arg=-Xclang", "--extra-arg=-analyzer-config",
              "--extra-arg=-Xclang", "--extra-arg=max-nodes=75000"]


@dataclass
class Result:
    name: str
    passed: bool
    output: str
    seconds: float


def sources(*suffixes: str) -> Iterator[str]:
    for top in SOURCE_FOLDERS:
        for folder, inner, names in os.walk(top):
            inner[:] = sorted(set(inner) - GENERATED_FOLDERS)
            yield from (f"{folder}/{name}" for name in sorted(names) if name.endswith(suffixes))


def linters(build: Path) -> dict[str, list[list[str]]]:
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


def run(command: list[str]) -> subprocess.CompletedProcess[str]:
    # Tests may be running; the linters take the time that those leave.
    return subprocess.run(["nice", *command], stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
                          encoding="utf-8", errors="replace", check=False)


def run_all(build: Path) -> list[Result]:
    """Lints from the repository's root. `build` holds compile_commands.json."""
    results = []
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        for name, commands in linters(build).items():
            start = time.monotonic()
            failed = [process for process in pool.map(run, commands) if process.returncode != 0]
            output = "".join(process.stdout for process in failed)
            results.append(Result(name, not failed, output, time.monotonic() - start))
    return results
