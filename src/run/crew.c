#include "run/crew.h"

#include "base/text.h"
#include "run/dispatcher.h"
#include "run/escrow.h"
#include "run/governor.h"
#include "run/guard.h"
#include "run/publish.h"
#include "run/roster.h"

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
    int64_t line, cost;
    size_t open; /* units */
    bool is_solo, is_fed;
} Batch;

struct Crew {
    Run *run;
    Roster roster;
    Queue *queue;
    Escrow *escrow;
    GPtrArray *batches;
    bool is_cut_off;
    int64_t stopped_at;
    int64_t seen_cost, seen_usec, request_usec;
};

static void batch_free(void *data)
{
    g_ptr_array_unref(((Batch *)data)->units);
    g_free(data);
}

static bool is_leaving(const Run *run)
{
    for (size_t i = 0; i < MAX_SERVICES; i++)
        if (run->supplies[i].ended_by != NULL)
            return true;
    return run->stop > STOP_FAILURES;
}

static void give_up(Crew *crew, const Unit *unit, int64_t workers_lost)
{
    Run *run = crew->run;
    g_autofree char *message =
        g_strdup_printf("%" PRId64 " workers died or fell silent while they ran %s, the last with "
                        "nothing else to do, so it is not tried again. "
                        "Look for what ends a whole job, such as running out of memory.",
                        workers_lost, unit->name);
    for (size_t i = 0; i < unit->tests->len; i++) {
        const Test *test = unit->tests->pdata[i];
        if (workers_lost > 0)
            publish_crash(run, subject_of(run, unit->suite), test, message);
        else
            publish_verdict(run, subject_of(run, unit->suite), 0, test, OUTCOME_NOT_RUN,
                            run->stop_reason);
    }
    escrow_seal(crew->escrow, unit, is_leaving(run));
}

/* A claim only names units that this worker has discovered. */
static void on_claimed(const Claim *claim, void *data)
{
    Crew *crew = data;
    g_autoptr(GPtrArray) units = g_ptr_array_new();
    for (size_t i = 0; i < json_array_size(claim->units); i++) {
        const json_t *value = json_array_get(claim->units, i);
        size_t number = (size_t)json_integer_value(value);
        Unit *unit = json_is_integer(value) && number < crew->roster.units->len
                         ? crew->roster.units->pdata[number]
                         : NULL;
        if (unit == NULL || (units->len > 0 && unit->suite != ((Unit *)units->pdata[0])->suite)) {
            g_autoptr(GError) error = NULL;
            fail(&error, EXIT_SETUP,
                 "the queue names a unit that this worker does not have; use another --run-key");
            run_fail(crew->run, error);
            return;
        }
        g_autofree char *name = g_strdup_printf("%zu", number);
        if (!escrow_open(crew->escrow, unit, number, json_get_string(claim->failures, name)))
            continue;
        if (claim->workers_lost > 0 || crew->run->stop != STOP_NONE)
            give_up(crew, unit, claim->workers_lost);
        else
            g_ptr_array_add(units, unit);
    }
    if (units->len > 0) {
        checklist_add(crew->run->checklist, units);
        Batch batch = {g_ptr_array_ref(units), claim->group, claim->cost, units->len,
                       claim->is_solo};
        g_ptr_array_add(crew->batches, g_memdup2(&batch, sizeof batch));
    }
}

static void on_changed(void *data)
{
    ((Crew *)data)->run->changed = true;
}

static void on_settled(const char *piece, bool counts, void *data)
{
    escrow_settle(((Crew *)data)->escrow, piece, counts);
}

static void on_adopted(const char *piece, const char *events, void *data)
{
    escrow_adopt(((Crew *)data)->escrow, piece, events);
}

static void on_warned(const char *text, void *data)
{
    run_notice(((Crew *)data)->run, NOTICE_WARNING, "queue", "%s", text);
}

void crew_listen(Crew *crew)
{
    Run *run = crew->run;
    g_autoptr(GError) error = NULL;
    if (!crew->is_cut_off && !queue_receive(crew->queue, run_now(run), &error)) {
        crew->is_cut_off = true;
        run_fail(run, error);
    }
    run_count_failures(run, queue_status(crew->queue)->tally.failed);
    /* A service that this machine cannot start is no reason to fail units that others can run. */
    if (is_leaving(run))
        run_stop(run, STOP_DEADLINE, "left to the other workers");
}

