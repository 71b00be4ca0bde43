/* The rulings on a held call, which units a host was at, and results that come twice. */
#include "base/collections.h"
#include "run/core/claim_policy.h"
#include "run/core/repeats.h"
#include "run/core/unit_trail.h"

#define SEC G_TIME_SPAN_SECOND

static const HostProgress in_test = {true, 2 * SEC, SEC / 4, .open_tests = 5, .open_units = 1};

static void test_conflict(void)
{
    HostProgress last_test = in_test, finished = in_test, covered = in_test;
    last_test.open_tests = 1;
    finished.open_units = 0;
    covered.would_lose_counts = true;
    g_assert_cmpint(rule_on_conflict(&last_test, 0, (Conflict){0}), ==, CLAIM_WITHDRAWS_HOST);
    g_assert_cmpint(rule_on_conflict(&in_test, 0, (Conflict){0}), ==, CLAIM_WAITS);
    g_assert_cmpint(rule_on_conflict(&in_test, SEC, (Conflict){0}), ==, CLAIM_WITHDRAWS_HOST);
    g_assert_cmpint(rule_on_conflict(&finished, SEC, (Conflict){0}), ==, CLAIM_WAITS);
    g_assert_cmpint(rule_on_conflict(&covered, SEC, (Conflict){0}), ==, CLAIM_WAITS);
    g_assert_cmpint(rule_on_conflict(&in_test, SEC, (Conflict){.owner_is_ending = true}), ==,
                    CLAIM_WAITS);
    Conflict changed = {.has_changed_outside = true};
    g_assert_cmpint(rule_on_conflict(&in_test, SEC, changed), ==, CLAIM_WAITS);
    changed.is_deadlock = true;
    g_assert_cmpint(rule_on_conflict(&finished, SEC, changed), ==, CLAIM_WITHDRAWS_HOST);
}

static void test_set_up(void)
{
    static const struct {
        int64_t held_usec;
        OtherHosts others;
        ClaimRuling ruling;
    } cases[] = {
        {0, {0}, CLAIM_GOES_ON},
        {0, {.may_come = true}, CLAIM_WAITS},
        {9 * SEC, {.may_come = true}, CLAIM_RESTARTS_SUITE},
        {0, {.is_starting = true, .has_same_claim = true}, CLAIM_WAITS},
        {SEC, {.is_starting = true, .has_same_claim = true}, CLAIM_RESTARTS_SUITE},
        {0, {.is_starting = true, .has_other_claim = true}, CLAIM_GOES_ON},
        {0, {.is_starting = true, .is_past_set_up = true}, CLAIM_GOES_ON},
        {SEC, {.is_starting = true, .request_usec = 4 * SEC}, CLAIM_WAITS},
        {SEC, {.is_starting = true, .request_usec = 6 * SEC}, CLAIM_GOES_ON},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        g_assert_cmpint(rule_on_set_up(&in_test, cases[i].held_usec, cases[i].others), ==,
                        cases[i].ruling);
}

static void test_rewrite(void)
{
    HostProgress host = in_test;
    host.open_tests = 1;
    g_assert_cmpint(rule_on_rewrite(&host, 0, false), ==, CLAIM_WAITS);
    g_assert_cmpint(rule_on_rewrite(&host, SEC, false), ==, CLAIM_GOES_ON);
    g_assert_cmpint(rule_on_rewrite(&host, SEC, true), ==, CLAIM_RESTARTS_SUITE);
    host.is_past_set_up = true;
    g_assert_cmpint(rule_on_rewrite(&host, SEC, true), ==, CLAIM_GOES_ON);
    host.tears_down_in_test = true;
    g_assert_cmpint(rule_on_rewrite(&host, 0, false), ==, CLAIM_RESTARTS_SUITE);
}

static void test_presumption(void)
{
    g_assert_true(presumes_all_share(20, 3, 1));
    g_assert_false(presumes_all_share(20, 1, 0));
    g_assert_false(presumes_all_share(20, 3, 2));
    g_assert_false(presumes_all_share(40, 4, 0));
    g_assert_true(presumes_all_share(5000, 12, 0));
}

static void test_trail(void)
{
    Unit units[] = {{.position = 1}, {.position = 2}, {.position = 3}};
    GPtrArray batch = {(void *[]){&units[0], &units[1], &units[2]}, 3};
    g_autoptr(GHashTable) open = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) running = g_hash_table_new(NULL, NULL);
    g_hash_table_add(open, &units[1]);
    g_hash_table_add(open, &units[2]);
    UnitTrail trail = trail_make(10);
    trail_add_result(&trail, &units[0], 20);

    /* Between two classes, it is the teardown of one or the set-up of the next. */
    g_autoptr(GPtrArray) between = trail_at_work(&trail, &batch, open, running);
    g_assert_cmpmem(between->pdata, between->len * sizeof(void *), batch.pdata, 2 * sizeof(void *));
    trail_add_result(&trail, &units[1], 30);
    g_autoptr(GPtrArray) inside = trail_at_work(&trail, &batch, open, running);
    g_assert_true(inside->len == 1 && inside->pdata[0] == &units[1]);
    g_assert_cmpint(trail_began_at(&trail, open), ==, 20);
    trail_add_request(&trail, open);
    g_assert_cmpint(trail_began_at(&trail, open), ==, 10);
    trail_clear(&trail);
}

typedef struct {
    Sink sink;
    Tally tally;
} Counter;

static void count(Sink *sink, const Delivery *delivery)
{
    tally_add(&((Counter *)sink)->tally, &delivery->event->test_finished);
}

/* Rows may share a name. However often a unit starts again, no result is lost or doubled. */
static void test_repeats(void)
{
    static const char *const rows[] = {"A", "B", "B", "C", "B"};
    for (int history = 0; history < 2000; history++) {
        Counter counter = {{count}};
        Repeats repeats = repeats_make();
        repeats.sink.next = &counter.sink;
        Unit unit = {0};
        bool may_fail = g_test_rand_bit(), has_failed = false;
        for (int left = g_test_rand_int_range(0, 4); left >= 0; left--) {
            size_t end = G_N_ELEMENTS(rows);
            end = left > 0 ? (size_t)g_test_rand_int_range(0, (int)end + 1) : end;
            for (size_t i = 0; i < end; i++) {
                bool fails = may_fail && g_test_rand_int_range(0, 8) == 0;
                has_failed |= fails;
                Event event = {
                    EVENT_TEST_FINISHED,
                    .test_finished = {"suite", .name = rows[i],
                                      .outcome = fails ? OUTCOME_FAILED : OUTCOME_PASSED}};
                repeats.sink.take(&repeats.sink, &(Delivery){&event, TO_BOTH, NULL, &unit});
            }
            repeats_expect(&repeats, &(GPtrArray){(void *[]){&unit}, 1});
        }
        g_assert_cmpint(counter.tally.failed > 0, ==, has_failed);
        g_assert_cmpint(counter.tally.passed, <=, G_N_ELEMENTS(rows));
        g_assert_cmpint(tally_total(&counter.tally), >=, G_N_ELEMENTS(rows));
        repeats_clear(&repeats);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/withdrawal/conflict", test_conflict);
    g_test_add_func("/withdrawal/set-up", test_set_up);
    g_test_add_func("/withdrawal/rewrite", test_rewrite);
    g_test_add_func("/withdrawal/presumption", test_presumption);
    g_test_add_func("/withdrawal/trail", test_trail);
    g_test_add_func("/withdrawal/each-result-once-and-no-failure-lost", test_repeats);
    return g_test_run();
}
