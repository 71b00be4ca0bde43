"""Checks that each folder of src includes only lower rows, and what it `uses` in its own row, and
that no module includes itself through others. A module is a .c file with its header."""

import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

# Lowest first. Outside run, a subfolder belongs to its parent.
ROWS = [
    ["base"],
    ["model"],
    ["profiler"],
    ["run/core"],
    ["config", "schedule", "formats"],
    ["project", "drivers", "lane", "history", "report", "queue", "lock", "services",
     "import", "merge", "watch", "affected"],
    ["run/info"],
    ["run/result"],
    ["run/plan"],
    ["run/slot"],
    ["run/monitor"],
    ["run/batch"],
    ["run/work"],
    ["run/queue", "run/flaky"],
    ["run"],
    ["diagnose"],
    ["cli"],
]
ROW_OF = {folder: row for row, folders in enumerate(ROWS) for folder in folders}
INCLUDE = re.compile(r'\s*#\s*include\s*(["<])([^">]+)')
SRC = Path("src")


class Include(NamedTuple):
    """Both paths are relative to src."""

    file: Path
    line: int
    header: Path


def includes(file: Path) -> Iterator[Include]:
    """Each header of ours, looked for as the compiler does."""
    for number, line in enumerate(file.read_text(encoding="utf-8").splitlines(), 1):
        if found := INCLUDE.match(line):
            folders = (file.parent, SRC) if found[1] == '"' else (SRC,)
            for header in (folder / found[2] for folder in folders):
                if header.exists():
                    yield Include(file.relative_to(SRC), number, Path(os.path.relpath(header, SRC)))
                    break


def folder_of(file: Path) -> str:
    """The name under which ROWS has to list it. Every subfolder of run needs a row."""
    return "/".join(file.parent.parts[:2 if file.parts[0] == "run" else 1])


def declared_uses(folder: str) -> list[str]:
    build = SRC / folder / "meson.build"
    found = build.exists() and re.search(r"^uses\s*=\s*\[(.*?)\]", build.read_text(), re.M | re.S)
    return re.findall(r"'(\w+)'", found[1]) if found else []


def row_problem(include: Include) -> str | None:
    folder, other = folder_of(include.file), folder_of(include.header)
    if folder == other or folder not in ROW_OF:
        return None
    start = f"{SRC / include.file}:{include.line}: {folder} includes {other}"
    if ROW_OF.get(other, len(ROWS)) > ROW_OF[folder]:
        return f"{start}, which is not in a row below it"
    if ROW_OF[other] == ROW_OF[folder] and other not in declared_uses(folder):
        return f"{start}, which its `uses` does not list"
    if other == "run/core" and include.file.parts[0] not in ("run", "diagnose", "cli"):
        return f"{start}, which is for run and what lies above it"
    return None


def cycles(found: list[Include]) -> Iterator[str]:
    """One cycle for each include that closes one in a depth-first walk."""
    graph: dict[str, set[str]] = {}
    for include in found:
        module, other = (str(path.with_suffix("")) for path in (include.file, include.header))
        if module != other:
            graph.setdefault(module, set()).add(other)
    seen: set[str] = set()

    def walk(module: str, path: list[str]) -> Iterator[str]:
        if module in path:
            yield "include cycle: " + " -> ".join([*path[path.index(module):], module])
        elif module not in seen:
            seen.add(module)
            for other in sorted(graph.get(module, ())):
                yield from walk(other, [*path, module])

    for module in sorted(graph):
        yield from walk(module, [])


def main() -> int:
    files = sorted(SRC.rglob("*.[ch]"))
    found = [include for file in files for include in includes(file)]
    unlisted = {folder_of(file.relative_to(SRC)) for file in files} - ROW_OF.keys()
    problems = [f"{SRC / name}: has no row in {Path(__file__).name}" for name in sorted(unlisted)]
    problems += filter(None, map(row_problem, found))
    problems += cycles(found)
    for problem in problems:
        print(problem)
    return 1 if problems else 0


if __name__ == "__main__":
    sys.exit(main())
