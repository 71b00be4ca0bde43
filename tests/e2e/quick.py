"""Whether a suite counts as quick depends on measured times, so tests set those."""

import os
import re
import sqlite3
from contextlib import closing

from harness import Finished, Lanes

DISCOVERY_USEC = b"999000000"


def make_quick(lanes: Lanes, forget_failures: bool = True) -> None:
    """Makes the last discovery look slow, on a machine that has no core for a second host."""
    lanes.prefix = ["taskset", "-c", ",".join(map(str, sorted(os.sched_getaffinity(0))[-2:]))]
    for listing in (lanes.folder / ".lanes" / "listings").iterdir():
        listing.write_bytes(re.sub(rb"\d+\0", DISCOVERY_USEC + b"\0", listing.read_bytes(), 1))
    if forget_failures:
        with closing(sqlite3.connect(lanes.folder / ".lanes" / "history.db")) as history, history:
            history.execute("DELETE FROM failures")


def is_express(run: Finished) -> bool:
    return bool(run.events("batch_started")[0].get("is_express"))
