/* Seeded histories of crashes, hangs, stops and lost services, played against batches. */
#include "run/core/batch.h"

#include "../../formats/sample_tests.h"
#include "model/verdict.h"

#define SEC G_TIME_SPAN_SECOND
#define MESSAGE_DELAY_USEC (SEC / 10)
#define LIMIT_USEC (60 * SEC)

enum {
    HISTORIES = 10000,
    REQUESTS_PER_TEST = 6, /* far more than any recovery should need */
};

/* One suite on one lane, with the clock and the hosts simulated. */
typedef struct {
    GPtrArray *tests, *units;
    BatchSpec spec;
    Overheads overheads;
    Batch *batch;
    int64_t now;
    int fault_percent;
    int dependency_percent; /* of the requests in which the first test runs unasked */
    bool overlaps;          /* its hosts start a second test before the first has ended */

    GHashTable *accounts; /* Test -> how often it was reported or waived */
    Tally results;
    int requests, faults, lost_hosts;
} Simulation;

static bool by_chance(int percent)
{
    return g_test_rand_int_range(0, 100) < percent;
}

static bool has_fault(Simulation *run)
{
    bool has = by_chance(run->fault_percent);
    run->faults += has;
    return has;
}

static int account_of(const Simulation *run, const Test *test)
{
    return GPOINTER_TO_INT(g_hash_table_lookup(run->accounts, test));
}

static void account_for(const Test *test, void *data)
{
    Simulation *run = data;
    g_hash_table_insert(run->accounts, (Test *)test, GINT_TO_POINTER(account_of(run, test) + 1));
}

static void on_left_out(const Test *test, Outcome outcome, const char *reason, void *run)
{
    g_assert_true(outcome == OUTCOME_PASSED || reason != NULL);
    account_for(test, run);
    tally_add(&((Simulation *)run)->results, &(TestFinished){.outcome = outcome});
}

static void on_finished(const HostResult *result, const Unit *unit, void *run)
{
    on_left_out(result->test, result->outcome, result->message, run);
}

static void on_failed(const SuiteError *error, void *run)
{
    g_assert_nonnull(error->message);
    ((Simulation *)run)->results.failed++;
}

/* As a framework does that runs explicit tests apart. */
static GPtrArray *divide(const GPtrArray *tests, void *run)
{
    GPtrArray *requests = g_ptr_array_new_with_free_func((GDestroyNotify)request_free);
    for (int is_explicit = 0; is_explicit < 2; is_explicit++) {
        g_autoptr(GPtrArray) part = g_ptr_array_new();
        for (size_t i = 0; i < tests->len; i++)
            if (((Test *)tests->pdata[i])->is_explicit == is_explicit)
                g_ptr_array_add(part, tests->pdata[i]);
        if (part->len > 0)
            g_ptr_array_add(requests, request_new(HOST_MODE_ROWS, part));
    }
    return requests;
}

static int64_t time_limit(const Test *test, void *run)
{
    return LIMIT_USEC;
}

static void ignore_start(const char *name, void *run)
{
}

static void ignore_notice(NoticeLevel level, const char *code, const char *text, void *run)
{
}

static void add_class(Simulation *run, int number, bool is_ordered)
{
    g_autofree char *name = g_strdup_printf("N.C%d", number);
    Unit *unit = unit_new(sample_suite(FRAMEWORK_NUNIT), name);
    /* Now and then there is a gap in the order. */
    unit->position = is_ordered ? number + 1 + number / 3 : 0;
    GPtrArray *members = g_ptr_array_new();
    for (int row = g_test_rand_int_range(0, 5); row >= 0; row--) {
        g_autofree char *shown = g_strdup_printf(row < 2 ? "M%d" : "Rows(%d)", row);
        Test *test = sample_add(run->tests, FRAMEWORK_NUNIT, name, shown);
        test->is_explicit = by_chance(5);
        g_ptr_array_add(members, test);
        g_hash_table_insert(run->spec.by_id, test->id, test);
        if (unit->tests->len > 0 && by_chance(10))
            continue;
        g_ptr_array_add(unit->tests, test);
        g_hash_table_insert(run->spec.unit_of, test, unit);
    }
    g_hash_table_insert(run->spec.by_class, unit->name, members);
    g_ptr_array_add(run->units, unit);
}

