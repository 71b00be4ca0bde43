#include "diagnose/bisect.h"

#include "base/collections.h"

/* 5 of 5 against 0 of 7 is the least that reaches the first, and against 0 of 3 the second. */
#define SURE 0.002
#define LIKELY 0.02
/* Where chance is seen to play a part, many set-ups have had their try at a lucky streak. */
#define SURE_AMID_CHANCE 0.00001

enum {
    LEAST_HITS = 5,
    LEAST_NEW_CONTROLS = 2,
    MOST_RUNS = 40,
    UNSTEADY_TIMES = 3, /* for each question, when a set-up does not always hit */
    MOST_CULPRITS = 4,
    MOST_CUTS = 2,
    MOST_CONTROLS = 2,
};

/* A hit that is being followed. */
typedef struct {
    Bisection *bisection;
    Setup setup;
    int times;
} Candidate;

void bisection_clear(Bisection *bisection)
{
    g_clear_pointer(&bisection->found.others, g_ptr_array_unref);
    g_clear_pointer(&bisection->lead, g_free);
}

/* With hits in the place of failures. */
static Count as_hits(const Bisection *bisection, Count count)
{
    return bisection->seeks_pass ? (Count){count.passed, count.failed} : count;
}

static int hits(const Bisection *bisection, Count count)
{
    return as_hits(bisection, count).failed;
}

static double chance(const Bisection *bisection, Count with, Count without)
{
    return statistics_p_value(as_hits(bisection, with), as_hits(bisection, without));
}

static Setup setup_with(const Candidate *candidate, GPtrArray *others)
{
    Setup setup = candidate->setup;
    setup.others = others;
    return setup;
}

static GPtrArray *slice(const GPtrArray *tests, size_t from, size_t to, const GPtrArray *then)
{
    GPtrArray *part = g_ptr_array_new();
    for (size_t i = from; i < to; i++)
        g_ptr_array_add(part, tests->pdata[i]);
    if (then != NULL)
        g_ptr_array_extend(part, (GPtrArray *)then, NULL, NULL);
    return part;
}

/* The place of the suspect that turns a miss into a hit, among the first `high`. Without `known`,
 * only the part in question runs, which is quick but assumes that one test is enough. With it, all
 * before that part run too, and then the known culprits. */
static size_t bisect(const Candidate *candidate, size_t high, const GPtrArray *known)
{
    TrialLog *log = candidate->bisection->log;
    size_t low = 0;
    while (high - low > 1 && !log->is_over) {
        size_t lanes =
            log->is_serial || candidate->setup.kind == TRIAL_LANE ? 1 : log->runner.width;
        size_t cuts = MIN(MIN(lanes, MOST_CUTS), high - low - 1);
        size_t ends[MOST_CUTS + 2] = {low};
        Setup setups[MOST_CUTS] = {0};
        Count counts[MOST_CUTS] = {0};
        for (size_t i = 0; i <= cuts; i++)
            ends[i + 1] = low + (high - low) * (i + 1) / (cuts + 1);
        for (size_t i = 0; i < cuts; i++)
            setups[i] =
                setup_with(candidate, slice(candidate->setup.others, known != NULL ? 0 : ends[i],
                                            ends[i + 1], known));
        trial_log_run(log, setups, cuts, candidate->times, counts);
        size_t first = 0;
        while (first < cuts && hits(candidate->bisection, counts[first]) == 0)
            first++;
        low = ends[first];
        high = ends[first + 1];
        for (size_t i = 0; i < cuts; i++)
            g_ptr_array_unref(setups[i].others);
    }
    return low;
}

static bool suffices(const Candidate *candidate, GPtrArray *tests, Count *out_count)
{
    *out_count =
        trial_log_repeat(candidate->bisection->log, setup_with(candidate, tests), candidate->times);
    return hits(candidate->bisection, *out_count) > 0;
}

/* Where tests overlap, one may only shift the time at which another meets the target. So a conflict
 * is laid to a single test, or to none. */
static GPtrArray *single_out(const Candidate *candidate, const GPtrArray *tests, Count *out_count)
{
    Candidate patient = {candidate->bisection, candidate->setup, UNSTEADY_TIMES};
    for (size_t i = 0; i < tests->len; i++) {
        g_autoptr(GPtrArray) one = slice(tests, i, i + 1, NULL);
        if (suffices(&patient, one, out_count))
            return g_steal_pointer(&one);
    }
    return NULL;
}

