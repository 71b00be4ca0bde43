#include "report/digest.h"

#include "base/text.h"

#include <inttypes.h>
#include <math.h>

static void suite_digest_free(void *data)
{
    SuiteDigest *suite = data;
    g_free(suite->label);
    g_free(suite->path);
    g_free(suite->target_framework);
    g_free(suite->framework);
    g_free(suite->protocol);
    g_free(suite);
}

static void failure_digest_free(void *data)
{
    FailureDigest *failure = data;
    g_free(failure->name);
    g_free(failure);
}

static void notice_digest_free(void *data)
{
    NoticeDigest *notice = data;
    g_free(notice->code);
    g_free(notice->text);
    g_free(notice);
}

Digest *digest_new(const char *id)
{
    Digest *digest = g_new0(Digest, 1);
    digest->id = g_strdup(id);
    digest->machine = g_strdup("");
    digest->results_folder = g_strdup("");
    digest->started_at = g_get_real_time();
    digest->suites = g_ptr_array_new_with_free_func(suite_digest_free);
    digest->failures = g_ptr_array_new_with_free_func(failure_digest_free);
    digest->excused = g_ptr_array_new_with_free_func(failure_digest_free);
    digest->notices = g_ptr_array_new_with_free_func(notice_digest_free);
    digest->verdict = VERDICT_INCOMPLETE;
    digest->exit_code = EXIT_INCOMPLETE;
    return digest;
}

void digest_free(Digest *digest)
{
    if (digest == NULL)
        return;
    g_free(digest->id);
    g_free(digest->machine);
    g_free(digest->results_folder);
    g_ptr_array_unref(digest->suites);
    g_ptr_array_unref(digest->failures);
    g_ptr_array_unref(digest->excused);
    g_ptr_array_unref(digest->notices);
    g_free(digest->reason);
    g_free(digest);
}

static void replace(char **text, const char *value)
{
    g_free(*text);
    *text = g_strdup(value);
}

SuiteDigest *digest_suite(const Digest *digest, const char *label)
{
    for (size_t i = 0; i < digest->suites->len; i++) {
        SuiteDigest *suite = digest->suites->pdata[i];
        if (g_str_equal(suite->label, label))
            return suite;
    }
    return NULL;
}

static SuiteDigest *ensure_suite(Digest *digest, const char *label)
{
    SuiteDigest *suite = digest_suite(digest, label);
    if (suite == NULL) {
        suite = g_new0(SuiteDigest, 1);
        suite->label = g_strdup(label);
        g_ptr_array_add(digest->suites, suite);
    }
    return suite;
}

static void add_suite(Digest *digest, const SuiteFound *found)
{
    SuiteDigest *suite = ensure_suite(digest, found->label);
    replace(&suite->path, found->path);
    replace(&suite->target_framework, found->target_framework);
    replace(&suite->framework, found->framework);
    replace(&suite->protocol, found->protocol);
}

static void add_result(Digest *digest, const TestFinished *result)
{
    SuiteDigest *suite = ensure_suite(digest, result->suite);
    tally_add(&suite->tally, result);
    tally_add(&digest->tally, result);
    if (!result_has_failed(result))
        return;
    digest->errors += result->failure == FAILURE_ERROR;
    GPtrArray *list = result->outcome == OUTCOME_FAILED ? digest->failures : digest->excused;
    if (list->len < DIGEST_MAX_FAILURES) {
        FailureDigest failure = {suite,         g_strdup(result->name), result->failure,
                                 result->flaky, result->fails_alone,    result->quarantined};
        g_ptr_array_add(list, g_memdup2(&failure, sizeof failure));
    }
}

static void add_notice(Digest *digest, const Notice *notice)
{
    if (digest->notice_count++ < DIGEST_MAX_NOTICES) {
        NoticeDigest copy = {notice->level, g_strdup(notice->code), g_strdup(notice->text)};
        g_ptr_array_add(digest->notices, g_memdup2(&copy, sizeof copy));
    }
}

