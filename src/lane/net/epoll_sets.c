#include "lane/net/epoll_sets.h"

#include "base/files.h"
#include "lane/proc_file.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

static bool find_watch(pid_t process, const char *set, int number, struct epoll_event *out)
{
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

void epoll_sets_move(pid_t process, int process_fd, int number, int replacement)
{
    g_autofree char *folder = g_strdup_printf("/proc/%d/fd", process);
    autofd int folder_fd = open(folder, O_PATH | O_CLOEXEC);
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    for (const char *name; listing != NULL && (name = g_dir_read_name(listing)) != NULL;) {
        char kind[32] = "";
        struct epoll_event event;
        if (readlinkat(folder_fd, name, kind, sizeof kind - 1) < 0 ||
            strcmp(kind, "anon_inode:[eventpoll]") != 0 ||
            !find_watch(process, name, number, &event))
            continue;
        autofd int set = (int)syscall(SYS_pidfd_getfd, process_fd, strtol(name, NULL, 10), 0);
        add_watch(set, number, replacement, &event);
    }
}
