#include "report/totals.h"

#include "base/collections.h"
#include "base/excerpt.h"
#include "base/text.h"

#include <inttypes.h>
#include <math.h>

enum {
    MESSAGE_BYTES = 4 << 10,
    STACK_BYTES = 32 << 10,
};

static void suite_totals_free(void *data)
{
    SuiteTotals *suite = data;
    g_free(suite->label);
    g_free(suite->path);
    g_free(suite->target_framework);
    g_free(suite->framework);
    g_free(suite->protocol);
    g_free(suite);
}

static void failure_summary_free(void *data)
{
    FailureSummary *failure = data;
    g_free(failure->name);
    g_free(failure->message);
    g_free(failure->stack);
    g_free(failure);
}

static void notice_summary_free(void *data)
{
    NoticeSummary *notice = data;
    g_free(notice->code);
    g_free(notice->text);
    g_free(notice);
}

Totals *totals_new(const char *id)
{
    return NEW(Totals, .id = g_strdup(id), .machine = g_strdup(""), .results_folder = g_strdup(""),
               .started_at = g_get_real_time(),
               .suites = g_ptr_array_new_with_free_func(suite_totals_free),
               .failures = g_ptr_array_new_with_free_func(failure_summary_free),
               .excused = g_ptr_array_new_with_free_func(failure_summary_free),
               .notices = g_ptr_array_new_with_free_func(notice_summary_free),
               .verdict = VERDICT_INCOMPLETE, .exit_code = EXIT_INCOMPLETE);
}

void totals_free(Totals *totals)
{
    g_free(totals->id);
    g_free(totals->machine);
    g_free(totals->results_folder);
    g_ptr_array_unref(totals->suites);
    g_ptr_array_unref(totals->failures);
    g_ptr_array_unref(totals->excused);
    g_ptr_array_unref(totals->notices);
    g_free(totals->reason);
    g_free(totals);
}

SuiteTotals *totals_suite(const Totals *totals, const char *label)
{
    for (EACH(SuiteTotals, suite, totals->suites))
        if (g_str_equal(suite->label, label))
            return suite;
    return NULL;
}

static SuiteTotals *ensure_suite(Totals *totals, const char *label)
{
    SuiteTotals *suite = totals_suite(totals, label);
    if (suite == NULL)
        g_ptr_array_add(totals->suites, suite = NEW(SuiteTotals, g_strdup(label)));
    return suite;
}

static void add_suite(Totals *totals, const SuiteFound *found)
{
    SuiteTotals *suite = ensure_suite(totals, found->label);
    text_set(&suite->path, found->path);
    text_set(&suite->target_framework, found->target_framework);
    text_set(&suite->framework, found->framework);
    text_set(&suite->protocol, found->protocol);
}

static void add_result(Totals *totals, const TestFinished *result)
{
    SuiteTotals *suite = ensure_suite(totals, result->suite);
    tally_add(&suite->tally, result);
    tally_add(&totals->tally, result);
    if (!result_has_failed(result))
        return;
    totals->errors += result->failure == FAILURE_ERROR;
    GPtrArray *list = result->outcome == OUTCOME_FAILED ? totals->failures : totals->excused;
    suite->faults += result->outcome == OUTCOME_FAILED && result->failure != FAILURE_TEST;
    if (list->len == TOTALS_MAX_FAILURES)
        return;
    g_autofree char *problem = result_problem(result);
    g_ptr_array_add(list, NEW(FailureSummary, suite, g_strdup(result->name), result->failure,
                              result->flaky, result->fails_alone, result->quarantined,
                              excerpt_of(problem, MESSAGE_BYTES),
                              excerpt_of(result->stack, STACK_BYTES)));
}

static void add_notice(Totals *totals, const Notice *notice)
{
    if (totals->notices->len < TOTALS_MAX_NOTICES)
        g_ptr_array_add(totals->notices, NEW(NoticeSummary, notice->level, g_strdup(notice->code),
                                             g_strdup(notice->text)));
}

void totals_add(Totals *totals, const Event *event)
{
    totals->usec = MAX(totals->usec, event->usec);
    switch (event->kind) {
    case EVENT_RUN_STARTED:
        text_set(&totals->id, event->run_started.id);
        text_set(&totals->machine, event->run_started.machine);
        text_set(&totals->results_folder, event->run_started.results_folder);
        totals->started_at = event->run_started.started_at;
        totals->shard = event->run_started.shard;
        totals->shards = event->run_started.shards;
        totals->is_merge = event->run_started.merges;
        totals->is_worker = event->run_started.queue != NULL;
        break;
    case EVENT_SHARE_PLANNED:
        totals->shared_tests = event->share_planned.tests;
        break;
    case EVENT_SOURCE_MERGED:
        totals->sources++;
        break;
    case EVENT_SUITE_FOUND:
        add_suite(totals, &event->suite_found);
        break;
    case EVENT_TESTS_SELECTED:
        totals->has_selection = true;
        totals->selection = event->tests_selected;
        break;
    case EVENT_ROUND_STARTED:
        totals->round = CLAMP(event->round_started.round, 1, INT32_MAX);
        break;
    case EVENT_TEST_FINISHED:
        add_result(totals, &event->test_finished);
        break;
    case EVENT_BATCH_STARTED:
        totals->last_lane = MAX(totals->last_lane, event->lane);
        break;
    case EVENT_NOTICE:
        add_notice(totals, &event->notice);
        break;
    case EVENT_COVERAGE_WRITTEN:
        totals->has_coverage = true;
        totals->coverage = event->coverage_written;
        totals->coverage.file = NULL;
        break;
    case EVENT_RUN_FINISHED:
        totals->finished = true;
        totals->verdict = event->run_finished.verdict;
        totals->exit_code = event->run_finished.exit_code;
        totals->outside_cpu_percent = event->run_finished.outside_cpu_percent;
        totals->unaccounted = event->run_finished.unaccounted;
        totals->tally.not_run += totals->unaccounted;
        totals->crowded = event->run_finished.crowded;
        text_set(&totals->reason, event->run_finished.reason);
        break;
    default:
        break;
    }
}

