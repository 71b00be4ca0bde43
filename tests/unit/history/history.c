#include "history/history.h"

#include "base/files.h"
#include "model/flaky.h"

#include <sqlite3.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define FILE_NAME "state/history.db"

static History *open_history(void)
{
    g_autoptr(GError) error = NULL;
    History *history = history_open("state", &error);
    g_assert_no_error(error);
    return history;
}

static History *start_run(int64_t day, int64_t selected)
{
    History *history = open_history();
    history_on_event(&(Event){EVENT_RUN_STARTED, .run_started = {"run", day * G_TIME_SPAN_DAY}},
                     history);
    history_on_event(&(Event){EVENT_SUITE_FOUND, .suite_found = {"Shop", .history_key = "key"}},
                     history);
    history_on_event(&(Event){EVENT_TESTS_SELECTED, .tests_selected.selected = selected}, history);
    return history;
}

static void finish_run(History *history, Verdict verdict)
{
    history_on_event(&(Event){EVENT_RUN_FINISHED, .run_finished.verdict = verdict}, history);
    g_autoptr(GError) error = NULL;
    history_commit(history, &error);
    g_assert_no_error(error);
    history_free(history);
}

static void add_result(History *history, const char *method, Outcome outcome, FailureKind failure,
                       int64_t usec)
{
    TestFinished result = {"Shop", "Cart", "name", "name", "Cart", method, outcome, failure, usec};
    history_on_event(&(Event){EVENT_TEST_FINISHED, .test_finished = result}, history);
}

static void add_batch(History *history, ClassTime time, int64_t host_start, int64_t request)
{
    BatchFinished batch = {"Shop", host_start, request, &time, 1};
    history_on_event(&(Event){EVENT_BATCH_FINISHED, .batch_finished = batch}, history);
}

static void run_class(int64_t day, const char *name, int64_t usec, Verdict verdict)
{
    History *history = start_run(day, 1);
    add_batch(history, (ClassTime){name, usec, 1}, 0, 0);
    finish_run(history, verdict);
}

/* -1 when unknown. */
static int64_t class_time(History *history, const char *class_name)
{
    const ClassPast *past = history_class(history, "key", class_name);
    return past != NULL ? past->usec_per_test : -1;
}

static int64_t time_of(const char *class_name, const char *method)
{
    g_autoptr(History) history = open_history();
    int64_t usec = -1;
    if (method == NULL)
        return class_time(history, class_name);
    bool known = history_method_time(history, "key", class_name, method, &usec);
    g_assert_cmpint(known, ==, usec >= 0);
    return usec;
}

static int64_t run_sql(const char *sql)
{
    sqlite3 *db;
    sqlite3_stmt *statement;
    g_assert_cmpint(sqlite3_open(FILE_NAME, &db), ==, SQLITE_OK);
    g_assert_cmpint(sqlite3_prepare_v2(db, sql, -1, &statement, NULL), ==, SQLITE_OK);
    int64_t value = sqlite3_step(statement) == SQLITE_ROW ? sqlite3_column_int64(statement, 0) : 0;
    g_assert_cmpint(sqlite3_finalize(statement), ==, SQLITE_OK);
    sqlite3_close(db);
    return value;
}

static void test_times(void)
{
    g_assert_cmpint(time_of("Cart", NULL), ==, -1);
    History *first = start_run(1, 4);
    add_result(first, "Adds", OUTCOME_PASSED, FAILURE_TEST, 100);
    add_result(first, "Adds", OUTCOME_PASSED, FAILURE_TEST, 200);
    add_result(first, "Pays", OUTCOME_FAILED, FAILURE_TEST, 50);
    add_batch(first, (ClassTime){"Cart", 1000, 1}, 700, 0);
    add_batch(first, (ClassTime){"Cart", 3000, 3}, 0, 30);
    finish_run(first, VERDICT_FAILED);
    g_assert_cmpint(time_of("Cart", NULL), ==, 1000);
    g_assert_cmpint(time_of("Cart", "Adds"), ==, 300);
    g_assert_cmpint(time_of("Cart", "Pays"), ==, -1);

    run_class(1, "Cart", 2000, VERDICT_PASSED);
    g_assert_cmpint(time_of("Cart", NULL), ==, 1500);
    g_autoptr(History) history = open_history();
    int64_t host_start, request;
    history_suite_costs(history, "key", &host_start, &request);
    g_assert_cmpint(host_start, ==, 700);
    g_assert_cmpint(request, ==, 30);
    history_suite_costs(history, "other", &host_start, &request);
    g_assert_cmpint(host_start + request, ==, 0);
    g_assert_null(history_class(history, "other", "Cart"));
}

