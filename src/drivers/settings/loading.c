#include "drivers/settings/loading.h"

#include "base/collections.h"
#include "base/files.h"
#include "base/secrets.h"
#include "config/values.h"
#include "drivers/settings/platform.h"
#include "drivers/settings/run_configuration.h"
#include "formats/mtp_options.h"
#include "formats/runsettings.h"
#include "formats/saved_text.h"
#include "project/assembly.h"
#include "project/paths.h"

#define SETTINGS_FILTER "RunConfiguration/TestCaseFilter"

enum {
    MAX_RESPONSE_DEPTH = 16
};

static XmlNode *read_runsettings(const char *path, GError **error)
{
    if (path == NULL)
        return xml_new("RunSettings");
    g_autofree char *bytes = NULL;
    size_t length;
    g_autoptr(GError) problem = NULL;
    if (!g_file_get_contents(path, &bytes, &length, &problem))
        return fail_null(error, EXIT_USAGE, "cannot read the runsettings: %s", problem->message);
    XmlNode *settings = runsettings_parse(bytes, length, error);
    g_autofree char *shown = path_for_display(path);
    if (settings == NULL)
        g_prefix_error(error, "%s: ", shown);
    else
        runsettings_anchor(settings, path);
    return settings;
}

XmlNode *settings_check(const SettingsRequest *request, GError **error)
{
    g_autoptr(XmlNode) settings = read_runsettings(request->path, error);
    return settings != NULL && runsettings_override(settings, request->words, error)
               ? g_steal_pointer(&settings)
               : NULL;
}

/* `dotnet test` starts an application in the current folder, and the older MSBuild target in the
 * output folder. A file beside the project is found too. */
static char *find_file(const Suite *suite, const char *name)
{
    g_autofree char *beside = suite->project != NULL ? g_path_get_dirname(suite->project) : NULL;
    const char *folders[] = {suite->working_folder, beside, suite->folder};
    for (size_t i = 0; i < G_N_ELEMENTS(folders); i++) {
        g_autofree char *path = runsettings_path(name, folders[i]);
        if (g_file_test(path, G_FILE_TEST_EXISTS))
            return g_steal_pointer(&path);
    }
    return runsettings_path(name, suite->working_folder);
}

static bool add_words(const Suite *suite, const char *const *words, int depth, GStrvBuilder *all,
                      GError **error)
{
    for (; words != NULL && *words != NULL; words++) {
        if (**words != '@') {
            g_strv_builder_add(all, *words);
            continue;
        }
        g_autofree char *path = find_file(suite, *words + 1);
        g_autofree char *bytes = NULL;
        size_t length;
        /* The word is not shown: it may be a value that happens to start with @. */
        if (!g_file_get_contents(path, &bytes, &length, NULL))
            return fail(error, EXIT_USAGE,
                        "an argument starts with @, but names no response file that can be read");
        g_autofree char *text = saved_text_decode(bytes, length);
        g_auto(GStrv) inner = response_file_split(text);
        if (inner == NULL || depth == MAX_RESPONSE_DEPTH)
            return fail(error, EXIT_USAGE, "the response file %s %s", path,
                        inner == NULL ? "has a quote that is not closed" : "includes itself");
        if (!add_words(suite, (const char *const *)inner, depth + 1, all, error))
            return false;
    }
    return true;
}

static bool load_options(Given *given, Suite *suite, const char *const *typed, GError **error)
{
    g_autoptr(GStrvBuilder) all = g_strv_builder_new();
    if (!add_words(suite, (const char *const *)suite->arguments, 0, all, error) ||
        !add_words(suite, typed, 0, all, error))
        return false;
    g_strfreev(suite->arguments);
    suite->arguments = g_strv_builder_end(all);
    g_autoptr(json_t) options = mtp_options_parse((const char *const *)suite->arguments, error);
    if (options == NULL)
        return fail_prefix(error, "in its arguments, ");
    return json_object_update(given->options, options) == 0;
}

