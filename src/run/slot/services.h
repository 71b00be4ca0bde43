/* A slot's services. Each starts when a batch needs it, and stops when it may not be used again.
 * A `prepare` command runs once a run, in lane 0, and the other lanes copy what it leaves. */
#pragma once
#include "run/slot/slot.h"

typedef enum {
    SERVICES_PENDING,
    SERVICES_READY,
    SERVICES_FAILED, /* this time */
    SERVICES_ENDED,  /* for the rest of the run */
} ServicesState;

/* What went wrong with a service. */
typedef struct {
    char *message;
    char *log;   /* may be NULL */
    char *title; /* for a SuiteError */
    unsigned index;
} ServiceFault;

void service_fault_clear(ServiceFault *fault);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ServiceFault, service_fault_clear)

static inline SuiteError service_fault_error(const ServiceFault *fault)
{
    return (SuiteError){fault->title, fault->message, .output = fault->log};
}

/* Does what can be done now, and returns whether that service needs no more preparing. */
bool services_prepare(SlotPool *pool, unsigned index);

/* Between requests: brings the lane to what its work needs. The last two results set `fault`. */
ServicesState services_advance(Slot *slot, ServiceFault *fault);

/* The lane's services now serve a request. Those that are for one test start anew for the next. */
void services_note_request(Slot *slot);

/* True once for each service that has died after it was ready. It is started again when needed. */
bool services_take_death(Slot *slot, ServiceFault *fault);

/* After a batch: stops the services that were for it alone. Returns whether they are gone. */
bool services_release(Slot *slot);

/* Stops them all, and returns whether they are gone. */
bool services_close(Slot *slot, bool at_once);

/* Why some service will not be tried again in this run, or NULL. */
const char *services_ended_by(const SlotPool *pool);
