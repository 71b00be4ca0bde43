#include "config/config.h"

#include "base/collections.h"
#include "base/secrets.h"
#include "base/text.h"
#include "config/connection_string.h"
#include "config/entries.h"
#include "config/values.h"

#include <string.h>

/* A lane sees only the address that a name has been resolved to. */
#define SERVER_FORMS "^([/@].+|\\*|(localhost|[0-9.*]+|\\[[0-9a-f:*]+\\]):[0-9*]+(/udp)?)$"

static void suite_config_free(void *data)
{
    SuiteConfig *suite = data;
    g_free(suite->name);
    g_free(suite->target);
    g_strfreev(suite->list_argv);
    g_strfreev(suite->command_argv);
    g_free(suite);
}

static void rule_free(void *data)
{
    Rule *rule = data;
    g_free(rule->name);
    g_strfreev(rule->suites);
    g_free(rule->reason);
    g_free(rule->expires);
    g_clear_pointer(&rule->filter, filter_free);
    g_free(rule);
}

Config *config_new(void)
{
    Config *config = g_new0(Config, 1);
    settings_init(&config->settings);
    config->suites = g_ptr_array_new_with_free_func(suite_config_free);
    config->timeouts = g_ptr_array_new_with_free_func(rule_free);
    config->resources = g_ptr_array_new_with_free_func(rule_free);
    config->quarantines = g_ptr_array_new_with_free_func(rule_free);
    config->networks = g_ptr_array_new_with_free_func(rule_free);
    config->services = g_ptr_array_new_with_free_func((GDestroyNotify)service_config_free);
    config->private_paths = g_ptr_array_new_with_free_func(g_free);
    config->shared_paths = g_ptr_array_new_with_free_func(g_free);
    config->shared_servers = g_ptr_array_new_with_free_func(g_free);
    return config;
}

void config_free(Config *config)
{
    if (config == NULL)
        return;
    settings_clear(&config->settings);
    g_free(config->folder);
    g_free(config->text);
    g_ptr_array_unref(config->suites);
    g_ptr_array_unref(config->timeouts);
    g_ptr_array_unref(config->resources);
    g_ptr_array_unref(config->quarantines);
    g_ptr_array_unref(config->networks);
    g_ptr_array_unref(config->services);
    g_ptr_array_unref(config->private_paths);
    g_ptr_array_unref(config->shared_paths);
    g_ptr_array_unref(config->shared_servers);
    g_strfreev(config->variables);
    g_free(config);
}

static bool read_run(Config *config, const IniSection *section, GError **error)
{
    g_autoptr(GPtrArray) known = g_ptr_array_new();
    for (const Setting *setting = settings_table; setting->name != NULL; setting++)
        g_ptr_array_add(known, (char *)setting->name);
    g_ptr_array_add(known, KEY_VARIABLES);
    g_ptr_array_add(known, NULL);
    if (!entries_check(section, (const char *const *)known->pdata, error))
        return false;
    for (EACH(const IniEntry, entry, section->entries)) {
        g_autofree char *value = entry_text(entry);
        const Setting *setting = setting_named(entry->key);
        if (setting != NULL &&
            !setting_apply(setting, &config->settings, value, config->folder, error))
            return entry_blame(entry, error);
    }
    config->variables = entries_variables(section);
    const char *text = config->settings.filter;
    g_autoptr(Filter) filter = text != NULL ? filter_parse(text, error) : NULL;
    return text == NULL || filter != NULL ||
           entry_blame(ini_section_entry(section, "filter"), error);
}

