#include "run/monitor/coverage.h"

#include "base/collections.h"
#include "base/files.h"
#include "drivers/coverage/host.h"
#include "import/cobertura_reader.h"
#include "model/coverage_tools.h"
#include "project/hits.h"
#include "report/coverage_files.h"
#include "report/report_set.h"
#include "run/result/events.h"
#include "run/result/suite_reports.h"
#include "run/slot/result_details.h"

#include <fcntl.h>

static char *own_report(const Plan *plan, const PlannedSuite *planned)
{
    return suite_reports_coverage_path(plan->recorder, planned->suite,
                                       planned->catalog->coverage->report_name);
}

CoverageMonitor coverage_monitor_make(const Plan *plan)
{
    CoverageMonitor monitor = {
        plan, .own_reports = table_by_text((GDestroyNotify)coverage_sum_free),
        .thresholds = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)coverage_sum_free),
        .warned = g_hash_table_new(NULL, NULL)};
    for (EACH(PlannedSuite, planned, plan->suites)) {
        const CoveragePlan *own = planned->catalog->coverage;
        if (own == NULL || own->tool == COVERAGE_MSBUILD)
            continue;
        g_autofree char *path = own_report(plan, planned);
        if (monitor.sum == NULL)
            monitor.sum = coverage_sum_new();
        if (path != NULL && !g_hash_table_contains(monitor.own_reports, path))
            g_hash_table_insert(monitor.own_reports, g_strdup(path), coverage_sum_new());
        /* A step that takes every file in a format would otherwise count that suite twice. */
        CoverageSum *sum =
            path != NULL ? g_hash_table_lookup(monitor.own_reports, path) : monitor.sum;
        sum->coverage->formats |= own->formats;
        if (own->threshold.is_set)
            g_hash_table_insert(monitor.thresholds, planned, coverage_sum_new());
    }
    return monitor;
}

void coverage_monitor_clear(CoverageMonitor *monitor)
{
    g_clear_pointer(&monitor->sum, coverage_sum_free);
    g_hash_table_unref(monitor->own_reports);
    g_hash_table_unref(monitor->thresholds);
    g_hash_table_unref(monitor->warned);
}

void coverage_monitor_lose(CoverageMonitor *monitor, Slot *slot, const char *why)
{
    const SlotHost *own = &slot->current;
    g_autofree char *batches =
        g_strdup_printf("%d request%s", own->requests, text_plural(own->requests));
    g_autofree char *message =
        g_strdup_printf("The coverage of %s in lane %d is missing: %s",
                        own->requests > 0 ? batches : "discovery", slot->number, why);
    monitor->missing++;
    slot_emit_error(slot, own->planned->suite, &(SuiteError){"coverage", message});
}

/* An isolated lane has a folder of its own in that place. */
static bool take_hits(const Slot *slot, GError **error)
{
    const char *folder = slot->current.planned->suite->hits_folder;
    if (folder == NULL || slot->pool->isolation.kind != LANE_NAMESPACES)
        return true;
    autofd int fd = lane_open_path(slot->lane, folder, O_RDONLY | O_DIRECTORY);
    if (fd < 0)
        return fail_errno(error, EXIT_FAILED, "cannot read coverlet's counts");
    g_autofree char *inside = g_strdup_printf("/proc/self/fd/%d", fd);
    return hits_move(inside, folder, error);
}

static bool add_to_sums(const CoverageMonitor *monitor, const PlannedSuite *planned,
                        const CoverageFiles *files, GError **error)
{
    g_autofree char *path = own_report(monitor->plan, planned);
    CoverageSum *sums[] = {monitor->sum,
                           path != NULL ? g_hash_table_lookup(monitor->own_reports, path) : NULL,
                           g_hash_table_lookup(monitor->thresholds, planned)};
    for (size_t i = 0; i < G_N_ELEMENTS(sums); i++)
        if (sums[i] != NULL && !coverage_sum_add(sums[i], planned->catalog->coverage, files, error))
            return false;
    return true;
}

bool coverage_monitor_take(CoverageMonitor *monitor, Slot *slot)
{
    Recorder *recorder = slot->recorder;
    const SlotHost *own = &slot->current;

    g_auto(CoverageFiles) files = {0};
    g_autoptr(GError) error = NULL;
    if (!host_find_coverage(own->host, &files, &error) || !take_hits(slot, &error) ||
        !add_to_sums(monitor, own->planned, &files, &error)) {
        if (recorder->stop->cause != STOP_NONE)
            monitor->cut_short++;
        else
            coverage_monitor_lose(monitor, slot, error->message);
        return false;
    }
    monitor->reports += files.cobertura != NULL || files.microsoft != NULL;
    const char *warnings = host_coverage_warnings(own->host);
    if (warnings[0] != '\0' && g_hash_table_add(monitor->warned, (PlannedSuite *)own->planned))
        recorder_warn(recorder, "coverage", "%s: %s", own->planned->suite->label, warnings);
    return true;
}