/* NULL when no few tests hit. *out_count has the first trials of those that do. */
static GPtrArray *narrow(const Candidate *candidate, Count *out_count)
{
    const GPtrArray *suspects = candidate->setup.others;
    size_t place = bisect(candidate, suspects->len, NULL);
    g_autoptr(GPtrArray) known = slice(suspects, place, place + 1, NULL);
    if (suffices(candidate, known, out_count))
        return g_steal_pointer(&known);

    g_ptr_array_set_size(known, 0);
    for (place = suspects->len;
         place > 0 && known->len < MOST_CULPRITS && !candidate->bisection->log->is_over;) {
        place = bisect(candidate, place, known);
        g_ptr_array_insert(known, 0, suspects->pdata[place]);
        bool overlaps =
            candidate->setup.kind == TRIAL_THREADS || candidate->setup.kind == TRIAL_LANE;
        if (suffices(candidate, known, out_count))
            return overlaps && known->len > 1 ? single_out(candidate, known, out_count)
                                              : g_steal_pointer(&known);
    }
    return NULL;
}

/* Beside a lane the test runs many times, which gives a random failure as many chances. */
static Setup control_for(const TrialLog *log, const Setup *setup)
{
    if (setup->kind != TRIAL_LANE)
        return (Setup){TRIAL_ALONE};
    int most = 1;
    for (EACH(const Trial, trial, log->trials))
        if (setup->runs == 0 && trial->kind == TRIAL_LANE &&
            trial->others->len == setup->others->len)
            most = MAX(most, trial->runs_done);
    return (Setup){TRIAL_LANE, .runs = most};
}

static bool has_hit_without(const Bisection *bisection, const Setup *setup)
{
    const GPtrArray *trials = bisection->log->trials;
    for (EACH(const Trial, trial, trials)) {
        bool is_explained = setup->others->len > 0
                                ? g_ptr_array_find(trial->others, setup->others->pdata[0], NULL)
                                : trial->kind == setup->kind;
        if (!is_explained && (bisection->seeks_pass ? trial->passed : trial->failed))
            return true;
    }
    return false;
}

/* Only trials made after the suspects were chosen count for them. */
static bool confirm(Bisection *bisection, Setup setup, Count with)
{
    TrialLog *log = bisection->log;
    Count without = setup.kind == TRIAL_LANE ? (Count){0} : log->alone;
    int asked = count_runs(with), controls = 0;
    while (!log->is_over) {
        bool is_clear = hits(bisection, with) == asked && !has_hit_without(bisection, &setup);
        if (chance(bisection, with, without) <= (is_clear ? SURE : SURE_AMID_CHANCE) &&
            controls >= LEAST_NEW_CONTROLS && hits(bisection, with) >= LEAST_HITS) {
            bisection->with = with;
            bisection->without = without;
            return true;
        }
        if (asked >= MOST_RUNS || (asked >= 3 && hits(bisection, with) * 3 <= asked) ||
            (controls > 0 && chance(bisection, with, without) > 0.3))
            return false;
        bool lacks_controls = controls < LEAST_NEW_CONTROLS || count_runs(without) < asked + 2;
        if (asked >= LEAST_HITS && lacks_controls && controls < MOST_RUNS) {
            int times = MAX(asked + 2 - count_runs(without), LEAST_NEW_CONTROLS);
            Setup control = control_for(log, &setup);
            trial_log_run(log, &control, 1, times, &without);
            controls += times;
        } else {
            int times = setup.kind == TRIAL_STARVED ? MAX(LEAST_HITS - asked, 2) : 2;
            trial_log_run(log, &setup, 1, times, &with);
            asked += times;
        }
    }
    return false;
}

/* The place of a test without which the rest still hit, or -1. */
static int find_unrelated(const Candidate *candidate, const GPtrArray *tests)
{
    for (unsigned i = 0; tests->len > 1 && i < tests->len; i++) {
        g_autoptr(GPtrArray) rest = slice(tests, 0, tests->len, NULL);
        g_ptr_array_remove_index(rest, i);
        Count count = trial_log_repeat(candidate->bisection->log, setup_with(candidate, rest),
                                       3 * candidate->times);
        if (chance(candidate->bisection, candidate->bisection->with, count) > LIKELY)
            return (int)i;
    }
    return -1;
}

