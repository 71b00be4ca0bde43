/* Turns a log of model/input_log.h into Traces. */
#pragma once

#include "affected/current.h"

typedef struct Tracer Tracer;

typedef struct {
    Current *current;
    const char *test_assembly; /* may be NULL */
    int64_t started_at;        /* as for path_uses_new */
    /* The machine's path for one in the lane, for the caller to free; NULL for a file of lanes'
     * own. */
    char *(*real_path)(const char *path, const void *data);
    const void *data;
} TracerSetup;

Tracer *tracer_new(TracerSetup setup);
void tracer_free(Tracer *tracer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Tracer, tracer_free)

/* Takes in the log's entries that start before `end`, from where it left off. */
void tracer_read(Tracer *tracer, GBytes *bytes, size_t end);
/* The next log is that of another process, which goes on with the same work. */
void tracer_restart(Tracer *tracer);
/* At this point in the log, the host was asked for these Tests; or with NULL, which there are. */
void tracer_begin_request(Tracer *tracer, const GPtrArray *tests);
/* All that it has taken in so far. The Current's Records own it. */
Trace *tracer_trace(Tracer *tracer, bool is_discovery);
