#include "report/reports.h"

#include "report/html.h"
#include "report/junit.h"
#include "report/summary.h"
#include "report/timings.h"
#include "report/trx.h"

#include <unistd.h>

struct Reports {
    Digest *digest;
    Spool *trx_file;
    Spool *junit_file;
    Spool *timings_file;
    Spool *html_file;
    Spool *summary_file;
    Stamps stamps;
    Timings *timings;
    Trx *trx;
    Junit *junit;
    Html *html;
};

Reports *reports_new(Place place, Digest *digest, GError **error)
{
    Reports *reports = g_new0(Reports, 1);
    reports->digest = digest;
    stamps_init(&reports->stamps);
    reports->trx_file = spool_new(place, REPORT_TRX, SPOOL_REPORT, error);
    reports->junit_file = spool_new(place, REPORT_JUNIT, SPOOL_REPORT, error);
    reports->timings_file = spool_new(place, REPORT_TIMINGS, SPOOL_REPORT, error);
    reports->timings = timings_new();
    reports->html_file = spool_new(place, REPORT_HTML, SPOOL_REPORT, error);
    reports->html = html_new(reports->html_file, digest, place);
    reports->summary_file = spool_new(place, REPORT_SUMMARY, SPOOL_REPORT, error);
    reports->trx = trx_new(reports->trx_file, digest, &reports->stamps, place, error);
    reports->junit = junit_new(reports->junit_file, digest, &reports->stamps, place, error);
    return reports;
}

void reports_free(Reports *reports)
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
    stamps_clear(&reports->stamps);
    g_free(reports);
}

static void add_result(Reports *reports, const Event *event)
{
    trx_add(reports->trx, event);
    junit_add(reports->junit, event);
}

void reports_on_event(const Event *event, void *data)
{
    Reports *reports = data;
    digest_add(reports->digest, event);
    stamps_add(&reports->stamps, event);
    timings_add(reports->timings, event);
    html_add(reports->html, event);
    if (event->kind == EVENT_TEST_FINISHED)
        add_result(reports, event);
}

/* Most readers of XML look at the tests alone, so the run itself fails as one. */
static void add_verdict(Reports *reports)
{
    g_autofree char *verdict = digest_verdict(reports->digest);
    Event event = {.kind = EVENT_TEST_FINISHED, .usec = reports->digest->usec};
    event.test_finished = (TestFinished){
        .suite = "lanes",
        .name = REPORT_VERDICT_ENTRY,
        .class_name = "lanes",
        .outcome = OUTCOME_FAILED,
        .failure = FAILURE_ERROR,
        .message = verdict,
    };
    stamps_add(&reports->stamps, &event);
    add_result(reports, &event);
}

void reports_complete(Reports *reports)
{
    const Digest *digest = reports->digest;
    if (digest->verdict != VERDICT_PASSED &&
        (digest->tally.failed == 0 || digest->rebuilt || digest->unaccounted > 0))
        add_verdict(reports);
    trx_finish(reports->trx);
    junit_finish(reports->junit);
    timings_append(spool_text(reports->timings_file), reports->timings, digest);
    html_finish(reports->html);
    summary_append(spool_text(reports->summary_file), digest);
    spool_flush(reports->trx_file);
    spool_flush(reports->junit_file);
    spool_flush(reports->timings_file);
    spool_flush(reports->html_file);
    spool_flush(reports->summary_file);
}

void reports_publish(Reports *reports)
{
    spool_publish(reports->trx_file);
    spool_publish(reports->junit_file);
    spool_publish(reports->timings_file);
    spool_publish(reports->html_file);
    spool_publish(reports->summary_file);
}

void reports_remove(Place place)
{
    static const char *const names[] = {REPORT_SUMMARY, REPORT_TRX, REPORT_JUNIT, REPORT_TIMINGS,
                                        REPORT_HTML};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        g_autofree char *path = place_path(place, names[i]);
        unlink(path);
    }
}
