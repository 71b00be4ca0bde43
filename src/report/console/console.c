#include "report/console/console.h"

#include "base/collections.h"
#include "base/text.h"
#include "report/annotations.h"
#include "report/ci_log.h"
#include "report/console/lines.h"
#include "report/console/progress.h"
#include "report/console/stdout.h"

#include <inttypes.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define PROGRESS_INTERVAL_USEC (30 * G_TIME_SPAN_SECOND)
#define MAX_BLOCK_HEIGHT 20

#define ERASE_LINE "\033[2K"
#define ERASE_BELOW "\033[J"

struct Console {
    int fd;
    bool terminal;
    bool colour;
    bool hides_progress;
    Verbosity verbosity;
    ConsoleStdout *output;
    Totals *totals;
    ConsoleFailures *failures;
    ConsoleLines *lines;
    ConsoleProgress *progress;
    Annotations *annotations; /* on a CI service that has them */
    GString *block; /* as it is on the screen, above the cursor; empty when there is none */
    bool after_blank_line;
    char *status;        /* what the run does before its tests; may be NULL */
    int64_t progress_at; /* when the last plain progress line was due */
    int64_t left_out;    /* messages that a stalled reader had no room for */
};

Console *console_new(int fd, const Outputs *outputs)
{
    ConsoleFailures *failures = console_failures_new();
    bool terminal = !outputs->is_plain && isatty(fd) && g_strcmp0(g_getenv("TERM"), "dumb") != 0 &&
                    text_is_empty(g_getenv("CI")) && ci_service() == CI_NONE;
    Totals *totals = totals_new("");
    return NEW(Console, fd, terminal, .colour = terminal && text_is_empty(g_getenv("NO_COLOR")),
               .output = console_stdout_new(fd), .totals = totals,
               .hides_progress = outputs->hides_progress, .verbosity = outputs->verbosity,
               .failures = failures,
               .lines = console_lines_new(totals, failures, outputs->verbosity),
               .progress = console_progress_new(totals),
               .annotations = ci_service() != CI_NONE ? annotations_new() : NULL,
               .block = g_string_new(NULL), .after_blank_line = true);
}

static void append_move_to_block(GString *buffer, const Console *console)
{
    int lines = 0;
    for (const char *at = console->block->str; *at != '\0'; at++)
        lines += *at == '\n';
    /* The return comes first, since the terminal may have echoed a key. */
    if (lines > 0)
        g_string_append_printf(buffer, "\r\033[%dA", lines);
}

/* Prints where the block was. The next tick draws that again. */
static void print(Console *console, const char *text)
{
    g_autoptr(GString) buffer = g_string_new(NULL);
    append_move_to_block(buffer, console);
    if (buffer->len > 0)
        g_string_append(buffer, ERASE_BELOW);
    g_string_truncate(console->block, 0);
    if (console->left_out > 0)
        g_string_append_printf(buffer,
                               "warning: %" PRId64 " message%s left out here, since the output was "
                               "not being read; the reports have every result\n",
                               console->left_out, text_plural(console->left_out));
    console->left_out = 0;
    g_string_append(buffer, text + (console->after_blank_line && text[0] == '\n'));
    console->after_blank_line = g_str_has_suffix(text, "\n\n");
    console_stdout_write(console->output, buffer);
}

void console_set_verbosity(Console *console, Verbosity verbosity)
{
    console->verbosity = verbosity;
    console_lines_set_verbosity(console->lines, verbosity);
}

void console_keep_in(Console *console, ReportFolder *results)
{
    console_failures_keep_in(console->failures, results);
}

bool console_shows_output(const Console *console)
{
    return console->verbosity == VERBOSITY_DETAILED;
}

void console_print_output(Console *console, int lane, const char *line)
{
    g_autoptr(GString) text = g_string_new(NULL);
    ConsoleText out = {text, console->colour};
    if (console->totals->selection.lanes > 1)
        console_text_add(&out, STYLE_DIM, "lane %d | ", lane);
    console_text_add_hanging(&out, STYLE_PLAIN, 0, line);
    ci_log_disarm(text);
    if (console_stdout_is_backed_up(console->output))
        console->left_out++;
    else
        print(console, text->str);
}

