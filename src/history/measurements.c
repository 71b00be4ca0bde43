#include "history/measurements.h"

#include "base/collections.h"
#include "base/hash.h"

static GHashTable *table_new(GDestroyNotify free_value)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, NULL, free_value);
}

static void class_measurements_free(void *data)
{
    ClassMeasurements *measured = data;
    g_hash_table_unref(measured->methods);
    g_free(measured);
}

static void suite_measurements_free(void *data)
{
    SuiteMeasurements *measured = data;
    g_hash_table_unref(measured->classes);
    g_hash_table_unref(measured->shared);
    g_hash_table_unref(measured->unaffected);
    g_hash_table_unref(measured->passed);
    g_hash_table_unref(measured->failed);
    g_free(measured);
}

Measurements *measurements_new(void)
{
    return NEW(Measurements, .texts = g_string_chunk_new(16384), .id = "", .rounds = 1,
               .verdict = VERDICT_INCOMPLETE, .suites = table_new(suite_measurements_free),
               .spans = table_new(g_free), .failures = g_array_new(false, false, sizeof(Failure)),
               .deaths = service_deaths_new());
}

void measurements_free(Measurements *measurements)
{
    g_hash_table_unref(measurements->suites);
    g_hash_table_unref(measurements->spans);
    g_array_unref(measurements->failures);
    g_array_unref(measurements->deaths);
    g_string_chunk_free(measurements->texts);
    g_free(measurements);
}

static char *keep(Measurements *measurements, const char *text)
{
    return g_string_chunk_insert(measurements->texts, text == NULL ? "" : text);
}

/* The value under `name`, which starts as `size` zero bytes. */
static void *ensure(Measurements *measurements, GHashTable *table, const char *name, size_t size)
{
    void *value = g_hash_table_lookup(table, name);
    if (value == NULL)
        g_hash_table_insert(table, keep(measurements, name), value = g_malloc0(size));
    return value;
}

static SuiteMeasurements *suite_for(Measurements *measurements, const char *label)
{
    SuiteMeasurements *suite = ensure(measurements, measurements->suites, label, sizeof *suite);
    if (suite->classes == NULL)
        *suite = (SuiteMeasurements){.key = keep(measurements, label),
                                     .binaries = "",
                                     .passed = g_hash_table_new(NULL, NULL),
                                     .failed = g_hash_table_new(NULL, NULL),
                                     .classes = table_new(class_measurements_free),
                                     .shared = table_new(g_free),
                                     .unaffected = table_new((GDestroyNotify)g_hash_table_unref)};
    return suite;
}

static ClassMeasurements *class_for(Measurements *measurements, SuiteMeasurements *suite,
                                    const char *name)
{
    ClassMeasurements *measured = ensure(measurements, suite->classes, name, sizeof *measured);
    if (measured->methods == NULL)
        measured->methods = table_new(g_free);
    return measured;
}

static void sum_add(Sum *sum, int64_t usec, int64_t count)
{
    sum->usec += MAX(usec, 0);
    sum->count += count;
}

/* A method of which only some rows have run is not covered, and their time is not its time. */
static void check_for_partial(SuiteMeasurements *suite, const TestFinished *result)
{
    GHashTable *left_out = g_hash_table_lookup(suite->unaffected, result->class_name);
    if (left_out == NULL || !g_hash_table_contains(left_out, result->method))
        return;
    const ClassMeasurements *measured = g_hash_table_lookup(suite->classes, result->class_name);
    Sum *method = measured != NULL ? g_hash_table_lookup(measured->methods, result->method) : NULL;
    if (method != NULL)
        method->is_cut_short = suite->has_gap = true;
}

static void add_unaffected(Measurements *measurements, SuiteMeasurements *suite,
                           const TestFinished *result)
{
    GHashTable *methods = g_hash_table_lookup(suite->unaffected, result->class_name);
    if (methods == NULL)
        g_hash_table_insert(suite->unaffected, keep(measurements, result->class_name),
                            methods = table_new(NULL));
    if (!g_hash_table_contains(methods, result->method))
        g_hash_table_add(methods, keep(measurements, result->method));
    check_for_partial(suite, result);
}