static bool load_config(Given *given, Suite *suite, GError **error)
{
    g_autofree char *name = given_take_value(given, "config-file");
    g_autofree char *path = name != NULL ? find_file(suite, name)
                                         : assembly_file_beside(suite->path, ".testconfig.json");
    if (name == NULL && !g_file_test(path, G_FILE_TEST_EXISTS))
        return true;
    g_autoptr(GError) problem = NULL;
    if ((given->config = json_read_file(path, &problem)) == NULL)
        return fail(error, EXIT_USAGE, "%s", problem->message);
    suite->config_path = name != NULL ? g_strdup(path) : NULL;
    given->found_config = name == NULL ? json_deep_copy(given->config) : NULL;
    return true;
}

static bool has_recent_platform(const Suite *suite)
{
    g_autofree char *version = assembly_package_version(suite->path, "Microsoft.Testing.Platform");
    return version == NULL || strverscmp(version, "2.3") >= 0;
}

/* The files that options name are read by a host in another folder. */
static void anchor_option(Given *given, const Suite *suite, const char *option)
{
    g_autofree char *name = given_take_value(given, option);
    g_autofree char *path = name != NULL ? find_file(suite, name) : NULL;
    if (path != NULL)
        json_object_set_new(given->options, option, json_pack("[o]", json_text(path)));
}

static void add_variables(char ***environment, const char *const *pairs)
{
    for (; pairs != NULL && *pairs != NULL; pairs++) {
        g_auto(GStrv) parts = g_strsplit(*pairs, "=", 2);
        if (g_strv_length(parts) == 2 && parts[0][0] != '\0')
            *environment = g_environ_setenv(*environment, parts[0], parts[1], true);
    }
}

/* A host that found these would start a second process to set them. */
static bool take_config_variables(Given *given, GError **error)
{
    const char *key = json_key_any_case(given->config, "environmentVariables");
    if (key == NULL || !given->platform_is_recent)
        return true;
    for (EACH_KEY(name, json_object_get(given->config, key))) {
        const json_t *value = VALUE_AT(name);
        g_autofree char *text = json_is_null(value) ? g_strdup("") : json_scalar_text(value);
        if (text == NULL || name[0] == '\0' || strchr(name, '=') != NULL)
            return fail(error, EXIT_USAGE,
                        "each of the environmentVariables in testconfig.json needs a name "
                        "without `=`, and one value");
        given->file_variables = g_environ_setenv(given->file_variables, name, text, true);
    }
    json_object_del(given->config, key);
    return true;
}

static bool reads_runsettings(const Suite *suite)
{
    return suite->protocol == PROTOCOL_MTP && framework_of(suite)->mtp_reads_runsettings;
}

/* The platform sets a file's variables last, where VSTest lets -e win. */
static void settle_variables(Catalog *catalog, const SettingsRequest *request)
{
    Given *given = catalog->given;
    g_auto(GStrv) own = runsettings_environment(catalog->settings);
    if (reads_runsettings(catalog->suite))
        add_variables(&given->file_variables, (const char *const *)own);
    for (char **pair = given->file_variables; *pair != NULL; pair++) {
        g_autofree char *name = g_strndup(*pair, strcspn(*pair, "="));
        if (g_environ_getenv((char **)request->variables, name) != NULL)
            add_variables(&given->final_variables, (const char *[]){*pair, NULL});
    }
    add_variables(&given->file_variables, (const char *const *)own);
    add_variables(&given->environment, (const char *const *)given->file_variables);
    add_variables(&given->environment, request->configured);
    add_variables(&given->environment, request->variables);
    add_variables(&given->environment, (const char *const *)given->final_variables);
}

