"""The build lock, and the commands that watch and end runs."""

import json
import os
import signal
import subprocess
from collections.abc import Callable

import pytest
from harness import (
    BINARY,
    Gate,
    Json,
    Lanes,
    act,
    classes,
    processes_in,
    puppet,
    shell_suite,
    wait_until,
    write_project,
)


def status(lanes: Lanes) -> Json:
    document: Json = json.loads(lanes("status", "--json").expect(0).stdout)
    return document


def queue(lanes: Lanes, part: str) -> list[int]:
    return [entry["pid"] for entry in status(lanes)[part]]


def hold(lanes: Lanes, gate: Gate, *flags: str) -> "subprocess.Popen[str]":
    process = lanes.start("lock", *flags, "--", "sh", "-c", gate.command)
    gate.await_arrival()
    return process


def join(lanes: Lanes, *arguments: object) -> "subprocess.Popen[str]":
    process = lanes.start(*arguments)
    wait_until(lambda: process.pid in queue(lanes, "waiters"), "a place in the queue")
    return process


def test_twenty_waiters_go_in_order_and_a_killed_one_frees_its_place(lanes: Lanes) -> None:
    gate = Gate(lanes.folder)
    holder = hold(lanes, gate)
    waiters = [join(lanes, "lock", "--", "sh", "-c", f"echo {n} >>order") for n in range(21)]
    assert queue(lanes, "holders") == [holder.pid]
    assert queue(lanes, "waiters") == [waiter.pid for waiter in waiters]
    waiters.pop(7).kill()
    gate.open()

    for waiter in waiters:
        assert "waiting for the build lock" in lanes.finish(waiter).expect(0).stderr
    assert (lanes.folder / "order").read_text().split() == [str(n) for n in range(21) if n != 7]


def test_commands_that_arrive_together_never_overlap(lanes: Lanes) -> None:
    script = "mkdir inside && sleep 0.01 && rmdir inside"
    for process in [lanes.start("lock", "--", "sh", "-c", script) for _ in range(40)]:
        lanes.finish(process).expect(0)


def test_runs_share_the_lock_but_do_not_pass_a_waiting_build(lanes: Lanes) -> None:
    gate = Gate(lanes.folder)
    shell_suite(lanes, f'[ "$1" = quick ] || {{ {gate.command}; }}', "held quick")
    first = lanes.start("run", "--filter", "held")
    gate.await_arrival()
    lanes.run("--filter", "quick").expect(0)

    build = join(lanes, "lock", "--", "touch", "built")
    late = lanes.run("--filter", "quick", "--lock-timeout", "200ms").expect(4)
    assert f"behind `lanes lock -- touch built` (pid {build.pid})" in late.stderr
    unlocked = lanes.start("run", "--filter", "quick", "--no-lock", "--results-directory", "own")
    assert lanes.finish(unlocked, "own").expect(0).notices("no-lock")
    assert not (lanes.folder / "built").exists()

    gate.open()
    lanes.finish(first).expect(0)
    lanes.finish(build).expect(0)


def test_a_run_builds_alone_and_keeps_the_lock_for_its_tests(lanes: Lanes) -> None:
    building, testing = Gate(lanes.folder, "build"), Gate(lanes.folder, "test")
    write_project(lanes, "Nunit", "public class Own { [Test] public void Passes() { } }")
    target = f'<Target Name="Hold" BeforeTargets="Build"><Exec Command="{building.command}" />'
    lanes.write("Directory.Build.targets", f"<Project>{target}</Target></Project>")
    actions = act({"C1.A": f"sh {testing.command}"})
    run = lanes.start("run", "Own.csproj", puppet(), *classes(1), **actions)
    building.await_arrival()
    assert status(lanes)["holders"][0]["exclusive"]
    waiter = join(lanes, "lock", "--", "test", "-e", testing.opened)

    building.open()
    wait_until(lambda: testing.reached.exists() or run.poll() is not None, "the tests")
    assert [(entry["pid"], entry["exclusive"]) for entry in status(lanes)["holders"]] == [
        (run.pid, False)
    ]
    testing.open()
    lanes.finish(run).expect(0)
    lanes.finish(waiter).expect(0)


@pytest.mark.parametrize("holder", ["run", "lock"])
@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGTERM])
@pytest.mark.parametrize("send", [os.kill, os.killpg])
def test_a_killed_holder_s_work_is_over_before_the_next_starts(
    lanes: Lanes, holder: str, number: int, send: Callable[[int, int], None]
) -> None:
    gate = Gate(lanes.folder)
    shell_suite(lanes, f"setsid flock busy sh -c '{gate.command}' & wait")
    process = lanes.start(*(["run"] if holder == "run" else ["lock", "--", "sh", "check.sh"]))
    gate.await_arrival()
    waiter = join(lanes, "lock", "--", "flock", "--nonblock", "busy", "true")
    send(process.pid, number)

    lanes.finish(waiter).expect(0)
    wait_until(lambda: not processes_in(lanes.folder), "the last processes to end")


