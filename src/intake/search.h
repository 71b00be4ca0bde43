/* From the files and folders that a user names to one Source for each run. */
#pragma once
#include "intake/source.h"

typedef struct {
    GPtrArray *sources;  /* the oldest first */
    GPtrArray *warnings; /* texts */
    GPtrArray *absent;   /* the paths that were named and do not exist */
    GHashTable *files;   /* the resolved path of each file -> the id of its run */
} Findings;

void findings_clear(Findings *findings);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Findings, findings_clear)

/* Searches folders to any depth, but leaves out the earlier merges that it finds in `own_folder`,
 * which may be NULL. Fails with EXIT_USAGE; finding nothing is no error, unless all that is named
 * is a missing file. */
bool search_reports(const char *const *paths, const char *own_folder, Findings *out,
                    GError **error);

/* Whether writing results into that folder would replace a file of one of the sources. */
bool findings_lie_in(const Findings *findings, const char *folder);

/* Whether the resolved `path` is a file of one of the sources. */
bool findings_have_file(const Findings *findings, const char *path);

/* The same as search_reports, but a path that does not exist is an error, and so is finding no
 * report. */
bool search_required_reports(const char *const *paths, Findings *out, GError **error);