void console_set_status(Console *console, const char *status, bool is_news)
{
    text_set(&console->status, status);
    if (is_news && !console->terminal && !console->hides_progress &&
        console->verbosity != VERBOSITY_QUIET)
        console_print_output(console, 0, status);
}

void console_free(Console *console)
{
    if (console == NULL)
        return;
    print(console, "");
    console_stdout_drain(console->output, console->totals->verdict == VERDICT_CANCELLED);
    console_stdout_free(console->output);
    console_lines_free(console->lines);
    console_failures_free(console->failures);
    g_free(console->status);
    console_progress_free(console->progress);
    g_clear_pointer(&console->annotations, annotations_free);
    totals_free(console->totals);
    g_string_free(console->block, true);
    g_free(console);
}

void console_on_event(const Event *event, void *data)
{
    Console *console = data;
    totals_add(console->totals, event);
    console_progress_add(console->progress, event);

    g_autoptr(GString) text = g_string_new(NULL);
    console_lines_print(console->lines, &(ConsoleText){text, console->colour}, event);
    if (text->len > 0)
        ci_log_disarm(text);
    if (console->annotations != NULL && event->kind == EVENT_TEST_FINISHED)
        annotations_add(console->annotations, &event->test_finished);
    if (console->annotations != NULL && event->kind == EVENT_RUN_FINISHED)
        annotations_finish(console->annotations, console->totals, text);
    if (text->len == 0)
        return;
    if (event->kind != EVENT_RUN_FINISHED && console_stdout_is_backed_up(console->output))
        console->left_out++;
    else
        print(console, text->str);
}

void console_restate(Console *console, const Totals *totals)
{
    totals_take_results(console->totals, totals);
}

static struct winsize terminal_size(int fd)
{
    struct winsize size = {0};
    if (ioctl(fd, TIOCGWINSZ, &size) != 0 || size.ws_col == 0 || size.ws_row == 0)
        return (struct winsize){.ws_row = 24, .ws_col = 80};
    return size;
}

/* A line that wraps, or a block that scrolls, could not be erased. So the last column stays free,
 * and so does a row for the cursor. */
static void draw_block(Console *console, int64_t usec)
{
    struct winsize size = terminal_size(console->fd);
    g_autoptr(GString) block = g_string_new(NULL);
    ConsoleText out = {block, console->colour, size.ws_col - 1};
    int height = MIN(size.ws_row - 1, MAX_BLOCK_HEIGHT);
    if (height > 2 && !console->after_blank_line) {
        console_text_end_line(&out);
        height--;
    }
    if (height > 0 && out.width > 0 && console->totals->has_selection)
        console_progress_print_block(console->progress, &out, usec, height);
    else if (height > 0 && out.width > 0)
        console_progress_print_status(&out, usec, console->status);
    if (g_string_equal(block, console->block))
        return;

    /* Line by line over the old block, since erasing it first flickers. */
    g_autoptr(GString) buffer = g_string_new(NULL);
    append_move_to_block(buffer, console);
    for (size_t i = 0; i < block->len; i++) {
        if (i == 0 || block->str[i - 1] == '\n')
            g_string_append(buffer, ERASE_LINE);
        g_string_append_c(buffer, block->str[i]);
    }
    g_string_append(buffer, ERASE_BELOW);
    g_string_assign(console->block, block->str);
    console_stdout_write(console->output, buffer);
}

void console_tick(Console *console, int64_t usec)
{
    /* A reader that is behind gets no progress: it would be stale by the time that it is read. */
    bool has_selection = console->totals->has_selection;
    if (!console_stdout_flush(console->output) || console->hides_progress ||
        console->totals->finished || (!has_selection && console->status == NULL))
        return;
    if (console->terminal) {
        draw_block(console, usec);
    } else if (usec - console->progress_at >= PROGRESS_INTERVAL_USEC) {
        console->progress_at = usec;
        g_autoptr(GString) line = g_string_new(NULL);
        if (has_selection)
            console_progress_print_log(console->progress, &(ConsoleText){line}, usec);
        else
            console_progress_print_status(&(ConsoleText){line}, usec, console->status);
        ci_log_disarm(line);
        print(console, line->str);
    }
}
