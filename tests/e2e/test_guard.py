"""Binaries that change under a run."""

import shutil
import signal
import sqlite3
import subprocess
from pathlib import Path

import pytest
from harness import PROTOCOLS, Gate, Lanes, act, classes, puppet, wait_until, write_project


def own_copy(lanes: Lanes, variant: str = "Nunit") -> Path:
    shutil.copytree(puppet(variant).parent, lanes.folder / "out")
    lanes.write("out/data/prices.csv", "tea,2\n")
    return lanes.folder / "out" / puppet(variant).name


def replace(path: Path, content: bytes) -> None:
    path.with_suffix(".new").write_bytes(content)
    path.with_suffix(".new").rename(path)


def held_run(lanes: Lanes, gate: Gate, *arguments: object) -> "subprocess.Popen[str]":
    process = lanes.start("run", *arguments, *classes(1), **act({"C1.B": f"sh {gate.command}"}))
    gate.await_arrival()
    return process


@pytest.mark.parametrize("variant", PROTOCOLS)
def test_a_change_voids_the_run_and_teaches_nothing(lanes: Lanes, variant: str) -> None:
    dll = own_copy(lanes, variant)
    process = held_run(lanes, Gate(lanes.folder), dll)
    process.send_signal(signal.SIGSTOP)
    replace(dll, dll.read_bytes()[:-1] + b"!")
    lanes.write("out/data/prices.csv", "tea,3\n")
    process.send_signal(signal.SIGCONT)
    run = lanes.finish(process).expect(20)

    assert run.summary["verdict"] == "void" and not run.is_green_anywhere()
    [listed] = run.notices("files-changed")
    assert f"out/{dll.name}" in listed and "out/data/prices.csv" in listed
    history = sqlite3.connect(lanes.folder / ".lanes" / "history.db")
    for table in ("classes", "methods", "failures"):
        assert history.execute(f"SELECT count(*) FROM {table}").fetchone() == (0,)
    history.close()


def test_a_change_that_is_reverted_is_caught(lanes: Lanes) -> None:
    dll = own_copy(lanes)
    original = dll.read_bytes()
    stopping = lanes.folder / "stopping"
    gate = Gate(lanes.folder)
    action = f"sh trap 'touch {stopping}' TERM; {gate.command}"
    process = lanes.start("run", dll, *classes(1), **act({"C1.B": action}))
    gate.await_arrival()
    replace(dll, original + b"!")
    wait_until(lambda: stopping.exists() or process.poll() is not None, "the guard")
    replace(dll, original)

    assert dll.name in lanes.finish(process).expect(20).summary["reason"]


def test_a_touch_or_the_same_bytes_are_no_change(lanes: Lanes) -> None:
    dll = own_copy(lanes)
    gate = Gate(lanes.folder)
    process = held_run(lanes, gate, dll)
    replace(dll, dll.read_bytes())
    for path in dll.parent.rglob("*"):
        path.touch()
    gate.open()

    lanes.finish(process).expect(0)


@pytest.mark.parametrize("isolation", ["auto", "off"])
def test_what_the_tests_write_is_no_change(lanes: Lanes, isolation: str) -> None:
    actions = act({"C1.A": "sh echo more >>data/prices.csv"})
    lanes.run(own_copy(lanes), *classes(1, 2), "--isolation", isolation, **actions).expect(0)


def test_a_build_of_changed_source_voids_the_run(lanes: Lanes) -> None:
    gate = Gate(lanes.folder)
    source = (
        "public class Held { [Test] public void Waits() => System.Diagnostics.Process"
        f'.Start("sh", new[] {{ "-c", "{gate.command}" }}).WaitForExit(); }}\n'
    )
    write_project(lanes, "Nunit", source)
    process = lanes.start("run", "--filter", "Held")
    gate.await_arrival()
    lanes.write("Own.cs", source + "public class Added { }\n")
    build = ["dotnet", "build", "--no-restore", "--disable-build-servers"]
    subprocess.run(build, cwd=lanes.folder, env=lanes.env, check=True, capture_output=True)

    assert "Own.dll" in lanes.finish(process).expect(20).notices("files-changed")[0]
