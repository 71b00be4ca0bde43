/* The server mode of Microsoft.Testing.Platform: JSON-RPC. */
#include "base/collections.h"
#include "base/json_message.h"
#include "drivers/driver.h"
#include "drivers/test_names.h"

#include <string.h>

static void command_line(Host *host, int port, GStrvBuilder *argv)
{
    g_strv_builder_add_many(argv, host->placed->path, "--server", "--client-host", "127.0.0.1",
                            "--client-port", DECIMAL(port), NULL);
    for (EACH(const char, argument, host->setup.arguments))
        g_strv_builder_add(argv, argument);
}

/* Takes the parameters. A call with no reply is a notification. */
static void call(Host *host, const char *method, json_t *parameters, bool wants_reply)
{
    g_autoptr(json_t) message =
        json_pack("{s:s, s:s, s:o}", "jsonrpc", "2.0", "method", method, "params", parameters);
    if (wants_reply)
        json_object_set_new(message, "id", json_integer(++host->request_id));
    g_autoptr(GString) body = g_string_new(NULL);
    json_append_for_host(body, message);
    host_send(host, body);
}

static void connected(Host *host)
{
    call(host, "initialize",
         json_pack("{s:i, s:{s:s, s:s}, s:{s:{s:b}}}", "processId",
                   lane_parent_pid(host->site->lane), "clientInfo", "name", "lanes", "version",
                   LANES_VERSION, "capabilities", "testing", "debuggerProvider", false),
         true);
}

static json_t *new_run(void)
{
    g_autofree char *id = g_uuid_string_random();
    return json_pack("{s:s}", "runId", id);
}

static void discover(Host *host)
{
    call(host, "testing/discoverTests", new_run(), true);
}

static void add_node(json_t *nodes, const char *uid)
{
    json_array_append_new(nodes, json_pack("{s:s, s:s}", "uid", uid, "display-name", "-"));
}

static json_t *nodes_of(const Catalog *catalog, const Request *request)
{
    g_auto(Selection) selection;
    selection_make(&selection, catalog, request);
    json_t *nodes = json_array();
    for (EACH(const Test, test, selection.tests))
        add_node(nodes, test->id);
    TABLE_FOREACH_KEY(selection.names, name)
        add_node(nodes, name);
    return nodes;
}

static void run(Host *host, const Request *request)
{
    json_t *parameters = new_run();
    if (!request->is_everything)
        json_object_set_new(parameters, "tests", nodes_of(host->catalog, request));
    call(host, "testing/runTests", parameters, true);
}

/* A controller ends only when it is told to as well. */
static void stop(Host *host)
{
    g_autoptr(GString) body =
        g_string_new("{\"jsonrpc\":\"2.0\",\"method\":\"exit\",\"params\":{}}");
    for (size_t i = host->connections->len; i-- > 0;)
        connection_send(host->connections->pdata[i], body);
}

static void read_traits(Test *test, const json_t *traits)
{
    for (size_t i = 0; i < json_array_size(traits); i++) {
        void *only = json_object_iter(json_array_get(traits, i));
        if (only == NULL)
            continue;
        const char *name = json_object_iter_key(only);
        const char *value = json_string_value(json_object_iter_value(only));
        /* A category comes as a trait with no value; so may the mark on explicit tests. */
        if (!text_is_empty(value))
            test_add_trait(test, name, value);
        else if (g_strcmp0(name, framework_of(test->suite)->explicit_trait) == 0)
            test->is_explicit = true;
        else
            test_add_trait(test, "Category", name);
    }
}

static Test *read_node(const Suite *suite, const json_t *node, const char *uid)
{
    Test *test = test_new(suite);
    test->id = g_strdup(uid);
    const char *space = json_get_string(node, "location.namespace");
    const char *type = json_get_string(node, "location.type");
    g_autofree char *fixture =
        text_is_empty(space) || type == NULL ? g_strdup(type) : test_full_name(space, type);
    const char *qualified_name = json_get_string(node, "vstest.TestCase.FullyQualifiedName");
    if (framework_of(suite)->class_is_in_full_name) {
        qualified_name = qualified_name != NULL ? qualified_name : uid;
        g_clear_pointer(&fixture, g_free);
    }
    names_assign(test, fixture, json_get_string(node, "location.method"), qualified_name,
                 json_get_string(node, "display-name"));
    read_traits(test, json_object_get(node, "traits"));
    return test;
}

static char **read_attachments(const json_t *node)
{
    g_autoptr(GStrvBuilder) paths = g_strv_builder_new();
    for (int i = 0;; i++) {
        char key[32];
        g_snprintf(key, sizeof key, "attachments.%d.uri", i);
        const char *path = json_get_string(node, key);
        if (path == NULL)
            return g_strv_builder_end(paths);
        g_strv_builder_add(paths, path);
    }
}

