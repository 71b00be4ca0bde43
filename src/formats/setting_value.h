/* The values of settings, as .NET's test tools parse them. Each text may be NULL. */
#pragma once
#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* A 32-bit integer with any blanks around it, or `fallback`. */
int value_integer(const char *text, int fallback);

/* "90s", "1.5 minutes", "2h", or a bare number of milliseconds; -1 for anything else. */
int64_t value_usec(const char *text);
