"""Where namespaces are refused: under a copy of Docker's default limits, and of Ubuntu 24.04's."""

import os
import shutil
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import port_checks
import pytest
from harness import (NOBODY, SHARED_FOLDER, Finished, Gate, Lanes, act, classes, confined,
                     processes_in, puppet, shell_suite, wait_until)
from machine import FAR, WIRE, Machine

ASK = f"{sys.executable} {WIRE} ask"
SERVE = f"{sys.executable} {WIRE} serve"
STATIC = """#include <arpa/inet.h>
#include <stdlib.h>
#include <unistd.h>
int main(int count, char **words) {
    struct sockaddr_in to = {AF_INET, htons(atoi(words[1])), {htonl(INADDR_LOOPBACK)}};
    int fd = socket(AF_INET, SOCK_STREAM, 0);
    return connect(fd, (struct sockaddr *)&to, sizeof to) != 0 || write(fd, "static", 6) != 6;
}"""
DATABASE = "[service db]\nuse = postgres\nport = 6543\nprepare = psql -c 'CREATE TABLE t ()'\n"
OWN_FILE = "echo $LANES_LANE >own; sleep 1; [ $(cat own) = $LANES_LANE ]; rm own"
# Fails if another test is between its two halves.
ALONE = "echo >>busy.log; sleep 0.3; [ $(wc -l <busy.log) = 1 ]; rm busy.log"


@pytest.fixture
def container(lanes: Lanes, machine: Machine) -> Iterator[Machine]:
    """The user is root, with Docker's capabilities, on a network of their own."""
    lanes.prefix = [*machine.here, *confined("container")]
    with tempfile.TemporaryDirectory(dir="/tmp") as lanes.env["TMPDIR"]:
        os.chmod(lanes.env["TMPDIR"], 0o1777)
        yield machine


def meet(count: int) -> str:
    """Waits until so many tests are at this point at once."""
    return f"touch here-$1; until [ $(ls here-* | wc -l) -ge {count} ]; do sleep 0.02; done"


def shared_names(run: Finished) -> list[str]:
    return [event["name"] for event in run.events("sharing_found")]


@pytest.mark.parametrize("place", ["container", "ubuntu"])
def test_sockets_behave_as_on_a_machine_of_their_own(ordinary: Lanes, place: str) -> None:
    shutil.copy(port_checks.__file__, ordinary.folder)
    subprocess.run(["cc", "-static", "-xc", "-", "-o", ordinary.folder / "static"], input=STATIC,
                   text=True, check=True)
    names = [check.__name__ for check in port_checks.CHECKS]
    shell_suite(ordinary, f"{sys.executable} port_checks.py $1 18080", " ".join(names))
    ordinary.hand_over()
    ordinary.prefix = ["prlimit", "--nofile=1000", *confined(place), *ordinary.prefix]

    run = ordinary.run("-j", len(names)).expect(0)

    assert run.names("passed") == sorted(names) and shared_names(run) == []
    assert (run.summary["isolated"], run.summary["ports_mapped"]) == (False, True)
    [said] = run.notices("isolation-refused")
    assert "\n" not in said and "warning" not in run.stdout + run.stderr


def test_each_lane_has_its_own_server_on_one_port(lanes: Lanes, container: Machine) -> None:
    strangers = container.serve("tcp", "127.0.0.1:8080", "stranger")
    shell_suite(lanes, f"""
        {SERVE} tcp 127.0.0.1:8080 $1 /dev/null >$TMPDIR/out & server=$!
        until [ -s $TMPDIR/out ]; do sleep 0.02; done
        {meet(3)}
        [ $({ASK} tcp 127.0.0.1:8080) = $1 ]
        for real in $(cd /proc; awk '$4 == "0A" {{ print substr($2, 10) }}' net/tcp); do
            [ $((0x$real)) -lt 21000 ] || [ $((0x$real)) -gt 31000 ] ||
                {ASK} tcp 127.0.0.1:$((0x$real)) 2>&1 | tee -a tried | grep Refused
        done
        kill $server""", "a b c", SHARED_FOLDER)
    lanes.run("-j", 3).expect(0)
    assert strangers.read_text() == "" and "Refused" in (lanes.folder / "tried").read_text()


