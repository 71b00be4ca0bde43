#include "queue/queue.h"

#include "base/collections.h"
#include "base/error.h"
#include "base/text.h"
#include "queue/connection.h"

#include <inttypes.h>

#define QUEUE_VERSION 2
#define HEARTBEAT_USEC G_TIME_SPAN_SECOND
#define POLL_USEC (90 * G_TIME_SPAN_MILLISECOND)
#define RETRY_USEC (190 * G_TIME_SPAN_MILLISECOND)
#define FIRST_CONTACT_USEC (5 * G_TIME_SPAN_SECOND)

enum {
    WORKERS_PER_POLL = 50, /* more than this poll less often, so that the server's load stays */
    OUTAGE_TIMEOUTS = 6,
    MAX_REQUEST_BYTES = 4 << 20,
};

extern const char queue_lua[];

struct Queue {
    QueueConfig config;
    const QueueListener *listener;
    void *data;
    QueueConnection *connection;
    char *key, *name;
    QueueStatus status;

    json_t *held;     /* a set of the claimed units that are not settled */
    json_t *outbox;   /* name -> piece, until it is settled */
    json_t *accepted; /* the same, after that */
    json_t *failures;
    size_t sent_failures;
    bool has_run_unit;
    char *cursor;

    bool is_waiting, needs_seed, needs_resync;
    WorkerStage stage; /* as last sent */
    size_t sent_wants; /* in that call */
    bool was_refused_work;
    int64_t sent_at, failing_since; /* the last is 0 while calls succeed */
    int64_t alive;
};

Queue *queue_new(const QueueConfig *config, const QueueListener *listener, void *data)
{
    /* The braces keep a run's keys on one node of a cluster. */
    return NEW(Queue, *config, listener, data,
               queue_connection_new(config->url, queue_lua, listener->changed, data),
               g_strconcat(config->url->prefix, "{", config->key, "}:", NULL),
               g_strconcat(config->worker, " on ", config->machine, NULL), .held = json_object(),
               .outbox = json_object(), .accepted = json_object(), .failures = json_array(),
               .cursor = g_strdup("0"), .needs_resync = true);
}

void queue_free(Queue *queue)
{
    json_t *values[] = {queue->config.groups,
                        queue->config.seed,
                        queue->held,
                        queue->outbox,
                        queue->accepted,
                        queue->failures,
                        queue->status.passed_in,
                        queue->status.unaffected_in};
    for (size_t i = 0; i < G_N_ELEMENTS(values); i++)
        json_decref(values[i]);
    queue_connection_free(queue->connection);
    g_strfreev(queue->status.workers);
    g_free(queue->key);
    g_free(queue->name);
    g_free(queue->cursor);
    g_free(queue);
}

const QueueStatus *queue_status(const Queue *queue)
{
    return &queue->status;
}

void queue_hand_in(Queue *queue, const char *piece, const Tally *tally, const char *events)
{
    json_object_set_new(queue->outbox, piece,
                        json_pack("{s:s, s:o, s:I, s:I, s:I, s:I}", "name", piece, "events",
                                  json_text(events), "passed", (json_int_t)tally->passed, "failed",
                                  (json_int_t)tally->failed, "not_run", (json_int_t)tally->not_run,
                                  "unaffected", (json_int_t)tally->unaffected));
}

void queue_note_failure(Queue *queue, const char *piece, const char *event)
{
    json_array_append_new(queue->failures, json_pack("[s, o]", piece, json_text(event)));
}

bool queue_is_settled(const Queue *queue)
{
    return json_object_size(queue->outbox) == 0;
}

