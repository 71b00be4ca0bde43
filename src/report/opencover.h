/* Coverage in OpenCover's XML, with a sequence point for each line, as coverlet writes it. */
#pragma once
#include "model/coverage.h"
#include "report/spool.h"

void opencover_write(Spool *file, const Coverage *coverage);
