import os
import shutil
import signal
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

import pytest
from extended import RUNS_ALL, is_extended
from fixture_build import build_fixtures
from harness import NOBODY, Lanes
from machine import Machine


def pytest_configure() -> None:
    """Under nohup or a shell's `&`, lanes would inherit these as ignored, and respect that."""
    signal.signal(signal.SIGHUP, signal.SIG_DFL)
    signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_sessionstart(session: pytest.Session) -> None:
    """Builds the fixtures once, before any worker starts. FIXTURES_BUILT=1 skips that."""
    if hasattr(session.config, "workerinput"):
        return
    if os.environ.get("FIXTURES_BUILT") != "1":
        build_fixtures()
    server = start_compiler_server()
    session.config.add_cleanup(server.wait)
    session.config.add_cleanup(server.terminate)


def start_compiler_server() -> "subprocess.Popen[bytes]":
    """For every build of the tests. A new compiler takes seconds over its first file."""
    version = subprocess.check_output(["dotnet", "--version"], text=True).strip()
    sdk = Path(shutil.which("dotnet") or "").resolve().parent / "sdk" / version
    os.environ["UseSharedCompilation"] = "true"  # a build machine may have it switched off
    name = os.environ["SharedCompilationId"] = f"lanes-tests-{os.getpid()}"
    return subprocess.Popen(
        ["dotnet", "exec", sdk / "Roslyn/bincore/VBCSCompiler.dll", f"-pipename:{name}"],
        stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL,
        env={**os.environ, "DOTNET_gcServer": "0", "DOTNET_TieredPGO": "0"})


def pytest_collection_modifyitems(config: pytest.Config, items: list[pytest.Item]) -> None:
    if not RUNS_ALL:
        config.hook.pytest_deselected(items=[item for item in items if is_extended(item.nodeid)])
        items[:] = [item for item in items if not is_extended(item.nodeid)]
    items.sort(key=lambda item: item.get_closest_marker("long") is None)


@pytest.fixture
def lanes(tmp_path: Path) -> Iterator[Lanes]:
    user = Lanes(tmp_path)
    yield user
    for process in user.started:
        process.kill()


@pytest.fixture
def ordinary() -> Iterator[Lanes]:
    """A user who is not root, with lanes in a folder under /tmp. See `hand_over`."""
    with (tempfile.TemporaryDirectory(dir="/tmp") as name,
          tempfile.TemporaryDirectory(dir="/tmp") as state):
        user = Lanes(Path(name))
        os.chmod(state, 0o777)
        user.state, user.env["XDG_STATE_HOME"] = Path(state), state
        user.binary = Path(shutil.copy(user.binary, name))
        user.env["HOME"] = name
        if os.getuid() == 0:
            user.prefix = ["setpriv", f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups"]
        yield user


@pytest.fixture
def machine(lanes: Lanes) -> Iterator[Machine]:
    """Moves the user to a network of their own, with another host on it."""
    with Machine(lanes) as made:
        yield made
