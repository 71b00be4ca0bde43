#include "report/xml_writer.h"

#include "formats/xml.h"

#include <inttypes.h>
#include <string.h>
#include <time.h>

#define END_OF_YEAR_9999 INT64_C(253402300799999999)

void xml_writer_attribute(GString *out, const char *name, const char *value)
{
    g_string_append_c(out, ' ');
    g_string_append(out, name);
    g_string_append(out, "=\"");
    xml_append_text(out, value, TEXT_LINE);
    g_string_append_c(out, '"');
}

void xml_writer_test_name(GString *out, const char *name, const char *value)
{
    g_string_append_printf(out, " %s=\"", name);
    for (size_t length; value[length = strcspn(value, "\t\n\r")] != '\0'; value += length + 1) {
        g_autofree char *part = g_strndup(value, length);
        xml_append_text(out, part, TEXT_LINE);
        g_string_append_printf(out, "&#x%X;", (unsigned)value[length]);
    }
    xml_append_text(out, value, TEXT_LINE);
    g_string_append_c(out, '"');
}

void xml_writer_time(GString *out, const char *name, int64_t usec)
{
    usec = CLAMP(usec, 0, END_OF_YEAR_9999);
    time_t seconds = usec / G_USEC_PER_SEC;
    struct tm parts;
    char date[sizeof "2026-01-02T03:04:05"];
    strftime(date, sizeof date, "%Y-%m-%dT%H:%M:%S", gmtime_r(&seconds, &parts));
    g_string_append_printf(out, " %s=\"%s.%06d0+00:00\"", name, date, (int)(usec % G_USEC_PER_SEC));
}

void xml_writer_element(GString *out, int indent, const char *name, const char *text)
{
    if (text_is_empty(text))
        return;
    g_string_append_printf(out, "%*s<%s>", indent, "", name);
    xml_append_text(out, text, TEXT_BLOCK);
    g_string_append_printf(out, "</%s>\n", name);
}

void xml_writer_seconds(GString *out, const char *name, int64_t usec)
{
    usec = MAX(usec, 0);
    g_string_append_printf(out, " %s=\"%" PRId64 ".%06d\"", name, usec / G_USEC_PER_SEC,
                           (int)(usec % G_USEC_PER_SEC));
}

void xml_writer_number(GString *out, const char *name, int64_t number)
{
    g_string_append_printf(out, " %s=\"%" PRId64 "\"", name, number);
}
