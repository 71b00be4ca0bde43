"""Every framework, on every protocol that it has, against the real `dotnet test`."""

from pathlib import Path
from xml.etree import ElementTree

import pytest
from harness import Lanes, assembly, bodies_run, case, new_trace, read_trace
from quick import is_express, make_quick
from reference import comparable, dotnet_test, read_trx

VSTEST = ["Xunit2Old", "Xunit2", "Xunit3Vstest", "NunitOld", "Nunit", "Mstest3", "Mstest4"]
MTP = ["Xunit3Mtp", "Xunit3Mtp1", "NunitMtp", "Mstest3Mtp", "Mstest4Mtp", "Tunit"]
VARIANTS = VSTEST + MTP
# A newer version on the same protocol stands for each of these in a quick run.
OLDER = ["Xunit2Old", "Mstest3", "Xunit3Mtp1", "Mstest3Mtp"]
WITH_EXPLICIT = [name for name in VARIANTS if name.startswith(("Xunit3", "Nunit", "Tunit"))]
HOOKS = ["class-teardown", "assembly-teardown"]
# MSTest 3 tells of only the first teardown that fails.
TEARDOWNS = [(name, hooks) for name in VARIANTS
             for hooks in (HOOKS if name.startswith("Mstest3") else [" ".join(HOOKS)])]

SETTINGS = """<RunSettings>
  <RunConfiguration>
    <EnvironmentVariables><FIXTURE_GREETING>a &amp; b</FIXTURE_GREETING></EnvironmentVariables>
  </RunConfiguration>
  <TestRunParameters><Parameter name="Greeting" value="hello there" /></TestRunParameters>
</RunSettings>
"""


def conformance(variant: str) -> Path:
    return assembly("conformance", variant)


@pytest.mark.parametrize("variant", VARIANTS)
def test_same_names_and_outcomes_as_dotnet_test(lanes: Lanes, variant: str) -> None:
    theirs, ours = new_trace(lanes.folder, "theirs"), new_trace(lanes.folder, "ours")
    dll = conformance(variant)
    variables = {"FIXTURE_TRACE": str(theirs)}
    expected = dotnet_test(dll, variant in MTP, lanes.folder / "reference", variables, [])

    run = lanes.run(dll, "-j", 2, FIXTURE_TRACE=str(ours)).expect(2)

    assert comparable(read_trx(run.folder / "results.trx")) == comparable(expected)
    assert bodies_run(ours) == bodies_run(theirs)
    assert len({body.lane for body in read_trace(ours)}) > 1
    assert (run.summary["failed"], run.summary["not_run"]) == (1, 0)
    assert run.summary["suites"][0]["protocol"] == ("mtp" if variant in MTP else "vstest")
    cases = list(ElementTree.parse(run.folder / "junit.xml").iter("testcase"))
    assert len(cases) == len(expected) == run.summary["total"]

    failure = run.result("Outcomes.Fails")
    assert "failed on purpose" in failure["message"] and "FailUnlessGreen" in failure["stack"]
    assert "output of the failing test" in failure["output"]
    assert "output of the failing test" in run.stdout and failure["rerun"] in run.stdout
    if not variant.startswith("Xunit2"):
        [attachment] = run.result("Outcomes.Attaches")["attachments"]
        assert (run.folder / attachment).read_text() == "attached by the fixture\n"

    if variant in OLDER:
        return
    make_quick(lanes)
    whole = new_trace(lanes.folder, "whole")
    again = lanes.run(dll, FIXTURE_TRACE=str(whole)).expect(2)
    assert is_express(again) != variant.startswith("Xunit3")  # it has explicit tests
    assert comparable(read_trx(again.folder / "results.trx")) == comparable(expected)
    assert bodies_run(whole) == bodies_run(theirs)


