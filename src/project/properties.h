/* What -p: means to MSBuild. */
#pragma once
#include "base/error.h"

/* One "Name=Value" for each property in `arguments`, which may be NULL: outside double quotes, `;`
 * and `,` separate properties. The quotes are removed, and escapes such as %3B are kept. The caller
 * owns the result. Fails with EXIT_USAGE. */
char **properties_split(const char *const *arguments, GError **error);
