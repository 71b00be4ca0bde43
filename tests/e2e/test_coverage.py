"""Coverage, against that of a serial `dotnet test`."""

import hashlib
import json
import re
import shutil
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import pytest
from harness import (FIXTURES, WITHOUT_NAMESPACES, Finished, Lanes, assembly, processes_in,
                     puppet, wait_until)

COLLECT = ["--collect", "XPlat Code Coverage"]
EVERY_FORMAT = ["--collect", "XPlat Code Coverage;Format=cobertura,opencover,lcov,json"]
FLAGS = {"Nunit": COLLECT, "Xunit2": EVERY_FORMAT, "Mstest4Mtp": ["--coverlet"],
         "Tunit": ["--coverage"]}
SOURCE = FIXTURES / "coverage" / "Product" / "Prices.cs"
REPORT = "coverage.cobertura.xml"

# By line of the product: whether it ran, and "(1/2)" for its branches.
Lines = dict[int, tuple[bool, str]]


def covered(variant: str) -> Path:
    return assembly("coverage", f"Covered{variant}")


def line_of(text: str) -> int:
    [number] = [n for n, line in enumerate(SOURCE.read_text().splitlines(), 1) if text in line]
    return number


def read_lines(report: Path) -> Lines:
    root = ElementTree.parse(report).getroot()
    base = Path(root.findtext("sources/source") or "/")
    return {
        int(line.attrib["number"]):
        (int(line.attrib["hits"]) > 0, line.get("condition-coverage", "").partition(" ")[2])
        for each in root.iter("class") if base / each.attrib["filename"] == SOURCE
        for line in each.findall("lines/line")
    }


def only_lines(lines: Lines) -> dict[int, bool]:
    return {number: ran for number, (ran, _) in lines.items()}


def hashes(folder: Path) -> dict[Path, bytes]:
    return {path: hashlib.md5(path.read_bytes()).digest() for path in folder.glob("Product.*")}


def own_copy(lanes: Lanes, variant: str) -> Path:
    """For whatever writes in or beside the output folder, which other tests are using."""
    project = covered(variant).parents[3]
    shutil.copytree(covered(variant).parent, lanes.folder / "copy" / "bin")
    shutil.copytree(project / "obj", lanes.folder / "copy" / "obj")
    return lanes.folder / "copy" / "bin" / covered(variant).name


def reference(lanes: Lanes, variant: str) -> Lines:
    dll, results = own_copy(lanes, variant), lanes.folder / "reference"
    if FLAGS[variant][0] == "--collect":
        assets = json.loads((dll.parents[1] / "obj" / "project.assets.json").read_text())
        [(package, files)] = [(name, entry["build"]) for name, entry
                              in assets["targets"]["net10.0"].items() if "coverlet" in name]
        adapters = Path(next(iter(assets["packageFolders"])), package, next(iter(files))).parent
        command = ["test", dll, *FLAGS[variant], "--test-adapter-path", adapters]
    else:
        command = [dll, *FLAGS[variant], f"{FLAGS[variant][0]}-output-format", "cobertura"]
    subprocess.run(["dotnet", *command, "--results-directory", results], check=True, env=lanes.env)
    [report] = results.rglob("*cobertura*xml")
    return read_lines(report)


def other_formats(folder: Path) -> object:
    """What the readers of lcov, OpenCover and coverlet's JSON take from each, less the counts."""
    lcov = (folder / "coverage.info").read_text()
    opencover = ElementTree.parse(folder / "coverage.opencover.xml").getroot()
    points = sorted((point.tag, point.get("sl"), point.get("offset"), point.get("vc") != "0")
                    for point in opencover.iter()
                    if point.tag in ("SequencePoint", "BranchPoint"))
    own = re.sub(r'("(?:Hits|\d+)": )[1-9]\d*', r"\g<1>1", (folder / "coverage.json").read_text())
    return (sorted(re.findall(r"^(SF:.*|DA:\d+,0?|(?:L|BR)[FH]:\d+)", lcov, re.M)), points,
            [each.get("fullPath") for each in opencover.iter("File")], json.loads(own))


