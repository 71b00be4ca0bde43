/* Errors, and the exit codes that they become. */
#pragma once
#include <glib.h>
#include <stdbool.h>

/* The code of a LANES_ERROR is the exit code that it causes. */
typedef enum {
    EXIT_PASSED = 0,
    EXIT_FAULT = 1,
    EXIT_FAILED = 2,
    EXIT_CANCELLED = 3,
    EXIT_SETUP = 4,
    EXIT_USAGE = 5,
    EXIT_NO_TESTS = 8,
    EXIT_INCOMPLETE = 9,
    EXIT_VOID = 20,
    EXIT_STILL_RUNNING = 21, /* `lanes wait` has given up */
} ExitCode;

#define LANES_ERROR (lanes_error_quark())
GQuark lanes_error_quark(void);

/* Sets `error` and returns false, so that a caller can `return fail(...)`. */
bool fail(GError **error, ExitCode code, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* The same, followed by ": " and the text of errno. Leaves errno as it was. */
bool fail_errno(GError **error, ExitCode code, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* The same two for a function that returns a pointer. They give NULL. */
#define fail_null(...) (fail(__VA_ARGS__), NULL)
#define fail_errno_null(...) (fail_errno(__VA_ARGS__), NULL)

/* Puts text before an error that is set, and returns false. */
#define fail_prefix(...) (g_prefix_error(__VA_ARGS__), false)

/* An error from another domain counts as a failed set-up. */
ExitCode error_exit_code(const GError *error);
