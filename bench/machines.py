"""A suite on several machines, which processes with folders of their own stand in for."""

import json
import os
import socket
import statistics
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import suites
from timing import FIGURES, BrokenRun, Case, Rows, Table, spread, timed, verdict


class Redis:
    def __init__(self, folder: Path) -> None:
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = str(probe.getsockname()[1])
        self.folder = folder
        self.start()

    def start(self) -> None:
        self.process = subprocess.Popen(
            ["redis-server", "--bind", "127.0.0.1", "--port", self.port, "--save", ""],
            cwd=self.folder, stdout=subprocess.DEVNULL)

    def stop(self) -> None:
        self.process.kill()
        self.process.wait()

    def info(self) -> dict[str, str]:
        _, text = timed(["redis-cli", "-p", self.port, "INFO", "all"], self.folder)
        return dict(line.split(":", 1) for line in text.splitlines() if ":" in line)

    def flags(self) -> list[str]:
        return ["--queue", f"redis://127.0.0.1:{self.port}", "--run-key", str(time.time_ns())]


@contextmanager
def redis_in(folder: Path) -> Iterator[Redis]:
    redis = Redis(folder)
    try:
        yield redis
    finally:
        redis.stop()


@dataclass
class Jobs:
    """One-lane runs with no history, which start together."""

    lanes: str
    folder: Path
    processes: list["subprocess.Popen[bytes]"] = field(default_factory=list)
    started_at: float = field(default_factory=time.perf_counter)

    def start(self, *arguments: str) -> None:
        own = self.folder / f"job-{len(self.processes)}"
        (own / ".git").mkdir(parents=True)
        self.processes.append(subprocess.Popen(
            [self.lanes, "run", "-j", "1", "--results-directory", "TestResults", *arguments],
            cwd=own, stdout=subprocess.DEVNULL))

    def finish(self, tests: int) -> float:
        """The time until the last has ended. Their merge has to hold each test once, as passed."""
        for process in self.processes:
            process.wait()
        seconds = time.perf_counter() - self.started_at
        timed([self.lanes, "merge", "."], self.folder)
        log = (self.folder / "TestResults" / "events.jsonl").read_text().splitlines()
        passed = Counter(
            each["name"] for each in map(json.loads, log) if each.get("outcome") == "passed"
        )
        if len(passed) != tests or set(passed.values()) != {1}:
            raise BrokenRun(f"the merge has {passed.total()} results of {len(passed)} tests")
        return seconds


def four_workers(lanes: str, runs: int, scratch: Path) -> Rows:
    built = suites.build(suites.waiting(), scratch / "project")
    dll, durations = str(built.assembly), str(scratch / "durations.json")
    times: dict[str, list[float]] = {}

    def run(name: str, flags: list[list[str]], fault: Callable[[Jobs], None] | None = None) -> Jobs:
        jobs = Jobs(lanes, scratch / f"{name}-{len(times.setdefault(name, []))}")
        for own in flags:
            jobs.start(dll, *own)
        if fault:
            time.sleep(12)
            fault(jobs)
        times[name].append(jobs.finish(built.tests))
        print(f"{name}: {times[name][-1]:.2f} s", file=sys.stderr)
        return jobs

    def restart(_: Jobs) -> None:
        redis.stop()
        time.sleep(2)
        redis.start()

    known = ["--durations", durations]
    with redis_in(scratch) as redis:
        one = run("one", [[]])
        timed([lanes, "durations", "-o", durations], one.folder / "job-0")
        for _ in range(runs):
            run("4 shards", [["--shard", f"{index}/4", *known] for index in range(1, 5)])
            run("4 workers", [[*redis.flags(), *known]] * 4)
            run("4 workers, no durations", [redis.flags()] * 4)
        run(
            "4 workers, one killed",
            [[*redis.flags(), *known]] * 4,
            lambda jobs: jobs.processes[0].kill(),
        )
        run("4 workers, Redis restarted empty", [[*redis.flags(), *known]] * 4, restart)

    [alone] = times.pop("one")
    rows = [["1 job", "1", f"{alone:.2f} s", "", ""]]
    for name, each in times.items():
        ratio = alone / statistics.median(each)
        has_fault = "killed" in name or "restarted" in name
        rows.append([name, str(len(each)), f"{spread(each)} s, {ratio:.2f}x",
                     "each test once" if has_fault else "3.7x", verdict(has_fault or ratio >= 3.7)])
    return rows


