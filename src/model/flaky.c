#include "model/flaky.h"

#include "base/collections.h"

/* A server closes its connections before it exits. */
#define DYING_USEC G_TIME_SPAN_SECOND

typedef struct {
    int64_t lane, usec;
} Death;

bool result_is_service_fault(const TestFinished *result)
{
    return result_has_failed(result) &&
           (result->failure == FAILURE_SERVICE ||
            (result->failure == FAILURE_ERROR && result->method != NULL &&
             g_str_has_prefix(result->method, SERVICE_ENTRY_PREFIX)));
}

ServiceDeaths *service_deaths_new(void)
{
    return array_new(sizeof(Death), NULL);
}

void service_deaths_on_event(const Event *event, void *deaths)
{
    const TestFinished *result = &event->test_finished;
    /* A test whose service did not start has taken no time. */
    if (event->kind == EVENT_TEST_FINISHED && event->lane > 0 && result_is_service_fault(result) &&
        (result->failure == FAILURE_ERROR || result->duration_usec > 0))
        g_array_append_val(deaths, ((Death){event->lane, event->usec}));
}

bool service_deaths_follow(const ServiceDeaths *deaths, int64_t lane, int64_t usec)
{
    for (EACH_AT(const Death, death, deaths))
        if (death->lane == lane && death->usec >= usec &&
            (uint64_t)death->usec - (uint64_t)usec <= DYING_USEC)
            return true;
    return false;
}

bool service_deaths_explain(const ServiceDeaths *deaths, const Event *result)
{
    return result_is_service_fault(&result->test_finished) ||
           service_deaths_follow(deaths, result->lane, result->usec);
}

TestFinished flaky_result(const TestFinished *failure, const char *how, bool passes,
                          char **out_message)
{
    TestFinished result = *failure;
    result.flaky = true;
    result.outcome = passes ? OUTCOME_PASSED : OUTCOME_FAILED;
    result.message = *out_message = g_strconcat(
        "Flaky: ", how, ".", failure->message != NULL ? "\n" : NULL, failure->message, NULL);
    return result;
}