static bool read_suite(Config *config, const IniSection *section, GError **error)
{
    if (!entries_check(section, KEYS("list", "command", "target", "network"), error))
        return false;
    const IniEntry *list = ini_section_entry(section, "list");
    const IniEntry *command = ini_section_entry(section, "command");
    const IniEntry *target = ini_section_entry(section, "target");
    SuiteConfig *suite = NEW(SuiteConfig, .name = g_strdup(section->name), .network = -1);
    g_ptr_array_add(config->suites, suite);
    if (!entry_choice(ini_section_entry(section, "network"), NETWORK_CHOICES, &suite->network,
                      error))
        return false;
    if (target != NULL && list == NULL && command == NULL) {
        g_autofree char *path = entry_text(target);
        if (path[0] == '\0')
            return entry_fail(target, error, "expected a solution, project, folder or dll");
        suite->target = g_canonicalize_filename(path, config->folder);
        return true;
    }
    if (target != NULL || list == NULL || command == NULL)
        return fail(
            error, EXIT_USAGE,
            "line %d: [suite %s] needs either both `list` and `command`, or a .NET `target`",
            section->line, section->name);
    if (!entry_command(list, &suite->list_argv, error) ||
        !entry_command(command, &suite->command_argv, error))
        return false;
    for (char **word = suite->command_argv; *word != NULL; word++)
        if (strstr(*word, "{}") != NULL)
            return true;
    return entry_fail(command, error, "put {} where the test's name goes");
}

/* `keys` are "filter" and then the section's own. The first of those is needed beside the filter,
 * or else may stand in its place. */
static Rule *add_rule(GPtrArray *rules, const IniSection *section, const char *const *keys,
                      bool is_needed, GError **error)
{
    const char *key = keys[1];
    const IniEntry *filter = ini_section_entry(section, "filter");
    if (!entries_check(section, keys, error))
        return NULL;
    bool has_key = ini_section_entry(section, key) != NULL;
    if (is_needed ? filter == NULL || !has_key : filter == NULL && !has_key)
        return fail_null(error, EXIT_USAGE, "line %d: [%s %s] needs `filter` %s `%s`",
                         section->line, section->kind, section->name, is_needed ? "and" : "or",
                         key);
    Rule *rule = NEW(Rule, g_strdup(section->name), .limit = 1);
    g_ptr_array_add(rules, rule);
    return entry_filter(filter, &rule->filter, error) ? rule : NULL;
}

static bool read_timeout(Config *config, const IniSection *section, GError **error)
{
    Rule *rule = add_rule(config->timeouts, section, KEYS("filter", "limit"), true, error);
    return rule != NULL && entry_duration(ini_section_entry(section, "limit"), &rule->usec, error);
}

static bool has_room(const GPtrArray *sections, unsigned most, const IniSection *section,
                     GError **error)
{
    return sections->len < most ||
           fail(error, EXIT_USAGE, "line %d: more [%s] sections than the limit of %u",
                section->line, section->kind, most);
}

static bool read_resource(Config *config, const IniSection *section, GError **error)
{
    if (!has_room(config->resources, MAX_RESOURCES, section, error))
        return false;
    Rule *rule = add_rule(config->resources, section, KEYS("filter", "suite", "limit", "exclusive"),
                          false, error);
    const IniEntry *exclusive = ini_section_entry(section, "exclusive");
    int choice = 0;
    if (rule == NULL || !entry_names(ini_section_entry(section, "suite"), &rule->suites, error) ||
        !entry_count(ini_section_entry(section, "limit"), MAX_JOBS, &rule->limit, error) ||
        !entry_choice(exclusive, "false|true|no|yes", &choice, error))
        return false;
    rule->is_exclusive = choice % 2 == 1;
    if (!rule->is_exclusive || rule->limit == 1)
        return true;
    return entry_fail(exclusive, error, "an exclusive unit runs by itself; remove `limit`");
}

static bool read_network(Config *config, const IniSection *section, GError **error)
{
    Rule *rule = add_rule(config->networks, section, KEYS("filter", "network"), true, error);
    return rule != NULL && entry_choice(ini_section_entry(section, "network"), NETWORK_CHOICES,
                                        &rule->network, error);
}

static bool is_iso_date(const char *text)
{
    g_autofree char *midnight = g_strconcat(text, "T00:00:00Z", NULL);
    g_autoptr(GDateTime) time = g_date_time_new_from_iso8601(midnight, NULL);
    return time != NULL && g_regex_match_simple("^\\d{4}-\\d\\d-\\d\\d$", text, 0, 0);
}

