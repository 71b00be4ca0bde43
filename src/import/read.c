#include "import/read.h"

#include "base/error.h"
#include "base/files.h"
#include "base/text.h"
#include "import/xml_report.h"
#include "report/event_log.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    MAX_REPORT_GIB = 8,
    HEAD_BYTES = 256,
};

#define EXPECTED "expected TRX, JUnit XML or the events.jsonl of lanes"

static void on_root(XmlStream *stream, const char *name, const char **attributes, void *data)
{
    ReadRequest *request = data;
    if (strcmp(name, "TestRun") == 0)
        request->format = FORMAT_TRX;
    else if (strcmp(name, "testsuites") == 0 || strcmp(name, "testsuite") == 0)
        request->format = FORMAT_JUNIT;
    /* NUnit's and xUnit's own formats hold results, which must not be passed over. */
    static const char *const unread[] = {"test-run", "test-results", "assemblies", NULL};
    request->is_other_xml = request->format == FORMAT_NONE && !g_strv_contains(unread, name);
    if (request->format == FORMAT_NONE)
        xml_stream_refuse(stream, "it starts with <%s>; " EXPECTED, name);
    else
        xml_stream_stop(stream);
}

static bool read_xml(ReadRequest *request, GError **error)
{
    return xml_stream_read(request->path, &(XmlListener){on_root}, request, error) &&
           (request->format == FORMAT_TRX ? trx_read(request, error) : junit_read(request, error));
}

static bool read_json(ReadRequest *request, const char *head, GError **error)
{
    g_auto(GStrv) summary = g_regex_split_simple(
        "^\\{\\s*\"version\": *\\d+,\\s*\"run_id\": *\"([\\w-]+)\"", head, G_REGEX_RAW, 0);
    if (g_strv_length(summary) > 1) {
        request->format = FORMAT_SUMMARY;
        request->sink(&(Event){EVENT_RUN_STARTED, .run_started = {summary[1], 0, ""}},
                      request->data);
        return true;
    }
    if (strstr(head, "\"run_started\"") == NULL)
        return fail(error, EXIT_USAGE, "it is no test report; " EXPECTED);
    request->format = FORMAT_EVENTS;
    return event_log_read_lines(request->path, request->sink, request->data, error);
}

bool read_report(ReadRequest *request, GError **error)
{
    autofd int fd = open(request->path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    struct stat status;
    if (fd < 0 || fstat(fd, &status) != 0)
        return fail_errno(error, EXIT_USAGE, "cannot read it");
    if (!S_ISREG(status.st_mode))
        return fail(error, EXIT_USAGE, "it is not a file; a report is read more than once");
    if (status.st_size > (off_t)MAX_REPORT_GIB << 30)
        return fail(error, EXIT_USAGE, "it is larger than the limit of %d GiB", MAX_REPORT_GIB);
    char head[HEAD_BYTES + 1] = "";
    if (read(fd, head, HEAD_BYTES) <= 0)
        return fail(error, EXIT_USAGE, "it is empty");

    const char *start = head + text_bom_length(head, HEAD_BYTES);
    if (start[0] == '{')
        return read_json(request, start, error);
    if (memchr(head, '<', HEAD_BYTES) == NULL)
        return fail(error, EXIT_USAGE, "it is no test report; " EXPECTED);
    /* lanes writes such a file only beside the reports that it does read. */
    request->is_other_xml = strstr(head, "<!--lanes run ") != NULL;
    return request->is_other_xml
               ? fail(error, EXIT_USAGE, "lanes writes it for other tools; " EXPECTED)
               : read_xml(request, error);
}
