/* A report to read, and where its events go. */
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
