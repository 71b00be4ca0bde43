"""Services with a `stop` command, whose servers a daemon runs outside the lanes."""

import os
import signal
import socket
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

import pytest
from harness import (SHARED_FOLDER, WITHOUT_NAMESPACES, Gate, Lanes, kill_with_cleanup,
                     processes_in, shell_suite, wait_until)

CLIENT = f"{sys.executable} -IS {Path(__file__).with_name('engine.py')} engine.sock"
# It listens well after its published port does.
REDIS = "sh -c 'sleep 0.3; exec redis-server --bind 127.0.0.1 --save \"\" --port @'"


class Engine:
    def __init__(self, folder: Path) -> None:
        self.log = folder / "engine.log"
        with self.log.open("w") as log:
            self.daemon = subprocess.Popen([*CLIENT.split(), "serve"], cwd=folder, stdout=log)
        wait_until(self.log.read_text, "the engine")
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]

    def names(self, verb: str) -> list[str]:
        lines = self.log.read_text().splitlines()
        return sorted(line.split()[1] for line in lines if line.startswith(f"{verb} "))

    def section(self, more: str = "", flags: str = "", port: object = "{port}") -> str:
        return f"""[service cache]
            command = {CLIENT} run {flags} x-{{run}}-{{lane}} {port} {REDIS}
            stop = {CLIENT} rm x-{{run}}-{{lane}}
            port = {self.port}
            {more}
        """


@pytest.fixture
def engine(lanes: Lanes) -> Iterator[Engine]:
    made = Engine(lanes.folder)
    yield made
    made.daemon.send_signal(signal.SIGINT)
    made.daemon.wait()


@pytest.mark.parametrize("flags, prefix", [("", []), ("-d", WITHOUT_NAMESPACES)])
def test_each_lane_has_its_own_on_the_usual_port(
    lanes: Lanes, engine: Engine, flags: str, prefix: list[str]
) -> None:
    script = f"""[ "$(redis-cli -p {engine.port} incr n)" = 1 ]
        touch seen-$LANES_LANE; until [ -e seen-1 ] && [ -e seen-2 ]; do sleep 0.02; done
        [ "$(redis-cli -u "$ConnectionStrings__cache" incr n)" = 2 ]"""
    more = "scope = test\nconnection = redis://localhost:{port}"
    shell_suite(lanes, script, "a b c", more=SHARED_FOLDER + engine.section(more, flags))
    lanes.prefix = prefix
    run = lanes.run("-j", 2).expect(0)

    assert set(engine.names("run")) == {f"x-{run.summary['run_id']}-{lane}" for lane in (1, 2)}
    assert engine.names("rm") == engine.names("run") and len(engine.names("run")) == 3
    assert run.events("server_used") == run.events("sharing_found") == []
    assert run.notices("service-left") == [] and processes_in(lanes.folder) == {}


def test_lanes_take_turns_with_a_port_that_cannot_move(lanes: Lanes, engine: Engine) -> None:
    script = f'[ "$(redis-cli -p {engine.port} incr $LANES_LANE$1)" = 1 ]'
    shell_suite(lanes, script, "a b", more=engine.section(port=engine.port))
    assert "{port}" in lanes.run("-j", 2).expect(0).notices("fixed-port")[0]
    started = engine.names("run")

    with socket.create_server(("127.0.0.1", engine.port)):
        run = lanes.run("-j", 2).expect(4)
    assert f"port {engine.port} is in use on this machine" in run.summary["reason"]
    assert engine.names("run") == engine.names("rm") == started
    assert "network `loopback`" in lanes.run("--network", "loopback").expect(5).stderr


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_it_is_stopped_however_the_run_ends(lanes: Lanes, engine: Engine, number: int) -> None:
    gate = Gate(lanes.folder)
    shell_suite(lanes, gate.command, more=engine.section())
    process = lanes.start("run")
    gate.await_arrival(process)
    os.killpg(process.pid, number)
    lanes.finish(process)

    assert number == signal.SIGKILL or engine.names("rm") != []
    wait_until(lambda: processes_in(lanes.folder) == {}, "the run's processes to end")
    assert engine.names("rm") == engine.names("run") != []
    assert list(lanes.state.glob("lanes/leftovers/*")) == []


