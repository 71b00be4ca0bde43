/* What one lane of an earlier run did, request by request. */
#pragma once
#include "model/event.h"

/* A test as a log names it. */
typedef struct {
    char *suite, *class_name, *method, *name;
} PastTest;

PastTest *past_test_new(const TestFinished *result);
void past_test_free(PastTest *test);

typedef struct {
    char *suite;
    int64_t host, number, threads;
    GPtrArray *tests; /* of PastTest, in the order that they ended */
} ReplayRequest;

typedef struct {
    int lane;
    GPtrArray *requests;

    /* While it is read. */
    int64_t batches, threads;
    bool has_failure, is_closed;
    GPtrArray *lanes; /* the numbers of all that gave results */
} Replay;

Replay *replay_new(int lane);
void replay_free(Replay *replay);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Replay, replay_free)

/* An EventSink. Of several rounds it keeps the first with a failure in that lane, or else the last.
 */
void replay_on_event(const Event *event, void *data);
