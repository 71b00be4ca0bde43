#include "config/config.h"

#include "base/text.h"
#include "config/ini_file.h"

#include <string.h>

static void suite_config_free(void *data)
{
    SuiteConfig *suite = data;
    g_free(suite->name);
    g_free(suite->target);
    g_strfreev(suite->list_argv);
    g_strfreev(suite->command_argv);
    g_free(suite);
}

static void timeout_rule_free(void *data)
{
    TimeoutRule *rule = data;
    g_clear_pointer(&rule->filter, filter_free);
    g_free(rule);
}

Config *config_new(void)
{
    Config *config = g_new0(Config, 1);
    settings_init(&config->settings);
    config->suites = g_ptr_array_new_with_free_func(suite_config_free);
    config->timeouts = g_ptr_array_new_with_free_func(timeout_rule_free);
    return config;
}

void config_free(Config *config)
{
    if (config == NULL)
        return;
    settings_clear(&config->settings);
    g_free(config->folder);
    g_ptr_array_unref(config->suites);
    g_ptr_array_unref(config->timeouts);
    g_free(config);
}

static bool blame(const IniEntry *entry, GError **error)
{
    g_prefix_error(error, "line %d: %s: ", entry->line, entry->key);
    return false;
}

static bool check_keys(const IniSection *section, const char *const *known, GError **error)
{
    static const char *const commands[] = {"list", "command", NULL};
    for (size_t i = 0; i < section->entries->len; i++) {
        const IniEntry *entry = section->entries->pdata[i];
        if (!g_strv_contains(known, entry->key))
            return fail(error, EXIT_USAGE,
                        "line %d: unknown key \"%s\" in [%s]; did you mean \"%s\"?", entry->line,
                        entry->key, section->kind, text_nearest(entry->key, known, NULL));
        /* A command is read as a shell reads it, comments and all. */
        if (!g_strv_contains(commands, entry->key) &&
            g_regex_match_simple("^[^'\"]*\\s[#;](\\s|$)", entry->value, 0, 0)) {
            fail(error, EXIT_USAGE, "put a comment on a line of its own, or quote the value");
            return blame(entry, error);
        }
    }
    return true;
}

/* A value that is no command may stand in quotes, as it would on a command line. */
static char *unquoted(const IniEntry *entry)
{
    const char *value = entry->value;
    bool opens = value[0] == '"' || value[0] == '\'';
    const char *close = opens ? strchr(value + 1, value[0]) : NULL;
    return close != NULL && close[1] == '\0' ? g_strndup(value + 1, close - value - 1)
                                             : g_strdup(value);
}

static bool read_run(Config *config, const IniSection *section, GError **error)
{
    g_autoptr(GPtrArray) known = g_ptr_array_new();
    for (const Setting *setting = settings_table; setting->name != NULL; setting++)
        g_ptr_array_add(known, (char *)setting->name);
    g_ptr_array_add(known, NULL);
    if (!check_keys(section, (const char *const *)known->pdata, error))
        return false;
    for (size_t i = 0; i < section->entries->len; i++) {
        const IniEntry *entry = section->entries->pdata[i];
        g_autofree char *value = unquoted(entry);
        if (!setting_apply(setting_named(entry->key), &config->settings, value, config->folder,
                           error))
            return blame(entry, error);
    }
    const char *text = config->settings.filter;
    g_autoptr(Filter) filter = text != NULL ? filter_parse(text, error) : NULL;
    return text == NULL || filter != NULL || blame(ini_section_entry(section, "filter"), error);
}

/* The first character that a shell would take for an operator, or NULL. */
static const char *shell_operator(const char *command)
{
    char quote = '\0';
    for (const char *at = command; *at != '\0'; at++) {
        if (*at == '\\' && quote != '\'' && at[1] != '\0')
            at++;
        else if (quote != '\0')
            quote = *at == quote ? '\0' : quote;
        else if (*at == '"' || *at == '\'')
            quote = *at;
        else if (*at == '#' && at > command && at[-1] == ' ')
            break;
        else if (strchr("|&;<>", *at) != NULL)
            return at;
    }
    return NULL;
}

