/* The options of Microsoft.Testing.Platform and its extensions, given with no `--` before them. */
#pragma once
#include "base/error.h"
#include "model/outputs.h"

/* Whether an option of the platform, or of a well-known extension, is spelled so: "--crashdump". */
bool platform_option_is_known(const char *spelling);

/* How many of the `following` words are that option's values. */
size_t platform_option_count_values(const char *spelling, char **following);

/* Applies those about reports, which are the whole run's, and adds the others to `rest`. */
bool platform_options_apply(char **words, Outputs *outputs, GStrvBuilder *rest, GError **error);
