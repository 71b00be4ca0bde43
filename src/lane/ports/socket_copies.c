#include "lane/ports/socket_copies.h"

#include "base/collections.h"
#include "base/files.h"
#include "lane/proc_file.h"

#include <errno.h>
#include <netinet/in.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/xattr.h>

enum {
    WATCH_MS = 20,
    /* A socket that is not in use yet may have moved to a child, so its copy stays until then. */
    LEAST_SWEPT = 256,
};

typedef struct {
    int fd;
    pid_t process; /* that had the socket last, under `number` */
    int number;
} Copy;

/* Of Copy, by inode. */
static GHashTable *unused, *watched;
static unsigned watch_timer;

static void copy_free(void *copy)
{
    fd_close(&((Copy *)copy)->fd);
    g_free(copy);
}

static gboolean has_left_its_place(void *inode, void *value, void *data)
{
    const Copy *copy = value;
    g_autofree char *path = g_strdup_printf("/proc/%d/fd/%d", copy->process, copy->number);
    struct stat status;
    return stat(path, &status) == 0 ? status.st_ino != GPOINTER_TO_SIZE(inode) : errno == ENOENT;
}

/* Its process may still have it under another number. */
static gboolean is_closed(void *inode, void *value, void *data)
{
    Copy *copy = value;
    if (!has_left_its_place(inode, copy, NULL))
        return false;
    g_autofree char *folder = g_strdup_printf("/proc/%d/fd", copy->process);
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    for (const char *name; listing != NULL && (name = g_dir_read_name(listing)) != NULL;) {
        copy->number = (int)strtol(name, NULL, 10);
        if (!has_left_its_place(inode, copy, NULL))
            return false;
    }
    return true;
}

static void keep(int fd, pid_t process, int number)
{
    static size_t swept_at = LEAST_SWEPT;
    if (unused == NULL) {
        unused = g_hash_table_new_full(NULL, NULL, NULL, copy_free);
        watched = g_hash_table_new_full(NULL, NULL, NULL, copy_free);
    }
    if (g_hash_table_size(unused) >= swept_at) {
        g_hash_table_foreach_remove(unused, has_left_its_place, NULL);
        swept_at = g_hash_table_size(unused) + LEAST_SWEPT;
    }
    struct stat status = {0};
    fstat(fd, &status);
    g_hash_table_insert(unused, GSIZE_TO_POINTER(status.st_ino), NEW(Copy, fd, process, number));
}

int socket_copies_handle_socket(Call *call)
{
    int family = (int)call->trapped.arguments[0], type = (int)call->trapped.arguments[1];
    int protocol = (int)call->trapped.arguments[2];
    if ((family != AF_INET && family != AF_INET6) ||
        (type & ~(SOCK_CLOEXEC | SOCK_NONBLOCK)) != SOCK_STREAM)
        return CALL_PROCEED;
    /* Go's listeners ask for this first, and take plain TCP where the kernel lacks it. */
    if (protocol == IPPROTO_MPTCP)
        return EPROTONOSUPPORT;
    autofd int fd = socket(family, type | SOCK_CLOEXEC, protocol);
    if (fd < 0)
        return errno;
    pid_t process = proc_process_of(call->trapped.thread);
    int number = trap_answer_with_fd(&call->trapped, fd, (type & SOCK_CLOEXEC) != 0);
    if (number < 0)
        return CALL_PROCEED;
    keep(g_steal_fd(&fd), process, number);
    return CALL_ANSWERED;
}

static Copy *copy_of(ino_t inode)
{
    Copy *copy = unused != NULL ? g_hash_table_lookup(unused, GSIZE_TO_POINTER(inode)) : NULL;
    return copy != NULL || unused == NULL ? copy
                                          : g_hash_table_lookup(watched, GSIZE_TO_POINTER(inode));
}

CallerSocket socket_copies_find(const TrappedCall *call)
{
    g_autofree char *path =
        g_strdup_printf("/proc/%d/fd/%d", call->thread, (int)call->arguments[0]);
    char protocol[32] = "";
    struct stat status;
    if (getxattr(path, "system.sockprotoname", protocol, sizeof protocol - 1) < 0 ||
        stat(path, &status) < 0)
        return (CallerSocket){.copy = -1};
    const Copy *copy = copy_of(status.st_ino);
    return (CallerSocket){g_str_has_prefix(protocol, "TCP")   ? SOCKET_TCP
                          : g_str_has_prefix(protocol, "UDP") ? SOCKET_UDP
                                                              : SOCKET_OTHER,
                          g_str_has_suffix(protocol, "v6") ? AF_INET6 : AF_INET, status.st_ino,
                          copy != NULL ? copy->fd : -1};
}

void socket_copies_close_unused(void)
{
    if (watched != NULL)
        g_hash_table_foreach_remove(watched, is_closed, NULL);
}

static gboolean on_watch(void *data)
{
    socket_copies_close_unused();
    if (g_hash_table_size(watched) == 0)
        watch_timer = 0;
    return watch_timer != 0;
}

void socket_copies_watch(const TrappedCall *call, const CallerSocket *socket)
{
    Copy *copy = copy_of(socket->inode);
    copy->process = proc_process_of(call->thread);
    copy->number = (int)call->arguments[0];
    if (g_hash_table_steal(unused, GSIZE_TO_POINTER(socket->inode)))
        g_hash_table_insert(watched, GSIZE_TO_POINTER(socket->inode), copy);
    if (watch_timer == 0)
        watch_timer = g_timeout_add(WATCH_MS, on_watch, NULL);
}

void socket_copies_close(CallerSocket *socket)
{
    g_hash_table_remove(unused, GSIZE_TO_POINTER(socket->inode));
    g_hash_table_remove(watched, GSIZE_TO_POINTER(socket->inode));
    socket->copy = -1;
}