static bool read_command(const IniEntry *entry, char ***out_argv, GError **error)
{
    if (!g_shell_parse_argv(entry->value, NULL, out_argv, NULL)) {
        fail(error, EXIT_USAGE, "expected a command, with each quote closed");
        return blame(entry, error);
    }
    const char *sign = shell_operator(entry->value);
    if (sign == NULL)
        return true;
    fail(error, EXIT_USAGE,
         "no shell runs this command, so %.*s would be an argument; quote it, or use sh -c '...'",
         (int)strspn(sign, "|&;<>"), sign);
    return blame(entry, error);
}

static bool read_suite(Config *config, const IniSection *section, GError **error)
{
    if (!check_keys(section, (const char *const[]){"list", "command", "target", NULL}, error))
        return false;
    const IniEntry *list = ini_section_entry(section, "list");
    const IniEntry *command = ini_section_entry(section, "command");
    const IniEntry *target = ini_section_entry(section, "target");
    SuiteConfig *suite = g_new0(SuiteConfig, 1);
    suite->name = g_strdup(section->name);
    g_ptr_array_add(config->suites, suite);
    if (target != NULL && list == NULL && command == NULL) {
        g_autofree char *path = unquoted(target);
        if (path[0] == '\0') {
            fail(error, EXIT_USAGE, "expected a solution, project, folder or dll");
            return blame(target, error);
        }
        suite->target = g_canonicalize_filename(path, config->folder);
        return true;
    }
    if (target != NULL || list == NULL || command == NULL)
        return fail(
            error, EXIT_USAGE,
            "line %d: [suite %s] needs either both `list` and `command`, or a .NET `target`",
            section->line, section->name);
    if (!read_command(list, &suite->list_argv, error) ||
        !read_command(command, &suite->command_argv, error))
        return false;
    for (char **word = suite->command_argv; *word != NULL; word++)
        if (strstr(*word, "{}") != NULL)
            return true;
    fail(error, EXIT_USAGE, "put {} where the test's name goes");
    return blame(command, error);
}

static bool read_timeout(Config *config, const IniSection *section, GError **error)
{
    if (!check_keys(section, (const char *const[]){"filter", "limit", NULL}, error))
        return false;
    const IniEntry *filter = ini_section_entry(section, "filter");
    const IniEntry *limit = ini_section_entry(section, "limit");
    if (filter == NULL || limit == NULL)
        return fail(error, EXIT_USAGE, "line %d: [timeout %s] needs `filter` and `limit`",
                    section->line, section->name);
    TimeoutRule *rule = g_new0(TimeoutRule, 1);
    g_ptr_array_add(config->timeouts, rule);
    g_autofree char *expression = unquoted(filter);
    g_autofree char *time = unquoted(limit);
    if ((rule->filter = filter_parse(expression, error)) == NULL)
        return blame(filter, error);
    return duration_parse(time, &rule->usec, error) || blame(limit, error);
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
    };
    const char *kinds[G_N_ELEMENTS(readers) + 1] = {NULL};
    for (size_t i = 0; i < G_N_ELEMENTS(readers); i++) {
        kinds[i] = readers[i].kind;
        if (strcmp(section->kind, kinds[i]) != 0)
            continue;
        if (readers[i].named == (section->name[0] == '\0'))
            return fail(error, EXIT_USAGE, "line %d: write this section as [%s%s]", section->line,
                        kinds[i], readers[i].named ? " NAME" : "");
        return readers[i].read(config, section, error);
    }
    return fail(error, EXIT_USAGE, "line %d: unknown section [%s]; did you mean [%s]?",
                section->line, section->kind, text_nearest(section->kind, kinds, NULL));
}

bool config_read(Config *config, const char *bytes, size_t length, const char *folder,
                 GError **error)
{
    g_autoptr(GPtrArray) sections = ini_file_parse(bytes, length, error);
    if (sections == NULL)
        return false;
    g_free(config->folder);
    config->folder = g_strdup(folder);
    for (size_t i = 0; i < sections->len; i++)
        if (!read_section(config, sections->pdata[i], error))
            return false;
    return true;
}

int64_t config_timeout_of(const Config *config, const Test *test)
{
    for (size_t i = 0; i < config->timeouts->len; i++) {
        const TimeoutRule *rule = config->timeouts->pdata[i];
        if (filter_matches(rule->filter, test))
            return rule->usec;
    }
    return config->settings.timeout_usec;
}
