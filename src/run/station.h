/* One lane of a run, with the host that it uses and one that is started ahead of need.
 *
 * The host in use must have exited before the next takes a request: it may hold the lane's ports.
 */
#pragma once
#include "drivers/host.h"
#include "run/subject.h"

typedef struct Lease Lease;
typedef struct Discovery Discovery;

typedef struct {
    Host *host; /* NULL for none */
    Subject *subject;
    int64_t started_at;
    int64_t start_usec; /* how long it took to get ready; 0 until then */
    bool used;          /* it has been given a request */
    bool ran_tests;
    bool death_known; /* whoever made its last request has dealt with its end */
} Berth;

typedef struct {
    Run *run;
    int number; /* from 1 */
    Lane *lane; /* NULL until it is first needed */
    HostSite site;
    char *folder; /* lane-N in the results */
    char **variables;
    Berth current, spare;
    bool has_worked;
    /* What it works on: one of these, or neither. */
    Discovery *discovery;
    Lease *lease;
} Station;

/* Makes run->stations and opens the first lane, which settles run->isolated. */
bool stations_open(Run *run, GError **error);

/* Ends every lane and keeps its files. */
void stations_close(Run *run);

/* Just after stations_open: whether what a test writes in its output folder stays in its lane. */
bool stations_are_private(const Run *run);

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
