#include "schedule/scheduler.h"

enum {
    /* A batch is this much of a lane's share: less when its size is a guess. */
    KNOWN_PERCENT = 67,
    GUESSED_PERCENT = 33,
    /* A batch holds at most this many times the tests that its guess rests on. */
    SAMPLE_GROWTH = 2,
    /* A batch should last this many times the cost of its request. */
    REQUESTS_PER_BATCH = 5,
    GUESSED_TEST_USEC = 100000,
    GUESSED_HOST_USEC = 400000,
};

/* One suite's waiting units of the same needs. Each array ends in the unit to take first. */
typedef struct {
    const Suite *suite;
    Needs needs;
    SuiteCosts costs;
    bool request_measured;
    GPtrArray *alone, *keyed, *known, *guessed;
    int64_t known_usec;            /* of the waiting units that have a history */
    int64_t guessed_tests;         /* in the waiting units that have none */
    int64_t seen_usec, seen_tests; /* the sample from which their time is guessed */
} Queue;

typedef struct {
    Queue *queue; /* NULL while the lane is idle */
    GPtrArray *units;
    bool alone;
    int64_t tests, guessed_tests, work_usec, began_at, ends_at;
} Lease;

struct Scheduler {
    GPtrArray *queues;
    Lease *leases;
    int lanes;
    bool frugal, keeps_whole;
    int64_t guessed_tests;      /* of all suites, taken or not */
    const Queue **last;         /* what each lane took from last, and so has the services for */
    int limits[RESOURCE_COUNT]; /* 0 stands for 1 */
};

static void queue_free(void *data)
{
    Queue *queue = data;
    g_ptr_array_unref(queue->alone);
    g_ptr_array_unref(queue->keyed);
    g_ptr_array_unref(queue->known);
    g_ptr_array_unref(queue->guessed);
    g_free(queue);
}

Scheduler *scheduler_new(int lanes, bool frugal)
{
    Scheduler *scheduler = g_new(Scheduler, 1);
    *scheduler = (Scheduler){g_ptr_array_new_with_free_func(queue_free), g_new0(Lease, lanes),
                             lanes, frugal, .last = g_new0(const Queue *, lanes)};
    return scheduler;
}

void scheduler_free(Scheduler *scheduler)
{
    if (scheduler == NULL)
        return;
    for (int lane = 0; lane < scheduler->lanes; lane++)
        g_clear_pointer(&scheduler->leases[lane].units, g_ptr_array_unref);
    g_ptr_array_unref(scheduler->queues);
    g_free(scheduler->leases);
    g_free((void *)scheduler->last);
    g_free(scheduler);
}

static int64_t guessed_test_usec(const Queue *queue)
{
    return queue->seen_tests == 0 ? GUESSED_TEST_USEC
                                  : MAX(queue->seen_usec / queue->seen_tests, 1);
}

static int64_t unit_usec(const Queue *queue, const Unit *unit)
{
    return unit->expected_usec != UNKNOWN_USEC ? unit->expected_usec
                                               : unit->tests->len * guessed_test_usec(queue);
}

static int64_t waiting_usec(const Queue *queue)
{
    return queue->known_usec + queue->guessed_tests * guessed_test_usec(queue);
}

static size_t waiting_units(const Queue *queue)
{
    return queue->alone->len + queue->keyed->len + queue->known->len + queue->guessed->len;
}

static bool is_blind(const Queue *queue)
{
    return queue->seen_tests == 0 && queue->guessed_tests > 0;
}

static int64_t host_usec(const Queue *queue)
{
    if (queue->suite->protocol == PROTOCOL_COMMAND)
        return 0;
    return queue->costs.host_start_usec > 0 ? queue->costs.host_start_usec : GUESSED_HOST_USEC;
}

static void count_waiting(Queue *queue, const Unit *unit, int64_t sign)
{
    if (unit->expected_usec != UNKNOWN_USEC)
        queue->known_usec += sign * unit->expected_usec;
    else
        queue->guessed_tests += sign * unit->tests->len;
}

static int shortest_first(const void *left, const void *right, void *queue)
{
    int64_t difference = unit_usec(queue, *(Unit **)left) - unit_usec(queue, *(Unit **)right);
    return (difference > 0) - (difference < 0);
}

