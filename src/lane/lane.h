/* A lane, as the dispatcher holds it.
 *
 * Two processes stand behind it. The keeper stays outside, makes the namespaces and cleans up.
 * The agent is process 1 inside, and starts what the dispatcher asks for. When the dispatcher goes
 * away, however it does, they end every process in the lane.
 */
#pragma once
#include "base/error.h"
#include "lane/files/changes.h"
#include "lane/spec.h"
#include "model/claim.h"

/* The first argument with which lanes runs itself as a keeper. */
#define LANE_KEEPER_ARGUMENT "__lane"
int lane_keeper_main(void);

typedef struct Lane Lane;

/* Blocks for the few milliseconds that it takes. */
Lane *lane_open(const LaneSpec *spec, GError **error);

/* For a lane that has waited for its first test. What has changed on the machine so far counts as
 * having been there when it opened, and its later processes get these variables too. */
void lane_catch_up(Lane *lane, char **variables);

/* Starts to end the lane, so that many can end at once. */
void lane_close(Lane *lane);

/* Ends it, and offers what tests left in its private folders. Only lane_free may follow. */
void lane_take_changes(Lane *lane, ChangeTaker take, void *data);

/* Waits until its processes are gone and its files are kept. Returns what went wrong, or NULL. */
char *lane_free(Lane *lane);

/* False once its agent has died; every process in it has then been reported as exited. */
bool lane_is_alive(const Lane *lane);

/* The part of the isolation that this machine could not give, or NULL. */
const char *lane_missing_isolation(const Lane *lane);

/* Why the way out of its network could not be had, or NULL. */
const char *lane_sealed_by(const Lane *lane);

/* Counts that rise when a process in a network of its own finds no route, or a closed port. */
typedef struct {
    int64_t no_route, refused;
} ConnectFailures;
ConnectFailures lane_connect_failures(const Lane *lane);

/* Why the calls of its processes cannot be held, so that they make no claims; or NULL. */
const char *lane_unwatched_by(const Lane *lane);

typedef struct {
    /* The call waits until lane_allow. The claim's name lasts only for this call. */
    void (*claimed)(const Claim *claim, void *data);
    /* That process has ended, with all that it started; for 0, every one has. */
    void (*ended)(int process, void *data);
    void *data;
    bool hears_services; /* it also gets their claims to write outside the lane, by no id */
} ClaimListener;

/* Without a listener every claim is allowed. */
void lane_report_claims(Lane *lane, ClaimListener listener);
void lane_allow(Lane *lane, int ticket, Allowance allowance);

/* A non-blocking stream socket on the lane's network, or -1. With a `port`, which is
 * a service's, it has tried to connect to that on the loopback. */
int lane_socket(Lane *lane, int domain, int port);

/* Every process of the lane descends from this child of ours. */
int lane_keeper_pid(const Lane *lane);

/* The agent's pid as the lane's processes see it. */
int lane_parent_pid(const Lane *lane);

/* A folder for the runner's own files, with one path inside and outside the lane. */
const char *lane_exchange_folder(const Lane *lane);

/* Names a folder outside the lane that goes with it, however it ends; or removes that sooner. */
void lane_remove_at_end(const Lane *lane, const char *path);
void lane_remove_now(const Lane *lane, const char *path);

/* For a lane without mounts: gives it a copy of an output folder, unless it has one. What changes
 * there is among the lane's changes, and claims name the real path. */
bool lane_make_copy(Lane *lane, const char *folder, GError **error);

/* The path of that copy, or NULL. */
const char *lane_copy_of(const Lane *lane, const char *folder);

/* The machine's path for one of the lane's. They differ in such a copy, and in a TMPDIR that is no
 * mount. */
char *lane_real_path(const Lane *lane, const char *path);
/* Where what is written in the lane's TMPDIR lies on the machine, unless that is in memory. */
const char *lane_temp_folder(const Lane *lane);

/* A descriptor of the lane's TMPDIR as its processes see it, or -1. */
int lane_open_temp_folder(const Lane *lane);

/* Opens a path as the lane's processes see it. -1 and errno on failure. */
int lane_open_path(const Lane *lane, const char *path, int flags);

/* A non-blocking socket that listens on the lane's loopback. Until the matching lane_connected,
 * the lane picks ports above the usual range, so that the host's connection takes none that a
 * test has hard-coded. */
int lane_listen(Lane *lane, int *out_port, GError **error);
void lane_connected(Lane *lane);

enum {
    SPAWN_OWNS_LANE = 1,     /* as lane_give_to */
    SPAWN_KEEPS_ORPHANS = 2, /* its daemons stay its own, and so outlive the tests' hosts */
    SPAWN_NOT_ROOT = 4,    /* for a program that refuses root; its folder is in the exchange one */
    SPAWN_READS_INPUT = 8, /* it gets our stdin */
    SPAWN_CLAIMS = 16,     /* it runs tests, so it claims what it writes, under its id */
    /* With these two, renames work as for a test, but only servers are claimed, and by no id. */
    SPAWN_SERVICE = 32, /* what it writes is not among the lane's changes */
    SPAWN_ALONE = 64,   /* it shares nothing with other lanes, since there are none */
};

typedef struct {
    const char *const *argv;
    const char *const *variables; /* on top of lanes' own: NAME=value, or NAME to remove it */
    const char *folder;
    int output_fds[2];
    int flags;
} Spawn;

/* `status` is waitpid's, or -1 when the lane itself died. `leftovers` describes the processes that
 * were ended with it. The callback may not free the lane. */
typedef void (*LaneExit)(int status, const char *const *leftovers, void *data);

/* Returns the process's id in this lane, or 0. One that cannot be started exits with 127. */
int lane_spawn(Lane *lane, const Spawn *spawn, LaneExit on_exit, void *data, GError **error);

/* The ids of all that it has started with SPAWN_SERVICE or SPAWN_ALONE, the earliest first. */
GList *lane_service_processes(const Lane *lane);

/* When this process exits, whatever has lost its parent in the lane is ended too. */
void lane_give_to(Lane *lane, int id);

/* As the lane's processes see it; 0 once it has exited. */
int lane_pid_of(Lane *lane, int id);

/* Signals the process and its group. */
void lane_signal(Lane *lane, int id, int signal_number);

/* Ends whatever has lost its parent in the lane. */
void lane_sweep(Lane *lane);

/* Its exit will not be reported. */
void lane_forget(Lane *lane, int id);

/* Whether the process has children, or anything that has lost its parent runs in the lane. */
bool lane_has_strays(Lane *lane, int id);
