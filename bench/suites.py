"""The benchmarks' suites. The generated ones are serial NUnit, and the same on every run."""

import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

TEMPLATE = Path(__file__).resolve().parent / "suite"
EXAMPLES = TEMPLATE.parent.parent / "examples"

# A suite is a list of classes, and a class is the list of its tests' bodies.
Suite = list[list[str]]


@dataclass(frozen=True)
class Built:
    assembly: Path
    tests: int
    config: str = ""  # lanes.ini


def uneven(classes: int, spread: float) -> list[float]:
    """Shares that add up to 1, the largest `spread` times the smallest, in no order of size."""
    golden_ratio = (1 + 5**0.5) / 2
    order = sorted(range(classes), key=lambda index: (index * golden_ratio) % 1)
    weights = [spread ** (rank / (classes - 1)) for rank in order]
    return [weight / sum(weights) for weight in weights]


def waiting() -> Suite:
    """200 tests in 40 classes of 0.4 to 9.8 s, 120 s in all.

    Every class has five tests, so their number tells a first run nothing about its length.
    """
    return [[f"Thread.Sleep({round(120_000 * share / 5)});"] * 5 for share in uneven(40, 24)]


def cpu() -> Suite:
    """100 tests in 20 classes. The work is fixed: about 30 s where a step takes 2 ns."""
    steps = 15_000_000_000
    return [[f"Work.Compute({round(steps * share / 5)});"] * 5 for share in uneven(20, 4)]


def empty() -> Suite:
    """100 tests in 10 classes."""
    return [[""] * 10] * 10


def source(suite: Suite) -> str:
    lines = ["namespace Bench;"]
    for number, bodies in enumerate(suite):
        lines += ["", f"public class Class{number:02}", "{"]
        lines += [f"    [Test] public void Test{i}() {{ {body} }}" for i, body in enumerate(bodies)]
        lines += ["}"]
    return "\n".join(lines) + "\n"


def compile_into(project: Path, output: Path) -> None:
    """Raises CalledProcessError."""
    subprocess.run(
        ["dotnet", "build", "-c", "Release", "-o", output, "--disable-build-servers"],
        cwd=project, check=True, text=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
    )


def build(suite: Suite, folder: Path) -> Built:
    """Writes a project into the new `folder` and builds it."""
    shutil.copytree(TEMPLATE, folder, ignore=shutil.ignore_patterns("bin", "obj"))
    (folder / "Tests.cs").write_text(source(suite), encoding="utf-8")
    compile_into(folder, folder / "bin")
    return Built(folder / "bin" / "Bench.dll", sum(len(bodies) for bodies in suite))


def desktop(folder: Path) -> Built:
    example = EXAMPLES / "desktop"
    compile_into(example, folder)
    return Built(folder / "Desktop.Tests.dll", 7, (example / "lanes.ini").read_text())
