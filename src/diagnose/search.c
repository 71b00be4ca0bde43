#include "diagnose/search.h"

#include "base/collections.h"

#define USUAL_PAUSE_USEC (1100 * G_TIME_SPAN_MILLISECOND)
#define LONGEST_PAUSE_USEC (12 * G_TIME_SPAN_SECOND)
/* Provoking ends here, so that there is time to measure a rate. */
#define RESERVE 0.35
/* A test that has always failed needs only a few more runs. */
#define FAILING_RESERVE 0.1
#define SLOW_TEST_USEC G_TIME_SPAN_SECOND

enum {
    FIRST_RUNS = 4,
    BROKEN_RUNS = 10,
    RATE_RUNS = 40,
    MOST_RUNS = 300, /* rule out 1% */
    HALVES = 12,     /* one in four has a polluter and lacks the test that undoes its work */
    HELPING_HALVES = 4,
    REPEATS = 6,
    SLOW_REPEATS = 2,
};

const char *const cause_names[] = {"broken",    "polluted", "dependent",    "conflict", "load",
                                   "isolation", "random",   "unreproduced", NULL};

typedef struct {
    TrialLog *log;
    const Suspects *suspects;
    Finding finding;
    GRand *random;
    bool has_starved;
    int lane_runs; /* as Setup.runs; -1 until known */
} Search;

void finding_clear(Finding *finding)
{
    bisection_clear(&finding->bisection);
    g_clear_pointer(&finding->contended, g_array_unref);
}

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
    const TrialLog *log = search->log;
    double reserve = log->alone.passed > 0 ? RESERVE : FAILING_RESERVE;
    bool has_time = !log->is_over && log->runner.left(log->runner.data) > reserve;
    search->finding.is_cut_short |= !has_time;
    return has_time && !is_mixed(log->alone);
}

/* As bisect_among, but only while provoking is worth its time. */
static bool provoke(Search *search, const GArray *setups)
{
    size_t width = search->log->runner.width;
    for (size_t i = 0; i < setups->len && may_provoke(search); i += width)
        if (bisect_among(
                &search->finding.bisection,
                &(GArray){(char *)&g_array_index(setups, Setup, i), MIN(width, setups->len - i)}))
            return true;
    return false;
}

static void run_alone_until(TrialLog *log, int runs)
{
    for (int asked = count_runs(log->alone); asked < runs && !log->is_over;) {
        int times = MIN(4 * log->runner.width, runs - asked);
        trial_log_repeat(log, (Setup){TRIAL_ALONE}, times);
        asked += times;
    }
}

/* Copies of a test may collide outside their lanes, or starve each other. */
static void take_baseline(TrialLog *log)
{
    log->is_serial = true;
    Count first = trial_log_repeat(log, (Setup){TRIAL_ALONE}, 1);
    if (count_runs(first) == 0)
        return;
    log->is_serial = footprint_changes_outside(((Trial *)log->trials->pdata[0])->own, true);
    run_alone_until(log, FIRST_RUNS);
    if (log->is_serial || first.failed > 0 || log->alone.failed == 0)
        return;
    Count copies = {log->alone.failed, log->alone.passed - first.passed};
    log->is_serial = true;
    Count sole = trial_log_repeat(log, (Setup){TRIAL_ALONE}, FIRST_RUNS + 1);
    log->is_serial = sole.failed == 0;
    if (log->is_serial)
        trial_log_set_apart(log, copies);
}

static bool try_load(Search *search)
{
    if (search->has_starved)
        return false;
    search->has_starved = true;
    int64_t pause = search_pause(search->suspects->failure_usec);
    return conclude(
        search, bisect_one(&search->finding.bisection, (Setup){TRIAL_STARVED, .pause_usec = pause}),
        CAUSE_LOAD);
}

