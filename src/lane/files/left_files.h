/* What the lanes of a run have left, held until it is written to its real paths. */
#pragma once
#include "base/error.h"
#include "lane/files/changes.h"

typedef struct LeftFiles LeftFiles;

LeftFiles *left_files_new(void);
void left_files_free(LeftFiles *left);

/* The changes that follow are of another lane. */
void left_files_begin_lane(LeftFiles *left);

/* Takes the change's file out of its lane. If another version gets its path, it goes below
 * `kept_folder`; for NULL, to a new folder in TMPDIR. */
bool left_files_add(LeftFiles *left, const Change *change, const char *kept_folder, GError **error);

/* Forgets all changes below the folder. */
void left_files_drop(LeftFiles *left, const char *folder);

typedef enum {
    LEFT_JOINED,     /* the file has the lines of several lanes */
    LEFT_SUPERSEDED, /* a newer version is at its path */
    LEFT_REFUSED,    /* the real file has changed, or cannot be written */
    LEFT_LOST,       /* it could not be kept either */
    LEFT_OUTCOMES,
} LeftOutcome;

/* `kept` is where that version is now, or NULL. */
typedef void (*LeftListener)(LeftOutcome outcome, const char *path, const char *kept, void *data);

/* Writes it all back, and tells of each version that is not simply at its path. */
void left_files_write(LeftFiles *left, LeftListener listener, void *data);

/* Moves a file to its real path below `folder`, with a number added if that is taken. Returns the
 * new path, or NULL. */
char *left_file_keep(const char *source, const char *path, const char *folder);
