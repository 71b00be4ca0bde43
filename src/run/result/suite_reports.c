#include "run/result/suite_reports.h"

#include "base/collections.h"
#include "base/files.h"
#include "base/scratch.h"
#include "base/secrets.h"
#include "config/loggers.h"
#include "report/cobertura.h"
#include "report/coverage_files.h"
#include "report/event_log.h"
#include "report/report_set.h"

#include <fcntl.h>
#include <unistd.h>

/* Suites that give the same path share a file. */
typedef struct {
    OutputKind kind;
    char *path;
    GHashTable *labels;
} Wanted;

struct SuiteReports {
    Recorder *recorder;
    GPtrArray *wanted;
    Verbosity verbosity;
};

static void wanted_free(void *data)
{
    Wanted *wanted = data;
    g_free(wanted->path);
    g_hash_table_unref(wanted->labels);
    g_free(wanted);
}

SuiteReports *suite_reports_new(Recorder *recorder)
{
    return NEW(SuiteReports, recorder, g_ptr_array_new_with_free_func(wanted_free),
               VERBOSITY_MINIMAL);
}

void suite_reports_free(SuiteReports *reports)
{
    g_ptr_array_unref(reports->wanted);
    g_free(reports);
}

static char *suffix_of(const Recorder *recorder)
{
    return shard_suffix(recorder->info->request->shard.index, recorder->info->request->shard.count);
}

static char *path_in(const Recorder *recorder, const char *folder, const char *name)
{
    g_autofree char *full = g_canonicalize_filename(name, folder), *suffix = suffix_of(recorder);
    g_autofree char *parent = g_path_get_dirname(full), *base = g_path_get_basename(full);
    g_autofree char *resolved = path_resolve(parent);
    return report_location_path((ReportLocation){resolved, suffix}, base);
}

/* NULL when the run's own report of that kind goes there. */
static char *own_path(const Recorder *recorder, const char *folder, OutputKind kind,
                      const char *name)
{
    const char *given = recorder->info->request->outputs.names[kind];
    g_autofree char *path = path_in(recorder, folder, name);
    g_autofree char *usual =
        path_in(recorder, report_folder_path(recorder->results), report_names[kind]);
    g_autofree char *renamed =
        given != NULL ? path_in(recorder, report_folder_path(recorder->results), given) : NULL;
    bool is_written = kind <= OUTPUT_HTML || kind == OUTPUT_COVERAGE;
    return (is_written && g_str_equal(path, usual)) || g_strcmp0(path, renamed) == 0
               ? NULL
               : g_steal_pointer(&path);
}

/* Where its settings send its results, when that is not the run's folder. */
static const char *other_folder(const Recorder *recorder, const Suite *suite)
{
    return recorder->info->settings->results_folder == NULL &&
                   g_strcmp0(suite->results_folder, report_folder_path(recorder->results)) != 0
               ? suite->results_folder
               : NULL;
}

static char *folder_of(const Recorder *recorder, const Suite *suite)
{
    if (other_folder(recorder, suite) != NULL)
        return g_strdup(suite->results_folder);
    if (recorder->info->settings->results_folder != NULL || suite->results_folder != NULL ||
        suite->project == NULL || suite->protocol != PROTOCOL_VSTEST)
        return g_strdup(report_folder_path(recorder->results));
    g_autofree char *parent = g_path_get_dirname(suite->project);
    return g_build_filename(parent, DEFAULT_RESULTS_FOLDER, NULL);
}

static char *file_stem(const Suite *suite)
{
    return g_strdelimit(g_strdup(suite->label), "/", '_');
}

static void want(SuiteReports *reports, const Suite *suite, OutputKind kind, const char *name)
{
    const Recorder *recorder = reports->recorder;
    if (name == NULL && other_folder(recorder, suite) == NULL)
        return;
    g_autofree char *stem = file_stem(suite), *folder = folder_of(recorder, suite);
    g_autofree char *usual = g_strconcat(stem, strchr(report_names[kind], '.'), NULL);
    g_autofree char *path = own_path(recorder, folder, kind, name != NULL ? name : usual);
    if (path == NULL)
        return;
    Wanted *wanted = NULL;
    for (size_t i = 0; wanted == NULL && i < reports->wanted->len; i++)
        if (g_str_equal(((Wanted *)reports->wanted->pdata[i])->path, path))
            wanted = reports->wanted->pdata[i];
    if (wanted == NULL) {
        unlink(path);
        wanted = g_new(Wanted, 1);
        *wanted = (Wanted){kind, g_steal_pointer(&path), g_hash_table_new(g_str_hash, g_str_equal)};
        g_ptr_array_add(reports->wanted, wanted);
    }
    g_hash_table_add(wanted->labels, suite->label);
}

static void want_all(SuiteReports *reports, const Suite *suite, const Outputs *outputs)
{
    for (OutputKind kind = 0; kind < OUTPUT_COVERAGE; kind++)
        if (outputs->is_asked[kind])
            want(reports, suite, kind, outputs->names[kind]);
}

static bool read_logger(const Suite *suite, const char *logger, Outputs *outputs, GError **error)
{
    g_autoptr(GString) text = g_string_new(logger);
    g_string_replace(text, "{assembly}", suite->name, 0);
    g_string_replace(text, "{framework}", suite->target_framework ? suite->target_framework : "",
                     0);
    g_autofree char *folder =
        suite->project != NULL ? g_path_get_dirname(suite->project) : g_get_current_dir();
    g_autoptr(GError) problem = NULL;
    if (logger_apply(outputs, text->str, folder, &problem))
        return true;
    /* The reason quotes a part of the text, which may be a value that was given. */
    g_autofree char *shown = secrets_scrub(logger);
    return fail(error, EXIT_USAGE,
                "a logger of %s, in VSTestLogger or its settings: %s. Remove it, or pass "
                "--logger trx in the place of VSTestLogger",
                suite->label,
                g_str_equal(shown, logger) ? problem->message : "lanes does not have it");
}

