/* Finds the alternatives of a filter that select nothing. */
#pragma once
#include "schedule/selection_hints.h"

/* Appends whole, printable lines about them, or nothing. `option` is where the query came from. */
void unmatched_append(GString *out, const char *option, const Query *query, TermHint hint,
                      const GPtrArray *tests);
