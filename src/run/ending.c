#include "run/ending.h"

#include "base/text.h"
#include "run/crew.h"
#include "run/gates.h"
#include "run/governor.h"

#include <inttypes.h>
#include <string.h>

/* Timings are comparable when other programs leave this share of the run's cores free. */
#define FREE_SHARE 0.75
/* The kernel counts in hundredths of a second, so a shorter time says little. */
#define MIN_LOAD_USEC G_TIME_SPAN_SECOND

/* Every worker that stays to the end has the verdict of them all. Returns a text that the input
 * borrows. */
static char *take_queue_results(const Run *run, const Tally *all, VerdictInput *input)
{
    int64_t count =
        all->failed > 0 ? all->failed - run->tally.failed : all->not_run - run->tally.not_run;
    char *elsewhere = count <= 0 ? NULL
                                 : g_strdup_printf("%" PRId64 " test%s %s on other workers", count,
                                                   text_plural(count),
                                                   all->failed > 0 ? "failed" : "did not run");
    input->elsewhere = elsewhere;
    input->results = *all;
    input->results.failed = MAX(all->failed, run->tally.failed);
    input->may_be_empty = true; /* the queue does not count the skipped */
    if (input->results.failed == 0 && tally_total(&run->tally) == 0)
        input->missing = "the server has lost the queue's results";
    if (input->stop < STOP_ERROR) {
        input->stop = STOP_NONE;
        input->stop_reason = NULL;
    }
    return elsewhere;
}

/* The first line of why a service was given up, or NULL. */
static char *lost_service(const Run *run)
{
    for (size_t i = 0; i < MAX_SERVICES; i++)
        if (run->supplies[i].ended_by != NULL)
            return g_strndup(run->supplies[i].ended_by, strcspn(run->supplies[i].ended_by, "\n"));
    return NULL;
}

static RunFinished decide(const Run *run, char **out_reason)
{
    /* A merge checks the minimum of all shards. */
    bool is_shard = run->request->shard.count > 1;
    g_auto(UnmetGate) gate = gates_unmet(run);
    VerdictInput input = {run->stop,
                          run->stop_reason,
                          run->error_code,
                          run->tally,
                          run->unaccounted,
                          .gate = gate,
                          .minimum = is_shard ? 0 : run->settings->minimum_expected_tests,
                          .may_be_empty =
                              is_shard || (run->round > 0 && gates_allow_no_tests(run))};
    g_autofree char *service = lost_service(run);
    if (service != NULL && run->stop < STOP_ERROR) {
        input.stop = STOP_ERROR;
        input.stop_reason = service;
        input.error_code = EXIT_SETUP;
    }
    const Tally *all = run->crew != NULL ? crew_tally(run->crew) : NULL;
    g_autofree char *elsewhere = all != NULL ? take_queue_results(run, all, &input) : NULL;
    return verdict_decide(&input, out_reason);
}

static void advise(Run *run)
{
    bool can_split = !run_is_cautious(run);
    g_autofree char *text =
        advice_text(run->advice,
                    governor_is_auto(run)
                        ? (int)MAX(run->cores, totals_lanes(report_folder_totals(run->results)))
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
    report_folder_on_event(&event, run->results);
    g_autoptr(GError) problem = NULL;
    if (!report_folder_finish(run->results, &problem) && finished->verdict != VERDICT_CANCELLED)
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
