#include "import/find_reports.h"

#include "base/collections.h"
#include "base/error.h"
#include "base/files.h"
#include "base/text.h"
#include "report/cobertura.h"
#include "report/folder.h"

#include <sys/stat.h>

typedef struct {
    GPtrArray *reports; /* one for each file */
    char *own_folder;
    GHashTable *searched; /* resolved folders */
} Search;

void found_reports_clear(FoundReports *found)
{
    g_clear_pointer(&found->reports, g_ptr_array_unref);
    g_clear_pointer(&found->warnings, g_ptr_array_unref);
    g_clear_pointer(&found->absent, g_ptr_array_unref);
    g_clear_pointer(&found->files, g_hash_table_unref);
}

/* XML of other kinds, such as coverage, often lies beside the reports. What is no XML at all may be
 * a report that was damaged. */
static bool add_found(Search *search, const char *path, GError **error)
{
    bool is_other_xml;
    g_autoptr(GError) problem = NULL;
    g_autoptr(ReportFile) report = report_file_scan(path, &is_other_xml, &problem);
    if (report == NULL && !(is_other_xml && text_matches("\\.xml$", path))) {
        g_propagate_error(error, g_steal_pointer(&problem));
        return false;
    }
    g_autofree char *resolved = path_resolve(path);
    bool is_own = search->own_folder != NULL && path_inside(resolved, search->own_folder) != NULL;
    if (report != NULL && !(is_own && report->is_merge))
        g_ptr_array_add(search->reports, g_steal_pointer(&report));
    return true;
}

static bool add_folder(Search *search, const char *folder, GError **error)
{
    if (!g_hash_table_add(search->searched, path_resolve(folder)))
        return true;
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    if (listing == NULL)
        return fail_errno(error, EXIT_USAGE, "cannot read %s", folder);
    for (const char *name; (name = g_dir_read_name(listing)) != NULL;) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        struct stat status;
        if (name[0] == '.' || stat(path, &status) != 0)
            continue;
        /* What tests wrote or attached is no result of theirs. */
        bool is_read = S_ISDIR(status.st_mode)
                           ? text_matches("^((?-i)In|lane-\\d+(-\\d+of\\d+)?)$", name) ||
                                 add_folder(search, path, error)
                           : !text_matches("\\.(trx|xml)$|^events(-\\d+of\\d+)?\\.jsonl$", name) ||
                                 add_found(search, path, error);
        if (!is_read)
            return false;
    }
    return true;
}

static bool add_named(Search *search, const char *path, GError **error)
{
    if (g_file_test(path, G_FILE_TEST_IS_DIR))
        return text_matches("(^|/)lane-\\d+(-\\d+of\\d+)?/*$", path) ||
               add_folder(search, path, error);
    /* A wildcard in a results folder names these too. */
    if (text_matches(
            "(^|/)((timings|report)(-\\d+of\\d+)?\\.(md|html)|\\.lanes-[^/]*|\\.[^/]*\\.part)$",
            path) ||
        cobertura_is_ours(path, NULL))
        return true;
    ReportFile *report = report_file_scan(path, NULL, error);
    if (report != NULL)
        g_ptr_array_add(search->reports, report);
    return report != NULL;
}

/* A whole file before a cut one, and then the one that tells more. */
static int by_run_then_worth(const void *left, const void *right)
{
    const ReportFile *a = *(ReportFile *const *)left, *b = *(ReportFile *const *)right;
    int64_t orders[] = {strcmp(a->id, b->id),
                        (a->format == FORMAT_SUMMARY) - (b->format == FORMAT_SUMMARY),
                        b->is_finished - a->is_finished,
                        tally_total(&b->tally) - tally_total(&a->tally),
                        (int)b->format - (int)a->format,
                        strcmp(a->path, b->path)};
    for (size_t i = 0; i < G_N_ELEMENTS(orders); i++)
        if (orders[i] != 0)
            return orders[i] < 0 ? -1 : 1;
    return 0;
}

static int oldest_first(const void *left, const void *right)
{
    const ReportFile *a = *(ReportFile *const *)left, *b = *(ReportFile *const *)right;
    return a->started_at != b->started_at ? (a->started_at > b->started_at) * 2 - 1
                                          : strcmp(a->id, b->id);
}