def test_dotnet_hosts_listen_on_one_port_at_once(lanes: Lanes, container: Machine) -> None:
    lanes.write("lanes.ini", SHARED_FOLDER)
    both = f"sh cd {lanes.folder}; set -- $LANES_LANE; {meet(2)}"
    actions = act({"C..setup": "listen", "C..A": both, "C..[BC]": "dial"})
    assert lanes.run(puppet(), "-j", 2, *classes(1, 2), **actions).expect(0).summary["passed"] == 6


@pytest.mark.parametrize("kind, address, name", [
    ("tcp", "127.0.0.1:7000", "localhost:7000"), ("tcp", f"{FAR}:7000", f"{FAR}:7000"),
    ("unix", "@shop", "@shop")])
def test_a_server_outside_has_one_host(
    lanes: Lanes, container: Machine, kind: str, address: str, name: str
) -> None:
    container.serve(kind, address, "outside", far=FAR in address)
    shell_suite(lanes, f"[ $({ASK} {kind} {address}) = outside ]; {ALONE}", "a b c")
    assert shared_names(lanes.run("-j", 3).expect(0)) == [name]
    if kind == "tcp":
        assert lanes.run("--network", "loopback").expect(2).summary["failed"] == 3


@pytest.mark.parametrize("kind, address, name", [
    ("udp", "127.0.0.1:5300", "localhost:5300/udp"), ("unix", "@own", "@own")])
def test_a_name_that_cannot_be_private_has_one_host(
    lanes: Lanes, container: Machine, kind: str, address: str, name: str
) -> None:
    shell_suite(lanes, f"""
        {SERVE} {kind} {address} $1 /dev/null >$TMPDIR/$1 & server=$!
        until [ -s $TMPDIR/$1 ]; do sleep 0.02; done
        sleep 0.3; [ $({ASK} {kind} {address}) = $1 ]; kill $server""", "a b c")
    run = lanes.run("-j", 3).expect(0)
    [advice] = run.notices("shared-server")
    assert shared_names(run) == [name] and f"server = {name}" in advice
    lanes.write("lanes.ini", f"[shared it]\nserver = {name}\n")
    lanes("lock", "--", "true").expect(0)


@pytest.mark.parametrize("folder", ["/tmp", "/dev/shm"])
def test_a_literal_temp_path_has_one_host(lanes: Lanes, container: Machine, folder: str) -> None:
    path = Path(folder, f"lanes-literal-{os.getpid()}")
    shell_suite(lanes, f"""echo $1 >$TMPDIR/own; echo $1 >{path}; sleep 0.3
        [ $(cat {path}) = $1 ]; [ $(cat $TMPDIR/own) = $1 ]; rm {path} $TMPDIR/own""", "a b c")
    run = lanes.run("-j", 3).expect(0)
    assert shared_names(run) == [str(path)] and "[private" not in run.stdout


def test_what_tests_left_in_tmpdir_stays_private(lanes: Lanes, container: Machine) -> None:
    shell_suite(lanes, f"""mkdir -p $TMPDIR/data; echo $1 >$TMPDIR/data/db; {meet(2)}
        [ $(cat $TMPDIR/data/db) = $1 ]; echo $1 >>$TMPDIR/data/all.txt""", "a b", SHARED_FOLDER)
    for _ in range(2):
        assert shared_names(lanes.run("-j", 2, "--timeout", "1m").expect(0)) == []
        for path in lanes.folder.glob("here-*"):
            path.unlink()
    assert sorted(Path(lanes.env["TMPDIR"], "data/all.txt").read_text().split()) == list("aabb")


@pytest.mark.parametrize("size", [10, 5_000_000], ids=["copied", "linked"])
def test_a_renamed_temp_file_is_not_lost(lanes: Lanes, container: Machine, size: int) -> None:
    old = lanes.write("temp/in.csv", "x" * size)
    lanes("exec", "--", "sh", "-c", "cd $TMPDIR; mv in.csv in.bak; echo new >in.csv",
          TMPDIR=str(old.parent)).expect(0)
    assert (old.read_text(), old.with_suffix(".bak").read_text()) == ("new\n", "x" * size)


