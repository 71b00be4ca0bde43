#include "intake/measure.h"

#include "base/error.h"
#include "base/files.h"
#include "base/text.h"
#include "intake/search.h"

#define MAX_FILE_MIB 64

typedef struct {
    int64_t tests_usec;           /* in the run that is being read */
    ClassTime batches;            /* the same */
    int64_t extra_usec, cpu_usec; /* beyond its tests, summed over the runs that measured it */
    int samples;
} Fixtures;

typedef struct {
    Measurement *out;
    int most;                             /* samples */
    int sample;                           /* the run that is being read, from 1 */
    bool has_taught, is_past_first_round; /* that run */
    GHashTable *fixtures;                 /* ClassDuration -> Fixtures */
    GHashTable *closed; /* suite label -> how many whole runs of it have been read; or NULL */
    GPtrArray *suites;  /* the labels of that run */
} Gauge;

void measurement_clear(Measurement *measurement)
{
    g_clear_pointer(&measurement->durations, durations_free);
}

static int whole_runs(const Gauge *gauge, const char *suite)
{
    return GPOINTER_TO_INT(g_hash_table_lookup(gauge->closed, suite));
}

static Fixtures *fixtures_of(Gauge *gauge, ClassDuration *class)
{
    Fixtures *fixtures = g_hash_table_lookup(gauge->fixtures, class);
    if (fixtures == NULL)
        g_hash_table_insert(gauge->fixtures, class, fixtures = g_new0(Fixtures, 1));
    return fixtures;
}

/* A test that was cut short says nothing about its length. */
static void add_result(Gauge *gauge, const TestFinished *result)
{
    if (result->outcome == OUTCOME_NOT_RUN ||
        (result_has_failed(result) && result->failure != FAILURE_TEST) ||
        whole_runs(gauge, result->suite) >= gauge->most)
        return;
    Durations *durations = gauge->out->durations;
    ClassDuration *class = durations_class(durations, result->suite, result->class_name);
    MethodDuration *method = durations_method(durations, class, result->method);
    if (method->last_sample != gauge->sample && method->samples == gauge->most)
        return;
    method->samples += method->last_sample != gauge->sample;
    method->last_sample = gauge->sample;
    method->usec += MAX(result->duration_usec, 0);
    fixtures_of(gauge, class)->tests_usec += MAX(result->duration_usec, 1);
    gauge->has_taught = true;
    if (method->samples == 1) {
        method->tests++;
        tally_add(&gauge->out->tally, result);
    }
}

static void add_batch(Gauge *gauge, const BatchFinished *batch)
{
    for (size_t i = 0; i < batch->class_count && whole_runs(gauge, batch->suite) < gauge->most;
         i++) {
        const ClassTime *time = &batch->classes[i];
        ClassTime *sum = &fixtures_of(gauge, durations_class(gauge->out->durations, batch->suite,
                                                             time->class_name))
                              ->batches;
        sum->usec += MAX(time->usec, 0);
        sum->cpu_usec += MAX(time->cpu_usec, 0);
        sum->peak_bytes = MAX(sum->peak_bytes, time->peak_bytes);
    }
}

static void add_event(const Event *event, void *data)
{
    Gauge *gauge = data;
    if (gauge->is_past_first_round)
        return;
    if (event_is_live_result(event))
        add_result(gauge, &event->test_finished);
    else if (event->kind == EVENT_BATCH_FINISHED)
        add_batch(gauge, &event->batch_finished);
    else if (event->kind == EVENT_ROUND_STARTED && event->round_started.round > 1)
        gauge->is_past_first_round = true;
    else if (event->kind == EVENT_SUITE_FOUND)
        g_ptr_array_add(gauge->suites, g_strdup(event->suite_found.label));
}

static void close_sample(void *key, void *value, void *data)
{
    ClassDuration *class = key;
    Fixtures *fixtures = value;
    if (fixtures->batches.usec > 0 && fixtures->tests_usec > 0 &&
        fixtures->samples < ((Gauge *)data)->most) {
        fixtures->samples++;
        fixtures->extra_usec += fixtures->batches.usec - fixtures->tests_usec;
        fixtures->cpu_usec += fixtures->batches.cpu_usec;
        class->peak_bytes = MAX(class->peak_bytes, fixtures->batches.peak_bytes);
    }
    fixtures->tests_usec = 0;
    fixtures->batches = (ClassTime){0};
}

static bool add_source(Gauge *gauge, const Source *source, GError **error)
{
    if (source->is_finished && source->verdict == VERDICT_VOID)
        return true;
    gauge->sample++;
    gauge->has_taught = gauge->is_past_first_round = false;
    g_ptr_array_set_size(gauge->suites, 0);
    bool is_read = source_read(source, add_event, gauge, error);
    g_hash_table_foreach(gauge->fixtures, close_sample, gauge);
    gauge->out->runs += gauge->has_taught;
    return is_read;
}