static bool pick_best(GPtrArray *files, FoundReports *out, GError **error)
{
    g_ptr_array_sort(files, by_run_then_worth);
    const ReportFile *best = NULL;
    for (size_t i = 0; i < files->len; i++) {
        ReportFile *report = files->pdata[i];
        g_hash_table_insert(out->files, path_resolve(report->path), g_strdup(report->id));
        if (best != NULL && strcmp(best->id, report->id) == 0) {
            if (best->is_finished && !report->is_finished && report->format != FORMAT_SUMMARY)
                g_ptr_array_add(out->warnings,
                                g_strdup_printf("%s has no end, so %s is read instead",
                                                report->shown, best->shown));
            continue;
        }
        if (report->format == FORMAT_SUMMARY)
            return fail(error, EXIT_USAGE, "%s holds no results; give its folder instead",
                        report->shown);
        best = report;
        g_ptr_array_add(out->reports, g_steal_pointer(&files->pdata[i]));
    }
    return true;
}

/* An earlier merge is as good as its parts, so it is left out when they are all there. */
static bool drop_repeated_merges(FoundReports *found, GError **error)
{
    GPtrArray *reports = found->reports;
    for (size_t i = reports->len; i-- > 0;) {
        const ReportFile *merge = reports->pdata[i];
        g_autoptr(GHashTable) others = g_hash_table_new(g_str_hash, g_str_equal);
        for (size_t k = 0; merge->parts->len > 0 && k < reports->len; k++) {
            ReportFile *other = reports->pdata[k];
            g_hash_table_insert(others, other->id, other);
            for (size_t p = 0; k != i && p < other->parts->len; p++)
                g_hash_table_insert(others, other->parts->pdata[p], other);
        }
        const ReportFile *overlap = NULL;
        size_t repeated = 0;
        for (size_t p = 0; p < merge->parts->len; p++) {
            const ReportFile *holder = g_hash_table_lookup(others, merge->parts->pdata[p]);
            overlap = holder != NULL ? holder : overlap;
            repeated += holder != NULL;
        }
        if (repeated > 0 && repeated < merge->parts->len)
            return fail(error, EXIT_USAGE,
                        "%s is a merge that holds results of %s already; leave one of them out",
                        merge->shown, overlap->shown);
        if (repeated > 0)
            g_ptr_array_remove_index(reports, i);
    }
    return true;
}

bool find_reports(const char *const *paths, const char *own_folder, FoundReports *out,
                  GError **error)
{
    *out = (FoundReports){g_ptr_array_new_with_free_func((GDestroyNotify)report_file_free),
                          g_ptr_array_new_with_free_func(g_free),
                          g_ptr_array_new_with_free_func(g_free), table_by_text(g_free)};
    g_autoptr(GPtrArray) files = g_ptr_array_new_with_free_func((GDestroyNotify)report_file_free);
    g_autoptr(GHashTable) searched = table_by_text(NULL);
    g_autofree char *resolved = own_folder != NULL ? path_resolve(own_folder) : NULL;
    for (const char *const *path = paths; *path != NULL; path++) {
        if (!g_file_test(*path, G_FILE_TEST_EXISTS))
            g_ptr_array_add(out->absent, g_strdup(*path));
        else if (!add_named(&(Search){files, resolved, searched}, *path, error))
            return false;
    }
    if (out->absent->len == g_strv_length((char **)paths) && text_matches("\\.\\w+$", paths[0]))
        return fail(error, EXIT_USAGE, "%s does not exist", paths[0]);
    if (!pick_best(files, out, error))
        return false;
    g_ptr_array_sort(out->reports, oldest_first);
    return drop_repeated_merges(out, error);
}

bool found_reports_have_file(const FoundReports *found, const char *path)
{
    const char *id = g_hash_table_lookup(found->files, path);
    for (EACH(const ReportFile, report, found->reports))
        if (g_strcmp0(report->id, id) == 0)
            return true;
    return false;
}

bool found_reports_lie_in(const FoundReports *found, const char *folder)
{
    TABLE_FOREACH_KEY(found->files, path)
        if (report_folder_would_replace(folder, path) && found_reports_have_file(found, path))
            return true;
    return false;
}

bool find_required_reports(const char *const *paths, FoundReports *out, GError **error)
{
    if (!find_reports(paths, NULL, out, error))
        return false;
    if (out->absent->len > 0)
        return fail(error, EXIT_USAGE, "%s does not exist", (char *)out->absent->pdata[0]);
    if (out->reports->len == 0)
        return fail(error, EXIT_USAGE, "%s holds no TRX, JUnit XML or events.jsonl", paths[0]);
    return true;
}
