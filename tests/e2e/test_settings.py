"""A table of settings by framework, each run under the real `dotnet test` and under lanes."""

import json
import re
import shutil
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pytest
from harness import FIXTURES, Finished, Lanes, act, assembly, bodies_run, case, new_trace, puppet
from reference import comparable, dotnet_run, read_trx

SECRET = "hunter2"
OUTCOMES = "FullyQualifiedName~Outcomes."
EXPLICIT = "FullyQualifiedName~ExplicitMethod"
READS = "FullyQualifiedName~Settings.Reads"
FOO = "FullyQualifiedName~Conformance.Foo."
TWO_CLASSES = "FullyQualifiedName~Puppet.C1|FullyQualifiedName~Puppet.C2"
SLOW_FAILURES = act({r"C\d\.[ABC]": "sleep 300", r"C\d\.[A-C]": "fail"})


def runsettings(configuration: str = "", more: str = "") -> str:
    return f"<RunSettings><RunConfiguration>{configuration}</RunConfiguration>{more}</RunSettings>"


def config(**sections: Any) -> dict[str, str | bytes]:
    """A testconfig.json as people save it: with a mark, a comment and a trailing comma."""
    return {"{name}.testconfig.json": f"\ufeff// For CI.\r\n{json.dumps(sections)[:-1]},}}"}


def overlapping(count: int) -> dict[str, str]:
    """The tests of C1 pass only when that many of them run at once in one process."""
    arrived = "$(ls $FIXTURE_TRACE-$PPID-* | wc -l)"
    wait = f"for i in $(seq 300); do [ {arrived} -ge {count} ] && exit; sleep 0.1; done; false"
    return act({r"C1\.[ABC]": f"sh touch $FIXTURE_TRACE-$PPID-$$; {wait}"})


# A test fails when another runs in its process.
ONE_AT_A_TIME = act(
    {r"C1\.[ABC]": "sh mkdir $FIXTURE_TRACE-$PPID && sleep 0.3 && rmdir $FIXTURE_TRACE-$PPID"}
)
GREETING = "<EnvironmentVariables><FIXTURE_GREETING>file</FIXTURE_GREETING></EnvironmentVariables>"
PARAMETER = '<TestRunParameters><Parameter name="Greeting" value="é"/></TestRunParameters>'
METHOD_LEVEL = """<mstestv2>
  <parallelize><workers>3</workers><scope>methodlevel</scope></parallelize>
</mstestv2>"""
BLAME = """<DataCollectionRunSettings><DataCollectors><DataCollector friendlyName="blame">
<Configuration><CollectDumpOnTestSessionHang TestTimeout="2s" HangDumpType="None"/></Configuration>
</DataCollector></DataCollectors></DataCollectionRunSettings>"""


@dataclass
class Row:
    """`suite` is a conformance variant, or a puppet. Files go beside a copy of its assembly, but
    for `s`, which is given as the runsettings, and those that start with `./`."""

    name: str
    suite: str
    is_green: bool
    arguments: list[str] = field(default_factory=list)
    files: dict[str, str | bytes] = field(default_factory=dict)
    env: dict[str, str] = field(default_factory=dict)
    stops: bool = False  # early, so that the two need not get equally far


