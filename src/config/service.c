#include "config/service.h"
#include "base/text.h"
#include "config/placeholders.h"

#include <string.h>

#define DEFAULT_TIMEOUT_USEC G_TIME_SPAN_MINUTE
#define COMMON_KEYS "suite", "filter", "scope", "reset", "timeout", "folder", KEY_VARIABLES
#define SERVER_KEYS COMMON_KEYS, "prepare", "connection"

enum {
    MAX_PORT = 65535,
    POSTGRES_PORT = 5432,
    REDIS_PORT = 6379,
    HTTP_PORT = 80,
    /* PostgreSQL cuts a name at 63 bytes, of which the run and the lane take up to 36. */
    MAX_NAME_IN_DATABASE = 26,
    DIGEST_DIGITS = 8,
};

const char *const preset_names[] = {"display", "postgres", "redis"};

static const IniEntry *first_entry(const IniSection *section, const char *const *keys)
{
    const IniEntry *entry = NULL;
    for (; entry == NULL && *keys != NULL; keys++)
        entry = ini_section_entry(section, *keys);
    return entry;
}

static bool is_on_shared_server(const IniSection *section)
{
    return first_entry(section, KEYS("server", "create", "drop")) != NULL;
}

static bool check_keys(const IniSection *section, Preset preset, GError **error)
{
    const char *const *known[] = {
        [PRESET_DISPLAY] = KEYS("use", COMMON_KEYS, "size", "window-manager"),
        [PRESET_POSTGRES] = KEYS("use", SERVER_KEYS, "port", "database", "user", "password"),
        [PRESET_REDIS] = KEYS("use", SERVER_KEYS, "port", "password"),
        [PRESET_NONE] = KEYS("use", SERVER_KEYS, "port", "command", "ready", "stop", "server",
                             "create", "drop"),
    };
    const IniEntry *own =
        first_entry(section, KEYS("command", "ready", "stop", "server", "create", "drop"));
    if (preset != PRESET_NONE && own != NULL)
        return entry_fail(own, error, "lanes starts a preset itself; remove this line, or `use`");
    const IniEntry *started = first_entry(section, KEYS("command", "port", "stop"));
    if (started != NULL && is_on_shared_server(section))
        return entry_fail(started, error,
                          "with `server`, `create` and `drop`, lanes starts no server; remove "
                          "this line, or those");
    return entries_check(section, known[preset], error);
}

static bool read_url(ServiceConfig *service, const char *text, int *out_port, GError **error)
{
    g_autoptr(GUri) uri = g_uri_parse(text, G_URI_FLAGS_ENCODED, NULL);
    const char *host = uri == NULL ? NULL : g_uri_get_host(uri);
    if (host == NULL || !g_strv_contains(KEYS("localhost", "127.0.0.1", "::1", "0.0.0.0"), host))
        return fail(error, EXIT_USAGE,
                    "expected tcp:PORT, or a URL such as http://localhost:5000/health");
    if (strcmp(g_uri_get_scheme(uri), "http") != 0)
        return fail(error, EXIT_USAGE,
                    "lanes asks only over http; use tcp:PORT, or a command such as curl -fk URL");
    const char *path = g_uri_get_path(uri), *query = g_uri_get_query(uri);
    service->ready_path =
        g_strconcat(path[0] == '\0' ? "/" : path, query != NULL ? "?" : NULL, query, NULL);
    *out_port = g_uri_get_port(uri) > 0 ? g_uri_get_port(uri) : HTTP_PORT;
    return true;
}

static bool read_ready_port(ServiceConfig *service, const char *text, GError **error)
{
    int port = 0;
    gint64 number;
    if (!g_str_has_prefix(text, "tcp:")) {
        if (!read_url(service, text, &port, error))
            return false;
    } else if (g_ascii_string_to_signed(text + strlen("tcp:"), 10, 1, MAX_PORT, &number, NULL)) {
        port = (int)number;
    } else {
        return fail(error, EXIT_USAGE, "expected tcp: and a port from 1 to %d", MAX_PORT);
    }
    if (service->port != 0 && service->port != port)
        return fail(error, EXIT_USAGE, "this names port %d, but `port` is %d", port, service->port);
    service->port = port;
    return service->ready_by_port = true;
}

