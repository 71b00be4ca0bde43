"""`lanes why`. `make bench` has the whole fixture of planted causes."""

import json
import re
import runpy
import shlex
import signal
import sqlite3
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

import pytest
from harness import (
    FIXTURES,
    PATIENCE_SECONDS,
    Finished,
    Lanes,
    act,
    assembly,
    case,
    classes,
    processes_in,
    puppet,
    shell_suite,
)

WORLD = runpy.run_path(str(FIXTURES / "flaky" / "world.py"))
ONE_LANE = ["-j", "1"]
# c spoils the lane for d, e needs what a leaves, and f fails every other time.
CHECKS = """
case $1 in
a) touch $TMPDIR/seeded ;;
c*) touch $TMPDIR/spoilt ;;
d) [ ! -e $TMPDIR/spoilt ] ;;
e) [ -e $TMPDIR/seeded ] ;;
f) echo >>count; [ $(($(wc -l <count) % 2)) = 0 ] ;;
g) false ;;
esac
"""


@pytest.fixture(autouse=True)
def temp(lanes: Lanes) -> Iterator[None]:
    """What a run leaves there is written back. Hosts make sockets in it, so its path is short."""
    with tempfile.TemporaryDirectory(dir="/tmp") as lanes.env["TMPDIR"]:
        yield


def named(answer: dict, kind: str = "test") -> list[str]:
    return [culprit["name"] for culprit in answer["culprits"] if culprit["kind"] == kind]


def paste(lanes: Lanes, line: str, *flags: str) -> "subprocess.CompletedProcess[str]":
    """Runs a printed command in a shell."""
    script = f'lanes() {{ {shlex.quote(str(lanes.binary))} "$@"; }}; {line} {shlex.join(flags)}'
    return subprocess.run(["sh", "-c", script], cwd=lanes.folder, env=lanes.env, text=True,
                          capture_output=True, timeout=PATIENCE_SECONDS)


@pytest.mark.long
@pytest.mark.parametrize(
    "variant, test, company",
    [("Xunit2", "Static", "Accounts"), ("Xunit2", "Threads", "Events"),
     ("Mstest4", "Hidden", "Tidying")],
)
def test_planted_causes(lanes: Lanes, variant: str, test: str, company: str) -> None:
    verdict, *culprits = WORLD["EXPECTED"][test]
    with WORLD["world"]() as variables:
        lanes.env.update(variables)
        answer = lanes.data("why", test, assembly("flaky", f"Flaky{variant}"), "--allow-outside",
                            "--filter", f"Victims.{test}|Flaky.{company}")
    assert (answer["verdict"], named(answer)) == (verdict, [f"Flaky.{c}" for c in culprits])
    if test == "Threads":
        assert [culprit["name"] for culprit in answer["culprits"][1:]] == ["flaky-queue"]
    if test == "Hidden":
        assert named(answer, "path") == [f"/tmp/{variables['FLAKY_HIDDEN']}"]


@pytest.mark.long
def test_a_server_that_two_tests_fight_over_is_named(lanes: Lanes) -> None:
    ask = 'exec 3<>/dev/tcp/127.0.0.1/$FLAKY_PORT; echo $0 >&3; read -r state <&3; echo $state'
    shell_suite(lanes, f"""[ $(bash -c '{ask}' $1) = free ] || [ $1 = hold ]""", "hold peek")
    with WORLD["world"]() as variables:
        lanes.env.update(variables)
        answer = lanes.data("why", "peek")
    assert (answer["verdict"], named(answer)) == ("conflict", ["hold"])
    assert named(answer, "server") == [f"localhost:{variables['FLAKY_PORT']}"]


@pytest.mark.long
def test_a_file_that_is_wrongly_called_shared_is_named(lanes: Lanes) -> None:
    script = """
    echo >unrelated.$1
    if [ $1 = hold ]; then echo busy >state; sleep 0.3; echo free >state; exit; fi
    for i in 1 2 3; do sleep 0.02; [ "$(cat state)" = free ]; done"""
    lanes.write("state", "free")
    shell_suite(lanes, script, "hold peek", "[shared state]\npath = state\n")
    answer = lanes.data("why", "peek")
    assert (answer["verdict"], named(answer)) == ("conflict", ["hold"])
    assert answer["culprits"][1:] == [
        {"kind": "path", "name": str(lanes.folder / "state"), "suite": None,
         "declared_shared": True}
    ]
    assert "[shared]" in answer["fix"]


