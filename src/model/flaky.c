#include "model/flaky.h"

bool result_is_service_fault(const TestFinished *result)
{
    return result_has_failed(result) &&
           (result->failure == FAILURE_SERVICE ||
            (result->failure == FAILURE_ERROR && result->method != NULL &&
             g_str_has_prefix(result->method, SERVICE_ENTRY_PREFIX)));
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