TABLE = [
    Row("case-encoding-and-old-framework", "Xunit2", False,
        ["--filter", f"{OUTCOMES}|{READS}|({FOO}&TestCategory!=Fast&Name!~Row)",
         "-e", "FIXTURE_GREETING=flag",
         "--", "RunConfiguration.TestCaseFilter=Skipped", "xunit.failskips=true"],
        {"s": '<?xml version="1.0" encoding="utf-16"?>'
              + runsettings(GREETING + "<testcasefilter>Reads</testcasefilter>")}),
    Row("stop-on-fail", "PuppetXunit2", False, env=SLOW_FAILURES, stops=True,
        files={"xunit.runner.json":
               '{"StopOnFail": true, "parallelizeTestCollections": false}'.encode("utf-16")}),
    Row("explicit-on-and-fail-skips", "Xunit3Vstest", False,
        ["--filter", f"{EXPLICIT}|FullyQualifiedName~Outcomes.Skipped",
         "--", "xUnit.Explicit=on", "xUnit.FailSkips=true"]),
    Row("explicit-only", "Xunit3Mtp1", True,
        ["--", "--filter-class", "*.ExplicitMethod", "*.ExplicitClass"],
        config(xUnit={"explicit": "only"})),
    Row("response-file", "Xunit3Mtp", False, ["--", "@ci.rsp"],
        {"./ci.rsp": '# CI\n--filter-class "*.ExplicitMethod" *.Foo\n--explicit on\n'
                     "--filter-not-method *.PlainToo --pre-enumerate-theories off\n"
                     "--minimum-expected-tests 50"}),
    Row("all-in-parallel", "PuppetXunit3Mtp", True, ["--", "--filter-class", "Puppet.C1"],
        {"xunit.runner.json": '{"parallelMode": "all", "maxParallelThreads": 3}'}, overlapping(3)),
    Row("filter-replaces-where", "Nunit", False,
        ["--filter", f"{OUTCOMES}|{READS}|({FOO}&Category!=fast&Name!=PlainToo)",
         "--", "NUnit.Where=method == Reads",
         'TestRunParameters.Parameter(name="Greeting",', 'value="two', 'words")'],
        {"s": runsettings(GREETING, PARAMETER).encode("utf-16")}),
    Row("explicit-mode-none", "Nunit", True,
        ["--filter", f"Name=OnRequest|{READS}", "--", "NUnit.ExplicitMode=None",
         "NUnit.NumberOfTestWorkers=0", "NUnit.RandomSeed=-5"]),
    Row("stop-on-error", "PuppetNunit", False, ["--", "NUnit.StopOnError=true"],
        env=SLOW_FAILURES, stops=True),
    Row("session-timeout", "PuppetNunit", False, ["--", "RunConfiguration.TestSessionTimeout=1500"],
        env=act({r"C\d\.A": "hang"}), stops=True),
    Row("file-wins-over-flag", "NunitMtp", True, ["-e", "FIXTURE_GREETING=flag"],
        {"s": runsettings(GREETING + "<TestSessionTimeout>1</TestSessionTimeout>",
                          PARAMETER + "<NUnit><Where>class =~ /Settings/</Where></NUnit>")}),
    Row("method-level", "PuppetMstest4", True, ["--filter", TWO_CLASSES],
        {"s": runsettings(more=METHOD_LEVEL)}, overlapping(3)),
    Row("parallelization-off", "PuppetMstest4", True, ["--filter", TWO_CLASSES],
        {"s": runsettings("<DisableParallelization>true</DisableParallelization>", METHOD_LEVEL)},
        ONE_AT_A_TIME),
    Row("blame-timeout", "PuppetMstest4", False, ["--filter", "FullyQualifiedName~C1.A"],
        {"s": runsettings(more=BLAME)}, act({"C1.A": "hang"}), stops=True),
    Row("config-sections", "Mstest4Mtp", False, ["-e", "FIXTURE_GREETING=flag"],
        config(CommandLineOptions={"filter": f"{READS}|({FOO}&Category!=Fast)",
                                   "Minimum-Expected-Tests": 6,
                                   "test-parameter": ["Greeting=a=b"]},
               environmentVariables={"FIXTURE_GREETING": 12}, MSTest={"timeout": {"test": 60000}})),
    Row("ignored-minimum", "Mstest4Mtp", True, ["--", "--minimum-expected-tests", "2"],
        env={"TESTINGPLATFORM_EXITCODE_IGNORE": "8;9",
             "TESTINGPLATFORM_EXPERIMENTAL_VSTEST_RUNSETTINGS":
                 runsettings(f"<TestCaseFilter>{READS}</TestCaseFilter>", PARAMETER)}),
    Row("ignored-emptiness", "PuppetMstest4Mtp", True,
        ["--", "--filter", "Nothing", "--ignore-exit-code", "8"]),
    Row("all-skipped", "Mstest4Mtp", True, ["--filter", "Name=Skipped"]),
    Row("all-skipped", "Mstest3Mtp", False, ["--filter", "Name=Skipped"],
        config(commandLineOptions={"ignore-exit-code": 8})),
    Row("maximum-failed", "PuppetMstest4Mtp", False, ["--", "--maximum-failed-tests", "2"],
        env=SLOW_FAILURES, stops=True),
    Row("strict-policy", "Tunit", False,
        ["--treenode-filter", "/*/*/Outcomes/Skipped", "--", "--zero-tests-policy", "strict"]),
    Row("one-at-a-time", "PuppetTunit", True, ["--treenode-filter", "/*/*/C1/*"],
        config(commandLineOptions={"maximum-parallel-tests": 1}), ONE_AT_A_TIME),
    Row("own-timeout", "PuppetTunit", False, ["--", "--timeout", "1s"],
        env={**act({r"C\d\.[ABC]": "sleep 1500"}), "TUNIT_MAX_PARALLEL_TESTS": "1"}, stops=True),
]


def is_mtp(suite: str) -> bool:
    return "Mtp" in suite or "Tunit" in suite


def prepare(lanes: Lanes, row: Row) -> tuple[Path, list[str]]:
    dll = assembly("puppet" if row.suite.startswith("Puppet") else "conformance", row.suite)
    if any(name != "s" and not name.startswith("./") for name in row.files):
        dll = shutil.copytree(dll.parent, lanes.folder / "out") / dll.name
    for name, text in row.files.items():
        is_ours = name == "s" or name.startswith("./")
        path = lanes.folder / name if is_ours else dll.parent / name.format(name=dll.stem)
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return dll, ["--settings", str(lanes.folder / "s")] * ("s" in row.files) + row.arguments


