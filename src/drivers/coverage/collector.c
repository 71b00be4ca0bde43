#include "drivers/coverage/collector.h"

#include "base/collections.h"
#include "base/connection.h"
#include "base/files.h"
#include "base/json.h"
#include "config/collect.h"

#include <glib-unix.h>
#include <sys/socket.h>

#define TIMEOUT_SECONDS 600 /* for each of its two jobs */

enum {
    WARNING_BYTES = 8 << 10,
};

struct Collector {
    const HostSite *site;
    void (*changed)(void *data);
    void *data;
    CollectorState state, goal;
    json_t *first_request;
    json_t *variables; /* that its host is to have; may be NULL */
    Child *child;      /* NULL under coverlet.msbuild alone */
    Child *tether;
    int listening_fd;
    unsigned accept_source, timer;
    Connection *connection;
    GString *warnings;
};

static void set_state(Collector *collector, CollectorState state)
{
    if (collector->state >= COLLECTOR_REPORTED)
        return;
    g_clear_handle_id(&collector->timer, g_source_remove);
    collector->state = state;
    collector->changed(collector->data);
}

static void complain(Collector *collector, const char *text)
{
    g_autofree char *cut = excerpt_of(text, WARNING_BYTES);
    if (!text_is_blank(cut) && collector->warnings->len < WARNING_BYTES)
        g_string_append_printf(collector->warnings, "%s%s",
                               collector->warnings->len > 0 ? "\n" : "", g_strchomp(cut));
}

static gboolean on_overdue(void *data)
{
    Collector *collector = data;
    collector->timer = 0;
    complain(collector, "The data collector gave no answer in " G_STRINGIFY(TIMEOUT_SECONDS) " s.");
    set_state(collector, COLLECTOR_FAILED);
    return G_SOURCE_REMOVE;
}

static gboolean on_nothing_to_do(void *data)
{
    Collector *collector = data;
    collector->timer = 0;
    set_state(collector, collector->goal);
    return G_SOURCE_REMOVE;
}

static void become_busy(Collector *collector, CollectorState goal)
{
    collector->state = COLLECTOR_BUSY;
    collector->goal = goal;
    collector->timer = collector->child != NULL
                           ? g_timeout_add_seconds(TIMEOUT_SECONDS, on_overdue, collector)
                           : g_timeout_add(0, on_nothing_to_do, collector);
}

/* Takes the payload. */
static void send_message(Collector *collector, const char *type, json_t *payload)
{
    g_autoptr(json_t) message = json_pack("{s:s, s:o}", "MessageType", type, "Payload", payload);
    g_autoptr(GString) body = g_string_new(NULL);
    json_append_for_host(body, message);
    connection_send(collector->connection, body);
}

static void on_frame(Connection *connection, const char *body, size_t length, void *data)
{
    Collector *collector = data;
    g_autoptr(json_t) message = json_parse(body, length, NULL);
    const char *type = json_get_string(message, "MessageType");
    const json_t *payload = json_object_get(message, "Payload");
    if (g_strcmp0(type, "DataCollection.BeforeTestRunStartResult") == 0) {
        json_decref(collector->variables);
        collector->variables = json_incref(json_object_get(payload, "EnvironmentVariables"));
        set_state(collector, COLLECTOR_READY);
    } else if (g_strcmp0(type, "DataCollection.AfterTestRunEndResult") == 0) {
        set_state(collector, COLLECTOR_REPORTED);
    } else if (json_get_integer(payload, "Level") > 0) {
        complain(collector, json_get_string(payload, "Message"));
    }
}

/* Its exit follows, and says more. */
static void on_closed(Connection *connection, bool invalid, void *data)
{
}

static void stop_listening(Collector *collector)
{
    g_clear_handle_id(&collector->accept_source, g_source_remove);
    if (collector->listening_fd >= 0)
        lane_connected(collector->site->lane);
    fd_close(&collector->listening_fd);
}