static void simulation_init(Simulation *run)
{
    static const BatchListener listener = {divide,      time_limit,  ignore_start, on_finished,
                                           on_left_out, account_for, on_failed,    ignore_notice};
    static const int fault_percents[] = {0, 2, 10, 30, 100};
    *run = (Simulation){sample_list(),
                        g_ptr_array_new_with_free_func((GDestroyNotify)unit_free),
                        {.by_id = g_hash_table_new(g_str_hash, g_str_equal),
                         .by_class = g_hash_table_new_full(g_str_hash, g_str_equal, NULL,
                                                           (GDestroyNotify)g_ptr_array_unref),
                         .unit_of = g_hash_table_new(NULL, NULL),
                         .other_shards = g_hash_table_new(NULL, NULL),
                         .is_quick = by_chance(15),
                         .starts_before_fixtures = by_chance(30),
                         .progress = progress_new(),
                         .overheads = &run->overheads,
                         .listener = &listener,
                         .data = run},
                        .fault_percent =
                            fault_percents[g_test_rand_int_range(0, G_N_ELEMENTS(fault_percents))],
                        .dependency_percent = 50 * g_test_rand_int_range(0, 3),
                        .overlaps = by_chance(25),
                        .accounts = g_hash_table_new(NULL, NULL)};
    bool is_ordered = by_chance(50);
    for (int i = 0, classes = g_test_rand_int_range(1, by_chance(5) ? 30 : 6); i < classes; i++)
        add_class(run, i, is_ordered);
}

static void simulation_clear(Simulation *run)
{
    GHashTable *tables[] = {run->spec.by_id, run->spec.by_class, run->spec.unit_of,
                            run->spec.other_shards, run->accounts};
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++)
        g_hash_table_unref(tables[i]);
    progress_free(run->spec.progress);
    g_ptr_array_unref(run->units);
    g_ptr_array_unref(run->tests);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Simulation, simulation_clear)

static const SuiteError service_fault = {"service db", "it died"};

static void lose_host(Simulation *run)
{
    static const char *const outputs[] = {NULL, "Unhandled exception\n   at N.C0.M0()",
                                          "\n   at N.Fixture.SetUp()"};
    run->lost_hosts++;
    run->now += by_chance(50) ? SEC : 0;
    HostLoss lost = {by_chance(70) ? "exited with code 1" : "was killed",
                     outputs[g_test_rand_int_range(0, G_N_ELEMENTS(outputs))], NULL, run->now};
    batch_on_host_lost(run->batch, &lost, run->now);
}

static void hang(Simulation *run)
{
    run->now += 2 * LIMIT_USEC;
    g_assert_true(batch_is_overdue(run->batch, run->now));
    batch_on_hang(run->batch, run->now);
    if (by_chance(10))
        batch_on_service_died(run->batch, &service_fault, true, run->now);
    g_assert_cmpint(batch_next(run->batch), ==, BATCH_HUNG);
    lose_host(run);
}

/* Returns whether something has just ended the request. */
static bool is_interrupted(Simulation *run)
{
    run->now += SEC / 100;
    if (by_chance(2)) {
        run->now += 2 * LIMIT_USEC;
        batch_pause(run->batch, 2 * LIMIT_USEC);
    }
    g_assert_false(batch_is_overdue(run->batch, run->now));
    if (!has_fault(run))
        return false;
    int kind = g_test_rand_int_range(0, 100);
    if (kind < 55) {
        lose_host(run);
    } else if (kind < 85) {
        hang(run);
    } else if (kind < 98) {
        run->lost_hosts++;
        batch_on_service_died(run->batch, &service_fault, true, run->now);
    } else {
        batch_stop(run->batch, "stopped", false);
    }
    return true;
}

static void give_result(Simulation *run, const Test *test)
{
    bool fails = by_chance(10) && has_fault(run);
    batch_on_result(run->batch,
                    &(HostResult){test, test->display_name, fails ? OUTCOME_FAILED : OUTCOME_PASSED,
                                  .message = fails ? "wrong" : NULL},
                    run->now);
}

