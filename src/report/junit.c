#include "report/junit.h"

#include "base/collections.h"
#include "base/files.h"
#include "formats/names.h"
#include "formats/xml.h"
#include "report/xml_writer.h"

#include <inttypes.h>
#include <string.h>

#define MAX_MESSAGE_ATTRIBUTE 1000

typedef struct {
    Tally tally;
    int64_t errors; /* the red results that are an <error>, not a <failure> */
} Counts;

typedef struct {
    int64_t offset;
    int64_t length;
} Extent;

/* Lanes report their classes at the same time, so a class's cases lie scattered in the spool. */
typedef struct {
    char *suite;
    char *class_name;
    int64_t started_at;
    Counts counts;
    GArray *extents;
} Group;

struct Junit {
    const Totals *totals;
    Spool *file;
    Spool *cases;
    const XmlEvents *xml_events;
    char *shown_folder;
    GHashTable *groups; /* a set of Group */
    Counts counts;
};

static guint group_hash(const void *data)
{
    const Group *group = data;
    return g_str_hash(group->suite) * 31 + g_str_hash(group->class_name);
}

static int group_compare(const void *left, const void *right)
{
    const Group *a = left, *b = right;
    int order = strcmp(a->suite, b->suite);
    return order != 0 ? order : strcmp(a->class_name, b->class_name);
}

static gboolean group_equal(const void *left, const void *right)
{
    return group_compare(left, right) == 0;
}

static void group_free(void *data)
{
    Group *group = data;
    g_free(group->suite);
    g_free(group->class_name);
    g_array_unref(group->extents);
    g_free(group);
}

Junit *junit_new(Spool *file, const Totals *totals, const XmlEvents *xml_events,
                 ReportLocation location, GError **error)
{
    return NEW(Junit, totals, file, spool_new(location, "junit.xml", SPOOL_SCRATCH, error),
               xml_events, path_for_display(location.folder),
               g_hash_table_new_full(group_hash, group_equal, group_free, NULL));
}

void junit_free(Junit *junit)
{
    spool_free(junit->cases);
    g_free(junit->shown_folder);
    g_hash_table_unref(junit->groups);
    g_free(junit);
}

static Group *group_for(Junit *junit, const Event *event)
{
    const TestFinished *result = &event->test_finished;
    const char *class_name = text_is_empty(result->class_name) ? result->suite : result->class_name;
    Group key = {(char *)result->suite, (char *)class_name};
    Group *group = g_hash_table_lookup(junit->groups, &key);
    if (group == NULL) {
        group = NEW(Group, g_strdup(result->suite), g_strdup(class_name),
                    junit->totals->started_at + event->usec - result->duration_usec,
                    .extents = g_array_new(false, false, sizeof(Extent)));
        g_hash_table_add(junit->groups, group);
    }
    return group;
}

static void group_extend(Group *group, int64_t start, int64_t end)
{
    GArray *extents = group->extents;
    Extent *last = extents->len == 0 ? NULL : &g_array_index(extents, Extent, extents->len - 1);
    Extent added = {start, end - start};
    if (last != NULL && last->offset + last->length == start)
        last->length += added.length;
    else
        g_array_append_val(extents, added);
}

static bool is_error(const TestFinished *result)
{
    return result->outcome == OUTCOME_NOT_RUN ||
           (result->outcome == OUTCOME_FAILED && result->failure == FAILURE_ERROR);
}

static void counts_add(Counts *counts, const TestFinished *result)
{
    tally_add(&counts->tally, result);
    counts->errors += is_error(result);
}

static void append_seconds(GString *out, int64_t usec)
{
    usec = MAX(usec, 0);
    g_string_append_printf(out, " time=\"%" PRId64 ".%06d\"", usec / G_USEC_PER_SEC,
                           (int)(usec % G_USEC_PER_SEC));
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
    const char *element = is_error(result) ? "error" : "failure";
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
    Group *group = group_for(junit, event);
    counts_add(&group->counts, result);
    counts_add(&junit->counts, result);

    int64_t start = spool_size(junit->cases);
    GString *out = spool_text(junit->cases);
    g_string_append(out, "    <testcase");
    xml_writer_attribute(out, "classname", group->class_name);
    xml_writer_attribute(out, "name", name_without_class(result->name, group->class_name));
    append_seconds(out, result->duration_usec);
    g_string_append(out, ">\n");
    xml_events_append_result(out, event);
    if (result_is_red(result))
        append_problem(out, result);
    if (result->outcome == OUTCOME_SKIPPED) {
        g_string_append(out, "      <skipped");
        if (!text_is_empty(result->message))
            append_headline(out, result->message);
        g_string_append(out, " />\n");
    }
    append_output(out, junit, result);
    xml_writer_element(out, 6, "system-err", result->error_output);
    g_string_append(out, "    </testcase>\n");
    group_extend(group, start, spool_size(junit->cases));
}

static void append_counts(GString *out, const Counts *counts)
{
    const Tally *tally = &counts->tally;
    g_string_append_printf(out,
                           " tests=\"%" PRId64 "\" failures=\"%" PRId64 "\" errors=\"%" PRId64
                           "\" skipped=\"%" PRId64 "\"",
                           tally_total(tally), tally->failed + tally->not_run - counts->errors,
                           counts->errors, tally->skipped);
    append_seconds(out, tally->test_usec);
}

static void write_group(Junit *junit, const Group *group)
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
    xml_writer_time(out, "timestamp", group->started_at);
    xml_writer_attribute(out, "hostname", junit->totals->machine);
    g_string_append(out, ">\n");
    for (EACH_AT(const Extent, extent, group->extents))
        spool_copy(junit->file, junit->cases, extent->offset, extent->length);
    g_string_append(spool_text(junit->file), "  </testsuite>\n");
}

void junit_finish(Junit *junit)
{
    g_autofree char *name = totals_title(junit->totals);
    GString *out = spool_text(junit->file);
    g_string_append(out, XML_WRITER_DECLARATION "<testsuites");
    xml_writer_attribute(out, "name", name);
    append_counts(out, &junit->counts);
    g_string_append_printf(out, ">\n%s", junit->xml_events->head->str);
    g_autoptr(GList) groups = g_list_sort(g_hash_table_get_keys(junit->groups), group_compare);
    for (const GList *item = groups; item != NULL; item = item->next)
        write_group(junit, item->data);
    g_string_append_printf(spool_text(junit->file), "%s</testsuites>\n",
                           junit->xml_events->tail->str);
}
