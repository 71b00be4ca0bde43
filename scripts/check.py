"""Runs the tests, the linters or both, on one build with sanitizers and warnings as errors."""

import argparse
import json
import os
import re
import subprocess
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from xml.etree import ElementTree

import lint
from configure import configure

# -Og compiles as fast as -O0 and still gives the warnings that need data flow.
MESON_OPTIONS = ["-Db_sanitize=address,undefined", "-Doptimization=g", "-Dwerror=true"]
# Lines are all that a sanitizer's stacks need of the debugging information.
C_FLAGS = ["-g1"]
TEST_ENVIRONMENT = {
    # GLib's own allocator would hide leaks and overruns from the sanitizer.
    "G_SLICE": "always-malloc",
    "G_DEBUG": "fatal-criticals",
    "UBSAN_OPTIONS": "print_stacktrace=1",
    # Thousands of short .NET processes would spend most of their CPU optimising code that they
    # are about to drop, and mapping each page of it twice.
    "DOTNET_TC_CallCountThreshold": "2000",
    "DOTNET_TieredPGO": "0",
    "DOTNET_EnableWriteXorExecute": "0",
    # On a busy machine a thread that spins, or collects beside the others, only takes their time.
    "DOTNET_ThreadPool_UnfairSemaphoreSpinLimit": "0",
    "DOTNET_gcConcurrent": "0",
    "DOTNET_GCgen0size": "400000",
    "DOTNET_CLI_TELEMETRY_OPTOUT": "1",
    # No test project uses a workload, and no host lives long enough to repay a warm-up.
    "MSBuildEnableWorkloadResolver": "false",
    "DOTNET_CLI_WORKLOAD_UPDATE_NOTIFY_DISABLE": "true",
    "TUNIT_DISABLE_JIT_WARMUP": "true",
}


@dataclass
class Tally:
    passed: int = 0
    skipped: int = 0
    failures: list[str] = field(default_factory=list)


def run(*command: str | Path) -> bool:
    return subprocess.run(command, check=False).returncode == 0


def busy_seconds() -> float:
    """The whole machine's, since a count of children misses what ends with a lane's namespace."""
    user, nice, system, _, _, *interrupts = map(int, Path("/proc/stat").read_text().split()[1:8])
    return (user + nice + system + sum(interrupts)) / os.sysconf("SC_CLK_TCK")


@contextmanager
def phase(name: str, linters: lint.Linters | None = None) -> Iterator[None]:
    """Prints the time that it took, without that of the linters which run beside it."""

    def cpu_seconds() -> float:
        return busy_seconds() - (linters.cpu_seconds if linters else 0)

    start, cpu_start = time.monotonic(), cpu_seconds()
    yield
    print(f"{name} took {time.monotonic() - start:.0f} s, "
          f"and {cpu_seconds() - cpu_start:.0f} s of CPU", flush=True)


def compile_all(build: Path) -> bool:
    """Builds every target, those left out by default too, and goes on past an error."""
    targets = json.loads((build / "meson-info/intro-targets.json").read_text())
    names = [os.path.relpath(name, build) for target in targets for name in target["filename"]]
    return run("ninja", "-C", build, "-k", "0", *names)


def count_tap(program: str, output: str, ended_well: bool, tally: Tally) -> None:
    failures = [f"{program}: {case}" for case in re.findall(r"^not ok \d+ (.*)", output, re.M)]
    cases = re.findall(r"^ok \d+(.*)", output, re.M)
    skipped = sum("# SKIP" in case.upper() for case in cases)
    tally.passed += len(cases) - skipped
    tally.skipped += skipped
    # A crash has no line of its own, and a leak is reported after the last "ok".
    tally.failures += failures or ([] if ended_well and cases else [program])


def run_unit_tests(build: Path, tally: Tally) -> None:
    log = build / "meson-logs/testlog.json"
    log.unlink(missing_ok=True)
    before = len(tally.failures)
    succeeded = run("meson", "test", "-C", build, "--no-rebuild", "--print-errorlogs")
    programs = log.read_text().splitlines() if log.exists() else []
    for program in map(json.loads, programs):
        ended_well = program["result"] in ("OK", "SKIP") and program["returncode"] == 0
        count_tap(program["name"], program["stdout"], ended_well, tally)
    if not (succeeded and programs) and len(tally.failures) == before:
        tally.failures.append("meson test")


def run_end_to_end_tests(build: Path, tally: Tally, name: str, *flags: str) -> None:
    report = build / f"{name}.xml"
    report.unlink(missing_ok=True)
    before = len(tally.failures)
    os.environ["LANES_BINARY"] = str(build / "lanes")
    succeeded = run(sys.executable, "-m", "pytest", "tests/e2e", *flags, f"--junitxml={report}")
    for case in ElementTree.parse(report).iter("testcase") if report.exists() else []:
        if case.find("failure") is not None or case.find("error") is not None:
            tally.failures.append(f"{case.get('classname')}: {case.get('name')}")
        elif case.find("skipped") is not None:
            tally.skipped += 1
        elif case.get("name"):  # an interrupted test leaves an empty element
            tally.passed += 1
    if not succeeded and len(tally.failures) == before:
        tally.failures.append("pytest")


def run_tests(build: Path, tally: Tally, linters: lint.Linters) -> None:
    with phase("The unit tests", linters):
        run_unit_tests(build, tally)
    with phase("The fixtures", linters):
        if not run(sys.executable, "tests/e2e/fixture_build.py"):
            tally.failures.append("the fixtures, so no end-to-end test ran")
            return
    os.environ["FIXTURES_BUILT"] = "1"
    with phase("The end-to-end tests", linters):
        run_end_to_end_tests(build, tally, "e2e", "-m", "not quiet", "-n", "4",
                             "--dist=loadgroup", "--durations=30")
    with phase("The tests that need a quiet machine", linters):
        run_end_to_end_tests(build, tally, "e2e-quiet", "-m", "quiet")


def check(build: Path, jobs: list[str]) -> Tally:
    if not configure(build, MESON_OPTIONS, C_FLAGS):
        return Tally(failures=["meson setup"])
    tally, linters = Tally(), lint.Linters(build)
    with ThreadPoolExecutor() as background:
        linting = background.submit(linters.run_all) if "lint" in jobs else None
        with phase("The build", linters):
            is_built = compile_all(build)
        if not is_built:
            # The programs that are there may be from older sources.
            tally.failures.append("the build" + (", so no test ran" if "test" in jobs else ""))
        elif "test" in jobs:
            run_tests(build, tally, linters)
        for result in linting.result() if linting else []:
            verdict = "ok" if result.passed else f"FAILED\n{result.output}"
            print(f"{result.name} ({result.seconds:.0f} s, {result.cpu_seconds:.0f} s of CPU): "
                  f"{verdict}")
            if not result.passed:
                tally.failures.append(result.name)
    return tally


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=lint.ROOT / "build-check")
    parser.add_argument("jobs", nargs="+", choices=["lint", "test"])
    arguments = parser.parse_args()
    build = arguments.build.resolve()
    os.chdir(lint.ROOT)
    os.environ.update(TEST_ENVIRONMENT)

    with phase("Everything"):
        tally = check(build, arguments.jobs)
    for failure in tally.failures:
        print(f"Failed: {failure}")
    if tally.skipped:
        print(f"Skipped: {tally.skipped}")
    if "test" in arguments.jobs:
        print(f"{tally.passed} passed, {len(tally.failures)} failed")
    return 1 if tally.failures else 0


if __name__ == "__main__":
    sys.exit(main())
