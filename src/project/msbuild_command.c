#include "project/msbuild_command.h"

#include "base/collections.h"
#include "base/text.h"
#include "project/hook.h"
#include "project/properties.h"

/* Quotes keep a value with commas or semicolons whole, and leave it a list, which %3B would not. */
void msbuild_add_property(GStrvBuilder *arguments, const char *name, const char *value)
{
    g_autoptr(GString) text = g_string_new(value);
    g_string_replace(text, "\"", "%22", 0);
    if (g_str_has_suffix(text->str, "\\"))
        g_string_append(g_string_truncate(text, text->len - 1), "%5C");
    strv_add_printf(arguments, "-p:%s=\"%s\"", name, text->str);
}

static char *with_hook(const char *theirs, const char *hook)
{
    return text_is_empty(theirs) ? g_strdup(hook) : g_strconcat(theirs, ";", hook, NULL);
}

bool msbuild_add_arguments(GStrvBuilder *arguments, const ProjectRequest *request, const char *hook,
                           GError **error)
{
    g_auto(GStrv) properties = properties_split(request->properties, error);
    if (properties == NULL)
        return false;
    for (char **each = properties; *each != NULL; each++) {
        const char *equals = strchr(*each, '=');
        g_autofree char *name = g_strndup(*each, equals - *each);
        g_autofree char *value = g_ascii_strcasecmp(name, HOOK_PROPERTY) == 0
                                     ? with_hook(equals + 1, hook)
                                     : g_strdup(equals + 1);
        msbuild_add_property(arguments, name, value);
    }
    for (EACH(const char, pair, request->flags.properties)) {
        g_auto(GStrv) parts = g_strsplit(pair, "=", 2);
        g_autofree char *value = hook_escape(parts[1]);
        msbuild_add_property(arguments, parts[0], value);
    }
    if (request->flags.adapter_folders != NULL) {
        g_autoptr(GString) list = g_string_new(NULL);
        for (EACH(const char, folder, request->flags.adapter_folders)) {
            g_autofree char *escaped = hook_escape(folder);
            g_string_append_printf(list, "%s;", escaped);
        }
        msbuild_add_property(arguments, "VSTestTestAdapterPath", list->str);
    }
    if (!text_is_empty(request->configuration))
        msbuild_add_property(arguments, "Configuration", request->configuration);

    g_strv_builder_add_many(arguments, "-nologo", "-tl:off",
                            "-clp:NoSummary;ForceNoAlign;DisableConsoleColor", NULL);
    return true;
}

void msbuild_forgo_servers(GStrvBuilder *arguments, char ***environment)
{
    g_strv_builder_add_many(arguments, "-nodeReuse:false", "-p:UseRazorBuildServer=false", NULL);
    *environment = g_environ_setenv(*environment, "MSBUILDDISABLENODEREUSE", "1", true);
}

char **msbuild_environment(const char *const *variables, const char *hook)
{
    char **environment = g_get_environ();
    for (; variables != NULL && *variables != NULL; variables++) {
        g_auto(GStrv) pair = g_strsplit(*variables, "=", 2);
        environment = g_environ_setenv(environment, pair[0], pair[1] != NULL ? pair[1] : "", true);
    }
    g_autofree char *imports = with_hook(g_environ_getenv(environment, HOOK_PROPERTY), hook);
    environment = g_environ_setenv(environment, HOOK_PROPERTY, imports, true);
    environment = g_environ_setenv(environment, "MSBUILDUSESERVER", "0", true);
    environment = g_environ_setenv(environment, "DOTNET_CLI_USE_MSBUILD_SERVER", "0", true);
    return g_environ_setenv(environment, "DOTNET_NOLOGO", "1", true);
}
