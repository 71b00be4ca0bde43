/* What the stored runs say over time. Void runs, and runs that selected nothing, are left out. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct Store Store;

typedef struct {
    const char *id, *verdict;
    int64_t started_at, wall_usec, tests, failed, rounds;
    bool is_imported, is_comparable, is_whole;
    bool is_judged; /* it passed or failed in one round, on known binaries */
    bool is_flaky;  /* it failed, and all that failed in it has passed on the same binaries */
} RunTrend;

typedef struct {
    const char *suite, *name;
    int64_t failed, runs; /* in which it failed flakily; of its suite */
} FlakyTrend;

typedef struct {
    const char *suite, *name;
    int64_t usual_usec, last_usec;
} SlowerTrend;

typedef struct {
    GArray *runs;           /* the oldest first */
    GArray *flaky, *slower; /* the worst first */
    GStringChunk *texts;
} Trends;

Trends trends_read(Store *store, int runs);
void trends_clear(Trends *trends);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Trends, trends_clear)

/* As history_flaky_tests. */
GHashTable *trends_flaky_tests(Store *store, const char *suite_key, int64_t since);

/* The median of whole runs of one round. */
typedef struct {
    int64_t runs, usec;
} WallClock;

/* The two numbers, for `count` runs. */
typedef struct {
    int64_t runs, judged, flaky;
    WallClock quiet, loaded; /* without outside load, and under it */
} Period;

Period trends_period(const RunTrend *runs, size_t count);
