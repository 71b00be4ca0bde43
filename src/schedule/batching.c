/* Which units an idle lane takes, and how many. */
#include "base/collections.h"
#include "schedule/scheduler.h"
#include "schedule/scheduler_state.h"
#include "schedule/slices.h"

enum {
    /* A batch is this much of a lane's share: less when its size is a guess. */
    KNOWN_PERCENT = 67,
    GUESSED_PERCENT = 33,
    /* A batch holds at most this many times the tests that its guess rests on. */
    SAMPLE_GROWTH = 2,
    /* From a sample of this many tests on, twice as many. */
    FAIR_SAMPLE = 100,
    /* From this many on, a batch may take this much of a lane's share to pay for a request. */
    LARGE_SAMPLE = 1000,
    PAYING_PERCENT = 50,
    /* A batch should last this many times the cost of its request. */
    REQUESTS_PER_BATCH = 10,
    /* A planned slice is one request up to this many times the start of its host. A second request
     * costs CPU just while other hosts start, and only a longer slice needs it to correct errors.
     */
    HOSTS_PER_WHOLE_SLICE = 20,
    /* A host that starts by itself takes this much of the mean, which includes crowded starts. */
    UNCROWDED_PERCENT = 50,
    /* A request of their own for last run's failures may take this share of the run. */
    EARLY_PARTS = 50,
    /* A shorter unit does not end an ordered batch by using the CPU in another way. */
    LEAST_STEADY_USEC = 500000,
    /* A unit that is kept apart takes at least this long. Their hosts may take each core this long,
     * or this share of the run. */
    LEAST_APART_USEC = 800000,
    FREE_APART_USEC = 5000000,
    APART_PARTS = 4,
};

/* An idle lane that asks for work. */
typedef struct {
    Scheduler *scheduler;
    Lease *lease;
    int lane, width;
    const Suite *warm;
    int64_t now;
    bool keeps_apart; /* slow units */
} Taker;

/* The unit with which a lane would begin a batch from a backlog. */
typedef struct {
    Backlog *backlog; /* NULL for none */
    GPtrArray *from;
    size_t index;
    int64_t planned_usec; /* of the slice that it begins; or 0 */
    bool is_next;         /* it follows the lane's last batch in its suite's order */
} Offer;

static bool can_afford_apart(const Scheduler *scheduler, int64_t now)
{
    if (scheduler->apart_cores <= 0)
        return scheduler->apart_cores == APART_ALL;
    int64_t run_usec =
        now + scheduler_total_left(scheduler, now) / MAX(scheduler_width(scheduler), 1);
    return scheduler->apart_usec <
           scheduler->apart_cores * MAX(FREE_APART_USEC, run_usec / APART_PARTS);
}

/* The number of its tests says nothing before any test has been timed. */
static bool is_apart(const Taker *taker, const Backlog *backlog, const Unit *unit)
{
    if (!taker->keeps_apart || backlog_host_usec(backlog) == 0)
        return false;
    int64_t usec = backlog->seen_tests > 0 ? backlog_unit_usec(backlog, unit) : unit->wait_usec;
    return taker->scheduler->apart_cores == APART_ALL || usec >= LEAST_APART_USEC;
}

/* Whether the lane has a host that may run the unit. */
static bool is_warm_for(const Taker *taker, const Unit *unit)
{
    const LastBatch *last = &taker->scheduler->last[taker->lane];
    return unit->suite == taker->warm &&
           (unit->position == 0 || last->backlog == NULL || unit->position == last->position + 1);
}

/* A lane that only replaces its host adds no load for long, so it waits only for a core on which
 * to start that. */
static bool admits(const Taker *taker, const GPtrArray *from, size_t index)
{
    const Unit *unit = from->pdata[index];
    const Admission *admission = taker->scheduler->admission;
    const Lease *lease = taker->lease;
    /* Inside a request the order is the framework's, so a polluter has a batch of its own. */
    return (lease->backlog == NULL ||
            !(lease->backlog->needs.singly || lease->pollutes || unit->pollutes ||
              lease->is_apart || is_apart(taker, lease->backlog, unit))) &&
           (admission == NULL ||
            (admission_admits(admission, taker->lane, unit, unit->suite == taker->warm) &&
             (taker->lease->backlog != NULL || unit->suite != taker->warm ||
              is_warm_for(taker, unit) || admission_may_start_host(admission))));
}

