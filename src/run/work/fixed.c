#include "run/work/fixed.h"

#include "base/collections.h"
#include "run/plan/estimates.h"
#include "run/slot/hosts.h"
#include "run/work/custom_units.h"
#include "schedule/shuffle.h"

typedef struct {
    GPtrArray *units;
    bool is_replayed, needs_new_host;
    int threads; /* where it is replayed; 0 for the usual */
} FixedBatch;

typedef struct {
    Sink sink; /* says once when a replay's results come in another order */
    Round *round;
    GQueue *lanes; /* of FixedBatch, for each lane of the plan */
    size_t waiting;
    GPtrArray *own_units;
    GQueue order; /* in a replay: the names of the results that are to come */
} Fixed;

static void fixed_batch_free(FixedBatch *batch)
{
    g_ptr_array_unref(batch->units);
    g_free(batch);
}

static void add_batch(Fixed *fixed, int lane, FixedBatch batch)
{
    g_queue_push_tail(&fixed->lanes[lane], g_memdup2(&batch, sizeof batch));
    fixed->waiting++;
}

static void add_shuffled(Fixed *fixed, const Plan *plan, int seed)
{
    g_autoptr(GPtrArray) units = g_ptr_array_new();
    for (EACH(PlannedSuite, planned, plan->suites))
        g_ptr_array_extend(units, planned->units, NULL, NULL);
    g_autoptr(GArray) deals = shuffle_deal(units, plan->width, seed);
    for (EACH_AT(const Deal, deal, deals))
        add_batch(fixed, deal->lane, (FixedBatch){g_ptr_array_ref(deal->units)});
}

static void add_replayed(Fixed *fixed, const Plan *plan, const Replay *replay)
{
    int64_t host = -1;
    g_autoptr(GHashTable) taken = g_hash_table_new(NULL, NULL);
    for (EACH(const ReplayRequest, request, replay->requests)) {
        const PlannedSuite *planned = plan_suite_labelled(plan, request->suite);
        g_autoptr(GPtrArray) tests = g_ptr_array_new();
        for (size_t k = 0; planned != NULL && k < request->tests->len; k++) {
            const Test *test = planned_find_past(planned, request->tests->pdata[k]);
            if (!g_hash_table_contains(planned->unit_of, test))
                continue;
            g_queue_push_tail(&fixed->order, ((PastTest *)request->tests->pdata[k])->name);
            const GPtrArray *alike = catalog_namesakes(planned->catalog, test->name);
            if (g_hash_table_add(taken, (Test *)test))
                g_ptr_array_extend(tests, (GPtrArray *)alike, NULL, NULL);
        }
        if (tests->len == 0)
            continue;
        Unit *unit = custom_unit_new(plan, tests);
        unit->needs.singly = plan_unit_of(plan, tests->pdata[0])->needs.singly;
        FixedBatch batch = {g_ptr_array_new(), true, request->host != host, (int)request->threads};
        g_ptr_array_add(batch.units, unit);
        g_ptr_array_add(fixed->own_units, unit);
        add_batch(fixed, replay->lane - 1, batch);
        host = request->host;
    }
}

static void check_order(Sink *sink, const Delivery *delivery)
{
    Fixed *fixed = (Fixed *)sink;
    const TestFinished *result = &delivery->event->test_finished;
    const char *expected =
        delivery->test != NULL && result->request > 0 ? g_queue_pop_head(&fixed->order) : NULL;
    if (expected != NULL && !g_str_equal(result->name, expected)) {
        g_queue_clear(&fixed->order);
        recorder_warn(fixed->round->plan->recorder, "replay-order",
                      "%s ended where %s had. Inside a request the order is the framework's, and "
                      "cannot be forced.",
                      result->name, expected);
    }
    sink_pass_on(sink, delivery);
}

