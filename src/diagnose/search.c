#include "diagnose/search.h"

#define USUAL_PAUSE_USEC (1100 * G_TIME_SPAN_MILLISECOND)
#define LONGEST_PAUSE_USEC (12 * G_TIME_SPAN_SECOND)
/* Provoking ends here, so that there is time to measure a rate. */
#define RESERVE 0.35

enum {
    FIRST_RUNS = 4,
    BROKEN_RUNS = 10,
    RATE_RUNS = 40,
    MOST_RUNS = 300, /* rule out 1% */
    HALVES = 12,     /* one in four has a polluter and lacks the test that undoes its work */
    HELPING_HALVES = 4,
    REPEATS = 6,
};

const char *const cause_names[] = {"broken",    "polluted", "dependent",    "conflict", "load",
                                   "isolation", "random",   "unreproduced", NULL};

typedef struct {
    Series *series;
    const Suspects *suspects;
    Finding finding;
    GRand *random;
    bool has_starved;
    bool has_sought_helpers; /* among all the suspects */
    int lane_runs;           /* as Setup.runs; -1 until known */
} Search;

int64_t search_deadline_behind(int64_t failure_usec)
{
    static const int steps[] = {10, 15, 20, 25, 30, 50, 60};
    for (int64_t scale = 10 * G_TIME_SPAN_MILLISECOND; scale <= 10 * G_TIME_SPAN_SECOND;
         scale *= 10) {
        for (size_t i = 0; i < G_N_ELEMENTS(steps); i++) {
            int64_t round = steps[i] * scale;
            if (failure_usec >= round && failure_usec <= round + round / 20)
                return round;
        }
    }
    return 0;
}

int64_t search_pause(int64_t failure_usec)
{
    return CLAMP(failure_usec * 11 / 10, USUAL_PAUSE_USEC, LONGEST_PAUSE_USEC);
}

static bool conclude(Search *search, bool is_found, Cause cause)
{
    search->finding.cause = is_found ? cause : search->finding.cause;
    return is_found;
}

static bool is_mixed(Count count)
{
    return count.failed > 0 && count.passed > 0;
}

static bool may_provoke(Search *search)
{
    const Series *series = search->series;
    bool has_time = !series->is_over && series->apparatus.left(series->apparatus.data) > RESERVE;
    search->finding.is_cut_short |= !has_time;
    return has_time && !is_mixed(series->alone);
}

/* As hunt_among, but only while provoking is worth its time. */
static bool provoke(Search *search, const GArray *setups)
{
    size_t width = search->series->apparatus.width;
    for (size_t i = 0; i < setups->len && may_provoke(search); i += width)
        if (hunt_among(&search->finding.hunt, &(GArray){(char *)&g_array_index(setups, Setup, i),
                                                        MIN(width, setups->len - i)}))
            return true;
    return false;
}

static void run_alone_until(Series *series, int runs)
{
    for (int asked = count_runs(series->alone); asked < runs && !series->is_over;) {
        int times = MIN(4 * series->apparatus.width, runs - asked);
        series_repeat(series, (Setup){TRIAL_ALONE}, times);
        asked += times;
    }
}

/* Copies of a test may collide outside their lanes, or starve each other. */
static void take_baseline(Series *series)
{
    series->is_serial = true;
    Count first = series_repeat(series, (Setup){TRIAL_ALONE}, 1);
    if (count_runs(first) == 0)
        return;
    series->is_serial = ((Trial *)series->trials->pdata[0])->servers->len > 0;
    run_alone_until(series, FIRST_RUNS);
    if (series->is_serial || first.failed > 0 || series->alone.failed == 0)
        return;
    series->is_serial = true;
    Count sole = series_repeat(series, (Setup){TRIAL_ALONE}, FIRST_RUNS + 1);
    series->is_serial = sole.failed == 0;
    if (series->is_serial && !series->is_over) {
        series->other.failed += series->alone.failed;
        series->alone = (Count){0, sole.passed + first.passed};
    }
}

static bool try_load(Search *search)
{
    if (search->has_starved)
        return false;
    search->has_starved = true;
    int64_t pause = search_pause(search->suspects->failure_usec);
    return conclude(search,
                    hunt_one(&search->finding.hunt, (Setup){TRIAL_STARVED, .pause_usec = pause}),
                    CAUSE_LOAD);
}

static bool try_earlier_tests(Search *search)
{
    const Suspects *suspects = search->suspects;
    g_autoptr(GArray) setups = setups_new();
    setups_add_likeliest(setups, suspects, TRIAL_AFTER, suspects->in_lane);
    setups_add_all(setups, suspects, TRIAL_AFTER, suspects->in_lane);
    setups_add_all(setups, suspects, TRIAL_WITH, suspects->in_request);
    return hunt_among(&search->finding.hunt, setups);
}

static bool try_any_order(Search *search)
{
    const Suspects *suspects = search->suspects;
    g_autoptr(GPtrArray) class = suspects_near(suspects, true);
    g_autoptr(GArray) setups = setups_new();
    setups_add_likeliest(setups, suspects, TRIAL_AFTER, suspects->all);
    setups_add_all(setups, suspects, TRIAL_AFTER, suspects->all);
    /* A class's fixture lasts for one request. */
    setups_add_all(setups, suspects, TRIAL_WITH, class);
    return provoke(search, setups);
}

