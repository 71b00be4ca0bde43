#include "schedule/admission.h"

#include "base/collections.h"

#define MIB (INT64_C(1) << 20)
/* A lane, until one of its suite has finished a batch. */
#define GUESSED_BYTES (512 * MIB)
/* Less than this is not worth a new host. */
#define LEAST_RECLAIMED_BYTES (128 * MIB)
/* After this long, a measurement has replaced half of what was believed. */
#define HALF_LIFE_USEC 150000

enum {
    CORE = 100,
    COMPUTING = CORE / 2,
    LEAST_GUESS = CORE / 4,
    WAITING_START = CORE * 3 / 5,
};

/* What a suite's lanes have shown in this run. */
typedef struct {
    int threads;
    double cpu_percent;
    int64_t peak_bytes;
    int64_t grown_bytes, units; /* of its finished batches */
} SuiteLoad;

typedef struct {
    SuiteLoad *suite_load; /* of its batch, or its last one */
    bool is_busy, is_starting;
    double cpu_percent;
    int claimed_percent;
    int64_t resident_bytes;
    int64_t host_bytes;              /* before its host's first test */
    int64_t first_bytes, most_bytes; /* of this batch */
    int64_t peak_claim, sum_claim;   /* the largest peak, and what it holds if nothing is freed */
    int units;
} LaneState;

struct Admission {
    Budget budget;
    LaneState *states;
    GHashTable *suite_loads; /* by Suite */
    double outside_percent;
    bool lacks_memory;
};

Admission *admission_new(Budget budget)
{
    return NEW(Admission, budget, g_new0(LaneState, budget.lanes),
               g_hash_table_new_full(NULL, NULL, NULL, g_free));
}

void admission_free(Admission *admission)
{
    g_hash_table_unref(admission->suite_loads);
    g_free(admission->states);
    g_free(admission);
}

static SuiteLoad *suite_load_of(const Admission *admission, const Suite *suite)
{
    SuiteLoad *suite_load = g_hash_table_lookup(admission->suite_loads, suite);
    if (suite_load == NULL)
        g_hash_table_insert(admission->suite_loads, (Suite *)suite,
                            suite_load = NEW(SuiteLoad, 1, .cpu_percent = CORE));
    return suite_load;
}

void admission_set_threads(Admission *admission, const Suite *suite, int threads)
{
    suite_load_of(admission, suite)->threads = MAX(threads, 1);
}

static void blend(double *estimate, double measured, int64_t usec)
{
    *estimate += (measured - *estimate) * (double)usec / (double)(usec + HALF_LIFE_USEC);
}

void admission_observe(Admission *admission, int lane, LaneLoad load, int64_t usec)
{
    LaneState *state = &admission->states[lane];
    state->resident_bytes = load.resident_bytes;
    if (!state->is_busy)
        return;
    if (load.is_starting || state->first_bytes == 0)
        state->host_bytes = state->first_bytes = load.resident_bytes;
    if (!state->is_starting && !load.is_starting) {
        blend(&state->cpu_percent, load.cpu_percent, usec);
        blend(&state->suite_load->cpu_percent, load.cpu_percent, usec / 2);
    }
    state->is_starting = load.is_starting;
    state->most_bytes = MAX(state->most_bytes, load.resident_bytes);
    state->suite_load->peak_bytes = MAX(state->suite_load->peak_bytes, load.resident_bytes);
}

void admission_observe_machine(Admission *admission, int outside_percent, bool lacks_memory,
                               int64_t usec)
{
    blend(&admission->outside_percent, outside_percent, usec / 2);
    admission->lacks_memory = lacks_memory;
}

bool demand_computes(Demand demand)
{
    return demand.cpu_percent >= COMPUTING;
}

int admission_cpu_percent(const Admission *admission, const Suite *suite, Demand demand)
{
    return demand.cpu_percent > 0 ? demand.cpu_percent
                                  : (int)suite_load_of(admission, suite)->cpu_percent + 1;
}

static int64_t usual_growth(const SuiteLoad *suite_load)
{
    return suite_load->grown_bytes / MAX(suite_load->units, 1);
}

