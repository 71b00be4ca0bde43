#include "run/slot/result_details.h"

#include "base/collections.h"
#include "base/files.h"
#include "base/text.h"
#include "run/result/events.h"
#include "run/slot/attachments.h"

#define LATE_MESSAGE_USEC (500 * G_TIME_SPAN_MILLISECOND)
#define WATCH_USEC (190 * G_TIME_SPAN_MILLISECOND)

static const Placement *display_in_use(const Slot *slot)
{
    for (unsigned i = 0; i < slot->services->len; i++) {
        const SlotService *entry = slot_service(slot, i);
        if (entry->config->preset == PRESET_DISPLAY && entry->was_ready &&
            (slot->work.needs.services & needs_bit(i)) != 0)
            return &entry->placement;
    }
    return NULL;
}

void details_watch_screen(Slot *slot)
{
    const Placement *display = display_in_use(slot);
    int64_t now = run_now(slot->info);
    if (display == NULL || slot->holds_screen || now - slot->screen_seen_at < WATCH_USEC)
        return;
    screen_observe(&slot->screen, display);
    slot->screen_seen_at = now;
}

void details_hold_screen(Slot *slot)
{
    slot->screen_seen_at = 0;
    details_watch_screen(slot);
    slot->holds_screen = true;
}

void details_forget_screen(Slot *slot)
{
    slot->holds_screen = false;
    screen_forget(&slot->screen);
}

static void take_screenshot(Slot *slot, AttachmentFolder *folder)
{
    if (display_in_use(slot) == NULL)
        return;
    slot->screen_seen_at = 0;
    details_watch_screen(slot);
    g_autoptr(GError) error = NULL;
    g_autofree char *path = attachment_folder_new_path(folder, "screen.png", &error);
    if (path != NULL && screen_write(&slot->screen, path, &error))
        attachment_folder_add(folder, path);
    else
        recorder_warn(slot->recorder, "attachment-lost", "no screenshot of lane %d: %s",
                      slot->number, error->message);
}

static void separate(GString *text)
{
    if (text->len > 0 && text->str[text->len - 1] != '\n')
        g_string_append_c(text, '\n');
}

