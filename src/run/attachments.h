/* The files that a host attached to a result. */
#pragma once
#include "report/attachments.h"
#include "run/station.h"

/* Copies those at `locations`, which may be NULL, out of the lane. */
void attachments_keep(Station *station, const char *test_name, const char *const *locations,
                      AttachmentFolder *shelf);
