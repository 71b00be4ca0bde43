#include "model/verdict.h"

#include "model/replay.h"

#include <string.h>

static void test_table(void)
{
    static const struct {
        VerdictInput input;
        Verdict verdict;
        ExitCode code;
        const char *reason;
    } rows[] = {
        {{.results = {.passed = 2, .skipped = 1}}, VERDICT_PASSED, EXIT_PASSED},
        {{.results = {.skipped = 1}}, VERDICT_PASSED, EXIT_PASSED},
        {{.results = {.unaffected = 1}}, VERDICT_PASSED, EXIT_PASSED},
        {{.results = {.passed = 1, .unaffected = 2}, .minimum = 3}, VERDICT_PASSED, EXIT_PASSED},
        {{.results = {.passed = 1, .unaffected = 2}, .minimum = 4},
         VERDICT_INCOMPLETE,
         EXIT_INCOMPLETE,
         "1 test ran and 2 were unaffected, but"},
        {{.may_be_empty = true}, VERDICT_PASSED, EXIT_PASSED},
        {{STOP_NONE}, VERDICT_ERROR, EXIT_NO_TESTS, "no test"},
        {{.results = {.passed = 2, .failed = 1}}, VERDICT_FAILED, EXIT_FAILED},
        {{.results = {.passed = 2, .not_run = 1}}, VERDICT_INCOMPLETE, EXIT_INCOMPLETE},
        {{.results = {.passed = 9}, .unaccounted = 1},
         VERDICT_INCOMPLETE,
         EXIT_INCOMPLETE,
         "1 selected test got"},
        {{.unaccounted = 2, .may_be_empty = true},
         VERDICT_INCOMPLETE,
         EXIT_INCOMPLETE,
         "2 selected"},
        {{.results = {.passed = 2, .skipped = 1}, .minimum = 3},
         VERDICT_INCOMPLETE,
         EXIT_INCOMPLETE,
         "2 tests ran"},
        {{.results = {.passed = 2}, .gate = {EXIT_NO_TESTS, "empty"}},
         VERDICT_ERROR,
         EXIT_NO_TESTS,
         "empty"},
        {{.results = {.passed = 2}, .gate = {EXIT_INCOMPLETE, "few"}},
         VERDICT_INCOMPLETE,
         EXIT_INCOMPLETE,
         "few"},
        {{.results = {.failed = 1}, .gate = {EXIT_INCOMPLETE, "few"}}, VERDICT_FAILED, EXIT_FAILED},
        {{.results = {.failed = 1}, .missing = "shard 2"},
         VERDICT_INCOMPLETE,
         EXIT_INCOMPLETE,
         "shard 2"},
        {{.results = {.failed = 1}, .elsewhere = "on others"},
         VERDICT_FAILED,
         EXIT_FAILED,
         "on others"},
        {{STOP_FAILURES, "limit", .results = {.failed = 1}}, VERDICT_FAILED, EXIT_FAILED},
        {{STOP_FAILURES, "limit", .results = {.failed = 1, .not_run = 1}},
         VERDICT_FAILED,
         EXIT_FAILED,
         "limit"},
        {{STOP_DEADLINE, "late", .results = {.passed = 1}},
         VERDICT_INCOMPLETE,
         EXIT_INCOMPLETE,
         "late"},
        {{STOP_ERROR, "build", EXIT_SETUP, {.failed = 1}}, VERDICT_ERROR, EXIT_SETUP, "build"},
        {{STOP_VOID, "changed", .results = {.failed = 1}}, VERDICT_VOID, EXIT_VOID, "changed"},
        {{STOP_CANCELLED, "INT", .results = {.passed = 1}},
         VERDICT_CANCELLED,
         EXIT_CANCELLED,
         "INT"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_autofree char *reason = NULL;
        RunFinished finished = verdict_decide(&rows[i].input, &reason);
        g_assert_cmpint(finished.verdict, ==, rows[i].verdict);
        g_assert_cmpint(finished.exit_code, ==, rows[i].code);
        g_assert_cmpint(finished.unaccounted, ==, rows[i].input.unaccounted);
        g_assert_true(rows[i].reason == NULL ? finished.reason == NULL
                                             : strstr(finished.reason, rows[i].reason) != NULL);
    }
}

static void test_minimum_counts_what_ran(void)
{
    Tally results = {.passed = 2, .failed = 1, .skipped = 5, .not_run = 1, .quarantined = 1};
    g_auto(UnmetGate) gate = {0};
    gate_check_minimum(&gate, "A", &results, 4, "its file");
    gate_check_minimum(&gate, "A", &(Tally){.passed = 1, .unaffected = 3}, 4, "its file");
    g_assert_cmpint(gate.code, ==, EXIT_PASSED);
    gate_check_minimum(&gate, "B", &results, 5, "its file");
    gate_check_minimum(&gate, "C", &(Tally){0}, 1, "its file");
    g_assert_cmpint(gate.code, ==, EXIT_INCOMPLETE);
    g_assert_cmpstr(gate.reason, ==, "B ran 4 tests, but its file asks for at least 5");
}

static void test_replay_leaves_out_unaffected(void)
{
    g_autoptr(Replay) replay = replay_new(0);
    replay_on_event(&(Event){EVENT_TEST_FINISHED, .test_finished.outcome = OUTCOME_UNAFFECTED},
                    replay);
    g_assert_cmpuint(replay->requests->len, ==, 0);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/verdict/table", test_table);
    g_test_add_func("/verdict/minimum-counts-what-ran", test_minimum_counts_what_ran);
    g_test_add_func("/replay/unaffected", test_replay_leaves_out_unaffected);
    return g_test_run();
}
