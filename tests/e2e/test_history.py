"""`lanes history`."""

import shutil
import sqlite3
from contextlib import closing

import pytest
from harness import FIXTURES, Lanes, shell_suite

TOLD = '[ "$1" != "${FAIL-}" ]'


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


@pytest.mark.parametrize("version", [1, 2])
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