static void test_outliers(void)
{
    static const int64_t measured[] = {1000, 9000, 1200, 100, 100},
                         kept[] = {1000, 1000, 1100, 1100, 100};
    for (size_t i = 0; i < G_N_ELEMENTS(measured); i++) {
        run_class(1, "Cart", measured[i], VERDICT_PASSED);
        g_assert_cmpint(time_of("Cart", NULL), ==, kept[i]);
    }
}

static void test_renames(void)
{
    History *first = start_run(1, 1);
    add_result(first, "Adds", OUTCOME_PASSED, FAILURE_TEST, 900);
    add_batch(first, (ClassTime){"Cart", 1000, 1}, 0, 0);
    finish_run(first, VERDICT_PASSED);

    Test same = {.method = (char *)"Adds"}, other = {.method = (char *)"Pays"};
    g_autoptr(GHashTable) by_class = g_hash_table_new(g_str_hash, g_str_equal);
    g_hash_table_insert(by_class, (char *)"Basket", &(GPtrArray){(void *[]){&same}, 1});
    g_hash_table_insert(by_class, (char *)"Till", &(GPtrArray){(void *[]){&other}, 1});
    g_autoptr(History) history = open_history();
    history_follow_renames(history, "key", by_class);
    g_assert_cmpint(class_time(history, "Basket"), ==, 1000);
    g_assert_cmpint(class_time(history, "Till"), ==, -1);
}

static size_t slower_after(int64_t usec, RunFinished finished)
{
    g_autoptr(History) history = start_run(1, 1);
    add_result(history, "Adds", OUTCOME_PASSED, FAILURE_TEST, usec);
    history_on_event(&(Event){EVENT_RUN_FINISHED, usec, .run_finished = finished}, history);
    g_auto(Trends) trends = {0};
    g_assert_true(history_commit(history, NULL) && history_trends(history, 100, &trends, NULL));
    g_assert_cmpint(trends_period((RunTrend *)trends.runs->data, trends.runs->len).quiet.usec, <,
                    2000000);
    return trends.slower->len;
}

static void test_slower(void)
{
    g_assert_cmpuint(slower_after(1000000, (RunFinished){0}), ==, 0);
    g_assert_cmpuint(slower_after(9000000, (RunFinished){.crowded = true}), ==, 0);
    g_assert_cmpuint(slower_after(9000000, (RunFinished){VERDICT_VOID}), ==, 0);
    g_assert_cmpuint(slower_after(1100000, (RunFinished){0}), ==, 0);
    g_assert_cmpuint(slower_after(3000000, (RunFinished){0}), ==, 1);
    g_assert_cmpuint(slower_after(1000000, (RunFinished){0}), ==, 0);
}

static void test_wall_clock_under_load(void)
{
    const RunTrend runs[] = {
        {.wall_usec = 900, .rounds = 1, .is_whole = true},
        {.wall_usec = 500, .rounds = 1, .is_whole = true},
        {.wall_usec = 10, .rounds = 1},
        {.wall_usec = 9000, .rounds = 2, .is_whole = true},
        {.wall_usec = 300, .rounds = 1, .is_whole = true, .is_comparable = true},
    };
    Period busy = trends_period(runs, 4), all = trends_period(runs, 5);
    g_assert_cmpint(busy.quiet.runs, ==, 0);
    g_assert_cmpint(busy.loaded.runs, ==, 2);
    g_assert_cmpint(busy.loaded.usec, ==, 700);
    g_assert_cmpint(all.quiet.usec, ==, 300);
    g_assert_cmpint(all.loaded.usec, ==, 700);
}

