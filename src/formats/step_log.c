#include "formats/step_log.h"

#include "base/collections.h"
#include "base/text.h"

#include <string.h>

/* Hosts round their times. */
#define CLOCK_SLACK_USEC 1000
#define OPEN_SLACK_USEC 50000

struct StepLog {
    GArray *steps;
    GString *line;
};

static void step_clear(void *step)
{
    g_free(((Step *)step)->name);
}

static GArray *steps_new(void)
{
    return array_new(sizeof(Step), step_clear);
}

StepLog *step_log_new(void)
{
    return NEW(StepLog, steps_new(), g_string_new(NULL));
}

void step_log_free(StepLog *log)
{
    g_array_unref(log->steps);
    g_string_free(log->line, true);
    g_free(log);
}

static void begin(StepLog *log, const char *name, int64_t time)
{
    Step step = {.began_at = time};
    for (size_t i = 0; i < log->steps->len; i++)
        step.depth += g_array_index(log->steps, Step, i).ended_at == 0;
    if (log->steps->len < MAX_STEPS && name[0] != '\0') {
        step.name = g_utf8_make_valid(name, -1);
        g_array_append_val(log->steps, step);
    }
}

static void end(StepLog *log, const char *raw_name, int64_t time)
{
    g_autofree char *name = g_utf8_make_valid(raw_name, -1);
    for (size_t i = log->steps->len; i-- > 0;) {
        Step *step = &g_array_index(log->steps, Step, i);
        if (step->ended_at == 0 && (name[0] == '\0' || strcmp(step->name, name) == 0)) {
            step->ended_at = MAX(time, step->began_at);
            return;
        }
    }
}

static void read_line(StepLog *log, char *line, int64_t now)
{
    line += text_bom_length(line, strlen(line));
    double seconds = g_ascii_isdigit(*line) ? g_ascii_strtod(line, &line) : 0;
    int64_t time =
        seconds > 0 && seconds < 1e12 ? MAX((int64_t)(seconds * G_USEC_PER_SEC), 1) : now;
    size_t length = strcspn(g_strstrip(line), " \t");
    const char *name = line + length + strspn(line + length, " \t");
    line[length] = '\0';
    if (g_ascii_strcasecmp(line, "begin") == 0)
        begin(log, name, time);
    else if (g_ascii_strcasecmp(line, "end") == 0)
        end(log, name, time);
}

void step_log_append(StepLog *log, const char *bytes, size_t length, int64_t now)
{
    for (size_t i = 0; i < length; i++) {
        if (bytes[i] == '\n') {
            read_line(log, log->line->str, now);
            g_string_truncate(log->line, 0);
        } else if (log->line->len < MAX_STEP_LINE) {
            g_string_append_c(log->line, bytes[i]);
        }
    }
}

int64_t step_log_began_at(const StepLog *log)
{
    return log->steps->len > 0 ? g_array_index(log->steps, Step, 0).began_at : 0;
}

GArray *step_log_take(StepLog *log, int64_t ended_at)
{
    GArray *taken = steps_new();
    while (log->steps->len > 0) {
        Step *step = &g_array_index(log->steps, Step, 0);
        /* One that is open and has only just begun is the next test's. */
        int64_t last_seen = step->ended_at != 0 ? step->ended_at - CLOCK_SLACK_USEC
                                                : step->began_at + OPEN_SLACK_USEC;
        if (last_seen > ended_at)
            break;
        g_array_append_val(taken, *step);
        step->name = NULL;
        g_array_remove_index(log->steps, 0);
    }
    return taken;
}
