"""Other tools' reports, with `merge`, `durations` and `plan`; and reports that are deleted."""

import csv
import json
import os
import shutil

import pytest
from harness import SAMPLES, Gate, Lanes, act, puppet, shell_suite, wait_until

needs_samples = pytest.mark.skipif(
    not SAMPLES.exists(), reason="no sample reports beside the checkout"
)


def trx(results: str, summary: str = '<ResultSummary outcome="Completed"/>', more: str = "") -> str:
    return f"<TestRun>{more}<Results>{results}</Results>{summary}</TestRun>"


def result(name: str = "N.C.T", outcome: str = "Passed", inner: str = "", more: str = "") -> str:
    return f'<UnitTestResult testName="{name}" outcome="{outcome}" {more}>{inner}</UnitTestResult>'


def junit(times: dict[str, object], timestamp: str = "2026-01-01T00:00:00") -> str:
    cases = "".join(
        f'<testcase classname="{name.rpartition(".")[0]}" '
        f'name="{name.rpartition(".")[2]}" time="{time}"/>'
        for name, time in times.items()
    )
    return f'<testsuite name="All.dll" timestamp="{timestamp}">{cases}</testsuite>'


@needs_samples
def test_real_reports_give_their_counts(lanes: Lanes) -> None:
    rows = list(csv.DictReader((SAMPLES / "expected.tsv").open(), delimiter="\t"))
    assert len(rows) > 20
    for row in rows:
        expected = [int(row[key]) for key in ("total", "passed", "failed", "skipped")]
        merge = lanes("merge", SAMPLES / row["file"])
        merge.expect(
            2 if expected[2] else 8 if not expected[0] else 9 if "abort" in row["file"] else 0
        )
        merge.reports()
        for counts in (merge.summary, lanes.data("durations", SAMPLES / row["file"])):
            assert [
                counts[key] for key in ("total", "passed", "failed", "skipped")
            ] == expected, row
        assert merge.summary["test_seconds"] == pytest.approx(float(row["seconds"]), abs=0.001)


@needs_samples
@pytest.mark.parametrize(
    "name", ["jest-large.xml", "mstest-large-datafeed.trx", "testng-large-pulsar.xml"]
)
def test_shards_of_real_suites_are_near_the_bound(lanes: Lanes, name: str) -> None:
    plan = lanes.data("plan", SAMPLES / name, "--max-shards", 16)
    for shards in (4, 8, 16):
        bound = max(plan["test_seconds"] / shards, plan["bounding_unit"]["seconds"])
        assert bound <= plan["forecasts"][shards - 1]["slowest_shard_seconds"] <= bound * 1.03


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (trx(result(), '<ResultSummary outcome="Aborted"/>'), "Aborted"),
        (trx(result(), ""), "no ResultSummary"),
        (
            trx(
                result(), '<ResultSummary outcome="Completed"><Counters total="2"/></ResultSummary>'
            ),
            "holds 1",
        ),
        (trx(result("P", "Failed", f"<InnerResults>{result()}</InnerResults>")), "P failed"),
        (trx(result())[:-15], "cut short"),
        (trx(result(outcome="PassedButRunAborted")), "PassedButRunAborted"),
        ('<testsuite tests="3"><testcase name="a"/></testsuite>', "2 more tests"),
        (
            '<testsuite errors="1"><testcase name="a"/><error message="boom"/></testsuite>',
            "no test has",
        ),
    ],
)
def test_a_run_that_lists_only_passes_may_not_be_green(lanes: Lanes, text: str, cause: str) -> None:
    merge = lanes("merge", lanes.write("report.xml", text)).expect(9)
    assert merge.summary["passed"] == 1 and cause in merge.summary["reason"]
    assert not merge.is_green_anywhere()


@pytest.mark.parametrize(("text", "cause"), [
    ("", "empty"),
    ("Passed: 3\n", "no test report"),
    ("<html/>", "<html>"),
    ('{"a": 1}', "no test report"),
    ('<!DOCTYPE a [<!ENTITY e SYSTEM "/etc/hostname">]><testsuite>&e;</testsuite>', "DOCTYPE"),
    ("<testsuite>" * 101, "limit of 100"),
    ('<testsuite><testcase name="' + "x" * (9 << 20), "limit of 8 MiB"),
    (trx(result(more='duration="soon"')), "soon"),
    (junit({"C.T": "1,234"}), "1,234"),
], ids=range(9))
def test_what_is_no_report_is_refused_and_retracts_the_last_merge(
    lanes: Lanes, text: str, cause: str
) -> None:
    lanes("merge", lanes.write("good.trx", trx(result()))).expect(0)
    merge = lanes("merge", "good.trx", lanes.write("bad.xml", text)).expect(5)
    assert "bad.xml" in merge.stderr and cause in merge.stderr and not merge.is_green_anywhere()


def test_a_report_past_the_size_limit_is_not_read(lanes: Lanes) -> None:
    os.truncate(lanes.write("huge.trx", "<TestRun>"), 9 << 30)
    assert "limit of 8 GiB" in lanes("merge", "huge.trx").expect(5).stderr


