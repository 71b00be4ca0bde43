#include "run/plan/quick_suite.h"

#include "base/collections.h"
#include "drivers/frameworks/framework.h"
#include "run/plan/needs.h"
#include "run/plan/polluters.h"

/* A class's time includes what its host spends on each test besides running it. That is at most
 * this much, and at most this many times what discovery spends once the adapter is loaded. */
#define MOST_OVERHEAD_USEC INT64_C(4000)
#define OVERHEAD_PER_DISCOVERY 10
#define LOADING_USEC 500000
/* The overhead alone keeps this many cores busy, so only further ones could share it. */
#define HOST_CORES 2

bool quick_suite_is_allowed(const Plan *plan, const PlannedSuite *planned)
{
    const Config *config = plan->info->config;
    const Settings *settings = plan->info->settings;
    bool has_other_rules = needs_may_apply(plan, planned) || config->networks->len > 0 ||
                           settings->serial == SERIAL_RUN || settings->split != SPLIT_COLLECTION;
    /* After a crash only listed tests are run, so a crash must be sure to fail the run. */
    bool may_excuse =
        config->quarantines->len > 0 || settings->recheck || run_has_rounds(plan->info);
    return plan->recorder->history != NULL && plan->is_auto && !run_is_part(plan->info) &&
           plan->rerun == NULL && !run_finds_affected(plan->info) &&
           selector_is_blank(planned->selector) && !has_other_rules &&
           !planned->catalog->rules->may_drop_tests && !may_excuse &&
           !polluters_are_in(plan, planned);
}

bool quick_suite_pays(const Plan *plan, const PlannedSuite *planned, const CachedDiscovery *cached)
{
    int64_t usec = 0, host_usec = 0, request_usec = 0;
    const ClassPast *past = NULL;
    const char *class_name = NULL;
    for (EACH(const Test, test, cached->tests)) {
        if (test->is_explicit && planned->catalog->framework->abandons_explicit)
            return false;
        if (test->is_explicit)
            continue;
        if (g_strcmp0(class_name, test->class_name) != 0)
            past = history_class(plan->recorder->history, planned->history_key,
                                 class_name = test->class_name);
        if (past == NULL || past->usec_per_test == UNKNOWN_USEC || past->failed_last)
            return false;
        usec += past->usec_per_test;
    }
    history_suite_costs(plan->recorder->history, planned->history_key, &host_usec, &request_usec);
    int64_t overhead = MIN(MOST_OVERHEAD_USEC * cached->tests->len,
                           OVERHEAD_PER_DISCOVERY * MAX(cached->discovery_usec - LOADING_USEC, 0));
    usec -= MIN(overhead, usec) * MIN(HOST_CORES, plan->info->cores) / plan->info->cores;
    return past != NULL && usec <= cached->discovery_usec + host_usec;
}
