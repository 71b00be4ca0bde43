"""What a project, -p: and the environment say about its tests, under `dotnet test` and lanes."""

import json
import shutil
import subprocess
from dataclasses import dataclass, field
from pathlib import Path

import pytest
from fixture_build import use_precompiled
from harness import FIXTURES, Finished, Gate, Lanes, processes_in, wait_until, write_project
from reference import read_trx

# One worker runs them all, so that `tree` is built once.
pytestmark = [pytest.mark.xdist_group("tree"), pytest.mark.long]

PRODUCT = """public static class Cart {
    public static int First() => 1;
    public static int Second() => 2;
    public static int Third() => 3;
    public static int Unused() => 4;
}"""

TESTS = """public class A {
    [Fact(DisplayName = "red,green")] public void First() => Cart.First();
    [Fact(Skip = "later")] public void Skipped() { }
}
public class B { [Fact] public void Second() => Cart.Second(); }
public class C {
    [Fact] public void Third() {
        Cart.Third();
        string Variable(string name) => Environment.GetEnvironmentVariable(name) ?? "";
        File.AppendAllText(Variable("DIARY"), $"test {Variable("HUE")}\\n");
        if (Variable("TROUBLE") == "thread")
            new Thread(() => Thread.Sleep(-1)) { IsBackground = false }.Start();
        Thread.Sleep(Variable("TROUBLE") == "hang" ? -1 : 0);
        Assert.NotEqual("fail", Variable("TROUBLE"));
    }
}"""

# Its targets are in a file that only -p:Own=true imports.
OLDER = """<Import Project="own.targets" Condition="'$(Own)' == 'true'" />
<ItemGroup><PackageReference Include="coverlet.msbuild" Version="6.0.2" /></ItemGroup>"""

OWN_TARGETS = """<Project>
  <Target Name="Prepare" BeforeTargets="VSTest">
    <Exec Command="echo before $(TargetFramework) >>$DIARY; $(Prepare)" />
    <PropertyGroup>
      <VSTestTestCaseFilter>FullyQualifiedName!~Second</VSTestTestCaseFilter>
      <Prepared>prepared</Prepared>
    </PropertyGroup>
    <Message Text="$([System.Environment]::SetEnvironmentVariable('HUE', 'red'))" />
  </Target>
  <Target Name="Again" AfterTargets="VSTest" Condition="'$(Twice)' == 'true'">
    <MSBuild Projects="$(MSBuildProjectFullPath)" Targets="VSTest" Properties="Twice=no" />
  </Target>
  <Target Name="Check" AfterTargets="VSTest">
    <Error Text="no report" Condition="!Exists('TestResults/own.trx')" />
    <Exec Command="echo after $(TargetFramework) $(Prepared) >>$DIARY" />
    <Error Text="the tests leaked $(Leak)" Condition="'$(Leak)' != ''" />
  </Target>
</Project>"""

NEWER = """<PropertyGroup><OutputType>Exe</OutputType></PropertyGroup><ItemGroup>
<PackageReference Include="xunit.v3" Version="3.2.2" />
<PackageReference Include="xunit.runner.visualstudio" Version="3.1.5" />
<PackageReference Include="Microsoft.NET.Test.Sdk" Version="18.12.0" />
<PackageReference Include="coverlet.collector" Version="6.0.4" />
<Using Include="Xunit" /></ItemGroup>
<Target Name="Prepare" BeforeTargets="ComputeRunArguments">
  <Exec Command="echo before >>$DIARY" />
</Target>"""


@pytest.fixture(scope="module")
def tree(tmp_path_factory: pytest.TempPathFactory) -> Path:
    """The same tests on xUnit 2 with coverlet.msbuild, and on xUnit v3 for either protocol."""
    user = Lanes(tmp_path_factory.mktemp("projects"))
    variant = FIXTURES / "conformance" / "variants" / "Xunit2.props"
    user.write("Directory.Build.props", """<Project><PropertyGroup>
        <TargetFramework Condition="'$(TargetFrameworks)' == ''">net10.0</TargetFramework>
        <ImplicitUsings>enable</ImplicitUsings>
        <NuGetAudit>false</NuGetAudit><RunAnalyzers>false</RunAnalyzers>
        <VSTestLogger Condition="'$(VSTestLogger)' == ''">trx%3BLogFileName=own.trx</VSTestLogger>
        </PropertyGroup></Project>""")
    user.write("Product/Product.csproj", '<Project Sdk="Microsoft.NET.Sdk" />')
    user.write("Product/Cart.cs", PRODUCT)
    for name, body in (("Older", f'<Import Project="{variant}" />{OLDER}'), ("Newer", NEWER)):
        user.write(f"{name}/{name}.csproj", f"""<Project Sdk="Microsoft.NET.Sdk">{body}
            <ItemGroup><ProjectReference Include="../Product/Product.csproj" /></ItemGroup>
            </Project>""")
        user.write(f"{name}/Tests.cs", TESTS)
    user.write("Older/own.targets", OWN_TARGETS)
    user.write("skips.runsettings", "<RunSettings><xUnit><FailSkips>true</FailSkips></xUnit>"
               "</RunSettings>")
    user.write("mtp/global.json", json.dumps({"test": {"runner": "Microsoft.Testing.Platform"}}))
    user("list", "Older", "Newer").expect(0)
    use_precompiled(user.folder.glob("*/bin/*/*/*.dll"))
    return user.folder


