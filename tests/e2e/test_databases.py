"""A database for each lane on one shared server: a real PostgreSQL, and a real MariaDB."""

import contextlib
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import pytest
from harness import (NOBODY, SHARED_FOLDER, WITHOUT_NAMESPACES, Gate, Lanes, kill_with_cleanup,
                     processes_in, shell_suite, wait_until)
from machine import FAR, WIRE, Machine

PASSWORD = "not-for-the-record"
AS_USER = (["setpriv", f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups"]
           if os.getuid() == 0 else [])
# It is named as lanes would name it, but no run has recorded it.
STRANGER = "lanes_20200101_000000_00000000_1_db"


@dataclass
class Server:
    port: int
    client: str  # takes a statement, and then a database
    listing: str
    password: str  # the variable that holds it

    def ask(self, statement: str) -> "subprocess.CompletedProcess[str]":
        return subprocess.run([*self.client.split(), statement], text=True, capture_output=True,
                              env={**os.environ, self.password: PASSWORD}, check=False)

    def databases(self) -> list[str]:
        return [name for name in self.ask(self.listing).stdout.split() if name.startswith("lanes")]

    def section(self, more: str = "") -> str:
        return f"""[service db]
            server = localhost:{self.port}
            create = {self.client} "CREATE DATABASE {{database}}"
            drop = {self.client} "DROP DATABASE IF EXISTS {{database}}"
            connection = {{database}}
            env.{self.password} = {{env.SECRET}}
            {more}
        """


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


def postgres(folder: Path, port: int) -> tuple[Server, list[str]]:
    found = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    programs = Path(found).resolve().parent
    subprocess.run([*AS_USER, programs / "initdb", "-D", "data", "-U", "postgres", "--no-sync"],
                   cwd=folder, check=True, capture_output=True)
    client = f"{programs}/psql -XAt -h localhost -p {port} -U postgres -c"
    return (Server(port, client, "SELECT datname FROM pg_database", "PGPASSWORD"),
            [f"{programs}/postgres", "-D", "data", "-p", str(port), "-F", "-k", ""])


def mariadb(folder: Path, port: int) -> tuple[Server, list[str]]:
    """Without its tables of users, which take seconds to make, it accepts any login."""
    program = shutil.which("mariadbd") or "/usr/sbin/mariadbd"
    client = f"mariadb --no-defaults -N -h 127.0.0.1 -P {port} -u root -e"
    return (Server(port, client, "SHOW DATABASES", "MYSQL_PWD"),
            [program, "--no-defaults", f"--datadir={folder}", f"--socket={folder}/socket",
             f"--port={port}", "--bind-address=127.0.0.1", "--skip-grant-tables",
             "--innodb-log-file-size=4M", "--innodb-buffer-pool-size=8M"])


@contextlib.contextmanager
def running(kind: str) -> Iterator[Server]:
    with tempfile.TemporaryDirectory(dir="/tmp") as name:
        if AS_USER:
            os.chown(name, NOBODY, NOBODY)
        made, command = {"postgres": postgres, "mariadb": mariadb}[kind](Path(name), free_port())
        with subprocess.Popen([*AS_USER, *command], cwd=name, stderr=subprocess.DEVNULL) as process:
            try:
                wait_until(lambda: made.ask("SELECT 1").returncode == 0 or process.poll(), kind)
                assert made.ask(f"CREATE DATABASE {STRANGER}").returncode == 0
                yield made
            finally:
                process.send_signal(signal.SIGQUIT)


@pytest.fixture(params=["postgres", "mariadb"])
def server(request: pytest.FixtureRequest) -> Iterator[Server]:
    with running(request.param) as made:
        yield made


def test_lanes_share_a_server_and_leave_nothing_on_it(lanes: Lanes, server: Server) -> None:
    """One test for all, since starting the server is most of its cost."""
    lanes.env["SECRET"] = PASSWORD
    check_lanes_work_side_by_side(lanes, server)
    check_a_killed_run_drops_its_own(lanes, server)
    check_a_later_run_drops_only_what_a_dead_one_recorded(lanes, server)
    if "psql" in server.client:
        check_a_failed_drop_is_told_and_tried_again(lanes, server)


def check_lanes_work_side_by_side(lanes: Lanes, server: Server) -> None:
    script = f"""[ "$ConnectionStrings__db" = "$LANES_DB_DATABASE" ]
        {server.client} 'CREATE TABLE orders (id int)' "$LANES_DB_DATABASE"
        echo "$LANES_DB_DATABASE" >seen-$LANES_LANE
        until [ -e seen-1 ] && [ -e seen-2 ]; do sleep 0.02; done"""
    shell_suite(lanes, script, "a b c", more=SHARED_FOLDER + server.section("reset = test"))
    lanes.prefix = WITHOUT_NAMESPACES if "mariadb" in server.client else []
    run = lanes.run("-j", 2).expect(0)
    lanes.prefix = []

    name = f"lanes_{run.summary['run_id'].replace('-', '_')}_2_db"
    assert (lanes.folder / "seen-2").read_text().strip() == name
    assert run.events("server_used") == run.events("sharing_found") == []
    assert server.databases() == [STRANGER]


def start_and_hold(lanes: Lanes, server: Server, name: str) -> "subprocess.Popen[str]":
    gate = Gate(lanes.folder, name)
    shell_suite(lanes, gate.command, more=server.section())
    process = lanes.start("run", "--no-lock", "--results-directory", name)
    gate.await_arrival(process)
    return process


def check_a_killed_run_drops_its_own(lanes: Lanes, server: Server) -> None:
    process = start_and_hold(lanes, server, "killed")
    assert len(server.databases()) == 2
    os.killpg(process.pid, signal.SIGKILL)
    wait_until(lambda: processes_in(lanes.folder) == {}, "the run's processes to end")

    assert server.databases() == [STRANGER]


def check_a_later_run_drops_only_what_a_dead_one_recorded(lanes: Lanes, server: Server) -> None:
    kill_with_cleanup(lanes, start_and_hold(lanes, server, "dead"))
    [left] = set(server.databases()) - {STRANGER}
    [record] = lanes.state.glob("lanes/leftovers/*")
    assert PASSWORD not in record.read_text() and "DATABASE" not in record.read_text()

    alive = start_and_hold(lanes, server, "alive")
    wait_until(lambda: left not in server.databases(), "the dead run's database to go")
    in_use = server.databases()
    lanes("exec", "--", "true").expect(0)
    assert server.databases() == in_use and len(in_use) == 2

    alive.send_signal(signal.SIGINT)
    assert "dropped 1" in lanes.finish(alive, "alive").expect(3).notices("leftovers-removed")[0]
    assert server.databases() == [STRANGER] and list(lanes.state.glob("lanes/leftovers/*")) == []


def check_a_failed_drop_is_told_and_tried_again(lanes: Lanes, server: Server) -> None:
    section = server.section("scope = test")
    shell_suite(lanes, "true", "a b", more=section.replace("DROP", "DORP"))
    run = lanes.run("-j", 1).expect(4)
    [left] = set(server.databases()) - {STRANGER}
    [warning] = run.notices("service-left")
    assert left in warning and "DORP" in warning and run.names("not_run") == ["b"]

    shell_suite(lanes, "true", more=section)
    lanes.run().expect(0)
    assert server.databases() == [STRANGER]


def test_only_units_without_a_database_take_turns(lanes: Lanes, machine: Machine) -> None:
    """The history, too, gives way to the service."""
    machine.serve("tcp", f"{FAR}:1433", "hello", far=True)
    ask = f"{sys.executable} -IS {WIRE} ask tcp {FAR}:1433 | grep hello"
    shell_suite(lanes, f"{ask}; sleep 0.5", "own1 own2 plain1 plain2")
    assert f"server = {FAR}:1433" in lanes.run("-j", 4).expect(0).notices("shared-server")[0]

    section = f"""[service db]
        server = {FAR}:1433
        prepare = touch template
        create = cp template {{database}}
        drop = rm {{database}}
        filter = own
    """
    meet = "touch $1; until [ -e own1 ] && [ -e own2 ]; do sleep 0.02; done"
    shell_suite(lanes, f"{ask}; case $1 in own*) {meet};; esac", "own1 own2 plain1 plain2",
                more=SHARED_FOLDER + section)
    [found] = lanes.run("-j", 4).expect(0).events("sharing_found")
    assert sorted(found["units"]) == ["plain1", "plain2"]
    assert list(lanes.folder.glob("lanes_*")) == []


def test_a_drop_that_may_have_come_too_early_is_made_again(lanes: Lanes) -> None:
    """A server may finish a `create` whose client was killed."""
    gate = Gate(lanes.folder)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        lanes.write("lanes.ini", f"""[service db]
            server = localhost:{listener.getsockname()[1]}
            create = sh -c '{gate.command}' {{database}}
            drop = sh -c 'echo $0 >>dropped' {{database}}
        """)
        process = lanes.start("exec", "--", "true")
        gate.await_arrival(process)
        process.send_signal(signal.SIGINT)
        lanes.finish(process).expect(3)
        [first] = (lanes.folder / "dropped").read_text().split()
        gate.open()
        lanes("exec", "--", "true").expect(0)

    assert (lanes.folder / "dropped").read_text().split().count(first) == 2
    assert list(lanes.state.glob("lanes/leftovers/*")) == []


@pytest.mark.parametrize("keys", ["", "ready = false\ntimeout = 200ms"])
def test_a_server_that_is_down_gives_one_error(lanes: Lanes, keys: str) -> None:
    down = Server(free_port(), "false", "", "PGPASSWORD")
    shell_suite(lanes, "true", "a b c d e", more=down.section(keys))
    assert "set that variable" in lanes.run().expect(4).stderr
    run = lanes.run("-j", 3, SECRET=PASSWORD).expect(4)

    assert f"its server, localhost:{down.port}, cannot be reached" in run.summary["reason"]
    assert {result["message"] for result in run.results} == {run.summary["reason"]}
    assert run.summary["not_run"] == 5 and run.notices("service-left") == []


def test_every_database_that_is_left_is_named(lanes: Lanes) -> None:
    script = """touch lanes_seen$LANES_LANE; test -n "$DB"
        until [ -e lanes_seen1 ] && [ -e lanes_seen2 ]; do sleep 0.02; done"""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        section = f"""[service db]
            server = localhost:{listener.getsockname()[1]}
            create = sh -c 'echo $0 >>made' {{database}}
            drop = false {{database}}
            env.DB = {{database}}
        """
        shell_suite(lanes, script, "a b", more=SHARED_FOLDER + section)
        warnings = "\n".join(lanes.run("-j", 2).expect(0).notices("service-left"))

    made = (lanes.folder / "made").read_text().split()
    assert len(made) == 2 and all(name in warnings for name in made)
