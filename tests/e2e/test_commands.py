"""[suite] sections, and the command line and configuration around them."""

import os
import pty
import subprocess

import pytest
from harness import Lanes
from reference import read_trx

NAMES = ["plain", "two words", "$(touch pwned); `x`", "-n", "a\"b'c <&>", "é 😀", "{}"]


def suite(lanes: Lanes, script: str, names: list[str], more: str = "") -> None:
    lanes.write("names.txt", "".join(f"{name}\n" for name in names))
    lanes.write("test.sh", script)
    lanes.write("lanes.ini", f"[suite s]\nlist = cat names.txt\ncommand = sh test.sh {{}}\n{more}")


def test_each_name_reaches_its_command_as_one_argument(lanes: Lanes) -> None:
    suite(lanes, 'printf "%s|%s" $# "$1"; test "$1" != plain || exit 7', NAMES)

    run = lanes.run("-j4").expect(2)

    assert {r["name"]: r["output"] for r in run.results} == {name: f"1|{name}" for name in NAMES}
    assert run.names("failed") == ["plain"] and "code 7" in run.result("plain")["message"]
    assert sorted(name for name, _ in read_trx(run.folder / "results.trx")) == sorted(NAMES)
    assert not (lanes.folder / "pwned").exists()


def test_a_list_that_fails_or_is_empty_is_not_green(lanes: Lanes) -> None:
    suite(lanes, "true", [])
    lanes.run().expect(8)
    (lanes.folder / "names.txt").unlink()
    assert "names.txt" in lanes.run().expect(4).stderr


def test_a_flag_beats_a_variable_which_beats_the_file(lanes: Lanes) -> None:
    suite(lanes, "true", list("abcdef"), "[run]\njobs = 3\n")
    assert lanes.run().expect(0).summary["lanes"] == 3
    assert lanes.run(LANES_JOBS="4").expect(0).summary["lanes"] == 4
    assert lanes.run("--jobs=5", LANES_JOBS="4").expect(0).summary["lanes"] == 5


def test_the_default_is_one_lane_for_each_usable_core(lanes: Lanes) -> None:
    suite(lanes, "true", list("abcdef"))
    lanes.prefix = ["taskset", "-c", str(min(os.sched_getaffinity(0)))]
    assert lanes.run().expect(0).summary["lanes"] == 1


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ([], "expected a command"),
        (["rnu"], "did you mean `lanes run`"),
        (["run", "--filtr", "x"], "did you mean --filter"),
        (["run", "--filter"], "--filter needs a value"),
        (["run", "--filter", "(Name=a"], "--filter"),
        (["run", "--filter", "a", "--filter", "b"], "twice"),
        (["run", "-j", "0"], "from 1 to 1024"),
        (["run", "--timeout", "90"], "with its unit"),
        (["run", "-e", "NAME"], "NAME=value"),
        (["run", "-r", "linux-x64", "--os", "linux"], "give it or them"),
        (["run", "-s", "none.runsettings"], "none.runsettings"),
        (["run", "--config", "none.ini"], "none.ini"),
    ],
)
def test_bad_usage_names_its_cause(lanes: Lanes, arguments: list[str], said: str) -> None:
    assert said in lanes(*arguments).expect(5).stderr


def test_bad_config_names_the_line_and_the_nearest_key(lanes: Lanes) -> None:
    lanes.write("lanes.ini", "[run]\n\njob = 2\n")
    said = lanes.run().expect(5).stderr
    assert "lanes.ini: line 3" in said and '"jobs"' in said


def test_a_terminal_shows_each_lane_and_a_pipe_gets_plain_lines(lanes: Lanes) -> None:
    suite(lanes, "until test -e go; do sleep 0.02; done", ["first-test", "second-test"])
    ours, theirs = pty.openpty()
    env = {**lanes.env, "TERM": "xterm", "CI": ""}
    with subprocess.Popen(
        [lanes.binary, "run", "-j2", "--timeout", "60s"], cwd=lanes.folder, stdout=theirs, env=env
    ) as process:
        os.close(theirs)
        screen = b""
        while not (b"first-test" in screen and b"second-test" in screen):
            screen += os.read(ours, 4096)
        lanes.write("go", "")
    os.close(ours)
    assert process.returncode == 0 and b"\x1b[2K" in screen
    assert "\x1b" not in lanes.run().expect(0).stdout


def test_a_comment_after_a_value_is_not_taken_for_part_of_it(lanes: Lanes) -> None:
    lanes.write("lanes.ini", "[run]\nresults-directory = out # here\n")
    assert "line 2: results-directory: put a comment on a line" in lanes.run().expect(5).stderr
