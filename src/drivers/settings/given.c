#include "drivers/settings/given.h"

#include "base/collections.h"
#include "base/text.h"

Given *given_new(void)
{
    return NEW(Given, .options = json_object(), .file_variables = g_new0(char *, 1),
               .final_variables = g_new0(char *, 1));
}

void given_free(Given *given)
{
    json_decref(given->options);
    json_decref(given->config);
    json_decref(given->found_config);
    g_strfreev(given->environment);
    g_strfreev(given->file_variables);
    g_strfreev(given->final_variables);
    g_free(given->crash_dump.name);
    g_free(given->hang_dump.name);
    g_free(given);
}

static json_t *config_options(const Given *given)
{
    return given->platform_is_recent ? json_find_any_case(given->config, CONFIG_OPTIONS) : NULL;
}

/* A boolean turns a switch on or off, and an array holds several values. */
static json_t *values_of(const json_t *entry)
{
    g_autofree char *only = json_scalar_text(entry);
    if (only != NULL && !text_is_word(only, "false"))
        return text_is_word(only, "true") ? json_array() : json_pack("[s]", only);
    json_t *values = json_array_size(entry) > 0 ? json_array() : NULL;
    for (EACH_ITEM(item, entry)) {
        g_autofree char *value = json_scalar_text(item);
        json_array_append_new(values, json_string(value != NULL ? value : ""));
    }
    return values;
}

json_t *given_option(const Given *given, const char *name)
{
    json_t *values = json_object_get(given->options, name);
    return values != NULL ? json_incref(values)
                          : values_of(json_find_any_case(config_options(given), name));
}

json_t *given_take_option(Given *given, const char *name)
{
    json_t *values = given_option(given, name);
    json_object_del(given->options, name);
    for (const char *key; (key = json_key_any_case(config_options(given), name)) != NULL;)
        json_object_del(config_options(given), key);
    return values;
}

static char *last_of(json_t *taken)
{
    g_autoptr(json_t) values = taken;
    const char *last = json_string_value(json_array_get(values, json_array_size(values) - 1));
    return values == NULL ? NULL : g_strdup(last != NULL ? last : "");
}

char *given_value(const Given *given, const char *name)
{
    return last_of(given_option(given, name));
}

char *given_take_value(Given *given, const char *name)
{
    return last_of(given_take_option(given, name));
}

char **given_option_names(const Given *given)
{
    g_autoptr(GStrvBuilder) names = g_strv_builder_new();
    for (EACH_KEY(name, given->options))
        g_strv_builder_add(names, name);
    for (EACH_KEY(name, config_options(given))) {
        g_autofree char *lower = g_ascii_strdown(name, -1);
        g_autoptr(json_t) values = values_of(VALUE_AT(name));
        if (values != NULL && json_object_get(given->options, lower) == NULL)
            g_strv_builder_add(names, lower);
    }
    return g_strv_builder_end(names);
}

char *given_config_text(const Given *given, const char *path)
{
    g_autoptr(GString) start = g_string_append_c(g_string_new(path), '=');
    g_string_replace(start, "/", "__", 0);
    for (char **pair = given->environment; given->is_mtp && *pair != NULL; pair++)
        if (g_ascii_strncasecmp(*pair, start->str, start->len) == 0)
            return g_strdup(*pair + start->len);
    return json_scalar_text(json_find_any_case(given->config, path));
}

const char *given_variable(const Given *given, const char *name)
{
    const char *value = g_environ_getenv(given->environment, name);
    return text_is_empty(value) ? NULL : value;
}
