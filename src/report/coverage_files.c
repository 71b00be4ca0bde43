#include "report/coverage_files.h"

#include "report/lcov.h"
#include "report/opencover.h"

#include <inttypes.h>
#include <unistd.h>

char *coverage_file_beside(const char *cobertura_path, CoverageFormat format)
{
    static const char *const endings[] = {[COVERAGE_OPENCOVER] = ".opencover.xml",
                                          [COVERAGE_LCOV] = ".info",
                                          [COVERAGE_JSON] = ".json",
                                          [COVERAGE_BINARY] = ".coverage",
                                          [COVERAGE_XML] = ".xml"};
    g_auto(GStrv) parts = g_regex_split_simple("(?:\\.cobertura)?\\.xml$|\\.coverage$",
                                               cobertura_path, G_REGEX_RAW, 0);
    return endings[format] != NULL ? g_strconcat(parts[0], endings[format], NULL) : NULL;
}

static void write_json(Spool *file, const Coverage *coverage)
{
    g_autofree char *text = coverage->coverlet != NULL
                                ? json_dumps(coverage->coverlet, JSON_INDENT(1))
                                : g_strdup("{}");
    g_string_append_printf(spool_text(file), "%s\n", text);
}

bool coverage_files_write(const char *cobertura_path, const Coverage *coverage, GError **error)
{
    static const struct {
        CoverageFormat format;
        void (*write)(Spool *file, const Coverage *coverage);
    } writers[] = {{COVERAGE_OPENCOVER, opencover_write},
                   {COVERAGE_LCOV, lcov_write},
                   {COVERAGE_JSON, write_json}};
    for (size_t i = 0; *error == NULL && i < G_N_ELEMENTS(writers); i++) {
        if ((coverage->formats & writers[i].format) == 0)
            continue;
        g_autofree char *path = coverage_file_beside(cobertura_path, writers[i].format);
        g_autofree char *folder = g_path_get_dirname(path), *name = g_path_get_basename(path);
        g_autoptr(Spool) file = spool_new((ReportLocation){folder, ""}, name, SPOOL_REPORT, error);
        writers[i].write(file, coverage);
        spool_publish(file);
    }
    return *error == NULL;
}

void coverage_files_remove(const char *cobertura_path, unsigned formats)
{
    for (unsigned format = 1; format <= COVERAGE_XML; format <<= 1) {
        g_autofree char *path =
            (formats & format) != 0 ? coverage_file_beside(cobertura_path, format) : NULL;
        if (path != NULL)
            unlink(path);
    }
}

char *coverage_for_teamcity(const Coverage *coverage)
{
    CoverageWritten count = coverage_count(coverage->root);
    const PartCount sums[] = {{count.lines, count.covered_lines},
                              {count.branches, count.covered_branches},
                              covered_parts_count(coverage->root, 3)};
    GString *text = g_string_new(NULL);
    for (size_t i = 0; i < 2 * G_N_ELEMENTS(sums); i++)
        g_string_append_printf(
            text, "##teamcity[buildStatisticValue key='CodeCoverageAbs%c%s' value='%" PRId64 "']\n",
            "LBM"[i / 2], i % 2 ? "Total" : "Covered",
            i % 2 ? sums[i / 2].all : sums[i / 2].covered);
    return g_string_free(text, false);
}
