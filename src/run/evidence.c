#include "run/evidence.h"

#include "base/files.h"
#include "base/text.h"
#include "run/outside.h"
#include "run/publish.h"

#define LATE_NEWS_USEC (500 * G_TIME_SPAN_MILLISECOND)
#define WATCH_USEC (190 * G_TIME_SPAN_MILLISECOND)

static const Placement *display_in_use(const Station *station)
{
    for (unsigned i = 0; i < station->fittings->len; i++) {
        const Fitting *fitting = station_fitting(station, i);
        if (fitting->config->preset == PRESET_DISPLAY && fitting->was_ready &&
            (station->needs.services & needs_bit(i)) != 0)
            return &fitting->placement;
    }
    return NULL;
}

void evidence_watch_screen(Station *station)
{
    const Placement *display = display_in_use(station);
    int64_t now = run_now(station->run);
    if (display == NULL || station->holds_screen || now - station->screen_seen_at < WATCH_USEC)
        return;
    screen_observe(&station->screen, display);
    station->screen_seen_at = now;
}

void evidence_hold_screen(Station *station)
{
    station->screen_seen_at = 0;
    evidence_watch_screen(station);
    station->holds_screen = true;
}

static void take_screenshot(Station *station, AttachmentFolder *shelf)
{
    if (display_in_use(station) == NULL)
        return;
    station->screen_seen_at = 0;
    evidence_watch_screen(station);
    g_autoptr(GError) error = NULL;
    g_autofree char *path = attachment_folder_new_path(shelf, "screen.png", &error);
    if (path != NULL && screen_write(&station->screen, path, &error))
        attachment_folder_add(shelf, path);
    else
        run_notice(station->run, NOTICE_WARNING, "attachment-lost", "no screenshot of lane %d: %s",
                   station->number, error->message);
}

static void separate(GString *text)
{
    if (text->len > 0 && text->str[text->len - 1] != '\n')
        g_string_append_c(text, '\n');
}

static void add_steps(Station *station, const GArray *steps, Span span, GString *output)
{
    Run *run = station->run;
    int64_t now = g_get_real_time();
    g_autoptr(GHashTable) counts = g_hash_table_new(g_str_hash, g_str_equal);
    separate(output);
    g_string_append(output, "Steps\n");
    for (size_t i = 0; i < steps->len; i++) {
        const Step *step = &g_array_index(steps, Step, i);
        int count = GPOINTER_TO_INT(g_hash_table_lookup(counts, step->name)) + 1;
        g_hash_table_insert(counts, step->name, GINT_TO_POINTER(count));
        g_autofree char *numbered = g_strdup_printf("%s (%d)", step->name, count);
        span.name = count > 1 ? numbered : step->name;
        span.unfinished = step->ended_at == 0;
        span.began_usec = run_now(run) - (now - step->began_at);
        span.duration_usec = MAX((span.unfinished ? now : step->ended_at) - step->began_at, 0);
        publish_span(run, station->number, span);
        g_autofree char *time = text_duration(span.duration_usec);
        g_string_append_printf(output, "%9s  %*s%s%s\n", time, 2 * MIN(step->depth, 20), "",
                               step->name, span.unfinished ? " (not finished)" : "");
    }
}

static void name_open_step(const GArray *steps, GString *message)
{
    for (size_t i = steps->len; i-- > 0;) {
        const Step *step = &g_array_index(steps, Step, i);
        if (step->ended_at == 0) {
            separate(message);
            g_string_append_printf(message, "It was in the step \"%s\".", step->name);
            return;
        }
    }
}

static GArray *take_steps(Station *station, const HostResult *result)
{
    /* An error may come in the middle of a test, whose steps are not its. */
    bool is_failed = result->outcome == OUTCOME_FAILED;
    if (station->steps == NULL ||
        (is_failed && result->failure == FAILURE_ERROR && result->stack == NULL))
        return g_array_new(false, false, sizeof(Step));
    bool is_last = (is_failed && result->failure != FAILURE_TEST) ||
                   station->subject->suite->protocol == PROTOCOL_COMMAND;
    StepLog *log = steps_log(station->steps);
    /* A test that began before its first step has ended within its duration of that. */
    int64_t now = g_get_real_time();
    int64_t guess =
        CLAMP(step_log_began_at(log) + result->duration_usec, now - LATE_NEWS_USEC, now);
    return step_log_take(log, is_last                 ? INT64_MAX
                              : result->ended_at != 0 ? result->ended_at
                                                      : guess);
}

Evidence evidence_gather(Station *station, const char *suite, const char *name,
                         const HostResult *result, AttachmentFolder *shelf)
{
    GString *message = g_string_new(result->message), *output = g_string_new(result->output);
    g_autoptr(GArray) steps = take_steps(station, result);
    if (steps->len > 0)
        add_steps(station, steps, (Span){SPAN_STEP, suite, name}, output);
    if (result->outcome == OUTCOME_FAILED) {
        name_open_step(steps, message);
        outside_append_hints(station, message, result);
        take_screenshot(station, shelf);
    }
    if (!station->holds_screen)
        screen_forget(&station->screen);
    bool has_message = message->len > 0, has_output = output->len > 0;
    return (Evidence){g_string_free(message, !has_message), g_string_free(output, !has_output)};
}

void evidence_clear(Evidence *evidence)
{
    g_free(evidence->message);
    g_free(evidence->output);
}
