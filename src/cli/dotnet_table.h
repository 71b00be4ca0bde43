/* The flags of `dotnet test` that are no setting of lanes. */
#pragma once
#include "config/settings.h"

/* Ends in an entry with no name. One without help is left out of --help. */
extern const Setting dotnet_flags[];

/* What to do instead of a flag that lanes cannot honour; NULL for any other. */
const char *dotnet_flag_refusal(const char *spelling);
