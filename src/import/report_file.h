/* One run, as the best of its files tells of it. */
#pragma once
#include "import/read.h"

typedef struct {
    char *path, *shown; /* in full, and as messages name it */
    ReportFormat format;
    char *id; /* for another tool's report, a hash of its bytes */
    char *machine;
    int64_t started_at, usec, lanes;

    int64_t shard, shards;
    char *queue, *ci_run, *ci_job, *ci_attempt; /* may be NULL */
    bool is_anonymous;                          /* only its name says which shard it is */
    SharePlanned share;                         /* all NULL and 0 until the run had planned */
    GPtrArray *workers;                         /* from QUEUE_DRAINED; else empty */
    int64_t queue_pieces;                       /* the same; else 0 */
    bool is_merge, is_replay;
    GPtrArray *parts;   /* for a merge: the ids of all that it took in */
    GHashTable *pieces; /* for a worker: each piece -> PieceCount */

    bool has_selection;
    TestsSelected selection;
    Tally tally;

    bool is_finished;
    Verdict verdict;
    int64_t exit_code, results;
    char *reason; /* may be NULL */
    bool is_crowded;
    int64_t outside_cpu_percent;
    char *coverage_file; /* as its run named it; or NULL */
    bool covers_at_least;
    char *damage; /* how the file is cut short, or NULL */
} ReportFile;

typedef struct {
    int64_t seen, size;
    bool adopted;
} PieceCount;

/* Reads the file once. One that is cut short is no error. The error names the file.
 * `out_is_other_xml`, unless NULL, tells XML of another kind from a damaged report. */
ReportFile *report_file_scan(const char *path, bool *out_is_other_xml, GError **error);
void report_file_free(ReportFile *report);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ReportFile, report_file_free)

/* Passes its events on, as far as the file goes. */
bool report_file_read(const ReportFile *report, EventSink sink, void *data, GError **error);

/* "shard 2/4 (PATH)", "worker ID on MACHINE (PATH)", or the path. */
char *report_file_name(const ReportFile *report);

/* Why it does not account for all that its run was to do, or NULL when it does. */
char *report_file_why_incomplete(const ReportFile *report);