def test_services_have_their_usual_ports(lanes: Lanes, container: Machine) -> None:
    strangers = container.serve("tcp", "127.0.0.1:6543", "stranger")
    web = f"[service web]\ncommand = {sys.executable} -m http.server 8123\n"
    shell_suite(lanes, f"""
        psql -p 6543 -c "CREATE TABLE mine AS SELECT '$1'"; redis-cli -p 6379 set owner $1
        xdotool getmouselocation
        {meet(2)}
        [ $(psql -p 6543 -Atc 'TABLE mine') = $1 ]; [ $(redis-cli -p 6379 get owner) = $1 ]""",
                "a b", f"{SHARED_FOLDER}{DATABASE}[service cache]\nuse = redis\n"
                f"[service screen]\nuse = display\n{web}ready = http://localhost:8123/\n")
    assert shared_names(lanes.run("-j", 2).expect(0)) == []
    assert strangers.read_text() == "" and processes_in(lanes.folder) == {}

    hidden = ("import ctypes, socket; ctypes.CDLL(None).prctl(4, 0); "
              "exit(socket.socket().connect_ex(('127.0.0.1', 6543)) == 0)")
    shell_suite(lanes, f'{sys.executable} -c "{hidden}"; ! {ASK} tcp 127.0.0.1:6543',
                more=f"{DATABASE}filter = Name=none\n")
    lanes.run().expect(0)
    assert strangers.read_text() == ""


@pytest.mark.skipif(os.getuid() != 0, reason="only root can become another user")
def test_a_child_of_another_user_has_the_lane_s_ports(lanes: Lanes, container: Machine) -> None:
    container.serve("tcp", "127.0.0.1:8080", "stranger")
    other = f"setpriv --reuid={NOBODY} --regid={NOBODY} --clear-groups"
    shell_suite(lanes, f"{other} {sys.executable} - reads_back 8080 <{port_checks.__file__}")
    lanes.run().expect(0)


def test_a_lane_cannot_end_another_s_processes(lanes: Lanes, container: Machine) -> None:
    shell_suite(lanes, f"""
        sleep 1000 & echo $! >pid-$1
        {meet(2)}
        if [ $1 = a ]; then kill $(cat pid-a pid-b) || touch done; fi
        until [ -e done ]; do sleep 0.02; done
        [ $1 = a ] || kill $!""", "a b", SHARED_FOLDER)
    lanes.run("-j", 2, "--timeout", "1m").expect(0)


@pytest.mark.parametrize("victim", ["lanes", "lanes-keeper", "lanes-reaper", "lanes-agent"])
def test_nothing_outlives_a_killed_process(lanes: Lanes, container: Machine, victim: str) -> None:
    gate = Gate(lanes.folder)
    shell_suite(lanes, f"(setsid sleep 1000 &); {gate.command}")
    process = lanes.start("run", "-j", 1)
    gate.await_arrival(process)
    [pid] = [pid for pid, line in processes_in(lanes.folder).items()
             if "lanes" in line and Path(f"/proc/{pid}/comm").read_text().strip() == victim]
    os.kill(pid, signal.SIGKILL)
    assert lanes.finish(process).code != 0
    wait_until(lambda: not processes_in(lanes.folder), "the lane to end")


def when_lanes_meet(lanes: Lanes, count: int) -> str:
    """For a puppet's action. The tests of so many lanes are then under way."""
    lanes.write("lanes.ini", "[shared meeting]\npath = met\n")
    shutil.rmtree(lanes.folder / "met", ignore_errors=True)
    (lanes.folder / "met").mkdir()
    return f"(cd {lanes.folder}/met; set -- $LANES_LANE; {meet(count)})"


