/* The log of what a process in a lane, and all that it starts, has used. The lane's keeper and the
 * profiler in each .NET process append to one file, an entry with each write, so it has one order.
 * A writer that fails empties the file, which then lacks its LOG_BEGUN. */
#pragma once

#include <stdint.h>

/* In a lane's exchange folder. It holds a log for each process id, as a Claim has them. */
#define INPUT_LOG_FOLDER "inputs"
/* Gives the profiler that folder. */
#define INPUT_LOG_VARIABLE "LANES_INPUT_LOGS"
/* A process id is kept in the limit on file locks, on top of this. Every child inherits that limit,
 * and Linux does not apply it. */
#define FIRST_MARK (1 << 30)
#define INPUT_LOG_MAX_BYTES (256 << 20)

typedef enum {
    /* From the keeper. */
    LOG_BEGUN = 1,
    LOG_PATH,     /* two texts: the path as it was given, and without links */
    LOG_DIALED,   /* a text: an address outside, at which nothing need answer */
    LOG_SERVER,   /* a text: a server outside */
    LOG_UNMARKED, /* a process in the lane has lost its id, so nothing shows whose it is */
                  /* From the profiler. */
    LOG_PROFILED,
    LOG_MODULE, /* its path, in UTF-16 */
    LOG_METHOD, /* is compiled, or inlined into one that is */
    LOG_TYPE,
} InputLogKind;

/* What a call does to a path, besides finding out what is there. */
enum {
    USE_READS = 1,
    USE_WRITES = 2,
    USE_CREATES = 4,  /* if nothing is there */
    USE_REPLACES = 8, /* all of its contents */
    USE_REMOVES = 16,
    USE_MOVES = 32, /* with all below it */
    /* These two describe the path. */
    PATH_IS_LINK = 64,
    PATH_IS_PRIVATE = 128,
};

/* The `token` of an entry that empties a file which was opened just before, and not read since. */
#define PATH_WAS_NOT_READ 1
/* That of one which makes something new for its owner alone, as mkstemp and mkdtemp do. */
#define PATH_IS_OWNER_ONLY 2

typedef struct {
    uint32_t length; /* with what follows it */
    uint8_t kind, uses;
    uint16_t mode; /* of what the path led to before the call; 0 for nothing */
    int32_t
        pid; /* as the process itself knows it; for a path, only that of an assembly or a folder */
    uint32_t token;
    union {
        uint64_t module;
        int64_t size;
    };
    int64_t modified_usec;
} InputLogEntry;
