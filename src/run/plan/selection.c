#include "run/plan/selection.h"

#include "base/collections.h"
#include "base/text.h"
#include "drivers/coverage/output_copy.h"
#include "drivers/frameworks/framework.h"
#include "run/plan/affected.h"
#include "run/plan/needs.h"
#include "run/plan/polluters.h"
#include "run/plan/shard.h"
#include "schedule/units.h"

#include <string.h>

static bool check_matched(const Plan *plan, const GPtrArray *all_tests, GError **error)
{
    /* The user's filters are the same in every selector. */
    const PlannedSuite *first = plan_suite(plan, 0);
    g_autofree char *unmatched =
        all_tests->len == 0 ? NULL : selector_unmatched(first->selector, all_tests);
    if (unmatched == NULL)
        return true;
    if (!plan->info->settings->allow_unmatched && !plan_allows_no_tests(plan))
        return fail(error, EXIT_USAGE, "%s\nCorrect the filter, or pass --allow-unmatched.",
                    unmatched);
    recorder_warn(plan->recorder, "filter-unmatched", "%s", unmatched);
    return true;
}

static GHashTable *replayed_tests(const Replay *replay, PlannedSuite *planned, size_t *gone)
{
    GHashTable *chosen = g_hash_table_new(NULL, NULL);
    for (EACH(const ReplayRequest, request, replay->requests)) {
        for (size_t k = 0;
             g_str_equal(request->suite, planned->suite->label) && k < request->tests->len; k++) {
            const Test *test = planned_find_past(planned, request->tests->pdata[k]);
            *gone += test == NULL;
            const GPtrArray *alike =
                catalog_namesakes(planned->catalog, test != NULL ? test->name : "");
            for (size_t n = 0; n < alike->len; n++)
                g_hash_table_add(chosen, alike->pdata[n]);
        }
    }
    return chosen;
}

static void make_units(const Plan *plan, PlannedSuite *planned, const GPtrArray *tests, Split split)
{
    split = planned->catalog->rules->whole_source != NULL ? SPLIT_ASSEMBLY : split;
    bool keeps_order =
        planned->catalog->rules->has_fixed_order && plan->info->settings->shuffle == 0;
    g_clear_pointer(&planned->units, g_ptr_array_unref);
    g_hash_table_remove_all(planned->unit_of);
    planned->units = units_split(tests, planned->catalog->rules, split, planned->markers_hold);
    if (split != SPLIT_ASSEMBLY)
        needs_split_units(plan, planned, planned->units);
    for (size_t u = 0; u < planned->units->len; u++) {
        Unit *unit = planned->units->pdata[u];
        unit->position = keeps_order ? (int64_t)u + 1 : 0;
        for (size_t i = 0; i < unit->tests->len; i++)
            g_hash_table_insert(planned->unit_of, unit->tests->pdata[i], unit);
    }
}

static Split split_of(const Plan *plan, const PlannedSuite *planned)
{
    return output_copy_is_used(planned->catalog) ? SPLIT_ASSEMBLY : plan->split;
}

static void split_suite(const Plan *plan, PlannedSuite *planned, size_t *gone)
{
    const Catalog *catalog = planned->catalog;
    g_autoptr(GHashTable) failed =
        plan->rerun == NULL
            ? NULL
            : rerun_select(plan->rerun, planned->history_key, planned->suite->path, catalog->tests,
                           catalog->tests->len > 0 ? gone : &(size_t){0});
    if (plan->info->request->replay != NULL)
        failed = replayed_tests(plan->info->request->replay, planned, gone);
    g_autoptr(GPtrArray) selected = g_ptr_array_new();
    for (EACH(Test, test, catalog->tests)) {
        Pick pick = selector_pick(planned->selector, test);
        if (failed != NULL && pick != PICK_NO)
            pick = g_hash_table_contains(failed, test) ? PICK_YES : PICK_NO;
        /* `lanes why` may name an explicit test without a filter. */
        if (pick == PICK_YES ||
            (pick == PICK_EXPLICIT_UNNAMED && plan->info->purpose == PURPOSE_WHY))
            g_ptr_array_add(selected, test);
        if (pick == PICK_EXPLICIT_UNNAMED)
            g_ptr_array_add(planned->explicit_skips, test);
    }
    planned->markers_hold =
        !plan->isolation.keeps_suites_whole &&
        (plan->isolation.shares_network || plan->info->settings->serial == SERIAL_RUN);
    /* Shards are on machines of their own, so they can divide what this one keeps whole. */
    make_units(plan, planned, selected,
               run_is_part(plan->info) || plan->info->purpose == PURPOSE_PLAN
                   ? (Split)plan->info->settings->split
                   : split_of(plan, planned));
    if (planned->is_quick)
        planned->whole = units_split(selected, catalog->rules, SPLIT_ASSEMBLY, false);
}

