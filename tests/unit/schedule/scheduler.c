#include "simulation.h"

#include <math.h>

static double log_normal(GRand *random, double sigma)
{
    double radius = sqrt(-2 * log(1 - g_rand_double(random)));
    return exp(sigma * radius * cos(2 * G_PI * g_rand_double(random)));
}

typedef struct {
    int classes;
    int64_t total_usec;
    double pace_sigma; /* how much the time of a test differs from class to class */
    double instant;    /* the fraction of classes whose tests take next to no time */
    bool history;
} Shape;

static void add_shape(Simulation *run, const Shape *shape, int seed)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    g_autofree int *tests = g_new(int, shape->classes);
    g_autofree double *weights = g_new(double, shape->classes);
    double sum = 0;
    for (int i = 0; i < shape->classes; i++) {
        tests[i] = 1 + (int)(8 * log_normal(random, 0.7));
        weights[i] = tests[i] * log_normal(random, shape->pace_sigma);
        weights[i] *= g_rand_double(random) < shape->instant ? 0.002 : 1;
        sum += weights[i];
    }
    for (int i = 0; i < shape->classes; i++)
        simulation_add(run, 0, tests[i], (int64_t)(weights[i] / sum * (double)shape->total_usec),
                       shape->history);
}

/* The seeds are fixed, since the limits are on figures and not on rules. */
static void check_ratio(Shape shape, double mean_limit, double worst_limit)
{
    const int rounds = 200;
    double mean = 0, worst = 0;
    for (int seed = 0; seed < rounds; seed++) {
        g_auto(Simulation) run = {
            .lanes = 8, .costs = {0, 150 * MSEC}, .costs_known = shape.history};
        add_shape(&run, &shape, seed);
        double ratio = simulate_ratio(&run);
        mean += ratio / rounds;
        worst = MAX(worst, ratio);
    }
    g_test_message("%d classes, sigma %.1f, %.0f%% instant: mean %.3f, worst %.3f", shape.classes,
                   shape.pace_sigma, shape.instant * 100, mean, worst);
    g_assert_cmpfloat(mean, <, mean_limit);
    g_assert_cmpfloat(worst, <, worst_limit);
}

static void test_makespan_with_history(void)
{
    check_ratio((Shape){40, 120 * SEC, 0.5, 0, true}, 1.05, 1.1);
    check_ratio((Shape){40, 120 * SEC, 1, 0, true}, 1.05, 1.1);
    check_ratio((Shape){40, 120 * SEC, 0.5, 0.5, true}, 1.05, 1.2);
    check_ratio((Shape){400, 120 * SEC, 1, 0, true}, 1.08, 1.1);
}

static void test_makespan_without_history(void)
{
    check_ratio((Shape){40, 120 * SEC, 0.5, 0, false}, 1.12, 1.6);
    check_ratio((Shape){40, 120 * SEC, 1, 0, false}, 1.2, 1.8);
    check_ratio((Shape){400, 120 * SEC, 1, 0, false}, 1.2, 1.6);
}

static void test_quick_sample_does_not_mislead(void)
{
    check_ratio((Shape){40, 120 * SEC, 0.5, 0.5, false}, 1.12, 1.8);
    check_ratio((Shape){400, 120 * SEC, 1, 0.9, false}, 1.35, 2.5);

    /* The history knows one quick class, from a filtered run. */
    g_auto(Simulation) run = {.lanes = 8, .avoids_hosts = true, .costs = {400 * MSEC, 150 * MSEC}};
    simulation_add(&run, 0, 5, MSEC, true);
    for (int i = 0; i < 16; i++)
        simulation_add(&run, 0, 5, 10 * SEC, false);
    g_assert_cmpfloat(simulate_ratio(&run), <, 1.1);
}

static void test_quick_classes_share_requests(void)
{
    for (int history = 0; history < 2; history++) {
        g_auto(Simulation) run = {.lanes = 8, .costs = {0, 150 * MSEC}, .costs_known = history};
        add_shape(&run, &(Shape){1000, 2 * SEC, 1, 0, history}, 1);
        simulate(&run);
        g_assert_cmpint(run.requests, <=, history ? 16 : 48);
    }
}