/* The caller removes it from its array. */
static void add_to_lease(const Taker *taker, Backlog *backlog, Unit *unit)
{
    Lease *lease = taker->lease;
    if (lease->backlog == NULL)
        *lease = (Lease){.backlog = backlog,
                         .units = g_ptr_array_new(),
                         .alone = unit->alone,
                         .pollutes = unit->pollutes,
                         .is_apart = is_apart(taker, backlog, unit)};
    if (taker->scheduler->admission != NULL)
        admission_add(taker->scheduler->admission, taker->lane, unit, is_warm_for(taker, unit));
    g_ptr_array_add(lease->units, unit);
    lease->tests += unit->tests->len;
    lease->guessed_tests += unit->expected_usec == UNKNOWN_USEC ? unit->tests->len : 0;
    lease->wait_usec += unit->wait_usec;
    lease->work_usec += backlog_unit_usec(backlog, unit);
    backlog_count(backlog, unit, -1);
}

static void lease_unit(const Taker *taker, Backlog *backlog, GPtrArray *from, size_t index)
{
    add_to_lease(taker, backlog, g_ptr_array_remove_index(from, index));
}

static GHashTable *held_keys(const Scheduler *scheduler)
{
    GHashTable *held = g_hash_table_new(g_str_hash, g_str_equal);
    for (int lane = 0; lane < scheduler->lanes; lane++) {
        const GPtrArray *units = scheduler->leases[lane].units;
        for (size_t i = 0; units != NULL && i < units->len; i++) {
            const GPtrArray *keys = ((Unit *)units->pdata[i])->keys;
            for (size_t k = 0; k < keys->len; k++)
                g_hash_table_add(held, keys->pdata[k]);
        }
    }
    return held;
}

static bool needs_any(const Unit *unit, GHashTable *keys)
{
    for (size_t i = 0; i < unit->keys->len; i++)
        if (g_hash_table_contains(keys, unit->keys->pdata[i]))
            return true;
    return false;
}

/* The first in its suite's order, or NULL. */
static Unit *first_polluter(const GPtrArray *units)
{
    Unit *first = NULL;
    for (EACH(Unit, unit, units))
        if (unit->pollutes && (first == NULL || unit->position < first->position))
            first = unit;
    return first;
}

/* Units that share a key run one after another wherever they go, so they go early and together. A
 * polluter among them follows all the others, or where they have an order, those before it. */
static bool lease_keyed(const Taker *taker, Backlog *backlog)
{
    const Scheduler *scheduler = taker->scheduler;
    const Lease *lease = taker->lease;
    if (backlog->keyed->len == 0 || !scheduler_is_open(scheduler, backlog))
        return false;
    g_autoptr(GHashTable) held = held_keys(scheduler);
    g_autoptr(GHashTable) chain = g_hash_table_new(g_str_hash, g_str_equal);
    const Unit *polluter = first_polluter(backlog->keyed);
    for (size_t i = backlog->keyed->len; i-- > 0;) {
        Unit *unit = backlog->keyed->pdata[i];
        if (unit->pollutes || (polluter != NULL && unit->position > polluter->position))
            continue;
        if (!admits(taker, backlog->keyed, i))
            break;
        if (needs_any(unit, held) || (lease->backlog != NULL && !needs_any(unit, chain)))
            continue;
        if (lease->backlog == NULL)
            g_hash_table_add(chain, unit->keys->pdata[0]);
        lease_unit(taker, backlog, backlog->keyed, i);
    }
    unsigned index;
    if (g_ptr_array_find(backlog->keyed, polluter, &index) &&
        admits(taker, backlog->keyed, index) && !needs_any(polluter, held))
        lease_unit(taker, backlog, backlog->keyed, index);
    return lease->backlog != NULL;
}