static bool has_class_of(const GPtrArray *tests, const Test *test)
{
    for (EACH(Test, each, tests))
        if (g_str_equal(each->class_name, test->class_name))
            return true;
    return false;
}

/* A second request to a host may be all that it takes, and then no test is to blame. */
static bool any_test_does(const Candidate *candidate, const GPtrArray *culprits)
{
    const GPtrArray *controls = candidate->bisection->controls;
    g_autoptr(GPtrArray) used = slice(culprits, 0, culprits->len, NULL);
    int found = 0;
    for (size_t i = 0; i < controls->len && found < MOST_CONTROLS; i++) {
        if (has_class_of(used, controls->pdata[i]))
            continue;
        g_autoptr(GPtrArray) control = slice(controls, i, i + 1, NULL);
        Count count;
        if (!suffices(candidate, control, &count))
            return false;
        g_ptr_array_add(used, controls->pdata[i]);
        found++;
    }
    return found == MOST_CONTROLS;
}

static const Trial *latest_hit(const Bisection *bisection, Setup setup)
{
    const Trial *latest = NULL;
    for (EACH(const Trial, trial, bisection->log->trials))
        if (setup_is_of(&setup, trial) && (bisection->seeks_pass ? trial->passed : trial->failed))
            latest = trial;
    return latest;
}

static bool confirm_cause(Candidate *candidate)
{
    Bisection *bisection = candidate->bisection;
    Count with = {0};
    g_autoptr(GPtrArray) culprits =
        candidate->setup.others == NULL ? g_ptr_array_new() : narrow(candidate, &with);
    if (culprits == NULL)
        return false;
    for (int unrelated = 0; unrelated >= 0; with = (Count){0}) {
        if (!confirm(bisection, setup_with(candidate, culprits), with))
            return false;
        if ((unrelated = find_unrelated(candidate, culprits)) >= 0)
            g_ptr_array_remove_index(culprits, unrelated);
    }
    const Trial *witness = latest_hit(bisection, setup_with(candidate, culprits));
    if (culprits->len > 0 && any_test_does(candidate, culprits))
        g_ptr_array_set_size(culprits, 0);
    if (bisection->log->is_over)
        return false;
    g_clear_pointer(&bisection->found.others, g_ptr_array_unref);
    bisection->witness = witness;
    bisection->found = setup_with(candidate, g_steal_pointer(&culprits));
    return true;
}

static bool follow(Bisection *bisection, Setup setup)
{
    Candidate candidate = {bisection, setup, 1};
    if (hits(bisection, trial_log_repeat(bisection->log, setup, 1)) == 0) {
        candidate.times = UNSTEADY_TIMES;
        if (hits(bisection, trial_log_repeat(bisection->log, setup, 2)) == 0)
            return false;
    }
    if (confirm_cause(&candidate))
        return true;
    /* Two hits in a row may have been luck, and a miss then sent the search astray. */
    if (candidate.times == 1 && setup.others != NULL &&
        hits(bisection, trial_log_repeat(bisection->log, setup, 3)) > 0) {
        candidate.times = UNSTEADY_TIMES;
        if (confirm_cause(&candidate))
            return true;
    }
    if (bisection->log->is_over && bisection->lead == NULL)
        bisection->lead = setup_describe(&setup);
    return false;
}

bool bisect_among(Bisection *bisection, const GArray *setups)
{
    TrialLog *log = bisection->log;
    for (size_t first = 0, count; first < setups->len && !log->is_over; first += count) {
        const Setup *batch = &g_array_index(setups, Setup, first);
        bool is_serial = log->is_serial || batch->kind == TRIAL_LANE;
        count = MIN(is_serial ? 1 : (size_t)log->runner.width, setups->len - first);
        g_autofree Count *counts = g_new0(Count, count);
        trial_log_run(log, batch, count, 1, counts);
        for (size_t i = 0; i < count; i++)
            if (hits(bisection, counts[i]) > 0 && follow(bisection, batch[i]))
                return true;
    }
    return false;
}

bool bisect_one(Bisection *bisection, Setup setup)
{
    return hits(bisection, trial_log_repeat(bisection->log, setup, 1)) > 0 &&
           follow(bisection, setup);
}
