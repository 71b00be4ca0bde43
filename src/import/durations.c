#include "import/durations.h"

#include "base/collections.h"
#include "base/error.h"
#include "base/files.h"
#include "base/text.h"
#include "import/find_reports.h"

#define MAX_FILE_MIB 64

typedef struct {
    int64_t tests_usec;           /* in the run that is being read */
    ClassTime batches;            /* the same */
    int64_t extra_usec, cpu_usec; /* beyond its tests, summed over the runs that measured it */
    int samples;
} Fixtures;

typedef struct {
    MeasuredDurations *out;
    int most;                             /* samples */
    int sample;                           /* the run that is being read, from 1 */
    bool has_taught, is_past_first_round; /* that run */
    GHashTable *fixtures;                 /* ClassDuration -> Fixtures */
    GHashTable *closed; /* suite label -> how many whole runs of it have been read; or NULL */
    GPtrArray *suites;  /* the labels of that run */
} DurationReader;

void measured_durations_clear(MeasuredDurations *measured)
{
    g_clear_pointer(&measured->durations, durations_free);
}

static int whole_runs(const DurationReader *reader, const char *suite)
{
    return GPOINTER_TO_INT(g_hash_table_lookup(reader->closed, suite));
}

static Fixtures *fixtures_of(DurationReader *reader, ClassDuration *class)
{
    Fixtures *fixtures = g_hash_table_lookup(reader->fixtures, class);
    if (fixtures == NULL)
        g_hash_table_insert(reader->fixtures, class, fixtures = g_new0(Fixtures, 1));
    return fixtures;
}

/* A test that was cut short, or left out, says nothing about its length. */
static void add_result(DurationReader *reader, const TestFinished *result)
{
    if (!result_has_run(result) || (result_has_failed(result) && result->failure != FAILURE_TEST) ||
        whole_runs(reader, result->suite) >= reader->most)
        return;
    Durations *durations = reader->out->durations;
    ClassDuration *class = durations_class(durations, result->suite, result->class_name);
    MethodDuration *method = durations_method(durations, class, result->method);
    if (method->last_sample != reader->sample && method->samples == reader->most)
        return;
    method->samples += method->last_sample != reader->sample;
    method->last_sample = reader->sample;
    method->usec += MAX(result->duration_usec, 0);
    fixtures_of(reader, class)->tests_usec += MAX(result->duration_usec, 1);
    reader->has_taught = true;
    if (method->samples == 1) {
        method->tests++;
        tally_add(&reader->out->tally, result);
    }
}

static void add_batch(DurationReader *reader, const BatchFinished *batch)
{
    for (size_t i = 0; i < batch->class_count && whole_runs(reader, batch->suite) < reader->most;
         i++) {
        const ClassTime *time = &batch->classes[i];
        ClassDuration *class =
            durations_class(reader->out->durations, batch->suite, time->class_name);
        ClassTime *sum = &fixtures_of(reader, class)->batches;
        sum->usec += MAX(time->usec, 0);
        sum->cpu_usec += MAX(time->cpu_usec, 0);
        sum->peak_bytes = MAX(sum->peak_bytes, time->peak_bytes);
    }
}

static void add_event(const Event *event, void *data)
{
    DurationReader *reader = data;
    if (reader->is_past_first_round)
        return;
    if (event_is_live_result(event))
        add_result(reader, &event->test_finished);
    else if (event->kind == EVENT_BATCH_FINISHED)
        add_batch(reader, &event->batch_finished);
    else if (event->kind == EVENT_ROUND_STARTED && event->round_started.round > 1)
        reader->is_past_first_round = true;
    else if (event->kind == EVENT_SUITE_FOUND)
        g_ptr_array_add(reader->suites, g_strdup(event->suite_found.label));
}

static void close_sample(void *key, void *value, void *data)
{
    ClassDuration *class = key;
    Fixtures *fixtures = value;
    if (fixtures->batches.usec > 0 && fixtures->tests_usec > 0 &&
        fixtures->samples < ((DurationReader *)data)->most) {
        fixtures->samples++;
        fixtures->extra_usec += fixtures->batches.usec - fixtures->tests_usec;
        fixtures->cpu_usec += fixtures->batches.cpu_usec;
        class->peak_bytes = MAX(class->peak_bytes, fixtures->batches.peak_bytes);
    }
    fixtures->tests_usec = 0;
    fixtures->batches = (ClassTime){0};
}

static bool add_report(DurationReader *reader, const ReportFile *report, GError **error)
{
    if (report->is_finished && report->verdict == VERDICT_VOID)
        return true;
    reader->sample++;
    reader->has_taught = reader->is_past_first_round = false;
    g_ptr_array_set_size(reader->suites, 0);
    bool is_read = report_file_read(report, add_event, reader, error);
    g_hash_table_foreach(reader->fixtures, close_sample, reader);
    reader->out->runs += reader->has_taught;
    return is_read;
}

