"""Checks that each folder of src includes only lower rows, and what it `uses` in its own row."""

import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path

# Lowest first.
ROWS = [
    ["base"],
    ["model"],
    ["config", "schedule", "formats"],
    ["project", "drivers", "lane", "history", "report", "queue", "lock", "services",
     "import", "merge"],
    ["run", "diagnose"],
    ["cli"],
]
ROW_OF = {module: row for row, modules in enumerate(ROWS) for module in modules}
INCLUDE = re.compile(r'\s*#\s*include\s*["<]([^">]+)')


def declared_uses(folder: Path) -> list[str]:
    build = folder / "meson.build"
    found = build.exists() and re.search(r"^uses\s*=\s*\[(.*?)\]", build.read_text(), re.M | re.S)
    return re.findall(r"'(\w+)'", found[1]) if found else []


def includes(src: Path, file: Path) -> Iterator[tuple[int, str]]:
    """The line and the module of each header of ours, looked for as the compiler does."""
    for number, line in enumerate(file.read_text(encoding="utf-8").splitlines(), 1):
        if found := INCLUDE.match(line):
            for header in (file.parent / found[1], src / found[1]):
                if header.exists():
                    yield number, Path(os.path.relpath(header, src)).parts[0]
                    break


def problems(src: Path, module: str) -> Iterator[str]:
    if module not in ROW_OF:
        yield f"{src / module}: has no row in {Path(__file__).name}"
        return
    row = ROW_OF[module]
    uses = declared_uses(src / module)
    for file in sorted((src / module).rglob("*.[ch]")):
        for line, other in includes(src, file):
            if ROW_OF.get(other, len(ROWS)) > row:
                yield f"{file}:{line}: {module} includes {other}, which is not in a row below it"
            elif ROW_OF[other] == row and other not in (module, *uses):
                yield f"{file}:{line}: {module} includes {other}, which its `uses` does not list"


def main() -> int:
    src = Path("src")
    modules = sorted(folder.name for folder in src.iterdir() if folder.is_dir())
    found = [problem for module in modules for problem in problems(src, module)]
    for problem in found:
        print(problem)
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
