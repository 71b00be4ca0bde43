/* summary.json. docs/formats.md lists the fields. */
#pragma once
#include "report/totals.h"

#define SUMMARY_VERSION 1

void summary_append(GString *out, const Totals *totals);

/* Whether the file at `path` is the summary of a killed run, rebuilt from its events. */
bool summary_is_rebuilt(const char *path);
bool summary_is_merged(const char *path);

/* The same for a command that has ended in that error, and has no results. */
void summary_append_error(GString *out, const GError *error);
