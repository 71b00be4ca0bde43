#include "run/queue/worker.h"

#include "base/collections.h"
#include "base/loop.h"
#include "base/text.h"
#include "run/plan/identity.h"
#include "run/queue/hold_back.h"
#include "run/queue/manifest.h"
#include "run/result/events.h"
#include "run/slot/hosts.h"
#include "run/slot/services.h"

#include <inttypes.h>

#define LEAST_BATCH_USEC (200 * G_TIME_SPAN_MILLISECOND)
#define LEAVING_USEC G_TIME_SPAN_SECOND

enum {
    /* A batch lasts between these many times the cost of its request. Nobody knows how many workers
     * are yet to come, so none takes more than pays. */
    LEAST_REQUESTS = 5,
    MOST_REQUESTS = 20,
    SAMPLE_GROWTH = 2,
};

typedef struct {
    GPtrArray *units;
    int64_t group, cost;
    size_t open; /* units */
    bool is_solo, is_fed;
} ClaimedBatch;

struct QueueWorker {
    Dispatcher *dispatcher;
    const RunInfo *info;
    Recorder *recorder;
    Round *round;
    Manifest manifest;
    Queue *queue;
    HoldBack *hold_back;
    GPtrArray *batches;
    bool is_cut_off;
    int64_t stopped_at;
    int64_t seen_cost, seen_usec, request_usec;
};

static void claimed_batch_free(void *data)
{
    g_ptr_array_unref(((ClaimedBatch *)data)->units);
    g_free(data);
}

/* A service that this machine cannot start is no reason to fail units that others can run. */
static bool is_leaving(const QueueWorker *worker)
{
    return services_ended_by(worker->dispatcher->pool) != NULL ||
           worker->recorder->stop->cause > STOP_FAILURES;
}

static void give_up(QueueWorker *worker, const Unit *unit, int64_t workers_lost)
{
    g_autofree char *message =
        g_strdup_printf("%" PRId64 " workers died or fell silent while they ran %s, the last with "
                        "nothing else to do, so it is not tried again. "
                        "Look for what ends a whole job, such as running out of memory.",
                        workers_lost, unit->name);
    for (EACH(const Test, test, unit->tests)) {
        HostResult crash = {test, test->display_name, OUTCOME_FAILED, FAILURE_CRASH,
                            .message = message};
        HostResult unrun = {test, test->display_name, OUTCOME_NOT_RUN,
                            .message = worker->recorder->stop->reason};
        ResultEvent event = event_of_result(worker->info, workers_lost > 0 ? &crash : &unrun, unit);
        event_emit(&event, worker->recorder, 0);
    }
    hold_back_seal(worker->hold_back, unit, is_leaving(worker));
}

/* A claim only names units that this worker has discovered. */
static void on_claimed(const QueueClaim *claim, void *data)
{
    QueueWorker *worker = data;
    g_autoptr(GPtrArray) units = g_ptr_array_new();
    for (size_t i = 0; i < json_array_size(claim->units); i++) {
        const json_t *value = json_array_get(claim->units, i);
        size_t number = (size_t)json_integer_value(value);
        Unit *unit = json_is_integer(value) && number < worker->manifest.units->len
                         ? worker->manifest.units->pdata[number]
                         : NULL;
        if (unit == NULL || (units->len > 0 && unit->suite != ((Unit *)units->pdata[0])->suite)) {
            g_autoptr(GError) error = NULL;
            fail(&error, EXIT_SETUP,
                 "the queue names a unit that this worker does not have; use another --run-key");
            stop_fail(worker->recorder->stop, error);
            return;
        }
        g_autofree char *name = g_strdup_printf("%zu", number);
        if (!hold_back_open(worker->hold_back, unit, number,
                            json_get_string(claim->failures, name)))
            continue;
        if (claim->workers_lost > 0 || worker->recorder->stop->cause != STOP_NONE) {
            give_up(worker, unit, claim->workers_lost);
        } else if (unit->is_unaffected && run_skips_unaffected(worker->info)) {
            emit_unaffected(worker->recorder, unit);
            hold_back_seal(worker->hold_back, unit, is_leaving(worker));
        } else {
            g_ptr_array_add(units, unit);
        }
    }
    if (units->len > 0) {
        checklist_add(worker->round->checklist, units);
        ClaimedBatch batch = {g_ptr_array_ref(units), claim->group, claim->cost, units->len,
                              claim->is_solo};
        g_ptr_array_add(worker->batches, g_memdup2(&batch, sizeof batch));
    }
}

