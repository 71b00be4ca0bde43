#include "model/flaky.h"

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
