/* One batch, from its first request until each of its tests is accounted for. It starts nothing and
 * reads no clock: the caller does what batch_next says, and tells it what came of that. */
#pragma once
#include "model/request.h"
#include "run/core/batch_spec.h"

typedef struct Batch Batch;

typedef enum {
    BATCH_NEEDS_DISCOVERY,
    BATCH_NEEDS_HOST, /* and the services, for batch_request */
    BATCH_RUNNING,
    BATCH_HUNG, /* its host is to be ended */
    BATCH_OVER,
} BatchState;

/* Borrows the Units. Units with positions are in the order of those. */
Batch *batch_new(const BatchSpec *spec, const GPtrArray *units, int64_t resident_bytes);

/* Only once it is over. */
void batch_free(Batch *batch);

/* Settles all that needs no host, and says what it waits for then. */
BatchState batch_next(Batch *batch);

/* The request that it waits on, and the one after that. Either may be NULL. */
const Request *batch_request(const Batch *batch);
const Request *batch_later_request(const Batch *batch);

/* Whether the host has told of a test of this request, and whether of a result. */
bool batch_is_testing(const Batch *batch);
bool batch_has_result(const Batch *batch);

/* Whether it has lost a host or a service, or has given up tests. */
bool batch_is_disturbed(const Batch *batch);

/* For BATCH_NEEDS_DISCOVERY: each test's is_unconfirmed is now right. */
void batch_on_discovered(Batch *batch);

/* For BATCH_NEEDS_HOST. `host_usec` is as for timing_begin_request. With `gathers`, the
 * host may be many tests ahead of its messages. */
void batch_on_sent(Batch *batch, int64_t host_usec, int64_t message_delay_usec, bool gathers,
                   int64_t now);
void batch_on_host_failed(Batch *batch, const char *message);
/* With `is_final`, that service will not be tried again. */
void batch_on_service_failed(Batch *batch, const SuiteError *fault, bool is_final);

/* For BATCH_RUNNING. */
void batch_on_started(Batch *batch, const Test *test, const char *display_name, int64_t now);
void batch_on_result(Batch *batch, const HostResult *result, int64_t now);
void batch_on_log(Batch *batch, const char *text, bool is_error);
bool batch_is_overdue(Batch *batch, int64_t now);

/* The same, once all that the host has said is passed on. The last is for BATCH_HUNG too. */
void batch_on_answered(Batch *batch, int64_t now);
void batch_on_hang(Batch *batch, int64_t now);
void batch_on_host_lost(Batch *batch, const HostLoss *loss, int64_t now);

/* In any state. If the batch needs that service and is BATCH_RUNNING, its request ends, and the
 * caller has to end the host. */
void batch_on_service_died(Batch *batch, const SuiteError *fault, bool is_needed, int64_t now);

/* In any state but BATCH_HUNG: the tests that have no result do not run, for that reason. */
void batch_stop(Batch *batch, const char *reason, bool has_host_answered);

/* Before that, in BATCH_RUNNING: says of each running test that it was. `stacks` may be NULL. */
void batch_interrupt(Batch *batch, const char *reason, const char *stacks, int64_t now);

/* For how long its host has told of nothing, or its oldest test has run; 0 with no request. */
int64_t batch_busy_usec(const Batch *batch, int64_t now);

/* In BATCH_NEEDS_HOST or BATCH_RUNNING: ends it with no word on the tests that have no result. */
void batch_withdraw(Batch *batch);

/* Its host has been held for this long, which counts toward no time limit. */
void batch_pause(Batch *batch, int64_t usec);

/* Sets of Units: those that have a test without a result, and those that have one running. */
GHashTable *batch_open_units(const Batch *batch);
GHashTable *batch_running_units(const Batch *batch);

/* Of the request that its host has. */
size_t batch_open_tests(const Batch *batch);

/* The CPU time that its lane has used since the last call, and the memory that it holds now. */
void batch_add_usage(Batch *batch, int64_t cpu_usec, int64_t resident_bytes);

/* NULL when its times say nothing about its classes. */
BatchTiming *batch_timing(const Batch *batch);
