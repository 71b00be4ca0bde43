/* Asking MSBuild, in one process, to build test projects and describe them. */
#pragma once
#include "base/json.h"
#include "project/request.h"

/* `files` is one solution, or projects that share a global.json and a Directory.Build.rsp.
 * Returns a new array of their records (project/hook.h). Under --no-build it builds nothing, and
 * the answer may come from the cache. Fails with EXIT_SETUP, EXIT_USAGE or EXIT_CANCELLED.
 *
 * `files` may also be one traversal project. The result is then what -getItem and -getProperty
 * print of its ProjectReference and TraversalGlobalProperties. */
json_t *msbuild_resolve(const ProjectRequest *request, const Dotnet *dotnet, const GPtrArray *files,
                        GError **error);
