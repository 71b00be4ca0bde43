"""Features of libraries that need a suite's tests in one request."""

import re
import shutil

import pytest
from harness import Lanes, case

SERVERS = re.compile("CI$|APPVEYOR|GO_SERVER|JENKINS|TEAMCITY|TRAVIS|WSL|DOTNET_RUNNING_IN")
HTML = '{"formatters": {"Html": {}}}'


@pytest.fixture(autouse=True)
def on_no_build_server(lanes: Lanes) -> None:
    lanes.env = {name: value for name, value in lanes.env.items() if not SERVERS.match(name)}
    lanes.env.update(REQNROLL_TELEMETRY_ENABLED="0", DiffEngine_Disabled="true")


def test_the_report_and_the_check_see_every_test_which_run_on_the_suite_s_threads(
    lanes: Lanes,
) -> None:
    report = lanes.folder / "stories.ndjson"
    formatter = f"REQNROLL_FORMATTERS_MESSAGE=outputFilePath={report}"
    arguments = ["-j", 4, "-e", formatter, "--", "xUnit.MaxParallelThreads=2"]
    run = lanes.run(case("Once"), *arguments, TEAMCITY_VERSION="1").expect(0)

    assert "a Reqnroll formatter" in run.notices("suite-whole")[0] and run.summary["passed"] == 4
    assert report.read_text().count('{"testCaseFinished"') == 2


@pytest.mark.parametrize(
    "file, variables, units",
    [
        (f"/* a comment */ {HTML}", {}, 1),
        ("{}", {"REQNROLL_FORMATTERS": HTML}, 1),
        ("{}", {"TF_BUILD": "True"}, 1),
        (HTML, {"REQNROLL_FORMATTERS_HTML": "false", "REQNROLL_FORMATTERS_DISABLED": "no"}, 4),
        (HTML, {"REQNROLL_FORMATTERS_DISABLED": "True", "TF_BUILD": "false"}, 4),
    ],
)
def test_a_suite_is_whole_only_while_a_feature_is_on(
    lanes: Lanes, file: str, variables: dict[str, str], units: int
) -> None:
    shutil.copytree(case("Once").parent, lanes.folder / "out")
    lanes.write("out/reqnroll.json", file)
    tests = lanes.data("list", "out/Once.dll", **variables)["tests"]

    assert len({test["unit"] for test in tests}) == units
