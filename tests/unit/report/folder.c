#include "report/folder.h"

#include "base/files.h"
#include "base/json.h"
#include "events.h"
#include "formats/xml.h"
#include "report/attachments.h"
#include "report/ci_summary.h"
#include "report/event_log.h"

#include <signal.h>
#include <sys/resource.h>
#include <unistd.h>

static char *read_file(const char *name)
{
    char *text = NULL;
    g_assert_true(g_file_get_contents(name, &text, NULL, NULL));
    return text;
}

static void write_file(const char *name, const char *text)
{
    g_autofree char *folder = g_path_get_dirname(name);
    g_assert_true(folder_make(folder, NULL));
    g_assert_true(g_file_set_contents_full(name, text, -1, G_FILE_SET_CONTENTS_NONE, 0666, NULL));
}

static XmlNode *read_xml(const char *name)
{
    g_autofree char *text = read_file(name);
    g_autoptr(GError) error = NULL;
    XmlNode *root = xml_parse(text, strlen(text), &error);
    g_assert_no_error(error);
    return root;
}

static void assert_file_holds(const char *name, const char *part)
{
    g_autofree char *text = read_file(name);
    assert_holds(text, part);
}

static int64_t number(const XmlNode *node, const char *attribute)
{
    return g_ascii_strtoll(xml_attribute(node, attribute), NULL, 10);
}

static const XmlNode *child(const XmlNode *root, const char *path, size_t index)
{
    return xml_find(root, path)->children->pdata[index];
}

/* Counts as a reader does, and checks what readers demand. */
static Tally count_trx(void)
{
    g_autoptr(XmlNode) root = read_xml("out/results.trx");
    g_autoptr(GHashTable) ids = g_hash_table_new(g_str_hash, g_str_equal);
    const XmlNode *results = xml_find(root, "Results");
    Tally tally = {0};
    for (size_t i = 0; results != NULL && i < results->children->len; i++) {
        const XmlNode *result = results->children->pdata[i];
        const char *id = xml_attribute(result, "testId");
        g_assert_true(g_uuid_string_is_valid(id));
        g_assert_true(g_hash_table_add(ids, (char *)id));
        g_assert_true(g_hash_table_add(ids, (char *)xml_attribute(result, "executionId")));
        g_assert_cmpstr(xml_attribute(child(root, "TestDefinitions", i), "id"), ==, id);
        g_assert_cmpstr(xml_attribute(child(root, "TestEntries", i), "testId"), ==, id);
        g_assert_cmpstr(xml_attribute(result, "testName"), !=, "");
        const char *outcome = xml_attribute(result, "outcome");
        tally.passed += g_str_equal(outcome, "Passed");
        tally.skipped += g_str_equal(outcome, "NotExecuted");
        if (g_str_equal(outcome, "Failed")) {
            tally.failed++;
            g_assert_nonnull(xml_find(result, "Output/ErrorInfo/Message"));
            g_assert_nonnull(xml_find(result, "Output/ErrorInfo/StackTrace"));
        }
    }
    const XmlNode *counters = xml_find(root, "ResultSummary/Counters");
    g_assert_cmpint(number(counters, "total"), ==, tally_total(&tally));
    g_assert_cmpint(number(counters, "failed"), ==, tally.failed);
    return tally;
}

static void assert_junit_counters(const XmlNode *node, const Tally *tally)
{
    g_assert_cmpint(number(node, "tests"), ==, tally_total(tally));
    g_assert_cmpint(number(node, "failures") + number(node, "errors"), ==, tally->failed);
    g_assert_cmpint(number(node, "skipped"), ==, tally->skipped);
}

