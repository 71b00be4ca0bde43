/* Puts back files that somebody deleted or moved while the run had them open. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

/* Whether `path` names the file that is open as `fd`. */
bool file_is_at(int fd, const char *path);

/* Unless the file is at `path`, copies it there, making the folders. *fd, which has to be open for
 * reading, is then the copy's, at its end. On failure it is left alone. */
bool file_put_back(int *fd, const char *path);

/* Whether the file has been missing for a second, by when whoever deleted it has finished: a folder
 * that fills again cannot be removed. *missing_since is 0 at first. */
bool file_stays_missing(int fd, const char *path, int64_t *missing_since);
