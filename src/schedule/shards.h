/* Divides units among shards, and predicts what a number of shards would take. */
#pragma once
#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* A unit, as far as dividing goes. */
typedef struct {
    const char *suite, *name; /* no two have the same pair */
    int64_t tests;
    int64_t weight; /* what is balanced */
    int64_t usec;   /* what it is expected to take, which may rest on more than every job knows */
    void *owner;
    int shard;        /* from 0 */
    int64_t position; /* as in Unit */
} WeightedUnit;

/* Puts the heaviest first, in an order that depends on nothing but names and weights. */
void weighted_units_sort(GArray *weighted);

/* Gives each shard at most one contiguous slice of each suite whose units have positions. Then
 * each other one of the sorted WeightedUnits goes to the shard that has the least so far. */
void weighted_units_divide(GArray *weighted, int shards);

typedef struct {
    int64_t fixed_usec; /* what a job costs before and after its tests */
    int lanes;          /* in a job */
    int most_at_once;   /* jobs; 0 for no limit */
} JobModel;

typedef struct {
    int shards;
    int64_t wall_usec, machine_usec;
    int64_t slowest_usec; /* the tests of the slowest shard */
    int64_t most_tests;   /* in one shard */
} Forecast;

/* Divides the sorted WeightedUnits, and says what that comes to. */
Forecast forecast_for(GArray *weighted, int shards, const JobModel *model);

/* Each further job has to save this much of the wall time. */
#define PAYING_PERCENT 10

/* Among Forecasts for 1 shard and up, the last count that pays. */
const Forecast *forecast_best(const GArray *forecasts);
