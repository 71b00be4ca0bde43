"""Runs that end early, and the runs that pick up after them."""

import os
import signal
import subprocess
from pathlib import Path

import pytest
from harness import (
    PROTOCOLS,
    WITHOUT_NAMESPACES,
    Finished,
    Gate,
    Lanes,
    act,
    classes,
    processes_in,
    puppet,
    read_events,
    shell_suite,
    wait_until,
)


@pytest.mark.parametrize("variant", PROTOCOLS)
def test_fail_fast_stops_and_failed_takes_up_the_rest(lanes: Lanes, variant: str) -> None:
    actions = act({"C2.A": "fail", "C[3-8].A": "hang"})
    first = lanes.run(puppet(variant), "-j", 1, "--fail-fast", **actions).expect(2)
    assert first.names("failed") == ["Puppet.C2.A"] and first.summary["total"] == 24
    assert "--fail-fast" in first.result("C8.C")["message"]

    second = lanes.run(puppet(variant), "--failed", **act({"C2.A": "fail"})).expect(2)
    assert second.names("passed") == first.names("not_run")
    assert lanes.run(puppet(variant), "--failed").expect(0).names("passed") == ["Puppet.C2.A"]
    assert "no test failed" in lanes.run(puppet(variant), "--failed").expect(8).stderr


def test_max_fail_counts_failures(lanes: Lanes) -> None:
    shell_suite(lanes, "sleep 0.2; false", "a b c d e f g h")
    summary = lanes.run("-j", 1, "--max-fail", 3).expect(2).summary

    assert (summary["failed"], summary["not_run"]) == (3, 5)


def test_failed_takes_ten_thousand_tests(lanes: Lanes) -> None:
    lanes.write("lanes.ini", "[suite many]\nlist = seq 10003\ncommand = test {} != 3\n")
    lanes.run("--failed").expect(8)
    first = lanes.run("-j", 1, "--fail-fast").expect(2)
    assert first.summary["not_run"] > 9900

    listed = lanes("list", "--failed").expect(0).stdout.split()[1:]
    assert sorted(listed) == sorted(first.names("failed") + first.names("not_run"))


def test_failed_runs_the_classes_behind_a_failed_teardown_again(lanes: Lanes) -> None:
    # Without the pause, the host may take its last results with it, and those tests get the blame.
    actions = act({"C1.teardown": "sleep 2000", "C1.tear.*": "failfast"})
    lanes.run(puppet(), *classes(1), **actions).expect(2)

    assert lanes.run(puppet(), "--failed").expect(0).summary["passed"] == 3


@pytest.mark.parametrize(
    "variant, number, to_group",
    [
        (PROTOCOLS[0], signal.SIGINT, True),
        (PROTOCOLS[0], signal.SIGTERM, False),
        (PROTOCOLS[0], signal.SIGHUP, True),
        (PROTOCOLS[1], signal.SIGINT, False),
        (PROTOCOLS[1], signal.SIGTERM, True),
        (PROTOCOLS[1], signal.SIGHUP, False),
    ],
)
def test_a_signal_cancels(lanes: Lanes, variant: str, number: int, to_group: bool) -> None:
    gate = Gate(lanes.folder)
    process = lanes.start("run", puppet(variant), "-j", 2, **act({"C2.B": f"sh {gate.command}"}))
    gate.await_arrival()
    (os.killpg if to_group else os.kill)(process.pid, number)
    run = lanes.finish(process).expect(3)

    assert (run.summary["verdict"], run.summary["total"]) == ("cancelled", 24)
    assert run.summary["failed"] == 0 and not run.is_green_anywhere()
    assert run.result("C2.B")["message"] == f"stopped by {signal.Signals(number).name}"
    assert processes_in(lanes.folder) == {}


def test_a_second_signal_does_not_wait_for_the_tests(lanes: Lanes) -> None:
    gate = Gate(lanes.folder)
    # The test answers the first TERM that it gets by holding the runner still.
    shell_suite(lanes, f"trap 'kill -STOP $(cat runner); touch held' TERM; set +e; {gate.command}")
    process = lanes.start("run", "--isolation", "off")
    lanes.write("runner", str(process.pid))
    gate.await_arrival()
    process.terminate()
    wait_until((lanes.folder / "held").exists, "the first signal")
    lanes("wait", "--timeout", "300ms").expect(21)
    process.terminate()
    process.send_signal(signal.SIGCONT)

    assert lanes.finish(process).expect(3).events("run_finished") == []
    wait_until(lambda: not processes_in(lanes.folder), "the lanes to end")


