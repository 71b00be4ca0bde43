/* What a unit asks of its lane and of the run. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

typedef enum {
    NETWORK_AUTO,     /* the lane's own, with a way out to what the machine reaches */
    NETWORK_LOOPBACK, /* the lane's own, sealed */
    NETWORK_HOST,     /* the machine's */
} NetworkMode;

enum {
    MAX_SERVICES = 30,
    MAX_RESOURCES = 30,
    /* The run's own resources follow the declared ones: a service's fixed port, for each service,
     * the machine's network, and the displays that -j auto allows. */
    RESOURCE_FIXED_PORT = MAX_RESOURCES,
    RESOURCE_HOST_NETWORK = RESOURCE_FIXED_PORT + MAX_SERVICES,
    RESOURCE_DISPLAYS,
    RESOURCE_COUNT,
};

/* The sets have a bit for each, in the order of lanes.ini. */
typedef struct {
    uint64_t services;
    uint64_t resources;
    NetworkMode network;
    bool is_outside; /* it cannot work in an isolated lane */
    bool singly;     /* a service starts anew for it, so it is a batch by itself */
} Needs;

static inline uint64_t needs_bit(unsigned index)
{
    return UINT64_C(1) << index;
}

/* Whether a [resource] of lanes.ini is among them. */
static inline bool needs_have_resource(Needs needs)
{
    return (needs.resources & (needs_bit(MAX_RESOURCES) - 1)) != 0;
}
