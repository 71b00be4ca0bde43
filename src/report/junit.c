#include "report/junit.h"

#include "base/collections.h"
#include "base/files.h"
#include "formats/names.h"
#include "formats/xml.h"
#include "report/case_groups.h"
#include "report/xml_writer.h"

#include <inttypes.h>
#include <string.h>

#define MAX_MESSAGE_ATTRIBUTE 1000

struct Junit {
    const Totals *totals;
    Spool *file;
    CaseGroups *cases;
    const XmlEvents *xml_events;
    char *shown_folder;
};

Junit *junit_new(Spool *file, const Totals *totals, const XmlEvents *xml_events,
                 ReportLocation location, GError **error)
{
    return NEW(Junit, totals, file, case_groups_new(location, "junit.xml", error), xml_events,
               path_for_display(location.folder));
}

void junit_free(Junit *junit)
{
    case_groups_free(junit->cases);
    g_free(junit->shown_folder);
    g_free(junit);
}

/* The first line that says something, which is what readers put in their lists. */
static void append_headline(GString *out, const char *message)
{
    message += strspn(message, " \t\r\n");
    size_t length = MIN(strcspn(message, "\r\n"), MAX_MESSAGE_ATTRIBUTE);
    g_autofree char *line = g_strndup(message, length);
    xml_writer_attribute(out, "message", line);
}

static void append_problem(GString *out, const TestFinished *result)
{
    const char *element = result_is_error(result) ? "error" : "failure";
    g_autofree char *message = result_problem(result);
    g_string_append_printf(out, "      <%s", element);
    append_headline(out, message);
    xml_writer_attribute(out, "type",
                         result->outcome == OUTCOME_FAILED ? failure_names[result->failure]
                                                           : outcome_names[result->outcome]);
    g_string_append_c(out, '>');
    xml_append_text(out, message, TEXT_BLOCK);
    if (!text_is_empty(result->stack))
        xml_append_text(g_string_append_c(out, '\n'), result->stack, TEXT_BLOCK);
    g_string_append_printf(out, "</%s>\n", element);
}

/* Jenkins and GitLab resolve an attachment against the workspace, not against the report. */
static void append_output(GString *out, const Junit *junit, const TestFinished *result)
{
    g_autoptr(GString) text = g_string_new(result->output);
    for (const char *const *path = result->attachments; path != NULL && *path != NULL; path++) {
        if (text->len > 0 && text->str[text->len - 1] != '\n')
            g_string_append_c(text, '\n');
        g_string_append_printf(text, "[[ATTACHMENT|%s/%s]]\n", junit->shown_folder, *path);
    }
    xml_writer_element(out, 6, "system-out", text->str);
}

void junit_add(Junit *junit, const Event *event)
{
    const TestFinished *result = &event->test_finished;
    GString *out = case_groups_begin(junit->cases, event);
    g_string_append(out, "    <testcase");
    xml_writer_attribute(out, "classname", result_group(result));
    xml_writer_attribute(out, "name", name_without_class(result->name, result_group(result)));
    xml_writer_seconds(out, "time", result->duration_usec);
    g_string_append(out, ">\n");
    xml_events_append_result(out, event);
    if (result_is_red(result))
        append_problem(out, result);
    if (result_shows_skipped(result)) {
        g_string_append(out, "      <skipped");
        if (!text_is_empty(result->message))
            append_headline(out, result->message);
        g_string_append(out, " />\n");
    }
    append_output(out, junit, result);
    xml_writer_element(out, 6, "system-err", result->error_output);
    g_string_append(out, "    </testcase>\n");
    case_groups_end(junit->cases);
}

static void append_counts(GString *out, const CaseCounts *counts)
{
    const Tally *tally = &counts->tally;
    g_string_append_printf(out,
                           " tests=\"%" PRId64 "\" failures=\"%" PRId64 "\" errors=\"%" PRId64
                           "\" skipped=\"%" PRId64 "\"",
                           tally_total(tally), tally->failed + tally->not_run - counts->errors,
                           counts->errors, tally_shown_skipped(tally));
    xml_writer_seconds(out, "time", tally->test_usec);
}

static void write_group(Junit *junit, const CaseGroup *group)
{
    /* Readers merge testsuites by name, and one class can be in several suites. */
    bool ambiguous = junit->totals->suites->len > 1 && strcmp(group->suite, group->class_name) != 0;
    g_autofree char *name = ambiguous ? g_strconcat(group->suite, ": ", group->class_name, NULL)
                                      : g_strdup(group->class_name);
    GString *out = spool_text(junit->file);
    g_string_append(out, "  <testsuite");
    xml_writer_attribute(out, "name", name);
    xml_writer_attribute(out, "package", group->suite);
    append_counts(out, &group->counts);
    xml_writer_time(out, "timestamp", junit->totals->started_at + group->counts.began_usec);
    xml_writer_attribute(out, "hostname", junit->totals->machine);
    g_string_append(out, ">\n");
    case_groups_copy(junit->cases, group, junit->file);
    g_string_append(spool_text(junit->file), "  </testsuite>\n");
}

void junit_finish(Junit *junit)
{
    g_autofree char *name = totals_title(junit->totals);
    GString *out = spool_text(junit->file);
    g_string_append(out, XML_WRITER_DECLARATION "<testsuites");
    xml_writer_attribute(out, "name", name);
    append_counts(out, case_groups_counts(junit->cases, NULL));
    g_string_append_printf(out, ">\n%s", junit->xml_events->head->str);
    for (EACH(const CaseGroup, group, case_groups_sorted(junit->cases)))
        write_group(junit, group);
    g_string_append_printf(spool_text(junit->file), "%s</testsuites>\n",
                           junit->xml_events->tail->str);
}
