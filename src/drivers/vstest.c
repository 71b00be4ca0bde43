/* The protocol of VSTest's testhost. */
#include "base/collections.h"
#include "base/json_message.h"
#include "drivers/driver.h"
#include "drivers/vstest_objects.h"

#include <string.h>

enum {
    /* Every host from 16.0 on answers this version with the compact form of its objects. */
    PROTOCOL_VERSION = 2,
    GATHERED_NEWS = 500,
    TYPE_BYTES = 64, /* a message's type is within its first so many */
};

static void add_beside(GStrvBuilder *argv, const char *option, const char *dll, const char *suffix)
{
    g_autofree char *path = g_strdup_printf("%.*s%s", (int)strlen(dll) - 4, dll, suffix);
    if (g_file_test(path, G_FILE_TEST_EXISTS))
        g_strv_builder_add_many(argv, option, path, NULL);
}

static void command_line(Host *host, int port, GStrvBuilder *argv)
{
    const Suite *suite = host->placed;
    g_autofree char *endpoint = g_strdup_printf("127.0.0.1:%d", port);
    int parent = host->collector != NULL ? collector_tether_pid(host->collector)
                                         : lane_parent_pid(host->site->lane);
    g_strv_builder_add(argv, "exec");
    add_beside(argv, "--runtimeconfig", suite->path, ".runtimeconfig.json");
    add_beside(argv, "--depsfile", suite->path, ".deps.json");
    g_strv_builder_add_many(argv, suite->testhost, "--port", DECIMAL(port), "--endpoint", endpoint,
                            "--role", "client", "--parentprocessid", DECIMAL(parent),
                            "--telemetryoptedin", "false", NULL);
    if (host->catalog->suite->diag_path == NULL)
        return;
    host->trace_path = g_strconcat(host->setup.file_prefix, ".trace", NULL);
    g_strv_builder_add_many(argv, "--diag", host->trace_path, "--tracelevel", "4", NULL);
}

/* The host has a fast path for exactly this order of keys. */
static GString *begin_message(const char *type)
{
    GString *body = g_string_new(NULL);
    g_string_printf(body, "{\"Version\":%d,\"MessageType\":\"%s\",\"Payload\":", PROTOCOL_VERSION,
                    type);
    return body;
}

/* Takes the payload. */
static void send_message(Host *host, const char *type, json_t *payload)
{
    g_autoptr(GString) body = begin_message(type);
    json_append_for_host(body, payload);
    json_decref(payload);
    host_send(host, g_string_append_c(body, '}'));
}

static void connected(Host *host)
{
    g_autoptr(GString) body = g_string_new(NULL);
    g_string_printf(body, "{\"MessageType\":\"ProtocolVersion\",\"Payload\":%d}", PROTOCOL_VERSION);
    host_send(host, body);
}

static json_t *settings_of(const Host *host)
{
    g_autoptr(XmlNode) settings = xml_copy(host->setup.settings);
    const Framework *framework = host->catalog->framework;
    if (host->gathers && !host->discovering && framework->configure_gathering != NULL)
        framework->configure_gathering(&host->setup, settings);
    g_autofree char *xml = xml_to_string(settings);
    return json_text(xml);
}

static void discover(Host *host)
{
    send_message(host, "TestDiscovery.Start",
                 json_pack("{s:{s:[o]}, s:i, s:s, s:o, s:n, s:n}", "AdapterSourceMap", "_none_",
                           json_text(host->placed->path), "FrequencyOfDiscoveredTestsEvent", 1000,
                           "DiscoveredTestEventTimeout", "00:00:01.5", "RunSettings",
                           settings_of(host), "TestCaseFilter", "Package"));
}

/* A made-up case that selects by name: a copy of a real one, so that it reaches the same adapter.
 */
static void append_named_case(GString *body, const Test *model, const char *name)
{
    g_autoptr(json_t) object = json_parse(model->wire, strlen(model->wire), NULL);
    g_autofree char *id = g_uuid_string_random();
    json_object_update_new(object,
                           json_pack("{s:s, s:s, s:s, s:[]}", "Id", id, "FullyQualifiedName", name,
                                     "DisplayName", name, "Properties"));
    json_append_for_host(body, object);
}

