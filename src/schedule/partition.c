#include "schedule/partition.h"

#include "base/collections.h"

/* Each try allows this part more time than the last. */
enum {
    STEP_PARTS = 50
};

typedef struct {
    const GArray *units;
    int64_t *sums; /* of the units before each index */
    GArray *ranges;
    int64_t host_usec;
} Planner;

Slice partition_range_at(const GArray *units, size_t first)
{
    const SliceUnit *unit = (const SliceUnit *)units->data;
    Slice range = {first, first};
    do
        range.usec += unit[range.end++].usec;
    while (range.end < units->len && unit[range.end].position == unit[range.end - 1].position + 1);
    return range;
}

/* As much of the front of [first, end) as fits. */
static Slice fitting(const Planner *planner, size_t first, size_t end, int64_t room)
{
    size_t fits = first;
    while (fits < end) {
        size_t middle = (fits + end + 1) / 2;
        if (planner->sums[middle] - planner->sums[first] <= room)
            fits = middle;
        else
            end = middle - 1;
    }
    return (Slice){first, fits, planner->sums[fits] - planner->sums[first]};
}

/* Gives the front of `rest` to the lane whose time it fills best. Empty if none has room. */
static Slice assign(const Planner *planner, Slice rest, GArray *starts, int64_t end_usec)
{
    Slice best = {rest.first, rest.first};
    int64_t *chosen = NULL;
    double best_fill = -1;
    for (EACH_AT(int64_t, start, starts)) {
        Slice slice = fitting(planner, rest.first, rest.end, end_usec - *start);
        double fill = (double)slice.usec / (double)MAX(end_usec - *start + planner->host_usec, 1);
        if (slice.end > slice.first && fill > best_fill) {
            best = slice;
            best_fill = fill;
            chosen = start;
        }
    }
    if (chosen != NULL)
        *chosen += best.usec + planner->host_usec;
    return best;
}

/* NULL if it finds no way to be done by `end_usec`. */
static GArray *plan_for(const Planner *planner, const GArray *first_starts, int64_t end_usec)
{
    g_autoptr(GArray) starts = g_array_copy((GArray *)first_starts);
    g_autoptr(GArray) rests = g_array_copy(planner->ranges);
    for (EACH_AT(Slice, rest, rests)) {
        int64_t reached = g_array_index(planner->units, SliceUnit, rest->first).reached_usec;
        if (reached == NO_HOST_AHEAD)
            continue;
        Slice kept = fitting(planner, rest->first, rest->end, end_usec - reached);
        rest->first = kept.end;
        g_array_append_vals(starts, &(int64_t){reached + kept.usec + planner->host_usec}, 1);
    }
    g_autoptr(GArray) slices = g_array_new(false, false, sizeof(Slice));
    for (EACH_AT(Slice, rest, rests)) {
        while (rest->first < rest->end) {
            Slice slice = assign(planner, *rest, starts, end_usec);
            if (slice.end == slice.first)
                return NULL;
            g_array_append_val(slices, slice);
            rest->first = slice.end;
        }
    }
    return g_steal_pointer(&slices);
}

GArray *partition_plan(const GArray *units, const GArray *starts, int64_t host_usec,
                       int64_t least_usec)
{
    g_autofree int64_t *sums = g_new0(int64_t, units->len + 1);
    for (size_t i = 0; i < units->len; i++)
        sums[i + 1] = sums[i] + g_array_index(units, SliceUnit, i).usec;
    g_autoptr(GArray) ranges = g_array_new(false, false, sizeof(Slice));
    for (Slice range = {0}; range.end < units->len; g_array_append_val(ranges, range))
        range = partition_range_at(units, range.end);

    Planner planner = {units, sums, ranges, host_usec};
    GArray *slices;
    for (int64_t end = least_usec; (slices = plan_for(&planner, starts, end)) == NULL;)
        end += (end + host_usec) / STEP_PARTS + 1;
    return slices;
}
