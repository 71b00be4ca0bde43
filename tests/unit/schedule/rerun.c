#include "schedule/rerun.h"

#include "../formats/sample_tests.h"

static Rerun *start(void)
{
    Rerun *rerun = rerun_new();
    rerun_on_event(&(Event){EVENT_SUITE_FOUND, .suite_found = {"Shop", .history_key = "key"}},
                   rerun);
    rerun_on_event(&(Event){EVENT_TESTS_SELECTED}, rerun);
    return rerun;
}

static void add(Rerun *rerun, int lane, const Test *test, Outcome outcome, FailureKind kind)
{
    TestFinished result = {"Shop",
                           .name = test->name,
                           .class_name = test->class_name,
                           .method = test->method,
                           .outcome = outcome,
                           .failure = kind};
    rerun_on_event(&(Event){EVENT_TEST_FINISHED, .lane = lane, .test_finished = result}, rerun);
}

static void finish(Rerun *rerun, Verdict verdict)
{
    rerun_on_event(&(Event){EVENT_RUN_FINISHED, .run_finished = {verdict}}, rerun);
}

static void check(const Rerun *rerun, const GPtrArray *tests, const char *marks_expected,
                  size_t gone_expected)
{
    size_t gone = 0;
    g_autoptr(GHashTable) chosen = rerun_select(rerun, "key", tests, &gone);
    assert_selects(g_hash_table_contains, chosen, tests, "--failed", marks_expected);
    g_assert_cmpuint(gone, ==, gone_expected);
    g_autoptr(GHashTable) elsewhere = rerun_select(rerun, "other", tests, &gone);
    g_assert_cmpuint(g_hash_table_size(elsewhere), ==, 0);
}

static GPtrArray *four_tests(void)
{
    static const char *const rows[][2] = {
        {"A", "Row(1)"}, {"A", "Row(2)"}, {"B", "One"}, {"C", "One"}};
    GPtrArray *tests = sample_list();
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++)
        sample_add(tests, FRAMEWORK_XUNIT2, rows[i][0], rows[i][1]);
    return tests;
}

static void test_takes_what_has_no_good_result(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(5);
    g_autoptr(GPtrArray) tests = four_tests();
    for (int round = 0; round < 500; round++) {
        g_autoptr(Rerun) rerun = start();
        bool was_killed = g_rand_boolean(random);
        char expected[] = "....";
        for (size_t i = 0; i < tests->len; i++) {
            int outcome = g_rand_int_range(random, -1, OUTCOME_NOT_RUN + 1);
            if (outcome >= 0)
                add(rerun, 1, tests->pdata[i], (Outcome)outcome, FAILURE_TEST);
            if (outcome < 0 ? was_killed : outcome == OUTCOME_FAILED || outcome == OUTCOME_NOT_RUN)
                expected[i] = 'x';
        }
        if (!was_killed)
            finish(rerun, VERDICT_FAILED);
        check(rerun, tests, expected, 0);
        g_assert_cmpint(rerun_is_empty(rerun), ==, !was_killed && strchr(expected, 'x') == NULL);
    }
}

static void test_unknown_rows(void)
{
    g_autoptr(GPtrArray) tests = four_tests();
    g_autoptr(GPtrArray) old = sample_list();
    g_autoptr(Rerun) rerun = start();
    add(rerun, 1, sample_add(old, FRAMEWORK_XUNIT2, "A", "Row(9)"), OUTCOME_FAILED, FAILURE_TEST);
    add(rerun, 1, sample_add(old, FRAMEWORK_XUNIT2, "B", "Old"), OUTCOME_FAILED, FAILURE_TEST);
    finish(rerun, VERDICT_FAILED);
    check(rerun, tests, "xx..", 1);
}

static void test_failures_outside_tests(void)
{
    g_autoptr(GPtrArray) tests = four_tests();
    g_autoptr(Rerun) rerun = start();
    Test error = {.name = "Shop (teardown)", .class_name = "Shop", .method = "(teardown)"};
    add(rerun, 1, tests->pdata[0], OUTCOME_PASSED, FAILURE_TEST);
    add(rerun, 2, tests->pdata[2], OUTCOME_PASSED, FAILURE_TEST);
    add(rerun, 2, &error, OUTCOME_FAILED, FAILURE_ERROR);
    finish(rerun, VERDICT_FAILED);
    check(rerun, tests, "..x.", 0);
    add(rerun, 0, &error, OUTCOME_FAILED, FAILURE_ERROR);
    check(rerun, tests, "xxxx", 0);

    g_assert_true(rerun_has_evidence(rerun));
    finish(rerun, VERDICT_VOID);
    g_assert_false(rerun_has_evidence(rerun));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/rerun/takes-what-has-no-good-result", test_takes_what_has_no_good_result);
    g_test_add_func("/rerun/unknown-rows", test_unknown_rows);
    g_test_add_func("/rerun/failures-outside-tests", test_failures_outside_tests);
    return g_test_run();
}
