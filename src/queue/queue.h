/* A worker's side of the queue. queue.lua is the server's. It keeps whatever it has handed in, and
 * puts that back when the server has lost it. Times are those of one monotonic clock. */
#pragma once
#include "base/json.h"
#include "model/event.h"
#include "queue/url.h"

typedef struct Queue Queue;

typedef struct {
    const QueueUrl *url;
    const char *key;
    const char *worker, *machine;
    int lanes;
    int64_t timeout_usec; /* after which a silent worker is taken for dead */
    SharePlanned share;
    /* Units that may share a batch wait in one group. Each has its "suite", and says whether they
     * are "ordered", go "singly" or "alone", and how many batches may use each of its "limits" at
     * once. */
    json_t *groups;
    /* For each unit, in the order of claiming: its number, its group from 1, and its cost. */
    json_t *seed;
    const char *better_key; /* as in CiPlace. With one, no other worker may share the queue. */
} QueueConfig;

/* Units of one group, for one lane. The numbers are the server's word, and may be anything. */
typedef struct {
    const json_t *units;
    const json_t *failures; /* by a unit's number: the events that its lost workers recorded */
    int64_t group, cost;
    bool is_solo;         /* the worker is to take nothing else meanwhile */
    int64_t workers_lost; /* not 0 when that unit is not to be tried again */
} QueueClaim;

typedef struct {
    void (*changed)(void *data);
    void (*claimed)(const QueueClaim *claim, void *data);
    /* A piece counts, or another worker's does. */
    void (*settled)(const char *piece, bool counts, void *data);
    void (*adopted)(const char *piece, const char *events, void *data);
    void (*warned)(const char *text, void *data);
} QueueListener;

typedef enum {
    WORKER_WORKING,
    WORKER_FINISHED, /* it has handed in all, and will write its report */
    WORKER_LEFT,     /* before the end */
} WorkerStage;

typedef struct {
    WorkerStage stage;
    /* For each idle lane: the "suite" that it has a host for, and the "next" unit in its order. */
    json_t *wants;
    json_t *busy;        /* the group of each batch that it has */
    int64_t least, most; /* the cost of a batch */
    bool drains;         /* it will run no more, and takes all that is left */
} QueueRequest;

typedef struct {
    bool has_joined;
    bool is_dry;           /* no unit waits */
    bool is_drained;       /* every unit has its results */
    bool is_over;          /* for this worker: all that it adopts has come, or it has left */
    Tally tally;           /* of all workers, without the skipped */
    json_t *passed_in;     /* once it is drained: its passes, by the label of each suite */
    json_t *unaffected_in; /* the same, of unaffected tests */
    int64_t pieces;
    char **workers; /* once it is over, as in QueueDrained */
} QueueStatus;

/* Borrows what the config points to, but takes `groups` and `seed`. */
Queue *queue_new(const QueueConfig *config, const QueueListener *listener, void *data);
void queue_free(Queue *queue);

const QueueStatus *queue_status(const Queue *queue);

/* Takes an answer, if one has come. Fails when the worker is refused, or the server is gone. */
bool queue_receive(Queue *queue, int64_t now, GError **error);

/* Whether queue_send should be called now. `has_wants` tells whether a lane is idle. */
bool queue_is_due(const Queue *queue, WorkerStage stage, bool has_wants, int64_t now);

/* Takes the request's arrays. */
void queue_send(Queue *queue, const QueueRequest *request, int64_t now);

/* `events` are lines of the log. A piece that is a claimed unit is named by its number. */
void queue_hand_in(Queue *queue, const char *piece, const Tally *tally, const char *events);
void queue_note_failure(Queue *queue, const char *piece, const char *event);

/* Whether every piece that was handed in is settled. */
bool queue_is_settled(const Queue *queue);
