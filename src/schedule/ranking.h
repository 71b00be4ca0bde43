/* The tests, classes or namespaces that take the most. */
#pragma once
#include "formats/durations.h"

#define HEAVY_PERCENT 80

typedef enum {
    RANK_TESTS, /* the rows of a method count together */
    RANK_CLASSES,
    RANK_NAMESPACES,
} RankLevel;

typedef struct {
    RankLevel level;
    bool by_count;
    bool only_heavy; /* the fewest that take HEAVY_PERCENT of the time */
    size_t most;     /* 0 for all */
} Ranking;

typedef struct {
    const char *suite;
    char *name;
    int64_t tests, usec, cpu_usec, peak_bytes;
} Rank;

/* Ranks, the greatest first. They borrow from `durations`. */
GArray *ranking_make(const Durations *durations, Ranking ranking);

int64_t ranking_total_usec(const Durations *durations);
