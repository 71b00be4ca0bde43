/* JUnit XML, in the dialects of the tools that write it. */
#include "base/text.h"
#include "import/xml_report.h"

#include <inttypes.h>

#define MAX_SECONDS 1e9
#define ATTACHMENT_MARK "[[ATTACHMENT|"

typedef struct {
    XmlReport report;
    GPtrArray *suites; /* the names of the open testsuite elements */
    char *package, *machine;
    Case *item;
    char *headline; /* of the open failure */
    GArray *due;    /* for each open suite, how many results there are to be at its end */
    bool has_declared_failure;
    GRegex *grouped, *ambiguous, *attachment;
} Reader;

/* Some tools write numbers in their machine's locale. */
static void read_time(Reader *reader, XmlStream *stream, const char *text)
{
    g_autoptr(GString) number = g_string_new(text);
    if (strchr(text, ',') != NULL && g_regex_match(reader->ambiguous, text, 0, NULL)) {
        xml_stream_refuse(stream,
                          "the time \"%s\" may be seconds or thousands of them; have it "
                          "written with a point",
                          text);
        return;
    }
    if (strchr(text, ',') != NULL)
        g_string_replace(number, ",", g_regex_match(reader->grouped, text, 0, NULL) ? "" : ".", 0);
    char *end;
    double seconds = g_ascii_strtod(number->str, &end);
    if (end == number->str || !text_is_blank(end) || !(seconds <= MAX_SECONDS))
        xml_stream_refuse(stream, "expected a time in seconds, such as 1.5, got \"%.40s\"", text);
    else
        reader->item->duration_usec = (int64_t)(MAX(seconds, 0) * G_USEC_PER_SEC + 0.5);
}

static void open_case(Reader *reader, XmlStream *stream, const char **attributes)
{
    const char *suite = reader->suites->pdata[reader->suites->len - 1];
    const char *outermost = reader->suites->pdata[MIN(reader->suites->len - 1, 1)];
    Case *item = reader->item = case_new();
    item->suite = reader->report.has_xml_events ? g_strdup(reader->package) : NULL;
    item->storage = g_str_has_suffix(outermost, ".dll") ? g_strdup(outermost) : NULL;
    item->machine = g_strdup(reader->machine);
    item->display_name = g_strdup(xml_stream_attribute(attributes, "name", "(no name)"));
    item->class_name =
        g_strdup(xml_stream_attribute(attributes, "classname", suite[0] != '\0' ? suite : NULL));
    read_time(reader, stream, xml_stream_attribute(attributes, "time", "0"));

    /* GoogleTest and CTest say some outcomes by these alone. */
    static const char *const skips[] = {"notrun", "disabled", "skipped", NULL};
    static const char *const failures[] = {"fail", "failed", "failure", "error", NULL};
    static const char *const keys[] = {"status", "result"};
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
        g_autofree char *word = g_ascii_strdown(xml_stream_attribute(attributes, keys[i], ""), -1);
        if (g_strv_contains(failures, word))
            item->outcome = OUTCOME_FAILED;
        else if (g_strv_contains(skips, word) && item->outcome != OUTCOME_FAILED)
            item->outcome = OUTCOME_SKIPPED;
    }
}

static bool is_suite(const char *name)
{
    return strcmp(name, "testsuite") == 0 || strcmp(name, "testsuites") == 0;
}

static bool is_failure(const char *name)
{
    return strcmp(name, "failure") == 0 || strcmp(name, "error") == 0;
}

static int64_t count_in(const char **attributes, const char *name)
{
    return g_ascii_strtoll(xml_stream_attribute(attributes, name, "0"), NULL, 10);
}

static void open_suite(Reader *reader, const char **attributes)
{
    if (reader->suites->len == 0)
        xml_report_identify(&reader->report, attributes);
    if (reader->report.started_at == 0)
        reader->report.started_at =
            text_iso_time(xml_stream_attribute(attributes, "timestamp", NULL), true);
    const char *name = xml_stream_attribute(attributes, "name", "");
    g_ptr_array_add(reader->suites, g_strdup(name));
    /* pytest counts subtests, which have no element. */
    int64_t due = strcmp(name, "pytest") == 0 ? 0 : count_in(attributes, "tests");
    due = CLAMP(due, 0, INT32_MAX) + tally_total(&reader->report.tally);
    g_array_append_val(reader->due, due);
    text_set(&reader->package, xml_stream_attribute(attributes, "package", NULL));
    text_set(&reader->machine, xml_stream_attribute(attributes, "hostname", NULL));
    reader->has_declared_failure |=
        count_in(attributes, "failures") > 0 || count_in(attributes, "errors") > 0;
}

