#include "report/console/console.h"

#include "base/files.h"
#include "events.h"
#include "report/console/cause.h"
#include "report/console/text.h"

#include <fcntl.h>
#include <pty.h>
#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

#define END_MARK "<end>"

/* A console, and the other end of what it writes to. */
typedef struct {
    Console *console;
    int input;
    int output;
    GString *text;
} Screen;

static void screen_clear(Screen *screen)
{
    console_free(screen->console);
    fd_close(&screen->input);
    fd_close(&screen->output);
    g_string_free(screen->text, true);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Screen, screen_clear)

static Screen screen_on_pipe(int flags, bool verbose)
{
    int ends[2];
    g_assert_cmpint(pipe2(ends, O_CLOEXEC | flags), ==, 0);
    return (Screen){
        console_new(ends[1], &(Outputs){verbose ? VERBOSITY_NORMAL : VERBOSITY_MINIMAL}), ends[0],
        ends[1], g_string_new(NULL)};
}

static Screen screen_on_terminal(int rows, int columns)
{
    int input, output;
    struct termios raw = {0};
    cfmakeraw(&raw);
    g_assert_cmpint(openpty(&input, &output, NULL, &raw, &(struct winsize){rows, columns}), ==, 0);
    return (Screen){console_new(output, &(Outputs){VERBOSITY_MINIMAL}), input, output,
                    g_string_new(NULL)};
}

static void read_more(Screen *screen)
{
    char bytes[65536];
    ssize_t count = read(screen->input, bytes, sizeof bytes);
    g_assert_cmpint(count, >, 0);
    g_string_append_len(screen->text, bytes, count);
}

/* What was printed since the last call. */
static const char *printed(Screen *screen)
{
    g_string_truncate(screen->text, 0);
    g_assert_true(fd_write_all(screen->output, END_MARK, strlen(END_MARK)));
    while (!g_str_has_suffix(screen->text->str, END_MARK))
        read_more(screen);
    return g_string_truncate(screen->text, screen->text->len - strlen(END_MARK))->str;
}

static void send_notice(Console *console, NoticeLevel level, const char *text)
{
    console_on_event(&(Event){EVENT_NOTICE, .notice = {level, "code", text}}, console);
}

static void start_lane(Console *console, int64_t lane, int64_t usec, const char *name)
{
    console_on_event(&(Event){EVENT_TEST_STARTED, usec, lane, .test_started = {"Shop", name}},
                     console);
}

static void test_plain_run(void)
{
    g_auto(Screen) screen = screen_on_pipe(0, false);
    start_run(console_on_event, screen.console, 5, 3);
    send_notice(screen.console, NOTICE_ADVICE, "Cart bounds the run.\nTry --split test.");
    send_notice(screen.console, NOTICE_WARNING, "one\ntwo");
    Event pass = result_event("Cart.Adds", OUTCOME_PASSED);
    pass.test_finished.duration_usec = 5 * G_TIME_SPAN_SECOND;
    console_on_event(&pass, screen.console);
    send_result(console_on_event, screen.console, "Cart.Later", OUTCOME_SKIPPED, NULL);
    Event failure = result_event("Cart.Pays\n", OUTCOME_FAILED);
    failure.test_finished.message = "\nexpected 1\r\n\033[2Jgot 2\n";
    failure.test_finished.stack = "at Cart.Pays()";
    failure.test_finished.output = "paying\r";
    failure.test_finished.attachments = (const char *[]){"attachments/In/x/a.png", NULL};
    failure.test_finished.rerun = "lanes run --filter Pays";
    console_on_event(&failure, screen.console);
    finish_run(console_on_event, screen.console, VERDICT_FAILED, NULL);
    g_assert_cmpstr(printed(&screen), ==,
                    "Running 3 tests in 2 units on 2 lanes\n"
                    "warning: one\n"
                    "    two\n"
                    "\n"
                    "FAILED Cart.Pays\\u000A\n"
                    "  Shop, lane 1, 12 ms\n"
                    "    expected 1\n"
                    "    \\u001B[2Jgot 2\n"
                    "  Stack\n"
                    "    at Cart.Pays()\n"
                    "  Output\n"
                    "    paying\\u000D\n"
                    "  Attachments\n"
                    "    /out/attachments/In/x/a.png\n"
                    "  Rerun\n"
                    "    lanes run --filter Pays\n"
                    "\n"
                    "Failed tests\n"
                    "    Cart.Pays\\u000A\n"
                    "\n"
                    "Tests    1 passed, 1 failed, 1 skipped, 3 in all\n"
                    "         the selection left out 2 of 5 tests\n"
                    "Time     2.0 s for 5.0 s of test time\n"
                    "Advice   Cart bounds the run.\n"
                    "         Try --split test.\n"
                    "Results  /out\n"
                    "Verdict  Failed\n");
}

