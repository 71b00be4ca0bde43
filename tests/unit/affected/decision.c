#include "affected/decision.h"

#include "base/files.h"

#define DAY G_TIME_SPAN_DAY
#define NOW (100 * DAY)

/* A record whose one input is the settings. */
static Record *add_record(Records *records, uint64_t settings, bool has_failed, int64_t at)
{
    Trace *trace = records_add_trace(records);
    g_ptr_array_add(trace->inputs,
                    (Input *)records_input(records, (Input){INPUT_SETTINGS, "", 0, settings}));
    Record *record = records_add_record(records, at);
    record->has_failed = has_failed;
    g_ptr_array_add(record->traces, trace);
    return record;
}

static void test_reasons(void)
{
    g_autoptr(Records) records = records_new();
    g_auto(Current) current = current_make((Places){"/nowhere"}, NULL, records, 1);
    DecisionTerms terms = {NOW, 7 * DAY};
    g_assert_null(decide_by_record(&current, add_record(records, 1, false, NOW - DAY), terms));
    g_assert_cmpstr(decide_by_record(&current, NULL, terms), ==, "it has no record");
    g_assert_nonnull(decide_by_record(&current, records_add_record(records, NOW), terms));
    g_assert_cmpstr(decide_by_record(&current, add_record(records, 1, true, NOW), terms), ==,
                    "it failed when it last ran");
    g_assert_cmpstr(decide_by_record(&current, add_record(records, 2, false, NOW), terms), ==,
                    "a variable or a setting has changed");
    g_assert_cmpstr(decide_by_record(&current, add_record(records, 1, false, NOW - 8 * DAY), terms),
                    ==, "its record has expired");
    g_assert_cmpstr(decide_by_record(&current, add_record(records, 1, false, NOW + DAY), terms), ==,
                    "its record has expired");
    g_assert_null(
        decide_by_record(&current, add_record(records, 1, false, 1), (DecisionTerms){NOW}));
}

static void test_flakes(void)
{
    g_autoptr(Records) records = records_new();
    g_auto(Current) current = current_make((Places){"/nowhere"}, NULL, records, 1);
    DecisionTerms terms = {NOW, 7 * DAY};
    Record *same = add_record(records, 1, false, NOW - DAY),
           *mended = add_record(records, 1, false, NOW - DAY);
    decision_replace_record(&current, "a", add_record(records, 1, true, NOW - 2 * DAY));
    decision_replace_record(&current, "a", same);
    decision_replace_record(&current, "b", add_record(records, 2, true, NOW - 2 * DAY));
    decision_replace_record(&current, "b", mended);
    g_assert_cmpstr(decide_by_record(&current, same, terms), ==, "it is flaky");
    g_assert_null(decide_by_record(&current, mended, (DecisionTerms){NOW, 7 * DAY, NOW - 2 * DAY}));
    g_assert_cmpstr(decide_by_record(&current, mended, (DecisionTerms){NOW, 7 * DAY, NOW - 1}), ==,
                    "it is flaky");

    Record *later = add_record(records, 1, false, NOW);
    decision_replace_record(&current, "a", later);
    g_assert_cmpstr(decide_by_record(&current, later, terms), ==, "it is flaky");
    g_assert_null(decide_by_record(&current, later, (DecisionTerms){NOW + 6 * DAY, 7 * DAY}));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    /* A changed setting is looked up in the private files. */
    g_autofree char *folder = g_dir_make_tmp("lanes-test-XXXXXX", NULL);
    g_setenv("RUNNER_TEMP", folder, true);
    g_test_add_func("/decision/reasons", test_reasons);
    g_test_add_func("/decision/flakes", test_flakes);
    int code = g_test_run();
    tree_remove(folder);
    return code;
}