static void add_result(Measurements *measurements, const Event *event)
{
    const TestFinished *result = &event->test_finished;
    service_deaths_on_event(event, measurements->deaths);
    tally_add(&measurements->tally, result);
    SuiteMeasurements *suite = suite_for(measurements, result->suite);
    if (result->outcome == OUTCOME_UNAFFECTED) {
        add_unaffected(measurements, suite, result);
        return;
    }
    bool failed = result_has_failed(result);
    bool not_run = result->outcome == OUTCOME_NOT_RUN;
    suite->has_gap |= not_run;
    if (failed || result->outcome == OUTCOME_PASSED)
        g_hash_table_add(failed ? suite->failed : suite->passed,
                         GSIZE_TO_POINTER(hash_text(result->name, 0)));
    if (failed || not_run) {
        Failure failure = {suite->key,
                           keep(measurements, result->name),
                           keep(measurements, result->class_name),
                           keep(measurements, result->method),
                           result->outcome,
                           result->failure,
                           result->flaky,
                           event->lane,
                           event->usec};
        g_array_append_val(measurements->failures, failure);
    }
    if (failed && result->failure == FAILURE_ERROR)
        return;

    ClassMeasurements *measured = class_for(measurements, suite, result->class_name);
    if (!g_hash_table_contains(measured->methods, result->method))
        suite->covered += hash_text(result->method, hash_text(result->class_name, 0));
    Sum *method = ensure(measurements, measured->methods, result->method, sizeof *method);
    bool cut_short = failed && result->failure != FAILURE_TEST;
    measured->time.is_cut_short |= cut_short;
    method->is_cut_short |= cut_short || not_run;
    if (result->outcome == OUTCOME_PASSED && !failed)
        sum_add(method, result->duration_usec, 1);
    check_for_partial(suite, result);
}

static void add_batch(Measurements *measurements, const BatchFinished *batch)
{
    SuiteMeasurements *suite = suite_for(measurements, batch->suite);
    sum_add(&suite->host_start, batch->host_start_usec, batch->host_start_usec > 0);
    sum_add(&suite->request, batch->request_usec, batch->request_usec > 0);
    for (size_t i = 0; i < batch->class_count; i++) {
        const ClassTime *time = &batch->classes[i];
        ClassMeasurements *measured = class_for(measurements, suite, time->class_name);
        sum_add(&measured->time, time->usec, time->tests);
        if (time->peak_bytes > 0)
            sum_add(&measured->cpu, time->cpu_usec, time->usec);
        measured->peak_bytes = MAX(measured->peak_bytes, time->peak_bytes);
        measured->grown_bytes = MAX(measured->grown_bytes, time->grown_bytes);
    }
}

static void add_span(Measurements *measurements, const Span *span)
{
    g_autofree char *key = span_key(span);
    if (!span->unfinished)
        sum_add(ensure(measurements, measurements->spans, key, sizeof(Sum)), span->duration_usec,
                1);
}

static void add_sharing(Measurements *measurements, const SharingFound *found)
{
    SharedThing *thing = ensure(measurements, suite_for(measurements, found->suite)->shared,
                                found->name, sizeof *thing);
    g_autofree char *units = g_strjoinv("\n", (char **)found->units);
    *thing = (SharedThing){found->kind, g_string_chunk_insert(measurements->texts, units),
                           found->is_whole};
}

void measurements_add(Measurements *measurements, const Event *event)
{
    /* Rechecks are experiments, so their time does not count. */
    measurements->has_rechecks |=
        event->kind == EVENT_NOTICE && g_strcmp0(event->notice.code, "recheck") == 0;
    measurements->wall_usec = measurements->has_rechecks
                                  ? measurements->tested_usec
                                  : MAX(measurements->wall_usec, event->usec);
    switch (event->kind) {
    case EVENT_RUN_STARTED:
        measurements->id = keep(measurements, event->run_started.id);
        measurements->started_at = event->run_started.started_at;
        break;
    case EVENT_SUITE_FOUND:
        suite_for(measurements, event->suite_found.label)->key =
            keep(measurements, event->suite_found.history_key);
        suite_for(measurements, event->suite_found.label)->binaries =
            keep(measurements, event->suite_found.binaries);
        break;
    case EVENT_ROUND_STARTED:
        measurements->rounds = MAX(event->round_started.round, 1);
        break;
    case EVENT_TESTS_SELECTED:
        measurements->selection = event->tests_selected;
        break;
    case EVENT_TEST_FINISHED:
        add_result(measurements, event);
        break;
    case EVENT_BATCH_FINISHED:
        add_batch(measurements, &event->batch_finished);
        measurements->tested_usec = measurements->wall_usec;
        break;
    case EVENT_SPAN:
        add_span(measurements, &event->span);
        break;
    case EVENT_SHARING_FOUND:
        add_sharing(measurements, &event->sharing_found);
        break;
    case EVENT_RUN_FINISHED:
        measurements->verdict = event->run_finished.verdict;
        measurements->outside_cpu_percent = event->run_finished.outside_cpu_percent;
        measurements->crowded = event->run_finished.crowded;
        break;
    default:
        break;
    }
}

bool measurements_has_pass(const SuiteMeasurements *suite, const char *name)
{
    void *key = GSIZE_TO_POINTER(hash_text(name, 0));
    return g_hash_table_contains(suite->passed, key) && !g_hash_table_contains(suite->failed, key);
}

char *measurements_shape(GHashTable *methods)
{
    uint64_t sum = 0;
    TABLE_FOREACH_KEY(methods, method)
        sum += hash_text(method, 0);
    return hash_spelled(sum);
}
