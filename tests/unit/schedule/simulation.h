/* Plays a run on a scheduler in simulated time, and checks every rule that a batch must obey. */
#pragma once
#include "schedule/scheduler.h"

#define MSEC INT64_C(1000)
#define SEC INT64_C(1000000)

enum {
    MAX_LANES = 64,
    MAX_SUITES = 3,
    RESOURCES = 3, /* that with index N may be used by N + 1 lanes */
};

typedef struct {
    Suite *suite;
    GPtrArray *units;
    int64_t arrives_at;
    bool added;
    bool is_ordered; /* set before its units are added */
} SimulatedSuite;

typedef struct {
    GPtrArray *batch; /* NULL while idle */
    const Suite *warm;
    int64_t work_usec, ends_at;
    int64_t position; /* of the last unit that its host has run */
} SimulatedLane;

typedef struct {
    int lanes;
    bool avoids_hosts;
    SuiteCosts costs;
    bool costs_known;  /* before the run */
    bool unmeasured;   /* batches end with no times, as after a crash */
    int64_t tick_usec; /* how often an idle lane asks; at least 100 ms */

    SimulatedSuite suites[MAX_SUITES];
    SimulatedLane lane[MAX_LANES];
    GHashTable *untaken; /* Unit -> how long it really takes */
    int64_t total_usec, longest_usec;
    int requests, hosts;
} Simulation;

static inline void simulation_clear(Simulation *run)
{
    for (int i = 0; i < MAX_SUITES; i++) {
        g_clear_pointer(&run->suites[i].units, g_ptr_array_unref);
        suite_free(run->suites[i].suite);
    }
    g_clear_pointer(&run->untaken, g_hash_table_unref);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Simulation, simulation_clear)

static inline Unit *simulation_add(Simulation *run, int suite, int tests, int64_t usec, bool known)
{
    SimulatedSuite *to = &run->suites[suite];
    if (run->untaken == NULL)
        run->untaken = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    if (to->suite == NULL) {
        to->suite = suite_new("Shop.Tests", PROTOCOL_VSTEST);
        to->units = g_ptr_array_new_with_free_func((GDestroyNotify)unit_free);
    }
    Unit *unit = unit_new(to->suite, "Class");
    g_ptr_array_set_size(unit->tests, tests);
    unit->expected_usec = known ? usec : UNKNOWN_USEC;
    g_ptr_array_add(to->units, unit);
    unit->position = to->is_ordered ? to->units->len : 0;
    g_hash_table_insert(run->untaken, unit, g_memdup2(&usec, sizeof usec));
    run->total_usec += usec;
    run->longest_usec = MAX(run->longest_usec, usec);
    return unit;
}

static inline void assert_may_overlap(const Unit *unit, const GPtrArray *batch)
{
    for (size_t i = 0; batch != NULL && i < batch->len; i++) {
        const Unit *other = batch->pdata[i];
        g_assert_false(unit->alone || other->alone);
        for (size_t k = 0; k < unit->keys->len; k++)
            g_assert_false(g_ptr_array_find_with_equal_func(other->keys, unit->keys->pdata[k],
                                                            g_str_equal, NULL));
    }
}

static inline void assert_within_limits(const Simulation *run)
{
    for (int resource = 0; resource < RESOURCES; resource++) {
        int users = 0;
        for (const SimulatedLane *lane = run->lane; lane < run->lane + run->lanes; lane++)
            users += lane->batch != NULL &&
                     (((Unit *)lane->batch->pdata[0])->needs.resources & needs_bit(resource)) != 0;
        g_assert_cmpint(users, <=, resource + 1);
    }
}

static inline void assert_same_needs(const Unit *unit, const GPtrArray *batch)
{
    const Needs *needs = &((Unit *)batch->pdata[0])->needs;
    g_assert_cmpuint(unit->needs.services, ==, needs->services);
    g_assert_cmpuint(unit->needs.resources, ==, needs->resources);
    g_assert_cmpint(unit->needs.network, ==, needs->network);
    g_assert_true(!unit->needs.singly || batch->len == 1);
}

