/* The programs that make up a service in one lane, in the order in which they start. */
#pragma once
#include "config/service.h"
#include "lane/spec.h"

/* What a lane gives one of its services. */
typedef struct {
    int lane;
    bool own_network;
    int port; /* for a display, its number */
    char *folder;
} Placement;

typedef enum {
    READY_EXITED, /* with 0: the stage is a step, and serves nothing */
    READY_AT_ONCE,
    READY_PRINTED, /* a line that the pattern `text` matches */
    READY_PORT,    /* it accepts a connection; with `text`, it answers for that HTTP path */
    READY_COMMAND, /* `probe` exits with 0 */
    READY_MANAGED, /* the display has a window manager */
} Readiness;

typedef struct {
    char **argv;
    char *folder;
    Readiness readiness;
    const char *text;
    char **probe;
    int stop_signal; /* 0 for TERM */
    bool refuses_root;
} Stage;

typedef struct {
    const ServiceConfig *config;
    const Placement *placement;
    GArray *stages;
} StartPlan;

/* `original` is the folder that preparing left, or NULL. Both borrow their arguments. */
StartPlan preset_plan_start(const ServiceConfig *config, const Placement *placement,
                            const char *original);
/* The placement's folder holds the result once these stages have been started and stopped. */
StartPlan preset_plan_prepare(const ServiceConfig *config, const Placement *placement);
void start_plan_clear(StartPlan *plan);

bool preset_needs_preparing(const ServiceConfig *config);

/* Fails with EXIT_SETUP, naming the package, when a program of a preset is not installed. */
bool preset_check_programs(const ServiceConfig *config, GError **error);

/* The same for a preset with its defaults. */
bool preset_check_defaults(Preset preset, GError **error);

/* Adds the variables to remove, which go before those of any service. */
void preset_add_removals(const ServiceConfig *config, GStrvBuilder *variables);
void preset_add_variables(const ServiceConfig *config, const Placement *placement,
                          GStrvBuilder *variables);

/* Adds what keeps tests from the machine's own copy of the service; see LaneSpec. */
void preset_add_guards(const ServiceConfig *config, GStrvBuilder *reserved, GArray *mounts);
