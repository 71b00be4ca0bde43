#include "formats/crash_report.h"

#include <string.h>

static char *stacks_of(const char *threads)
{
    g_autofree char *text = g_strdup_printf("{'payload': {'threads': [%s]}}", threads);
    g_autoptr(json_t) report = json_parse(g_strdelimit(text, "'", '"'), strlen(text), NULL);
    GString *out = g_string_new(NULL);
    crash_report_append_stacks(out, report);
    return g_string_free(out, false);
}

#define IDLE "{'native_thread_id': '0x1', 'stack_frames': [{'method_name': 'System.Wait()'}]}"

static void test_threads(void)
{
    g_autofree char *own =
        stacks_of(IDLE ", {'native_thread_id': '0x2', 'stack_frames': [{}, "
                       "{'method_name': 'System.Sleep()'}, {'method_name': 'Shop.Pays()'}, "
                       "{'method_name': 'NUnit.Run()'}]}");
    g_assert_cmpstr(own, ==, "Thread 0x2\n   at System.Sleep()\n   at Shop.Pays()\n");
    g_autofree char *all = stacks_of(IDLE ", {'stack_frames': 7}");
    g_assert_true(
        g_str_has_suffix(all, "await looks like this.\nThread 0x1\n   at System.Wait()\n"));
    g_autofree char *none = stacks_of("");
    g_assert_cmpstr(none, ==, "");
}

static void test_fold_loses_only_long_runs_of_plumbing(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(7);
    for (int round = 0; round < 300; round++) {
        g_autoptr(GString) text = g_string_new(NULL);
        g_autoptr(GString) expected = g_string_new(NULL);
        for (int part = 0; part < 4; part++) {
            int frames = g_rand_int_range(random, 0, 8);
            for (int i = 0; i < frames; i++) {
                g_string_append_printf(text, "   at Xunit.Run%d()\n", i);
                if (i < 3 || frames == 4)
                    g_string_append_printf(expected, "   at Xunit.Run%d()\n", i);
            }
            if (frames > 4)
                g_string_append_printf(
                    expected, "   [%d more frames of the runtime and the test framework]\n",
                    frames - 3);
            const char *kept = g_rand_boolean(random) ? "   at Shop.Pays()\n" : "System.Oops\n";
            g_string_append(text, kept);
            g_string_append(expected, kept);
        }
        g_autofree char *folded = crash_text_fold(text->str);
        g_assert_cmpstr(folded, ==, expected->str);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/crash-report/threads", test_threads);
    g_test_add_func("/crash-report/fold", test_fold_loses_only_long_runs_of_plumbing);
    return g_test_run();
}
