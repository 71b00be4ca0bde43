/* The flags of `dotnet test` that are no setting of lanes: what each becomes, or why it cannot. */
#pragma once
#include "config/settings.h"
#include "model/outputs.h"

/* Ends in an entry with no name. One without help is left out of --help. */
extern const Setting dotnet_flags[];

/* Does nothing for a flag of another table. `folder` is the current one. */
bool dotnet_flag_apply(const Setting *flag, const char *value, Settings *settings, Outputs *outputs,
                       GPtrArray *coverage_arguments, const char *folder, GError **error);

/* What to do instead of a flag that lanes cannot honour; NULL for any other. */
const char *dotnet_flag_refusal(const char *spelling);
