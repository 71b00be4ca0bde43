/* A governed scheduler on a simulated machine, which samples its lanes as a run does. */
#include "simulation.h"

#define MIB (INT64_C(1) << 20)
#define TICK (100 * MSEC)
#define HOST_BYTES (100 * MIB)

enum {
    CORES = 4,
    LANES = 32,
};

typedef struct {
    int units;
    Demand demand; /* of each */
    bool has_history;
    int threads, outside_percent;
    int64_t memory_bytes;

    int most_lanes;
    int64_t most_bytes;
} Machine;

/* A host keeps what its batch has taken, until it is given back. */
static void sample(Machine *machine, Simulation *run, Admission *admission, int64_t *bytes)
{
    int busy = 0;
    int64_t total = 0;
    for (int i = 0; i < LANES; i++)
        busy += run->lane[i].batch != NULL;
    for (int i = 0; i < LANES; i++) {
        bool is_busy = run->lane[i].batch != NULL;
        total += bytes[i] = is_busy ? MAX(machine->demand.peak_bytes, HOST_BYTES) : bytes[i];
        int percent = is_busy ? MIN(machine->demand.cpu_percent, CORES * 100 / busy) : 0;
        admission_observe(admission, i, (LaneLoad){false, percent, bytes[i]}, TICK);
    }
    admission_observe_machine(admission, machine->outside_percent, false, TICK);
    machine->most_lanes = MAX(machine->most_lanes, busy);
    machine->most_bytes = MAX(machine->most_bytes, total);
}

static Machine play(Machine machine)
{
    g_auto(Simulation) run = {
        .lanes = LANES, .costs = {400 * MSEC, 10 * MSEC}, .costs_known = true};
    for (int i = 0; i < machine.units; i++) {
        Unit *unit =
            simulation_add(&run, 0, 5, g_test_rand_int_range(2, 6) * SEC, machine.has_history);
        unit->demand = machine.has_history ? machine.demand : (Demand){0};
    }
    g_autoptr(Admission) admission =
        admission_new((Budget){LANES, CORES, LANES, machine.memory_bytes});
    g_autoptr(Scheduler) scheduler = scheduler_new(LANES, true);
    scheduler_govern(scheduler, admission);
    admission_set_threads(admission, run.suites[0].suite, machine.threads);
    admission_observe_machine(admission, machine.outside_percent, false, 10 * SEC);
    int64_t bytes[LANES] = {0};
    for (int64_t now = 0; simulation_step(&run, scheduler, now) != INT64_MAX; now += TICK)
        sample(&machine, &run, admission, bytes);
    g_assert_cmpuint(g_hash_table_size(run.untaken), ==, 0);
    return machine;
}

static void test_cpu(const void *has_history)
{
    Machine waits = {200, {2, HOST_BYTES}, has_history != NULL}, computes = waits;
    computes.demand.cpu_percent = 100;
    g_assert_cmpint(play(waits).most_lanes, ==, LANES);
    g_assert_cmpint(play(computes).most_lanes, ==, CORES);

    Machine threaded = waits, crowded = waits;
    threaded.threads = 8;
    crowded.outside_percent = 300;
    g_assert_cmpint(play(threaded).most_lanes, ==, LANES / 8);
    g_assert_cmpint(play(crowded).most_lanes, ==, CORES);
}

static void test_memory(const void *has_history)
{
    for (int round = 0; round < 20; round++) {
        Machine machine = {60,
                           {2, g_test_rand_int_range(100, 500) * MIB},
                           has_history != NULL,
                           .memory_bytes = g_test_rand_int_range(1024, 4096) * MIB};
        machine = play(machine);
        g_assert_cmpint(machine.most_bytes, <=, machine.memory_bytes);
        g_assert_cmpint(machine.most_bytes, >, machine.memory_bytes / 2);
    }
    Machine oversized = {5, {2, 900 * MIB}, true, .memory_bytes = 500 * MIB};
    g_assert_cmpint(play(oversized).most_lanes, ==, 1);
}

/* Whether a short unit that failed last time is in the first batch. */
static bool goes_first(int64_t longest_usec)
{
    g_auto(Simulation) run = {0};
    simulation_add(&run, 0, 1, longest_usec, true);
    for (int i = 0; i < 40; i++)
        simulation_add(&run, 0, 1, 2 * SEC, true);
    Unit *failed = simulation_add(&run, 0, 1, SEC, true);
    failed->failed_last = true;
    g_autoptr(Scheduler) scheduler = scheduler_new(2, false);
    scheduler_add(scheduler, run.suites[0].units, (SuiteCosts){0, 10 * MSEC});
    g_autoptr(GPtrArray) batch = scheduler_take(scheduler, 0, NULL, 0);
    return g_ptr_array_find(batch, failed, NULL);
}

static void test_failures_first(void)
{
    g_assert_true(goes_first(5 * SEC));
    g_assert_false(goes_first(200 * SEC));
}

/* With so many lanes busy on units that wait. */
static Limit limit_with(Budget budget, int busy, int outside_percent)
{
    g_auto(Simulation) run = {.lanes = LANES};
    Unit *unit = simulation_add(&run, 0, 1, SEC, true);
    unit->demand = (Demand){2, HOST_BYTES};
    g_autoptr(Admission) admission = admission_new(budget);
    for (int lane = 0; lane < busy; lane++)
        admission_add(admission, lane, unit, false);
    admission_observe_machine(admission, outside_percent, false, 100 * SEC);
    return admission_limit(admission);
}

static void test_limit(void)
{
    g_assert_cmpint(limit_with((Budget){8, CORES, 8, 10 * HOST_BYTES}, 7, 0), ==, LIMIT_NONE);
    g_assert_cmpint(limit_with((Budget){8, CORES, 8, 10 * HOST_BYTES}, 8, 0), ==, LIMIT_LANES);
    g_assert_cmpint(limit_with((Budget){8, CORES, 8, 5 * HOST_BYTES}, 5, 0), ==, LIMIT_MEMORY);
    g_assert_cmpint(limit_with((Budget){8, CORES, 8}, CORES, 250), ==, LIMIT_OTHER_PROGRAMS);
}

static void test_host_of_discovery(void)
{
    g_auto(Simulation) run = {.lanes = LANES};
    Unit *unit = simulation_add(&run, 0, 1, SEC, true);
    unit->demand = (Demand){2, 4 * HOST_BYTES};
    g_autoptr(Admission) admission = admission_new((Budget){2, CORES, 2, 5 * HOST_BYTES});
    admission_add(admission, 0, unit, false);
    admission_observe(admission, 1, (LaneLoad){.resident_bytes = HOST_BYTES / 2}, TICK);
    g_assert_false(admission_wants_back(admission, 1));
    admission_observe(admission, 1, (LaneLoad){.resident_bytes = 2 * HOST_BYTES}, TICK);
    g_assert_true(admission_wants_back(admission, 1));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_data_func("/admission/cpu/first-run", NULL, test_cpu);
    g_test_add_data_func("/admission/cpu/history", "", test_cpu);
    g_test_add_data_func("/admission/memory/first-run", NULL, test_memory);
    g_test_add_data_func("/admission/memory/history", "", test_memory);
    g_test_add_func("/admission/failures-first", test_failures_first);
    g_test_add_func("/admission/limit", test_limit);
    g_test_add_func("/admission/host-of-discovery", test_host_of_discovery);
    return g_test_run();
}
