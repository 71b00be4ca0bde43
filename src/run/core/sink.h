/* A link in the chain through which a run's events pass on their way to the recorder. */
#pragma once
#include "model/unit.h"

/* A sink that holds a result back passes it on as TO_LIVE now, and as TO_STORED later. */
typedef enum {
    TO_LIVE = 1,   /* the console, and the limit of failures */
    TO_STORED = 2, /* the reports and the history */
    TO_BOTH = TO_LIVE | TO_STORED,
} Audience;

typedef struct {
    const Event *event;
    Audience to;
    const Test *test; /* of a result; NULL for a failure that is no one test's */
    const Unit *unit; /* may be NULL */
} Delivery;

/* It is the first member of whatever implements it. */
typedef struct Sink {
    void (*take)(struct Sink *sink, const Delivery *delivery);
    struct Sink *next;
} Sink;

static inline void sink_pass_on(const Sink *sink, const Delivery *delivery)
{
    sink->next->take(sink->next, delivery);
}
