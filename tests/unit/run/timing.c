#include "run/core/batch_timing.h"
#include "run/result/bottleneck.h"
#include "run/work/wait_limit.h"

#define MS G_TIME_SPAN_MILLISECOND

static void test_fixture_time_goes_to_its_class(void)
{
    Overheads overheads = {0};
    g_autoptr(BatchTiming) timing = timing_new(&overheads);
    timing_begin_request(timing, 0, 300 * MS, 100 * MS);
    timing_result(timing, 250 * MS, "Quick", 50 * MS, true);
    timing_result(timing, 5300 * MS, "Heavy", 50 * MS, true);
    timing_end_request(timing, 6300 * MS);
    BatchFinished batch;
    g_assert_cmpint(timing_read(timing, &batch), ==, 6100 * MS);
    g_assert_cmpint(batch.host_start_usec, ==, 500 * MS);
    g_assert_cmpint(batch.classes[0].usec, ==, 50 * MS);
    g_assert_cmpint(batch.classes[1].usec, ==, 6050 * MS);
}

static void test_warm_up_and_waits_are_not_a_class_s(void)
{
    Overheads overheads = {0};
    g_autoptr(BatchTiming) timing = timing_new(&overheads);
    timing_begin_request(timing, 0, 300 * MS, 100 * MS);
    timing_add_usage(timing, 2500 * MS, 0);
    timing_result(timing, 3000 * MS, "Orders", 3000 * MS, true);
    timing_result(timing, 4000 * MS, "Orders", 1000 * MS, true);
    timing_pause(timing, 9000 * MS);
    timing_result(timing, 14000 * MS, "Orders", 1000 * MS, true);
    timing_end_request(timing, 14000 * MS);
    BatchFinished batch;
    g_assert_cmpint(timing_read(timing, &batch), ==, 3000 * MS);
    g_assert_cmpint(batch.host_start_usec, ==, 2300 * MS);
}

static void test_overlapping_tests_share_the_wall_time(void)
{
    Overheads overheads = {0};
    g_autoptr(BatchTiming) timing = timing_new(&overheads);
    timing_begin_request(timing, 0, -1, 100 * MS);
    for (int i = 0; i < 4; i++)
        timing_result(timing, 1020 * MS, "Wide", 1000 * MS, true);
    timing_end_request(timing, 1020 * MS);
    BatchFinished batch;
    g_assert_cmpint(timing_read(timing, &batch), ==, 1000 * MS);
    g_assert_cmpint(batch.request_usec, ==, 20 * MS);
    g_assert_cmpint(batch.classes[0].tests, ==, 4);
}

/* Each row is a unit, a class and a method that took 4 s, one after another. */
static char *advise(const char *const rows[][3], size_t count, int width)
{
    g_autoptr(Bottleneck) bottleneck = bottleneck_new();
    for (size_t i = 0; i < count; i++) {
        TestFinished result = {"S", rows[i][0], .class_name = rows[i][1], .method = rows[i][2],
                               .duration_usec = 4000 * MS};
        bottleneck_on_event(
            &(Event){EVENT_TEST_FINISHED, (i + 1) * 4000 * MS, .test_finished = result},
            bottleneck);
    }
    return bottleneck_advice(bottleneck, width, SPLIT_COLLECTION, true);
}

static void test_advice(void)
{
    static const char *const collection[][3] = {{"[db]", "A", "x"}, {"[db]", "B", "x"}};
    static const char *const class[][3] = {{"A", "A", "x"}, {"A", "A", "y"}, {"A", "A", "z"}};
    g_autofree char *by_class = advise(collection, 2, 4);
    g_autofree char *by_test = advise(class, 3, 2);
    g_autofree char *by_nothing = advise(class, 1, 2);
    g_assert_cmpstr(by_class, ==,
                    "[db] took 8.0 s and bounds the run. --split class would save about 4.0 s.");
    g_assert_cmpstr(by_test, ==,
                    "A took 12.0 s and bounds the run. --split test would save about 6.0 s.");
    g_assert_cmpstr(by_nothing, ==, "A took 4.0 s and bounds the run. No flag can split x.");
    g_assert_null(advise(class, 3, 1));
}

static int64_t minutes_to_wait(const char *ini, int64_t suite_minutes)
{
    g_autoptr(Config) config = config_new();
    g_assert_true(config_read(config, ini, strlen(ini), "/", NULL));
    return wait_limit_of(config, suite_minutes * G_TIME_SPAN_MINUTE) / G_TIME_SPAN_MINUTE;
}

static void test_a_wait_outlasts_the_longest_test(void)
{
    g_assert_cmpint(minutes_to_wait("", 0), ==, 11);
    g_assert_cmpint(minutes_to_wait("", 30), ==, 31);
    g_assert_cmpint(minutes_to_wait("[run]\ntimeout = 1m", 0), ==, 10);
    g_assert_cmpint(minutes_to_wait("[timeout a]\nfilter = a\nlimit = 1h", 0), ==, 61);
    g_assert_cmpint(minutes_to_wait("[run]\ntimeout = none", 0), ==, 0);
    g_assert_cmpint(minutes_to_wait("[timeout a]\nfilter = a\nlimit = none", 30), ==, 0);
    g_assert_cmpint(minutes_to_wait("[run]\ntimeout = none\nwait-timeout = 2m", 0), ==, 2);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/timing/fixtures", test_fixture_time_goes_to_its_class);
    g_test_add_func("/timing/overlap", test_overlapping_tests_share_the_wall_time);
    g_test_add_func("/bottleneck/flags", test_advice);
    g_test_add_func("/waiting/outlasts-the-longest-test", test_a_wait_outlasts_the_longest_test);
    g_test_add_func("/timing/warm-up-and-waits", test_warm_up_and_waits_are_not_a_class_s);
    return g_test_run();
}