static void report_result(Host *host, const Test *test, const char *name, const json_t *node,
                          const char *state)
{
    g_auto(GStrv) attachments = read_attachments(node);
    double msec = json_number_value(json_object_get(node, "time.duration-ms"));
    HostResult result = {.test = test,
                         .display_name = name,
                         .outcome = strcmp(state, "passed") == 0    ? OUTCOME_PASSED
                                    : strcmp(state, "skipped") == 0 ? OUTCOME_SKIPPED
                                                                    : OUTCOME_FAILED,
                         .duration_usec = (int64_t)(CLAMP(msec, 0, 1e12) * 1000),
                         .message = json_get_string(node, "error.message"),
                         .stack = json_get_string(node, "error.stacktrace"),
                         .output = json_get_string(node, "standardOutput"),
                         .error_output = json_get_string(node, "standardError"),
                         .attachments = (const char *const *)attachments};
    host_report_result(host, &result);
}

static void on_node(Host *host, const json_t *node)
{
    const char *uid = json_get_string(node, "uid");
    const char *state = json_get_string(node, "execution-state");
    if (uid == NULL || state == NULL || json_get_bool(node, "retry.is-superseded"))
        return;
    bool discovered = strcmp(state, "discovered") == 0;
    /* A test whose data source throws may be discovered as failed; it fails again when run. */
    if (host->discovering && (discovered || !g_hash_table_contains(host->catalog->by_id, uid)))
        catalog_add(host->catalog, host->mode, read_node(host->catalog->suite, node, uid));
    if (host->discovering || discovered)
        return;
    g_autoptr(Test) new_test = NULL;
    const Test *test = g_hash_table_lookup(host->catalog->by_id, uid);
    if (test == NULL)
        test = new_test = read_node(host->catalog->suite, node, uid);
    const char *name = json_get_string(node, "display-name");
    if (text_is_empty(name))
        name = test->display_name;
    if (strcmp(state, "in-progress") == 0)
        host_report_started(host, test, name);
    else
        report_result(host, test, name, node, state);
}

static void on_log(Host *host, const json_t *entry)
{
    const char *level = json_get_string(entry, "level"), *text = json_get_string(entry, "message");
    if (level == NULL || text == NULL)
        return;
    if (strcmp(level, "Error") == 0 || strcmp(level, "Critical") == 0)
        host_report_log(host, LOG_ERROR, text);
    else if (strcmp(level, "Warning") == 0)
        host_report_log(host, LOG_WARNING, text);
    else if (strcmp(level, "Information") == 0)
        host_report_log(host, LOG_INFO, text);
}

static void on_reply(Host *host, const json_t *reply)
{
    const json_t *error = json_object_get(reply, "error");
    if (host->state == HOST_STARTING) {
        const json_t *abilities = json_object_get(json_object_get(reply, "result"), "capabilities");
        if (!json_get_bool(json_object_get(abilities, "testing"), "multipleConnectionProvider"))
            host_set_state(host, HOST_IDLE);
        return;
    }
    if (json_is_object(error)) {
        /* A failed session fails every later request to that process. */
        host->has_refused = true;
        const char *text = json_get_string(error, "message");
        host_report_log(host, LOG_ERROR,
                        text != NULL ? text : "The test host refused the request.");
    }
    host_answered(host);
}

/* Two tests with one name may start with the same message, but their results differ in time. */
static json_t *parse(Host *host, const char *body, size_t length)
{
    static const char started[] = "\"in-progress\"", state[] = "\"execution-state\"";
    bool is_final = false;
    for (const char *at = body, *end = body + length;
         !is_final && (at = memmem(at, end - at, state, strlen(state))) != NULL; at++)
        is_final = memmem(at, MIN(end - at, sizeof state + sizeof started), started,
                          strlen(started)) == NULL;
    return is_final && host_repeats(host, body, length) ? json_object()
                                                        : json_parse_message(body, length);
}

static void received(Host *host, const json_t *message)
{
    const char *method = json_get_string(message, "method");
    const json_t *parameters = json_object_get(message, "params");
    if (g_strcmp0(method, "testing/testUpdates/tests") == 0 && !host->answered) {
        for (EACH_ITEM(change, json_object_get(parameters, "changes")))
            on_node(host, json_object_get(change, "node"));
    } else if (g_strcmp0(method, "client/log") == 0) {
        on_log(host, parameters);
    } else if (method == NULL && json_get_integer(message, "id") == host->request_id &&
               !host->answered) {
        on_reply(host, message);
    }
}

const Driver mtp_driver = {
    .framing = &framing_headers,
    .message_delay_usec = 700000, /* the host gathers its updates for 200 ms */
    .stop_timeout_ms = 5000,
    .exit_code_counts = true,
    .command_line = command_line,
    .connected = connected,
    .parse = parse,
    .received = received,
    .discover = discover,
    .run = run,
    .stop = stop,
};
