#include "project/dotnet.h"

#include "base/files.h"
#include "base/text.h"

static char *program_in(const char *folder, const char *name)
{
    if (text_is_empty(folder))
        return NULL;
    g_autofree char *path = g_build_filename(folder, name, NULL);
    return g_find_program_in_path(path);
}

Dotnet *dotnet_find(GError **error)
{
    g_autofree char *program = g_find_program_in_path("dotnet");
    if (program == NULL)
        program = program_in(g_getenv("DOTNET_ROOT"), "dotnet");
    if (program == NULL)
        program = program_in(g_getenv("HOME"), ".dotnet/dotnet");
    if (program == NULL) {
        fail(error, EXIT_SETUP,
             "dotnet is not on PATH, in DOTNET_ROOT or in ~/.dotnet. Install the .NET SDK, "
             "version 8 or later: https://dot.net/download");
        return NULL;
    }
    Dotnet *dotnet = g_new0(Dotnet, 1);
    dotnet->program = path_resolve(program);
    dotnet->root = g_path_get_dirname(dotnet->program);
    return dotnet;
}

void dotnet_free(Dotnet *dotnet)
{
    if (dotnet == NULL)
        return;
    g_free(dotnet->program);
    g_free(dotnet->root);
    g_free(dotnet);
}
