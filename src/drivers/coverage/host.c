#include "drivers/coverage/host.h"

#include "base/files.h"
#include "drivers/driver.h"
#include "project/paths.h"

#include <sys/wait.h>

bool host_is_covered(const Host *host)
{
    return host->coverage_folder != NULL;
}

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
        g_autofree char *path = g_strconcat(host->coverage_folder, "/coverage.cobertura.xml", NULL);
        g_ptr_array_add(setup->arguments, g_strdup("--coverage"));
        host_setup_add_option(setup, "--coverage-output-format", "cobertura");
        host_setup_add_option(setup, "--coverage-output", path);
    }
    for (size_t i = 0; i < plan->arguments->len; i++)
        g_ptr_array_add(setup->arguments, g_strdup(plan->arguments->pdata[i]));
    return true;
}

void coverage_files_clear(CoverageFiles *files)
{
    char *paths[] = {files->cobertura, files->branches};
    for (size_t i = 0; i < G_N_ELEMENTS(paths); i++) {
        if (paths[i] != NULL)
            tree_remove(paths[i]);
        g_free(paths[i]);
    }
}

/* coverlet.MTP puts a time in the names, and may be told to put a word before them. */
static void find_files(const char *folder, bool is_nested, CoverageFiles *out)
{
    g_auto(GStrv) names = folder_names(folder);
    for (char **name = names; *name != NULL; name++) {
        g_autofree char *path = g_build_filename(folder, *name, NULL);
        char **kind = g_str_has_suffix(*name, ".json") ? &out->branches : &out->cobertura;
        if (is_nested)
            find_files(path, false, out);
        else if (*kind == NULL &&
                 g_regex_match_simple(
                     "(^|\\.)coverage\\.(cobertura\\.(\\d+\\.)?xml|(\\d+\\.)?json)$", *name,
                     G_REGEX_RAW, 0))
            *kind = g_steal_pointer(&path);
    }
}

const char *host_coverage_warnings(const Host *host)
{
    return host->collector != NULL ? collector_warnings(host->collector) : "";
}

bool host_has_coverage_counts(const Host *host)
{
    if (host->child == NULL || host->terminated || child_status(host->child) < 0 ||
        !WIFEXITED(child_status(host->child)))
        return false;
    /* Under MTP that status is a controller's, and the counts are written as the request ends. */
    return host->collector != NULL || (host->answered && host->asked_to_stop);
}

bool host_find_coverage(const Host *host, CoverageFiles *out, GError **error)
{
    find_files(host->coverage_folder, host->collector != NULL, out);
    g_autofree char *death = host_describe_death(host);
    /* A tool reports a host that died as one that ran nothing. */
    if (!host_has_coverage_counts(host))
        return fail(error, EXIT_FAILED, "the test host %s before it wrote down what it had run",
                    death != NULL ? death : "was ended");
    if (host->catalog->coverage->tool == COVERAGE_MSBUILD)
        return true;
    if (out->cobertura != NULL &&
        (host->collector == NULL || collector_state(host->collector) == COLLECTOR_REPORTED))
        return true;
    g_autofree char *output =
        host->collector != NULL ? g_strdup(host_coverage_warnings(host)) : host_output(host);
    return fail(error, EXIT_FAILED, "the coverage tool wrote no report%s%s",
                text_is_blank(output) ? "" : ":\n", text_is_blank(output) ? "" : output);
}
