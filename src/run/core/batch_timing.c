#include "run/core/batch_timing.h"

#include "base/collections.h"

/* With one sample, a longer wait for the first test is taken for its class's set-up. */
#define LIKELY_OVERHEAD_USEC 1500000
#define MOST_WARM_UP_USEC (5 * G_TIME_SPAN_SECOND)
#define LEAST_OTHER_TESTS 2

struct BatchTiming {
    Overheads *overheads;
    GArray *classes;    /* of ClassTime */
    GHashTable *places; /* class name -> its index, plus 1 */
    int64_t host_start_usec, request_usec;
    int64_t reported_usec, wall_usec; /* of the classes: what they report, and what they took */

    /* The current request. */
    int64_t began_at, host_usec, slack_usec;
    int64_t overhead_usec; /* negative until its first result */
    int64_t explained_until;
    size_t last_class;
    struct {
        size_t class;
        int64_t usec, cpu_usec;
        int64_t others_usec; /* the longest of the other tests in its class */
        int others;
    } first;                      /* test */
    int64_t cpu_usec, peak_bytes; /* since the last result */
    int64_t held_bytes;           /* the most that the lane has held in this batch, or before it */
    int64_t grown_bytes;
};

BatchTiming *timing_new(Overheads *overheads)
{
    return NEW(BatchTiming, overheads, g_array_new(false, false, sizeof(ClassTime)),
               table_by_text(NULL));
}

void timing_free(BatchTiming *timing)
{
    g_array_unref(timing->classes);
    g_hash_table_unref(timing->places);
    g_free(timing);
}

void timing_begin_request(BatchTiming *timing, int64_t now, int64_t host_usec, int64_t slack_usec)
{
    timing->began_at = now;
    timing->host_usec = host_usec;
    timing->slack_usec = slack_usec;
    timing->overhead_usec = -1;
}

static void settle_overhead(BatchTiming *timing, int64_t lead_usec)
{
    bool cold = timing->host_usec >= 0;
    __auto_type least = cold ? &timing->overheads->cold : &timing->overheads->warm;
    least->usec = least->samples++ == 0 ? lead_usec : MIN(least->usec, lead_usec);
    /* Hosts that start side by side slow each other down, which is no class's fault. */
    int64_t usual = least->samples == 1 ? LIKELY_OVERHEAD_USEC
                                        : MAX(least->usec * 2, cold ? LIKELY_OVERHEAD_USEC : 0);
    timing->overhead_usec = MIN(lead_usec, usual);
    timing->explained_until = timing->began_at + timing->overhead_usec;
    if (cold)
        timing->host_start_usec = timing->host_usec + timing->overhead_usec;
    else
        timing->request_usec = MAX(timing->overhead_usec, 1);
}

static size_t place_of(BatchTiming *timing, const char *class_name)
{
    size_t place = GPOINTER_TO_SIZE(g_hash_table_lookup(timing->places, class_name));
    if (place == 0) {
        ClassTime time = {g_strdup(class_name)};
        g_array_append_val(timing->classes, time);
        place = timing->classes->len;
        g_hash_table_insert(timing->places, (char *)time.class_name, GSIZE_TO_POINTER(place));
    }
    return place - 1;
}

/* Gives the last class its test's time, and any longer gap that nothing else explains. */
static void add_to_class(BatchTiming *timing, int64_t now, int64_t usec)
{
    int64_t gap = now - timing->explained_until - usec;
    usec += gap > timing->slack_usec ? gap : 0;
    timing->explained_until = MIN(timing->explained_until + usec, now);
    timing->reported_usec += usec;
    ClassTime *time = &g_array_index(timing->classes, ClassTime, timing->last_class);
    time->usec += usec;
    time->cpu_usec += timing->cpu_usec;
    time->peak_bytes = MAX(time->peak_bytes, timing->peak_bytes);
    time->grown_bytes += timing->grown_bytes;
    timing->cpu_usec = timing->peak_bytes = timing->grown_bytes = 0;
}

void timing_pause(BatchTiming *timing, int64_t usec)
{
    timing->began_at += usec;
    timing->explained_until += usec;
}

void timing_add_usage(BatchTiming *timing, int64_t cpu_usec, int64_t resident_bytes)
{
    timing->cpu_usec += cpu_usec;
    timing->grown_bytes += MAX(resident_bytes - timing->held_bytes, 0);
    timing->held_bytes = MAX(timing->held_bytes, resident_bytes);
    timing->peak_bytes = MAX(timing->peak_bytes, resident_bytes);
}

void timing_result(BatchTiming *timing, int64_t now, const char *class_name, int64_t duration_usec,
                   bool counts)
{
    timing->last_class = place_of(timing, class_name);
    if (timing->overhead_usec < 0) {
        settle_overhead(timing, MAX(now - timing->began_at - duration_usec, 0));
        timing->first =
            (__typeof__(timing->first)){timing->last_class, duration_usec, timing->cpu_usec};
    } else if (timing->last_class == timing->first.class) {
        timing->first.others_usec = MAX(timing->first.others_usec, duration_usec);
        timing->first.others++;
    }
    g_array_index(timing->classes, ClassTime, timing->last_class).tests += counts;
    add_to_class(timing, now, duration_usec);
}

/* The first test of a new host compiles what the others then use, such as a database's client. */
static void move_warm_up_to_host(BatchTiming *timing)
{
    int64_t usec = MIN(timing->first.usec - timing->first.others_usec, timing->first.cpu_usec);
    if (timing->host_usec < 0 || timing->first.others < LEAST_OTHER_TESTS || usec <= 0)
        return;
    usec = MIN(usec, MOST_WARM_UP_USEC);
    ClassTime *time = &g_array_index(timing->classes, ClassTime, timing->first.class);
    time->usec -= usec;
    time->cpu_usec -= usec;
    timing->reported_usec -= usec;
    timing->wall_usec -= usec;
    timing->host_start_usec += usec;
}

void timing_end_request(BatchTiming *timing, int64_t now)
{
    if (timing->overhead_usec < 0)
        return;
    add_to_class(timing, now, 0);
    timing->wall_usec += now - timing->began_at - timing->overhead_usec;
    move_warm_up_to_host(timing);
}

int64_t timing_read(BatchTiming *timing, BatchFinished *batch)
{
    /* Tests that overlap report more time than has passed. */
    double scale = MIN((double)timing->wall_usec / (double)MAX(timing->reported_usec, 1), 1);
    int64_t total = 0;
    for (EACH_AT(ClassTime, time, timing->classes)) {
        time->usec = (int64_t)((double)time->usec * scale);
        time->tests = MAX(time->tests, 1); /* all its rows may be new in this host */
        total += time->usec;
    }
    timing->reported_usec = total;
    batch->host_start_usec = timing->host_start_usec;
    batch->request_usec = timing->request_usec;
    batch->classes = (const ClassTime *)timing->classes->data;
    batch->class_count = timing->classes->len;
    return total;
}

void timing_set_held(BatchTiming *timing, int64_t resident_bytes)
{
    timing->held_bytes = resident_bytes;
}

void timing_keep_sampled(BatchTiming *timing, BatchFinished *batch)
{
    ClassTime *times = (ClassTime *)timing->classes->data;
    size_t kept = 0;
    for (size_t i = 0; i < batch->class_count; i++)
        if (times[i].peak_bytes > 0)
            times[kept++] = times[i];
    batch->class_count = kept;
}
