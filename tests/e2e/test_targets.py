"""Finding and building what the user names, and saying what is wrong with it."""

import json
import os
import re
import shutil
from pathlib import Path

import pytest
from harness import FIXTURES, Lanes, act, classes, copy_shop, processes_in, puppet, write_project


@pytest.mark.long
def test_the_example_builds_and_passes_and_a_broken_build_says_why(lanes: Lanes) -> None:
    copy_shop(lanes.folder / "my shop")

    unbuilt = lanes.run("my shop", "--no-build").expect(4)
    assert "--no-build" in unbuilt.stderr

    run = lanes.run("my shop", "-j", 6).expect(0)
    assert run.summary["passed"] == 15 and processes_in(lanes.folder) == {}

    lanes.write("my shop/Shop.Tests/Broken.cs", "class Broken { int x = nowhere; }")
    assert lanes("list", "my shop/Shop.slnx", "--no-build").expect(0).stdout.count("\n    ") == 15
    broken = lanes.run("my shop/Shop.Tests/Shop.Tests.csproj").expect(4)
    assert "CS0103" in broken.stderr and broken.summary["verdict"] == "error"


@pytest.mark.long
def test_an_fsharp_project_runs_for_each_of_its_frameworks(lanes: Lanes) -> None:
    project = FIXTURES / "fsharp" / "Ledger.Tests"

    run = lanes.run(project).expect(0)

    names = ["a < b(a: 1, b: 2)", "rounds 1.5 up (to even)"]
    assert run.names("passed") == sorted(2 * [f"Ledger.Rounding.{name}" for name in names])
    assert {result["class_name"] for result in run.results} == {"Ledger.Rounding"}
    assert {suite["target_framework"] for suite in run.summary["suites"]} == {"net9.0", "net10.0"}
    assert lanes.run(project, "--no-build", "-f", "net9.0").expect(0).summary["total"] == 2


def test_protocols_mix_and_the_printed_command_reruns_a_failure(lanes: Lanes) -> None:
    script = act({"C2.B": "sh test \"$COLOUR\" != 'it is red'"})
    targets = [puppet("Xunit2"), puppet("Mstest4Mtp")]

    run = lanes.run(*targets, *classes(1, 2), "-e", "COLOUR=it is red", **script).expect(2)

    assert sorted(suite["protocol"] for suite in run.summary["suites"]) == ["mtp", "vstest"]
    assert (run.summary["passed"], run.summary["failed"]) == (10, 2)
    command = next(result["rerun"] for result in run.results if "rerun" in result)
    lanes.prefix = ["sh", "-c", command.replace("lanes", '"$0"', 1)]
    again = lanes(**script).expect(2)
    assert [result["name"] for result in again.results] == ["Puppet.C2.B"]


def test_a_missing_target_sdk_runtime_or_adapter_is_named(lanes: Lanes) -> None:
    assert "Nowhere.csproj" in lanes.run("Nowhere.csproj").expect(5).stderr
    hidden = {"PATH": os.devnull, "DOTNET_ROOT": os.devnull, "HOME": os.devnull}
    assert "dotnet" in lanes.run(puppet(), **hidden).expect(4).stderr

    out = Path(shutil.copytree(puppet().parent, lanes.folder / "out"))
    config = out / "PuppetNunit.runtimeconfig.json"
    original = config.read_text()
    config.write_text(re.sub(r'"10\.0\.0"', '"99.0.0"', original))
    assert "99.0.0" in lanes.run(out / "PuppetNunit.dll").expect(4).stderr

    config.write_text(original)
    (out / "NUnit3.TestAdapter.dll").unlink()
    assert "NUnit3TestAdapter" in lanes.run(out / "PuppetNunit.dll").expect(4).stderr


