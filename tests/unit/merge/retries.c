#include "merge/retries.h"

#include "base/collections.h"
#include "base/files.h"
#include "formats/event_json.h"

#include <string.h>
#include <unistd.h>

/* A word is a result's name and a letter: passed, failed, skipped, not run, unaffected, error. */
static void append_result(GString *log, const char *word, const char *piece, int64_t piece_size)
{
    static const char letters[] = "pfsnu";
    const char *letter = strchr(word, ':') + 1;
    g_autofree char *name = g_strndup(word, strcspn(word, ":")), *method = g_strndup(word, 1);
    bool is_error = *letter == 'e';
    TestFinished result = {"S",
                           "C",
                           name,
                           name,
                           "C",
                           method,
                           is_error ? OUTCOME_FAILED
                                    : (Outcome)(strchr(letters, *letter) - letters),
                           is_error ? FAILURE_ERROR : FAILURE_TEST,
                           .piece = piece,
                           .piece_size = piece_size};
    event_json_append(log, &(Event){EVENT_TEST_FINISHED, .test_finished = result});
}

/* Of the one shard, or of the one worker of a queue. */
static ReportFile *write_attempt(const char *results, int64_t number, bool is_worker)
{
    g_autofree char *id = g_strdup_printf("%d", (int)number),
                    *path = g_strconcat(id, ".jsonl", NULL);
    g_auto(GStrv) words = g_strsplit(results, " ", -1);
    g_autoptr(GString) log = g_string_new(NULL);
    RunStarted started = {id, number, "box", "", !is_worker, !is_worker, is_worker ? id : NULL};
    event_json_append(log, &(Event){EVENT_RUN_STARTED, .run_started = started});
    event_json_append(log, &(Event){EVENT_SHARE_PLANNED, .share_planned = {"s", "b", "p", 1, 2}});
    for (char **word = words; *word != NULL; word++)
        append_result(log, *word, is_worker ? "0" : NULL, g_strv_length(words));
    event_json_append(log, &(Event){EVENT_QUEUE_DRAINED, .queue_drained.pieces = 1});
    event_json_append(log, &(Event){EVENT_RUN_FINISHED});
    unlink(path);
    g_assert_true(
        g_file_set_contents_full(path, log->str, -1, G_FILE_SET_CONTENTS_NONE, 0666, NULL));
    return report_file_scan(path, NULL, NULL);
}

typedef struct {
    Retries *retries;
    const ReportFile *report;
    GString *merged;
} Reading;

static void note(const Event *event, const ReportFile *report, void *merged)
{
    const TestFinished *result = &event->test_finished;
    g_string_append_printf(merged, "%s:%s ", result->name,
                           result->flaky ? "flaky" : outcome_names[result->outcome]);
}

static void judge(const Event *event, void *data)
{
    const Reading *reading = data;
    if (event->kind == EVENT_TEST_FINISHED)
        retries_judge(reading->retries, reading->report, event, note, reading->merged);
}

static void check(const char *attempts, bool is_worker, const char *expected)
{
    g_auto(GStrv) each = g_strsplit(attempts, " | ", -1);
    g_autoptr(GPtrArray) reports = g_ptr_array_new_with_free_func((GDestroyNotify)report_file_free);
    for (char **results = each; *results != NULL; results++)
        g_ptr_array_add(reports, write_attempt(*results, reports->len + 1, is_worker));
    g_auto(Completeness) completeness;
    completeness_check(&completeness, reports, (ExpectedRun){0});
    g_assert_cmpuint(completeness.problems->len, ==, 0);
    g_autoptr(Retries) retries = retries_compare(&completeness, true, NULL);
    g_autoptr(GString) merged = g_string_new(NULL);
    for (EACH(const ReportFile, report, completeness.taken))
        g_assert_true(report_file_read(report, judge, &(Reading){retries, report, merged}, NULL));
    retries_finish(retries, note, merged);
    g_assert_cmpstr(g_strchomp(merged->str), ==, expected);
}

static void test_a_real_result_wins(void)
{
    static const char *const rows[][2] = {
        {"A:u B:u", "A:unaffected B:unaffected"},
        {"A:u B:u | A:u B:u", "A:unaffected B:unaffected"},
        {"A:u B:u | A:p B:f", "A:passed B:failed"},
        {"A:p B:f | A:u B:u", "A:passed B:failed"},
        {"A:p B:f | A:u B:p", "A:passed B:flaky"},
        {"A:s B:n | A:u B:u", "A:skipped B:unaffected"},
        {"A:f | A:p | A:u", "A:flaky"},
        {"A:f | A:f | A:u", "A:failed"},
        {"A:f | A:u | A:f", "A:failed"},
        /* Rows that share a name, and rows that are named only as they run. */
        {"A:p A:f | A:u A:u", "A:passed A:failed"},
        {"A:f | A:u A:u", "A:failed A:unaffected"},
        {"A(1):p A(2):f | A:u B:u", "A(1):passed A(2):failed B:unaffected"},
        {"A:p Teardown:e | A:u", "A:passed Teardown:failed"},
        {"A:p B:p Teardown:e | A:u B:p", "A:passed B:passed Teardown:flaky"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        check(rows[i][0], false, rows[i][1]);
        check(rows[i][0], true, rows[i][1]);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_autofree char *folder = g_dir_make_tmp("lanes-test-XXXXXX", NULL);
    g_assert_cmpint(chdir(folder), ==, 0);
    g_test_add_func("/retries/a-real-result-wins", test_a_real_result_wins);
    int code = g_test_run();
    tree_remove(folder);
    return code;
}