/* Whether the lanes that work on the suite will take longer than another needs to join them. While
 * that is a guess, a batch that has already taken so long is the sign. */
static bool worth_a_host(const Scheduler *scheduler, const Backlog *backlog, int64_t now)
{
    int64_t left = 0, working = 0, longest = 0;
    for (size_t i = 0; i < scheduler->backlogs->len; i++)
        if (backlog_is_like(scheduler->backlogs->pdata[i], backlog->suite, backlog->needs))
            left += backlog_usec(scheduler->backlogs->pdata[i]);
    for (int lane = 0; lane < scheduler->lanes; lane++) {
        const Lease *lease = &scheduler->leases[lane];
        if (lease->backlog == NULL ||
            !backlog_is_like(lease->backlog, backlog->suite, backlog->needs))
            continue;
        left += scheduler_lease_left(lease, now);
        longest = MAX(longest, now - lease->began_at);
        working++;
    }
    bool unsure = backlog->guessed_tests > backlog->seen_tests;
    return !scheduler->avoids_hosts || working == 0 ||
           (unsure && longest >= backlog_host_usec(backlog)) ||
           (!backlog_is_blind(backlog) && left >= working * backlog_host_usec(backlog));
}

/* Units under a resource cannot be spread later, so they go as soon as they may. */
static bool goes_before(const Scheduler *scheduler, const Backlog *backlog, const Backlog *other)
{
    int width = scheduler_backlog_width(scheduler, backlog);
    int other_width = other == NULL ? INT_MAX : scheduler_backlog_width(scheduler, other);
    return width != other_width ? width < other_width
                                : backlog_longest_usec(backlog) > backlog_longest_usec(other);
}

/* The work that is left beside the backlog's, and the lanes that it is worth dividing among. */
static int64_t left_to_share(const Taker *taker, const Backlog *backlog, int64_t *out_width)
{
    const Scheduler *scheduler = taker->scheduler;
    int64_t left = scheduler_total_left(scheduler, taker->now), width = taker->width;
    /* Its units are shared among the few lanes that may have them. */
    if (scheduler_backlog_width(scheduler, backlog) < width) {
        width = scheduler_backlog_width(scheduler, backlog);
        left = backlog_usec(backlog);
    }
    if (scheduler->avoids_hosts && !backlog_is_blind(backlog) && backlog_host_usec(backlog) > 0)
        width = CLAMP(left / backlog_host_usec(backlog), 1, width);
    *out_width = width;
    return left;
}

/* The ordered units, with the time at which each busy lane would come to the next of them. */
static GArray *slice_units(const Taker *taker, const Backlog *backlog)
{
    const Scheduler *scheduler = taker->scheduler;
    GArray *units = g_array_sized_new(false, false, sizeof(SliceUnit), backlog->ordered->len);
    for (EACH(const Unit, unit, backlog->ordered))
        g_array_append_val(units, ((SliceUnit){unit->position, backlog_unit_usec(backlog, unit),
                                               unit->failed_last, NO_HOST_AHEAD}));
    for (int lane = 0; lane < scheduler->lanes; lane++) {
        const Lease *lease = &scheduler->leases[lane];
        size_t index;
        if (lease->backlog == NULL || !scheduler_find_next(scheduler, lane, backlog, &index))
            continue;
        /* Nothing says that a class which has not been timed is about to end. */
        int64_t least = lease->guessed_tests > 0 && backlog_is_guess(backlog)
                            ? backlog_unit_usec(backlog, lease->units->pdata[lease->units->len - 1])
                            : lease->ends_at - taker->now;
        g_array_index(units, SliceUnit, index).reached_usec =
            MAX(scheduler_lease_left(lease, taker->now), least);
    }
    return units;
}

static int64_t start_gap(const Scheduler *scheduler, int64_t host_usec, int64_t busy)
{
    return scheduler->admission != NULL ? admission_start_gap(scheduler->admission, host_usec, busy)
                                        : 0;
}

/* When `width` lanes would have done the work that is left, given that those which are not busy
 * start one after another. So the first slices are longer than the last. */
