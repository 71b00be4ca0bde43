/* TRX, from VSTest, Microsoft.Testing.Platform, the old MSTest.exe and lanes. */
#include "base/collections.h"
#include "base/text.h"
#include "import/trx_definitions.h"

#include <inttypes.h>

#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})
#define MAX_DAYS 10000

typedef struct {
    Case *item;
    char *folder; /* of its files */
    bool has_rows;
    int64_t failures_before;
} Open;

typedef struct {
    XmlReport report;
    Definitions *definitions; /* NULL in a brief reading */
    GArray *open;             /* results, the outermost first */
    char *deployment_root;
    int64_t elements, declared; /* results, their parents included */
    char *outcome, *first_error;
    bool has_error;
} Reader;

static void open_clear(void *data)
{
    case_free(((Open *)data)->item);
    g_free(((Open *)data)->folder);
}

static Open *innermost(const Reader *reader)
{
    return reader->open->len == 0 ? NULL
                                  : &g_array_index(reader->open, Open, reader->open->len - 1);
}

static bool is_among(const char *word, const char *const *words)
{
    for (; *words != NULL; words++)
        if (g_ascii_strcasecmp(word, *words) == 0)
            return true;
    return false;
}

static Outcome outcome_of(const char *word)
{
    if (is_among(word, WORDS("Passed", "PassedButRunAborted", "Completed", "Warning")))
        return OUTCOME_PASSED;
    return is_among(word,
                    WORDS("NotExecuted", "Inconclusive", "NotRunnable", "Pending", "InProgress"))
               ? OUTCOME_SKIPPED
               : OUTCOME_FAILED;
}

/* A TimeSpan: [-][d.]hh:mm:ss[.fffffff]. A negative one comes of a clock that was set back. */
static bool read_duration(const char *text, int64_t *out_usec)
{
    g_auto(GStrv) parts = g_strsplit(text + (text[0] == '-'), ":", 4);
    if (g_strv_length(parts) != 3 || strspn(text, "-.:" G_CSET_DIGITS) != strlen(text))
        return false;
    char *dot = strchr(parts[0], '.'), *end;
    if (dot != NULL)
        *dot = '\0';
    guint64 days = 0, hours, minutes;
    double seconds = g_ascii_strtod(parts[2], &end);
    if ((dot != NULL && !g_ascii_string_to_unsigned(parts[0], 10, 0, MAX_DAYS, &days, NULL)) ||
        !g_ascii_string_to_unsigned(dot != NULL ? dot + 1 : parts[0], 10, 0, MAX_DAYS, &hours,
                                    NULL) ||
        !g_ascii_string_to_unsigned(parts[1], 10, 0, 59, &minutes, NULL) || end == parts[2] ||
        *end != '\0' || seconds < 0 || seconds > 60)
        return false;
    seconds += (double)((days * 24 + hours) * 60 + minutes) * 60;
    *out_usec = text[0] == '-' ? 0 : (int64_t)(seconds * G_USEC_PER_SEC + 0.5);
    return true;
}

static bool is_result(const XmlStream *stream)
{
    const char *parent = xml_stream_parent(stream, 1);
    return strcmp(parent, "InnerResults") == 0 ||
           (strcmp(parent, "Results") == 0 && xml_stream_parent(stream, 3)[0] == '\0');
}

static void open_result(Reader *reader, XmlStream *stream, const char **attributes)
{
    const char *duration = xml_stream_attribute(attributes, "duration", NULL);
    const char *outcome = xml_stream_attribute(attributes, "outcome", "Error");
    const char *execution = xml_stream_attribute(attributes, "executionId", "");
    Case *item = case_new();
    item->display_name = g_strdup(xml_stream_attribute(attributes, "testName", "(no name)"));
    item->machine = g_strdup(xml_stream_attribute(attributes, "computerName", NULL));
    item->outcome = outcome_of(outcome);
    if (duration != NULL && !read_duration(duration, &item->duration_usec))
        xml_stream_refuse(stream, "expected a duration such as 00:00:01.5, got \"%.40s\"",
                          duration);
    if (is_among(outcome, WORDS("InProgress", "Pending", "PassedButRunAborted")) &&
        reader->report.run_error == NULL)
        reader->report.run_error = g_strdup_printf("%s is %s", item->display_name, outcome);
    if (is_among(outcome, WORDS("Timeout", "Aborted", "Disconnected")))
        case_add_text(&item->message, outcome);
    if (reader->definitions != NULL) {
        item->ended_at = text_iso_time(xml_stream_attribute(attributes, "endTime", NULL), true);
        definitions_fill(reader->definitions, xml_stream_attribute(attributes, "testId", ""), item);
    }
    if (innermost(reader) != NULL)
        innermost(reader)->has_rows = true;
    Open open = {item,
                 g_strdup(xml_stream_attribute(attributes, "relativeResultsDirectory", execution)),
                 .failures_before = reader->report.tally.failed};
    g_array_append_val(reader->open, open);
    reader->elements++;
}

/* Rows take the place of their parent. */
static void close_result(Reader *reader)
{
    const Open *open = innermost(reader);
    XmlReport *report = &reader->report;
    if (!open->has_rows)
        xml_report_result(report, open->item);
    else if (open->item->outcome == OUTCOME_FAILED &&
             report->tally.failed == open->failures_before && report->run_error == NULL)
        report->run_error =
            g_strdup_printf("%s failed, though none of its rows did", open->item->display_name);
    g_array_set_size(reader->open, reader->open->len - 1);
}