static GString *begin_run_by_filter(const Host *host)
{
    GString *body = begin_message("TestExecution.StartWithSources");
    g_autoptr(json_t) sources = json_pack("{s:[o]}", "_none_", json_text(host->placed->path));
    json_append_for_host(g_string_append(body, "{\"AdapterSourceMap\":"), sources);
    return body;
}

static GString *quoted(const char *text)
{
    g_autoptr(json_t) value = json_text(text);
    GString *out = g_string_new(NULL);
    json_append_for_host(out, value);
    return out;
}

/* A discovered case names the assembly that its discovery had. */
static void name_own_assembly(const Host *host, GString *cases)
{
    if (host->placed == host->catalog->placed)
        return;
    g_autoptr(GString) found = quoted(host->catalog->placed->path),
                       own = quoted(host->placed->path);
    g_auto(GStrv) between = g_strsplit(cases->str, found->str, -1);
    g_autofree char *renamed = g_strjoinv(own->str, between);
    g_string_assign(cases, renamed);
}

static GString *begin_run_by_tests(const Host *host, const Request *request)
{
    g_auto(Selection) selection;
    selection_make(&selection, host->catalog, request);
    GString *body = begin_message("TestExecution.StartWithTests");
    g_string_append(body, "{\"Tests\":[");
    for (EACH(const Test, test, selection.tests)) {
        vstest_keys_restore(host->catalog->keys, test->wire, strlen(test->wire), body);
        g_string_append_c(body, ',');
    }
    TABLE_FOREACH_KEY(selection.names, name) {
        append_named_case(body, request->tests->pdata[0], name);
        g_string_append_c(body, ',');
    }
    name_own_assembly(host, body);
    return g_string_append_c(g_string_truncate(body, body->len - 1), ']');
}

static void run(Host *host, const Request *request)
{
    /* The start of a test that this host has run before may read the same again. */
    g_hash_table_remove_all(host->frame_hashes);
    const Framework *framework = host->catalog->framework;
    g_autofree char *filter =
        framework->filter != NULL && !request->is_everything ? framework->filter(request) : NULL;
    g_autoptr(GString) body = filter != NULL || request->is_everything
                                  ? begin_run_by_filter(host)
                                  : begin_run_by_tests(host, request);
    g_string_append(body, ",\"RunSettings\":");
    g_autoptr(json_t) settings = settings_of(host);
    json_append_for_host(body, settings);
    /* With a frequency of 1 each start and result is sent at once, and a crash loses none. The
     * timer is then that of `dotnet test`, since each tick takes a thread from the pool that the
     * tests use. */
    g_string_append_printf(body,
                           ",\"TestExecutionContext\":{\"FrequencyOfRunStatsChangeEvent\":%d,"
                           "\"RunStatsChangeEventTimeout\":\"%s\",\"InIsolation\":false,"
                           "\"KeepAlive\":false,\"AreTestCaseLevelEventsRequired\":false,"
                           "\"IsDebug\":false,\"FilterOptions\":null,\"TestCaseFilter\":",
                           host->gathers ? GATHERED_NEWS : 1,
                           host->gathers ? "00:00:00.1" : "00:00:01.5");
    g_autoptr(json_t) filter_text = json_text(filter);
    json_append_for_host(body, filter_text);
    host_send(host, g_string_append(body, "},\"Package\":null}}"));
}

static void stop(Host *host)
{
    send_message(host, "TestSession.Terminate", json_null());
}

static void on_handshake(Host *host)
{
    json_t *adapters = json_array();
    for (char **adapter = host->placed->adapters; *adapter != NULL; adapter++)
        json_array_append_new(adapters, json_text(*adapter));
    send_message(host, "TestExecution.Initialize", adapters);
    host_set_state(host, HOST_IDLE);
}

static void on_found(Host *host, const json_t *cases)
{
    for (EACH_ITEM(test_case, cases)) {
        Test *test = vstest_read_case(host->catalog->suite, test_case);
        g_autoptr(GString) wire = g_string_new(NULL);
        json_append_for_host(wire, test_case);
        test->wire = g_strdup(wire->str);
        catalog_add(host->catalog, host->mode, test);
    }
}

