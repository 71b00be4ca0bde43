#include "run/core/ownership.h"

#include "base/collections.h"

#include <string.h>

struct Ownership {
    GHashTable *owners;  /* name -> Owner */
    GHashTable *folders; /* host -> a table from each folder to one of its Owners below that */
};

Ownership *ownership_new(void)
{
    return NEW(Ownership, table_by_text(g_free),
               g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_hash_table_unref));
}

void ownership_free(Ownership *ownership)
{
    g_hash_table_unref(ownership->owners);
    g_hash_table_unref(ownership->folders);
    g_free(ownership);
}

/* Cuts a path down to its folder. False at the top, and for a name that is no path. */
static bool go_up(char *path)
{
    char *slash = strrchr(path, '/');
    if (slash == NULL || slash == path)
        return false;
    *slash = '\0';
    return true;
}

const Owner *ownership_obstacle(const Ownership *ownership, const void *host, ClaimKind kind,
                                const char *name)
{
    g_autofree char *path = g_strdup(name);
    do {
        const Owner *owner = g_hash_table_lookup(ownership->owners, path);
        if (owner != NULL && owner->host != host)
            return owner;
    } while (go_up(path));
    if (kind != CLAIM_FOLDER && kind != CLAIM_BULK)
        return NULL;
    TABLE_FOREACH(ownership->folders, other, folders)
        if (other != host && g_hash_table_contains(folders, name))
            return g_hash_table_lookup(folders, name);
    return NULL;
}

void ownership_take(Ownership *ownership, void *host, const char *name, const char *unit)
{
    if (g_hash_table_contains(ownership->owners, name))
        return;
    Owner *owner = NEW(Owner, host, g_strdup(name), unit);
    g_hash_table_insert(ownership->owners, (char *)owner->name, owner);
    GHashTable *folders = g_hash_table_lookup(ownership->folders, host);
    if (folders == NULL)
        g_hash_table_insert(ownership->folders, host, folders = table_by_text(NULL));
    g_autofree char *path = g_strdup(name);
    while (go_up(path) && !g_hash_table_contains(folders, path))
        g_hash_table_insert(folders, g_strdup(path), owner);
}

static gboolean is_of_host(void *name, void *owner, void *host)
{
    return ((Owner *)owner)->host == host;
}

void ownership_release(Ownership *ownership, const void *host)
{
    if (g_hash_table_remove(ownership->folders, host))
        g_hash_table_foreach_remove(ownership->owners, is_of_host, (void *)host);
}

bool claim_takes_ownership(ClaimKind kind)
{
    return kind == CLAIM_FILE || kind == CLAIM_FOLDER || kind == CLAIM_SERVER ||
           kind == CLAIM_MUTEX;
}
