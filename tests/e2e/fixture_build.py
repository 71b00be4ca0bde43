"""Builds tests/fixtures, with the frameworks' assemblies compiled ahead of time.

The tests start over a thousand hosts, and each would spend up to half of its CPU compiling the
same framework. The fixtures' own assemblies, and NuGet's folder, stay as they are.
"""

import contextlib
import hashlib
import os
import re
import shutil
import signal
import subprocess
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from harness import FIXTURES, PUPPETS, ROOT, assembly, puppet

CROSSGEN = FIXTURES / "crossgen"
# Each file is named after the digest of the assembly that it was made from.
PRECOMPILED = CROSSGEN / "obj" / "precompiled"
# A fixture's own assembly, and those of which hosts run too little to repay compiling them.
LEFT_ALONE = re.compile(r"Puppet|Covered|Product|ApplicationInsights|CodeCoverage|DiaSymReader|"
                        r"Cryptography|NuGet|[Aa]ssert|legacy|runner\.utility")


def dotnet(*arguments: str) -> bool:
    """One compiler server of its own serves every project, and ends with the command's group."""
    command = ["dotnet", *arguments, "-v:q", "--nologo", "-nodeReuse:false",
               "-p:UseSharedCompilation=true",
               f"-p:SharedCompilationId=lanes-fixtures-{os.getpid()}"]
    with subprocess.Popen(command, cwd=FIXTURES, start_new_session=True) as process:
        try:
            return process.wait() == 0
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def precompiled(dll: Path) -> Path:
    return PRECOMPILED / f"{hashlib.sha1(dll.read_bytes()).hexdigest()}.dll"


def precompile(dlls: Iterable[Path]) -> None:
    compiler, runtime = (CROSSGEN / "obj" / "location").read_text().splitlines()
    PRECOMPILED.mkdir(exist_ok=True)
    # An assembly with several links is precompiled already.
    wanted = {precompiled(dll): dll for dll in dlls if dll.stat().st_nlink == 1}

    def make(output: Path) -> None:
        dll, partial = wanted[output], output.with_suffix(".partial")
        subprocess.run([compiler, dll, "-o", partial, "-O", "--parallelism", "1",
                        "-r", f"{runtime}/*.dll", "-r", f"{dll.parent}/*.dll"],
                       check=True, stdout=subprocess.DEVNULL)
        partial.rename(output)

    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        list(pool.map(make, [output for output in wanted if not output.exists()]))


def use_precompiled(
    dlls: Iterable[Path], place: Callable[[Path, Path], object] = shutil.copyfile
) -> None:
    """Replaces each assembly that has a precompiled form. A test must not link to one: that counts
    as a change to the fixtures' files, which another test may be recording."""
    for dll in dlls:
        if dll.stat().st_nlink == 1 and (faster := precompiled(dll)).exists():
            dll.unlink()
            place(faster, dll)


def build_fixtures() -> None:
    assert dotnet("build", "Fixtures.slnx"), "the fixtures did not build"
    if not dotnet("msbuild", "-restore", "-t:Locate", str(CROSSGEN)):
        print("Without crossgen2, the tests will take longer.")
        return
    suites = [*map(puppet, PUPPETS), assembly("coverage", "CoveredMstest4Mtp")]
    precompile(dll for suite in suites for dll in suite.parent.glob("*.dll")
               if not LEFT_ALONE.search(dll.name))
    output = "bin/Debug/net10.0/*.dll"
    use_precompiled([*FIXTURES.glob(f"*/*/{output}"), *ROOT.glob(f"examples/*/{output}")],
                    os.link)


if __name__ == "__main__":
    build_fixtures()
