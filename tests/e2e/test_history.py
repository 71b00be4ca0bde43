"""What lanes remembers of earlier runs: `lanes history` and `--failed`."""

import json
import shutil
import signal
import sqlite3
from contextlib import closing

import pytest
from harness import FIXTURES, Gate, Lanes, shell_suite

TOLD = '[ "$1" != "${FAIL-}" ]'
# It is down while there is a file of that name, which it takes away.
SHAKY_SERVICE = """[service db]
command = sh -c '! rm down && touch {data}/up && exec sleep 1000'
ready = test -e {data}/up
"""


def test_a_failure_is_flaky_once_its_binaries_pass(lanes: Lanes) -> None:
    assert "No run is on record" in lanes("history").expect(0).stdout
    shell_suite(lanes, TOLD, "a b")
    lanes.run(FAIL="a").expect(2)
    lanes.run("--filter", "Name=b").expect(0)
    assert lanes.data("history")["flaky_runs"] == 0
    lanes.run("--filter", "Name=a").expect(0)
    assert lanes.data("history")["flaky_runs"] == 1
    lanes.run(FAIL="b").expect(2)
    shell_suite(lanes, "false", "a b")
    lanes.run().expect(2)
    history = lanes.data("history")
    assert [run["flaky"] for run in history["runs"]] == [False, True, False, False, True]
    assert (history["flaky_share"], history["days"][0]["total_runs"]) == (0.4, 5)
    assert [(test["name"], test["failed"]) for test in history["flakiest"]] == [("a", 1), ("b", 1)]
    assert "40% (2 of 5)" in lanes("history").stdout
    assert lanes.data("history", "--runs", 1)["flakiest"] == []


def test_results_from_ci_count_once(lanes: Lanes) -> None:
    shell_suite(lanes, TOLD, "a b")
    lanes.run("--results-directory", "ci/1", FAIL="a")
    lanes.run("--results-directory", "ci/2")
    shutil.rmtree(lanes.folder / ".lanes")
    for _ in range(2):
        history = lanes.data("history", "ci")
        assert (history["total_runs"], history["flaky_runs"]) == (2, 1)
    assert "does not exist" in lanes("history", "nowhere").expect(5).stderr


@pytest.mark.parametrize("version", [1, 2, 3])
def test_a_history_of_an_earlier_version_opens_whole(lanes: Lanes, version: int) -> None:
    (lanes.folder / ".lanes").mkdir()
    path = lanes.folder / ".lanes" / "history.db"
    with closing(sqlite3.connect(path)) as db:
        db.executescript((FIXTURES / f"history-{version}.sql").read_text())
        tables = [name for name, in db.execute("SELECT name FROM sqlite_master WHERE type='table'")]
        before = {table: db.execute(f"SELECT * FROM {table}").fetchall() for table in tables}
    assert all(before.values())
    assert [run["verdict"] for run in lanes.data("history")["runs"]] == ["failed"]
    with closing(sqlite3.connect(path)) as db:
        for table, rows in before.items():
            after = db.execute(f"SELECT * FROM {table.replace('servers', 'shared')}").fetchall()
            assert [row[:len(rows[0])] for row in after] == rows
    shell_suite(lanes, "true")
    assert not lanes.run().expect(0).notices("history")


def test_a_services_fault_is_no_flake(lanes: Lanes) -> None:
    shell_suite(lanes, "true", more=SHAKY_SERVICE)
    lanes.write("down", "")
    assert lanes.run("--repeat", 2, "--recheck", "--flaky", "pass").expect(2).summary["flaky"] == 0
    for attempt, is_down in enumerate([True, False, True]):
        if is_down:
            lanes.write("down", "")
        lanes.shard("1/1", into=f"ci/{attempt}").expect(2 if is_down else 0)
        merge = lanes("merge", "ci", "--flaky", "pass").expect(2 if is_down else 0)
        assert (merge.summary["total"], merge.summary["flaky"]) == (1, 0)
    history = lanes.data("history")
    assert (history["judged_runs"], history["flaky_runs"], history["flakiest"]) == (3, 0, [])
    assert "no failure of one" in lanes("why", "one", "--budget", "1ms").stderr


