/* Asks a server in a lane whether it is ready, without blocking. */
#pragma once
#include "lane/lane.h"
#include "services/start_plan.h"

typedef struct {
    int fd; /* -1 between questions */
    int family;
    int64_t connected_at;
    char *last_answer; /* "HTTP 503", or NULL */
} Probe;

#define PROBE_INIT ((Probe){.fd = -1})

/* For READY_PORT and READY_MANAGED. Call it until it returns true. */
bool probe_poll(Probe *probe, Lane *lane, const Stage *stage, int port);
void probe_clear(Probe *probe);