static void file_unit(Queue *queue, Unit *unit)
{
    if (unit->alone || unit->keys->len > 0)
        g_ptr_array_add(unit->alone ? queue->alone : queue->keyed, unit);
    else
        g_ptr_array_add(unit->expected_usec != UNKNOWN_USEC ? queue->known : queue->guessed, unit);
}

static void sort_queues(Scheduler *scheduler, const Suite *only)
{
    for (size_t i = 0; i < scheduler->queues->len; i++) {
        Queue *queue = scheduler->queues->pdata[i];
        if (only != NULL && queue->suite != only)
            continue;
        g_ptr_array_sort_with_data(queue->keyed, shortest_first, queue);
        g_ptr_array_sort_with_data(queue->known, shortest_first, queue);
        g_ptr_array_sort_with_data(queue->guessed, shortest_first, queue);
    }
}

static Queue *queue_for(Scheduler *scheduler, const Unit *unit, SuiteCosts costs)
{
    for (size_t i = scheduler->queues->len; i-- > 0;) {
        Queue *queue = scheduler->queues->pdata[i];
        if (queue->suite == unit->suite && queue->needs.services == unit->needs.services &&
            queue->needs.resources == unit->needs.resources &&
            queue->needs.network == unit->needs.network)
            return queue;
    }
    Queue *queue = g_new(Queue, 1);
    *queue = (Queue){.suite = unit->suite,
                     .needs = unit->needs,
                     .costs = costs,
                     .alone = g_ptr_array_new(),
                     .keyed = g_ptr_array_new(),
                     .known = g_ptr_array_new(),
                     .guessed = g_ptr_array_new()};
    g_ptr_array_add(scheduler->queues, queue);
    return queue;
}

void scheduler_add(Scheduler *scheduler, const GPtrArray *units, SuiteCosts costs)
{
    /* Backwards, and the sort is stable: equal units go in the order of their discovery. */
    for (size_t i = units->len; i-- > 0;) {
        Unit *unit = units->pdata[i];
        Queue *queue = queue_for(scheduler, unit, costs);
        bool known = unit->expected_usec != UNKNOWN_USEC;
        file_unit(queue, unit);
        count_waiting(queue, unit, 1);
        queue->seen_usec += known ? unit->expected_usec : 0;
        queue->seen_tests += known ? unit->tests->len : 0;
        scheduler->guessed_tests += known ? 0 : unit->tests->len;
    }
    sort_queues(scheduler, units->len > 0 ? ((Unit *)units->pdata[0])->suite : NULL);
}

void scheduler_reconsider(Scheduler *scheduler)
{
    for (size_t i = 0; i < scheduler->queues->len; i++) {
        Queue *queue = scheduler->queues->pdata[i];
        g_autoptr(GPtrArray) unmarked = g_ptr_array_new();
        g_ptr_array_extend(unmarked, queue->known, NULL, NULL);
        g_ptr_array_extend(unmarked, queue->guessed, NULL, NULL);
        g_ptr_array_set_size(queue->known, 0);
        g_ptr_array_set_size(queue->guessed, 0);
        for (size_t u = 0; u < unmarked->len; u++)
            file_unit(queue, unmarked->pdata[u]);
    }
    sort_queues(scheduler, NULL);
    for (Lease *lease = scheduler->leases; lease < scheduler->leases + scheduler->lanes; lease++)
        for (size_t i = 0; lease->units != NULL && i < lease->units->len; i++)
            lease->alone |= ((Unit *)lease->units->pdata[i])->alone;
}

void scheduler_keep_whole(Scheduler *scheduler)
{
    scheduler->keeps_whole = true;
}

void scheduler_limit(Scheduler *scheduler, unsigned resource, int lanes)
{
    scheduler->limits[resource] = lanes;
}

/* Those of the queue's resources that no further lane may use now. */
static uint64_t full_resources(const Scheduler *scheduler, const Queue *queue)
{
    uint64_t full = 0;
    for (unsigned i = 0; queue->needs.resources >> i != 0; i++) {
        int users = 0;
        for (int lane = 0; lane < scheduler->lanes; lane++) {
            const Queue *held = scheduler->leases[lane].queue;
            users += held != NULL && (held->needs.resources & needs_bit(i)) != 0;
        }
        full |= users >= MAX(scheduler->limits[i], 1) ? needs_bit(i) : 0;
    }
    return full & queue->needs.resources;
}