@pytest.mark.parametrize("variant", VARIANTS)
def test_a_filter_and_runsettings_reach_just_their_tests(lanes: Lanes, variant: str) -> None:
    """An explicit test is among them when the filter names it."""
    trace = new_trace(lanes.folder)
    settings = lanes.write("test.runsettings", SETTINGS)
    category = "TestCategory" if variant.startswith("Mstest") else "Category"
    wanted = f"ClassName=Conformance.Foo&{category}!=Fast|FullyQualifiedName~Settings.Reads"
    explicit = ["Conformance.ExplicitMethod.OnRequest"] if variant in WITH_EXPLICIT else []
    wanted += "".join(f"|FullyQualifiedName={name}" for name in explicit)

    run = lanes.run(
        conformance(variant), "-j", 1, "-s", settings, "--filter", wanted, FIXTURE_TRACE=str(trace)
    ).expect(0)

    *others, reads = sorted(bodies_run(trace).elements())
    assert others == [f"{name}()" for name in explicit] + [
        f"Conformance.Foo.{name}" for name in ("PlainToo()", "Row(1,a)", "Row(2,b)")
    ]
    assert "variable=a & b" in reads
    assert "parameter=hello there" in reads or variant.startswith("Xunit")
    assert run.summary["passed"] == 4 + len(explicit) and "the selection left out" in run.stdout


@pytest.mark.parametrize("variant", [name for name in VARIANTS if name.startswith("Nunit")])
def test_a_request_above_nunit_s_limit_runs_just_its_tests(lanes: Lanes, variant: str) -> None:
    trace = new_trace(lanes.folder)
    arguments = [conformance(variant), "-j", 1, "--filter", "ClassName=Conformance.Large"]

    run = lanes.run(*arguments, FIXTURE_LARGE="1", FIXTURE_TRACE=str(trace)).expect(0)

    cases = sorted(f"Conformance.Large.Case({number})" for number in range(1, 2002))
    assert sorted(bodies_run(trace).elements()) == run.names("passed") == cases
    assert [batch["tests"] for batch in run.events("batch_started")] == [len(cases)]


@pytest.mark.parametrize("variant, hooks", TEARDOWNS)
def test_each_failing_teardown_fails_the_run(lanes: Lanes, variant: str, hooks: str) -> None:
    wanted = "FullyQualifiedName~ClassHooks|FullyQualifiedName~CollectionDirect"
    arguments = ["-j", 1, "--filter", wanted, "--allow-unmatched"]

    run = lanes.run(conformance(variant), *arguments, FIXTURE_FAIL=hooks).expect(2)

    failures = [str(result) for result in run.results if result["outcome"] == "failed"]
    for said in (f"{hook} failed on purpose" for hook in hooks.split()):
        assert said in run.stdout and any(said in failure for failure in failures)


@pytest.mark.parametrize("variant", ["Xunit2", "Xunit3Mtp", "Nunit", "Mstest4", "Mstest3Mtp"])
def test_reused_hosts_and_single_methods_lose_no_row(lanes: Lanes, variant: str) -> None:
    whole, split = new_trace(lanes.folder, "whole"), new_trace(lanes.folder, "split")
    wanted = "ClassName~VaryingRows|ClassName~Odd|ClassName~Duplicates|ClassName~Generic"
    arguments = [conformance(variant), "--filter", wanted]

    lanes.run(*arguments, "--split", "assembly", FIXTURE_TRACE=str(whole)).expect(0)
    (lanes.folder / ".lanes" / "history.db").unlink()
    run = lanes.run(
        *arguments, "-j", 2, "--split", "test", "--hosts", "reuse",
        FIXTURE_TRACE=str(split), FIXTURE_REUSE="1",
    ).expect(0)

    assert bodies_run(split) == bodies_run(whole)
    hosts = {(body.lane, body.pid) for body in read_trace(split)}
    assert len(run.events("batch_started")) > len(hosts)


def test_an_older_mstest_names_its_rows_alike_in_every_host(lanes: Lanes) -> None:
    dll = case("OlderMstest")
    run = lanes.run(dll, "-j", 2).expect(0)

    expected = dotnet_test(dll, False, lanes.folder / "peer", {}, [])
    assert sorted(read_trx(run.folder / "results.trx")) == sorted(expected)
    assert {result["lane"] for result in run.results} == {1, 2}
