/* A test that has both failed and passed on the same binaries. */
#pragma once
#include "model/event.h"

/* How the method of the entry starts that stands for a service which died under no test. */
#define SERVICE_ENTRY_PREFIX "(service "

/* Whether a service is behind its failure. That says nothing of the test, so it makes no flake. */
bool result_is_service_fault(const TestFinished *result);

/* The one result that stands for both, with the failure's detail. `how` says where it failed and
 * where it passed. The caller frees *out_message, which the result borrows. */
TestFinished flaky_result(const TestFinished *failure, const char *how, bool passes,
                          char **out_message);