def test_one_experiment_names_the_mutex_that_both_tests_use(lanes: Lanes) -> None:
    held = lanes.folder / "held"
    wait = f"sh until [ -e {held} ]; do sleep 0.05; done"
    actions = act({"C2.A": f"mutex touch {held}", "C1.A": wait, "C1.[A]": "mutex false"})
    tried = lanes("why", "C1.A", puppet(), "--try", "lane", "--other", "C2.A", **actions).expect(2)
    used = re.findall("(?m)^Both use +(.*)", tried.stdout)
    assert used == [str(held), "the mutex Global\\lanes-puppet"]


def test_a_recorded_failure_is_explained_and_reproduced(lanes: Lanes) -> None:
    shell_suite(lanes, CHECKS, "a b \"c'<$HOME> x\" d")
    run = lanes.run(*ONE_LANE, "-e", "MARK=1").expect(2)
    before = lanes.data("history")
    answer = lanes.data(*shlex.split(run.result("d")["why"])[1:])
    assert (answer["verdict"], named(answer)) == ("polluted", ["c'<$HOME> x"])
    assert answer["from_run"] == run.summary["run_id"]
    assert answer["with"]["failed"] == answer["with"]["runs"] >= 5 and not answer["alone"]["failed"]
    assert "d failed after" in lanes(*shlex.split(answer["command"])[1:]).expect(2).stdout
    lanes("why", "d", "--try", "after", "--other", "b").expect(0)
    plain = lanes("why", "d").expect(0)
    assert "Culprit    c'<$HOME> x" in plain.stdout and "MARK=@saved:" in plain.stderr
    assert lanes.data("history")["runs"] == before["runs"] and plain.summary == run.summary


def test_results_from_elsewhere_are_evidence(lanes: Lanes) -> None:
    shell_suite(lanes, CHECKS, "a b c d")
    lanes.run(*ONE_LANE, "--results-directory", "ci")
    (lanes.folder / ".lanes").rename(lanes.folder / ".gone")
    assert lanes.data("why", "d", "--from", "ci")["from_run"]
    assert "no failure" in lanes("why", "a", "--from", "ci").expect(5).stderr
    assert "does not exist" in lanes("why", "d", "--from", "nowhere").expect(5).stderr


@pytest.mark.long
@pytest.mark.parametrize(
    "test, verdict, culprits",
    [("e", "dependent", ["a"]), ("f", "random", []), ("g", "broken", [])],
)
def test_verdicts(lanes: Lanes, test: str, verdict: str, culprits: list[str]) -> None:
    shell_suite(lanes, CHECKS, f"a {test}")
    answer = lanes.data("why", test, *ONE_LANE)
    assert (answer["verdict"], named(answer)) == (verdict, culprits)
    rate = answer["rate"]
    assert rate["low"] <= rate["estimate"] <= rate["high"]


def test_a_budget_that_ends_before_any_failure_is_spent(lanes: Lanes) -> None:
    """Without a budget it would run 300 times, as in the unit tests of the search."""
    shell_suite(lanes, "[ $(wc -l <count) -lt 6 ] || exec sleep 1000; echo >>count")
    lanes.write("count", "")
    answer = json.loads(lanes("why", "one", *ONE_LANE, "--budget", "5s", "--json").expect(9).stdout)
    assert answer["budget_spent"] and "longer --budget" in answer["fix"]
    assert answer["verdict"] == ("unreproduced" if answer["alone"]["runs"] >= 4 else None)
    assert answer["alone"]["failed"] == 0 and all(tried["runs"] for tried in answer["tried"])


def test_starving_shows_a_deadline(lanes: Lanes) -> None:
    script = "t=$(date +%s%N); for i in 1 2 3 4 5; do sleep 0.02; done\n"
    shell_suite(lanes, script + "[ $(($(date +%s%N) - t)) -lt 1000000000 ]")
    assert "failed starved of CPU" in lanes("why", "one", "--try", "starved").expect(2).stdout


