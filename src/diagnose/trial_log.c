#include "diagnose/trial_log.h"

#include "base/collections.h"

#include <string.h>

static void tried_free(void *data)
{
    g_free(((Tried *)data)->setup);
    g_free(data);
}

TrialLog trial_log_new(TrialRunner runner)
{
    return (TrialLog){runner, .tried = g_ptr_array_new_with_free_func(tried_free),
                      .trials = g_ptr_array_new_with_free_func((GDestroyNotify)trial_free)};
}

void trial_log_clear(TrialLog *log)
{
    g_ptr_array_unref(log->tried);
    g_ptr_array_unref(log->trials);
}

bool setup_is_of(const Setup *setup, const Trial *trial)
{
    size_t count = setup->others != NULL ? setup->others->len : 0;
    return trial->kind == setup->kind && trial->others->len == count &&
           (count == 0 ||
            memcmp(trial->others->pdata, setup->others->pdata, count * sizeof(void *)) == 0);
}

char *setup_describe(const Setup *setup)
{
    unsigned count = setup->others != NULL ? setup->others->len : 0;
    g_autofree char *who = count == 1 ? g_strdup(((Test *)setup->others->pdata[0])->name)
                                      : g_strdup_printf("%u tests", count);
    switch (setup->kind) {
    case TRIAL_AFTER:
        return g_strconcat("after ", who, NULL);
    case TRIAL_WITH:
        return g_strconcat("in one request with ", who, NULL);
    case TRIAL_THREADS:
        return g_strconcat("in threads beside ", who, NULL);
    case TRIAL_LANE:
        return count == 0
                   ? g_strdup(setup->runs == 1 ? "once in one lane" : "again and again in one lane")
                   : g_strconcat("in a lane beside ", who, NULL);
    case TRIAL_STARVED:
        return g_strdup("starved of CPU");
    case TRIAL_OUTSIDE:
        return g_strdup("outside any lane");
    default:
        return g_strdup("alone");
    }
}

static Tried *tried_as(TrialLog *log, const char *words)
{
    for (EACH(Tried, tried, log->tried))
        if (g_str_equal(tried->setup, words))
            return tried;
    Tried *added = NEW(Tried, g_strdup(words));
    g_ptr_array_add(log->tried, added);
    return added;
}

static void count_add(Count *count, Count more)
{
    *count = (Count){count->failed + more.failed, count->passed + more.passed};
}

static void book(TrialLog *log, const Setup *setup, Count count, int blanks)
{
    if (count_runs(count) + blanks == 0)
        return;
    g_autofree char *words = setup_describe(setup);
    if (count_runs(count) > 0)
        count_add(&tried_as(log, words)->count, count);
    count_add(setup->kind == TRIAL_ALONE ? &log->alone : &log->other, count);
    log->experiments += count_runs(count) + blanks;
    log->blanks += blanks;
    Count shown = setup->kind == TRIAL_ALONE ? log->alone : count;
    g_autofree char *line =
        count_runs(count) == 0
            ? g_strconcat(words, ": no result", NULL)
            : g_strdup_printf("%s: failed %d of %d", words, shown.failed, count_runs(shown));
    log->runner.tell(line, log->runner.data);
}

void trial_log_set_apart(TrialLog *log, Count copies)
{
    Count less = {-copies.failed, -copies.passed};
    count_add(&log->alone, less);
    count_add(&tried_as(log, "alone")->count, less);
    count_add(&log->other, copies);
    count_add(&tried_as(log, "beside copies of itself")->count, copies);
}

static const char *file_between(const Trial *trial, const Trial *other)
{
    g_autoptr(GPtrArray) clashes = footprint_clashes(trial->own, other->own);
    for (EACH(const Thing, thing, clashes))
        if (thing->kind == THING_PATH && thing_is_outside(thing))
            return thing->name;
    return NULL;
}

/* A file through which one of these may have given another its unusual result; or NULL. */
static const char *find_disturbance(const TrialLog *log, const GPtrArray *trials)
{
    if (log->is_serial || log->runner.width == 1)
        return NULL;
    for (EACH(const Trial, trial, trials)) {
        bool is_unusual = log->alone.passed > 0 ? trial->failed : trial->passed;
        for (size_t i = 0; is_unusual && trial->kind != TRIAL_LANE && i < trials->len; i++) {
            const char *file =
                trials->pdata[i] != trial ? file_between(trial, trials->pdata[i]) : NULL;
            if (file != NULL)
                return file;
        }
    }
    return NULL;
}

static GPtrArray *run_setups(TrialLog *log, const Setup *setups, size_t count, int times)
{
    GPtrArray *trials = g_ptr_array_new_with_free_func((GDestroyNotify)trial_free);
    for (size_t i = 0; i < count * times; i++) {
        const Setup *setup = &setups[i / times];
        Trial *trial = trial_new(setup->kind, setup->others);
        trial->is_sole = log->is_serial;
        trial->runs = setup->runs;
        trial->pause_usec = setup->pause_usec;
        g_ptr_array_add(trials, trial);
    }
    log->is_over = log->is_over || !log->runner.run(trials, log->runner.data);
    return trials;
}

void trial_log_run(TrialLog *log, const Setup *setups, size_t count, int times, Count *counts)
{
    if (log->is_over)
        return;
    GPtrArray *trials = run_setups(log, setups, count, times);
    const char *file = find_disturbance(log, trials);
    if (file != NULL) {
        g_autofree char *line =
            g_strconcat("experiments met in ", file, ", so they run one at a time", NULL);
        log->runner.tell(line, log->runner.data);
        log->is_serial = true;
        for (EACH(const Trial, trial, trials))
            log->experiments += trial->failed || trial->passed;
        g_ptr_array_unref(trials);
        trials = run_setups(log, setups, count, times);
    }
    for (size_t i = 0; i < count; i++) {
        Count own = {0};
        for (int k = 0; k < times; k++) {
            const Trial *trial = trials->pdata[i * times + k];
            count_add(&own, (Count){trial->failed, trial->passed});
        }
        count_add(&counts[i], own);
        book(log, &setups[i], own, log->is_over ? 0 : times - count_runs(own));
    }
    g_ptr_array_extend_and_steal(log->trials, trials);
}

Count trial_log_repeat(TrialLog *log, Setup setup, int times)
{
    Count count = {0};
    trial_log_run(log, &setup, 1, times, &count);
    return count;
}

const Trial *trial_log_latest(const TrialLog *log, TrialKind kind, bool failed)
{
    for (size_t i = log->trials->len; i-- > 0;) {
        const Trial *trial = log->trials->pdata[i];
        if (trial->kind == kind && (failed ? trial->failed : trial->passed))
            return trial;
    }
    return NULL;
}