static void offer_to(Fixed *fixed, Slot *slot, GQueue *batches)
{
    Round *round = fixed->round;
    FixedBatch *batch = g_queue_peek_head(batches);
    if (batch->needs_new_host && !hosts_dismiss(slot))
        return;
    round_feed(round, batch->units);
    GPtrArray *units =
        scheduler_take(round->scheduler, slot->number - 1, NULL, run_now(slot->info));
    g_autoptr(GPtrArray) rest = scheduler_drain(round->scheduler, NULL);
    if (units == NULL)
        return;
    Assignment work = round_assign(round, units);
    if (batch->is_replayed)
        work.options = (SlotOptions){batch->threads, .keeps_host = true};
    dispatcher_start(round->dispatcher, slot, work);
    g_ptr_array_unref(batch->units);
    batch->units = g_ptr_array_ref(rest);
    if (rest->len == 0) {
        fixed_batch_free(g_queue_pop_head(batches));
        fixed->waiting--;
    }
}

static void offer(void *round)
{
    Fixed *fixed = ((Round *)round)->source;
    for (int lane = 0; lane < fixed->round->plan->width; lane++) {
        Slot *slot = pool_slot(fixed->round->dispatcher->pool, lane);
        if (round_is_idle(fixed->round, slot) && fixed->lanes[lane].length > 0)
            offer_to(fixed, slot, &fixed->lanes[lane]);
    }
}

static void drop_batches(Fixed *fixed, const Suite *suite)
{
    for (GQueue *lane = fixed->lanes; lane < fixed->lanes + fixed->round->plan->width; lane++) {
        for (size_t left = lane->length; left > 0; left--) {
            FixedBatch *batch = g_queue_pop_head(lane);
            if (((Unit *)batch->units->pdata[0])->suite != suite) {
                g_queue_push_tail(lane, batch);
                continue;
            }
            fixed_batch_free(batch);
            fixed->waiting--;
        }
    }
}

/* A suite that has become one request takes the place of all its batches. */
static void put_first(Fixed *fixed, int lane, const GPtrArray *units)
{
    const Suite *suite = ((Unit *)units->pdata[0])->suite;
    if (sharing_is_whole(conflicts_sharing(&fixed->round->conflicts, suite)))
        drop_batches(fixed, suite);
    g_queue_push_head(&fixed->lanes[lane], NEW(FixedBatch, g_ptr_array_ref((GPtrArray *)units)));
    fixed->waiting++;
}

static void take_back(void *round, const Slot *slot, const GPtrArray *units)
{
    put_first(((Round *)round)->source, slot->number - 1, units);
}

static void drain(void *round)
{
    Fixed *fixed = ((Round *)round)->source;
    for (int lane = 0; lane < fixed->round->plan->width; lane++)
        for (FixedBatch *batch; (batch = g_queue_pop_head(&fixed->lanes[lane])) != NULL;
             fixed_batch_free(batch))
            round_feed(fixed->round, batch->units);
    fixed->waiting = 0;
    g_ptr_array_unref(round_give_up(fixed->round));
}

static bool has_more(const void *round, const Suite *suite)
{
    const Fixed *fixed = ((const Round *)round)->source;
    return suite == NULL && fixed->waiting > 0;
}

void fixed_run(Round *round, int seed)
{
    static const WorkSource source = {round_poll, offer,    round_finish, take_back,
                                      drain,      has_more, round_is_over};
    const Plan *plan = round->plan;
    g_autofree GQueue *lanes = g_new0(GQueue, plan->width);
    g_autoptr(GPtrArray) own_units = g_ptr_array_new_with_free_func((GDestroyNotify)unit_free);
    Fixed fixed = {{check_order}, round, lanes, .own_units = own_units};
    if (seed != 0)
        add_shuffled(&fixed, plan, seed);
    else
        add_replayed(&fixed, plan, plan->info->request->replay);
    round_prepare(round, true);
    round_expect_all(round);
    for (EACH(PlannedSuite, planned, plan->suites)) {
        estimates_keep_memory_only(planned);
        SuiteSharing *sharing = conflicts_sharing(&round->conflicts, planned->suite);
        g_autoptr(GPtrArray) whole =
            sharing->joined != NULL ? sharing_to_schedule(sharing, planned->units) : NULL;
        if (whole != NULL)
            put_first(&fixed, 0, whole);
    }
    recorder_push_sink(plan->recorder, &fixed.sink);
    round_run(round, &source, &fixed);
    recorder_pop_sink(plan->recorder);
    g_queue_clear(&fixed.order);
}