static int64_t ramped_end(const Taker *taker, int64_t left, int64_t width, int64_t host_usec)
{
    const Scheduler *scheduler = taker->scheduler;
    int64_t gap = start_gap(scheduler, host_usec, width), lanes = 1;
    for (int lane = 0; lane < scheduler->lanes; lane++)
        lanes += scheduler->leases[lane].backlog != NULL;
    for (int64_t start = gap; lanes < width && start < left / lanes; start += gap) {
        left += start;
        lanes++;
    }
    return left / MIN(lanes, width);
}

/* When each of `width` lanes could have a new host, but for those that can go on with their own. */
static GArray *host_starts(const Taker *taker, const Backlog *backlog, int64_t width,
                           int64_t own_usec)
{
    const Scheduler *scheduler = taker->scheduler;
    int64_t host_usec = backlog_host_usec(backlog), lanes = 1;
    GArray *starts = g_array_new(false, false, sizeof(int64_t));
    g_array_append_val(starts, own_usec);
    for (int lane = 0; lane < scheduler->lanes; lane++) {
        const Lease *lease = &scheduler->leases[lane];
        int64_t start =
            MAX(scheduler_lease_left(lease, taker->now), lease->ends_at - taker->now) + host_usec;
        lanes += lease->backlog != NULL;
        if (lease->backlog != NULL && !scheduler_find_next(scheduler, lane, backlog, &(size_t){0}))
            g_array_append_val(starts, start);
    }
    for (int64_t start = scheduler->avoids_hosts ? MAX(own_usec, host_usec) : own_usec;
         lanes < width; lanes++) {
        start += start_gap(scheduler, host_usec * UNCROWDED_PERCENT / 100, lanes);
        g_array_append_val(starts, start);
    }
    return starts;
}

/* A slice ends short of its target by half a unit on average, and more often at a long one. */
static int64_t usual_shortfall(const Backlog *backlog)
{
    double sum = 1, squares = 0;
    for (size_t i = 0; i < backlog->ordered->len; i++) {
        double usec = (double)backlog_unit_usec(backlog, backlog->ordered->pdata[i]);
        sum += usec;
        squares += usec * usec;
    }
    return (int64_t)(squares / sum / 2);
}

static bool choose_slice(const Taker *taker, const Backlog *backlog, Offer *offer)
{
    const Scheduler *scheduler = taker->scheduler;
    bool is_first = scheduler->last[taker->lane].backlog == NULL;
    /* With -j N the user has asked for each lane's first host. */
    bool is_free = is_first && (backlog->suite == taker->warm || !scheduler->avoids_hosts);
    int64_t width, left = left_to_share(taker, backlog, &width);
    bool is_guess = backlog_is_guess(backlog);
    int64_t host_usec = backlog->jump_usec > 0 ? backlog->jump_usec : backlog_host_usec(backlog);
    host_usec = is_guess ? host_usec : MAX(host_usec, backlog_host_usec(backlog));
    /* For a plan this is only the time from which it begins to search, so it errs low. */
    int64_t end = is_guess ? ramped_end(taker, left, width, host_usec) + usual_shortfall(backlog)
                           : ramped_end(taker, left, width, host_usec * UNCROWDED_PERCENT / 200);
    g_autoptr(GArray) starts = host_starts(taker, backlog, width, is_free ? 0 : host_usec);
    SliceTerms terms = {MAX(end, backlog_longest_usec(backlog)),
                        is_free ? 0 : host_usec,
                        is_guess,
                        !is_free,
                        starts,
                        host_usec};
    g_autoptr(GArray) units = slice_units(taker, backlog);
    Slice slice;
    bool is_chosen = slice_choose(units, terms, &slice);
    offer->index = slice.first;
    offer->planned_usec = slice.usec;
    return is_chosen;
}

