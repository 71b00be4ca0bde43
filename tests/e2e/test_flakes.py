"""Hunting and living with flaky tests: rounds, shuffles, rechecks, quarantine and replays."""

from collections import defaultdict

import pytest
from harness import PROTOCOLS, Finished, Lanes, act, case, classes, puppet, shell_suite

THIRD_FAILS = "echo >>count.$1; [ $1 = sound ] || [ $(wc -l <count.$1) != 3 ]"


def by_lane(run: Finished) -> dict[int, list[str]]:
    lanes = defaultdict(list)
    for result in run.results:
        lanes[result["lane"]].append(result["name"])
    return lanes


def replay(lanes: Lanes, *arguments: object) -> Finished:
    return lanes.finish(lanes.start("replay", *arguments), ".lanes/replay")


def test_rounds(lanes: Lanes) -> None:
    shell_suite(lanes, "[ ! -e /tmp/$1 ]; mkfifo /tmp/$1\n" + THIRD_FAILS, "sound shaky")
    run = lanes.run("--repeat", 4).expect(2)
    assert [run.summary[key] for key in ("rounds", "passed", "failed", "flaky")] == [4, 7, 1, 1]
    assert "failed in 1 of 4 rounds" in run.notices("flaky")[0]
    (lanes.folder / "count.shaky").unlink()
    assert lanes.run("--until-fail").expect(2).summary["rounds"] == 3
    assert lanes.run("--until-fail", "--repeat", 2).expect(0).summary["total"] == 4
    assert "left out 1 of 2" in lanes.run("--repeat", 3, "--filter", "Name=sound").stdout


def test_a_seed_fixes_lanes_and_order(lanes: Lanes) -> None:
    shell_suite(lanes, "sleep 0.0$(($$ % 5))", "a b c d e f g h i j k l")
    first = lanes.run("--shuffle", "-j", 3).expect(0)
    seed = first.events("round_started")[0]["seed"]
    assert f"--shuffle={seed} -j 3" in first.stdout and len(first.results) == 12
    assert by_lane(lanes.run(f"--shuffle={seed}", "-j", 3)) == by_lane(first)
    assert by_lane(lanes.run("--shuffle", seed + 1, "-j", 3)) != by_lane(first)


@pytest.mark.parametrize("variant", PROTOCOLS)
def test_recheck_labels_each_failure(lanes: Lanes, variant: str) -> None:
    once = f"sh [ -e {lanes.folder}/seen ] || {{ touch {lanes.folder}/seen; echo first; false; }}"
    run = lanes.run(
        puppet(variant), *classes(1), "--recheck", **act({"C1.A": once, "C1.B": "fail"})
    )
    labels = {failure["name"]: failure["label"] for failure in run.expect(2).summary["failures"]}
    assert labels == {"Puppet.C1.A": "flaky", "Puppet.C1.B": "fails alone too"}
    assert "first" in run.result("C1.A")["message"] and run.summary["total"] == 3


def test_a_flaky_test_passes_only_at_the_users_word(lanes: Lanes) -> None:
    shell_suite(lanes, "[ -e seen ] || { touch seen; false; }")
    assert not lanes.run("--recheck").expect(2).is_green_anywhere()
    (lanes.folder / "seen").unlink()
    run = lanes.run("--recheck", "--flaky", "pass").expect(0)
    assert [failure["label"] for failure in run.summary["excused"]] == ["flaky"]
    assert "(1 flaky)" in run.stdout
    assert lanes.data("history")["flakiest"][0]["failed"] == 2


def test_rows_that_share_a_name_are_rechecked_and_replayed_together(lanes: Lanes) -> None:
    for bad in "ad":
        run = lanes.run(case("SameNames"), "--recheck", "--flaky", "pass", BAD=bad).expect(2)
        assert len({result["name"] for result in run.results}) == 1
        assert run.summary["failures"][0]["label"] == "fails alone too"
    assert replay(lanes, "--lane", 1).expect(0).summary["passed"] == 4


def test_a_recheck_is_no_part_of_the_wall_clock(lanes: Lanes) -> None:
    shell_suite(lanes, "false")
    run = lanes.run("--recheck").expect(2)
    [batch] = run.events("batch_finished")
    assert lanes.data("history")["runs"][0]["seconds"] == batch["usec"] / 1e6
    shell_suite(lanes, "false", "a b")
    assert lanes.run("--recheck", "--fail-fast", "-j", 1).expect(2).notices("not-rechecked")


def test_quarantine_lasts_until_its_date(lanes: Lanes) -> None:
    entry = "[quarantine]\nfilter = Name=bad\nreason = a race in the cache\nexpires = {}\n"
    shell_suite(lanes, "[ $1 = good ]", "good bad", entry.format("2999-01-01"))
    run = lanes.run().expect(0)
    assert run.summary["quarantined"] == 1 and "a race in the cache" in run.stdout
    shell_suite(lanes, "[ $1 = good ]", "good bad", entry.format("2020-01-01"))
    assert lanes.run().expect(2).notices("quarantine-expired")
    shell_suite(lanes, "true", more="[quarantine]\nfilter = Name=bad\n")
    assert "`reason` and `expires`" in lanes.run().expect(5).stderr


def test_replay_repeats_a_lanes_hosts_and_order(lanes: Lanes) -> None:
    script = act({"C5.B": "fail"})["ACT"]
    run = lanes.run(puppet(), "--shuffle=3", "-j", 3, "-e", f"ACT={script}").expect(2)
    lane = run.result("C5.B")["lane"]
    again = replay(lanes, "--lane", lane).expect(2)

    def course(finished: Finished) -> list[tuple]:
        return [(r["name"], r["host"], r["request"]) for r in finished.results if r["lane"] == lane]

    assert course(again) == course(run) and len(again.results) == len(course(run))
    assert not again.notices("replay-order") and lanes.data("history")["total_runs"] == 1
    assert ": 1 2 3" in lanes("replay", run.summary["run_id"], "--lane", 9).expect(5).stderr


def test_replay_from_results(lanes: Lanes) -> None:
    shell_suite(lanes, "true", "a b c d")
    run = lanes.run("--shuffle=5", "-j", 2, "--results-directory", "TestResults").expect(0)
    assert by_lane(replay(lanes, "TestResults", "--lane", 2).expect(0)) == {2: by_lane(run)[2]}


def test_a_replay_leaves_the_evidence_and_counts_nowhere(lanes: Lanes) -> None:
    shell_suite(lanes, '[ "$1" != "${BAD-}" ]', "a b")
    run = lanes.run("--shuffle=1", "-j", 2, "-e", "BAD=a").expect(2)

    again = replay(lanes, "TestResults", "--lane", run.result("b")["lane"]).expect(0)

    assert "only if you pass them: --environment BAD=@saved:" in again.stderr
    assert lanes.data("history", again.folder)["total_runs"] == 1
    assert lanes("history").summary == run.summary
    assert lanes.run("--failed").expect(0).names("passed") == ["a"]
