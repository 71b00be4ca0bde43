"""Tests, fixtures and whole runs that outlast their limits."""

import pytest
from harness import (
    PROTOCOLS,
    Gate,
    Lanes,
    act,
    classes,
    processes_in,
    puppet,
    shell_suite,
)


@pytest.mark.parametrize("variant", [*PROTOCOLS, "Xunit2", "Xunit3Mtp", "Tunit"])
def test_a_hang_times_out_with_its_stack_and_the_rest_run(lanes: Lanes, variant: str) -> None:
    lanes.write("lanes.ini", "[timeout short]\nfilter = FullyQualifiedName~C1.B\nlimit = 2s\n")
    run = lanes.run(puppet(variant), *classes(1, 2), "-j", 1, **act({"C1.B": "hang"})).expect(2)

    result = run.result("C1.B")
    assert (result["failure"], run.summary["passed"], run.summary["total"]) == ("timeout", 5, 6)
    assert "limit of 2" in result["message"]
    assert "Script.HangForever()" in result["stack"] and "Puppet.C1.B()" in result["stack"]
    assert any("C1.B is slow" in line for line in run.notices("slow-test"))
    assert processes_in(lanes.folder) == {}


@pytest.mark.parametrize("variant", PROTOCOLS)
def test_the_limit_counts_from_a_test_s_own_start(lanes: Lanes, variant: str) -> None:
    lanes.write("lanes.ini", "[timeout each]\nfilter = ClassName~Puppet\nlimit = 6s\n")
    run = lanes.run(puppet(variant), "-j", 1, **act({"C..[ABC]": "sleep 350"})).expect(0)

    assert run.summary["passed"] == 24 and run.summary["test_seconds"] > 8


@pytest.mark.parametrize("variant", PROTOCOLS)
@pytest.mark.parametrize("fixture", ["setup", "teardown"])
def test_a_fixture_that_hangs_is_bounded(lanes: Lanes, variant: str, fixture: str) -> None:
    actions = act({f"C1.{fixture}": "hang"})
    run = lanes.run(puppet(variant), *classes(1, 2), "-j", 2, "--timeout", "3s", **actions)

    run.expect(2)
    assert {f"Puppet.C2.{test}" for test in "ABC"} <= set(run.names("passed"))
    assert "HangForever" in run.stdout and "--timeout" in run.stdout
    assert processes_in(lanes.folder) == {}


def test_a_command_gets_term_and_then_kill(lanes: Lanes) -> None:
    shell_suite(lanes, "trap 'echo got TERM' TERM; while :; do sleep 1 || :; done")
    run = lanes.run("--timeout", "1s").expect(2)

    assert run.result("one")["failure"] == "timeout" and "got TERM" in run.result("one")["output"]
    assert processes_in(lanes.folder) == {}


@pytest.mark.parametrize("variant", PROTOCOLS)
def test_the_run_s_deadline_leaves_full_reports(lanes: Lanes, variant: str) -> None:
    run = lanes.run(puppet(variant), "-j", 1, "--run-timeout", "8s", **act({"C2.A": "hang"}))

    run.expect(9)
    assert (run.summary["total"], run.summary["failed"]) == (24, 0)
    assert "--run-timeout" in run.result("C2.A")["message"] and not run.is_green_anywhere()
    assert processes_in(lanes.folder) == {}


def test_the_run_s_deadline_ends_the_wait_for_the_lock(lanes: Lanes) -> None:
    gate = Gate(lanes.folder)
    lanes.start("lock", "--", "sh", "-c", gate.command)
    gate.await_arrival()

    run = lanes.run(puppet(), "--run-timeout", "300ms").expect(9)
    assert "--run-timeout" in run.summary["reason"]


def test_the_run_s_deadline_ends_a_build(lanes: Lanes) -> None:
    target = '<Target Name="Wait" BeforeTargets="Restore"><Exec Command="sleep 1000" /></Target>'
    properties = "<PropertyGroup><TargetFramework>net10.0</TargetFramework></PropertyGroup>"
    lanes.write("Slow.csproj", f'<Project Sdk="Microsoft.NET.Sdk">{properties}{target}</Project>')

    assert "--run-timeout" in lanes.run("--run-timeout", "4s").expect(9).summary["reason"]
    assert processes_in(lanes.folder) == {}