/* Compares with a schedule that is free of order, on the same suites and costs. */
static void check_order_cost(Shape shape, int lanes, double time_limit, double hosts_limit)
{
    const int rounds = 4000 / MAX(shape.classes, 80);
    double usec[2] = {0}, hosts[2] = {0};
    for (int round = 0; round < 2 * rounds; round++) {
        g_auto(Simulation) run = {.lanes = lanes,
                                  .avoids_hosts = true,
                                  .costs = {SEC, 100 * MSEC},
                                  .costs_known = shape.history};
        run.suites[0].is_ordered = round % 2;
        add_shape(&run, &shape, round / 2);
        usec[round % 2] += (double)simulate(&run);
        hosts[round % 2] += run.hosts;
    }
    g_test_message("%d classes on %d lanes, %s: %.3f of the time, %.1f hosts against %.1f",
                   shape.classes, lanes, shape.history ? "known" : "guessed", usec[1] / usec[0],
                   hosts[1] / rounds, hosts[0] / rounds);
    g_assert_cmpfloat(usec[1] / usec[0], <, time_limit);
    g_assert_cmpfloat(hosts[1] / hosts[0], <, hosts_limit);
}

static void test_order_costs_little(void)
{
    for (int history = 0; history < 2; history++) {
        check_order_cost((Shape){40, 120 * SEC, 0.5, 0, history}, 16, 1.1, 1.8);
        check_order_cost((Shape){40, 120 * SEC, 0.5, 0, history}, 8, 1.2, 2);
        check_order_cost((Shape){20, 40 * SEC, 0.3, 0, history}, 2, 1.1, 2);
        check_order_cost((Shape){400, 600 * SEC, 1, 0.5, history}, 8, 1.15, 3);
        check_order_cost((Shape){200, 4 * SEC, 0.5, 0, history}, 2, 1.1, 1.1);
    }
}

static void test_one_lane_takes_all(void)
{
    for (int kind = 0; kind < 4; kind++) {
        g_auto(Simulation) run = {.lanes = 1, .suites = {{.is_ordered = kind / 2}}};
        add_shape(&run, &(Shape){40, 120 * SEC, 1, 0, kind % 2}, 1);
        simulate(&run);
        g_assert_cmpint(run.requests, ==, 1);
    }
}

static int hosts_for(int64_t total_usec, bool avoids_hosts)
{
    g_auto(Simulation) run = {.lanes = 8,
                              .avoids_hosts = avoids_hosts,
                              .costs = {400 * MSEC, 5 * MSEC},
                              .costs_known = true};
    add_shape(&run, &(Shape){40, total_usec, 0.5, 0, true}, 1);
    simulate(&run);
    return run.hosts;
}

static void test_avoids_hosts(void)
{
    g_assert_cmpint(hosts_for(200 * MSEC, true), ==, 1);
    g_assert_cmpint(hosts_for(200 * MSEC, false), ==, 8);
    g_assert_cmpint(hosts_for(120 * SEC, true), ==, 8);

    g_auto(Simulation) first_run = {
        .lanes = 8, .avoids_hosts = true, .costs = {300 * MSEC, 5 * MSEC}};
    add_shape(&first_run, &(Shape){10, 20 * MSEC, 0.5, 0, false}, 1);
    simulate(&first_run);
    g_assert_cmpint(first_run.hosts, ==, 1);
}

static void test_lanes_keep_their_suites(void)
{
    g_auto(Simulation) run = {.lanes = 6, .costs = {400 * MSEC, 20 * MSEC}, .costs_known = true};
    for (int i = 0; i < 300; i++)
        simulation_add(&run, i % MAX_SUITES, 5, (100 + i) * MSEC, true);
    g_assert_cmpfloat(simulate_ratio(&run), <, 1.15);
    g_assert_cmpint(run.hosts, <=, 12);
}

