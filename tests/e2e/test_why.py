"""`lanes why`. `make bench` has the whole fixture of planted causes."""

import json
import runpy
import shlex
import signal
import tempfile
from collections.abc import Iterator

import pytest
from harness import FIXTURES, Lanes, assembly, processes_in, shell_suite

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


@pytest.mark.long
@pytest.mark.parametrize(
    "variant, test, company",
    [("Xunit2", "Static", "Accounts"), ("Tunit", "Threads", "Events"),
     ("Mstest4", "Hidden", "Tidying")],
)
def test_planted_causes(lanes: Lanes, variant: str, test: str, company: str) -> None:
    verdict, *culprits = WORLD["EXPECTED"][test]
    with WORLD["world"]() as variables:
        lanes.env.update(variables)
        answer = lanes.data("why", test, assembly("flaky", f"Flaky{variant}"), "--allow-outside",
                            "--filter", f"Victims.{test}|Flaky.{company}")
    assert (answer["verdict"], named(answer)) == (verdict, [f"Flaky.{c}" for c in culprits])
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
    assert lanes.data("history") == before and plain.summary == run.summary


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


def test_a_test_that_never_fails_is_unreproduced(lanes: Lanes) -> None:
    """Without a budget it would run 300 times, as the unit tests of the search do."""
    shell_suite(lanes, "true")
    answer = lanes.data("why", "one", *ONE_LANE, "--budget", "12s")
    assert answer["verdict"] == "unreproduced" and answer["alone"]["failed"] == 0
    assert 0 < answer["rate"]["high"] < 4 / answer["alone"]["runs"]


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
    assert json.loads(lanes.finish(process).expect(3).stdout)["alone"]["runs"] >= 4
    assert not processes_in(lanes.folder)


def test_a_budget_that_shows_nothing_is_no_verdict(lanes: Lanes) -> None:
    shell_suite(lanes, "sleep 1000")
    assert "Verdict    none" in lanes("why", "one", "--budget", "200ms").expect(9).stdout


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
    starved = lanes("why", "one", "--try", "starved", "--timeout", "2s").expect(9)
    assert "neither passed nor failed" in starved.stderr


def test_the_record_and_its_flags_are_those_of_the_test_that_is_named(lanes: Lanes) -> None:
    shell_suite(lanes, '[ "$1" != "${BAD-}" ]', "cart cart-total")
    lanes.run("-e", "BAD=cart", "--timeout", "1m").expect(2)
    for flags in [], ["--filter", "Name=cart-total"]:
        lanes.run("-e", "BAD=cart-total", *flags).expect(2)
        again = lanes("why", "cart", "--try", "alone", "--budget", "1m").expect(2)
        assert "--timeout 1m --environment BAD=@saved:" in again.stderr
