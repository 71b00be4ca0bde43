#include "run/core/batch_spec.h"

#include <string.h>

/* For a row that discovery did not find: that of its method, or else of its class. */
static const Unit *likely_unit(const BatchSpec *spec, const Test *test)
{
    const GPtrArray *members = g_hash_table_lookup(spec->by_class, test->class_name);
    const Unit *of_class = NULL;
    for (size_t i = 0; members != NULL && i < members->len; i++) {
        const Test *member = members->pdata[i];
        const Unit *unit = g_hash_table_lookup(spec->unit_of, member);
        if (unit != NULL && strcmp(member->method, test->method) == 0)
            return unit;
        of_class = unit != NULL ? unit : of_class;
    }
    return of_class;
}

void spec_report_result(const BatchSpec *spec, const HostResult *result)
{
    const Test *test = result->test;
    const Unit *unit = g_hash_table_lookup(spec->unit_of, test);
    bool is_known = unit != NULL || g_hash_table_lookup(spec->by_id, test->id) == test;
    if (is_known && result->outcome == OUTCOME_FAILED)
        progress_note_failed(spec->progress, test);
    /* A test that the run has not selected belongs to no unit. */
    bool is_dependency = g_hash_table_contains(spec->progress->reported_dependencies, test);
    spec->listener->finished(result, unit != NULL || is_dependency ? unit : likely_unit(spec, test),
                             spec->data);
}

void spec_give_up(const BatchSpec *spec, const GPtrArray *tests, const char *reason)
{
    for (size_t i = 0; i < tests->len; i++)
        spec->listener->left_out(tests->pdata[i], OUTCOME_NOT_RUN, reason, spec->data);
}
