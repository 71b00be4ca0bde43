#include "lane/net/outbound_config.h"

#include "base/files.h"
#include "base/text.h"

#include <stdlib.h>

/* An address can appear during the run, as a container network's gateway does. */
static bool can_bind(const Address *address)
{
    Address any_port = address_with_port(*address, 0);
    autofd int fd = socket(address->any.sa_family, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    return bind(fd, &any_port.any, address_size(address)) == 0;
}

bool outbound_is_reserved(const OutboundConfig *config, const Address *to)
{
    return g_strv_contains(config->reserved, DECIMAL(address_port(to))) &&
           (address_is_among(to, config->machine) || can_bind(to));
}

int outbound_published_port(const OutboundConfig *config, const Address *to)
{
    for (const char *const *word = config->reserved; *word != NULL; word++) {
        char *rest;
        long usual = strtol(*word, &rest, 10);
        int real = *rest == '>' ? (int)strtol(rest + 1, NULL, 10) : 0;
        if (real != 0 && (address_port(to) == usual || address_port(to) == real) &&
            address_is_among(to, config->machine))
            return real;
    }
    return 0;
}

bool outbound_is_reserved_name(const OutboundConfig *config, const char *name)
{
    return text_matches_any_glob(config->reserved, name);
}

static uint64_t namespace_of(int fd)
{
    uint64_t cookie = 0;
    getsockopt(fd, SOL_SOCKET, SO_NETNS_COOKIE, &cookie, &(socklen_t){sizeof cookie});
    return cookie;
}

bool outbound_is_inside(const OutboundConfig *config, int fd)
{
    return namespace_of(fd) == namespace_of(config->fds[OUTBOUND_DIAG]);
}
