/* Compares the results that count in a merge with those of other attempts at the same tests. */
#pragma once
#include "merge/completeness.h"

typedef struct Retries Retries;

/* `failed_in` is the ReportFile that the result's attachments belong to. */
typedef void (*ResultSink)(const Event *event, const ReportFile *failed_in, void *data);

/* Reads the taken Reports, unless none is replaced. With `flaky_passes`, a flaky test is passed. */
Retries *retries_compare(const Completeness *completeness, bool flaky_passes, GError **error);
void retries_free(Retries *retries);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Retries, retries_free)

/* Passes on a result if it counts, as flaky if another attempt disagrees with it. */
void retries_judge(Retries *retries, const ReportFile *report, const Event *event, ResultSink sink,
                   void *data);

/* Last: passes on the failures of other attempts that no result has answered, as of a teardown. */
void retries_finish(Retries *retries, ResultSink sink, void *data);
