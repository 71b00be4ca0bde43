#include "diagnose/statistics.h"

#include <glib.h>
#include <math.h>

#define Z_95 1.96

static double log_choose(int n, int k)
{
    return lgamma(n + 1) - lgamma(k + 1) - lgamma(n - k + 1);
}

double statistics_p_value(Count more, Count fewer)
{
    int own = count_runs(more), other = count_runs(fewer), failed = more.failed + fewer.failed;
    double chance = 0;
    for (int k = more.failed; k <= MIN(own, failed); k++)
        chance += exp(log_choose(own, k) + log_choose(other, failed - k) -
                      log_choose(own + other, failed));
    return chance;
}

Interval statistics_interval(Count count)
{
    double runs = count_runs(count);
    if (count.failed == 0)
        return (Interval){0, runs == 0 ? 1 : 1 - pow(0.05, 1 / runs)};
    double rate = count.failed / runs, weight = Z_95 * Z_95 / runs;
    double middle = (rate + weight / 2) / (1 + weight);
    double margin = Z_95 * sqrt((rate * (1 - rate) + weight / 4) / runs) / (1 + weight);
    return (Interval){MAX(middle - margin, 0), MIN(middle + margin, 1)};
}
