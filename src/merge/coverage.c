#include "merge/coverage.h"

#include "base/collections.h"
#include "base/files.h"
#include "import/cobertura_reader.h"
#include "report/cobertura.h"
#include "report/coverage_files.h"

/* Artifacts are often downloaded without their folders. */
static char *find_file(const ReportFile *report)
{
    g_autofree char *folder = g_path_get_dirname(report->path);
    g_autofree char *base = g_path_get_basename(report->coverage_file);
    const char *names[] = {report->coverage_file, base};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        g_autofree char *path = g_canonicalize_filename(names[i], folder);
        if (cobertura_is_ours(path, report->id))
            return g_steal_pointer(&path);
    }
    return NULL;
}

static void add_report(Completeness *completeness, Coverage *coverage, const ReportFile *report,
                       const char *path)
{
    g_autoptr(GError) error = NULL;
    Coverage *own = cobertura_read(path, NULL, &error);
    if (own == NULL) {
        g_autofree char *named = path_for_display(path);
        g_ptr_array_add(completeness->problems, g_strdup_printf("%s: %s", named, error->message));
        return;
    }
    own->at_least = report->covers_at_least;
    own->formats = cobertura_formats(path) & (COVERAGE_OPENCOVER | COVERAGE_LCOV | COVERAGE_JSON);
    g_autofree char *json = coverage_file_beside(path, COVERAGE_JSON),
                    *shown = path_for_display(json);
    if ((own->formats & COVERAGE_JSON) != 0 &&
        (own->coverlet = json_parse_file(json, NULL)) == NULL)
        g_ptr_array_add(
            completeness->problems,
            g_strdup_printf("%s is missing or damaged: keep it beside its report", shown));
    coverage_merge(coverage, own);
}

/* The queue keeps the results of a worker that is lost, but not its coverage. */
static bool counts_adopted(const Completeness *completeness, const ReportFile *report)
{
    TABLE_FOREACH(report->pieces, piece, count)
        if (((PieceCount *)count)->adopted &&
            g_hash_table_lookup(completeness->pieces, piece) == report)
            return true;
    return false;
}

/* Why the sum lacks the coverage of some of that run's results, or NULL. */
static char *gap_in(const Completeness *completeness, const ReportFile *report, bool has_file)
{
    g_autofree char *name = report_file_name(report);
    if (counts_adopted(completeness, report))
        return g_strdup_printf("the coverage of a lost worker is missing, though %s has its "
                               "results; run the jobs again",
                               name);
    if (has_file || g_hash_table_contains(completeness->replaced, report))
        return NULL;
    if (report->coverage_file != NULL)
        return g_strdup_printf("the coverage of %s is missing: put that run's %s beside its report",
                               name, report->coverage_file);
    return report->share.plan != NULL && tally_total(&report->tally) > 0
               ? g_strdup_printf("%s collected no coverage, but other jobs did", name)
               : NULL;
}

Coverage *merge_coverage(Completeness *completeness)
{
    g_autoptr(Coverage) coverage = coverage_new();
    g_autoptr(GPtrArray) gaps = g_ptr_array_new_with_free_func(g_free);
    size_t written = 0, found = 0;
    for (EACH(const ReportFile, report, completeness->taken)) {
        g_autofree char *path = report->coverage_file != NULL ? find_file(report) : NULL;
        written += report->coverage_file != NULL;
        found += path != NULL;
        if (path != NULL)
            add_report(completeness, coverage, report, path);
        char *gap = gap_in(completeness, report, path != NULL);
        if (gap != NULL)
            g_ptr_array_add(gaps, gap);
    }
    if (found > 0) {
        g_ptr_array_extend_and_steal(completeness->problems, g_steal_pointer(&gaps));
        return g_steal_pointer(&coverage);
    }
    /* A pipeline may take the coverage another way. */
    if (written > 0)
        g_ptr_array_add(completeness->warnings,
                        g_strdup("the runs collected coverage, but none of those files is beside "
                                 "its report, so the merge has none"));
    return NULL;
}
