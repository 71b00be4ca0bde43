/* The files, absent files and listings that a host depends on, from the paths in its log. */
#pragma once

#include "affected/current.h"
#include "model/input_log.h"

typedef struct PathUses PathUses;

/* A file that changes after `started_at`, by the real clock, is no input that a record can vouch
 * for. */
PathUses *path_uses_new(Current *current, int64_t started_at);
void path_uses_free(PathUses *uses);

typedef enum {
    READ_BY_TESTS,
    READ_BY_PLATFORM, /* which lists a folder only to find the code in it */
    READ_AS_CODE,     /* its parts are inputs, and so it need only stay as it is during the run */
} ReadBy;

/* The paths are the machine's. Returns false for one that the host has made itself. */
bool path_uses_add(PathUses *uses, const InputLogEntry *entry, const char *given,
                   const char *resolved, ReadBy by);
/* Adds the inputs so far. */
void path_uses_collect(PathUses *uses, Trace *trace);
