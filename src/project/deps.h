/* An assembly's deps.json: the packages and projects that it was built with. Names are matched
 * without regard to case, as NuGet does. The caller owns each returned string. */
#pragma once
#include "base/json.h"

/* The version of a library, or NULL. `name` may end in `*`. */
const char *deps_version(const json_t *deps, const char *name);

/* Whether `assembly`, a file name, comes from one of its projects. */
bool deps_has_project_output(const json_t *deps, const char *assembly);

/* "net8.0", "netcoreapp3.1", "netstandard2.0" or "net48"; NULL when it does not say. */
char *deps_target_framework(const json_t *deps);

/* Where a package's runtime file is, relative to a packages folder, or NULL. */
char *deps_package_file(const json_t *deps, const char *package, const char *file);

/* The document as text, without the versions of its projects. The runtime has no use for those, and
 * many builds count them up. */
char *deps_without_project_versions(const json_t *deps);
