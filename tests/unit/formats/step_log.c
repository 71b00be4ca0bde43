#include "formats/step_log.h"

#include <inttypes.h>
#include <string.h>

#define SEC INT64_C(1000000)

/* "DEPTH NAME BEGAN-ENDED;" for each step, in seconds. */
static char *take(StepLog *log, int64_t ended_at)
{
    g_autoptr(GArray) steps = step_log_take(log, ended_at);
    GString *text = g_string_new(NULL);
    for (size_t i = 0; i < steps->len; i++) {
        const Step *step = &g_array_index(steps, Step, i);
        g_string_append_printf(text, "%d %s %" PRId64 "-%" PRId64 ";", step->depth, step->name,
                               step->began_at / SEC, step->ended_at / SEC);
    }
    return g_string_free(text, false);
}

static StepLog *log_of(const char *text)
{
    StepLog *log = step_log_new();
    step_log_append(log, text, strlen(text), 99 * SEC);
    return log;
}

static void test_lines(void)
{
    static const char *const cases[][2] = {
        {"1 begin a b\n2 begin c\n3 end\n4 end\n", "0 a b 1-4;1 c 2-3;"},
        {"1 begin a\n2 begin b\n3 end a\n", "0 a 1-3;1 b 2-0;"},
        {"\uFEFF1.5\tBEGIN  a \r\nend\r\n", "0 a 1-99;"},
        {"5 begin a\n1 end\n", "0 a 5-5;"},
        {"begin \xff\nend \xff\n", "0 \uFFFD 99-99;"},
        {"end\nbegin\nbeginning a\n\n1e999\nbegin unfinished line", ""},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(StepLog) log = log_of(cases[i][0]);
        g_autofree char *steps = take(log, INT64_MAX);
        g_assert_cmpstr(steps, ==, cases[i][1]);
    }
}

static void test_later_steps_stay(void)
{
    g_autoptr(StepLog) log = log_of("1 begin a\n2 end\n3 begin b\n5 end\n6 begin c\n");
    g_autofree char *first = take(log, 2 * SEC), *second = take(log, 6 * SEC);
    g_assert_cmpstr(first, ==, "0 a 1-2;");
    g_assert_cmpstr(second, ==, "0 b 3-5;");
    g_assert_cmpint(step_log_began_at(log), ==, 6 * SEC);
}

static void test_limits(void)
{
    g_autofree char *name = g_strnfill((size_t)3 * MAX_STEP_LINE, 'x');
    g_autofree char *line = g_strconcat("begin ", name, "\n", NULL);
    g_autoptr(StepLog) log = step_log_new();
    for (int i = 0; i < MAX_STEPS + 5; i++)
        step_log_append(log, line, strlen(line), SEC);
    g_autoptr(GArray) steps = step_log_take(log, INT64_MAX);
    g_assert_cmpuint(steps->len, ==, MAX_STEPS);
    g_assert_cmpuint(strlen(g_array_index(steps, Step, 0).name), ==,
                     MAX_STEP_LINE - strlen("begin "));
}

/* How the pipe cuts the bytes changes nothing. */
static void test_any_pieces(void)
{
    static const char *const words[] = {"begin ", "end ", "\n", "\n", "7 ", "a", "é", "\xc3", "\r"};
    for (int round = 0; round < 1000; round++) {
        g_autoptr(GString) text = g_string_new(NULL);
        for (int left = g_test_rand_int_range(0, 60); left > 0; left--)
            g_string_append(text, words[g_test_rand_int_range(0, G_N_ELEMENTS(words))]);
        g_autoptr(StepLog) whole = log_of(text->str), cut = step_log_new();
        for (int at = 0, length; at < (int)text->len; at += length) {
            length = g_test_rand_int_range(1, (int)text->len - at + 1);
            step_log_append(cut, text->str + at, length, 99 * SEC);
        }
        g_autofree char *expected = take(whole, INT64_MAX), *found = take(cut, INT64_MAX);
        g_assert_cmpstr(found, ==, expected);
        g_assert_true(g_utf8_validate(found, -1, NULL));
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/step-log/lines", test_lines);
    g_test_add_func("/step-log/later-steps-stay", test_later_steps_stay);
    g_test_add_func("/step-log/limits", test_limits);
    g_test_add_func("/step-log/any-pieces", test_any_pieces);
    return g_test_run();
}