void digest_add(Digest *digest, const Event *event)
{
    digest->usec = MAX(digest->usec, event->usec);
    switch (event->kind) {
    case EVENT_RUN_STARTED:
        replace(&digest->id, event->run_started.id);
        replace(&digest->machine, event->run_started.machine);
        replace(&digest->results_folder, event->run_started.results_folder);
        digest->started_at = event->run_started.started_at;
        digest->shard = event->run_started.shard;
        digest->shards = event->run_started.shards;
        digest->is_merge = event->run_started.merges;
        digest->is_worker = event->run_started.queue != NULL;
        break;
    case EVENT_SHARE_PLANNED:
        digest->shared_tests = event->share_planned.tests;
        break;
    case EVENT_SOURCE_MERGED:
        digest->sources++;
        break;
    case EVENT_SUITE_FOUND:
        add_suite(digest, &event->suite_found);
        break;
    case EVENT_TESTS_SELECTED:
        digest->has_selection = true;
        digest->selection = event->tests_selected;
        break;
    case EVENT_ROUND_STARTED:
        digest->round = CLAMP(event->round_started.round, 1, INT32_MAX);
        break;
    case EVENT_TEST_FINISHED:
        add_result(digest, &event->test_finished);
        break;
    case EVENT_BATCH_STARTED:
        digest->last_lane = MAX(digest->last_lane, event->lane);
        break;
    case EVENT_NOTICE:
        add_notice(digest, &event->notice);
        break;
    case EVENT_COVERAGE_WRITTEN:
        digest->has_coverage = true;
        digest->coverage = event->coverage_written;
        digest->coverage.file = NULL;
        break;
    case EVENT_RUN_FINISHED:
        digest->finished = true;
        digest->verdict = event->run_finished.verdict;
        digest->exit_code = event->run_finished.exit_code;
        digest->outside_cpu_percent = event->run_finished.outside_cpu_percent;
        digest->unaccounted = event->run_finished.unaccounted;
        digest->tally.not_run += digest->unaccounted;
        digest->crowded = event->run_finished.crowded;
        replace(&digest->reason, event->run_finished.reason);
        break;
    default:
        break;
    }
}

static void take_failures(Digest *digest, GPtrArray *own, const GPtrArray *others)
{
    g_ptr_array_set_size(own, 0);
    for (size_t i = 0; i < others->len; i++) {
        FailureDigest *failure = g_memdup2(others->pdata[i], sizeof *failure);
        failure->suite = ensure_suite(digest, failure->suite->label);
        failure->name = g_strdup(failure->name);
        g_ptr_array_add(own, failure);
    }
}

void digest_take_results(Digest *digest, const Digest *other)
{
    digest->tally = other->tally;
    digest->errors = other->errors;
    take_failures(digest, digest->failures, other->failures);
    take_failures(digest, digest->excused, other->excused);
}

const char *failure_label(const FailureDigest *failure)
{
    return failure->quarantined   ? "quarantined"
           : failure->flaky       ? "flaky"
           : failure->fails_alone ? "fails alone too"
                                  : NULL;
}

void digest_abandon(Digest *digest)
{
    int64_t results = tally_total(&digest->tally) - digest->errors;
    int64_t selected = digest->selection.selected * digest_rounds(digest);
    digest->rebuilt = true;
    /* What a worker had not run is left to the others. */
    digest->unaccounted = digest->is_worker ? 0 : MAX(selected, results) - results;
    digest->tally.not_run += digest->unaccounted;

    GString *reason = g_string_new("the run ended before it could write its reports");
    if (digest->unaccounted > 0)
        g_string_append_printf(reason, "; no result for %" PRId64 " of %" PRId64 " selected test%s",
                               digest->unaccounted, selected, text_plural(selected));
    g_free(digest->reason);
    digest->reason = g_string_free(reason, false);
}

char *digest_title(const Digest *digest)
{
    if (digest->shards > 0)
        return g_strdup_printf("lanes run %s shard %" PRId64 "/%" PRId64, digest->id, digest->shard,
                               digest->shards);
    return g_strconcat("lanes run ", digest->id, digest->is_worker ? " worker" : "", NULL);
}

/* Rounded down, so that 100% means all. */
static void append_share(GString *out, int64_t part, int64_t whole, const char *what)
{
    double tenths = floor(1000 * (double)part / (double)MAX(whole, 1));
    g_string_append_printf(out, "%.1f%% of %" PRId64 " %s", tenths / 10, whole, what);
}

char *digest_coverage(const Digest *digest)
{
    const CoverageWritten *coverage = &digest->coverage;
    if (!digest->has_coverage)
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

char *digest_verdict(const Digest *digest)
{
    return g_strconcat(verdict_word(digest->verdict), text_is_empty(digest->reason) ? NULL : ": ",
                       digest->reason, NULL);
}

void digest_print_outcome(const Digest *digest, Page *page)
{
    page_add(page, STYLE_PLAIN, "%s: ", digest->id);
    if (digest->has_selection) {
        page_add_tally(page, &digest->tally);
        g_autofree char *time = text_duration(digest->usec);
        page_add(page, STYLE_PLAIN, "%s%s. ", digest->finished ? " in " : "",
                 digest->finished ? time : "");
    }
    g_autofree char *verdict = digest_verdict(digest);
    page_add_hanging(page, STYLE_PLAIN, 2, verdict);
}

char *result_problem(const TestFinished *result)
{
    bool told = !text_is_empty(result->message);
    if (result->outcome == OUTCOME_NOT_RUN)
        return g_strconcat("Not run: ", told ? result->message : "no reason was given", NULL);
    return g_strdup(told ? result->message : "Failed with no message");
}