static XmlNode *choose_runsettings(Given *given, const Suite *suite, const SettingsRequest *request,
                                   GError **error)
{
    g_autofree char *name = given_take_value(given, "settings");
    if (request->path != NULL || (name == NULL && suite->settings_path != NULL))
        return read_runsettings(request->path != NULL ? request->path : suite->settings_path,
                                error);
    if (name == NULL && reads_runsettings(suite)) {
        const char *text = given_variable(given, "TESTINGPLATFORM_EXPERIMENTAL_VSTEST_RUNSETTINGS");
        if (text != NULL)
            return runsettings_parse(text, strlen(text), error);
        const char *file = given_variable(given, "TESTINGPLATFORM_VSTESTBRIDGE_RUNSETTINGS_FILE");
        name = file != NULL && g_file_test(file, G_FILE_TEST_EXISTS) ? g_strdup(file) : NULL;
    }
    g_autofree char *path = name != NULL ? find_file(suite, name) : NULL;
    return read_runsettings(path, error);
}

static bool override_runsettings(XmlNode *settings, const Suite *suite, const char *const *words,
                                 GError **error)
{
    g_autoptr(GPtrArray) plain = g_ptr_array_new_with_free_func(g_free);
    for (const char *const *word = words; *word != NULL; word++)
        g_ptr_array_add(plain, suite_unescape(suite, *word));
    g_ptr_array_add(plain, NULL);
    void *chosen = words[0] == NULL && suite->overrides != NULL ? (void *)suite->overrides
                                                                : (void *)plain->pdata;
    g_autofree char *filter = xml_get(settings, SETTINGS_FILTER);
    if (!runsettings_override(settings, chosen, error))
        return false;
    /* VSTest takes the filter from the file before it reads these words. */
    if (suite->protocol == PROTOCOL_VSTEST && xml_find(settings, SETTINGS_FILTER) != NULL)
        xml_set(settings, SETTINGS_FILTER, filter != NULL ? filter : "");
    return true;
}

static bool load(Catalog *catalog, Suite *suite, const SettingsRequest *request, GError **error)
{
    Given *given = catalog->given;
    given->environment = g_get_environ();
    add_variables(&given->environment, (const char *const *)suite->variables);
    add_variables(&given->environment, request->configured);
    add_variables(&given->environment, request->variables);
    if (suite->protocol == PROTOCOL_MTP) {
        given->is_mtp = true;
        given->platform_is_recent = has_recent_platform(suite);
        if (!load_options(given, suite, runsettings_words_end(request->words), error) ||
            !load_config(given, suite, error) || !take_config_variables(given, error))
            return false;
        anchor_option(given, suite, "coverage-settings");
        anchor_option(given, suite, "diagnostic-output-directory");
        anchor_option(given, suite, "xunit-config-filename");
    }
    XmlNode *settings = choose_runsettings(given, suite, request, error);
    if (settings == NULL)
        return false;
    xml_free(catalog->settings);
    catalog->settings = settings;
    if (!override_runsettings(settings, suite, request->words, error))
        return false;
    settle_variables(catalog, request);
    return suite->protocol == PROTOCOL_MTP
               ? platform_apply(catalog, suite, request->rechecks, error)
           : suite->protocol == PROTOCOL_VSTEST
               ? run_configuration_apply(catalog, suite, request->dotnet, error)
               : true;
}

static void guard_option_values(const Given *given)
{
    g_auto(GStrv) names = given_option_names(given);
    for (char **name = names; *name != NULL; name++) {
        g_autoptr(json_t) values = given_option(given, *name);
        for (EACH_ITEM(value, values))
            secrets_add(json_string_value(value));
    }
}

bool settings_load(Catalog *catalog, Suite *suite, const SettingsRequest *request, GError **error)
{
    if (!load(catalog, suite, request, error))
        return fail_prefix(error, "%s: ", suite->label);
    guard_option_values(catalog->given);
    for (EACH(const XmlNode, parameter, xml_children(catalog->settings, "TestRunParameters")))
        if (xml_attribute(parameter, "value") != NULL)
            secrets_add(xml_attribute(parameter, "value"));
    values_add_secrets(catalog->given->file_variables, VALUES_OF_VARIABLE);
    values_add_secrets(suite->variables, VALUES_OF_VARIABLE);
    return true;
}
