/* Marks on what a run writes back, by which other runs tell the work of tests from that of a build
 * or a user. They are extended attributes, so not every filesystem keeps them. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

/* The mark holds until the file is next written. */
void write_mark_set(const char *path);
bool write_mark_holds(const char *path);

/* Notes that files below the folder are being deleted now. */
void write_mark_set_deleting(const char *folder);

/* `since` is on the real clock. */
bool write_mark_was_deleting(const char *folder, int64_t since);