def test_the_next_run_stops_what_nothing_was_left_to_stop(lanes: Lanes, engine: Engine) -> None:
    gate = Gate(lanes.folder)
    script = f"{gate.command}; redis-cli -p {engine.port} ping"
    shell_suite(lanes, script, more=engine.section(port=engine.port))
    process = lanes.start("run")
    gate.await_arrival(process)
    kill_with_cleanup(lanes, process)
    assert engine.names("rm") == []

    gate.open()
    assert "stopped 1" in lanes.run().expect(0).notices("leftovers-removed")[0]
    assert engine.names("rm") == engine.names("run") and len(engine.names("run")) == 2


def test_a_command_that_detaches_is_waited_for(lanes: Lanes) -> None:
    lanes.write("docker", '#!/bin/sh\nsleep 0.2; echo "$2" >state\n').chmod(0o755)
    section = "[service app]\ncommand = ./docker compose up --wait\nstop = ./docker compose down\n"
    shell_suite(lanes, "grep up state", more=section)
    lanes.run().expect(0)

    assert (lanes.folder / "state").read_text() == "down\n"


def test_stop_has_its_folder_its_data_and_a_limit(lanes: Lanes) -> None:
    lanes.write("app/stop.sh", 'cat "$1/id" >stopped; echo "stuck on $KEY"; exec sleep 1000')
    section = """[service app]
        folder = app
        command = sh -c 'basename "$PWD" >{data}/id'
        ready = test -s {data}/id
        stop = sh stop.sh {data}
        env.KEY = hunter2-hunter2
        timeout = 2s
    """
    shell_suite(lanes, 'grep app "$LANES_APP_DATA/id"', more=section)
    [warning] = lanes.run().expect(0).notices("service-left")

    assert "sh did not end within 2.0 s" in warning and "stuck on ***" in warning
    assert (lanes.folder / "app/stopped").read_text() == "app\n"
    assert processes_in(lanes.folder) == {}


def test_commands_on_the_machine_get_no_address_of_a_service_in_the_lane(lanes: Lanes) -> None:
    sections = """[service cache]
        use = redis
        [service box]
        command = sh -c 'echo ${REDIS_URL-none} >started'
        ready = test -s started
        stop = sh -c 'echo ${REDIS_URL-none} >stopped'
    """
    shell_suite(lanes, 'redis-cli -u "$REDIS_URL" ping && test -d "$LANES_BOX_DATA"', more=sections)
    lanes.run().expect(0)

    assert [(lanes.folder / name).read_text() for name in ("started", "stopped")] == ["none\n"] * 2


def test_stop_comes_after_a_command_that_may_still_be_making_its_server(lanes: Lanes) -> None:
    lanes.write("start.sh", "trap 'touch box; exit' TERM; touch started; sleep 99 & wait")
    section = "[service box]\ncommand = sh start.sh\nstop = rm box\n"
    script = 'test -d "$LANES_BOX_DATA"; until [ -e started ]; do sleep 0.02; done'
    shell_suite(lanes, script, more=SHARED_FOLDER + section)

    assert lanes.run().expect(0).notices("service-left") == []
    assert not (lanes.folder / "box").exists()


def test_a_later_run_gives_stop_an_empty_data_folder(lanes: Lanes) -> None:
    gate = Gate(lanes.folder)
    section = """[service box]
        command = touch {data}/made
        ready = test -e {data}/made
        stop = sh -c 'cd "$LANES_BOX_DATA" && echo "holds:$(ls)" >>"$OLDPWD/stopped"' {run}
    """
    shell_suite(lanes, f'test -d "$LANES_BOX_DATA"; {gate.command}', more=section)
    process = lanes.start("run")
    gate.await_arrival(process)
    kill_with_cleanup(lanes, process)
    gate.open()
    lanes.run().expect(0)

    assert sorted((lanes.folder / "stopped").read_text().split()) == ["holds:", "holds:made"]
