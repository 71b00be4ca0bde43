/* What the user names to test, and how it is to be built. */
#pragma once
#include "model/test.h"
#include "project/dotnet.h"
#include <glib.h>

#define TRAVERSAL_SUFFIX ".proj"

typedef struct TestTargets TestTargets;

/* What flags other than -p: ask of the build. The arrays hold texts, and may be NULL. */
typedef struct {
    GPtrArray *properties; /* Name=Value, not yet escaped */
    GPtrArray *switches;   /* of MSBuild, as they were typed */
    GPtrArray *adapter_folders;
    bool writes_files; /* one of the switches does, so MSBuild has to run, in the current folder */
    bool ends_servers;
    bool is_interactive;
    bool ignores_launch_profile, ignores_launch_arguments;
} BuildFlags;

/* Lists end in NULL. Any pointer may be NULL. */
typedef struct {
    const char *const *targets; /* empty: the current folder */
    const char *configuration;
    const char *framework;
    const char *const *properties; /* what follows each -p:, such as "A=1;B=2" */
    const char *const *variables;  /* NAME=value from -e, which MSBuild gets too */
    TestTargets *test_targets;     /* takes the projects' own targets; with NULL they do not run */
    BuildFlags flags;
    bool no_build;
    bool no_restore;
    const char *cache_folder; /* exists and is writable, or NULL */
    bool verbose;             /* show the build's output as it comes */
    int cancel_fd;            /* -1, or becomes readable when the user cancels; it is never read */
    void (*on_progress)(const char *line, void *data); /* "Building Shop.sln" */
    /* What the build is doing, about once a second. It `is_news` when a project has been built. */
    void (*on_status)(const char *status, bool is_news, void *data);
    void *data;
} ProjectRequest;
