/* One lane's copy-on-write folders, as the dispatcher knows them. */
#pragma once
#include "lane/files/changes.h"

typedef struct {
    GArray *mounts;      /* as from mounts_of_lane; NULL before copies_begin */
    const char *scratch; /* borrowed */
    int memory_fd;       /* its store in memory, or -1 */
    bool has_plain_temp; /* its TMPDIR is no copy */
    bool links_temp_files;
    int64_t opened_at, ready_at;
    GHashTable *left_out; /* real paths */
    GHashTable *mirrors;  /* real output folder -> OutputMirror */
} LaneCopies;

/* Just before the lane is made. */
LaneCopies copies_begin(const LaneSpec *spec, const char *scratch, const char *exchange);
void copies_clear(LaneCopies *copies);

/* Once it is. Takes the descriptor. */
void copies_set_ready(LaneCopies *copies, int memory_fd);

/* The path of the lane's real copy of an output folder, or NULL. */
const char *copies_mirrored(const LaneCopies *copies, const char *folder);

/* Makes one. Sets errno on failure. */
bool copies_add_mirror(LaneCopies *copies, const char *folder);

/* The machine's path for one that is inside such a copy or above it, and else the path itself. */
const char *copies_real_path(const LaneCopies *copies, const char *path);

/* Notes a service's file, by its path in the lane. */
void copies_leave_out(LaneCopies *copies, const char *path);

/* Once the lane has no process left. */
void copies_visit(const LaneCopies *copies, ChangeTaker take, void *data);
