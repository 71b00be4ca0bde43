/* Which branches were taken, from coverlet's JSON report. */
#pragma once
#include "model/coverage.h"

typedef struct CoverletBranches CoverletBranches;

CoverletBranches *coverlet_branches_read(const char *path, GError **error);
void coverlet_branches_free(CoverletBranches *branches);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CoverletBranches, coverlet_branches_free)

/* Gives a line its conditions, and returns whether they are known. Call it for each line with
 * branches in the order of the Cobertura report, which has each under its method and its class. */
bool coverlet_branches_fill(CoverletBranches *branches, const char *package, const char *class_name,
                            bool is_in_method, CoveredLine *line);
