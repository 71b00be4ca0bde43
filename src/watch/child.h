/* The process of one round, as the watcher holds it. It is a fresh run of this binary with the same
 * words, so it reads lanes.ini again, and leaves nothing behind in the watcher. */
#pragma once
#include "base/error.h"

#include <sys/types.h>

typedef struct {
    pid_t pid; /* 0 for none */
    int fd;    /* for watch/link.h; it does not block, and is -1 after its end */
} RoundChild;

/* `arguments` follow `lanes watch`. */
bool round_child_start(RoundChild *child, char **arguments, GError **error);

void round_child_signal(const RoundChild *child, int number);

/* True once, when it has exited. Its messages can still be read. */
bool round_child_reap(RoundChild *child, int *out_status);