static bool read_quarantine(Config *config, const IniSection *section, GError **error)
{
    if (!entries_check(section, KEYS("filter", "reason", "expires"), error))
        return false;
    const IniEntry *filter = ini_section_entry(section, "filter"),
                   *expires = ini_section_entry(section, "expires");
    Rule *rule = NEW(Rule, g_strdup(section->name),
                     .reason = entry_text(ini_section_entry(section, "reason")),
                     .expires = entry_text(expires));
    g_ptr_array_add(config->quarantines, rule);
    if (filter == NULL || text_is_blank(rule->reason) || expires == NULL)
        return fail(error, EXIT_USAGE,
                    "line %d: a quarantine needs `filter`, `reason` and `expires`", section->line);
    if (is_iso_date(rule->expires))
        return entry_filter(filter, &rule->filter, error);
    return entry_fail(expires, error, "expected a date such as 2027-01-31, got \"%s\"",
                      rule->expires);
}

/* No lane reaches the machine on a service's port. */
static bool hides_server(const ServiceConfig *service, const ServiceConfig *shared)
{
    g_autofree char *pattern =
        g_strdup_printf("^(localhost|127\\.[\\d.]+|\\[::1]):%d$", service->port);
    return text_matches(pattern, shared->server);
}

static bool read_service(Config *config, const IniSection *section, GError **error)
{
    if (!has_room(config->services, MAX_SERVICES, section, error))
        return false;
    g_autoptr(ServiceConfig) service = service_config_read(section, config->folder, error);
    if (service == NULL)
        return false;
    for (EACH(const ServiceConfig, other, config->services)) {
        if (service->port != 0 && other->port == service->port)
            return fail(error, EXIT_USAGE, "line %d: [service %s] has port %d too; set `port`",
                        section->line, other->name, other->port);
        if (hides_server(service, other) || hides_server(other, service))
            return fail(error, EXIT_USAGE,
                        "line %d: one of [service %s] and [service %s] has the port of the "
                        "other's `server`; give it another `port`",
                        section->line, other->name, service->name);
        g_autofree char *variable = service_variable(service, "DATA");
        g_autofree char *others = service_variable(other, "DATA");
        if (strcmp(variable, others) == 0)
            return fail(error, EXIT_USAGE, "line %d: [service %s] has %s too; rename one of them",
                        section->line, other->name, variable);
        if (service->preset == PRESET_DISPLAY && other->preset == PRESET_DISPLAY)
            return fail(error, EXIT_USAGE,
                        "line %d: a lane has one display, and that is [service %s]", section->line,
                        other->name);
    }
    g_ptr_array_add(config->services, g_steal_pointer(&service));
    return true;
}

static bool add_path(GPtrArray *paths, const IniEntry *entry, const char *folder, GError **error)
{
    g_autofree char *text = entry_text(entry);
    if (text_is_blank(text))
        return entry_fail(entry, error, "expected a file or a folder");
    g_ptr_array_add(paths, entry_path(text, folder));
    return true;
}

static bool read_private(Config *config, const IniSection *section, GError **error)
{
    const IniEntry *path = ini_section_entry(section, "path");
    if (!entries_check(section, KEYS("path"), error))
        return false;
    if (path == NULL)
        return fail(error, EXIT_USAGE, "line %d: [private %s] needs `path`", section->line,
                    section->name);
    return add_path(config->private_paths, path, config->folder, error);
}

static bool read_shared(Config *config, const IniSection *section, GError **error)
{
    const IniEntry *path = ini_section_entry(section, "path");
    const IniEntry *server = ini_section_entry(section, "server");
    if (!entries_check(section, KEYS("path", "server"), error))
        return false;
    if (path == NULL && server == NULL)
        return fail(error, EXIT_USAGE, "line %d: [shared %s] needs `path` or `server`",
                    section->line, section->name);
    g_autofree char *name = entry_text(server);
    if (name != NULL && !text_matches(SERVER_FORMS, name))
        return entry_fail(server, error,
                          "expected localhost:PORT, IP-ADDRESS:PORT or the path of a Unix socket, "
                          "in which * stands for anything, as in *:5432");
    if (name != NULL) {
        g_autoptr(GRegex) loopback =
            g_regex_new("^(localhost|127\\.0\\.0\\.1|\\[::1\\]):", G_REGEX_CASELESS, 0, NULL);
        g_ptr_array_add(config->shared_servers,
                        g_regex_replace_literal(loopback, name, -1, 0, "localhost:", 0, NULL));
    }
    return path == NULL || add_path(config->shared_paths, path, config->folder, error);
}

