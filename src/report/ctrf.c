/* The Common Test Report Format, which is JSON. */
#include "base/json.h"
#include "base/text.h"
#include "report/result_format.h"

#include <inttypes.h>

static void append_member(GString *out, const char *key, const char *text, TextShape shape)
{
    if (text_is_empty(text))
        return;
    g_autofree char *printable = text_printable(text, shape);
    g_string_append_printf(out, ", \"%s\": ", key);
    json_append_text(out, printable);
}

static void append_case(GString *out, const Event *event, const Totals *totals, int64_t number)
{
    const TestFinished *result = &event->test_finished;
    bool is_red = result_is_red(result);
    g_autofree char *problem = is_red ? result_problem(result) : g_strdup(result->message);
    g_string_append_printf(out, "%s\n{\"status\": \"%s\", \"duration\": %" PRId64 ", \"flaky\": %s",
                           number > 1 ? "," : "",
                           is_red                         ? "failed"
                           : result_shows_skipped(result) ? "skipped"
                                                          : "passed",
                           (int64_t)(result->duration_usec / G_TIME_SPAN_MILLISECOND),
                           result->flaky ? "true" : "false");
    append_member(out, "name", result->name, TEXT_LINE);
    if (result->outcome == OUTCOME_UNAFFECTED)
        append_member(out, "rawStatus", outcome_names[result->outcome], TEXT_LINE);
    append_member(out, "message", problem, TEXT_BLOCK);
    append_member(out, "trace", result->stack, TEXT_BLOCK);
    g_string_append_c(out, '}');
}

static void write_report(Spool *file, CaseGroups *cases, const Totals *totals)
{
    const Tally *tally = &case_groups_counts(cases, NULL)->tally;
    g_string_append_printf(
        spool_text(file),
        "{\"reportFormat\": \"CTRF\", \"specVersion\": \"0.0.0\", \"results\": {\n"
        "\"tool\": {\"name\": \"lanes\"},\n"
        "\"summary\": {\"tests\": %" PRId64 ", \"passed\": %" PRId64 ", \"failed\": %" PRId64
        ", \"skipped\": %" PRId64 ", \"pending\": 0, \"other\": 0, \"start\": %" PRId64
        ", \"stop\": %" PRId64 "},\n\"tests\": [",
        tally_total(tally), tally->passed, tally->failed + tally->not_run,
        tally_shown_skipped(tally), totals->started_at / 1000,
        (totals->started_at + totals->usec) / 1000);
    case_groups_copy(cases, NULL, file);
    g_string_append(spool_text(file), "\n]}}\n");
}

const ResultFormat ctrf_format = {append_case, write_report};
