#include "run/monitor/servers.h"

#include "base/collections.h"
#include "run/slot/outside.h"

enum {
    MAX_WARNINGS = 10
};

ServerMonitor servers_watch(void)
{
    return (ServerMonitor){table_by_text(NULL)};
}

void servers_clear(ServerMonitor *monitor)
{
    g_hash_table_unref(monitor->users);
}

void servers_on_claim(ServerMonitor *monitor, const Slot *slot, const char *name)
{
    const PlannedSuite *planned = slot->work.planned;
    if (slot->number == 0 && g_str_has_prefix(name, "localhost:") &&
        monitor->warnings++ < MAX_WARNINGS)
        recorder_warn(slot->recorder, "prepare-outside",
                      "`prepare` used %s, which is the machine's and no service of a lane. The "
                      "service's own port is {port}.",
                      name);
    if (!slot->is_busy || planned == NULL || slot->work.options.is_trial ||
        outside_is_own_server(slot, name))
        return;
    g_autofree char *key = g_strconcat(planned->suite->label, " ", name, NULL);
    void *first = NULL;
    bool is_known = g_hash_table_lookup_extended(monitor->users, key, NULL, &first);
    if (is_known && (first == NULL || first == slot))
        return;
    g_hash_table_insert(monitor->users, g_steal_pointer(&key), is_known ? NULL : (Slot *)slot);
    recorder_emit(slot->recorder, &(Event){EVENT_SERVER_USED, .lane = slot->number,
                                           .server_used = {planned->suite->label, name, is_known}});
}
