#include "run/slot/output_copies.h"

#include "base/files.h"
#include "lane/files/output_mirror.h"

typedef enum {
    COPIES_UNKNOWN,
    COPIES_IMPOSSIBLE,
    COPIES_POSSIBLE,
    COPIES_USED,
} CopyState;

static CopyState state_of(const SlotPool *pool, const PlannedSuite *planned)
{
    return GPOINTER_TO_INT(g_hash_table_lookup(pool->output_copies, planned));
}

static void set_state(const SlotPool *pool, const PlannedSuite *planned, CopyState state)
{
    g_hash_table_insert(pool->output_copies, (void *)planned, GINT_TO_POINTER(state));
}

/* Where the user works, the folder holds more than the suite: the results, for one. */
static bool are_possible(const SlotPool *pool, const PlannedSuite *planned)
{
    const Suite *suite = planned->suite;
    g_autofree char *here = path_resolve(".");
    return suite->protocol != PROTOCOL_COMMAND && planned->catalog->coverage == NULL &&
           !planned->catalog->framework->has_path_in_ids &&
           path_inside(here, suite->folder) == NULL &&
           output_mirror_is_possible(suite->folder, pool->plan->width);
}

bool output_copies_cover(const SlotPool *pool, const PlannedSuite *planned, const char *path)
{
    if (pool->isolation.kind != LANE_MAPPED_PORTS ||
        path_inside(path, planned->suite->folder) == NULL)
        return false;
    if (state_of(pool, planned) == COPIES_UNKNOWN)
        set_state(pool, planned, are_possible(pool, planned) ? COPIES_POSSIBLE : COPIES_IMPOSSIBLE);
    return state_of(pool, planned) != COPIES_IMPOSSIBLE;
}

void output_copies_begin(const SlotPool *pool, const PlannedSuite *planned)
{
    set_state(pool, planned, COPIES_USED);
}

bool output_copies_are_used(const SlotPool *pool, const PlannedSuite *planned)
{
    return state_of(pool, planned) == COPIES_USED;
}

bool output_copies_must_wait(const Slot *slot, const PlannedSuite *planned)
{
    const SlotListener *listener = &slot->pool->listener;
    return output_copies_are_used(slot->pool, planned) &&
           lane_copy_of(slot->lane, planned->suite->folder) == NULL &&
           listener->owns_output(planned, listener->data);
}
