#include "run/monitor/coverage_sum.h"

#include "base/collections.h"
#include "base/files.h"
#include "base/scratch.h"
#include "drivers/coverage/merger.h"
#include "import/cobertura_reader.h"
#include "model/coverage_tools.h"

#include <fcntl.h>

CoverageSum *coverage_sum_new(void)
{
    return NEW(CoverageSum, coverage_new(), g_ptr_array_new_with_free_func(g_free));
}

void coverage_sum_free(CoverageSum *sum)
{
    coverage_free(sum->coverage);
    g_ptr_array_unref(sum->binaries);
    tree_remove(sum->scratch);
    g_free(sum->scratch);
    g_free(sum);
}

static bool copy_file(const char *from, const char *to, GError **error)
{
    autofd int fd = open(from, O_RDONLY | O_CLOEXEC);
    return fd >= 0 ? file_copy_from_fd(fd, to, error)
                   : fail_errno(error, EXIT_SETUP, "cannot read %s", from);
}

static bool add_microsofts(CoverageSum *sum, const char *cobertura, GError **error)
{
    Coverage *own = cobertura_read(cobertura, NULL, error);
    if (own == NULL)
        return false;
    coverage_credit_microsoft(own);
    coverage_merge(sum->coverage, own);
    return true;
}

static bool add_coverlets(CoverageSum *sum, const CoverageFiles *files, GError **error)
{
    Coverage *own = cobertura_read(files->cobertura, files->branches, error);
    if (own == NULL)
        return false;
    if ((sum->coverage->formats & COVERAGE_JSON) != 0 && files->branches != NULL)
        own->coverlet = json_parse_file(files->branches, NULL);
    coverage_merge(sum->coverage, own);
    return true;
}

bool coverage_sum_add(CoverageSum *sum, const CoveragePlan *plan, const CoverageFiles *files,
                      GError **error)
{
    if (files->cobertura != NULL && !add_coverlets(sum, files, error))
        return false;
    if (files->microsoft == NULL)
        return true;
    if (!coverage_plan_is_binary(plan))
        return add_microsofts(sum, files->microsoft, error);
    if (sum->scratch == NULL && (sum->scratch = scratch_make("coverage-", error)) == NULL)
        return false;
    g_autofree char *path = g_strdup_printf("%s/%u.coverage", sum->scratch, sum->binaries->len);
    if (!copy_file(files->microsoft, path, error))
        return false;
    g_ptr_array_add(sum->binaries, g_steal_pointer(&path));
    /* The folder's name has the package's version, and a newer tool reads an older one's reports.
     */
    if (sum->tool_folder == NULL ||
        strverscmp(plan->folders[COLLECTOR_MICROSOFT], sum->tool_folder) > 0)
        sum->tool_folder = plan->folders[COLLECTOR_MICROSOFT];
    return true;
}

bool coverage_sum_complete(CoverageSum *sum, const Dotnet *dotnet, const char *binary_path,
                           const char *xml_path, int cancel_fd, GError **error)
{
    if (sum->binaries->len == 0)
        return true;
    unsigned formats = sum->coverage->formats;
    g_autofree char *cobertura = g_build_filename(sum->scratch, "sum.cobertura.xml", NULL);
    g_autofree char *binary = (formats & COVERAGE_BINARY) != 0
                                  ? g_build_filename(sum->scratch, "sum.coverage", NULL)
                                  : NULL;
    g_autofree char *xml =
        (formats & COVERAGE_XML) != 0 ? g_build_filename(sum->scratch, "sum.xml", NULL) : NULL;
    return merger_run(dotnet, sum->tool_folder, sum->binaries,
                      (MergerOutputs){cobertura, binary, xml}, sum->scratch, cancel_fd, error) &&
           add_microsofts(sum, cobertura, error) &&
           (binary == NULL || copy_file(binary, binary_path, error)) &&
           (xml == NULL || copy_file(xml, xml_path, error));
}
