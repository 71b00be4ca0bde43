#include "lane/net/epoll_sets.h"

#include "base/files.h"
#include "lane/proc_file.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/kcmp.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    MAX_PROCESSES = 1000
};

/* A process may have thousands of descriptors, so those that are sets are remembered: a GStrv by
 * the inode of its folder of descriptors, which a later process with its id does not have. */
static GHashTable *known_sets;

static void forget_sets(void)
{
    g_clear_pointer(&known_sets, g_hash_table_unref);
    known_sets = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_strfreev);
}

static bool find_watch(pid_t process, const char *set, int number, struct epoll_event *out)
{
    /* This is far quicker than the list of all watches. */
    struct kcmp_epoll_slot slot = {strtoul(set, NULL, 10), number};
    if (syscall(SYS_kcmp, process, process, KCMP_EPOLL_TFD, number, &slot) < 0 && errno == ENOENT)
        return false;
    g_autofree char *text = proc_file_read("/proc/%d/fdinfo/%s", process, set);
    g_autofree char *label = g_strdup_printf("\ntfd: %8d events:", number);
    char *at = text == NULL ? NULL : strstr(text, label);
    if (at == NULL)
        return false;
    out->events = (uint32_t)strtoul(at + strlen(label), &at, 16);
    out->data.u64 = strtoull(at + strlen(" data:"), NULL, 16);
    return true;
}

/* A watch is known by its descriptor's number too, which only a child of ours has free. */
static void add_watch(int set, int number, int replacement, struct epoll_event *event)
{
    pid_t child = fork();
    if (child == 0) {
        set = set == number ? dup(set) : set;
        _exit(dup2(replacement, number) < 0 || epoll_ctl(set, EPOLL_CTL_ADD, number, event) < 0);
    }
    if (child > 0)
        waitpid(child, NULL, 0);
}

static bool is_set(int folder_fd, const char *name)
{
    char kind[32] = "";
    return readlinkat(folder_fd, name, kind, sizeof kind - 1) >= 0 &&
           strcmp(kind, "anon_inode:[eventpoll]") == 0;
}

static bool are_sets(int folder_fd, char **names)
{
    while (*names != NULL && is_set(folder_fd, *names))
        names++;
    return *names == NULL;
}

static char **sets_of(pid_t process)
{
    g_autofree char *folder = g_strdup_printf("/proc/%d/fd", process);
    autofd int folder_fd = open(folder, O_PATH | O_CLOEXEC);
    struct stat status = {0};
    fstat(folder_fd, &status);
    if (known_sets == NULL || g_hash_table_size(known_sets) >= MAX_PROCESSES)
        forget_sets();
    char **sets = g_hash_table_lookup(known_sets, GSIZE_TO_POINTER(status.st_ino));
    if (sets != NULL && are_sets(folder_fd, sets))
        return sets;
    g_autoptr(GStrvBuilder) found = g_strv_builder_new();
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    for (const char *name; listing != NULL && (name = g_dir_read_name(listing)) != NULL;)
        if (is_set(folder_fd, name))
            g_strv_builder_add(found, name);
    g_hash_table_insert(known_sets, GSIZE_TO_POINTER(status.st_ino),
                        sets = g_strv_builder_end(found));
    return sets;
}

/* The set is made here, so that it exists before the next search for sets. */
int epoll_sets_handle_create(Call *call)
{
    forget_sets();
    int argument = (int)call->trapped.arguments[0];
    bool has_flags = call->trapped.number == SYS_epoll_create1;
    if (has_flags ? (argument & ~EPOLL_CLOEXEC) != 0 : argument <= 0)
        return EINVAL;
    autofd int set = epoll_create1(EPOLL_CLOEXEC);
    return trap_answer_with_fd(&call->trapped, set, has_flags && argument != 0) >= 0 ? CALL_ANSWERED
                                                                                     : CALL_PROCEED;
}

void epoll_sets_move(pid_t process, int process_fd, int number, int replacement)
{
    for (char **name = sets_of(process); *name != NULL; name++) {
        struct epoll_event event;
        if (!find_watch(process, *name, number, &event))
            continue;
        autofd int set = (int)syscall(SYS_pidfd_getfd, process_fd, strtol(*name, NULL, 10), 0);
        add_watch(set, number, replacement, &event);
    }
}
