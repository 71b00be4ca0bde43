#include "schedule/slices.h"

/* A place to begin. The greater rank wins, and then the longer time. */
typedef struct {
    size_t index;
    int rank;
    int64_t usec;
    size_t end; /* of a planned slice; else 0 */
} Start;

enum {
    RANK_NONE,
    RANK_SHORTENS,  /* it shortens what a host would end in time */
    RANK_UNREACHED, /* no host would get there in time */
    RANK_FAILED,    /* the same, and it holds a failure of the last run */
};

typedef struct {
    const SliceUnit *units;
    SliceTerms terms;
    Start best;
} Search;

static void consider(Search *search, Start start)
{
    if (start.rank != search->best.rank ? start.rank > search->best.rank
                                        : start.usec > search->best.usec)
        search->best = start;
}

/* Takes units off the front of `rest` while they fit, and returns their time. */
static int64_t cut(const Search *search, Slice *rest, int64_t room)
{
    int64_t usec = 0;
    while (rest->first < rest->end && usec + search->units[rest->first].usec <= room)
        usec += search->units[rest->first++].usec;
    rest->usec -= usec;
    return usec;
}

static bool has_failure(const Search *search, Slice slice)
{
    for (size_t i = slice.first; i < slice.end; i++)
        if (search->units[i].failed_last)
            return true;
    return false;
}

/* With times to go by, the longest slice goes first. */
static void consider_plan(Search *search, const GArray *units)
{
    SliceTerms terms = search->terms;
    g_autoptr(GArray) slices =
        partition_plan(units, terms.starts, terms.next_host_usec, terms.target_usec);
    for (size_t i = 0; i < slices->len; i++) {
        Slice slice = g_array_index(slices, Slice, i);
        consider(search,
                 (Start){slice.first, has_failure(search, slice) ? RANK_FAILED : RANK_UNREACHED,
                         slice.usec, slice.end});
    }
}

/* Guesses may be far off, so hosts begin as far apart as their shares allow. */
static void consider_middle(Search *search, Slice rest, int64_t reached_usec)
{
    int64_t whole = rest.usec, target = search->terms.target_usec;
    if (reached_usec != NO_HOST_AHEAD) {
        int64_t slices = MAX((whole + target / 2) / target, 1);
        reached_usec += cut(search, &rest, whole / slices * ((slices - 1) / 2));
    }
    if (rest.first < rest.end &&
        (reached_usec == NO_HOST_AHEAD || reached_usec > search->terms.host_usec))
        consider(search, (Start){rest.first, RANK_UNREACHED, whole});
}

/* The cut at which the host that is ahead and the new one end soonest. */
static void consider_split(Search *search, Slice range, int64_t reached_usec)
{
    int64_t unaided = reached_usec + range.usec, soonest = INT64_MAX;
    Start start = {.rank = RANK_SHORTENS, .usec = unaided};
    for (size_t i = range.first; i < range.end; i++) {
        int64_t end = MAX(reached_usec, search->terms.host_usec + unaided - reached_usec);
        start.index = end <= soonest ? i : start.index;
        soonest = MIN(soonest, end);
        reached_usec += search->units[i].usec;
    }
    if (soonest < unaided || !search->terms.must_gain)
        consider(search, start);
}

static void consider_range(Search *search, Slice range)
{
    int64_t reached_usec = search->units[range.first].reached_usec;
    if (reached_usec != NO_HOST_AHEAD) {
        consider_split(search, range, reached_usec);
        reached_usec += cut(search, &range, search->terms.target_usec - reached_usec);
    }
    if (search->terms.is_guess && range.first < range.end)
        consider_middle(search, range, reached_usec);
}

bool slice_choose(const GArray *units, SliceTerms terms, Slice *out_slice)
{
    Search search = {(const SliceUnit *)units->data, terms};
    search.terms.target_usec = MAX(terms.target_usec, 1);
    for (Slice range = {0}; range.end < units->len; consider_range(&search, range))
        range = partition_range_at(units, range.end);
    if (!terms.is_guess)
        consider_plan(&search, units);
    *out_slice =
        (Slice){search.best.index, search.best.end, search.best.end > 0 ? search.best.usec : 0};
    return search.best.rank != RANK_NONE;
}

static void rank_cuts(const int64_t *usec, Slice range, int64_t *ranks)
{
    if (range.end - range.first < 2)
        return;
    Slice front = {range.first, range.first + 1, usec[range.first]};
    while (front.end + 1 < range.end && 2 * front.usec + usec[front.end] < range.usec)
        front.usec += usec[front.end++];
    ranks[front.end] = range.usec;
    rank_cuts(usec, front, ranks);
    rank_cuts(usec, (Slice){front.end, range.end, range.usec - front.usec}, ranks);
}

void slice_rank_starts(const int64_t *usec, size_t count, int64_t *out_ranks)
{
    Slice all = {0, count};
    for (size_t i = 0; i < count; i++)
        all.usec += usec[i];
    if (count > 0)
        out_ranks[0] = all.usec + 1;
    rank_cuts(usec, all, out_ranks);
}
