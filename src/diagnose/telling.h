/* A diagnosis for people, and for programs. */
#pragma once

#include "base/json.h"
#include "diagnose/diagnosis.h"

void telling_append(GString *out, const Diagnosis *diagnosis);
json_t *telling_json(const Diagnosis *diagnosis);
