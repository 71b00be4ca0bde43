"""What tests share outside their lanes has one host at a time."""

import os
import shutil
import sys
import textwrap
from collections import Counter
from pathlib import Path

import pytest
from harness import NOBODY, Finished, Lanes, act, classes, puppet, shell_suite
from machine import FAR, WIRE, Machine

ASK = f"{sys.executable} -S {WIRE} ask"
# These write a log, which has no owner. The first fails when two run at once, and the
# second waits until two do.
ALONE = 'echo in >>"$LOG"; sleep 0.3; echo out >>"$LOG"; ! grep -zqP "in\\nin" "$LOG"'
TOGETHER = 'echo in >>"$LOG"; until [ $(wc -l <"$LOG") -ge 2 ]; do sleep 0.02; done'


@pytest.fixture(autouse=True)
def log(lanes: Lanes) -> None:
    lanes.env["LOG"] = f"{lanes.folder}-overlaps.log"  # no [private] path makes it private


def attempts(run: Finished) -> Counter[str]:
    """How often each unit was given to a lane."""
    return Counter(unit for batch in run.events("batch_started") for unit in batch["units"])


def paste(lanes: Lanes, advice: str, section: str) -> None:
    lines = advice[advice.index(f"  [{section} "):].split("\nOr,")[0]
    with (lanes.folder / "lanes.ini").open("a") as file:
        file.write(textwrap.dedent(lines) + "\n")
    Path(lanes.env["LOG"]).unlink(missing_ok=True)


@pytest.mark.parametrize(
    "use, flags",
    [
        ("echo $1 >sub/../link", []),
        ("touch $TMPDIR/own; mv $TMPDIR/own data", ["--shuffle"]),
        ("for n in $(seq 300); do echo >data/$n; done", ["-j", "2"]),
        ("rm -f data", ["--repeat", "2"]),
        ("rmdir data; mkdir data", ["--network", "loopback"]),
    ],
)
def test_a_path_has_one_host_at_a_time(lanes: Lanes, use: str, flags: list[str]) -> None:
    (lanes.folder / "sub").mkdir()
    (lanes.folder / "link").symlink_to("data")
    if "link" in use:
        lanes.write("data", "")
    elif "rmdir" in use or "data/" in use:
        (lanes.folder / "data").mkdir()
    shell_suite(lanes, f"{use}; {ALONE}", "a b c")
    run = lanes.run("-j", 3, *flags).expect(0)

    assert sorted(set(run.names("passed"))) == ["a", "b", "c"]
    assert len(run.results) == (6 if "--repeat" in flags else 3)
    assert "held to one host, as they share data" in run.notices("shared-path")[0]


def test_a_host_does_not_see_a_file_that_another_owns(lanes: Lanes) -> None:
    script = """
        case $1 in writes) echo >data; echo >>taken.log; sleep 0.5; rm data;;
        *) until [ -e taken.log ]; do sleep 0.02; done; test ! -e data;; esac
    """
    shell_suite(lanes, script, "writes looks")

    assert lanes.run("-j", 2).expect(0).events("sharing_found")[0]["units"] == ["looks", "writes"]


def test_the_next_run_wastes_nothing_and_the_lines_buy_the_speed_back(lanes: Lanes) -> None:
    shell_suite(lanes, 'case $1 in own*) exit;; esac; echo $1 >data; eval "$THEN"', "a own b c")
    first = lanes.run("-j", 4, THEN=ALONE).expect(0)
    second = lanes.run("-j", 4, THEN=ALONE).expect(0)

    assert attempts(first).total() > 4 and attempts(second).total() == 4
    assert second.events("sharing_found")[0]["units"] == ["a", "b", "c"]
    config = (lanes.folder / "lanes.ini").read_text()
    (lanes.folder / "lanes.ini").unlink()
    assert "on  [private file]" in lanes("init").expect(0).stdout
    assert "\n[private file]\npath = data\n" in (lanes.folder / "lanes.ini").read_text()

    for section, check in (("private", 'test "$(cat data)" = $1'), ("shared", "true")):
        lanes.write("lanes.ini", config)
        paste(lanes, second.notices("shared-path")[0], section)
        run = lanes.run("-j", 4, "--timeout", "1m", THEN=f"{TOGETHER}; {check}").expect(0)
        assert run.events("sharing_found") == []