bool suite_reports_add(SuiteReports *reports, const Suite *suite, GError **error)
{
    const Recorder *recorder = reports->recorder;
    Verbosity own = VERBOSITY_MINIMAL;
    if (suite->verbosity != NULL && verbosity_parse(suite->verbosity, &own, NULL))
        own = MIN(own, VERBOSITY_NORMAL);
    for (char **logger = suite->loggers; logger != NULL && *logger != NULL; logger++) {
        __attribute__((cleanup(outputs_clear))) Outputs outputs = {0};
        if (!read_logger(suite, *logger, &outputs, error))
            return false;
        own = outputs.has_console_level ? outputs.verbosity : own;
        want_all(reports, suite, &outputs);
    }
    if (other_folder(recorder, suite) != NULL)
        want_all(reports, suite, &recorder->info->request->outputs);
    const Outputs *flags = &recorder->info->request->outputs;
    reports->verbosity = MAX(reports->verbosity, own);
    if (flags->verbosity == VERBOSITY_MINIMAL && !flags->has_console_level)
        console_set_verbosity(recorder->console, reports->verbosity);
    return true;
}

typedef struct {
    const Wanted *wanted;
    ReportSet *reports;
} Feed;

static void pass_on(const Event *event, void *data)
{
    const Feed *feed = data;
    const char *label = event->kind == EVENT_SUITE_FOUND     ? event->suite_found.label
                        : event->kind == EVENT_TEST_FINISHED ? event->test_finished.suite
                                                             : NULL;
    if (label != NULL ? g_hash_table_contains(feed->wanted->labels, label)
                      : event->kind == EVENT_RUN_STARTED)
        report_set_on_event(event, feed->reports);
}

static bool write_one(const Recorder *recorder, const Wanted *wanted, const char *scratch,
                      int64_t unaccounted, GError **error)
{
    g_autofree char *suffix = suffix_of(recorder), *reason = NULL;
    g_autofree char *log = report_location_path(
        (ReportLocation){report_folder_path(recorder->results), suffix}, REPORT_EVENTS);
    g_autoptr(GError) problem = NULL;
    g_autoptr(Totals) digest = totals_new(recorder->info->id);
    g_autoptr(ReportSet) reports = report_set_new((ReportLocation){scratch, ""}, digest, &problem);
    report_set_ask(reports, wanted->kind);
    if (!event_log_read(log, pass_on, &(Feed){wanted, reports}, error))
        return false;
    const StopState *stop = recorder->stop;
    VerdictInput input = {stop->cause,   stop->reason, stop->error_code,
                          digest->tally, unaccounted,  .may_be_empty = true};
    Event end = {EVENT_RUN_FINISHED, run_now(recorder->info),
                 .run_finished = verdict_decide(&input, &reason)};
    report_set_on_event(&end, reports);
    report_set_complete(reports);
    report_set_publish(reports);
    if (problem != NULL)
        return fail(error, EXIT_SETUP, "%s", problem->message);
    g_autofree char *written = g_build_filename(scratch, report_names[wanted->kind], NULL);
    autofd int fd = open(written, O_RDONLY | O_CLOEXEC);
    return fd >= 0 ? file_copy_from_fd(fd, wanted->path, error)
                   : fail_errno(error, EXIT_SETUP, "cannot write %s", wanted->path);
}

void suite_reports_write(const SuiteReports *reports, int64_t unaccounted)
{
    Recorder *recorder = reports->recorder;
    if (reports->wanted->len == 0)
        return;
    recorder_flush(recorder);
    g_autoptr(GError) error = NULL;
    g_autofree char *scratch = scratch_make("reports-", &error);
    for (size_t i = 0; error == NULL && i < reports->wanted->len; i++)
        if (write_one(recorder, reports->wanted->pdata[i], scratch, unaccounted, &error))
            report_folder_note_other_report(recorder->results,
                                            ((Wanted *)reports->wanted->pdata[i])->path);
    if (scratch != NULL)
        tree_remove(scratch);
    if (error != NULL)
        stop_fail(recorder->stop, error);
}

char *suite_reports_coverage_path(const Recorder *recorder, const Suite *suite, const char *name)
{
    if (name == NULL && other_folder(recorder, suite) == NULL)
        return NULL;
    g_autofree char *stem = file_stem(suite), *folder = folder_of(recorder, suite);
    g_autofree char *usual = g_build_filename(stem, REPORT_COVERAGE, NULL);
    return own_path(recorder, folder, OUTPUT_COVERAGE, name != NULL ? name : usual);
}

void suite_reports_write_coverage(Recorder *recorder, const char *path, const Coverage *coverage)
{
    g_autofree char *folder = g_path_get_dirname(path), *name = g_path_get_basename(path);
    g_autoptr(GError) error = NULL;
    if (folder_make(folder, &error)) {
        g_autoptr(Spool) file = spool_new((ReportLocation){folder, ""}, name, SPOOL_REPORT, &error);
        cobertura_write(file, coverage, report_folder_totals(recorder->results));
        spool_publish(file);
        coverage_files_write(path, coverage, &error);
        report_folder_note_other_report(recorder->results, path);
    }
    if (error != NULL)
        stop_fail(recorder->stop, error);
}
