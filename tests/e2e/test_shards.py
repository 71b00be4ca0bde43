"""Shards, and the merge that proves them whole."""

import json
import shutil
from collections import Counter
from pathlib import Path

import pytest
from harness import (WITHOUT_ISOLATION, Finished, Gate, Lanes, act, assembly, bodies_run,
                     new_trace, puppet, shell_suite)
from reference import dotnet_test

NAMES = list("abcdef")


def three_shards(lanes: Lanes, script: str = 'test "$1" != "${BAD:-}"', **env: str) -> None:
    shell_suite(lanes, script, " ".join(NAMES))
    for index in (1, 2, 3):
        lanes.shard(f"{index}/3", **env)


def incomplete(merge: Finished, *words: str) -> None:
    merge.expect(9)
    assert not merge.is_green_anywhere()
    assert all(word in merge.summary["reason"] and word in merge.stdout for word in words)


def listed(lanes: Lanes, *arguments: object, **env: str) -> list[str]:
    return sorted(test["name"] for test in lanes.data("list", *arguments, **env)["tests"])


@pytest.mark.parametrize("variant", ["Nunit", "Tunit"])
def test_shards_of_copied_binaries_merge_to_what_one_run_gives(lanes: Lanes, variant: str) -> None:
    dll = assembly("conformance", variant)
    whole, parts = new_trace(lanes.folder, "whole"), new_trace(lanes.folder, "parts")
    expected = lanes.run(dll, FIXTURE_TRACE=str(whole)).expect(2)
    for index, locale in ((1, "C"), (2, "tr_TR.UTF-8")):
        copy = shutil.copytree(dll.parent, lanes.folder / f"job {index}")
        lanes.shard(f"{index}/2", copy / dll.name, FIXTURE_TRACE=str(parts), LC_ALL=locale)
    assert bodies_run(parts) == bodies_run(whole)

    for pattern in ("*", "*.trx", "junit-*.xml"):
        merge = lanes("merge", *sorted(lanes.folder.glob(f"shards/{pattern}"))).expect(2)
        for count in ("total", "passed", "failed", "skipped", "not_run"):
            assert merge.summary[count] == expected.summary[count]
        assert Counter(result["class_name"] for result in merge.results) == Counter(
            result["class_name"] for result in expected.results)
        assert "output of the failing test" in merge.result("Outcomes.Fails")["output"]
        [attachment] = merge.result("Outcomes.Attaches")["attachments"]
        assert (merge.folder / attachment).read_text() == "attached by the fixture\n"


def test_a_trx_of_dotnet_test_balances_the_first_run(lanes: Lanes) -> None:
    dotnet_test(puppet(), False, lanes.folder / "old", act({"C8.A": "sleep 2500"}), [])
    [trx] = lanes.folder.glob("old/*/*.trx")
    lanes("durations", trx, "-o", "times.json").expect(0)
    for times in (trx, "times.json"):
        assert listed(lanes, puppet(), "--shard", "2/2", "--durations", times) == [
            "Puppet.C8.A", "Puppet.C8.B", "Puppet.C8.C"]


def test_the_plan_ignores_the_history_and_a_lack_of_isolation(lanes: Lanes) -> None:
    before = listed(lanes, puppet(), "--shard", "2/3")
    lanes.run(puppet(), **act({"C2.A": "sleep 800"})).expect(0)
    lanes.prefix = WITHOUT_ISOLATION
    assert lanes.shard("2/3", puppet()).expect(0).names("passed") == before and len(before) == 9


def test_an_empty_shard_is_green_and_has_its_reports(lanes: Lanes) -> None:
    shell_suite(lanes, "true")
    empty = lanes.shard("2/2").expect(0)
    assert (empty.summary["verdict"], empty.summary["total"]) == ("passed", 0)
    assert {"results-2of2.trx", "junit-2of2.xml"} <= {path.name for path in empty.folder.iterdir()}
    incomplete(lanes("merge", "shards"), "shard 1/2 is missing")
    lanes.shard("1/2").expect(0)
    assert lanes("merge", "shards").expect(0).names("passed") == ["one"]


