#include "lane/unix_sockets.h"

#include "base/files.h"
#include "lane/proc_file.h"

#include <fcntl.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>

pid_t unix_socket_peer(int fd)
{
    struct ucred peer = {0};
    getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer});
    return peer.pid;
}

static int connect_to(int folder_fd, const char *name, const char *variable)
{
    /* The folder's own path may be too long for an address. */
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    g_snprintf(address.sun_path, sizeof address.sun_path, "/proc/self/fd/%d/%s", folder_fd, name);
    autofd int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (connect(fd, (struct sockaddr *)&address, sizeof address) != 0)
        return -1;
    g_auto(GStrv) environment = proc_environment(unix_socket_peer(fd));
    return g_strv_contains((const char *const *)environment, variable) ? g_steal_fd(&fd) : -1;
}

static int by_version(const void *left, const void *right)
{
    return strverscmp(*(const char *const *)left, *(const char *const *)right);
}

GArray *unix_sockets_connect(const char *folder, const char *prefix, const char *variable,
                             size_t limit)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    for (const char *name; listing != NULL && (name = g_dir_read_name(listing)) != NULL;)
        if (g_str_has_prefix(name, prefix))
            g_ptr_array_add(names, g_strdup(name));
    g_ptr_array_sort(names, by_version);

    GArray *connections = g_array_new(false, false, sizeof(int));
    autofd int folder_fd = open(folder, O_PATH | O_DIRECTORY | O_CLOEXEC);
    for (size_t i = 0; i < names->len && connections->len < limit; i++) {
        int fd = connect_to(folder_fd, names->pdata[i], variable);
        if (fd >= 0)
            g_array_append_val(connections, fd);
    }
    return connections;
}