static Tally count_junit(void)
{
    g_autoptr(XmlNode) root = read_xml("out/junit.xml");
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
    Tally all = {0};
    for (size_t i = 0; i < root->children->len; i++) {
        const XmlNode *suite = root->children->pdata[i];
        g_assert_true(g_hash_table_add(names, (char *)xml_attribute(suite, "name")));
        Tally own = {0};
        for (size_t j = 0; j < suite->children->len; j++) {
            const XmlNode *test = suite->children->pdata[j];
            g_assert_true(
                g_str_has_suffix(xml_attribute(suite, "name"), xml_attribute(test, "classname")));
            TestFinished result = {.outcome = OUTCOME_PASSED};
            if (xml_find(test, "failure") != NULL || xml_find(test, "error") != NULL)
                result.outcome = OUTCOME_FAILED;
            else if (xml_find(test, "skipped") != NULL)
                result.outcome = OUTCOME_SKIPPED;
            tally_add(&own, &result);
            tally_add(&all, &result);
        }
        assert_junit_counters(suite, &own);
    }
    assert_junit_counters(root, &all);
    return all;
}

static void assert_xml_counts(int64_t passed, int64_t failed, int64_t skipped)
{
    Tally tallies[] = {count_trx(), count_junit()};
    for (size_t i = 0; i < G_N_ELEMENTS(tallies); i++) {
        g_assert_cmpint(tallies[i].passed, ==, passed);
        g_assert_cmpint(tallies[i].failed, ==, failed);
        g_assert_cmpint(tallies[i].skipped, ==, skipped);
    }
}

static void assert_summary(const char *verdict, Tally tally)
{
    g_autoptr(json_t) summary = json_load_file("out/summary.json", 0, NULL);
    g_assert_cmpstr(json_get_string(summary, "verdict"), ==, verdict);
    g_assert_cmpint(json_get_integer(summary, "total"), ==, tally_total(&tally));
    g_assert_cmpint(json_get_integer(summary, "passed"), ==, tally.passed);
    g_assert_cmpint(json_get_integer(summary, "failed"), ==, tally.failed);
    g_assert_cmpint(json_get_integer(summary, "not_run"), ==, tally.not_run);
    g_assert_cmpint(json_get_integer(summary, "unaffected"), ==, tally.unaffected);
}

static ReportFolder *open_run(int64_t selected)
{
    ReportFolder *results = report_folder_open("out", &(RunStarted){"run-1"}, NULL);
    start_run(report_folder_on_event, results, selected, selected);
    return results;
}

static void close_run(ReportFolder *results, Verdict verdict, const char *reason)
{
    finish_run(report_folder_on_event, results, verdict, reason);
    g_assert_true(report_folder_finish(results, NULL));
    report_folder_free(results);
}

static void run_one_pass(Verdict verdict, const char *reason)
{
    ReportFolder *results = open_run(1);
    send_result(report_folder_on_event, results, "Cart.Adds", OUTCOME_PASSED, NULL);
    close_run(results, verdict, reason);
}

