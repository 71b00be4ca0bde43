#include "report/console/failures.h"

#include "base/collections.h"
#include "base/files.h"
#include "base/text.h"
#include "report/attachments.h"
#include "report/console/cause.h"

#include <inttypes.h>

enum {
    MAX_CAUSES = 10000,
    MAX_LISTED = 100, /* tests for each cause */
    MAX_SUMMED_CAUSES = 5,
    HEADLINE_CELLS = 120,
    LINE_BYTES = 1000,
};

/* The lines that a long text keeps, from its start and from its end. */
typedef struct {
    size_t first, last;
} Room;

static const Room message_room = {25, 10}, stack_room = {20, 10}, output_room = {5, 15};

typedef struct {
    char *first_test, *headline;
    int64_t tests;
} Cause;

struct ConsoleFailures {
    GHashTable *causes; /* cause_of -> Cause */
    GPtrArray *shared;  /* the Causes that have several tests */
    ReportFolder *results;
};

static void cause_free(void *data)
{
    Cause *cause = data;
    g_free(cause->first_test);
    g_free(cause->headline);
    g_free(cause);
}

ConsoleFailures *console_failures_new(void)
{
    return NEW(ConsoleFailures, g_hash_table_new_full(NULL, NULL, NULL, cause_free),
               g_ptr_array_new());
}

void console_failures_free(ConsoleFailures *failures)
{
    g_ptr_array_unref(failures->shared);
    g_hash_table_unref(failures->causes);
    g_free(failures);
}

void console_failures_keep_in(ConsoleFailures *failures, ReportFolder *results)
{
    failures->results = results;
}

/* NULL for a text that fits. */
static char *cut_to(const char *text, Room room)
{
    if (text == NULL)
        return NULL;
    g_autofree char *trimmed = g_strchomp(g_strdup(text));
    g_auto(GStrv) lines = g_strsplit(trimmed, "\n", -1);
    size_t count = g_strv_length(lines);
    bool is_long = count > room.first + room.last + 1, is_wide = false;
    g_autoptr(GString) kept = g_string_new(NULL);
    for (size_t i = 0; i < count; i++) {
        if (is_long && i == room.first) {
            g_string_append_printf(kept, "[%zu lines left out]\n", count - room.first - room.last);
            i = count - room.last;
        }
        size_t length = strlen(lines[i]), end = MIN(length, LINE_BYTES);
        while (end > 0 && (lines[i][end] & 0xC0) == 0x80)
            end--;
        g_string_append_printf(kept, "%.*s%s\n", (int)end, lines[i], end < length ? " [...]" : "");
        is_wide |= end < length;
    }
    return is_long || is_wide ? g_string_free(g_steal_pointer(&kept), false) : NULL;
}

static const char *word_for(const TestFinished *result)
{
    static const char *const words[] = {[FAILURE_TEST] = "FAILED",
                                        [FAILURE_CRASH] = "CRASHED",
                                        [FAILURE_TIMEOUT] = "TIMED OUT",
                                        [FAILURE_ERROR] = "ERROR",
                                        [FAILURE_SERVICE] = "SERVICE FAILED"};
    return result->interrupted   ? "INTERRUPTED"
           : result->quarantined ? "QUARANTINED"
           : result->flaky       ? "FLAKY"
                                 : words[result->failure];
}

static void print_heading(ConsoleText *out, const Event *event)
{
    const TestFinished *result = &event->test_finished;
    console_text_add(out, STYLE_BAD, "%s ", word_for(result));
    console_text_add_line(out, STYLE_BOLD, "%s", result->name);
    console_text_add(out, STYLE_DIM, "  %s, ", result->suite);
    if (result->machine != NULL)
        console_text_add(out, STYLE_DIM, "%s, ", result->machine);
    if (event->lane > 0)
        console_text_add(out, STYLE_DIM, "lane %" PRId64 ", ", event->lane);
    console_text_add_duration(out, STYLE_DIM, result->duration_usec);
    console_text_end_line(out);
}

static void print_texts(ConsoleText *out, const TestFinished *result)
{
    g_autofree char *message = result_problem(result);
    console_text_add_block(out, STYLE_PLAIN, CONSOLE_INDENT, message);
    console_text_add_section(out, "  Stack", result->stack);
    console_text_add_section(out, "  Output", result->output);
    console_text_add_section(out, "  Error output", result->error_output);
}

/* Returns the file's path for people, or NULL. */
static char *keep_whole(ReportFolder *results, const Event *event)
{
    g_autoptr(GString) text = g_string_new(NULL);
    print_heading(&(ConsoleText){text}, event);
    print_texts(&(ConsoleText){text}, &event->test_finished);
    g_auto(AttachmentFolder) folder = {results};
    g_autofree char *path = attachment_folder_new_path(&folder, "failure.txt", NULL);
    if (path == NULL || !g_file_set_contents_full(path, text->str, (gssize)text->len,
                                                  G_FILE_SET_CONTENTS_NONE, 0666, NULL))
        return NULL;
    report_folder_keep_file(results, path);
    return path_for_display(path);
}

