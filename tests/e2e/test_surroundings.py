"""Faults around the runner: its disk, its output, its history and the machine's load."""

import os
import shutil
import sqlite3
import subprocess
import sys

import pytest
from harness import Lanes, puppet, shell_suite


def with_mount(command: str) -> list[str]:
    return ["unshare", "-Urm", "sh", "-ec", f'{command}; cd "$PWD"; "$@"', "-"]


def test_a_disk_that_fills_up_is_an_error_and_never_green(lanes: Lanes) -> None:
    shell_suite(lanes, "head -c 100000 /dev/zero | tr '\\0' x", "a b c d e f g h")
    (lanes.folder / "small").mkdir()
    lanes.prefix = with_mount(
        "mount -t tmpfs -o size=400k none small; trap 'cp -r small kept' EXIT"
    )
    run = lanes.finish(lanes.start("run", "--results-directory", "small"), "kept").expect(4)

    assert "No space left" in run.stdout and "--results-directory" in run.stdout
    assert run.summary.get("verdict") != "passed"
    lanes.prefix = ()
    lanes("wait").expect(4)


def test_a_full_state_folder_does_not_stop_the_tests(lanes: Lanes) -> None:
    shell_suite(lanes, "true", " ".join(map(str, range(100))))
    (lanes.folder / ".lanes").mkdir()
    lanes.prefix = with_mount("mount -t tmpfs -o size=12k none .lanes")
    run = lanes.run().expect(0)

    assert run.summary["passed"] == 100
    assert "No space left" in run.notices("journal")[0] and run.notices("history")


def test_a_read_only_tree_needs_only_another_results_folder(lanes: Lanes) -> None:
    (lanes.folder / "out").mkdir()
    lanes.prefix = with_mount(
        'mount --bind out out; mount --rbind . "$PWD"; mount -o remount,bind,ro "$PWD"'
    )
    refused = lanes.run(puppet()).expect(4)
    assert "Read-only" in refused.stderr and "--results-directory" in refused.stderr

    run = lanes.finish(lanes.start("run", puppet(), "--results-directory", "out"), "out").expect(0)
    assert run.summary["passed"] == 24 and "without a history" in run.notices("history")[0]


@pytest.mark.parametrize("redirect", [">&-", ">/dev/full", "| true"])
@pytest.mark.parametrize("script, code", [("true", 0), ("false", 2)])
def test_a_lost_stdout_changes_no_verdict(
    lanes: Lanes, redirect: str, script: str, code: int
) -> None:
    shell_suite(lanes, f"sleep 0.1; {script}", "a b c")
    lanes.prefix = ["bash", "-o", "pipefail", "-c", f'"$@" {redirect}', "-"]

    summary = lanes.run().expect(code).summary
    assert (summary["exit_code"], summary["total"]) == (code, 3)


@pytest.mark.parametrize("fault", ["damaged", "newer"])
def test_a_history_that_cannot_be_used_is_kept_and_the_tests_run(lanes: Lanes, fault: str) -> None:
    shell_suite(lanes, "true")
    lanes.run().expect(0)
    history = lanes.folder / ".lanes" / "history.db"
    if fault == "damaged":
        history.write_bytes(history.read_bytes()[:5000])
    else:
        database = sqlite3.connect(history)
        database.execute("PRAGMA user_version = 999")
        database.close()
    before = history.read_bytes()

    assert fault in lanes.run().expect(0).notices("history")[0]
    assert history.read_bytes() == before


def test_a_crowded_machine_makes_the_timings_not_comparable(lanes: Lanes) -> None:
    shell_suite(lanes, "sleep 1.5")
    pin = ["taskset", "-c", str(min(os.sched_getaffinity(0)))]
    lanes.prefix = pin
    with subprocess.Popen([*pin, sys.executable, "-c", "while True: pass"]) as hog:
        try:
            run = lanes.run().expect(0)
        finally:
            hog.kill()

    assert run.summary["outside_cpu_percent"] > 50 and not run.summary["comparable"]
    assert "not comparable" in run.stdout


def test_only_the_last_runs_keep_their_logs(lanes: Lanes) -> None:
    shell_suite(lanes, "true")
    runs, first = lanes.folder / ".lanes" / "runs", lanes.run().expect(0).summary["run_id"]
    ids = [f"{int(first[:4]) - years}{first[4:]}" for years in range(50, -1, -1)]
    for older in ids[:-1]:
        shutil.copytree(runs / first, runs / older)
    ids.append(lanes.run().expect(0).summary["run_id"])

    assert sorted(path.name for path in runs.iterdir()) == ids[-50:]


def test_a_low_limit_on_open_files_is_only_the_tests(lanes: Lanes) -> None:
    shell_suite(lanes, "sleep 0.3; test $(ulimit -Sn) = 32", "a b c d e f g h")
    lanes.prefix = ["sh", "-c", 'ulimit -Sn 32; exec "$@"', "-"]

    assert lanes.run("-j", 8).expect(0).summary["passed"] == 8
