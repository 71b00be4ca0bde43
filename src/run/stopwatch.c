#include "run/stopwatch.h"

/* With one sample, a longer wait for the first test is taken for its class's set-up. */
#define LIKELY_OVERHEAD_USEC 1500000

struct Stopwatch {
    Overheads *overheads;
    GArray *classes;    /* of ClassTime */
    GHashTable *places; /* class name -> its index, plus 1 */
    int64_t host_start_usec, request_usec;
    int64_t booked_usec, wall_usec; /* of the classes: what they report, and what they took */

    /* The current request. */
    int64_t began_at, host_usec, slack_usec;
    int64_t overhead_usec; /* negative until its first result */
    int64_t explained_until;
    size_t last_class;
    int64_t cpu_usec, peak_bytes; /* since the last result */
    int64_t held_bytes;           /* the most that the lane has held in this batch, or before it */
    int64_t grown_bytes;
};

Stopwatch *stopwatch_new(Overheads *overheads)
{
    Stopwatch *stopwatch = g_new(Stopwatch, 1);
    *stopwatch = (Stopwatch){overheads, g_array_new(false, false, sizeof(ClassTime)),
                             g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
    return stopwatch;
}

void stopwatch_free(Stopwatch *stopwatch)
{
    g_array_unref(stopwatch->classes);
    g_hash_table_unref(stopwatch->places);
    g_free(stopwatch);
}

void stopwatch_begin_request(Stopwatch *stopwatch, int64_t now, int64_t host_usec,
                             int64_t slack_usec)
{
    stopwatch->began_at = now;
    stopwatch->host_usec = host_usec;
    stopwatch->slack_usec = slack_usec;
    stopwatch->overhead_usec = -1;
}

static void settle_overhead(Stopwatch *stopwatch, int64_t lead_usec)
{
    bool cold = stopwatch->host_usec >= 0;
    __auto_type least = cold ? &stopwatch->overheads->cold : &stopwatch->overheads->warm;
    least->usec = least->samples++ == 0 ? lead_usec : MIN(least->usec, lead_usec);
    /* Hosts that start side by side slow each other down, which is no class's fault. */
    int64_t usual = least->samples == 1 ? LIKELY_OVERHEAD_USEC
                                        : MAX(least->usec * 2, cold ? LIKELY_OVERHEAD_USEC : 0);
    stopwatch->overhead_usec = MIN(lead_usec, usual);
    stopwatch->explained_until = stopwatch->began_at + stopwatch->overhead_usec;
    if (cold)
        stopwatch->host_start_usec = stopwatch->host_usec + stopwatch->overhead_usec;
    else
        stopwatch->request_usec = MAX(stopwatch->overhead_usec, 1);
}

static size_t place_of(Stopwatch *stopwatch, const char *class_name)
{
    size_t place = GPOINTER_TO_SIZE(g_hash_table_lookup(stopwatch->places, class_name));
    if (place == 0) {
        ClassTime time = {g_strdup(class_name)};
        g_array_append_val(stopwatch->classes, time);
        place = stopwatch->classes->len;
        g_hash_table_insert(stopwatch->places, (char *)time.class_name, GSIZE_TO_POINTER(place));
    }
    return place - 1;
}

/* Gives the last class its test's time, and any longer gap that nothing else explains. */
static void book(Stopwatch *stopwatch, int64_t now, int64_t usec)
{
    int64_t gap = now - stopwatch->explained_until - usec;
    usec += gap > stopwatch->slack_usec ? gap : 0;
    stopwatch->explained_until = MIN(stopwatch->explained_until + usec, now);
    stopwatch->booked_usec += usec;
    ClassTime *time = &g_array_index(stopwatch->classes, ClassTime, stopwatch->last_class);
    time->usec += usec;
    time->cpu_usec += stopwatch->cpu_usec;
    time->peak_bytes = MAX(time->peak_bytes, stopwatch->peak_bytes);
    time->grown_bytes += stopwatch->grown_bytes;
    stopwatch->cpu_usec = stopwatch->peak_bytes = stopwatch->grown_bytes = 0;
}

void stopwatch_add_usage(Stopwatch *stopwatch, int64_t cpu_usec, int64_t resident_bytes)
{
    stopwatch->cpu_usec += cpu_usec;
    stopwatch->grown_bytes += MAX(resident_bytes - stopwatch->held_bytes, 0);
    stopwatch->held_bytes = MAX(stopwatch->held_bytes, resident_bytes);
    stopwatch->peak_bytes = MAX(stopwatch->peak_bytes, resident_bytes);
}

void stopwatch_result(Stopwatch *stopwatch, int64_t now, const char *class_name,
                      int64_t duration_usec, bool counts)
{
    if (stopwatch->overhead_usec < 0)
        settle_overhead(stopwatch, MAX(now - stopwatch->began_at - duration_usec, 0));
    stopwatch->last_class = place_of(stopwatch, class_name);
    g_array_index(stopwatch->classes, ClassTime, stopwatch->last_class).tests += counts;
    book(stopwatch, now, duration_usec);
}

void stopwatch_end_request(Stopwatch *stopwatch, int64_t now)
{
    if (stopwatch->overhead_usec < 0)
        return;
    book(stopwatch, now, 0);
    stopwatch->wall_usec += now - stopwatch->began_at - stopwatch->overhead_usec;
}

int64_t stopwatch_read(Stopwatch *stopwatch, BatchFinished *batch)
{
    /* Tests that overlap report more time than has passed. */
    double scale = MIN((double)stopwatch->wall_usec / (double)MAX(stopwatch->booked_usec, 1), 1);
    int64_t total = 0;
    for (size_t i = 0; i < stopwatch->classes->len; i++) {
        ClassTime *time = &g_array_index(stopwatch->classes, ClassTime, i);
        time->usec = (int64_t)((double)time->usec * scale);
        time->tests = MAX(time->tests, 1); /* all its rows may be new in this host */
        total += time->usec;
    }
    stopwatch->booked_usec = total;
    batch->host_start_usec = stopwatch->host_start_usec;
    batch->request_usec = stopwatch->request_usec;
    batch->classes = (const ClassTime *)stopwatch->classes->data;
    batch->class_count = stopwatch->classes->len;
    return total;
}

void stopwatch_set_held(Stopwatch *stopwatch, int64_t resident_bytes)
{
    stopwatch->held_bytes = resident_bytes;
}

void stopwatch_keep_sampled(Stopwatch *stopwatch, BatchFinished *batch)
{
    ClassTime *times = (ClassTime *)stopwatch->classes->data;
    size_t kept = 0;
    for (size_t i = 0; i < batch->class_count; i++)
        if (times[i].peak_bytes > 0)
            times[kept++] = times[i];
    batch->class_count = kept;
}
