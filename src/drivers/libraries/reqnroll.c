/* Reqnroll, and SpecFlow from which it comes. Each request writes their reports anew. */
#include "base/collections.h"
#include "base/text.h"
#include "drivers/catalog.h"
#include "drivers/libraries/libraries.h"
#include "project/assembly.h"
#include "project/paths.h"

#define FORMATTERS "REQNROLL_FORMATTERS"

/* Both look beside the assembly, and then in the current folder. */
static char *find_file(const Suite *suite, const char *name)
{
    const char *folders[] = {suite->folder, suite->working_folder};
    for (size_t i = 0; i < G_N_ELEMENTS(folders) && folders[i] != NULL; i++) {
        g_autofree char *path = g_build_filename(folders[i], name, NULL);
        if (g_file_test(path, G_FILE_TEST_IS_REGULAR))
            return g_steal_pointer(&path);
    }
    return NULL;
}

static void add_formatters(GHashTable *names, json_t *config)
{
    json_t *formatters = json_object_get(config, "formatters");
    for (EACH_KEY(name, formatters))
        g_hash_table_add(names, g_ascii_strdown(name, -1));
}

/* REQNROLL_FORMATTERS_HTML turns that formatter on with any value but "false", which turns it off.
 */
static void apply_variable(GHashTable *names, const char *pair)
{
    g_auto(GStrv) parts = g_strsplit(pair, "=", 2);
    if (!g_str_has_prefix(pair, FORMATTERS "_") || text_is_blank(parts[1]))
        return;
    g_autofree char *name = g_ascii_strdown(parts[0] + strlen(FORMATTERS "_"), -1);
    if (text_is_word(g_strstrip(parts[1]), "false"))
        g_hash_table_remove(names, name);
    else if (!g_str_equal(name, "disabled"))
        g_hash_table_add(names, g_steal_pointer(&name));
}

static bool has_formatters(const Catalog *catalog)
{
    g_autoptr(GHashTable) names = table_by_text(NULL);
    g_autofree char *path = find_file(catalog->suite, "reqnroll.json");
    path = path != NULL ? path : find_file(catalog->suite, "specflow.json");
    g_autoptr(json_t) of_file = path != NULL ? json_read_file(path, NULL) : NULL;
    add_formatters(names, of_file);
    const char *text = given_variable(catalog->given, FORMATTERS);
    g_autoptr(json_t) of_variable = text != NULL ? json_parse(text, strlen(text), NULL) : NULL;
    add_formatters(names, of_variable);
    for (char **pair = catalog->given->environment; *pair != NULL; pair++)
        apply_variable(names, *pair);
    /* Reqnroll reads more than strict JSON there. */
    return g_hash_table_size(names) > 0 || (!text_is_blank(text) && of_variable == NULL);
}

const char *reqnroll_whole_source(const Catalog *catalog)
{
    if (!reflection_uses_type(catalog->reflection, "Reqnroll.TestRunnerManager") ||
        text_is_word(given_variable(catalog->given, FORMATTERS "_DISABLED"), "true") ||
        !has_formatters(catalog))
        return NULL;
    g_autofree char *version = assembly_package_version(catalog->suite->path, "Reqnroll");
    return version == NULL || strverscmp(version, "3") >= 0 ? "a Reqnroll formatter" : NULL;
}

const char *specflow_whole_source(const Catalog *catalog)
{
    if (!reflection_uses_type(catalog->reflection, "TechTalk.SpecFlow.TestRunnerManager"))
        return NULL;
    g_autofree char *plugin = find_file(catalog->suite, "LivingDoc.SpecFlowPlugin.dll");
    g_autofree char *path = find_file(catalog->suite, "specflow.json");
    g_autoptr(json_t) config = path != NULL ? json_read_file(path, NULL) : NULL;
    bool is_off = json_is_false(json_find_any_case(config, "livingDocGenerator/enabled"));
    return plugin != NULL && !is_off ? "SpecFlow's LivingDoc plugin" : NULL;
}
