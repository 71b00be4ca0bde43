#include "report/summary.h"

#include "base/error.h"
#include "base/json.h"
#include "base/text.h"
#include "report/ci_log.h"
#include "report/failure_place.h"

static void set_text(json_t *object, const char *key, const char *text, TextShape shape)
{
    g_autofree char *printable = text == NULL ? NULL : text_printable(text, shape);
    json_object_set_new(object, key, json_text(printable));
}

static void set_integer(json_t *object, const char *key, int64_t value)
{
    json_object_set_new(object, key, json_integer(value));
}

static void set_seconds(json_t *object, const char *key, int64_t usec)
{
    json_object_set_new(object, key, json_real(usec_to_seconds(usec)));
}

static void set_tally(json_t *object, const Tally *tally)
{
    set_integer(object, "total", tally_total(tally));
    set_integer(object, "passed", tally->passed);
    set_integer(object, "failed", tally->failed);
    set_integer(object, "skipped", tally->skipped);
    set_integer(object, "not_run", tally->not_run);
    set_integer(object, "unaffected", tally->unaffected);
    set_integer(object, "flaky", tally->flaky);
    set_integer(object, "quarantined", tally->quarantined);
    set_seconds(object, "test_seconds", tally->test_usec);
}

static void describe_suite(json_t *object, const void *item)
{
    const SuiteTotals *suite = item;
    set_text(object, "label", suite->label, TEXT_LINE);
    set_text(object, "path", suite->path, TEXT_LINE);
    set_text(object, "target_framework", suite->target_framework, TEXT_LINE);
    set_text(object, "framework", suite->framework, TEXT_LINE);
    set_text(object, "protocol", suite->protocol, TEXT_LINE);
    set_tally(object, &suite->tally);
}

static void describe_notice(json_t *object, const void *item)
{
    const NoticeSummary *notice = item;
    set_text(object, "level", notice_level_names[notice->level], TEXT_LINE);
    set_text(object, "code", notice->code, TEXT_LINE);
    set_text(object, "text", notice->text, TEXT_BLOCK);
}

static void describe_failure(json_t *object, const void *item)
{
    const FailureSummary *failure = item;
    set_text(object, "name", failure->name, TEXT_LINE);
    set_text(object, "suite", failure->suite->label, TEXT_LINE);
    set_text(object, "failure", failure_names[failure->kind], TEXT_LINE);
    set_text(object, "label", failure_label(failure), TEXT_LINE);
    set_text(object, "message", failure->message, TEXT_BLOCK);
    g_autofree char *checkout = ci_checkout();
    g_auto(FailurePlace) place = failure_place(failure->stack, checkout);
    set_text(object, "file", place.file, TEXT_LINE);
    json_object_set_new(object, "line",
                        place.file != NULL ? json_integer(place.line) : json_null());
}

static void set_list(json_t *object, const char *key, const GPtrArray *items,
                     void (*describe)(json_t *, const void *))
{
    json_t *list = json_array();
    for (size_t i = 0; i < items->len; i++) {
        json_t *element = json_object();
        describe(element, items->pdata[i]);
        json_array_append_new(list, element);
    }
    json_object_set_new(object, key, list);
}

static json_t *describe_coverage(const Totals *totals)
{
    const CoverageWritten *coverage = &totals->coverage;
    if (!totals->has_coverage)
        return json_null();
    json_t *object = json_object();
    set_integer(object, "lines", coverage->lines);
    set_integer(object, "covered_lines", coverage->covered_lines);
    set_integer(object, "branches", coverage->branches);
    set_integer(object, "covered_branches", coverage->covered_branches);
    json_object_set_new(object, "at_least", json_boolean(coverage->at_least));
    return object;
}

void summary_append(GString *out, const Totals *totals)
{
    g_autoptr(json_t) root = json_object();
    set_integer(root, "version", SUMMARY_VERSION);
    set_text(root, "run_id", totals->id, TEXT_LINE);
    set_text(root, "verdict", verdict_names[totals->verdict], TEXT_LINE);
    set_integer(root, "exit_code", totals->exit_code);
    set_text(root, "reason", totals->reason, TEXT_BLOCK);
    json_object_set_new(root, "rebuilt", json_boolean(totals->rebuilt));
    set_integer(root, "merged", totals->sources);
    set_tally(root, &totals->tally);
    set_seconds(root, "seconds", totals->usec);
    set_integer(root, "outside_cpu_percent", totals->outside_cpu_percent);
    json_object_set_new(root, "comparable", json_boolean(totals->finished && !totals->crowded));
    set_integer(root, "discovered", totals->selection.discovered * totals_rounds(totals));
    set_integer(root, "selected", totals->selection.selected * totals_rounds(totals));
    set_integer(root, "rounds", totals_rounds(totals));
    set_integer(root, "shard", totals->shard);
    set_integer(root, "shards", totals->shards);
    set_integer(root, "lanes", totals_lanes(totals));
    json_object_set_new(root, "isolated", json_boolean(totals->selection.isolated));
    json_object_set_new(root, "ports_mapped", json_boolean(totals->selection.ports_mapped));
    json_object_set_new(root, "coverage", describe_coverage(totals));
    set_list(root, "suites", totals->suites, describe_suite);
    set_list(root, "notices", totals->notices, describe_notice);
    set_integer(root, "notices_cap", TOTALS_MAX_NOTICES);
    set_list(root, "failures", totals->failures, describe_failure);
    set_list(root, "excused", totals->excused, describe_failure);
    set_integer(root, "failures_cap", TOTALS_MAX_FAILURES);

    g_autofree char *text = json_dumps(root, JSON_INDENT(2) | JSON_REAL_PRECISION(15));
    g_string_append_printf(out, "%s\n", text);
}

void summary_append_error(GString *out, const GError *error)
{
    g_autoptr(Totals) totals = totals_new("");
    ExitCode code = error_exit_code(error);
    Verdict verdict = code == EXIT_STILL_RUNNING ? VERDICT_INCOMPLETE : VERDICT_ERROR;
    totals_add(totals,
               &(Event){EVENT_RUN_FINISHED, .run_finished = {verdict, code, error->message}});
    summary_append(out, totals);
}

bool summary_is_rebuilt(const char *path)
{
    g_autoptr(json_t) root = json_parse_file(path, NULL);
    return json_get_bool(root, "rebuilt");
}

bool summary_is_merged(const char *path)
{
    g_autoptr(json_t) root = json_parse_file(path, NULL);
    return json_get_integer(root, "merged") > 0;
}
