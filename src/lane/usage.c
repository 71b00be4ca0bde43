#include "lane/usage.h"

#include "base/collections.h"
#include "lane/proc_file.h"

#include <unistd.h>

struct UsageTable {
    GHashTable *foreign_pids; /* pids */
    GHashTable *usages;       /* the pid of a child -> Usage */
};

UsageTable *usage_table_new(void)
{
    return NEW(UsageTable, g_hash_table_new(NULL, NULL),
               g_hash_table_new_full(NULL, NULL, NULL, g_free));
}

void usage_table_free(UsageTable *table)
{
    g_hash_table_unref(table->foreign_pids);
    g_hash_table_unref(table->usages);
    g_free(table);
}

/* The child of ours that it is or descends from, or NULL. */
static void *root_of(GHashTable *statuses, void *pid)
{
    pid_t self = getpid();
    for (size_t steps = g_hash_table_size(statuses); steps > 0; steps--) {
        const ProcStatus *status = g_hash_table_lookup(statuses, pid);
        if (status == NULL || status->parent == self)
            return status == NULL ? NULL : pid;
        pid = GINT_TO_POINTER(status->parent);
    }
    return NULL;
}

void usage_table_read(UsageTable *table)
{
    g_autoptr(GArray) pids = proc_pids();
    g_autoptr(GHashTable) statuses = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    g_autoptr(GHashTable) known = g_steal_pointer(&table->foreign_pids);
    table->foreign_pids = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < pids->len; i++) {
        pid_t pid = g_array_index(pids, pid_t, i);
        ProcStatus status;
        if (g_hash_table_contains(known, GINT_TO_POINTER(pid)))
            g_hash_table_add(table->foreign_pids, GINT_TO_POINTER(pid));
        else if (proc_status(pid, &status))
            g_hash_table_insert(statuses, GINT_TO_POINTER(pid), g_memdup2(&status, sizeof status));
    }

    g_hash_table_remove_all(table->usages);
    TABLE_FOREACH(statuses, pid, value) {
        const ProcStatus *status = value;
        void *root = root_of(statuses, pid);
        if (root == NULL) {
            g_hash_table_add(table->foreign_pids, pid);
            continue;
        }
        Usage *usage = g_hash_table_lookup(table->usages, root);
        if (usage == NULL)
            g_hash_table_insert(table->usages, root, usage = g_new0(Usage, 1));
        usage->cpu_usec += status->cpu_usec;
        usage->resident_bytes += status->resident_bytes;
    }
}

Usage usage_table_get(const UsageTable *table, pid_t child)
{
    const Usage *usage = g_hash_table_lookup(table->usages, GINT_TO_POINTER(child));
    return usage != NULL ? *usage : (Usage){0};
}