/* The catalog's test; or a new one, which *out_new then owns. */
static const Test *identify(Host *host, const json_t *test_case, Test **out_new)
{
    const char *id = json_get_string(test_case, "Id");
    const Test *known = id == NULL ? NULL : g_hash_table_lookup(host->catalog->by_id, id);
    return known != NULL ? known : (*out_new = vstest_read_case(host->catalog->suite, test_case));
}

static void on_progress(Host *host, const json_t *progress)
{
    for (EACH_ITEM(object, json_object_get(progress, "NewTestResults"))) {
        g_autoptr(Test) new_test = NULL;
        g_auto(VstestResult) read;
        vstest_read_result(&read, identify(host, json_object_get(object, "TestCase"), &new_test),
                           object);
        host_report_result(host, &read.result);
    }
    for (EACH_ITEM(test_case, json_object_get(progress, "ActiveTests"))) {
        g_autoptr(Test) new_test = NULL;
        const Test *test = identify(host, test_case, &new_test);
        host_report_started(host, test, test->display_name);
    }
}

static void on_completed(Host *host, const json_t *outcome)
{
    const char *error = json_get_string(json_object_get(outcome, "Error"), "Message");
    if (error != NULL || json_get_bool(outcome, "IsAborted") ||
        json_get_bool(outcome, "IsCanceled")) {
        host->has_refused = true;
        host_report_log(host, LOG_ERROR,
                        error != NULL ? error : "The test host aborted the request.");
    }
    host_answered(host);
}

static void on_log(Host *host, const json_t *entry)
{
    const char *text = json_get_string(entry, "Message");
    int64_t level = json_get_integer(entry, "MessageLevel");
    if (text != NULL)
        host_report_log(host, (LogLevel)CLAMP(level, LOG_INFO, LOG_ERROR), text);
}

/* No two messages about tests are the same, since each names other tests or counts those so far. A
 * test may well log the same line twice. */
static json_t *parse(Host *host, const char *body, size_t length)
{
    static const char log_type[] = "\"TestSession.Message\"";
    if (memmem(body, MIN(length, TYPE_BYTES), log_type, strlen(log_type)) == NULL &&
        host_repeats(host, body, length))
        return json_object();
    g_autoptr(GString) shorter = g_string_sized_new(length);
    vstest_keys_shorten(host->catalog->keys, body, length, shorter);
    return json_parse_message(shorter->str, shorter->len);
}

static void on_discovery_message(Host *host, const char *type, const json_t *payload)
{
    if (g_strcmp0(type, "TestDiscovery.TestFound") == 0) {
        on_found(host, payload);
    } else if (g_strcmp0(type, "TestDiscovery.Completed") == 0) {
        on_found(host, json_object_get(payload, "LastDiscoveredTests"));
        on_completed(host, payload);
    }
}

static void on_run_message(Host *host, const char *type, const json_t *payload)
{
    if (g_strcmp0(type, "TestExecution.StatsChange") == 0) {
        on_progress(host, payload);
    } else if (g_strcmp0(type, "TestExecution.Completed") == 0) {
        on_progress(host, json_object_get(payload, "LastRunTests"));
        on_completed(host, json_object_get(payload, "TestRunCompleteArgs"));
    }
}

/* A host that is told to exit just after a request may complete that request once more. */
static void received(Host *host, const json_t *message)
{
    const char *type = json_get_string(message, "MessageType");
    const json_t *payload = json_object_get(message, "Payload");
    if (g_strcmp0(type, "TestSession.Message") == 0)
        on_log(host, payload);
    else if (g_strcmp0(type, "ProtocolVersion") == 0 && host->state == HOST_STARTING)
        on_handshake(host);
    else if (!host->answered)
        (host->discovering ? on_discovery_message : on_run_message)(host, type, payload);
}

const Driver vstest_driver = {
    .framing = &framing_leb128,
    .message_delay_usec = 300000,
    .stop_timeout_ms = 2000,
    .command_line = command_line,
    .connected = connected,
    .parse = parse,
    .received = received,
    .discover = discover,
    .run = run,
    .stop = stop,
};