def test_experiments_obey_a_resource(lanes: Lanes) -> None:
    script = "mkdir held || { touch clash; false; }; sleep 0.02; rmdir held; [ $1 = a ]"
    shell_suite(lanes, script, "a b", "[resource one]\nfilter = Name=a|Name=b\n")
    assert lanes.data("why", "b", "-j", "4")["verdict"] == "broken"
    assert not (lanes.folder / "clash").exists()
    assert "[resource]" in lanes("why", "a", "--try", "lane", "--other", "b").expect(5).stderr


def test_cancelling_prints_what_is_known(lanes: Lanes) -> None:
    shell_suite(lanes, "sleep 0.2")
    process = lanes.start("why", "one", "--json")
    while "alone: failed 0 of 4" not in (line := process.stderr.readline()):
        assert line
    process.send_signal(signal.SIGINT)
    answer = json.loads(lanes.finish(process).expect(3).stdout)
    assert answer["alone"]["runs"] >= 4
    assert not answer["budget_spent"] and "budget" not in answer["fix"]
    assert not processes_in(lanes.folder)


def test_a_budget_that_shows_nothing_is_no_verdict(lanes: Lanes) -> None:
    shell_suite(lanes, "sleep 1000")
    text = lanes("why", "one", "--budget", "200ms").expect(9).stdout
    assert "Verdict    none" in text and "0 of 0" not in text and "Reproduce" not in text
    for flags in ["--budget", "200ms"], ["--budget", "200ms", "--try", "alone"]:
        assert json.loads(lanes("why", "one", *flags, "--json").expect(9).stdout)["budget_spent"]


def test_bad_names(lanes: Lanes) -> None:
    shell_suite(lanes, "true", "cart-adds cart-pays")
    assert "names 2 tests" in lanes("why", "cart").expect(5).stderr
    assert "nearest is cart-pays" in lanes("why", "cart-pys").expect(5).stderr
    assert "expected a test" in lanes("why").expect(5).stderr
    assert "--other" in lanes("why", "pays", "--try", "after").expect(5).stderr


def test_broken_is_said_only_once_other_tests_were_tried(lanes: Lanes) -> None:
    shell_suite(lanes, "[ $1 = helper ] && exec sleep 1000; false", "helper needy")
    assert "Verdict    none" in lanes("why", "needy", "--budget", "4s").expect(9).stdout


def test_lanes_own_pauses_do_not_make_a_timeout_a_failure(lanes: Lanes) -> None:
    shell_suite(lanes, "for i in $(seq 100); do sleep 0.01; done")
    starved = lanes("why", "one", "--try", "starved", "--timeout", "2s").expect(8)
    assert "neither passed nor failed" in starved.stderr


def test_the_record_and_its_flags_are_those_of_the_test_that_is_named(lanes: Lanes) -> None:
    shell_suite(lanes, '[ "$1" != "${BAD-}" ]', "cart cart-total")
    lanes.run("-e", "BAD=cart", "--timeout", "1m").expect(2)
    for flags in [], ["--filter", "Name=cart-total"]:
        lanes.run("-e", "BAD=cart-total", *flags).expect(2)
        again = lanes("why", "cart", "--try", "alone", "--budget", "1m").expect(2)
        assert "--timeout 1m --environment BAD=@saved:" in again.stderr


ODD_NAMES = ["-h", "--", "/p:x", "@x", "a", "a b,", " a", "it's \"$(x)\"", "größe", "a\tb",
             "a\\u0009b", "checks::a", "::a"]


def test_the_printed_command_finds_any_name_of_a_command(lanes: Lanes) -> None:
    lanes.write("names", "\n".join(ODD_NAMES))
    # Failures that read alike would be printed as one.
    lanes.write("check.sh", 'printf %s "$1/$2" >>ran; exit $(grep -nxFe "$2" names | cut -d: -f1)')
    suite = "[suite {0}]\nlist = cat names\ncommand = sh check.sh {0} {{}}\n"
    lanes.write("lanes.ini", suite.format("checks") + suite.format("twin"))
    run = lanes.run("checks").expect(2)
    lanes.run("twin").expect(2)
    printed = [line.strip() for line in run.stdout.splitlines()]
    assert run.names("failed") == sorted(ODD_NAMES)
    for result in run.results:
        lanes.write("ran", "")
        assert any(line.endswith(result["why"]) for line in printed)
        tried = paste(lanes, result["why"], "--try", "alone")
        assert tried.returncode == 2, tried.stderr
        assert (lanes.folder / "ran").read_text() == f"checks/{result['name']}"
    told = paste(lanes, run.results[0]["why"], "--budget", "1ms").stderr
    assert f"failed in run {run.summary['run_id']}" in told