@pytest.mark.parametrize("variant", ["Nunit", "Xunit2", "Mstest4Mtp", "Tunit"])
def test_lanes_get_copies_of_an_output_folder_that_they_share(
    lanes: Lanes, container: Machine, variant: str
) -> None:
    project = lanes.folder / "Tests"
    output = Path(shutil.copytree(puppet(variant).parent, project / "bin" / "net10.0"))
    for name in ("old", "doomed", "inbox/sub/letter", "../../../App/net10.0/app"):
        lanes.write(f"{output}/{name}", "as built")
    changes = f"""grep built old ../../../App/$(basename $PWD)/app; mkdir -p new ../../Reports
        echo 3 | tee new/file ../../Reports/file; rm doomed; mv inbox done; ln -s $PWD/old link
        mkdir {output}/meanwhile"""
    in_each = f"sh set -e; {when_lanes_meet(lanes, 3)}; {OWN_FILE}"
    arguments = [output / puppet(variant).name, "-j", 3, *classes(1, 2, 3)]
    # The first host to write has the real folder. The others change their copies once.
    once = f"[ $PWD = {output} ] || ! mkdir {lanes.folder}/met/once || {{ {changes}; }}"

    first = lanes.run(*arguments, **act({"C..A": in_each, "C..B": f"sh set -e; {once}"})).expect(0)

    assert first.summary["passed"] == 9 and shared_names(first) == [str(output / "own")]
    assert "held to one host" not in first.stdout and first.notices("files-not-written") == []
    assert (output / "new/file").read_text() == (project / "Reports/file").read_text() == "3\n"
    for name in ("old", "done/sub/letter", "link"):
        assert (output / name).read_text() == "as built"
    assert not (output / "doomed").exists() and not (output / "inbox").exists()
    assert (output / "meanwhile").is_dir()
    if variant == "Nunit":
        actions = act({"C[12].A": f"sh set -e; echo >own; {when_lanes_meet(lanes, 2)}; rm own"})
        lanes.run(*arguments, **actions).expect(0)


def test_xunit_3_keeps_one_host_for_its_output_folder(lanes: Lanes, container: Machine) -> None:
    """Its ids hold the assembly's path."""
    output = Path(shutil.copytree(puppet("Xunit3Mtp").parent, lanes.folder / "out"))
    own = f"sh set -e; {when_lanes_meet(lanes, 2)}; {OWN_FILE}"
    run = lanes.run(output / "PuppetXunit3Mtp.dll", "-j", 2, *classes(1, 2), **act({"C..A": own}))
    assert run.expect(0).summary["passed"] == 6 and "held to one host" in run.stdout


def test_without_notification_a_service_keeps_its_port(lanes: Lanes, machine: Machine) -> None:
    lanes.prefix = [*machine.here, *confined("sandbox")]
    cache = "[service cache]\nuse = redis\n"
    shell_suite(lanes, "redis-cli -p 6379 ping", "a b c", cache)
    assert "env.NAME" in lanes.run("-j", 3).expect(0).notices("fixed-port")[0]

    strangers = machine.serve("tcp", "127.0.0.1:6379", "stranger")
    assert "port 6379 of [service cache]" in lanes.run().expect(4).stderr
    shell_suite(lanes, "redis-cli -p $CACHE ping", "a b c", cache + "env.CACHE = {port}\n")
    lanes.run().expect(0)
    assert strangers.read_text() == ""


def test_the_example_with_a_database_passes_in_parallel(ordinary: Lanes) -> None:
    ordinary.prefix = [*confined("container"), *ordinary.prefix]
    run = ordinary.run_example("orders", "-j", 2).expect(0)
    assert run.summary["passed"] == 6 and {result["lane"] for result in run.results} == {1, 2}
    assert shared_names(run) == [] and processes_in(ordinary.folder) == {}


def test_doctor_says_what_is_private(lanes: Lanes) -> None:
    for place, is_mapped in [("container", True), ("sandbox", False)]:
        lanes.prefix = confined(place)
        checks = {check["name"]: check for check in lanes.data("doctor")["checks"]}
        assert not checks["isolation"]["works"] and checks["port mapping"]["works"] == is_mapped
        assert ("UDP" in checks["isolation"]["lost"]) == is_mapped
