#include "run/plan/estimates.h"

#include "base/collections.h"

/* A whole class is known by its own time, which includes its fixtures; a part, by its methods'. */
static bool estimate_class(History *history, const PlannedSuite *planned, const GPtrArray *tests,
                           int64_t *out_usec)
{
    const char *key = planned->history_key, *name = ((Test *)tests->pdata[0])->class_name;
    const GPtrArray *members = g_hash_table_lookup(planned->catalog->by_class, name);
    const ClassPast *past = history_class(history, key, name);
    bool known = past != NULL && past->usec_per_test != UNKNOWN_USEC;
    int64_t per_test = known ? past->usec_per_test : 0, by_methods = 0;
    bool methods_known = !known || tests->len < members->len;
    g_autoptr(GHashTable) methods = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; methods_known && i < tests->len; i++) {
        char *method = ((Test *)tests->pdata[i])->method;
        int64_t usec = 0;
        if (g_hash_table_add(methods, method))
            methods_known = history_method_time(history, key, name, method, &usec);
        by_methods += usec;
    }
    *out_usec = methods_known ? by_methods : per_test * tests->len;
    return known || methods_known;
}

static void estimate_unit(History *history, const PlannedSuite *planned, Unit *unit)
{
    g_autoptr(GHashTable) classes =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_ptr_array_unref);
    for (EACH(Test, test, unit->tests)) {
        GPtrArray *tests = g_hash_table_lookup(classes, test->class_name);
        if (tests == NULL)
            g_hash_table_insert(classes, test->class_name, tests = g_ptr_array_new());
        g_ptr_array_add(tests, test);
    }
    int64_t known_usec = 0, known_tests = 0, cpu_usec = 0, sampled_usec = 0, usec;
    TABLE_FOREACH_VALUE(classes, value) {
        GPtrArray *tests = value;
        if (!estimate_class(history, planned, tests, &usec))
            continue;
        known_usec += usec;
        known_tests += tests->len;
        const ClassPast *past =
            history_class(history, planned->history_key, test_usage_key(tests->pdata[0]));
        if (past == NULL)
            continue;
        unit->failed_last |= past->failed_last;
        unit->demand.peak_bytes = MAX(unit->demand.peak_bytes, past->demand.peak_bytes);
        unit->demand.grown_bytes += past->demand.grown_bytes;
        cpu_usec += usec * past->demand.cpu_percent;
        sampled_usec += past->demand.cpu_percent > 0 ? usec : 0;
    }
    unit->demand.cpu_percent =
        sampled_usec * 2 > known_usec ? (int)(cpu_usec / MAX(sampled_usec, 1)) : 0;
    unit->expected_usec =
        known_tests == 0 ? UNKNOWN_USEC : known_usec * unit->tests->len / known_tests;
}

Costs *estimates_costs(const Plan *plan, const PlannedSuite *planned)
{
    Costs *costs = costs_new(plan->info->request->durations);
    TABLE_FOREACH_VALUE(planned->catalog->by_class, members)
        costs_add_class(costs, members);
    return costs;
}

void estimates_assign(const Plan *plan, const PlannedSuite *planned)
{
    g_autoptr(Costs) costs = estimates_costs(plan, planned);
    if (plan->recorder->history != NULL)
        history_follow_renames(plan->recorder->history, planned->history_key,
                               planned->catalog->by_class);
    for (EACH(Unit, unit, planned_scheduled(planned))) {
        int64_t known = 0, from_file = costs_of_unit(costs, unit, &known);
        unit->expected_usec = UNKNOWN_USEC;
        unit->demand = (Demand){0};
        if (plan->recorder->history != NULL)
            estimate_unit(plan->recorder->history, planned, unit);
        if (unit->expected_usec == UNKNOWN_USEC && known > 0)
            unit->expected_usec = from_file;
    }
}

void estimates_keep_memory_only(const PlannedSuite *planned)
{
    for (EACH(Unit, unit, planned->units)) {
        unit->expected_usec = UNKNOWN_USEC;
        unit->demand.cpu_percent = 0;
    }
}
