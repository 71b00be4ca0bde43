"""Runs the real lanes binary as a user would, and reads what it wrote."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

ROOT = Path(__file__).resolve().parents[2]
FIXTURES = ROOT / "tests" / "fixtures"
BINARY = Path(os.environ.get("LANES_BINARY", ROOT / "build" / "lanes"))
PATIENCE_SECONDS = int(os.environ.get("PATIENCE_SECONDS", 240))
BUILT = shutil.ignore_patterns("bin", "obj", "TestResults", ".lanes")
NOBODY = 65534
# Variables that would change what lanes does: its own, and those of a CI service.
STEERING = re.compile(
    "LANES_|^(GITHUB|GITLAB|CI|CIRCLE|BUILDKITE|BUILD|SYSTEM|SEMAPHORE|TF|AGENT|RUNNER)_"
)
SAMPLES = ROOT.parent / "shared" / "reports"
REPORTS = ["results.trx", "junit.xml"]

# Lets the tests of a suite wait for each other's files.
SHARED_FOLDER = "[shared folder]\npath = .\n"

Json = dict[str, Any]


def assembly(group: str, name: str) -> Path:
    return FIXTURES / group / name / "bin" / "Debug" / "net10.0" / f"{name}.dll"


def puppet(variant: str = "Nunit") -> Path:
    """Classes C1 to C8, each with tests A, B and C, that do what `act` tells them."""
    return assembly("puppet", f"Puppet{variant}")


def case(name: str) -> Path:
    return assembly("cases", name)


# One variant for each protocol, VSTest and Microsoft.Testing.Platform, and then all of them.
PROTOCOLS = ["Nunit", "Mstest4Mtp"]
PUPPETS = [*PROTOCOLS, "Xunit2", "Xunit3Vstest", "Xunit3Mtp", "Mstest4", "Tunit"]


def copy_shop(folder: Path) -> None:
    shutil.copytree(ROOT / "examples" / "shop", folder, ignore=BUILT, dirs_exist_ok=True)


def write_project(lanes: "Lanes", variant: str, source: str, properties: str = "") -> None:
    """A project to build, which takes seconds. A test that is not about building uses `case`."""
    packages = FIXTURES / "conformance" / "variants" / f"{variant}.props"
    lanes.write(
        "Own.csproj",
        f"""<Project Sdk="Microsoft.NET.Sdk">
          <PropertyGroup>
            <TargetFramework>net10.0</TargetFramework><ImplicitUsings>enable</ImplicitUsings>
            <RootNamespace>Root</RootNamespace><NuGetAudit>false</NuGetAudit>{properties}
          </PropertyGroup>
          <Import Project="{packages}" />
        </Project>""",
    )
    lanes.write("Own.cs", source)


def act(actions: dict[str, str]) -> dict[str, str]:
    return {"ACT": json.dumps(actions)}


def classes(*numbers: int) -> list[str]:
    return ["--filter", "|".join(f"ClassName=Puppet.C{number}" for number in numbers)]


def confined(place: str) -> list[str]:
    """The prefix that runs a command under the limits of such a place."""
    return [sys.executable, str(ROOT / "scripts" / "confine.py"), place]


# In the first, lanes maps ports. In the second it has no isolation at all.
WITHOUT_NAMESPACES = confined("container")
WITHOUT_ISOLATION = confined("sandbox")


def wait_until(condition: Callable[[], object], what: str) -> None:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not condition():
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.02)


def read_events(folder: Path, suffix: str = "") -> list[Json]:
    """The whole lines of events.jsonl, which may still be growing."""
    log = folder / f"events{suffix}.jsonl"
    lines = log.read_bytes().split(b"\n")[:-1] if log.exists() else []
    return [json.loads(line) for line in lines]


@dataclass
class Finished:
    code: int
    stdout: str
    stderr: str
    folder: Path
    suffix: str = ""

    def __post_init__(self) -> None:
        """Reads the results now, before another run replaces them."""
        summary = self.folder / f"summary{self.suffix}.json"
        self.summary: Json = json.loads(summary.read_text()) if summary.exists() else {}
        self.log = read_events(self.folder, self.suffix)
        self.results = self.events("test_finished")

    def expect(self, code: int) -> "Finished":
        assert self.code == code, f"exit {self.code}\n{self.stdout[-6000:]}\n{self.stderr[-6000:]}"
        return self

    def events(self, kind: str) -> list[Json]:
        return [event for event in self.log if event["event"] == kind]

    def result(self, name: str) -> Json:
        """The one result whose full name ends so."""
        [found] = [result for result in self.results if result["name"].endswith(name)]
        return found

    def reports(self) -> dict[str, ElementTree.Element]:
        return {name: ElementTree.parse(self.folder / name).getroot() for name in REPORTS}

    def is_green_anywhere(self) -> bool:
        """Whether a reader of any one report would take the run for a pass."""
        trx, junit = self.reports().values()
        return (
            self.summary["verdict"] == "passed"
            or trx.findall("{*}ResultSummary")[0].get("outcome") in ("Completed", "Passed")
            or not junit.findall(".//failure") + junit.findall(".//error")
        )

    def names(self, outcome: str) -> list[str]:
        return sorted(result["name"] for result in self.results if result["outcome"] == outcome)

    def notices(self, code: str) -> list[str]:
        return [notice["text"] for notice in self.events("notice") if notice["code"] == code]


class Lanes:
    """A user in a folder of their own."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.binary = BINARY
        self.prefix: Sequence[str] = ()
        self.env = {name: value for name, value in os.environ.items() if not STEERING.search(name)}
        self.env["TEST_MARK"] = str(folder)
        self.env["CI"] = "true"  # or a build would leave its servers running
        self.env["RunAnalyzers"] = "false"  # they take most of a small project's compiling
        self.state = folder.with_name(f"{folder.name}-state")
        self.env["XDG_STATE_HOME"] = str(self.state)
        self.started: list["subprocess.Popen[str]"] = []

    def write(self, name: str, text: str) -> Path:
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        return path

    def hand_over(self) -> None:
        """Gives the folder to the ordinary user."""
        for path in [self.folder, *self.folder.rglob("*")] if os.getuid() == 0 else []:
            os.chown(path, NOBODY, NOBODY)

    def start(self, *arguments: object, **env: str) -> "subprocess.Popen[str]":
        process = subprocess.Popen(
            [*self.prefix, str(self.binary), *map(str, arguments)],
            cwd=self.folder,
            env={**self.env, **env},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            encoding="utf-8",
            start_new_session=True,
        )
        self.started.append(process)
        return process

    def finish(
        self, process: "subprocess.Popen[str]", results: str = "TestResults", suffix: str = ""
    ) -> Finished:
        try:
            stdout, stderr = process.communicate(timeout=PATIENCE_SECONDS)
        finally:
            process.kill()
        assert "Sanitizer" not in stderr and "runtime error" not in stderr, stderr
        return Finished(process.returncode, stdout, stderr, self.folder / results, suffix)

    def __call__(self, *arguments: object, **env: str) -> Finished:
        return self.finish(self.start(*arguments, **env))

    def run(self, *arguments: object, **env: str) -> Finished:
        return self("run", *arguments, **env)

    def run_example(self, name: str, *flags: object) -> Finished:
        """Runs a copy of it as built, without the folders of PATH that only we may enter."""
        skip = shutil.ignore_patterns("obj", "TestResults", ".lanes")
        shutil.copytree(ROOT / "examples" / name, self.folder, ignore=skip, dirs_exist_ok=True)
        self.hand_over()
        path = f"/usr/bin:/bin:{Path(shutil.which('dotnet') or '').resolve().parent}"
        return self.run(f"bin/Debug/net10.0/{name.title()}.Tests.dll", *flags, PATH=path)

    def shard(self, shard: str, *arguments: object, into: str = "shards", **env: str) -> Finished:
        process = self.start(
            "run", "--shard", shard, "--results-directory", into, *arguments, **env
        )
        return self.finish(process, into, "-" + shard.replace("/", "of"))

    def data(self, *arguments: object, **env: str) -> Json:
        return json.loads(self(*arguments, "--json", **env).expect(0).stdout)


