/* A copy-on-write folder. What a lane writes there goes to the overlay's *upper* folder, which lies
 * in a *store*: the lane's scratch folder, or memory where that cannot hold one. */
#pragma once
#include "lane/spec.h"

#include <stdint.h>
#include <sys/stat.h>

/* In a store: the upper folder of TMPDIR. Its path is short, since it holds Unix sockets. */
#define TEMP_UPPER_NAME "t"

/* The attribute of an upper folder through which the real one does not show. */
#define OVERLAY_OPAQUE "user.overlay.opaque"

/* The upper folder of the mount at that index. */
char *overlay_upper(const char *store, const GArray *mounts, size_t index);

/* The machine's path for one in the lane with that scratch folder. They differ in its TMPDIR. */
char *overlay_real_path(const char *scratch, const char *path);

/* Makes an upper folder, for the real folder `lower`. Sets errno on failure, as the next does. */
bool overlay_make_upper(const char *store, const GArray *mounts, size_t index, const char *lower);

/* Makes it too, and mounts the overlay. No path but the mount's own may hold a comma or a colon. */
bool overlay_mount(const char *store, const GArray *mounts, size_t index, const char *lower);

/* These keep what lanes itself has put in an upper folder from being taken for a test's. The first
 * dates it back, and the second, which may fail, is for a file that has to keep its time. */
void overlay_mark_as_prepared(const char *path);
bool overlay_mark_as_copied(const char *path);

/* Whether it has such a mark, and no test has touched it since the lane was ready. */
bool overlay_is_as_prepared(const char *path, const struct stat *status, int64_t ready_at);

/* For a file that leaves an upper folder. */
void overlay_remove_marks(const char *path);
