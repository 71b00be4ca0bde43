/* What a path in a held call stands for in the caller's lane. */
#pragma once
#include "lane/calls/trap.h"

#include <limits.h>
#include <sys/stat.h>

/* Where a call has a path: two of its arguments. The first is negative for the current folder. */
typedef struct {
    int folder, text;
} PathArguments;

typedef struct {
    char text[PATH_MAX]; /* absolute, with no links */
    bool exists, has_folder;
    struct stat status; /* of itself if it exists, and else of the nearest folder above it */
    bool is_private;    /* the machine has something else there, or no other lane uses it */
} LanePath;

/* Once, before the rest: the agent, whose view of the files is the lane's. `own_scratch` is
 * the lane's scratch folder if it has no mounts, and else NULL. It has to last. */
void lane_paths_open(pid_t agent, const char *own_scratch);

bool lane_paths_have_mounts(void);

/* In a lane that has no mounts: whether a path with no links is in a folder that only it uses. */
bool lane_path_is_own(const char *path);

/* The path as it was given. False when it cannot be read. */
bool lane_path_read(const TrappedCall *call, int argument, char out[PATH_MAX]);

/* With `follows`, a link stands for its target. False when it cannot be read. */
bool lane_path_resolve(const TrappedCall *call, PathArguments where, bool follows, LanePath *out);

/* Its two steps. The first gives NULL when it cannot be read, and the second cuts off slashes at
 * the end. */
char *lane_path_absolute(const TrappedCall *call, PathArguments where);
bool lane_path_find(char *path, bool follows, LanePath *out);

/* A path by which the keeper reaches that of the lane. */
char *lane_path_from_outside(const LanePath *path);
