"""What a test reaches from its lane. Each runs on a make-believe machine."""

import sys

import pytest
from harness import Finished, Gate, Lanes, act, case, classes, puppet, shell_suite
from machine import FAR, FAR_V6, OWN, WIRE, Machine

ASK = f"{sys.executable} -S {WIRE} ask"
SERVE = f"{sys.executable} -S {WIRE} serve"
VISIBLE = {"PROGRAMS": f"{WIRE}:{sys.executable}"}


def in_lane(lanes: Lanes, script: str, *flags: str) -> Finished:
    return lanes("exec", *flags, "--", "sh", "-ec", script, **VISIBLE)


@pytest.mark.parametrize(
    "kind, bound, asked, how",
    [
        ("tcp", "127.0.0.1:8000", "127.0.0.1:8000", "tcp epoll retry"),
        ("tcp", "[::]:8000", "[::1]:8000", "tcp epoll"),
        ("tcp", "127.0.0.1:8000", "[::ffff:127.0.0.1]:8000", "tcp"),
        ("tcp", "0.0.0.0:8000", f"{OWN}:8000", "tcp"),
        ("tcp", f"{FAR}:80", f"{FAR}:80", "tcp epoll retry"),
        ("tcp", f"[{FAR_V6}]:80", f"[{FAR_V6}]:80", "tcp"),
        ("udp", "127.0.0.1:8125", "127.0.0.1:8125", "udp sendto"),
        ("udp", "[::1]:8125", "[::1]:8125", "udp sendto"),
        ("udp", f"{FAR}:123", f"{FAR}:123", "udp sendto"),
        ("udp", f"[{FAR_V6}]:123", f"[{FAR_V6}]:123", "udp sendto"),
        ("unix", "@abstract", "@abstract", "unix"),
    ],
)
def test_a_lane_reaches_what_the_machine_reaches(
    lanes: Lanes, machine: Machine, kind: str, bound: str, asked: str, how: str
) -> None:
    machine.serve(kind, bound, "outside", far=FAR in bound or FAR_V6 in bound)
    script = "; ".join(f"{ASK} {way} {asked}" for way in how.split())

    assert in_lane(lanes, script).expect(0).stdout.split() == ["outside"] * len(how.split())


def test_unix_sockets_are_reached_even_in_a_private_folder(lanes: Lanes, machine: Machine) -> None:
    machine.sh("mount -t tmpfs none /run; mount -t tmpfs none /dev/shm")
    machine.serve("unix", "/run/docker.sock", "engine")
    machine.serve("unix", "/dev/shm/app", "app")
    script = f"{ASK} unix /run/docker.sock; {ASK} unix /dev/shm/app"

    assert in_lane(lanes, script).expect(0).stdout.split() == ["engine", "app"]


def test_dotnet_resolves_names_and_reaches_a_port_that_appears_mid_run(
    lanes: Lanes, machine: Machine
) -> None:
    gate = Gate(lanes.folder)
    machine.serve("dns", "127.0.0.53:53", FAR)
    machine.serve("tcp", f"{FAR}:80", "far", far=True)
    machine.serve("udp", f"{FAR}:123", "time", far=True)
    process = lanes.start("run", case("Client"), "--timeout", "1m", GATE=gate.command)
    gate.await_arrival(process)
    machine.serve("tcp", "127.0.0.1:49200", "container")
    gate.open()

    assert lanes.finish(process).expect(0).summary["passed"] == 1


def test_a_listener_in_the_lane_wins(lanes: Lanes, machine: Machine) -> None:
    clients = machine.serve("tcp", "[::]:8000", "outside")
    machine.serve("unix", "@name", "outside")
    script = f"""
        {SERVE} tcp 0.0.0.0:8000 inside /dev/null | head -1 >/dev/null &
        {SERVE} unix @name inside /dev/null | head -1 >/dev/null &
        until grep -q 1F40 /proc/net/tcp && grep -q @name /proc/net/unix; do sleep 0.05; done
        {ASK} tcp 127.0.0.1:8000; {ASK} tcp {OWN}:8000; {ASK} unix @name; {ASK} tcp [::1]:8000 2>&1
    """
    answers = in_lane(lanes, script).expect(1).stdout.split()

    assert answers == ["inside", "inside", "inside", "ConnectionRefusedError"]
    assert clients.read_text() == ""


