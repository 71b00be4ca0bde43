"""Tests and fixtures that take their host down."""

import sqlite3
from contextlib import closing

import pytest
from harness import (
    PROTOCOLS,
    PUPPETS,
    Finished,
    Lanes,
    act,
    case,
    classes,
    processes_in,
    puppet,
    read_events,
    shell_suite,
    wait_until,
)

# What each test does, and what its failure has to say. The OOM killer sends SIGKILL.
CRASHES = {
    "C1.B": ("failfast", "SIGABRT", "C1.B gave up"),
    "C2.A": ("overflow", "SIGABRT", "Stack overflow"),
    "C3.C": ("exit 0", "exited with code 0", "last words"),
    "C4.B": ("kill", "when memory runs out", ""),
}


def assert_each_once(run: Finished, count: int) -> None:
    names = [result["name"] for result in run.results if result["failure"] != "error"]
    assert len(names) == len(set(names)) == count


@pytest.mark.parametrize("variant", PUPPETS)
def test_a_crash_fails_its_own_test_and_the_rest_run(lanes: Lanes, variant: str) -> None:
    actions = act({cue: action for cue, (action, _, _) in CRASHES.items()})
    run = lanes.run(puppet(variant), *classes(1, 2, 3, 4), "-j", 2, "--threads", 1, **actions)

    run.expect(2)
    assert run.names("failed") == [f"Puppet.{cue}" for cue in CRASHES], run.stdout
    assert run.summary["passed"] == 8
    assert_each_once(run, 12)
    for cue, (_, ending, words) in CRASHES.items():
        result = run.result(cue)
        assert result["failure"] == "crash" and ending in result["message"]
        # These frameworks hold back a test's console until it ends.
        if words != "last words" or variant in ("Xunit2", "Xunit3Vstest"):
            assert words in result.get("output", "")
    trx, junit = run.reports().values()
    assert len(trx.findall(".//{*}UnitTestResult[@outcome='Failed']")) == 4
    assert len(junit.findall(".//failure") + junit.findall(".//error")) == 4
    assert processes_in(lanes.folder) == {}


def test_among_overlapping_tests_the_one_that_crashed_is_found(lanes: Lanes) -> None:
    actions = act({"C1.[AC]": "sleep 1500", "C1.B": "sleep 500", "C1.[B]": "kill"})
    run = lanes.run(puppet("Tunit"), *classes(1), "-j", 2, **actions).expect(2)

    assert run.names("failed") == ["Puppet.C1.B"]
    assert run.names("passed") == ["Puppet.C1.A", "Puppet.C1.C"]


def test_a_host_too_starved_to_report_blames_no_earlier_test(lanes: Lanes) -> None:
    freeze = "sh kill -STOP $PPID; sleep 1; kill -KILL $PPID"
    actions = act({"C1.A": "sh sleep 0.5", "C1.B": freeze})
    run = lanes.run(puppet("Mstest4Mtp"), *classes(1), "--threads", 1, **actions).expect(2)

    assert run.names("failed") == ["Puppet.C1.B"]


@pytest.mark.parametrize("variant", PROTOCOLS)
def test_a_set_up_that_crashes_every_host_starves_no_neighbour(lanes: Lanes, variant: str) -> None:
    run = lanes.run(puppet(variant), *classes(1, 2, 3), "-j", 1, **act({"C2.setup": "failfast"}))

    run.expect(2)
    assert run.names("passed") == [f"Puppet.C{n}.{test}" for n in (1, 3) for test in "ABC"]
    assert "C2.setup gave up" in run.stdout
    assert_each_once(run, 9)


@pytest.mark.parametrize("variant", PROTOCOLS)
def test_a_teardown_that_crashes_fails_the_run(lanes: Lanes, variant: str) -> None:
    run = lanes.run(puppet(variant), *classes(1, 2), "-j", 1, **act({"C1.teardown": "failfast"}))

    run.expect(2)
    assert {f"Puppet.C2.{test}" for test in "ABC"} <= set(run.names("passed"))
    assert "C1.teardown gave up" in run.stdout
    assert_each_once(run, 6)


@pytest.mark.parametrize("variant", PROTOCOLS)
def test_a_host_that_cannot_start_says_why(lanes: Lanes, variant: str) -> None:
    run = lanes.run(puppet(variant), "-e", "DOTNET_STARTUP_HOOKS=/missing/Hook.dll").expect(4)

    assert "Startup hook" in run.stderr and not run.is_green_anywhere()


def test_a_command_that_is_killed_is_a_crash(lanes: Lanes) -> None:
    shell_suite(lanes, '[ "$1" = fine ] || kill -SEGV $$', "crashes fine")
    run = lanes.run("-j", 1).expect(2)

    assert run.result("crashes")["failure"] == "crash" and run.names("passed") == ["fine"]


def test_a_theory_that_makes_its_rows_as_it_runs_takes_the_blame(lanes: Lanes) -> None:
    dll = case("LateRows")
    for sleep, flags, failure in [("1000", [], "crash"), ("-1", ["--timeout", "4s"], "timeout")]:
        run = lanes.run(dll, *flags, SLEEP=sleep).expect(2)
        result = run.result("Own.Rows")
        assert result["failure"] == failure and "later rows did not run" in result["message"]
        assert (run.summary["passed"], run.summary["total"]) == (1, 2)

    process = lanes.start("run", dll, "--results-directory", "cut", SLEEP="-1")
    wait_until(lambda: "Box" in str(read_events(lanes.folder / "cut")), "the first row")
    process.terminate()
    assert lanes.finish(process, "cut").expect(3).names("not_run") == ["Own.Rows"]


def test_a_crash_that_does_not_recur_is_not_explained_by_another(lanes: Lanes) -> None:
    once = f"sh mkdir {lanes.folder}/once && kill -KILL $PPID; true"
    actions = act({"C1.B": once, "C3.B": "exit 3"})
    run = lanes.run(puppet("Mstest4Mtp"), *classes(1, 2, 3), "-j", 1, **actions).expect(2)

    assert "SIGKILL" in run.stdout and "exited with code 3" in run.result("C3.B")["message"]


def test_a_crash_among_quick_tests_blames_no_bystander(lanes: Lanes) -> None:
    """Their host sends its messages in groups, so the last test seen running says little."""
    arguments = [case("QuickRows"), "-j", 1]
    lanes.run(*arguments).expect(0)
    # How quick the tests were depends on the machine's load.
    with closing(sqlite3.connect(lanes.folder / ".lanes" / "history.db")) as history, history:
        history.execute("UPDATE classes SET usec_per_test = 1, last_per_test = 1")

    run = lanes.run(*arguments, CRASH_ONCE=str(lanes.folder / "crashed")).expect(2)

    [failed] = run.names("failed")
    assert failed.endswith("(test host)") and len(set(run.names("passed"))) == 301
