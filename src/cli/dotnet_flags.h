/* What the flags of `dotnet test` that are no setting of lanes become. */
#pragma once
#include "cli/option_values.h"

/* `folder` is the current one. */
bool dotnet_flag_apply(const Flag *flag, Options *options, const char *folder, GError **error);

/* --output is a folder under VSTest, and a level of detail under Microsoft.Testing.Platform. */
bool dotnet_flag_is_output_level(const Flag *flag);
