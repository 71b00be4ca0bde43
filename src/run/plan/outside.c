#include "run/plan/outside.h"

char *outside_refusal(const RunInfo *info, NetworkMode network, const char *what)
{
    const char *why = info->config->services->len > 0
                          ? "could reach the machine's server in the place of a [service]"
                      : network == NETWORK_LOOPBACK ? "would break --network loopback"
                      : info->settings->isolation == ISOLATION_REQUIRE
                          ? "would break --isolation require"
                          : NULL;
    return why == NULL ? NULL
                       : g_strdup_printf("%s, which works only outside a lane. There it %s. Leave "
                                         "it out with --filter, and run it with --isolation off.",
                                         what, why);
}
