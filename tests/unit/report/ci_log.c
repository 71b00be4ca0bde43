#include "report/ci_log.h"

#include "base/json.h"
#include "formats/stack_frames.h"

static char *random_text(GRand *random)
{
    static const char *const pieces[] = {":",  "::", "#",  "##",     "vso",    "VSO", "[", " ",
                                         "\t", "\n", "\r", "\u200B", "\u00A0", "x",   "%", "\\"};
    GString *text = g_string_new(NULL);
    for (int i = g_rand_int_range(random, 0, 12); i > 0; i--)
        g_string_append(text, pieces[g_rand_int_range(random, 0, G_N_ELEMENTS(pieces))]);
    return g_string_free(text, false);
}

static bool holds_command(const char *text)
{
    g_autoptr(GString) seen = g_string_new(text);
    g_string_replace(seen, "\u200B", "", 0);
    return g_regex_match_simple("(^|[\r\n])[\\s\u00A0]*::|##(vso)?\\[", seen->str, G_REGEX_CASELESS,
                                0);
}

static void test_nothing_is_a_command(void)
{
    g_setenv("GITHUB_ACTIONS", "true", true);
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    int armed = 0;
    for (int i = 0; i < 3000; i++) {
        g_autofree char *text = random_text(random);
        g_autoptr(GString) safe = g_string_new(text);
        ci_log_disarm(safe);
        armed += holds_command(text);
        g_assert_false(holds_command(safe->str));

        g_autoptr(GString) json = g_string_new("[");
        json_append_text(json, text);
        ci_log_disarm(g_string_append_c(json, ']'));
        g_autoptr(json_t) read = json_parse(json->str, json->len, NULL);
        g_assert_cmpstr(json_string_value(json_array_get(read, 0)), ==, text);

        g_autoptr(GString) line = g_string_new(NULL);
        ci_log_annotate(line, &(Annotation){true, text, text, text, 1});
        g_assert_true(g_regex_match_simple(
            "\\A::error file=[^:,\r\n]*,line=1,title=[^:,\r\n]*::[^\r\n]*\n\\z", line->str, 0, 0));
    }
    g_assert_cmpint(armed, >, 100);
}

static void test_other_text_stays(void)
{
    g_setenv("GITHUB_ACTIONS", "true", true);
    const char *text = "std::sort a[#1] ## [x]\n: :\nglobal::Shop";
    g_autoptr(GString) safe = g_string_new(text);
    ci_log_disarm(safe);
    g_assert_cmpstr(safe->str, ==, text);
}

static void test_frames(void)
{
    g_autoptr(GArray) frames = stack_frames("   at Xunit.Assert.True(Boolean a)\n"
                                            "   at A.B(Int32 c) in /my src (2)/A.cs:line 12\r\n"
                                            "   bei A.C() in /_/B.fs:Zeile 3.\n"
                                            "at A.D() in /src/D.cs:7\n"
                                            "  /src/E.cs(40,0): at A.E()\n"
                                            "--- End of stack trace: 5 ---");
    g_autoptr(GString) found = g_string_new(NULL);
    for (size_t i = 0; i < frames->len; i++)
        g_string_append_printf(found, "%s=%d;", g_array_index(frames, StackFrame, i).path,
                               (int)g_array_index(frames, StackFrame, i).line);
    g_assert_cmpstr(found->str, ==, "/my src (2)/A.cs=12;/_/B.fs=3;/src/D.cs=7;/src/E.cs=40;");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/ci-log/nothing-is-a-command", test_nothing_is_a_command);
    g_test_add_func("/ci-log/other-text-stays", test_other_text_stays);
    g_test_add_func("/ci-log/frames", test_frames);
    return g_test_run();
}
