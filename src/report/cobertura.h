/* coverage.cobertura.xml, in coverlet's layout. */
#pragma once
#include "model/coverage.h"
#include "report/digest.h"
#include "report/spool.h"

void cobertura_write(Spool *file, const Coverage *coverage, const Digest *digest);

/* Whether lanes wrote that file; and for that run, unless `run_id` is NULL. */
bool cobertura_is_ours(const char *path, const char *run_id);
