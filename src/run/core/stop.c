#include "run/core/stop.h"

void stop_raise(StopState *stop, Stop cause, const char *format, ...)
{
    if (cause <= stop->cause)
        return;
    va_list arguments;
    va_start(arguments, format);
    g_free(stop->reason);
    stop->reason = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    stop->cause = cause;
}

void stop_fail(StopState *stop, const GError *error)
{
    if (stop->cause < STOP_ERROR)
        stop->error_code = error_exit_code(error);
    stop_raise(stop, STOP_ERROR, "%s", error->message);
}

bool stop_as_error(const StopState *stop, GError **error)
{
    return fail(error,
                stop->cause == STOP_ERROR       ? stop->error_code
                : stop->cause == STOP_CANCELLED ? EXIT_CANCELLED
                                                : EXIT_INCOMPLETE,
                "%s", stop->reason);
}
