/* Coverage as an lcov tracefile, with one record for each source file. */
#pragma once
#include "model/coverage.h"
#include "report/spool.h"

void lcov_write(Spool *file, const Coverage *coverage);
