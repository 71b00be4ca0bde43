"""What someone at a terminal, or their script, sees of a run."""

import json
import os
import pty
import re
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from harness import (FIXTURES, Gate, Lanes, act, case, classes, puppet, read_events, shell_suite,
                     wait_until)

DEBUGGER = Path(__file__).with_name("debugger.py")


def read_until(process: "subprocess.Popen[str]", pattern: str) -> "re.Match[str]":
    assert process.stdout
    seen = ""
    while not (found := re.search(pattern, seen)):
        seen += (line := process.stdout.readline())
        assert line, seen
    return found


@pytest.mark.parametrize(("variant", "flags", "env", "config"), [
    ("Nunit", [], {"VSTEST_HOST_DEBUG": "1"}, "[service s]\ncommand = sleep 999\n"),
    ("Mstest4Mtp", ["--debug", "--", "--timeout", "1ms"], {},
     "[timeout all]\nfilter = C\nlimit = 1ms\n"),
    ("Xunit3Vstest", ["-e", "VSTEST_HOST_DEBUG=1"], {}, ""),
])
def test_a_debugger_attaches_to_the_one_process_that_runs_the_tests(
    lanes: Lanes, variant: str, flags: list[str], env: dict[str, str], config: str
) -> None:
    lanes.write("lanes.ini", config)
    process = lanes.start("run", puppet(variant), *classes(1, 2), "-j", "4", "--timeout", "1ms",
                          *flags, **env, **act({"C[12].A": f"sh echo $PPID >>{lanes.folder}/ran"}))
    pid = read_until(process, r"Process Id: (\d+),")[1]
    subprocess.run([sys.executable, DEBUGGER, pid], check=True)

    assert lanes.finish(process).expect(0).summary["passed"] == 6
    assert (lanes.folder / "ran").read_text().split() == [pid, pid]


def test_output_shows_while_its_test_runs(lanes: Lanes) -> None:
    gate = Gate(lanes.folder)
    shell_suite(lanes, "")
    # With no trace on stderr, which may show in the middle of a line of stdout.
    lanes.write("check.sh", f"echo early; {gate.command}")
    process = lanes.start("run", "--live-output")
    read_until(process, "(?m)^early$")
    gate.open()
    lanes.finish(process).expect(0)


def test_one_cause_is_printed_once_and_a_long_text_is_cut(lanes: Lanes) -> None:
    shell_suite(lanes, "set +x; [ $1 = other ] && echo own || seq 5500; false",
                " ".join(f"t{number}" for number in range(50)) + " other")
    run = lanes.run("-j", "2").expect(2)

    assert run.stdout.count("\n    5500\n") == 1 and "\n    own\n" in run.stdout
    assert run.stdout.count("(same cause as ") == 49 and "50 failures: " in run.stdout
    assert len(run.stdout.splitlines()) < 150 and not re.search(r"\dx\)", run.stdout)
    [path] = re.findall(r"The whole text\n +(.*)", run.stdout)
    assert "\n    2750\n" in (lanes.folder / path).read_text()
    assert "\n    2750\n" in lanes.run("--filter", "t49", "-v", "detailed").stdout


def test_a_cancelled_run_names_the_running_test_with_its_stacks(lanes: Lanes) -> None:
    reached = lanes.folder / "reached"
    process = lanes.start("run", puppet(), *classes(1), "-j", "1",
                          **act({"C1.B": f"sh touch {reached}; sleep 999"}))
    wait_until(reached.exists, "the test")
    # Stacks are for a test that has run for a second, counted from when lanes heard of its start.
    wait_until(lambda: any(event["event"] == "test_started" and event["name"] == "Puppet.C1.B"
                           for event in read_events(lanes.folder / "TestResults")), "its start")
    time.sleep(1)
    process.send_signal(signal.SIGINT)
    run = lanes.finish(process).expect(3)

    assert "INTERRUPTED Puppet.C1.B" in run.stdout and "at Puppet.C1.B()" in run.stdout
    assert run.names("not_run") == ["Puppet.C1.B", "Puppet.C1.C"]


def test_run_and_wait_print_the_summary_with_each_failure_s_place(lanes: Lanes) -> None:
    run = lanes.run(case("Failing"), "--filter", "Own.Fails", "--json",
                    GITHUB_WORKSPACE=str(FIXTURES)).expect(2)
    assert json.loads(run.stdout) == run.summary and "FAILED Own.Fails" in run.stderr
    [failure] = run.summary["failures"]
    assert (failure["file"], failure["line"]) == ("cases/Failing/Tests.cs", 6)
    assert "50%, of: it" in failure["message"]
    waited = json.loads(lanes("wait", "--json", GITHUB_WORKSPACE=str(FIXTURES)).expect(2).stdout)
    assert (waited["verdict"], waited["failures"]) == ("failed", [failure])

    for flags in (["--jobs", "many"], ["missing.csproj"]):
        refused = json.loads(lanes.run("--json", *flags).expect(5).stdout)
        assert (refused["verdict"], refused["exit_code"]) == ("error", 5)
        assert flags[-1] in refused["reason"]


def test_giving_up_a_wait_has_its_own_exit_code(lanes: Lanes) -> None:
    gate = Gate(lanes.folder)
    shell_suite(lanes, gate.command)
    process = lanes.start("run")
    gate.await_arrival(process)
    answer = json.loads(lanes("wait", "--timeout", "1ms", "--json").expect(21).stdout)
    assert (answer["verdict"], answer["exit_code"]) == ("incomplete", 21)
    gate.open()
    lanes.finish(process).expect(0)


@pytest.mark.parametrize(("flag", "has_colour", "has_progress"), [
    ("--progress=auto", True, True), ("--no-progress", True, False), ("--no-ansi", False, False)])
def test_a_terminal_can_be_kept_plain(
    lanes: Lanes, flag: str, has_colour: bool, has_progress: bool
) -> None:
    shell_suite(lanes, "sleep 0.4")
    screen, terminal = pty.openpty()
    subprocess.run([lanes.binary, "run", flag], stdout=terminal, cwd=lanes.folder, check=True,
                   env={**lanes.env, "CI": "", "NO_COLOR": "", "TERM": "xterm"})
    shown = os.read(screen, 1 << 16).decode()
    assert ("\033[" in shown, "lane 1" in shown) == (has_colour, has_progress)


def test_work_trees_share_their_durations(lanes: Lanes) -> None:
    main = lanes.folder = lanes.folder / "main"
    shell_suite(lanes, "sleep $1", "0.01 0.3")
    for command in ("init", "add .", "commit -m first", "worktree add ../other"):
        subprocess.run(["git", "-c", "user.name=a", "-c", "user.email=a@example.com",
                        *command.split()], cwd=main, check=True, capture_output=True)
    lanes.run("-j", "1").expect(0)

    lanes.folder = main.with_name("other")
    run = lanes.run("-j", "1").expect(0)
    assert [result["name"] for result in run.results] == ["0.3", "0.01"]
    assert len(lanes.data("history")["runs"]) == 1