/* A command that asks localhost:PORT names the service's port, which the machine must not answer
 * for. */
static int port_named_in(const char *command)
{
    g_autoptr(GRegex) address =
        g_regex_new("(?:localhost|127\\.0\\.0\\.1|\\[::1]):(\\d{1,5})\\b", G_REGEX_RAW, 0, NULL);
    g_auto(GStrv) parts = g_regex_split(address, command != NULL ? command : "none", 0);
    guint64 port = g_strv_length(parts) > 1 ? g_ascii_strtoull(parts[1], NULL, 10) : 0;
    return port <= MAX_PORT ? (int)port : 0;
}

static bool is_address(const char *text)
{
    return text_matches("^(tcp:|\\w+://|([\\w.]*:)?\\d+$)", text);
}

static bool read_ready(ServiceConfig *service, const IniEntry *entry, GError **error)
{
    g_autofree char *value = entry_text(entry);
    if (!is_address(value)) {
        service->port = service->port != 0 ? service->port : port_named_in(value);
        return entry_command(entry, &service->ready_argv, error);
    }
    g_autoptr(GString) text = g_string_new(value);
    if (g_string_replace(text, "{port}", DECIMAL(service->port), 0) > 0 && service->port == 0)
        fail(error, EXIT_USAGE, "{port} needs `port`, the one that the service usually has");
    else if (strstr(text->str, "lane}") != NULL || strstr(text->str, "{lane") != NULL)
        fail(error, EXIT_USAGE, "every lane has the same port here; to let it move, use {port}");
    else if (read_ready_port(service, text->str, error))
        return true;
    return entry_blame(entry, error);
}

static bool mentions_port(char *const *words)
{
    return placeholders_include(words, "port");
}

static bool gives_port_to_tests(const ServiceConfig *service)
{
    return mentions_port(service->variables) ||
           mentions_port((char *[]){service->connection, NULL});
}

static bool read_server(ServiceConfig *service, const IniEntry *entry, GError **error)
{
    service->server = entry_text(entry);
    const char *colon = strrchr(service->server, ':');
    if (service->server[0] == '/' ||
        (text_matches("^([\\w.-]+|\\[[0-9a-f:.]+]):\\d+$", service->server) &&
         g_ascii_string_to_signed(colon + 1, 10, 1, MAX_PORT, NULL, NULL)))
        return true;
    return entry_fail(entry, error,
                      "expected HOST:PORT, such as localhost:1433, or the path of a Unix socket");
}

/* Without the name, the command could only touch a database that is not the lane's. */
static bool read_database_command(const IniEntry *entry, char ***out, GError **error)
{
    return entry_command(entry, out, error) &&
           (placeholders_include(*out, "database") ||
            entry_fail(entry, error, "put {database} where the name of the lane's database goes"));
}

static bool read_shared_server(ServiceConfig *service, const IniSection *section, GError **error)
{
    const IniEntry *server = ini_section_entry(section, "server"),
                   *create = ini_section_entry(section, "create"),
                   *drop = ini_section_entry(section, "drop"),
                   *ready = ini_section_entry(section, "ready");
    if (server == NULL || create == NULL || drop == NULL)
        return fail(error, EXIT_USAGE,
                    "line %d: for a database in each lane, [service %s] needs all of `server`, "
                    "`create` and `drop`",
                    section->line, section->name);
    g_autofree char *question = entry_text(ready);
    if (is_address(question))
        return entry_fail(ready, error,
                          "expected a command that exits with 0 once the server takes logins");
    if (placeholders_include(service->prepare_argv, "database"))
        return entry_fail(ini_section_entry(section, "prepare"), error,
                          "it runs once, before there is a {database}; fill that in `create`");
    if (!read_server(service, server, error) ||
        !read_database_command(create, &service->argv, error) ||
        !read_database_command(drop, &service->stop_argv, error) ||
        !entry_command(ready, &service->ready_argv, error))
        return false;
    return !(mentions_port(service->argv) || mentions_port(service->stop_argv) ||
             gives_port_to_tests(service)) ||
           fail(error, EXIT_USAGE,
                "line %d: [service %s] has no {port}; write that of its `server`", section->line,
                section->name);
}