static gboolean on_connection(int fd, GIOCondition condition, void *data)
{
    static const ConnectionListener listener = {on_frame, on_closed};
    Collector *collector = data;
    int accepted = accept4(fd, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
    if (accepted < 0)
        return G_SOURCE_CONTINUE;
    stop_listening(collector);
    collector->connection = connection_new(accepted, &framing_leb128, &listener, collector);
    send_message(collector, "DataCollection.BeforeTestRunStart",
                 g_steal_pointer(&collector->first_request));
    return G_SOURCE_REMOVE;
}

static void on_collector_exit(void *data)
{
    Collector *collector = data;
    if (collector->connection != NULL)
        connection_drain(collector->connection);
    if (collector->state == COLLECTOR_REPORTED)
        return;
    g_autofree char *end = child_describe_exit(collector->child);
    g_autofree char *line = g_strconcat("The data collector ", end, ".", NULL);
    g_autofree char *output = excerpt_text(child_output(collector->child));
    complain(collector, line);
    complain(collector, output);
    set_state(collector, COLLECTOR_FAILED);
}

/* Its host follows, which is then reported as having died. */
static void on_tether_exit(void *data)
{
    complain(data,
             "The `sleep` that lanes runs beside a test host has ended, and that ends the host.");
}

static json_t *first_request(const Catalog *catalog, const char *folder)
{
    g_autoptr(XmlNode) settings = xml_new("RunSettings");
    xml_set(settings, "RunConfiguration/ResultsDirectory", folder);
    const CoveragePlan *plan = catalog->coverage;
    g_autoptr(GString) folders = g_string_new(NULL);
    for (CollectorKind kind = 0; kind < COLLECTOR_KINDS; kind++) {
        if (plan->folders[kind] == NULL)
            continue;
        g_string_append_printf(folders, "%s%s", folders->len > 0 ? ";" : "", plan->folders[kind]);
        XmlNode *entry = xml_new("DataCollector");
        xml_set_attribute(entry, "friendlyName", collector_names[kind]);
        g_ptr_array_add(entry->children, xml_copy(plan->collectors.configurations[kind]));
        xml_set(entry, "Configuration/Format",
                kind == COLLECTOR_COVERLET      ? "cobertura,json"
                : coverage_plan_is_binary(plan) ? "Coverage"
                                                : "Cobertura");
        g_ptr_array_add(xml_ensure(settings, "DataCollectionRunSettings/DataCollectors")->children,
                        entry);
    }
    xml_set(settings, "RunConfiguration/TestAdaptersPaths", folders->str);
    if (plan->folders[COLLECTOR_MICROSOFT] != NULL && catalog->suite->target_framework != NULL)
        xml_set(settings, "RunConfiguration/TargetFrameworkVersion",
                catalog->suite->target_framework);
    g_autofree char *xml = xml_to_string(settings);
    return json_pack("{s:o, s:[o], s:b}", "SettingsXml", json_text(xml), "Sources",
                     json_text(catalog->placed->path), "IsTelemetryOptedIn", false);
}

static bool start_process(Collector *collector, const Catalog *catalog, const char *folder,
                          ChildSpec spec, GError **error)
{
    const HostSite *site = collector->site;
    int port = 0;
    collector->first_request = first_request(catalog, folder);
    if ((collector->listening_fd = lane_listen(site->lane, &port, error)) < 0)
        return false;
    collector->accept_source =
        g_unix_fd_add(collector->listening_fd, G_IO_IN, on_connection, collector);
    spec.argv = WORDS(site->dotnet->program, "exec", catalog->coverage->datacollector, "--port",
                      DECIMAL(port), "--parentprocessid", DECIMAL(lane_parent_pid(site->lane)));
    spec.on_exit = on_collector_exit;
    return (collector->child = child_start(site->lane, &spec, error)) != NULL;
}

Collector *collector_start(const HostSite *site, const Catalog *catalog, const char *folder,
                           void (*changed)(void *data), void *data, GError **error)
{
    Collector *collector = g_new(Collector, 1);
    *collector =
        (Collector){site, changed, data, .listening_fd = -1, .warnings = g_string_new(NULL)};
    ChildSpec spec = {.argv = (const char *const[]){"sleep", "2147483647", NULL},
                      .variables = site->variables,
                      .folder = catalog->placed->folder,
                      .output_limit = WARNING_BYTES,
                      .joins_streams = true,
                      .on_exit = on_tether_exit,
                      .data = collector};
    if ((collector->tether = child_start(site->lane, &spec, error)) == NULL ||
        (catalog->coverage->tool == COVERAGE_COLLECTOR &&
         !start_process(collector, catalog, folder, spec, error))) {
        collector_free(collector);
        return NULL;
    }
    become_busy(collector, COLLECTOR_READY);
    return collector;
}

void collector_free(Collector *collector)
{
    stop_listening(collector);
    g_clear_handle_id(&collector->timer, g_source_remove);
    child_free(collector->child);
    child_free(collector->tether);
    g_clear_pointer(&collector->connection, connection_free);
    json_decref(collector->first_request);
    json_decref(collector->variables);
    g_string_free(collector->warnings, true);
    g_free(collector);
}

CollectorState collector_state(const Collector *collector)
{
    return collector->state;
}

void collector_add_variables(const Collector *collector, char ***variables)
{
    for (EACH_KEY(name, collector->variables))
        if (json_is_string(VALUE_AT(name)))
            *variables =
                g_environ_setenv(*variables, name, json_string_value(VALUE_AT(name)), true);
}

void collector_report(Collector *collector)
{
    become_busy(collector, COLLECTOR_REPORTED);
    if (collector->child != NULL)
        send_message(collector, "DataCollection.AfterTestRunEnd", json_false());
}

const char *collector_warnings(const Collector *collector)
{
    return collector->warnings->str;
}

int collector_tether_pid(const Collector *collector)
{
    return lane_pid_of(collector->site->lane, child_id(collector->tether));
}

bool collector_cut_tether(Collector *collector)
{
    bool was_whole = collector->tether != NULL;
    g_clear_pointer(&collector->tether, child_free);
    return was_whole;
}