/* How many lanes can ever work on the queue at once. */
static int width_of(const Scheduler *scheduler, const Queue *queue)
{
    int width = scheduler->lanes;
    for (unsigned i = 0; queue->needs.resources >> i != 0; i++)
        if ((queue->needs.resources & needs_bit(i)) != 0)
            width = MIN(width, MAX(scheduler->limits[i], 1));
    return width;
}

uint64_t scheduler_awaited(const Scheduler *scheduler)
{
    uint64_t awaited = 0;
    for (size_t i = 0; i < scheduler->queues->len; i++)
        if (waiting_units(scheduler->queues->pdata[i]) > 0)
            awaited |= full_resources(scheduler, scheduler->queues->pdata[i]);
    return awaited;
}

/* A lease that is late is taken to need as long again as it is late. */
static int64_t lease_left(const Lease *lease, int64_t now)
{
    if (lease->queue == NULL)
        return 0;
    return now > lease->ends_at ? now - lease->ends_at
                                : MIN(lease->ends_at - now, lease->work_usec);
}

static int64_t total_left(const Scheduler *scheduler, int64_t now)
{
    int64_t total = 0;
    for (size_t i = 0; i < scheduler->queues->len; i++)
        total += waiting_usec(scheduler->queues->pdata[i]);
    for (int lane = 0; lane < scheduler->lanes; lane++)
        total += lease_left(&scheduler->leases[lane], now);
    return total;
}

/* The array that ends in the longest unmarked unit, or NULL. */
static GPtrArray *longest_of(const Queue *queue)
{
    GPtrArray *known = queue->known, *guessed = queue->guessed;
    if (known->len == 0 || guessed->len == 0)
        return known->len > 0 ? known : guessed->len > 0 ? guessed : NULL;
    bool known_wins = unit_usec(queue, known->pdata[known->len - 1]) >
                      unit_usec(queue, guessed->pdata[guessed->len - 1]);
    return known_wins ? known : guessed;
}

static int64_t longest_usec(const Queue *queue)
{
    GPtrArray *units = longest_of(queue);
    return units == NULL ? 0 : unit_usec(queue, units->pdata[units->len - 1]);
}

static void lease_unit(Lease *lease, Queue *queue, GPtrArray *from, size_t index)
{
    Unit *unit = g_ptr_array_remove_index(from, index);
    if (lease->queue == NULL)
        *lease = (Lease){.queue = queue, .units = g_ptr_array_new(), .alone = unit->alone};
    g_ptr_array_add(lease->units, unit);
    lease->tests += unit->tests->len;
    lease->guessed_tests += unit->expected_usec == UNKNOWN_USEC ? unit->tests->len : 0;
    lease->work_usec += unit_usec(queue, unit);
    count_waiting(queue, unit, -1);
}

static bool is_full(const Lease *lease)
{
    return lease->queue != NULL && lease->queue->needs.singly;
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

/* Units that share a key run one after another wherever they go, so they go early and together. */
static bool lease_keyed(const Scheduler *scheduler, Lease *lease, Queue *queue)
{
    if (queue->keyed->len == 0 || full_resources(scheduler, queue) != 0)
        return false;
    g_autoptr(GHashTable) held = held_keys(scheduler);
    g_autoptr(GHashTable) chain = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = queue->keyed->len; i-- > 0 && !is_full(lease);) {
        Unit *unit = queue->keyed->pdata[i];
        if (needs_any(unit, held) || (lease->queue != NULL && !needs_any(unit, chain)))
            continue;
        if (lease->queue == NULL)
            g_hash_table_add(chain, unit->keys->pdata[0]);
        lease_unit(lease, queue, queue->keyed, i);
    }
    return lease->queue != NULL;
}

/* Whether the lanes that work on the suite will take longer than another needs to join them. While
 * that is a guess, a batch that has already taken so long is the sign. */
static bool worth_a_host(const Scheduler *scheduler, const Queue *queue, int64_t now)
{
    int64_t left = waiting_usec(queue), working = 0, longest = 0;
    for (int lane = 0; lane < scheduler->lanes; lane++) {
        const Lease *lease = &scheduler->leases[lane];
        if (lease->queue != queue)
            continue;
        left += lease_left(lease, now);
        longest = MAX(longest, now - lease->began_at);
        working++;
    }
    bool unsure = queue->guessed_tests > queue->seen_tests;
    return !scheduler->frugal || working == 0 || (unsure && longest >= host_usec(queue)) ||
           (!is_blind(queue) && left >= working * host_usec(queue));
}