static int64_t usual_peak(const Admission *admission, const Suite *suite)
{
    const SuiteLoad *suite_load = suite_load_of(admission, suite);
    return MAX(suite_load->peak_bytes,
               suite_load->units == 0 ? MIN(GUESSED_BYTES, admission->budget.memory_bytes / 2) : 0);
}

/* The lane as it would be with the unit. */
static LaneState lane_state_with(const Admission *admission, int lane, const Unit *unit,
                                 bool is_warm)
{
    LaneState state = admission->states[lane];
    bool has_host = unit->suite->protocol != PROTOCOL_COMMAND;
    if (!state.is_busy) {
        int percent = admission_cpu_percent(admission, unit->suite, unit->demand);
        state = (LaneState){suite_load_of(admission, unit->suite),
                            true,
                            has_host && !is_warm,
                            unit->demand.cpu_percent > 0 ? percent : MAX(percent, LEAST_GUESS),
                            demand_computes(unit->demand) ? percent : 0,
                            state.resident_bytes,
                            state.host_bytes,
                            .first_bytes = is_warm ? state.resident_bytes : 0,
                            .sum_claim = is_warm ? state.resident_bytes : 0};
    }
    bool is_known = unit->expected_usec != UNKNOWN_USEC || unit->demand.peak_bytes > 0;
    int64_t peak =
        unit->demand.peak_bytes > 0 ? unit->demand.peak_bytes : usual_peak(admission, unit->suite);
    state.peak_claim = MAX(state.peak_claim, peak);
    int64_t growth = !has_host  ? 0
                     : is_known ? unit->demand.grown_bytes
                                : usual_growth(state.suite_load);
    state.sum_claim = state.units++ == 0 && !is_warm ? peak : state.sum_claim + growth;
    return state;
}

static int64_t bytes_of(const LaneState *state)
{
    return MAX(state->resident_bytes,
               state->is_busy ? MAX(state->peak_claim, state->sum_claim) : 0);
}

/* The other lanes. */
typedef struct {
    int busy, starting, threads;
    double cpu_percent; /* of those that are not starting */
    int64_t bytes;
} OtherLanes;

static OtherLanes other_lanes_of(const Admission *admission, int lane)
{
    OtherLanes others = {.cpu_percent = admission->outside_percent};
    for (int i = 0; i < admission->budget.lanes; i++) {
        const LaneState *state = &admission->states[i];
        if (i == lane)
            continue;
        others.bytes += bytes_of(state);
        if (!state->is_busy)
            continue;
        others.busy++;
        others.starting += state->is_starting;
        others.threads += state->suite_load->threads;
        others.cpu_percent +=
            state->is_starting ? 0 : MAX(state->cpu_percent, state->claimed_percent);
    }
    return others;
}

/* One lane a core may always work. Past that, half of what a unit takes has to be idle. */
static bool has_cpu_for(const Admission *admission, const OtherLanes *others,
                        const LaneState *state, Demand demand)
{
    Budget budget = admission->budget;
    double capacity = budget.cores * CORE;
    if (budget.threads == 0 || others->threads + state->suite_load->threads > budget.threads)
        return budget.threads == 0;
    if (others->busy < budget.cores)
        return true;
    if (admission->outside_percent > capacity / 2)
        return false;
    /* A unit that is known to wait costs only its host's start, which then overlaps all else. */
    if (demand.cpu_percent > 0 && !demand_computes(demand) &&
        (!state->is_starting || others->starting == 0))
        return true;
    double wanted = state->is_starting ? CORE : MIN(state->cpu_percent, CORE);
    /* A start is noticed to be over only at the next sample. Where tests wait, more starts than
     * cores keep the CPU in use meanwhile. */
    int start_percent = state->cpu_percent < COMPUTING ? WAITING_START : CORE;
    return others->cpu_percent + (wanted >= COMPUTING ? others->starting * start_percent : 0) +
               wanted / 2 <=
           capacity;
}

