#include "report/event_log.h"

#include "base/text.h"
#include "formats/event_json.h"

#include <stdio.h>
#include <string.h>

#define MAX_LINE_MIB ((size_t)64)

typedef struct {
    EventSink sink;
    void *data;
    bool started;
    GQueue held; /* lines of the failures that are not judged yet; they are judged in order */
} Relay;

static void relay_event(const Event *event, void *data)
{
    Relay *relay = data;
    relay->started |= event->kind == EVENT_RUN_STARTED;
    if (event->kind == EVENT_FAILURE_HELD) {
        Event result = *event;
        result.kind = EVENT_TEST_FINISHED;
        result.test_finished.was_held = true;
        GString *line = g_string_new(NULL);
        event_json_append(line, &result);
        g_queue_push_tail(&relay->held, g_string_free(line, false));
    } else if (event->kind == EVENT_TEST_FINISHED && event->test_finished.was_held) {
        g_free(g_queue_pop_head(&relay->held));
    }
    if (relay->started)
        relay->sink(event, relay->data);
}

/* As getline, which has no limit. Returns whether the line is whole. */
static bool read_line(FILE *file, GString *line)
{
    g_string_truncate(line, 0);
    for (int byte; line->len <= MAX_LINE_MIB << 20 && (byte = getc_unlocked(file)) != EOF;) {
        if (byte == '\n')
            return true;
        g_string_append_c(line, (char)byte);
    }
    return false;
}

static bool read_lines(FILE *file, Relay *relay, GError **error)
{
    g_autoptr(GString) line = g_string_new(NULL);
    for (size_t number = 1;; number++) {
        bool is_whole = read_line(file, line);
        if (line->len > MAX_LINE_MIB << 20)
            return fail(error, EXIT_USAGE, "line %zu: longer than the limit of %zu MiB", number,
                        MAX_LINE_MIB);
        size_t mark = text_bom_length(line->str, line->len);
        bool is_blank = strspn(line->str, " \t\r") == line->len;
        if (!is_blank &&
            !event_json_parse(line->str + mark, line->len - mark, relay_event, relay,
                              is_whole ? error : NULL) &&
            is_whole) {
            g_prefix_error(error, "line %zu: ", number);
            return false;
        }
        if (!is_whole)
            return !ferror(file) || fail_errno(error, EXIT_USAGE, "cannot read it");
        if (!relay->started)
            return fail(error, EXIT_USAGE, "it does not begin with run_started");
    }
}

bool event_log_read_lines(const char *path, EventSink sink, void *data, GError **error)
{
    FILE *file = fopen(path, "re");
    if (file == NULL)
        return fail_errno(error, EXIT_USAGE, "cannot read it");
    Relay relay = {sink, data};
    bool ok = read_lines(file, &relay, error);
    fclose(file);
    for (char *line; (line = g_queue_pop_head(&relay.held)) != NULL; g_free(line))
        event_json_parse(line, strlen(line), sink, data, NULL);
    return ok;
}

bool event_log_read(const char *path, EventSink sink, void *data, GError **error)
{
    if (event_log_read_lines(path, sink, data, error))
        return true;
    g_prefix_error(error, "%s: ", path);
    return false;
}

static void note_finish(const Event *event, void *finished)
{
    *(bool *)finished = event->kind == EVENT_RUN_FINISHED;
}

bool event_log_is_finished(const char *path)
{
    g_autoptr(GMappedFile) file = g_mapped_file_new(path, false, NULL);
    size_t length = file == NULL ? 0 : g_mapped_file_get_length(file);
    if (length == 0)
        return false;
    const char *bytes = g_mapped_file_get_contents(file);
    const char *end = bytes + length - 1;
    const char *before = memrchr(bytes, '\n', length - 1);
    const char *line = before == NULL ? bytes : before + 1;
    bool finished = false;
    return *end == '\n' && event_json_parse(line, end - line, note_finish, &finished, NULL) &&
           finished;
}
