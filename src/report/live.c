#include "report/live.h"

#include "base/text.h"

#include <inttypes.h>

#define MAX_LANES 4096

typedef struct {
    int number;
    char *unit; /* NULL while it is idle */
    char *test; /* NULL when no test is known to be running */
    int64_t since;
} LaneView;

struct Live {
    const Digest *digest;
    GArray *lanes;
    int64_t ends_at; /* predicted; 0 when unknown */
};

static void lane_view_clear(void *data)
{
    LaneView *lane = data;
    g_clear_pointer(&lane->unit, g_free);
    g_clear_pointer(&lane->test, g_free);
}

Live *live_new(const Digest *digest)
{
    Live *live = g_new0(Live, 1);
    live->digest = digest;
    live->lanes = g_array_new(false, false, sizeof(LaneView));
    g_array_set_clear_func(live->lanes, lane_view_clear);
    return live;
}

void live_free(Live *live)
{
    g_array_unref(live->lanes);
    g_free(live);
}

static LaneView *lane_for(Live *live, int64_t number)
{
    if (number < 1 || number > MAX_LANES)
        return NULL;
    while (live->lanes->len < number) {
        LaneView idle = {.number = live->lanes->len + 1};
        g_array_append_val(live->lanes, idle);
    }
    return &g_array_index(live->lanes, LaneView, number - 1);
}

static void show(LaneView *lane, const char *unit, const char *test, int64_t usec)
{
    lane_view_clear(lane);
    *lane = (LaneView){lane->number, g_strdup(unit), g_strdup(test), usec};
}

static void follow_lane(LaneView *lane, const Event *event)
{
    const BatchStarted *batch = &event->batch_started;
    const TestFinished *result = &event->test_finished;
    if (event->kind == EVENT_BATCH_STARTED)
        show(lane, batch->units[0] != NULL ? batch->units[0] : batch->suite, NULL, event->usec);
    else if (event->kind == EVENT_TEST_STARTED)
        show(lane, event->test_started.suite, event->test_started.name, event->usec);
    else if (event->kind == EVENT_BATCH_FINISHED)
        show(lane, NULL, NULL, event->usec);
    /* Where tests overlap, one that finishes does not hide one that still runs. */
    else if (event->kind == EVENT_TEST_FINISHED && lane->unit != NULL &&
             (lane->test == NULL || g_str_equal(lane->test, result->name)))
        show(lane, text_is_empty(result->unit) ? result->suite : result->unit, NULL, event->usec);
}

void live_add(Live *live, const Event *event)
{
    if (event->kind == EVENT_TESTS_SELECTED)
        live->ends_at = event->usec + event->tests_selected.expected_usec;
    if (event->kind == EVENT_BATCH_FINISHED)
        live->ends_at = event->usec + event->batch_finished.left_usec;
    LaneView *lane = lane_for(live, event->lane);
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

void live_print_progress(const Live *live, Page *page, int64_t usec)
{
    const Digest *digest = live->digest;
    int64_t done = tally_total(&digest->tally) - digest->errors;
    g_autofree char *elapsed = clock_text(usec);
    page_add(page, STYLE_DIM, "[%s] ", elapsed);
    page_add(page, STYLE_BOLD, "%" PRId64 "/%" PRId64, done,
             MAX(done, digest->selection.selected * digest_rounds(digest)));
    page_add(page, STYLE_PLAIN, "  ");
    page_add_tally(page, &digest->tally);
    if (live->ends_at - usec >= G_USEC_PER_SEC) {
        g_autofree char *left = clock_text(live->ends_at - usec);
        page_add(page, STYLE_DIM, "  about %s left", left);
    }
    page_end_line(page);
}

static void print_lane(const LaneView *lane, Page *page, int64_t usec, int digits)
{
    page_add(page, STYLE_DIM, "  lane %-*d", digits, lane->number);
    if (lane->unit == NULL) {
        page_add(page, STYLE_DIM, "%9sidle", "");
    } else {
        g_autofree char *elapsed = clock_text(usec - lane->since);
        page_add(page, STYLE_DIM, "%7s  ", elapsed);
        page_add(page, STYLE_PLAIN, "%s", lane->test != NULL ? lane->test : lane->unit);
    }
    page_end_line(page);
}

static int by_number(const void *left, const void *right)
{
    return ((const LaneView *)left)->number - ((const LaneView *)right)->number;
}

static int longest_running_first(const void *left, const void *right)
{
    const LaneView *a = left;
    const LaneView *b = right;
    int64_t a_since = a->unit == NULL ? INT64_MAX : a->since;
    int64_t b_since = b->unit == NULL ? INT64_MAX : b->since;
    return (a_since > b_since) - (a_since < b_since);
}

void live_print_block(const Live *live, Page *page, int64_t usec, int height)
{
    int count = live->lanes->len;
    g_autoptr(GArray) shown = g_array_new(false, false, sizeof(LaneView));
    g_array_append_vals(shown, live->lanes->data, count);
    if (count > height - 1) {
        g_array_sort(shown, longest_running_first);
        g_array_set_size(shown, MAX(height - 2, 0));
        g_array_sort(shown, by_number);
    }
    int digits = g_snprintf(NULL, 0, "%d", count);
    for (size_t i = 0; i < shown->len; i++)
        print_lane(&g_array_index(shown, LaneView, i), page, usec, digits);
    int hidden = count - (int)shown->len;
    if (hidden > 0 && height > 1) {
        page_add(page, STYLE_DIM, "  and %d more lane%s", hidden, text_plural(hidden));
        page_end_line(page);
    }
    live_print_progress(live, page, usec);
}
