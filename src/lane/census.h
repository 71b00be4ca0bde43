/* What the processes below this one use, lane by lane. */
#pragma once
#include <stdint.h>
#include <sys/types.h>

typedef struct {
    int64_t cpu_usec; /* so far, with that of the processes that have been waited for */
    int64_t resident_bytes;
} Usage;

typedef struct Census Census;

Census *census_new(void);
void census_free(Census *census);

/* Reads /proc. Each process of another program is read only once. */
void census_take(Census *census);

/* Of a child of ours and all below it, when the census was last taken. */
Usage census_usage(const Census *census, pid_t child);
