"""What it costs to give a lane a service."""

import json
import statistics
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from suites import EXAMPLES
from timing import FIGURES, Case, Rows, Table, spread, timed, verdict, work_tree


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


def measure(
    once: Callable[[str, Path], float], target: float, lanes: str, runs: int, scratch: Path
) -> Rows:
    times = [once(lanes, work_tree(scratch)) for _ in range(runs)]
    return [[f"`{once.__name__}`", str(runs), f"{spread(times)} s", f"{target:g} s",
             verdict(statistics.median(times) < target)]]


TABLE = Table(FIGURES, [Case("display", partial(measure, display, 0.3), 10),
                        Case("postgres", partial(measure, postgres, 0.6), 10)])