static void test_plain_progress(void)
{
    g_auto(Screen) screen = screen_on_pipe(0, true);
    start_run(console_on_event, screen.console, 3, 3);
    printed(&screen);
    send_result(console_on_event, screen.console, "Cart.Adds", OUTCOME_PASSED, NULL);
    console_on_event(&(Event){EVENT_BATCH_FINISHED, 0, 1,
                              .batch_finished = {"Shop", .left_usec = 35 * G_TIME_SPAN_SECOND}},
                     screen.console);
    start_lane(screen.console, 2, 15 * G_TIME_SPAN_SECOND, "Cart.Hangs");
    start_lane(screen.console, 2, 16 * G_TIME_SPAN_SECOND, "Cart.Waits");
    for (int64_t usec = 0; usec < 65 * G_TIME_SPAN_SECOND; usec += 100000)
        console_tick(screen.console, usec);
    g_assert_cmpstr(printed(&screen), ==,
                    "passed  Cart.Adds  12 ms\n"
                    "[30 s] 1/3  1 passed  about 5 s left\n"
                    "[1m00s] 1/3  1 passed\n"
                    "  lane 2 has been in Cart.Hangs for 45 s\n");
}

static void test_progress_before_the_tests(void)
{
    g_auto(Screen) screen = screen_on_pipe(0, false);
    console_set_status(screen.console, "Built Shop", true);
    console_set_status(screen.console, "Building All.sln", false);
    for (int64_t usec = 0; usec < 35 * G_TIME_SPAN_SECOND; usec += 100000)
        console_tick(screen.console, usec);
    g_assert_cmpstr(printed(&screen), ==, "Built Shop\n[30 s] Building All.sln\n");
}

static void test_speed_up_is_only_for_a_pass(void)
{
    for (Verdict verdict = VERDICT_PASSED; verdict <= VERDICT_ERROR; verdict++) {
        g_auto(Screen) screen = screen_on_pipe(0, false);
        start_run(console_on_event, screen.console, 1, 1);
        Event event = result_event("Cart.Adds", OUTCOME_PASSED);
        event.test_finished.duration_usec = 5 * G_TIME_SPAN_SECOND;
        console_on_event(&event, screen.console);
        finish_run(console_on_event, screen.console, verdict, NULL);
        g_assert_cmpint(strstr(printed(&screen), "(2.5x)") != NULL, ==, verdict == VERDICT_PASSED);
    }
}

static void test_causes(void)
{
#define AT(method, line) "   at " method "() in /src/A.cs:line " #line "\n"
#define SOCKET "   at System.Net.Sockets.Socket.Connect()\n"
    static const struct {
        const char *message, *stacks[2], *outputs[2];
        bool is_same;
    } cases[] = {
        {"down",
         {AT("Db.Open", 3) AT("A.One", 8), AT("Db.Open", 3) AT("A.Two", 9)},
         {"1", "2"},
         true},
        {"Assert.True() Failure", {AT("A.One", 8), AT("A.Two", 9)}, {0}, false},
        {"Assert.True() Failure",
         {"   at Assert.True() in /_/x.cs:line 1\n" AT("A.One", 8),
          "   at Assert.True() in /_/x.cs:line 1\n" AT("A.Two", 9)},
         {0},
         false},
        {"no settings",
         {"   at Shop.Load() in /_/a.cs:line 1\n   at A.One() in /_/t.cs:line 8",
          "   at Shop.Load() in /_/a.cs:line 1\n   at A.Two() in /_/t.cs:line 9"},
         {0},
         true},
        {"not true",
         {"   at Assert.True() in /_/x.cs:line 1\n   at A.One() in /_/t.cs:line 8",
          "   at Assert.True() in /_/x.cs:line 1\n   at A.Two() in /_/t.cs:line 9"},
         {0},
         false},
        {"Connection refused", {SOCKET AT("A.One", 8), SOCKET AT("A.Two", 9)}, {0}, true},
        {"Expected: Connection refused", {AT("A.One", 8), AT("A.Two", 9)}, {0}, false},
        {"exited with code 1", {0}, {"no file", "no user"}, false},
        {"exited with code 1", {0}, {"no file", "no file"}, true},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        uint64_t causes[2];
        for (size_t side = 0; side < 2; side++)
            causes[side] = cause_of(&(TestFinished){.message = cases[i].message,
                                                    .stack = cases[i].stacks[side],
                                                    .output = cases[i].outputs[side]});
        g_assert_cmpint(causes[0] == causes[1], ==, cases[i].is_same);
    }
}

