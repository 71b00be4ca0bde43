/* From the user's words to solutions, projects and assemblies. Starts no process. */
#pragma once
#include "project/request.h"

/* Each holds absolute paths, once each, and owns them. */
typedef struct {
    GPtrArray *solutions;
    GPtrArray *projects;
    GPtrArray *traversals; /* projects that only refer to others */
    GPtrArray *named_assemblies;
    GPtrArray *found_assemblies; /* in a folder that was named */
} Targets;

/* Fails with EXIT_USAGE. */
Targets *targets_find(const ProjectRequest *request, GError **error);
/* Adds the test assemblies below `root` that match any of the patterns, which are joined by `;`.
 * Fails with EXIT_NO_TESTS when there is none. */
bool targets_match_modules(const char *patterns, const char *root, GStrvBuilder *paths,
                           GError **error);

void targets_free(Targets *targets);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Targets, targets_free)
