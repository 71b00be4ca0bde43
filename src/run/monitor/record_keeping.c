#include "run/monitor/record_keeping.h"

#include "affected/decision.h"
#include "base/collections.h"
#include "base/secrets.h"
#include "run/plan/discovery_cache.h"

Execution *execution_new(void)
{
    return NEW(Execution, .traces = g_ptr_array_new(), g_hash_table_new(NULL, NULL),
               g_hash_table_new(NULL, NULL));
}

void execution_free(Execution *execution)
{
    g_ptr_array_unref(execution->traces);
    g_hash_table_unref(execution->skipped);
    g_hash_table_unref(execution->unskipped);
    g_free(execution);
}

void execution_add(Execution *execution, const Test *test, const TestFinished *result)
{
    tally_add(&execution->results, result);
    g_hash_table_add(result->outcome == OUTCOME_SKIPPED ? execution->skipped : execution->unskipped,
                     (Test *)test);
}

static Record *record_of(Records *records, const Execution *execution, const char *fault)
{
    Record *record = records_add_record(records, g_get_real_time());
    record->has_failed = execution->results.failed > 0;
    g_ptr_array_extend(record->traces, execution->traces, NULL, NULL);
    if (fault != NULL) {
        Trace *trace = records_add_trace(records);
        trace_spoil(trace, fault);
        g_ptr_array_insert(record->traces, 0, trace);
    }
    return record;
}

static bool keep_unit(SuiteRecords *recorded, const Unit *unit, const Execution *execution,
                      const char *fault)
{
    const Tally *results = &execution->results;
    /* What it had holds for as long as that says, unless it has run. */
    if (execution->traces->len == 0 && results->failed == 0)
        return false;
    if (fault == NULL &&
        (results->not_run > 0 || results->passed + results->skipped + results->failed == 0))
        fault = "it did not finish when it last ran";
    Record *record = record_of(recorded->records, execution, fault),
           *of_skipped = record_of(recorded->records, execution, fault);
    of_skipped->is_skipped = true;
    for (EACH(const Test, test, unit->tests)) {
        bool is_skipped = g_hash_table_contains(execution->skipped, test) &&
                          !g_hash_table_contains(execution->unskipped, test);
        decision_replace_record(&recorded->current, test->name, is_skipped ? of_skipped : record);
    }
    return true;
}

static void keep_discovery(const PlannedSuite *planned, const Execution *execution,
                           const char *fault)
{
    Records *records = planned->recorded->records;
    g_autoptr(GString) text = discovery_format(planned->catalog->tests);
    g_autoptr(GString) scrubbed = g_string_new_len(text->str, (gssize)text->len);
    secrets_scrub_bytes(scrubbed);
    records->discovery = NULL;
    g_clear_pointer(&records->listing, g_bytes_unref);
    if (fault != NULL || planned->discovery_errors->len > 0 || text->len == 0 ||
        !g_string_equal(text, scrubbed))
        return;
    g_autoptr(GBytes) listing = g_string_free_to_bytes(g_steal_pointer(&text));
    records_assign_discovery(records, record_of(records, execution, NULL), listing);
}

static gboolean is_unlisted(void *key, void *record, void *listed)
{
    return !g_hash_table_contains(listed, key);
}

static void forget_gone_tests(const PlannedSuite *planned)
{
    g_autoptr(GHashTable) listed = g_hash_table_new(NULL, NULL);
    for (EACH(const Test, test, planned->catalog->tests))
        g_hash_table_add(listed, records_key(test->name));
    g_hash_table_foreach_remove(planned->recorded->records->by_test, is_unlisted, listed);
}

void records_keep(const Plan *plan, const PlannedSuite *planned, GHashTable *executions,
                  bool is_faulty)
{
    SuiteRecords *recorded = planned->recorded;
    const char *fault = plan->recorder->stop->cause == STOP_VOID
                            ? "its files changed while it last ran"
                        : is_faulty ? "its suite failed outside the tests when it last ran"
                                    : NULL;
    for (EACH(const Unit, unit, planned->units))
        if (g_hash_table_contains(executions, unit))
            recorded->is_changed |=
                keep_unit(recorded, unit, g_hash_table_lookup(executions, unit), fault);
    /* Only a discovery that has ended leaves units. */
    bool is_discovered = g_hash_table_contains(executions, planned) && planned->units != NULL;
    if (is_discovered)
        keep_discovery(planned, g_hash_table_lookup(executions, planned), fault);
    bool is_part = run_is_part(plan->info);
    if (!recorded->is_changed && !is_discovered && !is_part && recorded->store.paths->len <= 1)
        return;
    if (plan_knows_all_tests(plan, planned))
        forget_gone_tests(planned);
    g_autoptr(GError) error = NULL;
    g_autofree char *copies =
        is_part ? report_folder_subfolder(plan->recorder->results, RECORDS_FOLDER, NULL) : NULL;
    if (!record_store_write(&recorded->store, recorded->records, copies, &error))
        recorder_warn(plan->recorder, "affected-records",
                      "the records of %s are not kept, so the next run has all its tests: %s",
                      planned->suite->label, error->message);
}
