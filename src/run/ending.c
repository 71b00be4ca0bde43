#include "run/ending.h"

#include "base/text.h"
#include "run/crew.h"
#include "run/governor.h"

#include <inttypes.h>
#include <string.h>

/* Timings are comparable when other programs leave this share of the run's cores free. */
#define FREE_SHARE 0.75
/* The kernel counts in hundredths of a second, so a shorter time says little. */
#define MIN_LOAD_USEC G_TIME_SPAN_SECOND

/* Every worker that stays to the end has the verdict of them all. */
static RunFinished decide_for_queue(const Run *run, const Tally *all, char **out_reason)
{
    int64_t elsewhere =
        all->failed > 0 ? all->failed - run->tally.failed : all->not_run - run->tally.not_run;
    if (elsewhere > 0)
        *out_reason =
            g_strdup_printf("%" PRId64 " test%s %s on other workers", elsewhere,
                            text_plural(elsewhere), all->failed > 0 ? "failed" : "did not run");
    if (all->failed + run->tally.failed > 0)
        return (RunFinished){VERDICT_FAILED, EXIT_FAILED, *out_reason};
    if (tally_total(&run->tally) == 0)
        return (RunFinished){VERDICT_INCOMPLETE, EXIT_INCOMPLETE,
                             "the server has lost the queue's results"};
    if (all->not_run > 0)
        return (RunFinished){VERDICT_INCOMPLETE, EXIT_INCOMPLETE, *out_reason};
    return verdict_by_minimum(all->passed, run->settings->minimum_expected_tests, out_reason);
}

static RunFinished decide(const Run *run, char **out_reason)
{
    const Tally *tally = &run->tally;
    if (run->stop == STOP_CANCELLED)
        return (RunFinished){VERDICT_CANCELLED, EXIT_CANCELLED, run->stop_reason};
    if (run->stop == STOP_VOID)
        return (RunFinished){VERDICT_VOID, EXIT_VOID, run->stop_reason};
    if (run->stop == STOP_ERROR)
        return (RunFinished){VERDICT_ERROR, run->error_code, run->stop_reason};
    for (size_t i = 0; i < MAX_SERVICES; i++) {
        const char *reason = run->supplies[i].ended_by;
        if (reason != NULL) {
            *out_reason = g_strndup(reason, strcspn(reason, "\n"));
            return (RunFinished){VERDICT_ERROR, EXIT_SETUP, *out_reason};
        }
    }
    if (run->crew != NULL && crew_tally(run->crew) != NULL)
        return decide_for_queue(run, crew_tally(run->crew), out_reason);

    /* A limit that was reached with nothing left to run has cut nothing short. */
    const char *cut_short = tally->not_run > 0 || run->scheduler == NULL ? run->stop_reason : NULL;
    if (tally->failed > 0)
        return (RunFinished){VERDICT_FAILED, EXIT_FAILED, cut_short};
    if (tally->not_run > 0 || run->stop != STOP_NONE)
        return (RunFinished){VERDICT_INCOMPLETE, EXIT_INCOMPLETE, run->stop_reason};
    /* A merge checks the minimum of all shards. */
    bool is_shard = run->request->shard.count > 1;
    if (!is_shard && tally_total(tally) == 0)
        return (RunFinished){VERDICT_ERROR, EXIT_NO_TESTS, "no test was found"};
    return verdict_by_minimum(tally->passed, is_shard ? 0 : run->settings->minimum_expected_tests,
                              out_reason);
}

static void advise(Run *run)
{
    bool can_split = !run_is_cautious(run);
    g_autofree char *text = advice_text(
        run->advice,
        governor_is_auto(run) ? (int)MAX(run->cores, digest_lanes(results_digest(run->results)))
                              : run->width,
        run->split, can_split);
    if (text != NULL && run->stop == STOP_NONE && run->crew == NULL &&
        run->tally.failed < run->tally.passed)
        run_notice(run, NOTICE_ADVICE, "bounding-unit", "%s", text);
}

static void weigh_load(const Run *run, RunFinished *finished)
{
    LoadSample now = load_sample();
    if (run->scheduler == NULL || now.cpus == 0 || now.at - run->load.at < MIN_LOAD_USEC)
        return;
    double outside = load_outside(&run->load, &now);
    finished->outside_cpu_percent = (int64_t)(outside * 100);
    finished->crowded = now.cpus - outside < FREE_SHARE * MIN(run->cores, now.cpus);
}

static void name_build_daemons(Run *run)
{
    if (run->scheduler == NULL || run->dotnet == NULL)
        return;
    g_auto(GStrv) daemons = load_build_daemons();
    g_autofree char *list = g_strjoinv(", ", daemons);
    if (daemons[0] != NULL)
        run_notice(run, NOTICE_INFO, "build-daemons",
                   "left by earlier builds: %s; `dotnet build-server shutdown` ends them", list);
}

static void teach_history(Run *run, const Event *finished)
{
    g_autoptr(History) history = g_steal_pointer(&run->history);
    g_autoptr(GError) error = NULL;
    if (history == NULL)
        return;
    history_on_event(finished, history);
    if (!history_commit(history, &error))
        run_notice(run, NOTICE_WARNING, "history", "%s", error->message);
}

ExitCode run_end(Run *run, GError **error)
{
    name_build_daemons(run);
    advise(run);
    g_autofree char *reason = NULL;
    Event event = {EVENT_RUN_FINISHED, run_now(run), .run_finished = decide(run, &reason)};
    RunFinished *finished = &event.run_finished;
    weigh_load(run, finished);
    teach_history(run, &event);
    run_flush(run);

    event.usec = run_now(run);
    results_on_event(&event, run->results);
    g_autoptr(GError) problem = NULL;
    if (!results_finish(run->results, &problem) && finished->verdict != VERDICT_CANCELLED)
        *finished = (RunFinished){VERDICT_ERROR, EXIT_SETUP, problem->message};
    if (run->journal != NULL) {
        journal_on_event(&event, run->journal);
        journal_flush(run->journal, NULL);
    }
    console_on_event(&event, run->console);
    if (run->scheduler == NULL)
        fail(error, (ExitCode)finished->exit_code, "%s", finished->reason);
    return (ExitCode)finished->exit_code;
}
