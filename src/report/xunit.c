/* xUnit's XML, version 2: an assembly for each suite, and a collection for each class. */
#include "base/collections.h"
#include "base/text.h"
#include "report/result_format.h"
#include "report/xml_writer.h"

static void append_traits(GString *out, const char *const *categories)
{
    if (categories == NULL || categories[0] == NULL)
        return;
    g_string_append(out, "<traits>\n");
    for (; *categories != NULL; categories++) {
        xml_writer_attribute(g_string_append(out, "<trait name=\"Category\""), "value",
                             *categories);
        g_string_append(out, "/>\n");
    }
    g_string_append(out, "</traits>\n");
}

static void append_case(GString *out, const Event *event, const Totals *totals, int64_t number)
{
    const TestFinished *result = &event->test_finished;
    bool is_red = result_is_red(result), is_skipped = result_shows_skipped(result);
    xml_writer_attribute(g_string_append(out, "<test"), "name", result->name);
    xml_writer_attribute(out, "type", result_group(result));
    xml_writer_attribute(out, "method", result->method != NULL ? result->method : "");
    xml_writer_seconds(out, "time", result->duration_usec);
    xml_writer_attribute(out, "result", is_red ? "Fail" : is_skipped ? "Skip" : "Pass");
    g_string_append(out, ">\n");
    append_traits(out, result->categories);
    g_autofree char *output =
        g_strconcat(result->output != NULL ? result->output : "", result->error_output, NULL);
    xml_writer_element(out, 0, "output", output);
    xml_writer_element(out, 0, "reason", is_skipped ? result->message : NULL);
    if (is_red) {
        g_autofree char *problem = result_problem(result);
        xml_writer_element(g_string_append(out, "<failure>\n"), 0, "message", problem);
        xml_writer_element(out, 0, "stack-trace", result->stack);
        g_string_append(out, "</failure>\n");
    }
    g_string_append(out, "</test>\n");
}

/* Ends the start tag too. */
static void append_counts(GString *out, const Tally *tally, int64_t usec)
{
    xml_writer_number(out, "total", tally_total(tally));
    xml_writer_number(out, "passed", tally->passed);
    xml_writer_number(out, "failed", tally->failed + tally->not_run);
    xml_writer_number(out, "skipped", tally_shown_skipped(tally));
    xml_writer_seconds(out, "time", usec);
    g_string_append(out, ">\n");
}

static void open_assembly(GString *out, const char *label, const CaseCounts *counts,
                          const Totals *totals)
{
    g_autoptr(GDateTime) start =
        g_date_time_new_from_unix_utc((totals->started_at + counts->began_usec) / G_USEC_PER_SEC);
    g_autofree char *when = start != NULL
                                ? g_date_time_format(start, " run-date=\"%F\" run-time=\"%T\"")
                                : g_strdup("");
    const SuiteTotals *suite = totals_suite(totals, label);
    xml_writer_attribute(g_string_append(out, "<assembly"), "name", totals_assembly(totals, label));
    xml_writer_attribute(out, "test-framework",
                         suite != NULL && suite->framework != NULL ? suite->framework : "lanes");
    xml_writer_attribute(out, "environment", totals->machine);
    g_string_append_printf(out, "%s errors=\"0\"", when);
    append_counts(out, &counts->tally, counts->ended_usec - counts->began_usec);
    g_string_append(out, "<errors/>\n");
}

static void write_report(Spool *file, CaseGroups *cases, const Totals *totals)
{
    g_string_append_printf(spool_text(file), XML_WRITER_SIGNATURE "%s-->\n<assemblies>\n",
                           totals->id);
    const char *suite = NULL;
    for (EACH(const CaseGroup, group, case_groups_sorted(cases))) {
        GString *out = spool_text(file);
        if (g_strcmp0(suite, group->suite) != 0) {
            g_string_append(out, suite != NULL ? "</assembly>\n" : "");
            suite = group->suite;
            open_assembly(out, suite, case_groups_counts(cases, suite), totals);
        }
        xml_writer_attribute(g_string_append(out, "<collection"), "name", group->class_name);
        append_counts(out, &group->counts.tally, group->counts.tally.test_usec);
        case_groups_copy(cases, group, file);
        g_string_append(spool_text(file), "</collection>\n");
    }
    g_string_append(spool_text(file),
                    suite != NULL ? "</assembly>\n</assemblies>\n" : "</assemblies>\n");
}

const ResultFormat xunit_format = {append_case, write_report};
