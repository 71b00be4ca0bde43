/* The flags of `dotnet test` that are about the build, and MSBuild's own switches. */
#pragma once
#include "config/settings.h"
#include "project/request.h"

/* Does nothing for any other flag. `folder` is the current one. */
void build_flag_apply(const char *name, const char *value, BuildFlags *flags, const char *folder);

/* For -r, -a and --os, of which any may be NULL. Refuses a runtime that this machine cannot run. */
bool build_flags_set_runtime(BuildFlags *flags, const char *runtime, const char *architecture,
                             const char *os, GError **error);

/* Whether a word is a switch of MSBuild, such as -m:1 or /bl. */
bool msbuild_switch_is(const char *word);

/* "property" or "verbosity" for a switch that is that flag; else NULL. */
const char *msbuild_switch_flag(const char *word);

bool msbuild_switch_apply(const char *word, BuildFlags *flags, Settings *settings, GError **error);

void build_flags_clear(BuildFlags *flags);
