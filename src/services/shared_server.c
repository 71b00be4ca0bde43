#include "services/shared_server.h"

#include "base/collections.h"
#include "base/files.h"
#include "lane/net/address.h"

#include <errno.h>
#include <netdb.h>
#include <string.h>
#include <sys/un.h>

#define PATIENCE_SECONDS 5

/* Of Address. */
static GArray *resolve(const char *server, GError **error)
{
    const char *colon = strrchr(server, ':');
    size_t brackets = server[0] == '[';
    g_autofree char *host = g_strndup(server + brackets, colon - server - 2 * brackets);
    struct addrinfo *found = NULL;
    int problem =
        getaddrinfo(host, colon + 1, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &found);
    if (problem != 0)
        return fail_null(error, EXIT_SETUP, "%s", gai_strerror(problem));
    GArray *addresses = g_array_new(false, false, sizeof(Address));
    for (const struct addrinfo *each = found; each != NULL; each = each->ai_next) {
        Address address;
        if (address_read(&address, each->ai_addr, each->ai_addrlen))
            g_array_append_val(addresses, address);
    }
    freeaddrinfo(found);
    return addresses;
}

char **shared_server_names(const char *server)
{
    g_autoptr(GStrvBuilder) names = g_strv_builder_new();
    if (server[0] == '/') {
        g_autofree char *real = path_resolve(server);
        g_strv_builder_add_many(names, server, real, NULL);
        return g_strv_builder_end(names);
    }
    g_autoptr(GArray) addresses = resolve(server, NULL);
    g_autoptr(GArray) own = addresses_of_machine();
    for (EACH_AT(const Address, address, addresses)) {
        g_autofree char *name = address_is_among(address, own)
                                    ? port_claim_name(address_port(address), false)
                                    : address_text(address);
        g_strv_builder_add(names, name);
    }
    return g_strv_builder_end(names);
}

static bool accepts(const struct sockaddr *address, socklen_t size)
{
    autofd int fd = socket(address->sa_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
    struct timeval patience = {PATIENCE_SECONDS};
    setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);
    bool is_connected = connect(fd, address, size) == 0;
    errno = errno == EINPROGRESS ? ETIMEDOUT : errno;
    return is_connected;
}

bool shared_server_reach(const char *server, GError **error)
{
    if (server[0] == '/') {
        struct sockaddr_un address = {.sun_family = AF_UNIX};
        g_strlcpy(address.sun_path, server, sizeof address.sun_path);
        return accepts((struct sockaddr *)&address, sizeof address) ||
               fail(error, EXIT_SETUP, "%s", g_strerror(errno));
    }
    g_autoptr(GArray) addresses = resolve(server, error);
    int first_problem = 0;
    for (EACH_AT(const Address, address, addresses)) {
        if (accepts(&address->any, address_size(address)))
            return true;
        first_problem = first_problem != 0 ? first_problem : errno;
    }
    return addresses != NULL && fail(error, EXIT_SETUP, "%s", g_strerror(first_problem));
}
