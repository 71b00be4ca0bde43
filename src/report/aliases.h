/* The names that the user gives to reports. A report is written under its usual name, and moves
 * when the run has finished; until then nothing has the user's name, so nothing there is stale. */
#pragma once
#include "model/outputs.h"
#include "report/spool.h"

typedef struct {
    char *usual[OUTPUT_KINDS];
    char *given[OUTPUT_KINDS]; /* NULL for a report that stays */
} Aliases;

/* `outputs` may be NULL. Makes the folders, and removes what has those names. Clear the aliases on
 * failure too. */
bool aliases_take(Aliases *aliases, Place place, const Outputs *outputs, GError **error);
void aliases_clear(Aliases *aliases);

/* Moves the reports that exist. After a failure none has the user's name. */
bool aliases_apply(const Aliases *aliases, GError **error);

static inline const char *aliases_path(const Aliases *aliases, OutputKind kind)
{
    return aliases->given[kind] != NULL ? aliases->given[kind] : aliases->usual[kind];
}
