/* What a lane that has ended left in its copy-on-write folders. */
#pragma once
#include "lane/spec.h"

#include <stdint.h>
#include <sys/stat.h>

typedef enum {
    CHANGE_FILE, /* or a symbolic link */
    CHANGE_FOLDER,
    CHANGE_DELETION, /* of one file or one folder; those inside it come first */
} ChangeKind;

/* Its times are on the real clock. */
typedef struct {
    ChangeKind kind;
    const Mount *copy;  /* in which it was made */
    const char *path;   /* on the machine */
    const char *source; /* the lane's file, which may be moved away; NULL for a deletion */
    struct stat status; /* of that */
    int64_t born_at;    /* when the lane first wrote it */
    int64_t seen_at;    /* since when the lane has shown the real one; 0 if it never did */
    bool holds_taken;   /* a folder with a change in it that was taken */
} Change;

/* Returns whether it has taken the change. */
typedef bool (*ChangeTaker)(const Change *change, void *data);

typedef struct {
    const Mount *copy;
    const char *upper;
    int64_t opened_at, ready_at; /* between which lanes itself prepared the folder */
    bool shows_real;
    /* For a real copy, which is no overlay's: the inode that each entry had at first, by the
     * machine's path. Otherwise NULL. */
    GHashTable *inodes;
    bool has_links; /* from entries_link */
} Upper;

/* Offers each file, link and deletion, and then its folder unless all in that was refused. A
 * temporary folder has no deletions. */
void changes_visit(const Upper *upper, ChangeTaker take, void *data);
