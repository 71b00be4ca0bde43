/* What a lane is made of. */
#pragma once
#include "model/needs.h"

#include <glib.h>

/* The deepest mount above a path decides what it is. At one path, the later kind here does. */
typedef enum {
    MOUNT_TEMP,    /* copy-on-write: /tmp, /dev/shm or TMPDIR */
    MOUNT_ABSENT,  /* directly in one of those: the lane starts without the machine's */
    MOUNT_VISIBLE, /* directly in one of those: the real file or folder */
    MOUNT_PRIVATE, /* copy-on-write, for the sake of a [private] path in it */
    MOUNT_OUTPUT,  /* copy-on-write; what tests write is also kept under `name` */
    MOUNT_SHARED,  /* the real folder, even inside a copy */
    MOUNT_HIDDEN,  /* a folder is empty, and anything else is /dev/null */
} MountKind;

typedef struct {
    MountKind kind;
    char *path;
    char *name;
} Mount;

typedef enum {
    LANE_PLAIN,        /* it has only its own process group and TMPDIR */
    LANE_MAPPED_PORTS, /* its TCP ports are private too, and its calls are held */
    LANE_NAMESPACES,
} LaneKind;

typedef struct {
    LaneKind kind;
    NetworkMode network; /* with NETWORK_HOST the lane shares /tmp too */
    /* What no test may reach on the machine: ports, and patterns for the names of Unix sockets.
     * With "5432>21007" too, TCP for the first port goes to the second, which is the lane's own. */
    const char *const *reserved;
    const char *scratch;     /* lane_open makes it; the lane removes it */
    const char *kept_folder; /* shared; also gets the files that tests wrote into output folders */
    const GArray *mounts;    /* of Mount */
    int held_fd;             /* stays open until the lane's last process is gone; or -1 */
    /* Where the lane's TMPDIR is no copy of the real one, it has links to what that holds. */
    bool links_temp_files;
    bool logs_inputs; /* as model/input_log.h describes */
} LaneSpec;

/* The machine's TMPDIR, with no links. */
const char *machine_temp_folder(void);

/* Whether the lane's /tmp and TMPDIR are copies of the machine's. */
static inline bool spec_copies_temp(const LaneSpec *spec)
{
    return spec->kind == LANE_NAMESPACES && spec->network != NETWORK_HOST;
}

static inline bool mount_is_copy(const Mount *mount)
{
    return mount->kind == MOUNT_TEMP || mount->kind == MOUNT_PRIVATE || mount->kind == MOUNT_OUTPUT;
}

GArray *mounts_new(void);
void mounts_append(GArray *mounts, MountKind kind, const char *path, const char *name);

/* Those of /tmp, /dev/shm and TMPDIR, which every lane has. */
GArray *mounts_of_temp_folders(void);

/* Adds a mount unless one of its kind covers the path. A visible path outside the temporary folders
 * is left out; of one inside, the whole folder directly below stays visible. */
void mounts_add(GArray *mounts, MountKind kind, const char *path, const char *name);

/* Keeps visible each existing path that a NAME=value entry names, such as SSH_AUTH_SOCK's. One that
 * only tests have written stays private, as it was in the run that made it. */
void mounts_add_named_by(GArray *mounts, const char *const *variables);

/* The one that decides what the path is, or NULL. */
const Mount *mounts_find(const GArray *mounts, const char *path);

/* All that one lane gets, in the order in which they are made. Its scratch folder, and those of the
 * other lanes, are hidden but for `exchange`. */
GArray *mounts_of_lane(const LaneSpec *spec, const char *exchange);
