/* Where in the user's sources a test failed. */
#pragma once
#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct {
    char *file; /* NULL when the stack names none */
    int64_t line;
    bool is_in_checkout; /* and so `file` is relative to that */
} FailurePlace;

/* The innermost frame in a file of the checkout. Without one, it is the innermost whose file is on
 * this machine, or else the outermost, which is the test itself. `stack` may be NULL. */
FailurePlace failure_place(const char *stack, const char *checkout);
void failure_place_clear(FailurePlace *place);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(FailurePlace, failure_place_clear)
