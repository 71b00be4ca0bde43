/* The names that the user gives to reports. A report is written under its usual name, and moves
 * when the run has finished; until then nothing has the user's name, so nothing there is stale. */
#pragma once
#include "model/outputs.h"
#include "report/spool.h"

typedef struct {
    char *usual[OUTPUT_KINDS];
    char *given[OUTPUT_KINDS]; /* NULL for a report that stays */
} CustomNames;

/* `outputs` may be NULL. Makes the folders, and removes what has those names. Clear the names on
 * failure too. */
bool custom_names_take(CustomNames *custom_names, ReportLocation location, const Outputs *outputs,
                       GError **error);
void custom_names_clear(CustomNames *custom_names);

/* Moves the reports that exist. After a failure none has the user's name. */
bool custom_names_apply(const CustomNames *custom_names, GError **error);

static inline const char *custom_names_path(const CustomNames *custom_names, OutputKind kind)
{
    return custom_names->given[kind] != NULL ? custom_names->given[kind]
                                             : custom_names->usual[kind];
}
