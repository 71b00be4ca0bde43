#include "report/console/progress.h"

#include "base/collections.h"
#include "base/text.h"

#include <inttypes.h>

#define MAX_LANES 4096
#define MAX_RUNNING 256 /* tests of one lane */
#define MAX_STALLED 5
/* Under the time between two lines of the log, so that the first line after a stall tells of it. */
#define STALLED_USEC (20 * G_TIME_SPAN_SECOND)

typedef struct {
    char *name;
    int64_t since;
} RunningTest;

typedef struct {
    int number;
    char *unit;    /* NULL while it is idle */
    GArray *tests; /* of RunningTest, the oldest first */
    int64_t since; /* of the first of those, or else of the last news */
} LaneView;

struct ConsoleProgress {
    const Totals *totals;
    GArray *lanes;
    int64_t ends_at; /* predicted; 0 when unknown */
};

static void lane_view_clear(void *data)
{
    LaneView *lane = data;
    g_free(lane->unit);
    g_array_unref(lane->tests);
}

static void running_test_clear(void *test)
{
    g_free(((RunningTest *)test)->name);
}

ConsoleProgress *console_progress_new(const Totals *totals)
{
    return NEW(ConsoleProgress, totals, array_new(sizeof(LaneView), lane_view_clear));
}

void console_progress_free(ConsoleProgress *progress)
{
    g_array_unref(progress->lanes);
    g_free(progress);
}

static LaneView *lane_for(ConsoleProgress *progress, int64_t number)
{
    if (number < 1 || number > MAX_LANES)
        return NULL;
    while (progress->lanes->len < number) {
        LaneView idle = {.number = progress->lanes->len + 1,
                         .tests = array_new(sizeof(RunningTest), running_test_clear)};
        g_array_append_val(progress->lanes, idle);
    }
    return &g_array_index(progress->lanes, LaneView, number - 1);
}

/* A theory that makes its rows as it runs starts under the beginning of their names. */
static void end_test(LaneView *lane, const char *name)
{
    for (int is_row = 0; is_row <= 1; is_row++) {
        for (size_t i = 0; i < lane->tests->len; i++) {
            const char *started = g_array_index(lane->tests, RunningTest, i).name;
            if (is_row ? g_str_has_prefix(name, started) && name[strlen(started)] == '('
                       : g_str_equal(name, started)) {
                g_array_remove_index(lane->tests, i);
                return;
            }
        }
    }
}

static void follow_lane(LaneView *lane, const Event *event)
{
    const BatchStarted *batch = &event->batch_started;
    const TestFinished *result = &event->test_finished;
    if (event->kind == EVENT_BATCH_STARTED) {
        text_set(&lane->unit, batch->units[0] != NULL ? batch->units[0] : batch->suite);
    } else if (event->kind == EVENT_TEST_STARTED && lane->tests->len < MAX_RUNNING) {
        text_set(&lane->unit, event->test_started.suite);
        g_array_append_val(lane->tests,
                           ((RunningTest){g_strdup(event->test_started.name), event->usec}));
    } else if (event->kind == EVENT_BATCH_FINISHED) {
        text_set(&lane->unit, NULL);
        g_array_set_size(lane->tests, 0);
    } else if (event->kind == EVENT_TEST_FINISHED && lane->unit != NULL) {
        text_set(&lane->unit, text_is_empty(result->unit) ? result->suite : result->unit);
        end_test(lane, result->name);
        /* A lost host takes every test that it was running with it. */
        if (result->outcome == OUTCOME_FAILED && result->failure != FAILURE_TEST)
            g_array_set_size(lane->tests, 0);
    } else {
        return;
    }
    lane->since =
        lane->tests->len > 0 ? g_array_index(lane->tests, RunningTest, 0).since : event->usec;
}

/* Where tests overlap, the one that has run longest. */
static const char *work_of(const LaneView *lane)
{
    return lane->tests->len > 0 ? g_array_index(lane->tests, RunningTest, 0).name : lane->unit;
}

void console_progress_add(ConsoleProgress *progress, const Event *event)
{
    if (event->kind == EVENT_TESTS_SELECTED)
        progress->ends_at = event->usec + event->tests_selected.expected_usec;
    if (event->kind == EVENT_BATCH_FINISHED)
        progress->ends_at = event->usec + event->batch_finished.left_usec;
    LaneView *lane = lane_for(progress, event->lane);
    if (lane != NULL)
        follow_lane(lane, event);
}

