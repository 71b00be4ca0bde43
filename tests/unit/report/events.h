/* Events for the tests of reports. */
#pragma once
#include "model/event.h"

#include <string.h>

#define STARTED_AT INT64_C(1767323045000000) /* 2026-01-02T03:04:05Z */

#define assert_holds(text, part) g_assert_cmpstr(strstr(text, part) ? (part) : (text), ==, part)
#define assert_lacks(text, part) g_assert_cmpstr(strstr(text, part), ==, NULL)

static inline void start_run(EventSink sink, void *data, int64_t discovered, int64_t selected)
{
    sink(&(Event){EVENT_RUN_STARTED, .run_started = {"run-1", STARTED_AT, "box", "/out"}}, data);
    sink(&(Event){EVENT_SUITE_FOUND, .suite_found = {"Shop", "Shop", "/bin/Shop.dll", "net8.0",
                                                     "nunit", "vstest", "shop"}},
         data);
    sink(&(Event){EVENT_TESTS_SELECTED, .tests_selected = {discovered, selected, 2, 2, true}},
         data);
}

static inline Event result_event(const char *name, Outcome outcome)
{
    return (Event){EVENT_TEST_FINISHED, .usec = G_USEC_PER_SEC, .lane = 1,
                   .test_finished = {"Shop", "Cart", name, name, "Cart", "Adds", outcome,
                                     .duration_usec = 12000}};
}

static inline void send_result(EventSink sink, void *data, const char *name, Outcome outcome,
                               const char *message)
{
    Event event = result_event(name, outcome);
    event.test_finished.message = message;
    sink(&event, data);
}

static inline void finish_run(EventSink sink, void *data, Verdict verdict, const char *reason)
{
    int64_t exit_code = verdict == VERDICT_PASSED ? EXIT_PASSED : EXIT_FAILED;
    sink(&(Event){EVENT_RUN_FINISHED, 2 * G_TIME_SPAN_SECOND,
                  .run_finished = {verdict, exit_code, reason}},
         data);
}
