#include "run/work/wait_limit.h"

#include "base/collections.h"
#include "base/text.h"

#define USUAL_LIMIT_USEC (10 * G_TIME_SPAN_MINUTE)

int64_t wait_limit_of(const Config *config, int64_t suite_limit)
{
    if (config->settings.wait_timeout_usec != TIMEOUT_AUTO)
        return config->settings.wait_timeout_usec;
    int64_t longest = settings_timeout(&config->settings, 0);
    for (size_t i = 0; longest > 0 && i < config->timeouts->len; i++) {
        int64_t limit = ((Rule *)config->timeouts->pdata[i])->usec;
        longest = limit == 0 ? 0 : MAX(longest, limit);
    }
    return longest == 0 ? 0 : MAX(USUAL_LIMIT_USEC, MAX(longest, suite_limit) + G_TIME_SPAN_MINUTE);
}

static char *what_is_awaited(const Config *config, const Scheduler *scheduler)
{
    const GPtrArray *resources = config->resources;
    uint64_t awaited = scheduler_awaited(scheduler);
    for (unsigned i = 0; i < resources->len; i++)
        if ((awaited & needs_bit(i)) != 0)
            return g_strdup_printf("[resource %s]", ((Rule *)resources->pdata[i])->name);
    return g_strdup((awaited & ~needs_bit(RESOURCE_DISPLAYS)) != 0 ? "the machine's network"
                                                                   : "a lane");
}

void wait_limit_check(const SlotPool *pool, const Scheduler *scheduler, int64_t stalled_usec)
{
    const Plan *plan = pool->plan;
    int64_t suite_limit = 0;
    for (EACH(PlannedSuite, planned, plan->suites))
        suite_limit = MAX(suite_limit, settings_timeout(plan->info->settings,
                                                        planned_gates(planned)->hang_limit_usec));
    int64_t limit = wait_limit_of(plan->info->config, suite_limit);
    size_t units = scheduler_waiting(scheduler, NULL);
    if (limit == 0 || units == 0 || stalled_usec < limit)
        return;
    g_autofree char *awaited = what_is_awaited(plan->info->config, scheduler);
    g_autofree char *time = text_duration(limit);
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, "%zu unit%s waited for %s, and no test ended in %s (--wait-timeout)",
                    units, text_plural((int64_t)units), awaited, time);
    for (EACH(const Slot, slot, pool->slots))
        if (slot->is_busy)
            g_string_append_printf(text, "; lane %d had %s", slot->number, slot->work.unit_name);
    g_autoptr(GError) error = NULL;
    fail(&error, EXIT_SETUP, "%s", text->str);
    stop_fail(plan->recorder->stop, error);
}
