/* Decides whose results count in a merge, and proves that none is missing. */
#pragma once
#include "intake/source.h"

/* The CI run that the shards and workers have to be from. */
typedef struct {
    const char *key; /* may be NULL */
    bool is_given;   /* by the user, and not by CI's variables */
} ExpectedRun;

typedef struct {
    GPtrArray *problems;  /* texts; with any, the merge is incomplete */
    GPtrArray *warnings;  /* texts */
    GPtrArray *taken;     /* the Sources that are read, the oldest first */
    GHashTable *replaced; /* those of them that are another attempt at some of the same tests */
    GHashTable *pieces;   /* each piece of a queue -> the Source whose results count */
    const Source *model;  /* a shard or worker that the others agree with; or NULL */
} Audit;

/* Borrows the Sources, which are the oldest first. */
void audit_make(Audit *audit, const GPtrArray *sources, ExpectedRun expected);
void audit_clear(Audit *audit);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Audit, audit_clear)

/* Whether that result of a taken Source counts. One that does not is evidence of flakiness. */
bool audit_counts(const Audit *audit, const Source *source, const TestFinished *result);
