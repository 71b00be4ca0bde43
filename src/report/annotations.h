/* What a run leaves on the pages of a CI service: marks at its failing lines, and a summary. */
#pragma once
#include "report/totals.h"

typedef struct Annotations Annotations;

Annotations *annotations_new(void);
void annotations_free(Annotations *annotations);

/* Remembers the first failures. */
void annotations_add(Annotations *annotations, const TestFinished *result);

/* For a run that has finished: writes the summary, and appends the commands to print. */
void annotations_finish(const Annotations *annotations, const Totals *totals, GString *out);