static void on_changed(void *data)
{
    loop_wake();
}

static void on_settled(const char *piece, bool counts, void *data)
{
    hold_back_settle(((QueueWorker *)data)->hold_back, piece, counts);
}

static void on_adopted(const char *piece, const char *events, void *data)
{
    hold_back_adopt(((QueueWorker *)data)->hold_back, piece, events);
}

static void on_warned(const char *text, void *data)
{
    recorder_warn(((QueueWorker *)data)->recorder, "queue", "%s", text);
}

static void receive(QueueWorker *worker)
{
    g_autoptr(GError) error = NULL;
    if (!worker->is_cut_off && !queue_receive(worker->queue, run_now(worker->info), &error)) {
        worker->is_cut_off = true;
        stop_fail(worker->recorder->stop, error);
    }
    recorder_check_failures(worker->recorder, queue_status(worker->queue)->tally.failed);
    if (is_leaving(worker))
        stop_raise(worker->recorder->stop, STOP_DEADLINE, "left to the other workers");
}

static bool step_join(void *data)
{
    QueueWorker *worker = data;
    receive(worker);
    if (recorder_must_stop(worker->recorder) || queue_status(worker->queue)->has_joined)
        return true;
    if (queue_is_due(worker->queue, WORKER_WORKING, false, run_now(worker->info)))
        queue_send(worker->queue, &(QueueRequest){WORKER_WORKING, json_array(), json_array()},
                   run_now(worker->info));
    return false;
}

QueueWorker *worker_join(Dispatcher *dispatcher)
{
    static const QueueListener listener = {on_changed, on_claimed, on_settled, on_adopted,
                                           on_warned};
    const Plan *plan = dispatcher->plan;
    const RunRequest *request = plan->info->request;
    QueueWorker *worker =
        NEW(QueueWorker, dispatcher, plan->info, plan->recorder, NULL, manifest_make(plan),
            .batches = g_ptr_array_new_with_free_func(claimed_batch_free));
    QueueConfig terms = {request->queue,
                         request->queue_key,
                         worker->info->id,
                         g_get_host_name(),
                         plan->is_auto ? worker->info->cores : plan->width,
                         worker->info->settings->worker_timeout_usec,
                         worker->manifest.share,
                         worker->manifest.groups,
                         worker->manifest.seed,
                         request->ci.better_key};
    worker->queue = queue_new(&terms, &listener, worker);
    worker->hold_back = hold_back_new(dispatcher->pool, worker->queue);
    dispatcher_loop(dispatcher, step_join, worker);
    if (worker->recorder->stop->cause != STOP_NONE && !queue_status(worker->queue)->has_joined) {
        worker_free(worker);
        return NULL;
    }
    recorder_emit(worker->recorder,
                  &(Event){EVENT_SHARE_PLANNED, .share_planned = worker->manifest.share});
    recorder_inform(
        worker->recorder, "queue",
        queue_status(worker->queue)->is_drained
            ? "the queue \"%s\" at %s had finished, so this worker reports its results. To "
              "run the tests anew, use another --run-key"
            : "working for the queue \"%s\" at %s",
        request->queue_key, request->queue->shown);
    return worker;
}

