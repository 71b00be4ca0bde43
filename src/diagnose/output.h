/* A diagnosis for people, and for programs. */
#pragma once

#include "base/json.h"
#include "diagnose/diagnosis.h"

void output_diagnosis_text(GString *text, const Diagnosis *diagnosis);
json_t *output_diagnosis_json(const Diagnosis *diagnosis);

/* Both forms for a single experiment, which has no result only if the budget ended. */
json_t *output_trial(GString *text, const Target *target, const Trial *trial);