def test_a_refused_socket_can_still_reach_the_lane_s_server(lanes: Lanes, machine: Machine) -> None:
    server = f"(sleep 0.5; {SERVE} tcp 127.0.0.1:8000 inside /dev/null) >/dev/null"

    assert in_lane(lanes, f"{server} & {ASK} retry 127.0.0.1:8000").expect(0).stdout == "inside\n"


@pytest.mark.parametrize("state", ["filtered out", "dead"])
def test_a_declared_port_never_falls_through(lanes: Lanes, machine: Machine, state: str) -> None:
    machine.sh("mount -t tmpfs none /run; mkdir /run/postgresql")
    precious = machine.serve("tcp", "[::]:5432", "precious")
    machine.serve("unix", "/run/postgresql/.s.PGSQL.5432", "precious")
    machine.serve("unix", f"{lanes.folder}/.s.PGSQL.5432", "precious")
    machine.serve("tcp", f"{FAR}:5432", "staging", far=True)
    kill = 'pid=$(head -1 "$LANES_DB_DATA/postmaster.pid"); kill -9 $pid; trap "" TERM'
    script = f"""{kill if state == "dead" else ""}
        env | grep ^PG >variables; set +e
        for address in 127.0.0.1 [::1] 0.0.0.0 127.0.0.2 {OWN}; do {ASK} tcp $address:5432; done
        for folder in /var/run/postgresql $PWD; do {ASK} unix $folder/.s.PGSQL.5432; done >unix
        {ASK} tcp {FAR}:5432 >far
    """
    shell_suite(lanes, script, more="[service db]\nuse = postgres\n")
    if state == "dead":
        in_lane(lanes, "sh check.sh").expect(0)
    else:
        with (lanes.folder / "lanes.ini").open("a") as file:
            file.write("filter = Category=Db\n")
        run = lanes.run(PGHOST="dev", PGSERVICE="dev", **VISIBLE).expect(0)
        assert "[service db] matches no test" in run.notices("section-unmatched")[0]

    assert precious.read_text() == "" and (lanes.folder / "far").read_text() == "staging\n"
    assert "dev" not in (lanes.folder / "variables").read_text()
    assert "precious" not in (lanes.folder / "unix").read_text()


def test_neither_a_proxy_nor_a_ready_command_finds_the_machine_s_copy(
    lanes: Lanes, machine: Machine
) -> None:
    logs = [machine.serve("tcp", f"127.0.0.1:{port}", "precious") for port in (3128, 8090)]
    fetch = f"{sys.executable} -c 'import sys, urllib.request as r; r.urlopen(sys.argv[1])'"
    section = f"""[service web]
        command = sh -c 'sleep 0.3; exec {sys.executable} -m http.server 8090'
        ready = {fetch} http://localhost:8090/
    """
    script = f'{fetch} http://localhost:8090/check.sh; test "${{NO_PROXY##*,}}" = corp'
    shell_suite(lanes, script, more=section)
    lanes.run(http_proxy="http://127.0.0.1:3128", NO_PROXY="corp").expect(0)

    assert [log.read_text() for log in logs] == ["", ""]


def test_prepare_on_the_machine_and_a_filtered_out_port_are_explained(
    lanes: Lanes, machine: Machine
) -> None:
    machine.serve("tcp", "127.0.0.1:7000", "outside")
    section = f"""[service cache]
        use = redis
        filter = inside
        prepare = {ASK} tcp 127.0.0.1:7000
    """
    shell_suite(lanes, "redis-cli ping", "beside inside", more=section)
    run = lanes.run("-j", 2, **VISIBLE).expect(2)

    assert "localhost:7000" in run.notices("prepare-outside")[0]
    assert "[service cache], whose filter" in run.result("beside")["message"]


