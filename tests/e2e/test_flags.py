"""A line that works for `dotnet test` works for `lanes run`, and each flag has its effect."""

import json
import os
import platform
import shutil
import signal
from xml.etree import ElementTree

import pytest
from harness import (FIXTURES, SHARED_FOLDER, Lanes, act, case, classes, processes_in, puppet,
                     shell_suite, write_project)

MTP_RUNNER = json.dumps({"test": {"runner": "Microsoft.Testing.Platform"}})
ARCH = {"x86_64": "x64", "aarch64": "arm64"}[platform.machine()]
TARGETS = """</PropertyGroup>
  <Target Name="Extra">
    <Exec Command="echo $(NuGetInteractive) >extra; sleep 999 >/dev/null 2>&amp;1 &amp;" />
  </Target><PropertyGroup>"""


@pytest.mark.long
def test_the_build_takes_its_flags_and_leaves_only_dotnet_s_servers(lanes: Lanes) -> None:
    write_project(lanes, "Nunit", "public class A { [Test] public void B() { int x; } }", TARGETS)
    lanes.env.update(CI="", SharedCompilationId=f"own-{os.getpid()}")
    run = lanes.run("--project", "Own.csproj", "--artifacts-path", "art", "--arch", ARCH, "/m:1",
                    "-bl:own.binlog", "-t:Extra", "--tl:off", "/clp:ErrorsOnly", "--no-logo",
                    "-flp:logfile=own.log")
    left = processes_in(lanes.folder)
    for pid in left:
        os.kill(pid, signal.SIGTERM)
    [suite] = run.expect(0).summary["suites"]
    assert suite["path"] == str(lanes.folder / f"art/bin/Own/debug_linux-{ARCH}/Own.dll")
    assert all((lanes.folder / name).exists() for name in ("own.binlog", "own.log", "extra"))
    assert ["VBCSCompiler" in line for line in left.values()] == [True]
    assert "Built Own\n" in run.stdout

    lanes.env["TEST_MARK"] = str(lanes.folder / "second")
    lanes.write("more.rsp", "-warnaserror:CS0168 --interactive\n/t:Extra -fl")
    shutil.rmtree(lanes.folder / "art")
    lanes.write("all/dirs.proj", """<Project><Target Name="Restore" /><Target Name="Build" />
        <ItemGroup><ProjectReference Include="../Own.csproj" /></ItemGroup></Project>""")
    failed = lanes.run("--solution", ".", "--disable-build-servers", "@more.rsp",
                       SharedCompilationId=os.environ["SharedCompilationId"]).expect(4)
    assert "error CS0168" in failed.stderr and (lanes.folder / "msbuild.log").exists()
    assert (lanes.folder / "extra").read_text() == "true\n"
    assert processes_in(lanes.folder / "second") == {}
    lanes.write("Own.cs", "class")
    assert "error CS" in lanes.run("all/dirs.proj", "-nr:false").expect(4).stderr
    assert processes_in(lanes.folder / "second") == {}
    assert " out/Own.dll is missing" in lanes.run("-o", "out", "--no-build").expect(4).stderr


@pytest.mark.parametrize(("flags", "said"), [
    (["-r", "win-x64"], "cannot run on this machine"), (["--os", "osx"], "osx-"),
    (["-a", "x86"], "linux-x86"), (["-pp"], "-pp is not supported"), (["-m:0"], "-m: expected"),
    (["--blame-hang-dump-type", "big"], "expected full, mini or none"),
    (["--ansi", "banana"], "expected auto, on or off"),
    (["--crashdump"], "--crashdump is an option for Microsoft.Testing.Platform"),
    (["--no-buidl"], "did you mean --no-build"), (["--filter-clas", "A"], "Testing.Platform"),
])
def test_what_cannot_be_honoured_is_named(lanes: Lanes, flags: list[str], said: str) -> None:
    shell_suite(lanes, "true")
    assert said in lanes.run(*flags).expect(5).stderr


def test_a_traversal_project_leads_to_the_projects_that_it_would_test(lanes: Lanes) -> None:
    def refer(name: str, *references: str) -> None:
        items = "".join(f"<ProjectReference {each} />" for each in references)
        lanes.write(name, f"<Project><ItemGroup>{items}</ItemGroup></Project>")

    refer("dirs.proj", 'Include="*/*.proj"',
          f'Include="{FIXTURES}/cases/Failing/Failing.csproj" Test="false"')
    refer("sub/more.proj", f'Include="{FIXTURES}/puppet/PuppetNunit/PuppetNunit.csproj"',
          'Include="../dirs.proj"')
    listed = json.loads(lanes.run("--no-build", "--list-tests", "--json").expect(0).stdout)
    assert [test["suite"] for test in listed["tests"]] == ["PuppetNunit"] * 24

    refer("dirs.proj", 'Include="a.csproj" AdditionalProperties="A=1"')
    assert "AdditionalProperties" in lanes.run("dirs.proj", "--no-build").expect(5).stderr


