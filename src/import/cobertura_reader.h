/* Reads a Cobertura report of coverlet, of Microsoft's tool or of lanes. */
#pragma once
#include "model/coverage.h"

/* `branches` is the same report in coverlet's JSON, which says which branches were taken where
 * Cobertura says only how many; or NULL. The error does not name the file. */
Coverage *cobertura_read(const char *path, const char *branches, GError **error);