static void test_not_run_is_grouped(void)
{
    g_auto(Screen) screen = screen_on_pipe(0, false);
    start_run(console_on_event, screen.console, 1020, 1020);
    for (int i = 0; i < 1020; i++) {
        g_autofree char *reason = g_strdup_printf("reason %d", MAX(i, 999) - 999);
        send_result(console_on_event, screen.console, i < 5 ? "Early" : "Late", OUTCOME_NOT_RUN,
                    reason);
    }
    finish_run(console_on_event, screen.console, VERDICT_CANCELLED, "interrupted");
    const char *text = printed(&screen);
    assert_holds(text, "NOT RUN Early\n");
    assert_lacks(text, "Late");
    assert_holds(text, "    1000 tests: reason 0\n    1 test: reason 1\n");
    assert_holds(text, "and 11 for other reasons");
    assert_holds(text, "Cancelled: interrupted\n");
}

static void test_no_summary_before_selection(void)
{
    g_auto(Screen) screen = screen_on_pipe(0, false);
    console_tick(screen.console, G_TIME_SPAN_MINUTE);
    finish_run(console_on_event, screen.console, VERDICT_ERROR, "the build failed");
    g_assert_cmpstr(printed(&screen), ==, "");
}

static void test_block_is_redrawn_on_ticks(void)
{
    g_auto(Screen) screen = screen_on_terminal(24, 80);
    start_run(console_on_event, screen.console, 3, 3);
    printed(&screen);
    start_lane(screen.console, 2, 0, "Cart.Adds");
    g_assert_cmpstr(printed(&screen), ==, "");
    console_tick(screen.console, 3000000);
    g_assert_cmpstr(printed(&screen), ==,
                    "\033[2K\n"
                    "\033[2K  lane 1         idle\n"
                    "\033[2K  lane 2    3 s  Cart.Adds\n"
                    "\033[2K[3 s] 0/3  0 passed\n\033[J");
    console_tick(screen.console, 3100000);
    g_assert_cmpstr(printed(&screen), ==, "");
    send_notice(screen.console, NOTICE_INFO, "hello");
    g_assert_cmpstr(printed(&screen), ==, "\r\033[4A\033[Jnote: hello\n");
}

static void test_block_fits(void)
{
    g_autoptr(GRegex) escapes = g_regex_new("\033\\[[0-9;]*[A-Za-z]", 0, 0, NULL);
    g_assert_cmpint(console_text_cells("a漢e\u0301\U0001F600"), ==, 6);
    for (int round = 0; round < 200; round++) {
        int rows = g_test_rand_int_range(1, 12);
        int columns = g_test_rand_int_range(1, 60);
        g_auto(Screen) screen = screen_on_terminal(rows, columns);
        start_run(console_on_event, screen.console, 3, 3);
        printed(&screen);
        for (int lane = g_test_rand_int_range(0, 15); lane > 0; lane--)
            start_lane(screen.console, lane, lane,
                       "漢字のテスト.e\u0301\U0001F600\n\xff漢字のテスト");
        console_tick(screen.console, G_TIME_SPAN_HOUR);
        g_autofree char *text = g_regex_replace(escapes, printed(&screen), -1, 0, "", 0, NULL);
        g_assert_true(g_utf8_validate(text, -1, NULL));
        g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
        g_assert_cmpint(g_strv_length(lines), <=, rows);
        for (char **line = lines; *line != NULL; line++)
            g_assert_cmpint(console_text_cells(*line), <, columns);
    }
}

static void assert_escapes(const char *variable, const char *value, bool colour, bool block)
{
    g_unsetenv("NO_COLOR");
    g_setenv(variable, value, true);
    g_auto(Screen) screen = screen_on_terminal(24, 80);
    g_unsetenv(variable);
    g_setenv("NO_COLOR", "1", true);
    start_run(console_on_event, screen.console, 3, 3);
    console_tick(screen.console, 0);
    const char *text = printed(&screen);
    g_assert_cmpint(strstr(text, "\033[0m") != NULL, ==, colour);
    g_assert_cmpint(strstr(text, "\033") != NULL, ==, block);
}

static void test_environment(void)
{
    assert_escapes("TERM", "xterm", true, true);
    assert_escapes("NO_COLOR", "1", false, true);
    assert_escapes("TERM", "dumb", false, false);
    assert_escapes("CI", "true", false, false);
}

