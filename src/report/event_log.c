#include "report/event_log.h"

#include "formats/event_json.h"

#include <stdio.h>
#include <string.h>

typedef struct {
    EventSink sink;
    void *data;
    bool started;
} Relay;

static void relay_event(const Event *event, void *data)
{
    Relay *relay = data;
    relay->started |= event->kind == EVENT_RUN_STARTED;
    if (relay->started)
        relay->sink(event, relay->data);
}

static bool read_lines(FILE *file, const char *path, Relay *relay, GError **error)
{
    g_autofree char *line = NULL;
    size_t capacity = 0;
    for (size_t number = 1;; number++) {
        ssize_t length = getline(&line, &capacity, file);
        if (length <= 0 || line[length - 1] != '\n')
            return !ferror(file) || fail_errno(error, EXIT_USAGE, "cannot read %s", path);
        if (!event_json_parse(line, length, relay_event, relay, error)) {
            g_prefix_error(error, "%s:%zu: ", path, number);
            return false;
        }
        if (!relay->started)
            return fail(error, EXIT_USAGE, "%s does not begin with run_started", path);
    }
}

bool event_log_read(const char *path, EventSink sink, void *data, GError **error)
{
    FILE *file = fopen(path, "re");
    if (file == NULL)
        return fail_errno(error, EXIT_USAGE, "cannot read %s", path);
    Relay relay = {sink, data};
    bool ok = read_lines(file, path, &relay, error);
    fclose(file);
    return ok;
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