bool queue_is_due(const Queue *queue, WorkerStage stage, bool has_wants, int64_t now)
{
    int64_t since = now - queue->sent_at;
    if (queue->is_waiting || queue->status.is_over)
        return false;
    if (queue->failing_since != 0)
        return since >= RETRY_USEC;
    if (queue->needs_seed || queue->needs_resync || stage != queue->stage ||
        !queue_is_settled(queue) || json_array_size(queue->failures) > 0 ||
        strcmp(queue->cursor, "0") != 0 || (has_wants && !queue->was_refused_work))
        return true;
    int64_t heartbeat = MIN(HEARTBEAT_USEC, queue->config.timeout_usec / 4);
    bool is_polling = has_wants || stage == WORKER_FINISHED;
    return since >= (is_polling
                         ? MIN(POLL_USEC * MAX(queue->alive / WORKERS_PER_POLL, 1), heartbeat)
                         : heartbeat);
}

static json_t *keys_of(json_t *object)
{
    json_t *keys = json_array();
    for (void *at = json_object_iter(object); at != NULL; at = json_object_iter_next(object, at))
        json_array_append_new(keys, json_string(json_object_iter_key(at)));
    return keys;
}

static json_t *next_pieces(const Queue *queue)
{
    json_t *pieces = json_array();
    size_t bytes = 0;
    for (void *at = json_object_iter(queue->outbox); at != NULL && bytes < MAX_REQUEST_BYTES;
         at = json_object_iter_next(queue->outbox, at)) {
        json_t *piece = json_object_iter_value(at);
        bytes += json_string_length(json_object_get(piece, "events"));
        json_array_append(pieces, piece);
    }
    return pieces;
}

void queue_send(Queue *queue, const QueueRequest *request, int64_t now)
{
    static const char *const stages[] = {"working", "finished", "left"};
    const QueueConfig *config = &queue->config;
    json_t *pieces = next_pieces(queue);
    queue->stage =
        json_array_size(pieces) < json_object_size(queue->outbox) ? WORKER_WORKING : request->stage;
    g_autoptr(json_t) message = json_pack(
        "{s:s, s:i, s:I, s:b, s:{s:i, s:s, s:s, s:s, s:s, s:s}, "
        "s:s, s:o, s:o, s:I, s:I, s:b, s:o, s:O, s:s, s:b}",
        "worker", config->worker, "lanes", config->lanes, "timeout_ms",
        (json_int_t)config->timeout_usec / 1000, "has_joined", queue->status.has_joined, "identity",
        "version", QUEUE_VERSION, "owner", config->better_key != NULL ? config->worker : "",
        "binaries", config->share.binaries, "selection", config->share.selection, "inputs",
        config->share.inputs != NULL ? config->share.inputs : "", "plan", config->share.plan,
        "stage", stages[queue->stage], "wants", request->wants, "busy", request->busy, "least",
        (json_int_t)request->least, "most", (json_int_t)request->most, "drains", request->drains,
        "pieces", pieces, "failures", queue->failures, "cursor", queue->cursor, "adopts_all",
        !queue->has_run_unit);
    if (queue->needs_seed) {
        json_object_set(message, "lines", config->groups);
        json_object_set(message, "seed", config->seed);
    }
    if (queue->needs_resync)
        json_object_set_new(message, "resync",
                            json_pack("{s:o, s:o, s:o}", "name", json_text(queue->name), "held",
                                      keys_of(queue->held), "accepted", keys_of(queue->accepted)));
    g_autofree char *text = json_dumps(message, JSON_COMPACT);
    queue->sent_wants = json_array_size(request->wants);
    queue->sent_failures = json_array_size(queue->failures);
    queue->sent_at = now;
    queue->is_waiting = true;
    queue_connection_call(queue->connection, queue->key, text, now);
}

/* Lua writes an empty list as {}, for which jansson's array functions give nothing too. */
static void settle(Queue *queue, const json_t *names, bool counts)
{
    for (size_t i = 0; i < json_array_size(names); i++) {
        const char *name = json_string_value(json_array_get(names, i));
        g_autoptr(json_t) piece = json_incref(json_object_get(queue->outbox, name));
        if (piece == NULL)
            continue;
        if (!json_get_bool(piece, "again"))
            queue->listener->settled(name, counts, queue->data);
        if (counts)
            json_object_set(queue->accepted, name, piece);
        queue->has_run_unit |= json_object_del(queue->held, name) == 0 && counts;
        json_object_del(queue->outbox, name);
    }
}

