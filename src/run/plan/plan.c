#include "run/plan/plan.h"

#include "base/collections.h"

Plan plan_make(Recorder *recorder, const Build *build, const Rerun *rerun)
{
    const RunInfo *info = recorder->info;
    int jobs = info->settings->jobs != JOBS_AUTO ? info->settings->jobs : info->cores;
    return (Plan){info,
                  recorder,
                  build,
                  rerun,
                  g_ptr_array_new_with_free_func((GDestroyNotify)planned_free),
                  .width = info->request->replay != NULL ? info->request->replay->lane : jobs};
}

void plan_clear(Plan *plan)
{
    g_ptr_array_unref(plan->suites);
    g_clear_pointer(&plan->files, file_cache_free);
    g_clear_pointer(&plan->always_run, filter_free);
}

bool plan_load(Plan *plan, Build *build, GError **error)
{
    return suites_load(build, plan->suites, error);
}

void plan_fit(Plan *plan, Isolation isolation)
{
    const RunInfo *info = plan->info;
    const Settings *settings = info->settings;
    plan->isolation = isolation;
    /* A fixed order gives each unit its lane, and lanes that share ports get one a core. */
    plan->is_auto =
        settings->jobs == JOBS_AUTO && !isolation.shares_network && !isolation.keeps_suites_whole &&
        (info->mode == MODE_LOCAL || info->mode == MODE_QUEUE) && info->purpose != PURPOSE_PLAN;
    plan->split = (Split)settings->split;
    /* A queue divides as every machine does, so a worker has one lane instead. */
    if (isolation.keeps_suites_whole && info->mode == MODE_QUEUE)
        plan->width = 1;
    else if (isolation.keeps_suites_whole)
        plan->split = SPLIT_ASSEMBLY;
    else if (plan->is_auto)
        plan->width = MIN(info->cores * LANES_PER_CORE, MAX_JOBS);
    for (EACH(PlannedSuite, planned, plan->suites)) {
        Catalog *catalog = planned->catalog;
        catalog->threads = settings->threads > 0          ? settings->threads
                           : isolation.keeps_suites_whole ? THREADS_UNTOUCHED
                           : settings->jobs == 1          ? 1
                                                          : catalog->rules->own_threads;
    }
}

void plan_narrow(Plan *plan, int width)
{
    plan->width = MIN(plan->width, width);
}

PlannedSuite *plan_suite_of(const Plan *plan, const Suite *suite)
{
    for (EACH(PlannedSuite, planned, plan->suites))
        if (planned->suite == suite)
            return planned;
    return NULL;
}

PlannedSuite *plan_suite_labelled(const Plan *plan, const char *label)
{
    for (EACH(PlannedSuite, planned, plan->suites))
        if (g_str_equal(planned->suite->label, label))
            return planned;
    return NULL;
}

const Unit *plan_unit_of(const Plan *plan, const Test *test)
{
    return g_hash_table_lookup(plan_suite_of(plan, test->suite)->unit_of, test);
}

/* Such as xUnit's --filter-class, which its host applies before it lists the tests. */
static bool has_own_filter(const PlannedSuite *planned)
{
    g_auto(GStrv) names = given_option_names(planned->catalog->given);
    for (char **name = names; *name != NULL; name++)
        if (g_str_has_prefix(*name, "filter-"))
            return true;
    return false;
}

bool plan_knows_all_tests(const Plan *plan, const PlannedSuite *planned)
{
    /* A filter may have spared it its discovery. */
    return planned->units != NULL && !has_own_filter(planned) &&
           planned->discovery_errors->len == 0 &&
           (planned->catalog->tests->len > 0 || plan->info->settings->filter == NULL);
}

bool plan_allows_no_tests(const Plan *plan)
{
    for (EACH(PlannedSuite, planned, plan->suites))
        if (!planned_gates(planned)->may_be_empty)
            return false;
    return true;
}

bool plan_repeats_some(const Plan *plan)
{
    return plan->rerun != NULL || plan->info->request->replay != NULL;
}

int plan_minimum(const Plan *plan, const PlannedSuite *planned)
{
    const SuiteGates *own = planned_gates(planned);
    return plan_repeats_some(plan) ? 0 : MAX(own->minimum_tests, own->unrun_source != NULL);
}
