#include "config/service.h"
#include "base/text.h"

#include <string.h>

#define DEFAULT_TIMEOUT_USEC G_TIME_SPAN_MINUTE
#define COMMON_KEYS "use", "filter", "scope", "timeout", KEY_VARIABLES

enum {
    MAX_PORT = 65535,
    POSTGRES_PORT = 5432,
    REDIS_PORT = 6379,
    HTTP_PORT = 80,
};

const char *const preset_names[] = {"display", "postgres", "redis"};

static bool check_keys(const IniSection *section, Preset preset, GError **error)
{
    const char *const *known[] = {
        [PRESET_DISPLAY] = KEYS(COMMON_KEYS, "reset", "size", "window-manager"),
        [PRESET_POSTGRES] =
            KEYS(COMMON_KEYS, "reset", "prepare", "port", "database", "user", "password"),
        [PRESET_REDIS] = KEYS(COMMON_KEYS, "reset", "prepare", "port", "password"),
        [PRESET_NONE] = KEYS(COMMON_KEYS, "reset", "prepare", "port", "command", "ready"),
    };
    const IniEntry *own = ini_section_entry(section, "command");
    own = own != NULL ? own : ini_section_entry(section, "ready");
    if (preset != PRESET_NONE && own != NULL)
        return entry_fail(own, error, "lanes starts a preset itself; remove this line, or `use`");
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

static bool read_ready(ServiceConfig *service, const IniEntry *entry, GError **error)
{
    g_autofree char *value = entry_text(entry);
    if (value == NULL || !g_regex_match_simple("^(tcp:|\\w+://|([\\w.]*:)?\\d+$)", value, 0, 0)) {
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

static bool mentions_port(char **words)
{
    for (; words != NULL && *words != NULL; words++)
        if (strstr(*words, "{port}") != NULL)
            return true;
    return false;
}

static bool read_own_command(ServiceConfig *service, const IniSection *section, GError **error)
{
    if (!entry_command(ini_section_entry(section, "command"), &service->argv, error) ||
        !read_ready(service, ini_section_entry(section, "ready"), error))
        return false;
    if (service->argv == NULL)
        return fail(
            error, EXIT_USAGE,
            "line %d: [service %s] needs `command`, or `use` with display, postgres or redis",
            section->line, section->name);
    if (service->port == 0 && (mentions_port(service->argv) || mentions_port(service->variables)))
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

static bool read_common(ServiceConfig *service, const IniSection *section, GError **error)
{
    int per_unit = false, resets = false;
    bool is_read =
        entry_filter(ini_section_entry(section, "filter"), &service->filter, error) &&
        entry_choice(ini_section_entry(section, "scope"), "lane|unit", &per_unit, error) &&
        entry_choice(ini_section_entry(section, "reset"), "never|unit", &resets, error) &&
        entry_duration(ini_section_entry(section, "timeout"), &service->timeout_usec, error) &&
        entry_count(ini_section_entry(section, "port"), MAX_PORT, &service->port, error) &&
        entry_command(ini_section_entry(section, "prepare"), &service->prepare_argv, error);
    service->is_per_unit = per_unit;
    service->resets = resets;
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
    g_strfreev(service->argv);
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
    return service->port != 0 && mentions_port(service->variables);
}

char *service_variable(const ServiceConfig *service, const char *suffix)
{
    g_autofree char *upper = g_strdelimit(g_ascii_strup(service->name, -1), "-.", '_');
    return g_strconcat("LANES_", upper, "_", suffix, NULL);
}