def test_list_gives_full_names_by_unit(lanes: Lanes) -> None:
    listing = lanes("list", puppet("Mstest4"), *classes(2)).expect(0).stdout
    assert listing == "PuppetMstest4\n  Puppet.C2\n" + "".join(
        f"    Puppet.C2.{name}\n" for name in "ABC"
    )
    as_json = lanes("list", puppet("Tunit"), "--json", "--treenode-filter", "/*/*/(C1|C3)/B")
    names = sorted(test["name"] for test in json.loads(as_json.expect(0).stdout)["tests"])
    assert names == ["Puppet.C1.B", "Puppet.C3.B"]
    assert not (lanes.folder / "TestResults").exists()


def test_an_alternative_that_selects_nothing_is_refused_with_the_nearest_name(lanes: Lanes) -> None:
    slip = ["--filter", "ClassName=Puppet.C1|ClassName=Pupet.C2|ClassName=Puppet"]

    refused = lanes.run(puppet(), *slip).expect(5)
    assert "Puppet.C2" in refused.stderr and "namespace" in refused.stderr
    assert refused.results == []

    allowed = lanes.run(puppet(), *slip, "--allow-unmatched").expect(0)
    assert allowed.summary["passed"] == 3 and "Pupet.C2" in allowed.stdout
    lanes.run(puppet(), "--filter", "Name=None", "--allow-unmatched").expect(8)


def test_too_few_tests_are_incomplete(lanes: Lanes) -> None:
    run = lanes.run(puppet(), *classes(1), "--minimum-expected-tests", 4).expect(9)
    assert run.summary["verdict"] == "incomplete"


def test_a_project_s_own_filter_holds_until_a_flag_replaces_it(lanes: Lanes) -> None:
    write_project(lanes, "Nunit", "namespace Shop;" + "".join(
        f"public class {name}Tests {{ [Test] public void Passes() {{ }} }}"
        for name in ("Ledger", "Refund", "Stock")))
    wanted = "<VSTestTestCaseFilter>ClassName~Stock|ClassName~Ledger</VSTestTestCaseFilter>"
    others = ("<CollectCoverage>true</CollectCoverage><VSTestLogger>trx</VSTestLogger>"
              "<VSTestCollect>XPlat Code Coverage%3BSingleHit=true</VSTestCollect>")
    group = f"<PropertyGroup>{wanted}{others}</PropertyGroup>"
    lanes.write("Directory.Build.targets", f"<Project>{group}</Project>")

    own = lanes("list").expect(0)
    assert re.findall(r"^  \S+\.(\w+)$", own.stdout, re.M) == ["LedgerTests", "StockTests"]
    asked = lanes.run("--no-build", "--filter", "Name=Nothing", "--allow-unmatched")
    assert "does not reference the package coverlet.collector" in asked.stdout
    assert "RefundTests" in lanes("list", "--no-build", "--filter", "Refund").expect(0).stdout


def test_tests_can_start_the_dotnet_that_runs_them(lanes: Lanes) -> None:
    actions = act({"C1.A": 'sh "$DOTNET_HOST_PATH" --list-runtimes'})
    lanes.run(puppet(), *classes(1), **actions).expect(0)


def test_an_mtp_project_s_arguments_and_launch_profile_hold(lanes: Lanes) -> None:
    source = """public class Own {
        [Fact, Trait("Category", "Live")] public void Live() { }
        [Fact(Skip = "later")] public void Skipped() { }
        [Fact] public void Reads() =>
            Assert.Equal("red", Environment.GetEnvironmentVariable("HUE"));
    }"""
    words = "--filter-not-trait Category=Live\n --report-xunit-trx --fail-skips on --parallel none"
    name = "TestingPlatformCommandLineArguments"
    write_project(lanes, "Xunit3Mtp", source, f"<{name}>{words}</{name}>")
    lanes.write("global.json", json.dumps({"test": {"runner": "Microsoft.Testing.Platform"}}))
    profile = {"commandName": "Project", "environmentVariables": {"HUE": "red"}}
    lanes.write("Properties/launchSettings.json", json.dumps({"profiles": {"Own": profile}}))
    run = lanes.run().expect(2)

    assert (run.names("passed"), run.names("failed")) == (["Own.Reads"], ["Own.Skipped"])
    assert run.summary["total"] == 2
