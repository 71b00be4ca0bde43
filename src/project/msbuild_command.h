/* What every MSBuild process of a run starts with. `hook` is the escaped path from hook_write. */
#pragma once
#include "project/request.h"

/* The user's properties, and the switches that keep the output plain.
 * Fails with EXIT_USAGE. */
bool msbuild_add_arguments(GStrvBuilder *arguments, const ProjectRequest *request, const char *hook,
                           GError **error);
void msbuild_add_property(GStrvBuilder *arguments, const char *name, const char *value);

/* Keeps MSBuild from leaving nodes behind. A compiler server ends with its process group. */
void msbuild_forgo_servers(GStrvBuilder *arguments, char ***environment);

/* Ours, with `variables`, which may be NULL. */
char **msbuild_environment(const char *const *variables, const char *hook);