static void add_file(const Reader *reader, const Open *open, const char *path)
{
    g_autofree char *whole =
        g_build_filename(reader->deployment_root != NULL ? reader->deployment_root : ".", "In",
                         open->folder, path, NULL);
    g_strv_builder_add(open->item->attachments, g_strdelimit(whole, "\\", '/'));
}

static void keep_once(char **to, const char *text)
{
    if (*to == NULL)
        *to = g_strdup(text);
}

static void read_run_element(Reader *reader, XmlStream *stream, const char *name,
                             const char **attributes)
{
    const char *outcome = xml_stream_attribute(attributes, "outcome", "");
    if (xml_stream_parent(stream, 1)[0] == '\0') {
        xml_report_identify(&reader->report, attributes);
    } else if (strcmp(name, "Times") == 0) {
        reader->report.started_at =
            text_iso_time(xml_stream_attribute(attributes, "start", NULL), true);
        reader->report.finished_at =
            text_iso_time(xml_stream_attribute(attributes, "finish", NULL), true);
    } else if (strcmp(name, "Deployment") == 0) {
        keep_once(&reader->deployment_root,
                  xml_stream_attribute(attributes, "runDeploymentRoot", NULL));
    } else if (strcmp(name, "ResultSummary") == 0) {
        keep_once(&reader->outcome, outcome);
    } else if (strcmp(name, "Counters") == 0) {
        reader->declared =
            g_ascii_strtoll(xml_stream_attribute(attributes, "total", "0"), NULL, 10);
    } else if (strcmp(name, "RunInfo") == 0) {
        reader->has_error |= is_among(outcome, WORDS("Error", "Failed", "Aborted", "Timeout"));
    } else if (strcmp(name, "Text") == 0 && reader->has_error) {
        xml_stream_keep_text(stream);
    }
}

static GString **text_place(Case *item, const char *name)
{
    return strcmp(name, "Message") == 0                                     ? &item->message
           : strcmp(name, "StackTrace") == 0                                ? &item->stack
           : strcmp(name, "StdErr") == 0                                    ? &item->error_output
           : strcmp(name, "StdOut") == 0 || strcmp(name, "DebugTrace") == 0 ? &item->output
                                                                            : NULL;
}

static void on_start(XmlStream *stream, const char *name, const char **attributes, void *data)
{
    Reader *reader = data;
    const Open *open = innermost(reader);
    if (is_result(stream))
        open_result(reader, stream, attributes);
    else if (open == NULL)
        read_run_element(reader, stream, name, attributes);
    else if (reader->definitions != NULL && strcmp(name, "ResultFile") == 0)
        add_file(reader, open, xml_stream_attribute(attributes, "path", ""));
    /* Even a brief reading needs the message that tells an unaffected test from a skipped one. */
    else if (reader->definitions != NULL
                 ? text_place(open->item, name) != NULL
                 : open->item->outcome == OUTCOME_SKIPPED && strcmp(name, "Message") == 0)
        xml_stream_keep_text(stream);
}

static void on_end(XmlStream *stream, const char *name, const char *text, void *data)
{
    Reader *reader = data;
    const Open *open = innermost(reader);
    if (is_result(stream))
        close_result(reader);
    else if (open == NULL)
        keep_once(&reader->first_error, text);
    else if (text != NULL && strcmp(xml_stream_parent(stream, 1), "TextMessages") == 0)
        case_add_text(&open->item->output, text);
    else if (text != NULL)
        case_add_text(text_place(open->item, name), text);
}

static void on_comment(XmlStream *stream, const char *text, void *data)
{
    Reader *reader = data;
    const Open *open = innermost(reader);
    xml_report_comment(&reader->report, stream, text, open != NULL ? open->item : NULL);
}

/* An aborted run may list nothing but passes. */
static char *find_run_error(const Reader *reader)
{
    if (reader->first_error != NULL)
        return g_strdup_printf("its run ended in an error: %.300s",
                               g_strstrip(reader->first_error));
    if (reader->outcome == NULL)
        return g_strdup("it has no ResultSummary, so its run may not have ended");
    if (reader->has_error ||
        !is_among(reader->outcome, WORDS("Completed", "Complete", "Passed", "Warning",
                                         "Inconclusive", "NotExecuted")))
        return g_strdup_printf("its run ended as \"%s\", though no test failed",
                               reader->has_error ? "Error" : reader->outcome);
    if (reader->declared > reader->elements)
        return g_strdup_printf("it counts %" PRId64 " results but holds %" PRId64, reader->declared,
                               reader->elements);
    return NULL;
}

bool trx_read(ReadRequest *request, GError **error)
{
    g_autoptr(Definitions) definitions = NULL;
    if (!request->is_brief && (definitions = definitions_read(request->path, error)) == NULL)
        return false;
    Reader reader = {xml_report_new(request), definitions, array_new(sizeof(Open), open_clear)};

    bool is_read = xml_stream_read(request->path, &(XmlListener){on_start, on_end, on_comment},
                                   &reader, error);
    if (is_read && reader.report.run_error == NULL)
        reader.report.run_error = find_run_error(&reader);
    if (is_read)
        xml_report_finish(&reader.report);

    xml_report_clear(&reader.report);
    g_array_unref(reader.open);
    g_free(reader.deployment_root);
    g_free(reader.outcome);
    g_free(reader.first_error);
    return is_read;
}
