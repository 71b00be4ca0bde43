#include "report/xml_events.h"

#include "formats/event_json.h"

XmlEvents xml_events_new(void)
{
    return (XmlEvents){g_string_new(NULL), g_string_new(NULL)};
}

void xml_events_clear(XmlEvents *xml_events)
{
    g_string_free(xml_events->head, true);
    g_string_free(xml_events->tail, true);
}

static void append_xml_event(GString *out, int indent, const Event *event)
{
    g_autoptr(GString) line = g_string_new(NULL);
    event_json_append(line, event);
    g_string_truncate(line, line->len - 1);
    /* What JSON allows in a string and XML does not in a comment. */
    g_string_replace(line, "--", "-\\u002D", 0);
    g_string_replace(line, "&#", "\\u0026#", 0); /* which the reader would defuse */
    g_string_replace(line, "\xEF\xBF\xBE", "\\uFFFE", 0);
    g_string_replace(line, "\xEF\xBF\xBF", "\\uFFFF", 0);
    g_string_append_printf(out, "%*s<!--" XML_EVENT_PREFIX "%s-->\n", indent, "", line->str);
}

void xml_events_add(XmlEvents *xml_events, const Event *event)
{
    switch (event->kind) {
    case EVENT_TEST_FINISHED:
        xml_events->has_results = true;
        break;
    case EVENT_RUN_STARTED:
    case EVENT_SUITE_FOUND:
    case EVENT_SHARE_PLANNED:
    case EVENT_TESTS_SELECTED:
    case EVENT_QUEUE_DRAINED:
    case EVENT_SOURCE_MERGED:
    case EVENT_COVERAGE_WRITTEN:
    case EVENT_RUN_FINISHED:
        append_xml_event(xml_events->has_results ? xml_events->tail : xml_events->head, 2, event);
        break;
    default:
        break;
    }
}

void xml_events_append_result(GString *out, const Event *event)
{
    Event slim = *event;
    TestFinished *result = &slim.test_finished;
    if (!result_is_red(result) && !result_has_failed(result) && result->piece == NULL)
        return;
    result->message = result->stack = result->output = result->error_output = NULL;
    result->attachments = result->categories = NULL;
    append_xml_event(out, 6, &slim);
}
