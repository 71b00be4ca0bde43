/* A claim for each file would double the time of a test that writes thousands. So a process that
 * writes many in quick succession asks for the folder that holds them. */
#pragma once
#include "lane/calls/call.h"

/* As call_claim, for a path that every lane sees. */
bool bulk_claim(Call *call, ClaimKind kind, const char *path);