static Offer offer_of(const Taker *taker, Backlog *backlog)
{
    const Scheduler *scheduler = taker->scheduler;
    Offer offer = {backlog, backlog_longest(backlog)};
    if (offer.from != NULL) {
        offer.index = offer.from->len - 1;
    } else if (backlog->ordered->len > 0) {
        offer.is_next = scheduler_find_next(scheduler, taker->lane, backlog, &offer.index);
        if (offer.is_next || scheduler->keeps_whole || choose_slice(taker, backlog, &offer))
            offer.from = backlog->ordered;
    }
    bool is_open = offer.from != NULL && scheduler_is_open(scheduler, backlog) &&
                   admits(taker, offer.from, offer.index);
    return is_open ? offer : (Offer){0};
}

static bool should_switch(const Taker *taker, const Backlog *own, const Backlog *other)
{
    const Scheduler *scheduler = taker->scheduler;
    if (scheduler_backlog_width(scheduler, other) != scheduler_backlog_width(scheduler, own))
        return scheduler_backlog_width(scheduler, other) < scheduler_backlog_width(scheduler, own);
    if (backlog_is_like(own, other->suite, other->needs))
        return backlog_longest_usec(other) > backlog_longest_usec(own);
    int64_t urgent = MAX(scheduler_total_left(scheduler, taker->now) / taker->width / 2,
                         backlog_longest_usec(own) + backlog_host_usec(other));
    return backlog_longest_usec(other) > urgent;
}

/* A lane stays with the services and the host that it has, unless another backlog holds a unit so
 * long that starting it later would lengthen the run. */
static Offer choose_offer(const Taker *taker)
{
    const Scheduler *scheduler = taker->scheduler;
    const Backlog *last = scheduler->last[taker->lane].backlog;
    Offer own = {0}, other = {0};
    for (EACH(Backlog, backlog, scheduler->backlogs)) {
        Offer offer = offer_of(taker, backlog);
        if (offer.backlog == NULL)
            continue;
        bool is_warm = offer.is_next || is_warm_for(taker, offer.from->pdata[offer.index]);
        if (is_warm && (own.backlog == NULL || backlog == last))
            own = offer;
        if ((is_warm ? backlog != last : worth_a_host(scheduler, backlog, taker->now)) &&
            goes_before(scheduler, backlog, other.backlog))
            other = offer;
    }
    if (own.backlog == NULL || other.backlog == NULL)
        return own.backlog != NULL ? own : other;
    return should_switch(taker, own.backlog, other.backlog) ? other : own;
}

static int64_t batch_usec(const Taker *taker, const Backlog *backlog)
{
    const Scheduler *scheduler = taker->scheduler;
    int64_t width, left = left_to_share(taker, backlog, &width);
    bool needs_sample = taker->keeps_apart && backlog_is_blind(backlog);
    if (width == 1 && !needs_sample && (scheduler->lanes == 1 || backlog->guessed_tests == 0))
        return left;
    /* With nothing to go by, one unit is the sample. */
    if (backlog_is_blind(backlog))
        return 0;
    int64_t share = left / width;
    int64_t part = share * (backlog->guessed_tests > 0 ? GUESSED_PERCENT : KNOWN_PERCENT) / 100;
    return CLAMP(backlog->costs.request_usec * REQUESTS_PER_BATCH, part, share);
}

/* How many tests without a history a batch may hold. Quick classes finish first, so early guesses
 * are far too low, and a batch that was sized by time alone could take the whole suite. */
static int64_t guessed_limit(const Taker *taker, const Backlog *backlog)
{
    const Scheduler *scheduler = taker->scheduler;
    if (scheduler->lanes == 1)
        return INT64_MAX;
    /* The time by which batches are late counts against the guess before they finish. */
    int64_t spent = backlog->seen_usec, waiting = 0;
    for (int lane = 0; lane < scheduler->lanes; lane++) {
        const Lease *lease = &scheduler->leases[lane];
        spent += lease->backlog == backlog ? MAX(taker->now - lease->ends_at, 0) : 0;
    }
    for (size_t i = 0; i < scheduler->backlogs->len; i++)
        waiting += ((const Backlog *)scheduler->backlogs->pdata[i])->guessed_tests;
    int64_t part = waiting / taker->width * GUESSED_PERCENT / 100;
    /* To pay for its request a batch may exceed that, up to a part of a lane's whole share. */
    int64_t paying =
        backlog->costs.request_usec * REQUESTS_PER_BATCH * backlog->seen_tests / MAX(spent, 1);
    bool is_large = backlog->seen_tests >= LARGE_SAMPLE;
    int64_t most = scheduler->guessed_tests / taker->width *
                   (is_large ? PAYING_PERCENT : GUESSED_PERCENT) / 100;
    return MIN(MAX(part, MIN(paying, most)),
               backlog->seen_tests * SAMPLE_GROWTH * (backlog->seen_tests >= FAIR_SAMPLE ? 2 : 1));
}

