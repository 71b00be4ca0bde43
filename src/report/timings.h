/* timings.md: where a run's time went, and how that has changed since the last run. */
#pragma once
#include "report/totals.h"

typedef struct Timings Timings;

Timings *timings_new(void);
void timings_free(Timings *timings);

void timings_add(Timings *timings, const Event *event);
void timings_append(GString *out, const Timings *timings, const Totals *totals);