def test_modules_and_xunit_s_filters_select_and_an_exit_code_can_be_ignored(lanes: Lanes) -> None:
    lanes.write("global.json", MTP_RUNNER)
    modules = ["--test-modules", "**/bin/**/puppetXunit3M*p;none.dll", "--root-directory",
               FIXTURES / "puppet", "-j", "1"]
    flags = ["--filter-class", "Puppet.C1", "*.C2", "--filter-not-method", "*.C", "--diagnostic",
             "--diagnostic-output-directory", "logs", "--ignore-exit-code", "2;8"]
    run = lanes.run(*modules, *flags, "--output", "Detailed", **act({"C1.A": "fail"})).expect(0)
    assert (run.summary["verdict"], run.summary["passed"]) == ("failed", 3)
    assert "passed  Puppet.C2.B" in run.stdout and list(lanes.folder.glob("logs/*.diag"))

    lanes.run(*modules, "--filter-class", "*.C2").expect(0)
    assert lanes.run(*modules, "--failed").expect(0).names("passed") == ["Puppet.C1.A"]

    lanes.run(*modules, *flags, **act({"C1.A": "exit 3"})).expect(2)
    assert "--never-heard" in lanes.run(*modules, "--never-heard", "of").expect(4).stderr
    assert "nowhere" in lanes.run(*modules, "--ignore-exit-code", "8", "nowhere").expect(5).stderr
    assert "no test assembly" in lanes.run("--test-modules", "*.dll").expect(8).stderr


def test_an_adapter_may_come_from_another_folder(lanes: Lanes) -> None:
    shutil.copytree(puppet().parent, lanes.folder / "bin")
    (lanes.folder / "adapter").mkdir()
    for pattern in ("NUnit3.TestAdapter.*", "nunit.engine*", "testcentric.*"):
        for path in lanes.folder.glob(f"bin/{pattern}"):
            path.rename(lanes.folder / "adapter" / path.name)
    listed = lanes.run(f"bin/{puppet().name}", "--test-adapter-path:adapter", "-t").expect(0)
    assert listed.stdout.count("\n    ") == 24


def test_a_launch_profile_can_be_left_out(lanes: Lanes) -> None:
    lanes.write("global.json", MTP_RUNNER)
    project = case("Profiled").parents[3]
    given = ["--project", project, "--no-build", "--filter", "Reads", "--test-parameter", "Hue=own"]
    for flag, seen in (("--no-launch-profile", ""), ("--no-launch-profile-arguments", "dark red")):
        run = lanes.run(*given, flag, HUE="red").expect(2)
        assert f'"own|{seen}"' in run.result("Reads")["message"]


def test_blame_leaves_dumps_and_diag_a_trace(lanes: Lanes) -> None:
    run = lanes.run(puppet(), *classes(1), "-j", "1", "--blame-crash-dump-type", "mini",
                    "--blame-crash-collect-always", "--blame-hang-timeout", "4s",
                    "--blame-hang-dump-type", "mini", "--diag", "logs/",
                    **act({"C1.A": "failfast", "C1.B": "hang"})).expect(2)
    [crash], hang = run.folder.glob("lane-1/crash-*.dmp"), run.folder / "lane-1/hang.dmp"
    assert crash.read_bytes()[:4] == hang.read_bytes()[:4] == b"\x7fELF"
    assert "HangForever" in run.result("C1.B")["stack"] and "lane-1/hang.dmp" in run.stdout
    assert (lanes.folder / "logs/log.txt").read_text().count("==== PuppetNunit\n") >= 3


@pytest.mark.parametrize("flags", [["--max-parallel-test-modules", "1"], ["-m:1"]])
def test_suites_can_be_made_to_take_turns(lanes: Lanes, flags: list[str]) -> None:
    lanes.write("check.sh", "echo $1 >>turns.log; sleep 0.1; echo $1 >>turns.log")
    lanes.write("lanes.ini", SHARED_FOLDER + "".join(
        f"[suite {name}]\nlist = seq 5\ncommand = sh check.sh {name} {{}}\n" for name in "abc"))
    run = lanes.run("-j", "4", *flags).expect(0)
    turns = (lanes.folder / "turns.log").read_text().split()
    assert sum(before != after for before, after in zip(turns, turns[1:])) == 2
    assert len({result["lane"] for result in run.results if result["suite"] == turns[0]}) > 1


def test_nunit_s_and_xunit_s_formats_and_ctrf_have_every_result(lanes: Lanes) -> None:
    shell_suite(lanes, "echo '<said> ]]>'; [ $1 != bad ]", "'a<&b' bad left over")
    loggers = ["--logger", "nunit", "--report-xunit", "--report-xunit-filename", "{asm}.xml",
               "--report-ctrf", "--report-xunit-junit"]
    run = lanes.run(*loggers, "-j", "1", "--fail-fast").expect(2)

    expected = {result["name"]: result["outcome"] == "passed" for result in run.results}
    nunit = ElementTree.parse(run.folder / "TestResults.xml").getroot()
    xunit = ElementTree.parse(run.folder / "all.xml").getroot()
    ctrf = json.loads((run.folder / "results.ctrf").read_text())["results"]
    assert (run.folder / "results.junit.xml").exists()
    assert len(expected) == 4 and "not_run" in [result["outcome"] for result in run.results]
    assert {each.get("fullname"): each.get("result") == "Passed"
            for each in nunit.findall("test-suite/test-suite/test-case")} == expected
    assert {each.get("name"): each.get("result") == "Pass"
            for each in xunit.findall("assembly/collection/test")} == expected
    assert {each["name"]: each["status"] == "passed" for each in ctrf["tests"]} == expected
    failed = str(list(expected.values()).count(False))
    assert nunit.get("failed") == xunit[0].get("failed") == str(ctrf["summary"]["failed"]) == failed
    assert all("<said> ]]>" in "".join(report.itertext()) for report in (nunit, xunit))

    lanes.shard("1/1", *loggers, "--filter", "left").expect(0)
    merged = lanes("merge", "shards", "--logger", "xunit;LogFilePath=merged.xml").expect(0)
    assert ElementTree.parse(lanes.folder / "merged.xml").getroot()[0].get("total") == "1"
    assert not merged.notices("merge")
