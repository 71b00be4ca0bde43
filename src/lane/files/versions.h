/* Decides what becomes of the versions that lanes have left of one file. */
#pragma once
#include <glib.h>
#include <stdbool.h>

typedef enum {
    FATE_DROPPED, /* its contents are there anyway */
    FATE_PLACED,  /* it goes to the real path */
    FATE_JOINED,  /* what it has added goes there, with what others have */
    FATE_KEPT,    /* it goes to the results */
} Fate;

typedef struct {
    const char *path;
    GBytes *real;         /* NULL when there is none */
    bool is_real_changed; /* since the lanes saw it */
    GPtrArray *contents;  /* of GBytes, the oldest first */
} Versions;

/* Gives each version its fate. At most one is placed, and none if any is joined. */
void versions_decide(const Versions *versions, Fate *out_fates);

/* The real contents, followed by what each joined version has added to them. */
GBytes *versions_join(const Versions *versions, const Fate *fates);

/* Whether the file may not be written back because it is a binary. `folder` is the copy-on-write
 * folder that holds it. */
bool version_is_barred_binary(const char *path, const char *folder, bool is_output, bool has_real);

/* Whether it is what a test framework or a coverage tool keeps in that folder for itself. */
bool version_is_of_test_tool(const char *path, const char *temp_folder);

/* Whether the path is `named`, lies in it, or is a file that SQLite keeps beside it. */
bool path_belongs_to(const char *path, const char *named);

/* For one of SQLite's journals, that is the length of its database's path. */
size_t path_length_without_journal(const char *path);
