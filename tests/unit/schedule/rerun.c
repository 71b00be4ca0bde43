#include "schedule/rerun.h"

#include "../formats/sample_tests.h"

#define PATH "/src/Shop/bin/Debug/net10.0/Shop.dll"

static RunResults *start_at(const char *path)
{
    RunResults *run = run_results_new();
    run_results_on_event(
        &(Event){EVENT_SUITE_FOUND, .suite_found = {"Shop", .path = path, .history_key = "key"}},
        run);
    run_results_on_event(&(Event){EVENT_TESTS_SELECTED}, run);
    return run;
}

static void add(RunResults *run, int lane, const Test *test, Outcome outcome, FailureKind kind)
{
    TestFinished result = {"Shop",
                           .name = test->name,
                           .class_name = test->class_name,
                           .method = test->method,
                           .outcome = outcome,
                           .failure = kind};
    run_results_on_event(&(Event){EVENT_TEST_FINISHED, .lane = lane, .test_finished = result}, run);
}

/* Frees the run. It has listed `tests`, unless that is NULL, and selected those that are marked. */
static void finish(Rerun *rerun, RunResults *run, Verdict verdict, const GPtrArray *tests,
                   const char *marks)
{
    if (verdict != VERDICT_INCOMPLETE)
        run_results_on_event(&(Event){EVENT_RUN_FINISHED, .run_finished = {verdict}}, run);
    g_autoptr(GHashTable) selected = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) listings = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; tests != NULL && i < tests->len; i++)
        if (marks[i] != '.')
            g_hash_table_add(selected, tests->pdata[i]);
    g_hash_table_insert(listings, (char *)"Shop", &(RerunListing){tests, selected});
    rerun_add(rerun, run, tests != NULL ? listings : NULL);
    run_results_free(run);
}

static void run_one(Rerun *rerun, const char *path, const Test *test, Outcome outcome,
                    const GPtrArray *tests, const char *marks)
{
    RunResults *run = start_at(path);
    add(run, 1, test, outcome, FAILURE_TEST);
    finish(rerun, run, VERDICT_FAILED, tests, marks);
}

