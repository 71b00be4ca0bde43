#include "project/launch.h"

#include "base/collections.h"
#include "formats/mtp_options.h"
#include "formats/saved_text.h"
#include "project/assembly.h"
#include "project/paths.h"
#include "project/sdk.h"

static json_t *read_profiles(const char *project)
{
    g_autofree char *path = path_beside(project, path_has_suffix(project, ".vbproj")
                                                     ? "My Project/launchSettings.json"
                                                     : "Properties/launchSettings.json");
    g_autofree char *flat = assembly_file_beside(project, ".run.json");
    return json_read_file(g_file_test(path, G_FILE_TEST_EXISTS) ? path : flat, NULL);
}

/* `dotnet test` picks the first of either kind, and uses it only when it is a Project. */
static const json_t *choose_profile(const json_t *file)
{
    for (EACH_KEY(name, json_object_get(file, "profiles"))) {
        const char *kind = json_get_string(VALUE_AT(name), "commandName");
        if (g_strcmp0(kind, "Project") == 0)
            return VALUE_AT(name);
        if (g_strcmp0(kind, "Executable") == 0)
            break;
    }
    return NULL;
}

static char **read_variables(const json_t *profile, char **environment)
{
    g_autoptr(GStrvBuilder) variables = g_strv_builder_new();
    for (EACH_KEY(name, json_object_get(profile, "environmentVariables"))) {
        const char *text = json_string_value(VALUE_AT(name));
        g_autofree char *expanded = saved_text_expand(text != NULL ? text : "", environment);
        strv_add_printf(variables, "%s=%s", name, expanded);
    }
    return g_strv_builder_end(variables);
}

void launch_read(Suite *suite, const char *arguments, const BuildFlags *flags)
{
    g_autofree char *folder = g_path_get_dirname(suite->project);
    g_autoptr(json_t) file = sdk_runner_is_mtp(folder) && !flags->ignores_launch_profile
                                 ? read_profiles(suite->project)
                                 : NULL;
    const json_t *profile = choose_profile(file);
    g_auto(GStrv) environment = g_get_environ();
    if (profile != NULL)
        suite->variables = read_variables(profile, environment);
    const char *more =
        flags->ignores_launch_arguments ? NULL : json_get_string(profile, "commandLineArgs");
    g_autofree char *expanded = saved_text_expand(more != NULL ? more : "", environment);
    g_autofree char *line = g_strconcat(arguments, " ", expanded, NULL);
    suite->arguments = command_line_split(line);
}
