"""Every selected test is accounted for, and no earlier or partial result passes for the whole."""

import shutil
from pathlib import Path

import pytest
from harness import Lanes, act, case, classes, puppet, shell_suite
from redis_server import Redis


def test_a_renamed_row_and_a_crash_each_stand_only_for_themselves(lanes: Lanes) -> None:
    inbox = lanes.write("inbox/1", "").parent
    lanes.write("inbox/2", "")

    run = lanes.run(case("RenamedRows"), "--filter", "Inbox", INBOX=str(inbox)).expect(9)
    assert (run.summary["passed"], run.summary["not_run"]) == (1, 2)
    run = lanes.run(case("RenamedRows"), INBOX=str(inbox)).expect(2)
    assert (run.summary["passed"], run.summary["failed"], run.summary["not_run"]) == (2, 8, 0)


def test_a_dependency_that_crashes_holds_back_only_its_dependents(lanes: Lanes) -> None:
    run = lanes.run(case("Dependency"), "--filter", "Name=Needs|Name=Free").expect(2)

    assert run.names("passed") == ["A.Free"] and run.result("A.Needs")["outcome"] != "skipped"


def test_a_discovery_that_is_completed_twice_lists_each_test_once(lanes: Lanes) -> None:
    """A host that is told to exit at once may send its last tests again."""
    for copy in "abcd":
        shutil.copytree(puppet().parent, lanes.folder / copy, copy_function=shutil.copy)
    suites = [f"{copy}/{puppet().name}" for copy in "abcd"]
    listing = lanes.data("list", *suites, "--hosts", "fresh")
    assert len(listing["tests"]) == 4 * 24


def test_a_failure_keeps_all_of_a_long_output(lanes: Lanes) -> None:
    run = lanes.run(puppet(), *classes(1), **act({"C1.[AB]": "flood 1500", "C1.A": "fail"}))

    [kept] = run.expect(2).result("C1.A")["attachments"]
    assert (run.folder / kept).read_text().count("x" * 1023) == 1500
    assert "attachments" not in run.result("C1.B")


@pytest.mark.parametrize(
    ("flags", "key", "variables", "results"),
    [
        ([], "", {}, "TestResults/summary.json"),
        (["--results-directory=flag"], "results-directory = key", {}, "flag/summary.json"),
        ([], "results-directory = key", {}, "key/summary.json"),
        (["--shard", "1/1"], "", {"LANES_RESULTS_DIRECTORY": "env"}, "env/summary-1of1.json"),
    ],
)
def test_a_refused_run_leaves_nothing_green(
    lanes: Lanes, flags: list[str], key: str, variables: dict[str, str], results: str
) -> None:
    summary = lanes.folder / results
    flags = [*flags, "--logger", "junit;LogFilePath=named.xml"]
    for more, bad_key in [(["--no-such-flag"], ""), (["-j", "many"], ""), ([], "not a key")]:
        shell_suite(lanes, "true", more=f"[run]\n{key}\n")
        lanes.run(*flags, **variables).expect(0)
        shell_suite(lanes, "true", more=f"[run]\n{bad_key}\n{key}\n")
        lanes.run(*more, *flags, **variables).expect(5)

        [named] = lanes.folder.glob("named*.xml")
        assert '"verdict": "error"' in summary.read_text() and "<error" in named.read_text()


def test_a_refused_merge_leaves_nothing_green(lanes: Lanes) -> None:
    shell_suite(lanes, "true")
    lanes.shard("1/1").expect(0)
    lanes("merge", "shards").expect(0)
    assert not lanes("merge", "shards", "--flaky", "maybe").expect(5).is_green_anywhere()


def test_a_refused_run_makes_no_results_folder(lanes: Lanes) -> None:
    lanes.run("--no-such-flag").expect(5)
    assert not Path(lanes.folder, "TestResults").exists()


def test_a_refused_run_takes_a_suite_s_own_report_too(lanes: Lanes) -> None:
    lanes.write("ci.runsettings", """<RunSettings><LoggerRunSettings><Loggers>
        <Logger friendlyName="trx"><Configuration><LogFileName>own.trx</LogFileName>
        </Configuration></Logger></Loggers></LoggerRunSettings></RunSettings>""")
    own = lanes.run(puppet(), *classes(1), "-s", "ci.runsettings").expect(0).folder / "own.trx"
    assert own.exists()
    lanes.run(puppet(), "-s", "ci.runsettings", "--filter", "(a").expect(5)
    assert not own.exists()


def test_a_damaged_assembly_is_an_error(lanes: Lanes) -> None:
    shutil.copytree(puppet().parent, lanes.folder / "bin")
    dll = lanes.folder / "bin" / puppet().name
    dll.write_bytes(dll.read_bytes().replace(b"BSJB", b"XXXX"))
    assert puppet().name in lanes.run(dll).expect(4).stderr


def test_a_suite_s_own_minimum_holds_over_shards_and_in_a_queue(lanes: Lanes) -> None:
    def arguments(minimum: int) -> list[object]:
        return [puppet("Mstest4Mtp"), *classes(1, 2), "--", "--minimum-expected-tests", minimum]

    for shard in ("1/2", "2/2"):
        lanes.shard(shard, *arguments(7)).expect(0)
    assert "ran 6 tests" in lanes("merge", "shards").expect(9).summary["reason"]
    server = Redis(lanes.folder)
    try:
        for minimum, code in [(7, 9), (6, 0)]:
            lanes.run("--queue", server.url, "--run-key", minimum, *arguments(minimum)).expect(code)
    finally:
        server.stop()
