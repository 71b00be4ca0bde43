/* From the files and folders that a user names to one ReportFile for each run. */
#pragma once
#include "import/report_file.h"

typedef struct {
    GPtrArray *reports;  /* the oldest first */
    GPtrArray *warnings; /* texts */
    GPtrArray *absent;   /* the paths that were named and do not exist */
    GHashTable *files;   /* the resolved path of each file -> the id of its run */
} FoundReports;

void found_reports_clear(FoundReports *found);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(FoundReports, found_reports_clear)

/* Searches folders to any depth, but leaves out the earlier merges that it finds in `own_folder`,
 * which may be NULL. Fails with EXIT_USAGE; finding nothing is no error, unless all that is named
 * is a missing file. */
bool find_reports(const char *const *paths, const char *own_folder, FoundReports *out,
                  GError **error);

/* Whether writing results into that folder would replace a file of one of the reports. */
bool found_reports_lie_in(const FoundReports *found, const char *folder);

/* Whether the resolved `path` is a file of one of the reports. */
bool found_reports_have_file(const FoundReports *found, const char *path);

/* The same as find_reports, but a path that does not exist is an error, and so is finding no
 * report. */
bool find_required_reports(const char *const *paths, FoundReports *out, GError **error);
