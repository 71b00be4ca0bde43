#include "base/error.h"

#include <errno.h>

G_DEFINE_QUARK(lanes_error, lanes_error)

bool fail(GError **error, ExitCode code, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_propagate_error(error, g_error_new_valist(LANES_ERROR, code, format, arguments));
    va_end(arguments);
    return false;
}

bool fail_errno(GError **error, ExitCode code, const char *format, ...)
{
    int cause = errno;
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *what = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    fail(error, code, "%s: %s", what, g_strerror(cause));
    errno = cause;
    return false;
}

ExitCode error_exit_code(const GError *error)
{
    return error->domain == LANES_ERROR ? (ExitCode)error->code : EXIT_SETUP;
}
