/* A station's services: started when a batch needs them, and stopped when they are spent. */
#pragma once
#include "run/station.h"

typedef enum {
    PROVISION_PENDING,
    PROVISION_READY,
    PROVISION_FAILED, /* this time */
    PROVISION_ENDED,  /* for the rest of the run */
} Provision;

/* What went wrong with a service. */
typedef struct {
    char *message;
    char *log; /* may be NULL */
    unsigned index;
} Fault;

void fault_clear(Fault *fault);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Fault, fault_clear)

/* Between requests: brings the lane to what `needs` asks for. The last two results set `fault`. */
Provision provision_advance(Station *station, const Needs *needs, Fault *fault);

/* True once for each service that has died after it was ready. It is started again when needed. */
bool provision_take_death(Station *station, Fault *fault);

/* After a batch: stops the services that were for it alone. Returns whether they are gone. */
bool provision_release(Station *station, const Needs *needs);

/* Stops them all, and returns whether they are gone. */
bool provision_close(Station *station, bool at_once);
