#include "formats/durations.h"

#include "base/error.h"

#include <string.h>

static Durations *random_durations(void)
{
    static const char *const names[] = {"A", "N.B+C", "say \"hi\"", "é\\", "tab\t\n", ""};
    Durations *durations = durations_new();
    for (int left = g_test_rand_int_range(0, 12); left > 0; left--) {
        ClassDuration *class = durations_class(durations, names[g_test_rand_int_range(0, 2)],
                                               names[g_test_rand_int_range(0, 6)]);
        MethodDuration *method =
            durations_method(durations, class, names[g_test_rand_int_range(0, 6)]);
        int64_t usec = (int64_t)g_test_rand_int_range(0, 1000) << g_test_rand_int_range(0, 24);
        method->usec += usec;
        method->tests++;
        class->usec += usec;
        class->tests++;
    }
    return durations;
}

static void test_round_trip_and_every_cut(void)
{
    for (int round = 0; round < 300; round++) {
        g_autoptr(Durations) written = random_durations();
        g_autoptr(GString) text = g_string_new(round % 2 == 0 ? "\uFEFF" : "");
        durations_append(text, written);
        g_string_replace(text, "\n", round % 3 == 0 ? "\r\n" : "\n", 0);
        g_autoptr(Durations) read = durations_parse(text->str, text->len, NULL);
        g_assert_cmpuint(read->classes->len, ==, written->classes->len);
        for (size_t i = 0; i < read->classes->len; i++) {
            const ClassDuration *before = written->classes->pdata[i];
            const ClassDuration *after = durations_find(read, before->suite, "", before->name);
            g_assert_cmpint(after->tests, ==, before->tests);
            g_assert_cmpint(ABS(after->usec - before->usec), <=, MAX(before->usec / 200, 500));
        }
        g_autoptr(GError) error = NULL;
        g_assert_null(
            durations_parse(text->str, g_test_rand_int_range(0, (int)text->len - 2), &error));
        g_assert_error(error, LANES_ERROR, EXIT_USAGE);
    }
}

static void test_refusals(void)
{
#define FILE_OF(entries) "{\"version\": 1, \"classes\": [" entries "]}"
#define ENTRY(rest) "{\"suite\": \"S\", \"class\": \"C\", \"tests\": 1" rest "}"
    static const char *const cases[][2] = {
        {"[]", "\"version\""},
        {FILE_OF("{}"), "entry 1"},
        {FILE_OF(ENTRY("")), "C: expected \"seconds\""},
        {FILE_OF(ENTRY(", \"seconds\": \"1,5\"")), "without quotes"},
        {FILE_OF(ENTRY(", \"seconds\": -1")), "from 0"},
        {FILE_OF(ENTRY(", \"seconds\": 1") "," ENTRY(", \"seconds\": 2")), "twice"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GError) error = NULL;
        g_assert_null(durations_parse(cases[i][0], strlen(cases[i][0]), &error));
        g_assert_nonnull(strstr(error->message, cases[i][1]));
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/durations/round-trip-and-every-cut", test_round_trip_and_every_cut);
    g_test_add_func("/durations/refusals", test_refusals);
    return g_test_run();
}
