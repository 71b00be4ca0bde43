"""A quick suite that has not changed runs in one request, with no discovery."""

import os
import signal

import pytest
from harness import PROTOCOLS, Finished, Gate, Lanes, act, case, classes, puppet
from quick import is_express, make_quick


@pytest.mark.parametrize("variant", [*PROTOCOLS, "Xunit3Vstest"])
def test_a_crash_and_a_hang_cost_only_their_tests(lanes: Lanes, variant: str) -> None:
    arguments = [puppet(variant), "--threads", 1]
    lanes.run(*arguments).expect(0)
    make_quick(lanes)
    actions = act({"C3.B": "failfast", "C6.A": "hang"})

    run = lanes.run(*arguments, "--timeout", "8s", **actions).expect(2)

    assert is_express(run) and run.names("failed") == ["Puppet.C3.B", "Puppet.C6.A"], run.stdout
    assert [run.result(name)["failure"] for name in ("C3.B", "C6.A")] == ["crash", "timeout"]
    assert len(set(run.names("passed"))) == run.summary["passed"] == 22


def test_the_host_decides_which_tests_there_are(lanes: Lanes) -> None:
    dll = case("ChangingRows")

    def after_a_pass_with_a_and_b(words: str, once: str = "") -> Finished:
        lanes.run(dll, "-j", 1, WORDS="a b").expect(0)
        make_quick(lanes)
        if once:
            lanes.write("once", once)
        run = lanes.run(dll, WORDS=words)
        assert is_express(run)
        return run

    added = after_a_pass_with_a_and_b("a b bad").expect(2)
    assert added.names("failed") == ['Own.Rows.Row("bad")'] and added.summary["passed"] == 2

    removed = after_a_pass_with_a_and_b("a").expect(0)
    assert removed.summary["total"] == 1 and 'Row("b")' in removed.notices("tests-gone")[0]

    dropped = after_a_pass_with_a_and_b("a b", once="a").expect(9)
    assert dropped.names("not_run") == ['Own.Rows.Row("b")']

    assert after_a_pass_with_a_and_b("").expect(8).summary["total"] == 0

    assert after_a_pass_with_a_and_b("crash a").expect(2).summary["not_run"] >= 1


def test_what_narrows_or_excuses_a_run_brings_discovery_back(lanes: Lanes) -> None:
    lanes.run(puppet()).expect(0)
    for flags in (classes(1), ["-j", "2"], ["--recheck"], ["-e", "NEW=1"]):
        make_quick(lanes)
        assert not is_express(lanes.run(puppet(), *flags).expect(0)), flags


def test_a_failure_brings_discovery_back(lanes: Lanes) -> None:
    lanes.run(puppet(), **act({"C1.A": "fail"})).expect(2)
    make_quick(lanes, forget_failures=False)
    assert not is_express(lanes.run(puppet()).expect(0))


def test_a_cancelled_run_names_what_it_left(lanes: Lanes) -> None:
    lanes.run(puppet()).expect(0)
    make_quick(lanes)
    gate = Gate(lanes.folder)
    process = lanes.start("run", puppet(), **act({"C4.A": f"sh {gate.command}"}))
    gate.await_arrival(process)
    os.kill(process.pid, signal.SIGINT)

    run = lanes.finish(process).expect(3)
    assert is_express(run) and run.summary["total"] == 24 and "Puppet.C8.C" in run.names("not_run")
