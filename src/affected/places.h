/* Paths as records hold them: from the work tree, the output folder or .NET's folder, wherever
 * those are. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Each is absolute, without links, and borrowed. All but the first may be NULL. */
typedef struct {
    const char *tree, *dotnet;
    const char *output; /* where it is outside the tree */
    const char *results;
} Places;

/* "{tree}/data/a.json", or the path itself. The result is interned. */
const char *places_shorten(const Places *places, const char *path);
char *places_expand(const Places *places, const char *name);

/* "{tree}/../a" for a path near the work tree or the output folder, at which a test may have
 * arrived by going up; otherwise NULL. */
const char *places_by_going_up(const Places *places, const char *path);
/* Whether it is a folder that holds one of them, and so must exist. */
bool places_are_below(const Places *places, const char *path);
/* Whether what is there is no test's input: it is the kernel's, the runtime's or lanes' own. */
bool places_ignore(const Places *places, const char *path);

/* The run's folder of results, or the usual one. Whether that exists yet is no input, but the user
 * may keep other things in it. */
bool places_is_for_results(const Places *places, const char *path);
