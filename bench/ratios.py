"""`lanes run` beside the quickest other way to run the same tests."""

import re
import shutil
import statistics
import sys
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import suites
from suites import Built
from timing import BrokenRun, Case, Rows, Table, spread, time_lanes, timed, verdict, work_tree

Command = list[str]
MTP_MODE = '{"test": {"runner": "Microsoft.Testing.Platform"}}'


@dataclass(frozen=True)
class Peer:
    name: str
    command: Callable[[Built], Command]
    first: float | None  # how many times faster lanes is to be on a first run
    later: float | None  # and with history


def on_assembly(built: Built) -> Command:
    if built.is_mtp:
        return ["dotnet", "test", "--root-directory", str(built.assembly.parent),
                "--test-modules", built.assembly.name]
    return ["dotnet", "test", str(built.assembly)]


def executable(built: Built) -> Command:
    return [str(built.assembly.with_suffix(""))]


def on_sources(built: Built, *flags: str) -> Command:
    return ["dotnet", "test", str(built.sources), "--no-build", "-c", "Release", *flags]


def dotnet(first: float | None, later: float) -> tuple[Peer, ...]:
    return (Peer("`dotnet test X.dll`", on_assembly, first, later),)


def time_peer(command: Command, built: Built, folder: Path) -> float:
    seconds, output = timed(command, folder)
    passed = sum(map(int, re.findall(r"(?:Passed|succeeded): +(\d+)", output)))
    if built.assembly.suffix == ".dll" and passed != built.tests:
        raise BrokenRun(f"{command[0]} passed {passed} of {built.tests} tests\n{output}")
    return seconds


@dataclass(frozen=True)
class Race:
    name: str
    build: Callable[[Path], Built]
    peers: tuple[Peer, ...]
    runs: int = 5
    flags: tuple[str, ...] = ()
    from_sources: bool = False

    def measure(self, lanes: str, runs: int, scratch: Path) -> Rows:
        built = self.build(scratch / "project")
        target = ([str(built.sources), "--no-build", "-c", "Release"] if self.from_sources
                  else [str(built.assembly)] if built.assembly.suffix else [])
        with_services = [lanes, "exec", "--"] if "[service" in built.config else []
        times: dict[str, list[float]] = {}
        for number in range(runs):
            folder = work_tree(scratch / f"run-{number}")
            (folder / "lanes.ini").write_text(built.config)
            if built.is_mtp:
                (folder / "global.json").write_text(MTP_MODE)
            for name in ("first run", "with history"):
                times.setdefault(name, []).append(
                    time_lanes([lanes, "run", *target, *self.flags], built.tests, folder)
                )
            for peer in self.peers:
                times.setdefault(peer.name, []).append(
                    time_peer(with_services + peer.command(built), built, folder)
                )
            print(
                self.name,
                {name: round(each[-1], 2) for name, each in times.items()},
                file=sys.stderr,
            )
        return [
            row(f"`{self.name}`, {name}", peer, wanted, times[peer.name], times[name])
            for peer in self.peers
            for name, wanted in (("first run", peer.first), ("with history", peer.later))
        ]


def row(
    label: str, peer: Peer, target: float | None, theirs: list[float], ours: list[float]
) -> list[str]:
    ratio = statistics.median(theirs) / statistics.median(ours)
    return [label, peer.name, str(len(ours)), spread(theirs), spread(ours), f"{ratio:.2f}x",
            f"{target:g}x" if target else "", verdict(ratio >= target) if target else ""]


def commands(folder: Path) -> Built:
    folder.mkdir()
    (folder / "names").write_text("".join(f"{n}\n" for n in range(2000)))
    (folder / "CTestTestfile.cmake").write_text(
        "".join(f"add_test(t{n} true {n})\n" for n in range(2000))
    )
    return Built(
        folder / "names",
        2000,
        f"[suite true]\nlist = cat {folder}/names\ncommand = true {{}}\n",
        folder,
    )


def quick(variant: str) -> Race:
    floor = (Peer("its executable", executable, None, None),) if suites.is_mtp(variant) else ()
    return Race(
        f"quick-{variant}",
        partial(suites.build, [[""] * 100] * 200, variant=variant, in_parallel=True),
        dotnet(1, 1.2) + floor,
        3,
    )


CORES = suites.CORES
ONE_TEST = ("--filter", "FullyQualifiedName=Bench13.Class03.Test7")
RACES = [
    Race("waiting", partial(suites.build, suites.waiting()), dotnet(8, 10), 3),
    Race("port", partial(suites.build, suites.waiting("Work.Serve")), dotnet(8, 10), 3),
    Race("hidden-waits", partial(suites.build, suites.waiting("Work.Pause")), dotnet(8, 10), 3),
    Race("cpu", partial(suites.build, suites.cpu()), dotnet(0.9 * CORES, 0.93 * CORES), 3),
    *map(
        quick,
        [
            "Xunit2",
            "Xunit3Vstest",
            "Nunit",
            "Mstest4",
            "Xunit3Mtp",
            "NunitMtp",
            "Mstest4Mtp",
            "Tunit",
        ],
    ),
    Race("empty", partial(suites.build, suites.empty()), dotnet(1.5, 2), 9),
    Race(
        "empty-project",
        partial(suites.build, suites.empty()),
        (Peer("`dotnet test --no-build`", on_sources, 1.5, 2),),
        9,
        from_sources=True,
    ),
    Race(
        "one-test",
        suites.solution,
        (Peer("`dotnet test --no-build`", lambda built: on_sources(built, *ONE_TEST), 4, 4),),
        3,
        ONE_TEST,
        True,
    ),
    Race(
        "commands",
        commands,
        (
            Peer(
                "`xargs -P`",
                lambda built: ["xargs", "-a", str(built.assembly), "-n1", f"-P{CORES}", "true"],
                0.83,
                0.83,
            ),
            Peer(
                "CTest",
                lambda built: ["ctest", "--test-dir", str(built.sources), f"-j{CORES}"],
                1.8,
                1.8,
            ),
        ),
    ),
    Race("desktop", suites.desktop, dotnet(2.5, 2.5), 3, ("--split", "test", "-j", "4")),
]


def from_clean(lanes: str, runs: int, scratch: Path) -> Rows:
    """The solution of `one-test`, each time in a new copy that has no build and no history."""
    built = replace(suites.solution(scratch / "project"), tests=2000)
    peer = Peer("`dotnet test`", lambda _: ["dotnet", "test", "Bench.slnx"], 1.3, None)
    ours, theirs = [], []
    for number in range(runs):
        own, other = (
            work_tree(shutil.copytree(scratch / "project", scratch / f"{side}-{number}",
                                      ignore=shutil.ignore_patterns("bin", "obj")))
            for side in ("lanes", "peer")
        )
        ours.append(time_lanes([lanes, "run", "Bench.slnx"], built.tests, own))
        theirs.append(time_peer(peer.command(built), built, other))
    return [row("`from-clean`, first run", peer, peer.first, theirs, ours)]


TABLE = Table(["Case", "Peer", "Runs", "Peer (s)", "`lanes run` (s)", "Ratio", "Target", "Result"],
              [Case(race.name, race.measure, race.runs) for race in RACES]
              + [Case("from-clean", from_clean)])
