#include "diagnose/trial_log.h"

#include "base/collections.h"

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
        return count == 0 ? g_strdup("again and again in one lane")
                          : g_strconcat("in a lane beside ", who, NULL);
    case TRIAL_STARVED:
        return g_strdup("starved of CPU");
    case TRIAL_OUTSIDE:
        return g_strdup("outside any lane");
    default:
        return g_strdup("alone");
    }
}

static Tried *tried_for(TrialLog *log, const Setup *setup)
{
    g_autofree char *words = setup_describe(setup);
    for (EACH(Tried, tried, log->tried))
        if (g_str_equal(tried->setup, words))
            return tried;
    Tried *added = NEW(Tried, g_steal_pointer(&words));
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
    Tried *tried = tried_for(log, setup);
    count_add(&tried->count, count);
    count_add(setup->kind == TRIAL_ALONE ? &log->alone : &log->other, count);
    log->experiments += count_runs(count) + blanks;
    Count shown = setup->kind == TRIAL_ALONE ? log->alone : count;
    g_autofree char *line =
        count_runs(count) == 0
            ? g_strconcat(tried->setup, ": no result", NULL)
            : g_strdup_printf("%s: failed %d of %d", tried->setup, shown.failed, count_runs(shown));
    log->runner.tell(line, log->runner.data);
}

void trial_log_run(TrialLog *log, const Setup *setups, size_t count, int times, Count *counts)
{
    if (log->is_over)
        return;
    GPtrArray *trials = g_ptr_array_new();
    for (size_t i = 0; i < count * times; i++) {
        const Setup *setup = &setups[i / times];
        Trial *trial = trial_new(setup->kind, setup->others);
        trial->is_sole = log->is_serial;
        trial->runs = setup->runs;
        trial->pause_usec = setup->pause_usec;
        g_ptr_array_add(trials, trial);
    }
    log->is_over = !log->runner.run(trials, log->runner.data);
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
