"""How a host starts: with cheaper compiling and a grown thread pool, and no trace of either."""

import json
import os
import shutil
from pathlib import Path

import pytest
from harness import PROTOCOLS, Lanes, act, case, puppet
from quick import make_quick

THRESHOLD = "DOTNET_TC_CallCountThreshold"
PROFILING = "DOTNET_TieredPGO"
ONE_TEST = ["--filter", "FullyQualifiedName=Puppet.C1.A"]


def variables(lanes: Lanes, suite: Path, *flags: str) -> tuple[list[str], list[str]]:
    """Those with which the test's process started, and those that its child gets."""
    for name in (THRESHOLD, PROFILING):
        lanes.env.pop(name, None)
    script = f"sh cd {lanes.folder}; tr '\\0' '\\n' </proc/$PPID/environ >own; env >child"
    lanes.run(suite, *flags, **act({"C1.A": script})).expect(0)
    own, child = ((lanes.folder / name).read_text().splitlines() for name in ("own", "child"))
    return own, child


@pytest.mark.parametrize("variant", [*PROTOCOLS, "Xunit3Vstest"])
def test_only_the_host_optimises_later(lanes: Lanes, variant: str) -> None:
    own, child = variables(lanes, puppet(variant))
    assert f"{THRESHOLD}=2000" in own
    assert [line for line in child if "STARTUP" in line or THRESHOLD in line] == []


def test_only_a_quick_suite_goes_without_profiling(lanes: Lanes) -> None:
    assert PROFILING not in str(variables(lanes, puppet()))
    make_quick(lanes)
    own, child = variables(lanes, puppet())
    assert f"{PROFILING}=0" in own and PROFILING not in str(child)


def test_the_users_own_threshold_stands(lanes: Lanes) -> None:
    for seen in variables(lanes, puppet(), "-e", f"{THRESHOLD}=40"):
        assert [line for line in seen if line.startswith(THRESHOLD)] == [f"{THRESHOLD}=40"]


@pytest.mark.parametrize("name, value", [
    ("System.Runtime.TieredCompilation.CallCountThreshold", 40),
    ("System.StartupHookProvider.IsSupported", False)])
def test_the_projects_runtime_settings_stand(lanes: Lanes, name: str, value: object) -> None:
    copy = shutil.copytree(puppet().parent, lanes.folder / "copy")
    path = copy / "PuppetNunit.runtimeconfig.json"
    config = json.loads(path.read_text())
    config["runtimeOptions"].setdefault("configProperties", {})[name] = value
    path.write_text(json.dumps(config))
    own, child = variables(lanes, copy / puppet().name)
    assert THRESHOLD not in str(own) and "STARTUP" not in str(child)


@pytest.mark.parametrize("variant", ["Nunit", "Xunit3Vstest"])
def test_a_new_host_has_threads_to_spare(lanes: Lanes, variant: str) -> None:
    lanes.prefix = ["taskset", "-c", str(max(os.sched_getaffinity(0)))]
    lanes.run(puppet(variant), *ONE_TEST, **act({"C1.A": "pool 10"})).expect(0)


def test_the_users_own_hook_is_all_that_tests_see(lanes: Lanes) -> None:
    hook = case("QuickRows")
    _, child = variables(lanes, puppet(), *ONE_TEST, "-e", f"DOTNET_STARTUP_HOOKS={hook}")
    assert [line for line in child if "STARTUP" in line] == [f"DOTNET_STARTUP_HOOKS={hook}"]
    assert "OWN_HOOK=ran" in child


def test_a_test_can_still_raise_the_pools_minimum(lanes: Lanes) -> None:
    lanes.run(puppet(), *ONE_TEST, **act({"C1.A": "minimum 50", "(C1.A)": "pool 40"})).expect(0)