def test_multicast_works_in_a_lane_and_options_survive_the_way_out(
    lanes: Lanes, machine: Machine
) -> None:
    machine.serve("tcp", "127.0.0.1:8000", "outside")
    lanes.write("sockets.py", """from socket import *
member, client = socket(type=SOCK_DGRAM), socket()
member.bind(("", 5353))
member.settimeout(20)
member.setsockopt(SOL_IP, IP_ADD_MEMBERSHIP, inet_aton("239.1.2.3") + bytes(4))
socket(type=SOCK_DGRAM).sendto(b"heard", ("239.1.2.3", 5353))
client.setsockopt(SOL_SOCKET, SO_RCVBUF, 5000)
client.setsockopt(SOL_IP, IP_TTL, 9)
client.connect(("127.0.0.1", 8000))
print(member.recv(9), client.getsockopt(SOL_SOCKET, SO_RCVBUF), client.getsockopt(SOL_IP, IP_TTL))
""")

    assert in_lane(lanes, f"{sys.executable} sockets.py").expect(0).stdout == "b'heard' 10000 9\n"


@pytest.mark.parametrize("address, words", [(FAR, "another host"), ("127.0.0.1", "closed")])
def test_a_sealed_lane_names_the_flag(
    lanes: Lanes, machine: Machine, address: str, words: str
) -> None:
    clients = machine.serve("tcp", f"{address}:80", "outside", far=address == FAR)
    shell_suite(lanes, f'[ "$1" = dials ] && {ASK} tcp {address}:80', "dials other")
    run = lanes.run("-j", 1, "--network", "loopback", **VISIBLE).expect(2)

    assert words in run.result("dials")["message"] and clients.read_text() == ""
    assert "--network auto" in run.result("dials")["message"]
    assert "sealed" not in run.result("other")["message"]


def test_where_there_is_no_way_out_that_is_said(lanes: Lanes, machine: Machine) -> None:
    """A lane inside a lane has none, since only one program can watch its system calls."""
    machine.serve("tcp", f"{FAR}:80", "outside", far=True)
    shell_suite(lanes, f"{ASK} tcp {FAR}:80")
    lanes.env["PROGRAM"] = str(lanes.binary)
    run = in_lane(lanes, '"$PROGRAM" run').expect(2)

    assert "--network host" in run.notices("network-sealed")[0]
    assert "--network host" in run.result("one")["message"]
    in_lane(lanes, '"$PROGRAM" run --network host').expect(0)


def test_a_filter_or_suite_can_have_the_machine_s_network(lanes: Lanes, machine: Machine) -> None:
    gate = Gate(lanes.folder)
    script = f"""
        case $1 in host*) mkdir busy;; *) test "$TMPDIR" -ef /tmp; exit;; esac
        {SERVE} tcp 0.0.0.0:9000 lane /dev/null >$TMPDIR/up & until [ -s $TMPDIR/up ]; do :; done
        echo $TMPDIR >tmpdir; {gate.command}; kill $!; rm $TMPDIR/up; rmdir busy
    """
    rule = "[network callbacks]\nfilter = host\nnetwork = host\n"
    shell_suite(lanes, script, "host1 own1 host2 own2", more=rule)
    process = lanes.start("run", "-j", 3, **VISIBLE)
    gate.await_arrival(process)
    machine.sh(f'test "$({ASK} tcp {OWN}:9000)" = lane; test -e "$(cat tmpdir)/up"', far=True)
    gate.open()
    assert lanes.finish(process).expect(0).summary["passed"] == 4

    lanes.write("lanes.ini", f"[suite own]\ntarget = {puppet()}\nnetwork = host\n")
    lanes.run(*classes(1), **act({"C1.A": "sh grep -q near /proc/net/route"})).expect(0)


def test_units_on_the_machine_s_network_keep_a_service_s_usual_port(
    lanes: Lanes, machine: Machine
) -> None:
    more = "[network all]\nfilter = host\nnetwork = host\n[service cache]\nuse = redis\n"
    shell_suite(lanes, "redis-cli -p 6379 ping", "host1 own1 host2 own2 host3", more=more)

    assert lanes.run("-j", 3).expect(0).summary["passed"] == 5
