/* Reads a report of any known format as the events of a run. */
#pragma once
#include "model/event.h"

/* Among the files of one run, a later format tells more. */
typedef enum {
    FORMAT_NONE,
    FORMAT_SUMMARY, /* it has only the run's id */
    FORMAT_JUNIT,
    FORMAT_TRX,
    FORMAT_EVENTS,
} ReportFormat;

typedef struct {
    const char *path;
    EventSink sink;
    void *data;
    bool is_brief; /* classes, texts and files are not wanted */

    /* Set by reading. */
    ReportFormat format;
    bool is_foreign; /* lanes did not write it, so its id need not be unique */
    bool is_other_xml;
} ReadRequest;

/* RUN_STARTED comes first, and RUN_FINISHED only if the run got that far. Attachments are relative
 * to the report's folder, and are not checked. The error does not name the file. It is
 * EXIT_INCOMPLETE for one that is cut short, and else EXIT_USAGE. */
bool read_report(ReadRequest *request, GError **error);
