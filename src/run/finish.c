#include "run/finish.h"

#include "base/collections.h"
#include "base/text.h"
#include "run/slot/services.h"

#include <inttypes.h>
#include <string.h>

/* Timings are comparable when other programs leave this share of the run's cores free. */
#define FREE_SHARE 0.75
/* The kernel counts in hundredths of a second, so a shorter time says little. */
#define MIN_LOAD_USEC G_TIME_SPAN_SECOND

static bool is_empty(const PlannedSuite *planned)
{
    return g_hash_table_size(planned->unit_of) == 0 &&
           g_hash_table_size(planned->other_shards) == 0 && planned->explicit_skips->len == 0;
}

/* The suite's tests that ran, or were unaffected, in one round. Returns false where only a merge
 * can tell. */
static bool count_all_run(const Plan *plan, const RoundTotals *totals, const char *label,
                          Tally *out)
{
    if (totals->worker != NULL) {
        g_autofree char *key = g_utf8_make_valid(label, -1);
        const QueueStatus *status = worker_status(totals->worker);
        out->passed = json_get_integer(status->passed_in, key);
        out->unaffected = json_get_integer(status->unaffected_in, key);
        return status->workers != NULL;
    }
    const Tally *own = &totals_suite(report_folder_totals(plan->recorder->results), label)->tally;
    out->unaffected = own->unaffected / totals->rounds;
    out->passed =
        (own->passed + own->failed + own->quarantined + own->unaffected) / totals->rounds -
        out->unaffected;
    return plan->info->request->shard.count <= 1;
}

/* The first suite that has had too few tests, as far as this run can tell. */
static UnmetGate find_unmet_gate(const Plan *plan, const RoundTotals *totals)
{
    UnmetGate gate = {0};
    for (size_t i = 0; totals->rounds > 0 && !plan_repeats_some(plan) && i < plan->suites->len;
         i++) {
        const PlannedSuite *planned = plan_suite(plan, i);
        const SuiteGates *own = planned_gates(planned);
        const char *label = planned->suite->label;
        const char *source = own->minimum_tests > 0 ? own->minimum_source : own->unrun_source;
        if (own->empty_source != NULL && is_empty(planned))
            gate_check_minimum(&gate, label, &(Tally){0}, 1, own->empty_source);
        Tally ran = {0};
        if (is_empty(planned) || count_all_run(plan, totals, label, &ran))
            gate_check_minimum(&gate, label, &ran, plan_minimum(plan, planned), source);
    }
    return gate;
}

/* Every worker that stays to the end has the verdict of them all. Returns a text that the input
 * borrows. */
static char *take_queue_results(const Tally *all, VerdictInput *input)
{
    Tally own = input->results;
    int64_t count = all->failed > 0 ? all->failed - own.failed : all->not_run - own.not_run;
    char *elsewhere = count <= 0 ? NULL
                                 : g_strdup_printf("%" PRId64 " test%s %s on other workers", count,
                                                   text_plural(count),
                                                   all->failed > 0 ? "failed" : "did not run");
    input->elsewhere = elsewhere;
    input->results = *all;
    input->results.failed = MAX(all->failed, own.failed);
    input->may_be_empty = true; /* the queue does not count the skipped */
    if (input->results.failed == 0 && tally_total(&own) == 0)
        input->missing = "the server has lost the queue's results";
    if (input->stop < STOP_ERROR) {
        input->stop = STOP_NONE;
        input->stop_reason = NULL;
    }
    return elsewhere;
}

