/* The SDK's data collector process, with coverlet in it. It rewrites the assemblies before a VSTest
 * host starts; once that has gone, it puts them back and writes a report. */
#pragma once
#include "drivers/host.h"

typedef struct Collector Collector;

typedef enum {
    COLLECTOR_BUSY,
    COLLECTOR_READY, /* the host may start */
    COLLECTOR_REPORTED,
    COLLECTOR_FAILED,
} CollectorState;

/* Its reports go to a folder below `folder`. `changed` may not free it. */
Collector *collector_start(const HostSite *site, const Catalog *catalog, const char *folder,
                           void (*changed)(void *data), void *data, GError **error);

/* Kills it if it still runs. */
void collector_free(Collector *collector);

CollectorState collector_state(const Collector *collector);

/* For one that is ready. */
void collector_report(Collector *collector);

/* Its warnings, and why it has failed; may be "". */
const char *collector_complaints(const Collector *collector);

/* Adds to a host's settings what makes it write its hits down as the request ends. It does that
 * only once. */
void collector_add_flush(const CoveragePlan *plan, XmlNode *settings);
