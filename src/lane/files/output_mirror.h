/* Where a lane has no mounts, its copy of an output folder is a real one, in its scratch folder.
 *
 * Tests find their files by going up from there, and read the names on the way. So the copy has its
 * whole path below the mirror's root, and each folder above it has links to its real neighbours. */
#pragma once
#include "lane/files/changes.h"

typedef struct OutputMirror OutputMirror;

/* Whether so many lanes could have one, and run programs from it. */
bool output_mirror_is_possible(const char *folder, int lanes);

/* `root` does not exist yet. NULL and errno on failure. */
OutputMirror *output_mirror_make(const char *folder, const char *root);
void output_mirror_free(OutputMirror *mirror);

/* The path of the copy. */
const char *output_mirror_folder(const OutputMirror *mirror);

/* The part of `path` that is the machine's path for it; NULL for one outside the mirror. */
const char *output_mirror_real_path(const OutputMirror *mirror, const char *path);

/* Once, when the lane has no process left. Above the copy, deletions are not among the changes. */
void output_mirror_visit(const OutputMirror *mirror, ChangeTaker take, void *data);