@pytest.mark.parametrize("kind, address", [("tcp", "127.0.0.1:6379"), ("tcp", f"{FAR}:5432"),
                                           ("unix", "@store")])
def test_a_server_has_one_host_at_a_time(
    lanes: Lanes, machine: Machine, kind: str, address: str
) -> None:
    clients = machine.serve(kind, address, "answer", far=FAR in address)
    shell_suite(lanes, f"{ASK} {kind} {address}; {ALONE}", "a b")
    run = lanes.run("-j", 2, PROGRAMS=str(WIRE)).expect(0)

    [advice] = run.notices("shared-server")
    assert address.replace("127.0.0.1", "localhost") in advice
    if "6379" in address:
        assert len(clients.read_text().splitlines()) == 2
        shell_suite(lanes, f"redis-cli ping; {TOGETHER}", "a b")
        paste(lanes, advice, "service")
        lanes.run("-j", 2, "--timeout", "1m").expect(0)


def test_what_is_made_for_many_has_no_owner(lanes: Lanes, machine: Machine) -> None:
    machine.sh("mount -t tmpfs none /run")
    machine.serve("unix", "/run/docker.sock", "engine")
    machine.serve("tcp", f"{FAR}:443", "web", far=True)
    machine.serve("tcp", "127.0.0.1:3128", "proxy")
    for port in (7001, 7002):
        machine.serve("tcp", f"127.0.0.1:{port}", "container")
    script = f"""
        mkdir -p out .nuget; echo >out/$1; echo >app.log; echo >.nuget/lock; echo >/dev/null
        {ASK} unix /run/docker.sock; {ASK} tcp {FAR}:443; {ASK} tcp 127.0.0.1:3128
        {ASK} tcp 127.0.0.1:$1; ! {ASK} tcp 127.0.0.1:7000; ! {ASK} tcp {FAR}:7000; {TOGETHER}
    """
    shell_suite(lanes, script, "7001 7002")
    run = lanes.run("-j", 2, "--timeout", "1m", PROGRAMS=str(WIRE), https_proxy="localhost:3128")

    assert attempts(run.expect(0)).total() == 2
    assert f"{FAR}:443, localhost:3128" in run.notices("public-servers")[0]


def test_a_resource_and_other_suites_keep_their_meaning(lanes: Lanes) -> None:
    script = f"echo >data; {TOGETHER}"
    shell_suite(lanes, script, "a b", more="[resource data]\nfilter = a|b\nlimit = 2\n")
    lanes.run("-j", 2, "--timeout", "1m").expect(0)

    Path(lanes.env["LOG"]).unlink()
    shell_suite(lanes, script, more="[suite other]\nlist = echo one\ncommand = sh check.sh {}\n")
    lanes.run("-j", 2, "--timeout", "1m").expect(0)


def test_a_host_that_has_changed_something_waits_with_its_limit_paused(lanes: Lanes) -> None:
    script = """
        echo $1 >>runs.log; mkdir $1
        case $1 in slow) echo >data; echo >>taken.log; sleep 3;;
        *) until [ -e taken.log ]; do sleep 0.02; done; echo >data;; esac
    """
    shell_suite(lanes, script, "slow quick", more="[timeout q]\nfilter = quick\nlimit = 2s\n")
    run = lanes.run("-j", 2).expect(0)

    assert sorted((lanes.folder / "runs.log").read_text().split()) == ["quick", "slow"]
    assert [result["name"] for result in run.results] == ["slow", "quick"]


def test_two_hosts_that_wait_for_each_other_both_finish(lanes: Lanes) -> None:
    shell_suite(lanes, f"echo >$1; {TOGETHER}; echo >a; echo >b", "a b")

    assert lanes.run("-j", 2, "--timeout", "1m").expect(0).notices("hosts-deadlocked")


