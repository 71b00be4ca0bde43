/* Descriptors, paths and folders. */
#pragma once
#include "base/error.h"
#include <stdint.h>
#include <stdio.h>

/* Closes *fd unless it is -1, and sets it to -1. Leaves errno as it was. */
void fd_close(int *fd);
#define autofd __attribute__((cleanup(fd_close)))

bool fd_write_all(int fd, const void *bytes, size_t length);

/* Copies what is left of `from` into a new file, making its folders. */
bool file_copy_from_fd(int from, const char *to, GError **error);

/* A file in the temporary folder that has no name. */
FILE *file_scratch(GError **error);

bool folder_make(const char *path, GError **error);

/* Copies a file, a link or a whole folder to a new path, with modes, times and owners. Sets errno
 * on failure. */
bool tree_copy(const char *from, const char *to);

/* Removes a file or a whole folder, as far as it can. Follows no link. Accepts NULL. */
void tree_remove(const char *path);

/* The absolute path with links resolved, as far as it exists. */
char *path_resolve(const char *path);

/* What follows `folder` in `path`: "" for the folder itself, NULL for a path outside it. */
const char *path_inside(const char *path, const char *folder);

bool path_ends_in_any(const char *path, const char *const *endings);

/* Whether .NET loads such a file: an assembly, a native library, deps.json or runtimeconfig.json.
 */
bool path_is_code(const char *path);

static inline int64_t timespec_usec(struct timespec time)
{
    return (int64_t)time.tv_sec * G_USEC_PER_SEC + time.tv_nsec / 1000;
}

/* `path` as a person in the current folder would type it. */
char *path_for_display(const char *path);
