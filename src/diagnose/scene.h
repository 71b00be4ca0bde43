/* Fills in the suspects from a run's tests, its history and a recorded failure. */
#pragma once

#include "diagnose/record.h"
#include "diagnose/suspects.h"
#include "run/lab.h"

/* The Tests that the run has selected, in the order of discovery. */
GPtrArray *scene_selected(const Run *run);

void scene_add_tests(Suspects *suspects, const Run *run, const Lab *lab, const Target *target);

/* After that. `failure` is one of the record's deeds. */
void scene_add_failure(Suspects *suspects, const Run *run, const Record *record,
                       const Deed *failure);
