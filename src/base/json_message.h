/* Parses a host's message, most of which may be what tests have printed. */
#pragma once
#include "base/json.h"

/* As json_parse, but long stretches of plain text are copied and not parsed. NULL for an error. */
json_t *json_parse_message(const char *bytes, size_t length);
