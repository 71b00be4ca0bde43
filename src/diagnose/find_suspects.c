#include "diagnose/find_suspects.h"

#include "base/collections.h"
#include "run/plan/plan.h"

/* Hosts report late, and what a test does to a server may outlast it. */
#define SLACK_USEC G_TIME_SPAN_SECOND

GPtrArray *find_selected_tests(const Plan *plan)
{
    GPtrArray *tests = g_ptr_array_new();
    for (size_t s = 0; s < plan->suites->len; s++) {
        const PlannedSuite *planned = plan_suite(plan, s);
        for (EACH(Test, test, planned->catalog->tests))
            if (g_hash_table_contains(planned->unit_of, test))
                g_ptr_array_add(tests, test);
    }
    return tests;
}

PlannedSuite *find_past_suite(const Plan *plan, const PastRun *past_run, const char *label)
{
    PlannedSuite *labelled = plan_suite_labelled(plan, label);
    const PastSuite *past = g_hash_table_lookup(past_run->suites, label);
    if (labelled != NULL || past == NULL)
        return labelled;
    PlannedSuite *found = NULL;
    for (EACH(PlannedSuite, planned, plan->suites))
        if (g_strcmp0(planned->history_key, past->history_key) == 0 &&
            (found == NULL || g_strcmp0(planned->suite->path, past->path) == 0))
            found = planned;
    return found;
}

void find_suspects_in_suite(Suspects *suspects, const Plan *plan, const Trials *trials,
                            const Target *target)
{
    g_autoptr(GPtrArray) tests = find_selected_tests(plan);
    for (EACH(Test, test, tests)) {
        if (g_ptr_array_find(target->tests, test, NULL) ||
            (test->is_explicit &&
             g_ptr_array_find(plan_suite_of(plan, test->suite)->explicit_skips, test, NULL)))
            continue;
        g_ptr_array_add(suspects->all, test);
        if (!trials_may_overlap(trials, test))
            g_hash_table_add(suspects->apart, test);
        int64_t usec;
        if (plan->recorder->history != NULL &&
            history_method_time(plan->recorder->history,
                                plan_suite_of(plan, test->suite)->history_key, test->class_name,
                                test->method, &usec))
            g_hash_table_insert(suspects->costs, test, GSIZE_TO_POINTER(MAX(usec, 1)));
    }
}

static void add_once(GPtrArray *list, const Test *test)
{
    if (list->len == 0 || list->pdata[list->len - 1] != test)
        g_ptr_array_add(list, (Test *)test);
}

static bool overlaps(const PastResult *a, const PastResult *b, int64_t slack)
{
    return a->began < b->ended + slack && b->began < a->ended + slack;
}

static void place(Suspects *suspects, const Test *test, const PastResult *past,
                  const PastResult *failure)
{
    if (past->lane != failure->lane) {
        if (overlaps(past, failure, SLACK_USEC))
            add_once(suspects->in_lanes, test);
        return;
    }
    if (past < failure)
        add_once(suspects->in_lane, test);
    if (past < failure && past->request == failure->request)
        add_once(suspects->in_request, test);
    if (failure->threads != 1 && past->request == failure->request &&
        overlaps(past, failure, SLACK_USEC))
        add_once(suspects->in_threads, test);
}

void find_suspects_in_failure(Suspects *suspects, const Plan *plan, const PastRun *past_run,
                              const PastResult *failure)
{
    suspects->message = failure->message;
    suspects->failure_usec = failure->ended - failure->began;
    g_autoptr(GHashTable) eligible = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < suspects->all->len; i++)
        g_hash_table_add(eligible, suspects->all->pdata[i]);
    for (EACH_AT(const PastResult, past, past_run->results)) {
        PlannedSuite *planned = find_past_suite(plan, past_run, past->test->suite);
        Test *test = planned != NULL ? (Test *)planned_find_past(planned, past->test) : NULL;
        if (past->round != failure->round || !g_hash_table_contains(eligible, test))
            continue;
        g_hash_table_insert(suspects->costs, test,
                            GSIZE_TO_POINTER(MAX(past->ended - past->began, 1)));
        if (past->lane > 0 && failure->lane > 0)
            place(suspects, test, past, failure);
    }
}
