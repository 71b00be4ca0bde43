"""How a host starts: with cheaper compiling and a grown thread pool, and no trace of either."""

import json
import os
import shutil
from pathlib import Path

import pytest
from harness import PROTOCOLS, Lanes, act, case, puppet, write_project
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


def test_a_small_suite_goes_without_profiling_only_when_it_is_quick(lanes: Lanes) -> None:
    assert PROFILING not in str(variables(lanes, puppet()))
    make_quick(lanes)
    own, child = variables(lanes, puppet())
    assert f"{PROFILING}=0" in own and PROFILING not in str(child)


@pytest.mark.long
def test_a_large_suite_is_profiled_only_where_it_computes_for_long(lanes: Lanes) -> None:
    methods = "".join(f"[TestMethod] public void Test{number}() {{ }}" for number in range(50))
    classes = "".join(f"[TestClass] public class C{number} : Base;" for number in range(40))
    write_project(lanes, "Mstest4Mtp", f"""
        [assembly: Parallelize]
        public abstract class Base {{
            {methods}
            [TestMethod] public void Tell() => Console.Write(
                File.ReadAllText("/proc/self/environ").Contains("{PROFILING}=0") ? "no" : "yes");
        }}
        {classes}""")
    lanes.env.pop(PROFILING, None)

    def is_profiled(*arguments: object) -> str:
        run = lanes.run("--filter", "FullyQualifiedName=C7.Tell", *arguments).expect(0)
        shutil.rmtree(lanes.folder / ".lanes")
        return str(run.result("C7.Tell")["output"]).strip()

    assert is_profiled() == "no"
    built = lanes.folder / "bin" / "Debug" / "net10.0" / "Own.dll"
    long = {"suite": "Own", "class": "C7", "tests": 51, "seconds": 600}
    lanes.write("times.json", json.dumps({"version": 1, "classes": [long]}))
    assert is_profiled(built, "--durations", "times.json") == "yes"
    assert is_profiled(built, "-j", 1) == "yes"
    # A serial suite's host could not be replaced between two classes.
    assert is_profiled(built, "--", "RunConfiguration.DisableParallelization=true") == "yes"


@pytest.mark.parametrize("flags, is_kept", [([], True), (["--memory", "100M"], False)])
def test_the_host_that_discovers_a_suite_runs_it_if_there_is_room(
    lanes: Lanes, flags: list[str], is_kept: bool
) -> None:
    starts = lanes.folder / "starts.log"
    real = shutil.which("dotnet")
    lanes.write("bin/dotnet", f'#!/bin/sh\necho "$@" >>{starts}\nexec {real} "$@"').chmod(0o755)
    lanes.env["PATH"] = f"{lanes.folder / 'bin'}:{lanes.env['PATH']}"
    lanes.prefix = ["taskset", "-c", str(max(os.sched_getaffinity(0)))]
    suites = [puppet(variant) for variant in ("Nunit", "Xunit2", "Mstest4")]
    run = lanes.run(*suites, *ONE_TEST, *flags).expect(0)

    assert run.summary["passed"] == len(suites)
    assert (starts.read_text().count("testhost.dll") == len(suites)) == is_kept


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