void worker_free(QueueWorker *worker)
{
    g_clear_pointer(&worker->hold_back, hold_back_close);
    queue_free(worker->queue);
    g_ptr_array_unref(worker->batches);
    g_ptr_array_unref(worker->manifest.units);
    identity_clear(&worker->manifest.share);
    g_free(worker);
}

/* False when there is none. */
static bool feed_next_claim(QueueWorker *worker)
{
    for (EACH(ClaimedBatch, batch, worker->batches)) {
        if (batch->is_fed)
            continue;
        batch->is_fed = true;
        round_feed(worker->round, batch->units);
        return true;
    }
    return false;
}

static void finish_unit(QueueWorker *worker, const Unit *unit, bool is_timed)
{
    hold_back_seal(worker->hold_back, unit, is_leaving(worker));
    for (size_t i = 0; i < worker->batches->len; i++) {
        ClaimedBatch *batch = worker->batches->pdata[i];
        if (g_ptr_array_find(batch->units, unit, NULL) && --batch->open == 0) {
            worker->seen_cost += is_timed ? batch->cost : 0;
            g_ptr_array_remove_index(worker->batches, i);
            return;
        }
    }
}

/* These have all their results. The times are as for scheduler_finish. */
static void finish_units(QueueWorker *worker, const GPtrArray *units, int64_t test_usec,
                         int64_t request_usec)
{
    if (units->len > 0)
        binaries_check(&worker->dispatcher->monitors->binaries,
                       plan_suite_of(worker->dispatcher->plan, ((Unit *)units->pdata[0])->suite));
    for (size_t i = 0; i < units->len; i++)
        finish_unit(worker, units->pdata[i], test_usec != UNKNOWN_USEC);
    worker->seen_usec += MAX(test_usec, 0);
    if (request_usec > 0)
        worker->request_usec = request_usec;
}

/* The queue's costs may be no more than counts of tests, so this worker's times scale them. */
static int64_t cost_of(const QueueWorker *worker, int64_t usec)
{
    double cost = (double)usec * (double)worker->seen_cost / (double)MAX(worker->seen_usec, 1);
    return (int64_t)MIN(cost, (double)worker->seen_cost * SAMPLE_GROWTH);
}

/* What an idle lane would like: the suite of its host, and the unit after its last. */
static json_t *want_of(const QueueWorker *worker, const Slot *slot, const Suite *warm)
{
    json_t *want = json_pack("{s:o}", "suite", json_text(warm != NULL ? warm->label : ""));
    const GPtrArray *units = slot->position > 0 ? slot->work.planned->units : NULL;
    unsigned next;
    if (units != NULL && slot->position < units->len &&
        g_ptr_array_find(worker->manifest.units, units->pdata[slot->position], &next))
        json_object_set_new(want, "next", json_integer(next));
    return want;
}

static json_t *wants_of(const QueueWorker *worker)
{
    const Plan *plan = worker->dispatcher->plan;
    json_t *wants = json_array();
    if (worker->recorder->stop->cause == STOP_FAILURES)
        json_array_append_new(wants, json_object());
    for (EACH(ClaimedBatch, batch, worker->batches))
        if (batch->is_solo || !batch->is_fed)
            return wants;
    for (int i = 0; worker->recorder->stop->cause == STOP_NONE && i < plan->width &&
                    !round_has_more(worker->round, NULL);
         i++) {
        const Slot *slot = pool_slot(worker->dispatcher->pool, i);
        const Suite *warm = hosts_warm_suite(slot);
        /* Which unit comes is not known, so one like those before it stands in. */
        Unit likely = {warm != NULL ? warm : plan_suite(plan, 0)->suite,
                       .expected_usec = UNKNOWN_USEC};
        bool is_extra = plan->is_auto && i >= worker->info->cores;
        if (!round_is_idle(worker->round, slot) ||
            (is_extra && warm == NULL && json_array_size(wants) > 0) ||
            !admission_admits(worker->dispatcher->monitors->budget.admission, i, &likely,
                              warm != NULL))
            continue;
        json_array_insert_new(wants, warm != NULL ? 0 : json_array_size(wants),
                              want_of(worker, slot, warm));
    }
    return wants;
}

