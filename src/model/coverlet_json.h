/* coverlet's own report. It nests modules, files, classes and methods; a method has Lines, from
 * numbers to hits, and a list of Branches. */
#pragma once
#include "base/json.h"

/* Adds the hits of `other`, which may be NULL, and shares its parts. */
void coverlet_json_merge(json_t *own, json_t *other);