static void test_longest_first_in_shrinking_batches(void)
{
    g_auto(Simulation) run = {0};
    for (int i = 0; i < 500; i++)
        simulation_add(&run, 0, 1, g_test_rand_int_range(10, 100) * MSEC, true);
    g_autoptr(Scheduler) scheduler = scheduler_new(4, false);
    scheduler_add(scheduler, run.suites[0].units, (SuiteCosts){0});
    int64_t last_unit = INT64_MAX, last_batch = run.total_usec / 4;
    int batches = 0;
    for (; scheduler_waiting(scheduler, NULL) > 0; batches++) {
        g_autoptr(GPtrArray) batch = scheduler_take(scheduler, 0, NULL, 0);
        int64_t work = 0;
        for (size_t i = 0; i < batch->len; i++) {
            const Unit *unit = batch->pdata[i];
            g_assert_cmpint(unit->expected_usec, <=, last_unit);
            last_unit = unit->expected_usec;
            work += last_unit;
        }
        /* Sizes are rounded to whole units. */
        g_assert_cmpint(work - last_unit, <, last_batch);
        last_batch = work;
        scheduler_finish(scheduler, 0, work, 0);
    }
    g_assert_cmpint(last_batch, ==, last_unit);
    g_assert_cmpint(batches, <, 50);
}

static void test_keys_go_early(void)
{
    g_auto(Simulation) run = {.lanes = 4};
    for (int i = 0; i < 30; i++)
        simulation_add(&run, 0, 1, SEC, true);
    for (int i = 0; i < 20; i++)
        g_ptr_array_add(simulation_add(&run, 0, 1, SEC / 2, true)->keys, g_strdup("db"));
    g_assert_cmpint(simulate(&run), ==, 10 * SEC);
}

static void test_a_resource_holds_back_only_its_units(void)
{
    g_auto(Simulation) run = {.lanes = 4};
    for (int i = 0; i < 20; i++)
        simulation_add(&run, 0, 1, SEC, true);
    for (int i = 0; i < 40; i++)
        simulation_add(&run, i % 2, 1, SEC / 2, true)->needs.resources = needs_bit(1);
    g_assert_cmpfloat(simulate_ratio(&run), <, 1.11);
}

static void test_markers_that_come_late(void)
{
    g_auto(Simulation) run = {0};
    Unit *first = simulation_add(&run, 0, 1, SEC, true);
    Unit *second = simulation_add(&run, 0, 1, SEC, true);
    g_autoptr(Scheduler) scheduler = scheduler_new(2, false);
    scheduler_add(scheduler, run.suites[0].units, (SuiteCosts){0});
    g_autoptr(GPtrArray) running = scheduler_take(scheduler, 0, NULL, 0);
    g_assert_cmpuint(running->len, ==, 1);
    g_ptr_array_add(first->keys, g_strdup("db"));
    g_ptr_array_add(second->keys, g_strdup("db"));
    scheduler_reconsider(scheduler);
    g_assert_null(scheduler_take(scheduler, 1, NULL, 0));
    scheduler_finish(scheduler, 0, SEC, 0);
    g_autoptr(GPtrArray) next = scheduler_take(scheduler, 0, first->suite, SEC);
    g_assert_nonnull(next);
}

