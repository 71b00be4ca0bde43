#include "import/report_file.h"

#include "base/error.h"
#include "base/files.h"
#include "import/durations.h"
#include "report/folder.h"

#include <string.h>
#include <unistd.h>

static const char *const files[] = {"out/results-1of2.trx", "out/junit-1of2.xml",
                                    "out/events-1of2.jsonl"};

static char *random_text(void)
{
    static const char *const pieces[] = {
        "a", "-", "-->", "]]>", "<&>", "\"", "é", "\xEF\xBF\xBF", "\x1b", "&#x1F;", " ", "("};
    GString *text = g_string_new("T");
    for (int left = g_test_rand_int_range(0, 6); left > 0; left--)
        g_string_append(text, pieces[g_test_rand_int_range(0, G_N_ELEMENTS(pieces))]);
    return g_string_free(text, false);
}

/* Returns the tally, and adds the name of each red result to `red`. */
static Tally write_shard(GHashTable *red)
{
    g_autofree char *machine = random_text();
    RunStarted started = {"run-1", 1, machine, "out", 1, 2};
    g_autoptr(ReportFolder) results = report_folder_open("out", &started, NULL);
    report_folder_on_event(&(Event){EVENT_RUN_STARTED, .run_started = started}, results);
    report_folder_on_event(&(Event){EVENT_SHARE_PLANNED, .share_planned = {"s", "b", "p", 2, 9}},
                           results);
    Tally tally = {0};
    for (int left = g_test_rand_int_range(0, 8); left > 0; left--) {
        g_autofree char *name = random_text(), *output = random_text();
        TestFinished result = {"S",
                               "C",
                               name,
                               name,
                               "C",
                               "m",
                               g_test_rand_int_range(0, OUTCOME_UNAFFECTED + 1),
                               g_test_rand_int_range(0, 5),
                               g_test_rand_int_range(0, 1000000),
                               output,
                               .output = output};
        report_folder_on_event(&(Event){EVENT_TEST_FINISHED, .test_finished = result}, results);
        tally_add(&tally, &result);
        if (result_is_red(&result))
            g_hash_table_add(red, g_strdup(name));
    }
    report_folder_on_event(
        &(Event){EVENT_RUN_FINISHED,
                 .run_finished = {tally.failed > 0 ? VERDICT_FAILED : VERDICT_PASSED}},
        results);
    g_assert_true(report_folder_finish(results, NULL));
    return tally;
}

static void check_name(const Event *event, void *red)
{
    if (event->kind == EVENT_TEST_FINISHED && result_is_red(&event->test_finished))
        g_assert_true(g_hash_table_contains(red, event->test_finished.name));
}

static void test_each_file_tells_the_same_and_no_cut_is_whole(void)
{
    for (int round = 0; round < 150; round++) {
        g_autoptr(GHashTable) red = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
        Tally tally = write_shard(red);
        for (size_t i = 0; i < G_N_ELEMENTS(files); i++) {
            bool is_other;
            g_autoptr(ReportFile) report = report_file_scan(files[i], &is_other, NULL);
            g_assert_cmpmem(&report->tally, sizeof tally, &tally, sizeof tally);
            g_assert_cmpstr(report->share.plan, ==, "p");
            g_assert_null(report_file_why_incomplete(report));
            g_assert_true(report_file_read(report, check_name, red, NULL));

            g_autofree char *bytes = NULL;
            size_t length;
            g_file_get_contents(files[i], &bytes, &length, NULL);
            g_assert_cmpint(truncate(files[i], g_test_rand_int_range(0, (int)length - 1)), ==, 0);
            g_autoptr(ReportFile) cut = report_file_scan(files[i], &is_other, NULL);
            g_autofree char *why_incomplete = report_file_why_incomplete(cut);
            g_assert_nonnull(why_incomplete);
        }
    }
}

static void test_unaffected_has_no_duration(void)
{
    RunStarted started = {"run-1", 1, "box", "out", 1, 2};
    g_autoptr(ReportFolder) results = report_folder_open("out", &started, NULL);
    TestFinished ran = {"S", "C", "C.A", "A", "C", "A", OUTCOME_PASSED, .duration_usec = 5},
                 left_out = {"S", "D", "D.B", "B", "D", "B", OUTCOME_UNAFFECTED};
    report_folder_on_event(&(Event){EVENT_RUN_STARTED, .run_started = started}, results);
    report_folder_on_event(&(Event){EVENT_TEST_FINISHED, .test_finished = ran}, results);
    report_folder_on_event(&(Event){EVENT_TEST_FINISHED, .test_finished = left_out}, results);
    report_folder_on_event(&(Event){EVENT_RUN_FINISHED}, results);
    g_assert_true(report_folder_finish(results, NULL));
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++) {
        g_auto(MeasuredDurations) measured = {0};
        g_assert_true(durations_from_reports((const char *[]){files[i], NULL}, 1, &measured, NULL));
        g_assert_cmpint(tally_total(&measured.tally), ==, 1);
        g_assert_cmpuint(measured.durations->classes->len, ==, 1);
    }
}

static void keep_output(const Event *event, void *output)
{
    if (event->kind == EVENT_TEST_FINISHED)
        g_string_assign(output, event->test_finished.output);
}

/* The reader takes 256 KiB at a time. */
static void test_a_forbidden_reference_is_kept_wherever_it_falls(void)
{
    for (int round = 0; round < 60; round++) {
        const char *encoding = round % 2 == 0 ? "UTF-8" : "UTF-16";
        g_autofree char *padding = g_strnfill((256 << 10) / (round % 2 + 1) - 80 + round, 'x');
        g_autofree char *text =
            g_strconcat("<testsuite><testcase><system-out>", padding,
                        "&#x1F;&#0;&#65;</system-out></testcase></testsuite>", NULL);
        size_t length;
        g_autofree char *bytes = g_convert(text, -1, encoding, "UTF-8", NULL, &length, NULL);
        g_assert_true(g_file_set_contents("a.xml", bytes, (gssize)length, NULL));
        g_autoptr(GString) output = g_string_new(NULL);
        g_assert_true(read_report(&(ReadRequest){"a.xml", keep_output, output}, NULL));
        g_assert_true(g_str_has_suffix(output->str, "x\\#x1F;\\#0;A"));
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_autofree char *folder = g_dir_make_tmp("lanes-test-XXXXXX", NULL);
    g_assert_cmpint(chdir(folder), ==, 0);
    g_test_add_func("/source/each-file-tells-the-same",
                    test_each_file_tells_the_same_and_no_cut_is_whole);
    g_test_add_func("/source/forbidden-references",
                    test_a_forbidden_reference_is_kept_wherever_it_falls);
    g_test_add_func("/source/unaffected", test_unaffected_has_no_duration);
    int code = g_test_run();
    tree_remove(folder);
    return code;
}
