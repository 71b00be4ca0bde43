/* From what the user names to the test assemblies to run. */
#pragma once
#include "project/request.h"

/* Whether project_resolve would start a build. */
bool project_needs_build(const ProjectRequest *request);

/* Builds what has to be built, and blocks until that ends. Returns at least one Suite, in an array
 * that owns them: sorted, each assembly once, each label unique. The error's code is EXIT_USAGE,
 * EXIT_SETUP, EXIT_NO_TESTS or EXIT_CANCELLED. */
GPtrArray *project_resolve(const ProjectRequest *request, const Dotnet *dotnet, GError **error);
