/* What a project's properties (project/hook.h) mean to `dotnet test`. */
#pragma once
#include "base/json.h"
#include "project/request.h"

/* Whether it is to run through Microsoft.Testing.Platform where VSTest would work too. */
bool test_properties_prefer_mtp(const json_t *record);

/* Whether `dotnet test` goes through the project's VSTest target. */
bool test_properties_use_vstest_target(const json_t *record);

/* VSTestTestAdapterPath, as absolute paths; or NULL. */
char **test_properties_adapter_folders(const json_t *record);

/* Gives the suite those that its protocol reads. Fails with EXIT_USAGE for one that lanes cannot
 * honour; the message has its name, and not its value. */
bool test_properties_apply(const ProjectRequest *request, const json_t *record, Suite *suite,
                           GError **error);