static void hand_in_again(Queue *queue, const json_t *names)
{
    for (size_t i = 0; i < json_array_size(names); i++) {
        const char *name = json_string_value(json_array_get(names, i));
        json_t *piece = json_object_get(queue->accepted, name);
        if (piece == NULL)
            continue;
        json_object_set_new(piece, "again", json_true());
        json_object_set(queue->outbox, name, piece);
        json_object_del(queue->accepted, name);
    }
}

/* Lua has one kind of number, and writes a large one with an exponent. */
static int64_t number_in(const json_t *object, const char *key)
{
    return (int64_t)CLAMP(json_number_value(json_object_get(object, key)), 0, 1e15);
}

static void take_claims(Queue *queue, const json_t *claims)
{
    for (size_t i = 0; i < json_array_size(claims); i++) {
        const json_t *object = json_array_get(claims, i);
        QueueClaim claim = {json_object_get(object, "units"), json_object_get(object, "failures"),
                            number_in(object, "line"),        number_in(object, "cost"),
                            json_get_bool(object, "is_solo"), number_in(object, "workers_lost")};
        for (size_t k = 0; k < json_array_size(claim.units); k++) {
            g_autofree char *name = g_strdup_printf(
                "%" PRId64, (int64_t)json_integer_value(json_array_get(claim.units, k)));
            json_object_set_new(queue->held, name, json_true());
        }
        queue->listener->claimed(&claim, queue->data);
    }
    queue->was_refused_work = json_array_size(claims) < queue->sent_wants;
}

static void take_bequest(Queue *queue, const json_t *answer)
{
    json_t *adopted = json_object_get(answer, "adopted");
    for (void *at = json_object_iter(adopted); at != NULL; at = json_object_iter_next(adopted, at))
        if (json_is_string(json_object_iter_value(at)))
            queue->listener->adopted(json_object_iter_key(at),
                                     json_string_value(json_object_iter_value(at)), queue->data);
    text_set(&queue->cursor, json_get_string(answer, "cursor"));
    if (strcmp(queue->cursor, "0") != 0)
        return;
    const json_t *workers = json_object_get(answer, "workers");
    g_autoptr(GStrvBuilder) names = g_strv_builder_new();
    for (size_t i = 0; i < json_array_size(workers); i++)
        if (json_is_string(json_array_get(workers, i)))
            g_strv_builder_add(names, json_string_value(json_array_get(workers, i)));
    queue->status.workers = g_strv_builder_end(names);
    queue->status.is_over = true;
}

static void take_answer(Queue *queue, const json_t *answer)
{
    QueueStatus *status = &queue->status;
    status->has_joined = true;
    status->is_drained = json_get_bool(answer, "is_drained");
    status->is_dry = queue->sent_wants > 0 ? !json_get_bool(answer, "has_more") : status->is_dry;
    status->tally = (Tally){number_in(answer, "passed"), number_in(answer, "failed"),
                            .not_run = number_in(answer, "not_run"),
                            .unaffected = number_in(answer, "unaffected")};
    json_decref(status->passed_in);
    status->passed_in = json_incref(json_object_get(answer, "passed_in"));
    json_decref(status->unaffected_in);
    status->unaffected_in = json_incref(json_object_get(answer, "unaffected_in"));
    status->pieces = number_in(answer, "pieces");
    status->is_over = queue->stage == WORKER_LEFT;
    queue->alive = number_in(answer, "alive");
    for (; queue->sent_failures > 0; queue->sent_failures--)
        json_array_remove(queue->failures, 0);
    settle(queue, json_object_get(answer, "accepted"), true);
    settle(queue, json_object_get(answer, "rejected"), false);
    hand_in_again(queue, json_object_get(answer, "forgotten"));
    take_claims(queue, json_object_get(answer, "claims"));
    if (json_get_string(answer, "cursor") != NULL)
        take_bequest(queue, answer);
    else
        text_set(&queue->cursor, "0");
}

