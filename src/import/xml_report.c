#include "import/xml_report.h"

#include "base/collections.h"
#include "base/error.h"
#include "base/text.h"
#include "formats/event_json.h"
#include "formats/names.h"
#include "model/test.h"
#include "report/case_groups.h"
#include "report/report_set.h"
#include "report/xml_events.h"

#define TITLE_PREFIX "lanes run "
#define NOT_RUN_PREFIX "Not run: "
#define MAX_TEXT_BYTES ((size_t)4 << 20)

Case *case_new(void)
{
    return NEW(Case, .categories = g_strv_builder_new(), .attachments = g_strv_builder_new());
}

void case_free(Case *item)
{
    char *texts[] = {item->suite,        item->storage, item->class_name, item->method,
                     item->display_name, item->machine, item->xml_event};
    GString *blocks[] = {item->message, item->stack, item->output, item->error_output};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        g_free(texts[i]);
    for (size_t i = 0; i < G_N_ELEMENTS(blocks); i++)
        if (blocks[i] != NULL)
            g_string_free(blocks[i], true);
    g_strv_builder_unref(item->categories);
    g_strv_builder_unref(item->attachments);
    g_free(item);
}

void case_add_text(GString **to, const char *text)
{
    if (text_is_blank(text))
        return;
    if (*to == NULL)
        *to = g_string_new(text);
    else if ((*to)->len < MAX_TEXT_BYTES)
        g_string_append_printf(*to, "\n%s", text);
}

XmlReport xml_report_new(ReadRequest *request)
{
    return (XmlReport){request, .labels = table_by_text(g_free), .commands = table_by_text(NULL)};
}

void xml_report_clear(XmlReport *report)
{
    g_free(report->id);
    g_free(report->machine);
    g_free(report->run_error);
    g_hash_table_unref(report->labels);
    g_hash_table_unref(report->commands);
}

void xml_report_identify(XmlReport *report, const char **attributes)
{
    const char *title = xml_stream_attribute(attributes, "name", "");
    report->request->is_foreign = !g_str_has_prefix(title, TITLE_PREFIX);
    const char *id = report->request->is_foreign ? "" : title + strlen(TITLE_PREFIX);
    report->id = g_strndup(id, strcspn(id, " "));
    report->is_part = strchr(id, ' ') != NULL;
}

static void pass_on(const Event *event, void *data)
{
    XmlReport *report = data;
    report->has_started = true;
    if (event->kind == EVENT_SUITE_FOUND) {
        const SuiteFound *found = &event->suite_found;
        g_hash_table_insert(report->labels, g_strdup(found->label), g_strdup(found->label));
        if (found->path != NULL)
            g_hash_table_insert(report->labels, g_strdup(found->path), g_strdup(found->label));
        if (strcmp(found->protocol, protocol_name(PROTOCOL_COMMAND)) == 0)
            g_hash_table_add(report->commands, g_strdup(found->label));
    }
    report->request->sink(event, report->request->data);
}

static void start(XmlReport *report)
{
    if (!report->has_started)
        pass_on(&(Event){EVENT_RUN_STARTED,
                         .run_started = {report->id, report->started_at,
                                         report->machine != NULL ? report->machine : "", ""}},
                report);
}

static void on_xml_event(const Event *event, void *data)
{
    XmlReport *report = data;
    report->has_xml_events |= event->kind == EVENT_RUN_STARTED && !report->has_started;
    if (report->has_xml_events && event->kind != EVENT_TEST_FINISHED)
        pass_on(event, report);
}

void xml_report_comment(XmlReport *report, XmlStream *stream, const char *text, Case *open)
{
    if (report->request->is_foreign || !g_str_has_prefix(text, XML_EVENT_PREFIX))
        return;
    text += strlen(XML_EVENT_PREFIX);
    g_autoptr(GError) error = NULL;
    if (!event_json_parse(text, strlen(text), on_xml_event, report, &error))
        xml_stream_refuse(stream, "%s", error->message);
    else if (open != NULL && open->xml_event == NULL)
        open->xml_event = g_strdup(text);
}

/* "Shop.Tests" for C:\out\Shop.Tests.dll. */
static char *stem_of(const char *path)
{
    const char *name = path + strlen(path);
    while (name > path && strchr("/\\", name[-1]) == NULL)
        name--;
    const char *dot = strrchr(name, '.');
    return dot != NULL && dot > name ? g_strndup(name, dot - name) : g_strdup(name);
}

static const char *label_of(XmlReport *report, const Case *item)
{
    const char *key = item->suite != NULL     ? item->suite
                      : item->storage != NULL ? item->storage
                                              : report->request->path;
    if (!g_hash_table_contains(report->labels, key)) {
        g_autofree char *label = item->suite != NULL ? g_strdup(key) : stem_of(key);
        if (!g_hash_table_contains(report->labels, label))
            pass_on(&(Event){EVENT_SUITE_FOUND,
                             .suite_found = {label, label, item->storage, NULL,
                                             framework_name(FRAMEWORK_OTHER), "", label}},
                    report);
        g_hash_table_insert(report->labels, g_strdup(key), g_strdup(label));
    }
    return g_hash_table_lookup(report->labels, key);
}

/* "Add" for "Add(1, 2)" and "Add (1,2)". A name with blanks in it is no .NET member's, and stays.
 */