/* A whole run of one result, on the same binaries as every other. */
static void run_one(const char *method, Outcome outcome, FailureKind kind)
{
    History *history = start_run(1, 1);
    SuiteFound suite = {"Shop", .history_key = "key", .binaries = "same"};
    history_on_event(&(Event){EVENT_SUITE_FOUND, .suite_found = suite}, history);
    add_result(history, method, outcome, kind, 1);
    finish_run(history, outcome == OUTCOME_FAILED ? VERDICT_FAILED : VERDICT_PASSED);
}

static void assert_flaky(int64_t runs)
{
    g_autoptr(History) history = open_history();
    g_auto(Trends) trends = {0};
    g_assert_true(history_trends(history, 100, &trends, NULL));
    g_assert_cmpint(trends_period((RunTrend *)trends.runs->data, trends.runs->len).flaky, ==, runs);
    g_assert_cmpint(trends.flaky->len > 0 ? g_array_index(trends.flaky, FlakyTrend, 0).failed : 0,
                    ==, runs);
}

static void test_a_services_fault_is_no_flake(void)
{
    run_one("Adds", OUTCOME_FAILED, FAILURE_SERVICE);
    run_one("Adds", OUTCOME_FAILED, FAILURE_TEST);
    assert_flaky(0);
    run_one("(service db)", OUTCOME_FAILED, FAILURE_ERROR);
    run_one("Adds", OUTCOME_PASSED, FAILURE_TEST);
    run_one("Adds", OUTCOME_FAILED, FAILURE_SERVICE);
    assert_flaky(1);
    /* As an earlier version has stored them. */
    run_sql("UPDATE failures SET flaky = 1");
    assert_flaky(1);
}

static bool is_flaky_since(const char *suite_key, int64_t since)
{
    g_autoptr(History) history = open_history();
    g_autoptr(GHashTable) names = history_flaky_tests(history, suite_key, since);
    g_assert_cmpuint(g_hash_table_size(names), ==, g_hash_table_contains(names, "name"));
    return g_hash_table_size(names) > 0;
}

static void test_flaky_tests(void)
{
    g_assert_false(is_flaky_since("key", 0));
    run_one("Adds", OUTCOME_FAILED, FAILURE_TEST);
    g_assert_false(is_flaky_since("key", 0));
    run_one("Adds", OUTCOME_PASSED, FAILURE_TEST);
    g_assert_true(is_flaky_since("key", G_TIME_SPAN_DAY));
    g_assert_false(is_flaky_since("key", G_TIME_SPAN_DAY + 1));
    g_assert_false(is_flaky_since("other", 0));
    /* A pass before the failure is not noted on it. */
    run_sql("UPDATE failures SET flaky = 0");
    g_assert_true(is_flaky_since("key", 0));
    run_sql("DROP TABLE run_suites");
    g_assert_false(is_flaky_since("key", 0));
}

static void test_unaffected_is_no_pass(void)
{
    run_one("Adds", OUTCOME_FAILED, FAILURE_TEST);
    run_one("(teardown)", OUTCOME_FAILED, FAILURE_ERROR);
    run_sql("UPDATE run_suites SET is_whole = 0");
    run_one("Adds", OUTCOME_UNAFFECTED, FAILURE_TEST);
    assert_flaky(0);
    g_assert_cmpint(run_sql("SELECT is_whole FROM runs WHERE number = 3"), ==, 0);
    g_assert_cmpint(time_of("Cart", "Adds"), ==, -1);
}