static void check(const Rerun *rerun, const GPtrArray *tests, const char *marks_expected,
                  size_t gone_expected)
{
    size_t gone = 0;
    g_autoptr(GHashTable) chosen = rerun_select(rerun, "key", PATH, tests, &gone);
    assert_selects(g_hash_table_contains, chosen, tests, "--failed", marks_expected);
    g_assert_cmpuint(gone, ==, gone_expected);
    g_autoptr(GHashTable) elsewhere = rerun_select(rerun, "other", PATH, tests, &gone);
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

/* A test's state is '.', 'f' for failed or 'n' for not run. -1 is no result. */
static char next_state(char state, int outcome, bool was_killed)
{
    if (outcome == OUTCOME_PASSED || outcome == OUTCOME_FAILED)
        return outcome == OUTCOME_PASSED ? '.' : 'f';
    if (state == 'f' || (outcome < 0 && !was_killed))
        return state;
    return outcome == OUTCOME_SKIPPED ? '.' : 'n';
}

static void play_run(Rerun *rerun, const GPtrArray *tests, char *states, GRand *random)
{
    static const Verdict verdicts[] = {VERDICT_FAILED, VERDICT_FAILED, VERDICT_CANCELLED,
                                       VERDICT_VOID, VERDICT_INCOMPLETE};
    Verdict verdict = verdicts[g_rand_int_range(random, 0, G_N_ELEMENTS(verdicts))];
    RunResults *run = start_at(PATH);
    char selected[] = "....";
    for (size_t i = 0; i < tests->len; i++) {
        int outcome = g_rand_int_range(random, -2, OUTCOME_NOT_RUN + 1);
        if (outcome >= 0)
            add(run, 1, tests->pdata[i], (Outcome)outcome, FAILURE_TEST);
        selected[i] = outcome >= 0 ? 'x' : '.';
        if (verdict != VERDICT_VOID)
            states[i] = next_state(states[i], outcome, verdict == VERDICT_INCOMPLETE);
    }
    finish(rerun, run, verdict,
           verdict != VERDICT_INCOMPLETE && g_rand_boolean(random) ? tests : NULL, selected);
}

static void test_any_series_of_runs(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(5);
    g_autoptr(GPtrArray) tests = four_tests();
    for (int series = 0; series < 300; series++) {
        g_autoptr(Rerun) rerun = rerun_new();
        char states[] = "....";
        for (int run = 0; run < 8; run++) {
            play_run(rerun, tests, states, random);
            g_autoptr(json_t) stored = rerun_to_json(rerun);
            rerun_free(rerun);
            rerun = rerun_from_json(stored);
            g_autofree char *expected = g_strdelimit(g_strdup(states), "fn", 'x');
            check(rerun, tests, expected, 0);
        }
    }
}

static void test_unknown_rows(void)
{
    g_autoptr(GPtrArray) tests = four_tests();
    g_autoptr(GPtrArray) old = sample_list();
    g_autoptr(Rerun) rerun = rerun_new();
    run_one(rerun, PATH, sample_add(old, FRAMEWORK_XUNIT2, "A", "Row(9)"), OUTCOME_FAILED, NULL,
            NULL);
    run_one(rerun, PATH, sample_add(old, FRAMEWORK_XUNIT2, "B", "Old"), OUTCOME_FAILED, NULL, NULL);
    check(rerun, tests, "xx..", 1);
    run_one(rerun, PATH, tests->pdata[0], OUTCOME_PASSED, tests, "x...");
    check(rerun, tests, "xx..", 0);
    run_one(rerun, PATH, tests->pdata[0], OUTCOME_SKIPPED, tests, "xx..");
    check(rerun, tests, "xx..", 0);
    run_one(rerun, PATH, tests->pdata[0], OUTCOME_PASSED, tests, "xx..");
    g_assert_true(rerun_is_empty(rerun));
}

static void test_failures_outside_tests(void)
{
    g_autoptr(GPtrArray) tests = four_tests();
    Test error = {.name = "Shop (teardown)", .class_name = "Shop", .method = "(teardown)"};
    for (int lane = 0; lane <= 2; lane += 2) {
        g_autoptr(Rerun) rerun = rerun_new();
        RunResults *run = start_at(PATH);
        add(run, 1, tests->pdata[0], OUTCOME_PASSED, FAILURE_TEST);
        add(run, 2, tests->pdata[2], OUTCOME_PASSED, FAILURE_TEST);
        add(run, lane, &error, OUTCOME_FAILED, FAILURE_ERROR);
        finish(rerun, run, VERDICT_FAILED, tests, "x.x.");
        check(rerun, tests, lane == 0 ? "xxxx" : "..x.", 0);
        run_one(rerun, PATH, tests->pdata[3], OUTCOME_PASSED, tests, "...x");
        check(rerun, tests, lane == 0 ? "xxx." : "..x.", 0);
        run_one(rerun, PATH, tests->pdata[2], OUTCOME_PASSED, tests, "..x.");
        g_assert_cmpint(rerun_is_empty(rerun), ==, lane != 0);
    }
}

static bool never(const char *folder)
{
    return false;
}

static void test_suites_of_one_name(void)
{
    g_autoptr(GPtrArray) tests = four_tests();
    g_autoptr(GPtrArray) none = sample_list();
    g_autoptr(Rerun) rerun = rerun_new();
    run_one(rerun, "/src/Shop/bin/Release/net10.0/Shop.dll", tests->pdata[2], OUTCOME_FAILED, tests,
            "..x.");
    run_one(rerun, "/src/Other/bin/Debug/net10.0/Shop.dll", tests->pdata[2], OUTCOME_PASSED, none,
            "");
    run_one(rerun, "/old/Shop.dll", tests->pdata[3], OUTCOME_FAILED, tests, "...x");
    check(rerun, tests, "..x.", 0);
    rerun_check_folders(rerun, never);
    check(rerun, tests, "..xx", 0);
    run_one(rerun, PATH, tests->pdata[3], OUTCOME_PASSED, tests, "...x");
    check(rerun, tests, "..x.", 0);
}

static void test_other_shapes(void)
{
    static const char *const texts[] = {
        "{}", "[1, {}]",
        "[{\"key\": \"key\", \"folder\": \"\", \"failed\": [1, [2], [\"a\"]], \"doubts\": 3}]"};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
        g_autoptr(json_t) suites = json_loads(texts[i], 0, NULL);
        g_autoptr(Rerun) rerun = rerun_from_json(suites);
        g_assert_true(suites != NULL && rerun_is_empty(rerun));
    }
}

static void test_unaffected_settles_nothing(void)
{
    g_autoptr(GPtrArray) tests = four_tests();
    g_autoptr(Rerun) rerun = rerun_new();
    run_one(rerun, PATH, tests->pdata[0], OUTCOME_FAILED, tests, "x...");
    run_one(rerun, PATH, tests->pdata[0], OUTCOME_UNAFFECTED, NULL, NULL);
    RunResults *run = start_at(PATH);
    for (size_t i = 0; i < tests->len; i++)
        add(run, i == 1, tests->pdata[i], i == 1 ? OUTCOME_PASSED : OUTCOME_UNAFFECTED,
            FAILURE_TEST);
    finish(rerun, run, VERDICT_PASSED, tests, "xxxx");
    check(rerun, tests, "x...", 0);

    /* A pass in another round does. */
    run = start_at(PATH);
    add(run, 1, tests->pdata[0], OUTCOME_PASSED, FAILURE_TEST);
    add(run, 0, tests->pdata[0], OUTCOME_UNAFFECTED, FAILURE_TEST);
    finish(rerun, run, VERDICT_PASSED, tests, "x...");
    g_assert_true(rerun_is_empty(rerun));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/rerun/any-series-of-runs", test_any_series_of_runs);
    g_test_add_func("/rerun/unknown-rows", test_unknown_rows);
    g_test_add_func("/rerun/failures-outside-tests", test_failures_outside_tests);
    g_test_add_func("/rerun/suites-of-one-name", test_suites_of_one_name);
    g_test_add_func("/rerun/other-shapes", test_other_shapes);
    g_test_add_func("/rerun/unaffected", test_unaffected_settles_nothing);
    return g_test_run();
}