@pytest.mark.parametrize("variant", FLAGS)
def test_four_lanes_cover_what_one_process_does(lanes: Lanes, variant: str) -> None:
    before = hashes(covered(variant).parent)
    run = lanes.run(covered(variant), "-j", "4", *FLAGS[variant]).expect(0)
    ours, theirs = read_lines(run.folder / REPORT), reference(lanes, variant)

    assert len({result["lane"] for result in run.results}) > 1
    assert ours[line_of("[0, 1]")][0] and not ours[line_of("return 10;")][0]
    assert only_lines(ours) == only_lines(theirs)
    if variant != "Tunit":
        assert ours == theirs and ours[line_of("? 9 : 3")] == (True, "(2/2)")
        assert not run.summary["coverage"]["at_least"]
    if variant == "Xunit2":
        assert other_formats(run.folder) == other_formats(*(lanes.folder / "reference").iterdir())
    assert (run.folder / "coverage.coverage").exists() == (variant == "Tunit")
    assert hashes(covered(variant).parent) == before
    assert [path.name for path in run.folder.rglob("*") if "cobertura" in path.name] == [REPORT]
    assert not list(run.folder.rglob("Product.*")) and not run.notices("coverage")


def assert_report_generator_agrees(lanes: Lanes, run: Finished) -> None:
    reader = (assembly("coverage", "Reader").parent / "location").read_text().strip()
    subprocess.run(["dotnet", reader, f"-reports:{run.folder / REPORT}",
                    "-reporttypes:JsonSummary", f"-targetdir:{lanes.folder}"], check=True)
    theirs = json.loads((lanes.folder / "Summary.json").read_text())["summary"]
    ours = run.summary["coverage"]
    same = {"lines": "coverablelines", "covered_lines": "coveredlines",
            "branches": "totalbranches", "covered_branches": "coveredbranches"}
    assert [ours[key] for key in same] == [theirs[key] for key in same.values()]


def test_two_tools_on_one_assembly_count_each_line_once(lanes: Lanes) -> None:
    for variant, chosen in (("Nunit", "Ships"), ("Tunit", "Name!~Ships")):
        lanes.run(covered(variant), "-j", "1", *COLLECT, "--filter", chosen,
                  "--results-directory", f"in/{variant}").expect(0)
    first, second = (read_lines(lanes.folder / "in" / name / REPORT) for name in ("Nunit", "Tunit"))
    merged = lanes("merge", "in").expect(0)
    lines = only_lines(read_lines(merged.folder / REPORT))
    assert lines == {n: ran or second.get(n, (False,))[0] for n, (ran, _) in first.items()}
    assert lines[line_of("return 19;")] and not first[line_of("return 19;")][0]
    assert merged.summary["coverage"]["lines"] == len(lines)
    assert_report_generator_agrees(lanes, merged)


@pytest.mark.parametrize("variant", ["Nunit", "Mstest4Mtp"])
def test_a_filter_after_two_dashes_reaches_coverlet(lanes: Lanes, variant: str) -> None:
    setting = "DataCollectionRunSettings.DataCollectors.DataCollector.Configuration.Exclude"
    run = lanes.run(covered(variant), "-j", "1", *COLLECT, "--",
                    f"{setting}=[Product]Product.Prices").expect(0)
    lines = read_lines(run.folder / REPORT)
    assert lines[line_of("return 19;")][0] and line_of("? 9 : 3") not in lines
    assert run.summary["coverage"]["lines"] == len(lines) and "warning" not in run.stdout


def test_shards_merge_into_a_file_that_report_generator_reads(lanes: Lanes) -> None:
    for shard in ("1/2", "2/2"):
        lanes.shard(shard, covered("Nunit"), "-j", "1", *COLLECT, "--filter", "Ships").expect(0)
    branching = line_of("? 9 : 3")
    assert read_lines(lanes.folder / "shards/coverage-1of2.cobertura.xml")[branching][1] == "(1/2)"
    merged = lanes("merge", *sorted((lanes.folder / "shards").iterdir())).expect(0)
    assert read_lines(merged.folder / REPORT)[branching] == (True, "(2/2)")
    assert_report_generator_agrees(lanes, merged)

    (lanes.folder / "shards/coverage-1of2.cobertura.xml").unlink()
    assert "the coverage of shard 1/2" in lanes("merge", "shards").expect(9).summary["reason"]
    (lanes.folder / "shards/coverage-2of2.cobertura.xml").unlink()
    without = lanes("merge", "shards").expect(0)
    assert "the merge has none" in without.stdout and not (without.folder / REPORT).exists()


