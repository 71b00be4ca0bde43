"""The tests that run only with TESTS=all, so that the rest end within a quarter of an hour.

Most repeat a test for another framework, an older version or another CI service.
"""

import os
import re

RUNS_ALL = os.environ.get("TESTS") == "all"
# A part of a test's name, and a pattern for the start of its parameters.
EXTENDED = [
    ("test_conformance.py", "Xunit2Old|NunitOld|Mstest3|Xunit3Mtp1"),
    ("a_request_above_nunit_s_limit", "NunitMtp"),
    ("test_project_settings.py", "variables as|no targets after|threshold met|xUnit v3 under"),
    ("test_settings.py", "Xunit3Vstest-explicit-on|Xunit3Mtp1|Nunit-filter-replaces"),
    ("test_planted_causes", "Xunit2-Threads"),
    ("test_why.py::test_verdicts", "f-random"),
    ("a_recipe_works_from_an_empty_cache", "gitlab|azure"),
    ("a_crash_and_a_hang_cost_only_their_tests", "Nunit|Xunit3Vstest"),
    ("a_crash_fails_its_own_test", r"Xunit3Mtp|Mstest4\]|Tunit"),
    ("four_lanes_cover_what_one_process_does", "Xunit2|Tunit"),
    ("a_fixture_that_hangs_is_bounded", "setup-Mstest|teardown-Nunit"),
    ("a_hang_times_out_with_its_stack", "Xunit2|Tunit"),
    ("the_limit_counts_from_a_test_s_own_start", "Mstest"),
    ("the_run_s_deadline_leaves_full_reports", "Nunit"),
    ("lanes_get_copies_of_an_output_folder", "Xunit2|Tunit"),
    ("a_host_meets_no_new_neighbour", r"Mstest4\]"),
    ("a_merge_of_100_000_tests", ""),
]


def is_extended(test_id: str) -> bool:
    name, _, parameters = test_id.partition("[")
    return any(part in name and re.match(pattern, parameters) for part, pattern in EXTENDED)
