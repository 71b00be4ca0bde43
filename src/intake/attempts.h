/* Compares the results that count in a merge with those of other attempts at the same tests. */
#pragma once
#include "intake/audit.h"

typedef struct Attempts Attempts;

/* `failed_in` is the Source that the result's attachments belong to. */
typedef void (*ResultSink)(const Event *event, const Source *failed_in, void *data);

/* Reads the taken Sources, unless none is replaced. With `flaky_passes`, a flaky test is passed. */
Attempts *attempts_compare(const Audit *audit, bool flaky_passes, GError **error);
void attempts_free(Attempts *attempts);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Attempts, attempts_free)

/* Passes on a result that counts, as flaky if another attempt disagrees with it. */
void attempts_judge(Attempts *attempts, const Source *source, const Event *event, ResultSink sink,
                    void *data);

/* Last: passes on the failures of other attempts that no result has answered, as of a teardown. */
void attempts_finish(Attempts *attempts, ResultSink sink, void *data);
