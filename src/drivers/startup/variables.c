#include "drivers/startup/variables.h"

#include "base/collections.h"
#include "base/text.h"
#include "project/assembly.h"
#include "project/paths.h"

#define HOOKS "DOTNET_STARTUP_HOOKS"
#define THRESHOLD "TC_CallCountThreshold"
/* By default the runtime optimises a method after 30 calls, and so thousands that are about to be
 * dropped. Code that is really hot gets there all the same. It reads this as hexadecimal. */
#define LATER_THRESHOLD "2000"

extern const char lanes_startup_dll[];
extern const size_t lanes_startup_dll_size;

/* A project that is set to be trimmed or compiled ahead of time turns them off. */
static bool runs_hooks(const json_t *properties)
{
    g_autofree char *is_supported =
        json_scalar_text(json_object_get(properties, "System.StartupHookProvider.IsSupported"));
    return !text_is_word(is_supported, "false");
}

static bool has_own_threshold(const Given *given, const json_t *properties)
{
    return given_variable(given, "DOTNET_" THRESHOLD) != NULL ||
           given_variable(given, "COMPlus_" THRESHOLD) != NULL ||
           json_object_get(properties, "System.Runtime.TieredCompilation.CallCountThreshold") !=
               NULL;
}

char **startup_variables(const Catalog *catalog, const char *file_prefix, GError **error)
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
    if (!has_own_threshold(catalog->given, properties))
        g_strv_builder_add_many(variables, "DOTNET_" THRESHOLD "=" LATER_THRESHOLD,
                                "LANES_STARTUP_THRESHOLD=1", NULL);
    if (suite->protocol == PROTOCOL_VSTEST && catalog->framework->test_process_greeting != NULL)
        g_strv_builder_add(variables, "LANES_STARTUP_RELAY=1");
    return g_strv_builder_end(variables);
}
