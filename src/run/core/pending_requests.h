/* The requests that a batch has yet to make. After a host is lost, they are also the experiments
 * that find out which test ended it. */
#pragma once
#include "model/request.h"
#include "run/core/batch_spec.h"

/* A host's death or hang that no test has been shown to cause. It is reported as an error when the
 * last request that could explain it ends, so a second try never makes a run green. */
typedef struct {
    char *message;
    char *death;          /* "exited with code 3"; NULL for a hang */
    char *stack, *output; /* may be NULL */
    bool is_explained;    /* set by recovery.c, as is_suspect is */
    int requests;
} UnexplainedLoss;

typedef struct {
    Request *request;
    UnexplainedLoss *unexplained; /* or NULL */
    /* Its one test was the last seen running. It takes the blame unless another test has by now. */
    bool is_suspect;
    /* Set when its tests are not to run: why they have no result, if they still exist. */
    char *unanswered;
    bool is_gathered; /* by pending_gather */
} PendingRequest;

typedef struct {
    const BatchSpec *spec;
    PendingRequest *current; /* or NULL */
    GQueue waiting;
} PendingRequests;

/* Puts the requests for `tests` before all that wait. `unexplained` may be NULL. */
void pending_push(PendingRequests *pending, const GPtrArray *tests, UnexplainedLoss *unexplained);

/* The same, with one request for the whole suite. Takes `unanswered`, which may be NULL. */
void pending_push_everything(PendingRequests *pending, GPtrArray *tests, char *unanswered);

/* Puts rows that no host found by themselves behind all that wait, together with those of their
 * class that wait there already. */
void pending_gather(PendingRequests *pending, const GPtrArray *rows);

/* The current request, which is the first that waits if there was none; or NULL. */
PendingRequest *pending_take(PendingRequests *pending);

/* Frees the current request, and reports an unexplained loss that ends with it. */
void pending_end(PendingRequests *pending);