/* Whole seconds, so that the block changes once a second and not with every tick. */
static char *clock_text(int64_t usec)
{
    int64_t seconds = MAX(usec, 0) / G_USEC_PER_SEC;
    return seconds < 60 ? g_strdup_printf("%d s", (int)seconds)
                        : text_duration(seconds * G_USEC_PER_SEC);
}

void console_progress_print_status(ConsoleText *out, int64_t usec, const char *status)
{
    g_autofree char *elapsed = clock_text(usec);
    console_text_add(out, STYLE_DIM, "[%s] ", elapsed);
    console_text_add_line(out, STYLE_PLAIN, "%s", status);
}

static void print_counts(const ConsoleProgress *progress, ConsoleText *out, int64_t usec)
{
    const Totals *totals = progress->totals;
    int64_t done = tally_total(&totals->tally) - totals->errors;
    g_autofree char *elapsed = clock_text(usec);
    console_text_add(out, STYLE_DIM, "[%s] ", elapsed);
    console_text_add(out, STYLE_BOLD, "%" PRId64 "/%" PRId64, done,
                     MAX(done, totals->selection.selected * totals_rounds(totals)));
    console_text_add(out, STYLE_PLAIN, "  ");
    console_text_add_tally(out, &totals->tally);
    if (progress->ends_at - usec >= G_USEC_PER_SEC) {
        g_autofree char *left = clock_text(progress->ends_at - usec);
        console_text_add(out, STYLE_DIM, "  about %s left", left);
    }
    console_text_end_line(out);
}

static void print_lane(const LaneView *lane, ConsoleText *out, int64_t usec, int digits)
{
    console_text_add(out, STYLE_DIM, "  lane %-*d", digits, lane->number);
    if (lane->unit == NULL) {
        console_text_add(out, STYLE_DIM, "%9sidle", "");
    } else {
        g_autofree char *elapsed = clock_text(usec - lane->since);
        console_text_add(out, STYLE_DIM, "%7s  ", elapsed);
        console_text_add(out, STYLE_PLAIN, "%s", work_of(lane));
    }
    console_text_end_line(out);
}

static int by_number(const void *left, const void *right)
{
    return ((const LaneView *)left)->number - ((const LaneView *)right)->number;
}

static int longest_running_first(const void *left, const void *right)
{
    const LaneView *a = left, *b = right;
    int64_t a_since = a->unit == NULL ? INT64_MAX : a->since;
    int64_t b_since = b->unit == NULL ? INT64_MAX : b->since;
    return (a_since > b_since) - (a_since < b_since);
}

void console_progress_print_block(const ConsoleProgress *progress, ConsoleText *out, int64_t usec,
                                  int height)
{
    int count = progress->lanes->len;
    g_autoptr(GArray) shown = g_array_new(false, false, sizeof(LaneView));
    g_array_append_vals(shown, progress->lanes->data, count);
    if (count > height - 1) {
        g_array_sort(shown, longest_running_first);
        g_array_set_size(shown, MAX(height - 2, 0));
        g_array_sort(shown, by_number);
    }
    int digits = g_snprintf(NULL, 0, "%d", count);
    for (size_t i = 0; i < shown->len; i++)
        print_lane(&g_array_index(shown, LaneView, i), out, usec, digits);
    int hidden = count - (int)shown->len;
    if (hidden > 0 && height > 1)
        console_text_add_line(out, STYLE_DIM, "  and %d more lane%s", hidden, text_plural(hidden));
    print_counts(progress, out, usec);
}

void console_progress_print_log(const ConsoleProgress *progress, ConsoleText *out, int64_t usec)
{
    print_counts(progress, out, usec);
    g_autoptr(GArray) lanes = g_array_new(false, false, sizeof(LaneView));
    g_array_append_vals(lanes, progress->lanes->data, progress->lanes->len);
    g_array_sort(lanes, longest_running_first);
    g_array_set_size(lanes, MIN(lanes->len, MAX_STALLED));
    for (EACH_AT(const LaneView, lane, lanes)) {
        g_autofree char *time = clock_text(usec - lane->since);
        if (lane->unit != NULL && usec - lane->since >= STALLED_USEC)
            console_text_add_line(
                out, STYLE_PLAIN, "  lane %d has been in %s%s for %s", lane->number,
                lane->tests->len > 0 ? "" : "a set-up or teardown of ", work_of(lane), time);
    }
}