@pytest.mark.parametrize("variant, action", [("Nunit", "sh"), ("Xunit2", "mutex")])
def test_a_withdrawn_unit_runs_whole_and_its_failure_stands(
    lanes: Lanes, variant: str, action: str
) -> None:
    """Each class has a first test that fails only the first time, and then shares."""
    first = ('sh grep -q $CLASS "$LOG.1" || { echo $CLASS >>"$LOG.1"; '
             'until [ $(wc -l <"$LOG.1") -ge 2 ]; do sleep 0.02; done; false; }')
    actions = {f"C{number}.[ABC]": first.replace("$CLASS", f"C{number}") for number in (1, 2)}
    use = f"echo >{lanes.folder}/data" if action == "sh" else "true"
    # The owner stays until the other class has run again, or is about to.
    actions["C[12].[ABC]"] = f"{action} {use}; sleep 1"
    Path(lanes.env["LOG"] + ".1").touch()
    run = lanes.run(puppet(variant), *classes(1, 2), "-j", 2, **act(actions)).expect(2)

    assert len({result["name"] for result in run.results}) == len(run.results) == 6
    assert len(run.names("failed")) == 2
    assert run.events("sharing_found")[0]["units"] == ["Puppet.C1", "Puppet.C2"]
    if variant == "Xunit2":
        again = lanes.run(puppet(variant), *classes(1, 2), "-j", 2, **act(
            {"C[12].A": "mutex true", "C[12].B": f"sh {TOGETHER}"}), DOTNET_PROCESSOR_COUNT="2")
        assert len(again.expect(0).events("batch_started")) == 1


def test_a_set_up_that_reaches_outside_runs_once(lanes: Lanes) -> None:
    store = lanes.folder / "store"
    seed = act({"assembly.setup": f"sh test ! -e {store} && mkdir -p {store} && echo >{store}/a"})
    first = lanes.run(puppet("Fixture"), "-j", 2, **seed).expect(0)
    shutil.rmtree(store)
    second = lanes.run(puppet("Fixture"), "-j", 2, "--shuffle", **seed).expect(0)

    assert "its set-up uses store/a" in first.notices("suite-restarted")[0]
    assert len(first.results) == 24 and len(second.events("batch_started")) == 1


def test_a_report_that_a_teardown_writes_is_whole(lanes: Lanes) -> None:
    built = shutil.copytree(puppet("Fixture").parent, lanes.folder / "bin")
    own = f"{lanes.folder}/lines.$PPID"
    actions = {"C..A": f"sh echo >>{own}",
               "assembly.teardown": f"sh wc -l <{own} >{built}/report.txt"}
    run = lanes.run(built / "PuppetFixture.dll", *classes(1, 2, 3), "-j", 2, **act(actions))

    assert len(run.expect(0).notices("suite-restarted")) == 1 and len(run.results) == 9
    assert (built / "report.txt").read_text() == "3\n"


def test_a_test_that_looks_for_a_process_runs_outside_a_lane(lanes: Lanes) -> None:
    arguments, needs = [puppet(), *classes(1)], act({"C1.B": f"needs {os.getpid()}"})
    run = lanes.run(*arguments, **needs).expect(0)
    refused = lanes.run(*arguments, "--isolation", "require", **needs).expect(2)

    assert len(run.names("passed")) == len(run.results) == 3 and run.notices("unit-outside")
    assert "--isolation require" in refused.result("C1.B")["message"]


@pytest.mark.skipif(os.getuid() != 0, reason="only root can make a program of another user's")
def test_a_setuid_program_runs_outside_a_lane(ordinary: Lanes) -> None:
    shell_suite(ordinary, f'[ $1 = plain ] || [ "$(./id -u)" = {NOBODY - 1} ]', "plain elevated")
    ordinary.hand_over()
    program = shutil.copy("/usr/bin/id", ordinary.folder)
    os.chown(program, NOBODY - 1, NOBODY - 1)
    os.chmod(program, 0o4755)

    [notice] = ordinary.run("-j", 2).expect(0).notices("unit-outside")
    assert notice.startswith("elevated executes the setuid program")
    refused = ordinary.run("--network", "loopback").expect(2)
    assert "--network loopback" in refused.result("elevated")["message"]

    ordinary.write("lanes.ini", "[suite direct]\nlist = ./id -u\ncommand = ./id -u {}\n")
    assert ordinary.run().expect(0).notices("unit-outside")