static char *without_arguments(const char *name)
{
    size_t length = strcspn(name, " (/");
    bool has_arguments = length > 0 && name[length + (name[length] == ' ')] == '(';
    return has_arguments ? g_strndup(name, length) : g_strdup(name);
}

/* Some adapters give the class only as the start of the test's name. */
static char *fixture_of(const Case *item, const char *suite)
{
    if (item->class_name != NULL)
        return g_strdup(item->class_name);
    g_autofree char *bare = without_arguments(item->display_name);
    const char *dot = strchr(bare, ' ') == NULL ? strrchr(bare, '.') : NULL;
    return dot != NULL ? g_strndup(bare, dot - bare) : g_strdup(suite);
}

static const char *text_of(const GString *text)
{
    return text != NULL ? text->str : NULL;
}

typedef struct {
    XmlReport *report;
    const Event *from_xml;
} Overlay;

/* The event comment has all but the texts and files. A test that the XML has as red stays red. */
static void on_result_event(const Event *event, void *data)
{
    const Overlay *overlay = data;
    const TestFinished *xml = &overlay->from_xml->test_finished;
    Event whole = *event;
    TestFinished *result = &whole.test_finished;
    if (event->kind != EVENT_TEST_FINISHED || (result_is_red(xml) && !result_is_red(result))) {
        pass_on(overlay->from_xml, overlay->report);
        return;
    }
    if (result->failure == FAILURE_ERROR && strcmp(result->name, REPORT_VERDICT_ENTRY) == 0)
        return;
    bool has_prefix = result->outcome == OUTCOME_NOT_RUN && xml->message != NULL &&
                      g_str_has_prefix(xml->message, NOT_RUN_PREFIX);
    result->message = has_prefix ? xml->message + strlen(NOT_RUN_PREFIX) : xml->message;
    result->stack = xml->stack;
    result->output = xml->output;
    result->error_output = xml->error_output;
    result->categories = xml->categories;
    result->attachments = xml->attachments;
    pass_on(&whole, overlay->report);
}

void xml_report_result(XmlReport *report, const Case *item)
{
    if (report->machine == NULL)
        report->machine = g_strdup(item->machine);
    start(report);
    bool is_verdict = item->xml_event != NULL &&
                      strstr(item->xml_event, "\"name\":\"" REPORT_VERDICT_ENTRY "\"") != NULL;
    const char *suite = is_verdict && report->has_xml_events ? "" : label_of(report, item);
    bool is_command = g_hash_table_contains(report->commands, suite);
    g_autofree char *fixture = fixture_of(item, suite);
    g_autofree char *class_name = is_command ? g_strdup(fixture) : without_arguments(fixture);
    g_autofree char *name = test_full_name(is_command ? "" : fixture, item->display_name);
    g_autofree char *method =
        is_command ? g_strdup(name)
                   : without_arguments(name_without_class(
                         item->method != NULL ? item->method : item->display_name, fixture));
    g_auto(GStrv) categories = g_strv_builder_end(item->categories);
    g_auto(GStrv) attachments = g_strv_builder_end(item->attachments);

    bool has_time = report->started_at > 0 && item->ended_at >= report->started_at;
    Event event = {EVENT_TEST_FINISHED, has_time ? item->ended_at - report->started_at
                                                 : report->usec + item->duration_usec};
    event.test_finished = (TestFinished){suite,
                                         class_name,
                                         name,
                                         item->display_name,
                                         class_name,
                                         method,
                                         item->outcome,
                                         FAILURE_TEST,
                                         item->duration_usec,
                                         text_of(item->message),
                                         text_of(item->stack),
                                         text_of(item->output),
                                         text_of(item->error_output),
                                         .categories = (const char *const *)categories,
                                         .attachments = (const char *const *)attachments,
                                         .machine = item->machine,
                                         .flaky = item->flaky};
    if (item->outcome == OUTCOME_SKIPPED &&
        g_strcmp0(text_of(item->message), UNAFFECTED_MESSAGE) == 0) {
        event.test_finished.outcome = OUTCOME_UNAFFECTED;
        event.test_finished.message = NULL;
    }
    report->usec = MAX(report->usec, event.usec);
    tally_add(&report->tally, &event.test_finished);
    if (item->xml_event == NULL || !report->has_xml_events)
        pass_on(&event, report);
    else
        event_json_parse(item->xml_event, strlen(item->xml_event), on_result_event,
                         &(Overlay){report, &event}, NULL);
}

void xml_report_finish(XmlReport *report)
{
    start(report);
    if (report->has_xml_events)
        return;
    RunFinished finished = {VERDICT_PASSED, EXIT_PASSED};
    if (report->is_part)
        finished =
            (RunFinished){VERDICT_INCOMPLETE, EXIT_INCOMPLETE,
                          "it is part of a run, and has lost the comments that say of which"};
    else if (report->tally.failed > 0)
        finished = (RunFinished){VERDICT_FAILED, EXIT_FAILED};
    else if (report->run_error != NULL)
        finished = (RunFinished){VERDICT_INCOMPLETE, EXIT_INCOMPLETE, report->run_error};
    bool has_times = report->started_at > 0 && report->finished_at > report->started_at;
    pass_on(&(Event){EVENT_RUN_FINISHED,
                     has_times ? report->finished_at - report->started_at : report->usec,
                     .run_finished = finished},
            report);
}
