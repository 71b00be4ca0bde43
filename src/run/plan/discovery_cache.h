/* The tests that each suite had when it was last discovered, kept in the state folder for as long
 * as its files and settings stay the same. No host is ever told what to run from the cache. */
#pragma once
#include "run/plan/plan.h"

typedef struct {
    GPtrArray *tests;       /* owned */
    int64_t discovery_usec; /* what it took to find them */
} CachedDiscovery;

/* NULL when there is none, or it is stale or damaged. */
CachedDiscovery *discovery_cache_read(const Plan *plan, const PlannedSuite *planned);
void discovery_cache_free(CachedDiscovery *cached);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CachedDiscovery, discovery_cache_free)

/* Whether a discovery now is sure to find nothing that the filter selects. */
bool discovery_cache_rules_out(const CachedDiscovery *cached, const Catalog *catalog,
                               const char *filter_text);

/* After a discovery. One that cannot be written is no error. */
void discovery_cache_store(const Plan *plan, const PlannedSuite *planned, int64_t discovery_usec);
void discovery_cache_remove(const Plan *plan, const PlannedSuite *planned);

/* Tests as bytes, and back. A NUL has to follow the `length` bytes of `text`. */
GString *discovery_format(const GPtrArray *tests);
GPtrArray *discovery_parse(const Suite *suite, const char *text, size_t length);