static void keep_own_shard(const Plan *plan)
{
    g_autoptr(GHashTable) own_units = shard_take(plan);
    for (EACH(PlannedSuite, planned, plan->suites)) {
        g_autoptr(GPtrArray) own = g_ptr_array_new();
        for (EACH(Test, test, planned->catalog->tests)) {
            const Unit *unit = g_hash_table_lookup(planned->unit_of, test);
            if (g_hash_table_contains(own_units, unit))
                g_ptr_array_add(own, test);
            else if (unit != NULL)
                g_hash_table_add(planned->other_shards, test);
        }
        /* The first shard reports them. */
        if (plan->info->request->shard.index > 1 && planned->catalog->framework->reports_explicit)
            g_ptr_array_set_size(planned->explicit_skips, 0);
        make_units(plan, planned, own, split_of(plan, planned));
    }
}

static void review_quarantines(const Plan *plan)
{
    const GPtrArray *rules = plan->info->config->quarantines;
    needs_mention_idle(plan, "quarantine", rules);
    for (EACH(const Rule, rule, rules))
        if (run_is_past_expiry(plan->info, rule))
            recorder_warn(plan->recorder, "quarantine-expired",
                          "[quarantine%s%s] expired on %s, so its tests count again: %s",
                          rule->name[0] != '\0' ? " " : "", rule->name, rule->expires,
                          rule->reason);
}

bool plan_select(Plan *plan, GError **error)
{
    g_autoptr(GPtrArray) all_tests = g_ptr_array_new();
    for (EACH(PlannedSuite, planned, plan->suites))
        g_ptr_array_extend(all_tests, planned->catalog->tests, NULL, NULL);
    size_t selected = 0, explicit = 0, gone = 0;
    for (EACH(PlannedSuite, planned, plan->suites)) {
        selector_survey(planned->selector, all_tests);
        split_suite(plan, planned, &gone);
        selected += g_hash_table_size(planned->unit_of);
        explicit += planned->explicit_skips->len;
    }
    if (!check_matched(plan, all_tests, error))
        return false;
    if (gone > 0)
        recorder_warn(plan->recorder, "failed-gone",
                      "%s leaves out %zu test%s that discovery no longer finds",
                      plan->rerun != NULL ? "--failed" : "the replay", gone,
                      text_plural((int64_t)gone));
    if (selected > 0)
        review_quarantines(plan);
    bool goes_on = selected > 0 || (plan->rerun == NULL && plan_allows_no_tests(plan));
    if (goes_on && plan->info->request->shard.count > 0)
        keep_own_shard(plan);
    polluters_mark(plan);
    affected_select(plan);
    if (goes_on)
        return needs_assign(plan, error);
    if (all_tests->len == 0)
        return fail(error, EXIT_NO_TESTS, "no test was found");
    return fail(
        error, EXIT_NO_TESTS, "no test is selected, of the %u that were found%s", all_tests->len,
        plan->rerun != NULL
            ? ". --failed takes only those that have failed or not run, and none is among these"
        : explicit > 0 ? ". Explicit tests run only when a filter names them"
                       : "");
}
