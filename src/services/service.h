/* A start plan as it runs in a lane. It advances on the main loop. */
#pragma once
#include "lane/lane.h"
#include "services/preset.h"

typedef struct Service Service;

typedef enum {
    SERVICE_STARTING,
    SERVICE_READY,
    SERVICE_BROKEN, /* it failed to start, or died; part of it may still run */
    SERVICE_STOPPING,
    SERVICE_STOPPED,
} ServiceState;

/* It outlives the service. */
typedef struct {
    Lane *lane;
    const char *const *variables;
    const char *log_folder;
    void (*changed)(void *data); /* may not free the service */
    void *data;
} ServiceSite;

/* Takes the start plan, and empties its placement's folder. `limit_usec` is 0 for none. */
Service *service_start(const ServiceSite *site, StartPlan plan, int64_t limit_usec);

/* Kills what still runs. */
void service_free(Service *service);

ServiceState service_state(const Service *service);

/* Ends its programs, the last first, each by its signal and after `timeout_ms` by KILL. */
void service_stop(Service *service, unsigned timeout_ms);

/* Why it is or was broken: "exited with code 1 before it was ready". NULL when it has not been. One
 * fault gives one text, in whichever lane. */
const char *service_problem(const Service *service);

/* A sentence on what to do about that. */
const char *service_advice(const Service *service);

/* Whether a step of its start, such as `create`, still runs. */
bool service_is_in_step(const Service *service);

/* The start and the end of what the program at fault printed, or NULL. */
char *service_output(const Service *service);

/* How long it took to get ready. */
int64_t service_start_usec(const Service *service);