static void test_unaffected_keeps_its_past(void)
{
    History *history = start_run(1, 3);
    add_result(history, "Adds", OUTCOME_PASSED, FAILURE_TEST, 100);
    add_result(history, "Rows", OUTCOME_PASSED, FAILURE_TEST, 800);
    add_result(history, "Gone", OUTCOME_PASSED, FAILURE_TEST, 100);
    add_batch(history, (ClassTime){"Cart", 3000, 3}, 0, 0);
    SharingFound found = {"Shop", SHARED_PATH, "/file", (const char *[]){"Cart", NULL}};
    history_on_event(&(Event){EVENT_SHARING_FOUND, .sharing_found = found}, history);
    finish_run(history, VERDICT_PASSED);
    for (int64_t day = 60; day <= 300; day += 60) {
        history = start_run(day, 3);
        add_result(history, "Adds", OUTCOME_UNAFFECTED, FAILURE_TEST, 0);
        add_result(history, "Rows", day == 60 ? OUTCOME_PASSED : OUTCOME_UNAFFECTED, FAILURE_TEST,
                   1);
        add_result(history, "Rows", OUTCOME_UNAFFECTED, FAILURE_TEST, 0);
        finish_run(history, VERDICT_PASSED);
    }
    g_assert_cmpint(time_of("Cart", NULL), ==, 1000);
    g_assert_cmpint(time_of("Cart", "Adds"), ==, 100);
    g_assert_cmpint(time_of("Cart", "Rows"), ==, 800);
    g_assert_cmpint(time_of("Cart", "Gone"), ==, -1);
    g_assert_cmpint(run_sql("SELECT count(*) FROM shared"), ==, 1);
}

static void test_which_failures_a_death_follows(void)
{
    g_autoptr(GArray) deaths = service_deaths_new();
    TestFinished died = {.outcome = OUTCOME_FAILED, .failure = FAILURE_SERVICE, .duration_usec = 1},
                 never_started = {.outcome = OUTCOME_FAILED, .failure = FAILURE_SERVICE};
    service_deaths_on_event(&(Event){EVENT_TEST_FINISHED, 5000000, 1, .test_finished = died},
                            deaths);
    service_deaths_on_event(
        &(Event){EVENT_TEST_FINISHED, 5000000, 2, .test_finished = never_started}, deaths);
    g_assert_true(service_deaths_follow(deaths, 1, 4500000));
    g_assert_false(service_deaths_follow(deaths, 1, 3000000));
    g_assert_false(service_deaths_follow(deaths, 1, 5000001));
    g_assert_false(service_deaths_follow(deaths, 2, 4500000));
}

static void test_what_is_not_recorded(void)
{
    run_class(1, "Cart", 1000, VERDICT_PASSED);
    run_class(1, "Cart", 9000, VERDICT_VOID);
    for (FailureKind kind = FAILURE_CRASH; kind <= FAILURE_TIMEOUT; kind++) {
        History *history = start_run(1, 2);
        add_result(history, "Adds", OUTCOME_PASSED, FAILURE_TEST, 100);
        add_result(history, "Adds", OUTCOME_FAILED, kind, 9000);
        add_batch(history, (ClassTime){"Cart", 9100, 2}, 0, 0);
        finish_run(history, VERDICT_FAILED);
    }
    g_assert_cmpint(time_of("Cart", NULL), ==, 1000);
    g_assert_cmpint(time_of("Cart", "Adds"), ==, -1);
}

static void test_last_failures(void)
{
    History *history = start_run(1, 3);
    add_result(history, "Adds", OUTCOME_PASSED, FAILURE_TEST, 1);
    add_result(history, "Pays'", OUTCOME_FAILED, FAILURE_TIMEOUT, 1);
    add_result(history, "Ships", OUTCOME_NOT_RUN, FAILURE_TEST, 0);
    finish_run(history, VERDICT_FAILED);
    finish_run(start_run(1, 0), VERDICT_ERROR);
    finish_run(start_run(1, 3), VERDICT_VOID);

    g_assert_cmpint(run_sql("SELECT count(*) FROM failures"), ==, 2);
    g_assert_cmpint(run_sql("SELECT count(*) FROM failures WHERE suite_key = 'key' AND "
                            "class_name = 'Cart' AND method = 'Pays''' AND failure = 'timeout'"),
                    ==, 1);

    finish_run(start_run(1, 3), VERDICT_PASSED);
    g_assert_cmpint(run_sql("SELECT count(*) FROM failures"), ==, 1);
}

