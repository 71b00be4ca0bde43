/* Where a host runs, and how it reports to whoever started it. */
#pragma once
#include "lane/child.h"
#include "model/host_result.h"
#include "project/dotnet.h"

typedef struct Host Host;

typedef enum {
    HOST_STARTING,
    HOST_IDLE,
    HOST_BUSY,
    HOST_STOPPING, /* asked to end, or of no more use and being ended */
    HOST_EXITED,
} HostState;

/* What a request reports. No call may free the host. The first two may be NULL. */
typedef struct {
    void (*started)(const Test *test, const char *display_name, void *data);
    void (*finished)(const HostResult *result, void *data);
    /* A warning, or an error of an adapter or a hook that no result tells. */
    void (*logged)(const char *text, bool is_error, void *data);
} HostListener;

/* Where hosts run. It outlives them. */
typedef struct {
    Lane *lane;
    const Dotnet *dotnet;
    const char *const *variables; /* NAME=value; they win over the runsettings' */
    const char *results_folder;   /* the lane's own */
    /* A host has changed state. It may not be freed in this call. */
    void (*changed)(void *data);
    void (*left_behind)(const char *who, const char *const *processes, void *data);
    void *data;
    /* For the next host that starts. */
    bool skips_profiling;
    const char *output_copy; /* the lane's, from which it is to run; or NULL */
    bool awaits_debugger;

    void (*printed)(const char *line, void *data); /* as it comes; may be NULL */
    bool is_profiled;                              /* for the log of its inputs */
} HostSite;