def test_only_auto_reads_the_variables_of_ci(lanes: Lanes) -> None:
    shell_suite(lanes, "true", "a b")
    ci = {"CIRCLE_NODE_INDEX": "1", "CIRCLE_NODE_TOTAL": "2"}
    assert listed(lanes, **ci) == ["a", "b"] and listed(lanes, "--shard", "auto", **ci) == ["b"]
    for shard in ("0/3", "4/3", "auto"):
        assert "--shard" in lanes.run("--shard", shard).expect(5).stderr
    assert "--failed" in lanes.run("--shard", "1/2", "--failed").expect(5).stderr


def test_a_run_counts_once_however_often_it_is_given(lanes: Lanes) -> None:
    three_shards(lanes)
    shutil.copytree(lanes.folder / "shards", lanes.folder / "copy")
    assert (
        lanes("merge", "shards", "copy", "shards/junit-1of3.xml").expect(0).names("passed") == NAMES
    )
    # The first merge lies among the inputs of these.
    assert lanes("merge", ".").expect(0).names("passed") == NAMES
    again = lanes("merge", "TestResults", "shards", "--results-directory", "again").expect(0)
    assert json.loads((lanes.folder / "again/summary.json").read_text())["total"] == 6, again


@pytest.mark.parametrize("name", ["results-2of3.trx", "junit-2of3.xml", "events-2of3.jsonl"])
def test_a_missing_or_truncated_shard_is_named(lanes: Lanes, name: str) -> None:
    three_shards(lanes)
    others = [f"shards/{name.replace('2of', f'{index}of')}" for index in (1, 3)]
    missing = lanes("merge", *others)
    incomplete(missing, "shard 2/3 is missing")
    assert (missing.summary["passed"], missing.summary["not_run"]) == (4, 2)
    whole = (lanes.folder / "shards" / name).read_bytes()
    for length in (0, 20, len(whole) // 2, len(whole) - 20):
        (lanes.folder / name).write_bytes(whole[:length])
        incomplete(lanes("merge", name, *others), name)
    incomplete(lanes("merge", "never-uploaded", *others, f"shards/{name}"), "never-uploaded")


def test_a_result_that_was_edited_out_is_missed(lanes: Lanes) -> None:
    three_shards(lanes)
    log = lanes.folder / "shards/events-2of3.jsonl"
    log.write_text(
        "".join(line for line in log.read_text().splitlines(True) if '"name":"b"' not in line)
    )
    incomplete(lanes("merge", *lanes.folder.glob("shards/*.jsonl")), "1 of its 2 results")


def test_a_shard_of_another_plan_or_build_or_run_is_named(lanes: Lanes) -> None:
    ci = {"GITHUB_RUN_ID": "7"}
    three_shards(lanes, **ci)
    lanes.write("times.json", json.dumps({"version": 1, "classes": [
        {"suite": "checks", "class": "checks", "tests": 6, "seconds": 9,
         "methods": [{"method": "f", "tests": 1, "seconds": 8}]}]}))
    for arguments, env, cause in [
        (["--durations", "times.json"], ci, "--durations"),
        (["--filter", "Name!=a"], ci, "another selection"),
        ([], {"GITHUB_RUN_ID": "6"}, "another CI run (github:6"),
    ]:
        lanes.shard("2/3", *arguments, **env).expect(0)
        incomplete(lanes("merge", "shards"), "shard 2/3", cause)

    lanes.shard("2/3", **ci)
    lanes("merge", "shards", GITHUB_RUN_ATTEMPT="2", **ci).expect(0)
    incomplete(lanes("merge", "shards", GITHUB_RUN_ID="8"), "another CI run (github:7")
    lanes("merge", "shards", "--run-key", "github:7", GITHUB_RUN_ID="8").expect(0)
    lanes.write("check.sh", "true")
    lanes.shard("3/3", **ci)
    incomplete(lanes("merge", "shards"), "shard 3/3", "other binaries")


def test_jobs_of_a_matrix_do_not_stand_in_for_each_other(lanes: Lanes) -> None:
    ci = {"GITHUB_RUN_ID": "7", "GITHUB_JOB": "test"}
    three_shards(lanes, GITHUB_RUN_ATTEMPT="1", **ci)
    lanes.shard("1/3", into="other", GITHUB_RUN_ATTEMPT="1", **ci)
    incomplete(lanes("merge", "shards", "other"), "another job")
    lanes.shard("1/3", into="other", GITHUB_RUN_ATTEMPT="2", **ci)
    (lanes.folder / "shards/junit-1of3.xml").write_text("")
    assert "gives way" in lanes("merge", "shards", "other").expect(0).stdout
    lanes.run("--results-directory", "old", GITHUB_RUN_ID="6")
    incomplete(lanes("merge", "shards", "old"), "another CI run")


def test_a_shard_on_another_assembly_is_named(lanes: Lanes) -> None:
    copy = shutil.copytree(puppet().parent, lanes.folder / "bin") / puppet().name
    lanes.shard("1/2", copy).expect(0)
    copy.write_bytes(copy.read_bytes() + b"\0")
    lanes.shard("2/2", copy).expect(0)
    incomplete(lanes("merge", "shards"), "other binaries")


@pytest.mark.parametrize("pattern", ["*", "*/*.trx"])
def test_a_second_attempt_replaces_a_killed_one(lanes: Lanes, pattern: str) -> None:
    gate = Gate(lanes.folder)
    shell_suite(lanes, f'if [ "$1" = b ]; then {gate.command}; fi', "a b")
    killed = lanes.start("run", "--shard", "1/1", "-j", 1, "--results-directory", "all/first")
    gate.await_arrival(killed)
    killed.kill()
    killed.wait()
    incomplete(lanes("merge", *lanes.folder.glob(f"all/{pattern}")), "shard 1/1")
    gate.open()
    lanes.shard("1/1", into="all/second").expect(0)
    assert lanes("merge", *lanes.folder.glob(f"all/{pattern}")).expect(0).names("passed") == [
        "a",
        "b",
    ]


@pytest.mark.parametrize("attempts", [("b", ""), ("", "b")])
def test_a_test_that_fails_in_one_attempt_of_two_is_flaky(
    lanes: Lanes, attempts: list[str]
) -> None:
    three_shards(lanes, BAD=attempts[0])
    lanes.shard("2/3", into="again", BAD=attempts[1])
    merge = lanes("merge", "shards", "again").expect(2)
    assert (merge.summary["total"], merge.summary["flaky"], merge.names("failed")) == (6, 1, ["b"])
    assert "exited with code 1" in merge.result("b")["message"] and "FLAKY b" in merge.stdout
    excused = lanes("merge", "shards", "again", "--flaky", "pass").expect(0)
    assert excused.summary["flaky"] == 1 and "FLAKY b" in excused.stdout


def test_a_test_that_fails_twice_is_not_flaky(lanes: Lanes) -> None:
    three_shards(lanes, BAD="b")
    lanes.shard("2/3", into="again", BAD="b")
    merge = lanes("merge", "shards", "again", "--flaky", "pass").expect(2)
    assert (merge.summary["total"], merge.summary["flaky"]) == (6, 0)


def test_the_minimum_is_for_all_shards_and_a_limit_for_each(lanes: Lanes) -> None:
    shell_suite(lanes, "true", "a b", "[resource db]\nfilter = Name=a\n")
    for shard in ("1/2", "2/2"):
        run = lanes.shard(shard, "--minimum-expected-tests", 3).expect(0)
        assert "[resource db]" in run.notices("shard-limit")[0]
    incomplete(lanes("merge", "shards"), "--minimum-expected-tests is 3")


def test_shards_share_a_folder_at_once(lanes: Lanes) -> None:
    gates = {name: Gate(lanes.folder, name) for name in "ab"}
    shell_suite(
        lanes, "\n".join(f'[ "$1" != {n} ] || {{ {g.command}; }}' for n, g in gates.items()), "a b"
    )
    runs = [lanes.start("run", "--shard", f"{index}/2") for index in (1, 2)]
    for gate in gates.values():
        gate.await_arrival()
    for gate, run in zip(gates.values(), runs):
        gate.open()
        lanes.finish(run).expect(0)
    assert sorted(Path(path).name for path in lanes.folder.glob("TestResults/*.trx")) == [
        "results-1of2.trx", "results-2of2.trx"]
    assert lanes("merge", "TestResults").expect(0).names("passed") == ["a", "b"]
