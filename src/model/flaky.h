/* A test that has both failed and passed on the same binaries. */
#pragma once
#include "model/event.h"

/* The one result that stands for both, with the failure's detail. `how` says where it failed and
 * where it passed. The caller frees *out_message, which the result borrows. */
TestFinished flaky_result(const TestFinished *failure, const char *how, bool passes,
                          char **out_message);