@pytest.mark.parametrize("variant", ["Nunit", "Mstest4Mtp"])
def test_a_lost_report_is_an_error_and_spoils_no_later_host(lanes: Lanes, variant: str) -> None:
    chosen = ["--filter", "Troubled|Unrelated"]
    run = lanes.run(covered(variant), "-j", "1", "--split", "assembly", *FLAGS[variant], *chosen,
                    TROUBLE="crash").expect(2)
    errors = [result for result in run.results if result["name"].endswith("(coverage)")]
    assert errors and all("before it wrote down" in error["message"] for error in errors)
    assert run.result("TouchesNoProductCode")["outcome"] == "passed"
    assert read_lines(run.folder / REPORT)[line_of("? 9 : 3")] == (False, "(0/2)")
    assert "the coverage figure is too low" in run.stdout


def test_a_host_that_cannot_exit_keeps_its_coverage_and_settings_apply(lanes: Lanes) -> None:
    lanes.write("c.runsettings", """<RunSettings><DataCollectionRunSettings><DataCollectors>
        <DataCollector friendlyName="XPlat code coverage"><Configuration>
          <Format>cobertura</Format><Exclude>[Product]Product.Prices</Exclude>
        </Configuration></DataCollector>
        </DataCollectors></DataCollectionRunSettings></RunSettings>""")
    run = lanes.run(covered("Nunit"), "-j", "1", "-s", "c.runsettings",
                    "--coverage-output", "c.xml", TROUBLE="thread").expect(0)
    lines = read_lines(run.folder / "c.xml")
    assert lines[line_of("return 19;")][0] and line_of("? 9 : 3") not in lines
    assert "100.0% of" in run.stdout


@pytest.mark.parametrize("prefix", [[], WITHOUT_NAMESPACES], ids=["isolated", "not isolated"])
def test_a_kill_leaves_the_binaries_as_they_were(lanes: Lanes, prefix: list[str]) -> None:
    dll, gate = own_copy(lanes, "Nunit"), lanes.folder / "reached"
    before = hashes(dll.parent)
    lanes.prefix = prefix
    process = lanes.start("run", dll, "-j", "1", *COLLECT, "--filter", "Troubled",
                          TROUBLE=str(gate))
    wait_until(lambda: gate.exists() and gate.read_text() or process.poll() is not None, "the test")
    assert hashes(dll.parent) == before
    assert Path(gate.read_text()).parent == dll.parents[1]
    process.kill()
    wait_until(lambda: not processes_in(lanes.folder), "the lanes to end")
    assert hashes(dll.parent) == before
    assert sorted(path.name for path in dll.parents[1].iterdir()) == ["bin", "obj"]


def test_without_namespaces_a_copy_stands_in(lanes: Lanes) -> None:
    dll = own_copy(lanes, "Xunit2")
    lanes.prefix = WITHOUT_NAMESPACES
    run = lanes.run(dll, "-j", "2", *COLLECT).expect(0)
    lines = read_lines(run.folder / REPORT)
    assert lines[line_of("? 9 : 3")] == (True, "(2/2)") and lines[line_of("[0, 1]")][0]
    assert "from a copy of its folder" in run.stdout


def test_the_guard_stays_armed(lanes: Lanes) -> None:
    dll, gate = own_copy(lanes, "Nunit"), lanes.folder / "reached"
    process = lanes.start("run", dll, "-j", "1", *COLLECT, "--filter", "Troubled",
                          TROUBLE=str(gate))
    wait_until(lambda: gate.exists() or process.poll() is not None, "the test")
    with (dll.parent / "Product.dll").open("ab") as file:
        file.write(b"\0")
    run = lanes.finish(process).expect(20)
    assert not (run.folder / REPORT).exists()


