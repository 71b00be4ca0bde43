#include "config/entries.h"

#include "base/collections.h"
#include "base/text.h"

#include <string.h>

#define VARIABLE_PREFIX "env."

bool entry_blame(const IniEntry *entry, GError **error)
{
    return fail_prefix(error, "line %d: %s: ", entry->line, entry->key);
}

static bool refuse_key(const IniSection *section, const IniEntry *entry, const char *const *known,
                       GError **error)
{
    size_t distance;
    const char *nearest = text_nearest(entry->key, known, &distance);
    g_autofree char *all = g_strjoinv(", ", (char **)known);
    g_autofree char *advice = distance <= strlen(entry->key) / 2
                                  ? g_strdup_printf("did you mean \"%s\"?", nearest)
                                  : g_strconcat("it takes ", all, NULL);
    g_autofree char *shown = ini_key_shown(entry->key);
    return fail(error, EXIT_USAGE, "line %d: unknown key \"%s\" in [%s]; %s", entry->line, shown,
                section->kind, advice);
}

static bool check_entry(const IniSection *section, const IniEntry *entry, const char *const *known,
                        GError **error)
{
    /* These are read as a shell reads them, comments and all. */
    const char *const *commands =
        KEYS("list", "command", "prepare", "ready", "stop", "create", "drop", "window-manager");
    bool is_variable = g_strv_contains(known, KEY_VARIABLES) &&
                       g_regex_match_simple("^env\\.\\S+$", entry->key, 0, 0);
    if (!is_variable && !g_strv_contains(known, entry->key))
        return refuse_key(section, entry, known, error);
    if (g_strv_contains(commands, entry->key) ||
        !g_regex_match_simple("^[^'\"]*\\s[#;](\\s|$)", entry->value, 0, 0))
        return true;
    return entry_fail(entry, error, "put a comment on a line of its own, or quote the value");
}

bool entries_check(const IniSection *section, const char *const *known, GError **error)
{
    for (EACH(const IniEntry, entry, section->entries))
        if (!check_entry(section, entry, known, error))
            return false;
    return true;
}

char *entry_text(const IniEntry *entry)
{
    if (entry == NULL)
        return NULL;
    const char *value = entry->value;
    bool opens = value[0] == '"' || value[0] == '\'';
    const char *close = opens ? strchr(value + 1, value[0]) : NULL;
    return close != NULL && close[1] == '\0' ? g_strndup(value + 1, close - value - 1)
                                             : g_strdup(value);
}

char *entry_path(const char *text, const char *folder)
{
    bool is_in_home = text[0] == '~' && (text[1] == '/' || text[1] == '\0');
    return is_in_home ? g_build_filename(g_get_home_dir(), text + 1, NULL)
                      : g_canonicalize_filename(text, folder);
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

bool entry_command(const IniEntry *entry, char ***out, GError **error)
{
    if (entry == NULL)
        return true;
    /* Quotes around the whole value are the file's, unless they hold a path with a blank in it. */
    g_autofree char *inner = entry_text(entry);
    const char *command = inner[strcspn(inner, " /")] == ' ' ? inner : entry->value;
    if (!g_shell_parse_argv(command, NULL, out, NULL))
        return entry_fail(entry, error, "expected a command, with each quote closed");
    if (g_regex_match_simple("^\\w+=", **out, G_REGEX_RAW, 0))
        return entry_fail(
            entry, error,
            "no shell runs this command, so it cannot start with a variable; put `env` before it");
    const char *sign = shell_operator(command);
    if (sign == NULL)
        return true;
    return entry_fail(
        entry, error,
        "no shell runs this command, so %.*s would be an argument; quote it, or use sh -c '...'",
        (int)strspn(sign, "|&;<>"), sign);
}

bool entry_filter(const IniEntry *entry, Filter **out, GError **error)
{
    g_autofree char *text = entry_text(entry);
    return entry == NULL || (*out = filter_parse(text, error)) != NULL || entry_blame(entry, error);
}

static bool read_as(const IniEntry *entry, const Setting *kind, void *out, GError **error)
{
    g_autofree char *text = entry_text(entry);
    return entry == NULL || setting_apply(kind, out, text, NULL, error) ||
           entry_blame(entry, error);
}

bool entry_duration(const IniEntry *entry, int64_t *out_usec, GError **error)
{
    return read_as(entry, &(Setting){.kind = SETTING_DURATION}, out_usec, error);
}

bool entry_count(const IniEntry *entry, int most, int *out, GError **error)
{
    return read_as(entry, &(Setting){.kind = SETTING_COUNT, .value = "N", .least = 1, .most = most},
                   out, error);
}

bool entry_names(const IniEntry *entry, char ***out, GError **error)
{
    if (entry == NULL)
        return true;
    g_autofree char *text = entry_text(entry);
    *out = g_strsplit(text, ",", -1);
    bool are_named = **out != NULL;
    for (char **name = *out; *name != NULL; name++)
        are_named &= g_strstrip(*name)[0] != '\0';
    return are_named || entry_fail(entry, error, "expected a name, or several with commas between");
}

bool entry_choice(const IniEntry *entry, const char *choices, int *out, GError **error)
{
    return read_as(entry, &(Setting){.kind = SETTING_CHOICE, .value = choices}, out, error);
}

char **entries_variables(const IniSection *section)
{
    g_autoptr(GStrvBuilder) variables = g_strv_builder_new();
    for (EACH(const IniEntry, entry, section->entries)) {
        if (!g_str_has_prefix(entry->key, VARIABLE_PREFIX))
            continue;
        g_autofree char *value = entry_text(entry);
        strv_add_printf(variables, "%s=%s", entry->key + strlen(VARIABLE_PREFIX), value);
    }
    return g_strv_builder_end(variables);
}