def many_workers(lanes: str, runs: int, scratch: Path) -> Rows:
    workers, tests = 64, 1280
    config = scratch / "lanes.ini"
    config.write_text(f"[suite wait]\nlist = seq -f 1.%06g {tests}\ncommand = sleep {{}}\n")
    with redis_in(scratch) as redis:
        jobs, flags = Jobs(lanes, scratch / "jobs"), redis.flags()
        for _ in range(workers):
            jobs.start("--config", str(config), *flags)
        seconds, info = jobs.finish(tests), redis.info()
    script = dict(pair.split("=") for pair in info["cmdstat_evalsha"].split(","))
    cpu = float(info["used_cpu_user"]) + float(info["used_cpu_sys"])
    return [[f"{workers} workers, {tests:,} commands of 1 s", "1",
             f"{seconds:.1f} s, {tests / seconds:.0f}x; Redis: {int(script['calls']):,} calls, "
             f"{cpu:.1f} s of CPU, {info['used_memory_peak_human']}B", "each test once", "met"]]


def write_trx(path: Path, tests: int) -> None:
    """As VSTest writes it: ten tests a class, and the definitions after the results."""
    with path.open("w") as out:
        out.write("<TestRun><Results>\n")
        for n in range(tests):
            out.write(
                f'<UnitTestResult executionId="{n:036}" testId="{n:036}" testName="Test{n}" '
                f'computerName="ci" duration="00:00:00.{n * 7919 % 10**7:07}" outcome="Passed" '
                f'endTime="2026-01-02T03:04:05.0000000+00:00"><Output><StdOut>{"x" * 480}'
                "</StdOut></Output></UnitTestResult>\n"
            )
        out.write("</Results><TestDefinitions>\n")
        for n in range(tests):
            out.write(f'<UnitTest name="Test{n}" storage="/src/bin/large.dll" id="{n:036}">'
                      f'<Execution id="{n:036}"/><TestMethod codeBase="/src/bin/Large.dll" '
                      f'className="Large.Class{n // 10}" name="Test{n}"/></UnitTest>\n')
        out.write('</TestDefinitions><ResultSummary outcome="Completed"/></TestRun>\n')


def large_report(lanes: str, runs: int, scratch: Path) -> Rows:
    report = scratch / "large.trx"
    write_trx(report, 500_000)
    rows = []
    for command in (["merge"], ["durations", "-o", "durations.json"]):
        start = time.perf_counter()
        process = subprocess.Popen(
            [lanes, *command, report], cwd=scratch, stdout=subprocess.DEVNULL
        )
        _, status, usage = os.wait4(process.pid, 0)
        if status != 0:
            raise BrokenRun(f"lanes {command[0]} failed")
        mib = usage.ru_maxrss / 1024
        rows.append(
            [
                f"`lanes {command[0]}`, {report.stat().st_size / 1e6:.0f} MB of TRX, 500,000 tests",
                "1",
                f"{mib:.0f} MiB, {time.perf_counter() - start:.1f} s",
                "100 MiB",
                verdict(mib < 100),
            ]
        )
    return rows


def large_plan(lanes: str, runs: int, scratch: Path) -> Rows:
    """Each test is a unit, which is the most that there can be."""
    (scratch / ".git").mkdir()
    (scratch / "lanes.ini").write_text("[suite many]\nlist = seq 100000\ncommand = true {}\n")
    methods = [
        {"method": str(n), "tests": 1, "seconds": n * 7919 % 1000 / 100} for n in range(1, 100_001)
    ]
    (scratch / "durations.json").write_text(
        json.dumps(
            {
                "version": 1,
                "classes": [
                    {
                        "suite": "many",
                        "class": "many",
                        "tests": len(methods),
                        "seconds": 499_500,
                        "methods": methods,
                    }
                ],
            }
        )
    )
    command = [lanes, "list", "--shard", "256/256", "--durations", "durations.json"]
    times = [timed(command, scratch)[0] for _ in range(runs)]
    return [["`lanes list --shard 256/256`, 100,000 units", str(runs), f"{spread(times)} s", "1 s",
             verdict(statistics.median(times) < 1)]]


TABLE = Table(FIGURES, [Case("workers", four_workers), Case("many-workers", many_workers),
                        Case("large-report", large_report), Case("large-plan", large_plan)])
