#include "lane/descendants.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    MAX_NAMED = 20,
    MAX_NAME_BYTES = 200,
    /* A process in uninterruptible sleep must not hold the lane for ever. */
    MAX_ROUNDS = 2000,
    ROUND_USEC = 1000,
    STAT_FIELD_STATE = 0, /* counted from after the name */
    STAT_FIELD_PARENT = 1,
    STAT_FIELD_THREADS = 17,
};

static char *read_proc(pid_t pid, const char *file, size_t *out_length)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/%s", pid, file);
    char *contents;
    return g_file_get_contents(path, &contents, out_length, NULL) ? contents : NULL;
}

/* 0 for a process that has gone. */
static pid_t parent_of(pid_t pid)
{
    g_autofree char *stat = read_proc(pid, "stat", NULL);
    const char *name_end = stat == NULL ? NULL : strrchr(stat, ')');
    if (name_end == NULL)
        return 0;
    g_auto(GStrv) fields = g_strsplit(name_end + 2, " ", STAT_FIELD_THREADS + 2);
    if (g_strv_length(fields) <= STAT_FIELD_THREADS)
        return 0;
    /* A zombie with more than one thread still runs, and still holds its ports. */
    if (fields[STAT_FIELD_STATE][0] == 'Z' && strcmp(fields[STAT_FIELD_THREADS], "1") == 0)
        return 0;
    return (pid_t)strtol(fields[STAT_FIELD_PARENT], NULL, 10);
}

static bool descends(GHashTable *parents, void *pid, GHashTable *spared)
{
    void *self = GINT_TO_POINTER(getpid());
    /* Bounded, since a pid reused during the scan could close a loop. */
    for (size_t steps = g_hash_table_size(parents); pid != NULL && steps > 0; steps--) {
        void *parent = g_hash_table_lookup(parents, pid);
        if (parent == self)
            return spared == NULL || !g_hash_table_contains(spared, pid);
        pid = parent;
    }
    return false;
}

GArray *descendants_find(GHashTable *spared)
{
    GArray *found = g_array_new(false, false, sizeof(pid_t));
    siginfo_t unused;
    if (waitid(P_ALL, 0, &unused, WEXITED | WNOHANG | WNOWAIT | __WALL) < 0)
        return found;

    g_autoptr(GHashTable) parents = g_hash_table_new(NULL, NULL);
    g_autoptr(GArray) all = g_array_new(false, false, sizeof(pid_t));
    g_autoptr(GDir) proc = g_dir_open("/proc", 0, NULL);
    for (const char *name; proc != NULL && (name = g_dir_read_name(proc)) != NULL;) {
        pid_t pid = (pid_t)strtol(name, NULL, 10);
        if (pid <= 0)
            continue;
        g_hash_table_insert(parents, GINT_TO_POINTER(pid), GINT_TO_POINTER(parent_of(pid)));
        g_array_append_val(all, pid);
    }
    for (size_t i = 0; i < all->len; i++)
        if (descends(parents, GINT_TO_POINTER(g_array_index(all, pid_t, i)), spared))
            g_array_append_val(found, g_array_index(all, pid_t, i));
    return found;
}

static void add_name(GStrvBuilder *names, pid_t pid)
{
    size_t length = 0;
    g_autofree char *line = read_proc(pid, "cmdline", &length);
    if (line == NULL || length == 0)
        return;
    length = MIN(length, MAX_NAME_BYTES);
    for (size_t i = 0; i < length; i++)
        if (line[i] == '\0')
            line[i] = ' ';
    line[length] = '\0';
    g_strv_builder_add(names, g_strchomp(line));
}

void descendants_end(GHashTable *spared, GStrvBuilder *names)
{
    for (int round = 0; round < MAX_ROUNDS; round++) {
        g_autoptr(GArray) found = descendants_find(spared);
        if (found->len == 0)
            return;
        for (size_t i = 0; names != NULL && round == 0 && i < MIN(found->len, MAX_NAMED); i++)
            add_name(names, g_array_index(found, pid_t, i));
        for (size_t i = 0; i < found->len; i++)
            kill(g_array_index(found, pid_t, i), SIGKILL);
        g_usleep(ROUND_USEC);
    }
}
