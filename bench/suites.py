"""The benchmarks' suites. Generated ones are the same on every run, and by default serial NUnit."""

import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
EXAMPLES = ROOT / "examples"
FIXTURES = ROOT / "tests" / "fixtures"
CORES = len(os.sched_getaffinity(0))
# xUnit and TUnit need no telling.
IN_PARALLEL = {"Nunit": "[assembly: Parallelizable(ParallelScope.Fixtures)]",
               "Mstest4": "[assembly: Parallelize(Scope = ExecutionScope.ClassLevel)]"}

# A suite is a list of classes, and a class is the list of its tests' bodies.
Suite = list[list[str]]


@dataclass(frozen=True)
class Built:
    assembly: Path
    tests: int
    config: str = ""  # lanes.ini
    sources: Path | None = None
    is_mtp: bool = False


def uneven(classes: int, spread: float) -> list[float]:
    """Shares that add up to 1, the largest `spread` times the smallest, in no order of size."""
    golden_ratio = (1 + 5**0.5) / 2
    order = sorted(range(classes), key=lambda index: (index * golden_ratio) % 1)
    weights = [spread ** (rank / (classes - 1)) for rank in order]
    return [weight / sum(weights) for weight in weights]


def waiting(wait: str = "Thread.Sleep") -> Suite:
    """200 tests in 40 classes of 0.4 to 9.8 s, 120 s in all.

    Every class has five tests, so their number tells a first run nothing about its length.
    """
    return [[f"{wait}({round(120_000 * share / 5)});"] * 5 for share in uneven(40, 24)]


def cpu() -> Suite:
    """100 tests in 20 classes. The work is fixed: about 30 s where a step takes 2 ns."""
    steps = 15_000_000_000
    return [[f"Work.Compute({round(steps * share / 5)});"] * 5 for share in uneven(20, 4)]


def empty() -> Suite:
    """100 tests in 10 classes."""
    return [[""] * 10] * 10


def source(suite: Suite, space: str = "Bench") -> str:
    lines = [f"namespace {space};"]
    for number, bodies in enumerate(suite):
        lines += ["", f"[Suite] public class Class{number:02}", "{"]
        lines += [
            f"    [Check] public void Test{i}() {{ {body} }}" for i, body in enumerate(bodies)
        ]
        lines += ["}"]
    return "\n".join(lines) + "\n"


def compile_in(folder: Path, *flags: str | Path) -> None:
    """Raises CalledProcessError."""
    subprocess.run(
        ["dotnet", "build", "-c", "Release", "--disable-build-servers", *flags],
        cwd=folder, check=True, text=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
    )


def is_mtp(variant: str) -> bool:
    return variant.endswith("Mtp") or variant == "Tunit"


def write_project(folder: Path, name: str, code: str, variant: str, items: str = "") -> Path:
    """On the packages of a conformance fixture. Returns where its assembly will be."""
    folder.mkdir(parents=True)
    (folder / "Tests.cs").write_text(code, encoding="utf-8")
    (folder / f"{name}.csproj").write_text(f"""<Project Sdk="Microsoft.NET.Sdk">
      <PropertyGroup>
        <TargetFramework>net10.0</TargetFramework><ImplicitUsings>enable</ImplicitUsings>
        <RunAnalyzers>false</RunAnalyzers><NuGetAudit>false</NuGetAudit>
      </PropertyGroup>
      <Import Project="{FIXTURES}/conformance/variants/{variant}.props" />
      <ItemGroup>
        <Compile Include="{ROOT}/bench/Work.cs;{FIXTURES}/puppet/src/Attributes.cs" />{items}
      </ItemGroup>
    </Project>""")
    return folder / "bin" / "Release" / "net10.0" / f"{name}.dll"


def build_source(code: str, tests: int, folder: Path, variant: str = "Nunit") -> Built:
    assembly = write_project(folder, "Bench", code, variant)
    compile_in(folder)
    return Built(assembly, tests, "", folder / "Bench.csproj", is_mtp(variant))


def build(suite: Suite, folder: Path, variant: str = "Nunit", in_parallel: bool = False) -> Built:
    marker = IN_PARALLEL.get(variant.removesuffix("Mtp"), "") if in_parallel else ""
    return build_source(f"{marker}\n{source(suite)}", sum(map(len, suite)), folder, variant)


def solution(folder: Path) -> Built:
    """20 projects of 100 empty tests, in three frameworks. One test is to run."""
    names = [f"Bench{number:02}" for number in range(20)]
    for number, name in enumerate(names):
        assembly = write_project(
            folder / name, name, source(empty(), name), ["Nunit", "Xunit2", "Mstest4"][number % 3]
        )
    projects = "".join(f'<Project Path="{name}/{name}.csproj" />' for name in names)
    (folder / "Bench.slnx").write_text(f"<Solution>{projects}</Solution>")
    compile_in(folder)
    return Built(assembly, 1, "", folder / "Bench.slnx")


def desktop(folder: Path) -> Built:
    example = EXAMPLES / "desktop"
    compile_in(example, "-o", folder)
    return Built(folder / "Desktop.Tests.dll", 7, (example / "lanes.ini").read_text())
