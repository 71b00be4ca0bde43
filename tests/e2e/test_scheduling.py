"""How a suite is split, ordered and spread over lanes."""

import json
from collections import defaultdict

import pytest
from harness import Finished, Lanes, act, assembly, classes, new_trace, puppet, read_trace


def units_of(lanes: Lanes, variant: str, *arguments: str) -> dict[str, set[str]]:
    listing = lanes("list", assembly("conformance", variant), "--json", *arguments).expect(0)
    units = defaultdict(set)
    for test in json.loads(listing.stdout)["tests"]:
        units[test["unit"]].add(test["class_name"].removeprefix("Conformance."))
    return units


def overlapping_batches(run: Finished) -> list[set[str]]:
    """The units that lanes held at each moment when a batch started."""
    held: dict[int, list[str]] = {}
    moments = []
    events = run.events("batch_started") + run.events("batch_finished")
    for event in sorted(events, key=lambda event: event["usec"]):
        held[event["lane"]] = event.get("units", [])
        moments.append({unit for units in held.values() for unit in units})
    return moments


@pytest.mark.parametrize(
    ("variant", "together"),
    [
        ("Xunit2Old", {"CollectionDirect", "CollectionInherited"}),
        ("Xunit3Mtp", {"CollectionDirect", "CollectionInherited"}),
        ("Nunit", {"OrderedWriter", "OrderedReader"}),
    ],
)
def test_tied_classes_stay_together_unless_the_user_splits_them(
    lanes: Lanes, variant: str, together: set[str]
) -> None:
    assert [unit for unit in units_of(lanes, variant).values() if len(unit) > 1] == [together]
    assert all(len(unit) == 1 for unit in units_of(lanes, variant, "--split", "class").values())


def test_the_longest_class_goes_first_and_is_named_when_it_bounds_the_run(lanes: Lanes) -> None:
    arguments = [puppet(), "-j", 3, *classes(1, 2, 3, 4)]
    slow = act({"C4.[ABC]": "sleep 1500"})

    first = lanes.run(*arguments, **slow).expect(0)
    second = lanes.run(*arguments, "--split", "test", **slow).expect(0)

    assert first.events("batch_started")[0]["units"] == ["Puppet.C1"]
    [advice] = first.notices("bounding-unit")
    assert "Puppet.C4" in advice and "--split test would save" in advice
    # On a busy machine the slice of all the quick classes can be the longest of the first three.
    heads = [batch["units"][0] for batch in second.events("batch_started")[:3]]
    assert sum(head.startswith("Puppet.C4.") for head in heads) >= 2, heads
    assert len({second.result(f"C4.{name}")["lane"] for name in "ABC"}) == 3


def test_one_job_is_one_request_to_one_process(lanes: Lanes) -> None:
    trace = new_trace(lanes.folder)
    run = lanes.run(puppet("Tunit"), "-j", 1, FIXTURE_TRACE=str(trace), **act({
        "C..[ABC]": "sh mkdir /tmp/only-one && sleep 0.02 && rmdir /tmp/only-one",
    })).expect(0)
    assert len(run.events("batch_started")) == 1 and len({b.pid for b in read_trace(trace)}) == 1


def test_threads_overlap_the_classes_of_a_lane(lanes: Lanes) -> None:
    meet = act({
        "C1.A": "sh mkfifo /tmp/1; until test -e /tmp/2; do sleep 0.02; done",
        "C2.A": "sh mkfifo /tmp/2; until test -e /tmp/1; do sleep 0.02; done",
    })
    run = lanes.run(puppet("Xunit2"), "-j", 1, "--threads", 2, *classes(1, 2), **meet).expect(0)
    assert run.summary["passed"] == 6


@pytest.mark.parametrize(("hosts", "fresh"), [("auto", False), ("fresh", True)])
def test_a_host_without_assembly_fixtures_is_reused(lanes: Lanes, hosts: str, fresh: bool) -> None:
    trace = new_trace(lanes.folder)
    arguments = [puppet("Mstest4"), "-j", 2, "--hosts", hosts]
    run = lanes.run(*arguments, FIXTURE_TRACE=str(trace), **act({"C..A": "sleep 200"})).expect(0)
    processes = {(body.lane, body.pid) for body in read_trace(trace)}
    batches = len(run.events("batch_started"))
    assert batches > 2 and len(processes) == (batches if fresh else 2)


@pytest.mark.parametrize("variant", ["Xunit2", "Nunit", "Mstest4Mtp", "Tunit"])
def test_a_serial_marker_holds_across_lanes_when_asked(lanes: Lanes, variant: str) -> None:
    wanted = "ClassName=Conformance.Serial|ClassName=Conformance.Foo|ClassName=Conformance.FooBar"
    arguments = [assembly("conformance", variant), "-j", 3, "--split", "class", "--filter", wanted]

    moments = overlapping_batches(lanes.run(*arguments, "--serial", "run").expect(0))

    with_serial = [units for units in moments if "Conformance.Serial" in units]
    assert with_serial == [{"Conformance.Serial"}]
    assert {"Conformance.Foo", "Conformance.FooBar"} in moments