/* The batches that one lane takes of five units, of which the third pollutes: "12 3 45". */
static void expect_batches(bool is_ordered, bool has_key, int64_t polluter_usec,
                           const char *expected)
{
    g_auto(Simulation) run = {.suites[0].is_ordered = is_ordered};
    for (int i = 1; i <= 5; i++) {
        Unit *unit = simulation_add(&run, 0, i, i == 3 ? polluter_usec : (6 - i) * SEC / 10, true);
        unit->pollutes = i == 3;
        if (has_key)
            g_ptr_array_add(unit->keys, g_strdup("db"));
    }
    g_autoptr(Scheduler) scheduler = scheduler_new(1, true);
    scheduler_add(scheduler, run.suites[0].units, (SuiteCosts){400 * MSEC});
    g_autoptr(GString) batches = g_string_new(NULL);
    while (scheduler_waiting(scheduler, NULL) > 0) {
        g_autoptr(GPtrArray) batch = scheduler_take(scheduler, 0, NULL, 0);
        for (size_t i = 0; i < batch->len; i++)
            g_string_append_printf(batches, "%u", ((Unit *)batch->pdata[i])->tests->len);
        g_string_append_c(batches, ' ');
        scheduler_finish(scheduler, 0, UNKNOWN_USEC, UNKNOWN_USEC);
        g_assert_false(((Unit *)batch->pdata[0])->pollutes && scheduler_can_continue(scheduler, 0));
    }
    g_assert_cmpstr(g_strchomp(batches->str), ==, expected);
}

static void test_a_polluter_ends_its_host(void)
{
    expect_batches(false, false, 300 * MSEC, "1245 3");
    expect_batches(false, false, 9 * SEC, "3 1245");
    expect_batches(false, true, 9 * SEC, "1245 3");
    expect_batches(true, false, 300 * MSEC, "12 3 45");
    expect_batches(true, true, 9 * SEC, "12 3 45");
}

static void test_time_left_and_drain(void)
{
    g_auto(Simulation) run = {0};
    const Unit *longest = simulation_add(&run, 0, 1, 9 * SEC, true);
    simulation_add(&run, 0, 1, SEC, true);
    simulation_add(&run, 1, 1, SEC, false);
    simulation_add(&run, 1, 1, SEC, false)->alone = true;
    g_ptr_array_add(simulation_add(&run, 1, 1, SEC, false)->keys, g_strdup("db"));
    g_autoptr(Scheduler) scheduler = scheduler_new(2, false);
    g_assert_null(scheduler_take(scheduler, 0, NULL, 0));
    scheduler_add(scheduler, run.suites[0].units, (SuiteCosts){0});
    g_assert_cmpint(scheduler_time_left(scheduler, 0), ==, 9 * SEC);
    g_autoptr(GPtrArray) batch = scheduler_take(scheduler, 0, longest->suite, 0);
    g_assert_true(batch->len == 1 && batch->pdata[0] == longest);
    g_assert_cmpint(scheduler_time_left(scheduler, 4 * SEC), ==, 5 * SEC);

    scheduler_add(scheduler, run.suites[1].units, (SuiteCosts){0});
    g_assert_cmpint(scheduler_time_left(scheduler, 4 * SEC), ==, UNKNOWN_USEC);
    g_assert_cmpuint(scheduler_waiting(scheduler, longest->suite), ==, 1);
    g_assert_cmpuint(scheduler_waiting(scheduler, NULL), ==, 4);
    g_autoptr(GPtrArray) rest = scheduler_drain(scheduler, NULL);
    g_assert_cmpuint(rest->len, ==, 4);
    g_assert_false(g_ptr_array_find(rest, longest, NULL));
    g_assert_null(scheduler_take(scheduler, 1, NULL, 4 * SEC));
    g_assert_cmpint(scheduler_time_left(scheduler, 4 * SEC), ==, 5 * SEC);
}

/* After the first of ten classes, each of which spells out 30 s of waits, has taken that long. */
static int64_t time_left_after(int64_t usec)
{
    g_auto(Simulation) run = {0};
    for (int i = 0; i < 10; i++)
        simulation_add(&run, 0, 5, usec, false)->wait_usec = 30 * SEC;
    g_autoptr(Scheduler) scheduler = scheduler_new(9, false);
    scheduler_add(scheduler, run.suites[0].units, (SuiteCosts){0});
    g_autoptr(GPtrArray) batch = scheduler_take(scheduler, 0, NULL, 0);
    g_assert_cmpuint(batch->len, ==, 1);
    scheduler_finish(scheduler, 0, usec, 0);
    return scheduler_time_left(scheduler, usec);
}

