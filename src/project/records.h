/* Which of MSBuild's records (project/hook.h) are suites, and why the others are not. */
#pragma once
#include "base/json.h"
#include "project/request.h"

/* Appends a Suite to `suites` for each test assembly, and tells the user of anything left out that
 * they may have expected. When `suites` is empty afterwards it fails, with the best reason. */
bool records_add_suites(const ProjectRequest *request, const json_t *records, GPtrArray *suites,
                        GError **error);
