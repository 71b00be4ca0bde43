/* Looking around the user's tree. The caller owns each result. */
#pragma once
#include "base/json.h"

/* The names in a folder, sorted and ending in NULL; none when it cannot be read. */
char **folder_names(const char *folder);

/* `name` in the absolute `folder` or the nearest folder above it, or NULL. */
char *path_find_above(const char *folder, const char *name);

/* `path` as MSBuild reads it: either slash, and relative to the folder of `file`. */
char *path_beside(const char *file, const char *path);

/* Without regard to case. `suffixes` ends in NULL. */
bool path_has_suffix(const char *path, const char *suffix);
bool path_has_any_suffix(const char *path, const char *const *suffixes);

/* Reads JSON as .NET does, allowing a BOM, comments and trailing commas. Fails with EXIT_SETUP. */
json_t *json_read_file(const char *path, GError **error);

/* For g_ptr_array_sort on an array of strings. */
int compare_strings(const void *left, const void *right);
