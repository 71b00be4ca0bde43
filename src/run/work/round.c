#include "run/work/round.h"

#include "base/collections.h"
#include "base/loop.h"
#include "base/text.h"
#include "run/plan/estimates.h"
#include "run/plan/needs.h"
#include "run/result/events.h"
#include "run/slot/hosts.h"
#include "run/work/announce.h"
#include "run/work/wait_limit.h"

/* A shorter one is no help in finding where the time went. */
#define LEAST_UNIT_SPAN_USEC (20 * G_TIME_SPAN_MILLISECOND)

static SuiteProgress *progress_of(const Round *round, const Suite *suite)
{
    return g_hash_table_lookup(round->progress, suite);
}

static Tally *results_of(const Round *round, const Unit *unit)
{
    Tally *tally = g_hash_table_lookup(round->unit_results, unit);
    if (tally == NULL)
        g_hash_table_insert(round->unit_results, (Unit *)unit, tally = g_new0(Tally, 1));
    return tally;
}

static void count_result(Sink *sink, const Delivery *delivery)
{
    const Round *round = (Round *)sink;
    const Test *test = delivery->test;
    if (delivery->unit != NULL)
        tally_add(results_of(round, delivery->unit), &delivery->event->test_finished);
    if (test != NULL)
        checklist_tick(round->checklist, test);
    if (test != NULL && delivery->event->test_finished.outcome == OUTCOME_FAILED) {
        progress_count_failure(progress_of(round, test->suite),
                               planned_gates(plan_suite_of(round->plan, test->suite)));
        loop_wake(); /* it may have stopped its suite, or the run */
    }
    sink_pass_on(sink, delivery);
}

Round *round_new(Dispatcher *dispatcher)
{
    const Plan *plan = dispatcher->plan;
    Round *round =
        NEW(Round, {count_result}, dispatcher, plan, .checklist = checklist_new(),
            .progress = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)progress_free),
            .unit_results = g_hash_table_new_full(NULL, NULL, NULL, g_free));
    round->selected_at = round->fed_at = round->polled_at = run_now(plan->info);
    for (EACH(PlannedSuite, planned, plan->suites))
        g_hash_table_insert(round->progress, planned->suite, progress_new());
    round->repeats = repeats_make();
    recorder_push_sink(plan->recorder, &round->sink);
    recorder_push_sink(plan->recorder, &round->repeats.sink);
    return round;
}

void round_free(Round *round)
{
    recorder_pop_sink(round->plan->recorder);
    recorder_pop_sink(round->plan->recorder);
    repeats_clear(&round->repeats);
    conflicts_clear(&round->conflicts);
    scheduler_free(round->scheduler);
    budget_end_round(&round->dispatcher->monitors->budget);
    checklist_free(round->checklist);
    g_hash_table_unref(round->progress);
    g_hash_table_unref(round->unit_results);
    g_free(round);
}

void round_prepare(Round *round, bool is_fed)
{
    const Plan *plan = round->plan;
    Monitors *monitors = round->dispatcher->monitors;
    round->scheduler =
        scheduler_new(plan->width, plan->info->settings->jobs == JOBS_AUTO && !is_fed);
    if (is_fed)
        scheduler_keep_whole(round->scheduler);
    for (unsigned i = 0; i < RESOURCE_COUNT; i++)
        scheduler_limit(round->scheduler, i, needs_limit(plan->info, i));
    scheduler_limit_suites(round->scheduler, plan->info->settings->max_suites);
    int hosts = plan->info->settings->hosts;
    if (plan->files != NULL && hosts != HOSTS_REUSE && plan->info->mode != MODE_FIXED)
        scheduler_keep_apart(round->scheduler,
                             hosts == HOSTS_FRESH ? APART_ALL : plan->info->cores);
    if (plan->info->request->watcher != NULL)
        scheduler_put_failures_first(round->scheduler);
    budget_begin_round(&monitors->budget);
    scheduler_govern(round->scheduler, monitors->budget.admission);
    for (EACH(PlannedSuite, planned, plan->suites)) {
        estimates_assign(plan, planned);
        budget_review(&monitors->budget, planned);
    }
    round->conflicts = conflicts_make(round->dispatcher, round->scheduler, &round->repeats);
}

void round_expect_all(Round *round)
{
    for (EACH(PlannedSuite, planned, round->plan->suites))
        checklist_add(round->checklist, planned->units);
}

void round_run(Round *round, const WorkSource *source, void *state)
{
    round->source = state;
    announce_round(round->plan, &round->dispatcher->monitors->budget, round->scheduler);
    dispatcher_run(round->dispatcher, source, round);
}

void round_feed(Round *round, const GPtrArray *units)
{
    scheduler_add(round->scheduler, units, (SuiteCosts){0});
    round->fed_at = run_now(round->plan->info);
}

static bool is_worked_on(const SlotPool *pool, const PlannedSuite *planned)
{
    for (EACH(const Slot, slot, pool->slots))
        if (slot->is_busy && slot->work.planned == planned && slot->current.planned == planned)
            return true;
    return false;
}

