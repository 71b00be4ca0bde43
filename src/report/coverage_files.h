/* The files that lanes writes beside a Cobertura report, whose name they share up to its ending. */
#pragma once
#include "model/coverage.h"

/* NULL for a format that has no file. */
char *coverage_file_beside(const char *cobertura_path, CoverageFormat format);

/* Writes those of the coverage's formats that need no tool. The folder exists. */
bool coverage_files_write(const char *cobertura_path, const Coverage *coverage, GError **error);

void coverage_files_remove(const char *cobertura_path, unsigned formats);

/* TeamCity's service messages for the sums, a line each. */
char *coverage_for_teamcity(const Coverage *coverage);