static bool refuse(const Queue *queue, const char *differs, GError **error)
{
    if (g_strcmp0(differs, "owner") == 0 && queue->config.better_key != NULL)
        return fail(error, EXIT_USAGE,
                    "this CI's variables do not tell the legs of a matrix apart, so jobs share a "
                    "queue only with --run-key KEY: the same for the workers of one leg, and new "
                    "for each leg and attempt. For example:\n  --run-key \"%s\"",
                    queue->config.better_key);
    const char *what =
        g_strcmp0(differs, "binaries") == 0
            ? "other binaries. Build once, and give every worker that build"
        : g_strcmp0(differs, "selection") == 0
            ? "another selection. Give every worker the same targets, --filter and --split"
        : g_strcmp0(differs, "inputs") == 0 ? "other variables or settings. Give every worker the "
                                              "same -e, -p:, runsettings, `--` and lanes.ini"
        : g_strcmp0(differs, "plan") == 0
            ? "other services, resources or markers. Give every worker the same lanes.ini and "
              "--serial"
            : "another version of lanes. Give every worker the same one";
    return fail(
        error, EXIT_USAGE,
        "this worker is refused: the queue \"%s\" was started with %s, or use another --run-key",
        queue->config.key, what);
}

static bool read_answer(Queue *queue, const char *text, GError **error)
{
    g_autoptr(json_t) answer = json_parse(text, strlen(text), NULL);
    const char *state = json_get_string(answer, "state");
    if (state == NULL)
        return fail(error, EXIT_SETUP, "the answer of %s is not the queue's",
                    queue->config.url->shown);
    if (strcmp(state, "refused") == 0)
        return refuse(queue, json_get_string(answer, "differs"), error);
    queue->failing_since = 0;
    queue->needs_seed = strcmp(state, "seed") == 0;
    queue->needs_resync = strcmp(state, "ok") != 0;
    if (queue->needs_seed && queue->status.has_joined)
        queue->listener->warned("the server has lost the queue, so the workers put it back",
                                queue->data);
    if (!queue->needs_resync)
        take_answer(queue, answer);
    return true;
}

static bool survive_drop(Queue *queue, const char *problem, int64_t now, GError **error)
{
    const char *server = queue->config.url->shown;
    queue->needs_resync = true;
    if (queue->failing_since == 0 && queue->status.has_joined) {
        g_autofree char *text = g_strdup_printf(
            "lost the connection to %s (%s); the tests go on meanwhile", server, problem);
        queue->listener->warned(text, queue->data);
    }
    queue->failing_since = queue->failing_since != 0 ? queue->failing_since : now;
    int64_t limit = queue->status.has_joined ? queue->config.timeout_usec * OUTAGE_TIMEOUTS
                                             : FIRST_CONTACT_USEC;
    g_autofree char *time = text_duration(limit);
    return now - queue->failing_since < limit ||
           fail(error, EXIT_SETUP,
                "cannot reach the queue at %s for %s: %s. Check that the server runs, and --queue",
                server, time, problem);
}

bool queue_receive(Queue *queue, int64_t now, GError **error)
{
    g_autofree char *text = NULL;
    QueueConnectionState state = queue_connection_poll(queue->connection, now, &text);
    queue->is_waiting = state == QUEUE_CONNECTION_WAITING;
    if (state == QUEUE_CONNECTION_REFUSED)
        return fail(error, EXIT_SETUP,
                    "%s refuses the queue: %s\nIt takes Redis 5 or later, or Valkey, and a login "
                    "in the URL that may run scripts.",
                    queue->config.url->shown, text);
    return state == QUEUE_CONNECTION_ANSWERED
               ? read_answer(queue, text, error)
               : state != QUEUE_CONNECTION_DROPPED || survive_drop(queue, text, now, error);
}
