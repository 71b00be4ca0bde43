#include "schedule/shards.h"

#include "base/collections.h"

#include <math.h>
#include <string.h>

static int heaviest_first(const void *left, const void *right)
{
    const WeightedUnit *a = left, *b = right;
    if (a->weight != b->weight)
        return a->weight > b->weight ? -1 : 1;
    int order = strcmp(a->suite, b->suite);
    return order != 0 ? order : strcmp(a->name, b->name);
}

void weighted_units_sort(GArray *weighted)
{
    g_array_sort(weighted, heaviest_first);
}

/* Adds to the first of the least loads, and returns which that was. */
static int add_to_least(int64_t *loads, int count, int64_t amount)
{
    int least = 0;
    for (int i = 1; i < count; i++)
        least = loads[i] < loads[least] ? i : least;
    loads[least] += amount;
    return least;
}

static int64_t greatest(const int64_t *loads, int count)
{
    int64_t most = 0;
    for (int i = 0; i < count; i++)
        most = MAX(most, loads[i]);
    return most;
}

static int in_order(const void *left, const void *right)
{
    const WeightedUnit *a = *(WeightedUnit *const *)left, *b = *(WeightedUnit *const *)right;
    int order = strcmp(a->suite, b->suite);
    return order != 0 ? order : (a->position > b->position) - (a->position < b->position);
}

static int64_t weight_at(const GPtrArray *ordered, size_t index)
{
    return ((WeightedUnit *)ordered->pdata[index])->weight;
}

/* Fills the shards from the last, each with up to `limit`. So starts[N] is the least index at which
 * shard N may begin, if it and those after it are to hold the rest. */
static void fill_from_end(const GPtrArray *ordered, int shards, int64_t limit, size_t *starts)
{
    size_t index = starts[shards] = ordered->len;
    for (int shard = shards; shard-- > 0; starts[shard] = index)
        for (int64_t load = 0; index > 0 && load + weight_at(ordered, index - 1) <= limit;)
            load += weight_at(ordered, --index);
}

/* Each shard comes as near to an even share of `total` as it can without making the heaviest one
 * heavier than it has to be. */
static void cut_ordered(const GPtrArray *ordered, int shards, int64_t total, int64_t *loads)
{
    g_autofree size_t *starts = g_new(size_t, shards + 1);
    int64_t limit = total;
    for (int64_t low = total / shards; low < limit;) {
        int64_t middle = low + (limit - low) / 2;
        fill_from_end(ordered, shards, middle, starts);
        if (starts[0] == 0)
            limit = middle;
        else
            low = middle + 1;
    }
    fill_from_end(ordered, shards, limit, starts);
    size_t index = 0;
    for (int shard = 0; shard < shards; total -= loads[shard++]) {
        for (; index < ordered->len; index++) {
            int64_t weight = weight_at(ordered, index);
            bool is_nearer =
                loads[shard] == 0 || (loads[shard] + weight <= limit &&
                                      loads[shard] + weight / 2 <= total / (shards - shard));
            if (index >= starts[shard + 1] && !is_nearer)
                break;
            ((WeightedUnit *)ordered->pdata[index])->shard = shard;
            loads[shard] += weight;
        }
    }
}

void weighted_units_divide(GArray *weighted, int shards)
{
    g_autofree int64_t *loads = g_new0(int64_t, shards);
    g_autoptr(GPtrArray) ordered = g_ptr_array_new();
    int64_t total = 0;
    for (EACH_AT(WeightedUnit, weighted_unit, weighted)) {
        total += weighted_unit->weight;
        if (weighted_unit->position > 0)
            g_ptr_array_add(ordered, weighted_unit);
    }
    g_ptr_array_sort(ordered, in_order);
    cut_ordered(ordered, shards, total, loads);
    for (EACH_AT(WeightedUnit, weighted_unit, weighted))
        if (weighted_unit->position == 0)
            weighted_unit->shard = add_to_least(loads, shards, weighted_unit->weight);
}

Forecast forecast_for(GArray *weighted, int shards, const JobModel *model)
{
    weighted_units_divide(weighted, shards);
    g_autofree int64_t *lanes = g_new0(int64_t, (size_t)shards * model->lanes);
    g_autofree int64_t *tests = g_new0(int64_t, shards);
    for (EACH_AT(const WeightedUnit, weighted_unit, weighted)) {
        add_to_least(lanes + weighted_unit->shard * model->lanes, model->lanes,
                     weighted_unit->usec);
        tests[weighted_unit->shard] += weighted_unit->tests;
    }

    Forecast forecast = {shards, .most_tests = greatest(tests, shards)};
    int slots = model->most_at_once > 0 ? MIN(model->most_at_once, shards) : shards;
    g_autofree int64_t *machines = g_new0(int64_t, slots);
    for (int shard = 0; shard < shards; shard++) {
        int64_t usec = greatest(lanes + shard * model->lanes, model->lanes);
        forecast.slowest_usec = MAX(forecast.slowest_usec, usec);
        forecast.machine_usec += model->fixed_usec + usec;
        add_to_least(machines, slots, model->fixed_usec + usec);
    }
    forecast.wall_usec = greatest(machines, slots);
    return forecast;
}

/* It looks past a count that gains nothing, since uneven units can make the next gain double. */
const Forecast *forecast_best(const GArray *forecasts)
{
    const Forecast *best = &g_array_index(forecasts, Forecast, 0);
    for (size_t i = 1; i < forecasts->len; i++) {
        const Forecast *next = &g_array_index(forecasts, Forecast, i);
        double wanted = pow(1 - PAYING_PERCENT / 100.0, next->shards - best->shards);
        if ((double)next->wall_usec < (double)best->wall_usec * wanted)
            best = next;
    }
    return best;
}
