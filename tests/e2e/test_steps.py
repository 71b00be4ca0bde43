"""Named steps, and timings.md."""

import re
import subprocess

import pytest
from harness import Lanes, case, shell_suite


@pytest.mark.parametrize("variant", ["Xunit2", "Xunit3Mtp"])
def test_the_helper_s_steps_reach_their_own_test(lanes: Lanes, variant: str) -> None:
    dll = case(f"Steps{variant}")
    # MTP reports no end times, so only tests with a request each are sure of their steps.
    apart = "[run]\nsplit = test\n[service idle]\ncommand = sleep 1000\nscope = unit\n"
    limit = "[timeout short]\nfilter = Stuck\nlimit = 2s\n"
    lanes.write("lanes.ini", limit + (apart if variant == "Xunit3Mtp" else ""))
    run = lanes.run(dll).expect(2)

    steps = [(span["owner"], span["name"]) for span in run.events("span") if span["kind"] == "step"]
    assert sorted(steps) == [
        ("Own.First", "load"),
        ("Own.First", "open project"),
        ("Own.Second", "save"),
        ("Own.Stuck", "log in"),
        ("Own.Stuck", "wait for the dialog"),
    ]
    assert re.search(r"s  open project\n.*s    load\n", run.result("First")["output"])
    assert 'in the step "wait for the dialog"' in run.result("Stuck")["message"]
    if variant == "Xunit3Mtp":
        subprocess.run(["dotnet", dll], cwd=lanes.folder, check=True)


def test_any_language_marks_steps_and_timings_show_their_change(lanes: Lanes) -> None:
    script = """printf '%s\\n' "100 begin a|<b>" "$END end" >>"$LANES_STEPS"
        echo begin left open >>"$LANES_STEPS"; sleep 0.1"""
    shell_suite(lanes, script, more="[service idle]\ncommand = sleep 1000\n")
    first = lanes.run(END="102").expect(0)
    assert "left open (not finished)" in first.result("one")["output"]
    timings = lanes.folder / "TestResults" / "timings.md"
    assert r"| one | a\|\<b\> | 1 | 2.0 s | new |" in timings.read_text()

    second = lanes.run(END="105").expect(0)
    text = timings.read_text()
    assert r"| one | a\|\<b\> | 1 | 5.0 s | +3.0 s |" in text and second.summary["run_id"] in text
    assert "| Queue wait | Service start |" in text and "| checks | one | 1 |" in text
    assert re.search(r"\| idle \| 1 \| .* \| [-+]", text)
