"""What the real `dotnet test` reports for a built assembly: the verdicts lanes must match."""

import json
import os
import subprocess
import tempfile
from pathlib import Path
from xml.etree import ElementTree

TRX = "{http://microsoft.com/schemas/VisualStudio/TeamTest/2010}"
TIMEOUT_SECONDS = 300


def read_trx(path: Path) -> list[tuple[str, str]]:
    """Returns (testName, outcome) of each result that has no inner results, in file order."""
    return [
        (result.get("testName", ""), result.get("outcome", ""))
        for result in ElementTree.parse(path).iter(f"{TRX}UnitTestResult")
        if result.find(f"{TRX}InnerResults/{TRX}UnitTestResult") is None
    ]


def dotnet_test(
    dll: Path, mtp: bool, scratch: Path, env: dict[str, str], args: list[str]
) -> list[tuple[str, str]]:
    """Runs `dotnet test` in scratch, with env added to ours, and returns the results in its TRX.

    Failing tests are results like any other; a run that writes no report raises RuntimeError.
    """
    dll = dll.resolve()
    scratch.mkdir(parents=True, exist_ok=True)
    results = Path(tempfile.mkdtemp(prefix="dotnet-test-", dir=scratch)).resolve()

    # global.json is what selects the mode of `dotnet test`.
    runner = "Microsoft.Testing.Platform" if mtp else "VSTest"
    (scratch / "global.json").write_text(json.dumps({"test": {"runner": runner}}))

    target = _mtp_arguments(dll) if mtp else [str(dll), "--logger", "trx"]
    command = ["dotnet", "test", *target, "--results-directory", str(results), *args]
    process = subprocess.run(
        command,
        cwd=scratch,
        env={**os.environ, **env},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        errors="replace",
        timeout=TIMEOUT_SECONDS,
        check=False,
    )

    reports = list(results.glob("*.trx"))
    if len(reports) != 1:
        raise RuntimeError(
            f"{' '.join(command)} exited with {process.returncode} and wrote "
            f"{len(reports)} TRX files:\n{process.stdout}"
        )
    return read_trx(reports[0])


def _mtp_arguments(dll: Path) -> list[str]:
    is_xunit = (dll.parent / "xunit.v3.core.dll").exists()
    report = "--report-xunit-trx" if is_xunit else "--report-trx"
    return ["--test-modules", dll.name, "--root-directory", str(dll.parent), report]