static void test_pruning(void)
{
    History *history = start_run(1, 2);
    add_result(history, "Adds", OUTCOME_PASSED, FAILURE_TEST, 1);
    add_result(history, "Pays", OUTCOME_FAILED, FAILURE_TEST, 1);
    finish_run(history, VERDICT_FAILED);
    run_class(50, "Recent", 1, VERDICT_PASSED);
    g_assert_cmpint(time_of("Cart", "Adds"), ==, 1);

    run_sql("UPDATE runs SET number = 1000 WHERE number = 2");
    run_class(100, "New", 1, VERDICT_PASSED);
    g_assert_cmpint(time_of("Recent", NULL), ==, 1);
    g_assert_cmpint(run_sql("SELECT count(*) FROM classes"), ==, 2);
    g_assert_cmpint(run_sql("SELECT count(*) FROM methods"), ==, 0);
    g_assert_cmpint(run_sql("SELECT count(*) FROM runs"), ==, 2);
    g_assert_cmpint(run_sql("SELECT count(*) FROM failures"), ==, 0);
}

static size_t count_pollutions(void)
{
    g_autoptr(History) history = open_history();
    g_autoptr(GArray) all = history_pollutions(history);
    for (size_t i = 0; i < all->len; i++)
        g_assert_cmpstr(g_array_index(all, Pollution, i).victim.method, ==, "Pays'");
    return all->len;
}

static void test_polluters(void)
{
    const MethodId victim = {"key", "Till", "Pays'"};
    const Pollution first = {{"key", "Cart", "Adds"}, victim},
                    second = {{"key", "Cart", "Drops"}, victim},
                    elsewhere = {{"other", "Cart", "Adds"}, victim};
    const Pollution *added[] = {&first, &first, &second, &elsewhere};
    g_autoptr(History) history = open_history();
    for (size_t i = 0; i < G_N_ELEMENTS(added); i++)
        g_assert_true(history_add_pollution(history, added[i], G_TIME_SPAN_DAY, NULL));
    g_assert_cmpuint(count_pollutions(), ==, 3);
    g_assert_true(history_remove_pollution(history, &second, NULL));
    g_assert_cmpuint(count_pollutions(), ==, 2);
    /* Only that of the suite which no longer runs goes with time. */
    run_class(200, "Cart", 1, VERDICT_PASSED);
    g_assert_cmpint(run_sql("SELECT count(*) FROM polluters WHERE suite_key = 'key'"), ==, 1);
    g_assert_cmpuint(count_pollutions(), ==, 1);
}

static void assert_refused_and_kept(const char *cause)
{
    g_autofree char *before = NULL;
    g_autofree char *after = NULL;
    gsize before_size, after_size;
    g_assert_true(g_file_get_contents(FILE_NAME, &before, &before_size, NULL));
    g_autoptr(GError) error = NULL;
    g_assert_null(history_open("state", &error));
    g_assert_nonnull(strstr(error->message, cause));
    g_assert_nonnull(strstr(error->message, "delete"));
    g_assert_true(g_file_get_contents(FILE_NAME, &after, &after_size, NULL));
    g_assert_cmpmem(before, before_size, after, after_size);
}

static void test_foreign_files(void)
{
    run_class(1, "Cart", 1, VERDICT_PASSED);
    run_sql("PRAGMA user_version = 5");
    assert_refused_and_kept("newer version");
    run_sql("PRAGMA user_version = 0");
    assert_refused_and_kept("damaged");
    g_assert_true(g_file_set_contents(FILE_NAME, "not a database, but some text", -1, NULL));
    assert_refused_and_kept("damaged");
}

static void test_damaged_pages(void)
{
    run_class(1, "Cart", 1, VERDICT_PASSED);
    g_autofree char *bytes = NULL;
    gsize size;
    g_assert_true(g_file_get_contents(FILE_NAME, &bytes, &size, NULL));
    g_assert_cmpint(truncate(FILE_NAME, size / 2), ==, 0);
    assert_refused_and_kept("damaged");
    memset(bytes + size - 4096, 'x', 4096);
    g_assert_true(g_file_set_contents(FILE_NAME, bytes, size, NULL));
    assert_refused_and_kept("damaged");
}

