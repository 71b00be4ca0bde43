"""What it costs to give a lane a service."""

import json
import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from suites import EXAMPLES
from timing import spread, timed

COLUMNS = ["Case", "Runs", "Time (s)", "Target", "Result"]
RUNS = 10


def display(lanes: str, folder: Path) -> float:
    """From the start of lanes until a command runs in a lane with a display and its manager."""
    (folder / "lanes.ini").write_text("[service screen]\nuse = display\n")
    start = time.time()
    return float(timed([lanes, "exec", "--", "date", "+%s.%N"], folder)[1]) - start


def postgres(lanes: str, folder: Path) -> float:
    """The slower of two lanes that copy and start the prepared server at once."""
    orders = EXAMPLES / "orders"
    (folder / "schema.sql").write_text((orders / "schema.sql").read_text())
    (folder / "lanes.ini").write_text(
        (orders / "lanes.ini").read_text()
        + "[suite two]\nlist = seq 2\ncommand = psql -c 'SELECT {} FROM orders'\n"
    )
    timed([lanes, "run", "-j", "2"], folder)
    events = map(json.loads, (folder / "TestResults" / "events.jsonl").read_text().splitlines())
    first, second = [int(each["duration_usec"]) for each in events if each.get("kind") == "service"]
    return max(first, second) / 1e6


@dataclass(frozen=True)
class Start:
    name: str
    once: Callable[[str, Path], float]
    target: float  # seconds


CASES = [Start("display", display, 0.3), Start("postgres", postgres, 0.6)]


def measure(lanes: str, case: Start, runs: int, scratch: Path) -> list[str]:
    (scratch / ".git").mkdir()
    times = [case.once(lanes, scratch) for _ in range(runs)]
    return [f"`{case.name}`", str(runs), spread(times), f"{case.target:g} s",
            "met" if statistics.median(times) < case.target else "missed"]