static void check_threshold(const CoverageMonitor *monitor, const PlannedSuite *planned)
{
    Recorder *recorder = monitor->plan->recorder;
    const CoverageSum *sum = g_hash_table_lookup(monitor->thresholds, planned);
    /* A run that lacks some counts has failed for that. */
    bool is_whole = monitor->missing == 0 && !run_is_part(recorder->info);
    g_autofree char *shortfall =
        sum != NULL && is_whole
            ? threshold_shortfall(&planned->catalog->coverage->threshold, sum->coverage)
            : NULL;
    if (shortfall != NULL)
        emit_error(recorder, planned->suite, &(SuiteError){"coverage threshold", shortfall});
}

/* Microsoft's report goes to `named`, or else beside the Cobertura one. */
static bool complete(const Plan *plan, CoverageSum *sum, const char *cobertura_path,
                     const char *named)
{
    g_autofree char *binary = coverage_file_beside(cobertura_path, COVERAGE_BINARY),
                    *xml = coverage_file_beside(cobertura_path, COVERAGE_XML);
    bool is_xml = (sum->coverage->formats & COVERAGE_XML) != 0;
    g_autoptr(GError) error = NULL;
    if (!coverage_sum_complete(sum, plan->build->dotnet, named != NULL && !is_xml ? named : binary,
                               named != NULL ? named : xml, plan->info->cancel_fd, &error) &&
        !recorder_must_stop(plan->recorder))
        stop_fail(plan->recorder->stop, error);
    return error == NULL;
}

/* A name that the suite gives is for the report in the format that it asks for. */
static void write_own_report(const Plan *plan, const char *path, CoverageSum *sum)
{
    bool names_microsofts = sum->binaries->len > 0 && !g_str_has_suffix(path, "/" REPORT_COVERAGE);
    if (!complete(plan, sum, path, names_microsofts ? path : NULL))
        return;
    if (names_microsofts)
        report_folder_note_other_report(plan->recorder->results, path);
    else
        suite_reports_write_coverage(plan->recorder, path, sum->coverage);
}

void coverage_monitor_finish(const CoverageMonitor *monitor)
{
    Recorder *recorder = monitor->plan->recorder;
    if (monitor->sum == NULL)
        return;
    /* A figure from a part of the tests would pass for that of all. */
    if (monitor->cut_short > 0 || recorder->stop->cause > STOP_FAILURES) {
        recorder_warn(recorder, "coverage", "the run was stopped, so it has no coverage");
        return;
    }
    if (monitor->missing > 0 && monitor->reports == 0)
        return;
    if (monitor->missing > 0)
        recorder_warn(recorder, "coverage",
                      "the coverage figure is too low, since it lacks the counts of %d host%s",
                      monitor->missing, text_plural(monitor->missing));
    TABLE_FOREACH(monitor->own_reports, path, sum)
        write_own_report(monitor->plan, path, sum);
    for (EACH(PlannedSuite, planned, monitor->plan->suites))
        check_threshold(monitor, planned);
    const char *named = recorder->info->request->outputs.names[OUTPUT_MICROSOFT] != NULL
                            ? report_folder_report_path(recorder->results, OUTPUT_MICROSOFT)
                            : NULL;
    if (!complete(monitor->plan, monitor->sum,
                  report_folder_report_path(recorder->results, OUTPUT_COVERAGE), named))
        return;
    Coverage *coverage = monitor->sum->coverage;
    CoverageWritten written = report_folder_write_coverage(recorder->results, coverage);
    g_autofree char *messages =
        (coverage->formats & COVERAGE_TEAMCITY) != 0 ? coverage_for_teamcity(coverage) : NULL;
    if (messages != NULL)
        recorder_inform(recorder, "coverage", "the coverage, for TeamCity:\n%s", messages);
    recorder_emit(recorder, &(Event){EVENT_COVERAGE_WRITTEN, .coverage_written = written});
    if (written.lines == 0 && monitor->reports > 0)
        recorder_warn(
            recorder, "coverage",
            "the coverage tool found no code to watch. It leaves out test assemblies, and "
            "those whose symbols or sources are not on this machine");
}
