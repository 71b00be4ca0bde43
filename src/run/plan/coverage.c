#include "run/plan/coverage.h"

#include "base/collections.h"
#include "config/collect.h"
#include "drivers/coverage/output_copy.h"
#include "report/coverage_files.h"
#include "run/result/suite_reports.h"

#include <unistd.h>

bool coverage_is_collected(const Plan *plan)
{
    for (EACH(PlannedSuite, planned, plan->suites))
        if (planned->catalog->coverage != NULL)
            return true;
    return false;
}

bool coverage_check_flags(const RunInfo *info, GError **error)
{
    const GPtrArray *arguments = info->request->coverage_arguments;
    unsigned formats = 0;
    for (size_t i = 0; i + 1 < arguments->len; i++)
        if (g_str_has_suffix(arguments->pdata[i], "-output-format") &&
            !collect_parse_formats(arguments->pdata[i + 1], &formats, error))
            return false;
    g_auto(Collectors) collectors = {0};
    bool is_valid = collectors_add(&collectors, info->settings->collect, error);
    for (CollectorKind kind = 0; is_valid && kind < COLLECTOR_KINDS; kind++) {
        g_autofree char *list = xml_get(collectors.configurations[kind], "Format");
        g_autofree char *plain = list != NULL ? g_uri_unescape_string(list, NULL) : NULL;
        is_valid = collect_parse_formats(plain, &formats, error);
    }
    return is_valid || fail_prefix(error, "--collect: ");
}

/* Returns false for an error that ends the run. */
static bool assign_tool(const Plan *plan, PlannedSuite *planned, const CoverageOptions *options,
                        GString *lacking, GError **error)
{
    const Suite *suite = planned->suite;
    Catalog *catalog = planned->catalog;
    if (suite->protocol == PROTOCOL_COMMAND ||
        (!options->is_asked && !coverage_is_configured(suite, catalog->settings)))
        return true;
    g_autoptr(GPtrArray) warnings = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GError) problem = NULL;
    catalog->coverage = coverage_plan_new(suite, catalog->settings, plan->build->dotnet, options,
                                          warnings, &problem);
    if (problem != NULL && error_exit_code(problem) == EXIT_USAGE)
        return fail(error, EXIT_USAGE, "%s: %s", suite->label, problem->message);
    if (problem != NULL) {
        g_string_append_printf(lacking, "\n%s: %s", suite->label, problem->message);
        return true;
    }
    for (size_t i = 0; i < warnings->len; i++)
        recorder_warn(plan->recorder, "coverage", "%s: %s", suite->label,
                      (char *)warnings->pdata[i]);
    if (catalog->coverage->threshold.percent > 0 && run_is_part(plan->info))
        return fail(error, EXIT_USAGE,
                    "%s: coverlet's threshold is about all of the tests, and a shard or a worker "
                    "runs only some. Pass --coverlet-threshold 0, and check the merged coverage",
                    suite->label);
    g_autofree char *report =
        suite_reports_coverage_path(plan->recorder, suite, catalog->coverage->report_name);
    if (report != NULL)
        unlink(report);
    coverage_files_remove(report != NULL
                              ? report
                              : report_folder_report_path(plan->recorder->results, OUTPUT_COVERAGE),
                          catalog->coverage->formats);
    return true;
}

bool coverage_assign(const Plan *plan, GError **error)
{
    const Settings *settings = plan->info->settings;
    g_auto(Collectors) collectors = {0};
    collectors_add(&collectors, settings->collect, NULL);
    CoverageOptions options = {settings->collect != NULL || settings->coverlet ||
                                   settings->coverage,
                               settings->coverlet,
                               settings->coverage,
                               &collectors,
                               plan->info->request->coverage_arguments,
                               plan->info->request->outputs.names[OUTPUT_COVERAGE] != NULL};
    g_autoptr(GString) lacking = g_string_new(NULL);
    for (EACH(PlannedSuite, planned, plan->suites))
        if (!assign_tool(plan, planned, &options, lacking, error))
            return false;
    if (!coverage_is_collected(plan) && options.is_asked)
        return fail(error, EXIT_SETUP, "no suite can collect coverage%s",
                    lacking->len > 0 ? lacking->str : ", as none is a .NET assembly");
    if (lacking->len > 0)
        recorder_warn(plan->recorder, "coverage", "no coverage is collected from:%s", lacking->str);
    else if (!coverage_is_collected(plan) &&
             (options.arguments->len > 0 ||
              plan->info->request->outputs.names[OUTPUT_COVERAGE] != NULL))
        recorder_warn(plan->recorder, "coverage",
                      "no coverage is collected without --coverage, --coverlet or --collect");
    for (EACH(PlannedSuite, planned, plan->suites))
        if (planned->suite->hits_folder != NULL && planned->catalog->coverage == NULL)
            planned->catalog->coverage = coverage_plan_for_msbuild();
    return true;
}

void coverage_choose_copies(const Plan *plan)
{
    bool is_told = false;
    for (EACH(PlannedSuite, planned, plan->suites)) {
        if (planned->catalog->coverage == NULL ||
            (plan->isolation.has_private_copies &&
             !folder_has_linked_assembly(planned->suite->folder)))
            continue;
        output_copy_choose(planned->catalog, plan->info->id);
        if (!is_told)
            recorder_inform(
                plan->recorder, "coverage",
                "%s, so for coverage a suite runs in one host, from a copy of its folder",
                plan->isolation.has_private_copies ? "an output folder has links to assemblies"
                                                   : "lanes have no private output folders here");
        is_told = true;
    }
}
