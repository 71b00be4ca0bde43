/* Records as bytes. docs/formats.md describes them. */
#pragma once

#include "affected/records.h"

/* Only what a test or the discovery still refers to. */
GBytes *record_file_format(const Records *records);
/* Adds to `records`. Bytes that are damaged, or are from another version of lanes, assign no
 * record. */
bool record_file_parse(GBytes *bytes, Records *records);
