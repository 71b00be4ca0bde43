/* A job's place among the parallel jobs of a CI run, from flags and CI's variables. */
#pragma once
#include <glib.h>
#include <stdbool.h>

enum {
    MAX_SHARDS = 4096
};

typedef struct {
    int index, count; /* from 1; both 0 for no shard */
} Shard;

/* "2/4", or "auto" to look in `variables`. Fails with EXIT_USAGE. */
bool shard_parse(const char *text, char **variables, Shard *out, GError **error);

/* "github:123": the same in every job and attempt of one CI run. NULL outside CI. */
char *ci_run_key(char **variables);

/* The same for the parallel copies of one job in one attempt, and different for any other. */
char *ci_attempt_key(char **variables);
