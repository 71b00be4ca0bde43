/* The installed .NET. */
#pragma once
#include "base/error.h"

typedef struct {
    char *program; /* absolute, with links resolved */
    char *root;    /* its folder: the value for DOTNET_ROOT */
} Dotnet;

/* Looks on PATH, then in DOTNET_ROOT, then in ~/.dotnet. Starts no process. Fails with EXIT_SETUP.
 */
Dotnet *dotnet_find(GError **error);
void dotnet_free(Dotnet *dotnet);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Dotnet, dotnet_free)
