#include "diagnose/scene.h"

#include "run/subject.h"

/* Hosts report late, and what a test does to a server may outlast it. */
#define SLACK_USEC G_TIME_SPAN_SECOND

GPtrArray *scene_selected(const Run *run)
{
    GPtrArray *tests = g_ptr_array_new();
    for (size_t s = 0; s < run->subjects->len; s++) {
        const Subject *subject = run->subjects->pdata[s];
        for (size_t i = 0; i < subject->catalog->tests->len; i++)
            if (g_hash_table_contains(subject->unit_of, subject->catalog->tests->pdata[i]))
                g_ptr_array_add(tests, subject->catalog->tests->pdata[i]);
    }
    return tests;
}

void scene_add_tests(Suspects *suspects, const Run *run, const Lab *lab, const Target *target)
{
    g_autoptr(GPtrArray) tests = scene_selected(run);
    for (size_t i = 0; i < tests->len; i++) {
        Test *test = tests->pdata[i];
        if (g_ptr_array_find(target->tests, test, NULL))
            continue;
        g_ptr_array_add(suspects->all, test);
        if (!lab_may_overlap(lab, test))
            g_hash_table_add(suspects->apart, test);
        int64_t usec;
        if (run->history != NULL &&
            history_method_time(run->history, subject_of(run, test->suite)->history_key,
                                test->class_name, test->method, &usec))
            g_hash_table_insert(suspects->costs, test, GSIZE_TO_POINTER(MAX(usec, 1)));
    }
}

static void add_once(GPtrArray *list, const Test *test)
{
    if (list->len == 0 || list->pdata[list->len - 1] != test)
        g_ptr_array_add(list, (Test *)test);
}

static bool overlaps(const Deed *a, const Deed *b, int64_t slack)
{
    return a->began < b->ended + slack && b->began < a->ended + slack;
}

static void place(Suspects *suspects, const Test *test, const Deed *deed, const Deed *failure)
{
    if (deed->lane != failure->lane) {
        if (overlaps(deed, failure, SLACK_USEC))
            add_once(suspects->in_lanes, test);
        return;
    }
    if (deed < failure)
        add_once(suspects->in_lane, test);
    if (deed < failure && deed->request == failure->request)
        add_once(suspects->in_request, test);
    if (failure->threads != 1 && deed->request == failure->request &&
        overlaps(deed, failure, SLACK_USEC))
        add_once(suspects->in_threads, test);
}

void scene_add_failure(Suspects *suspects, const Run *run, const Record *record,
                       const Deed *failure)
{
    suspects->message = failure->message;
    suspects->failure_usec = failure->ended - failure->began;
    g_autoptr(GHashTable) eligible = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < suspects->all->len; i++)
        g_hash_table_add(eligible, suspects->all->pdata[i]);
    for (size_t i = 0; i < record->deeds->len; i++) {
        const Deed *deed = &g_array_index(record->deeds, Deed, i);
        Subject *subject = subject_labelled(run, deed->test->suite);
        Test *test = subject != NULL ? (Test *)subject_find_past(subject, deed->test) : NULL;
        if (deed->round != failure->round || !g_hash_table_contains(eligible, test))
            continue;
        g_hash_table_insert(suspects->costs, test,
                            GSIZE_TO_POINTER(MAX(deed->ended - deed->began, 1)));
        if (deed->lane > 0 && failure->lane > 0)
            place(suspects, test, deed, failure);
    }
}