static void test_failed_commit_leaves_nothing(void)
{
    g_autoptr(History) history = start_run(1, 1);
    add_result(history, "Adds", OUTCOME_PASSED, FAILURE_TEST, 1);
    run_sql("DROP TABLE methods");
    g_autoptr(GError) error = NULL;
    g_assert_false(history_commit(history, &error));
    g_assert_error(error, LANES_ERROR, EXIT_SETUP);
    g_assert_cmpint(run_sql("SELECT count(*) FROM runs"), ==, 0);
}

static void test_reading_holds_no_lock(void)
{
    run_class(1, "Cart", 1000, VERDICT_PASSED);
    History *reader = start_run(1, 1);
    int64_t usec;
    history_suite_costs(reader, "key", &usec, &usec);
    g_assert_cmpint(class_time(reader, "Cart"), ==, 1000);
    run_class(1, "Cart", 3000, VERDICT_PASSED);
    add_batch(reader, (ClassTime){"Cart", 4000, 1}, 0, 0);
    finish_run(reader, VERDICT_PASSED);
    g_assert_cmpint(time_of("Cart", NULL), ==, 3000);
}

static void test_runs_at_once(void)
{
    pid_t children[4];
    for (size_t i = 0; i < G_N_ELEMENTS(children); i++) {
        if ((children[i] = fork()) != 0)
            continue;
        for (int run = 0; run < 5; run++)
            run_class(1, "Cart", 1000, VERDICT_PASSED);
        _exit(0);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(children); i++) {
        int status = -1;
        waitpid(children[i], &status, 0);
        g_assert_cmpint(status, ==, 0);
    }
    g_assert_cmpint(run_sql("SELECT count(*) FROM runs"), ==, 20);
}

static void in_empty_folder(const void *test)
{
    g_autofree char *folder = g_dir_make_tmp("lanes-history-XXXXXX", NULL);
    g_assert_cmpint(chdir(folder), ==, 0);
    ((GTestFunc)test)();
    g_assert_cmpint(chdir("/"), ==, 0);
    tree_remove(folder);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_data_func("/history/times", test_times, in_empty_folder);
    g_test_add_data_func("/history/not-recorded", test_what_is_not_recorded, in_empty_folder);
    g_test_add_data_func("/history/outliers", test_outliers, in_empty_folder);
    g_test_add_data_func("/history/renames", test_renames, in_empty_folder);
    g_test_add_data_func("/history/slower", test_slower, in_empty_folder);
    g_test_add_func("/history/deaths", test_which_failures_a_death_follows);
    g_test_add_func("/history/under-load", test_wall_clock_under_load);
    g_test_add_data_func("/history/service", test_a_services_fault_is_no_flake, in_empty_folder);
    g_test_add_data_func("/history/flaky-tests", test_flaky_tests, in_empty_folder);
    g_test_add_data_func("/history/unaffected-no-pass", test_unaffected_is_no_pass,
                         in_empty_folder);
    g_test_add_data_func("/history/unaffected-past", test_unaffected_keeps_its_past,
                         in_empty_folder);
    g_test_add_data_func("/history/last-failures", test_last_failures, in_empty_folder);
    g_test_add_data_func("/history/pruning", test_pruning, in_empty_folder);
    g_test_add_data_func("/history/polluters", test_polluters, in_empty_folder);
    g_test_add_data_func("/history/foreign-files", test_foreign_files, in_empty_folder);
    g_test_add_data_func("/history/damaged-pages", test_damaged_pages, in_empty_folder);
    g_test_add_data_func("/history/rollback", test_failed_commit_leaves_nothing, in_empty_folder);
    g_test_add_data_func("/history/no-lock", test_reading_holds_no_lock, in_empty_folder);
    g_test_add_data_func("/history/at-once", test_runs_at_once, in_empty_folder);
    return g_test_run();
}