static RunFinished decide(const SlotPool *pool, const RoundTotals *totals, char **out_reason)
{
    const Plan *plan = pool->plan;
    const StopState *stop = plan->recorder->stop;
    /* A merge checks the minimum of all shards. */
    bool is_shard = plan->info->request->shard.count > 1;
    g_auto(UnmetGate) gate = find_unmet_gate(plan, totals);
    VerdictInput input = {stop->cause,
                          stop->reason,
                          stop->error_code,
                          plan->recorder->tally,
                          totals->unaccounted,
                          .gate = gate,
                          .minimum = is_shard ? 0 : plan->info->settings->minimum_expected_tests,
                          .may_be_empty =
                              is_shard || (totals->rounds > 0 && plan_allows_no_tests(plan))};
    const char *ended_by = services_ended_by(pool);
    g_autofree char *service =
        ended_by != NULL ? g_strndup(ended_by, strcspn(ended_by, "\n")) : NULL;
    if (service != NULL && stop->cause < STOP_ERROR) {
        input.stop = STOP_ERROR;
        input.stop_reason = service;
        input.error_code = EXIT_SETUP;
    }
    const QueueStatus *queue = totals->worker != NULL ? worker_status(totals->worker) : NULL;
    g_autofree char *elsewhere =
        queue != NULL && queue->workers != NULL ? take_queue_results(&queue->tally, &input) : NULL;
    return verdict_decide(&input, out_reason);
}

/* Whether every test has run, and each failure is a test's own in a suite that ignores those. */
static bool are_failures_ignored(const Plan *plan, const RoundTotals *totals)
{
    const Totals *results = report_folder_totals(plan->recorder->results);
    g_auto(UnmetGate) gate = find_unmet_gate(plan, totals);
    bool are_ignored = results->tally.not_run + totals->unaccounted == 0 &&
                       gate.code == EXIT_PASSED && plan->recorder->stop->cause == STOP_NONE &&
                       totals->worker == NULL &&
                       results->tally.passed + results->tally.failed + results->tally.unaffected >=
                           plan->info->settings->minimum_expected_tests;
    for (EACH(const PlannedSuite, planned, plan->suites)) {
        const SuiteTotals *own = totals_suite(results, planned->suite->label);
        are_ignored &= own == NULL || own->tally.failed == 0 ||
                       (own->faults == 0 && planned_gates(planned)->ignores_failures);
    }
    return are_ignored;
}

static void name_bottleneck(const Plan *plan)
{
    Recorder *recorder = plan->recorder;
    int lanes = (int)MAX(plan->info->cores, totals_lanes(report_folder_totals(recorder->results)));
    g_autofree char *text =
        bottleneck_advice(recorder->bottleneck, plan->is_auto ? lanes : plan->width, plan->split,
                          !plan->isolation.keeps_suites_whole);
    if (text != NULL && recorder->stop->cause == STOP_NONE &&
        recorder->tally.failed < recorder->tally.passed)
        recorder_notice(recorder, NOTICE_ADVICE, "bounding-unit", "%s", text);
}

static void weigh_load(const LoadSample *before, int cores, RunFinished *finished)
{
    LoadSample now = load_sample();
    if (now.cpus == 0 || now.at - before->at < MIN_LOAD_USEC)
        return;
    double outside = load_outside(before, &now);
    finished->outside_cpu_percent = (int64_t)(outside * 100);
    finished->crowded = now.cpus - outside < FREE_SHARE * MIN(cores, now.cpus);
}

ExitCode finish_run(const SlotPool *pool, const RoundTotals *totals, const LoadSample *load,
                    GError **error)
{
    const Plan *plan = pool->plan;

    if (totals->worker == NULL)
        name_bottleneck(plan);
    g_autofree char *reason = NULL;
    RunFinished finished = decide(pool, totals, &reason);
    if (totals->rounds > 0)
        weigh_load(load, plan->info->cores, &finished);

    if (finished.verdict == VERDICT_FAILED && are_failures_ignored(plan, totals)) {
        finished.exit_code = EXIT_PASSED;
        finished.reason = "the exit code is 0, as --ignore-exit-code asks";
    }
    g_autoptr(GError) unwritten = NULL;
    recorder_finish(plan->recorder, &finished, &unwritten);
    if (totals->rounds == 0)
        fail(error, (ExitCode)finished.exit_code, "%s", finished.reason);
    return (ExitCode)finished.exit_code;
}