@pytest.mark.parametrize(("flags", "code", "said"), [
    (["--collect", "Video"], 5, 'cannot run the collector "Video"'),
    (["--collect:XPlat Code Coverage;Format=jacoco"], 5, "jacoco is no format"),
    (["--coverage", "--coverage-output-format", "html"], 5, "html is no format"),
    (["--collect", "XPlat Code Coverage;IncludeDirectory=/opt"], 5, "not private to a lane"),
    (["--collect", "XPlat Code Coverage;Exlude=[A]*"], 5, "such as Exclude"),
    (["--coverage", "--coverage-settings", "absent.xml"], 5, "cannot read absent.xml"),
    (["--coverlet", "--coverlet-exclude-assemblies-without-sources", "x"], 5, "MissingAll"),
    (COLLECT, 4, "coverlet.collector is not beside it"),
])
def test_what_cannot_be_collected_is_refused(
    lanes: Lanes, flags: list[str], code: int, said: str
) -> None:
    assert said in lanes.run(puppet(), *flags).expect(code).stderr


def microsofts_lines(report: Path) -> dict[int, bool]:
    root = ElementTree.parse(report).getroot()
    [module] = root.findall("modules/module[@name='Product.dll']")
    ranges = sorted(module.iter("range"), key=lambda each: each.attrib["covered"] != "no")
    return {int(each.attrib["start_line"]): each.attrib["covered"] != "no" for each in ranges}


def test_microsoft_s_collector_runs_beside_coverlet_and_adds_up_its_own_format(
    lanes: Lanes,
) -> None:
    lanes.write("c.runsettings", """<RunSettings><DataCollectionRunSettings><DataCollectors>
        <DataCollector friendlyName="Code Coverage"><Configuration><Format>Xml</Format>
        </Configuration></DataCollector></DataCollectors>
        </DataCollectionRunSettings></RunSettings>""")
    run = lanes.run(covered("Xunit2"), "-j", "2", "-s", "c.runsettings",
                    "--collect", f"{COLLECT[1]};Format=teamcity").expect(0)

    lines = microsofts_lines(run.folder / "coverage.xml")
    assert len({result["lane"] for result in run.results}) == 2
    assert lines[line_of("return 19;")] and lines[line_of("? 9 : 3")]
    assert not lines[line_of("return 10;")]
    assert read_lines(run.folder / REPORT)[line_of("? 9 : 3")] == (True, "(2/2)")
    assert f"AbsLTotal' value='{run.summary['coverage']['lines']}']" in run.stdout


def test_a_name_goes_to_the_report_in_microsoft_s_format(lanes: Lanes) -> None:
    run = lanes.run(covered("Tunit"), "-j", "1", "--coverage", "--coverage-output-format", "xml",
                    "--coverage-output", "own.xml").expect(0)
    assert microsofts_lines(run.folder / "own.xml")[line_of("return 19;")]


def test_a_threshold_is_held_against_the_sum_of_all_hosts(lanes: Lanes) -> None:
    dll = own_copy(lanes, "Mstest4Mtp")
    lanes.write("copy/bin/coverlet.mtp.appsettings.json",
                json.dumps({"Coverlet": {"Threshold": 80, "ThresholdType": "method"}}))
    for flags, code in (([], 0), (["--coverlet-threshold-type", "branch"], 2)):
        theirs = subprocess.run(["dotnet", dll, "--coverlet", *flags], env=lanes.env, check=False)
        run = lanes.run(dll, "-j", "2", "--coverlet", *flags).expect(code)
        assert (theirs.returncode == 0) == (code == 0)
    assert "branch coverage is 75.00%" in run.result("(coverage threshold)")["message"]
    assert "only some" in lanes.shard("1/2", dll, "--coverlet").expect(5).stderr


def test_coverlet_s_extension_takes_a_format_and_a_prefix(lanes: Lanes) -> None:
    run = lanes.run(covered("Mstest4Mtp"), "-j", "1", "--coverlet", "--coverlet-output-format",
                    "lcov", "--coverlet-file-prefix", "unit").expect(0)
    [report] = run.folder.glob("unit.*.info")
    assert f"DA:{line_of('return 19;')}," in report.read_text()
