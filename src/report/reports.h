/* The reports of one run, written beside the old ones until they are published. */
#pragma once
#include "report/digest.h"
#include "report/spool.h"

#define REPORT_TRX "results.trx"
#define REPORT_JUNIT "junit.xml"
#define REPORT_TIMINGS "timings.md"
#define REPORT_SUMMARY "summary.json"
#define REPORT_HTML "report.html"
#define REPORT_COVERAGE "coverage.cobertura.xml"
#define REPORT_EVENTS "events.jsonl"

/* The name of the failed entry by which an XML report says that a run did not pass. */
#define REPORT_VERDICT_ENTRY "lanes run"

typedef struct Reports Reports;

/* One at a time in a place. Borrows `digest`, and adds each event to it. Failures go to `error`
 * as report/spool.h says. */
Reports *reports_new(Place place, Digest *digest, GError **error);
void reports_free(Reports *reports);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Reports, reports_free)

/* An EventSink; `data` is the Reports. */
void reports_on_event(const Event *event, void *data);

/* Writes them all to their ends, with the digest's verdict. */
void reports_complete(Reports *reports);

/* Puts completed reports in place, the summary last. */
void reports_publish(Reports *reports);

/* Removes the reports that are in place, the summary first. */
void reports_remove(Place place);
