/* A test process in a lane, whichever protocol it speaks. */
#pragma once
#include "drivers/host_site.h"
#include "drivers/request.h"
#include "drivers/setup.h"

/* With 0 `threads` it has the catalog's. One that `collects` coverage has exited only once its
 * report is written. */
Host *host_start(const HostSite *site, Catalog *catalog, HostMode mode, int threads, bool collects,
                 GError **error);

/* Kills it if it still runs. */
void host_free(Host *host);

HostState host_state(const Host *host);
bool host_serves(const Host *host, const Catalog *catalog, HostMode mode);

/* Whether its site gave it an `output_copy`. */
bool host_runs_from_copy(const Host *host);

/* Both need an idle host, which is idle again when it has answered. Discovery fills the catalog. */
void host_discover(Host *host, const HostListener *listener, void *data);

/* With `gathers` it may report many tests at once, within its message delay. That is cheaper for
 * quick tests, but a crash loses the latest results. */
void host_run(Host *host, const Request *request, bool gathers, const HostListener *listener,
              void *data);

/* Whether the last request was answered to its end. */
bool host_has_answered(const Host *host);

/* Stops the calls to the request's listener, after making those for all that has arrived. */
void host_detach(Host *host);

/* Whether it may take another request: it has refused none, and has no processes of its own. Those
 * could belong to a static, so they are only ended with it. */
bool host_is_reusable(Host *host);

/* Asks an idle host to exit, and ends it if it does not. */
void host_stop(Host *host);

/* The time that it has to exit begins again. */
void host_put_off_stop(Host *host);

/* To its process and all in its group. */
void host_signal(Host *host, int signal_number);

/* TERM, then KILL. */
void host_terminate(Host *host);

/* For a host that has exited unasked, or with a failure of its own: "exited with code 1". Otherwise
 * NULL. */
char *host_describe_death(const Host *host);

/* When the process that ran its tests exited, on the monotonic clock, or 0. That may be a while
 * before the host has. */
int64_t host_died_at(const Host *host);

/* The start and the end of what it has printed, or NULL. */
char *host_output(const Host *host);

/* How long after an event its message is sure to have arrived. */
int64_t host_message_delay_usec(const Host *host);

/* The id in its lane of the process that it has now, as in Claim; or 0. `host` may be NULL. */
int host_process(const Host *host);

/* The variable by which its processes can be told from a spare host's: "NAME=value". */
const char *host_mark(const Host *host);

/* As its site asked, unless the user has a setting of their own. */
bool host_skips_profiling(const Host *host);