def shell_suite(lanes: Lanes, script: str, tests: str = "one", more: str = "") -> None:
    lanes.write("check.sh", f"set -eux\n{script}\n")
    suite = f"[suite checks]\nlist = printf '%s\\n' {tests}\ncommand = sh check.sh {{}}\n"
    lanes.write("lanes.ini", suite + more)


def processes_in(folder: Path) -> dict[int, str]:
    """The command lines, by pid, of the processes that inherited that folder as TEST_MARK."""
    found = {}
    for process in Path("/proc").glob("[0-9]*"):
        try:
            if f"TEST_MARK={folder}\0".encode() in (process / "environ").read_bytes():
                found[int(process.name)] = (process / "cmdline").read_text().replace("\0", " ")
        except OSError:
            continue
    return found


def kill_with_cleanup(lanes: Lanes, run: "subprocess.Popen[str]") -> None:
    """Kills a run, and first the processes of its own that would have cleaned up after it."""
    for pid, command in processes_in(lanes.folder).items():
        if "__cleanup" in command:
            os.kill(pid, signal.SIGKILL)
    run.kill()
    wait_until(lambda: processes_in(lanes.folder) == {}, "the run's processes to end")


class Gate:
    """A shell command that says when it has been reached, and then waits to be let through."""

    def __init__(self, folder: Path, name: str = "gate") -> None:
        self.reached = folder / f"{name}.reached"
        self.opened = folder / f"{name}.opened"
        self.command = f"touch {self.reached}; until [ -e {self.opened} ]; do sleep 0.02; done"

    def await_arrival(self, process: "subprocess.Popen[str] | None" = None) -> None:
        """Gives up at once when `process`, which was to lead there, has ended."""
        wait_until(
            lambda: self.reached.exists() or process and process.poll() is not None, "a gate"
        )
        assert self.reached.exists(), process and process.communicate()

    def open(self) -> None:
        self.opened.touch()


@dataclass(frozen=True)
class Body:
    """One execution of a test's body, as the fixtures' Trace class records it."""

    pid: str
    lane: str
    name: str


def new_trace(folder: Path, name: str = "trace") -> Path:
    (folder / name).mkdir()
    return folder / name


def read_trace(folder: Path) -> list[Body]:
    return [
        Body(*line.split("\t", 2))
        for path in sorted(folder.iterdir())
        for line in path.read_text().splitlines()
    ]


def bodies_run(folder: Path) -> Counter[str]:
    return Counter(body.name for body in read_trace(folder))
