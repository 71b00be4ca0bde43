#include "run/monitor/servers.h"

#include "base/collections.h"
#include "schedule/units.h"

#include <string.h>

enum {
    MAX_WARNINGS = 10,
    MAX_HINTS = 3,
};

typedef struct {
    char *name;
    GHashTable *slots, *suites; /* that have used it */
} Server;

static void server_free(void *data)
{
    Server *server = data;
    g_free(server->name);
    g_hash_table_unref(server->slots);
    g_hash_table_unref(server->suites);
    g_free(server);
}

ServerMonitor servers_watch(const Plan *plan)
{
    return (ServerMonitor){plan, g_hash_table_new_full(g_str_hash, g_str_equal, NULL, server_free),
                           g_hash_table_new(NULL, NULL)};
}

void servers_clear(ServerMonitor *monitor)
{
    g_hash_table_unref(monitor->servers);
    g_hash_table_unref(monitor->marked);
}

static Server *server_named(const ServerMonitor *monitor, const char *name)
{
    Server *server = g_hash_table_lookup(monitor->servers, name);
    if (server == NULL) {
        server = g_new(Server, 1);
        *server =
            (Server){g_strdup(name), g_hash_table_new(NULL, NULL), g_hash_table_new(NULL, NULL)};
        g_hash_table_insert(monitor->servers, server->name, server);
    }
    return server;
}

static bool is_shared(const Server *server)
{
    return g_hash_table_size(server->slots) > 1;
}

static void append_remedies(GString *text, const char *server)
{
    const char *port = g_str_has_prefix(server, "localhost:") ? strchr(server, ':') + 1 : NULL;
    g_string_append(text, "In lanes.ini, ");
    if (g_strcmp0(port, "5432") == 0 || strstr(server, ".s.PGSQL.5432") != NULL)
        g_string_append(text, "give each lane its own:\n  [service db]\n  use = postgres\nor ");
    else if (g_strcmp0(port, "6379") == 0)
        g_string_append(text, "give each lane its own:\n  [service cache]\n  use = redis\nor ");
    else if (strstr(server, ".X11-unix/") != NULL)
        g_string_append(text, "give each lane its own:\n  [service screen]\n  use = display\nor ");
    else if (port != NULL)
        g_string_append_printf(text,
                               "give each lane its own:\n  [service server]\n"
                               "  command = (what starts it)\n  ready = tcp:%s\nor ",
                               port);
    g_string_append(text, "let one unit at a time use it, and narrow this filter to the tests that "
                          "do:\n  [resource server]\n  filter = FullyQualifiedName!=none\n"
                          "  limit = 1");
}

static void hold_markers(const ServerMonitor *monitor, const PlannedSuite *planned,
                         const char *server, const char *when)
{
    if (planned->markers_hold || !g_hash_table_add(monitor->marked, (PlannedSuite *)planned) ||
        !units_mark(planned->units, planned->catalog->rules))
        return;
    scheduler_reconsider(monitor->scheduler);
    recorder_inform(monitor->plan->recorder, "markers-hold",
                    "the serial markers of %s hold across all lanes, since lanes %s %s",
                    planned->suite->label, when, server);
}

void servers_begin_round(ServerMonitor *monitor, Scheduler *scheduler, Admission *admission)
{
    History *history = monitor->plan->recorder->history;
    monitor->scheduler = scheduler;
    monitor->admission = admission;
    for (size_t i = 0; history != NULL && i < monitor->plan->suites->len; i++) {
        const PlannedSuite *planned = plan_suite(monitor->plan, i);
        g_autofree char *server = history_shared_server(history, planned->history_key);
        if (server == NULL)
            continue;
        admission_confine(admission, planned->suite);
        hold_markers(monitor, planned, server, "have shared");
    }
}

static void report_use(const ServerMonitor *monitor, const PlannedSuite *planned,
                       const Server *server)
{
    ServerUsed used = {planned->suite->label, server->name, is_shared(server)};
    recorder_emit(monitor->plan->recorder, &(Event){EVENT_SERVER_USED, .server_used = used});
    if (used.shared)
        hold_markers(monitor, planned, server->name, "share");
}

void servers_on_connect(ServerMonitor *monitor, const Slot *slot, const char *name)
{
    const PlannedSuite *planned = slot->work.planned;
    if (slot->number == 0 && g_str_has_prefix(name, "localhost:") &&
        monitor->warnings++ < MAX_WARNINGS)
        recorder_warn(slot->recorder, "prepare-outside",
                      "`prepare` used %s, which is the machine's and no service of a lane. The "
                      "service's own port is {port}.",
                      name);
    if (slot->work.options.is_trial) {
        recorder_emit(slot->recorder, &(Event){EVENT_SERVER_USED, .lane = slot->number,
                                               .server_used = {planned->suite->label, name}});
        return;
    }
    /* A unit under a resource uses the outside as the user has said that it may. */
    if (!slot->is_busy || planned == NULL ||
        (slot->work.needs.resources & ~needs_bit(RESOURCE_DISPLAYS)) != 0)
        return;
    admission_confine(monitor->admission, planned->suite);
    Server *server = server_named(monitor, name);
    bool is_new_suite = g_hash_table_add(server->suites, (PlannedSuite *)planned);
    if (!g_hash_table_add(server->slots, (Slot *)slot) || g_hash_table_size(server->slots) != 2) {
        if (is_new_suite)
            report_use(monitor, planned, server);
        return;
    }
    g_autoptr(GString) remedies = g_string_new(NULL);
    append_remedies(remedies, name);
    if (monitor->warnings++ < MAX_WARNINGS)
        recorder_warn(
            slot->recorder, "shared-server",
            "several lanes use %s, which is outside them, so their tests can collide there.\n%s",
            name, remedies->str);
    for (size_t i = 0; i < monitor->plan->suites->len; i++)
        if (g_hash_table_contains(server->suites, plan_suite(monitor->plan, i)))
            report_use(monitor, plan_suite(monitor->plan, i), server);
}

void servers_add_hints(const ServerMonitor *monitor, const Slot *slot, GString *message)
{
    int hints = 0;
    TABLE_FOREACH_VALUE(monitor->servers, value) {
        const Server *server = value;
        if (!is_shared(server) || !g_hash_table_contains(server->slots, slot) ||
            hints++ >= MAX_HINTS)
            continue;
        g_string_append_printf(message, "\n\nThis lane shares %s with others. ", server->name);
        append_remedies(message, server->name);
    }
}
