/* Reads and changes the machine's files for write-back. No change follows a link, since another
 * user may have put one in a temporary folder. */
#pragma once
#include <glib.h>
#include <stdbool.h>
#include <sys/types.h>

/* What a file holds, to compare it by. A link gives a NUL and its target. What cannot be read
 * equals nothing at another path. With `may_change` the bytes are copied, and a huge file is not
 * read. */
GBytes *real_path_read(const char *path, bool may_change);

/* Moves a file or a link to a new path, on any filesystem. */
bool real_path_move(const char *from, const char *to);

/* The same in one step for other processes. Without `replaces` it fails if the path exists. With
 * `is_marked` the file gets the mark of base/write_mark.h. */
bool real_path_place(const char *from, const char *to, bool replaces, bool is_marked);

/* True only if it has made the folder. */
bool real_path_make_folder(const char *path);

void real_path_set_mode(const char *folder, mode_t mode);

/* A file, a link or an empty folder. */
void real_path_delete(const char *path);
