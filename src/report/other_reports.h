/* The reports that a run has written for single suites, wherever their settings asked. A run that
 * does not get as far as reading those settings could not find them by itself. */
#pragma once
#include "report/spool.h"

/* Adds a finished file to the place's list. */
void other_reports_add(ReportLocation location, const char *path);

/* Returns that list, or NULL, and starts a new one. */
char *other_reports_take(ReportLocation location);

/* Removes each file of such a list that is still as it was written. */
void other_reports_remove(const char *list);
