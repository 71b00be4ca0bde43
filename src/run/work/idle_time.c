#include "run/work/idle_time.h"

#include "base/text.h"
#include "run/plan/needs.h"

/* Less than either is not worth a line. */
#define LEAST_USEC (2 * G_TIME_SPAN_SECOND)
#define LEAST_PARTS 5

void idle_time_add(IdleTime *idle, const Scheduler *scheduler, const Admission *admission,
                   int64_t usec)
{
    idle->usec += usec;
    if (scheduler_waiting(scheduler, NULL) == 0 || !admission_has_idle_cpu(admission))
        return;
    Limit limit = admission_limit(admission);
    uint64_t awaited = limit == LIMIT_NONE ? scheduler_awaited(scheduler) : 0;
    if (limit == LIMIT_NONE && awaited == 0 && scheduler_awaits_markers(scheduler))
        limit = LIMIT_MARKERS;
    idle->by_limit[limit] += usec;
    for (unsigned i = 0; awaited >> i != 0; i++)
        idle->by_resource[i] += (awaited & needs_bit(i)) != 0 ? usec : 0;
}

static bool has_markers(const Plan *plan)
{
    return plan->suites->len > 0 && plan_suite(plan, 0)->markers_hold;
}

/* NULL where another notice gives the cause, as for what tests share. */
static char *describe(Limit limit, const Plan *plan, int64_t memory_bytes)
{
    g_autofree char *memory = text_size(memory_bytes);
    if (limit == LIMIT_MEMORY)
        return g_strdup_printf("memory was short, with a budget of %s (--memory)", memory);
    if (limit == LIMIT_OTHER_PROGRAMS)
        return g_strdup("other programs used over half of the CPU, which leaves one lane per core");
    if (limit == LIMIT_MARKERS && has_markers(plan))
        return g_strdup("tests that are marked as not in parallel ran");
    if (limit != LIMIT_LANES)
        return NULL;
    if (plan->info->settings->jobs != JOBS_AUTO)
        return g_strdup_printf("-j %d allows no more lanes", plan->width);
    return g_strdup_printf("this run may have %d %s; -j N allows more", plan->width,
                           plan->is_auto ? "threads in all its lanes" : "lanes");
}

static void report(const IdleTime *idle, const Plan *plan, int64_t usec, const char *cause)
{
    g_autofree char *time = text_duration(usec);
    if (cause != NULL && usec >= MAX(LEAST_USEC, idle->usec / LEAST_PARTS))
        recorder_notice(plan->recorder, NOTICE_ADVICE, "width-held",
                        "Tests waited for %s while CPU was idle, because %s.", time, cause);
}

void idle_time_report(const IdleTime *idle, const Plan *plan, int64_t memory_bytes)
{
    for (Limit limit = 0; limit < LIMIT_COUNT; limit++) {
        g_autofree char *cause = describe(limit, plan, memory_bytes);
        report(idle, plan, idle->by_limit[limit], cause);
    }
    for (unsigned i = 0; i < RESOURCE_COUNT; i++) {
        g_autofree char *cause =
            idle->by_resource[i] > 0 ? needs_describe_limit(plan->info, i) : NULL;
        report(idle, plan, idle->by_resource[i], cause);
    }
}
