#include "run/project_targets.h"

#include "base/collections.h"
#include "base/files.h"
#include "run/result/events.h"

static bool is_meant(const Suite *suite, const char *project, const char *assembly)
{
    return assembly != NULL ? g_strcmp0(suite->path, assembly) == 0
                            : g_strcmp0(suite->project, project) == 0;
}

static bool has_passed(const char *project, const char *assembly, void *data)
{
    const Plan *plan = data;
    for (EACH(PlannedSuite, planned, plan->suites)) {
        const Suite *suite = planned->suite;
        const SuiteTotals *results =
            totals_suite(report_folder_totals(plan->recorder->results), suite->label);
        if (is_meant(suite, project, assembly) && results != NULL &&
            results->tally.failed + results->tally.not_run > 0)
            return false;
    }
    return plan->recorder->stop->cause <= STOP_FAILURES;
}

static void on_end(const char *project, const char *assembly, const char *output,
                   const char *failure, void *data)
{
    const Plan *plan = data;
    if (failure == NULL) {
        if (output[0] != '\0')
            recorder_inform(plan->recorder, "project-targets", "%s", output);
        return;
    }
    g_autofree char *shown = path_for_display(project);
    g_autofree char *message =
        g_strdup_printf("A target of %s failed after its tests:%s", shown, failure);
    for (EACH(const PlannedSuite, planned, plan->suites)) {
        if (is_meant(planned->suite, project, assembly)) {
            emit_error(plan->recorder, planned->suite,
                       &(SuiteError){"targets", message, .output = output});
            return;
        }
    }
    stop_fail(plan->recorder->stop, &(GError){LANES_ERROR, EXIT_SETUP, message});
}

void project_targets_run(const Plan *plan)
{
    TestTargetsListener listener = {has_passed, on_end, (Plan *)plan};
    g_autoptr(GError) error = NULL;
    if (plan->build->test_targets != NULL &&
        !test_targets_end(plan->build->test_targets, &listener, plan->info->cancel_fd, &error) &&
        !recorder_must_stop(plan->recorder))
        stop_fail(plan->recorder->stop, error);
}
