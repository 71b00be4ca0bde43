/* What a child of the agent does before it becomes the program that was asked for. */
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

G_NORETURN void spawn_become(Message *request);