static void test_unaffected_never_shows_as_passed(void)
{
    ReportFolder *results = open_run(1);
    Outputs outputs = {.names = {[OUTPUT_NUNIT] = (char *)"n.xml",
                                 [OUTPUT_XUNIT] = (char *)"x.xml",
                                 [OUTPUT_CTRF] = (char *)"c.json"}};
    g_assert_true(report_folder_rename(results, &outputs, NULL));
    send_result(report_folder_on_event, results, "Cart.Adds", OUTCOME_UNAFFECTED, NULL);
    g_autofree char *page =
        ci_summary_text(&(CiSummary){&(GPtrArray){0}}, report_folder_totals(results), 9999);
    assert_holds(page, "<th>Unaffected</th>");
    assert_holds(page, "<td>Shop</td><td>0</td><td>0</td><td>0</td><td>0</td><td>1</td>");
    close_run(results, VERDICT_PASSED, NULL);
    assert_xml_counts(0, 0, 1);
    assert_summary("passed", (Tally){.unaffected = 1});
    static const char *const parts[][2] = {
        {"out/results.trx", "<Message>Unaffected"},
        {"out/results.trx", "executed=\"0\" passed=\"0\""},
        {"out/results.trx", "notExecuted=\"1\""},
        {"out/junit.xml", "<skipped message=\"Unaffected"},
        {"out/n.xml", "result=\"Skipped\" total=\"1\" passed=\"0\" failed=\"0\" skipped=\"1\""},
        {"out/n.xml", "classname=\"Cart\" result=\"Skipped\""},
        {"out/n.xml", "<message>Unaffected"},
        {"out/x.xml", "result=\"Skip\">\n<reason>Unaffected"},
        {"out/x.xml", "skipped=\"1\""},
        {"out/c.json", "\"status\": \"skipped\""},
        {"out/c.json", "\"rawStatus\": \"unaffected\""},
        {"out/c.json", "\"skipped\": 1"},
        {"out/report.html", "0 passed, 1 unaffected"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
        assert_file_holds(parts[i][0], parts[i][1]);
}

static const char *random_text(void)
{
    static const char *const texts[] = {"",           "Cart.Adds", "<a b=\"&\">]]>",  "\x1f\r\n\t",
                                        "\U0010F7FE", "\xff\xc3",  "\U0001F600\uFFFF"};
    return texts[g_test_rand_int_range(0, G_N_ELEMENTS(texts))];
}

static void test_reports_agree(void)
{
    ReportFolder *results = open_run(1500);
    Tally tally = {0};
    for (int i = 0; i < 1500; i++) {
        const char *categories[] = {random_text(), NULL};
        Event event = result_event(random_text(), i < 1 ? 1 : g_test_rand_int_range(0, 4));
        TestFinished *result = &event.test_finished;
        result->suite = g_test_rand_bit() ? "Shop" : "Shop (net9.0)";
        result->class_name = random_text();
        result->failure = g_test_rand_int_range(0, 4);
        result->message = g_test_rand_bit() ? random_text() : NULL;
        result->stack = g_test_rand_bit() ? random_text() : NULL;
        result->output = random_text();
        result->error_output = random_text();
        result->categories = categories;
        tally_add(&tally, result);
        report_folder_on_event(&event, results);
    }
    close_run(results, VERDICT_FAILED, NULL);
    assert_xml_counts(tally.passed, tally.failed + tally.not_run, tally.skipped);
    assert_summary("failed", tally);
    g_autoptr(json_t) summary = json_load_file("out/summary.json", 0, NULL);
    g_assert_cmpint(json_array_size(json_object_get(summary, "failures")), ==,
                    json_get_integer(summary, "failures_cap"));
}

static void test_details(void)
{
    ReportFolder *results = open_run(2);
    Event event = result_event("Cart.Adds(1)", OUTCOME_PASSED);
    event.test_finished.display_name = "Adds(1)";
    event.test_finished.duration_usec = 25 * G_TIME_SPAN_HOUR;
    event.test_finished.output = "hello";
    event.test_finished.categories = (const char *[]){"Slow", NULL};
    event.test_finished.attachments =
        (const char *[]){"attachments/In/0f8fad5b-d9cb-469f-a165-70867728950e/a.png", NULL};
    report_folder_on_event(&event, results);
    send_result(report_folder_on_event, results, "Cart.Pays", OUTCOME_NOT_RUN, "the host died");
    close_run(results, VERDICT_INCOMPLETE, NULL);

    g_autofree char *trx = read_file("out/results.trx");
    assert_holds(trx, "name=\"lanes run run-1\"");
    assert_holds(trx, "finish=\"2026-01-02T03:04:07.0000000+00:00\"");
    assert_holds(trx, "testName=\"Adds(1)\" computerName=\"box\" duration=\"23:59:59.9999990\"");
    assert_holds(trx, "executionId=\"0f8fad5b-d9cb-469f-a165-70867728950e\"");
    assert_holds(trx, "relativeResultsDirectory=\"0f8fad5b-d9cb-469f-a165-70867728950e\"");
    assert_holds(trx, "<ResultFile path=\"a.png\" />");
    assert_holds(trx, "<TestCategoryItem TestCategory=\"Slow\" />");
    assert_holds(trx, "<Message>Not run: the host died</Message>");
    g_autofree char *junit = read_file("out/junit.xml");
    assert_holds(junit, "name=\"lanes run run-1\"");
    assert_holds(junit, "classname=\"Cart\" name=\"Adds(1)\" time=\"90000.000000\"");
    assert_holds(junit, "hello\n[[ATTACHMENT|out/attachments/In/0f8fad5b");
}

static void test_only_a_pass_is_green(void)
{
    close_run(open_run(0), VERDICT_PASSED, NULL);
    assert_xml_counts(0, 0, 0);
    for (Verdict verdict = VERDICT_PASSED; verdict <= VERDICT_ERROR; verdict++) {
        run_one_pass(verdict, "a reason");
        assert_xml_counts(1, verdict != VERDICT_PASSED, 0);
        assert_summary(verdict_names[verdict], (Tally){.passed = 1});
    }
    assert_file_holds("out/results.trx", "<Text>Error: a reason</Text>");
    assert_file_holds("out/junit.xml", "message=\"Error: a reason\"");
}

static void test_opening_replaces_only_its_own(void)
{
    ReportFolder *first = open_run(0);
    write_file("out/lane-2/mine.txt", "");
    write_file("out/other/.lanes-run", "");
    g_free(report_folder_subfolder(first, "lane-1", NULL));
    g_free(report_folder_subfolder(first, "lane-2", NULL));
    g_free(report_folder_subfolder(first, "attachments", NULL));
    write_file("out/lane-1/log.txt", "");
    close_run(first, VERDICT_PASSED, NULL);

    g_autoptr(ReportFolder) second = report_folder_open("out", &(RunStarted){"run-2"}, NULL);
    g_assert_false(report_folder_moved(second));
    assert_summary("incomplete", (Tally){0});
    assert_xml_counts(0, 1, 0);
    assert_file_holds("out/summary.json", "run-2");
    g_assert_cmpint(access("out/lane-1", F_OK), ==, -1);
    g_assert_cmpint(access("out/attachments", F_OK), ==, -1);
    g_assert_cmpint(access("out/lane-2/mine.txt", F_OK), ==, 0);
    g_assert_cmpint(access("out/other", F_OK), ==, 0);
}

static void test_folder_in_use(void)
{
    g_autoptr(ReportFolder) first = open_run(1);
    g_autoptr(ReportFolder) second = report_folder_open("out", &(RunStarted){"run-2"}, NULL);
    g_assert_true(report_folder_moved(second));
    g_assert_true(g_str_has_suffix(report_folder_path(second), "/out/run-2"));
    g_assert_true(report_folder_rebuild("out", "", NULL));
    assert_summary("incomplete", (Tally){0});
    assert_file_holds("out/summary.json", "run-1");
}

static void test_unusable_folder(void)
{
    write_file("out", "");
    g_autoptr(GError) error = NULL;
    g_assert_null(report_folder_open("out", &(RunStarted){"run-1"}, &error));
    g_assert_error(error, LANES_ERROR, EXIT_SETUP);
    assert_holds(error->message, "--results-directory");
}

static void limit_file_size(rlim_t size)
{
    struct rlimit limit;
    g_assert_cmpint(getrlimit(RLIMIT_FSIZE, &limit), ==, 0);
    limit.rlim_cur = MIN(size, limit.rlim_max);
    g_assert_cmpint(setrlimit(RLIMIT_FSIZE, &limit), ==, 0);
}

static void test_no_room_to_finish(void)
{
    for (rlim_t room = 0; room < 1500; room += 100) {
        g_autoptr(ReportFolder) results = open_run(1);
        send_result(report_folder_on_event, results, "Cart.Adds", OUTCOME_PASSED, NULL);
        finish_run(report_folder_on_event, results, VERDICT_PASSED, NULL);
        g_autoptr(GError) error = NULL;
        limit_file_size(room);
        bool finished = report_folder_finish(results, &error);
        limit_file_size(RLIM_INFINITY);
        g_assert_false(finished);
        assert_holds(error->message, "cannot write");
        g_assert_false(event_log_is_finished("out/events.jsonl"));
        if (access("out/summary.json", F_OK) == 0)
            assert_summary("incomplete", (Tally){0});
    }
}

static void test_room_comes_back(void)
{
    g_autoptr(ReportFolder) results = open_run(1);
    send_result(report_folder_on_event, results, "Cart.Adds", OUTCOME_PASSED, NULL);
    limit_file_size(0);
    report_folder_flush(results);
    limit_file_size(RLIM_INFINITY);
    g_assert_nonnull(report_folder_error(results));
    finish_run(report_folder_on_event, results, VERDICT_PASSED, NULL);
    g_assert_false(report_folder_finish(results, NULL));
    assert_xml_counts(0, 1, 0);
    assert_file_holds("out/summary.json", "cannot write");
}

static void test_no_room_to_start(void)
{
    run_one_pass(VERDICT_PASSED, NULL);
    limit_file_size(0);
    ReportFolder *results = report_folder_open("out", &(RunStarted){"run-2"}, NULL);
    limit_file_size(RLIM_INFINITY);
    g_assert_null(results);
    g_assert_cmpint(access("out/summary.json", F_OK), ==, -1);
    g_assert_cmpint(access("out/results.trx", F_OK), ==, -1);
    g_assert_cmpint(access("out/junit.xml", F_OK), ==, -1);
}

static void test_rebuild(void)
{
    ReportFolder *results = open_run(5);
    send_result(report_folder_on_event, results, "Cart.Adds", OUTCOME_PASSED, NULL);
    send_result(report_folder_on_event, results, "Cart.Pays", OUTCOME_FAILED, "no money");
    send_result(report_folder_on_event, results, "Cart.Torn", OUTCOME_PASSED, NULL);
    report_folder_free(results);
    g_autofree char *log = read_file("out/events.jsonl");
    g_assert_cmpint(truncate("out/events.jsonl", strlen(log) - 20), ==, 0);

    g_assert_true(report_folder_rebuild("out", "", NULL));
    assert_summary("incomplete", (Tally){.passed = 1, .failed = 1, .not_run = 3});
    assert_xml_counts(1, 2, 0);
    assert_file_holds("out/results.trx", "no result for 3 of 5 selected tests");
    assert_file_holds("out/summary.json", "run-1");

    write_file("out/junit.xml", "edited");
    g_assert_true(report_folder_rebuild("out", "", NULL));
    assert_file_holds("out/junit.xml", "edited");
}

static void test_nothing_to_rebuild(void)
{
    g_assert_true(report_folder_rebuild("out", "", NULL));
    report_folder_free(report_folder_open("out", &(RunStarted){"run-1"}, NULL));
    g_assert_true(report_folder_rebuild("out", "", NULL));
    assert_file_holds("out/summary.json", "run-1");
    run_one_pass(VERDICT_PASSED, NULL);
    g_assert_true(report_folder_rebuild("out", "", NULL));
    assert_summary("passed", (Tally){.passed = 1});
}

static void test_damaged_log(void)
{
    static const char *const cases[][2] = {
        {"{\"event\":\"run_started\",\"version\":1}\nnonsense\n", "events.jsonl: line 2: expected"},
        {"{\"event\":\"test_started\"}\n", "does not begin with run_started"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        write_file("out/events.jsonl", cases[i][0]);
        g_autoptr(GError) error = NULL;
        g_assert_false(report_folder_rebuild("out", "", &error));
        assert_holds(error->message, cases[i][1]);
    }
}

static void in_empty_folder(const void *test)
{
    g_autofree char *folder = g_dir_make_tmp("lanes-results-XXXXXX", NULL);
    g_assert_cmpint(chdir(folder), ==, 0);
    ((GTestFunc)test)();
    g_assert_cmpint(chdir("/"), ==, 0);
    tree_remove(folder);
}

static void test_deleted_folder(void)
{
    ReportFolder *results = open_run(2);
    g_autofree char *lane = report_folder_subfolder(results, "lane-1", NULL);
    g_auto(AttachmentFolder) attachments = {results};
    g_autofree char *picture = attachment_folder_new_path(&attachments, "picture.png", NULL);
    write_file(picture, "pixels");
    attachment_folder_add(&attachments, picture);
    Event batch = {EVENT_BATCH_STARTED, .batch_started = {"Shop", (const char *[]){NULL}}};
    report_folder_on_event(&batch, results);
    send_result(report_folder_on_event, results, "Cart.Adds", OUTCOME_PASSED, NULL);

    /* A test that deletes it is not disturbed, and the next batch finds its folder. */
    tree_remove("out");
    report_folder_flush(results);
    g_assert_false(g_file_test("out", G_FILE_TEST_EXISTS));
    report_folder_on_event(&batch, results);
    assert_file_holds("out/lane-1/.lanes-run", "run-1");
    g_autoptr(ReportFolder) other = report_folder_open("out", &(RunStarted){"run-2"}, NULL);
    g_assert_true(report_folder_moved(other));

    send_result(report_folder_on_event, results, "Cart.Empties", OUTCOME_PASSED, NULL);
    tree_remove("out");
    close_run(results, VERDICT_PASSED, NULL);
    assert_xml_counts(2, 0, 0);
    assert_file_holds("out/events.jsonl", "Cart.Adds");
    g_assert_true(event_log_is_finished("out/events.jsonl"));
    assert_file_holds(picture, "pixels");
}

static void test_deleted_folder_is_taken(void)
{
    ReportFolder *first = open_run(1);
    tree_remove("out");
    ReportFolder *second = open_run(1);
    send_result(report_folder_on_event, first, "Cart.Adds", OUTCOME_FAILED, "no");
    finish_run(report_folder_on_event, first, VERDICT_FAILED, NULL);
    g_autoptr(GError) error = NULL;
    g_assert_false(report_folder_finish(first, &error));
    assert_holds(error->message, "another run");
    report_folder_free(first);

    send_result(report_folder_on_event, second, "Cart.Empties", OUTCOME_PASSED, NULL);
    close_run(second, VERDICT_PASSED, NULL);
    assert_xml_counts(1, 0, 0);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    signal(SIGXFSZ, SIG_IGN);
    g_test_add_data_func("/results/reports-agree", test_reports_agree, in_empty_folder);
    g_test_add_data_func("/results/details", test_details, in_empty_folder);
    g_test_add_data_func("/results/green", test_only_a_pass_is_green, in_empty_folder);
    g_test_add_data_func("/results/opening", test_opening_replaces_only_its_own, in_empty_folder);
    g_test_add_data_func("/results/in-use", test_folder_in_use, in_empty_folder);
    g_test_add_data_func("/results/deleted", test_deleted_folder, in_empty_folder);
    g_test_add_data_func("/results/deleted-and-taken", test_deleted_folder_is_taken,
                         in_empty_folder);
    g_test_add_data_func("/results/unusable", test_unusable_folder, in_empty_folder);
    g_test_add_data_func("/results/no-room-to-finish", test_no_room_to_finish, in_empty_folder);
    g_test_add_data_func("/results/room-comes-back", test_room_comes_back, in_empty_folder);
    g_test_add_data_func("/results/no-room-to-start", test_no_room_to_start, in_empty_folder);
    g_test_add_data_func("/results/rebuild", test_rebuild, in_empty_folder);
    g_test_add_data_func("/results/nothing-to-rebuild", test_nothing_to_rebuild, in_empty_folder);
    g_test_add_data_func("/results/damaged-log", test_damaged_log, in_empty_folder);
    g_test_add_data_func("/results/unaffected", test_unaffected_never_shows_as_passed,
                         in_empty_folder);
    return g_test_run();
}
