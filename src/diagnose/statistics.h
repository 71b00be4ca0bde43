/* What counts of passes and failures show. */
#pragma once

typedef struct {
    int failed, passed;
} Count;

static inline int count_runs(Count count)
{
    return count.failed + count.passed;
}

/* The chance that `more` fails this much more often than `fewer` if both have one rate. It is
 * Fisher's exact test, one-sided. */
double statistics_p_value(Count more, Count fewer);

typedef struct {
    double low, high;
} Interval;

/* Holds the rate of failure with 95% confidence: Wilson's, or the exact bound where none failed. */
Interval statistics_interval(Count count);