static bool read_own_command(ServiceConfig *service, const IniSection *section, GError **error)
{
    if (is_on_shared_server(section))
        return read_shared_server(service, section, error);
    if (!entry_command(ini_section_entry(section, "command"), &service->argv, error) ||
        !entry_command(ini_section_entry(section, "stop"), &service->stop_argv, error) ||
        !read_ready(service, ini_section_entry(section, "ready"), error))
        return false;
    if (service->argv == NULL)
        return fail(
            error, EXIT_USAGE,
            "line %d: [service %s] needs `command`, or `use` with display, postgres or redis",
            section->line, section->name);
    if (service->port == 0 && (mentions_port(service->argv) || gives_port_to_tests(service)))
        return fail(error, EXIT_USAGE,
                    "line %d: [service %s] uses {port}, so give its usual one as `port`",
                    section->line, section->name);
    service->ready_by_port |= service->port != 0 && service->ready_argv == NULL;
    return true;
}

static bool read_display(ServiceConfig *service, const IniSection *section, GError **error)
{
    const IniEntry *size = ini_section_entry(section, "size");
    const IniEntry *manager = ini_section_entry(section, "window-manager");
    g_autofree char *text = size != NULL ? entry_text(size) : g_strdup("1280x1024");
    if (!g_regex_match_simple("^[1-9]\\d{1,3}x[1-9]\\d{1,3}(x24)?$", text, 0, 0))
        return entry_fail(size, error,
                          "expected a width and a height from 10 to 9999, such as 1920x1080");
    bool has_depth = strchr(text, 'x') != strrchr(text, 'x');
    service->screen = g_strconcat(text, has_depth ? "" : "x24", NULL);
    if (manager == NULL)
        service->manager = g_strdupv((char **)KEYS("openbox", "--sm-disable"));
    return manager == NULL || g_ascii_strcasecmp(manager->value, "none") == 0 ||
           entry_command(manager, &service->manager, error);
}

static char *text_or(const IniSection *section, const char *key, const char *otherwise)
{
    g_autofree char *text = entry_text(ini_section_entry(section, key));
    return g_strdup(text != NULL && text[0] != '\0' ? text : otherwise);
}

static void read_places(ServiceConfig *service, const IniSection *section)
{
    service->work_folder = text_or(section, "folder", NULL);
    service->connection = entry_text(ini_section_entry(section, "connection"));
    if (text_is_word(service->connection, "none"))
        text_set(&service->connection, "");
}

static bool read_common(ServiceConfig *service, const IniSection *section, GError **error)
{
    enum {
        ONCE,
        EACH_UNIT,
        EACH_TEST
    };
    int scope = ONCE, reset = ONCE;
    bool is_read =
        entry_names(ini_section_entry(section, "suite"), &service->suites, error) &&
        entry_filter(ini_section_entry(section, "filter"), &service->filter, error) &&
        entry_choice(ini_section_entry(section, "scope"), "lane|unit|test", &scope, error) &&
        entry_choice(ini_section_entry(section, "reset"), "never|unit|test", &reset, error) &&
        entry_duration(ini_section_entry(section, "timeout"), &service->timeout_usec, error) &&
        entry_count(ini_section_entry(section, "port"), MAX_PORT, &service->port, error) &&
        entry_command(ini_section_entry(section, "prepare"), &service->prepare_argv, error);
    service->is_per_unit = scope != ONCE;
    service->resets = reset != ONCE;
    service->is_per_test = scope == EACH_TEST || reset == EACH_TEST;
    read_places(service, section);
    service->variables = entries_variables(section);
    service->user = text_or(section, "user", "postgres");
    service->database = text_or(section, "database", service->user);
    service->password = text_or(section, "password", NULL);
    return is_read;
}

