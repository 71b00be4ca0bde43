#include "run/rounds.h"

#include "run/flaky/quarantine.h"
#include "run/flaky/recheck.h"
#include "run/slot/pool.h"
#include "run/work/fixed.h"
#include "run/work/local.h"
#include "run/work/polluter_report.h"
#include "run/work/sharing_report.h"

/* Each round has a seed of its own, so that one round can be had again by itself. */
static int seed_of(const RunInfo *info, int round)
{
    int first = info->request->replay != NULL ? 0 : info->settings->shuffle;
    return first == 0 ? 0 : (int)(((int64_t)first - 1 + round - 1) % MAX_SEED) + 1;
}

static void run_round(Dispatcher *dispatcher, RoundTotals *totals)
{
    Recorder *recorder = dispatcher->recorder;
    const RunInfo *info = recorder->info;
    int seed = seed_of(info, ++totals->rounds);
    if (totals->rounds > 1)
        pool_renew(dispatcher->pool);
    RoundStarted started = {totals->rounds, info->settings->repeat, seed, dispatcher->plan->width};
    if (seed != 0 || run_has_rounds(info))
        recorder_emit(recorder, &(Event){EVENT_ROUND_STARTED, .round_started = started});
    g_autoptr(Round) round = round_new(dispatcher);
    Quarantine quarantine = quarantine_make(info);
    recorder_push_sink(recorder, &quarantine.sink);
    recorder_push_sink(recorder, &dispatcher->monitors->inputs.sink);
    if (info->mode == MODE_QUEUE)
        worker_run(totals->worker, round);
    else if (info->mode == MODE_FIXED)
        fixed_run(round, seed);
    else
        local_run(round);
    recorder_pop_sink(recorder);
    recorder_pop_sink(recorder);
    sharing_report(&round->conflicts, round->unit_results, totals->rounds == 1);
    if (totals->rounds == 1)
        polluter_report(&round->conflicts);
    if (totals->rounds == 1)
        idle_time_report(&round->idle, dispatcher->plan, dispatcher->monitors->budget.memory_bytes);
    totals->unaccounted += (int64_t)checklist_open_count(round->checklist);
}

static bool has_next_round(Recorder *recorder, int rounds)
{
    const Settings *settings = recorder->info->settings;
    if (rounds == settings->repeat || !run_has_rounds(recorder->info) ||
        (settings->until_fail && recorder->tally.failed + recorder->tally.not_run > 0))
        return false;
    return !recorder_must_stop(recorder) &&
           tally_total(&recorder->tally) >
               recorder->tally.unaffected +
                   (run_skips_unaffected(recorder->info) ? recorder->tally.skipped : 0);
}

RoundTotals rounds_run(Dispatcher *dispatcher)
{
    const RunInfo *info = dispatcher->plan->info;
    RoundTotals totals = {0};
    if (info->mode == MODE_QUEUE && (totals.worker = worker_join(dispatcher)) == NULL)
        return totals;
    Recheck *recheck =
        info->settings->recheck || run_has_rounds(info) ? recheck_new(dispatcher) : NULL;
    do
        run_round(dispatcher, &totals);
    while (has_next_round(dispatcher->recorder, totals.rounds));
    if (recheck != NULL)
        recheck_finish(recheck);
    if (totals.worker != NULL)
        worker_leave(totals.worker);
    return totals;
}
