#include "report/report_set.h"

#include "base/collections.h"
#include "report/html.h"
#include "report/junit.h"
#include "report/result_format.h"
#include "report/summary.h"
#include "report/timings.h"
#include "report/trx.h"

#include <unistd.h>

const char *const report_names[OUTPUT_KINDS] = {
    [OUTPUT_TRX] = REPORT_TRX,           [OUTPUT_JUNIT] = REPORT_JUNIT,
    [OUTPUT_HTML] = REPORT_HTML,         [OUTPUT_NUNIT] = "results.nunit",
    [OUTPUT_XUNIT] = "results.xunit",    [OUTPUT_CTRF] = "results.ctrf",
    [OUTPUT_COVERAGE] = REPORT_COVERAGE, [OUTPUT_MICROSOFT] = "coverage.coverage"};

typedef struct {
    const ResultFormat *format;
    Spool *file;
    CaseGroups *cases;
} AskedReport;

struct ReportSet {
    Totals *totals;
    char *folder, *suffix;
    GError **error;
    GArray *asked; /* of AskedReport */
    Spool *trx_file;
    Spool *junit_file;
    Spool *timings_file;
    Spool *html_file;
    Spool *summary_file;
    XmlEvents xml_events;
    Timings *timings;
    Trx *trx;
    Junit *junit;
    Html *html;
};

static void asked_report_clear(void *report)
{
    spool_free(((AskedReport *)report)->file);
    case_groups_free(((AskedReport *)report)->cases);
}

ReportSet *report_set_new(ReportLocation location, Totals *totals, GError **error)
{
    ReportSet *reports =
        NEW(ReportSet, totals, g_strdup(location.folder), g_strdup(location.suffix), error,
            array_new(sizeof(AskedReport), asked_report_clear), .xml_events = xml_events_new(),
            .timings = timings_new());
    reports->trx_file = spool_new(location, REPORT_TRX, SPOOL_REPORT, error);
    reports->junit_file = spool_new(location, REPORT_JUNIT, SPOOL_REPORT, error);
    reports->timings_file = spool_new(location, REPORT_TIMINGS, SPOOL_REPORT, error);
    reports->html_file = spool_new(location, REPORT_HTML, SPOOL_REPORT, error);
    reports->html = html_new(reports->html_file, totals, location);
    reports->summary_file = spool_new(location, REPORT_SUMMARY, SPOOL_REPORT, error);
    reports->trx = trx_new(reports->trx_file, totals, &reports->xml_events, location, error);
    reports->junit = junit_new(reports->junit_file, totals, &reports->xml_events, location, error);
    return reports;
}

void report_set_free(ReportSet *reports)
{
    if (reports == NULL)
        return;
    trx_free(reports->trx);
    junit_free(reports->junit);
    spool_free(reports->trx_file);
    spool_free(reports->junit_file);
    timings_free(reports->timings);
    spool_free(reports->timings_file);
    html_free(reports->html);
    spool_free(reports->html_file);
    spool_free(reports->summary_file);
    xml_events_clear(&reports->xml_events);
    g_array_unref(reports->asked);
    g_free(reports->folder);
    g_free(reports->suffix);
    g_free(reports);
}

void report_set_ask(ReportSet *reports, OutputKind kind)
{
    static const ResultFormat *const formats[OUTPUT_KINDS] = {[OUTPUT_NUNIT] = &nunit_format,
                                                              [OUTPUT_XUNIT] = &xunit_format,
                                                              [OUTPUT_CTRF] = &ctrf_format};
    if (formats[kind] == NULL)
        return;
    ReportLocation location = {reports->folder, reports->suffix};
    AskedReport report = {formats[kind],
                          spool_new(location, report_names[kind], SPOOL_REPORT, reports->error),
                          case_groups_new(location, report_names[kind], reports->error)};
    g_array_append_val(reports->asked, report);
}

static void add_result(ReportSet *reports, const Event *event)
{
    Event shown = *event;
    if (shown.test_finished.outcome == OUTCOME_UNAFFECTED)
        shown.test_finished.message = UNAFFECTED_MESSAGE;
    trx_add(reports->trx, &shown);
    junit_add(reports->junit, &shown);
    for (EACH_AT(const AskedReport, report, reports->asked)) {
        GString *out = case_groups_begin(report->cases, &shown);
        report->format->append_case(out, &shown, reports->totals,
                                    tally_total(&case_groups_counts(report->cases, NULL)->tally));
        case_groups_end(report->cases);
    }
}

void report_set_on_event(const Event *event, void *data)
{
    ReportSet *reports = data;
    totals_add(reports->totals, event);
    xml_events_add(&reports->xml_events, event);
    timings_add(reports->timings, event);
    html_add(reports->html, event);
    if (event->kind == EVENT_TEST_FINISHED)
        add_result(reports, event);
}

/* Most readers of XML look at the tests alone, so the run itself fails as one. */
static void add_verdict(ReportSet *reports)
{
    g_autofree char *verdict = totals_verdict(reports->totals);
    Event event = {.kind = EVENT_TEST_FINISHED, .usec = reports->totals->usec};
    event.test_finished = (TestFinished){
        .suite = "lanes",
        .name = REPORT_VERDICT_ENTRY,
        .class_name = "lanes",
        .outcome = OUTCOME_FAILED,
        .failure = FAILURE_ERROR,
        .message = verdict,
    };
    xml_events_add(&reports->xml_events, &event);
    add_result(reports, &event);
}

void report_set_complete(ReportSet *reports)
{
    const Totals *totals = reports->totals;
    if (totals->verdict != VERDICT_PASSED &&
        (totals->tally.failed == 0 || totals->rebuilt || totals->unaccounted > 0))
        add_verdict(reports);
    trx_finish(reports->trx);
    junit_finish(reports->junit);
    for (EACH_AT(const AskedReport, report, reports->asked)) {
        report->format->write(report->file, report->cases, totals);
        spool_flush(report->file);
    }
    timings_append(spool_text(reports->timings_file), reports->timings, totals);
    html_finish(reports->html);
    summary_append(spool_text(reports->summary_file), totals);
    spool_flush(reports->trx_file);
    spool_flush(reports->junit_file);
    spool_flush(reports->timings_file);
    spool_flush(reports->html_file);
    spool_flush(reports->summary_file);
}

void report_set_publish(ReportSet *reports)
{
    spool_publish(reports->trx_file);
    spool_publish(reports->junit_file);
    for (EACH_AT(const AskedReport, report, reports->asked))
        spool_publish(report->file);
    spool_publish(reports->timings_file);
    spool_publish(reports->html_file);
    spool_publish(reports->summary_file);
}

void report_set_remove(ReportLocation location)
{
    static const char *const names[] = {REPORT_SUMMARY, REPORT_TRX, REPORT_JUNIT, REPORT_TIMINGS,
                                        REPORT_HTML};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        g_autofree char *path = report_location_path(location, names[i]);
        unlink(path);
    }
}

bool report_subfolder_is_own(ReportLocation location, const char *name)
{
    g_autofree char *pattern = g_strdup_printf("^(attachments|lane-[0-9]+)%s$", location.suffix);
    g_autofree char *marker =
        g_build_filename(location.folder, name, REPORT_SUBFOLDER_MARKER, NULL);
    return access(marker, F_OK) == 0 && g_regex_match_simple(pattern, name, G_REGEX_RAW, 0);
}
