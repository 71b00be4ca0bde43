#include "lane/exit_watch.h"

#include "lane/proc_file.h"

#include <stdint.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

/* The kernel's pidfd_info, which the headers of the oldest supported system lack. */
typedef struct {
    uint64_t mask;
    uint64_t cgroup;
    uint32_t ids[11];
    int32_t status;
} ProcessInfo;
#define GET_INFO _IOWR(0xFF, 11, ProcessInfo)
#define INFO_EXIT 8

int exit_watch_open(const char *variable, const char *parent_argument)
{
    g_autoptr(GArray) pids = proc_pids();
    /* It has just started, so it is near the end. */
    for (size_t i = pids->len; i > 0; i--) {
        pid_t pid = g_array_index(pids, pid_t, i - 1);
        g_auto(GStrv) environment = proc_environment(pid);
        if (!g_strv_contains((const char *const *)environment, variable))
            continue;
        g_auto(GStrv) own = proc_arguments(pid);
        g_auto(GStrv) parent = proc_arguments(proc_parent(pid));
        if (g_strv_contains((const char *const *)own, parent_argument))
            continue; /* the parent, or a copy of it that has not started its program yet */
        if (g_strv_contains((const char *const *)parent, parent_argument))
            return (int)syscall(SYS_pidfd_open, pid, 0);
    }
    return -1;
}

int exit_watch_status(int fd)
{
    ProcessInfo info = {.mask = INFO_EXIT};
    return ioctl(fd, GET_INFO, &info) == 0 && (info.mask & INFO_EXIT) != 0 ? info.status : -1;
}
