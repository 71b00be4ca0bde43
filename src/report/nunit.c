/* NUnit 3's XML: a test-suite for each suite, and in that one for each class. */
#include "base/collections.h"
#include "base/text.h"
#include "formats/names.h"
#include "report/result_format.h"
#include "report/xml_writer.h"

static void append_times(GString *out, const Totals *totals, int64_t began_usec, int64_t ended_usec)
{
    xml_writer_time(out, "start-time", totals->started_at + began_usec);
    xml_writer_time(out, "end-time", totals->started_at + ended_usec);
    xml_writer_seconds(out, "duration", ended_usec - began_usec);
}

static void append_categories(GString *out, const char *const *categories)
{
    if (categories == NULL || categories[0] == NULL)
        return;
    g_string_append(out, "<properties>\n");
    for (; *categories != NULL; categories++) {
        xml_writer_attribute(g_string_append(out, "<property name=\"Category\""), "value",
                             *categories);
        g_string_append(out, "/>\n");
    }
    g_string_append(out, "</properties>\n");
}

static void append_attachments(GString *out, const char *folder, const char *const *paths)
{
    if (paths == NULL || paths[0] == NULL)
        return;
    g_string_append(out, "<attachments>\n");
    for (; *paths != NULL; paths++) {
        g_autofree char *path = g_build_filename(folder, *paths, NULL);
        xml_writer_element(g_string_append(out, "<attachment>"), 0, "filePath", path);
        g_string_append(out, "</attachment>\n");
    }
    g_string_append(out, "</attachments>\n");
}

static void append_case(GString *out, const Event *event, const Totals *totals, int64_t number)
{
    const TestFinished *result = &event->test_finished;
    bool is_red = result_is_red(result), is_skipped = result_shows_skipped(result);
    xml_writer_number(g_string_append(out, "<test-case"), "id", number);
    xml_writer_attribute(out, "name", name_without_class(result->name, result_group(result)));
    xml_writer_attribute(out, "fullname", result->name);
    xml_writer_attribute(out, "methodname", result->method != NULL ? result->method : "");
    xml_writer_attribute(out, "classname", result_group(result));
    xml_writer_attribute(out, "result", is_red ? "Failed" : is_skipped ? "Skipped" : "Passed");
    /* Readers show the label "Ignored" as a warning. */
    if (result_is_error(result) || result->outcome == OUTCOME_SKIPPED)
        xml_writer_attribute(out, "label", is_skipped ? "Ignored" : "Error");
    append_times(out, totals, event->usec - result->duration_usec, event->usec);
    g_string_append(out, " asserts=\"0\">\n");
    append_categories(out, result->categories);
    if (is_red) {
        g_autofree char *problem = result_problem(result);
        xml_writer_element(g_string_append(out, "<failure>\n"), 0, "message", problem);
        xml_writer_element(out, 0, "stack-trace", result->stack);
        g_string_append(out, "</failure>\n");
    } else if (is_skipped && !text_is_empty(result->message)) {
        xml_writer_element(g_string_append(out, "<reason>\n"), 0, "message", result->message);
        g_string_append(out, "</reason>\n");
    }
    g_autofree char *output =
        g_strconcat(result->output != NULL ? result->output : "", result->error_output, NULL);
    xml_writer_element(out, 0, "output", output);
    append_attachments(out, totals->results_folder, result->attachments);
    g_string_append(out, "</test-case>\n");
}

/* Ends the start tag too. */
static void append_counts(GString *out, const CaseCounts *counts, const Totals *totals)
{
    const Tally *tally = &counts->tally;
    int64_t failed = tally->failed + tally->not_run, skipped = tally_shown_skipped(tally);
    xml_writer_number(out, "testcasecount", tally_total(tally));
    xml_writer_attribute(out, "result",
                         failed > 0                          ? "Failed"
                         : tally->passed > 0 || skipped == 0 ? "Passed"
                                                             : "Skipped");
    xml_writer_number(out, "total", tally_total(tally));
    xml_writer_number(out, "passed", tally->passed);
    xml_writer_number(out, "failed", failed);
    xml_writer_number(out, "skipped", skipped);
    append_times(out, totals, counts->began_usec, counts->ended_usec);
    g_string_append(out, " warnings=\"0\" inconclusive=\"0\" asserts=\"0\">\n");
}

static void open_suite(GString *out, const char *type, const char *full_name, int64_t id,
                       const char *name)
{
    g_string_append_printf(out, "<test-suite type=\"%s\"", type);
    xml_writer_number(out, "id", id);
    xml_writer_attribute(out, "name", name);
    xml_writer_attribute(out, "fullname", full_name);
}

static void write_report(Spool *file, CaseGroups *cases, const Totals *totals)
{
    const CaseCounts *all = case_groups_counts(cases, NULL);
    int64_t id = tally_total(&all->tally);
    g_string_append_printf(spool_text(file), XML_WRITER_SIGNATURE "%s-->\n<test-run id=\"0\"",
                           totals->id);
    append_counts(spool_text(file), all, totals);
    const char *suite = NULL;
    for (EACH(const CaseGroup, group, case_groups_sorted(cases))) {
        GString *out = spool_text(file);
        if (g_strcmp0(suite, group->suite) != 0) {
            g_string_append(out, suite != NULL ? "</test-suite>\n" : "");
            suite = group->suite;
            open_suite(out, "Assembly", totals_assembly(totals, suite), ++id, suite);
            append_counts(out, case_groups_counts(cases, suite), totals);
        }
        const char *dot = strrchr(group->class_name, '.');
        open_suite(out, "TestFixture", group->class_name, ++id,
                   dot != NULL ? dot + 1 : group->class_name);
        xml_writer_attribute(out, "classname", group->class_name);
        append_counts(out, &group->counts, totals);
        case_groups_copy(cases, group, file);
        g_string_append(spool_text(file), "</test-suite>\n");
    }
    g_string_append(spool_text(file),
                    suite != NULL ? "</test-suite>\n</test-run>\n" : "</test-run>\n");
}

const ResultFormat nunit_format = {append_case, write_report};