@pytest.fixture
def user(lanes: Lanes, tree: Path) -> Lanes:
    lanes.env.update(DIARY=str(lanes.folder / "diary"), MSBUILDENABLEALLPROPERTYFUNCTIONS="1",
                     TEST_MARK=str(tree))
    lanes.folder = tree
    return lanes


@dataclass
class Row:
    arguments: list[str]
    is_green: bool
    env: dict[str, str] = field(default_factory=dict)
    report: str | None = "TestResults/own.trx"
    left: str = ""  # a pattern for a file that the run leaves in the project


OWN = ["Older", "-p:Own=true"]
OUTER = [*OWN, "-p:TargetFrameworks=net10.0"]
COVERED = ["Older", "/p:CollectCoverage=true", "/p:ThresholdType=line"]
ROWS = {
    "variables as properties": Row(
        ["Older", "-e", "VSTestTestCaseFilter=DisplayName!~Third",
         "--logger", "trx;LogFileName=f.trx"],
        True, {"VSTestResultsDirectory": "out", "TROUBLE": "fail"}, "out/f.trx"),
    "targets, with an outer build": Row(OUTER, True),
    "a target fails": Row([*OWN, "-p:Leak=much"], False),
    "no targets after a failure": Row(OUTER, False, {"TROUBLE": "fail"}),
    "threshold met": Row([*COVERED, "/p:Threshold=75", "/p:CoverletOutputFormat=opencover"], True,
                         left="coverage.opencover.xml"),
    "threshold missed, with an escaped filter": Row(
        [*COVERED, "/p:Threshold=51", "--filter", "DisplayName!~red%2Cgreen"], False,
        left="coverage.json"),
    "xUnit v3 under VSTest": Row(
        ["Newer", "-p:VSTestCollect=XPlat Code Coverage", "-p:VSTestResultsDirectory=out",
         "-p:VSTestCLIRunSettings=RunConfiguration.EnvironmentVariables.HUE=green"], False,
        {"RunSettingsFilePath": "../skips.runsettings"}, "out/own.trx", "out/*/*.cobertura.xml"),
    "MTP below VSTest": Row(
        ["Newer", "-p:TestingPlatformDotnetTestSupport=true", "-p:VSTestTestCaseFilter=Second",
         "-p:TestingPlatformCommandLineArguments=--fail-skips on"], False, report=None),
}


def observe(user: Lanes, row: Row) -> object:
    """What a run has left behind, which is then cleared away."""
    project, diary = user.folder / row.arguments[0], Path(user.env["DIARY"])
    results = read_trx(project / row.report) if row.report else []
    seen = (sorted(result for result in results if result[0] != "lanes run"),
            diary.read_text() if diary.exists() else "")
    for path in list(project.glob(row.left)) or [project / "missing"] if row.left else []:
        path.unlink()
    diary.unlink(missing_ok=True)
    for name in ("TestResults", "out"):
        shutil.rmtree(project / name, ignore_errors=True)
    return seen


def dotnet_test(user: Lanes, arguments: list[str], env: dict[str, str]) -> int:
    command = ["dotnet", "test", *arguments, "--no-build"]
    return subprocess.run(command, cwd=user.folder, env={**user.env, **env}, check=False).returncode


def product_bytes(user: Lanes) -> bytes:
    return (user.folder / "Older/bin/Debug/net10.0/Product.dll").read_bytes()


@pytest.mark.parametrize("row", ROWS.values(), ids=ROWS.keys())
def test_a_setting_does_what_it_does_under_dotnet_test(user: Lanes, row: Row) -> None:
    assert (dotnet_test(user, row.arguments, row.env) == 0) == row.is_green
    theirs, before = observe(user, row), product_bytes(user)
    run = user.run(*row.arguments, "--no-build", "-j", "2", **row.env)

    run.expect(0 if row.is_green else 2)
    assert observe(user, row) == theirs and product_bytes(user) == before
    has_targets = bool({"-p:Own=true", "/p:CollectCoverage=true"} & set(row.arguments))
    assert ("Running the targets" in run.stdout) == has_targets


def test_the_mtp_runner_takes_run_arguments_and_no_vstest_property(user: Lanes) -> None:
    user.folder /= "mtp"
    row = Row(["../Newer", "-p:StartArguments=--fail-skips on", "-p:VSTestTestCaseFilter=Second"],
              False, report=None)
    assert dotnet_test(user, ["--project", *row.arguments], {}) == 2
    theirs = observe(user, row)
    for _ in ("read", "not from the cache"):
        run = user.run(*row.arguments, "--no-build", "-j", "1").expect(2)
        assert observe(user, row) == theirs and run.names("failed") == ["A.Skipped"]


