#include "model/footprint.h"

#include "base/collections.h"
#include "base/files.h"

#define MAX_THINGS 10000

const char *const thing_kind_names[] = {"server", "path", "mutex", "port", NULL};

static void thing_free(void *thing)
{
    g_free(((Thing *)thing)->name);
    g_free(thing);
}

Footprint *footprint_new(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, NULL, thing_free);
}

void footprint_add(Footprint *footprint, const Thing *thing)
{
    Thing *own = g_hash_table_lookup(footprint, thing->name);
    if (own != NULL) {
        own->is_changed |= thing->is_changed;
        own->is_folder |= thing->is_folder;
    } else if (g_hash_table_size(footprint) < MAX_THINGS || thing->kind != THING_PATH) {
        own = g_memdup2(thing, sizeof *thing);
        own->name = g_strdup(thing->name);
        g_hash_table_insert(footprint, own->name, own);
    }
}

static bool uses(Footprint *footprint, const Thing *thing)
{
    if (thing->is_folder)
        TABLE_FOREACH_KEY(footprint, name)
            if (path_inside(name, thing->name) != NULL)
                return true;
    return g_hash_table_contains(footprint, thing->name);
}

static void add_clashes(GPtrArray *clashes, GHashTable *seen, Footprint *changer, Footprint *user)
{
    TABLE_FOREACH(changer, name, thing)
        if (((Thing *)thing)->is_changed && uses(user, thing) && g_hash_table_add(seen, name))
            g_ptr_array_add(clashes, thing);
}

GPtrArray *footprint_clashes(Footprint *left, Footprint *right)
{
    GPtrArray *clashes = g_ptr_array_new();
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    add_clashes(clashes, seen, left, right);
    add_clashes(clashes, seen, right, left);
    return clashes;
}

bool thing_is_outside(const Thing *thing)
{
    return !thing->is_private && thing->exemption != EXEMPT_TOOL;
}

bool footprint_changes_outside(Footprint *footprint, bool with_logs)
{
    TABLE_FOREACH_VALUE(footprint, value) {
        const Thing *thing = value;
        if (thing->is_changed && thing_is_outside(thing) &&
            (with_logs || thing->exemption != EXEMPT_LOG))
            return true;
    }
    return false;
}
