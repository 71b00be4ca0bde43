/* Buffered files in the results folder. They share one error: the first failure of any is kept
 * there, and from then on all of them drop what they are given. So writers check nothing. */
#pragma once
#include "base/error.h"

#include <stdint.h>

typedef enum {
    SPOOL_LOG,     /* under its name from the start */
    SPOOL_REPORT,  /* hidden until spool_publish */
    SPOOL_SCRATCH, /* in no folder; its name is for messages */
} SpoolKind;

/* Where a run's files go. */
typedef struct {
    const char *folder;
    const char *suffix; /* from shard_suffix */
} ReportLocation;

/* The path of a file there: "results.trx" becomes FOLDER/results-2of4.trx. */
char *report_location_path(ReportLocation location, const char *name);

typedef struct Spool Spool;

/* Never NULL. The caller holds the folder's lock, and `error` outlives the spool. */
Spool *spool_new(ReportLocation location, const char *name, SpoolKind kind, GError **error);

/* Removes a report that was not published. Does not flush. */
void spool_free(Spool *spool);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Spool, spool_free)

/* The buffer to append to, written out first if it is full. */
GString *spool_text(Spool *spool);
void spool_flush(Spool *spool);

/* Bytes so far, buffered ones included. */
int64_t spool_size(const Spool *spool);

void spool_copy(Spool *to, Spool *from, int64_t offset, int64_t length);
void spool_overwrite_start(Spool *spool, const GString *text);

/* Takes back all but the first `size` bytes. Works after an error too. */
void spool_truncate(Spool *spool, int64_t size);

/* For a log or an unpublished report, as in report/deleted_files.h. A failure is no error. */
bool spool_is_in_place(const Spool *spool);
bool spool_stays_missing(Spool *spool);
bool spool_put_back(Spool *spool);

/* Closes a report and puts it in place of the old one, atomically. */
void spool_publish(Spool *spool);
