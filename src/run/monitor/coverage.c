#include "run/monitor/coverage.h"

#include "base/collections.h"
#include "base/files.h"
#include "drivers/coverage/host.h"
#include "import/cobertura_reader.h"
#include "model/coverage_tools.h"
#include "project/hits.h"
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
        plan, NULL, g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)coverage_free),
        g_hash_table_new(NULL, NULL)};
    for (EACH(PlannedSuite, planned, plan->suites)) {
        const CoveragePlan *own = planned->catalog->coverage;
        if (own == NULL || own->tool == COVERAGE_MSBUILD)
            continue;
        monitor.sum = monitor.sum != NULL ? monitor.sum : coverage_new();
        g_autofree char *report = own_report(plan, planned);
        if (own->threshold.is_set || report != NULL)
            g_hash_table_insert(monitor.own_sums, planned, coverage_new());
    }
    return monitor;
}

void coverage_monitor_clear(CoverageMonitor *monitor)
{
    g_clear_pointer(&monitor->sum, coverage_free);
    g_hash_table_unref(monitor->own_sums);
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

static bool add_report(Coverage *sum, const PlannedSuite *planned, const CoverageFiles *files,
                       GError **error)
{
    if (sum == NULL || files->cobertura == NULL)
        return true;
    Coverage *coverage = cobertura_read(files->cobertura, files->branches, error);
    if (coverage == NULL)
        return false;
    if (planned->catalog->coverage->tool == COVERAGE_MICROSOFT)
        coverage_credit_microsoft(coverage);
    coverage_merge(sum, coverage);
    return true;
}

bool coverage_monitor_take(CoverageMonitor *monitor, Slot *slot)
{
    Recorder *recorder = slot->recorder;
    const SlotHost *own = &slot->current;
    Coverage *own_sum = g_hash_table_lookup(monitor->own_sums, own->planned);
    g_auto(CoverageFiles) files = {0};
    g_autoptr(GError) error = NULL;
    if (!host_find_coverage(own->host, &files, &error) || !take_hits(slot, &error) ||
        !add_report(monitor->sum, own->planned, &files, &error) ||
        !add_report(own_sum, own->planned, &files, &error)) {
        if (recorder->stop->cause != STOP_NONE)
            monitor->cut_short++;
        else
            coverage_monitor_lose(monitor, slot, error->message);
        return false;
    }
    monitor->reports += files.cobertura != NULL;
    const char *warnings = host_coverage_warnings(own->host);
    if (warnings[0] != '\0' && g_hash_table_add(monitor->warned, (PlannedSuite *)own->planned))
        recorder_warn(recorder, "coverage", "%s: %s", own->planned->suite->label, warnings);
    return true;
}

static void finish_suite(const CoverageMonitor *monitor, const PlannedSuite *planned)
{
    Recorder *recorder = monitor->plan->recorder;
    const Coverage *sum = g_hash_table_lookup(monitor->own_sums, planned);
    if (sum == NULL)
        return;
    const CoveragePlan *plan = planned->catalog->coverage;
    g_autofree char *report = own_report(monitor->plan, planned);
    if (report != NULL)
        suite_reports_write_coverage(recorder, report, sum);
    /* A run that lacks some counts has failed for that. */
    bool is_whole = monitor->missing == 0 && !run_is_part(recorder->info);
    g_autofree char *shortfall =
        plan->threshold.is_set && is_whole ? threshold_shortfall(&plan->threshold, sum) : NULL;
    if (shortfall != NULL)
        emit_error(recorder, planned->suite, &(SuiteError){"coverage threshold", shortfall});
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
    for (EACH(PlannedSuite, planned, monitor->plan->suites))
        finish_suite(monitor, planned);
    CoverageWritten written = report_folder_write_coverage(recorder->results, monitor->sum);
    recorder_emit(recorder, &(Event){EVENT_COVERAGE_WRITTEN, .coverage_written = written});
    if (written.lines == 0 && monitor->reports > 0)
        recorder_warn(
            recorder, "coverage",
            "the coverage tool found no code to watch. It leaves out test assemblies, and "
            "those whose symbols or sources are not on this machine");
}
