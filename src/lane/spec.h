/* What a lane is made of. */
#pragma once
#include "model/needs.h"

#include <glib.h>

typedef enum {
    MOUNT_VISIBLE, /* stays where it is, although /tmp or /dev/shm is replaced */
    MOUNT_COPY,    /* copy-on-write; what tests write is kept under `name` */
    MOUNT_SHARED,  /* the real folder, even inside a copy */
    MOUNT_HIDDEN,  /* a folder is empty, and anything else is /dev/null */
} MountKind;

typedef struct {
    MountKind kind;
    char *path;
    char *name;
} Mount;

typedef struct {
    bool isolate;
    NetworkMode network; /* with NETWORK_HOST the lane shares /tmp too */
    /* What no test may reach on the machine: ports, and patterns for the names of Unix sockets. */
    const char *const *reserved;
    const char *scratch;     /* lane_open makes it; the lane removes it */
    const char *kept_folder; /* shared; also gets the files that tests wrote into copies */
    const GArray *mounts;    /* of Mount */
    int held_fd;             /* stays open until the lane's last process is gone; or -1 */
} LaneSpec;

/* In the scratch folder: a link to another that the keeper is to remove. */
#define LANE_REMOVAL_LINK "remove-at-end"

GArray *mounts_new(void);

/* Adds a mount unless one of its kind covers the path. A visible path that no lane would hide is
 * left out; of one that is, the whole folder directly below /tmp or /dev/shm stays visible. */
void mounts_add(GArray *mounts, MountKind kind, const char *path, const char *name);

/* Keeps visible each existing path that a NAME=value entry names, such as SSH_AUTH_SOCK's. */
void mounts_add_named_by(GArray *mounts, const char *const *variables);