def test_a_folder_is_searched_for_reports_alone(lanes: Lanes) -> None:
    (lanes.folder / "all").mkdir()
    assert "no report was found" in lanes("merge", "all").expect(9).stdout
    lanes.write("all/one/deep/a.trx", trx(result()))
    lanes.write("all/one/In/attached.trx", trx(result(outcome="Failed")))
    lanes.write("all/coverage.xml", "<coverage/>")
    assert lanes("merge", "all").expect(0).summary["total"] == 1
    lanes.write("all/in/b.xml", junit({"One.T": 0}))
    lanes.write("elsewhere/b.xml", junit({"Other.T": 0}))
    (lanes.folder / "all/link").symlink_to("../elsewhere")
    (lanes.folder / "all/loop").symlink_to(".")
    assert lanes("merge", "all").expect(0).summary["total"] == 3
    lanes.write("all/nunit.xml", "<test-run/>")
    assert "nunit.xml" in lanes("merge", "all").expect(5).stderr


def test_a_merge_never_replaces_its_input(lanes: Lanes) -> None:
    report = lanes.write("TestResults/results.trx", trx(result()))
    for _ in range(2):
        merge = lanes.finish(lanes.start("merge", "TestResults"), "TestResults/merged").expect(0)
        assert merge.summary["total"] == 1 and report.read_text() == trx(result())


def test_attachments_cannot_leave_their_folder(lanes: Lanes) -> None:
    secret = lanes.write("secret.txt", "secret")
    lanes.write("job/run/In/r/PC/log.txt", "first")
    lanes.write("job/run/In/r/log.txt", "second")
    (lanes.folder / "job/run/In/r/link").symlink_to(secret)
    files = "".join(f'<ResultFile path="{path}"/>' for path in
                    (r"PC\log.txt", "log.txt", "link", r"..\..\..\..\secret.txt"))
    lanes.write("job/a.trx", trx(
        result(inner=f"<ResultFiles>{files}</ResultFiles>", more='relativeResultsDirectory="r"'),
        more='<TestSettings><Deployment runDeploymentRoot="run"/></TestSettings>'))
    lanes.write("job/b.xml", f'<testsuite><testcase name="J"><system-out>[[ATTACHMENT|{secret}]]'
                "</system-out></testcase></testsuite>")
    merge = lanes("merge", "job").expect(0)
    kept = [
        (merge.folder / path).read_text()
        for r in merge.results
        for path in r.get("attachments", [])
    ]
    assert kept == ["first", "second"] and len(merge.notices("attachment-lost")) == 3
    assert len(merge.reports()["results.trx"].findall(".//{*}ResultFile")) == 2


def test_durations_rank_and_average(lanes: Lanes) -> None:
    old = lanes.write("old.xml", junit({"A.X.slow": 10, "A.Y.gone": 1}))
    new = lanes.write(
        "new.xml", junit({"A.X.slow": "20,0", "B.Z.p": 1, "B.Z.q": 1}, "2026-02-01T00:00:00")
    )

    def ranked(table: str, *flags: object) -> list[tuple[str, float]]:
        return [
            (row["name"], row["seconds"])
            for row in lanes.data("durations", old, new, *flags)[table]
        ]

    assert ranked("tests")[0] == ("A.X.slow", 15) and ranked("tests", "--runs", 1)[0] == (
        "A.X.slow",
        20,
    )
    assert ranked("namespaces") == [("A", 16), ("B", 2)]
    assert ranked("classes", "--heavy") == [("A.X", 15)]
    assert ranked("classes", "--counts", "--top", 1) == [("B.Z", 2)]
    assert "A.X.slow" in lanes("durations", old).expect(0).stdout


def test_durations_of_the_history_have_fixtures_cpu_and_memory(lanes: Lanes) -> None:
    assert "no run is on record" in lanes("durations").expect(5).stderr
    lanes.run(puppet(), "-j", 1, **act({"C3.setup": "sleep 2000", "C3.[AB]": "sleep 700"})).expect(
        0
    )
    lanes.run(puppet(), "--filter", "Name=C").expect(0)
    lanes("durations", "--runs", 2, "-o", "times.json").expect(0)
    classes = json.loads((lanes.folder / "times.json").read_text())["classes"]
    assert [(each["class"], each["tests"]) for each in classes] == [
        (f"Puppet.C{n}", 3) for n in range(1, 9)
    ]
    assert (
        classes[2]["seconds"] > 2 and classes[2]["memory_mib"] > 20 and "cpu_seconds" in classes[2]
    )


def test_a_bad_durations_file_is_refused_before_any_test(lanes: Lanes) -> None:
    shell_suite(lanes, "touch ran")
    for text, cause in (("<<<<<<< HEAD\n", "line 1"), ('{"version": 2}', "update lanes")):
        run = lanes.run("--durations", lanes.write("times.json", text)).expect(5)
        assert "times.json" in run.stderr and cause in run.stderr
    assert "no such file" in lanes.run("--durations", "none.json").expect(5).stderr
    assert not (lanes.folder / "ran").exists()


