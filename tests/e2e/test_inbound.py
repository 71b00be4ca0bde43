"""What the machine reaches in a lane, and how a lane's network looks from inside."""

import os
import sys
from pathlib import Path

import pytest
from harness import Finished, Gate, Lanes, shell_suite, wait_until
from machine import OWN, WIRE, Machine

PYTHON = f"{sys.executable} -S"
VISIBLE = {"PROGRAMS": f"{WIRE}:{sys.executable}"}
# Listens as `how` says, writes its port to the file, and answers every client.
SERVER = """import os, socket, sys
host, how, file = sys.argv[1:]
def make(port):
    made = socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET)
    if how == "v6only":
        made.setsockopt(socket.IPPROTO_IPV6, socket.IPV6_V6ONLY, True)
    if how != "unbound":
        made.bind((host, port))
    return made
server = make(int(how) if how.isdigit() else 0)
if how == "again":
    port = server.getsockname()[1]
    server.close()
    server = make(port)
server.listen()
with open(file + ".new", "w") as out:
    out.write(str(server.getsockname()[1]))
os.rename(file + ".new", file)
while True:
    with server.accept()[0] as client:
        client.send(b"lane")
"""


def serve(host: str, how: str, file: str = "port") -> str:
    return f"{PYTHON} server.py {host} {how} {file} & until [ -e {file} ]; do sleep 0.02; done"


def ask(address: str, file: str = "port") -> str:
    return f'"$({PYTHON} {WIRE} ask tcp {address}:$(cat {file}) 2>&1)"'


def in_lane(lanes: Lanes, script: str, *flags: str) -> Finished:
    return lanes("exec", *flags, "--", "sh", "-ec", script, **VISIBLE)


@pytest.mark.parametrize(
    "host, how, reached, refused",
    [
        ("127.0.0.1", "any", ["127.0.0.1"], [OWN, "[::1]"]),
        ("::1", "again", ["[::1]"], ["127.0.0.1", "[2001:db8::1]"]),
        ("0.0.0.0", "unbound", ["127.0.0.2", OWN], ["[::1]"]),
        ("::", "again", ["127.0.0.1", OWN, "[2001:db8::1]"], []),
        ("::", "v6only", ["[::1]"], ["127.0.0.1"]),
        (OWN, "any", [OWN], ["127.0.0.1"]),
        ("0.0.0.0", "8000", [], ["127.0.0.1"]),
        ("0.0.0.0", "50051", [], ["127.0.0.1"]),
    ],
)
def test_the_machine_reaches_a_port_that_the_kernel_chose_where_it_is_bound(
    lanes: Lanes, machine: Machine, host: str, how: str, reached: list[str], refused: list[str]
) -> None:
    lanes.write("server.py", SERVER)
    gate = Gate(lanes.folder)
    script = f"{serve(host, how)}; {gate.command}"
    process = lanes.start("exec", "--", "sh", "-ec", script, **VISIBLE)
    gate.await_arrival(process)
    for address in reached + refused:
        answer = "lane" if address in reached else "ConnectionRefusedError"
        machine.sh(f"test {ask(address)} = {answer}", far=address in (OWN, "[2001:db8::1]"))
    gate.open()
    lanes.finish(process).expect(0)


def test_a_port_is_closed_to_other_lanes_and_free_once_its_listener_has_gone(
    lanes: Lanes, machine: Machine
) -> None:
    lanes.write("server.py", SERVER)
    asked, closed = Gate(lanes.folder, "asked"), Gate(lanes.folder, "closed")
    script = f"{serve('0.0.0.0', 'any')}; {asked.command}; kill $!; wait; {closed.command}"
    process = lanes.start("exec", "--", "sh", "-ec", script, **VISIBLE)
    asked.await_arrival(process)
    machine.sh(f"test {ask('127.0.0.1')} = lane")
    in_lane(lanes, f"test {ask('127.0.0.1')} = ConnectionRefusedError").expect(0)
    asked.open()
    closed.await_arrival(process)

    port = (lanes.folder / "port").read_text()
    table = Path(f"/proc/{machine.here[2]}/net/tcp")
    wait_until(lambda: f":{int(port):04X} 00000000:0000 0A" not in table.read_text(), "its end")
    machine.serve("tcp", f"0.0.0.0:{port}", "outside")
    in_lane(lanes, f"test {ask('127.0.0.1')} = outside").expect(0)
    closed.open()
    lanes.finish(process).expect(0)