/* Units under a resource cannot be spread later, so they go as soon as they may. */
static bool goes_before(const Scheduler *scheduler, const Queue *queue, const Queue *other)
{
    int width = width_of(scheduler, queue);
    int other_width = other == NULL ? INT_MAX : width_of(scheduler, other);
    return width != other_width ? width < other_width : longest_usec(queue) > longest_usec(other);
}

/* A lane stays with the services and the suite that it has, unless another holds a unit so long
 * that starting it later would lengthen the run. */
static Queue *choose_queue(const Scheduler *scheduler, const Queue *last, const Suite *warm,
                           int64_t now)
{
    Queue *own = NULL, *other = NULL;
    for (size_t i = 0; i < scheduler->queues->len; i++) {
        Queue *queue = scheduler->queues->pdata[i];
        if (longest_of(queue) == NULL || full_resources(scheduler, queue) != 0)
            continue;
        bool is_warm = queue->suite == warm;
        if (is_warm && (own == NULL || queue == last))
            own = queue;
        if ((is_warm ? queue != last : worth_a_host(scheduler, queue, now)) &&
            goes_before(scheduler, queue, other))
            other = queue;
    }
    if (own == NULL || other == NULL)
        return own != NULL ? own : other;
    if (width_of(scheduler, other) != width_of(scheduler, own))
        return width_of(scheduler, other) < width_of(scheduler, own) ? other : own;
    int64_t urgent = MAX(total_left(scheduler, now) / scheduler->lanes / 2,
                         longest_usec(own) + host_usec(other));
    return longest_usec(other) > urgent ? other : own;
}

static int64_t batch_usec(const Scheduler *scheduler, const Queue *queue, int64_t now)
{
    int64_t left = total_left(scheduler, now), width = scheduler->lanes;
    /* Its units are shared among the few lanes that may have them. */
    if (width_of(scheduler, queue) < width) {
        width = width_of(scheduler, queue);
        left = waiting_usec(queue);
    }
    if (scheduler->frugal && !is_blind(queue) && host_usec(queue) > 0)
        width = CLAMP(left / host_usec(queue), 1, width);
    if (width == 1 && (scheduler->lanes == 1 || queue->guessed_tests == 0))
        return left;
    /* With nothing to go by, one unit is the sample. */
    if (is_blind(queue))
        return 0;
    int64_t share = left / width;
    int64_t part = share * (queue->guessed_tests > 0 ? GUESSED_PERCENT : KNOWN_PERCENT) / 100;
    return CLAMP(queue->costs.request_usec * REQUESTS_PER_BATCH, part, share);
}

/* How many tests without a history a batch may hold. Quick classes finish first, so early guesses
 * are far too low, and a batch that was sized by time alone could take the whole suite. */
static int64_t guessed_limit(const Scheduler *scheduler, const Queue *queue, int64_t now)
{
    if (scheduler->lanes == 1)
        return INT64_MAX;
    /* The time by which batches are late counts against the guess before they finish. */
    int64_t spent = queue->seen_usec, waiting = 0;
    for (int lane = 0; lane < scheduler->lanes; lane++) {
        const Lease *lease = &scheduler->leases[lane];
        spent += lease->queue == queue ? MAX(now - lease->ends_at, 0) : 0;
    }
    for (size_t i = 0; i < scheduler->queues->len; i++)
        waiting += ((const Queue *)scheduler->queues->pdata[i])->guessed_tests;
    int64_t part = waiting / scheduler->lanes * GUESSED_PERCENT / 100;
    /* To pay for its request a batch may exceed that, up to the size of the run's first ones. */
    int64_t paying =
        queue->costs.request_usec * REQUESTS_PER_BATCH * queue->seen_tests / MAX(spent, 1);
    int64_t most = scheduler->guessed_tests / scheduler->lanes * GUESSED_PERCENT / 100;
    return MIN(MAX(part, MIN(paying, most)), queue->seen_tests * SAMPLE_GROWTH);
}

static void lease_longest(const Scheduler *scheduler, Lease *lease, Queue *queue, int64_t now)
{
    int64_t wanted = batch_usec(scheduler, queue, now);
    int64_t limit = guessed_limit(scheduler, queue, now);
    for (GPtrArray *from; !is_full(lease) && (from = longest_of(queue)) != NULL;) {
        const Unit *unit = from->pdata[from->len - 1];
        /* The unit joins if that brings the batch nearer to the size wanted. */
        bool too_long = lease->work_usec + unit_usec(queue, unit) / 2 > wanted;
        bool too_unsure = from == queue->guessed && lease->guessed_tests + unit->tests->len > limit;
        if (lease->queue != NULL && !scheduler->keeps_whole && (too_long || too_unsure))
            break;
        lease_unit(lease, queue, from, from->len - 1);
    }
}