static Gauge gauge_start(int runs, Measurement *out)
{
    *out = (Measurement){durations_new()};
    return (Gauge){out, runs, .fixtures = g_hash_table_new_full(NULL, NULL, NULL, g_free),
                   .closed = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                   .suites = g_ptr_array_new_with_free_func(g_free)};
}

/* Turns the sums into means. */
static void gauge_finish(Gauge *gauge)
{
    const GPtrArray *classes = gauge->out->durations->classes;
    for (size_t i = 0; i < classes->len; i++) {
        ClassDuration *class = classes->pdata[i];
        GHashTableIter methods;
        g_hash_table_iter_init(&methods, class->methods);
        for (MethodDuration *method; g_hash_table_iter_next(&methods, NULL, (void **)&method);) {
            class->usec += method->usec /= method->samples;
            class->tests += method->tests;
        }
        const Fixtures *fixtures = fixtures_of(gauge, class);
        class->usec = MAX(class->usec + fixtures->extra_usec / MAX(fixtures->samples, 1), 0);
        class->cpu_usec = MAX(fixtures->cpu_usec, 0) / MAX(fixtures->samples, 1);
    }
    durations_drop_empty(gauge->out->durations);
    g_hash_table_unref(gauge->fixtures);
    g_hash_table_unref(gauge->closed);
    g_ptr_array_unref(gauge->suites);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Gauge, gauge_finish)

bool measure_reports(const char *const *paths, int runs, Measurement *out, GError **error)
{
    g_auto(Gauge) gauge = gauge_start(runs, out);
    g_auto(Findings) findings = {0};
    if (!search_required_reports(paths, &findings, error))
        return false;
    for (size_t i = findings.sources->len; i-- > 0;) {
        const Source *source = findings.sources->pdata[i];
        if (source->damage != NULL)
            return fail(error, EXIT_USAGE, "%s: %s; leave it out", source->shown, source->damage);
        if (!add_source(&gauge, source, error))
            return false;
    }
    return true;
}

void measure_history(const GPtrArray *logs, int runs, Measurement *out)
{
    g_auto(Gauge) gauge = gauge_start(runs, out);
    for (size_t i = logs->len; i-- > 0;) {
        bool is_other_xml;
        /* A log that cannot be read is a newer version's, or was pruned just now. */
        g_autoptr(Source) source = source_survey(logs->pdata[i], &is_other_xml, NULL);
        if (source == NULL || !add_source(&gauge, source, NULL))
            continue;
        bool is_whole = source->is_finished && source->verdict <= VERDICT_FAILED &&
                        source->tally.not_run == 0 && source->queue == NULL &&
                        source->selection.selected >= source->selection.discovered;
        for (size_t k = 0; is_whole && k < gauge.suites->len; k++) {
            const char *suite = gauge.suites->pdata[k];
            g_hash_table_insert(gauge.closed, g_strdup(suite),
                                GINT_TO_POINTER(whole_runs(&gauge, suite) + 1));
        }
    }
    for (size_t i = 0; i < out->durations->classes->len; i++)
        out->is_partial |=
            whole_runs(&gauge, ((ClassDuration *)out->durations->classes->pdata[i])->suite) == 0;
}

static Durations *load_file(const char *path, GError **error)
{
    g_autoptr(GError) problem = NULL;
    g_autoptr(GMappedFile) file =
        g_file_test(path, G_FILE_TEST_IS_REGULAR) ? g_mapped_file_new(path, false, &problem) : NULL;
    size_t length = file != NULL ? g_mapped_file_get_length(file) : 0;
    if (file == NULL)
        fail(error, EXIT_USAGE, "%s",
             problem != NULL ? problem->message
                             : "there is no such file; `lanes durations -o FILE` writes one");
    else if (length == 0)
        fail(error, EXIT_USAGE, "it is empty; `lanes durations -o FILE` writes it anew");
    else if (length > (size_t)MAX_FILE_MIB << 20)
        fail(error, EXIT_USAGE, "it is larger than the limit of %d MiB", MAX_FILE_MIB);
    else
        return durations_parse(g_mapped_file_get_contents(file), length, error);
    return NULL;
}

Durations *measure_load(const char *path, GError **error)
{
    if (g_file_test(path, G_FILE_TEST_IS_DIR) ||
        g_regex_match_simple("\\.(trx|xml|jsonl)$", path, G_REGEX_RAW | G_REGEX_CASELESS, 0)) {
        g_auto(Measurement) measurement = {0};
        return measure_reports((const char *const[]){path, NULL}, INT_MAX, &measurement, error)
                   ? g_steal_pointer(&measurement.durations)
                   : NULL;
    }
    Durations *durations = load_file(path, error);
    g_autofree char *shown = path_for_display(path);
    g_prefix_error(error, "%s: ", shown);
    return durations;
}