def test_the_plan_weighs_fixed_cost_lanes_and_concurrency(lanes: Lanes) -> None:
    report = lanes.write("r.xml", junit({f"N.C{n:02}.T": 60 for n in range(24)}))
    plan = lanes.data("plan", report, "--fixed-cost", "4m", "-j", 2, "--max-concurrent", 4)
    assert [each["wall_seconds"] / 60 for each in plan["forecasts"][:5]] == [16, 10, 8, 7, 13]
    assert [each["machine_minutes"] for each in plan["forecasts"][:2]] == [16, 20]
    assert [job["shard"] for job in plan["matrix"]["include"]] == ["1/4", "2/4", "3/4", "4/4"]
    text = lanes("plan", report, "--fixed-cost", "4m", "-j", 2).expect(0).stdout
    assert [line.split()[0] for line in text.splitlines() if "<-" in line] == [
        "4"
    ] and "N.C00" in text


def test_the_plan_of_a_target_uses_the_history_for_times(lanes: Lanes) -> None:
    shell_suite(lanes, 'if [ "$1" = b ]; then sleep 0.5; fi', "a b c")
    assert lanes.data("plan")["test_seconds"] is None
    lanes.run().expect(0)
    plan = lanes.data("plan", "-j", 1)
    assert (plan["bounding_unit"]["name"], plan["shards"], len(plan["forecasts"])) == ("b", 1, 3)


def test_the_runsettings_name_the_results_folder_unless_a_flag_does(lanes: Lanes) -> None:
    shell_suite(lanes, "true")
    lanes.write("ci/a.runsettings", "<RunSettings><RunConfiguration><ResultsDirectory>of-file"
                                    "</ResultsDirectory></RunConfiguration></RunSettings>")
    word = ["--", "RunConfiguration.ResultsDirectory=of-word"]
    for flags, folder in [([], "ci/of-file"), (word, "of-word"),
                          (["--results-directory", "of-flag", *word], "of-flag")]:
        run = lanes.finish(lanes.start("run", "-s", "ci/a.runsettings", *flags), folder)
        assert run.expect(0).summary["passed"] == 1


@pytest.mark.parametrize("last", ["second", "third"])
def test_a_run_survives_the_deletion_of_its_folders(lanes: Lanes, last: str) -> None:
    gate = Gate(lanes.folder)
    script = f"""[ $1 != second ] || {{ {gate.command}; }}
        [ $1 != third ] || {{ echo said; touch "$LANES_ARTIFACTS/left"; }}"""
    tests = ["first", "second", "third"][: 2 if last == "second" else 3]
    shell_suite(lanes, script, " ".join(tests))
    process = lanes.start("run", "-j", 1, "--logger", "trx;LogFileName=inner/own.trx")
    gate.await_arrival(process)
    for name in ("TestResults", ".lanes"):
        shutil.rmtree(lanes.folder / name)
    if last == "third":
        wait_until(lambda: (lanes.folder / "TestResults" / "events.jsonl").exists(), "the log")
        wait_until(lambda: list(lanes.folder.glob(".lanes/runs/*/events.jsonl")), "the journal")
        assert "is testing" in lanes("status").stdout
    gate.open()
    run = lanes.finish(process).expect(0)

    assert run.names("passed") == tests and run.log[0]["event"] == "run_started"
    assert (run.folder / "inner" / "own.trx").read_text().count("<UnitTestResult ") == len(tests)
    assert (lanes.folder / ".lanes" / ".gitignore").exists()
    assert run.summary["run_id"] in lanes("wait").expect(0).stdout
    if last == "third":
        assert "said" in (run.folder / "lane-1" / "console.log").read_text()
        assert (run.folder / "lane-1" / "artifacts" / "left").exists()


def test_a_later_step_of_a_ci_job_keeps_the_reports_of_an_earlier_one(lanes: Lanes) -> None:
    shell_suite(lanes, 'touch "$LANES_ARTIFACTS/$1.png"; [ $1 = good ]', "bad good")
    lanes.write("TestResults/notes.txt", "not lanes' own")
    job = {"GITHUB_RUN_ID": "7", "GITHUB_JOB": "test", "GITHUB_RUN_ATTEMPT": "1"}
    named = ["--logger", "trx;LogFileName=tests.trx"]
    first = lanes.run("--filter", "bad", *named, **job).expect(2).summary["run_id"]
    folder = lanes.run("--filter", "good", *named, **job).expect(0).folder

    assert json.loads((folder / first / "summary.json").read_text())["failed"] == 1
    assert 'testName="bad"' in (folder / first / "tests.trx").read_text()
    assert 'testName="bad"' not in (folder / "tests.trx").read_text()
    assert list((folder / first).rglob("bad.png")) and (folder / "notes.txt").exists()
    lanes.run("--filter", "good", **{**job, "GITHUB_RUN_ATTEMPT": "2"}).expect(0)
    lanes.run("--filter", "good").expect(0)
    lanes.run("--filter", "good").expect(0)
    assert len(list(folder.rglob("summary.json"))) == 2
