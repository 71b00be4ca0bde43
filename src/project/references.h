/* The packages that the projects below a folder name. Reads their files, and evaluates nothing. */
#pragma once
#include <glib.h>

typedef struct {
    char *package;
    char *file; /* relative to the folder */
} Reference;

/* Of Reference, in the order of their files. A file that is not XML has none. */
GArray *references_find(const char *folder);
