"""What it costs to keep shared things to one host, and to watch for them."""

import json
import shutil
import statistics
import subprocess
import sys
import textwrap
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import suites
from ratios import on_assembly, time_peer
from suites import Built
from timing import FIGURES, BrokenRun, Case, Rows, Table, spread, time_lanes, verdict, work_tree

UNWATCHED = [sys.executable, str(Path(__file__).with_name("unwatched.py"))]
ENTITY_FRAMEWORK = f"""<Compile Include="{suites.ROOT}/bench/Orders.cs" />
    <PackageReference Include="Npgsql.EntityFrameworkCore.PostgreSQL" Version="10.0.3" />"""

Times = dict[str, list[float]]


def events(folder: Path, kind: str) -> list[dict[str, str]]:
    lines = (folder / "TestResults" / "events.jsonl").read_text(encoding="utf-8").splitlines()
    return [event for event in map(json.loads, lines) if event["event"] == kind]


def ratio_row(name: str, times: Times, own: str, base: str, most: float) -> list[str]:
    ratio = statistics.median(times[own]) / statistics.median(times[base])
    return [f"`{name}`, {own}", str(len(times[own])),
            f"{spread(times[own])} s, {ratio:.2f} times the {spread(times[base])} s {base}",
            f"at most {most:.2f} times", verdict(ratio <= most)]


@contextmanager
def postgres(lanes: str, folder: Path) -> Iterator[None]:
    """A server of the machine, on the port that Orders.cs dials."""
    (work_tree(folder) / "lanes.ini").write_text("[service db]\nuse = postgres\nport = 54329\n")
    with subprocess.Popen([lanes, "exec", "--isolation", "off", "--", "sh", "-c", "echo; cat"],
                          cwd=folder, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:
        if server.stdout is None or not server.stdout.readline():
            raise BrokenRun("PostgreSQL did not start")
        yield


def database(lanes: str, runs: int, scratch: Path) -> Rows:
    """20 classes of five tests, each of which empties one database and waits for 0.8 s."""
    suite = [[f'Orders.Use("{number}", 800);'] * 5 for number in range(20)]
    project = scratch / "project"
    built = Built(
        suites.write_project(project, "Bench", suites.source(suite), "Nunit", ENTITY_FRAMEWORK), 100
    )
    suites.compile_in(project)
    command = [lanes, "run", str(built.assembly)]
    times: Times = {}
    with postgres(lanes, scratch / "server"):
        for number in range(runs):
            folder = work_tree(scratch / f"run-{number}")
            times.setdefault("of `dotnet test`", []).append(
                time_peer(on_assembly(built), built, folder))
            times.setdefault("first run", []).append(time_lanes(command, built.tests, folder))
            [advice] = [notice["text"] for notice in events(folder, "notice")
                        if notice["code"] == "shared-server"]
            lines = advice.split("lanes.ini:\n")[1].split("\nOr,")[0]
            (folder / "lanes.ini").write_text(textwrap.dedent(lines))
            times.setdefault("with its lines", []).append(time_lanes(command, built.tests, folder))
    return [ratio_row("database", times, "first run", "of `dotnet test`", 1.1),
            ratio_row("database", times, "with its lines", "of `dotnet test`", 1 / 3)]


def some_share(lanes: str, runs: int, scratch: Path) -> Rows:
    """`waiting`, beside a copy in which four classes, with a tenth of the time, share a file."""
    keeping = suites.waiting(f'Work.Keep("{scratch}/file", ')
    suite = [[body.replace(", (", ", ") for body in keeping[number]] if number % 10 == 7 else bodies
             for number, bodies in enumerate(suites.waiting())]
    sides = {"": suites.build(suite, scratch / "some"),
             "with none, ": suites.build(suites.waiting(), scratch / "none")}
    times: Times = {}
    for number in range(runs):
        for side, built in sides.items():
            folder = work_tree(scratch / f"run-{number}-{len(side)}")
            for kind in ("first run", "with history"):
                times.setdefault(side + kind, []).append(
                    time_lanes([lanes, "run", str(built.assembly)], built.tests, folder))
    return [ratio_row("some-share", times, kind, f"with none, {kind}", 1 / 0.8)
            for kind in ("first run", "with history")]


def watching(lanes: str, runs: int, scratch: Path) -> Rows:
    """Short hosts, whose starts open the most files, on a fixed number of lanes."""
    built = suites.build([["Thread.Sleep(50);"] * 5] * 20, scratch / "project")
    command = [lanes, "run", str(built.assembly), "-j", str(2 * suites.CORES)]
    sides: dict[str, list[str]] = {"watched": [], "unwatched": UNWATCHED}
    times: Times = {}
    for number in range(runs):
        for side, prefix in sides.items():
            folder = work_tree(scratch / f"{side}-{number}")
            seconds = time_lanes(prefix + command, built.tests, folder)
            [end] = events(folder, "run_finished")
            # The wrapper's own start is not that of lanes.
            times.setdefault(side, []).append(min(seconds, int(end["usec"]) / 1e6))
    return [ratio_row("watching", times, "watched", "unwatched", 1.03)]


def many_files(lanes: str, runs: int, scratch: Path) -> Rows:
    """The time of a test that writes 10,000 files, in a lane and with no isolation."""
    places = {"private": "Path.GetTempPath()", "outside": '"../../../files"'}
    built = suites.build([[f"Work.WriteFiles({place}, 10_000);" for place in places.values()]],
                         scratch / "project")
    sides: dict[str, list[str]] = {"": [], "without a lane, ": ["--isolation", "off"]}
    times: Times = {}
    for number in range(runs):
        for side, flags in sides.items():
            folder = work_tree(scratch / f"run-{number}-{len(side)}")
            (folder / "tmp").mkdir()
            time_lanes(["env", f"TMPDIR={folder}/tmp", lanes, "run", str(built.assembly), *flags],
                       built.tests, folder)
            for place, result in zip(places, events(folder, "test_finished")):
                times.setdefault(side + place, []).append(int(result["duration_usec"]) / 1e6)
            shutil.rmtree(folder)
    return [ratio_row("many-files", times, place, f"without a lane, {place}", 1.5)
            for place in places]


TABLE = Table(FIGURES, [Case("database", database), Case("some-share", some_share),
                        Case("watching", watching, 15), Case("many-files", many_files, 5)])
