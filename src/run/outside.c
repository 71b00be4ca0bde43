#include "run/outside.h"

#include "run/lab.h"
#include "schedule/units.h"

#include <string.h>

enum {
    MAX_WARNINGS = 10,
    MAX_HINTS = 3,
};

typedef struct {
    char *name;
    GHashTable *stations, *subjects; /* that have used it */
} Server;

static void server_free(void *data)
{
    Server *server = data;
    g_free(server->name);
    g_hash_table_unref(server->stations);
    g_hash_table_unref(server->subjects);
    g_free(server);
}

static Server *server_named(Run *run, const char *name)
{
    if (run->servers == NULL)
        run->servers = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, server_free);
    Server *server = g_hash_table_lookup(run->servers, name);
    if (server == NULL) {
        server = g_new(Server, 1);
        *server =
            (Server){g_strdup(name), g_hash_table_new(NULL, NULL), g_hash_table_new(NULL, NULL)};
        g_hash_table_insert(run->servers, server->name, server);
    }
    return server;
}

static bool is_shared(const Server *server)
{
    return g_hash_table_size(server->stations) > 1;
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

static void hold_markers(Run *run, Subject *subject, const char *server, const char *when)
{
    if (subject->markers_hold)
        return;
    subject->markers_hold = true;
    if (!units_mark(subject->units, subject->catalog->rules))
        return;
    scheduler_reconsider(run->scheduler);
    run_notice(run, NOTICE_INFO, "markers-hold",
               "the serial markers of %s hold across all lanes, since lanes %s %s",
               subject->suite->label, when, server);
}

static void report_use(Run *run, Subject *subject, const Server *server)
{
    ServerUsed used = {subject->suite->label, server->name, is_shared(server)};
    run_emit(run, &(Event){EVENT_SERVER_USED, .server_used = used});
    if (used.shared)
        hold_markers(run, subject, server->name, "share");
}

void outside_on_dial(const char *name, void *data)
{
    Station *station = data;
    Run *run = station->run;
    if (station == run->workshop && g_str_has_prefix(name, "localhost:") &&
        run->shared_servers++ < MAX_WARNINGS)
        run_notice(run, NOTICE_WARNING, "prepare-outside",
                   "`prepare` used %s, which is the machine's and no service of a lane. The "
                   "service's own port is {port}.",
                   name);
    if (run->lab != NULL) {
        lab_on_dial(run->lab, station, name);
        return;
    }
    /* A unit under a resource uses the outside as the user has said that it may. */
    if (station->lease == NULL || (station->needs.resources & ~needs_bit(RESOURCE_DISPLAYS)) != 0)
        return;
    admission_confine(run->admission, station->subject->suite);
    Server *server = server_named(run, name);
    bool is_new_subject = g_hash_table_add(server->subjects, station->subject);
    if (!g_hash_table_add(server->stations, station) || g_hash_table_size(server->stations) != 2) {
        if (is_new_subject)
            report_use(run, station->subject, server);
        return;
    }
    g_autoptr(GString) remedies = g_string_new(NULL);
    append_remedies(remedies, name);
    if (run->shared_servers++ < MAX_WARNINGS)
        run_notice(
            run, NOTICE_WARNING, "shared-server",
            "several lanes use %s, which is outside them, so their tests can collide there.\n%s",
            name, remedies->str);
    for (size_t i = 0; i < run->subjects->len; i++)
        if (g_hash_table_contains(server->subjects, run->subjects->pdata[i]))
            report_use(run, run->subjects->pdata[i], server);
}

void outside_recall(Run *run, Subject *subject)
{
    g_autofree char *server =
        run->history == NULL ? NULL : history_shared_server(run->history, subject->history_key);
    if (server == NULL)
        return;
    admission_confine(run->admission, subject->suite);
    hold_markers(run, subject, server, "have shared");
}

static bool is_sealed(const Station *station)
{
    return station->run->isolated && station->lane != NULL &&
           (station->lane_network == NETWORK_LOOPBACK || lane_sealed_by(station->lane) != NULL);
}

void outside_forget_rebuffs(Station *station)
{
    station->rebuffs =
        is_sealed(station) ? lane_connect_failures(station->lane) : (ConnectFailures){0};
}

static void append_sealed_hint(Station *station, GString *message)
{
    ConnectFailures before = station->rebuffs;
    outside_forget_rebuffs(station);
    bool dialed_out = station->rebuffs.no_route > before.no_route;
    if (dialed_out || station->rebuffs.refused > before.refused)
        g_string_append_printf(
            message,
            "\n\nThis lane is sealed, and a test in it tried to reach %s. Use --network %s.",
            dialed_out ? "another host"
                       : "a port that is closed in the lane, perhaps the machine's",
            station->lane_network == NETWORK_LOOPBACK ? "auto" : "host");
}

static bool names_port(const char *text, int port)
{
    g_autofree char *pattern = g_strdup_printf("(:|port )%d\\b", port);
    return text != NULL && g_regex_match_simple(pattern, text, G_REGEX_RAW, 0);
}

static void append_filter_hints(const Station *station, GString *message, const HostResult *result)
{
    for (unsigned i = 0; i < station->fittings->len; i++) {
        const ServiceConfig *service = station_fitting(station, i)->config;
        if (service->port != 0 && (station->needs.services & needs_bit(i)) == 0 &&
            (names_port(message->str, service->port) || names_port(result->output, service->port) ||
             names_port(result->error_output, service->port)))
            g_string_append_printf(
                message, "\n\nPort %d belongs to [service %s], whose filter leaves this test out.",
                service->port, service->name);
    }
}

void outside_append_hints(Station *station, GString *message, const HostResult *result)
{
    append_filter_hints(station, message, result);
    append_sealed_hint(station, message);
    if (station->run->servers == NULL)
        return;
    GHashTableIter servers;
    g_hash_table_iter_init(&servers, station->run->servers);
    int hints = 0;
    for (const Server *server; g_hash_table_iter_next(&servers, NULL, (void **)&server);) {
        if (!is_shared(server) || !g_hash_table_contains(server->stations, station) ||
            hints++ >= MAX_HINTS)
            continue;
        g_string_append_printf(message, "\n\nThis lane shares %s with others. ", server->name);
        append_remedies(message, server->name);
    }
}
