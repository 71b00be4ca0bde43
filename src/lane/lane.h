/* A lane, as the dispatcher holds it.
 *
 * Two processes stand behind it. The keeper stays outside, makes the namespaces and cleans up.
 * The agent is process 1 inside, and starts what the dispatcher asks for. When the dispatcher goes
 * away, however it does, they end every process in the lane.
 */
#pragma once
#include "base/error.h"
#include "lane/spec.h"

/* The first argument with which lanes runs itself as a keeper. */
#define LANE_KEEPER_ARGUMENT "__lane"
int lane_keeper_main(void);

typedef struct Lane Lane;

/* Blocks for the few milliseconds that it takes. */
Lane *lane_open(const LaneSpec *spec, GError **error);

/* Starts to end the lane, so that many can end at once. */
void lane_close(Lane *lane);

/* Waits until its processes are gone and its files are kept. Returns what went wrong, or NULL. */
char *lane_free(Lane *lane);

/* False once its agent has died; every process in it has then been reported as exited. */
bool lane_is_alive(const Lane *lane);

/* The part of the isolation that this machine could not give, or NULL. */
const char *lane_shortfall(const Lane *lane);

/* The agent's pid as the lane's processes see it. */
int lane_parent_pid(const Lane *lane);

/* A folder for the runner's own files, with one path inside and outside the lane. */
const char *lane_exchange_folder(const Lane *lane);

/* The lane's TMPDIR, by its path outside the lane. */
const char *lane_temp_folder(const Lane *lane);

/* Opens a path as the lane's processes see it. -1 and errno on failure. */
int lane_open_path(const Lane *lane, const char *path, int flags);

/* A non-blocking socket that listens on the lane's loopback. Until the matching lane_connected,
 * the lane picks ports above the usual range, so that the host's connection takes none that a
 * test has hard-coded. */
int lane_listen(Lane *lane, int *out_port, GError **error);
void lane_connected(Lane *lane);

typedef struct {
    const char *const *argv;
    const char *const *variables; /* NAME=value, on top of lanes' own environment */
    const char *folder;
    int output_fds[2];
    bool owns_lane; /* as lane_give_to */
} Spawn;

/* `status` is waitpid's, or -1 when the lane itself died. `leftovers` describes the processes that
 * were ended with it. The callback may not free the lane. */
typedef void (*LaneExit)(int status, const char *const *leftovers, void *data);

/* Returns the process's id in this lane, or 0. One that cannot be started exits with 127. */
int lane_spawn(Lane *lane, const Spawn *spawn, LaneExit on_exit, void *data, GError **error);

/* When this process exits, whatever has lost its parent in the lane is ended too. */
void lane_give_to(Lane *lane, int id);

/* Signals the process and its group. */
void lane_signal(Lane *lane, int id, int signal_number);

/* Its exit will not be reported. */
void lane_forget(Lane *lane, int id);

/* Whether the process has children, or anything that has lost its parent runs in the lane. */
bool lane_has_strays(Lane *lane, int id);
