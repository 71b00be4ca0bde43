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
    const char *run; /* its id */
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
    bool may_exit;    /* with 0, having started a server elsewhere */
    const char *role; /* the key of lanes.ini that gave the command; or NULL */
} Stage;

typedef struct {
    const ServiceConfig *config;
    const Placement *placement;
    GArray *stages;
} StartPlan;

/* It has no stages yet, and borrows both arguments. */
StartPlan start_plan_new(const ServiceConfig *config, const Placement *placement);
void start_plan_clear(StartPlan *plan);

/* Adds a stage that runs in the placement's folder. The result lasts until the next is added. */
Stage *start_plan_add(StartPlan *plan, Readiness readiness, const char *const *argv);

/* Adds the command that the user gave as `role`, to run in the service's working folder. NULL for
 * a NULL command. */
Stage *start_plan_add_user_command(StartPlan *plan, Readiness readiness, const char *role,
                                   char **command);

/* A user's command with its placeholders filled in. */
char **start_plan_expand(const StartPlan *plan, char **argv);

/* The same for any words, which are added to `list`. */
void placement_expand(GStrvBuilder *list, char **words, const ServiceConfig *config,
                      const Placement *placement);

/* And for one text. */
char *placement_expand_text(const char *text, const ServiceConfig *config,
                            const Placement *placement);

/* Its `folder`, or else that of lanes.ini. */
char *placement_work_folder(const ServiceConfig *config, const Placement *placement);

/* `package` is Debian's. */
bool require_program(const char *program, const char *package, GError **error);