static void fill_lease(Scheduler *scheduler, Lease *lease, const Suite *warm, int64_t now)
{
    bool others_run = false;
    for (int lane = 0; lane < scheduler->lanes; lane++) {
        if (scheduler->leases[lane].alone)
            return;
        others_run |= scheduler->leases[lane].queue != NULL;
    }
    /* Units that must run alone go first, while no lane has to be waited for. */
    for (size_t i = 0; i < scheduler->queues->len; i++) {
        Queue *queue = scheduler->queues->pdata[i];
        if (queue->alone->len == 0)
            continue;
        while (!others_run && queue->alone->len > 0 && !is_full(lease))
            lease_unit(lease, queue, queue->alone, queue->alone->len - 1);
        return;
    }
    for (size_t i = 0; i < scheduler->queues->len; i++)
        if (lease_keyed(scheduler, lease, scheduler->queues->pdata[i]))
            return;
    Queue *queue = choose_queue(scheduler, scheduler->last[lease - scheduler->leases], warm, now);
    if (queue != NULL)
        lease_longest(scheduler, lease, queue, now);
}

GPtrArray *scheduler_take(Scheduler *scheduler, int lane, const Suite *warm, int64_t now)
{
    Lease *lease = &scheduler->leases[lane];
    fill_lease(scheduler, lease, warm, now);
    if (lease->queue == NULL)
        return NULL;
    scheduler->last[lane] = lease->queue;
    lease->began_at = now;
    lease->ends_at = now + lease->work_usec + lease->queue->costs.request_usec +
                     (lease->queue->suite == warm ? 0 : host_usec(lease->queue));
    return g_ptr_array_ref(lease->units);
}

void scheduler_finish(Scheduler *scheduler, int lane, int64_t test_usec, int64_t request_usec)
{
    Lease *lease = &scheduler->leases[lane];
    Queue *queue = lease->queue;
    if (test_usec != UNKNOWN_USEC) {
        queue->seen_usec += test_usec;
        queue->seen_tests += lease->tests;
    }
    /* The least seen, since any one measurement includes a class's own set-up. */
    if (request_usec != UNKNOWN_USEC &&
        (!queue->request_measured || request_usec < queue->costs.request_usec)) {
        queue->costs.request_usec = request_usec;
        queue->request_measured = true;
    }
    g_ptr_array_unref(lease->units);
    *lease = (Lease){0};
}

size_t scheduler_waiting(const Scheduler *scheduler, const Suite *suite)
{
    size_t count = 0;
    for (size_t i = 0; i < scheduler->queues->len; i++) {
        const Queue *queue = scheduler->queues->pdata[i];
        if (suite == NULL || queue->suite == suite)
            count += waiting_units(queue);
    }
    return count;
}

GPtrArray *scheduler_drain(Scheduler *scheduler)
{
    GPtrArray *units = g_ptr_array_new();
    for (size_t i = 0; i < scheduler->queues->len; i++) {
        Queue *queue = scheduler->queues->pdata[i];
        GPtrArray *parts[] = {queue->alone, queue->keyed, queue->known, queue->guessed};
        for (size_t part = 0; part < G_N_ELEMENTS(parts); part++)
            while (parts[part]->len > 0)
                g_ptr_array_add(units, g_ptr_array_steal_index(parts[part], parts[part]->len - 1));
        queue->known_usec = queue->guessed_tests = 0;
    }
    return units;
}

int64_t scheduler_time_left(const Scheduler *scheduler, int64_t now)
{
    int64_t left = total_left(scheduler, now) / scheduler->lanes;
    for (size_t i = 0; i < scheduler->queues->len; i++) {
        const Queue *queue = scheduler->queues->pdata[i];
        if (is_blind(queue))
            return UNKNOWN_USEC;
        left = MAX(left, longest_usec(queue));
        left = MAX(left, waiting_usec(queue) / width_of(scheduler, queue));
    }
    for (int lane = 0; lane < scheduler->lanes; lane++)
        left = MAX(left, lease_left(&scheduler->leases[lane], now));
    return left;
}
