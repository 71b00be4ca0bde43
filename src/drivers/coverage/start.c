#include "drivers/coverage/start.h"

#include "base/files.h"

#include <sys/wait.h>

bool host_coverage_begin(Host *host, void (*collector_changed)(void *host), GError **error)
{
    const CoveragePlan *plan = host->catalog->coverage;
    HostSetup *setup = &host->setup;
    /* coverlet.MTP has no option for a folder of its own. */
    host->coverage_folder = plan->tool == COVERAGE_COVERLET
                                ? g_strdup(host->site->results_folder)
                                : g_strconcat(setup->file_prefix, "-coverage", NULL);
    if (!folder_make(host->coverage_folder, error))
        return false;
    if (plan->tool == COVERAGE_MSBUILD && host->catalog->suite->protocol == PROTOCOL_MTP)
        return true;
    if (plan->tool == COVERAGE_COLLECTOR || plan->tool == COVERAGE_MSBUILD) {
        host->collector = collector_start(host->site, host->catalog, host->coverage_folder,
                                          collector_changed, host, error);
        return host->collector != NULL;
    }
    if (plan->tool == COVERAGE_COVERLET) {
        g_ptr_array_add(setup->arguments, g_strdup("--coverlet"));
        host_setup_add_option(setup, "--coverlet-output-format", "cobertura");
        host_setup_add_option(setup, "--coverlet-output-format", "json");
    } else {
        bool is_binary = coverage_plan_is_binary(plan);
        g_autofree char *path = g_strconcat(
            host->coverage_folder, is_binary ? "/host.coverage" : "/host.cobertura.xml", NULL);
        g_ptr_array_add(setup->arguments, g_strdup("--coverage"));
        host_setup_add_option(setup, "--coverage-output-format",
                              is_binary ? "coverage" : "cobertura");
        host_setup_add_option(setup, "--coverage-output", path);
    }
    for (size_t i = 0; i < plan->arguments->len; i++)
        g_ptr_array_add(setup->arguments, g_strdup(plan->arguments->pdata[i]));
    return true;
}

bool host_has_coverage_counts(const Host *host)
{
    if (host->child == NULL || host->terminated || child_status(host->child) < 0 ||
        !WIFEXITED(child_status(host->child)))
        return false;
    /* Under MTP that status is a controller's, and the counts are written as the request ends. */
    return host->collector != NULL || (host->answered && host->asked_to_stop);
}