@pytest.mark.parametrize("variant", PROTOCOLS)
@pytest.mark.parametrize("namespaces", [True, False])
def test_a_killed_run_leaves_nothing_and_is_rebuilt(
    lanes: Lanes, variant: str, namespaces: bool
) -> None:
    lanes.prefix = () if namespaces else WITHOUT_NAMESPACES
    results = lanes.folder / "TestResults"
    gate = Gate(lanes.folder)
    actions = act({"C1.A": "spawn (setsid sleep 1000 &)", "C1.C": f"sh {gate.command}"})
    process = lanes.start("run", puppet(variant), *classes(1), **actions)
    gate.await_arrival()
    wait_until(
        lambda: sum(event["event"] == "test_finished" for event in read_events(results)) == 2,
        "two results",
    )
    os.killpg(process.pid, signal.SIGKILL)
    assert not lanes.finish(process).is_green_anywhere()
    wait_until(lambda: not processes_in(lanes.folder), "the lanes to end")

    status = lanes("status").expect(0)
    assert "was killed" in status.stderr and not status.is_green_anywhere()
    for folder in (results, lanes.folder / ".lanes" / "runs" / status.summary["run_id"]):
        summary = Finished(0, "", "", folder).summary
        assert (summary["verdict"], summary["passed"], summary["not_run"]) == ("incomplete", 2, 1)
    assert lanes("wait", status.summary["run_id"]).expect(9).stderr == ""
    again = lanes.run(puppet(variant), *classes(1), "--failed").expect(0)
    assert again.names("passed") == ["Puppet.C1.C"]


def pids_named(lanes: Lanes, *names: str) -> list[int]:
    """Among the processes that this user has started."""
    pids = [pid for pid, line in processes_in(lanes.folder).items() if line.startswith("lanes ")]
    return [pid for pid in pids if Path(f"/proc/{pid}/comm").read_text().strip() in names]


@pytest.mark.parametrize("name", ["lanes-keeper", "lanes-agent"])
def test_a_lane_that_is_stopped_is_continued(lanes: Lanes, name: str) -> None:
    gate = Gate(lanes.folder)
    shell_suite(lanes, gate.command)
    process = lanes.start("run", "-j", 1)
    gate.await_arrival(process)
    [pid] = pids_named(lanes, name)
    os.kill(pid, signal.SIGSTOP)
    gate.open()

    lanes.finish(process).expect(0)


def test_the_next_run_clears_what_a_killed_one_left_and_nothing_else(lanes: Lanes) -> None:
    temp = lanes.write("temp/lanes-backup/notes", "the user's").parent.parent
    lanes.env["TMPDIR"] = str(temp)

    def held(gate: Gate) -> "subprocess.Popen[str]":
        process = lanes.start("exec", "--", "sh", "-c", f"touch $TMPDIR/left; {gate.command}")
        gate.await_arrival(process)
        return process

    killed = held(Gate(lanes.folder, "killed"))
    [keeper] = pids_named(lanes, "lanes-keeper")
    os.kill(killed.pid, signal.SIGSTOP)
    os.kill(keeper, signal.SIGKILL)
    killed.kill()
    wait_until(lambda: not processes_in(lanes.folder), "the lane to end")
    [litter] = set(temp.iterdir()) - {temp / "lanes-backup"}

    gate = Gate(lanes.folder, "living")
    living = held(gate)
    assert not litter.exists()
    lanes("exec", "--", "true").expect(0)
    gate.open()
    lanes.finish(living).expect(0)
    assert sorted(path.name for path in temp.iterdir()) == ["lanes-backup", "left"]


def test_a_runner_that_alone_is_killed_leaves_nothing_in_tmpdir(lanes: Lanes) -> None:
    (lanes.folder / "temp").mkdir()
    gate = Gate(lanes.folder)
    process = lanes.start("exec", "--", "sh", "-c", gate.command, TMPDIR=f"{lanes.folder}/temp")
    gate.await_arrival(process)
    process.kill()
    wait_until(lambda: not processes_in(lanes.folder), "the lane to end")

    assert not list((lanes.folder / "temp").iterdir())