def test_a_daemon_does_not_inherit_the_lock(lanes: Lanes) -> None:
    gate, later = Gate(lanes.folder), Gate(lanes.folder, "later")
    daemon = f"{gate.command}; {BINARY} lock --lock-timeout 100ms -- true; echo $? >a; mv a code"
    lanes("lock", "--", "sh", "-c", f"({daemon}) >/dev/null 2>&1 &").expect(0)
    gate.await_arrival()
    hold(lanes, later, "--lock-timeout", "5s")

    gate.open()
    wait_until((lanes.folder / "code").exists, "the daemon")
    assert (lanes.folder / "code").read_text() == "4\n"


def test_nested_commands_do_not_deadlock(lanes: Lanes) -> None:
    lanes.env["PROGRAM"] = str(BINARY)
    shell_suite(lanes, '"$PROGRAM" lock --lock-timeout 20s -- true')
    inner = [BINARY, "lock", "--lock-timeout", "20s", "--", BINARY, "run", "--lock-timeout", "20s"]

    assert lanes("lock", "--", *inner).expect(0).summary["passed"] == 1


@pytest.mark.parametrize(
    "command, code",
    [(["sh", "-c", "exit 42"], 42), (["sh", "-c", "kill -9 $$"], 137), (["missing-tool"], 127)],
)
def test_lock_passes_on_the_exit_code(lanes: Lanes, command: list[str], code: int) -> None:
    lanes("lock", "--", *command).expect(code)


def test_lock_passes_on_a_signal(lanes: Lanes) -> None:
    gate = Gate(lanes.folder)
    process = lanes.start("lock", "--", "sh", "-c", f"trap 'exit 7' INT; {gate.command}")
    gate.await_arrival()
    os.kill(process.pid, signal.SIGINT)

    lanes.finish(process).expect(7)


def test_sibling_work_trees_share_the_lock_only_when_asked(lanes: Lanes) -> None:
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.com"]
    for words in ("init -q", "commit -q --allow-empty -m start", "worktree add -q sibling"):
        subprocess.run([*git, *words.split()], cwd=lanes.folder, check=True)
    sibling = Lanes(lanes.folder / "sibling")
    hold(lanes, Gate(lanes.folder, "own"))
    sibling("lock", "--lock-timeout", "5s", "--", "true").expect(0)

    holder = hold(lanes, Gate(lanes.folder, "shared"), "--lock", "repository")
    sibling.write("lanes.ini", "[run]\nlock = repository\n")
    sibling("lock", "--lock-timeout", "100ms", "--", "true").expect(4)
    assert queue(sibling, "holders") == [holder.pid]


def test_status_shows_progress_and_wait_gives_the_run_s_code(lanes: Lanes) -> None:
    gate = Gate(lanes.folder)
    shell_suite(lanes, f'[ "$1" = first ] || {{ {gate.command}; false; }}', "first second")
    run = lanes.start("run", "-j", 1)
    gate.await_arrival()
    wait_until(lambda: "second" in lanes("status").stdout, "the running test")
    [live] = status(lanes)["runs"]
    assert (live["pid"], live["passed"], live["selected"]) == (run.pid, 1, 2)
    assert "still going" in lanes("wait", "--timeout", "100ms").expect(21).stderr

    waiter = lanes.start("wait", "--timeout", "2m")
    gate.open()
    assert "1 passed, 1 failed" in lanes.finish(waiter).expect(2).stdout
    lanes.finish(run).expect(2)
    assert status(lanes)["last_run"]["verdict"] == "failed"


def test_wait_never_answers_for_a_refused_run_with_the_one_before(lanes: Lanes) -> None:
    assert "no run" in lanes("wait").expect(5).stderr
    shell_suite(lanes, "true")
    lanes.run().expect(0)
    lanes.run("--jobs", "many").expect(5)

    assert "--jobs" in lanes("wait").expect(5).stdout


def test_cancel_ends_one_run_with_its_reports(lanes: Lanes) -> None:
    assert lanes("cancel").expect(0).stdout == "No run is going.\n"
    gate = Gate(lanes.folder)
    shell_suite(lanes, gate.command)
    first = lanes.start("run")
    gate.await_arrival()
    second = lanes.start("run")
    wait_until(lambda: len(status(lanes)["runs"]) == 2, "the second run")
    assert "name one" in lanes("cancel").expect(5).stderr

    cancelled = lanes("cancel", status(lanes)["runs"][0]["run_id"]).expect(0)
    assert cancelled.summary["verdict"] == "cancelled"
    lanes.finish(first).expect(3)
    gate.open()
    lanes.finish(second).expect(0)


def test_wait_stays_for_a_run_that_is_queued_under_the_lock(lanes: Lanes) -> None:
    shell_suite(lanes, "true")
    lanes.run().expect(0)
    gate = Gate(lanes.folder)
    shell_suite(lanes, "false")
    lanes.start("lock", "--", "sh", "-c", f"{gate.command}; {BINARY} run")
    gate.await_arrival()
    assert "still held" in lanes("wait", "--timeout", "1500ms").expect(21).stderr

    gate.open()
    lanes("wait").expect(2)
