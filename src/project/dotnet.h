/* The installed .NET. */
#pragma once
#include "base/error.h"

typedef struct {
    char *program; /* absolute: the real one, or the wrapper that starts it */
    char *root;    /* the real one's folder: the value for DOTNET_ROOT */
} Dotnet;

/* Looks on PATH, then in DOTNET_ROOT, then in ~/.dotnet. Starts a process only to ask a wrapper
 * where .NET is. Fails with EXIT_SETUP. */
Dotnet *dotnet_find(GError **error);
void dotnet_free(Dotnet *dotnet);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Dotnet, dotnet_free)

/* This machine's processor, as .NET names it: "x64". */
const char *dotnet_architecture(void);
