/* The places in source files that a .NET stack trace names. */
#pragma once
#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct {
    char *path; /* absolute, as the compiler saw it */
    int64_t line;
} StackFrame;

/* Of StackFrame, the innermost first. `stack` may be NULL. */
GArray *stack_frames(const char *stack);