static void close_suite(Reader *reader)
{
    unsigned last = reader->suites->len - 1;
    int64_t lacking =
        g_array_index(reader->due, int64_t, last) - tally_total(&reader->report.tally);
    if (lacking > 0 && reader->report.run_error == NULL)
        reader->report.run_error =
            g_strdup_printf("the suite \"%s\" counts %" PRId64 " more test%s than it holds",
                            (char *)reader->suites->pdata[last], lacking, text_plural(lacking));
    g_ptr_array_remove_index(reader->suites, last);
    g_array_set_size(reader->due, last);
}

static void on_start(XmlStream *stream, const char *name, const char **attributes, void *data)
{
    Reader *reader = data;
    Case *item = reader->item;
    if (item == NULL) {
        if (is_suite(name))
            open_suite(reader, attributes);
        else if (strcmp(name, "testcase") == 0)
            open_case(reader, stream, attributes);
        reader->has_declared_failure |= is_failure(name);
        return;
    }
    if (strcmp(name, "testcase") == 0)
        xml_stream_refuse(stream, "a testcase is inside another");
    if (strcmp(xml_stream_parent(stream, 1), "testcase") != 0)
        return;
    if (is_failure(name))
        item->outcome = OUTCOME_FAILED;
    else if (strcmp(name, "skipped") == 0 && item->outcome != OUTCOME_FAILED)
        item->outcome = OUTCOME_SKIPPED;
    item->flaky |= g_str_has_prefix(name, "flaky");
    text_set(&reader->headline, xml_stream_attribute(attributes, "message", NULL));
    if (!reader->report.request->is_brief)
        xml_stream_keep_text(stream);
}

/* lanes writes the path as the folder that it ran in saw it. */
static gboolean take_attachment(const GMatchInfo *match, GString *unused, void *data)
{
    Reader *reader = data;
    g_autofree char *path = g_match_info_fetch(match, 1);
    const char *own = reader->report.has_xml_events ? g_strrstr(path, "/In/") : NULL;
    while (own != NULL && own > path && own[-1] != '/')
        own--;
    g_strv_builder_add(reader->item->attachments, own != NULL ? own : path);
    return false;
}

static void add_output(Reader *reader, GString **to, const char *text)
{
    g_autofree char *rest = text == NULL || strstr(text, ATTACHMENT_MARK) == NULL
                                ? NULL
                                : g_regex_replace_eval(reader->attachment, text, -1, 0, 0,
                                                       take_attachment, reader, NULL);
    case_add_text(to, rest != NULL ? rest : text);
}

/* The text often starts with the message again. */
static void add_problem(Reader *reader, const char *text)
{
    bool repeats =
        reader->headline == NULL || (text != NULL && strstr(text, reader->headline) != NULL);
    case_add_text(&reader->item->message, repeats ? text : reader->headline);
    case_add_text(&reader->item->stack, repeats ? NULL : text);
}

static void on_end(XmlStream *stream, const char *name, const char *text, void *data)
{
    Reader *reader = data;
    Case *item = reader->item;
    if (item == NULL) {
        if (is_suite(name))
            close_suite(reader);
    } else if (strcmp(name, "testcase") == 0) {
        xml_report_result(&reader->report, item);
        g_clear_pointer(&reader->item, case_free);
    } else if (is_failure(name) || strcmp(name, "skipped") == 0 ||
               g_str_has_prefix(name, "flaky")) {
        add_problem(reader, text);
    } else if (strcmp(name, "system-err") == 0) {
        add_output(reader, &item->error_output, text);
    } else if (strcmp(name, "properties") != 0) {
        add_output(reader, &item->output, text);
    }
}

static void on_comment(XmlStream *stream, const char *text, void *data)
{
    Reader *reader = data;
    xml_report_comment(&reader->report, stream, text, reader->item);
}

bool junit_read(ReadRequest *request, GError **error)
{
    g_autoptr(GRegex) grouped = g_regex_new("^\\d{1,3}(,\\d{3})+\\.\\d*$", 0, 0, NULL);
    g_autoptr(GRegex) ambiguous = g_regex_new("^[1-9]\\d{0,2},\\d{3}$", 0, 0, NULL);
    g_autoptr(GRegex) attachment =
        g_regex_new("\\[\\[ATTACHMENT\\|(.+?)\\]\\]\\n?", G_REGEX_RAW, 0, NULL);
    g_autoptr(GPtrArray) suites = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GArray) due = g_array_new(false, false, sizeof(int64_t));
    Reader reader = {
        xml_report_new(request), suites, .due = due, .grouped = grouped, .ambiguous = ambiguous,
        .attachment = attachment};

    bool is_read = xml_stream_read(request->path, &(XmlListener){on_start, on_end, on_comment},
                                   &reader, error);
    if (reader.has_declared_failure && reader.report.run_error == NULL)
        reader.report.run_error = g_strdup("it counts a failure or an error that no test has");
    if (is_read)
        xml_report_finish(&reader.report);

    xml_report_clear(&reader.report);
    g_clear_pointer(&reader.item, case_free);
    g_free(reader.package);
    g_free(reader.machine);
    g_free(reader.headline);
    return is_read;
}
