#include "drivers/coverage/host.h"

#include "base/collections.h"
#include "base/files.h"
#include "drivers/coverage/start.h"
#include "project/paths.h"

bool host_is_covered(const Host *host)
{
    return host->coverage_folder != NULL;
}

void coverage_files_clear(CoverageFiles *files)
{
    tree_remove(files->cobertura);
    tree_remove(files->branches);
    tree_remove(files->microsoft);
    g_free(files->microsoft);
    g_free(files->cobertura);
    g_free(files->branches);
}

/* coverlet.MTP puts a time in the names, and may be told to put a word before them. */
static void find_files(const char *folder, bool is_nested, bool has_microsoft, CoverageFiles *out)
{
    g_auto(GStrv) names = folder_names(folder);
    for (char **name = names; *name != NULL; name++) {
        g_autofree char *path = g_build_filename(folder, *name, NULL);
        char **kind = g_str_has_suffix(*name, ".json") ? &out->branches : &out->cobertura;
        if (is_nested)
            find_files(path, false, has_microsoft, out);
        else if (*kind == NULL &&
                 g_regex_match_simple(
                     "(^|\\.)coverage\\.(cobertura\\.(\\d+\\.)?xml|(\\d+\\.)?json)$", *name,
                     G_REGEX_RAW, 0))
            *kind = g_steal_pointer(&path);
        else if (has_microsoft && out->microsoft == NULL &&
                 path_ends_in_any(*name, WORDS(".coverage", ".cobertura.xml")))
            out->microsoft = g_steal_pointer(&path);
    }
}

const char *host_coverage_warnings(const Host *host)
{
    return host->collector != NULL ? collector_warnings(host->collector) : "";
}

bool host_find_coverage(const Host *host, CoverageFiles *out, GError **error)
{
    const CoveragePlan *plan = host->catalog->coverage;
    bool has_microsoft = plan->folders[COLLECTOR_MICROSOFT] != NULL,
         has_coverlet =
             plan->tool == COVERAGE_COVERLET || plan->folders[COLLECTOR_COVERLET] != NULL;
    find_files(host->coverage_folder, host->collector != NULL, has_microsoft, out);
    g_autofree char *death = host_describe_death(host);
    /* A tool reports a host that died as one that ran nothing. */
    if (!host_has_coverage_counts(host))
        return fail(error, EXIT_FAILED, "the test host %s before it wrote down what it had run",
                    death != NULL ? death : "was ended");
    if (host->catalog->coverage->tool == COVERAGE_MSBUILD)
        return true;
    if ((out->cobertura != NULL) == has_coverlet && (out->microsoft != NULL) == has_microsoft &&
        (host->collector == NULL || collector_state(host->collector) == COLLECTOR_REPORTED))
        return true;
    g_autofree char *output =
        host->collector != NULL ? g_strdup(host_coverage_warnings(host)) : host_output(host);
    return fail(error, EXIT_FAILED, "the coverage tool wrote no report%s%s",
                text_is_blank(output) ? "" : ":\n", text_is_blank(output) ? "" : output);
}