/* A suite's time passes only while a lane works on it. */
static void check_time_limit(const Round *round, const PlannedSuite *planned, int64_t usec)
{
    const SuiteGates *gates = planned_gates(planned);
    if (gates->time_source == NULL || !is_worked_on(round->dispatcher->pool, planned) ||
        !progress_add_time(progress_of(round, planned->suite), gates, usec))
        return;
    /* Every test may have its result by now, with a teardown still to end. */
    g_autofree char *limit = text_duration(gates->time_limit_usec);
    g_autofree char *message = g_strdup_printf("It was still running after its limit of %s (%s).",
                                               limit, gates->time_source);
    emit_error(round->plan->recorder, planned->suite, &(SuiteError){"time limit", message});
}

void round_poll(void *self)
{
    Round *round = self;
    const Plan *plan = round->plan;
    conflicts_settle(&round->conflicts);
    int64_t now = run_now(plan->info);
    wait_limit_check(round->dispatcher->pool, round->scheduler,
                     now - MAX(round->fed_at, plan->recorder->progress_at));
    for (EACH(PlannedSuite, planned, plan->suites))
        check_time_limit(round, planned, now - round->polled_at);
    idle_time_add(&round->idle, round->scheduler, round->dispatcher->monitors->budget.admission,
                  now - round->polled_at);
    round->polled_at = now;
}

bool round_is_idle(const Round *round, const Slot *slot)
{
    return !slot->is_busy && !budget_is_releasing(&round->dispatcher->monitors->budget, slot);
}

/* As in SlotOptions. */
static int threads_for(const Round *round, const SuiteSharing *sharing, const Unit *unit)
{
    const Catalog *catalog = sharing->planned->catalog;
    const Settings *settings = round->plan->info->settings;
    /* Limits count lanes, so the tests of one lane must not overlap. */
    if (needs_have_resource(unit->needs))
        return catalog->threads != 1 ? 1 : 0;
    /* Units that have one host run as under dotnet test. */
    return sharing_is_marked(sharing, unit) && catalog->rules->overlaps_classes &&
                   catalog->threads == 1 && settings->threads == 0 && settings->jobs != 1
               ? THREADS_OF_SUITE
               : 0;
}

Assignment round_assign(const Round *round, GPtrArray *units)
{
    const Unit *first = units->pdata[0];
    SuiteSharing *sharing = conflicts_sharing(&round->conflicts, first->suite);
    sharing_note_taken(sharing);
    if (sharing->is_restarted)
        repeats_expect(round->conflicts.repeats, sharing->planned->units);
    return (Assignment){
        units,
        {.threads = threads_for(round, sharing, first), .is_outside = first->needs.is_outside},
        sharing_is_whole(sharing),
        sharing->is_restarted,
        &round->dispatcher->monitors->claims,
        progress_of(round, first->suite),
        round->checklist};
}

/* The idle lanes, in the order in which they get work. */
typedef enum {
    LANES_THAT_OWN,      /* what other units wait for */
    LANES_THAT_CONTINUE, /* in their suite's order */
    LANES_WITH_HOSTS,
    LANES_WITHOUT_HOSTS,
} LaneGroup;

typedef struct {
    Slot *slot;
    LaneGroup group;
    int64_t longest_usec; /* of the units that wait for its host's suite */
} IdleLane;

static IdleLane idle_lane(const Round *round, Slot *slot)
{
    const Suite *suite = hosts_warm_suite(slot);
    const Claimant *claimant = claims_claimant_in(&round->dispatcher->monitors->claims, slot);
    if (claimant != NULL && claimant->is_contested)
        return (IdleLane){slot, LANES_THAT_OWN};
    if (scheduler_can_continue(round->scheduler, slot->number - 1))
        return (IdleLane){slot, LANES_THAT_CONTINUE};
    if (suite == NULL)
        return (IdleLane){slot, LANES_WITHOUT_HOSTS};
    return (IdleLane){slot, LANES_WITH_HOSTS,
                      round->plan->suites->len > 1 ? scheduler_longest_usec(round->scheduler, suite)
                                                   : 0};
}

static int in_order_of_offers(const void *left, const void *right)
{
    const IdleLane *a = left, *b = right;
    return a->group != b->group
               ? (int)a->group - (int)b->group
               : (a->longest_usec < b->longest_usec) - (a->longest_usec > b->longest_usec);
}

