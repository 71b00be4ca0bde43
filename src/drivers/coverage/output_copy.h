/* A real copy of an output folder, for coverage tools to rewrite where a lane has no private one.
 *
 * It lies beside the original, since tests find their files by going up from there. Its path is the
 * same for a whole run, since xUnit v3 makes its ids from that. So it serves one host at a time. */
#pragma once
#include "drivers/catalog.h"
#include "lane/lane.h"

/* Points catalog->placed at one. */
void output_copy_choose(Catalog *catalog, const char *run_id);

static inline bool output_copy_is_used(const Catalog *catalog)
{
    return catalog->placed != catalog->suite;
}

/* Whether writing to an assembly in that folder would change a file elsewhere. */
bool folder_has_linked_assembly(const char *folder);

/* If lanes is killed before output_copy_remove, the lane removes it. */
bool output_copy_make(const Catalog *catalog, Lane *lane, GError **error);
void output_copy_remove(const Catalog *catalog, Lane *lane);