static bool try_halves(Search *search, int count)
{
    const Suspects *suspects = search->suspects;
    g_autoptr(GArray) setups = setups_new();
    for (int i = 0; i < count && suspects->all->len > 1; i++)
        setups_add_half(setups, suspects,
                        i % 2 == 0 && suspects->in_lane->len > 1 ? suspects->in_lane
                                                                 : suspects->all,
                        search->random);
    return provoke(search, setups);
}

/* A neighbour may only have been first, or have taken the CPU. */
static bool settle_conflict(Search *search)
{
    Hunt *hunt = &search->finding.hunt;
    g_autoptr(GPtrArray) culprits = g_ptr_array_ref(hunt->found.others);
    Hunt conflict = *hunt;
    const Trial *hit = series_latest(search->series, hunt->found.kind, true);
    if (hunt->found.kind == TRIAL_THREADS && culprits->len > 0 &&
        conclude(search, hunt_one(hunt, (Setup){TRIAL_AFTER, culprits}), CAUSE_POLLUTED))
        return true;
    if ((hit->servers->len == 0 || culprits->len == 0) && try_load(search))
        return true;
    hunt->with = conflict.with;
    hunt->without = conflict.without;
    return conclude(search, true, CAUSE_CONFLICT);
}

static bool try_neighbours(Search *search, TrialKind kind, const GPtrArray *tests, bool were_seen)
{
    g_autoptr(GArray) setups = setups_new();
    if (kind == TRIAL_THREADS && !were_seen)
        setups_add_likeliest(setups, search->suspects, kind, tests);
    setups_add_all(setups, search->suspects, kind, tests);
    if (setups->len == 0 || (!were_seen && !may_provoke(search)))
        return false;
    /* A test that cannot run twice in a lane gets one chance to meet its neighbour. */
    if (kind == TRIAL_LANE && search->lane_runs < 0)
        search->lane_runs =
            series_repeat(search->series, (Setup){TRIAL_LANE, .runs = REPEATS}, 1).failed;
    for (size_t i = 0; kind == TRIAL_LANE && i < setups->len; i++)
        g_array_index(setups, Setup, i).runs = search->lane_runs;
    return (were_seen ? hunt_among(&search->finding.hunt, setups) : provoke(search, setups)) &&
           settle_conflict(search);
}

static bool explain_failure(Search *search)
{
    const Suspects *suspects = search->suspects;
    bool has_threads = suspects->target->suite->protocol != PROTOCOL_COMMAND;
    return conclude(search, try_earlier_tests(search), CAUSE_POLLUTED) ||
           (search_deadline_behind(suspects->failure_usec) > 0 && try_load(search)) ||
           try_neighbours(search, TRIAL_THREADS, suspects->in_threads, true) ||
           try_neighbours(search, TRIAL_LANE, suspects->in_lanes, true) ||
           conclude(search, try_any_order(search), CAUSE_POLLUTED) || try_load(search) ||
           (has_threads && try_neighbours(search, TRIAL_THREADS, suspects->all, false)) ||
           try_neighbours(search, TRIAL_LANE, suspects->all, false) ||
           conclude(search, try_halves(search, HALVES), CAUSE_POLLUTED);
}

static bool explain_lone_failure(Search *search, bool may_go_outside)
{
    Hunt *hunt = &search->finding.hunt;
    hunt->seeks_pass = true;
    if (conclude(search, may_go_outside && hunt_one(hunt, (Setup){TRIAL_OUTSIDE}),
                 CAUSE_ISOLATION) ||
        conclude(search, try_any_order(search), CAUSE_DEPENDENT))
        return true;
    search->has_sought_helpers = !search->finding.is_cut_short && !search->series->is_over;
    return conclude(search, try_halves(search, HELPING_HALVES), CAUSE_DEPENDENT);
}

static Cause measure_rate(Search *search)
{
    Series *series = search->series;
    if (series->alone.passed == 0)
        run_alone_until(series, series->other.passed > 0 ? RATE_RUNS : BROKEN_RUNS);
    for (int runs = count_runs(series->alone);
         series->alone.failed == 0 && runs < MOST_RUNS && !series->is_over;)
        run_alone_until(series, runs = MIN(runs + 4 * series->apparatus.width, MOST_RUNS));
    if (is_mixed(series->alone)) {
        run_alone_until(series, RATE_RUNS);
        return CAUSE_RANDOM;
    }
    if (search->finding.hunt.lead != NULL || count_runs(series->alone) < FIRST_RUNS)
        return CAUSE_UNKNOWN;
    return series->alone.failed == 0    ? CAUSE_UNREPRODUCED
           : search->has_sought_helpers ? CAUSE_BROKEN
                                        : CAUSE_UNKNOWN;
}

Finding search_cause(Series *series, const Suspects *suspects, bool may_go_outside, uint32_t seed)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    g_autoptr(GPtrArray) decoys = suspects_near(suspects, false);
    Search search = {
        series, suspects, {CAUSE_UNKNOWN, {series, .decoys = decoys}}, random, .lane_runs = -1};
    take_baseline(series);
    if (count_runs(series->alone) > 0 &&
        !(series->alone.passed == 0 ? explain_lone_failure(&search, may_go_outside)
                                    : explain_failure(&search)))
        search.finding.cause = measure_rate(&search);
    search.finding.hunt.decoys = NULL;
    return search.finding;
}
