/* The SDK's data collector process, with coverlet or Microsoft's collector in it. coverlet rewrites
 * the assemblies before a VSTest host starts; once that has gone, it puts them back and writes a
 * report. For a suite that coverlet.msbuild alone has rewritten there is no such process, and only
 * the tether. */
#pragma once
#include "drivers/catalog.h"
#include "drivers/host_site.h"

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

/* For one that is ready. Microsoft's collector has its host load a profiler. */
void collector_add_variables(const Collector *collector, char ***variables);
void collector_report(Collector *collector);

/* Its warnings, and why it has failed; may be "". */
const char *collector_warnings(const Collector *collector);

/* A host writes its hits down as it exits. A signal would skip that, and a thread that a test has
 * left can keep it from exiting. But it does exit in order once the process that it takes for its
 * parent has gone. So it is given one that does nothing else: a tether. */
int collector_tether_pid(const Collector *collector);

/* False when it has been cut already. */
bool collector_cut_tether(Collector *collector);