ServiceConfig *service_config_read(const IniSection *section, const char *folder, GError **error)
{
    static const int ports[PRESET_NONE + 1] = {
        [PRESET_POSTGRES] = POSTGRES_PORT, [PRESET_REDIS] = REDIS_PORT};
    int preset = PRESET_NONE;
    if (!g_regex_match_simple("^[A-Za-z0-9][\\w.-]{0,39}$", section->name, G_REGEX_RAW, 0))
        return fail_null(
            error, EXIT_USAGE,
            "line %d: a service's name is part of variables and files, so use up to 40 letters, "
            "digits, - and _",
            section->line);
    if (!entry_choice(ini_section_entry(section, "use"), "display|postgres|redis", &preset,
                      error) ||
        !check_keys(section, preset, error))
        return NULL;
    g_autoptr(ServiceConfig) service = g_new(ServiceConfig, 1);
    *service = (ServiceConfig){g_strdup(section->name), folder, preset,
                               .timeout_usec = DEFAULT_TIMEOUT_USEC, .port = ports[preset]};
    bool is_read = read_common(service, section, error) &&
                   (preset != PRESET_DISPLAY || read_display(service, section, error)) &&
                   (preset != PRESET_NONE || read_own_command(service, section, error));
    return is_read ? g_steal_pointer(&service) : NULL;
}

void service_config_free(ServiceConfig *service)
{
    g_free(service->name);
    g_clear_pointer(&service->filter, filter_free);
    g_strfreev(service->prepare_argv);
    g_strfreev(service->variables);
    g_strfreev(service->suites);
    g_free(service->work_folder);
    g_free(service->connection);
    g_free(service->server);
    g_strfreev(service->argv);
    g_strfreev(service->stop_argv);
    g_free(service->ready_path);
    g_strfreev(service->ready_argv);
    g_free(service->database);
    g_free(service->user);
    g_free(service->password);
    g_free(service->screen);
    g_strfreev(service->manager);
    g_free(service);
}

bool service_has_fixed_port(const ServiceConfig *service)
{
    return service->preset == PRESET_NONE && service->port != 0 && !mentions_port(service->argv) &&
           !mentions_port(service->variables);
}

bool service_tells_port(const ServiceConfig *service)
{
    return service->port != 0 && !service_has_fixed_port(service) && gives_port_to_tests(service);
}

char **service_inherited_names(const ServiceConfig *service)
{
    g_autoptr(GStrvBuilder) names = g_strv_builder_new();
    char *const *all[] = {service->argv,
                          service->stop_argv,
                          service->ready_argv,
                          service->prepare_argv,
                          service->variables,
                          (char *[]){service->connection, NULL},
                          (char *[]){service->work_folder, NULL}};
    for (size_t i = 0; i < G_N_ELEMENTS(all); i++)
        for (char *const *word = all[i]; word != NULL && *word != NULL; word++)
            placeholders_add_variables(names, *word);
    return g_strv_builder_end(names);
}

char *service_database_name(const ServiceConfig *service, const char *run, int lane)
{
    /* A name that is cut ends up one byte longer than any that is not. */
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, service->name, -1);
    g_autofree char *name = strlen(service->name) <= MAX_NAME_IN_DATABASE
                                ? g_strdup_printf("lanes_%s_%d_%s", run, lane, service->name)
                                : g_strdup_printf("lanes_%s_%d_%.*s_%.*s", run, lane,
                                                  MAX_NAME_IN_DATABASE - DIGEST_DIGITS,
                                                  service->name, DIGEST_DIGITS, digest);
    return g_strcanon(g_ascii_strdown(name, -1), G_CSET_a_2_z G_CSET_DIGITS, '_');
}

char *service_variable(const ServiceConfig *service, const char *suffix)
{
    g_autofree char *upper = g_strdelimit(g_ascii_strup(service->name, -1), "-.", '_');
    return g_strconcat("LANES_", upper, "_", suffix, NULL);
}
