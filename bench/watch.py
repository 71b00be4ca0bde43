"""What `lanes watch` adds to the build's time, from a save to its result."""
import json
import statistics
import subprocess
import time
from collections.abc import Iterable
from functools import partial
from pathlib import Path

import suites
from timing import (FIGURES, BrokenRun, Case, Rows, Table, desk_environment, end_session, spread,
                    verdict, work_tree)

GOAL_SECONDS = 1.5
POSTGRES = "[service db]\nuse = postgres\n"


def await_rest(lines: Iterable[str]) -> None:
    printed = ""
    for line in lines:
        printed += line
        if line.startswith("Watching for changes"):
            return
    raise BrokenRun(f"lanes watch has ended\n{printed}")


def build_seconds(results: Path) -> float:
    """From the notice of the build until the first lane gets its folder, which follows at once."""
    events = [json.loads(line) for line in (results / "events.jsonl").read_text().splitlines()]
    summary = json.loads((results / "summary.json").read_text())
    if summary["verdict"] != "passed" or summary["passed"] == 0:
        raise BrokenRun(f"lanes passed no test after the save: {summary['verdict']}")
    began = next(event["usec"] for event in events if event.get("code") == "build")
    ended = min(marker.stat().st_mtime for marker in results.glob("lane-*/.lanes-run"))
    return float(ended - (events[0]["started_at"] + began) / 1e6)


def save_to_result(label: str, config: str, lanes: str, runs: int, scratch: Path) -> Rows:
    """One of 100 empty tests is edited. The result counts once the round's process has ended."""
    folder = work_tree(scratch / "tree") / "Bench"
    code = suites.source(suites.empty())
    suites.write_project(folder, "Bench", code, "Nunit")
    (folder / "lanes.ini").write_text(config)
    times = []
    with subprocess.Popen([lanes, "watch"], cwd=folder, env=desk_environment(), text=True,
                          stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                          stderr=subprocess.STDOUT, start_new_session=True) as watcher:
        try:
            await_rest(watcher.stdout or [])
            # The first rounds warm the build servers, and are not counted.
            for number in range(-2, runs):
                time.sleep(5)  # a person's edit takes longer than a service's start
                edited = code.replace("Test7() {", f"Test7() {{ GC.KeepAlive({number});", 1)
                start = time.perf_counter()
                (folder / "Tests.cs").write_text(edited)
                await_rest(watcher.stdout or [])
                times.append(time.perf_counter() - start - build_seconds(folder / "TestResults"))
        finally:
            watcher.terminate()
            watcher.wait()
            end_session(watcher.pid)
    return [[f"`lanes watch`, {label}: a save to its result, less the build", str(runs),
             f"{spread(times[2:])} s", f"{GOAL_SECONDS} s",
             verdict(statistics.median(times[2:]) <= GOAL_SECONDS)]]


TABLE = Table(FIGURES, [
    Case("watch", partial(save_to_result, "no service", ""), 5),
    Case("watch-postgres", partial(save_to_result, "PostgreSQL", POSTGRES), 5),
])