def results_of(run: Finished) -> Counter[tuple[str, str]]:
    """Without the entries by which lanes' TRX says that a suite or the run has failed."""
    results = read_trx(run.folder / "results.trx")
    own = {result["name"] for result in run.results if result.get("failure") == "error"}
    return comparable([result for result in results if result[0] not in {"lanes run", *own}])


def compare(lanes: Lanes, target: Path, row: Row, arguments: list[str]) -> Finished:
    theirs, ours = new_trace(lanes.folder, "theirs"), new_trace(lanes.folder, "ours")
    env = {**row.env, "FIXTURE_TRACE": str(theirs)}
    expected = dotnet_run(target, is_mtp(row.suite), lanes.folder, env, arguments)
    assert (expected.code == 0) == row.is_green and expected.code != 5, expected.output

    run = lanes.run(target, "--no-build", "-j", 2, *arguments, **row.env, FIXTURE_TRACE=str(ours))

    assert run.code in ([0] if row.is_green else [2, 8, 9]), run.stdout + run.stderr
    if row.stops:
        assert bodies_run(theirs).total() < 12 and bodies_run(ours).total() < 12
    else:
        assert results_of(run) == comparable(expected.results)
        assert bodies_run(ours) == bodies_run(theirs)
    return run


@pytest.mark.parametrize("row", TABLE, ids=lambda row: f"{row.suite}-{row.name}")
def test_a_setting_does_what_it_does_under_dotnet_test(lanes: Lanes, row: Row) -> None:
    dll, arguments = prepare(lanes, row)
    compare(lanes, dll, row, arguments)


def test_a_project_its_launch_profile_and_its_attributes_all_count(lanes: Lanes) -> None:
    project = FIXTURES / "cases" / "Profiled" / "Profiled.csproj"
    run = compare(lanes, project, Row("", "Mstest4Mtp", True, env={"HUE": "red"}), [])
    assert run.summary["passed"] == 11


def test_a_host_that_fails_after_its_last_test_fails_the_run(lanes: Lanes) -> None:
    run = compare(lanes, case("ForegroundThread"), Row("", "Xunit3Mtp", False), [])
    assert "Foreground threads were left running" in run.stdout


def test_all_that_a_failing_nunit_test_writes_is_kept(lanes: Lanes) -> None:
    run = lanes.run(case("Failing"), "--filter", "Talker").expect(2)

    assert "clue-error" in run.stdout
    assert "clue-progress" in (run.folder / "lane-1" / "console.log").read_text()


@pytest.mark.parametrize(
    "suite, settings",
    [
        ("Xunit2", runsettings("<TreatNoTestsAsError>true</TreatNoTestsAsError>")),
        ("Mstest4Mtp", runsettings()),
    ],
)
def test_an_empty_suite_fails_a_run_of_several(lanes: Lanes, suite: str, settings: str) -> None:
    arguments = ["-s", lanes.write("s", settings), "--filter", "ClassName=Conformance.FooBar"]
    run = lanes.run(puppet(suite), assembly("conformance", "Mstest4"), *arguments)

    assert run.code in (2, 8, 9) and run.summary["passed"] == 1
    assert f"Puppet{suite}" in run.stdout


def test_an_old_target_framework_version_hides_no_test(lanes: Lanes) -> None:
    """`dotnet test` overrides it for a project."""
    old = runsettings("<TargetFrameworkVersion>Framework45</TargetFrameworkVersion>")
    assert len(lanes.data("list", puppet("Xunit2"), "-s", lanes.write("s", old))["tests"]) == 24


LOGGERS = """<LoggerRunSettings><Loggers>
  <Logger friendlyName="console">
    <Configuration><Verbosity>quiet</Verbosity></Configuration>
  </Logger>
  <Logger uri="logger://Microsoft/TestPlatform/TrxLogger/v1">
    <Configuration><LogFileName>nunit.trx</LogFileName></Configuration>
  </Logger>
  <Logger friendlyName="teamcity" enabled="false"/>
</Loggers></LoggerRunSettings>"""


def test_reports_get_the_names_and_the_folder_that_settings_ask_for(lanes: Lanes) -> None:
    folder = r"<ResultsDirectory>.\out</ResultsDirectory>"
    arguments = ["-s", lanes.write("ci/s", runsettings(folder, LOGGERS)), "--filter", "C1"]
    options = ["--", "--report-trx", "--report-trx-filename", "mstest.trx"]
    lanes.run(puppet("Nunit"), puppet("Mstest4Mtp"), *arguments, *options).expect(0)

    counts = {path.name: len(read_trx(path)) for path in lanes.folder.glob("ci/out/*.trx")}
    assert counts == {"results.trx": 6, "nunit.trx": 3, "mstest.trx": 3}


