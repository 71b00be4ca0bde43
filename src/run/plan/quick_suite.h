/* A suite that is unchanged, and so quick that discovery would be most of its time, runs whole in
 * one request. Its host finds the tests, so none is missed; its cached discovery says what to
 * expect. It is discovered again only if that request leaves one of those without a result. */
#pragma once
#include "run/plan/discovery_cache.h"

/* Whether the run has any use for the suite's cached discovery to this end. */
bool quick_suite_is_allowed(const Plan *plan, const PlannedSuite *planned);

/* Whether the history says that the cached tests pass, and are quick enough. */
bool quick_suite_pays(const Plan *plan, const PlannedSuite *planned, const CachedDiscovery *cached);