static DurationReader duration_reader_start(int runs, MeasuredDurations *out)
{
    *out = (MeasuredDurations){durations_new()};
    return (DurationReader){out, runs, .fixtures = g_hash_table_new_full(NULL, NULL, NULL, g_free),
                            .closed = table_by_text(NULL),
                            .suites = g_ptr_array_new_with_free_func(g_free)};
}

/* Turns the sums into means. */
static void duration_reader_finish(DurationReader *reader)
{
    const GPtrArray *classes = reader->out->durations->classes;
    for (EACH(ClassDuration, class, classes)) {
        TABLE_FOREACH_VALUE(class->methods, value) {
            MethodDuration *method = value;
            class->usec += method->usec /= method->samples;
            class->tests += method->tests;
        }
        const Fixtures *fixtures = fixtures_of(reader, class);
        class->usec = MAX(class->usec + fixtures->extra_usec / MAX(fixtures->samples, 1), 0);
        class->cpu_usec = MAX(fixtures->cpu_usec, 0) / MAX(fixtures->samples, 1);
    }
    durations_drop_empty(reader->out->durations);
    g_hash_table_unref(reader->fixtures);
    g_hash_table_unref(reader->closed);
    g_ptr_array_unref(reader->suites);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(DurationReader, duration_reader_finish)

bool durations_from_reports(const char *const *paths, int runs, MeasuredDurations *out,
                            GError **error)
{
    g_auto(DurationReader) reader = duration_reader_start(runs, out);
    g_auto(FoundReports) found = {0};
    if (!find_required_reports(paths, &found, error))
        return false;
    for (size_t i = found.reports->len; i-- > 0;) {
        const ReportFile *report = found.reports->pdata[i];
        if (report->damage != NULL)
            return fail(error, EXIT_USAGE, "%s: %s; leave it out", report->shown, report->damage);
        if (!add_report(&reader, report, error))
            return false;
    }
    return true;
}

void durations_from_history(const GPtrArray *logs, int runs, MeasuredDurations *out)
{
    g_auto(DurationReader) reader = duration_reader_start(runs, out);
    for (size_t i = logs->len; i-- > 0;) {
        /* A log that cannot be read is a newer version's, or was pruned just now. */
        g_autoptr(ReportFile) report = report_file_scan(logs->pdata[i], NULL, NULL);
        if (report == NULL || !add_report(&reader, report, NULL))
            continue;
        bool is_whole = report->is_finished && report->verdict <= VERDICT_FAILED &&
                        report->tally.not_run + report->tally.unaffected == 0 &&
                        report->queue == NULL &&
                        report->selection.selected >= report->selection.discovered;
        if (!is_whole)
            continue;
        for (EACH(const char, suite, reader.suites))
            g_hash_table_insert(reader.closed, g_strdup(suite),
                                GINT_TO_POINTER(whole_runs(&reader, suite) + 1));
    }
    for (EACH(const ClassDuration, class, out->durations->classes))
        out->is_partial |= whole_runs(&reader, class->suite) == 0;
}

static Durations *load_file(const char *path, GError **error)
{
    g_autoptr(GError) problem = NULL;
    g_autoptr(GMappedFile) file =
        g_file_test(path, G_FILE_TEST_IS_REGULAR) ? g_mapped_file_new(path, false, &problem) : NULL;
    if (file == NULL)
        return fail_null(error, EXIT_USAGE, "%s",
                         problem != NULL
                             ? problem->message
                             : "there is no such file; `lanes durations -o FILE` writes one");
    size_t length = g_mapped_file_get_length(file);
    if (length == 0)
        return fail_null(error, EXIT_USAGE,
                         "it is empty; `lanes durations -o FILE` writes it anew");
    if (length > (size_t)MAX_FILE_MIB << 20)
        return fail_null(error, EXIT_USAGE, "it is larger than the limit of %d MiB", MAX_FILE_MIB);
    return durations_parse(g_mapped_file_get_contents(file), length, error);
}

Durations *durations_from_path(const char *path, GError **error)
{
    if (g_file_test(path, G_FILE_TEST_IS_DIR) || text_matches("\\.(trx|xml|jsonl)$", path)) {
        g_auto(MeasuredDurations) measured = {0};
        return durations_from_reports((const char *const[]){path, NULL}, INT_MAX, &measured, error)
                   ? g_steal_pointer(&measured.durations)
                   : NULL;
    }
    Durations *durations = load_file(path, error);
    g_autofree char *shown = path_for_display(path);
    g_prefix_error(error, "%s: ", shown);
    return durations;
}
