/* Starts a host's coverage tool, and tells whether the host has left it anything to report. */
#pragma once
#include "drivers/driver.h"

/* Adds the tool's options to the setup, or starts its collector. */
bool host_coverage_begin(Host *host, void (*collector_changed)(void *host), GError **error);

/* Whether a host whose process has gone has written down what it ran. */
bool host_has_coverage_counts(const Host *host);