void round_offer(void *self)
{
    const Round *round = self;
    if (!round_has_more(round, NULL))
        return;
    g_autoptr(GArray) lanes = array_new(sizeof(IdleLane), NULL);
    for (int i = 0; i < round->plan->width; i++) {
        Slot *slot = pool_slot(round->dispatcher->pool, i);
        if (round_is_idle(round, slot))
            g_array_append_vals(lanes, (IdleLane[]){idle_lane(round, slot)}, 1);
    }
    g_array_sort(lanes, in_order_of_offers);
    for (EACH_AT(const IdleLane, lane, lanes)) {
        Slot *slot = lane->slot;
        GPtrArray *units = scheduler_take(round->scheduler, slot->number - 1,
                                          hosts_warm_suite(slot), run_now(slot->info));
        if (units == NULL && lane->group == LANES_WITHOUT_HOSTS)
            return;
        if (units == NULL)
            continue;
        Assignment work = round_assign(round, units);
        work.has_quick_tests = scheduler_has_quick_tests(round->scheduler, slot->number - 1);
        work.options.is_apart = scheduler_is_apart(round->scheduler, slot->number - 1);
        work.options.computes_long = scheduler_computes_long(round->scheduler, slot->number - 1);
        dispatcher_start(round->dispatcher, slot, work);
    }
}

static void emit_unit_span(const Round *round, const Slot *slot, const Unit *unit,
                           const BatchOutcome *outcome)
{
    const Tally *results = results_of(round, unit);
    if (results->test_usec < LEAST_UNIT_SPAN_USEC && outcome->service_usec == 0)
        return;
    g_autofree char *size =
        g_strdup_printf("%u test%s", unit->tests->len, text_plural(unit->tests->len));
    emit_span(slot->recorder, slot->number,
              (Span){SPAN_UNIT, unit->suite->label, size, unit->name, outcome->began_at,
                     results->test_usec, .unfinished = results->not_run > 0,
                     .queue_usec = outcome->began_at - round->selected_at,
                     .service_usec = outcome->service_usec});
}

/* What a polluter leaves may be in its host, or in the lane's files or services. */
static void clear_pollution(const Round *round, const Slot *finished, const GPtrArray *units)
{
    Slot *slot = pool_slot(round->dispatcher->pool, finished->number - 1);
    for (EACH(const Unit, unit, units)) {
        if (!unit->pollutes)
            continue;
        hosts_need_new_lane(slot);
        hosts_retire(slot, false);
        return;
    }
}

void round_finish(void *self, const Slot *slot, const BatchOutcome *outcome)
{
    const Round *round = self;
    g_autoptr(GPtrArray) open = checklist_open_in(round->checklist, outcome->units);
    for (size_t i = 0; i < open->len; i++)
        emit_outcome(slot->recorder, slot->number, open->pdata[i],
                     plan_unit_of(round->plan, open->pdata[i]), OUTCOME_NOT_RUN,
                     "its batch ended without a result for it");
    conflicts_note_finished(&round->conflicts, slot, outcome->units);
    BatchFinished batch = outcome->times;
    if (batch.host_start_usec > 0)
        scheduler_note_host_start(round->scheduler, slot->number - 1, batch.host_start_usec);
    scheduler_finish(round->scheduler, slot->number - 1, outcome->test_usec, outcome->request_usec);
    for (size_t i = 0; i < outcome->units->len; i++)
        emit_unit_span(round, slot, outcome->units->pdata[i], outcome);
    /* A worker does not know what the queue still has. */
    batch.left_usec = slot->info->mode == MODE_QUEUE
                          ? UNKNOWN_USEC
                          : scheduler_time_left(round->scheduler, run_now(slot->info));
    recorder_emit(slot->recorder,
                  &(Event){EVENT_BATCH_FINISHED, .lane = slot->number, .batch_finished = batch});
    if (slot->recorder->stop->cause == STOP_NONE)
        budget_weigh_host(&round->dispatcher->monitors->budget, slot);
    clear_pollution(round, slot, outcome->units);
}

void round_take_back(void *self, const Slot *slot, const GPtrArray *units)
{
    scheduler_return(((Round *)self)->scheduler, slot->number - 1, units);
}

bool round_has_more(const void *self, const Suite *suite)
{
    return scheduler_waiting(((const Round *)self)->scheduler, suite) > 0;
}

bool round_is_over(void *self, bool is_at_rest)
{
    const Round *round = self;
    for (size_t i = 0; is_at_rest && i < round->plan->suites->len; i++) {
        const Suite *suite = plan_suite(round->plan, i)->suite;
        g_auto(GStrv) failures = progress_take_dependency_failures(progress_of(round, suite));
        for (char **message = failures; *message != NULL; message++)
            emit_error(round->plan->recorder, suite, &(SuiteError){"dependency", *message});
    }
    return is_at_rest;
}

GPtrArray *round_give_up(Round *round)
{
    Recorder *recorder = round->plan->recorder;
    GPtrArray *units = scheduler_drain(round->scheduler, NULL);
    for (EACH(Unit, unit, units)) {
        const GPtrArray *tests = unit->tests;
        for (size_t i = 0; i < tests->len; i++)
            emit_outcome(recorder, 0, tests->pdata[i], plan_unit_of(round->plan, tests->pdata[i]),
                         OUTCOME_NOT_RUN, recorder->stop->reason);
    }
    return units;
}