/* Last run's failures go ahead once the longest unit that waits could still follow them in time. */
static bool lease_failed(const Taker *taker, Backlog *backlog)
{
    const Scheduler *scheduler = taker->scheduler;
    int64_t end = scheduler_total_left(scheduler, taker->now) / taker->width;
    for (int lane = 0; lane < scheduler->lanes; lane++)
        end = MAX(end, scheduler_lease_left(&scheduler->leases[lane], taker->now));
    int64_t room = MIN(end - backlog_longest_usec(backlog), batch_usec(taker, backlog));
    if (backlog->failed_last == 0 || scheduler->keeps_whole ||
        backlog->costs.request_usec * EARLY_PARTS > end)
        return false;
    for (size_t i = backlog->known->len; i-- > 0;) {
        const Unit *unit = backlog->known->pdata[i];
        if (unit->failed_last && taker->lease->work_usec + unit->expected_usec <= room &&
            admits(taker, backlog->known, i))
            lease_unit(taker, backlog, backlog->known, i);
    }
    return taker->lease->backlog != NULL;
}

typedef struct {
    int64_t usec, guessed_tests;
} BatchSize;

/* A unit joins if that brings the batch nearer to the size wanted. */
static bool joins(const Taker *taker, const Backlog *backlog, const Unit *unit, BatchSize wanted)
{
    const Lease *lease = taker->lease;
    bool too_long = lease->work_usec + backlog_unit_usec(backlog, unit) / 2 > wanted.usec;
    bool too_unsure = unit->expected_usec == UNKNOWN_USEC &&
                      lease->guessed_tests + unit->tests->len > wanted.guessed_tests;
    return lease->backlog == NULL || taker->scheduler->keeps_whole || !(too_long || too_unsure);
}

static void lease_longest(const Taker *taker, Backlog *backlog, BatchSize wanted)
{
    for (GPtrArray *from; (from = backlog_longest(backlog)) != NULL &&
                          admits(taker, from, from->len - 1) &&
                          joins(taker, backlog, from->pdata[from->len - 1], wanted);)
        lease_unit(taker, backlog, from, from->len - 1);
}

static void lease_in_order(const Taker *taker, Backlog *backlog, size_t first, BatchSize wanted)
{
    GPtrArray *units = backlog->ordered;
    const Unit *head = units->pdata[first];
    size_t end = first;
    for (; end < units->len && admits(taker, units, end); end++) {
        Unit *unit = units->pdata[end];
        /* The lane is admitted for the CPU that its first unit takes. */
        bool is_unlike = unit->expected_usec >= LEAST_STEADY_USEC && head->demand.cpu_percent > 0 &&
                         demand_computes(unit->demand) && !demand_computes(head->demand);
        if (unit->position != head->position + (int64_t)(end - first) || is_unlike ||
            !joins(taker, backlog, unit, wanted))
            break;
        add_to_lease(taker, backlog, unit);
    }
    g_ptr_array_remove_range(units, first, end - first);
}

static bool lease_urged(const Taker *taker)
{
    const Suite *suite = g_steal_pointer(&taker->scheduler->urged);
    for (EACH(Backlog, backlog, taker->scheduler->backlogs)) {
        GPtrArray *from = backlog->ordered->len > 0 ? backlog->ordered : backlog_longest(backlog);
        if (backlog->suite != suite || from == NULL ||
            !scheduler_is_open(taker->scheduler, backlog))
            continue;
        lease_unit(taker, backlog, from, from == backlog->ordered ? from->len / 2 : from->len - 1);
        return true;
    }
    return false;
}