static bool step_join(Run *run, void *data)
{
    Crew *crew = data;
    crew_listen(crew);
    if (run_must_stop(run) || queue_status(crew->queue)->has_joined)
        return true;
    if (queue_is_due(crew->queue, WORKER_WORKING, false, run_now(run)))
        queue_send(crew->queue, &(QueueRequest){WORKER_WORKING, json_array(), json_array()},
                   run_now(run));
    return false;
}

void crew_join(Run *run)
{
    static const QueueListener listener = {on_changed, on_claimed, on_settled, on_adopted,
                                           on_warned};
    const RunRequest *request = run->request;
    Crew *crew = g_new(Crew, 1);
    *crew = (Crew){run, roster_make(run), .batches = g_ptr_array_new_with_free_func(batch_free)};
    QueueConfig terms = {request->queue,
                         request->queue_key,
                         run->id,
                         g_get_host_name(),
                         governor_is_auto(run) ? run->cores : run->width,
                         run->settings->worker_timeout_usec,
                         crew->roster.share,
                         crew->roster.lines,
                         crew->roster.seed,
                         request->ci.better_key};
    crew->queue = queue_new(&terms, &listener, crew);
    crew->escrow = escrow_new(run, crew->queue);
    dispatch(run, step_join, crew);
    if (run->stop != STOP_NONE && !queue_status(crew->queue)->has_joined) {
        crew_free(crew);
        return;
    }
    run->crew = crew;
    run_emit(run, &(Event){EVENT_SHARE_PLANNED, .share_planned = crew->roster.share});
    run_notice(run, NOTICE_INFO, "queue",
               queue_status(crew->queue)->is_drained
                   ? "the queue \"%s\" at %s had finished, so this worker reports its results. To "
                     "run the tests anew, use another --run-key"
                   : "working for the queue \"%s\" at %s",
               request->queue_key, request->queue->shown);
}

void crew_free(Crew *crew)
{
    escrow_free(crew->escrow);
    queue_free(crew->queue);
    g_ptr_array_unref(crew->batches);
    g_ptr_array_unref(crew->roster.units);
    share_clear(&crew->roster.share);
    g_free(crew);
}

void crew_take_result(Crew *crew, const Event *event)
{
    escrow_take(crew->escrow, event);
}

bool crew_feed(Crew *crew)
{
    for (size_t i = 0; i < crew->batches->len; i++) {
        Batch *batch = crew->batches->pdata[i];
        if (batch->is_fed)
            continue;
        batch->is_fed = true;
        scheduler_add(crew->run->scheduler, batch->units, (SuiteCosts){0});
        crew->run->last_progress = run_now(crew->run);
        return true;
    }
    return false;
}

static void finish_unit(Crew *crew, const Unit *unit, bool is_timed)
{
    escrow_seal(crew->escrow, unit, is_leaving(crew->run));
    for (size_t i = 0; i < crew->batches->len; i++) {
        Batch *batch = crew->batches->pdata[i];
        if (g_ptr_array_find(batch->units, unit, NULL) && --batch->open == 0) {
            crew->seen_cost += is_timed ? batch->cost : 0;
            g_ptr_array_remove_index(crew->batches, i);
            return;
        }
    }
}

void crew_finish_units(Crew *crew, const GPtrArray *units, int64_t test_usec, int64_t request_usec)
{
    if (units->len > 0)
        guard_check(crew->run, subject_of(crew->run, ((Unit *)units->pdata[0])->suite));
    for (size_t i = 0; i < units->len; i++)
        finish_unit(crew, units->pdata[i], test_usec != UNKNOWN_USEC);
    crew->seen_usec += MAX(test_usec, 0);
    if (request_usec > 0)
        crew->request_usec = request_usec;
}

bool crew_expects_work(const Crew *crew)
{
    const QueueStatus *news = queue_status(crew->queue);
    return crew->run->stop == STOP_NONE && !news->is_dry && !news->is_drained;
}

/* The queue's costs may be no more than counts of tests, so this worker's times scale them. */
static int64_t cost_of(const Crew *crew, int64_t usec)
{
    double cost = (double)usec * (double)crew->seen_cost / (double)MAX(crew->seen_usec, 1);
    return (int64_t)MIN(cost, (double)crew->seen_cost * SAMPLE_GROWTH);
}

