#include "report/ci_summary.h"

#include "base/excerpt.h"
#include "formats/xml.h"

#include <inttypes.h>

enum {
    MOST_FAILURES = 50,
    MOST_SUITES = 100,
    TEXT_BYTES = 3000,
    ENDING_BYTES = 200,
};

/* All is HTML on one line, since Markdown starts again after an empty one. */
static void append_element(GString *out, const char *tag, const char *text)
{
    if (text_is_blank(text))
        return;
    g_autofree char *cut = excerpt_of(text, TEXT_BYTES);
    g_autoptr(GString) escaped = g_string_new(NULL);
    xml_append_text(escaped, g_strchomp(cut), TEXT_BLOCK);
    g_string_replace(escaped, "\n", "&#10;", 0);
    g_string_append_printf(out, "<%s>%s</%s>", tag, escaped->str, tag);
}

void ci_summary_add(CiSummary *summary, const TestFinished *result)
{
    if (summary->failure_count++ >= MOST_FAILURES)
        return;
    GString *out = g_string_new("<details><summary>");
    g_string_append(out, result->quarantined ? "Quarantined: "
                         : result->flaky     ? "Flaky: "
                                             : "Failed: ");
    append_element(out, "code", result->name);
    g_string_append(out, "</summary>");
    g_autofree char *problem = result_problem(result);
    const char *texts[] = {problem, result->stack, result->output, result->error_output,
                           result->why};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        append_element(out, "pre", texts[i]);
    g_ptr_array_add(summary->failures, g_string_free(g_string_append(out, "</details>\n"), false));
}

static void append_row(GString *out, const char *label, const Tally *tally, bool has_unaffected)
{
    g_autofree char *time = text_duration(tally->test_usec);
    append_element(g_string_append(out, "<tr>"), "td", label);
    g_string_append_printf(
        out, "<td>%" PRId64 "</td><td>%" PRId64 "</td><td>%" PRId64 "</td><td>%" PRId64 "</td>",
        tally->passed, tally->failed, tally->skipped, tally->not_run);
    if (has_unaffected)
        g_string_append_printf(out, "<td>%" PRId64 "</td>", tally->unaffected);
    g_string_append_printf(out, "<td>%s</td></tr>", time);
}

static void append_head(GString *out, const Totals *totals)
{
    g_autofree char *title = totals_title(totals), *time = text_duration(totals->usec);
    g_autofree char *heading = g_strdup_printf("%s in %s", verdict_word(totals->verdict), time);
    append_element(g_string_append_c(out, '\n'), "h3", heading);
    append_element(out, "p", title);
    append_element(out, "pre", totals->reason);
    bool has_unaffected = totals->tally.unaffected > 0;
    g_string_append_printf(out,
                           "<table><tr><th>Suite</th><th>Passed</th><th>Failed</th><th>Skipped</th>"
                           "<th>Not run</th>%s<th>Test time</th></tr>",
                           has_unaffected ? "<th>Unaffected</th>" : "");
    for (size_t i = 0; i < MIN(totals->suites->len, MOST_SUITES); i++) {
        const SuiteTotals *suite = totals->suites->pdata[i];
        append_row(out, suite->label, &suite->tally, has_unaffected);
    }
    if (totals->suites->len != 1 || totals->unaccounted > 0)
        append_row(out, "All", &totals->tally, has_unaffected);
    g_string_append(out, "</table>");
    g_autofree char *coverage = totals_coverage(totals);
    g_autofree char *line = coverage == NULL ? NULL : g_strconcat("Coverage: ", coverage, NULL);
    append_element(out, "p", line);
    g_string_append_c(out, '\n');
}

char *ci_summary_text(const CiSummary *summary, const Totals *totals, size_t room)
{
    GString *out = g_string_new(NULL);
    append_head(out, totals);
    size_t told = 0;
    while (told < summary->failures->len &&
           out->len + strlen(summary->failures->pdata[told]) + ENDING_BYTES <= room)
        g_string_append(out, summary->failures->pdata[told++]);
    if ((int64_t)told < summary->failure_count)
        g_string_append_printf(out, "<p>And %" PRId64 " more, in report.html.</p>\n",
                               summary->failure_count - (int64_t)told);
    g_string_append_c(out, '\n');
    return g_string_free(g_string_truncate(out, out->len <= room ? out->len : 0), false);
}
