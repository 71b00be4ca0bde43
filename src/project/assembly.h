/* What a built assembly is, from its bytes and the files beside it. Starts no process. */
#pragma once
#include "base/error.h"
#include "model/test.h"

typedef struct {
    bool prefers_mtp;             /* where both protocols would work */
    char *const *adapter_folders; /* besides its own; may be NULL */
} AssemblyHints;

/* A suite for the dll at the absolute `path`, with no project or settings. Fails with EXIT_USAGE
 * when it has nothing to do with tests, and with EXIT_SETUP when it lacks what runs them. */
Suite *assembly_inspect(const char *path, AssemblyHints hints, GError **error);

/* The major version of its Microsoft.Testing.Platform, or 0. */
int assembly_platform_version(const char *path);

/* The version of a package in the assembly's deps.json, or NULL. */
char *assembly_package_version(const char *path, const char *package);

/* Whether it was built to be run as tests, even if assembly_inspect would find a part missing. */
bool assembly_is_test(const char *path);

/* "X.deps.json" for "X.dll" and ".deps.json". The caller owns it. */
char *assembly_file_beside(const char *path, const char *suffix);
