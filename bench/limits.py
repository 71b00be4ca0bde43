"""What a run takes of the machine, and what its schedule is worth."""

import os
import subprocess
import time
from collections.abc import Callable
from pathlib import Path

import suites
from timing import FIGURES, BrokenRun, Case, Rows, Table, check_passed, timed, verdict, work_tree

REPORTS = suites.ROOT.parent / "shared" / "reports"
PAGE = os.sysconf("SC_PAGE_SIZE")


def makespan(lanes: str, runs: int, scratch: Path) -> Rows:
    build = Path(lanes).parent
    timed(["ninja", "makespan"], build)
    rows = []
    for report in sorted(REPORTS.glob("*large*")):
        lines = [
            line.split()
            for line in timed([str(build / "makespan"), str(report)], scratch)[1].splitlines()
        ]
        mean, worst = (max(float(line[column]) for line in lines) for column in (1, 2))
        rows.append(
            [
                f"`makespan`, {report.name}",
                "100",
                f"mean up to {mean:.3f}, worst {worst:.3f}",
                "1.05",
                verdict(mean <= 1.05),
            ]
        )
    return rows


def watch(
    command: list[str], tests: int, folder: Path, look: Callable[[int], None]
) -> float:
    """Calls `look` with the pid every 10 ms. Returns the wall time."""
    start = time.perf_counter()
    pid = subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL).pid
    while (ended := os.waitpid(pid, os.WNOHANG))[0] == 0:
        look(pid)
        time.sleep(0.01)
    seconds = time.perf_counter() - start
    if ended[1] != 0:
        raise BrokenRun(f"{command} failed")
    check_passed(tests, folder)
    return seconds


def large_run(lanes: str, tests: int, scratch: Path) -> tuple[float, float, float]:
    """Its wall time, and the runner's own peak in MiB and CPU time."""
    source = ("namespace Bench;\n" + "".join(
        f"public class Class{n} {{ [Test] public void Test([Range(1, 100)] int row) "
        "=> Console.Write(new string('x', 10_000)); }\n" for n in range(tests // 100)))
    folder = work_tree(scratch / str(tests))
    assembly = suites.build_source(source, tests, folder / "project").assembly
    own = [0.0, 0.0]

    def look(pid: int) -> None:
        status = Path(f"/proc/{pid}/status").read_text().partition("VmHWM:")[2].split()
        ticks = Path(f"/proc/{pid}/stat").read_text().split()[13:15]
        own[:] = int(status[0]) / 1024 if status else own[0], sum(map(int, ticks)) / os.sysconf(
            "SC_CLK_TCK"
        )

    return watch([lanes, "run", str(assembly)], tests, folder, look), own[0], own[1]


def large(lanes: str, runs: int, scratch: Path) -> Rows:
    (small, _, _), (seconds, mib, cpu) = (
        large_run(lanes, tests, scratch) for tests in (10_000, 100_000)
    )
    share = cpu / seconds / suites.CORES
    return [
        ["`large`, the runner's memory", "1", f"{mib:.0f} MiB", "150 MiB", verdict(mib < 150)],
        [
            "`large`, the runner's CPU",
            "1",
            f"{cpu:.1f} s, {share:.1%} of the cores",
            "8%",
            verdict(share < 0.08),
        ],
        [
            "`large`, against a tenth of it",
            "1",
            f"{seconds:.1f} s and {small:.1f} s, {seconds / small:.1f}x",
            "11x",
            verdict(seconds <= 11 * small),
        ],
    ]


def resident_below(pid: int) -> int:
    try:
        children = [
            int(word)
            for path in Path(f"/proc/{pid}/task").glob("*/children")
            for word in path.read_text().split()
        ]
        return PAGE * int(Path(f"/proc/{pid}/statm").read_text().split()[1]) + sum(
            map(resident_below, children)
        )
    except OSError:
        return 0


def memory(lanes: str, runs: int, scratch: Path) -> Rows:
    built = suites.build([["Work.Hold(300, 2000);"]] * 8, scratch / "project")
    peaks: dict[str, list[int]] = {"first run": [], "with history": []}
    for number in range(runs):
        folder = work_tree(scratch / str(number))
        for samples in peaks.values():
            watch([lanes, "run", str(built.assembly), "--memory", "1G"], built.tests, folder,
                  lambda pid: samples.append(resident_below(pid)))
    return [
        [
            f"`memory`, {name}",
            str(runs),
            f"at most {max(samples) >> 20} MiB",
            f"{limit} MiB",
            verdict(max(samples) < limit << 20),
        ]
        for (name, samples), limit in zip(peaks.items(), (1536, 1024))
    ]


def deadlines(lanes: str, runs: int, scratch: Path) -> Rows:
    """Every other run is a first run."""
    waits, computes = ["Work.MeetDeadline();"] * 3, ["Work.Compute(250_000_000);"] * 3
    built = suites.build([waits, waits, computes] * 6, scratch / "project")
    folders = [work_tree(scratch / str(number // 2)) for number in range(runs)]
    failed = sum(
        subprocess.run(
            [lanes, "run", built.assembly], cwd=folder, stdout=subprocess.DEVNULL, check=False
        ).returncode
        != 0
        for folder in folders
    )
    return [["`deadlines`", str(runs), f"{failed} failed", "none", verdict(failed == 0)]]


TABLE = Table(FIGURES, [Case("makespan", makespan), Case("large", large), Case("memory", memory),
                        Case("deadlines", deadlines, 20)])
