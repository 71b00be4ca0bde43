/* Lines for the user while targets are resolved. */
#pragma once
#include "project/request.h"

void progress_say(const ProjectRequest *request, const char *format, ...) G_GNUC_PRINTF(2, 3);
