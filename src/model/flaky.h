/* A test that has both failed and passed on the same binaries. */
#pragma once
#include "model/event.h"

/* How the method of the entry starts that stands for a service which died under no test. */
#define SERVICE_ENTRY_PREFIX "(service "

/* Whether a service is behind its failure. That says nothing of the test, so it makes no flake. */
bool result_is_service_fault(const TestFinished *result);

/* When and where the services of one run have died. A test often sees that before lanes does, and
 * then its failure looks like its own. */
typedef GArray ServiceDeaths;

ServiceDeaths *service_deaths_new(void);

/* An EventSink. */
void service_deaths_on_event(const Event *event, void *deaths);

/* Whether one was noticed just after a failure in that lane, at that time. */
bool service_deaths_follow(const ServiceDeaths *deaths, int64_t lane, int64_t usec);

/* Whether the result is a service's fault, or may well be. */
bool service_deaths_explain(const ServiceDeaths *deaths, const Event *result);

/* The one result that stands for both, with the failure's detail. `how` says where it failed and
 * where it passed. The caller frees *out_message, which the result borrows. */
TestFinished flaky_result(const TestFinished *failure, const char *how, bool passes,
                          char **out_message);
