"""How long a test's own code takes in a lane, beside `dotnet test`."""

import socket
import threading
from pathlib import Path

import suites
from ratios import on_assembly, time_peer
from sharing import Times, ratio_row
from timing import FIGURES, Case, Rows, Table, time_lanes, work_tree


def compare(code: str, lanes: str, runs: int, scratch: Path) -> Times:
    result = scratch / "milliseconds"
    body = (f"long start = Environment.TickCount64; {code}; "
            f'File.WriteAllText("{result}", $"{{Environment.TickCount64 - start}}");')
    built = suites.build([[body]], scratch / "project")
    times: Times = {"in a lane": [], "of `dotnet test`": []}
    for number in range(runs):
        folder = work_tree(scratch / f"run-{number}")
        time_lanes([lanes, "run", str(built.assembly)], built.tests, folder)
        times["in a lane"].append(int(result.read_text()) / 1000)
        time_peer(on_assembly(built), built, folder)
        times["of `dotnet test`"].append(int(result.read_text()) / 1000)
    return times


def hot_loop(lanes: str, runs: int, scratch: Path) -> Rows:
    times = compare("Work.Sort(60_000)", lanes, runs, scratch)
    return [ratio_row("hot-loop", times, "in a lane", "of `dotnet test`", 1.05)]


def connections(lanes: str, runs: int, scratch: Path) -> Rows:
    """A test that holds 1,500 connections to a server on the machine."""
    server = socket.create_server(("127.0.0.1", 0), backlog=4096)

    def serve() -> None:
        while True:
            server.accept()[0].close()

    threading.Thread(target=serve, daemon=True).start()
    times = compare(f"Work.Connect({server.getsockname()[1]}, 1500)", lanes, runs, scratch)
    return [ratio_row("connections", times, "in a lane", "of `dotnet test`", 3)]


TABLE = Table(FIGURES, [Case("hot-loop", hot_loop, 5), Case("connections", connections, 5)])