def test_the_wall_clock_of_a_busy_machine_is_marked(lanes: Lanes) -> None:
    shell_suite(lanes, "true")
    lanes.run().expect(0)
    for is_quiet in False, True:
        with closing(sqlite3.connect(lanes.folder / ".lanes" / "history.db")) as db, db:
            db.execute("UPDATE runs SET wall_usec = 2500000, comparable = ?", [is_quiet])
        history = lanes.data("history")
        assert (history["wall_seconds"], history["wall_under_load"]) == (2.5, not is_quiet)
        assert history["loaded_wall_seconds"] == (None if is_quiet else 2.5)
        figures = "2.5 s -" if is_quiet else "- 2.5 s"
        assert f"In all 1 {figures}" in " ".join(lanes("history").stdout.split())


def remembered(lanes: Lanes) -> list[str]:
    listed = lanes("list", "--failed")
    return sorted(listed.expect(0).stdout.split()[1:]) if listed.code != 8 else []


def test_failed_remembers_a_failure_until_it_passes_or_is_gone(lanes: Lanes) -> None:
    gate = Gate(lanes.folder)
    script = f'[ -z "${{HOLD-}}" ] || {{ {gate.command}; }}; [ $1 = a ] || [ -n "${{MENDED-}}" ]'
    other = "[suite other]\nlist = echo b\ncommand = true {}\n"
    shell_suite(lanes, script, "a b c d", other)
    lanes.run().expect(2)
    lanes.run("--filter", "Name=c", MENDED="1").expect(0)
    lanes.run("other").expect(0)
    assert remembered(lanes) == ["b", "d"]

    cancelled = lanes.start("run", "checks", "--filter", "Name=b", HOLD="1")
    gate.await_arrival(cancelled)
    cancelled.send_signal(signal.SIGINT)
    lanes.finish(cancelled).expect(3)
    assert remembered(lanes) == ["b", "d"]

    shell_suite(lanes, script, "a b c", other)
    assert lanes.run("--failed", MENDED="1").expect(0).names("passed") == ["b"]
    shell_suite(lanes, script, "a b c d", other)
    assert "no test failed" in lanes.run("--failed").expect(8).stderr


def test_failed_takes_in_logs_before_they_are_pruned(lanes: Lanes) -> None:
    """Earlier versions kept only the logs."""
    shell_suite(lanes, "[ $1 = a ]", "a b")
    lanes.run().expect(2)
    last = lanes.run("--filter", "Name=a").expect(0).summary["run_id"]
    runs, memory = lanes.folder / ".lanes" / "runs", lanes.folder / ".lanes" / "failed.json"
    for number in range(60):
        shutil.copytree(runs / last, runs / f"{last}-{number}")
    memory.unlink()
    assert remembered(lanes) == ["b"]
    assert not any("test_finished" in log.read_text() and '"failed"' in log.read_text()
                   for log in runs.glob("*/events.jsonl"))
    assert remembered(lanes) == ["b"]

    memory.write_text("{")
    assert "cannot be read" in lanes.run().expect(2).stdout and remembered(lanes) == ["b"]
    memory.write_text('{"version": 2}')
    assert "newer version" in lanes.run("--failed").expect(2).stdout
    assert json.loads(memory.read_text()) == {"version": 2}


@pytest.mark.quiet
def test_a_failure_as_its_service_dies_is_a_flake_only_to_a_merge(lanes: Lanes) -> None:
    """Test a fails first, and the service then ends under test b."""
    script = """
    if [ -e down ] && [ $1 = a ]; then exit 1; fi
    if [ -e down ]; then rm down; echo >"$LANES_DB_DATA/end"; exec sleep 1000; fi"""
    service = """[service db]
command = sh -c 'cd {data}; mkfifo end; touch up; read line <end; exit 1'
ready = test -e {data}/up
"""
    shell_suite(lanes, script, "a b", service)

    def forget_times() -> None:
        with closing(sqlite3.connect(lanes.folder / ".lanes" / "history.db")) as db, db:
            db.executescript("DELETE FROM classes; DELETE FROM methods")

    lanes.write("down", "")
    run = lanes.run("-j", 1, "--repeat", 2, "--flaky", "pass").expect(2)
    assert [(each["failure"], each["label"]) for each in run.summary["failures"]] == [
        ("service", None), ("test", None)
    ]
    forget_times()
    lanes.write("down", "")
    lanes.shard("1/1", "-j", 1, into="ci/first").expect(2)
    lanes.shard("1/1", "-j", 1, into="ci/second").expect(0)
    [flaky] = lanes("merge", "ci").expect(2).summary["failures"]
    assert (flaky["name"], flaky["label"]) == ("a", "flaky")
    assert lanes.data("history")["flakiest"] == []
