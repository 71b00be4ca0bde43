"""What -j auto and --memory allow, and the hosts that a filter spares."""

import os
import shutil

import pytest
from harness import (SHARED_FOLDER, Finished, Lanes, act, assembly, case, classes, puppet,
                     shell_suite)
from redis_server import Redis

ONE_CORE = ["taskset", "-c", str(max(os.sched_getaffinity(0)))]


def most_at_once(run: Finished) -> int:
    busy, most = set(), 0
    for event in run.log:
        if event["event"] == "batch_started":
            busy.add(event["lane"])
        elif event["event"] == "batch_finished":
            busy.remove(event["lane"])
        most = max(most, len(busy))
    return most


@pytest.mark.quiet
def test_lanes_are_added_while_the_tests_wait(lanes: Lanes) -> None:
    lanes.prefix = ONE_CORE
    barrier = "touch here-$1; until [ $(ls here-* | wc -l) = 4 ]; do sleep 0.2; done"
    shell_suite(lanes, barrier, "a b c d", SHARED_FOLDER)
    run = lanes.run("--memory", "3G").expect(0)
    assert "on up to 4 lanes and 4 threads in all, within 3" in run.stdout.splitlines()[0]
    assert most_at_once(run) == 4 and run.events("usage_sampled")


@pytest.mark.quiet
def test_the_summary_says_what_kept_the_cpu_idle(lanes: Lanes) -> None:
    shell_suite(lanes, "sleep 1.6", "a b c", "[resource gpu]\nfilter = Name!=d\n")
    [advice] = lanes.run().expect(0).notices("width-held")
    assert "while CPU was idle, because [resource gpu] allows 1 lane." in advice


def test_a_first_run_starts_with_the_longest_waits(lanes: Lanes) -> None:
    run = lanes.run(case("Waits"), "-j", 2).expect(0)
    assert [unit for batch in run.events("batch_started") for unit in batch["units"]] == [
        "DelaysInHelper50", "SleepsInHelper40", "SleepsInEachRow30", "Sleeps20", "Delays10",
        "HasOnlyATimeLimit0"]


def test_a_unit_above_the_budget_runs_alone(lanes: Lanes) -> None:
    hold = "/usr/bin/python3 -c 'import time; block = b\"x\" * 200_000_000; time.sleep(2)'"
    shell_suite(lanes, hold, "a b")
    assert most_at_once(lanes.run("-j", 2).expect(0)) == 2
    run = lanes.run("-j", 2, "--memory", "100M").expect(0)
    assert most_at_once(run) == 1 and "100 MiB (--memory)" in run.notices("over-budget")[0]


def test_the_budget_holds_whoever_chooses_the_order(lanes: Lanes) -> None:
    hold = "/usr/bin/python3 -c 'import time; block = b\"x\" * 400_000_000; time.sleep(2)'"
    shell_suite(lanes, hold, "a b")
    assert most_at_once(lanes.run("-j", 2).expect(0)) == 2
    lanes("durations", "-o", "times.json").expect(0)
    server = Redis(lanes.folder)
    try:
        queue = ["--queue", server.url, "--run-key", "k", "--durations", "times.json"]
        for order in (["--shuffle=1"], queue):
            assert most_at_once(lanes.run("-j", 2, "--memory", "700M", *order).expect(0)) == 1
    finally:
        server.stop()


def test_nothing_runs_beside_an_exclusive_resource(lanes: Lanes) -> None:
    script = (
        'touch busy-$1; sleep 0.2; [ $1 != timed ] || [ "$(ls busy-*)" = busy-timed ]; rm busy-$1'
    )
    shell_suite(
        lanes, script, "a b timed c d", "[resource clock]\nfilter = timed\nexclusive = true\n"
    )
    assert most_at_once(lanes.run("-j", 3).expect(0)) == 3


def test_threads_do_not_get_round_a_resource(lanes: Lanes) -> None:
    lanes.write("lanes.ini", "[resource db]\nfilter = Puppet.C1|Puppet.C2\n")
    held = lanes.folder / "held"
    actions = act({"C[12].[AB]": f"sh mkdir {held} && sleep 0.3 && rmdir {held}"})
    run = lanes.run(puppet("Tunit"), *classes(1, 2, 3), "-j", 2, **actions).expect(0)
    threads = {unit: b["threads"] for b in run.events("batch_started") for unit in b["units"]}
    assert threads["Puppet.C1"] == 1 and threads["Puppet.C3"] > 1


def test_commands_keep_to_the_budget_before_their_size_is_known(lanes: Lanes) -> None:
    shell_suite(lanes, "sleep 0.2", "a b c d")
    events = [event["event"] for event in lanes.run("-j", 4, "--memory", "1G").expect(0).log]
    assert events[:events.index("batch_finished")].count("batch_started") == 2


@pytest.mark.parametrize("size", ["4", "-1G", "lots", "0M"])
def test_a_size_needs_its_unit(lanes: Lanes, size: str) -> None:
    assert "such as 512M or 4G" in lanes.run("--memory", size).expect(5).stderr


def test_a_host_that_keeps_growing_is_replaced(lanes: Lanes) -> None:
    run = lanes.run(
        puppet(), "-j", 1, "--shuffle=1", **act({"C..A": "leak 200", "C..B": "sleep 500"})
    )
    assert run.expect(0).notices("host-replaced") and max(r["host"] for r in run.results) > 1


def is_spared(run: Finished) -> bool:
    return any("leaves out 1 suite," in text for text in run.notices("suites-spared"))


def test_a_filter_by_name_spares_suites_on_a_first_run(lanes: Lanes) -> None:
    # The third has rows that code names, so it is never spared.
    suites = [puppet("Xunit2"), assembly("flaky", "FlakyNunit"), assembly("conformance", "Nunit")]
    run = lanes.run(*suites, "--filter", "FullyQualifiedName=Flaky.Victims.Sound").expect(0)
    assert is_spared(run) and run.names("passed") == ["Flaky.Victims.Sound"]

    # C2 inherits its tests.
    run = lanes.run(*suites[:2], "--filter", "c2.b").expect(0)
    assert is_spared(run) and run.names("passed") == ["Puppet.C2.B"]


def test_a_test_that_comes_from_an_interface_is_not_left_out(lanes: Lanes) -> None:
    run = lanes.run(puppet(), case("QuickRows"), "--filter", "Store|Puppet.C1.A").expect(0)
    assert run.names("passed") == ["Puppet.C1.A", "Store.Saves"]


def test_any_filter_spares_unchanged_suites(lanes: Lanes) -> None:
    copy = shutil.copytree(puppet("Xunit2").parent, lanes.folder / "copy")
    arguments = [copy / "PuppetXunit2.dll", assembly("flaky", "FlakyNunit"),
                 "--filter", "Name=Sound"]

    assert not is_spared(lanes.run(*arguments).expect(0))
    assert is_spared(lanes.run(*arguments).expect(0))
    (copy / "xunit.runner.json").write_text("{}")
    assert not is_spared(lanes.run(*arguments).expect(0))
    for listing in (lanes.folder / ".lanes" / "listings").iterdir():
        listing.write_bytes(listing.read_bytes()[:-20])
    assert not is_spared(lanes.run(*arguments).expect(0))


def test_a_suite_with_an_attribute_of_its_own_is_not_spared(lanes: Lanes) -> None:
    lanes.run(case("OwnAttribute")).expect(0)
    suites = [case("OwnAttribute"), puppet()]
    run = lanes.run(*suites, "--filter", "Category=Gold", TIER="Gold").expect(0)
    assert run.names("passed") == ["Own.Tiered"]
