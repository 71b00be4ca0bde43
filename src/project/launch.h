/* What a project tells `dotnet test` about starting a Microsoft.Testing.Platform application. */
#pragma once
#include "project/request.h"

/* Gives the suite the words of the project's `arguments`, and the words and variables of its first
 * launch profile where global.json makes `dotnet test` use one. */
void launch_read(Suite *suite, const char *arguments, const BuildFlags *flags);