static void send_large_failures(Console *console, int count, size_t size)
{
    g_autofree char *message = g_strnfill(size, 'x');
    start_run(console_on_event, console, count, count);
    for (int i = 0; i < count; i++) {
        /* Each has a cause of its own. */
        g_snprintf(message, size, "%0*d", (int)size - 1, i);
        send_result(console_on_event, console, "Cart.Pays", OUTCOME_FAILED, message);
    }
    finish_run(console_on_event, console, VERDICT_FAILED, NULL);
}

static void catch_up(Screen *screen)
{
    while (screen->text->len < 16 ||
           !g_str_equal(screen->text->str + screen->text->len - 16, "Verdict  Failed\n")) {
        console_tick(screen->console, 0);
        read_more(screen);
    }
}

static void test_slow_reader_loses_nothing(void)
{
    autofd int file = memfd_create("console", MFD_CLOEXEC);
    g_autoptr(Console) unhindered = console_new(file, &(Outputs){VERBOSITY_MINIMAL});
    send_large_failures(unhindered, 30, 10000);
    g_autoptr(GMappedFile) expected = g_mapped_file_new_from_fd(file, false, NULL);
    for (int blocking = 0; blocking < 2; blocking++) {
        g_auto(Screen) screen = screen_on_pipe(blocking ? 0 : O_NONBLOCK, false);
        send_large_failures(screen.console, 30, 10000);
        catch_up(&screen);
        g_assert_cmpmem(screen.text->str, screen.text->len, g_mapped_file_get_contents(expected),
                        g_mapped_file_get_length(expected));
    }
}

static void test_stalled_reader_is_told(void)
{
    g_auto(Screen) screen = screen_on_pipe(0, false);
    send_large_failures(screen.console, 5, 6000000);
    catch_up(&screen);
    g_assert_nonnull(strstr(screen.text->str, "warning: 2 messages left out"));
}

static void test_closed_reader(void)
{
    g_auto(Screen) screen = screen_on_pipe(0, false);
    fd_close(&screen.input);
    send_large_failures(screen.console, 30, 10000);
    g_clear_pointer(&screen.console, console_free);
    g_assert_cmpint(fcntl(screen.output, F_GETFL), ==, O_WRONLY);
}

static void test_unaffected_is_only_counted(void)
{
    g_auto(Screen) screen = screen_on_pipe(0, true);
    start_run(console_on_event, screen.console, 3, 3);
    printed(&screen);
    send_result(console_on_event, screen.console, "Cart.A", OUTCOME_UNAFFECTED, NULL);
    send_result(console_on_event, screen.console, "Cart.B", OUTCOME_UNAFFECTED, NULL);
    g_assert_cmpstr(printed(&screen), ==, "");
    send_result(console_on_event, screen.console, "Cart.C", OUTCOME_PASSED, NULL);
    finish_run(console_on_event, screen.console, VERDICT_PASSED, NULL);
    const char *text = printed(&screen);
    assert_holds(text, "1 passed, 2 unaffected, 3 in all\n");

    g_auto(Screen) idle = screen_on_pipe(0, true);
    console_on_event(&(Event){EVENT_TESTS_SELECTED, .tests_selected = {3, 3}}, idle.console);
    g_assert_cmpstr(printed(&idle), ==, "Selected 3 tests, and none needs to run\n");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    signal(SIGPIPE, SIG_IGN);
    g_unsetenv("CI");
    g_unsetenv("TERM");
    g_setenv("NO_COLOR", "1", true);
    g_test_add_func("/console/plain-run", test_plain_run);
    g_test_add_func("/console/plain-progress", test_plain_progress);
    g_test_add_func("/console/build-progress", test_progress_before_the_tests);
    g_test_add_func("/console/speed-up", test_speed_up_is_only_for_a_pass);
    g_test_add_func("/console/causes", test_causes);
    g_test_add_func("/console/not-run", test_not_run_is_grouped);
    g_test_add_func("/console/no-selection", test_no_summary_before_selection);
    g_test_add_func("/console/block-redraw", test_block_is_redrawn_on_ticks);
    g_test_add_func("/console/block-fits", test_block_fits);
    g_test_add_func("/console/environment", test_environment);
    g_test_add_func("/console/slow-reader", test_slow_reader_loses_nothing);
    g_test_add_func("/console/stalled-reader", test_stalled_reader_is_told);
    g_test_add_func("/console/closed-reader", test_closed_reader);
    g_test_add_func("/console/unaffected", test_unaffected_is_only_counted);
    return g_test_run();
}
