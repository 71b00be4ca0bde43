"""`lanes run` beside the quickest other way to run the same tests."""

import re
import statistics
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import suites
from suites import Built
from timing import BrokenRun, Case, Rows, Table, spread, time_lanes, timed, verdict, work_tree

Command = list[str]


@dataclass(frozen=True)
class Peer:
    name: str
    command: Callable[[Built], Command]
    first: float | None  # how many times faster lanes is to be on a first run
    later: float  # and with history


def on_assembly(built: Built) -> Command:
    """`dotnet test` takes the dll of a VSTest suite only."""
    program = built.assembly.with_suffix("")
    return [str(program)] if built.is_mtp else ["dotnet", "test", str(built.assembly)]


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
    peers = (
        (Peer("its executable", on_assembly, None, 0.85),)
        if suites.is_mtp(variant)
        else dotnet(None, 1)
    )
    return Race(
        f"quick-{variant}",
        partial(suites.build, [[""] * 100] * 200, variant=variant, in_parallel=True),
        peers,
    )


CORES = suites.CORES
ONE_TEST = ("--filter", "FullyQualifiedName=Bench13.Class03.Test7")
RACES = [
    Race("waiting", partial(suites.build, suites.waiting()), dotnet(5, 8), 3),
    Race("port", partial(suites.build, suites.waiting("Work.Serve")), dotnet(5, 8), 3),
    Race("cpu", partial(suites.build, suites.cpu()), dotnet(0.92 * CORES, 0.92 * CORES), 3),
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
    Race("empty", partial(suites.build, suites.empty()), dotnet(1.5, 1.5), 9),
    Race(
        "empty-project",
        partial(suites.build, suites.empty()),
        (Peer("`dotnet test --no-build`", on_sources, None, 2.5),),
        9,
        from_sources=True,
    ),
    Race(
        "one-test",
        suites.solution,
        (Peer("`dotnet test --no-build`", lambda built: on_sources(built, *ONE_TEST), None, 4),),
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
TABLE = Table(["Case", "Peer", "Runs", "Peer (s)", "`lanes run` (s)", "Ratio", "Target", "Result"],
              [Case(race.name, race.measure, race.runs) for race in RACES])