bool admission_admits(const Admission *admission, int lane, const Unit *unit, bool is_warm)
{
    Budget budget = admission->budget;
    const LaneState *now = &admission->states[lane];
    LaneState state = lane_state_with(admission, lane, unit, is_warm);
    if (now->is_busy && (budget.memory_bytes == 0 || bytes_of(&state) <= bytes_of(now)))
        return true;
    OtherLanes others = other_lanes_of(admission, lane);
    bool fits =
        budget.memory_bytes == 0 ||
        (others.bytes + bytes_of(&state) <= budget.memory_bytes && !admission->lacks_memory);
    if (now->is_busy)
        return fits &&
               bytes_of(&state) <=
                   MAX(budget.memory_bytes / MIN(budget.cores, budget.lanes), state.peak_claim);
    return others.busy == 0 || (fits && has_cpu_for(admission, &others, &state, unit->demand));
}

bool admission_may_start_host(const Admission *admission)
{
    return admission->budget.threads == 0 ||
           other_lanes_of(admission, -1).starting < admission->budget.cores;
}

bool admission_has_idle_cpu(const Admission *admission)
{
    OtherLanes all = other_lanes_of(admission, -1);
    return all.cpu_percent + all.starting * CORE + COMPUTING <= admission->budget.cores * CORE;
}

Limit admission_limit(const Admission *admission)
{
    Budget budget = admission->budget;
    OtherLanes all = other_lanes_of(admission, -1);
    if (all.busy == 0)
        return LIMIT_NONE;
    if (all.busy == budget.lanes ||
        (budget.threads > 0 && all.threads + all.threads / all.busy > budget.threads))
        return LIMIT_LANES;
    if (budget.threads > 0 && all.busy >= budget.cores &&
        admission->outside_percent > budget.cores * COMPUTING)
        return LIMIT_OTHER_PROGRAMS;
    bool is_full =
        all.bytes + all.bytes / all.busy > budget.memory_bytes || admission->lacks_memory;
    return budget.memory_bytes > 0 && is_full ? LIMIT_MEMORY : LIMIT_NONE;
}

void admission_add(Admission *admission, int lane, const Unit *unit, bool is_warm)
{
    admission->states[lane] = lane_state_with(admission, lane, unit, is_warm);
}

void admission_release(Admission *admission, int lane)
{
    LaneState *state = &admission->states[lane];
    state->is_busy = false;
    state->suite_load->units += state->units;
    state->suite_load->grown_bytes += MAX(state->most_bytes - state->first_bytes, 0);
}

bool admission_wants_back(const Admission *admission, int lane)
{
    Budget budget = admission->budget;
    const LaneState *state = &admission->states[lane];
    if (budget.memory_bytes == 0 || state->is_busy)
        return false;
    /* A lane that has had no batch may hold the host of a discovery. */
    bool has_worked = state->suite_load != NULL;
    int64_t next = state->resident_bytes + (has_worked ? usual_growth(state->suite_load) : 0);
    bool is_bloated = has_worked &&
                      state->resident_bytes - state->host_bytes >= LEAST_RECLAIMED_BYTES &&
                      next > budget.memory_bytes / MIN(budget.cores, budget.lanes);
    OtherLanes others = other_lanes_of(admission, lane);
    return is_bloated || (others.busy > 0 &&
                          (admission->lacks_memory || others.bytes + next > budget.memory_bytes));
}

int admission_width(const Admission *admission, const Suite *suite, int cpu_percent)
{
    Budget budget = admission->budget;
    const SuiteLoad *suite_load = suite_load_of(admission, suite);
    int64_t width = budget.lanes;
    if (budget.threads > 0) {
        int by_cpu = MAX(budget.cores * CORE / MAX(cpu_percent, 1), budget.cores);
        width = MIN(MIN(width, by_cpu), budget.threads / suite_load->threads);
    }
    if (budget.memory_bytes > 0 && suite_load->peak_bytes > 0)
        width = MIN(width, budget.memory_bytes / suite_load->peak_bytes);
    return (int)MAX(width, 1);
}

/* A host goes on compiling for about as long again as it took to start. */
int64_t admission_start_gap(const Admission *admission, int64_t host_usec, int64_t busy)
{
    return admission->budget.threads > 0 && busy >= admission->budget.cores
               ? 2 * host_usec / admission->budget.cores
               : 0;
}