static void add_steps(Slot *slot, const GArray *steps, Span span, GString *output)
{
    int64_t now = g_get_real_time();
    g_autoptr(GHashTable) counts = g_hash_table_new(g_str_hash, g_str_equal);
    separate(output);
    g_string_append(output, "Steps\n");
    for (EACH_AT(const Step, step, steps)) {
        int count = GPOINTER_TO_INT(g_hash_table_lookup(counts, step->name)) + 1;
        g_hash_table_insert(counts, step->name, GINT_TO_POINTER(count));
        g_autofree char *numbered = g_strdup_printf("%s (%d)", step->name, count);
        span.name = count > 1 ? numbered : step->name;
        span.unfinished = step->ended_at == 0;
        span.began_usec = run_now(slot->info) - (now - step->began_at);
        span.duration_usec = MAX((span.unfinished ? now : step->ended_at) - step->began_at, 0);
        emit_span(slot->recorder, slot->number, span);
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

static GArray *take_steps(Slot *slot, const HostResult *result)
{
    /* An error may come in the middle of a test, whose steps are not its. */
    bool is_failed = result->outcome == OUTCOME_FAILED;
    if (slot->steps == NULL ||
        (is_failed && result->failure == FAILURE_ERROR && result->stack == NULL))
        return g_array_new(false, false, sizeof(Step));
    bool is_last = (is_failed && result->failure != FAILURE_TEST) ||
                   slot->work.planned->suite->protocol == PROTOCOL_COMMAND;
    StepLog *log = step_pipe_log(slot->steps);
    /* A test that began before its first step has ended within its duration of that. */
    int64_t now = g_get_real_time();
    int64_t guess =
        CLAMP(step_log_began_at(log) + result->duration_usec, now - LATE_MESSAGE_USEC, now);
    return step_log_take(log, is_last                 ? INT64_MAX
                              : result->ended_at != 0 ? result->ended_at
                                                      : guess);
}

static bool is_sealed(const Slot *slot)
{
    return slot->pool->isolation.kind == LANE_NAMESPACES && slot->lane != NULL &&
           (slot->lane_network == NETWORK_LOOPBACK || lane_sealed_by(slot->lane) != NULL);
}

void details_forget_refusals(Slot *slot)
{
    slot->connect_failures =
        is_sealed(slot) ? lane_connect_failures(slot->lane) : (ConnectFailures){0};
}

static void append_sealed_hint(Slot *slot, GString *message)
{
    ConnectFailures before = slot->connect_failures;
    details_forget_refusals(slot);
    bool has_no_route = slot->connect_failures.no_route > before.no_route;
    if (has_no_route || slot->connect_failures.refused > before.refused)
        g_string_append_printf(
            message,
            "\n\nThis lane is sealed, and a test in it tried to reach %s. Use --network %s.",
            has_no_route ? "another host"
                         : "a port that is closed in the lane, perhaps the machine's",
            slot->lane_network == NETWORK_LOOPBACK ? "auto" : "host");
}

static bool names_port(const char *text, int port)
{
    g_autofree char *pattern = g_strdup_printf("(:|port )%d\\b", port);
    return text != NULL && g_regex_match_simple(pattern, text, G_REGEX_RAW, 0);
}

static void append_filter_hints(const Slot *slot, GString *message, const HostResult *result)
{
    for (unsigned i = 0; i < slot->services->len; i++) {
        const ServiceConfig *service = slot_service(slot, i)->config;
        if (service->port != 0 && (slot->work.needs.services & needs_bit(i)) == 0 &&
            (names_port(message->str, service->port) || names_port(result->output, service->port) ||
             names_port(result->error_output, service->port)))
            g_string_append_printf(
                message, "\n\nPort %d belongs to [service %s], whose %s leaves this test out.",
                service->port, service->name,
                service->suites == NULL   ? "filter"
                : service->filter == NULL ? "`suite`"
                                          : "`suite` or filter");
    }
}

static const char *keep_text(ResultEvent *event, GString *text)
{
    bool is_empty = text->len == 0;
    return event_keep(event, g_string_free(text, is_empty));
}

/* `result` has its texts whole, and `event` has them cut. */
static void emit(Slot *slot, ResultEvent *event, HostResult result)
{
    TestFinished *finished = &event->finished;
    g_auto(AttachmentFolder) folder = {slot->recorder->results};
    attachments_keep(slot, finished->name, &result, &folder);
    result.output = finished->output;
    GString *message = g_string_new(finished->message), *output = g_string_new(finished->output);
    g_autoptr(GArray) steps = take_steps(slot, &result);
    if (steps->len > 0)
        add_steps(slot, steps, (Span){SPAN_STEP, finished->suite, finished->name}, output);
    if (result.outcome == OUTCOME_FAILED) {
        name_open_step(steps, message);
        append_filter_hints(slot, message, &result);
        append_sealed_hint(slot, message);
        slot->pool->listener.add_hints(slot, message, slot->pool->listener.data);
        take_screenshot(slot, &folder);
    }
    if (!slot->holds_screen)
        screen_forget(&slot->screen);
    finished->message = keep_text(event, message);
    finished->output = keep_text(event, output);
    finished->attachments = attachment_folder_list(&folder);
    event_emit(event, slot->recorder, slot->number);
}

void slot_emit_result(Slot *slot, const HostResult *result, const Unit *unit)
{
    ResultEvent event = event_of_result(slot->info, result, unit);
    event.finished.host = slot->hosts;
    event.finished.request = slot->requests;
    emit(slot, &event, *result);
}

void slot_emit_error(Slot *slot, const Suite *suite, const SuiteError *error)
{
    ResultEvent event = event_of_error(suite, error);
    emit(slot, &event,
         (HostResult){.outcome = OUTCOME_FAILED, .failure = FAILURE_ERROR, .stack = error->stack});
}
