#include "run/service_faults.h"

#include "run/publish.h"

void fail_waiting_unit(Jobs *jobs, Job *job, const Fault *fault)
{
    const GPtrArray *tests = job->request->tests;
    GHashTable *unit_of = jobs->subject->unit_of;
    g_autoptr(GPtrArray) others = g_ptr_array_new();
    for (size_t i = 0; i < tests->len; i++) {
        Test *test = tests->pdata[i];
        if (g_hash_table_lookup(unit_of, test) != g_hash_table_lookup(unit_of, tests->pdata[0]))
            g_ptr_array_add(others, test);
        else
            publish_result(jobs->station, jobs->subject, NULL,
                           &(HostResult){test, test->display_name, OUTCOME_FAILED, FAILURE_SERVICE,
                                         .message = fault->message, .output = fault->log});
    }
    jobs_push(jobs, others, job->mystery);
}

bool fail_running_tests(Attempt *attempt, const Fault *fault)
{
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, attempt->running);
    for (const Running *running; g_hash_table_iter_next(&iterator, NULL, (void **)&running);)
        attempt_settle(attempt, &(HostResult){running->test, running->test->display_name,
                                              OUTCOME_FAILED, FAILURE_SERVICE,
                                              run_now(attempt->station->run) - running->since,
                                              fault->message, .output = fault->log});
    return g_hash_table_size(attempt->running) > 0;
}

void report_service_death(Station *station, const Fault *fault)
{
    g_autofree char *title =
        g_strconcat("service ", station_fitting(station, fault->index)->config->name, NULL);
    publish_error(station->run, station->subject, station->number,
                  &(Trouble){title, fault->message, .output = fault->log});
}