static bool try_earlier_tests(Search *search)
{
    const Suspects *suspects = search->suspects;
    g_autoptr(GArray) setups = setups_new();
    setups_add_likeliest(setups, suspects, TRIAL_AFTER, suspects->in_lane);
    setups_add_all(setups, suspects, TRIAL_AFTER, suspects->in_lane);
    setups_add_all(setups, suspects, TRIAL_WITH, suspects->in_request);
    return bisect_among(&search->finding.bisection, setups);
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

/* lanes sees what a host uses, and not which of its threads does. So two tests that fight in one
 * host are looked at in two. */
static GArray *find_contended(Search *search)
{
    TrialLog *log = search->log;
    const Trial *hit = search->finding.bisection.witness;
    if (hit->kind == TRIAL_LANE)
        return contention_find(hit, hit->message, false);
    trial_log_repeat(log, (Setup){TRIAL_LANE, hit->others}, 1);
    return contention_find(log->trials->pdata[log->trials->len - 1], hit->message, true);
}

static bool explains_conflict(const GArray *contended)
{
    for (EACH_AT(const Contended, one, contended))
        if (one->is_mentioned || one->thing->kind == THING_SERVER)
            return true;
    return false;
}

/* The search has ended before it could tell a conflict from its look-alikes. */
static bool keep_as_lead(Bisection *bisection)
{
    g_free(bisection->lead);
    bisection->lead = setup_describe(&(Setup){bisection->found.kind, bisection->witness->others});
    g_clear_pointer(&bisection->found.others, g_ptr_array_unref);
    bisection->found = (Setup){0};
    bisection->witness = NULL;
    return false;
}

/* A neighbour may only have been first, or have taken the CPU. */
static bool settle_conflict(Search *search)
{
    Bisection *bisection = &search->finding.bisection;
    g_autoptr(GPtrArray) culprits = g_ptr_array_ref(bisection->found.others);
    Bisection conflict = *bisection;
    if (bisection->found.kind == TRIAL_THREADS && culprits->len > 0 &&
        conclude(search, bisect_one(bisection, (Setup){TRIAL_AFTER, culprits}), CAUSE_POLLUTED))
        return true;
    if (search->log->is_over)
        return keep_as_lead(bisection);
    g_autoptr(GArray) contended = find_contended(search);
    bool may_be_load =
        !search->has_starved && (culprits->len == 0 || !explains_conflict(contended));
    if (may_be_load && try_load(search))
        return true;
    if (may_be_load && search->log->is_over)
        return keep_as_lead(bisection);
    bisection->with = conflict.with;
    bisection->without = conflict.without;
    search->finding.contended = g_steal_pointer(&contended);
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
    if (kind == TRIAL_LANE && search->lane_runs < 0) {
        bool is_slow = ((Trial *)search->log->trials->pdata[0])->duration_usec >= SLOW_TEST_USEC;
        Setup again = {TRIAL_LANE, .runs = is_slow ? SLOW_REPEATS : REPEATS};
        search->lane_runs = trial_log_repeat(search->log, again, 1).failed;
    }
    for (size_t i = 0; kind == TRIAL_LANE && i < setups->len; i++)
        g_array_index(setups, Setup, i).runs = search->lane_runs;
    return (were_seen ? bisect_among(&search->finding.bisection, setups)
                      : provoke(search, setups)) &&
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
    Bisection *bisection = &search->finding.bisection;
    bisection->seeks_pass = true;
    return conclude(search, may_go_outside && bisect_one(bisection, (Setup){TRIAL_OUTSIDE}),
                    CAUSE_ISOLATION) ||
           conclude(search, try_any_order(search), CAUSE_DEPENDENT) ||
           conclude(search, try_halves(search, HELPING_HALVES), CAUSE_DEPENDENT);
}

static Cause measure_rate(Search *search)
{
    TrialLog *log = search->log;
    search->finding.is_cut_short |= log->is_over;
    if (log->alone.passed == 0)
        run_alone_until(log, log->other.passed > 0 ? RATE_RUNS : BROKEN_RUNS);
    for (int runs = count_runs(log->alone);
         log->alone.failed == 0 && runs < MOST_RUNS && !log->is_over;)
        run_alone_until(log, runs = MIN(runs + 4 * log->runner.width, MOST_RUNS));
    if (is_mixed(log->alone)) {
        run_alone_until(log, RATE_RUNS);
        return CAUSE_RANDOM;
    }
    if (search->finding.bisection.lead != NULL || count_runs(log->alone) < FIRST_RUNS)
        return CAUSE_UNKNOWN;
    if (log->alone.failed == 0)
        return CAUSE_UNREPRODUCED;
    return log->is_over || search->finding.is_cut_short ? CAUSE_UNKNOWN : CAUSE_BROKEN;
}

Finding search_cause(TrialLog *log, const Suspects *suspects, bool may_go_outside, uint32_t seed)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    g_autoptr(GPtrArray) controls = suspects_near(suspects, false);
    Search search = {
        log, suspects, {CAUSE_UNKNOWN, {log, .controls = controls}}, random, .lane_runs = -1};
    take_baseline(log);
    if (count_runs(log->alone) > 0 &&
        !(log->alone.passed == 0 ? explain_lone_failure(&search, may_go_outside)
                                 : explain_failure(&search)))
        search.finding.cause = measure_rate(&search);
    search.finding.is_unfinished =
        search.finding.cause >= CAUSE_UNREPRODUCED && (log->is_over || search.finding.is_cut_short);
    search.finding.bisection.controls = NULL;
    return search.finding;
}
