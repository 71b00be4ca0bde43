/* What the user names to test, and how it is to be built. */
#pragma once
#include "model/test.h"
#include "project/dotnet.h"

typedef struct TestTargets TestTargets;

/* Lists end in NULL. Any pointer may be NULL. */
typedef struct {
    const char *const *targets; /* empty: the current folder */
    const char *configuration;
    const char *framework;
    const char *const *properties; /* what follows each -p:, such as "A=1;B=2" */
    const char *const *variables;  /* NAME=value from -e, which MSBuild gets too */
    TestTargets *test_targets;     /* takes the projects' own targets; with NULL they do not run */
    bool no_build;
    bool no_restore;
    const char *cache_folder; /* exists and is writable, or NULL */
    bool verbose;             /* show the build's output as it comes */
    int cancel_fd;            /* -1, or becomes readable when the user cancels; it is never read */
    void (*on_progress)(const char *line, void *data); /* "Building Shop.sln" */
    void *data;
} ProjectRequest;
