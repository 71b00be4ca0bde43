#include "drivers/startup/variables.h"

#include "base/collections.h"
#include "base/text.h"
#include "project/assembly.h"
#include "project/paths.h"

#define HOOKS "DOTNET_STARTUP_HOOKS"

typedef struct {
    const char *name;     /* of its variable, after DOTNET_ */
    const char *property; /* its name in runtimeconfig.json */
    const char *value;    /* hexadecimal */
} RuntimeSetting;

/* By default the runtime optimises a method after 30 calls, and so thousands that are about to be
 * dropped. Code that is really hot gets there all the same. */
static const RuntimeSetting later_threshold = {
    "TC_CallCountThreshold", "System.Runtime.TieredCompilation.CallCountThreshold", "2000"};

/* Profiling slows a method until it is optimised, which waits while new tests are compiled. Only
 * code that computes for long gains by it. */
static const RuntimeSetting no_profiling = {"TieredPGO", "System.Runtime.TieredPGO", "0"};

extern const char lanes_startup_dll[];
extern const size_t lanes_startup_dll_size;

/* A project that is set to be trimmed or compiled ahead of time turns them off. */
static bool runs_hooks(const json_t *properties)
{
    g_autofree char *is_supported =
        json_scalar_text(json_object_get(properties, "System.StartupHookProvider.IsSupported"));
    return !text_is_word(is_supported, "false");
}

/* Adds it unless the user has a value of their own, and notes its name for the hook to remove. */
static void add_default(GStrvBuilder *variables, GString *names, const RuntimeSetting *setting,
                        const Given *given, const json_t *properties)
{
    g_autofree char *name = g_strconcat("DOTNET_", setting->name, NULL);
    g_autofree char *older = g_strconcat("COMPlus_", setting->name, NULL);
    if (given_variable(given, name) != NULL || given_variable(given, older) != NULL ||
        json_object_get(properties, setting->property) != NULL)
        return;
    strv_add_printf(variables, "%s=%s", name, setting->value);
    g_string_append_printf(names, " %s", name);
}

char **startup_variables(const Catalog *catalog, bool skips_profiling, const char *file_prefix,
                         GError **error)
{
    g_autoptr(GStrvBuilder) variables = g_strv_builder_new();
    const Suite *suite = catalog->suite;
    if (suite->protocol == PROTOCOL_COMMAND || strchr(file_prefix, G_SEARCHPATH_SEPARATOR) != NULL)
        return g_strv_builder_end(variables);
    g_autofree char *path = assembly_file_beside(suite->path, ".runtimeconfig.json");
    g_autoptr(json_t) config = json_read_file(path, NULL);
    const json_t *properties = json_find_any_case(config, "runtimeOptions/configProperties");
    if (!runs_hooks(properties))
        return g_strv_builder_end(variables);
    g_autofree char *hook = g_strconcat(file_prefix, ".startup.dll", NULL);
    if (!g_file_set_contents_full(hook, lanes_startup_dll, (gssize)lanes_startup_dll_size,
                                  G_FILE_SET_CONTENTS_NONE, 0600, error))
        return NULL;
    const char *theirs = given_variable(catalog->given, HOOKS);
    strv_add_printf(variables, HOOKS "=%s%s%s", hook, theirs != NULL ? ":" : "",
                    theirs != NULL ? theirs : "");
    if (theirs != NULL)
        strv_add_printf(variables, "LANES_STARTUP_HOOKS=%s", theirs);
    g_autoptr(GString) names = g_string_new("LANES_STARTUP_VARIABLES=");
    add_default(variables, names, &later_threshold, catalog->given, properties);
    if (skips_profiling)
        add_default(variables, names, &no_profiling, catalog->given, properties);
    g_strv_builder_add(variables, names->str);
    if (suite->protocol == PROTOCOL_VSTEST && catalog->framework->test_process_greeting != NULL)
        g_strv_builder_add(variables, "LANES_STARTUP_RELAY=1");
    return g_strv_builder_end(variables);
}

bool startup_skips_profiling(char **variables)
{
    g_autofree char *entry =
        g_strconcat("DOTNET_", no_profiling.name, "=", no_profiling.value, NULL);
    return g_strv_contains((const char *const *)variables, entry);
}
