#include "project/progress.h"

void progress_say(const ProjectRequest *request, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *line = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    if (request->on_progress != NULL)
        request->on_progress(line, request->data);
}