static void test_waits_count_as_far_as_they_happen(void)
{
    g_assert_cmpint(time_left_after(31 * SEC) / SEC, ==, 31);
    g_assert_cmpint(time_left_after(3 * SEC + MSEC) / SEC, ==, 3);
}

static bool computes_long(int classes, int tests, int64_t usec, bool known, int cpu_percent)
{
    g_auto(Simulation) run = {0};
    for (int i = 0; i < classes; i++)
        simulation_add(&run, 0, tests, usec, known)->demand.cpu_percent = cpu_percent;
    g_autoptr(Scheduler) scheduler = scheduler_new(16, true);
    Admission *admission = admission_new((Budget){16, 2, 16});
    scheduler_govern(scheduler, admission);
    scheduler_add(scheduler, run.suites[0].units, (SuiteCosts){0});
    g_ptr_array_unref(scheduler_take(scheduler, 0, NULL, 0));
    bool answer = scheduler_computes_long(scheduler, 0);
    admission_free(admission);
    return answer;
}

static void test_which_batches_compute_long(void)
{
    g_assert_true(computes_long(1, 10, 6 * SEC, true, 100));
    g_assert_false(computes_long(1, 10, 4 * SEC, true, 100));
    g_assert_false(computes_long(1, 10, 60 * SEC, true, 2));
    g_assert_false(computes_long(1, 20000, 60 * SEC, true, 100));
    /* With no times, one class of many is a sample, and a suite of one class is not. */
    g_assert_false(computes_long(200, 100, SEC, false, 0));
    g_assert_true(computes_long(1, 2000, SEC, false, 0));
}

static void add_any_suite(Simulation *run, int suite)
{
    int known_percent = g_test_rand_int_range(0, 3) * 50, marked_percent = g_test_rand_bit() * 20;
    run->suites[suite].is_ordered = g_test_rand_bit();
    int needy_percent = g_test_rand_int_range(0, 3) * 40;
    for (int left = g_test_rand_int_range(suite == 0, 40); left > 0; left--) {
        int64_t usec = g_test_rand_int_range(0, 1 << g_test_rand_int_range(0, 26));
        bool known = g_test_rand_int_range(0, 100) < known_percent;
        Unit *unit = simulation_add(run, suite, g_test_rand_int_range(1, 30), usec, known);
        if (known && g_test_rand_bit())
            unit->expected_usec = g_test_rand_int_range(0, SEC);
        unit->alone = g_test_rand_int_range(0, 400) < marked_percent;
        if (g_test_rand_int_range(0, 100) < needy_percent)
            unit->needs =
                (Needs){g_test_rand_int_range(0, 4), g_test_rand_int_range(0, 1 << RESOURCES),
                        g_test_rand_int_range(0, 3)};
        unit->pollutes = g_test_rand_int_range(0, 200) < marked_percent;
        unit->needs.singly = unit->needs.services == 3;
        for (int key = 0; key < 3; key++)
            if (g_test_rand_int_range(0, 100) < marked_percent)
                g_ptr_array_add(unit->keys, g_strdup_printf("key %d", key));
    }
    if (run->suites[suite].suite != NULL && g_test_rand_int_range(0, 3) == 0)
        run->suites[suite].suite->protocol = PROTOCOL_COMMAND;
    run->suites[suite].arrives_at = g_test_rand_bit() * g_test_rand_int_range(0, 5 * SEC);
}

/* The simulation asserts that each unit runs once, that markers and limits hold and that nothing
 * is stuck. */
static void test_any_run(void)
{
    for (int round = 0; round < 600; round++) {
        g_auto(Simulation) run = {
            .lanes = g_test_rand_int_range(1, 17),
            .avoids_hosts = g_test_rand_bit(),
            .costs = {g_test_rand_int_range(0, 3) * SEC, g_test_rand_int_range(0, 3) * 150 * MSEC},
            .costs_known = g_test_rand_bit(),
            .unmeasured = g_test_rand_int_range(0, 8) == 0,
            .tick_usec = 3 * SEC};
        for (int suite = g_test_rand_int_range(0, MAX_SUITES); suite >= 0; suite--)
            add_any_suite(&run, suite);
        simulate(&run);
    }
}