static bool read_section(Config *config, const IniSection *section, GError **error)
{
    static const struct {
        const char *kind;
        bool named;
        bool (*read)(Config *config, const IniSection *section, GError **error);
    } readers[] = {
        {"run", false, read_run},
        {"suite", true, read_suite},
        {"timeout", true, read_timeout},
        {"service", true, read_service},
        {"resource", true, read_resource},
        {"network", true, read_network},
        {"quarantine", true, read_quarantine},
        {"private", true, read_private},
        {"shared", true, read_shared},
    };
    const char *kinds[G_N_ELEMENTS(readers) + 1] = {NULL};
    for (size_t i = 0; i < G_N_ELEMENTS(readers); i++) {
        kinds[i] = readers[i].kind;
        if (strcmp(section->kind, kinds[i]) != 0)
            continue;
        if (readers[i].named == (section->name[0] == '\0') && readers[i].read != read_quarantine)
            return fail(error, EXIT_USAGE, "line %d: write this section as [%s%s]", section->line,
                        kinds[i], readers[i].named ? " NAME" : "");
        return readers[i].read(config, section, error);
    }
    return fail(error, EXIT_USAGE, "line %d: unknown section [%s]; did you mean [%s]?",
                section->line, section->kind, text_nearest(section->kind, kinds, NULL));
}

static char *sections_as_text(const GPtrArray *sections)
{
    GString *text = g_string_new(NULL);
    for (EACH(const IniSection, section, sections)) {
        g_string_append_printf(text, "[%s %s]\n", section->kind, section->name);
        for (EACH(const IniEntry, entry, section->entries))
            g_string_append_printf(text, "%s = %s\n", entry->key, entry->value);
    }
    return g_string_free(text, false);
}

bool config_read(Config *config, const char *bytes, size_t length, const char *folder,
                 GError **error)
{
    g_autoptr(GPtrArray) sections = ini_file_parse(bytes, length, error);
    if (sections == NULL)
        return false;
    text_set(&config->folder, folder);
    g_free(config->text);
    config->text = sections_as_text(sections);
    for (EACH(const IniSection, section, sections))
        if (!read_section(config, section, error))
            return false;
    return true;
}

static void add_secrets_of_command(char **argv)
{
    for (; argv != NULL && *argv != NULL; argv++)
        if (strchr(*argv, '=') != NULL)
            values_add_secrets((char *[]){*argv, NULL}, VALUES_OF_VARIABLE);
}

static void add_secrets_of_connection(const ServiceConfig *service)
{
    g_autofree char *pair = g_strconcat("connection=", service->connection, NULL);
    if (service->connection != NULL)
        values_add_secrets((char *[]){pair, NULL}, VALUES_OF_VARIABLE);
    if (service->password == NULL)
        return;
    g_autofree char *quoted = connection_string_quote(service->password);
    secrets_add(service->password);
    secrets_add(quoted);
}

void config_add_secrets(const Config *config)
{
    values_add_secrets(config->variables, VALUES_OF_VARIABLE);
    for (EACH(const ServiceConfig, service, config->services)) {
        values_add_secrets(service->variables, VALUES_OF_VARIABLE);
        add_secrets_of_command(service->argv);
        add_secrets_of_command(service->prepare_argv);
        add_secrets_of_command(service->ready_argv);
        add_secrets_of_command(service->stop_argv);
        add_secrets_of_connection(service);
        g_auto(GStrv) names = service_inherited_names(service);
        for (char **name = names; *name != NULL; name++)
            if (g_getenv(*name) != NULL)
                secrets_add(g_getenv(*name));
    }
}

int64_t config_timeout_of(const Config *config, const Test *test, int64_t suite_usec)
{
    for (EACH(const Rule, rule, config->timeouts))
        if (filter_matches(rule->filter, test))
            return rule->usec;
    return settings_timeout(&config->settings, suite_usec);
}
