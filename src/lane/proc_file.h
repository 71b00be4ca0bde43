/* The kernel's small files, under /proc and /sys. */
#pragma once
#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* NULL when it cannot be read. */
char *proc_file_read(const char *path_format, ...) G_GNUC_PRINTF(1, 2);

/* In one write, as the kernel wants. Sets errno on failure. */
bool proc_file_write(const char *path, const char *text);

/* From a file such as net/snmp, where a line of names comes before each line of values; or 0. */
int64_t proc_table_value(const char *table, const char *name);

/* Every pid_t in sight. */
GArray *proc_pids(void);

typedef struct {
    pid_t parent;
    bool has_ended;
    int64_t cpu_usec; /* with that of the children that it has waited for */
    int64_t resident_bytes;
} ProcStatus;

bool proc_status(pid_t pid, ProcStatus *out);

/* These give 0 for a process that has gone. */
pid_t proc_parent(pid_t pid);
long proc_status_number(pid_t pid, const char *name); /* the first on that line of `status` */
pid_t proc_process_of(pid_t thread);
pid_t proc_own_pid(pid_t thread); /* the id that its process knows itself by */

/* The caller owns these lists, which are empty for a process that has gone. */
char **proc_arguments(pid_t pid);
char **proc_environment(pid_t pid);
