#include "run/waiting.h"

#include "base/text.h"
#include "run/gates.h"
#include "run/station.h"

#define USUAL_LIMIT_USEC (10 * G_TIME_SPAN_MINUTE)

int64_t waiting_limit(const Config *config, int64_t suite_limit)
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

static char *what_is_awaited(const Run *run)
{
    const GPtrArray *resources = run->request->config->resources;
    uint64_t awaited = scheduler_awaited(run->scheduler);
    for (unsigned i = 0; i < resources->len; i++)
        if ((awaited & needs_bit(i)) != 0)
            return g_strdup_printf("[resource %s]", ((Rule *)resources->pdata[i])->name);
    return g_strdup((awaited & ~needs_bit(RESOURCE_DISPLAYS)) != 0 ? "the machine's network"
                                                                   : "a lane");
}

void waiting_check(Run *run)
{
    int64_t suite_limit = 0;
    for (size_t i = 0; i < run->subjects->len; i++)
        suite_limit = MAX(suite_limit, gates_test_limit(run, run->subjects->pdata[i], NULL));
    int64_t limit = waiting_limit(run->request->config, suite_limit);
    size_t units = scheduler_waiting(run->scheduler, NULL);
    if (limit == 0 || units == 0 || run_now(run) - run->last_progress < limit)
        return;
    g_autofree char *awaited = what_is_awaited(run);
    g_autofree char *time = text_duration(limit);
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, "%zu unit%s waited for %s, and no test ended in %s (--wait-timeout)",
                    units, text_plural((int64_t)units), awaited, time);
    for (size_t i = 0; i < run->stations->len; i++) {
        const Station *station = run->stations->pdata[i];
        if (station->lease != NULL)
            g_string_append_printf(text, "; lane %d had %s", station->number, station->unit_name);
    }
    g_autoptr(GError) error = NULL;
    fail(&error, EXIT_SETUP, "%s", text->str);
    run_fail(run, error);
}