/* Returns whether the host has got through it. */
static bool run_test(Simulation *run, const Test *test, const Test *beside)
{
    batch_on_started(run->batch, test, test->display_name, run->now);
    if (beside != NULL)
        batch_on_started(run->batch, beside, beside->display_name, run->now);
    if (is_interrupted(run))
        return false;
    give_result(run, test);
    return true;
}

static void play_request(Simulation *run)
{
    g_autoptr(GPtrArray) tests = g_ptr_array_ref(batch_request(run->batch)->tests);
    batch_on_sent(run->batch, SEC, MESSAGE_DELAY_USEC, by_chance(20), run->now);
    const Test *dependency = run->tests->pdata[0];
    if (by_chance(run->dependency_percent) && !g_ptr_array_find(tests, dependency, NULL) &&
        !run_test(run, dependency, NULL))
        return;
    for (size_t i = 0; i < tests->len; i++) {
        const Test *beside = run->overlaps && i + 1 < tests->len ? tests->pdata[i + 1] : NULL;
        bool is_forgotten = !run->overlaps && by_chance(5) && has_fault(run);
        if ((by_chance(50) && is_interrupted(run)) ||
            (!is_forgotten && !run_test(run, tests->pdata[i], beside)))
            return;
    }
    if (!is_interrupted(run))
        batch_on_answered(run->batch, run->now);
}

static void play_start(Simulation *run)
{
    g_assert_cmpint(run->requests++, <, REQUESTS_PER_TEST * run->tests->len + REQUESTS_PER_TEST);
    if (!by_chance(20) || !has_fault(run)) {
        play_request(run);
        return;
    }
    run->lost_hosts++;
    if (by_chance(50))
        batch_on_host_failed(run->batch, "it did not start");
    else if (by_chance(50))
        batch_on_service_failed(run->batch, &service_fault, by_chance(20));
    else
        batch_on_service_died(run->batch, &service_fault, by_chance(70), run->now);
}

static void play_batch(Simulation *run, const GPtrArray *units)
{
    run->batch = batch_new(&run->spec, units, 0);
    for (BatchState state; (state = batch_next(run->batch)) != BATCH_OVER;) {
        if (state == BATCH_NEEDS_HOST) {
            play_start(run);
            continue;
        }
        g_assert_cmpint(state, ==, BATCH_NEEDS_DISCOVERY);
        for (size_t i = 0; i < run->tests->len; i++)
            ((Test *)run->tests->pdata[i])->is_unconfirmed = by_chance(20);
        batch_on_discovered(run->batch);
    }
    batch_free(run->batch);
}

static bool is_green(Simulation *run)
{
    for (size_t first = 0, count; first < run->units->len; first += count) {
        count = run->units->len - first;
        count = run->spec.is_quick ? count : (size_t)g_test_rand_int_range(1, (int)count + 1);
        play_batch(run, &(GPtrArray){run->units->pdata + first, count});
    }
    g_auto(GStrv) failures = progress_take_dependency_failures(run->spec.progress);
    run->results.failed += g_strv_length(failures);
    g_autofree char *reason = NULL;
    return verdict_decide(&(VerdictInput){.results = run->results}, &reason).verdict ==
           VERDICT_PASSED;
}

static void test_histories(void)
{
    int green = 0, lost_hosts = 0;
    for (int history = 0; history < HISTORIES; history++) {
        g_auto(Simulation) run;
        simulation_init(&run);
        bool passes = is_green(&run);
        for (size_t i = 0; i < run.tests->len; i++) {
            const Test *test = run.tests->pdata[i];
            /* One that is not selected may have run as another's dependency. */
            g_assert_cmpint(account_of(&run, test), <=, 1);
            g_assert_cmpint(account_of(&run, test), >=,
                            g_hash_table_contains(run.spec.unit_of, test));
        }
        g_assert_true(run.lost_hosts == 0 || !passes);
        g_assert_true(run.faults > 0 || passes);
        green += passes;
        lost_hosts += run.lost_hosts;
    }
    g_assert_cmpint(green, >, HISTORIES / 10);
    g_assert_cmpint(lost_hosts, >, HISTORIES);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/batch/each-test-once-and-no-lost-host-is-green", test_histories);
    return g_test_run();
}
