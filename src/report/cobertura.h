/* coverage.cobertura.xml, in coverlet's layout. */
#pragma once
#include "model/coverage.h"
#include "report/spool.h"
#include "report/totals.h"

void cobertura_write(Spool *file, const Coverage *coverage, const Totals *totals);

/* Whether lanes wrote that file; and for that run, unless `run_id` is NULL. */
bool cobertura_is_ours(const char *path, const char *run_id);

/* The CoverageFormats that lanes wrote beside such a file. */
unsigned cobertura_formats(const char *path);
