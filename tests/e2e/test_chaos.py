"""Kills hosts, lanes and the runner at random moments. CHAOS_ROUNDS sets how often."""

import contextlib
import os
import random
import signal
import subprocess
import time
from collections import Counter

import pytest
from extended import RUNS_ALL
from harness import (
    PUPPETS,
    WITHOUT_ISOLATION,
    WITHOUT_NAMESPACES,
    Finished,
    Lanes,
    act,
    bodies_run,
    classes,
    new_trace,
    processes_in,
    puppet,
    read_events,
    wait_until,
)

TESTS = [f"Puppet.C{number}.{test}" for number in (1, 2, 3, 4) for test in "ABC"]
VICTIMS = {"host": "Puppet", "lane": "__lane"}
# From before the run has a log until its last result.
MAX_EVENTS = 26


def strike(lanes: Lanes, runner: "subprocess.Popen[str]", chance: random.Random) -> None:
    moment, victim = chance.randrange(MAX_EVENTS), chance.choice([*VICTIMS, "runner"])
    results = lanes.folder / "TestResults"
    wait_until(lambda: len(read_events(results)) >= moment or runner.poll() is not None, "events")
    time.sleep(chance.random() * 0.3)
    if victim == "runner":
        runner.send_signal(chance.choice([signal.SIGKILL, signal.SIGKILL, signal.SIGTERM]))
        return
    found = processes_in(lanes.folder).items()
    pids = sorted(pid for pid, line in found if VICTIMS[victim] in line and pid != runner.pid)
    if pids:
        with contextlib.suppress(ProcessLookupError):
            os.kill(pids[chance.randrange(1 << 20) % len(pids)], signal.SIGKILL)


def check_accounts(run: Finished, bodies: Counter[str], was_killed: bool) -> None:
    own = [result for result in run.results if result["failure"] != "error"]
    names = sorted(result["name"] for result in own)
    assert len(set(names)) == len(names), "a result is doubled"
    assert all(bodies[f"{name}()"] for name in run.names("passed")), "a pass without a body"
    if not run.events("tests_selected"):
        assert run.code != 0 and run.summary.get("verdict") != "passed"
        return
    assert was_killed or names == TESTS, "a result is lost"
    assert run.summary["total"] - (len(run.results) - len(own)) == len(TESTS)
    assert run.summary["passed"] == len(run.names("passed"))
    assert len(run.reports()["results.trx"].findall(".//{*}UnitTestResult[@outcome='Passed']")) == (
        run.summary["passed"]
    )
    if run.code == 0 or run.is_green_anywhere():
        assert run.names("passed") == TESTS and len(run.results) == len(TESTS), "a false green"


ROUNDS = int(os.environ.get("CHAOS_ROUNDS", len(PUPPETS) * (2 if RUNS_ALL else 1)))


@pytest.mark.parametrize("seed", range(ROUNDS))
def test_no_false_green_no_lost_result_and_no_process_left(lanes: Lanes, seed: int) -> None:
    chance = random.Random(seed)
    lanes.prefix = chance.choice([*[(), WITHOUT_NAMESPACES] * 2, WITHOUT_ISOLATION])
    # The leak check runs in a child that looks like lanes, and is awaited for ever if killed.
    lanes.env["ASAN_OPTIONS"] = "detect_leaks=0"
    doomed = chance.choice([None, chance.choice(TESTS)])
    actions = {"C..[ABC]": "sleep 60", "C[13].A": "spawn (setsid sleep 1000 &)"}
    if doomed is not None:
        actions[doomed.removeprefix("Puppet.") + "$"] = "fail"
    trace = new_trace(lanes.folder)
    variant = PUPPETS[seed % len(PUPPETS)]
    arguments = [puppet(variant), *classes(1, 2, 3, 4), "-j", chance.randint(1, 3)]
    runner = lanes.start("run", *arguments, FIXTURE_TRACE=str(trace), **act(actions))
    for _ in range(chance.randint(1, 3)):
        strike(lanes, runner, chance)
    code = lanes.finish(runner).code

    assert code in (0, 2, 3, 4, 9, -signal.SIGKILL, -signal.SIGTERM)
    if code < 0:
        wait_until(lambda: not processes_in(lanes.folder), "the lanes to end")
    assert processes_in(lanes.folder) == {}
    run = lanes("status").expect(0)
    run.code = code
    check_accounts(run, bodies_run(trace), was_killed=code < 0)
    assert doomed not in run.names("passed")
