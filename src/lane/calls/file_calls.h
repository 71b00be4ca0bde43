/* The calls that open, change or execute a file: each makes its claims before it takes effect. */
#pragma once
#include "lane/calls/call.h"

/* Adds their numbers, as ints. */
void file_calls_list(GArray *numbers, bool logs_inputs);

/* A CallHandler. */
int file_calls_handle(Call *call);