static void test_slow_units_are_kept_apart_while_that_is_cheap(void)
{
    g_auto(Simulation) run = {.suites[0].is_ordered = true};
    for (int i = 0; i < 40; i++)
        simulation_add(&run, 0, 1, i % 4 == 3 ? SEC : MSEC, true);
    g_autoptr(Scheduler) scheduler = scheduler_new(1, false);
    scheduler_keep_apart(scheduler, 1);
    scheduler_add(scheduler, run.suites[0].units, (SuiteCosts){SEC, MSEC});
    g_autoptr(GString) sizes = g_string_new(NULL);
    for (GPtrArray *batch; (batch = scheduler_take(scheduler, 0, run.suites[0].suite, 0)) != NULL;
         g_ptr_array_unref(batch)) {
        g_string_append_printf(sizes, "%u%s ", batch->len,
                               scheduler_is_apart(scheduler, 0) ? "!" : "");
        scheduler_finish(scheduler, 0, UNKNOWN_USEC, UNKNOWN_USEC);
    }
    g_assert_cmpstr(sizes->str, ==, "3 1! 3 1! 3 1! 3 1! 3 1! 20 ");
}

static void test_failures_can_be_put_first(void)
{
    for (int is_ordered = 0; is_ordered < 2; is_ordered++) {
        g_auto(Simulation) run = {.suites[0].is_ordered = is_ordered};
        for (int i = 0; i < 5; i++)
            simulation_add(&run, 0, 1, i == 3 ? MSEC : SEC, true)->failed_last = i == 3;
        g_autoptr(Scheduler) scheduler = scheduler_new(1, false);
        scheduler_put_failures_first(scheduler);
        scheduler_add(scheduler, run.suites[0].units, (SuiteCosts){SEC, SEC});
        g_autoptr(GPtrArray) batch = scheduler_take(scheduler, 0, NULL, 0);
        g_assert_true(batch->len == 1 && ((Unit *)batch->pdata[0])->failed_last);
        scheduler_finish(scheduler, 0, UNKNOWN_USEC, UNKNOWN_USEC);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/scheduler/makespan-with-history", test_makespan_with_history);
    g_test_add_func("/scheduler/makespan-without-history", test_makespan_without_history);
    g_test_add_func("/scheduler/quick-sample-does-not-mislead", test_quick_sample_does_not_mislead);
    g_test_add_func("/scheduler/quick-classes-share-requests", test_quick_classes_share_requests);
    g_test_add_func("/scheduler/order-costs-little", test_order_costs_little);
    g_test_add_func("/scheduler/one-lane-takes-all", test_one_lane_takes_all);
    g_test_add_func("/scheduler/frugal", test_avoids_hosts);
    g_test_add_func("/scheduler/lanes-keep-their-suites", test_lanes_keep_their_suites);
    g_test_add_func("/scheduler/longest-first", test_longest_first_in_shrinking_batches);
    g_test_add_func("/scheduler/keys-go-early", test_keys_go_early);
    g_test_add_func("/scheduler/resource", test_a_resource_holds_back_only_its_units);
    g_test_add_func("/scheduler/markers-that-come-late", test_markers_that_come_late);
    g_test_add_func("/scheduler/polluter", test_a_polluter_ends_its_host);
    g_test_add_func("/scheduler/time-left-and-drain", test_time_left_and_drain);
    g_test_add_func("/scheduler/waits", test_waits_count_as_far_as_they_happen);
    g_test_add_func("/scheduler/computes-long", test_which_batches_compute_long);
    g_test_add_func("/scheduler/any-run", test_any_run);
    g_test_add_func("/scheduler/slow-units-are-kept-apart",
                    test_slow_units_are_kept_apart_while_that_is_cheap);
    g_test_add_func("/scheduler/failures-can-be-put-first", test_failures_can_be_put_first);
    return g_test_run();
}
