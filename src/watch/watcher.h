/* `lanes watch` itself: turns saves, keys and signals into rounds, one process at a time. */
#pragma once
#include "watch/link.h"

typedef struct {
    char **arguments;    /* for each round */
    char **option_files; /* which a round reads as it starts, beside any lanes.ini */
    RoundKind first;
    Tree *tree;
} WatchRequest;

/* Returns the last round's exit code, or EXIT_CANCELLED if that was not over. */
int watcher_run(const WatchRequest *request, GError **error);
