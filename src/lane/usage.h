/* What the processes below this one use, lane by lane. */
#pragma once
#include <stdint.h>
#include <sys/types.h>

typedef struct {
    int64_t cpu_usec; /* so far, with that of the processes that have been waited for */
    int64_t resident_bytes;
} Usage;

typedef struct UsageTable UsageTable;

UsageTable *usage_table_new(void);
void usage_table_free(UsageTable *table);

/* Reads /proc. Each process of another program is read only once. */
void usage_table_read(UsageTable *table);

/* Of a child of ours and all below it, when the table was last taken. */
Usage usage_table_get(const UsageTable *table, pid_t child);