/* Units that have positions go together only as neighbours. */
static bool lease_failures(const Taker *taker)
{
    const Lease *lease = taker->lease;
    for (EACH(Backlog, backlog, taker->scheduler->backlogs)) {
        GPtrArray *parts[] = {backlog->known, backlog->guessed, backlog->ordered};
        for (size_t part = 0; part < G_N_ELEMENTS(parts) && lease->backlog == NULL &&
                              scheduler_is_open(taker->scheduler, backlog);
             part++) {
            for (size_t i = 0; i < parts[part]->len; i++) {
                const Unit *unit = parts[part]->pdata[i];
                const Unit *last =
                    lease->backlog != NULL ? lease->units->pdata[lease->units->len - 1] : NULL;
                bool fits =
                    last == NULL || (lease->work_usec < LEAST_APART_USEC &&
                                     (unit->position == 0 || unit->position == last->position + 1));
                if (unit->failed_last && fits && admits(taker, parts[part], i))
                    lease_unit(taker, backlog, parts[part], i--);
            }
        }
    }
    return lease->backlog != NULL;
}

static void fill_lease(const Taker *taker)
{
    const Scheduler *scheduler = taker->scheduler;
    bool others_run = false;
    for (int lane = 0; lane < scheduler->lanes; lane++) {
        if (scheduler->leases[lane].alone)
            return;
        others_run |= scheduler->leases[lane].backlog != NULL;
    }
    /* Units that must run alone go first, while no lane has to be waited for. */
    for (EACH(Backlog, backlog, scheduler->backlogs)) {
        if (backlog->alone->len == 0)
            continue;
        while (!others_run && backlog->alone->len > 0 &&
               admits(taker, backlog->alone, backlog->alone->len - 1))
            lease_unit(taker, backlog, backlog->alone, backlog->alone->len - 1);
        return;
    }
    if (lease_urged(taker) || (scheduler->puts_failures_first && lease_failures(taker)))
        return;
    for (size_t i = 0; i < scheduler->backlogs->len; i++)
        if (lease_keyed(taker, scheduler->backlogs->pdata[i]))
            return;
    Offer offer = choose_offer(taker);
    if (offer.backlog == NULL || lease_failed(taker, offer.backlog))
        return;
    int64_t planned =
        offer.backlog->guessed_tests > 0
            ? 0
            : MIN(offer.planned_usec, backlog_host_usec(offer.backlog) * HOSTS_PER_WHOLE_SLICE);
    BatchSize wanted = {MAX(batch_usec(taker, offer.backlog), planned),
                        guessed_limit(taker, offer.backlog)};
    if (offer.from == offer.backlog->ordered)
        lease_in_order(taker, offer.backlog, offer.index, wanted);
    else
        lease_longest(taker, offer.backlog, wanted);
}

GPtrArray *scheduler_take(Scheduler *scheduler, int lane, const Suite *warm, int64_t now)
{
    Lease *lease = &scheduler->leases[lane];
    Taker taker = {scheduler,
                   lease,
                   lane,
                   scheduler_width(scheduler),
                   warm,
                   now,
                   can_afford_apart(scheduler, now)};
    fill_lease(&taker);
    if (lease->backlog == NULL)
        return NULL;
    g_ptr_array_sort(lease->units, unit_compare_positions);
    lease->began_at = now;
    scheduler->apart_usec += lease->is_apart ? backlog_host_usec(lease->backlog) : 0;
    lease->ends_at =
        now + lease->work_usec + lease->backlog->costs.request_usec +
        (is_warm_for(&taker, lease->units->pdata[0]) ? 0 : backlog_host_usec(lease->backlog));
    const Unit *last = lease->units->pdata[lease->units->len - 1];
    scheduler->last[lane] = (LastBatch){
        lease->backlog, lease->pollutes || lease->is_apart ? NO_SUCCESSOR : last->position};
    return g_ptr_array_ref(lease->units);
}