/* What an idle lane would like: the suite of its host, and the unit after its last. */
static json_t *want_of(const Crew *crew, const Station *station, const Suite *warm)
{
    json_t *want = json_pack("{s:o}", "suite", json_text(warm != NULL ? warm->label : ""));
    const GPtrArray *units = station->position > 0 ? station->subject->units : NULL;
    unsigned next;
    if (units != NULL && station->position < units->len &&
        g_ptr_array_find(crew->roster.units, units->pdata[station->position], &next))
        json_object_set_new(want, "next", json_integer(next));
    return want;
}

static json_t *wants_of(const Crew *crew)
{
    const Run *run = crew->run;
    json_t *wants = json_array();
    if (run->stop == STOP_FAILURES)
        json_array_append_new(wants, json_object());
    for (size_t i = 0; i < crew->batches->len; i++)
        if (((Batch *)crew->batches->pdata[i])->is_solo ||
            !((Batch *)crew->batches->pdata[i])->is_fed)
            return wants;
    for (int i = 0;
         run->stop == STOP_NONE && i < run->width && scheduler_waiting(run->scheduler, NULL) == 0;
         i++) {
        const Station *station = run->stations->pdata[i];
        const Suite *warm = station_warm_suite(station);
        /* Which unit comes is not known, so one like those before it stands in. */
        Unit likely = {warm != NULL ? warm : run->suites->pdata[0], .expected_usec = UNKNOWN_USEC};
        bool is_extra = governor_is_auto(run) && i >= run->cores;
        if (station->lease != NULL || station->is_yielding ||
            (is_extra && warm == NULL && json_array_size(wants) > 0) ||
            !admission_admits(run->admission, i, &likely, warm != NULL))
            continue;
        json_array_insert_new(wants, warm != NULL ? 0 : json_array_size(wants),
                              want_of(crew, station, warm));
    }
    return wants;
}

bool crew_speak(Crew *crew, bool is_at_rest)
{
    Run *run = crew->run;
    const QueueStatus *news = queue_status(crew->queue);
    int64_t now = run_now(run);
    is_at_rest &= crew->batches->len == 0;
    WorkerStage stage = !is_at_rest        ? WORKER_WORKING
                        : is_leaving(run)  ? WORKER_LEFT
                        : news->is_drained ? WORKER_FINISHED
                                           : WORKER_WORKING;
    if (stage == WORKER_LEFT && crew->stopped_at == 0)
        crew->stopped_at = now;
    if (news->is_over || crew->is_cut_off ||
        (stage == WORKER_LEFT && now - crew->stopped_at > LEAVING_USEC))
        return is_at_rest;

    g_autoptr(json_t) wants = stage == WORKER_WORKING ? wants_of(crew) : json_array();
    if (!queue_is_due(crew->queue, stage, json_array_size(wants) > 0, now))
        return false;
    json_t *busy = json_array();
    for (size_t i = 0; i < crew->batches->len; i++)
        json_array_append_new(busy, json_integer(((Batch *)crew->batches->pdata[i])->line));
    QueueRequest wishes = {stage,
                           g_steal_pointer(&wants),
                           busy,
                           cost_of(crew, crew->request_usec * LEAST_REQUESTS),
                           cost_of(crew, MAX(crew->request_usec * MOST_REQUESTS, LEAST_BATCH_USEC)),
                           run->stop == STOP_FAILURES};
    queue_send(crew->queue, &wishes, now);
    return false;
}

void crew_leave(Crew *crew)
{
    Run *run = crew->run;
    const QueueStatus *news = queue_status(crew->queue);
    escrow_close(crew->escrow);
    if (news->workers != NULL)
        run_emit(run,
                 &(Event){EVENT_QUEUE_DRAINED,
                          .queue_drained = {(const char *const *)news->workers, news->pieces}});
    run_restate(run);
}

const Tally *crew_tally(const Crew *crew)
{
    const QueueStatus *news = queue_status(crew->queue);
    return news->workers != NULL ? &news->tally : NULL;
}

int64_t crew_passed_in(const Crew *crew, const char *label)
{
    g_autofree char *key = g_utf8_make_valid(label, -1);
    return json_get_integer(queue_status(crew->queue)->passed_in, key);
}
