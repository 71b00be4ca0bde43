/* The file of --diag, which gathers what VSTest's hosts trace. */
#pragma once
#include "base/error.h"

/* Makes it, or empties it. */
bool diag_log_begin(const char *path, GError **error);

/* Moves a host's own trace to its end, if that exists. */
void diag_log_add(const char *path, const char *title, const char *trace_path);