# Both ends of one exchange: a server outside calls back to the port that it is told of.
CALLBACK = """import socket, struct, subprocess, sys, time
DATA = bytes(range(256)) * 40000
def read_all(peer):
    return b"".join(iter(lambda: peer.recv(1 << 20), b""))
socket.setdefaulttimeout(60)
if sys.argv[1] == "inside":
    hook = socket.create_server(("127.0.0.1", 0))
    others = [socket.create_server(("127.0.0.1", 0)) for _ in range(400)]
    socket.create_connection(("127.0.0.1", 7000)).send(b"%d" % hook.getsockname()[1])
    with hook.accept()[0] as caller:
        time.sleep(0.1)
        caller.sendall(read_all(caller)[::-1])
    with hook.accept()[0] as caller:
        caller.recv(1)
        caller.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
    hook.accept()
else:
    server = socket.create_server(("127.0.0.1", 7000))
    lane = subprocess.Popen([sys.argv[1], "exec", "--", sys.executable, sys.argv[0], "inside"])
    address = ("127.0.0.1", int(server.accept()[0].recv(9)))
    call = socket.create_connection(address)
    call.sendall(DATA)
    call.shutdown(socket.SHUT_WR)
    print(read_all(call) == DATA[::-1])
    call = socket.create_connection(address)
    call.send(b"?")
    try:
        call.recv(1)
    except ConnectionResetError:
        print("reset")
    socket.create_connection(address)
    sys.exit(lane.wait())
"""


def without_root(user: Lanes, set_up: str) -> None:
    """Moves the user to a network of their own, in which they have no privilege."""
    drop = user.prefix or ["unshare", "-U", f"--map-user={os.getuid()}", "--map-group=1"]
    outer = ["unshare", "-n" if user.prefix else "-Urn"]
    script = f'PATH=$PATH:/sbin; ip link set lo up; {set_up}; exec "$@"'
    user.prefix = [*outer, "sh", "-ec", script, "-", *drop]
    os.chmod(user.folder, 0o777)


def test_a_callback_keeps_its_bytes_and_its_way_of_ending(ordinary: Lanes) -> None:
    without_root(ordinary, "true")
    script = ordinary.write("callback.py", CALLBACK)
    binary, ordinary.binary = ordinary.binary, Path(sys.executable)

    assert ordinary(script, binary).expect(0).stdout.split() == ["True", "reset"]


def test_a_port_that_the_machine_uses_is_not_given(lanes: Lanes, machine: Machine) -> None:
    machine.sh("echo 40000 40001 >/proc/sys/net/ipv4/ip_local_port_range")
    machine.serve("tcp", "[::1]:40001", "outside")
    lanes.write("server.py", SERVER)
    shell_suite(lanes, f"{serve('127.0.0.1', 'any')}; kill $!")
    lanes.run(**VISIBLE).expect(0)

    assert (lanes.folder / "port").read_text() == "40000"


@pytest.mark.parametrize(
    "state, network, is_available",
    [("up", "auto", True), ("down", "auto", False), ("up", "loopback", False)],
)
def test_the_network_looks_available_where_the_machine_s_is(
    ordinary: Lanes, state: str, network: str, is_available: bool
) -> None:
    without_root(
        ordinary,
        f"""ip link add near type veth peer far; ip address add {OWN}/24 dev near
        ip link set near up; ip link set far {state}
        until ip link show near | grep -Eq 'state (UP|LOWERLAYERDOWN)'; do sleep 0.02; done""",
    )
    shown = in_lane(ordinary, "PATH=$PATH:/sbin; ip -br address", "--network", network)
    lines = [line.split() for line in shown.expect(0).stdout.splitlines()]

    assert [(name, *addresses) for name, link, *addresses in lines if link != "DOWN"][1:] == (
        [("near", f"{OWN}/32")] if is_available else []
    )
