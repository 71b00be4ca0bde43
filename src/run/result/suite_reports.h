/* The reports that a suite's own settings ask for: by its loggers, and in its results folder. */
#pragma once
#include "run/result/recorder.h"

typedef struct SuiteReports SuiteReports;

SuiteReports *suite_reports_new(Recorder *recorder);
void suite_reports_free(SuiteReports *reports);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SuiteReports, suite_reports_free)

/* Removes what has the names of that suite's, and gives the console the level that it asks for.
 * Fails with EXIT_USAGE for a logger that lanes does not have. */
bool suite_reports_add(SuiteReports *reports, const Suite *suite, GError **error);

/* After the tests, and before the targets that may read them. A failure fails the run.
 * `unaccounted` is as in VerdictInput. */
void suite_reports_write(const SuiteReports *reports, int64_t unaccounted);

/* Where the suite's own coverage goes, with that name or NULL; NULL when the run's report is it. */
char *suite_reports_coverage_path(const Recorder *recorder, const Suite *suite, const char *name);
void suite_reports_write_coverage(Recorder *recorder, const char *path, const Coverage *coverage);
