import os
import subprocess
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
def lanes(tmp_path: Path) -> Lanes:
    return Lanes(tmp_path)
