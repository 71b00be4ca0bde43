/* The kernel's small files, under /proc and /sys. */
#pragma once
#include <stdbool.h>

/* NULL when it cannot be read. */
char *proc_file_read(const char *path);

/* In one write, as the kernel wants. Sets errno on failure. */
bool proc_file_write(const char *path, const char *text);