def test_the_printed_command_finds_any_row(lanes: Lanes) -> None:
    run = lanes.run(case("OddNames")).expect(2)
    failures = [result for result in run.results if result["outcome"] == "failed"]
    (lanes.folder / ".lanes").rename(lanes.folder / ".gone")
    assert len(failures) == 3
    for failure in failures:
        tried = paste(lanes, failure["why"], "--try", "alone", "--json")
        assert tried.returncode == 2, tried.stderr
        assert json.loads(tried.stdout)["message"] == failure["message"]


def test_a_culprit_of_the_same_name_in_another_suite(lanes: Lanes) -> None:
    suite = "[suite {}]\nlist = echo -x\ncommand = sh -c '{} $TMPDIR/spoilt' {{}}\n"
    lanes.write("lanes.ini", suite.format("spoils", "touch") + suite.format("checks", "test ! -e"))
    answer = lanes.data("why", "checks::-x")
    assert [(each["suite"], each["name"]) for each in answer["culprits"]] == [("spoils", "-x")]
    assert paste(lanes, answer["command"]).returncode == 2


def test_a_named_polluter_runs_last_until_it_is_mended_or_gone(lanes: Lanes) -> None:
    def run(*flags: object) -> Finished:
        finished = lanes.run(*ONE_LANE, *flags)
        Path(lanes.env["TMPDIR"], "spoilt").unlink(missing_ok=True)
        return finished

    script = '[ $1 != c ] || sleep 0.05\n[ -n "${MENDED-}" ] && exit\n' + CHECKS
    shell_suite(lanes, script, "c d")
    failed = run().expect(2)
    assert named(lanes.data("why", "d")) == ["c"]
    [notice] = run().expect(0).notices("polluter")
    assert notice.startswith("c pollutes d, so no other unit runs after it")
    assert [each["method"] for each in lanes.data("history")["polluters"]] == ["c"]

    lanes("replay", failed.summary["run_id"], "--lane", 1).expect(2)
    Path(lanes.env["TMPDIR"], "spoilt").unlink(missing_ok=True)
    assert any(run(f"--shuffle={seed}").code == 2 for seed in range(1, 9))
    assert "cannot be put last" in run("--split", "assembly").expect(2).notices("polluter")[0]

    check = notice.split("passes: ")[1]
    assert paste(lanes, check).returncode == 2
    history = lanes.folder / ".lanes" / "history.db"
    known = history.read_bytes()
    assert paste(lanes, check, "-e", "MENDED=1").returncode == 0
    assert lanes.data("history")["polluters"] == []
    history.write_bytes(known)
    run("--filter", "Name=d").expect(0)
    assert lanes.data("history")["polluters"]
    shell_suite(lanes, script, "d")
    run().expect(0)
    assert lanes.data("history")["polluters"] == []


def test_an_ordered_suite_goes_on_in_a_new_host_after_a_polluter(lanes: Lanes) -> None:
    lanes("history").expect(0)
    with closing(sqlite3.connect(lanes.folder / ".lanes" / "history.db")) as db, db:
        suite = "PuppetNunit net10.0"
        db.execute("INSERT INTO polluters VALUES (?, 'Puppet.C2', 'B', ?, 'Puppet.C3', 'A', 0, 0)",
                   [suite, suite])
    run = lanes.run(puppet(), *classes(1, 2, 3, 4), *ONE_LANE).expect(0)
    hosts = [(result["class_name"][-1], result["host"]) for result in run.results]
    assert hosts[::3] == [("1", 1), ("2", 1), ("3", 2), ("4", 2)] and run.notices("polluter")