/* Returns whether the worker's part is over. */
static bool send_what_is_due(QueueWorker *worker, bool is_at_rest)
{
    const QueueStatus *status = queue_status(worker->queue);
    int64_t now = run_now(worker->info);
    is_at_rest &= worker->batches->len == 0;
    WorkerStage stage = !is_at_rest          ? WORKER_WORKING
                        : is_leaving(worker) ? WORKER_LEFT
                        : status->is_drained ? WORKER_FINISHED
                                             : WORKER_WORKING;
    if (stage == WORKER_LEFT && worker->stopped_at == 0)
        worker->stopped_at = now;
    if (status->is_over || worker->is_cut_off ||
        (stage == WORKER_LEFT && now - worker->stopped_at > LEAVING_USEC))
        return is_at_rest;

    g_autoptr(json_t) wants = stage == WORKER_WORKING ? wants_of(worker) : json_array();
    if (!queue_is_due(worker->queue, stage, json_array_size(wants) > 0, now))
        return false;
    json_t *busy = json_array();
    for (EACH(ClaimedBatch, batch, worker->batches))
        json_array_append_new(busy, json_integer(batch->group));
    QueueRequest request = {
        stage,
        g_steal_pointer(&wants),
        busy,
        cost_of(worker, worker->request_usec * LEAST_REQUESTS),
        cost_of(worker, MAX(worker->request_usec * MOST_REQUESTS, LEAST_BATCH_USEC)),
        worker->recorder->stop->cause == STOP_FAILURES};
    queue_send(worker->queue, &request, now);
    return false;
}

static void poll(void *round)
{
    receive(((Round *)round)->source);
    round_poll(round);
}

/* A claim is for one lane, so the next waits until that one is taken. */
static void offer(void *round)
{
    QueueWorker *worker = ((Round *)round)->source;
    do
        round_offer(round);
    while (!round_has_more(round, NULL) && feed_next_claim(worker));
}

static void finish(void *round, const Slot *slot, const BatchOutcome *outcome)
{
    QueueWorker *worker = ((Round *)round)->source;
    round_finish(round, slot, outcome);
    finish_units(worker, outcome->units, outcome->test_usec, outcome->request_usec);
}

static void drain(void *round)
{
    QueueWorker *worker = ((Round *)round)->source;
    while (feed_next_claim(worker))
        continue;
    g_autoptr(GPtrArray) units = round_give_up(round);
    finish_units(worker, units, UNKNOWN_USEC, UNKNOWN_USEC);
}

static bool has_more(const void *round, const Suite *suite)
{
    const QueueWorker *worker = ((const Round *)round)->source;
    const QueueStatus *status = worker_status(worker);
    return (suite == NULL && round_has_more(round, NULL)) ||
           (worker->recorder->stop->cause == STOP_NONE && !status->is_dry && !status->is_drained);
}

static bool is_over(void *round, bool is_at_rest)
{
    return send_what_is_due(((Round *)round)->source, round_is_over(round, is_at_rest));
}

void worker_run(QueueWorker *worker, Round *round)
{
    static const WorkSource source = {poll,  offer,    finish, round_take_back,
                                      drain, has_more, is_over};
    worker->round = round;
    round_prepare(round, true);
    round_run(round, &source, worker);
}

void worker_leave(QueueWorker *worker)
{
    const QueueStatus *status = worker_status(worker);
    g_clear_pointer(&worker->hold_back, hold_back_close);
    QueueDrained drained = {(const char *const *)status->workers, status->pieces};
    if (status->workers != NULL)
        recorder_emit(worker->recorder, &(Event){EVENT_QUEUE_DRAINED, .queue_drained = drained});
    recorder_recount(worker->recorder);
}

const QueueStatus *worker_status(const QueueWorker *worker)
{
    return queue_status(worker->queue);
}
