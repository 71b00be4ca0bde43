#include "schedule/shuffle.h"

#include "base/collections.h"
#include "base/hash.h"

/* Inside a batch the framework picks the order, but each batch costs a request. */
#define BATCHES_PER_LANE 24

typedef struct {
    uint64_t lot;
    Unit *unit;
} Draw;

static int by_lot(const void *left, const void *right)
{
    uint64_t a = ((const Draw *)left)->lot, b = ((const Draw *)right)->lot;
    return (a > b) - (a < b);
}

static bool may_share_batch(const Unit *a, const Unit *b)
{
    return a->suite == b->suite && a->needs.services == b->needs.services &&
           a->needs.resources == b->needs.resources && a->needs.network == b->needs.network &&
           !a->needs.singly && a->suite->protocol != PROTOCOL_COMMAND;
}

static void deal_clear(void *deal)
{
    g_ptr_array_unref(((Deal *)deal)->units);
}

static GPtrArray *open_batch(const GPtrArray *batches, const Unit *unit)
{
    for (EACH(GPtrArray, batch, batches))
        if (may_share_batch(batch->pdata[0], unit))
            return batch;
    return NULL;
}

GArray *shuffle_deal(const GPtrArray *units, int lanes, int seed)
{
    g_autoptr(GArray) draws = g_array_new(false, false, sizeof(Draw));
    for (EACH(Unit, unit, units))
        g_array_append_val(
            draws, ((Draw){hash_text(unit->name, hash_text(unit->suite->label, seed)), unit}));
    g_array_sort(draws, by_lot);

    GArray *deals = array_new(sizeof(Deal), deal_clear);
    g_autoptr(GPtrArray) open = g_ptr_array_new();
    size_t size = 1 + units->len / ((size_t)lanes * BATCHES_PER_LANE);
    for (size_t i = 0; i < draws->len; i++) {
        Unit *unit = g_array_index(draws, Draw, i).unit;
        GPtrArray *batch = open_batch(open, unit);
        if (batch == NULL) {
            Deal deal = {(int)(deals->len % lanes), batch = g_ptr_array_new()};
            g_array_append_val(deals, deal);
            g_ptr_array_add(open, batch);
        }
        g_ptr_array_add(batch, unit);
        if (batch->len == size || !may_share_batch(unit, unit))
            g_ptr_array_remove(open, batch);
    }
    return deals;
}
