/* How the agent starts a program. */
#pragma once
#include "lane/channel.h"

/* The words of a "spawn" request. */
enum {
    SPAWN_ID = 1,
    SPAWN_FOLDER,
    SPAWN_FLAGS,
    SPAWN_COUNT,
    SPAWN_ARGV,
};

enum {
    CANNOT_START = 127
};

/* The child's pid, or -1 with errno set. */
pid_t spawn_start(const Message *request);
