#include "project/dotnet.h"

#include "base/files.h"
#include "base/process.h"
#include "base/text.h"
#include <sys/utsname.h>

static char *program_in(const char *folder, const char *name)
{
    if (text_is_empty(folder))
        return NULL;
    g_autofree char *path = g_build_filename(folder, name, NULL);
    return g_find_program_in_path(path);
}

/* For a script or a shim that starts the real one. It stays the program, since it may set variables
 * that .NET needs, and by its own name, since a shim is a link that goes by that. */
static bool look_behind(Dotnet *dotnet, const char *wrapper, GError **error)
{
    g_autoptr(GString) output = g_string_new(NULL);
    ProcessRequest request = {(const char *const[]){wrapper, "--list-runtimes", NULL},
                              .cancel_fd = -1};
    int code;
    if (!process_run(&request, output, &code, error))
        return false;
    g_autoptr(GRegex) line = g_regex_new("\\[(/.*)/shared/Microsoft\\.NETCore\\.App\\]$",
                                         G_REGEX_RAW | G_REGEX_MULTILINE, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_regex_match(line, output->str, 0, &match))
        return fail(error, EXIT_SETUP,
                    "`%s --list-runtimes` names no .NET runtime. Install the .NET SDK, or put its "
                    "folder first on PATH%s%s",
                    wrapper, text_is_blank(output->str) ? "" : ":\n", g_strchomp(output->str));
    g_autofree char *root = g_match_info_fetch(match, 1);
    g_autofree char *launcher = dotnet->program;
    g_free(dotnet->root);
    dotnet->root = path_resolve(root);
    /* snap makes namespaces of its own, which it cannot do inside a lane. */
    dotnet->program = g_str_has_suffix(launcher, "/snap")
                          ? g_build_filename(dotnet->root, "dotnet", NULL)
                          : g_canonicalize_filename(wrapper, NULL);
    return true;
}

Dotnet *dotnet_find(GError **error)
{
    g_autofree char *program = g_find_program_in_path("dotnet");
    if (program == NULL)
        program = program_in(g_getenv("DOTNET_ROOT"), "dotnet");
    if (program == NULL)
        program = program_in(g_getenv("HOME"), ".dotnet/dotnet");
    if (program == NULL)
        return fail_null(
            error, EXIT_SETUP,
            "dotnet is not on PATH, in DOTNET_ROOT or in ~/.dotnet. Install the .NET SDK, "
            "version 8 or later: https://dot.net/download");
    g_autoptr(Dotnet) dotnet = g_new0(Dotnet, 1);
    dotnet->program = path_resolve(program);
    dotnet->root = g_path_get_dirname(dotnet->program);
    g_autofree char *resolver = g_build_filename(dotnet->root, "host", "fxr", NULL);
    if (!g_file_test(resolver, G_FILE_TEST_IS_DIR) && !look_behind(dotnet, program, error))
        return NULL;
    return g_steal_pointer(&dotnet);
}

void dotnet_free(Dotnet *dotnet)
{
    if (dotnet == NULL)
        return;
    g_free(dotnet->program);
    g_free(dotnet->root);
    g_free(dotnet);
}

const char *dotnet_architecture(void)
{
    static struct utsname system;
    uname(&system);
    return g_str_equal(system.machine, "x86_64")    ? "x64"
           : g_str_equal(system.machine, "aarch64") ? "arm64"
                                                    : system.machine;
}
