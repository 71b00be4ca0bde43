/* The tests that each suite had when it was last discovered, kept in the state folder for as long
 * as its files and settings stay the same. No host is ever told what to run by a listing. */
#pragma once
#include "run/subject.h"

typedef struct {
    GPtrArray *tests;       /* owned */
    int64_t discovery_usec; /* what it took to find them */
} Listing;

/* NULL when there is none, or it is stale or damaged. */
Listing *listing_read(const Run *run, const Subject *subject);
void listing_free(Listing *listing);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Listing, listing_free)

/* Whether a discovery now is sure to find nothing that the filter selects. */
bool listing_rules_out(const Listing *listing, const Catalog *catalog, const char *filter_text);

/* After a discovery. A listing that cannot be written is no error. */
void listing_store(const Run *run, const Subject *subject, int64_t discovery_usec);
void listing_remove(const Run *run, const Subject *subject);