static inline void simulation_start(Simulation *run, SimulatedLane *lane, GPtrArray *batch,
                                    int64_t now)
{
    g_assert_cmpuint(batch->len, >, 0);
    const Suite *suite = ((Unit *)batch->pdata[0])->suite;
    int64_t work = 0, position = lane->position;
    int hosts = 0;
    for (size_t i = 0; i < batch->len; i++) {
        const Unit *unit = batch->pdata[i];
        g_assert_true(unit->suite == suite);
        assert_same_needs(unit, batch);
        g_assert_true(!unit->pollutes || batch->len == 1);
        bool jumps = unit->position > 0 && unit->position != position + 1;
        /* Only markers may leave a gap in a batch. */
        g_assert_true(i == 0 || !jumps ||
                      (unit->position > position && (unit->alone || unit->keys->len > 0)));
        hosts += jumps || (i == 0 && lane->warm != suite);
        position = unit->position;
        const int64_t *usec = g_hash_table_lookup(run->untaken, unit);
        g_assert_nonnull(usec);
        work += *usec;
        g_hash_table_remove(run->untaken, unit);
        for (int other = 0; other < run->lanes; other++)
            assert_may_overlap(unit, run->lane[other].batch);
    }
    run->requests++;
    run->hosts += hosts;
    int64_t cost = run->costs.request_usec + hosts * run->costs.host_start_usec;
    bool ends_host = ((Unit *)batch->pdata[0])->pollutes;
    *lane = (SimulatedLane){batch, ends_host ? NULL : suite, work, now + cost + work,
                            ends_host ? -1 : position};
    assert_within_limits(run);
}

/* Does all that happens at `now`, and returns the time of the next event or INT64_MAX. */
static inline int64_t simulation_step(Simulation *run, Scheduler *scheduler, int64_t now)
{
    int64_t next = INT64_MAX;
    for (SimulatedSuite *suite = run->suites; suite < run->suites + MAX_SUITES; suite++) {
        if (suite->arrives_at > now) {
            next = MIN(next, suite->arrives_at);
        } else if (suite->units != NULL && !suite->added) {
            scheduler_add(scheduler, suite->units, run->costs_known ? run->costs : (SuiteCosts){0});
            suite->added = true;
        }
    }
    for (int i = 0; i < run->lanes; i++) {
        SimulatedLane *lane = &run->lane[i];
        if (lane->batch == NULL || lane->ends_at > now)
            continue;
        scheduler_finish(scheduler, i, run->unmeasured ? UNKNOWN_USEC : lane->work_usec,
                         run->unmeasured ? UNKNOWN_USEC : run->costs.request_usec);
        g_clear_pointer(&lane->batch, g_ptr_array_unref);
    }
    for (int turn = 0; turn < 2 * run->lanes; turn++) {
        int i = turn % run->lanes;
        SimulatedLane *lane = &run->lane[i];
        bool asks =
            lane->batch == NULL && (turn >= run->lanes || scheduler_can_continue(scheduler, i));
        GPtrArray *batch = asks ? scheduler_take(scheduler, i, lane->warm, now) : NULL;
        if (batch != NULL)
            simulation_start(run, lane, batch, now);
        if (lane->batch != NULL)
            next = MIN(next, lane->ends_at);
    }
    g_assert_cmpint(scheduler_time_left(scheduler, now), >=, UNKNOWN_USEC);
    /* As the dispatcher does, an idle lane asks again at every tick. */
    bool idle = false;
    for (int i = 0; i < run->lanes; i++)
        idle |= run->lane[i].batch == NULL;
    if (idle && next != INT64_MAX && scheduler_waiting(scheduler, NULL) > 0)
        next = MIN(next, now + MAX(run->tick_usec, 100 * MSEC));
    return next;
}

/* Returns how long the run took. */
static inline int64_t simulate(Simulation *run)
{
    g_autoptr(Scheduler) scheduler = scheduler_new(run->lanes, run->avoids_hosts);
    for (int resource = 0; resource < RESOURCES; resource++)
        scheduler_limit(scheduler, resource, resource + 1);
    int64_t now = 0;
    for (int64_t next; (next = simulation_step(run, scheduler, now)) != INT64_MAX;)
        now = next;
    /* Units that wait while every lane is idle are a deadlock. */
    g_assert_cmpuint(g_hash_table_size(run->untaken), ==, 0);
    g_assert_cmpuint(scheduler_waiting(scheduler, NULL), ==, 0);
    return now;
}

/* The run's length over that of a perfect split for which requests and hosts are free. */
static inline double simulate_ratio(Simulation *run)
{
    return (double)simulate(run) / (double)MAX(run->total_usec / run->lanes, run->longest_usec);
}