static void print_cut_texts(ReportFolder *results, ConsoleText *out, const Event *event)
{
    TestFinished shown = event->test_finished;
    const char **texts[] = {&shown.message, &shown.stack, &shown.output, &shown.error_output};
    const Room rooms[] = {message_room, stack_room, output_room, output_room};
    g_autoptr(GPtrArray) cuts = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
        char *cut = cut_to(*texts[i], rooms[i]);
        if (cut != NULL)
            g_ptr_array_add(cuts, (char *)(*texts[i] = cut));
    }
    g_autofree char *path = cuts->len > 0 ? keep_whole(results, event) : NULL;
    print_texts(out, path != NULL ? &shown : &event->test_finished);
    console_text_add_section(out, "  The whole text", path);
}

static void print_attachments(const char *folder, ConsoleText *out, const char *const *attachments)
{
    if (attachments == NULL || attachments[0] == NULL)
        return;
    console_text_add_line(out, STYLE_DIM, "  Attachments");
    for (; *attachments != NULL; attachments++) {
        g_autofree char *whole = g_build_filename(folder, *attachments, NULL);
        g_autofree char *path = path_for_display(whole);
        console_text_add_line(out, STYLE_PLAIN, "%*s%s", CONSOLE_INDENT, "", path);
    }
}

/* Returns the cause if an earlier failure has had it. */
static const Cause *count_cause(ConsoleFailures *failures, const TestFinished *result)
{
    void *key = GSIZE_TO_POINTER(cause_of(result));
    Cause *cause = g_hash_table_lookup(failures->causes, key);
    if (cause != NULL && ++cause->tests == 2)
        g_ptr_array_add(failures->shared, cause);
    if (cause != NULL || g_hash_table_size(failures->causes) == MAX_CAUSES)
        return cause;
    g_autofree char *problem = result_problem(result);
    const char *line = problem + strspn(problem, " \t\r\n");
    g_hash_table_insert(failures->causes, key,
                        NEW(Cause, g_strdup(result->name),
                            g_strndup(line, MIN(strcspn(line, "\r\n"), LINE_BYTES)), 1));
    return NULL;
}

static void print_repeat(ConsoleText *out, const TestFinished *result, const Cause *cause)
{
    if (cause->tests == MAX_LISTED + 1)
        console_text_add_line(out, STYLE_DIM, "More tests fail as %s did; the reports list them",
                              cause->first_test);
    if (cause->tests > MAX_LISTED)
        return;
    console_text_add(out, STYLE_BAD, "%s ", word_for(result));
    console_text_add(out, STYLE_BOLD, "%s", result->name);
    console_text_add_line(out, STYLE_DIM, "  (same cause as %s)", cause->first_test);
}

void console_failures_print(ConsoleFailures *failures, ConsoleText *out, const Event *event,
                            const char *results_folder, bool is_detailed)
{
    const TestFinished *result = &event->test_finished;
    const Cause *known = !result->interrupted ? count_cause(failures, result) : NULL;
    if (known != NULL && !is_detailed) {
        print_repeat(out, result, known);
        return;
    }
    console_text_end_line(out);
    print_heading(out, event);
    if (is_detailed || failures->results == NULL)
        print_texts(out, result);
    else
        print_cut_texts(failures->results, out, event);
    print_attachments(results_folder, out, result->attachments);
    console_text_add_section(out, "  Rerun", result->rerun);
    console_text_add_section(out, "  Find the cause", result->why);
    console_text_end_line(out);
}

static int most_tests_first(const void *left, const void *right)
{
    int64_t a = (*(Cause *const *)left)->tests, b = (*(Cause *const *)right)->tests;
    return (a < b) - (a > b);
}

void console_failures_print_causes(const ConsoleFailures *failures, ConsoleText *out)
{
    if (failures->shared->len == 0)
        return;
    g_ptr_array_sort(failures->shared, most_tests_first);
    console_text_add_line(out, STYLE_BAD, "Shared causes");
    ConsoleText narrow = {out->text, out->colour, HEADLINE_CELLS};
    for (size_t i = 0; i < MIN(failures->shared->len, MAX_SUMMED_CAUSES); i++) {
        const Cause *cause = failures->shared->pdata[i];
        console_text_add(&narrow, STYLE_PLAIN, "%*s%" PRId64 " failures: ", CONSOLE_INDENT, "",
                         cause->tests);
        console_text_add_line(&narrow, STYLE_PLAIN, "%s", cause->headline);
    }
    console_text_end_line(out);
}