def test_nunit_s_own_report_has_every_test(lanes: Lanes) -> None:
    lanes.run(puppet(), "-j", 3, "--", f"NUnit.TestOutputXml={lanes.folder}/xml").expect(0)
    assert (lanes.folder / "xml" / "PuppetNunit.xml").read_text().count("<test-case ") == 24


def test_a_hang_leaves_a_dump_by_the_name_that_was_asked_for(lanes: Lanes) -> None:
    host = lanes.folder / "host"
    lanes.run(puppet("Mstest4Mtp"), "-j", 1, "--filter", "C1.A", "--hangdump",
              "--hangdump-timeout", "3s", "--hangdump-type", "Mini",
              "--hangdump-filename", "stuck_{pid}_{time}",
              **act({"C1.A": f"sh printf $PPID >{host}; sleep 999"})).expect(2)
    [dump] = (lanes.folder / "TestResults").glob("lane-1/*.dmp")
    assert re.fullmatch(rf"stuck_{host.read_text()}_\d{{10}}\.dmp", dump.name)
    assert dump.stat().st_size > 0


def test_a_crash_leaves_the_dump_that_was_asked_for(lanes: Lanes) -> None:
    arguments = ["-j", 1, "--filter", "C1.A", "--crashdump", "--crashdump-type", "Mini"]
    run = lanes.run(puppet("Mstest4Mtp"), *arguments, **act({"C1.A": "failfast"})).expect(2)

    assert list(run.folder.glob("lane-1/crash-*.dmp"))


COLLECTOR = BLAME.replace('"blame"', '"Tracer"')
REFUSED = [
    ("teamcity", Row("", "PuppetNunit", False, files={
        "s": runsettings(more=LOGGERS.replace('"false"', '"true"'))})),
    ("Tracer", Row("", "PuppetNunit", False, files={"s": runsettings(more=COLLECTOR)})),
    ("TargetPlatform", Row("", "PuppetNunit", False, [
        "--", "RunConfiguration.TargetPlatform=x86"])),
    ("DotNetHostPath", Row("", "PuppetNunit", False, ["--", "RunConfiguration.DotNetHostPath=/x"])),
    ("xunit.runner.visualstudio", Row("", "PuppetNunit", False, [
        "--", f"RunConfiguration.TestAdaptersPaths={puppet('Xunit2').parent.parent}"])),
    ("--test-parameter", Row("", "PuppetNunit", False, [
        "--", "A.B=1", "--test-parameter", f"k={SECRET}"])),
    ("word 1", Row("", "PuppetNunit", False, ["--", f"TestRunParameters.Password={SECRET}"])),
    ("line 1", Row("", "PuppetNunit", False, files={"s": f"<RunSettings><A>x&{SECRET};</A>"})),
    ("line 1", Row("", "PuppetMstest4Mtp", False, files={
        "{name}.testconfig.json": f'{{"environmentVariables": {{"KEY" "{SECRET}"}}}}'})),
    ("response file", Row("", "PuppetMstest4Mtp", False, ["--", "--culture", f"@{SECRET}"])),
    ("--retry-failed-tests", Row("", "PuppetMstest4Mtp", False, ["--", "--retry-failed-tests=2"])),
    ("--report-md", Row("", "PuppetMstest4Mtp", False, ["--", "--report-md"])),
    ("EXITCODE_IGNORE", Row("", "PuppetTunit", False, env={
        "TESTINGPLATFORM_EXITCODE_IGNORE": "7"})),
    ("commandLineOptions__timeout", Row("", "PuppetTunit", False, env={
        "commandLineOptions__timeout": SECRET})),
]


@pytest.mark.parametrize("named, row", REFUSED, ids=[named for named, _ in REFUSED])
def test_what_cannot_be_honoured_is_refused_by_name(lanes: Lanes, named: str, row: Row) -> None:
    dll, arguments = prepare(lanes, row)
    run = lanes.run(dll, *arguments, **row.env).expect(5)

    assert named in run.stdout + run.stderr and SECRET not in run.stdout + run.stderr


def test_a_host_that_refuses_its_arguments_shows_no_value(lanes: Lanes) -> None:
    lanes.write("ci.rsp", f"--unknown {SECRET}-a --test-parameter Key={SECRET}-b")
    run = lanes.run(puppet("Mstest4Mtp"), "-j", 1, "--", "@ci.rsp").expect(4)

    written = "".join(path.read_text() for path in run.folder.rglob("*") if path.is_file())
    assert "--unknown" in run.stdout + run.stderr
    assert SECRET not in run.stdout + run.stderr + written
