#include "lane/descendants.h"

#include "base/collections.h"
#include "lane/proc_file.h"

#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    MAX_NAMED = 20,
    MAX_NAME_BYTES = 200,
    /* A process in uninterruptible sleep must not hold the lane for ever. */
    MAX_ROUNDS = 2000,
    ROUND_USEC = 1000,
};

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
    g_autoptr(GArray) all = proc_pids();
    for (EACH_AT(pid_t, pid, all))
        g_hash_table_insert(parents, GINT_TO_POINTER(*pid), GINT_TO_POINTER(proc_parent(*pid)));
    for (EACH_AT(pid_t, pid, all))
        if (descends(parents, GINT_TO_POINTER(*pid), spared))
            g_array_append_val(found, *pid);
    return found;
}

/* Any other argument may be a password. A process may have written them all into its first. */
static void add_name(GStrvBuilder *names, pid_t pid)
{
    g_autofree char *link = g_strdup_printf("/proc/%d/exe", pid);
    g_autofree char *program = g_file_read_link(link, NULL);
    g_auto(GStrv) arguments = proc_arguments(pid);
    /* In the middle of exec a process has a program but no arguments. A dying one has neither. */
    if (program == NULL && arguments[0] == NULL)
        return;
    g_autofree char *base = program != NULL ? g_path_get_basename(program) : g_strdup("a program");
    g_autoptr(GString) line = g_string_new(base);
    g_autofree char *folder = g_strdup_printf("/proc/%d/cwd", pid);
    for (char **word = arguments + (arguments[0] != NULL); *word != NULL; word++) {
        g_autofree char *path = g_build_filename(**word == '/' ? "" : folder, *word, NULL);
        if (g_file_test(path, G_FILE_TEST_IS_REGULAR))
            g_string_append_printf(line, " %s", *word);
    }
    g_strv_builder_add(names, g_string_truncate(line, MAX_NAME_BYTES)->str);
}

void descendants_end(GHashTable *spared, GStrvBuilder *names)
{
    for (int round = 0; round < MAX_ROUNDS; round++) {
        g_autoptr(GArray) found = descendants_find(spared);
        if (found->len == 0)
            return;
        for (size_t i = 0; names != NULL && round == 0 && i < MIN(found->len, MAX_NAMED); i++)
            add_name(names, g_array_index(found, pid_t, i));
        for (EACH_AT(pid_t, pid, found))
            kill(*pid, SIGKILL);
        g_usleep(ROUND_USEC);
    }
}