def everything_said(run: Finished) -> str:
    return run.stdout + run.stderr + json.dumps(run.log)


def test_a_failed_target_is_quoted_without_the_values_of_properties(user: Lanes) -> None:
    run = user.run(*OWN, "--no-build", "-p:Prepare=exit 7 # opensesame").expect(4)
    assert "before its tests" in run.stderr and "exited with code 7" in run.stderr
    assert "opensesame" not in everything_said(run) and not run.results
    assert "sesame" not in everything_said(user.run("Older", "-p:Password=open;sesame").expect(5))


def test_a_target_that_runs_the_tests_again_fails_by_name(user: Lanes) -> None:
    run = user.run(*OWN, "--no-build", "-j", "1", "-p:Twice=true").expect(2)
    assert "runs VSTest a second time" in run.result("(targets)")["message"]


@pytest.mark.parametrize(("arguments", "said"), [
    (["-p:VSTestLogger=teamcity"], "VSTestLogger"),
    ([*COVERED[1:], "/p:Threshold=50", "--shard", "1/2"], "Threshold is about all of the tests"),
])
def test_what_cannot_be_honoured_is_refused(user: Lanes, arguments: list[str], said: str) -> None:
    assert said in user.run("Older", "--no-build", *arguments).expect(5).stderr


def test_the_hang_timeout_of_a_project_limits_a_test(user: Lanes) -> None:
    run = user.run("Older", "--no-build", "--filter", "Third", TROUBLE="hang",
                   VSTestBlameHang="true", VSTestBlameHangTimeout="4sec",
                   VSTestBlameHangDumpType="none", VSTestDiag="diag.log").expect(2)
    assert run.result("Third")["failure"] == "timeout" and not list(run.folder.rglob("*.dmp"))
    assert "TpTrace" in (user.folder / "Older" / "diag.log").read_text()


def test_shards_that_coverlet_msbuild_has_rewritten_still_merge(user: Lanes) -> None:
    for shard in ("1/2", "2/2"):
        user.shard(shard, *COVERED, "--no-build", "-j", "1", TROUBLE="thread").expect(0)
    assert user("merge", "shards").expect(0).summary["passed"] == 3


def test_a_kill_leaves_no_target_running_and_no_assembly_rewritten(user: Lanes) -> None:
    before, diary = product_bytes(user), Path(user.env["DIARY"])
    server = Gate(diary.parent).command
    process = user.start("run", *OWN, "--no-build", "/p:CollectCoverage=true", TROUBLE="hang",
                         Prepare=f"({server}) >/dev/null 2>&1 &")
    wait_until(lambda: diary.exists() and "test" in diary.read_text() or process.poll() is not None,
               "the test")
    assert product_bytes(user) != before
    process.kill()
    wait_until(lambda: not processes_in(user.folder), "the targets to end")
    assert product_bytes(user) == before


def test_dotnet_may_be_a_shim_that_goes_by_its_name(user: Lanes, tmp_path: Path) -> None:
    manager = tmp_path / "manager"
    manager.write_text(f'#!/bin/sh\n[ "${{0##*/}}" = dotnet ] && HUE=blue exec '
                       f'{shutil.which("dotnet")} "$@"\n')
    manager.chmod(0o755)
    (tmp_path / "dotnet").symlink_to(manager)
    user.run("Older", "--no-build", "-j", "1", PATH=f"{tmp_path}:{user.env['PATH']}").expect(0)
    assert Path(user.env["DIARY"]).read_text() == "test blue\n"


def test_an_application_that_is_not_called_a_test_project_runs_between_its_targets(
    lanes: Lanes
) -> None:
    """The VSTest target passes over it, which does not mean that a target of its own has run it."""
    write_project(lanes, "Xunit3Mtp1", """public class T {
        [Fact] void A() => Assert.True(File.Exists(AppContext.BaseDirectory + "made")); }""")
    lanes.write("Directory.Build.targets", """<Project>
        <Target Name="Make" BeforeTargets="VSTest">
          <Touch Files="$(OutDir)made" AlwaysCreate="true" /></Target>
        <Target Name="Gate" AfterTargets="VSTest"><Error Text="the gate is shut" /></Target>
        </Project>""")
    run = lanes.run().expect(2)
    assert run.names("passed") == ["T.A"] and "the gate is shut" in run.stdout


def test_targets_that_the_platform_does_not_allow_are_named(lanes: Lanes) -> None:
    write_project(lanes, "Xunit3Mtp", "public class T { [Fact] public void A() { } }")
    lanes.write("Directory.Build.targets",
                '<Project><Target Name="Before" BeforeTargets="VSTest" /></Project>')
    run = lanes.run().expect(0)
    assert "Not run: the targets of Own.csproj around VSTest" in run.stdout + run.stderr
