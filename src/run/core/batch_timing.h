/* Divides the wall time of a batch among its classes and the cost of its requests. Hosts time the
 * tests but not their fixtures, so those show only in the gaps between results. */
#pragma once
#include "model/event.h"

/* The least time that a request of a suite has taken to reach its first test. */
typedef struct {
    struct {
        int64_t usec;
        int samples;
    } cold, warm; /* a host's first request, and its later ones */
} Overheads;

typedef struct BatchTiming BatchTiming;

BatchTiming *timing_new(Overheads *overheads);
void timing_free(BatchTiming *timing);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BatchTiming, timing_free)

/* `host_usec` is how long a host that has run nothing yet took to start, and else negative. Gaps
 * shorter than `slack_usec` may be only the delay of the host's messages. */
void timing_begin_request(BatchTiming *timing, int64_t now, int64_t host_usec, int64_t slack_usec);
/* `counts` is false for a row that discovery did not find. */
void timing_result(BatchTiming *timing, int64_t now, const char *class_name, int64_t duration_usec,
                   bool counts);
/* Its host has been held for this long, which is no class's time. */
void timing_pause(BatchTiming *timing, int64_t usec);

/* What the lane holds before a test has run is no class's growth. */
void timing_set_held(BatchTiming *timing, int64_t resident_bytes);

/* What the lane has used goes to the class of the next result. */
void timing_add_usage(BatchTiming *timing, int64_t cpu_usec, int64_t resident_bytes);

void timing_end_request(BatchTiming *timing, int64_t now);

/* Fills in the costs and the classes, which it owns. Returns the classes' summed time. */
int64_t timing_read(BatchTiming *timing, BatchFinished *batch);

/* After that: leaves out the classes in which no sample fell. */
void timing_keep_sampled(BatchTiming *timing, BatchFinished *batch);
