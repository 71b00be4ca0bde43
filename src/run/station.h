/* One lane of a run, with the host that it uses and one that is started ahead of need.
 *
 * The host in use must have exited before the next takes a request: it may hold the lane's ports.
 */
#pragma once
#include "drivers/host.h"
#include "run/steps.h"
#include "run/subject.h"
#include "services/screenshot.h"
#include "services/service.h"

typedef struct Lease Lease;
typedef struct Discovery Discovery;

typedef struct {
    Host *host; /* NULL for none */
    Subject *subject;
    int threads; /* as its station had when it started */
    int64_t started_at;
    int64_t start_usec;              /* how long it took to get ready; 0 until then */
    bool used;                       /* it has been given a request */
    int requests;                    /* for tests */
    int64_t first_bytes, last_bytes; /* of its lane, after its first batch and its last */
    int rises;                       /* of those, in a row */
    bool is_restored;                /* its coverage tool has put the assemblies back */
    bool death_known;                /* whoever made its last request has dealt with its end */
} Berth;

/* A service's place in a lane. */
typedef struct {
    const ServiceConfig *config;
    Placement placement;
    int claim_fd;     /* keeps its port ours; or -1 */
    Service *service; /* NULL while it does not run */
    bool was_ready;
    bool is_spent; /* it has to stop before the lane's next request */
} Fitting;

struct Station {
    Run *run;
    int number;          /* from 1; 0 for the workshop */
    char *folder;        /* lane-N in the results */
    NetworkMode network; /* that it is to have */

    /* Its lane, and what lasts as long as that. */
    Lane *lane; /* NULL until it is first needed */
    NetworkMode lane_network;
    HostSite site;
    ServiceSite service_site;
    char **variables;
    GArray *fittings; /* of Fitting, in the order of lanes.ini */
    Steps *steps;
    bool is_soiled; /* a coverage tool may have left its assemblies rewritten */
    ConnectFailures rebuffs;
    Usage usage; /* when it was last sampled */

    Berth current, spare;
    bool has_worked;
    bool is_yielding;    /* its host and services are being ended, to free their memory */
    int hosts, requests; /* that have had tests so far */
    int threads;         /* of its hosts; 0 for their suite's */
    bool keeps_host;     /* whatever the suite's policy is */
    bool is_outside;     /* its lane has no isolation and no service */
    /* What it works on: one of these, or neither. */
    Discovery *discovery;
    Lease *lease;
    /* Of its latest lease. */
    Subject *subject;
    Needs needs;
    const char *unit_name;
    int64_t position; /* of the last Unit that it has sent to a host */
    Screen screen;    /* since its last result */
    int64_t screen_seen_at;
    bool holds_screen; /* as it was when a host was found to hang */
};

static inline Fitting *station_fitting(const Station *station, size_t index)
{
    return &g_array_index(station->fittings, Fitting, index);
}

/* For a new lane: fills in the sites. */
void station_move_in(Station *station);

/* Kills both hosts. */
void station_drop_hosts(Station *station);

/* Asks a host that has taken a request to exit. Returns whether it is gone. */
bool station_dismiss_host(Station *station);

/* An idle host for the suite. While there is none yet, returns NULL and is to be called again.
 * Sets `error` when one could not be started. */
Host *station_acquire(Station *station, Subject *subject, HostMode mode, GError **error);

/* After a request: keeps the host for the next one where that is safe, or asks it to exit. */
void station_release(Station *station);

/* Starts the spare, unless there is one for that suite already. */
void station_prepare(Station *station, Subject *subject, HostMode mode);

/* Clears away a host that has exited, and reports it if that was a crash. */
void station_tidy(Station *station);

/* Gives up both hosts: politely, or with `at_once` by a signal. */
void station_retire(Station *station, bool at_once);

/* The suite for which it has a host ready or starting; NULL before its first request. */
const Suite *station_warm_suite(const Station *station);
