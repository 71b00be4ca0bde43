import os
import subprocess
from collections.abc import Iterator
from pathlib import Path

import pytest
from harness import FIXTURES, Lanes


def pytest_sessionstart(session: pytest.Session) -> None:
    """Builds the fixtures once, before any worker starts. FIXTURES_BUILT=1 skips that."""
    if hasattr(session.config, "workerinput") or os.environ.get("FIXTURES_BUILT") == "1":
        return
    command = ["dotnet", "build", "Fixtures.slnx", "--disable-build-servers", "-v:q", "--nologo"]
    subprocess.run(command, cwd=FIXTURES, check=True)


@pytest.fixture
def lanes(tmp_path: Path) -> Iterator[Lanes]:
    user = Lanes(tmp_path)
    yield user
    for process in user.started:
        process.kill()