static void take_failures(Totals *totals, GPtrArray *own, const GPtrArray *others)
{
    g_ptr_array_set_size(own, 0);
    for (EACH(const FailureSummary, other, others)) {
        FailureSummary *failure = g_memdup2(other, sizeof *failure);
        failure->suite = ensure_suite(totals, failure->suite->label);
        failure->name = g_strdup(failure->name);
        failure->message = g_strdup(failure->message);
        failure->stack = g_strdup(failure->stack);
        g_ptr_array_add(own, failure);
    }
}

void totals_take_results(Totals *totals, const Totals *other)
{
    totals->tally = other->tally;
    totals->errors = other->errors;
    take_failures(totals, totals->failures, other->failures);
    take_failures(totals, totals->excused, other->excused);
}

const char *failure_label(const FailureSummary *failure)
{
    return failure->quarantined   ? "quarantined"
           : failure->flaky       ? "flaky"
           : failure->fails_alone ? "fails alone too"
                                  : NULL;
}

void totals_abandon(Totals *totals)
{
    int64_t results = tally_total(&totals->tally) - totals->errors;
    int64_t selected = totals->selection.selected * totals_rounds(totals);
    totals->rebuilt = true;
    /* What a worker had not run is left to the others. */
    totals->unaccounted = totals->is_worker ? 0 : MAX(selected, results) - results;
    totals->tally.not_run += totals->unaccounted;

    GString *reason = g_string_new("the run ended before it could write its reports");
    if (totals->unaccounted > 0)
        g_string_append_printf(reason, "; no result for %" PRId64 " of %" PRId64 " selected test%s",
                               totals->unaccounted, selected, text_plural(selected));
    g_free(totals->reason);
    totals->reason = g_string_free(reason, false);
}

char *totals_title(const Totals *totals)
{
    if (totals->shards > 0)
        return g_strdup_printf("lanes run %s shard %" PRId64 "/%" PRId64, totals->id, totals->shard,
                               totals->shards);
    return g_strconcat("lanes run ", totals->id, totals->is_worker ? " worker" : "", NULL);
}

/* Rounded down, so that 100% means all. */
static void append_share(GString *out, int64_t part, int64_t whole, const char *what)
{
    double tenths = floor(1000 * (double)part / (double)MAX(whole, 1));
    g_string_append_printf(out, "%.1f%% of %" PRId64 " %s", tenths / 10, whole, what);
}

char *totals_coverage(const Totals *totals)
{
    const CoverageWritten *coverage = &totals->coverage;
    if (!totals->has_coverage)
        return NULL;
    GString *text = g_string_new(NULL);
    append_share(text, coverage->covered_lines, coverage->lines, "lines");
    if (coverage->branches > 0)
        append_share(g_string_append(text, coverage->at_least ? ", at least " : ", "),
                     coverage->covered_branches, coverage->branches, "branches");
    return g_string_free(text, false);
}

const char *verdict_word(Verdict verdict)
{
    static const char *const words[] = {
        [VERDICT_PASSED] = "Passed",         [VERDICT_FAILED] = "Failed",
        [VERDICT_CANCELLED] = "Cancelled",   [VERDICT_VOID] = "Void (neither passed nor failed)",
        [VERDICT_INCOMPLETE] = "Incomplete", [VERDICT_ERROR] = "Error",
    };
    return words[verdict];
}

char *totals_verdict(const Totals *totals)
{
    return g_strconcat(verdict_word(totals->verdict), text_is_empty(totals->reason) ? NULL : ": ",
                       totals->reason, NULL);
}

void totals_print_outcome(const Totals *totals, ConsoleText *out)
{
    console_text_add(out, STYLE_PLAIN, "%s: ", totals->id);
    if (totals->has_selection) {
        console_text_add_tally(out, &totals->tally);
        g_autofree char *time = text_duration(totals->usec);
        console_text_add(out, STYLE_PLAIN, "%s%s. ", totals->finished ? " in " : "",
                         totals->finished ? time : "");
    }
    g_autofree char *verdict = totals_verdict(totals);
    console_text_add_hanging(out, STYLE_PLAIN, 2, verdict);
}

char *result_problem(const TestFinished *result)
{
    bool told = !text_is_empty(result->message);
    if (result->outcome == OUTCOME_NOT_RUN)
        return g_strconcat("Not run: ", told ? result->message : "no reason was given", NULL);
    return g_strdup(told ? result->message : "Failed with no message");
}
