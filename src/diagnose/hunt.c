#include "diagnose/hunt.h"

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
    MOST_DECOYS = 2,
};

/* A hit that is being followed. */
typedef struct {
    Hunt *hunt;
    Setup setup;
    int times;
} Trail;

void hunt_clear(Hunt *hunt)
{
    g_clear_pointer(&hunt->found.others, g_ptr_array_unref);
    g_clear_pointer(&hunt->lead, g_free);
}

/* With hits in the place of failures. */
static Count as_hits(const Hunt *hunt, Count count)
{
    return hunt->seeks_pass ? (Count){count.passed, count.failed} : count;
}

static int hits(const Hunt *hunt, Count count)
{
    return as_hits(hunt, count).failed;
}

static double chance(const Hunt *hunt, Count with, Count without)
{
    return odds_of_chance(as_hits(hunt, with), as_hits(hunt, without));
}

static Setup setup_with(const Trail *trail, GPtrArray *others)
{
    Setup setup = trail->setup;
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
static size_t bisect(const Trail *trail, size_t high, const GPtrArray *known)
{
    Series *series = trail->hunt->series;
    size_t low = 0;
    while (high - low > 1 && !series->is_over) {
        size_t lanes =
            series->is_serial || trail->setup.kind == TRIAL_LANE ? 1 : series->apparatus.width;
        size_t cuts = MIN(MIN(lanes, MOST_CUTS), high - low - 1);
        size_t ends[MOST_CUTS + 2] = {low};
        Setup setups[MOST_CUTS] = {0};
        Count counts[MOST_CUTS] = {0};
        for (size_t i = 0; i <= cuts; i++)
            ends[i + 1] = low + (high - low) * (i + 1) / (cuts + 1);
        for (size_t i = 0; i < cuts; i++)
            setups[i] = setup_with(
                trail, slice(trail->setup.others, known != NULL ? 0 : ends[i], ends[i + 1], known));
        series_run(series, setups, cuts, trail->times, counts);
        size_t first = 0;
        while (first < cuts && hits(trail->hunt, counts[first]) == 0)
            first++;
        low = ends[first];
        high = ends[first + 1];
        for (size_t i = 0; i < cuts; i++)
            g_ptr_array_unref(setups[i].others);
    }
    return low;
}

static bool suffices(const Trail *trail, GPtrArray *tests, Count *out_count)
{
    *out_count = series_repeat(trail->hunt->series, setup_with(trail, tests), trail->times);
    return hits(trail->hunt, *out_count) > 0;
}

/* Where tests overlap, one may only shift the time at which another meets the target. So a conflict
 * is laid to a single test, or to none. */
static GPtrArray *single_out(const Trail *trail, const GPtrArray *tests, Count *out_count)
{
    Trail patient = {trail->hunt, trail->setup, UNSTEADY_TIMES};
    for (size_t i = 0; i < tests->len; i++) {
        g_autoptr(GPtrArray) one = slice(tests, i, i + 1, NULL);
        if (suffices(&patient, one, out_count))
            return g_steal_pointer(&one);
    }
    return NULL;
}

/* NULL when no few tests hit. *out_count has the first trials of those that do. */
static GPtrArray *narrow(const Trail *trail, Count *out_count)
{
    const GPtrArray *suspects = trail->setup.others;
    size_t place = bisect(trail, suspects->len, NULL);
    g_autoptr(GPtrArray) known = slice(suspects, place, place + 1, NULL);
    if (suffices(trail, known, out_count))
        return g_steal_pointer(&known);

    g_ptr_array_set_size(known, 0);
    for (place = suspects->len;
         place > 0 && known->len < MOST_CULPRITS && !trail->hunt->series->is_over;) {
        place = bisect(trail, place, known);
        g_ptr_array_insert(known, 0, suspects->pdata[place]);
        bool overlaps = trail->setup.kind == TRIAL_THREADS || trail->setup.kind == TRIAL_LANE;
        if (suffices(trail, known, out_count))
            return overlaps && known->len > 1 ? single_out(trail, known, out_count)
                                              : g_steal_pointer(&known);
    }
    return NULL;
}

/* Beside a lane the test runs many times, which gives a random failure as many chances. */
static Setup control_for(const Series *series, const Setup *setup)
{
    if (setup->kind != TRIAL_LANE)
        return (Setup){TRIAL_ALONE};
    int most = 1;
    for (size_t i = 0; setup->runs == 0 && i < series->trials->len; i++) {
        const Trial *trial = series->trials->pdata[i];
        if (trial->kind == TRIAL_LANE && trial->others->len == setup->others->len)
            most = MAX(most, trial->runs_done + trial->failed);
    }
    return (Setup){TRIAL_LANE, .runs = most};
}

static bool has_hit_without(const Hunt *hunt, const Setup *setup)
{
    const GPtrArray *trials = hunt->series->trials;
    for (size_t i = 0; i < trials->len; i++) {
        const Trial *trial = trials->pdata[i];
        bool is_explained = setup->others->len > 0
                                ? g_ptr_array_find(trial->others, setup->others->pdata[0], NULL)
                                : trial->kind == setup->kind;
        if (!is_explained && (hunt->seeks_pass ? trial->passed : trial->failed))
            return true;
    }
    return false;
}

/* Only trials made after the suspects were chosen count for them. */
static bool confirm(Hunt *hunt, Setup setup, Count with)
{
    Series *series = hunt->series;
    Count without = setup.kind == TRIAL_LANE ? (Count){0} : series->alone;
    int asked = count_runs(with), controls = 0;
    while (!series->is_over) {
        bool is_clear = hits(hunt, with) == asked && !has_hit_without(hunt, &setup);
        if (chance(hunt, with, without) <= (is_clear ? SURE : SURE_AMID_CHANCE) &&
            controls >= LEAST_NEW_CONTROLS && hits(hunt, with) >= LEAST_HITS) {
            hunt->with = with;
            hunt->without = without;
            return true;
        }
        if (asked >= MOST_RUNS || (asked >= 3 && hits(hunt, with) * 3 <= asked) ||
            (controls > 0 && chance(hunt, with, without) > 0.3))
            return false;
        bool lacks_controls = controls < LEAST_NEW_CONTROLS || count_runs(without) < asked + 2;
        if (asked >= LEAST_HITS && lacks_controls && controls < MOST_RUNS) {
            int times = MAX(asked + 2 - count_runs(without), LEAST_NEW_CONTROLS);
            Setup control = control_for(series, &setup);
            series_run(series, &control, 1, times, &without);
            controls += times;
        } else {
            int times = setup.kind == TRIAL_STARVED ? MAX(LEAST_HITS - asked, 2) : 2;
            series_run(series, &setup, 1, times, &with);
            asked += times;
        }
    }
    return false;
}

/* The place of a test without which the rest still hit, or -1. */
static int find_bystander(const Trail *trail, const GPtrArray *tests)
{
    for (unsigned i = 0; tests->len > 1 && i < tests->len; i++) {
        g_autoptr(GPtrArray) rest = slice(tests, 0, tests->len, NULL);
        g_ptr_array_remove_index(rest, i);
        Count count = series_repeat(trail->hunt->series, setup_with(trail, rest), 3 * trail->times);
        if (chance(trail->hunt, trail->hunt->with, count) > LIKELY)
            return (int)i;
    }
    return -1;
}

static bool has_class_of(const GPtrArray *tests, const Test *test)
{
    for (size_t i = 0; i < tests->len; i++)
        if (g_str_equal(((Test *)tests->pdata[i])->class_name, test->class_name))
            return true;
    return false;
}

/* A second request to a host may be all that it takes, and then no test is to blame. */
static bool any_test_does(const Trail *trail, const GPtrArray *culprits)
{
    const GPtrArray *decoys = trail->hunt->decoys;
    g_autoptr(GPtrArray) used = slice(culprits, 0, culprits->len, NULL);
    int found = 0;
    for (size_t i = 0; i < decoys->len && found < MOST_DECOYS; i++) {
        if (has_class_of(used, decoys->pdata[i]))
            continue;
        g_autoptr(GPtrArray) decoy = slice(decoys, i, i + 1, NULL);
        Count count;
        if (!suffices(trail, decoy, &count))
            return false;
        g_ptr_array_add(used, decoys->pdata[i]);
        found++;
    }
    return found == MOST_DECOYS;
}

static bool convict(Trail *trail)
{
    Hunt *hunt = trail->hunt;
    Count with = {0};
    g_autoptr(GPtrArray) culprits =
        trail->setup.others == NULL ? g_ptr_array_new() : narrow(trail, &with);
    if (culprits == NULL)
        return false;
    for (int bystander = 0; bystander >= 0; with = (Count){0}) {
        if (!confirm(hunt, setup_with(trail, culprits), with))
            return false;
        if ((bystander = find_bystander(trail, culprits)) >= 0)
            g_ptr_array_remove_index(culprits, bystander);
    }
    if (culprits->len > 0 && any_test_does(trail, culprits))
        g_ptr_array_set_size(culprits, 0);
    if (hunt->series->is_over)
        return false;
    g_clear_pointer(&hunt->found.others, g_ptr_array_unref);
    hunt->found = setup_with(trail, g_steal_pointer(&culprits));
    return true;
}

static bool follow(Hunt *hunt, Setup setup)
{
    Trail trail = {hunt, setup, 1};
    if (hits(hunt, series_repeat(hunt->series, setup, 1)) == 0) {
        trail.times = UNSTEADY_TIMES;
        if (hits(hunt, series_repeat(hunt->series, setup, 2)) == 0)
            return false;
    }
    if (convict(&trail))
        return true;
    /* Two hits in a row may have been luck, and a miss then sent the search astray. */
    if (trail.times == 1 && setup.others != NULL &&
        hits(hunt, series_repeat(hunt->series, setup, 3)) > 0) {
        trail.times = UNSTEADY_TIMES;
        if (convict(&trail))
            return true;
    }
    if (hunt->series->is_over && hunt->lead == NULL)
        hunt->lead = setup_describe(&setup);
    return false;
}

bool hunt_among(Hunt *hunt, const GArray *setups)
{
    Series *series = hunt->series;
    for (size_t first = 0, count; first < setups->len && !series->is_over; first += count) {
        const Setup *batch = &g_array_index(setups, Setup, first);
        bool is_serial = series->is_serial || batch->kind == TRIAL_LANE;
        count = MIN(is_serial ? 1 : (size_t)series->apparatus.width, setups->len - first);
        g_autofree Count *counts = g_new0(Count, count);
        series_run(series, batch, count, 1, counts);
        for (size_t i = 0; i < count; i++)
            if (hits(hunt, counts[i]) > 0 && follow(hunt, batch[i]))
                return true;
    }
    return false;
}

bool hunt_one(Hunt *hunt, Setup setup)
{
    return hits(hunt, series_repeat(hunt->series, setup, 1)) > 0 && follow(hunt, setup);
}
