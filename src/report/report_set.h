/* The reports of one run, written beside the old ones until they are published. */
#pragma once
#include "model/outputs.h"
#include "report/spool.h"
#include "report/totals.h"

#define REPORT_TRX "results.trx"
#define REPORT_JUNIT "junit.xml"
#define REPORT_TIMINGS "timings.md"
#define REPORT_SUMMARY "summary.json"
#define REPORT_HTML "report.html"
#define REPORT_COVERAGE "coverage.cobertura.xml"
#define REPORT_EVENTS "events.jsonl"

/* The name of the failed entry by which an XML report says that a run did not pass. */
#define REPORT_VERDICT_ENTRY "lanes run"

typedef struct ReportSet ReportSet;

/* One at a time in a place. Borrows `totals`, and adds each event to it. Failures go to `error`
 * as report/spool.h says. */
ReportSet *report_set_new(ReportLocation location, Totals *totals, GError **error);
void report_set_free(ReportSet *reports);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ReportSet, report_set_free)

/* What a report is called until it gets the user's name. */
extern const char *const report_names[OUTPUT_KINDS];

/* Before any result: has it write that report too, if it is one that needs asking for. */
void report_set_ask(ReportSet *reports, OutputKind kind);

/* An EventSink; `data` is the ReportSet. */
void report_set_on_event(const Event *event, void *data);

/* Writes them all to their ends, with the totals's verdict. */
void report_set_complete(ReportSet *reports);

/* Puts completed reports in place, the summary last. */
void report_set_publish(ReportSet *reports);

/* Removes the reports that are in place, the summary first. */
void report_set_remove(ReportLocation location);

#define REPORT_SUBFOLDER_MARKER ".lanes-run"

/* Whether that entry is an `attachments` or a `lane-N` that lanes made. */
bool report_subfolder_is_own(ReportLocation location, const char *name);
